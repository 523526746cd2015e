//! Saves the present state of all repositories and sessions as one self-contained HTML or Markdown
//! page.

mod content;
mod html;
mod markdown;
mod notes;
pub mod standup;

use std::path::Path;

use repobs_core::{Error, Snapshot, one_line, replace_file};

/// The file format of a report, which is chosen by the file's extension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Html,
    Markdown,
}

impl Format {
    pub fn of(file: &Path) -> Result<Self, Error> {
        match file.extension().map(|ending| ending.to_string_lossy().to_lowercase()).as_deref() {
            Some("html" | "htm") => Ok(Self::Html),
            Some("md" | "markdown") => Ok(Self::Markdown),
            _ => Err(Error::Refused(format!(
                "{}: a report's name must end in .html or .md",
                file.display()
            ))),
        }
    }
}

pub fn save(
    file: &Path,
    format: Format,
    snapshot: &Snapshot,
    with_notes: bool,
) -> Result<(), Error> {
    let page = content::page(snapshot, with_notes, jiff::Timestamp::now());
    let text = match format {
        Format::Html => html::render(&page),
        Format::Markdown => markdown::render(&page),
    };
    replace_file(file, text.as_bytes())
}

/// A note's lines as an editor shows them, with tabs turned to spaces.
fn note_lines(note: &str) -> impl Iterator<Item = String> {
    const TAB_STOP: usize = 4;
    note.lines().flat_map(|line| line.split(['\r', '\u{2028}', '\u{2029}'])).map(|line| {
        let mut shown = String::new();
        for piece in line.split_inclusive('\t') {
            let text = piece.trim_end_matches('\t');
            shown += &one_line(text);
            if text.len() < piece.len() {
                shown += &" ".repeat(TAB_STOP - text.chars().count() % TAB_STOP);
            }
        }
        shown
    })
}

/// The content of a report. Every string in it is plain text, which each format escapes.
struct Page {
    summary: String,
    sections: Vec<Section>,
}

/// A titled part of a report, such as one repository. Its `notices` are warnings that are shown
/// above its content.
struct Section {
    title: String,
    notices: Vec<String>,
    blocks: Vec<Block>,
}

/// One piece of content in a section of a report, which each format renders in its own way.
enum Block {
    Sentence(String),
    Heading(String),
    Table(&'static [&'static str], Vec<Vec<String>>),
    Checklist(Vec<(bool, String)>),
    Note(String),
}
