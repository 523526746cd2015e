//! Stands between the monitor and the window, so that only a visible change costs a frame.
//!
//! Any other update waits here for the next frame, which comes within the minute.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_channel::Receiver;
use jiff::Timestamp;
use repobs_core::{Session, SessionId, Snapshot, Update, WorktreeId};

use crate::words;

pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// How much of the state is on screen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// Minimised: only the title and alerts matter.
    Minimised,
    #[default]
    Rows,
    /// Rows, and every detail of the sessions in this worktree, or of this unassigned one.
    Details(Option<WorktreeId>, Option<SessionId>),
}

#[derive(Default)]
struct Shared {
    latest: Option<Update>,
    visibility: Visibility,
    has_stopped: bool,
}

pub struct RepaintFilter(Arc<Mutex<Shared>>);

impl RepaintFilter {
    pub fn start(updates: Receiver<Update>, wake: Wake) -> std::io::Result<Self> {
        let shared = Arc::<Mutex<Shared>>::default();
        let own = Self(shared.clone());
        std::thread::Builder::new().name("repaint filter".into()).spawn(move || {
            let mut before = None;
            for update in updates {
                let mut shared = own.lock();
                let shows = before.as_ref().is_none_or(|before| {
                    is_visible(before, &update, &shared.visibility, Timestamp::now())
                });
                shared.latest = Some(update.clone());
                drop(shared);
                before = Some(update);
                if shows {
                    wake();
                }
            }
            own.lock().has_stopped = true;
            wake();
        })?;
        Ok(Self(shared))
    }

    pub fn take(&self) -> Option<Update> {
        self.lock().latest.take()
    }

    pub fn has_stopped(&self) -> bool {
        self.lock().has_stopped
    }

    pub fn set_visibility(&self, visibility: Visibility) {
        self.lock().visibility = visibility;
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn is_visible(before: &Update, after: &Update, visibility: &Visibility, now: Timestamp) -> bool {
    let (old, new) = (&*before.snapshot, &*after.snapshot);
    let pressing = |snapshot: &Snapshot| (snapshot.revision, snapshot.is_settled);
    if old.attention != new.attention || pressing(old) != pressing(new) {
        return true;
    }
    if *visibility == Visibility::Minimised {
        return false;
    }
    let looks_different = |id: &SessionId| {
        let Some((was, is)) = old.session(id).zip(new.session(id)) else { return true };
        let is_in_detail = matches!(visibility, Visibility::Details(worktree, session)
            if session.as_ref() == Some(id) || (worktree.is_some() && *worktree == is.worktree));
        let doings = [&**was, &**is].map(|Session { activity, .. }| {
            (words::activity::at_work(activity, now), activity.process.is_some())
        });
        is_in_detail || as_row(was, now) != as_row(is, now) || doings[0] != doings[1]
    };
    let spent = |update: &Update| words::activity::nearly_spent(&update.snapshot.limits, now);
    !after.diff.repositories.is_empty()
        || (old.dismissed, &old.notices, &old.suggestions, &old.agents, &old.watching)
            != (new.dismissed, &new.notices, &new.suggestions, &new.agents, &new.watching)
        || spent(before) != spent(after)
        || after.diff.sessions.iter().any(looks_different)
}

/// What a row or a card says of a session.
fn as_row(session: &Session, now: Timestamp) -> impl PartialEq {
    let (state, details) = (session.state, &session.details);
    // A running agent's reason flickers between thinking and tools, and no row gives it.
    let reason = (!state.kind.is_running()).then_some(state.reason);
    (
        (state.kind, state.confidence, reason, session.presence),
        (session.name(), &session.worktree, &session.unregistered_repository, &details.cwd),
        details.last_activity_at.map(|at| words::age(at, now)),
    )
}
