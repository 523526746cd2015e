//! What is kept with a rollout's summary about its last turn, its lock and its name.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// What is known of the last turn alone.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct LastTurn {
    /// A digest of its id.
    pub mark: u64,
    /// When it asked a question that does not hold it up.
    pub asked_at: Option<Timestamp>,
    pub has_compacted: bool,
    /// It holds a prompt or names its trigger, so it is more than a compaction.
    pub has_cause: bool,
    pub has_plan: bool,
}

/// What was seen of the lock since an open turn's last record. A leftover lock file that is
/// taken again keeps its old time, so nothing else tells that the turn was cut off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Hold {
    #[default]
    Unbroken,
    Dropped,
    RetakenAt(Timestamp),
}

/// The judgement of a name, kept with the thread's oldest file so that no head is read twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct VettedName {
    pub digest: u64,
    /// How many first prompts it was compared with. A further one reopens the question.
    pub prompts: usize,
    pub verdict: Verdict,
}

/// Worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Verdict {
    Safe,
    /// The prompt is out of reach, or a damaged line may have been it.
    Doubtful,
    Prompt,
}
