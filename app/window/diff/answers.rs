//! Asks for the changes, and turns each answer into sections.

use std::collections::HashMap;
use std::sync::Arc;

use repobs_core::{Changes, Collision, Error, Query, Seen};

use super::action::Narrowing;
use super::section::{PendingMarks, Section};
use super::source::{Source, request};
use super::state::ReviewPane;
use crate::window::shell::data::World;
use crate::window::shell::services::Link;

const MAX_LARGE_FILES: usize = 4;

impl ReviewPane {
    pub(super) fn ask_again(&mut self, link: &mut Link) {
        self.source = Source::ask(&self.task, &self.narrowing, self.preferences, link);
        self.large_files.clear();
        (self.is_reading, self.failure) = (true, None);
    }

    /// Out of sight it keeps its place, but has nothing read.
    pub fn set_shown(&mut self, is_shown: bool, link: &mut Link) {
        match (is_shown, &self.source) {
            (true, Source::Paused) => self.ask_again(link),
            (true, _) | (false, Source::Paused) => {}
            (false, _) => {
                self.leave(link);
                self.source = Source::Paused;
                self.large_files.clear();
            }
        }
    }

    /// Call every tick.
    pub fn receive(&mut self, world: &World, link: &mut Link) {
        if matches!(self.source, Source::Paused) {
            return;
        }
        self.notice_lines_in_view();
        match &self.source {
            Source::Changes(subscription) => {
                self.take(subscription.take(), link, Self::take_changes)
            }
            Source::Collision(subscription) => {
                self.take(subscription.take(), link, Self::take_collisions)
            }
            Source::Paused => {}
        }
        self.read_large_files(link);
        self.drop_what_is_answered(link);
        self.save_comment_if_due(link);
        if self.owes_feedback && self.composer.is_none() {
            self.copy_feedback(world, link);
        }
    }

    fn take<A>(
        &mut self,
        answer: Option<Result<A, Error>>,
        link: &mut Link,
        adopt: fn(&mut Self, A, &Link),
    ) {
        let Some(answer) = answer else { return };
        (self.is_reading, self.failure) = (false, None);
        match answer {
            Ok(answer) => self.rearrange(|pane| adopt(pane, answer, link)),
            Err(error) => return self.failure = Some(error.to_string()),
        }
        self.search_again();
        self.arrive(link);
    }

    /// Where to begin depends on the size of the view, which is known once the rows are drawn.
    pub(super) fn arrive(&mut self, link: &mut Link) {
        match self.arrival.take_if(|_| self.viewport.has_rows && !self.is_reading) {
            Some(Some(path)) => self.go_to_path(&path, link),
            Some(None) => self.go_to_first_unseen(),
            None => {}
        }
    }

    /// Marks and comments are shown ahead of the store only until an answer has caught up with it.
    fn drop_what_is_answered(&mut self, link: &Link) {
        let is_pending = |section: &Section| section.pending.file.is_some();
        let is_current =
            self.changes.as_ref().is_some_and(|it| link.drafts.are_all_in(it.revision));
        if is_current && (!self.written.is_empty() || self.sections.iter().any(is_pending)) {
            self.rearrange(|pane| {
                for section in pane.sections.iter_mut().filter(|section| is_pending(section)) {
                    section.pending = PendingMarks::default();
                    section.forget_layout();
                }
                pane.written.clear();
                pane.hang_comments();
            });
        }
    }

    fn former_sections(&mut self) -> HashMap<String, Section> {
        self.sections.drain(..).map(|section| (section.path.clone(), section)).collect()
    }

    pub(super) fn new_section(&self, path: &str) -> Section {
        let mut section = Section::new(path);
        section.prefers_split = self.preferences.is_split;
        section
    }

    fn take_changes(&mut self, changes: Arc<Changes>, link: &Link) {
        let mut former = self.former_sections();
        former.retain(|_, section| section.file.is_some());
        let parts =
            changes.files.iter().flat_map(|file| [Some(file), file.committed_only.as_ref()]);
        for file in parts.flatten() {
            let key = Section::key_of(file);
            let old_path = file.old_path.as_ref().filter(|_| !file.is_committed_only);
            let own = former.remove(&key).or_else(|| former.remove(old_path?));
            // A file that has just been marked stays, folded, so that nothing jumps.
            let hides_seen = self.narrowing == Narrowing::Unseen || file.is_committed_only;
            if own.is_none() && hides_seen && file.seen == Seen::Seen {
                continue;
            }
            let mut section = own.unwrap_or_else(|| self.new_section(&key));
            if !self.large_files.iter().any(|(path, _)| *path == key) {
                section.take_file(file, link.clock);
            }
            self.sections.push(section);
        }
        self.changes = Some(changes);
        self.hang_comments();
    }

    fn take_collisions(&mut self, collisions: Vec<Collision>, link: &Link) {
        let mut former = self.former_sections();
        for Collision { path, reason, diff, .. } in collisions {
            let mut section = former.remove(&path).unwrap_or_else(|| self.new_section(&path));
            section.reason = reason;
            section.take_lines(diff, link.clock);
            self.sections.push(section);
        }
    }

    /// Only those near the cursor, since each may hold many megabytes.
    fn read_large_files(&mut self, link: &mut Link) {
        for section in self.sections.iter().skip(self.cursor.file).take(2) {
            let is_asked = self.large_files.iter().any(|(path, _)| *path == section.path);
            if let Some(file) =
                section.file.as_ref().filter(|_| section.awaits_lines() && !is_asked)
            {
                let request = request(&self.task, &self.narrowing, self.preferences).only(file);
                self.large_files.push((section.path.clone(), link.ask(Query::changes(request))));
            }
        }
        let mut answers: Vec<_> = (self.large_files.iter())
            .filter_map(|(path, subscription)| Some((path.clone(), subscription.take()?)))
            .collect();
        // The main answer's own entry takes the lines away again.
        if let Some(changes) =
            self.changes.clone().filter(|_| self.large_files.len() > MAX_LARGE_FILES)
        {
            answers.push((self.large_files.remove(0).0, Ok(changes)));
        }
        for (path, answer) in answers {
            let Some(index) = self.file_at(&path) else { continue };
            self.change_file(index, |section| match answer.as_ref().map(|it| it.file(&path)) {
                Ok(Some(file)) => section.take_file(file, link.clock),
                Ok(None) => {}
                Err(error) => section.reason = Some(error.to_string()),
            });
        }
    }
}
