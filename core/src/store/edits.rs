//! Applies one [`Edit`] inside a transaction.

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::Fault;
use super::tables::preferences::{VIEW, set_value};
use super::tables::row::run;
use super::tables::{
    annotations, comments, dismissals, marks, notebooks, notices, registrations, settings,
};
use crate::model::{Baseline, Change, Edit, Home, RefName, Reviewed, Target, TaskTarget};

pub(super) fn apply(connection: &Connection, edit: &Edit, now: Timestamp) -> Result<(), Fault> {
    match edit {
        Edit::Register(location) => registrations::register(connection, location, now),
        Edit::Unregister(id) => run(
            connection,
            "UPDATE repositories SET position = NULL, pull_requests = 0 WHERE id = ?",
            [id.0],
        ),
        Edit::Relocate(id, location) => registrations::relocate(connection, *id, location),
        Edit::Reorder(ids) => ids.iter().zip(1_i64..).try_for_each(|(id, position)| {
            run(
                connection,
                "UPDATE repositories SET position = ? WHERE id = ? AND position NOT NULL",
                [position, id.0],
            )
        }),
        Edit::ChooseBase(id, base) => run(
            connection,
            "UPDATE repositories SET chosen_base = ? WHERE id = ?",
            params![base.as_ref().map(RefName::full), id.0],
        ),
        Edit::PullRequests(id, is_on) => run(
            connection,
            "UPDATE repositories SET pull_requests = ? WHERE id = ?",
            params![is_on, id.0],
        ),
        Edit::AliasBranch(id, branch, alias) => {
            registrations::alias_branch(connection, *id, branch, alias)
        }
        Edit::Annotate(target, change) => annotate(connection, target, change, now),
        Edit::DeleteAnnotation(id) => annotations::delete(connection, id),
        Edit::Dismiss(item) => dismissals::add(connection, item, None),
        Edit::Snooze(item, until) => dismissals::add(connection, item, Some(*until)),
        Edit::Undismiss(item) => dismissals::undo(connection, item),
        Edit::RestoreDismissed => run(connection, "DELETE FROM dismissals", []),
        Edit::DismissNotices => notices::dismiss(connection),
        Edit::Settings(wanted) => settings::replace(connection, wanted),
        Edit::Set(setting) => settings::set(connection, setting),
        Edit::SaveView(view) => set_value(connection, VIEW, view),
        Edit::AnnotateTask(target, change) => annotate_task(connection, target, change, now),
        Edit::DeleteFormerNotes(id) => notebooks::delete(connection, id.0),
        Edit::Mark(key, changes) => {
            marks::set(connection, notebooks::open(connection, key, now)?, changes)
        }
        Edit::CompareWith(key, branch) => notebooks::compare_with(
            connection,
            notebooks::open(connection, key, now)?,
            branch.as_ref(),
        ),
        Edit::SaveComment(key, comment) => {
            comments::save(connection, notebooks::open(connection, key, now)?, comment)
        }
        Edit::ResolveComment(id, is_resolved) => {
            comments::resolve(connection, *id, is_resolved.then_some(now))
        }
        Edit::DeleteComment(id) => comments::delete(connection, *id),
    }
}

fn annotate(
    connection: &Connection,
    target: &Target,
    change: &Change,
    now: Timestamp,
) -> Result<(), Fault> {
    let before = annotations::load_one(connection, &target.id)?;
    let mut annotation = before.clone();
    annotation.last_known = target.last_known.clone().or(annotation.last_known, &target.id);
    annotation.apply(change, now)?;
    if let Change::Review(_) = change {
        annotation.review_head = target.head.clone();
        annotation.review_changes = covered(change, target.changes.as_deref());
    }
    annotations::save(connection, &target.id, &before, &annotation)
}

fn annotate_task(
    connection: &Connection,
    TaskTarget { key, head, changes }: &TaskTarget,
    change: &Change,
    now: Timestamp,
) -> Result<(), Fault> {
    let id = notebooks::open(connection, key, now)?;
    let before = annotations::load_one(connection, &id)?;
    let mut annotation = before.clone();
    annotation.apply(change, now)?;
    match (change, &key.label.home) {
        (Change::Review(_), _) => {
            annotation.review_head = head.clone();
            annotation.review_changes = covered(change, changes.as_deref());
        }
        // An alias that hangs on the branch's name would hide this one.
        (Change::Alias(_), Home::Branch(name)) if key.lineage.is_some() => {
            registrations::alias_branch(connection, key.repo, name, "")?;
        }
        _ => {}
    }
    annotations::save_written(connection, &id, &before, &annotation)
}

/// Only an approval can expire.
fn covered(change: &Change, changes: Option<&Baseline>) -> Option<Reviewed> {
    changes.filter(|_| change.is_approval()).map(Reviewed::pack)
}
