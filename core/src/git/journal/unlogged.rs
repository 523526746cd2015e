//! Finds the commits of a branch that its reflog does not cover, because the reflog is missing or
//! lost entries to expiry or a migration.

use gix::ObjectId;
use gix::hashtable::HashSet;
use jiff::Timestamp;

use super::commits::{CommitRecord, MadeCommit};
use super::logs::Reflogs;
use super::{JournalRequest, LineOfWork};
use crate::error::JobResult;
use crate::git::history::{History, Node, SKEW_SECONDS};
use crate::git::object_id;

/// Assigns to a branch each commit that no reflog covers. History alone cannot tell where a commit
/// was made, so it goes to the base if it is on the base's first-parent line, and otherwise to the
/// shortest branch that has it.
pub(super) fn commits(
    history: &mut History,
    request: &JournalRequest,
    logs: &Reflogs,
    record: &CommitRecord,
) -> JobResult<Vec<MadeCommit>> {
    let mut stretches = Vec::new();
    for branch in &request.refs.branches {
        let line = LineOfWork::Branch(branch.name.clone());
        let end = match logs.own.get(&line).map(|log| log.first()) {
            Some(None) => object_id(&branch.tip)?,
            Some(Some(first)) if !first.old.is_null() && first.at >= request.since => first.old,
            _ => continue,
        };
        stretches.push((line, first_parents(history, end, request.since)?));
    }
    if stretches.is_empty() {
        return Ok(Vec::new());
    }
    let mut of_bases = HashSet::<ObjectId>::default();
    for (_, tip) in &request.refs.bases {
        let mainline = first_parents(history, object_id(tip)?, request.since)?;
        of_bases.extend(mainline.iter().map(|node| node.id));
    }

    stretches.sort_by_key(|(_, nodes)| nodes.len());
    let (mut listed, mut found) = (HashSet::<ObjectId>::default(), Vec::new());
    for (line, nodes) in stretches {
        for node in nodes.iter().rev() {
            let is_own = !record.owners.contains_key(&node.id)
                && (request.is_base(&line) || !of_bases.contains(&node.id));
            if is_own
                && listed.insert(node.id)
                && let Ok(at) = Timestamp::from_second(node.time)
            {
                found.push(MadeCommit { id: node.id, at, line: line.clone() });
            }
        }
    }
    Ok(found)
}

/// Follows first parents from `tip`, until the commit dates are well before `since`.
pub(super) fn first_parents(
    history: &mut History,
    tip: ObjectId,
    since: Timestamp,
) -> JobResult<Vec<Node>> {
    let (mut nodes, mut seen) = (Vec::new(), HashSet::<ObjectId>::default());
    let mut next = Some(tip);
    // A graft can make the history circular.
    while let Some(id) = next.filter(|id| seen.insert(*id)) {
        history.check_interrupt()?;
        let node = history.node(id);
        if node.time < since.as_second() - SKEW_SECONDS {
            break;
        }
        next = node.parents().first().copied();
        nodes.push(node);
    }
    Ok(nodes)
}
