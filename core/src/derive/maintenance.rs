//! Works out what repobs should write to its own database after a snapshot, without the user
//! asking.

use std::collections::HashSet;
use std::path::PathBuf;

use super::{Deriver, Facts, FirstSeen, RepoFacts};
use crate::model::{
    Attention, AttentionKind, Fact, Landing, LastKnown, Rekey, RepoId, SessionId, Snapshot,
};
use crate::paths::PathKey;
use crate::store::Dismissal;

/// The writes that repobs makes by itself after a snapshot, such as recording that a branch was
/// renamed.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Maintenance {
    /// The present title, folder and last activity of each session with notes whose stored copy of
    /// these is out of date. Activity is compared only to the hour.
    pub last_known: Vec<(SessionId, LastKnown)>,
    /// The dismissals whose cause has gone. They are deleted, so that the same problem shows again
    /// if it returns.
    pub ended_dismissals: Vec<(String, Dismissal)>,
    pub rekeys: Vec<Rekey>,
    pub new_worktrees: Vec<(RepoId, PathBuf)>,
    pub landings: Vec<Landing>,
    /// The times at which repobs first saw attention items and future log times, if they changed
    /// since they were last saved.
    pub first_seen: Option<FirstSeen>,
}

impl Deriver {
    /// Returns the database writes that are due after `snapshot`, or None if there are none. Call
    /// it only when no job is outstanding. Dismissals are ended only if `has_verdicts` is true,
    /// because a snapshot without merge verdicts lacks some attention items.
    pub fn maintenance(
        &mut self,
        facts: &Facts,
        snapshot: &Snapshot,
        has_verdicts: bool,
    ) -> Option<Maintenance> {
        let last_known = facts
            .user
            .annotations
            .keys()
            .filter_map(|id| Some((id.clone(), self.newer_than_stored(id)?)));
        let mut maintenance =
            Maintenance { last_known: last_known.collect(), ..Maintenance::default() };
        maintenance.rekeys = facts.repositories.values().flat_map(RepoFacts::rekeys).collect();
        maintenance.new_worktrees = new_worktrees(snapshot);
        for repo in facts.repositories.values() {
            let is_stored =
                |it: &Landing| repo.stored_landings.contains(&(it.branch.clone(), it.tip.clone()));
            maintenance.landings.extend(repo.landings.iter().filter(|it| !is_stored(it)).cloned());
        }
        if has_verdicts {
            let keys = |items: &[Attention]| -> HashSet<_> {
                items.iter().map(Attention::dismissal_key).collect()
            };
            let (open, dismissed) = (keys(&snapshot.attention), keys(&self.dismissed));
            for (key, dismissal) in &facts.user.dismissals {
                if !dismissed.contains(key) && can_be_checked(key, snapshot) {
                    maintenance.ended_dismissals.push((key.clone(), *dismissal));
                }
            }
            let is_item = |key: &str| open.contains(key) || dismissed.contains(key);
            self.first_seen.keep_only(is_item, |id| snapshot.session(id).is_some());
        }
        if self.first_seen != self.saved_first_seen {
            self.saved_first_seen = self.first_seen.clone();
            maintenance.first_seen = Some(self.first_seen.clone());
        }
        (maintenance != Maintenance::default()).then_some(maintenance)
    }

    /// Returns the session's present title, folder and time of activity, if they differ from the
    /// stored ones. The generic title of an untitled session replaces a stored title only if the
    /// stored one proved to be prompt text.
    fn newer_than_stored(&self, id: &SessionId) -> Option<LastKnown> {
        let row = self.sessions.get(id)?;
        let (session, evidence) = (&row.session, row.evidence.as_ref()?);
        if !session.details.has_log || session.details.last_activity_at.is_none() {
            return None;
        }
        let (stored, mut current) = (&session.annotation.last_known, LastKnown::of(session));
        if current.title == id.plain_title()
            && !evidence.has_withdrawn_title
            && !stored.title.is_empty()
        {
            current.title.clone_from(&stored.title);
        }
        let hour = |known: &LastKnown| known.activity_at.map(|at| at.as_second() / 3_600);
        let differs = (&stored.title, &stored.cwd, hour(stored))
            != (&current.title, &current.cwd, hour(&current));
        differs.then_some(current)
    }
}

/// The worktree folders that the database does not list yet. A missing worktree is left out, as its
/// folder may belong to another repository by now.
fn new_worktrees(snapshot: &Snapshot) -> Vec<(RepoId, PathBuf)> {
    let mut new = Vec::new();
    for repo in snapshot.repositories.iter().filter(|repo| repo.refs.ready().is_some()) {
        let checkouts = repo.worktrees.iter().map(|worktree| &worktree.checkout);
        for checkout in checkouts.filter(|one| !one.id.is_main() && one.is_readable()) {
            for path in [&checkout.path, &checkout.real_path] {
                if !repo.worktree_paths.contains(&PathKey::of(path)) {
                    new.push((repo.id, path.clone()));
                }
            }
        }
    }
    new.dedup();
    new
}

/// Whether the snapshot would list the item with this key if its cause still held. It is false for
/// a key that a later release wrote.
fn can_be_checked(key: &str, snapshot: &Snapshot) -> bool {
    let Some((_, subject)) =
        key.split_once(' ').filter(|(kind, _)| kind.parse::<AttentionKind>().is_ok())
    else {
        return false;
    };
    if let Ok(id) = subject.parse::<SessionId>() {
        // A session's items can vanish just because its worktree did, so only new work ends their
        // dismissal.
        return snapshot.session(&id).is_some_and(|session| session.state.kind.is_running());
    }
    let is_agent = snapshot
        .agents
        .iter()
        .any(|agent| !agent.roots.is_empty() && agent.provider.to_string() == subject);
    is_agent
        || snapshot.repositories.iter().any(|repo| {
            let main = format!("worktree:{}", repo.id.0);
            let is_worktree = subject
                .strip_prefix(&main)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with(':'));
            let is_read = repo.refs.ready().is_some()
                && repo.worktrees.iter().all(|worktree| worktree.status != Fact::Pending);
            repo.id.to_string() == subject || (is_worktree && is_read)
        })
}
