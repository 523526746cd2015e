//! Parses the JSON that `gh` prints about pull requests and their checks.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{JobError, JobResult};
use crate::model::{Checks, HostedRepo, PullRequest, PullReview, one_line};

pub(super) const PULL_FIELDS: &str = "number,title,url,isDraft,baseRefName,headRefName,\
                                 headRepository,headRepositoryOwner,isCrossRepository,reviewDecision";

/// One pull request as `gh pr list --json` prints it, with the fields in `PULL_FIELDS`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    number: u64,
    title: String,
    url: String,
    is_draft: bool,
    base_ref_name: String,
    head_ref_name: String,
    head_repository: Option<Named>,
    head_repository_owner: Option<Named>,
    is_cross_repository: Option<bool>,
    review_decision: Option<String>,
}

/// A repository, which has a `name`, or its owner, which has a `login`, in the JSON that `gh`
/// prints.
#[derive(Deserialize)]
struct Named {
    name: Option<String>,
    login: Option<String>,
}

fn parse_json<T: DeserializeOwned>(output: &[u8]) -> JobResult<T> {
    serde_json::from_slice(output)
        .map_err(|_| JobError::new("The GitHub CLI's answer was not understood."))
}

pub(super) fn parse_pulls(output: &[u8], asked: &HostedRepo) -> JobResult<Vec<PullRequest>> {
    let pulls: Vec<Pull> = parse_json(output)?;
    Ok(pulls.into_iter().map(|pull| convert(pull, asked)).collect())
}

fn convert(pull: Pull, asked: &HostedRepo) -> PullRequest {
    let owner = pull.head_repository_owner.and_then(|owner| owner.login);
    let head_repo = owner.zip(pull.head_repository.and_then(|repo| repo.name));
    PullRequest {
        number: pull.number,
        title: one_line(&pull.title),
        url: one_line(&pull.url),
        base: one_line(&pull.base_ref_name),
        is_draft: pull.is_draft,
        review: match pull.review_decision.as_deref() {
            Some("APPROVED") => Some(PullReview::Approved),
            Some("CHANGES_REQUESTED") => Some(PullReview::ChangesRequested),
            Some("REVIEW_REQUIRED") => Some(PullReview::ReviewRequired),
            _ => None,
        },
        checks: None,
        head: pull.head_ref_name,
        // After a rename or a transfer, GitHub answers with a name that no remote has, so use the
        // name that was asked for.
        head_repo: match pull.is_cross_repository {
            Some(false) => Some(asked.clone()),
            _ => head_repo.and_then(|(owner, name)| HostedRepo::new(&asked.host, &owner, &name)),
        },
        head_spellings: Vec::new(),
    }
}

pub(super) const CHECK_FIELDS: &str = "statusCheckRollup";

/// The JSON that `gh pr view` prints when it is asked for a pull request's checks.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ChecksReply {
    status_check_rollup: Option<Vec<Check>>,
}

/// One entry of `statusCheckRollup`. A check run has a name, and a conclusion once it ends. A
/// commit status has a context and a state.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Check {
    name: Option<String>,
    workflow_name: Option<String>,
    conclusion: Option<String>,
    context: Option<String>,
    state: Option<String>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
}

impl Check {
    fn outcome(&self) -> Checks {
        match self.conclusion.as_deref().or(self.state.as_deref()).unwrap_or_default() {
            "SUCCESS" | "NEUTRAL" | "SKIPPED" => Checks::Passing,
            "" | "PENDING" | "EXPECTED" | "STALE" => Checks::Pending,
            _ => Checks::Failing,
        }
    }

    /// Whether a newer run of the same check would replace this one. That is so for a commit
    /// status, and for a cancelled or stale run.
    fn can_be_superseded(&self) -> bool {
        self.context.is_some() || matches!(self.conclusion.as_deref(), Some("CANCELLED" | "STALE"))
    }

    /// A sort key under which the newest run is the greatest. Of two equally new runs, the worse is
    /// the greater.
    fn recency(&self) -> (Option<Timestamp>, Option<Timestamp>, Checks) {
        // `gh` prints the year 1 for an event that has not happened yet.
        let known = |time: Option<Timestamp>| time.filter(|time| *time > Timestamp::UNIX_EPOCH);
        let to_come = (self.outcome() == Checks::Pending).then_some(Timestamp::MAX);
        let ended = known(self.completed_at).or(to_come);
        (known(self.started_at).or(ended), ended, self.outcome())
    }
}

/// Sums up a pull request's checks as the worst outcome, or None if it has no checks.
///
/// GitHub lists every run of a check, and `gh` does not say which event started each. A later run
/// may be for another event, so it replaces only a run that was cancelled or is stale.
pub(super) fn parse_checks(output: &[u8]) -> JobResult<Option<Checks>> {
    let reply: ChecksReply = parse_json(output)?;
    let checks = reply.status_check_rollup.unwrap_or_default();
    let mut newest = BTreeMap::new();
    for check in &checks {
        let run = check.recency();
        let kept = newest.entry((&check.workflow_name, &check.name, &check.context)).or_insert(run);
        *kept = run.max(*kept);
    }
    let lasting = checks.iter().filter(|check| !check.can_be_superseded()).map(Check::outcome);
    Ok(newest.into_values().map(|(.., outcome)| outcome).chain(lasting).max())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn run(workflow: &str, minute: Option<u8>, conclusion: &str) -> Value {
        let started = minute.map_or("0001-01-01T00:00:00Z".into(), |minute| {
            format!("2026-01-01T00:{minute:02}:00Z")
        });
        json!({"name": "test", "workflowName": workflow, "startedAt": started, "conclusion": conclusion})
    }

    #[test]
    fn a_newer_run_excuses_a_cancelled_one_and_never_a_failed_one() {
        let status =
            json!({"context": "test", "state": "ERROR", "startedAt": "2025-01-01T00:00:00Z"});
        let green = || run("ci", Some(2), "SUCCESS");
        let cases = [
            ([run("ci", Some(1), "CANCELLED"), green()], Checks::Passing),
            ([run("ci", Some(3), "FAILURE"), green()], Checks::Failing),
            ([run("ci", None, ""), run("ci", Some(1), "CANCELLED")], Checks::Pending),
            ([run("ci", Some(1), "FAILURE"), green()], Checks::Failing),
            ([run("ci", None, "CANCELLED"), green()], Checks::Passing),
            ([run("other", Some(1), "FAILURE"), green()], Checks::Failing),
            ([status, green()], Checks::Failing),
        ];
        for ([one, other], wanted) in cases {
            for runs in [[&one, &other], [&other, &one]] {
                let reply = json!({"statusCheckRollup": runs}).to_string();
                assert_eq!(parse_checks(reply.as_bytes()), Ok(Some(wanted)), "{reply}");
            }
        }
        assert_eq!(parse_checks(br#"{"statusCheckRollup": null}"#), Ok(None));
    }
}
