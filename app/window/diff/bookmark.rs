//! Keeps the lines being read, the cursor and the selection in place while the rows change.

use repobs_core::CommentId;

use super::rows::{Row, RowKind, Side};
use super::scroll::{Placed, Position};
use super::section::Section;
use super::state::ReviewPane;

/// A row, named by what it shows.
struct Bookmark {
    path: String,
    /// For when the file is gone.
    file: usize,
    version: u32,
    at: u32,
    what: Marked,
}

enum Marked {
    Heading,
    Hunk(u32),
    Line(Side, u32),
    Comment(CommentId),
    Other,
}

impl ReviewPane {
    /// Every change to the sections goes through here.
    pub(super) fn rearrange(&mut self, change: impl FnOnce(&mut Self)) {
        let held = self.row_to_hold();
        self.rearrange_around(held, change);
    }

    pub(super) fn rearrange_around(
        &mut self,
        held: Option<Placed>,
        change: impl FnOnce(&mut Self),
    ) {
        let anchor = self.bookmark(held.map_or(self.top, |held| held.position));
        let cursor = self.bookmark(self.cursor);
        let selection = self.selection.take();
        let ends = selection.map(|selection| selection.ends().map(|end| self.bookmark(end)));
        change(self);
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

    /// The cursor's line if it is in view, or else the first line that is.
    fn row_to_hold(&self) -> Option<Placed> {
        let rows = self.rows_in_view();
        let is_read = |row: &&Placed| {
            let kind = self.row(row.position).map(|row| &row.kind);
            matches!(kind, Some(RowKind::Code(_) | RowKind::Comment(_)))
        };
        let cursor = rows.iter().find(|row| row.position == self.cursor);
        let first_line = rows.iter().filter(|row| row.position >= self.cursor).find(is_read);
        first_line.or(cursor).or(rows.first()).copied()
    }

    fn bookmark(&self, position: Position) -> Option<Bookmark> {
        let (row, section) = (self.row(position)?, &self.sections[position.file]);
        let what = match row.kind {
            RowKind::File | RowKind::Note(_) => Marked::Heading,
            RowKind::Break { hunk: Some(hunk), .. } => {
                Marked::Hunk(section.hunks()[hunk].new.start as u32)
            }
            RowKind::Code(code) => {
                let line = code.new.or(code.old)?;
                Marked::Line(line.side, line.index)
            }
            RowKind::Comment(index) => Marked::Comment(section.comments[index].id()),
            RowKind::Break { .. } | RowKind::SeenRows(_) => Marked::Other,
        };
        let (path, version) = (section.path.clone(), section.version);
        Some(Bookmark { path, file: position.file, version, at: row.at, what })
    }

    fn find(&self, bookmark: Option<&Bookmark>) -> Position {
        let Some(bookmark) = bookmark else { return Position::default() };
        let was_it = |section: &Section| {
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

impl Section {
    fn row_for(&self, bookmark: &Bookmark) -> usize {
        let layout = self.layout();
        let now = |side: Side, line| match bookmark.version == self.version {
            true => line,
            false => self.moves[side as usize].later(line),
        };
        let exact = match bookmark.what {
            Marked::Heading => Some(0),
            Marked::Hunk(start) => {
                let hunk = layout.hunk_at(layout.row_of(now(Side::New, start)));
                hunk.map(|hunk| layout.hunks[hunk].start)
            }
            Marked::Line(side, line) => self.row_showing(side, now(side, line)),
            Marked::Comment(id) => self.row_of_comment(id),
            Marked::Other => None,
        };
        exact.unwrap_or_else(|| layout.row_of(now(Side::New, bookmark.at)))
    }

    pub(super) fn row_showing(&self, side: Side, index: u32) -> Option<usize> {
        let mut rows = self.layout().rows.iter();
        rows.position(|row| row.has(|line| (line.side, line.index) == (side, index)))
    }

    pub(super) fn row_of_comment(&self, id: CommentId) -> Option<usize> {
        let index = self.comments.iter().position(|comment| comment.id() == id)?;
        self.layout().comments.get(index).copied()
    }
}
