//! Finds when each branch or detached worktree landed in the base, whether by its own commits or by
//! a squash or a rebase.

use std::collections::BTreeSet;

use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::hashtable::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};

use super::commits::{CommitRecord, MadeCommit, makes_commit};
use super::logs::Reflogs;
use super::unlogged::first_parents;
use super::{JournalRequest, LineOfWork};
use crate::error::JobResult;
use crate::git::history::{History, Node};
use crate::git::merges::{Footprints, MergeChecker};
use crate::git::ref_store::{LogEntry, RefStore};
use crate::git::{object_id, ref_name};
use crate::model::{MergeState, RefName};

/// How far before the journal's start the base's reflogs are read. A push or a pull repeats a
/// landing in the base's remote or local branch, and the earlier entry shows that the landing is
/// not new.
const LOOK_BACK: SignedDuration = SignedDuration::from_hours(14 * 24);
/// How many earlier tips of a branch are checked for a squash, since each may cost a trial merge.
const JUDGED_TIPS: usize = 8;

/// The arrival of some work in the base.
pub(super) struct FoundLanding {
    pub line: LineOfWork,
    pub at: Timestamp,
    pub base: RefName,
    pub commit: ObjectId,
    /// The commits that landed, oldest first. They are listed only for a deleted branch, whose
    /// reflog is gone and so cannot supply them.
    pub brought: Vec<MadeCommit>,
}

/// One move of a base branch that may have brought in commits.
struct BaseMove<'a> {
    base: &'a RefName,
    at: Timestamp,
    old: ObjectId,
    new: ObjectId,
    /// The branch that was merged, if it has been deleted since.
    deleted: Option<RefName>,
}

pub(super) fn find<'a>(
    repo: &'a gix::Repository,
    store: &RefStore,
    mut history: History<'a>,
    request: &JournalRequest,
    logs: &Reflogs,
    record: &CommitRecord,
) -> JobResult<Vec<FoundLanding>> {
    let from = request.since.checked_sub(LOOK_BACK).unwrap_or(request.since);
    let mut owners = record.owners.clone();
    owners.retain(|_, line| !request.is_base(line));
    for (name, merge) in request.merges.iter().filter(|(_, it)| it.tip_state == MergeState::Merged)
    {
        let tip = object_id(&merge.tip)?;
        if !record.owners.contains_key(&tip) {
            owners.entry(tip).or_insert_with(|| LineOfWork::Branch(name.clone()));
        }
    }

    let (mut moves, mut base_commits) = (Vec::new(), Vec::new());
    for (base, tip) in &request.refs.bases {
        for entry in store.log(base)?.iter().filter(|it| it.at >= from && !it.old.is_null()) {
            let is_plain = makes_commit(repo, entry) && !history.node(entry.new).is_merge();
            if !is_plain {
                let deleted = merged_name(repo, entry).filter(|it| is_deleted(it, request, store));
                let deleted = deleted.map(|name| RefName::local(&name));
                moves.push(BaseMove {
                    base,
                    at: entry.at,
                    old: entry.old,
                    new: entry.new,
                    deleted,
                });
            }
        }
        // A merge made on a server is in no reflog here, so take it from the history, with its own
        // time.
        for node in first_parents(&mut history, object_id(tip)?, from)?.into_iter().rev() {
            if let [old, merged @ ..] = node.parents()
                && merged.iter().any(|id| owners.contains_key(id))
            {
                moves.push(BaseMove {
                    base,
                    at: time_of(&node),
                    old: *old,
                    new: node.id,
                    deleted: None,
                });
            }
            base_commits.push(node);
        }
    }

    let mut landings = by_own_commits(&mut history, moves, &owners)?;
    base_commits.retain(|node| time_of(node) >= request.since);
    if !base_commits.is_empty() {
        let mut footprints = Footprints::default();
        let mut checker = MergeChecker::new(repo, history, &mut footprints);
        landings.extend(by_squash_or_rebase(&mut checker, request, logs, record, &base_commits)?);
    }
    let mut listed = BTreeSet::new();
    landings.retain(|landing| {
        landing.at >= request.since && listed.insert((landing.line.clone(), landing.commit))
    });
    Ok(landings)
}

fn by_own_commits(
    history: &mut History,
    mut moves: Vec<BaseMove>,
    owners: &HashMap<ObjectId, LineOfWork>,
) -> JobResult<Vec<FoundLanding>> {
    moves.sort_by_key(|base_move| base_move.at);
    let (mut landings, mut arrived) = (Vec::new(), HashSet::<ObjectId>::default());
    for BaseMove { base, at, old, new, deleted } in moves {
        history.check_interrupt()?;
        // The commits of an old entry may have been pruned.
        let Ok(sides) = history.sides(new, &[old]) else { continue };
        if sides.left.iter().any(|node| history.is_grafted(node)) {
            continue;
        }
        let fresh: Vec<_> = sides.left.iter().filter(|node| arrived.insert(node.id)).collect();
        let lines: BTreeSet<_> =
            fresh.iter().filter_map(|node| owners.get(&node.id)).cloned().collect();
        let landing =
            |line| FoundLanding { line, at, base: base.clone(), commit: new, brought: Vec::new() };
        // If the commits have an owner, the branch was renamed and not deleted, and is listed under
        // its new name.
        if let Some(line) =
            deleted.map(LineOfWork::Branch).filter(|_| !fresh.is_empty() && lines.is_empty())
        {
            let made =
                |node: &&Node| MadeCommit { id: node.id, at: time_of(node), line: line.clone() };
            let brought = fresh.iter().rev().map(made).collect();
            landings.push(FoundLanding { brought, ..landing(line) });
        }
        landings.extend(lines.into_iter().map(landing));
    }
    Ok(landings)
}

/// Finds landings by squash or rebase. A branch's merge verdict covers its present tip. A branch
/// that gained commits afterwards, or was deleted, is checked at the tips that it had while the
/// base moved.
fn by_squash_or_rebase(
    checker: &mut MergeChecker,
    request: &JournalRequest,
    logs: &Reflogs,
    record: &CommitRecord,
    base_commits: &[Node],
) -> JobResult<Vec<FoundLanding>> {
    let mut landings = Vec::new();
    for (name, merge) in request.merges.iter() {
        let Some(copy) = &merge.landed_as else { continue };
        let (line, commit) = (LineOfWork::Branch(name.clone()), object_id(copy)?);
        // A branch that only points at another's work has not landed.
        if record.owners.get(&object_id(&merge.tip)?).is_none_or(|owner| *owner == line) {
            let at = time_of(&checker.history.node(commit));
            landings.push(FoundLanding {
                line,
                at,
                base: merge.base.clone(),
                commit,
                brought: Vec::new(),
            });
        }
    }
    for (line, log) in logs.own.iter().chain(&logs.recovered).filter(|_| !request.is_narrowed) {
        let ends = log.iter().skip(1).map(|next| next.at);
        let last_end = logs.recovered.contains_key(line).then_some(Timestamp::MAX);
        let tips = log.iter().zip(ends.chain(last_end)).filter(|(entry, end)| {
            *end >= request.since
                && !request.is_base(line)
                && record.owners.get(&entry.new) == Some(line)
                && base_commits.iter().any(|node| (entry.at..=*end).contains(&time_of(node)))
        });
        for (entry, end) in tips.collect::<Vec<_>>().into_iter().rev().take(JUDGED_TIPS) {
            let Some((base, commit)) = checker.landing_in(entry.new, &request.refs.bases)? else {
                continue;
            };
            let at = time_of(&checker.history.node(commit));
            // When commits land one by one, each has a copy in the base, and only the newest is
            // listed.
            let is_part = landings.iter().any(|other| other.line == *line && other.at == at);
            if (entry.at..=end).contains(&at) && !is_part {
                landings.push(FoundLanding {
                    line: line.clone(),
                    at,
                    base: base.clone(),
                    commit,
                    brought: Vec::new(),
                });
            }
        }
    }
    Ok(landings)
}

/// The name of the branch that a reflog entry merged. Returns None if the entry is no merge, or
/// names a commit id or an expression.
fn merged_name(repo: &gix::Repository, entry: &LogEntry) -> Option<String> {
    let name = entry.merged_revision()?;
    let name = name.strip_prefix(b"refs/heads/").unwrap_or(name);
    let is_id = name.len() >= 7
        && name.len() <= repo.object_hash().len_in_hex()
        && name.iter().all(u8::is_ascii_hexdigit);
    let is_name = gix::validate::reference::name_partial(name.as_bstr()).is_ok();
    (is_name && !is_id).then(|| ref_name(name).full().to_owned())
}

fn is_deleted(name: &str, request: &JournalRequest, store: &RefStore) -> bool {
    let first = name.split('/').next().unwrap_or(name);
    let is_elsewhere = first == "refs"
        || name.ends_with("HEAD")
        || request.refs.remotes.iter().any(|remote| remote.name == first);
    !is_elsewhere
        && ["refs/heads/", "refs/tags/"]
            .iter()
            .all(|at| store.resolve(&format!("{at}{name}")).is_none())
}

fn time_of(node: &Node) -> Timestamp {
    Timestamp::from_second(node.time).unwrap_or_default()
}
