//! `repobs watch`: the settled state, then a line for each change that shows in the JSON.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hasher};
use std::io::{ErrorKind, Write};
use std::time::Duration;

use crossbeam_channel::RecvTimeoutError;
use repobs_core::{Config, Error, Monitor, Update};

use super::CliError;
use super::json::{self, Document, Repository, Sequence, Session};
use crate::platform::console;

pub fn run(config: Config, out: &mut impl Write) -> Result<(), CliError> {
    let monitor = Monitor::start(config, || {})?;
    let mut printed = Printed::default();
    while !console::is_output_closed() {
        let update = match monitor.updates().recv_timeout(Duration::from_secs(1)) {
            Ok(update) if update.snapshot.is_settled => update,
            Ok(_) | Err(RecvTimeoutError::Timeout) => continue,
            Err(RecvTimeoutError::Disconnected) => return Err(stopped().into()),
        };
        if let Some(line) = printed.next_line(&update) {
            match json::print(out, &line).and_then(|()| out.flush()) {
                // Closing the pipe is how a reader ends a watch.
                Err(error) if error.kind() == ErrorKind::BrokenPipe => break,
                written => written?,
            }
        }
    }
    Ok(())
}

pub fn stopped() -> Error {
    Error::Refused("the monitor stopped; repobs.log in the data folder says where".into())
}

/// What `watch` has printed so far, as a count of lines and a digest of each row. A snapshot can
/// change in ways that the JSON does not show, and the digests keep such a change from being
/// printed.
#[derive(Default)]
struct Printed {
    lines: u64,
    rows: HashMap<String, u64>,
    whole_lists: Option<u64>,
}

impl Printed {
    fn next_line<'a>(&mut self, update: &'a Update) -> Option<Document<'a>> {
        let (snapshot, mut diff) = (&update.snapshot, update.diff.clone());
        if self.lines == 0 {
            diff.repositories = snapshot.repositories.iter().map(|repo| repo.id).collect();
            diff.sessions = snapshot.sessions.iter().map(|session| session.id.clone()).collect();
        }
        let (mut line, mut removed) = (Document::without_rows(snapshot), Vec::new());
        for id in diff.repositories {
            line.repositories.extend(self.if_new(
                id.to_string(),
                snapshot.repository(id).map(Repository::of),
                &mut removed,
            ));
        }
        for id in diff.sessions {
            let row = snapshot.session(&id).map(|session| Session::of(session));
            line.sessions.extend(self.if_new(id.to_string(), row, &mut removed));
        }
        let lists = digest(&line.whole_lists);
        let has_same_lists = self.whole_lists.replace(lists) == Some(lists);
        if has_same_lists
            && line.repositories.is_empty()
            && line.sessions.is_empty()
            && removed.is_empty()
        {
            return None;
        }
        self.lines += 1;
        line.sequence = Some(Sequence { version: self.lines, removed });
        Some(line)
    }

    fn if_new<T: serde::Serialize>(
        &mut self,
        id: String,
        row: Option<T>,
        removed: &mut Vec<String>,
    ) -> Option<T> {
        let Some(row) = row else {
            removed.extend(self.rows.remove_entry(&id).map(|(id, _)| id));
            return None;
        };
        let digest = digest(&row);
        (self.rows.insert(id, digest) != Some(digest)).then_some(row)
    }
}

fn digest(value: &impl serde::Serialize) -> u64 {
    let mut hasher = DefaultHasher::new();
    hasher.write(&serde_json::to_vec(value).unwrap_or_default());
    hasher.finish()
}
