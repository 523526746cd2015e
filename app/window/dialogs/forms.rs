//! Submitting dialogs, and what becomes of them when their work is done.

use std::path::PathBuf;

use repobs_core::{Edit, one_line};

use super::background::{Errands, Finished};
use super::state::{PathForm, Purpose};
use crate::platform::folders::typed_path;
use crate::window::shell::action::{Action, Dialog};
use crate::window::shell::data::World;
use crate::window::shell::services::Link;
use crate::words;

pub struct Forms {
    pub dialog: Option<Dialog>,
    errands: Errands,
}

impl Forms {
    pub fn new(errands: Errands) -> Self {
        Self { dialog: None, errands }
    }

    pub fn browse(&mut self, picker: rfd::FileDialog) {
        if let Some(Dialog::Path(form)) = &mut self.dialog
            && !form.is_picking
        {
            (form.is_picking, form.error) = (true, None);
            self.errands.browse(form.purpose, picker);
        }
    }

    pub fn add(&self, paths: Vec<PathBuf>, world: &World) {
        self.errands.submit_all(Purpose::Add, paths, false, &world.snapshot);
    }

    pub fn close(&mut self) {
        self.dialog = match &self.dialog {
            Some(Dialog::Path(form)) => form.purpose.topic().map(Dialog::Settings),
            _ => None,
        };
    }

    pub fn submit(&mut self, world: &World, link: &mut Link) {
        match self.dialog.take() {
            Some(Dialog::Path(mut form)) => {
                (form.is_working, form.error) = (true, None);
                let paths = vec![typed_path(&form.text)];
                self.errands.submit_all(form.purpose, paths, false, &world.snapshot);
                self.dialog = Some(Dialog::Path(form));
            }
            Some(Dialog::Confirm { edit, .. }) => link.then(Action::Edit(*edit)),
            Some(Dialog::BranchAlias { repo, branch, text }) => {
                link.edit(Edit::AliasBranch(repo, branch, text));
            }
            other => self.dialog = other,
        }
    }

    pub fn receive(&mut self, world: &World, link: &mut Link) {
        while let Ok(finished) = self.errands.finished.try_recv() {
            self.finish(finished, world, link);
        }
    }

    fn finish(&mut self, finished: Finished, world: &World, link: &mut Link) {
        let form = if let Some(Dialog::Path(form)) = &mut self.dialog { Some(form) } else { None };
        match finished {
            // A pick counts only for the form that is still waiting for it, as that form is now.
            Finished::Picked(path) => {
                let Some(form) = form.filter(|form| form.is_picking) else { return };
                (form.is_picking, form.is_working) = (false, path.is_some());
                match path {
                    Some(path) => {
                        form.text = words::path(&path);
                        self.errands.submit_all(form.purpose, vec![path], true, &world.snapshot);
                    }
                    None => {
                        form.error =
                            Some("Nothing was chosen. You can type the path instead.".into())
                    }
                }
            }
            Finished::Done(purpose, message) => {
                if form.is_some_and(|form| form.purpose == purpose) {
                    self.close();
                }
                link.say(message);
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
