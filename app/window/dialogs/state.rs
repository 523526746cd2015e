//! The kinds of dialog and their state, and the background work that submitting one starts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, unbounded};
use repobs_core::*;

use crate::file_operations::FileOperation;
use crate::platform::folders::typed_path;
use crate::window::shell::action::{Action, Command};
use crate::window::shell::data::ViewData;
use crate::window::shell::repaint::Wake;
use crate::window::shell::services::Services;
use crate::{report, words};

/// The one dialog or menu that can be open.
#[derive(Clone, Debug, PartialEq)]
pub enum Dialog {
    Path(PathForm),
    Confirm {
        title: String,
        text: String,
        button: &'static str,
        edit: Box<Edit>,
    },
    BranchAlias {
        repo: RepoId,
        branch: RefName,
        text: String,
    },
    Branch {
        wanted: BranchFor,
        query: String,
    },
    Menu {
        commands: Vec<Command>,
        /// The menu's position, or none for the middle of the window.
        at: Option<[f32; 2]>,
    },
    Palette,
    Settings(SettingsPage),
    Diagnostics,
    Keys,
    /// The warning that is shown when the user closes the window while some text could not be
    /// saved.
    Unsaved,
}

impl Dialog {
    pub fn path(purpose: PathPurpose) -> Self {
        Self::Path(PathForm {
            purpose,
            text: String::new(),
            error: None,
            is_working: false,
            is_picking: false,
        })
    }
}

/// The purpose for which the user is choosing a branch.
#[derive(Clone, Debug, PartialEq)]
pub enum BranchFor {
    Base(RepoId),
    Comparing(TaskId),
}

/// A page of Settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
pub enum SettingsPage {
    General,
    Agents,
    Alerts,
    Desktop,
    #[strum(to_string = "Your data")]
    Data,
}

/// A form in which the user types, pastes or picks a path. Typing is always offered, because the
/// system may have no file picker.
#[derive(Clone, Debug, PartialEq)]
pub struct PathForm {
    pub purpose: PathPurpose,
    pub text: String,
    pub error: Option<String>,
    pub is_working: bool,
    pub is_picking: bool,
}

/// What the path in a form is for. `Add` adds a repository, `Locate` finds one that has moved, and
/// `AgentRoot` adds a folder of an agent's logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathPurpose {
    Add,
    Locate(RepoId),
    AgentRoot(Provider),
    Export,
    Import,
    Report { with_notes: bool },
}

impl PathPurpose {
    /// The dialog's title, its explanation, and the label of its confirming button.
    pub fn words(self) -> [String; 3] {
        let fixed = match self {
            Self::Add => ["Add repository", "Any folder inside it will do.", "Add"],
            Self::Locate(_) => [
                "Locate repository",
                "Enter the repository's new folder. Its notes and settings stay with it.",
                "Locate",
            ],
            Self::AgentRoot(provider) => {
                let (holds, like) = (provider.spec().sessions_folder, provider.spec().default_home);
                return [
                    format!("Add a {} folder", provider.product_name()),
                    format!("The folder that holds “{holds}”, like {like}."),
                    "Add".into(),
                ];
            }
            Self::Export => {
                ["Export notes", "Writes your notes, tags and checklists as a JSON file.", "Export"]
            }
            Self::Import => [
                "Import notes",
                "Merges an export into your notes. Nothing of yours is replaced.",
                "Import",
            ],
            Self::Report { .. } => [
                "Save report",
                "The present state as one page. End the name in .html or .md.",
                "Save",
            ],
        };
        fixed.map(str::to_owned)
    }

    /// The Settings page to return to when the form for this purpose closes.
    pub fn topic(self) -> Option<SettingsPage> {
        match self {
            Self::AgentRoot(_) => Some(SettingsPage::Agents),
            Self::Export | Self::Import => Some(SettingsPage::Data),
            Self::Add | Self::Locate(_) | Self::Report { .. } => None,
        }
    }
}

/// The open dialog, if there is one, and the background work that dialogs have started.
pub struct Dialogs {
    pub dialog: Option<Dialog>,
    background: BackgroundTasks,
}

impl Dialogs {
    pub fn new(background: BackgroundTasks) -> Self {
        Self { dialog: None, background }
    }

    pub fn browse(&mut self, picker: rfd::FileDialog) {
        if let Some(Dialog::Path(form)) = &mut self.dialog
            && !form.is_picking
        {
            form.is_picking = true;
            form.error = None;
            self.background.browse(form.purpose, picker);
        }
    }

    pub fn add(&self, paths: Vec<PathBuf>, data: &ViewData) {
        self.background.submit_all(PathPurpose::Add, paths, false, &data.snapshot);
    }

    pub fn close(&mut self) {
        self.dialog = match &self.dialog {
            Some(Dialog::Path(form)) => form.purpose.topic().map(Dialog::Settings),
            _ => None,
        };
    }

    pub fn submit(&mut self, data: &ViewData, services: &mut Services) {
        match self.dialog.take() {
            Some(Dialog::Path(mut form)) => {
                form.is_working = true;
                form.error = None;
                let paths = vec![typed_path(&form.text)];
                self.background.submit_all(form.purpose, paths, false, &data.snapshot);
                self.dialog = Some(Dialog::Path(form));
            }
            Some(Dialog::Confirm { edit, .. }) => services.then(Action::Edit(*edit)),
            Some(Dialog::BranchAlias { repo, branch, text }) => {
                services.edit(Edit::AliasBranch(repo, branch, text));
            }
            other => self.dialog = other,
        }
    }

    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        while let Ok(finished) = self.background.finished.try_recv() {
            self.finish(finished, data, services);
        }
    }

    fn finish(&mut self, finished: Finished, data: &ViewData, services: &mut Services) {
        let form = if let Some(Dialog::Path(form)) = &mut self.dialog { Some(form) } else { None };
        match finished {
            // A pick counts only for the form that is still waiting for it, as that form is now.
            Finished::Picked(path) => {
                let Some(form) = form.filter(|form| form.is_picking) else { return };
                form.is_picking = false;
                form.is_working = path.is_some();
                match path {
                    Some(path) => {
                        form.text = words::path(&path);
                        self.background.submit_all(form.purpose, vec![path], true, &data.snapshot);
                    }
                    None => {
                        form.error =
                            Some("Nothing was chosen. You can type the path instead.".into())
                    }
                }
            }
            Finished::Done(purpose, message) => {
                // Of several dropped folders, one that failed keeps the form open.
                if form.is_some_and(|form| form.purpose == purpose && form.error.is_none()) {
                    self.close();
                }
                services.show_message(message);
            }
            Finished::Failed(purpose, path, error) => {
                let (text, error) = (words::path(&path), Some(one_line(&error.to_string())));
                self.dialog = Some(Dialog::Path(PathForm {
                    purpose,
                    text,
                    error,
                    is_working: false,
                    is_picking: false,
                }));
            }
        }
    }
}

/// The result of a file picker or a file operation that ran on a background thread.
pub enum Finished {
    Picked(Option<PathBuf>),
    /// The operation succeeded, with this message for the user.
    Done(PathPurpose, String),
    Failed(PathPurpose, PathBuf, Error),
}

/// Runs file pickers and file operations on threads of their own, so that no frame waits for them.
pub struct BackgroundTasks {
    sender: Sender<Finished>,
    pub finished: Receiver<Finished>,
    store: StoreHandle,
    wake: Wake,
}

impl BackgroundTasks {
    pub fn new(store: StoreHandle, wake: Wake) -> Self {
        let (sender, finished) = unbounded();
        Self { sender, finished, store, wake }
    }

    pub fn browse(&self, purpose: PathPurpose, picker: rfd::FileDialog) {
        let [title, ..] = purpose.words();
        self.spawn(std::iter::once_with(move || {
            let picker = picker.set_title(title);
            Finished::Picked(match purpose {
                PathPurpose::Add | PathPurpose::Locate(_) | PathPurpose::AgentRoot(_) => {
                    picker.pick_folder()
                }
                PathPurpose::Import => picker.add_filter("JSON", &["json"]).pick_file(),
                PathPurpose::Export => picker
                    .add_filter("JSON", &["json"])
                    .set_file_name("repobs-notes.json")
                    .save_file(),
                PathPurpose::Report { .. } => picker
                    .add_filter("Web page", &["html"])
                    .add_filter("Markdown", &["md"])
                    .set_file_name("repobs-report.html")
                    .save_file(),
            })
        }));
    }

    /// Submits the chosen paths. `may_replace` allows overwriting a file, and is set when the file
    /// picker has already asked the user to confirm that.
    pub fn submit_all(
        &self,
        purpose: PathPurpose,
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

    /// Runs `steps` in order on a new thread, and sends each result to the window. The iterator
    /// must be lazy, so that its work is done on that thread.
    fn spawn(&self, steps: impl Iterator<Item = Finished> + Send + 'static) {
        let (sender, wake) = (self.sender.clone(), self.wake.clone());
        let thread = std::thread::Builder::new().name("dialog task".into()).spawn(move || {
            for finished in steps {
                _ = sender.send(finished);
                wake();
            }
        });
        thread.map_or_else(|error| log::warn!("{error}"), drop);
    }
}

fn check(purpose: PathPurpose, path: &Path, may_replace: bool) -> Result<(), Error> {
    let writes = matches!(purpose, PathPurpose::Export | PathPurpose::Report { .. });
    if !path.is_absolute() {
        return Err(Error::Refused("Give the full path.".into()));
    }
    if writes && !may_replace && path.exists() {
        return Err(Error::Refused(
            "That file exists. Choose another name, or use Browse to replace it.".into(),
        ));
    }
    Ok(())
}

fn perform(
    purpose: PathPurpose,
    path: PathBuf,
    store: &StoreHandle,
    snapshot: &Snapshot,
) -> Result<Vec<String>, Error> {
    let operation = match purpose {
        PathPurpose::Add => FileOperation::Add(vec![path]),
        PathPurpose::Locate(id) => FileOperation::Locate(id, path),
        PathPurpose::AgentRoot(provider) => FileOperation::AddRoot(provider, path),
        PathPurpose::Export => FileOperation::Export(path),
        PathPurpose::Import => FileOperation::Import(path),
        PathPurpose::Report { with_notes } => {
            report::save(&path, report::Format::of(&path)?, snapshot, with_notes)?;
            return Ok(vec![format!("Saved {}", words::path(&path))]);
        }
    };
    store.with(operation.prepare()?)
}
