//! Flags, which point at the places in a change that a reviewer must not skim.

use std::collections::BTreeSet;

use super::LineKind;

/// The kinds of flag, from the most serious to the least.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
pub enum FlagKind {
    Secret,
    ConflictMarker,
    HiddenText,
    TestRemoved,
    TestSkipped,
    Automation,
    AgentRules,
    Dependency,
}

/// The kinds of flag that the user has turned off for a repository.
pub type MutedFlags = BTreeSet<FlagKind>;

/// One place in a change that a fixed rule picked out for the reviewer to look at. It does not
/// claim that anything is wrong there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    pub kind: FlagKind,
    pub path: String,
    /// The flagged line, which is added or deleted, numbered from zero on its own side. None for a
    /// flag on the whole file.
    pub line: Option<(LineKind, u32)>,
    /// Why the place was flagged, as one sentence without its full stop. It never repeats any of
    /// the file's text.
    pub reason: &'static str,
    /// Whether the user has seen the flagged line, or the file for a flag on the whole file.
    pub is_seen: bool,
}
