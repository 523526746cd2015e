//! The text that `repobs status` prints without `--json`.

use std::collections::HashMap;
use std::io::{self, Write};

use jiff::Timestamp;
use repobs_core::{
    Annotation, Branch, Fact, MergeState, RefName, Repository, Review, Session, SessionActivity,
    Snapshot, TaskId, Worktree, WorktreeId, counted, one_line,
};

use crate::words::{self, joined};

/// The most past sessions without notes that are listed for one worktree. The rest are counted.
const EARLIER_LISTED: usize = 5;

/// Prints a snapshot as indented lines of text.
struct Printer<'a, W> {
    out: W,
    snapshot: &'a Snapshot,
    sessions: HashMap<Option<&'a WorktreeId>, Vec<&'a Session>>,
    has_verdicts: bool,
    now: Timestamp,
}

pub fn print(out: impl Write, snapshot: &Snapshot, has_verdicts: bool) -> io::Result<()> {
    let mut printer = Printer {
        out,
        snapshot,
        sessions: snapshot.sessions_by_worktree(),
        has_verdicts,
        now: Timestamp::now(),
    };
    snapshot.notices.iter().try_for_each(|notice| printer.line(0, format!("Notice: {notice}")))?;
    printer.line(
        0,
        if snapshot.attention.is_empty() { "Nothing needs attention" } else { "Needs attention" },
    )?;
    for item in &snapshot.attention {
        let (name, repo) = words::attention_subject(snapshot, item);
        printer.facts(
            1,
            [
                Some(item.reason.clone()),
                Some(name),
                Some(repo),
                Some(words::ago(item.since, printer.now)),
            ],
        )?;
    }
    if snapshot.repositories.is_empty() {
        printer.heading("No repositories yet. `repobs add PATH` observes one.")?;
    }
    snapshot.repositories.iter().try_for_each(|repo| printer.repository(repo))?;
    if printer.sessions.contains_key(&None) {
        printer.heading("Sessions outside your repositories")?;
        printer.sessions(1, None)?;
    }
    if !snapshot.limits.is_empty() {
        printer.heading("Usage")?;
    }
    for limit in &snapshot.limits {
        printer.line(1, words::activity::limit(limit, printer.now))?;
    }
    Ok(())
}

/// Words an annotation for printing: its review state, its tags, the progress of its checklist, and
/// whether it has a note.
fn notes(annotation: &Annotation) -> [Option<String>; 4] {
    let Annotation { note, checklist, .. } = annotation;
    let done = checklist.iter().filter(|item| item.is_done()).count();
    [
        review(annotation),
        Some(tags(annotation)),
        (!checklist.is_empty()).then(|| format!("{done} of {} done", checklist.len())),
        (!note.is_empty()).then(|| "has a note".into()),
    ]
}

fn review(annotation: &Annotation) -> Option<String> {
    (annotation.review != Review::Unreviewed).then(|| words::review(annotation.review).into())
}

fn tags(annotation: &Annotation) -> String {
    joined(annotation.tags.iter().map(|tag| Some(format!("#{tag}"))), " ")
}

impl<'a, W: Write> Printer<'a, W> {
    /// Prints an indented line. All text passes through here, which removes any terminal commands
    /// from names and titles.
    fn line(&mut self, level: usize, text: impl AsRef<str>) -> io::Result<()> {
        writeln!(self.out, "{}{}", "  ".repeat(level), one_line(text.as_ref()))
    }

    fn heading(&mut self, text: &str) -> io::Result<()> {
        self.line(0, "").and_then(|()| self.line(0, text))
    }

    fn facts(
        &mut self,
        level: usize,
        parts: impl IntoIterator<Item = Option<String>>,
    ) -> io::Result<()> {
        self.line(level, joined(parts, " · "))
    }

    fn repository(&mut self, repo: &'a Repository) -> io::Result<()> {
        self.heading(&format!("{} · {}", repo.name, repo.registration.location.path.display()))?;
        if !repo.annotation().is_blank() {
            self.facts(1, notes(repo.annotation()))?;
        }
        let pulls = repo.pulls.as_ref().and_then(Fact::error);
        repo.refs
            .error()
            .into_iter()
            .chain(repo.errors.iter().map(String::as_str))
            .chain(pulls)
            .try_for_each(|error| self.line(1, format!("Error: {error}")))?;
        let mut local: Vec<_> =
            repo.branches().iter().filter(|branch| branch.name.is_local()).collect();
        let on = |branch: &'a Branch| {
            repo.worktrees
                .iter()
                .filter(|worktree| worktree.checkout.home_branch() == Some(&branch.name))
        };
        local.sort_by_key(|branch| on(branch).next().is_none());
        for branch in &local {
            let merge = repo.merge(branch).map(|merge| match merge.state {
                MergeState::Base => "base".into(),
                state => format!("{}: {}", words::merge_state(state), words::merge(merge)),
            });
            let pull = repo.pull_request(branch).map(words::pull_request);
            let annotation = repo.task_annotation(&repo.task_of(&branch.name));
            self.facts(
                1,
                [
                    Some(words::branch_name(repo, &branch.name)),
                    Some(words::tracking(branch)),
                    pull,
                    merge,
                ]
                .into_iter()
                .chain(annotation.into_iter().flat_map(|it| notes(it))),
            )?;
            on(branch).try_for_each(|worktree| self.worktree(repo, worktree))?;
        }
        let is_listed = |name: &RefName| local.iter().any(|branch| branch.name == *name);
        for worktree in repo
            .worktrees
            .iter()
            .filter(|worktree| !worktree.checkout.home_branch().is_some_and(is_listed))
        {
            let annotation = repo.task_annotation(&TaskId::Worktree(worktree.checkout.id.clone()));
            let own = annotation.into_iter().flat_map(|it| notes(it));
            self.facts(1, [Some(words::checked_out(&worktree.checkout))].into_iter().chain(own))?;
            self.worktree(repo, worktree)?;
        }
        let former: Vec<_> = repo.former_notes().iter().map(|it| it.name.clone()).collect();
        if !former.is_empty() {
            self.line(1, format!("Former notes: {}", words::some_of(&former, 8)))?;
        }
        let Some(refs) = repo.refs.last_known() else { return Ok(()) };
        refs.damaged.iter().try_for_each(|branch| {
            self.line(1, format!("{} · Error: {}", branch.name.short(), branch.error))
        })?;
        let remote: Vec<_> =
            refs.remote_only().map(|branch| branch.name.short().to_owned()).collect();
        if remote.is_empty() {
            Ok(())
        } else {
            self.line(1, format!("Remote-only: {}", words::some_of(&remote, 8)))
        }
    }

    fn worktree(&mut self, repo: &Repository, worktree: &'a Worktree) -> io::Result<()> {
        let id = &worktree.checkout.id;
        self.facts(2, [Some(words::path(&worktree.checkout.path)), Some(words::status(worktree))])?;
        worktree.errors.iter().try_for_each(|error| self.line(3, format!("Error: {error}")))?;
        let evidence = words::evidence::summary(self.snapshot, repo, id);
        if !evidence.is_empty() {
            self.line(3, evidence)?;
        }
        if let Some(removal) =
            worktree.removal.as_ref().filter(|_| self.has_verdicts && !id.is_main())
        {
            self.line(
                3,
                format!(
                    "{}: {}",
                    words::removal_verdict(Some(removal)),
                    words::removal_reason(removal)
                ),
            )?;
        }
        for overlap in repo.overlaps.iter() {
            if let Some(words) = words::landing::overlap(repo, id, overlap) {
                self.line(3, words)?;
            }
        }
        self.sessions(3, Some(id))
    }

    fn sessions(&mut self, level: usize, place: Option<&'a WorktreeId>) -> io::Result<()> {
        let mut sessions = self.sessions.remove(&place).unwrap_or_default();
        sessions.sort_by_key(|session| {
            (!session.is_current(), std::cmp::Reverse(session.details.last_activity_at))
        });
        let mut earlier = 0;
        for session in sessions {
            let annotation = &session.annotation;
            let is_plain = !session.is_current() && annotation.updated_at.is_none();
            earlier += usize::from(is_plain);
            if is_plain && earlier > EARLIER_LISTED {
                continue;
            }
            let SessionActivity { doing, plan, .. } = &session.activity;
            let parts = [
                Some(session.name().to_owned()),
                Some(words::qualified_state(session.state)),
                doing.as_ref().map(|doing| words::activity::doing(doing, self.now)),
                plan.as_ref().map(words::activity::plan),
                session.details.last_activity_at.map(|at| words::ago(at, self.now)),
                review(annotation),
                Some(tags(annotation)),
                session.details.cwd.as_deref().filter(|_| place.is_none()).map(words::path),
                Some(session.id.to_string()),
            ];
            self.facts(level, parts)?;
        }
        match earlier.saturating_sub(EARLIER_LISTED) {
            0 => Ok(()),
            more => self
                .line(level, format!("and {}; --json lists all", counted(more, "earlier session"))),
        }
    }
}
