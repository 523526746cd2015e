//! Streams logs for a listener, on demand. A log that was heard before costs only its new bytes.

use std::io;

use foldhash::HashMap;

use super::claude::Transcript;
use super::codex::Rollout;
use super::deed::{Hearing, Listener, Narrator};
use super::listing;
use super::logs::LogPath;
use super::tail::{Stamp, Tail};
use crate::model::Provider;

type Heard<N, L> = HashMap<LogPath, (Option<Stamp>, Tail<Hearing<N, L>>)>;

#[derive(Default)]
pub(super) struct Hearings<L> {
    claude: Heard<Transcript, L>,
    codex: Heard<Rollout, L>,
}

impl<L: Listener + Default> Hearings<L> {
    /// The listener has heard whatever came before a failure.
    pub fn hear(
        &mut self,
        provider: Provider,
        path: &LogPath,
        is_cancelled: &dyn Fn() -> bool,
    ) -> (&L, io::Result<()>) {
        match provider {
            Provider::Claude => hear(&mut self.claude, path, is_cancelled),
            Provider::Codex => hear(&mut self.codex, path, is_cancelled),
        }
    }
}

fn hear<'a, N: Narrator, L: Listener + Default>(
    heard: &'a mut Heard<N, L>,
    path: &LogPath,
    is_cancelled: &dyn Fn() -> bool,
) -> (&'a L, io::Result<()>) {
    let (read_as, tail) = heard.entry(path.clone()).or_default();
    let outcome = listing::stamp(path).and_then(|stamp| {
        if *read_as != Some(stamp) && tail.advance(path, &mut Vec::new(), is_cancelled)? {
            *read_as = Some(stamp);
        }
        Ok(())
    });
    (&tail.state.listener, outcome)
}
