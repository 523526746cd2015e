use repobs_fixtures::{Repo, Sandbox, hide_home};

use super::*;
use crate::git::locate;
use crate::model::MergeState;

/// A repository with the unmerged branches `b0` to `b4`, of which the last is checked out.
fn five_branches(sandbox: &Sandbox) -> (Repo, MergeRequest) {
    hide_home();
    let repo = sandbox.repo("repo");
    let base = (RefName::new("refs/heads/main"), CommitId(repo.head().into()));
    let tips = (0..5).map(|number| {
        repo.git(&["switch", "-c", &format!("b{number}"), "main"]);
        Tip {
            branch: Some(RefName::new(format!("refs/heads/b{number}"))),
            commit: CommitId(repo.edit_line(number, "own").head().into()),
            is_checked_out: number == 4,
            log_entries: 0,
        }
    });
    let (tips, location) = (tips.collect(), locate(&repo.path).unwrap());
    let refs = Arc::new(Refs { bases: vec![base], ..Refs::default() });
    (
        repo,
        MergeRequest {
            location,
            refs,
            tips,
            landed_tips: Arc::default(),
            objects: ObjectsStamp::default(),
        },
    )
}

/// Calls [`read_merges`] with no time to spare, so that it judges one branch besides those that are
/// cached.
fn slice(request: &MergeRequest, memo: &mut MergeMemo) -> Merges {
    read_merges(request, memo, &AtomicBool::new(false), &|| true).unwrap()
}

fn finish(request: &MergeRequest, memo: &mut MergeMemo) -> Merges {
    read_merges(request, memo, &AtomicBool::new(false), &|| false).unwrap()
}

#[test]
fn each_slice_adds_to_the_last_and_worktrees_come_first() {
    let sandbox = Sandbox::new();
    let (_, request) = five_branches(&sandbox);
    let mut memo = MergeMemo::new(&sandbox.data_dir(), RepoId(1));
    for count in 1..=5 {
        let merges = slice(&request, &mut memo);
        assert_eq!((merges.judged.len(), merges.is_complete), (count, count == 5));
        assert_eq!(merges.judged.keys().last().unwrap().0, request.tips[4].branch);
    }
}

#[test]
fn a_restart_remembers_unless_told_to_forget_or_history_changes_shape() {
    let sandbox = Sandbox::new();
    let (_, mut request) = five_branches(&sandbox);
    let restart = || MergeMemo::new(&sandbox.data_dir(), RepoId(1));
    let whole = finish(&request, &mut restart());
    assert_eq!(slice(&request, &mut restart()), whole);
    request.objects.packs += 1;
    assert_eq!(slice(&request, &mut restart()), whole);
    let mut forgetful = restart();
    forgetful.forget();
    assert_eq!(slice(&request, &mut forgetful).judged.len(), 1);
    request.objects.history_overrides += 1;
    assert_eq!(slice(&request, &mut restart()).judged.len(), 1);
}

#[test]
fn an_unknown_holds_until_objects_arrive() {
    let sandbox = Sandbox::new();
    let (repo, mut request) = five_branches(&sandbox);
    let blob = repo.git(&["rev-parse", "b0:a.txt"]);
    let file = repo.path.join(".git/objects").join(&blob[..2]).join(&blob[2..]);
    let mut memo = MergeMemo::new(&sandbox.data_dir(), RepoId(1));
    let mut first_state =
        |request: &MergeRequest| finish(request, &mut memo).judged.values().next().unwrap().state;
    std::fs::rename(&file, sandbox.scratch("blob")).unwrap();
    assert_eq!(first_state(&request), MergeState::Unknown);
    std::fs::rename(sandbox.scratch("blob"), &file).unwrap();
    assert_eq!(first_state(&request), MergeState::Unknown);
    request.objects.packs += 1;
    assert_eq!(first_state(&request), MergeState::Unmerged);
}

#[test]
fn an_interruption_leaves_no_verdict_behind() {
    let sandbox = Sandbox::new();
    let (_, request) = five_branches(&sandbox);
    let mut memo = MergeMemo::new(&sandbox.data_dir(), RepoId(1));
    assert!(read_merges(&request, &mut memo, &AtomicBool::new(true), &|| false).is_err());
    let states: Vec<_> =
        finish(&request, &mut memo).judged.values().map(|merge| merge.state).collect();
    assert_eq!(states, [MergeState::Unmerged; 5]);
}
