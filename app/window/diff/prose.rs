//! Replaces the rows of a Markdown file's lines with rows for its rendered blocks.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use repobs_core::{Preview, ProseBlock};

use super::rows::{Layout, Line, Row, RowKind, Side};
use super::scroll::{LINE_HEIGHT, Position};
use super::section::FileSection;
use super::state::DiffPane;
use super::word_diff::{MAX_BYTES, WordMarks, changed_words};

/// The approximate number of bytes in a line of rendered Markdown, which is used to estimate the
/// height of a block that has not been drawn yet.
const BYTES_PER_LINE: usize = 110;

/// A rendered block of Markdown.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Prose {
    pub side: Side,
    /// The block's index among the Markdown blocks of its `side`.
    pub block: usize,
    /// The index in [`Layout::prose_runs`] of the run that holds this block, or none if the block
    /// is unchanged.
    pub run: Option<usize>,
    pub is_unseen: bool,
}

/// Consecutive changed blocks of Markdown, by their indexes on the old and the new side.
#[derive(Default)]
pub struct ProseRun {
    blocks: [Vec<usize>; 2],
    words: OnceLock<[WordMarks; 2]>,
}

/// A block's text as one string, with a tab between the cells of a table.
pub fn plain_text(block: &ProseBlock) -> String {
    let cells = block.cells.iter().map(|cell| cell.iter().map(|span| &*span.text).collect());
    cells.collect::<Vec<String>>().join("\t")
}

impl FileSection {
    pub fn is_markdown(&self) -> bool {
        matches!(self.preview.as_deref(), Some(Preview::Markdown(_)))
    }

    /// Whether the file is shown as rendered Markdown. A flagged file is shown as source by
    /// default, because rendering may hide what was flagged.
    pub fn is_rendered(&self) -> bool {
        let by_default = self.preferences.renders_markdown && self.flags.is_empty();
        self.is_markdown() && self.folds.shows_source.map_or(by_default, |shows| !shows)
    }

    pub fn prose_blocks(&self, side: Side) -> &[ProseBlock] {
        match self.preview.as_deref() {
            Some(Preview::Markdown(sides)) => &sides[side as usize],
            _ => &[],
        }
    }

    fn prose_block_at(&self, line: Line) -> Option<(Side, usize)> {
        let blocks = self.prose_blocks(line.side);
        let index = blocks.partition_point(|block| block.lines.end <= line.index);
        blocks.get(index).filter(|it| it.lines.contains(&line.index)).map(|_| (line.side, index))
    }

    pub fn prose_height(&self, Prose { side, block, .. }: Prose) -> f32 {
        self.prose_heights.get(&(side, block)).copied().unwrap_or_else(|| {
            let spans = self.prose_blocks(side)[block].cells.iter().flatten();
            let bytes: usize = spans.map(|span| span.text.len()).sum();
            (1.5 + (bytes / BYTES_PER_LINE) as f32) * LINE_HEIGHT
        })
    }

    /// The bytes of a block's [`plain_text`] that differ from the block that it replaced or became.
    pub fn changed_prose(&self, Prose { side, block, run, .. }: Prose) -> &[Range<usize>] {
        let Some(run) = run.map(|run| &self.layout().prose_runs[run]) else { return &[] };
        let words = run.words.get_or_init(|| {
            let [old, new] = [Side::Old, Side::New].map(|side| -> Vec<_> {
                let blocks = run.blocks[side as usize].iter();
                blocks.map(|block| plain_text(&self.prose_blocks(side)[*block])).collect()
            });
            let is_comparable =
                |texts: &[String]| (1..=MAX_BYTES).contains(&texts.iter().map(String::len).sum());
            if is_comparable(&old) && is_comparable(&new) {
                changed_words(&old, &new)
            } else {
                Default::default()
            }
        });
        let place = run.blocks[side as usize].iter().position(|own| *own == block);
        place.and_then(|place| words[side as usize].get(place)).map_or(&[], Vec::as_slice)
    }
}

impl Layout {
    /// Replaces the rows from index `from` on with rows for their rendered Markdown blocks. A line
    /// that is in no block keeps its row, unless it is blank.
    pub(super) fn render_rows(&mut self, section: &FileSection, from: usize) {
        let rows = self.rows.split_off(from);
        let blocks_of = |row: &Row| {
            let lines = row.code().into_iter().flat_map(|code| code.lines());
            lines.map(|line| section.prose_block_at(line)).collect::<Vec<_>>()
        };
        let (mut changed, mut unseen) = (HashSet::new(), HashSet::new());
        for row in rows.iter().filter(|row| row.is_changed()) {
            changed.extend(blocks_of(row).into_iter().flatten());
            unseen.extend(blocks_of(row).into_iter().flatten().filter(|_| row.is_unseen()));
        }
        // If two blocks share an unchanged line and one of them has changed, both count as changed.
        for blocks in rows.iter().map(blocks_of) {
            if blocks.iter().flatten().any(|block| changed.contains(block)) {
                changed.extend(blocks.into_iter().flatten());
            }
        }

        let mut added = HashSet::new();
        for row in &rows {
            let blocks = blocks_of(row);
            if blocks.last().is_none_or(Option::is_none) {
                let is_blank =
                    |line: Line| section.line_text(line.side, line.index).trim_ascii().is_empty();
                // A changed blank line shows only where it is all that changed.
                let is_needless = row.has(is_blank) && !(row.is_changed() && changed.is_empty());
                self.rows.extend((!is_needless).then(|| row.clone()));
                continue;
            }
            for key @ (side, block) in blocks.into_iter().flatten() {
                let is_changed = changed.contains(&key);
                if (is_changed || side == Side::New) && added.insert(key) {
                    let run = is_changed.then(|| self.add_to_prose_run(side, block));
                    let prose = Prose { side, block, run, is_unseen: unseen.contains(&key) };
                    self.rows.push(Row { at: row.at, kind: RowKind::Prose(prose) });
                }
            }
        }
    }

    /// Adds a changed block to the run of the row above, or to a new run, and returns the run's
    /// index.
    fn add_to_prose_run(&mut self, side: Side, block: usize) -> usize {
        let above = self.rows.last().map(|row| &row.kind);
        if !matches!(above, Some(RowKind::Prose(Prose { run: Some(_), .. }))) {
            self.prose_runs.push(ProseRun::default());
        }
        let run = self.prose_runs.len() - 1;
        self.prose_runs[run].blocks[side as usize].push(block);
        run
    }
}

impl DiffPane {
    pub(super) fn measure_prose(&mut self, position: Position, height: f32) {
        if let Some(&Row { kind: RowKind::Prose(Prose { side, block, .. }), .. }) =
            self.row(position)
        {
            let held = self.row_to_hold().or(self.placed(self.top));
            self.sections[position.file].prose_heights.insert((side, block), height);
            if let Some(held) = held {
                self.put(held.position, held.top);
            }
        }
    }

    pub(super) fn toggle_source(&mut self) {
        if self.section().is_some_and(FileSection::is_markdown) {
            self.change_file(self.cursor.file, |section| {
                section.folds.shows_source = Some(section.is_rendered());
            });
        }
    }
}
