//! One queue for everything that needs the user.

use std::collections::HashMap;
use std::fmt::Debug;

use jiff::{SignedDuration, Timestamp};

use super::classify::failure;
use super::sessions::Observed;
use crate::agents::Turn;
use crate::model::*;

const STRANDED_AFTER: SignedDuration = SignedDuration::from_hours(24);

pub(super) struct Queue {
    pub items: Vec<Attention>,
    /// When an item will appear through time alone.
    pub changes_at: Option<Timestamp>,
}

struct Gatherer<'a> {
    queue: Queue,
    snapshot: &'a Snapshot,
    first_seen: HashMap<(AttentionKind, &'a Subject), Timestamp>,
    now: Timestamp,
}

pub(super) fn gather(
    snapshot: &Snapshot,
    observed: &[Observed],
    previous: &Snapshot,
    now: Timestamp,
) -> Queue {
    let first_seen =
        previous.attention.iter().map(|item| ((item.kind, &item.subject), item.since)).collect();
    let mut gatherer = Gatherer {
        queue: Queue { items: Vec::new(), changes_at: None },
        snapshot,
        first_seen,
        now,
    };
    let mut residents = HashMap::<&WorktreeId, Vec<&Session>>::new();
    for one in observed {
        gatherer.session(one);
        one.session
            .worktree
            .iter()
            .for_each(|id| residents.entry(id).or_default().push(&one.session));
    }
    for repo in &snapshot.repositories {
        gatherer.repository(repo);
        for worktree in repo.worktrees.iter().filter(|_| repo.refs.ready().is_some()) {
            let sessions = residents.get(&worktree.checkout.id).map_or(&[][..], Vec::as_slice);
            gatherer.git_state(worktree);
            gatherer.company(repo, worktree, sessions);
            gatherer.stranded(repo, worktree, sessions);
        }
    }
    for agent in &snapshot.agents {
        if let Some(error) = agent.errors.first() {
            let reason = format!("Cannot read {error}");
            gatherer.add(
                AttentionKind::SourceError,
                Subject::Agent(agent.provider),
                reason,
                None,
                &agent.errors,
            );
        }
    }
    gatherer
        .queue
        .items
        .sort_by(|a, b| (a.kind, a.since, &a.subject).cmp(&(b.kind, b.since, &b.subject)));
    gatherer.queue
}

impl Gatherer<'_> {
    fn add(
        &mut self,
        kind: AttentionKind,
        subject: Subject,
        reason: String,
        at: Option<Timestamp>,
        evidence: impl Debug,
    ) {
        let since =
            at.or_else(|| self.first_seen.get(&(kind, &subject)).copied()).unwrap_or(self.now);
        let evidence = xxhash_rust::xxh3::xxh3_64(format!("{evidence:?}").as_bytes()).cast_signed();
        self.queue.items.push(Attention {
            kind,
            subject,
            reason,
            since,
            is_blocking: false,
            evidence,
        });
    }

    fn session(&mut self, observed: &Observed) {
        use AttentionKind::*;
        let Observed { session, turn, turn_at, .. } = observed;
        let annotation = &session.annotation;
        let snapshot = self.snapshot;
        let mut add = |kind, reason: &str, at: Option<Timestamp>| {
            self.add(
                kind,
                Subject::Session(session.id.clone()),
                reason.to_owned(),
                at,
                at.map(Timestamp::as_millisecond),
            );
            if let Some(item) = self.queue.items.last_mut() {
                item.is_blocking =
                    matches!(kind, WaitingApproval | WaitingUser) && !observed.is_in_dialog;
            }
        };
        // A wait that was only inferred lapses as a state, but stays here while its process lives.
        let state = observed
            .lapsed
            .filter(|_| session.presence == Presence::Alive)
            .unwrap_or(session.state);
        let repo = session.worktree.as_ref().and_then(|id| snapshot.repository(id.repo));
        // History from before the repository was registered would flood a first run.
        let is_news = session.presence == Presence::Alive
            || repo.is_some_and(|repo| *turn_at > Some(repo.registration.registered_at));
        let is_unseen = is_news && *turn_at > annotation.review_set_at && !state.kind.is_running();
        match (state.kind, turn) {
            (StateKind::WaitingApproval, _) => {
                add(WaitingApproval, state.reason, state.observed_at)
            }
            (StateKind::WaitingUser, _) => add(WaitingUser, state.reason, state.observed_at),
            (_, Turn::Failed(error)) if is_unseen => add(SessionError, failure(*error), *turn_at),
            (_, Turn::Finished | Turn::PlanOffered) if is_unseen => {
                add(TurnFinished, "Finished a turn", *turn_at)
            }
            _ => {}
        }
        if session.changed_since_review {
            let moved = session.drift.map_or("Active again since your review".into(), |drift| {
                format!("Active again: {}", drift.words())
            });
            add(ChangedSinceReview, &moved, *turn_at);
        }
        match annotation.review {
            Review::Flagged => add(Flagged, "You flagged it", annotation.review_set_at),
            Review::NeedsReview => {
                add(NeedsReview, "You marked it for review", annotation.review_set_at)
            }
            _ => {}
        }
    }

    fn repository(&mut self, repo: &Repository) {
        let damage = repo.refs.ready().and_then(|refs| refs.damaged.first());
        let damage = damage.map(|damaged| {
            format!("Branch {} is damaged. {}", damaged.name.short(), damaged.error)
        });
        if let Some(reason) = repo.refs.error().map(str::to_owned).or(damage) {
            self.add(
                AttentionKind::SourceError,
                Subject::Repository(repo.id),
                reason.clone(),
                None,
                reason,
            );
        }
    }

    fn git_state(&mut self, Worktree { checkout, status, .. }: &Worktree) {
        let subject = || Subject::Worktree(checkout.id.clone());
        let started_at = checkout.operation_started_at;
        if let Some(status) = status.ready().filter(|status| status.counts.conflicted > 0) {
            let paths: Vec<_> = status
                .changes
                .iter()
                .filter(|change| change.kind == ChangeKind::Conflicted)
                .collect();
            let reason = format!("Conflicts in {}", counted(status.counts.conflicted, "file"));
            self.add(
                AttentionKind::Conflicts,
                subject(),
                reason,
                started_at,
                (&checkout.head, started_at, paths),
            );
        }
        if let Some(operation) = checkout.operation {
            let reason = format!("In the middle of {}", operation.words());
            self.add(
                AttentionKind::Operation,
                subject(),
                reason,
                started_at,
                (operation, started_at, &checkout.head),
            );
        }
        // A deleted worktree that Git still lists is routine, and is shown in the tree.
        if let Some(error) = status.error().filter(|_| !checkout.missing) {
            self.add(AttentionKind::SourceError, subject(), error.to_owned(), None, error);
        }
    }

    fn company(&mut self, repo: &Repository, worktree: &Worktree, sessions: &[&Session]) {
        let id = &worktree.checkout.id;
        let is_working = |kind: StateKind| kind.is_running() || kind == StateKind::WaitingApproval;
        let working: Vec<_> = sessions
            .iter()
            .filter(|session| is_working(session.state.kind))
            .map(|session| &session.id)
            .collect();
        if working.len() > 1 {
            let reason = format!("{} agents are working here at once", working.len());
            self.add(
                AttentionKind::SharedWorktree,
                Subject::Worktree(id.clone()),
                reason,
                None,
                working,
            );
        }
        if !sessions.iter().any(|session| session.presence == Presence::Alive) {
            return;
        }
        let overlaps: Vec<_> = repo
            .overlaps
            .iter()
            .filter_map(|overlap| Some((overlap.other(id)?, &overlap.paths)))
            .collect();
        let reason = match overlaps[..] {
            [] => return,
            [(other, paths)] => {
                let other = repo
                    .worktree(other)
                    .map(|other| other.checkout.name.clone())
                    .unwrap_or_default();
                format!("Overlaps {other} in {}", counted(paths.len(), "file"))
            }
            _ => format!("Overlaps {} other worktrees", overlaps.len()),
        };
        self.add(AttentionKind::Overlap, Subject::Worktree(id.clone()), reason, None, overlaps);
    }

    fn stranded(&mut self, repo: &Repository, worktree: &Worktree, sessions: &[&Session]) {
        let checkout = &worktree.checkout;
        let last_active =
            sessions.iter().filter_map(|session| session.details.last_activity_at).max();
        let (Some(last_active), Some(verdicts)) = (last_active, &repo.verdicts) else { return };
        if checkout.id.is_main()
            || sessions.iter().any(|session| session.presence == Presence::Alive)
        {
            return;
        }
        let counts = worktree.counts().unwrap_or_default();
        let work = verdicts.work.get(&checkout.id);
        let has_own_commits = work.is_some_and(|work| !work.commits.is_empty() && !work.is_pushed);
        let left = match (counts.is_clean(), has_own_commits) {
            (true, false) => return,
            (true, true) => "Unpushed commits",
            (false, false) => "Uncommitted changes",
            (false, true) => "Uncommitted changes and unpushed commits",
        };
        match last_active.checked_add(STRANDED_AFTER) {
            Ok(due) if due <= self.now => {
                let (subject, reason) =
                    (Subject::Worktree(checkout.id.clone()), format!("{left} left behind"));
                let evidence = (&checkout.head, counts, last_active.as_millisecond());
                self.add(AttentionKind::Stranded, subject, reason, Some(last_active), evidence);
            }
            due => self.queue.changes_at = self.queue.changes_at.into_iter().chain(due).min(),
        }
    }
}
