//! The tree's grammar: every node once, in order, with its label and trailing facts.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use repobs_core::*;

use super::{Cell, Entry, Group, Mark, Node, Tone};
use crate::words;

struct Builder<'a> {
    entries: Vec<Entry>,
    sessions: HashMap<Option<&'a WorktreeId>, Vec<&'a Session>>,
}

pub fn build(snapshot: &Snapshot) -> Vec<Entry> {
    let mut builder = Builder { entries: Vec::new(), sessions: snapshot.sessions_by_worktree() };
    builder.add(None, Node::Overview, Cell::text("Overview").mark(Mark::Overview));
    builder.add(None, Node::Board, Cell::text("Review board").mark(Mark::Board));
    snapshot.repositories.iter().for_each(|repo| builder.repository(repo));
    builder.unassigned();
    builder.entries
}

impl<'a> Builder<'a> {
    fn add(&mut self, parent: Option<usize>, node: Node, label: Cell) -> usize {
        let level = parent.map_or(0, |parent| self.entries[parent].level + 1);
        self.entries.push(Entry { node, parent, level, label, ..Entry::default() });
        self.entries.len() - 1
    }

    fn group<T>(
        &mut self,
        parent: Option<usize>,
        group: Group,
        members: Vec<T>,
        mut add: impl FnMut(&mut Self, usize, T),
    ) {
        if !members.is_empty() {
            let label = Cell::muted(group.title());
            let index = self.add(parent, Node::Group(group), label);
            self.entries[index].facts = Cell::muted(members.len().to_string());
            members.into_iter().for_each(|member| add(self, index, member));
        }
    }

    fn repository(&mut self, repo: &'a Repository) {
        let index = self.add(
            None,
            Node::Repository(repo.id),
            Cell::text(&repo.name).mark(Mark::Repository),
        );
        self.entries[index].detail = words::path(&repo.registration.location.path);
        self.entries[index].facts = match repo.refs {
            Fact::Pending => Cell::muted("reading"),
            Fact::Failed { .. } => {
                Cell::text(if repo.missing { "missing" } else { "unreadable" }).tone(Tone::Error)
            }
            Fact::Ready(_) => Cell::default(),
        };
        let Some(refs) = repo.refs.last_known() else { return };
        let mut homes = BTreeMap::<Option<&RefName>, Vec<&Worktree>>::new();
        repo.worktrees.iter().for_each(|worktree| {
            homes.entry(worktree.checkout.home_branch()).or_default().push(worktree)
        });
        let detached = homes.remove(&None).unwrap_or_default();
        let checked_out: BTreeSet<_> = homes.keys().flatten().copied().collect();
        let mut homes: Vec<_> =
            homes.into_iter().filter_map(|(name, worktrees)| Some((name?, worktrees))).collect();
        homes.sort_by_key(|(_, worktrees)| !worktrees[0].checkout.id.is_main());
        for (name, worktrees) in homes {
            let branch = self.branch(index, repo, name);
            worktrees.into_iter().for_each(|worktree| self.worktree(branch, worktree));
        }
        self.group(Some(index), Group::Detached(repo.id), detached, Self::worktree);

        let damaged = |is_local| {
            refs.damaged
                .iter()
                .map(|branch| &branch.name)
                .filter(move |name| name.is_local() == is_local)
        };
        let local = refs.branches.iter().map(|branch| &branch.name).filter(|name| name.is_local());
        let others =
            local.chain(damaged(true)).filter(|name| !checked_out.contains(name)).collect();
        let remote = refs.remote_only().map(|branch| &branch.name).chain(damaged(false)).collect();
        for (group, names) in
            [(Group::OtherBranches(repo.id), others), (Group::RemoteOnly(repo.id), remote)]
        {
            self.group(Some(index), group, names, |builder, parent, name| {
                _ = builder.branch(parent, repo, name)
            });
        }
    }

    fn branch(&mut self, parent: usize, repo: &Repository, name: &RefName) -> usize {
        let label =
            Cell { is_code: true, ..Cell::text(words::branch_name(repo, name)).mark(Mark::Branch) };
        let index = self.add(Some(parent), Node::Branch(repo.id, name.clone()), label);
        let refs = repo.refs.last_known();
        let entry = &mut self.entries[index];
        entry.detail = one_line(name.full());
        entry.facts = match refs.and_then(|refs| refs.branch(name)) {
            Some(branch) => {
                let is_merged =
                    repo.merge(branch).is_some_and(|merge| merge.state == MergeState::Merged);
                let tracking = if is_merged { "merged".into() } else { words::tracking(branch) };
                let pull = repo.pull_request(branch).map(words::pull_request);
                Cell::muted(pull.unwrap_or(tracking))
            }
            None if refs
                .is_some_and(|refs| refs.damaged.iter().any(|branch| branch.name == *name)) =>
            {
                Cell::text("damaged").tone(Tone::Error)
            }
            None => Cell::muted("unborn"),
        };
        index
    }

    fn worktree(&mut self, parent: usize, worktree: &'a Worktree) {
        let checkout = &worktree.checkout;
        let index = self.add(
            Some(parent),
            Node::Worktree(checkout.id.clone()),
            Cell::text(&checkout.name).mark(Mark::Folder),
        );
        let entry = &mut self.entries[index];
        (entry.detail, entry.facts) = (words::path(&checkout.path), worst_fact(worktree));
        entry.is_removable = worktree
            .removal
            .as_ref()
            .is_some_and(|removal| removal.verdict != RemovalVerdict::Keep);
        let sessions =
            in_starting_order(self.sessions.remove(&Some(&checkout.id)).unwrap_or_default());
        let (current, earlier): (Vec<_>, _) =
            sessions.into_iter().partition(|session| session.is_current());
        current.into_iter().for_each(|session| self.session(index, session));
        self.group(Some(index), Group::Earlier(checkout.id.clone()), earlier, Self::session);
    }

    fn session(&mut self, parent: usize, session: &Session) {
        let index = self.add(
            Some(parent),
            Node::Session(session.id.clone()),
            Cell::text(session.name()).mark(Mark::of(session.state)),
        );
        let (entry, annotation) = (&mut self.entries[index], &session.annotation);
        let hidden_title = annotation.alias.as_ref().map(|_| session.details.title.clone());
        let tags = annotation.tags.iter().map(|tag| Some(format!("#{tag}")));
        let folder = session.details.cwd.as_deref().map(words::path);
        entry.detail =
            one_line(&words::joined([hidden_title].into_iter().chain(tags).chain([folder]), " · "));
        entry.session = Some((session.id.provider(), session.state, annotation.review));
        entry.active_at = session.details.last_activity_at.or(session.state.observed_at);
    }

    fn unassigned(&mut self) {
        let sessions = self.sessions.remove(&None).unwrap_or_default();
        let (count, first) = (sessions.len(), self.entries.len());
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        sessions.into_iter().for_each(|session| {
            folders.entry(session.details.cwd.clone()).or_default().push(session)
        });
        self.group(
            None,
            Group::Unassigned,
            folders.into_iter().collect(),
            |builder, parent, (folder, sessions)| {
                let label =
                    Cell::code(folder.as_deref().map_or("Folder not known".into(), words::path))
                        .mark(Mark::Folder);
                let index = builder.add(Some(parent), Node::Folder(folder), label);
                builder.entries[index].facts = Cell::muted(sessions.len().to_string());
                let mut sessions = in_starting_order(sessions);
                sessions.sort_by_key(|session| !session.is_current());
                sessions.into_iter().for_each(|session| builder.session(index, session));
            },
        );
        self.entries
            .get_mut(first)
            .into_iter()
            .for_each(|group| group.facts = Cell::muted(count.to_string()));
    }
}

/// Newest first by when they began, which unlike activity never reorders the rows.
fn in_starting_order(mut sessions: Vec<&Session>) -> Vec<&Session> {
    sessions.sort_by_key(|session| {
        Reverse(session.details.first_activity_at.unwrap_or(jiff::Timestamp::MAX))
    });
    sessions
}

/// The one thing most worth knowing about a worktree. Empty when it is clean.
pub fn worst_fact(worktree: &Worktree) -> Cell {
    let checkout = &worktree.checkout;
    match (&worktree.status, checkout.operation) {
        _ if checkout.missing => Cell::text("missing").tone(Tone::Error),
        (Fact::Failed { .. }, _) => Cell::text("unreadable").tone(Tone::Error),
        (Fact::Ready(status), _) if status.counts.conflicted > 0 => {
            Cell::text(counted(status.counts.conflicted, "conflict")).tone(Tone::Error)
        }
        (_, Some(operation)) => Cell::text(operation.words()).tone(Tone::Warning),
        (Fact::Pending, _) => Cell::muted("reading"),
        (Fact::Ready(status), _) if !status.counts.is_clean() => {
            Cell::muted(words::short_counts(status.counts))
        }
        _ => Cell::muted(if checkout.lock.is_some() { "locked" } else { "" }),
    }
}
