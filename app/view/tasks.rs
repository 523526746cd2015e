//! Work that touches the disk or blocks, kept off the frame.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};
use repobs_core::*;

use super::Purpose;
use crate::platform::{desktop, folders};
use crate::{report, words};

pub enum Finished {
    Picked(Option<PathBuf>),
    /// An edit still to make, and what to tell the user.
    Done(Purpose, Option<Edit>, String),
    Failed(Purpose, PathBuf, Error),
}

pub struct Tasks {
    sender: Sender<Finished>,
    pub finished: Receiver<Finished>,
    wake: Arc<dyn Fn() + Send + Sync>,
}

impl Tasks {
    pub fn new(wake: Arc<dyn Fn() + Send + Sync>) -> Self {
        let (sender, finished) = unbounded();
        Self { sender, finished, wake }
    }

    pub fn browse(&self, purpose: Purpose, picker: rfd::FileDialog) {
        let [title, ..] = purpose.words();
        self.spawn(move || {
            let picker = picker.set_title(title);
            Some(Finished::Picked(match purpose {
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
            }))
        });
    }

    /// `may_replace` is for a file that the picker has already asked about.
    pub fn submit(
        &self,
        purpose: Purpose,
        path: PathBuf,
        may_replace: bool,
        config: &Config,
        snapshot: &Arc<Snapshot>,
    ) {
        let (data_dir, snapshot) = (config.data_dir().to_owned(), snapshot.clone());
        self.spawn(move || {
            Some(
                match check(purpose, &path, may_replace)
                    .and_then(|()| perform(purpose, &path, &data_dir, &snapshot))
                {
                    Ok((edit, message)) => Finished::Done(purpose, edit, message),
                    Err(error) => Finished::Failed(purpose, path, error),
                },
            )
        });
    }

    pub fn notify(&self, title: String, text: String) {
        self.spawn(move || {
            desktop::notify(&title, &text);
            None
        });
    }

    fn spawn(&self, work: impl FnOnce() -> Option<Finished> + Send + 'static) {
        let (sender, wake) = (self.sender.clone(), self.wake.clone());
        let thread = std::thread::Builder::new().name("task".into()).spawn(move || {
            if work().is_some_and(|finished| sender.send(finished).is_ok()) {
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
    path: &Path,
    data_dir: &Path,
    snapshot: &Snapshot,
) -> Result<(Option<Edit>, String), Error> {
    Ok(match purpose {
        Purpose::Add | Purpose::Locate(_) => {
            let location = locate(path)?;
            let known = snapshot
                .repositories
                .iter()
                .find(|repo| repo.registration.location.is_same_clone(&location));
            let message = format!("Observing {}", words::path(&location.path));
            match (purpose, known) {
                (Purpose::Locate(id), Some(other)) if other.id != id => {
                    return Err(Error::Refused(format!(
                        "That folder is already observed as {}.",
                        other.name
                    )));
                }
                (Purpose::Locate(id), _) => (Some(Edit::Relocate(id, location)), message),
                (_, Some(known)) => {
                    (Some(Edit::Register(location)), format!("{} is already observed", known.name))
                }
                (_, None) => (Some(Edit::Register(location)), message),
            }
        }
        Purpose::AgentRoot(provider) => {
            let (root, mut settings) =
                (folders::existing_folder(path.to_owned())?, snapshot.settings.clone());
            let roots = &mut settings.agent_mut(provider).extra_roots;
            roots.retain(|known| *known != root);
            roots.push(root);
            (Some(Edit::Settings(settings)), format!("Reading {}", words::path(path)))
        }
        Purpose::Export => {
            let sessions = counted(Store::open(data_dir)?.export(path)?, "session");
            (None, format!("Exported {sessions} to {}", words::path(path)))
        }
        Purpose::Import => {
            let mut store = Store::open(data_dir)?;
            let imported = store.import(path)?;
            store.back_up().unwrap_or_else(|error| log::warn!("{error}"));
            (None, words::imported(imported))
        }
        Purpose::Report { with_notes } => {
            report::save(path, report::Format::of(path)?, snapshot, with_notes)?;
            (None, format!("Saved {}", words::path(path)))
        }
    })
}
