//! Applies one [`Edit`] inside a transaction.

use jiff::Timestamp;
use rusqlite::{Connection, params};

use super::StoreError;
use super::tables::preferences::{VIEW, set_value};
use super::tables::row::run;
use super::tables::{
    annotations, comments, dismissals, marks, notices, registrations, settings, task_notes,
};
use crate::model::{
    Annotation, Change, Edit, PackedBaseline, RefName, Target, TargetOwner, TaskRef,
};

pub(super) fn apply(
    connection: &Connection,
    edit: &Edit,
    now: Timestamp,
) -> Result<(), StoreError> {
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
        Edit::ShowFlags(id, kind, is_on) => {
            registrations::show_flags(connection, *id, *kind, *is_on)
        }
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

        Edit::Set(setting) => settings::set(connection, setting),
        Edit::SaveView(view) => set_value(connection, VIEW, view),

        Edit::DeleteFormerNotes(id) => task_notes::delete(connection, id.0),
        Edit::Mark(key, changes) => {
            marks::set(connection, task_notes::open(connection, key, now)?, changes)
        }
        Edit::CompareWith(key, branch) => task_notes::compare_with(
            connection,
            task_notes::open(connection, key, now)?,
            branch.as_ref(),
        ),
        Edit::SaveComment(key, comment) => {
            comments::save(connection, task_notes::open(connection, key, now)?, comment)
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
) -> Result<(), StoreError> {
    let changed = |before: &Annotation| {
        let mut annotation = before.clone();
        annotation.apply(change, now)?;
        if let Change::Review(_) = change {
            // Only an approval can expire, so only that stores the changes it covers.
            let covered = target.changes.as_deref().filter(|_| change.is_approval());
            annotation.review_head = target.head.clone();
            annotation.review_changes = covered.map(PackedBaseline::pack);
        }
        Ok::<_, StoreError>(annotation)
    };
    match &target.owner {
        TargetOwner::Session(id, last_known) => {
            let before = annotations::load_one(connection, id)?;
            let mut after = changed(&before)?;
            after.last_known = last_known.clone().or(after.last_known, id);
            annotations::save(connection, id, &before, &after)
        }
        TargetOwner::Task(key) => {
            // Remove any alias stored under the branch's name, which would hide this one.
            if let (Change::Alias(_), TaskRef::Branch(name)) = (change, &key.identity.task_ref)
                && key.reflog.is_some()
            {
                registrations::alias_branch(connection, key.repo, name, "")?;
            }
            let id = task_notes::open(connection, key, now)?;
            let before = annotations::load_one(connection, &id)?;
            annotations::save_written(connection, &id, &before, &changed(&before)?)
        }
    }
}
