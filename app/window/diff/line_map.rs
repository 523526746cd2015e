//! Where the lines of a text went when it was edited.

use gix_imara_diff::{Algorithm, Diff, Hunk, InternedInput};
use repobs_core::FileText;

/// The default is that of a text which stayed the same.
#[derive(Clone, Default)]
pub struct LineMap(Vec<Hunk>);

impl LineMap {
    pub fn between(earlier: &FileText, later: &FileText) -> Self {
        if earlier.bytes() == later.bytes() {
            return Self::default();
        }
        let mut input = InternedInput::default();
        input.update_before((0..earlier.line_count()).map(|line| earlier.raw_line(line)));
        input.update_after((0..later.line_count()).map(|line| later.raw_line(line)));
        Self(Diff::compute(Algorithm::Myers, &input).hunks().collect())
    }

    /// A line that was rewritten or removed goes to what took its place.
    pub fn later(&self, line: u32) -> u32 {
        let passed = self.0.partition_point(|edit| edit.before.start <= line);
        let Some(Hunk { before, after }) = self.0[..passed].last() else { return line };
        if line < before.end {
            (after.start + line - before.start).min(after.end.saturating_sub(1).max(after.start))
        } else {
            after.end + (line - before.end)
        }
    }

    /// The lines that were written, and those that now follow where others were removed.
    pub fn edited(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|Hunk { after, .. }| after.start..after.end.max(after.start + 1))
    }

    /// None for a line that is new.
    pub fn earlier(&self, line: u32) -> Option<u32> {
        let passed = self.0.partition_point(|edit| edit.after.start <= line);
        let Some(Hunk { before, after }) = self.0[..passed].last() else { return Some(line) };
        Some(before.end + line.checked_sub(after.end)?)
    }
}
