//! Decides whether the tree and the inspector are shown. A review takes their room if it needs it.

use super::action::FocusTarget;
use super::model::Model;
use crate::window::pages::centre::Centre;

/// In a narrower window, the tree and the file list would leave the code under 100 columns.
const WIDTH_FOR_TREE_IN_REVIEW: f32 = 1_400.0;

/// Which of the side panes are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SidePanes {
    pub tree: bool,
    pub inspector: bool,
}

impl Model {
    pub fn side_panes(&self) -> SidePanes {
        let state = &self.data.state;
        self.review_panes
            .unwrap_or(SidePanes { tree: state.shows_tree, inspector: state.shows_inspector })
    }

    /// Puts the keys in the centre. If that is a task's page, it also gets the room.
    pub(super) fn enter_page(&mut self) {
        if matches!(self.centre, Centre::Task(_)) && self.review_panes.is_none() {
            let (state, notes) =
                (&self.data.state, self.data.annotation_of(&self.data.state.selection));
            let is_wide = state.measures.window[0] >= WIDTH_FOR_TREE_IN_REVIEW;
            let has_notes = notes.is_some_and(|it| !it.note.is_empty() || !it.checklist.is_empty());
            self.review_panes = Some(SidePanes {
                tree: state.shows_tree_in_review.unwrap_or(state.shows_tree && is_wide),
                inspector: state
                    .shows_inspector_in_review
                    .unwrap_or(state.shows_inspector && has_notes),
            });
        }
        self.focus(FocusTarget::Centre);
    }

    /// Shows a pane because the keys are going there. During a review that is not remembered.
    pub(super) fn open_pane(&mut self, place: FocusTarget) {
        let (state, is_tree) = (&mut self.data.state, place == FocusTarget::Tree);
        let shown = match &mut self.review_panes {
            Some(panes) if is_tree => &mut panes.tree,
            Some(panes) => &mut panes.inspector,
            None if is_tree => &mut state.shows_tree,
            None => &mut state.shows_inspector,
        };
        *shown = true;
    }

    pub(super) fn toggle_tree(&mut self) {
        let state = &mut self.data.state;
        match &mut self.review_panes {
            Some(panes) => {
                panes.tree ^= true;
                state.shows_tree_in_review = Some(panes.tree);
            }
            None => state.shows_tree ^= true,
        }
    }

    pub(super) fn toggle_inspector(&mut self) {
        let state = &mut self.data.state;
        match &mut self.review_panes {
            Some(panes) => {
                panes.inspector ^= true;
                state.shows_inspector_in_review = Some(panes.inspector);
            }
            None => state.shows_inspector ^= true,
        }
    }
}
