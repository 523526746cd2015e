//! The question that the viewer has standing.

use std::sync::Arc;

use repobs_core::{Changes, ChangesRequest, Collision, Query, Subscription, TaskId};

use super::action::{Narrowing, ReviewPreferences};
use crate::window::shell::services::Link;

pub(super) enum Source {
    Changes(Subscription<Arc<Changes>>),
    Collision(Subscription<Vec<Collision>>),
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
                Self::Collision(link.ask(Query::collision(task.clone(), other.clone())))
            }
            _ => Self::Changes(link.ask(Query::changes(request(task, narrowing, preferences)))),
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
