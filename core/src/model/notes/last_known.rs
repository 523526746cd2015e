//! What is remembered of an annotated session.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::model::SessionId;

/// A session's title, folder and last activity, stored with its notes so that they stay
/// recognisable after its log is deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct LastKnown {
    pub title: String,
    pub cwd: Option<PathBuf>,
    pub activity_at: Option<Timestamp>,
}

impl LastKnown {
    /// Fills in whatever is no longer known from `earlier`. The fallback title counts as unknown.
    pub fn or(self, earlier: Self, id: &SessionId) -> Self {
        let has_title = !self.title.is_empty() && self.title != id.plain_title();
        Self {
            title: if has_title || earlier.title.is_empty() { self.title } else { earlier.title },
            cwd: self.cwd.or(earlier.cwd),
            activity_at: self.activity_at.or(earlier.activity_at),
        }
    }
}
