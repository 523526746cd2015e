//! `repobs log`: the journal as text, JSON or a stand-up summary.

use std::io::{self, Write};

use clap::Args;
use jiff::Timestamp;
use repobs_core::{Config, Depth, Journal, Query, Scan, Snapshot, one_line};

use super::{CliError, json, print_error, since};
use crate::report::standup;
use crate::words;

#[derive(Args)]
pub struct Log {
    /// A duration (2h, 7d), today, yesterday, a date or an RFC 3339 time
    #[arg(long, value_name = "WHEN", default_value = "24h", value_parser = since::parse)]
    since: Timestamp,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print a stand-up summary, by repository and task
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub(super) fn run(log: Log, config: &Config, out: &mut impl Write) -> Result<(), CliError> {
    let mut scan = Scan::take(config, Depth::Everything)?;
    let journal = scan.ask(Query::journal(log.since))?;
    for gap in &journal.gaps {
        print_error(gap);
    }
    if log.json {
        json::print(out, &journal.entries.iter().map(json::JournalEntry::of).collect::<Vec<_>>())?;
    } else if log.markdown {
        let title = format!("Since {}", words::date_time(journal.since));
        write!(out, "{}", standup::render(&title, &journal.entries, scan.snapshot()))?;
    } else {
        print(out, &journal, scan.snapshot())?;
    }
    Ok(())
}

fn print(out: &mut impl Write, journal: &Journal, snapshot: &Snapshot) -> io::Result<()> {
    if journal.entries.is_empty() {
        return writeln!(out, "Nothing happened since {}", words::date_time(journal.since));
    }
    let days = journal.entries.chunk_by(|a, b| words::local_date(a.at) == words::local_date(b.at));
    for (index, entries) in days.enumerate() {
        let gap = if index == 0 { "" } else { "\n" };
        writeln!(out, "{gap}{}", words::journal::date(words::local_date(entries[0].at)))?;
        for entry in entries {
            let facts = [
                Some(entry.text.clone()),
                words::journal::place(entry, snapshot),
                words::journal::detail(entry),
            ];
            let (time, kind) =
                (words::local_time(entry.at, "%H:%M"), words::journal::kind(entry.kind));
            writeln!(out, "  {time}  {kind:<8}  {}", one_line(&words::joined(facts, " · ")))?;
        }
    }
    Ok(())
}
