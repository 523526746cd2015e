//! Decides whether the tree and the inspector are shown. They are hidden during a review if the
//! diff needs their space.

use super::action::FocusTarget;
use super::model::Model;
use crate::window::pages::centre::Centre;

/// The least window width at which the tree stays open by default during a review. In a narrower
/// window, the tree and the file list would leave the code under 100 columns.
const WIDTH_FOR_TREE_IN_REVIEW: f32 = 1_400.0;

/// The least window width at which the tree is shown by default. In a narrower window, it would
/// push the warnings off the inbox's rows.
const WIDTH_FOR_TREE: f32 = 860.0;

/// Which of the side panes are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SidePanes {
    pub tree: bool,
    pub inspector: bool,
}

impl Model {
    pub fn side_panes(&self) -> SidePanes {
        let state = &self.data.state;
        let chosen = SidePanes { tree: state.shows_tree, inspector: state.shows_inspector };
        let panes = self.review_panes.unwrap_or(chosen);
        SidePanes { tree: self.tree_if_narrow.unwrap_or(panes.tree), ..panes }
    }

    /// Hides the tree when the window becomes too narrow for it.
    pub(super) fn fit_tree(&mut self, window_width: f32) {
        self.tree_if_narrow =
            (window_width < WIDTH_FOR_TREE).then(|| self.tree_if_narrow == Some(true));
    }

    /// Gives the centre page the keyboard focus. For a task's page, it also hides the side panes if
    /// the page needs their space.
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

    /// Shows the tree or the inspector so that it can take the keyboard focus. During a review or
    /// in a narrow window, the saved layout is left as it is.
    pub(super) fn open_pane(&mut self, place: FocusTarget) {
        let (state, is_tree) = (&mut self.data.state, place == FocusTarget::Tree);
        let shown = match &mut self.review_panes {
            _ if is_tree && let Some(is_shown) = &mut self.tree_if_narrow => is_shown,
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
            _ if let Some(is_shown) = &mut self.tree_if_narrow => *is_shown ^= true,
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
