//! Renders a report as Markdown, with GitHub's tables.

use pulldown_cmark::{Event, Options, Parser};
use repobs_core::one_line;

use super::{Block, Page, note_lines};

pub(super) fn render(page: &Page) -> String {
    let mut paragraphs = vec!["# repobs report".to_owned(), escaped(&page.summary)];
    for section in &page.sections {
        paragraphs.push(format!("## {}", escaped(&section.title)));
        paragraphs.extend(
            section.notices.iter().map(|notice| format!("> **Notice:** {}", escaped(notice))),
        );
        paragraphs.extend(section.blocks.iter().map(block));
    }
    paragraphs.join("\n\n") + "\n"
}

fn block(block: &Block) -> String {
    let row = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let lines: Vec<String> = match block {
        Block::Sentence(text) => vec![escaped(text)],
        Block::Heading(text) => vec![format!("### {}", escaped(text))],
        Block::Note(text) => {
            note_lines(text).map(|line| format!("> {}  ", with_spacing(&line))).collect()
        }
        Block::Checklist(items) => items
            .iter()
            .map(|(is_done, text)| {
                format!("- [{}] {}", if *is_done { 'x' } else { ' ' }, escaped(text))
            })
            .collect(),
        Block::Table(headers, rows) => {
            let head = [
                headers.iter().map(ToString::to_string).collect(),
                vec!["---".to_owned(); headers.len()],
            ];
            head.into_iter()
                .chain(rows.iter().map(|cells| cells.iter().map(|cell| escaped(cell)).collect()))
                .map(row)
                .collect()
        }
    };
    lines.join("\n")
}

/// Escapes a line of a note and preserves its spacing with no-break spaces, since Markdown drops
/// indentation, repeated spaces and empty lines.
fn with_spacing(line: &str) -> String {
    const SPACE: &str = "&nbsp;";
    let text = line.trim();
    if text.is_empty() {
        return SPACE.into();
    }
    let indent = line.chars().take_while(|c| c.is_whitespace()).count();
    SPACE.repeat(indent)
        + &escaped(text).replace("  ", &format!("{SPACE} ")).replace("  ", &format!(" {SPACE}"))
}

/// Escapes a line as [`escaped`] does, but leaves it alone if Markdown finds no markup in it, so
/// that it also reads well where it is pasted as plain text.
pub(super) fn escaped_if_needed(text: &str) -> String {
    let line = one_line(text.trim());
    let item = format!("- {line}");
    let shown = Parser::new_ext(&item, Options::all() - Options::ENABLE_SMART_PUNCTUATION);
    let shown = shown.filter_map(|event| match event {
        Event::Text(text) => Some(text.into_string()),
        _ => None,
    });
    if shown.collect::<String>() == line { line } else { escaped(text) }
}

/// Escapes text so that no Markdown renderer takes it for markup, a link or the edge of a table
/// cell.
fn escaped(text: &str) -> String {
    let text = one_line(text.trim());
    let leading_digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        let starts_block = (at == 0 && "-+=".contains(c))
            || (at > 0
                && at == leading_digits
                && ".)".contains(c)
                && text[at + 1..].chars().next().is_none_or(|next| next == ' '));
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            _ if starts_block || "\\`*_[]|#~$@".contains(c) || text[at..].starts_with("://") => {
                escaped.extend(['\\', c])
            }
            _ => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_escaped_only_if_it_holds_markup() {
        for plain in ["Fix #12 in fix/my_branch", "Bump @types/node & tsc -> 5", "A $5 [wip] | b"] {
            assert_eq!(escaped_if_needed(plain), plain);
        }
        for markup in ["# x", "[x] y", "1. x", "*x*", "`x`", "<b>", "![x](y)", "&lt;", "$x$", "--"]
        {
            assert_eq!(escaped_if_needed(markup), escaped(markup));
            assert_ne!(escaped(markup), markup);
        }
    }
}
