//! What there is to draw of a line of code: its text, inks, changed words and place on the grid.

use std::borrow::Cow;
use std::ops::Range;

use repobs_core::{Changes, FileText};

use super::colours::Colours;
use super::glyphs::{ShownLine, spelled_out};
use super::rows::{Code, Line, Side};
use super::scroll::Viewport;
use super::section::Section;
use super::syntax::Ink;
use super::word_diff::{MAX_BYTES, changed_words};

/// The cells for the seen mark before the numbers, and for the sign after them.
pub const MARK_CELLS: usize = 1;
pub const SIGN_CELLS: usize = 2;
const FEWEST_COLUMNS: usize = 12;

/// How a file's rows, or each half of them, divide their width. All in cells.
#[derive(Clone, Copy)]
pub struct Grid {
    pub number: usize,
    pub gutter: usize,
    pub columns: usize,
}

impl Section {
    pub fn grid(&self, viewport: Viewport) -> Grid {
        let counts = [Side::Old, Side::New].map(|side| self.text(side).map(|it| it.line_count()));
        let most = counts.into_iter().flatten().max().unwrap_or(0);
        let number = most.max(100).ilog10() as usize + 2;
        let (numbers, cells) =
            if self.is_split() { (1, viewport.cells / 2) } else { (2, viewport.cells) };
        let gutter = MARK_CELLS + numbers * number + SIGN_CELLS;
        Grid { number, gutter, columns: cells.saturating_sub(gutter + 1).max(FEWEST_COLUMNS) }
    }

    /// A unified row shows one line, whichever side is asked for.
    pub fn line_on(&self, code: Code, side: Side) -> Option<Line> {
        match (self.is_split(), side) {
            (false, _) => code.new.or(code.old),
            (true, Side::Old) => code.old,
            (true, Side::New) => code.new,
        }
    }

    pub(super) fn line_text(&self, side: Side, index: u32) -> Cow<'_, str> {
        self.text(side).map_or("".into(), |text| text.line(index as usize))
    }

    pub fn shown(&self, line: Line) -> ShownLine<'_> {
        let raw = self.text(line.side).map_or(&[][..], |text| text.raw_line(line.index as usize));
        // Only a line of context can be this long.
        if raw.len() > Changes::LINE_BYTES + "\r\n".len() {
            let text = String::from_utf8_lossy(&raw[..Changes::LINE_BYTES]);
            return ShownLine { text, ending: Some("cut") };
        }
        let ending = line.run.and_then(|_| self.odd_ending(raw));
        ShownLine { text: self.line_text(line.side, line.index), ending }
    }

    /// An ending is named where it is missing, or is not how both versions of the file begin.
    fn odd_ending(&self, line: &[u8]) -> Option<&'static str> {
        let ending = |line: &[u8]| match line {
            [.., b'\r', b'\n'] => Some("CRLF"),
            [.., b'\n'] => Some("LF"),
            _ => None,
        };
        let Some(own) = ending(line) else { return Some("no EOL") };
        let usual = [Side::Old, Side::New].map(|side| ending(self.text(side)?.raw_line(0)));
        usual.into_iter().flatten().any(|usual| usual != own).then_some(own)
    }

    /// The inks that are known, and whether better ones are on their way.
    pub fn inks(&self, line: Line) -> (&[(usize, Ink)], bool) {
        let (side, index) = (line.side as usize, line.index as usize);
        let Some(text) = self.text(line.side) else { return (&[], false) };
        let colours =
            self.colours[side].get_or_init(|| Colours::new(self.file_path(), text.clone()));
        let is_to_come = colours.want(index);
        let earlier = || {
            let index = self.moves[side].earlier(line.index)?;
            self.earlier_colours[side].as_ref()?.known(index as usize)
        };
        (colours.known(index).or_else(earlier).unwrap_or(&[]), is_to_come)
    }

    pub fn changed_words(&self, line: Line) -> Vec<Range<usize>> {
        let (Some(run), Some(diff)) = (line.run, &self.diff) else { return Vec::new() };
        let (run, side) = (&self.layout().runs[run as usize], line.side as usize);
        let within = line.index - run.lines[side].start;
        let compare = |[old, new]: [Range<u32>; 2]| {
            Some(changed_words(&short_text(&diff.old, old)?, &short_text(&diff.new, new)?))
        };
        let together = run.words.get_or_init(|| compare(run.lines.clone()).unwrap_or_default());
        if let Some(marks) = together[side].get(within as usize) {
            return marks.clone();
        }
        // A run too long to compare as a whole is compared line by line.
        let pair = run.lines.clone().map(|it| it.start + within..it.end.min(it.start + within + 1));
        compare(pair).map_or_else(Vec::new, |marks| marks[side].concat())
    }

    /// The line that opens the function or type which a hunk is in, judged by indentation.
    pub fn hunk_title(&self, hunk: usize) -> Option<String> {
        const REACH: usize = 300;
        const NO_TITLES: &str = "if else elif for foreach while loop do match switch case try catch \
                                 except finally with using return let where";
        let (text, hunk) = (self.text(Side::New)?, &self.hunks()[hunk]);
        let indent_of = |line: &[u8]| line.len() - line.trim_ascii_start().len();
        let changed = hunk.lines.iter().skip_while(|line| line.old.and(line.new).is_some());
        let mut changed = changed.filter_map(|line| Some(text.raw_line(line.new? as usize)));
        let mut indent = indent_of(changed.find(|line| !line.trim_ascii().is_empty())?);
        for index in (0..hunk.new.start + 3).rev().take(REACH) {
            let line = text.raw_line(index);
            let mut words = line.trim_ascii().split(|byte| !byte.is_ascii_alphabetic());
            let word = words.next().unwrap_or_default();
            if word.is_empty() || indent_of(line) >= indent {
                continue;
            }
            indent = indent_of(line);
            if !NO_TITLES.split(' ').any(|keyword| keyword.as_bytes() == word) {
                let title = String::from_utf8_lossy(&line[indent..line.len().min(indent + 160)]);
                let title = spelled_out(title.trim_end().trim_end_matches([' ', '{']));
                return (index < hunk.new.start).then_some(title);
            }
        }
        None
    }
}

fn short_text(text: &FileText, lines: Range<u32>) -> Option<Vec<Cow<'_, str>>> {
    let mut bytes = 0;
    let within_limit = |index: u32| {
        bytes += text.raw_line(index as usize).len();
        (bytes <= MAX_BYTES).then(|| text.line(index as usize))
    };
    lines.map(within_limit).collect::<Option<Vec<_>>>().filter(|lines| !lines.is_empty())
}
