//! Builds the inbox's rows. Each task gets one row, in the most urgent group that applies to it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use repobs_core::*;

use crate::window::dialogs::state::Dialog;
use crate::window::pages::evidence;
use crate::window::pages::task_facts::TaskFacts;
use crate::window::shell::action::{Action, Command, Tab};
use crate::window::shell::commands::{add_its_repository, go_to_agent};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::widgets::content::{Cell, Mark, Tone};
use crate::words;

/// The groups of the inbox, most urgent first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
pub enum InboxSection {
    #[strum(to_string = "Waiting for you")]
    Waiting,
    #[strum(to_string = "Needs a decision")]
    Decision,
    #[strum(to_string = "Ready to review")]
    Review,
    #[strum(to_string = "Changes requested")]
    ChangesRequested,
    Running,
    #[strum(to_string = "Ready to merge")]
    Merge,
    #[strum(to_string = "Reviewed, not ready to merge")]
    HeldBack,
    #[strum(to_string = "Also open")]
    Open,
    #[strum(to_string = "Safe to delete")]
    Removable,
    #[strum(to_string = "Where your agents have worked")]
    Suggested,
}

impl InboxSection {
    pub fn needs_user(self) -> bool {
        matches!(self, Self::Waiting | Self::Decision | Self::Review)
    }

    /// The group for a kind of attention. An overlap with another task has none, because it is only
    /// shown as a remark on a row.
    fn of(kind: AttentionKind) -> Option<Self> {
        use AttentionKind::*;
        match kind {
            WaitingApproval | WaitingUser => Some(Self::Waiting),
            SessionError | CutOff | Conflicts | Operation | SourceError | SharedWorktree
            | Stranded | Flagged | TestsFailed | EditedElsewhere => Some(Self::Decision),
            TurnFinished | UnseenWork | ChangedSinceReview | NeedsReview => Some(Self::Review),
            Overlap => None,
        }
    }
}

/// One row of the inbox, usually for a task, with its text and its main command.
#[derive(Clone, Debug)]
pub struct InboxRow {
    pub node: Node,
    /// The node that opening the row leads to. If the row is there because of a review state that
    /// the user set on a session, this is that session.
    pub target: Node,
    /// The session whose name is the row's title, if there is one.
    pub session: Option<SessionId>,
    pub section: InboxSection,
    pub mark: Mark,
    pub title: String,
    pub remarks: Vec<Cell>,
    pub size: String,
    pub since: Option<Timestamp>,
    pub primary: Command,
}

impl InboxRow {
    /// The action that opens the row, on Enter or a double click.
    pub fn opening(&self) -> Action {
        match (&self.target, self.section) {
            (Node::Suggestion(_) | Node::Source(_), _) => self.primary.action.clone(),
            (
                Node::Worktree(_) | Node::Branch(..),
                InboxSection::Waiting | InboxSection::Running,
            ) => Action::RevealTab(self.target.clone(), Tab::Sessions),
            (Node::Worktree(_) | Node::Branch(..), _) => {
                Action::RevealTab(self.target.clone(), Tab::Changes)
            }
            _ => Action::Reveal(self.target.clone()),
        }
    }

    pub fn accessible_name(&self) -> String {
        let remarks = self.remarks.iter().map(|remark| Some(remark.text.clone()));
        words::joined(
            [Some(self.title.clone())].into_iter().chain(remarks).chain([Some(self.size.clone())]),
            ", ",
        )
    }
}

/// Why a row is in the inbox: its group, and the attention item and session behind it, if any.
struct RowReason<'a> {
    section: InboxSection,
    item: Option<&'a Attention>,
    session: Option<&'a Session>,
}

/// Builds all the rows, in the inbox's order.
pub fn build(data: &ViewData) -> Vec<InboxRow> {
    let snapshot = &data.snapshot;
    let mut nodes: BTreeSet<_> = data.nodes_with_attention().cloned().collect();
    let open = data.sessions.open.iter();
    nodes.extend(open.map(|id| data.task_or_self(&Node::Session(id.clone()))));
    for repo in &snapshot.repositories {
        nodes.extend(repo.worktrees.iter().map(|own| Node::Worktree(own.checkout.id.clone())));
        let local = repo.branches().iter().filter(|branch| branch.name.is_local());
        let noted =
            local.map(|branch| TaskId::Branch(repo.id, branch.name.clone())).filter(|task| {
                repo.task_annotation(task).is_some_and(|notes| notes.review != Review::Unreviewed)
                    || repo.open_comments(task) > 0
            });
        nodes.extend(noted.map(|task| data.task_or_self(&task.into())));
    }
    let mut rows: Vec<_> = nodes.into_iter().filter_map(|node| row(node, data)).collect();
    // Among rows that need the user, the longest wait comes first. Other rows keep a fixed order.
    rows.sort_by_key(|row| (row.section, row.since.filter(|_| row.section.needs_user())));
    let is_offered = |path: &_| {
        snapshot.repositories.is_empty() || !data.state.hidden_suggestions.contains(path)
    };
    let suggestions = snapshot.suggestions.iter().filter(|(path, _)| is_offered(path));
    rows.extend(suggestions.map(|(path, sessions)| suggestion(path, *sessions)));
    rows
}

fn cause<'a>(node: &Node, task: Option<TaskFacts>, data: &'a ViewData) -> Option<RowReason<'a>> {
    let session_of = |id| data.snapshot.session(id).map(|session| &**session);
    let lead = match (node, task) {
        (Node::Session(id), _) => session_of(id),
        (_, Some(task)) => data.most_urgent_session(task.id).map(|session| &**session),
        _ => None,
    };
    // A turn whose work has since been merged leaves nothing to review.
    let landed = task.filter(|task| task.is_merged() && task.is_clean() && !task.has_unseen());
    let base_moved_at = landed.and_then(|task| Some(task.repo.base_history()?.latest.first()?.at));
    let is_merged = |item: &&Attention| {
        item.kind == AttentionKind::TurnFinished
            && base_moved_at.is_some_and(|at| item.since.as_second() <= at.as_second())
    };
    let items = data
        .attention_on(node)
        .filter(|item| !is_merged(item))
        .filter_map(|item| Some((InboxSection::of(item.kind)?, item)));
    // Of several finished turns the latest tells most.
    let urgency = |(section, item): &(InboxSection, &Attention)| {
        let age = item.since.as_millisecond();
        (*section, item.kind, if *section == InboxSection::Review { -age } else { age })
    };
    if let Some((section, item)) = items.min_by_key(urgency) {
        let own =
            if let Subject::Session(id) = &item.subject { data.snapshot.session(id) } else { None };
        // No session did this work, so none may lend the row its title.
        let lead = lead.filter(|_| item.kind != AttentionKind::UnseenWork);
        return Some(RowReason {
            section,
            item: Some(item),
            session: own.map(|own| &**own).or(lead),
        });
    }
    let section = match (lead, task) {
        (_, Some(task)) if task.has_changes_requested() => InboxSection::ChangesRequested,
        (Some(session), _) if session.state.kind.is_running() => InboxSection::Running,
        (_, Some(task)) if task.repo.is_ready_to_merge(task.id) => InboxSection::Merge,
        (_, Some(task)) if !task.merge_blockers().is_empty() => InboxSection::HeldBack,
        (Some(session), _) if session.is_current() => InboxSection::Open,
        (_, Some(task)) if task.is_removable() && task.repo.is_finished(task.id) => {
            InboxSection::Removable
        }
        _ => return None,
    };
    Some(RowReason { section, item: None, session: lead })
}

fn row(node: Node, data: &ViewData) -> Option<InboxRow> {
    let id = data.task_of(&node);
    let task = id.as_ref().and_then(|id| TaskFacts::of(&data.snapshot, id));
    let cause = cause(&node, task, data)?;
    let RowReason { section, item, session } = cause;
    let title = match (session, task, &node) {
        (Some(session), ..) => one_line(session.name()),
        (_, Some(task), _) => task.name(),
        (.., Node::Source(provider)) => format!("{} logs", provider.product_name()),
        _ => data.name_of(&node),
    };
    let state = session.map(|session| session.state);
    let mark = match (item, section) {
        (Some(item), _) => Mark::of_attention(item.kind, state),
        (None, InboxSection::Merge) => Mark::Merge,
        (None, InboxSection::Removable) => Mark::Removable,
        (None, InboxSection::ChangesRequested) if state.is_none_or(|it| !it.kind.is_running()) => {
            Mark::Comment
        }
        (None, InboxSection::HeldBack) => Mark::Review(Review::Reviewed),
        (None, _) => state.map_or(Mark::UNKNOWN, Mark::of),
    };
    let target = match item.map(|item| (item.kind, &item.subject)) {
        Some((AttentionKind::Flagged | AttentionKind::NeedsReview, Subject::Session(id))) => {
            Node::Session(id.clone())
        }
        _ => node.clone(),
    };
    let active_at = session.and_then(|session| session.details.last_activity_at);
    Some(InboxRow {
        remarks: remarks(&node, &cause, task, data),
        primary: primary(&target, &cause, task),
        size: task.and_then(TaskFacts::size).unwrap_or_default(),
        since: item.map(|item| item.since).or(active_at),
        session: session.map(|session| session.id.clone()),
        node,
        target,
        section,
        mark,
        title,
    })
}

/// The facts under a row's title: its repository or folder, and then the rest in order of
/// importance, since the end may be cut off.
fn remarks(node: &Node, cause: &RowReason, task: Option<TaskFacts>, data: &ViewData) -> Vec<Cell> {
    let RowReason { section, item, session } = *cause;
    let mut remarks = match (task, session) {
        (Some(task), _) => {
            vec![Some(Cell::muted(&task.repo.name)), session.map(|_| Cell::muted(task.name()))]
        }
        (None, Some(session)) => {
            vec![session.details.cwd.as_deref().map(|cwd| Cell::muted(words::short_path(cwd)))]
        }
        (None, None) => Vec::new(),
    };
    let finished =
        data.attention_on(node).filter(|item| item.kind == AttentionKind::TurnFinished).count();
    let has_changes = task.and_then(TaskFacts::changes).is_some();
    remarks.push(match (item, section) {
        // The test result that is added below already says this.
        (Some(item), _) if item.kind == AttentionKind::TestsFailed => None,
        (Some(item), _) if item.kind != AttentionKind::TurnFinished => {
            Some(Cell::text(&item.reason))
        }
        (Some(_), _) if finished > 1 => Some(Cell::muted(format!("{finished} sessions finished"))),
        (Some(item), _) => (!has_changes).then(|| Cell::muted(&item.reason)),
        (None, InboxSection::Running) => session.map(|session| {
            let doing = words::activity::at_work(session, data.now);
            let is_quiet = words::activity::quiet(session, data.now).is_some();
            Cell::text(doing.unwrap_or_else(|| words::qualified_state(session.state)))
                .tone(if is_quiet { Tone::Warning } else { Tone::Muted })
        }),
        (None, InboxSection::Removable) => {
            let removal = task.and_then(|task| task.worktree?.removal.as_ref());
            removal.map(|removal| match removal.verdict {
                RemovalVerdict::CheckIgnored => {
                    Cell::text(words::removal_reason(removal)).tone(Tone::Warning)
                }
                _ => Cell::muted("merged"),
            })
        }
        (None, InboxSection::Merge) => Some(Cell::muted("reviewed")),
        (None, InboxSection::ChangesRequested) => {
            let working = session.filter(|session| session.state.kind.is_running());
            working.map(|session| Cell::muted(words::activity::quiet_or_state(session, data.now)))
        }
        (None, InboxSection::HeldBack) => None,
        (None, _) if task.is_some_and(|task| task.is_merged() && task.is_clean()) => {
            Some(Cell::muted("Merged, still in use"))
        }
        (None, _) => session.map(|session| Cell::muted(words::qualified_state(session.state))),
    });
    if let Some(task) = task {
        let open = data.open_sessions_of(task.id).iter();
        let others = open.filter(|other| session.is_none_or(|own| own.id != other.id)).count();
        let is_said = section == InboxSection::Decision && item.is_some();
        let merge_blockers = match section {
            InboxSection::HeldBack => task.merge_blockers(),
            _ => Vec::from_iter(task.open_comments()),
        };
        let is_open = !matches!(section, InboxSection::Running | InboxSection::Removable);
        let evidence = evidence::worst(task, data).or_else(|| task.test_run());
        let evidence = evidence.filter(|cell| is_open && !merge_blockers.contains(cell));
        // The row's own mark is enough.
        remarks.push(evidence.map(|cell| Cell { mark: None, ..cell }));
        let conflict = task.merge_warning().filter(|cell| !merge_blockers.contains(cell));
        remarks.extend(merge_blockers.into_iter().map(Some));
        remarks.extend([
            task.problem().filter(|problem| problem.tone != Tone::Muted && !is_said),
            task.unseen().filter(|_| section == InboxSection::Review),
            conflict,
            task.task_conflicts(),
            task.restack(),
            (others > 0).then(|| Cell::muted(counted(others, "other agent"))),
            task.pull_request(),
        ]);
    }
    remarks.into_iter().flatten().collect()
}

fn primary(target: &Node, cause: &RowReason, task: Option<TaskFacts>) -> Command {
    let own = match cause.section {
        InboxSection::Waiting => cause.session.and_then(reachable),
        InboxSection::Review | InboxSection::HeldBack => task
            .filter(|task| task.size().is_some())
            .map(|_| Command::new("Review", Action::RevealTab(target.clone(), Tab::Changes))),
        InboxSection::Merge => task.map(|task| {
            Command::new(
                "Merge order",
                Action::RevealTab(Node::Repository(task.repo.id), Tab::Plan),
            )
        }),
        InboxSection::Removable => {
            task.map(|task| Command::new("Clean up", Action::CleanUp(task.id.clone())))
        }
        InboxSection::ChangesRequested => {
            Some(Command::new("Comments", Action::RevealTab(target.clone(), Tab::Comments)))
        }
        InboxSection::Decision
        | InboxSection::Running
        | InboxSection::Open
        | InboxSection::Suggested => None,
    };
    let open = || match target {
        Node::Source(_) => Command::new("Diagnostics", Action::Open(Dialog::Diagnostics)),
        _ => Command::new("Open", Action::Reveal(target.clone())),
    };
    cause.session.and_then(add_its_repository).or(own).unwrap_or_else(open)
}

/// The "Go to agent" command for a session, if the session's process is known.
fn reachable(session: &Session) -> Option<Command> {
    session.activity.process.as_ref().map(|_| go_to_agent(session))
}

fn suggestion(path: &std::path::Path, sessions: usize) -> InboxRow {
    let node = Node::Suggestion(path.to_owned());
    InboxRow {
        node: node.clone(),
        target: node,
        session: None,
        section: InboxSection::Suggested,
        mark: Mark::Repository,
        title: one_line(&path.file_name().unwrap_or(path.as_os_str()).to_string_lossy()),
        remarks: vec![
            Cell::muted(words::short_path(path)),
            Cell::muted(counted(sessions, "session")),
        ],
        size: String::new(),
        since: None,
        primary: Command::new("Add", Action::AddRepositories(vec![path.to_owned()])),
    }
}

/// Makes a row for each open session of `row`'s task other than the session that `row` names.
/// Compact mode uses this to list every agent.
pub fn other_agents(row: &InboxRow, data: &ViewData) -> Vec<InboxRow> {
    let task = data.task_of(&row.node);
    let sessions = task.iter().flat_map(|task| data.open_sessions_of(task));
    let others = sessions.filter(|other| Some(&other.id) != row.session.as_ref());
    let own_row = |session: &std::sync::Arc<Session>| {
        let node = Node::Session(session.id.clone());
        let open = Command::new("Open", Action::Reveal(node.clone()));
        InboxRow {
            target: node.clone(),
            node,
            session: Some(session.id.clone()),
            section: row.section,
            mark: Mark::of(session.state),
            title: one_line(session.name()),
            remarks: (row.remarks.first().cloned().into_iter())
                .chain([Cell::muted(words::activity::quiet_or_state(session, data.now))])
                .collect(),
            size: String::new(),
            since: session.details.last_activity_at,
            primary: reachable(session).unwrap_or(open),
        }
    };
    others.map(own_row).collect()
}
