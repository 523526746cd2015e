//! Applies the rules for flags to one file, and notes which of the findings the user has seen.

use std::sync::Arc;

use gix::bstr::BStr;

use super::committed::CommittedOnly;
use super::comparison::FileComparison;
use crate::git::display_path;
use crate::model::{DiffLine, Mark};
use crate::review::flags::{FileFacts, Finding, findings};
use crate::review::line_map::LineMap;

/// What the rules for flags found in one file, or None if they found nothing, as in nearly all
/// files.
pub(super) type Findings = Option<Arc<[Finding]>>;

/// Applies the rules for flags to one file's comparison. `is_seen` tells whether a finding was
/// seen: it is given the finding's line, or None if the finding is about the whole file.
pub(super) fn of_file(
    path: &BStr,
    file: &FileComparison,
    is_seen: impl Fn(Option<DiffLine>) -> bool,
) -> Vec<Finding> {
    let (path, old_path) =
        (display_path(path), file.old_path.as_ref().map(|path| display_path(path.as_ref())));
    let facts =
        FileFacts { path: &path, old_path: old_path.as_deref(), is_added: file.modes[0].is_none() };
    findings(facts, file.delta()).into_iter().map(|it| it.seen(is_seen(it.diff_line()))).collect()
}

/// Finds the secrets that a merge would bring in, although the working file no longer has them.
pub(super) fn of_committed(path: &BStr, committed: &CommittedOnly) -> Vec<Finding> {
    let places = LineMap::new(committed.change.delta(), committed.change.delta());
    let is_lacking = |finding: &Finding| match finding.diff_line() {
        Some(line) => places.place_of(&line).is_some_and(|place| committed.lacks(place)),
        None => committed.lacks_metadata,
    };
    let all = of_file(path, &committed.change, |line| {
        is_seen_in(&committed.mark, &places, line, committed.is_seen())
    });
    all.into_iter()
        .filter(|it| it.is_secret() && is_lacking(it))
        .map(Finding::committed_only)
        .collect()
}

/// Whether `mark` has `line` as seen. If no line is given, or the marked change does not have the
/// line, the answer is `is_file_seen`.
pub(super) fn is_seen_in(
    mark: &Mark,
    places: &LineMap,
    line: Option<DiffLine>,
    is_file_seen: bool,
) -> bool {
    line.and_then(|line| places.place_of(&line))
        .map_or(is_file_seen, |place| mark.seen[place as usize])
}

pub(super) fn shared(findings: Vec<Finding>) -> Findings {
    (!findings.is_empty()).then(|| findings.into())
}
