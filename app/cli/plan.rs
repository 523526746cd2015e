//! `repobs plan`: prints the order in which the unmerged branches can land.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::Path;

use repobs_core::{Config, Depth, Plan, Query, Repository, Scan, counted, one_line};

use super::{CliError, json, places};
use crate::words::{self, joined, landing};

pub(super) fn run(
    config: &Config,
    path: &Path,
    without: &[String],
    as_json: bool,
    out: &mut impl Write,
) -> Result<(), CliError> {
    let mut scan = Scan::take(config, Depth::Everything)?;
    let snapshot = scan.snapshot().clone();
    let repo = places::repository(&snapshot, path)?;
    let left_out = without.iter().map(|name| places::branch_named(repo, name).cloned());
    let plan = scan.ask(Query::plan(repo.id, left_out.collect::<Result<BTreeSet<_>, _>>()?))?;
    if as_json {
        json::print(out, &json::Plan::of(&plan, repo))?;
    } else {
        print(out, &plan, repo)?;
    }
    Ok(())
}

fn print(out: &mut impl Write, plan: &Plan, repo: &Repository) -> io::Result<()> {
    let mut line = |text: String| writeln!(out, "{}", one_line(&text));
    line(landing::summary(plan))?;
    for (number, step) in (1..).zip(&plan.steps) {
        let facts = [Some(step.branch.short().to_owned()), Some(landing::outcome(step))];
        let remarks = landing::remarks(repo, &step.branch).into_iter().map(Some);
        line(format!("{number:>3}. {}", joined(facts.into_iter().chain(remarks), " · ")))?;
        if !step.paths.is_empty() {
            line(format!("     in {}", words::some_of(&step.paths, 8)))?;
        }
    }
    if !plan.left_out.is_empty() {
        line(format!("Left out: {}", landing::branches(&plan.left_out, 8)))?;
    }
    if !plan.omitted.is_empty() {
        let count = counted(plan.omitted.len(), "branch");
        let names = landing::branches(&plan.omitted, 8);
        line(format!("Left out {count}, as the merge order holds {}: {names}", Plan::STEPS))?;
    }
    Ok(())
}
