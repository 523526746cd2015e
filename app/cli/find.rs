//! `repobs find`: lists the sessions, tasks and repositories that contain some words.

use std::io::Write;

use repobs_core::{Config, Depth, Hit, Owner, Query, Scan, TaskId, counted, one_line};
use serde::Serialize;

use super::{CliError, json, print_error};
use crate::diagnostics::failing_sources;
use crate::words::joined;

/// One search result, as `find --json` prints it.
#[derive(Serialize)]
struct Row<'a> {
    kind: &'static str,
    subject: String,
    repository_id: Option<String>,
    title: &'a str,
    matched: Vec<String>,
}

pub fn run(
    config: &Config,
    words: &[String],
    as_json: bool,
    out: &mut impl Write,
) -> Result<(), CliError> {
    let mut scan = Scan::take(config, Depth::Everything)?;
    let found = scan.ask(Query::search(&words.join(" ")))?;
    if let failing @ 1.. = failing_sources(scan.snapshot()) {
        let sources = counted(failing, "source");
        print_error(&format!("{sources} could not be searched in full; repobs doctor says why"));
    }
    if as_json {
        return Ok(json::print(out, &found.hits.iter().map(row).collect::<Vec<_>>())?);
    }
    if found.hits.is_empty() {
        writeln!(out, "Nothing holds all of those words")?;
    }
    for hit in &found.hits {
        let repo = hit.repository.and_then(|id| scan.snapshot().repository(id));
        let repo = repo.filter(|_| !matches!(hit.owner, Owner::Repository(_)));
        let parts =
            [Some(hit.title.clone()), repo.map(|it| it.name.clone()), Some(row(hit).subject)];
        writeln!(out, "{}", one_line(&joined(parts, " · ")))?;
        if let Some((field, line)) = &hit.detail {
            writeln!(out, "  {field}: {}", one_line(line))?;
        }
    }
    Ok(())
}

fn row(hit: &Hit) -> Row<'_> {
    let (kind, subject) = match &hit.owner {
        Owner::Session(id) => ("session", id.to_string()),
        Owner::Task(TaskId::Worktree(id)) => ("task", id.to_string()),
        Owner::Task(TaskId::Branch(_, name)) => ("task", name.full().to_owned()),
        Owner::Repository(id) => ("repository", id.to_string()),
        Owner::Former(_, id) => ("former_notes", id.to_string()),
    };
    Row {
        kind,
        subject,
        repository_id: hit.repository.map(|id| id.to_string()),
        title: &hit.title,
        matched: hit.matched.iter().map(ToString::to_string).collect(),
    }
}
