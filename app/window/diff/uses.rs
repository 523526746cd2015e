//! Finds the word at the cursor in all the task's files, and shows each use in turn.

use std::ops::Range;
use std::sync::Arc;

use repobs_core::{Query, Uses, WordUse, counted};

use super::action::SelectionUnit;
use super::jumps::Target;
use super::state::DiffPane;
use super::word_diff::words;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::loader::Loader;
use crate::window::shell::navigation::Direction;
use crate::window::shell::services::Services;
use crate::words as wording;

/// Keywords that are followed by the name of the thing that a line defines.
const DEFINING: &str =
    "fn def func function fun class struct enum trait interface type const static";

/// Something that the user asks of the list of a word's uses.
#[derive(Clone, Debug, PartialEq)]
pub enum UsesAction {
    Find,
    /// Selects the next identifier on the cursor's line, or the previous one if the step is
    /// negative.
    StepWord(isize),
    Type(String),
    /// Shows a use, by its index.
    Peek(usize),
    /// Closes the list, and stays at the use that is shown.
    Stay,
    /// Closes the list, and goes back to where the search began.
    Leave,
}

/// The list of a word's uses, under the diff.
#[derive(Default)]
pub struct UsesPanel {
    pub word: String,
    /// The index of the use that the diff is showing.
    pub cursor: Option<usize>,
    /// Whether any use has been shown, so that Back has a place to return to.
    has_jumped: bool,
    search: Loader<String, Arc<Uses>>,
}

impl UsesPanel {
    pub fn uses(&self) -> &[WordUse] {
        let found = self.search.result().and_then(Result::ok).filter(|_| !self.search.is_loading());
        found.map_or(&[], |found| &found.uses)
    }

    pub fn summary(&self) -> String {
        let found = match self.search.result() {
            _ if self.word.is_empty() => return String::new(),
            Some(Ok(found)) if !self.search.is_loading() => found,
            Some(Err(error)) if !self.search.is_loading() => return error.to_owned(),
            _ => return "Searching".into(),
        };
        let files = found.uses.chunk_by(|one, next| one.path == next.path).count();
        let count = match found.uses.len() {
            0 => "No uses".into(),
            uses if found.is_cut_short => format!("The first {} uses", wording::number(uses)),
            uses => format!("{} in {}", counted(uses, "use"), counted(files, "file")),
        };
        let unread = (found.unread_files > 0)
            .then(|| format!("{} too large or unreadable", counted(found.unread_files, "file")));
        wording::joined([Some(count), unread], " · ")
    }

    pub(super) fn receive(&mut self) {
        self.search.receive();
    }
}

/// The byte ranges of the identifiers and keywords on a line.
fn names(line: &str) -> impl Iterator<Item = Range<usize>> {
    words(line)
        .filter(|word| line[word.clone()].starts_with(|c: char| c.is_alphabetic() || c == '_'))
}

/// The byte offset of `word` in a line. A whole-word match is preferred to part of a longer name.
pub(super) fn find_word(line: &str, word: &str) -> Option<usize> {
    names(line).find(|name| line[name.clone()] == *word).map(|name| name.start).or(line.find(word))
}

impl DiffPane {
    pub(super) fn apply_to_uses(&mut self, action: UsesAction, services: &mut Services) {
        match action {
            UsesAction::Find => {
                let word = self.word_at_cursor().unwrap_or_default();
                self.uses = Some(UsesPanel::default());
                self.apply_to_uses(UsesAction::Type(word), services);
                services.then(Action::Focus(FocusTarget::Uses));
            }
            UsesAction::StepWord(step) => self.step_word(step),
            UsesAction::Type(word) => {
                let Some(panel) = &mut self.uses else { return };
                let query = |word: &String| Query::uses(self.task.clone(), word.clone());
                panel.search.ask(word.trim().to_owned(), query, services);
                panel.word = word;
                panel.cursor = None;
            }
            UsesAction::Peek(index) => self.peek(index, services),
            UsesAction::Stay | UsesAction::Leave => {
                let has_jumped = self.uses.take().is_some_and(|panel| panel.has_jumped);
                if has_jumped && action == UsesAction::Leave {
                    self.travel(Direction::Back, services);
                }
                services.then(Action::Focus(FocusTarget::Centre));
            }
        }
    }

    fn peek(&mut self, index: usize, services: &mut Services) {
        let Some(panel) = &mut self.uses else { return };
        let Some(found) = panel.uses().get(index) else { return };
        let target = Target {
            word: Some(panel.word.trim().to_owned()),
            ..Target::line(&found.path, found.line)
        };
        panel.cursor = Some(index);
        if !std::mem::replace(&mut panel.has_jumped, true) {
            self.remember_place();
        }
        self.show_target(target, services);
    }

    /// The word to search for: the selected text or the clicked name. Otherwise it is the name that
    /// the cursor's line defines, or else the line's first changed name, or else its longest name.
    fn word_at_cursor(&self) -> Option<String> {
        if let Some(text) =
            self.chosen_text().filter(|it| self.has_selection() && !it.contains('\n'))
        {
            return Some(text.trim().to_owned());
        }
        let (section, line) = self.section().zip(self.line_at(self.cursor))?;
        let text = section.shown(line).text;
        let names: Vec<_> = names(&text).collect();
        let caret = self.selection.filter(|it| it.is_empty()).map(|it| it.to.1);
        let clicked =
            names.iter().find(|name| caret.is_some_and(|at| (name.start..=name.end).contains(&at)));
        let is_defining =
            |name: &Range<usize>| DEFINING.split(' ').any(|it| *it == text[name.clone()]);
        let defined = names.windows(2).find(|pair| is_defining(&pair[0]) && !is_defining(&pair[1]));
        let marks = section.changed_words(line);
        let changed = names.iter().find(|name| marks.iter().any(|mark| mark.contains(&name.start)));
        let longest = names.iter().rev().max_by_key(|name| name.len());
        Some(
            text[clicked.or(defined.map(|pair| &pair[1])).or(changed).or(longest)?.clone()]
                .to_owned(),
        )
    }

    fn step_word(&mut self, step: isize) {
        let Some((section, line)) = self.section().zip(self.line_at(self.cursor)) else { return };
        let text = section.shown(line).text;
        let from = self.selection.filter(|it| !it.takes_whole_lines).map(|it| it.from.1);
        let mut starts = names(&text).map(|name| name.start).collect::<Vec<_>>().into_iter();
        let next = if step > 0 {
            starts.find(|start| from.is_none_or(|from| *start > from))
        } else {
            starts.rfind(|start| from.is_none_or(|from| *start < from))
        };
        if let Some(byte) = next {
            self.select(self.cursor, line.side, byte, SelectionUnit::Word);
        }
    }
}
