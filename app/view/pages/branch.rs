//! A branch's upstream, tip, verdict and commits.

use repobs_core::*;

use super::{repository, tables};
use crate::view::{Block, Cell, Model, Property, Table, Tone};
use crate::words;

pub fn page(model: &Model, repo: &Repository, name: &RefName) -> (Cell, Vec<Block>) {
    let mut blocks: Vec<_> =
        repository::failure(repo).into_iter().chain(repository::pulls_notice(repo)).collect();
    let refs = repo.refs.last_known();
    let branch = refs.and_then(|refs| refs.branch(name));
    let merge = branch.and_then(|branch| repo.merge(branch));
    match (branch, refs.and_then(|refs| refs.damaged.iter().find(|damaged| damaged.name == *name)))
    {
        (Some(branch), _) => blocks.push(Block::Properties("Position", position(repo, branch))),
        (None, Some(damaged)) => blocks.push(Block::Alert(
            Tone::Error,
            one_line(&format!("This branch is damaged. {}", damaged.error)),
            None,
        )),
        (None, None) => {
            blocks.push(Block::Alert(Tone::Accent, "This branch has no commits yet.".into(), None))
        }
    }
    if name.is_local() {
        let worktrees =
            repo.worktrees.iter().filter(|worktree| worktree.checkout.home_branch() == Some(name));
        blocks.push(
            tables::worktrees(model, "Worktrees", worktrees).or_say("Not checked out anywhere"),
        );
    }
    if let Some(merge) = merge.filter(|merge| merge.state != MergeState::Base) {
        let table = tables::commits(
            &format!("Commits since {}", one_line(merge.base.short())),
            &merge.commits,
            model.now,
        );
        let all = merge.size.map(|size| size.commits).filter(|all| *all > merge.commits.len());
        let remark = all.map(|all| format!("The newest of {all}")).unwrap_or_default();
        blocks.push(Table { remark, ..table }.or_say("None"));
    }
    (Cell::code(name.full()).tone(Tone::Muted), blocks)
}

fn position(repo: &Repository, branch: &Branch) -> Vec<Property> {
    let mut properties = vec![Property::copyable("Tip", branch.tip.full())];
    if !branch.name.is_local() {
        return properties;
    }
    properties.push(match &branch.upstream {
        None => Property::new("Upstream", Cell::muted("None; the branch is local only")),
        Some(upstream) => Property::text(
            "Upstream",
            format!(
                "{}, {}",
                upstream.name.short(),
                match upstream.distance {
                    Some(Distance { ahead: 0, behind: 0 }) => "level".into(),
                    Some(Distance { ahead, behind }) =>
                        format!("{ahead} ahead and {behind} behind"),
                    None if upstream.is_gone() => "which is gone".into(),
                    None => "at a distance that cannot be read".into(),
                }
            ),
        ),
    });
    properties.push(Property::new("Merge", tables::merge(repo, branch)));
    properties.extend(repo.merge(branch).map(|merge| Property::text("Why", words::merge(merge))));
    properties.extend(repo.pull_request(branch).map(|pull| {
        Property::text("Pull request", format!("{}: {}", words::pull_request(pull), pull.title))
    }));
    properties
}

pub fn pull_request_properties(
    repo: &Repository,
    branch: &Branch,
    now: jiff::Timestamp,
) -> Option<Block> {
    let (pull, pulls) = (repo.pull_request(branch)?, repo.pulls.as_ref()?);
    let fetched = words::ago(pulls.last_known()?.fetched_at, now);
    let fetched = if pulls.error().is_some() {
        Cell::text(format!("{fetched}, stale")).tone(Tone::Warning)
    } else {
        Cell::text(fetched)
    };
    Some(Block::Properties(
        "Pull request",
        vec![
            Property::text("Number", words::pull_request(pull)),
            Property::text("Title", &pull.title),
            Property::text("State", if pull.is_draft { "Draft" } else { "Open" }),
            Property::text("Review", words::pull_review(pull.review)),
            Property::text("Checks", words::checks(pull.checks)),
            Property::copyable("URL", &pull.url),
            Property::new("Fetched", fetched),
        ],
    ))
}
