//! Everything that rows and pages are made from: what was read, the time and the user's choices.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use repobs_core::*;

use super::node::Node;
use super::session_index::{SessionIndex, WorktreeSessions};
use super::view_state::ViewState;
use crate::window::tree::state::Tree;

/// Everything that pages are made from: the snapshot and its indexes, the time and the user's
/// choices.
pub struct ViewData {
    pub config: Config,
    pub snapshot: Arc<Snapshot>,

    /// For each agent that has a hook, the entry to paste into its configuration.
    pub hook_entries: HashMap<Provider, Result<String, Error>>,
    /// The path of the repobs executable that a clean-up script calls.
    pub program: Result<PathBuf, Error>,
    pub now: Timestamp,
    pub state: ViewState,
    pub tree: Tree,
    pub totals: String,
    pub failing_sources: usize,
    pub tags_in_use: BTreeSet<String>,
    pub sessions: SessionIndex,
    /// The attention items, by the inbox row that they belong to, most urgent first.
    attention: HashMap<Node, Vec<Attention>>,
}

impl ViewData {
    pub fn new(config: Config, state: ViewState) -> Self {
        Self {
            hook_entries: Provider::with_hooks()
                .map(|(agent, hook)| {
                    (agent, crate::agent_hook::entry(agent, hook, config.data_dir()))
                })
                .collect(),
            program: crate::platform::folders::own_program(),
            config,
            snapshot: Arc::default(),

            now: Timestamp::now(),
            state,
            tree: Tree::default(),
            totals: String::new(),
            failing_sources: 0,
            tags_in_use: BTreeSet::new(),
            sessions: SessionIndex::default(),
            attention: HashMap::new(),
        }
    }

    /// Replaces the snapshot and brings the indexes up to date.
    ///
    /// Returns false if a session was added, removed or moved, so that the tree must be rebuilt.
    pub fn set_snapshot(&mut self, snapshot: Arc<Snapshot>, diff: &Diff) -> bool {
        let is_patched = self.sessions.patch(&self.snapshot, &snapshot, &diff.sessions);
        if is_patched {
            debug_assert!(
                self.sessions == SessionIndex::new(&snapshot),
                "the index is out of date"
            );
        } else {
            self.sessions = SessionIndex::new(&snapshot);
        }
        self.snapshot = snapshot;
        self.totals =
            crate::words::totals_with_running(&self.snapshot, self.sessions.running.len());
        self.failing_sources = crate::diagnostics::failing_sources(&self.snapshot);

        let mut attention = HashMap::<_, Vec<_>>::new();
        for item in &self.snapshot.attention {
            attention.entry(self.task_or_self(&subject_of(item))).or_default().push(item.clone());
        }
        self.attention = attention;
        is_patched
    }

    /// A task's sessions, the most recently started first. Unlike an order by activity, this order
    /// stays the same while agents work.
    pub fn sessions_of(&self, task: &TaskId) -> &[Arc<Session>] {
        self.worktree_sessions(task).map_or(&[], |sessions| &sessions.all)
    }

    /// A task's sessions that are still open.
    pub fn open_sessions_of(&self, task: &TaskId) -> &[Arc<Session>] {
        self.worktree_sessions(task).map_or(&[], |sessions| &sessions.open)
    }

    /// When any of the task's sessions was last active.
    pub fn last_activity_in(&self, task: &TaskId) -> Option<Timestamp> {
        self.worktree_sessions(task)?.last_activity_at
    }

    fn worktree_sessions(&self, task: &TaskId) -> Option<&WorktreeSessions> {
        self.sessions.by_worktree.get(task.worktree()?)
    }

    /// The task's open session that most needs the user.
    pub fn most_urgent_session(&self, task: &TaskId) -> Option<&Arc<Session>> {
        self.open_sessions_of(task).iter().min_by_key(|session| session.state.kind)
    }

    /// The task that a node is, or that a session belongs to.
    pub fn task_of(&self, node: &Node) -> Option<TaskId> {
        match node {
            Node::Worktree(id) => self.snapshot.worktree(id).map(|_| TaskId::Worktree(id.clone())),
            Node::Branch(id, name) => Some(self.snapshot.repository(*id)?.task_of(name)),
            Node::Session(id) => self.snapshot.session(id)?.worktree.clone().map(TaskId::Worktree),
            _ => None,
        }
    }

    /// The node of the task that `node` is or belongs to, or else `node` itself.
    pub fn task_or_self(&self, node: &Node) -> Node {
        self.task_of(node).map_or_else(|| node.clone(), Node::from)
    }

    /// The owner of the notes that are shown for a node, or none if the node cannot have notes.
    pub fn owner_of(&self, node: &Node) -> Option<Owner> {
        let owner = match node {
            Node::Session(id) => Owner::Session(id.clone()),
            Node::Repository(id) => Owner::Repository(*id),
            Node::Former(repo, id) => Owner::Former(*repo, *id),
            _ => Owner::Task(self.task_of(node)?),
        };
        self.snapshot.annotation(&owner).map(|_| owner)
    }

    pub fn annotation_of(&self, node: &Node) -> Option<&Arc<Annotation>> {
        self.snapshot.annotation(&self.owner_of(node)?)
    }

    /// The attention items on a node, most urgent first. A task's items include those of its
    /// sessions.
    pub fn attention_on(&self, node: &Node) -> impl Iterator<Item = &Attention> + use<'_> {
        let items = self.attention.get(&self.task_or_self(node)).into_iter().flatten();
        let session = if let Node::Session(id) = node { Some(id.clone()) } else { None };
        items.filter(move |item| match &session {
            Some(id) => matches!(&item.subject, Subject::Session(own) if own == id),
            None => true,
        })
    }

    /// The nodes that have an attention item: tasks, sessions without a task, repositories, and
    /// agents whose logs cannot be read.
    pub fn nodes_with_attention(&self) -> impl Iterator<Item = &Node> {
        self.attention.keys()
    }

    pub fn name_of(&self, node: &Node) -> String {
        // A branch with one worktree is in the tree only as that worktree.
        let entry = self.tree.entry(node).or_else(|| self.tree.entry(&self.task_or_self(node)));
        entry.map_or_else(|| "something that is gone".into(), |entry| entry.label.text.clone())
    }
}

/// The node that an attention item is about.
pub fn subject_of(item: &Attention) -> Node {
    match (&item.subject, item.task()) {
        (Subject::Session(id), _) => Node::Session(id.clone()),
        (_, Some(task)) => task.into(),
        (Subject::Worktree(id), None) => Node::Worktree(id.clone()),
        (Subject::Repository(id), None) => Node::Repository(*id),
        (Subject::Agent(provider), None) => Node::Source(*provider),
    }
}

impl From<Owner> for Node {
    fn from(owner: Owner) -> Self {
        match owner {
            Owner::Session(id) => Self::Session(id),
            Owner::Task(task) => task.into(),
            Owner::Repository(id) => Self::Repository(id),
            Owner::Former(repo, id) => Self::Former(repo, id),
        }
    }
}
