//! The fixed rules that flag the places in a change which a reviewer must not skim.
//!
//! Each file is first read alone, which gives its [`Finding`]s. The findings of all the files are
//! then compared, because what is deleted in one place and added in another has only moved.

mod lines;
mod manifests;
mod paths;
#[cfg(test)]
mod tests;

use foldhash::HashMap;

use super::FileDelta;
use crate::model::{DiffLine, Flag, FlagKind, LineKind};

/// The most flags of one kind that a file gets. More would only bury those of other files.
const MAX_PER_KIND: usize = 20;

/// Something in one file's change that raises a flag, or that cancels one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Finding {
    kind: FlagKind,
    /// Whether this finding cancels another of the same kind and key, instead of raising a flag.
    /// For example, a deleted secret cancels the same secret added elsewhere.
    cancels: bool,
    /// A hash of the text that was found, by which the same text is recognised in another place.
    key: u64,
    line: Option<(LineKind, u32)>,
    reason: &'static str,
    is_seen: bool,
}

impl Finding {
    fn new(kind: FlagKind, reason: &'static str) -> Self {
        Self { kind, cancels: false, key: 0, line: None, reason, is_seen: false }
    }

    pub fn is_secret(&self) -> bool {
        self.kind == FlagKind::Secret && !self.cancels
    }

    /// The changed line that the finding is about, or None if it has no particular line.
    pub fn diff_line(&self) -> Option<DiffLine> {
        let (kind, line) = self.line?;
        let on = |side| (kind == side).then_some(line);
        Some(DiffLine { kind, old: on(LineKind::Deleted), new: on(LineKind::Added), seen: None })
    }

    pub fn seen(self, is_seen: bool) -> Self {
        Self { is_seen, ..self }
    }

    /// The finding for a secret that is in a commit, although the working file no longer has it.
    pub fn committed_only(self) -> Self {
        Self {
            line: None,
            reason: "A commit holds a secret that the working file no longer has",
            ..self
        }
    }
}

/// A changed file's paths, and whether the file is new.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FileFacts<'a> {
    pub path: &'a str,
    pub old_path: Option<&'a str>,
    pub is_added: bool,
}

/// Applies all the rules to one file's change, and returns what they find.
pub(crate) fn findings(file: FileFacts, delta: FileDelta) -> Vec<Finding> {
    let mut found = Vec::from_iter(paths::finding(file));
    lines::find(file, delta, &mut found);
    manifests::find(file.path, delta, &mut found);
    found
}

/// Turns the findings of all the files into flags, leaving out those that other findings cancel.
/// `files` must be sorted by path.
pub(crate) fn flags<'a>(
    files: impl Iterator<Item = (&'a str, &'a [Finding])> + Clone,
) -> Vec<Flag> {
    let all = || files.clone().flat_map(|(_, findings)| findings);
    let mut cancelling = HashMap::<_, usize>::default();
    for finding in all().filter(|finding| finding.cancels) {
        *cancelling.entry((finding.kind, finding.key)).or_default() += 1;
    }
    // A test that is added makes up for one that is deleted, since it may be the same, renamed.
    let lost_tests = |findings: &mut dyn Iterator<Item = &Finding>| -> isize {
        findings
            .filter(|it| it.kind == FlagKind::TestRemoved)
            .map(|it| if it.cancels { -1 } else { 1 })
            .sum()
    };
    let has_fewer_tests = lost_tests(&mut all()) > 0;

    let mut flags = Vec::new();
    for (path, findings) in files.clone() {
        let (first, loses_tests) =
            (flags.len(), has_fewer_tests && lost_tests(&mut findings.iter()) > 0);
        let mut counts = HashMap::<_, usize>::default();
        for &Finding { kind, key, line, reason, is_seen, .. } in
            findings.iter().filter(|it| !it.cancels)
        {
            if let Some(left @ 1..) = cancelling.get_mut(&(kind, key)) {
                *left -= 1;
            } else if kind != FlagKind::TestRemoved || loses_tests {
                // Seen and unseen flags are counted separately, so that seen ones cannot use up the
                // limit and hide an unseen one.
                let count = counts.entry((kind, is_seen)).or_default();
                *count += 1;
                if *count <= MAX_PER_KIND {
                    flags.push(Flag { kind, path: path.to_owned(), line, reason, is_seen });
                }
            }
        }
        flags[first..].sort_by_key(|flag| flag.line.map(|(_, line)| line));
    }
    flags
}
