use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crossbeam_channel::Receiver;
use serde_json::{Value, json};

use super::{Product, State, TIMEOUT};

/// A running `repobs watch`, and the state that its lines add up to.
pub struct Watch {
    pub process: Child,
    pub state: State,
    lines: Receiver<String>,
}

impl Watch {
    pub fn start(product: &Product, flags: &[&str]) -> Self {
        Self::of(product.command(&[&["watch"], flags].concat()))
    }

    /// Starts `repobs watch` with polling turned off, so that a change shows only if its file event
    /// reaches the right job.
    pub fn without_polls(product: &Product) -> Self {
        let mut command = product.command(&["watch"]);
        command.env("REPOBS_DEBUG_NO_POLLS", "1");
        Self::of(command)
    }

    fn of(mut command: Command) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let ((sender, lines), output) =
            (crossbeam_channel::unbounded(), BufReader::new(process.stdout.take().unwrap()));
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut watch = Self {
            process,
            lines,
            state: State(json!({"version": 0, "repositories": [], "sessions": []})),
        };
        watch.next_line(TIMEOUT * 4).expect("watch printed nothing");
        watch
    }

    pub fn next_line(&mut self, timeout: Duration) -> Option<State> {
        let line = State(serde_json::from_str(&self.lines.recv_timeout(timeout).ok()?).unwrap());
        assert_eq!(line.0["version"], self.state.0["version"].as_u64().unwrap() + 1);
        let mut whole = line.clone();
        for list in ["repositories", "sessions"] {
            let is_outdated = |row: &Value| {
                line.list("removed").contains(&row["id"])
                    || line.list(list).iter().any(|new| new["id"] == row["id"])
            };
            let Value::Array(kept) = self.state.0[list].take() else { unreachable!() };
            whole.0[list] = kept
                .into_iter()
                .filter(|row| !is_outdated(row))
                .chain(line.list(list).iter().cloned())
                .collect();
        }
        self.state = whole;
        Some(line)
    }

    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&State) -> bool) {
        while !holds(&self.state) {
            assert!(self.next_line(TIMEOUT).is_some(), "it never showed in {:#}", self.state.0);
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
