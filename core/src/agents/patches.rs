//! Cuts the unified diffs that agents log into their files and hunks.

/// One file's part of a diff in Git's format.
pub(super) struct FilePatch<'a> {
    /// The file's path before the change and, in the next field, after it, as the header spells
    /// them. A created file has no old path, and a deleted file no new one.
    pub old: Option<&'a str>,
    pub new: Option<&'a str>,
    pub hunks: &'a str,
}

/// Lists the files of a diff in Git's format.
pub(super) fn files_of(diff: &str) -> impl Iterator<Item = FilePatch<'_>> {
    const START: &str = "diff --git ";
    let is_line_start = |at: &usize| *at == 0 || diff[..*at].ends_with('\n');
    let starts = diff.match_indices(START).map(|(at, _)| at).filter(is_line_start);
    let starts: Vec<_> = starts.chain([diff.len()]).collect();
    (1..starts.len()).map(move |next| {
        let part = &diff[starts[next - 1]..starts[next]];
        let hunks = hunks_of(part);
        let header = &part[..part.len() - hunks.len()];
        let path = |mark| {
            header.lines().find_map(|line| line.strip_prefix(mark)).filter(|it| *it != "dev/null")
        };
        FilePatch { old: path("--- a/"), new: path("+++ b/"), hunks }
    })
}

/// Returns one file's diff without its header.
pub(super) fn hunks_of(diff: &str) -> &str {
    if diff.starts_with("@@") { diff } else { diff.find("\n@@").map_or("", |at| &diff[at + 1..]) }
}

/// Returns the lines of the hunks that begin with `sign`, without it. For a created or a deleted
/// file, that is its whole content.
pub(super) fn lines_with(sign: char, hunks: &str) -> String {
    hunks.split_inclusive('\n').filter_map(|line| line.strip_prefix(sign)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_changed_line_that_looks_like_a_header_starts_no_file() {
        let diff = "\ndiff --git a/x b/y\n--- a/x\n+++ b/y\n@@ -1 +1 @@\n--- a/z\n+diff --git a/z b/z\n\
                    diff --git a/n b/n\n--- a/dev/null\n+++ b/n\n@@ -1,0 +1,1 @@\n+new\n";
        let files: Vec<_> =
            files_of(diff).map(|it| (it.old, it.new, lines_with('+', it.hunks))).collect();
        let moved = (Some("x"), Some("y"), "diff --git a/z b/z\n".into());
        assert_eq!(files, [moved, (None, Some("n"), "new\n".into())]);
    }
}
