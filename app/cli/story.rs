//! `repobs story`: a session's turns.

use std::io::{self, Write};

use jiff::Timestamp;
use repobs_core::{
    Config, Depth, Error, Query, Scan, Session, SessionId, Story, counted, one_line,
};

use super::{CliError, json, print_error};
use crate::words::{self, activity, evidence, joined};

pub fn run(config: &Config, id: &str, as_json: bool, out: &mut impl Write) -> Result<(), CliError> {
    let id: SessionId = id.parse()?;
    let mut scan = Scan::take(config, Depth::Places)?;
    let story = scan.ask(Query::story(vec![id.clone()]))?.pop();
    let Some((story, session)) = story.zip(scan.snapshot().session(&id)) else {
        return Err(Error::Refused(format!("there is no session {id}")).into());
    };
    match &story.error {
        Some(error) if story.turns.is_empty() => {
            return Err(Error::Refused(format!("cannot read {error}")).into());
        }
        Some(error) => print_error(&format!("some turns may be missing: cannot read {error}")),
        None => {}
    }
    if as_json {
        json::print(out, &json::Story::of(&story))?
    } else {
        print(out, session, &story)?
    }
    Ok(())
}

fn print(out: &mut impl Write, session: &Session, story: &Story) -> io::Result<()> {
    let mut line = |text: &str| writeln!(out, "{}", one_line(text));
    let (turns, files) = (counted(story.turns.len(), "turn"), counted(story.files.len(), "file"));
    line(&format!("{} · {turns} · {files} edited", session.name()))?;
    if let Some(earlier) = &story.continues {
        line(&format!("Continues {earlier}"))?;
    }
    let now = Timestamp::now();
    for turn in &story.turns {
        let facts = [
            turn.started_at.map(words::date_time),
            Some(activity::outcome(turn).to_owned()),
            turn.length(now).map(activity::length),
            Some(activity::tools(turn)),
        ];
        line(&format!("  {}", joined(facts, " · ")))?;
        for file in &turn.files {
            let remark = if story.outside.contains(file) { " (outside the worktree)" } else { "" };
            line(&format!("    {file}{remark}"))?;
        }
        for check in &turn.checks {
            line(&format!("    {} · {}", evidence::outcome(check), evidence::runner(check, "")))?;
        }
    }
    if story.turns.is_empty() {
        return Ok(());
    }
    line("Files that a command changed are not listed.")
}
