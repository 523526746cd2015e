//! Submitting dialogs, and what becomes of them when their work is done.

use repobs_core::{Edit, one_line};

use super::tasks::Finished;
use super::{Dialog, Model, PathForm};
use crate::platform::folders::typed_path;
use crate::words;

impl Model {
    pub fn browse(&mut self, picker: rfd::FileDialog) {
        if let Some(Dialog::Path(form)) = &mut self.dialog
            && !form.is_picking
        {
            (form.is_picking, form.error) = (true, None);
            self.tasks.browse(form.purpose, picker);
        }
    }

    pub(super) fn submit(&mut self) {
        match self.dialog.take() {
            Some(Dialog::Path(mut form)) => {
                (form.is_working, form.error) = (true, None);
                self.tasks.submit(
                    form.purpose,
                    typed_path(&form.text),
                    false,
                    &self.config,
                    &self.snapshot,
                );
                self.dialog = Some(Dialog::Path(form));
            }
            Some(Dialog::Confirm { edit, .. }) => self.edit(*edit),
            Some(Dialog::BranchAlias { repo, branch, text }) => {
                self.edit(Edit::AliasBranch(repo, branch, text))
            }
            other => self.dialog = other,
        }
    }

    pub(super) fn finish(&mut self, finished: Finished) {
        let form = if let Some(Dialog::Path(form)) = &mut self.dialog { Some(form) } else { None };
        match finished {
            // A pick counts only for the form that is still waiting for it, as that form is now.
            Finished::Picked(path) => {
                let Some(form) = form.filter(|form| form.is_picking) else { return };
                (form.is_picking, form.is_working) = (false, path.is_some());
                match path {
                    Some(path) => {
                        form.text = words::path(&path);
                        self.tasks.submit(form.purpose, path, true, &self.config, &self.snapshot);
                    }
                    None => {
                        form.error =
                            Some("Nothing was chosen. You can type the path instead.".into())
                    }
                }
            }
            Finished::Done(purpose, edit, message) => {
                if form.is_some_and(|form| form.purpose == purpose) {
                    self.dialog = purpose.is_from_settings().then_some(Dialog::Settings);
                }
                if let Some(edit) = edit {
                    self.edit(edit);
                }
                self.say(message);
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
