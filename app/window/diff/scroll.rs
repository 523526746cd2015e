//! Scrolls the diff, and works out which rows are on the screen.

use repobs_core::{CommentId, Preview};

use super::rows::{Row, RowKind, Side};
use super::section::FileSection;
use super::state::DiffPane;

pub const LINE_HEIGHT: f32 = 18.0;
pub const FILE_HEIGHT: f32 = 32.0;
const BREAK_HEIGHT: f32 = 26.0;
const NOTE_HEIGHT: f32 = 36.0;
const PACKAGE_HEIGHT: f32 = 22.0;
/// The greatest height of an image in the diff, not counting `CAPTION_HEIGHT`.
pub const IMAGE_HEIGHT: f32 = 260.0;
pub const CAPTION_HEIGHT: f32 = 44.0;
/// The height of the summary that is shown under the last row.
pub const END_HEIGHT: f32 = 112.0;

/// A row of the diff, as the index of its file and its index among that file's rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub file: usize,
    pub row: usize,
}

/// The position and size of the screen area in which the diff's rows are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewport {
    /// The distance from the top of the window to the top of the viewport.
    pub top: f32,
    pub height: f32,
    /// How many characters of code fit across the viewport.
    pub cells: usize,
    /// Whether rows have been drawn in the viewport, and so must stay still on the screen when the
    /// layout changes.
    pub has_rows: bool,
}

/// A visible row of the diff. `top` and `bottom` are measured from the top of the view.
#[derive(Clone, Copy)]
pub struct PlacedRow {
    pub position: Position,
    pub top: f32,
    pub bottom: f32,
}

impl DiffPane {
    pub fn row(&self, Position { file, row }: Position) -> Option<&Row> {
        self.sections.get(file)?.layout().rows.get(row)
    }

    pub(super) fn after(&self, Position { file, row }: Position) -> Option<Position> {
        let next = [Position { file, row: row + 1 }, Position { file: file + 1, row: 0 }];
        next.into_iter().find(|next| self.row(*next).is_some())
    }

    pub(super) fn before(&self, Position { file, row }: Position) -> Option<Position> {
        match row.checked_sub(1) {
            Some(row) => Some(Position { file, row }),
            None => self.last_of(file.checked_sub(1)?),
        }
    }

    pub(super) fn last_of(&self, file: usize) -> Option<Position> {
        Some(Position { file, row: self.sections.get(file)?.layout().rows.len() - 1 })
    }

    pub fn wrap_at(&self, file: usize) -> Option<usize> {
        self.preferences.wraps.then(|| self.sections[file].grid(self.viewport).columns)
    }

    fn height_of(&self, position: Position) -> f32 {
        let Some(row) = self.row(position) else { return 0.0 };
        let section = &self.sections[position.file];
        match row.kind {
            RowKind::File => FILE_HEIGHT,
            RowKind::Note(_) => NOTE_HEIGHT,
            RowKind::Break { .. } | RowKind::SeenRows(_) | RowKind::Fold(_) => BREAK_HEIGHT,
            RowKind::Prose(prose) => section.prose_height(prose),
            RowKind::Package(_) | RowKind::MorePackages(_) => PACKAGE_HEIGHT,
            RowKind::Images => {
                let tallest = match section.preview.as_deref() {
                    Some(Preview::Images(sides)) => {
                        sides.iter().flatten().flatten().map(|it| it.full_size[1]).max()
                    }
                    _ => Some(u32::MAX),
                };
                (tallest.unwrap_or(0) as f32).min(IMAGE_HEIGHT) + CAPTION_HEIGHT
            }
            RowKind::Comment(index) => self.comment_height(section.comments[index].id()),
            RowKind::Code(code) => {
                let lines = section.sides().iter().filter_map(|side| section.line_on(code, *side));
                let wrap_at = self.wrap_at(position.file);
                let segments = lines.map(|line| section.shown(line).segments(wrap_at).len()).max();
                segments.unwrap_or(1) as f32 * LINE_HEIGHT
            }
        }
    }

    pub fn rows_in_view(&self) -> Vec<PlacedRow> {
        let (mut rows, mut top) = (Vec::new(), -self.scrolled_off);
        let mut next = self.row(self.top).map(|_| self.top);
        while let Some(position) = next.filter(|_| top < self.viewport.height) {
            let bottom = top + self.height_of(position);
            rows.push(PlacedRow { position, top, bottom });
            top = bottom;
            next = self.after(position);
        }
        rows
    }

    pub(super) fn placed(&self, position: Position) -> Option<PlacedRow> {
        self.rows_in_view().into_iter().find(|row| row.position == position)
    }

    /// The rows that are fully visible: not cut by the edge of the view, and not covered by the
    /// file heading that sticks to the top.
    pub(super) fn rows_in_full_view(&self) -> Vec<PlacedRow> {
        let mut rows = self.rows_in_view();
        rows.retain(|row| row.top >= clearance(row.position) && row.bottom <= self.viewport.height);
        rows
    }

    pub(super) fn is_in_full_view(&self, position: Position) -> bool {
        self.rows_in_full_view().iter().any(|row| row.position == position)
    }

    /// Scrolls so that the row at `position` begins `top` below the top of the view, or as near to
    /// that as the rows above it allow.
    pub(super) fn put(&mut self, position: Position, top: f32) {
        self.top = position;
        self.scrolled_off = -top;
        while self.scrolled_off < 0.0 {
            match self.before(self.top) {
                Some(above) => {
                    self.scrolled_off += self.height_of(above);
                    self.top = above;
                }
                None => self.scrolled_off = 0.0,
            }
        }
        while self.scrolled_off >= self.height_of(self.top) {
            let Some(below) = self.after(self.top) else {
                self.scrolled_off = 0.0;
                return;
            };
            self.scrolled_off -= self.height_of(self.top);
            self.top = below;
        }
    }

    /// The height of the empty space under the summary at the end of the diff.
    fn space_at_end(&self) -> f32 {
        let bottom = self.rows_in_view().last().map_or(0.0, |last| last.bottom);
        (self.viewport.height - bottom - END_HEIGHT).max(0.0)
    }

    /// Scrolls so that the row at `position` begins `top` below the top of the view, but never past
    /// the end of the diff.
    pub(super) fn jump(&mut self, position: Position, top: f32) {
        self.put(position, top);
        self.put(self.top, self.space_at_end() - self.scrolled_off);
    }

    /// Scrolls down by `down`, without going past the end. Empty space that a change to the files
    /// has left at the end is kept, because removing it would make the view jump.
    pub(super) fn scroll(&mut self, down: f32) {
        let space_at_end = self.space_at_end();
        self.put(self.top, -self.scrolled_off - down);
        self.put(self.top, (self.space_at_end() - space_at_end).max(0.0) - self.scrolled_off);
    }

    /// Scrolls just far enough to show the row at `position`.
    pub(super) fn bring_into_view(&mut self, position: Position) {
        if self.is_in_full_view(position) {
            return;
        }
        let is_above = position <= self.top
            || self.placed(position).is_some_and(|row| row.top < clearance(position));
        let at_bottom = self.viewport.height - self.height_of(position) - LINE_HEIGHT;
        self.jump(position, if is_above { 0.0 } else { at_bottom }.max(clearance(position)));
    }

    /// Scrolls a row to a third of the way down the view, unless it is already fully visible.
    pub(super) fn scroll_into_context(&mut self, position: Position) {
        if !self.is_in_full_view(position) {
            self.jump(position, self.viewport.height / 3.0);
        }
    }

    pub(super) fn page(&self) -> f32 {
        (self.viewport.height - FILE_HEIGHT - 3.0 * LINE_HEIGHT).max(LINE_HEIGHT)
    }

    /// Scrolls by `down`, and then a little further if the file's heading would cut the first line.
    pub(super) fn scroll_by_page(&mut self, down: f32) {
        self.scroll(down);
        let first = self.rows_in_full_view().into_iter().find(|row| row.position.row > 0);
        if let Some(first) =
            first.filter(|first| first.position.file == self.top.file && self.top.row > 0)
        {
            self.scroll((first.top - FILE_HEIGHT) % LINE_HEIGHT);
        }
    }

    /// Moves the cursor into view after scrolling, so that no key acts on something out of sight.
    pub(super) fn keep_cursor_in_view(&mut self) {
        let rows = self.rows_in_full_view();
        self.cursor = match (rows.first(), rows.last()) {
            (Some(first), Some(last)) => self.cursor.clamp(first.position, last.position),
            _ => self.top,
        };
    }

    /// The scroll bar's position and length: the fractions of all rows that are above the view and
    /// in it.
    pub fn extent(&self, rows_in_view: usize) -> (f32, f32) {
        let rows = |files: &[FileSection]| files.iter().map(|it| it.row_estimate()).sum::<usize>();
        let all = rows(&self.sections).max(1) as f32;
        let above = rows(&self.sections[..self.top.file.min(self.sections.len())]) + self.top.row;
        (above as f32 / all, rows_in_view as f32 / all)
    }

    pub(super) fn scroll_to(&mut self, share: f32) {
        let all: usize = self.sections.iter().map(|section| section.row_estimate()).sum();
        let mut row = ((all as f32 * share) as usize).min(all.saturating_sub(1));
        for file in 0..self.sections.len() {
            match row.checked_sub(self.sections[file].row_estimate()) {
                Some(rest) => row = rest,
                None => {
                    let row = row.min(self.sections[file].layout().rows.len() - 1);
                    return self.jump(Position { file, row }, 0.0);
                }
            }
        }
    }

    /// Scrolls sideways by `cells`, but no further than the end of the longest line in view.
    pub(super) fn pan_by(&mut self, cells: f32) {
        let mut max = 0;
        for PlacedRow { position, .. } in self.rows_in_view() {
            let section = &self.sections[position.file];
            for line in self.row(position).and_then(Row::code).into_iter().flat_map(|it| it.lines())
            {
                let width = section.shown(line).cell_of(usize::MAX);
                max = max.max(width.saturating_sub(section.grid(self.viewport).columns));
            }
        }
        let max = if self.preferences.wraps { 0.0 } else { self.pan.max(max as f32) };
        self.pan = (self.pan + cells).clamp(0.0, max);
    }

    /// Applies `change` to the sections while the row that the user is reading stays still on the
    /// screen. Every change to the sections must be made this way.
    pub(super) fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let held = self.row_to_hold();
        self.rearrange_around(held, change);
    }

    pub(super) fn rearrange_around(
        &mut self,
        held: Option<PlacedRow>,
        change: impl FnOnce(&mut Self),
    ) {
        let anchor = self.bookmark(held.map_or(self.top, |held| held.position));
        let cursor = self.bookmark(self.cursor);
        let selection = self.selection.take();
        let ends = selection.map(|selection| selection.ends().map(|end| self.bookmark(end)));
        change(self);
        self.file_list.forget_rows();
        self.cursor = self.find(cursor.as_ref());
        self.put(self.find(anchor.as_ref()), held.map_or(0.0, |held| held.top));
        if let (Some(selection), Some(ends)) = (selection, ends) {
            let ends = ends.map(|end| self.find(end.as_ref()));
            let has_code = |end: &Position| self.row(*end).and_then(Row::code).is_some();
            self.selection = ends.iter().any(has_code).then(|| selection.moved_to(ends)).flatten();
        }
        if self.viewport.has_rows && self.placed(self.cursor).is_none() {
            self.keep_cursor_in_view();
        }
    }

    /// The row to keep still while the sections change: the first visible row of content at or
    /// after the cursor, or else the cursor's row, or else the top row.
    pub(super) fn row_to_hold(&self) -> Option<PlacedRow> {
        let rows = self.rows_in_view();
        let is_read = |row: &&PlacedRow| {
            let kind = self.row(row.position).map(|row| &row.kind);
            matches!(
                kind,
                Some(RowKind::Code(_) | RowKind::Comment(_) | RowKind::Fold(_) | RowKind::Prose(_))
            )
        };
        let cursor = rows.iter().find(|row| row.position == self.cursor);
        let first_line = rows.iter().filter(|row| row.position >= self.cursor).find(is_read);
        first_line.or(cursor).or(rows.first()).copied()
    }

    fn bookmark(&self, position: Position) -> Option<Bookmark> {
        let (row, section) = (self.row(position)?, &self.sections[position.file]);
        let what = match row.kind {
            RowKind::File | RowKind::Note(_) => BookmarkTarget::Heading,
            RowKind::Package(_) | RowKind::MorePackages(_) | RowKind::Images => {
                BookmarkTarget::Preview(position.row)
            }
            RowKind::Fold(fold) => BookmarkTarget::Fold(fold.first.side, fold.first.index),
            RowKind::Prose(_) => {
                section.lines_behind(row).map(|(side, it)| BookmarkTarget::Line(side, it.start))?
            }
            RowKind::Break { hunk: Some(hunk), .. } => {
                BookmarkTarget::Hunk(section.hunks()[hunk].new.start as u32)
            }
            RowKind::Code(code) => {
                let line = code.new.or(code.old)?;
                BookmarkTarget::Line(line.side, line.index)
            }
            RowKind::Comment(index) => BookmarkTarget::Comment(section.comments[index].id()),
            RowKind::Break { .. } | RowKind::SeenRows(_) => BookmarkTarget::Other,
        };
        let (path, version) = (section.path.clone(), section.version);
        Some(Bookmark { path, file: position.file, version, at: row.at, what })
    }

    fn find(&self, bookmark: Option<&Bookmark>) -> Position {
        let Some(bookmark) = bookmark else { return Position::default() };
        let was_it = |section: &FileSection| {
            section.file.as_ref().is_some_and(|file| file.old_path.as_ref() == Some(&bookmark.path))
        };
        let file = self.file_at(&bookmark.path).or_else(|| self.sections.iter().position(was_it));
        match file {
            Some(file) => Position { file, row: self.sections[file].row_for(bookmark) },
            None => {
                Position { file: bookmark.file.min(self.sections.len().saturating_sub(1)), row: 0 }
            }
        }
    }

    pub(super) fn file_at(&self, path: &str) -> Option<usize> {
        self.sections.iter().position(|section| section.path == path)
    }
}

/// The room that a row must leave above it for its file's heading.
fn clearance(position: Position) -> f32 {
    if position.row == 0 { 0.0 } else { FILE_HEIGHT }
}

/// Identifies a row by its content, so that it can be found again after the layout changes.
struct Bookmark {
    path: String,
    /// The file's index, which is used if the file itself is gone.
    file: usize,
    version: u32,
    at: u32,
    what: BookmarkTarget,
}

/// The content of a bookmarked row, by which the row is found again.
enum BookmarkTarget {
    Heading,
    /// A row of a lock file's packages or of an image, by its index.
    Preview(usize),
    Hunk(u32),
    /// A fold, by its first line.
    Fold(Side, u32),
    Line(Side, u32),
    Comment(CommentId),
    Other,
}

impl FileSection {
    fn row_for(&self, bookmark: &Bookmark) -> usize {
        let layout = self.layout();
        let now = |side: Side, line| {
            if bookmark.version == self.version {
                line
            } else {
                self.moves[side as usize].later(line)
            }
        };
        let exact = match bookmark.what {
            BookmarkTarget::Heading => Some(0),
            BookmarkTarget::Hunk(start) => {
                let hunk = layout.hunk_at(layout.row_of(now(Side::New, start)));
                hunk.map(|hunk| layout.hunks[hunk].start)
            }
            BookmarkTarget::Preview(row) => Some(row.min(layout.rows.len() - 1)),
            BookmarkTarget::Fold(side, line) => self.row_covering(side, now(side, line)),
            BookmarkTarget::Line(side, line) => {
                let line = now(side, line);
                self.row_showing(side, line).or_else(|| self.row_covering(side, line))
            }
            BookmarkTarget::Comment(id) => self.row_of_comment(id),
            BookmarkTarget::Other => None,
        };
        exact.unwrap_or_else(|| layout.row_of(now(Side::New, bookmark.at)))
    }

    pub(super) fn row_showing(&self, side: Side, index: u32) -> Option<usize> {
        let mut rows = self.layout().rows.iter();
        rows.position(|row| row.has(|line| (line.side, line.index) == (side, index)))
    }

    /// The first row that shows a line or stands for it.
    pub(super) fn row_covering(&self, side: Side, index: u32) -> Option<usize> {
        self.layout().rows.iter().position(|row| match &row.kind {
            RowKind::Fold(fold) => self.lines_of(fold)[side as usize].contains(&index),
            RowKind::Prose(_) => {
                self.lines_behind(row).is_some_and(|it| it.0 == side && it.1.contains(&index))
            }
            _ => row.has(|line| (line.side, line.index) == (side, index)),
        })
    }

    pub(super) fn row_of_comment(&self, id: CommentId) -> Option<usize> {
        let index = self.comments.iter().position(|comment| comment.id() == id)?;
        self.layout().comments.get(index).copied()
    }
}
