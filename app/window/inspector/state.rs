//! What the inspector says about a node, apart from the notes that it edits.

use std::sync::Arc;

use jiff::Timestamp;
use repobs_core::*;

use crate::window::pages::session::evidence;
use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::widgets::content::{Cell, Mark, Property, Tone};
use crate::words;

/// What the inspector pane shows about the selection, apart from the notes that can be edited.
#[derive(Default)]
pub struct Inspector {
    /// The node that is inspected, if there is one.
    pub node: Option<Node>,
    /// The pane's heading, which says what kind of thing the notes belong to.
    pub kind: &'static str,
    pub title: String,
    pub lines: Vec<Cell>,
    /// The node, name and notes of the inspected session's task. It is none for other kinds of
    /// node.
    pub task_notes: Option<(Node, String, Arc<Annotation>)>,
    /// The sections of details, each with its title. A section is collapsed until the user opens
    /// it.
    pub sections: Vec<(&'static str, Vec<Property>)>,
}

impl Inspector {
    pub fn new(node: Option<Node>, is_preview: bool, data: &ViewData) -> Self {
        let Some(node) =
            node.filter(|node| data.owner_of(node).is_some() || data.task_of(node).is_some())
        else {
            return Self::default();
        };
        let mut inspector = Self { title: data.name_of(&node), ..Self::default() };
        let (snapshot, id) = (&data.snapshot, data.task_of(&node));
        let task = id.as_ref().and_then(|id| TaskFacts::of(snapshot, id));
        match (&node, task) {
            (Node::Session(id), _) => {
                if let Some(session) = snapshot.session(id) {
                    inspector.session(session, task, data);
                }
            }
            (Node::Repository(id), _) => {
                let details = snapshot.repository(*id).map(|repo| repository(repo, data.now));
                inspector.section("Details", details.unwrap_or_default());
            }
            (_, Some(task)) => inspector.task(task, is_preview, data),
            (_, None) => inspector.lines.push(Cell::muted("The notes of a task that is gone")),
        }
        let kind = match node {
            Node::Session(_) => "Session",
            Node::Repository(_) => "Repository",
            Node::Former(..) => "Former task",
            _ => "Task",
        };
        Self { node: Some(node), kind, ..inspector }
    }

    fn section(&mut self, title: &'static str, properties: Vec<Option<Property>>) {
        self.sections.push((title, properties.into_iter().flatten().collect()));
    }

    /// Adds the lines that describe a task. With `is_preview`, it also adds the facts that the
    /// task's own page would show.
    fn task(&mut self, task: TaskFacts, is_preview: bool, data: &ViewData) {
        self.lines.push(Cell::muted(&task.repo.name).mark(Mark::Repository));
        if is_preview {
            let waits = data.attention_on(&task.id.clone().into()).filter(|item| item.is_blocking);
            self.lines.extend(
                waits.map(|item| Cell::text(&item.reason).mark(Mark::Attention(item.kind))),
            );
            let size = [task.unseen().map(|unseen| unseen.text), task.size()];
            let merge_status = task.merge_status().map(|merge_status| {
                let parts = [Some(merge_status.text), task.behind().map(|behind| behind.text)];
                Cell::text(words::joined(parts, " · ")).tone(merge_status.tone)
            });
            let facts = [
                task.tests().filter(|_| task.size().is_some()),
                task.flags(),
                task.size().map(|_| Cell::muted(words::joined(size, " · ")).mark(Mark::Changes)),
                merge_status.map(|merge_status| merge_status.mark(Mark::Branch)),
                task.task_conflicts().map(|task_conflicts| {
                    task_conflicts.mark(Mark::Attention(AttentionKind::Overlap))
                }),
            ];
            self.lines.extend(facts.into_iter().flatten());
            let of_git = data.attention_on(&task.id.clone().into()).filter(|item| {
                !matches!(item.subject, Subject::Session(_))
                    && !matches!(item.kind, AttentionKind::Overlap | AttentionKind::TestsFailed)
            });
            self.lines.extend(
                of_git.map(|item| Cell::text(&item.reason).mark(Mark::Attention(item.kind))),
            );
            let open = data.open_sessions_of(task.id).iter();
            self.lines
                .extend(open.take(5).map(|own| Cell::text(own.name()).mark(Mark::of(own.state))));
        }
        if let Some(pull) = task.branch.and_then(|branch| pull_request(task.repo, branch, data.now))
        {
            self.sections.push(("Pull request", pull));
        }
        let checkout = task.worktree.map(|worktree| &worktree.checkout);
        let upstream = task.branch.and_then(|branch| branch.upstream.as_ref());
        let head = checkout.and_then(|own| own.head.as_ref()).or(task.branch.map(|own| &own.tip));
        let lock = checkout.and_then(|checkout| checkout.lock.as_deref());
        let details = vec![
            checkout.map(|checkout| Property::copyable("Path", words::path(&checkout.path))),
            task.branch.map(|branch| Property::copyable("Ref", branch.name.full())),
            head.map(|head| Property::copyable("Commit", head.full())),
            upstream.map(|upstream| Property::copyable("Upstream", upstream.name.full())),
            task.worktree.map(|worktree| Property::text("Status", words::status(worktree))),
            lock.map(|why| {
                Property::text("Locked", if why.is_empty() { "No reason given" } else { why })
            }),
        ];
        self.section("Details", details);
    }

    fn session(&mut self, session: &Session, task: Option<TaskFacts>, data: &ViewData) {
        let (details, provider) = (&session.details, session.id.provider());
        let doing = words::activity::at_work(session, data.now);
        let state = doing
            .filter(|_| session.state.kind.is_running())
            .unwrap_or_else(|| words::qualified_state(session.state));
        self.lines.push(Cell::muted(state).mark(Mark::of(session.state)));
        self.task_notes = task.and_then(|task| {
            Some((task.id.clone().into(), task.name(), task.repo.task_annotation(task.id)?.clone()))
        });
        let agent = [Some(provider.product_name().into()), details.agent_version.clone()];
        let branch = details.logged_branch.as_ref();
        let properties = vec![
            session.annotation.alias.as_ref().map(|_| Property::text("Title", &details.title)),
            Some(Property::text("Agent", words::joined(agent, " "))),
            details.model.as_ref().map(|model| Property::text("Model", model)),
            Some(Property::copyable("Id", session.id.to_string())),
            details.cwd.as_ref().map(|cwd| Property::copyable("Folder", words::path(cwd))),
            branch.map(|branch| Property::new("Logged branch", Cell::code(branch))),
        ];
        self.section("Details", properties);
        self.sections.push(("Why this status", evidence(session, data.now)));
    }
}

fn repository(repo: &Repository, now: Timestamp) -> Vec<Option<Property>> {
    let refs = repo.refs.last_known();
    let chosen = repo.registration.chosen_base.as_ref();
    let base = match (refs.and_then(|refs| refs.base()), chosen) {
        (Some(base), None) => format!("{} (automatic)", base.short()),
        (Some(_), Some(chosen)) => format!("{} (your choice)", chosen.short()),
        (None, Some(chosen)) => format!("{} (your choice, now gone)", chosen.short()),
        (None, None) => "None".into(),
    };
    let pulls = match &repo.pulls {
        None => "Off".into(),
        Some(Fact::Pending) => "Asking".into(),
        Some(Fact::Ready(pulls)) => {
            format!("{} open, fetched {}", pulls.open.len(), words::ago(pulls.fetched_at, now))
        }
        Some(Fact::Failed { error, .. }) => error.clone(),
    };
    let remote = |remote: &Remote| {
        Some(words::joined(
            [Some(remote.name.clone()), remote.hosted.as_ref().map(|hosted| format!("({hosted})"))],
            " ",
        ))
    };
    vec![
        Some(Property::copyable("Path", words::path(&repo.registration.location.path))),
        refs.map(|_| Property::text("Base", base)),
        refs.filter(|refs| !refs.remotes.is_empty()).map(|refs| {
            Property::text("Remotes", words::joined(refs.remotes.iter().map(remote), ", "))
        }),
        refs.and_then(|refs| refs.fetched_at)
            .map(|at| Property::text("Last fetch", words::ago(at, now))),
        Some(Property::text("Pull requests", pulls)),
    ]
}

fn pull_request(repo: &Repository, branch: &Branch, now: Timestamp) -> Option<Vec<Property>> {
    let (pull, pulls) = (repo.pull_request(branch)?, repo.pulls.as_ref()?);
    let fetched = words::ago(pulls.last_known()?.fetched_at, now);
    let fetched = if pulls.error().is_some() {
        Cell::text(format!("{fetched}, stale")).tone(Tone::Warning)
    } else {
        Cell::text(fetched)
    };
    Some(vec![
        Property::text("Number", words::pull_request(pull)),
        Property::text("Title", &pull.title),
        Property::text("State", if pull.is_draft { "Draft" } else { "Open" }),
        Property::text("Review", words::pull_review(pull.review)),
        Property::text("Checks", words::checks(pull.checks)),
        Property::copyable("URL", &pull.url),
        Property::new("Fetched", fetched),
    ])
}
