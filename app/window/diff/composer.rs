//! The comment that is being written.

use std::time::{Duration, Instant};

use repobs_core::Edit;

use super::comments::ShownComment;
use crate::window::shell::services::Link;

pub struct Composer {
    pub comment: ShownComment,
    /// Why the text cannot be saved as it is.
    pub refusal: Option<String>,
    /// Made when writing began, so that it reaches that branch whatever is checked out by then.
    pub(super) save: Edit,
    /// What is in the store, if anything is.
    pub(super) saved: Option<Edit>,
    pub(super) due: Option<Instant>,
}

impl Composer {
    pub fn time_to_save(&self) -> Option<Duration> {
        self.due.map(|due| due.saturating_duration_since(Instant::now()))
    }

    pub(super) fn send(&mut self, link: &mut Link) {
        if let Edit::SaveComment(_, comment) = &mut self.save {
            comment.text.clone_from(&self.comment.stored.text);
        }
        if self.saved.as_ref() != Some(&self.save) {
            link.edit(self.save.clone());
            self.saved = Some(self.save.clone());
        }
    }
}
