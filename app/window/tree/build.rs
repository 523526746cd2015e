//! Builds the tree's entries: every node once, in order, with its label and the facts after it.

use std::collections::{BTreeMap, BTreeSet};

use repobs_core::*;

use super::state::{Tree, TreeEntry};
use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::data::{ViewData, subject_of};
use crate::window::shell::node::{Group, Node};
use crate::window::shell::session_index::starting_order;
use crate::window::widgets::content::{Cell, Mark, Tone};
use crate::words;

/// Collects the tree's entries in order, each parent before its children.
struct Builder<'a> {
    data: &'a ViewData,
    entries: Vec<TreeEntry>,
    attention: BTreeMap<Node, AttentionKind>,
    /// Whether each task's entry is followed by entries for its sessions. `patch` leaves them out,
    /// because it updates sessions one by one.
    lists_sessions: bool,
}

/// The branches of one repository that get a task's row: those with a worktree, and those that they
/// are stacked on. `waiting` holds the ones that have not been added yet.
struct Tasks<'a> {
    repo: &'a Repository,
    worktrees: BTreeMap<&'a RefName, Vec<&'a Worktree>>,
    waiting: BTreeSet<&'a RefName>,
}

/// Builds the whole tree, and applies the user's filter to it.
pub fn build(data: &ViewData) -> Tree {
    let mut builder = Builder::new(data, true);
    builder.add(None, Node::Inbox, Cell::text("Inbox").mark(Mark::Inbox));
    builder.add(None, Node::Activity, Cell::text("Activity").mark(Mark::Activity));
    builder.add(None, Node::Board, Cell::text("Board").mark(Mark::Board));

    let mut unassigned = BTreeMap::<_, Vec<&Session>>::new();
    for session in data.snapshot.sessions.iter().filter(|session| session.worktree.is_none()) {
        let repo = data.snapshot.former_repository(session).map(|repo| repo.id);
        unassigned.entry(repo).or_default().push(session);
    }
    for repo in &data.snapshot.repositories {
        let index = builder.repository(repo);
        let sessions = unassigned.remove(&Some(repo.id)).unwrap_or_default();
        builder.by_folder(Some(index), Group::RemovedWorktrees(repo.id), sessions);
    }
    builder.by_folder(None, Group::Unassigned, unassigned.remove(&None).unwrap_or_default());
    Tree::new(builder.entries, &data.state.filter)
}

/// Updates only the entries that differ between `previous` and the present snapshot, so that the
/// cost of an update does not grow with the number of sessions. Every session in `diff` must have
/// kept its place, which [`ViewData::set_snapshot`] checks.
///
/// Returns false if an entry would be added, removed, moved or hidden. The tree may then be partly
/// updated, and must be built anew.
pub fn patch(tree: &mut Tree, data: &ViewData, previous: &Snapshot, diff: &Diff) -> bool {
    let snapshot = &data.snapshot;
    let order = |snapshot: &Snapshot| -> Vec<_> {
        snapshot.repositories.iter().map(|repo| repo.id).collect()
    };
    // Under a filter, any change to an entry can hide it or bring it back.
    if data.state.filter.is_active() || order(previous) != order(snapshot) {
        return false;
    }
    let mut builder = Builder::new(data, false);
    let mut sessions: BTreeSet<_> = diff.sessions.iter().cloned().collect();

    let before = attention_by_node(previous);
    for node in before.keys().chain(builder.attention.keys()) {
        let kind = builder.attention.get(node).copied();
        if kind == before.get(node).copied() {
            continue;
        }
        if let Node::Session(id) = node {
            sessions.insert(id.clone());
        } else if let Some(index) = tree.index_of(node) {
            tree.entries[index].attention = kind;
        }
    }

    for id in &diff.repositories {
        let (Some(old), Some(repo)) = (previous.repository(*id), snapshot.repository(*id)) else {
            return false;
        };
        builder.repository(repo);
        let outline = std::mem::take(&mut builder.entries);
        if !repo.has_same_folders(old) || !replace_outline(tree, *id, outline) {
            return false;
        }
    }

    for session in sessions.iter().filter_map(|id| snapshot.session(id)) {
        builder.session(None, session);
        let Some(fresh) = builder.entries.pop() else { continue };
        let Some(index) = tree.index_of(&fresh.node) else { continue };
        let old = &mut tree.entries[index];
        if old.is_task_or_has_notes() != fresh.is_task_or_has_notes() {
            return false;
        }
        replace(old, fresh);
    }

    let running = data.sessions.running.iter().cloned().map(Node::Session);
    let urgent = builder.attention.into_keys().chain(running);
    let urgent: BTreeSet<_> = urgent.filter_map(|node| tree.index_of(&node)).collect();
    tree.mark_ancestors(urgent);
    true
}

/// Replaces a repository's entries other than its sessions. Returns false if their shape differs.
fn replace_outline(tree: &mut Tree, id: RepoId, outline: Vec<TreeEntry>) -> bool {
    let Some(indexes) = tree.outlines.get(&id).filter(|old| old.len() == outline.len()) else {
        return false;
    };
    for (index, fresh) in indexes.iter().zip(outline) {
        let old = &mut tree.entries[*index];
        let has_same_shape = old.node == fresh.node
            && old.parent == fresh.parent.map(|parent| indexes[parent])
            && old.is_pinned == fresh.is_pinned
            && old.starts_open == fresh.starts_open
            && old.is_task_or_has_notes() == fresh.is_task_or_has_notes();
        if !has_same_shape {
            return false;
        }
        replace(old, fresh);
    }
    true
}

/// Replaces what an entry shows, and keeps its position in the unfiltered tree.
fn replace(old: &mut TreeEntry, fresh: TreeEntry) {
    let TreeEntry { parent, level, is_pinned, is_kept, .. } = *old;
    *old = TreeEntry { parent, level, is_pinned, is_kept, ..fresh };
}

/// The most urgent kind of attention item for each node that has any.
fn attention_by_node(snapshot: &Snapshot) -> BTreeMap<Node, AttentionKind> {
    snapshot.attention.iter().rev().map(|item| (subject_of(item), item.kind)).collect()
}

impl<'a> Builder<'a> {
    fn new(data: &'a ViewData, lists_sessions: bool) -> Self {
        Self {
            data,
            entries: Vec::new(),
            attention: attention_by_node(&data.snapshot),
            lists_sessions,
        }
    }

    fn add(&mut self, parent: Option<usize>, node: Node, label: Cell) -> usize {
        let level = parent.map_or(0, |parent| self.entries[parent].level + 1);
        let attention = self.attention.get(&node).copied();
        self.entries.push(TreeEntry {
            node,
            parent,
            level,
            label,
            attention,
            ..TreeEntry::default()
        });
        self.entries.len() - 1
    }

    /// Adds a group's entry. It returns none for a group with no members, which is not shown.
    fn group(&mut self, parent: Option<usize>, group: Group, count: usize) -> Option<usize> {
        let (label, starts_open) =
            (Cell::muted(group.title()), matches!(group, Group::Detached(_)));
        let index = (count > 0).then(|| self.add(parent, Node::Group(group), label))?;
        let entry = &mut self.entries[index];
        entry.facts = Cell::muted(count.to_string());
        entry.starts_open = starts_open;
        Some(index)
    }

    fn repository(&mut self, repo: &'a Repository) -> usize {
        let index = self.add(None, Node::Repository(repo.id), Cell::text(&repo.name));
        let entry = &mut self.entries[index];
        entry.detail = words::short_path(&repo.registration.location.path);
        entry.notes = Some(repo.annotation().clone());
        entry.starts_open = true;
        entry.facts = match repo.refs {
            Fact::Pending => Cell::muted("reading"),
            Fact::Failed { .. } => {
                Cell::text(if repo.missing { "missing" } else { "unreadable" }).tone(Tone::Error)
            }
            Fact::Ready(_) => Cell::default(),
        };
        if let Some(refs) = repo.refs.last_known() {
            self.branches(index, repo, refs);
        }
        let former = repo.former_notes();
        let group = self.group(Some(index), Group::FormerNotes(repo.id), former.len());
        for notes in former {
            let label = Cell::text(&notes.name).mark(Mark::Note);
            let own = self.add(group, Node::Former(repo.id, notes.id), label);
            self.entries[own].notes = Some(notes.annotation.clone());
        }
        index
    }

    fn branches(&mut self, parent: usize, repo: &'a Repository, refs: &'a Refs) {
        let (mut worktrees, mut detached) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for worktree in &repo.worktrees {
            match worktree.checkout.home_branch() {
                Some(name) => worktrees.entry(name).or_default().push(worktree),
                None => detached.push(worktree),
            }
        }
        // A parent gets a task's row even without a worktree, so that the whole stack is shown.
        let mut names = BTreeSet::new();
        for name in worktrees.keys() {
            let mut next = Some(*name);
            while let Some(name) = next.filter(|name| names.insert(*name)) {
                next = repo.parent(name).map(|parent| &parent.branch);
            }
        }
        let mut order: Vec<_> = names.iter().copied().collect();
        order.sort_by_cached_key(|name| {
            let task = repo.task_of(name);
            let is_main = task.worktree().is_some_and(WorktreeId::is_main);
            (repo.parent(name).is_some(), !is_main, TaskFacts::within(repo, &task).is_merged())
        });
        let mut tasks = Tasks { repo, worktrees, waiting: names.clone() };
        for name in order {
            self.stack(parent, name, &mut tasks);
        }

        let group = self.group(Some(parent), Group::Detached(repo.id), detached.len());
        for worktree in detached {
            self.task(group, repo, TaskId::Worktree(worktree.checkout.id.clone()));
        }
        let listed = refs.branches.iter().filter(|branch| branch.name.is_local());
        let listed = listed.chain(refs.remote_only()).map(|branch| &branch.name);
        let all = listed.chain(refs.damaged.iter().map(|branch| &branch.name));
        let (local, remote): (Vec<_>, _) =
            all.filter(|name| !names.contains(name)).partition(|name| name.is_local());
        for (group, names) in
            [(Group::OtherBranches(repo.id), local), (Group::RemoteOnly(repo.id), remote)]
        {
            let group = self.group(Some(parent), group, names.len());
            for name in names {
                self.task(group, repo, TaskId::Branch(repo.id, name.clone()));
            }
        }
    }

    /// Adds the entries for a branch, its worktrees, and the tasks that are stacked on it.
    fn stack(&mut self, parent: usize, name: &'a RefName, tasks: &mut Tasks<'a>) -> Option<usize> {
        if !tasks.waiting.remove(name) {
            return None;
        }
        let (repo, worktrees) = (tasks.repo, tasks.worktrees.remove(name).unwrap_or_default());
        let index = if worktrees.len() > usize::from(!self.data.state.unfolds_tasks) {
            self.unfolded(parent, repo, name, &worktrees)
        } else {
            self.task(Some(parent), repo, repo.task_of(name))
        };
        let is_child = |other: &&RefName| repo.parent(other).is_some_and(|own| own.branch == *name);
        for child in tasks.waiting.iter().copied().filter(is_child).collect::<Vec<_>>() {
            if let Some(child) = self.stack(index, child, tasks) {
                self.entries[child].is_pinned = true;
            }
        }
        Some(index)
    }

    fn unfolded(
        &mut self,
        parent: usize,
        repo: &Repository,
        name: &RefName,
        worktrees: &[&Worktree],
    ) -> usize {
        let task = repo.task_of(name);
        let label = Cell::text(repo.task_name(&task)).mark(Mark::Branch);
        let index = self.add(Some(parent), Node::Branch(repo.id, name.clone()), label);
        let entry = &mut self.entries[index];
        entry.detail = one_line(name.full());
        entry.starts_open = true;
        entry.facts = Cell::muted(repo.task_branch(&task).map_or("unborn".into(), words::tracking));
        for Worktree { checkout, .. } in worktrees {
            let own = self.task(Some(index), repo, TaskId::Worktree(checkout.id.clone()));
            let entry = &mut self.entries[own];
            entry.label = Cell::text(&checkout.name).mark(Mark::Folder);
            entry.aside = String::new();
        }
        index
    }

    fn task(&mut self, parent: Option<usize>, repo: &Repository, task: TaskId) -> usize {
        let facts = TaskFacts::within(repo, &task);
        let checkout = facts.worktree.map(|worktree| &worktree.checkout);
        let is_detached = checkout.is_some_and(|checkout| checkout.home_branch().is_none());
        let label = Cell::text(facts.name())
            .mark(if is_detached { Mark::Folder } else { Mark::Branch })
            .tone(if facts.is_merged() && facts.is_clean() { Tone::Muted } else { Tone::Text });
        let index = self.add(parent, task.clone().into(), label);
        let entry = &mut self.entries[index];
        entry.aside = checkout.and_then(distinct_folder_name).unwrap_or_default();
        entry.detail = words::joined(
            [
                facts.branch.map(|branch| one_line(branch.name.full())),
                checkout.map(|checkout| words::short_path(&checkout.path)),
                facts.restack().map(|restack| restack.text),
            ],
            " · ",
        );
        entry.facts = facts.headline();
        entry.notes = repo.task_annotation(&task).cloned();
        entry.is_review_stale = repo.changed_since_review(&task);
        entry.has_unseen = facts.has_unseen();
        entry.is_removable = facts.is_removable();

        if !self.lists_sessions {
            return index;
        }
        let mut sessions: Vec<_> = self.data.sessions_of(&task).iter().collect();
        sessions.sort_by_key(|session| !session.is_current());
        for session in sessions {
            self.session(Some(index), session);
        }
        index
    }

    fn session(&mut self, parent: Option<usize>, session: &Session) -> usize {
        let node = Node::Session(session.id.clone());
        let index = self.add(parent, node, Cell::text(session.name()));
        let (entry, annotation) = (&mut self.entries[index], &session.annotation);
        let hidden_title = annotation.alias.as_ref().map(|_| session.details.title.clone());
        let folder = session.details.cwd.as_deref().filter(|_| session.worktree.is_none());
        entry.detail =
            one_line(&words::joined([hidden_title, folder.map(words::short_path)], " · "));
        entry.label.mark = Some(if entry.is_unread() {
            Mark::Attention(AttentionKind::TurnFinished)
        } else {
            Mark::of(session.state)
        });
        entry.session = Some((session.id.provider(), session.state));
        entry.notes = Some(annotation.clone());
        entry.is_review_stale = session.changed_since_review;
        entry.active_at = session.details.last_activity_at.or(session.state.observed_at);
        index
    }

    fn by_folder(&mut self, parent: Option<usize>, group: Group, sessions: Vec<&Session>) {
        let group = self.group(parent, group, sessions.len());
        let mut folders = BTreeMap::<_, Vec<_>>::new();
        for session in sessions {
            folders.entry(session.details.cwd.clone()).or_default().push(session);
        }
        for (folder, mut sessions) in folders {
            let name = folder.as_deref().map_or("Folder not known".into(), words::short_path);
            let index = self.add(group, Node::Folder(folder), Cell::code(name).mark(Mark::Folder));
            self.entries[index].facts = Cell::muted(sessions.len().to_string());
            sessions.sort_by_key(|session| (!session.is_current(), starting_order(session)));
            for session in sessions {
                self.session(Some(index), session);
            }
        }
    }
}

/// The name of a worktree's folder, unless it only repeats the name of the branch or the
/// repository.
fn distinct_folder_name(checkout: &Checkout) -> Option<String> {
    let branch = words::last_part(checkout.home_branch()?.short());
    (!checkout.id.is_main() && !checkout.name.contains(branch)).then(|| one_line(&checkout.name))
}
