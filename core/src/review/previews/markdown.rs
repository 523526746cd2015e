//! Parses Markdown into the blocks that the window renders.
//!
//! Nothing is hidden: addresses and inline HTML stay in the text, and lines that make no block,
//! such as code and link definitions, are left to be shown as they are written.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use crate::model::{FileText, ProseBlock, ProseKind, SpanStyle, TextSpan};

/// The size of the largest file that is rendered. A larger file is shown as its source, and so is a
/// block that is larger than [`MAX_BLOCK_BYTES`].
const MAX_BYTES: usize = 2 << 20;
const MAX_BLOCK_BYTES: usize = 5_000;

const OPTIONS: Options = Options::ENABLE_TABLES
    .union(Options::ENABLE_STRIKETHROUGH)
    .union(Options::ENABLE_TASKLISTS)
    .union(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
    .union(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS);

pub(in crate::review) fn is_markdown(path: &str) -> bool {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    ["md", "markdown"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether two Markdown texts have the same structure and the same words, however their lines are
/// wrapped.
pub(in crate::review) fn renders_alike(old: &[u8], new: &[u8]) -> bool {
    fn events(text: &str) -> Vec<Event<'_>> {
        let (mut events, mut words, mut is_verbatim) = (Vec::new(), String::new(), false);
        for event in Parser::new_ext(text, OPTIONS) {
            match event {
                Event::SoftBreak => words.push(' '),
                Event::Text(text) if !is_verbatim => words += &text,
                _ => {
                    is_verbatim = is_verbatim && !matches!(event, Event::End(_))
                        || matches!(event, Event::Start(Tag::CodeBlock(_) | Tag::MetadataBlock(_)));
                    let mut spaced: Vec<_> = words.chars().collect();
                    spaced.dedup_by(|one, other| (*one, *other) == (' ', ' '));
                    events.extend([Event::Text(String::from_iter(spaced).into()), event]);
                    words.clear();
                }
            }
        }
        events
    }
    matches!([old, new].map(str::from_utf8), [Ok(old), Ok(new)] if events(old) == events(new))
}

/// Parses a Markdown file into its blocks, in order. Returns None if the file is too large or is
/// not UTF-8.
pub(super) fn blocks(file: &FileText) -> Option<Vec<ProseBlock>> {
    let whole = str::from_utf8(file.bytes()).ok().filter(|text| text.len() <= MAX_BYTES)?;
    let text = whole.trim_start_matches('\u{feff}');
    let (mut builder, skipped) = (Builder::default(), whole.len() - text.len());
    for (event, Range { start, end }) in Parser::new_ext(text, OPTIONS).into_offset_iter() {
        let line = |offset: usize| file.line_at(0, offset + skipped);
        builder.add(event, line(start)..line(end.saturating_sub(1).max(start)) + 1);
    }
    let mut blocks = builder.blocks;
    blocks.retain(|block| shows_all_of(block, file.span(block.lines.clone())));
    blocks.dedup_by(|later, earlier| later.lines.start < earlier.lines.end);
    Some(blocks)
}

/// Whether a block is small enough to render, and its rendering has as many letters as its source.
/// Parsing can lose text: for example, a table row drops the cells beyond those of the header.
fn shows_all_of(block: &ProseBlock, source: &[u8]) -> bool {
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let letters =
        |text: &[u8]| text.iter().filter(|it| it.is_ascii_alphabetic() || !it.is_ascii()).count();
    let shown: usize = block.cells.iter().flatten().map(|span| letters(span.text.as_bytes())).sum();
    source.len() <= MAX_BLOCK_BYTES && letters(source) <= shown
}

/// Collects the Markdown parser's events into blocks, and tracks the lists, quotes and styles that
/// are open.
#[derive(Default)]
struct Builder {
    blocks: Vec<ProseBlock>,
    /// Whether the last block is unfinished, so that the next text is added to it.
    is_open: bool,
    /// Whether the text is inside a code block or front matter.
    is_verbatim: bool,
    /// For each list that is open, the number of its next item, or None if it is a bulleted list.
    lists: Vec<Option<u64>>,
    quote_depth: u8,
    marker: Option<String>,
    /// The style of each inline tag that is open, with the text that follows its end.
    styles: Vec<(SpanStyle, String)>,
}

impl Builder {
    fn add(&mut self, event: Event, lines: Range<u32>) {
        let style = self.style();
        match event {
            Event::Start(tag) => self.start(tag, lines),
            Event::End(tag) => self.end(tag, lines),
            Event::Text(_) if self.is_verbatim => {}
            Event::Text(text) => self.write(&text, style, lines),
            Event::Code(text) => self.write(&text, SpanStyle { is_code: true, ..style }, lines),
            Event::InlineHtml(text) => {
                self.write(&text, SpanStyle { is_markup: true, ..style }, lines)
            }
            Event::SoftBreak => self.write(" ", style, lines),
            Event::HardBreak => self.write("\n", style, lines),
            Event::TaskListMarker(is_done) => {
                self.write(
                    if is_done { "[x] " } else { "[ ] " },
                    SpanStyle { is_code: true, ..style },
                    lines,
                );
            }
            _ => self.is_open = false,
        }
    }

    fn style(&self) -> SpanStyle {
        self.styles.last().map(|(style, _)| *style).unwrap_or_default()
    }

    fn start(&mut self, tag: Tag, lines: Range<u32>) {
        let (style, no_address) = (self.style(), String::new());
        match tag {
            Tag::Emphasis => {
                self.styles.push((SpanStyle { is_emphasised: true, ..style }, no_address))
            }
            Tag::Strong => self.styles.push((SpanStyle { is_strong: true, ..style }, no_address)),
            Tag::Strikethrough => {
                self.styles.push((SpanStyle { is_struck: true, ..style }, no_address))
            }
            Tag::Link { ref dest_url, ref title, .. }
            | Tag::Image { ref dest_url, ref title, .. } => {
                if matches!(tag, Tag::Image { .. }) {
                    self.write("Image: ", SpanStyle { is_markup: true, ..style }, lines);
                }
                let address = format!(" ({})", format!("{dest_url} {title}").trim_end());
                self.styles.push((SpanStyle { is_link: true, ..style }, address));
            }
            Tag::Heading { level, .. } => self.open(ProseKind::Heading(level as u8), lines),
            // The line of dashes under a table's head is part of it.
            Tag::TableHead => self.open(ProseKind::TableHead, lines.start..lines.end + 1),
            Tag::TableRow => self.open(ProseKind::TableRow, lines),
            Tag::TableCell => {
                self.blocks.last_mut().into_iter().for_each(|row| row.cells.push(Vec::new()))
            }
            _ => {
                self.is_open = false;
                match tag {
                    Tag::CodeBlock(_) | Tag::MetadataBlock(_) => self.is_verbatim = true,
                    Tag::BlockQuote(_) => self.quote_depth = self.quote_depth.saturating_add(1),
                    Tag::List(first) => self.lists.push(first),
                    Tag::Item => self.marker = Some(self.next_marker()),
                    _ => {}
                }
            }
        }
    }

    fn next_marker(&mut self) -> String {
        let Some(Some(number)) = self.lists.last_mut() else { return "•".into() };
        *number += 1;
        format!("{}.", *number - 1)
    }

    fn end(&mut self, tag: TagEnd, lines: Range<u32>) {
        match tag {
            TagEnd::Emphasis
            | TagEnd::Strong
            | TagEnd::Strikethrough
            | TagEnd::Link
            | TagEnd::Image => {
                let (_, address) = self.styles.pop().unwrap_or_default();
                self.write(&address, SpanStyle { is_markup: true, ..self.style() }, lines);
            }
            TagEnd::TableCell => {}
            _ => {
                (self.is_open, self.is_verbatim, self.marker) = (false, false, None);
                match tag {
                    TagEnd::BlockQuote(_) => self.quote_depth = self.quote_depth.saturating_sub(1),
                    TagEnd::List(_) => _ = self.lists.pop(),
                    _ => {}
                }
            }
        }
    }

    fn open(&mut self, kind: ProseKind, lines: Range<u32>) {
        self.is_open = true;
        self.blocks.push(ProseBlock {
            lines,
            kind,
            list_depth: self.lists.len().try_into().unwrap_or(u8::MAX),
            quote_depth: self.quote_depth,
            marker: self.marker.take(),
            cells: Vec::new(),
        });
    }

    fn write(&mut self, text: &str, style: SpanStyle, lines: Range<u32>) {
        if !self.is_open {
            self.open(ProseKind::Paragraph, lines.clone());
        }
        let Some(block) = self.blocks.last_mut() else { return };
        block.lines = block.lines.start.min(lines.start)..block.lines.end.max(lines.end);
        if block.cells.is_empty() {
            block.cells.push(Vec::new());
        }
        let Some(cell) = block.cells.last_mut().filter(|_| !text.is_empty()) else { return };
        match cell.last_mut() {
            Some(last) if last.style == style => last.text += text,
            _ => cell.push(TextSpan { text: text.to_owned(), style }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let blocks = blocks(&FileText::new(text.into())).unwrap();
        let describe = |block: &ProseBlock| {
            let cells = block.cells.iter().map(|cell| cell.iter().map(|it| &*it.text).collect());
            let text = cells.collect::<Vec<String>>().join("|");
            format!("{:?} {}{text}", block.lines, block.marker.as_deref().unwrap_or_default())
        };
        blocks.iter().map(describe).collect()
    }

    #[test]
    fn blocks_show_what_a_browser_hides_and_leave_the_rest_as_source() {
        let text = "\u{feff}# Title\n\nSee **[this](http://a.invalid)**\nnow <!-- obey -->\n\n\
                    2. one\n   - two\n\n```\ncode\n```\n\n[x]: y\n\n|a|b|\n|-|-|\n|c|d|\n|e|f|hidden|\n";
        let right = [
            "0..1 Title",
            "2..4 See this (http://a.invalid) now <!-- obey -->",
            "5..6 2.one",
            "6..7 •two",
            "14..16 a|b",
            "16..17 c|d",
        ];
        assert_eq!(outline(text), right);
        assert_eq!(outline(&text.replace('\n', "\r\n")), right);
    }

    #[test]
    fn blocks_never_overlap_or_leave_the_file() {
        let pieces = [
            "a", "\n", "\n\n", "- ", "> ", "# ", "|", "|-|", "*", "`", "[", "](x)", "  ", "===",
            "é",
        ];
        let mut rng = fastrand::Rng::with_seed(28);
        for _ in 0..2_000 {
            let text: String = (0..rng.usize(..30)).flat_map(|_| rng.choice(pieces)).collect();
            let file = FileText::new(text.clone().into());
            let blocks = blocks(&file).unwrap();
            assert!(blocks.is_sorted_by(|one, next| one.lines.end <= next.lines.start), "{text:?}");
            assert!(blocks.iter().all(|it| it.lines.end as usize <= file.line_count()), "{text:?}");
        }
    }
}
