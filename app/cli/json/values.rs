//! The strings and small records of the JSON. They are spelled out here, so that renaming something
//! in the core cannot change the output.

use repobs_core as model;
use serde::Serialize;

/// Declares a function that gives the JSON string for each variant of a core enum. A variant that
/// is left out does not compile.
macro_rules! words {
    ($($function:ident($kind:ident) { $($variant:ident => $word:literal,)* })*) => {$(
        pub fn $function(value: model::$kind) -> &'static str {
            match value { $(model::$kind::$variant => $word,)* }
        }
    )*};
}

words! {
    presence(Presence) {
        Alive => "alive",
        Gone => "gone",
        Unknown => "unknown",
    }
    state_kind(StateKind) {
        Error => "error",
        WaitingApproval => "waiting_approval",
        WaitingUser => "waiting_user",
        Running => "running",
        RunningSubagents => "running_subagents",
        IdleOrTurnFinished => "idle_or_turn_finished",
        Unknown => "unknown",
        Ended => "ended",
    }
    confidence(Confidence) {
        Direct => "direct",
        Inferred => "inferred",
        Unknown => "unknown",
    }
    source(Source) {
        LiveFile => "live_file",
        Log => "log",
        Process => "process",
        WriterLock => "writer_lock",
        Notes => "notes",
    }
    review(Review) {
        Unreviewed => "unreviewed",
        NeedsReview => "needs_review",
        Reviewed => "reviewed",
        Complete => "complete",
        Flagged => "flagged",
    }
    merge_state(MergeState) {
        Base => "base",
        NoCommits => "no_commits",
        Merged => "merged",
        Unknown => "unknown",
        Conflicts => "conflicts",
        Unmerged => "unmerged",
    }
    operation(Operation) {
        Merge => "merge",
        Rebase => "rebase",
        Am => "am",
        CherryPick => "cherry_pick",
        Revert => "revert",
        Bisect => "bisect",
    }
    verdict(RemovalVerdict) {
        Safe => "safe",
        CheckIgnored => "check_ignored",
        Keep => "keep",
    }
    blocker(Blocker) {
        MainWorktree => "main_worktree",
        Uncommitted => "uncommitted",
        Unmerged => "unmerged",
        Operation => "operation",
        Locked => "locked",
        LiveSession => "live_session",
        Unknown => "unknown",
    }
    pull_review(PullReview) {
        Approved => "approved",
        ChangesRequested => "changes_requested",
        ReviewRequired => "review_required",
    }
    checks(Checks) {
        Passing => "passing",
        Pending => "pending",
        Failing => "failing",
    }
    tool(ToolKind) {
        Shell => "shell",
        Edit => "edit",
        Read => "read",
        Search => "search",
        Web => "web",
        Agent => "agent",
        Other => "other",
    }
    turn_outcome(TurnOutcome) {
        Open => "open",
        Finished => "finished",
        Interrupted => "interrupted",
        Error => "error",
        CutOff => "cut_off",
    }
    seen_version(SeenVersion) {
        Found => "found",
        Lost => "lost",
        None => "none",
    }
    comment_since(CommentSince) {
        Untouched => "untouched",
        ChangedNearby => "changed_nearby",
        Changed => "changed",
        Gone => "gone",
    }
    check_kind(CheckKind) {
        Test => "test",
        Lint => "lint",
        Typecheck => "typecheck",
        Format => "format",
        Build => "build",
    }
    check_outcome(CheckOutcome) {
        Running => "running",
        Passed => "passed",
        Failed => "failed",
        Unknown => "unknown",
    }
    test_state(TestState) {
        Running => "running",
        Failed => "failed",
        Passed => "passed",
        Partial => "partial",
        Unknown => "unknown",
        Stale => "stale",
        None => "none",
    }
    flag_kind(FlagKind) {
        Secret => "secret",
        ConflictMarker => "conflict_marker",
        HiddenText => "hidden_text",
        TestRemoved => "test_removed",
        TestSkipped => "test_skipped",
        Automation => "automation",
        AgentRules => "agent_rules",
        Dependency => "dependency",
    }
    attention_kind(AttentionKind) {
        SessionError => "session_error",
        CutOff => "cut_off",
        WaitingApproval => "waiting_approval",
        WaitingUser => "waiting_user",
        Conflicts => "conflicts",
        Operation => "operation",
        SourceError => "source_error",
        TestsFailed => "tests_failed",
        EditedElsewhere => "edited_elsewhere",
        SharedWorktree => "shared_worktree",
        Overlap => "overlap",
        Stranded => "stranded",
        TurnFinished => "turn_finished",
        UnseenWork => "unseen_work",
        ChangedSinceReview => "changed_since_review",
        Flagged => "flagged",
        NeedsReview => "needs_review",
    }
}

/// Declares a record that takes its fields from the core struct of the same name.
macro_rules! records {
    ($($name:ident { $($field:ident: $kind:ty),* })*) => {$(
        #[derive(Serialize)]
        pub struct $name { $($field: $kind),* }

        impl From<model::$name> for $name {
            fn from(value: model::$name) -> Self {
                Self { $($field: value.$field),* }
            }
        }
    )*};
}

records! {
    Tokens { input: u64, output: u64, cache_read: u64, cache_write: u64 }
    ContextUse { used: u64, window: Option<u64> }
    Drift { commits: usize, files: usize }
    ChangeSize { commits: usize, files: usize, insertions: usize, deletions: usize }
    Counts { staged: usize, unstaged: usize, untracked: usize, conflicted: usize, unverified: usize }
}
