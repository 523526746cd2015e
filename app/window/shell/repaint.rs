//! Stands between the monitor and the window, so that only a visible change costs a frame.
//!
//! Any other update waits here for the next frame, which comes within the minute.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crossbeam_channel::Receiver;
use jiff::Timestamp;
use repobs_core::{Diff, Session, SessionId, Snapshot, Update, WorktreeId};

use crate::words;

pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// How much of the snapshot is on screen, which decides whether an update needs a repaint.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// The window is minimised, so only its title and the alerts matter.
    Minimised,
    #[default]
    Rows,
    /// The lists' rows are shown, and so is every detail of the given worktree's sessions and of
    /// the given session.
    Details(Option<WorktreeId>, Option<SessionId>),
}

/// The state that the repaint filter's thread shares with the window.
#[derive(Default)]
struct Shared {
    latest: Option<Update>,
    visibility: Visibility,
    has_stopped: bool,
}

/// Holds the monitor's latest update for the window, and wakes the window only if that update
/// changes something on screen.
pub struct RepaintFilter(Arc<Mutex<Shared>>);

impl RepaintFilter {
    pub fn start(updates: Receiver<Update>, wake: Wake) -> std::io::Result<Self> {
        let shared = Arc::<Mutex<Shared>>::default();
        let own = Self(shared.clone());
        std::thread::Builder::new().name("repaint filter".into()).spawn(move || {
            let mut before: Option<Update> = None;
            // The snapshot that the window shows is also kept here, so that this thread is the one
            // to free it. Freeing a long list of sessions would slow a frame down.
            let mut shown = None;
            for update in updates {
                let mut shared = own.lock();
                let shows = before.as_ref().is_none_or(|before| {
                    is_visible(before, &update, &shared.visibility, Timestamp::now())
                });
                let untaken = shared.latest.take();
                let was_taken = untaken.is_none();
                let diff = merged(untaken.map(|untaken| untaken.diff), &update.diff);
                shared.latest = Some(Update { snapshot: update.snapshot.clone(), diff });
                drop(shared);
                let earlier = before.replace(update);
                if was_taken {
                    drop(std::mem::replace(&mut shown, earlier));
                }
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

/// Adds `later` to the diff of an update that the window never took.
fn merged(earlier: Option<Diff>, later: &Diff) -> Diff {
    let Diff { mut repositories, mut sessions } = earlier.unwrap_or_default();
    repositories.extend(&later.repositories);
    repositories.sort_unstable();
    repositories.dedup();
    sessions.extend_from_slice(&later.sessions);
    sessions.sort();
    sessions.dedup();
    Diff { repositories, sessions }
}

/// Whether the step from one update to the next changes anything that is on screen.
fn is_visible(before: &Update, after: &Update, visibility: &Visibility, now: Timestamp) -> bool {
    let (old, new) = (&*before.snapshot, &*after.snapshot);
    // There is no `..` here, so that a new field does not compile until it is dealt with.
    let Snapshot {
        // The update's diff names those of these that changed.
        repositories: _,
        sessions: _,
        attention,
        dismissed,
        notices,
        suggestions,
        agents,
        limits,
        hook_reported_at,
        watching,
        settings,
        revision,
        is_settled,
    } = new;
    let Diff { repositories, sessions } = &after.diff;
    // These reach the title, the alerts or the tray, which matter even while minimised.
    if *attention != old.attention
        || *revision != old.revision
        || *is_settled != old.is_settled
        || *settings != old.settings
    {
        return true;
    }
    if *visibility == Visibility::Minimised {
        return false;
    }
    let looks_different = |id: &SessionId| {
        let Some((was, is)) = old.session(id).zip(new.session(id)) else { return true };
        let is_in_detail = matches!(visibility, Visibility::Details(worktree, session)
            if session.as_ref() == Some(id) || (worktree.is_some() && *worktree == is.worktree));
        let doings = [&**was, &**is].map(|session| {
            (words::activity::at_work(session, now), session.activity.process.is_some())
        });
        is_in_detail || as_row(was, now) != as_row(is, now) || doings[0] != doings[1]
    };
    let spent = |limits| words::activity::nearly_spent(limits, now);
    !repositories.is_empty()
        || *dismissed != old.dismissed
        || *notices != old.notices
        || *suggestions != old.suggestions
        || *agents != old.agents
        || *watching != old.watching
        || *hook_reported_at != old.hook_reported_at
        || spent(limits) != spent(&old.limits)
        || sessions.iter().any(looks_different)
}

/// The parts of a session that a row or a card shows, for comparing two versions of the session.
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
