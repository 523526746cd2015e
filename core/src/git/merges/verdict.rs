//! Turns findings about commits into the verdict on a branch, which has a name and a reflog.

use gix::ObjectId;

use super::finding::{Finding, Ground};
use super::findings::Findings;
use super::{Judge, Tip};
use crate::error::Outcome;
use crate::git::object_id;
use crate::git::ref_store::RefStore;
use crate::model::{CommitId, Merge, MergeState, RefName};

pub(super) enum Answer {
    Verdict(Merge),
    /// The tip has yet to be judged against this commit.
    Needs(CommitId),
}

/// `bases` is not empty.
pub(super) fn answer(
    tip: &Tip,
    bases: &[(RefName, CommitId)],
    findings: &Findings,
    judge: &mut Judge,
    store: &RefStore,
) -> Outcome<Answer> {
    if let Some((base, _)) = bases.iter().find(|(base, _)| Some(base) == tip.branch.as_ref()) {
        let reason = "Other branches are judged against this one";
        return Ok(Answer::Verdict(Merge::bare(base, &tip.commit, MergeState::Base, reason)));
    }
    let mut found: Vec<(ObjectId, &Finding)> = Vec::new();
    for (_, base_tip) in bases {
        let Some(finding) = findings.get(&(tip.commit.clone(), base_tip.clone())) else {
            return Ok(Answer::Needs(base_tip.clone()));
        };
        found.push((object_id(base_tip)?, finding));
        if finding.ground == Ground::Contained {
            break;
        }
    }
    let index = judge.decisive(&found).unwrap_or_default();
    let ((base, base_tip), (_, finding)) = (&bases[index], found[index]);
    let mut merge = finding.to_merge(base, &tip.commit);
    merge.behind = found.iter().filter_map(|(_, finding)| finding.behind).max();
    if finding.ground == Ground::Contained
        && let Some(branch) = &tip.branch
        && was_only_created(store, branch, object_id(&tip.commit)?)
            .unwrap_or(tip.commit == *base_tip)
    {
        merge.state = MergeState::NoCommits;
        merge.reason = "Nothing was committed since the branch was created".into();
    }
    Ok(Answer::Verdict(merge))
}

/// None without a reflog, as in a bare repository or after it expired.
fn was_only_created(store: &RefStore, branch: &RefName, tip: ObjectId) -> Option<bool> {
    let log = store.log(branch).ok()?;
    let (first, last) = (log.first()?, log.last()?);
    // An unborn branch's first commit also starts its log.
    let is_creation = first.old.is_null() && !first.message.starts_with(b"commit");
    // A rename, or a rebase with nothing to replay, adds no work.
    let adds_nothing = log
        .windows(2)
        .all(|pair| pair[0].new == pair[1].new || pair[1].message.starts_with(b"rebase"));
    Some(is_creation && adds_nothing && last.new == tip)
}
