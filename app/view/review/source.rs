//! The question that the viewer has standing.

use std::sync::Arc;

use repobs_core::{Changes, ChangesRequest, Collision, Inquiry, Question, TaskId};

use super::{Narrowing, ReviewPreferences};
use crate::view::Link;

pub(super) enum Source {
    Changes(Inquiry<Arc<Changes>>),
    Collision(Inquiry<Vec<Collision>>),
    /// While the viewer is not shown.
    Paused,
}

impl Source {
    pub fn ask(
        task: &TaskId,
        narrowing: &Narrowing,
        preferences: ReviewPreferences,
        link: &mut Link,
    ) -> Self {
        match narrowing {
            Narrowing::Collision(other) => {
                Self::Collision(link.ask(Question::collision(task.clone(), other.clone())))
            }
            _ => Self::Changes(link.ask(Question::changes_for(request(
                task,
                narrowing,
                preferences,
            )))),
        }
    }
}

pub(super) fn request(
    task: &TaskId,
    narrowing: &Narrowing,
    preferences: ReviewPreferences,
) -> ChangesRequest {
    let request = ChangesRequest::new(task.clone(), narrowing.scope());
    request.ignoring_whitespace(preferences.ignores_whitespace)
}
