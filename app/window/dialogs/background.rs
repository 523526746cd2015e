//! Work that touches the disk or blocks, kept off the frame.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};
use repobs_core::*;

use super::state::Purpose;
use crate::chores::Chore;
use crate::window::shell::repaint::Wake;
use crate::{report, words};

pub enum Finished {
    Picked(Option<PathBuf>),
    /// With what to tell the user.
    Done(Purpose, String),
    Failed(Purpose, PathBuf, Error),
}

pub struct Errands {
    sender: Sender<Finished>,
    pub finished: Receiver<Finished>,
    store: StoreHandle,
    wake: Wake,
}

impl Errands {
    pub fn new(store: StoreHandle, wake: Wake) -> Self {
        let (sender, finished) = unbounded();
        Self { sender, finished, store, wake }
    }

    pub fn browse(&self, purpose: Purpose, picker: rfd::FileDialog) {
        let [title, ..] = purpose.words();
        self.spawn(std::iter::once_with(move || {
            let picker = picker.set_title(title);
            Finished::Picked(match purpose {
                Purpose::Add | Purpose::Locate(_) | Purpose::AgentRoot(_) => picker.pick_folder(),
                Purpose::Import => picker.add_filter("JSON", &["json"]).pick_file(),
                Purpose::Export => picker
                    .add_filter("JSON", &["json"])
                    .set_file_name("repobs-notes.json")
                    .save_file(),
                Purpose::Report { .. } => picker
                    .add_filter("Web page", &["html"])
                    .add_filter("Markdown", &["md"])
                    .set_file_name("repobs-report.html")
                    .save_file(),
            })
        }));
    }

    /// `may_replace` is for a file that the picker has already asked about.
    pub fn submit_all(
        &self,
        purpose: Purpose,
        paths: Vec<PathBuf>,
        may_replace: bool,
        snapshot: &Arc<Snapshot>,
    ) {
        let (store, snapshot) = (self.store.clone(), snapshot.clone());
        self.spawn(paths.into_iter().map(move |path| {
            let outcome = check(purpose, &path, may_replace)
                .and_then(|()| perform(purpose, path.clone(), &store, &snapshot));
            match outcome {
                Ok(lines) => Finished::Done(purpose, lines.join(" ")),
                Err(error) => Finished::Failed(purpose, path, error),
            }
        }));
    }

    /// The steps are lazy, and run in order on a thread of their own.
    fn spawn(&self, steps: impl Iterator<Item = Finished> + Send + 'static) {
        let (sender, wake) = (self.sender.clone(), self.wake.clone());
        let thread = std::thread::Builder::new().name("errand".into()).spawn(move || {
            for finished in steps {
                _ = sender.send(finished);
                wake();
            }
        });
        thread.map_or_else(|error| log::warn!("{error}"), drop);
    }
}

fn check(purpose: Purpose, path: &Path, may_replace: bool) -> Result<(), Error> {
    let writes = matches!(purpose, Purpose::Export | Purpose::Report { .. });
    match path.is_absolute() {
        false => Err(Error::Refused("Give the full path.".into())),
        true if writes && !may_replace && path.exists() => Err(Error::Refused(
            "That file exists. Choose another name, or use Browse to replace it.".into(),
        )),
        true => Ok(()),
    }
}

fn perform(
    purpose: Purpose,
    path: PathBuf,
    store: &StoreHandle,
    snapshot: &Snapshot,
) -> Result<Vec<String>, Error> {
    let chore = match purpose {
        Purpose::Add => Chore::Add(vec![path]),
        Purpose::Locate(id) => Chore::Locate(id, path),
        Purpose::AgentRoot(provider) => Chore::AddRoot(provider, path),
        Purpose::Export => Chore::Export(path),
        Purpose::Import => Chore::Import(path),
        Purpose::Report { with_notes } => {
            report::save(&path, report::Format::of(&path)?, snapshot, with_notes)?;
            return Ok(vec![format!("Saved {}", words::path(&path))]);
        }
    };
    store.with(chore.prepare()?)
}
