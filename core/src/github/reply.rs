//! Parses the JSON that `gh` prints about pull requests and their checks.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{JobError, JobResult};
use crate::model::{HostedRepo, PullRequest, PullReview, one_line};

pub(super) const FIELDS: &str = "number,title,url,isDraft,baseRefName,headRefName,\
                                 headRepository,headRepositoryOwner,isCrossRepository,reviewDecision";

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

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
    login: Option<String>,
}

pub(super) fn understood<T: DeserializeOwned>(output: &[u8]) -> JobResult<T> {
    serde_json::from_slice(output)
        .map_err(|_| JobError::new("The GitHub CLI's answer was not understood."))
}

pub(super) fn parse(output: &[u8], asked: &HostedRepo) -> JobResult<Vec<PullRequest>> {
    let pulls: Vec<Pull> = understood(output)?;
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
