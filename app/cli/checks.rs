//! `repobs checks`: the tests, linters and builds that agents ran in a worktree.

use std::io::{self, Write};
use std::path::Path;

use repobs_core::{Config, Depth, Error, Query, Scan, TaskChecks};

use super::{CliError, json, places};
use crate::words::{self, evidence, joined};

pub fn run(
    config: &Config,
    path: &Path,
    as_json: bool,
    out: &mut impl Write,
) -> Result<(), CliError> {
    let mut scan = Scan::take(config, Depth::Statuses)?;
    let (_, task) = places::task(scan.snapshot(), path, None)?;
    let no_worktree = || Error::Refused(format!("{} is in no worktree", path.display()));
    let checks = scan.ask(Query::checks(task.worktree().ok_or_else(no_worktree)?.clone()))?;
    if as_json {
        json::print(out, &json::Checks::of(&checks))?
    } else {
        print(out, &checks)?
    }
    Ok(())
}

fn print(out: &mut impl Write, checks: &TaskChecks) -> io::Result<()> {
    writeln!(out, "{}", evidence::tests(&checks.tests))?;
    for run in &checks.runs {
        let facts = [
            Some(words::date_time(run.check.started_at)),
            Some(evidence::outcome(&run.check)),
            Some(evidence::runner(&run.check, &run.subfolder)),
            evidence::changed_since(run),
        ];
        writeln!(out, "  {}", joined(facts, " · "))?;
    }
    Ok(())
}
