//! Reads a Copilot session's name and plan, which are not in its log.

use std::path::Path;

use yaml_rust2::parser::{Event, Parser};

use crate::agents::label;
use crate::agents::source::files::{Stamp, read_small, stamp};
use crate::agents::source::sqlite::Database;
use crate::model::PlanProgress;

const WORKSPACE: &str = "workspace.yaml";
const DATABASE: &str = "session.db";

pub(super) fn stamps(folder: &Path) -> [Option<Stamp>; 2] {
    [WORKSPACE, DATABASE].map(|name| stamp(&folder.join(name)).ok())
}

/// Returns the session's name if the user chose it. A name that Copilot chose is the first prompt,
/// which must not be shown.
pub(super) fn given_name(folder: &Path) -> Option<String> {
    let bytes = read_small(&folder.join(WORKSPACE)).ok()?;
    // Few sessions are named, and this spares the others the parser.
    memchr::memmem::find(&bytes, b"user_named: true")?;
    let fields = top_fields(&String::from_utf8_lossy(&bytes))?;
    let value = |name| fields.as_chunks().0.iter().find(|[key, _]| key == name).map(|[_, it]| it);
    label(value("name").filter(|_| value("user_named").is_some_and(|it| it == "true"))?)
}

/// Lists the top-level keys and values of a YAML mapping alternately: a key, its value, the next
/// key. A value that is not a scalar is given as an empty string.
fn top_fields(text: &str) -> Option<Vec<String>> {
    let (mut parser, mut depth, mut fields) = (Parser::new_from_str(text), 0, Vec::new());
    loop {
        match parser.next_token().ok()?.0 {
            Event::StreamEnd => return Some(fields),
            Event::Scalar(text, ..) if depth == 1 => fields.push(text),
            Event::Alias(_) if depth == 1 => fields.push(String::new()),
            Event::MappingStart(..) | Event::SequenceStart(..) => {
                fields.extend((depth == 1).then(String::new));
                depth += 1;
            }
            Event::MappingEnd | Event::SequenceEnd => depth -= 1,
            _ => {}
        }
    }
}

/// Returns the progress of the session's to-do list. The wording of its steps is never read.
pub(super) fn plan(folder: &Path) -> Option<PlanProgress> {
    let steps = Database::at(&folder.join(DATABASE)).read(|tables| {
        let mut query = tables.prepare("SELECT status IS 'done' FROM todos LIMIT 10000")?;
        query.query_map([], |row| row.get(0))?.collect::<Result<Vec<bool>, _>>()
    });
    PlanProgress::of(steps.ok()?.iter())
}
