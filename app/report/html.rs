//! Renders a report as one HTML page that has no script and fetches nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};
use repobs_core::one_line;

use super::{Block, Page, note_lines};

pub(super) fn render(page: &Page) -> String {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "repobs report" }
                style { (PreEscaped(include_str!("report.css"))) }
            }
            body {
                h1 { "repobs report" }
                p.summary { (page.summary) }
                @for section in &page.sections {
                    h2 { (one_line(&section.title)) }
                    @for notice in &section.notices { p.notice { (one_line(notice)) } }
                    @for one in &section.blocks { (block(one)) }
                }
            }
        }
    };
    markup.into_string()
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Sentence(text) => p.summary { (one_line(text)) },
            Block::Heading(text) => h3 { (one_line(text)) },
            Block::Note(text) => blockquote { @for line in note_lines(text) { (line) "\n" } },
            Block::Checklist(items) => ul {
                @for (is_done, text) in items {
                    li { label { input type="checkbox" disabled checked[*is_done]; " " (one_line(text)) } }
                }
            },
            Block::Table(headers, rows) => div.wide { table {
                tr { @for header in *headers { th { (header) } } }
                @for row in rows { tr { @for cell in row { td { (one_line(cell)) } } } }
            } },
        }
    }
}
