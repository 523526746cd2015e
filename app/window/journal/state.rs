//! The Activity page: the journal by day, newest first, with a line where the user last looked.

use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use repobs_core::{Journal, JournalEntry, JournalKind, Query};

use crate::report::standup;
use crate::window::diff::action::{DiffAction, DiffScope};
use crate::window::shell::action::{Action, Command, Shortcut, Tab};
use crate::window::shell::data::ViewData;
use crate::window::shell::loader::{Loader, Received};
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::words;

/// The least and the most days of history that the page opens with. The least is enough to show
/// Friday on a Monday, and more days are shown after the user has been away.
const FIRST_DAYS: Range<i32> = 3..14;
const MORE_DAYS: i32 = 7;
/// How long the page must be shown before its entries count as seen, so that passing over it with
/// the arrow keys does not count.
const MIN_VIEWING_TIME: Duration = Duration::from_secs(1);

/// Something that the user asks of the Activity page.
#[derive(Clone, Debug, PartialEq)]
pub enum JournalAction {
    MoveTo(usize),
    ShowEarlier,
    Retry,
    CopyDay(Date),
}

/// The state of the Activity page: the journal's entries as rows, grouped by day, and the cursor.
pub struct JournalPage {
    /// The query for the journal's entries from `first_day` on.
    pub journal: Loader<(), Arc<Journal>>,
    pub rows: Vec<JournalRow>,
    pub days: Vec<Day>,
    pub cursor: Option<usize>,
    /// How many entries are new since the user last looked, or none on the first visit ever.
    pub news: Option<usize>,
    /// The number of rows by which new entries have pushed the older ones down, so that the view
    /// can scroll to keep its place.
    pub pushed_down: isize,
    pub opened: Instant,
    first_day: Date,
    line: Option<Timestamp>,
}

/// A row of the Activity page: a day's heading, an entry, the line below the entries that are new
/// since the user last looked, or the button that loads earlier days.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JournalRow {
    Day(usize),
    /// A journal entry, by its index.
    Entry(usize),
    LastLook,
    Earlier,
}

/// One day on the Activity page, with the summary in its heading and the range of its entries.
pub struct Day {
    pub date: Date,
    pub tally: String,
    /// The index of the day's heading among the page's rows.
    pub row: usize,
    entries: Range<usize>,
}

impl From<JournalAction> for Action {
    fn from(action: JournalAction) -> Self {
        Self::Journal(action)
    }
}

impl JournalPage {
    pub fn new(data: &ViewData, services: &mut Services) -> Self {
        let (today, line) = (words::local_date(data.now), data.state.journal_seen_until);
        let away = line.map_or(0, |at| (today - words::local_date(at)).get_days());
        let first_day = days_before(today, away.clamp(FIRST_DAYS.start, FIRST_DAYS.end));
        Self {
            journal: Loader::new((), query_from(first_day), services),
            rows: Vec::new(),
            days: Vec::new(),
            cursor: None,
            news: None,
            pushed_down: 0,
            opened: services.clock,
            first_day,
            line,
        }
    }

    /// Receives the journal, if a new one has arrived. Returns the time up to which the user has
    /// now seen it.
    pub fn receive(
        &mut self,
        is_looking: bool,
        data: &ViewData,
        services: &Services,
    ) -> Option<Timestamp> {
        let seen = data.state.journal_seen_until;
        if let Some(Received::Answer { previous }) = self.journal.receive() {
            // When the user returns, only what arrived while they were away counts as new.
            if !is_looking && self.entries().last().map(|entry| entry.at) > seen {
                self.line = seen;
            }
            self.replace_rows(previous.as_ref().map_or(&[], |journal| &journal.entries));
        }
        let has_looked =
            is_looking && services.clock.duration_since(self.opened) >= MIN_VIEWING_TIME;
        let Some(journal) = self.journal.answer().filter(|_| has_looked) else { return seen };
        let newest = journal.entries.iter().map(|entry| entry.at).rfind(|at| *at <= data.now);
        seen.max(newest.or(Some(journal.since)))
    }

    pub fn apply(&mut self, action: JournalAction, data: &ViewData, services: &mut Services) {
        match action {
            JournalAction::MoveTo(row) => self.cursor = Some(row).filter(|_| row < self.rows.len()),
            JournalAction::ShowEarlier if self.journal.is_loading() => {}
            JournalAction::ShowEarlier => {
                // Each step goes further, so that a quiet month takes a press or two.
                let shown = (words::local_date(data.now) - self.first_day).get_days();
                self.first_day = days_before(self.first_day, shown.max(MORE_DAYS));
                self.apply(JournalAction::Retry, data, services);
            }
            JournalAction::Retry => {
                self.journal.restart((), query_from(self.first_day), services);
            }
            JournalAction::CopyDay(date) => {
                let Some(day) = self.days.iter().find(|day| day.date == date) else { return };
                let (title, entries) = (words::journal::date(date), self.entries());
                services.copy(standup::render(
                    &title,
                    &entries[day.entries.clone()],
                    &data.snapshot,
                ));
                services.show_message(format!("Copied the stand-up summary of {title}"));
            }
        }
    }

    pub fn commands(&self, data: &ViewData) -> Vec<Command> {
        let copies = self.days.iter().take(MORE_DAYS as usize).map(|day| copy_day(day, data));
        let earlier = Command::new("Show earlier days", JournalAction::ShowEarlier.into());
        copies.chain([earlier]).collect()
    }

    pub fn entries(&self) -> &[JournalEntry] {
        self.journal.answer().map_or(&[], |journal| &journal.entries)
    }

    pub fn entry_at(&self, row: usize) -> Option<&JournalEntry> {
        match self.rows.get(row)? {
            JournalRow::Entry(index) => self.entries().get(*index),
            _ => None,
        }
    }

    pub fn day_at(&self, row: usize) -> Option<&Day> {
        self.days[..self.days.partition_point(|day| day.row <= row)].last()
    }

    /// The session or task of the cursor's row.
    pub fn inspected(&self) -> Option<Node> {
        target(self.entry_at(self.cursor?)?)
    }

    /// The command that Enter runs on a row, if the row has one.
    pub fn opening(&self, row: usize) -> Option<Command> {
        let Some(entry) = self.entry_at(row) else {
            let is_last = self.rows.get(row) == Some(&JournalRow::Earlier);
            return is_last
                .then(|| Command::new("Show earlier days", JournalAction::ShowEarlier.into()));
        };
        if let (JournalKind::Commit, Some(task), Some(id)) =
            (entry.kind, &entry.task, &entry.commit)
        {
            let narrow = DiffAction::SetScope(DiffScope::Commit(id.clone()));
            return Some(Command::new("Read the commit", Action::RevealDiff(task.clone(), narrow)));
        }
        Some(match target(entry)? {
            node @ Node::Session(_) => {
                Command::new("Go to the session", Action::RevealTab(node, Tab::Sessions))
            }
            node @ Node::Repository(_) => {
                Command::new("Go to the repository", Action::Reveal(node))
            }
            node => Command::new("Go to the task", Action::Reveal(node)),
        })
    }

    pub fn menu(&self, row: usize) -> Vec<Command> {
        let commit = self.entry_at(row).and_then(|entry| entry.commit.as_ref());
        let copy_id =
            commit.map(|id| Command::new("Copy commit id", Action::Copy(id.full().into())));
        let copy_day = self.day_at(row).map(|day| {
            let action = JournalAction::CopyDay(day.date).into();
            Command::new("Copy this day's stand-up", action).key(Shortcut::Copy)
        });
        [self.opening(row), copy_id, copy_day].into_iter().flatten().collect()
    }

    /// Lays out a new answer, keeping the cursor and the scroll position on the same events.
    /// `previous` holds the entries that the present rows were made from.
    fn replace_rows(&mut self, previous: &[JournalEntry]) {
        let Some(journal) = self.journal.answer().cloned() else { return };
        let first = self.rows.iter().position(|row| matches!(row, JournalRow::Entry(_)));
        let [top, picked] = [first, self.cursor].map(|row| {
            let JournalRow::Entry(index) = self.rows.get(row?)? else { return None };
            Some((row?, previous.get(*index)?.clone()))
        });
        let last_row = self.rows.len().saturating_sub(1);
        let was_at_end = self.cursor == Some(last_row);
        self.lay_out(&journal.entries);

        let row_of = |page: &Self, wanted: &JournalEntry| {
            (0..page.rows.len())
                .find(|row| page.entry_at(*row).is_some_and(|it| is_same(it, wanted)))
        };
        let moved = top
            .and_then(|(was, entry)| Some(row_of(self, &entry)?.cast_signed() - was.cast_signed()));
        self.pushed_down += moved.unwrap_or(0);
        self.cursor = match picked {
            Some((_, entry)) => row_of(self, &entry),
            // The cursor was on "Show earlier days", so it moves to the first event that was added.
            None if was_at_end => {
                let from = last_row.saturating_add_signed(moved.unwrap_or(0));
                let next = (from..self.rows.len()).find(|row| self.entry_at(*row).is_some());
                next.or(self.rows.len().checked_sub(1))
            }
            None => None,
        };
    }

    fn lay_out(&mut self, entries: &[JournalEntry]) {
        let first_new = self.line.map(|line| entries.partition_point(|entry| entry.at <= line));
        self.news = first_new.map(|first| entries.len() - first);
        self.rows = Vec::new();
        self.days = Vec::new();
        let mut end = entries.len();
        for day in entries.chunk_by(|a, b| words::local_date(a.at) == words::local_date(b.at)).rev()
        {
            let (date, tally) = (words::local_date(day[0].at), words::journal::tally(day));
            let places = end - day.len()..end;
            end = places.start;
            self.rows.push(JournalRow::Day(self.days.len()));
            self.days.push(Day { date, tally, row: self.rows.len() - 1, entries: places.clone() });
            for index in places.rev() {
                self.rows.push(JournalRow::Entry(index));
                if first_new == Some(index) {
                    self.rows.push(JournalRow::LastLook);
                }
            }
        }
        if !entries.is_empty() {
            self.rows.push(JournalRow::Earlier);
        }
    }
}

/// The query for a stand-up summary: the journal since the start of the last working day.
pub fn stand_up_query(data: &ViewData) -> Query<Arc<Journal>> {
    let today = words::local_date(data.now);
    let days = match today.weekday() {
        Weekday::Monday => 3,
        Weekday::Sunday => 2,
        _ => 1,
    };
    query_from(days_before(today, days))
}

/// Copies the stand-up summary to the clipboard if `loader` has received its journal, and then
/// resets `loader`.
pub fn copy_stand_up_once_read(
    loader: &mut Loader<(), Arc<Journal>>,
    data: &ViewData,
    services: &mut Services,
) {
    match loader.receive().and(loader.result()) {
        None => return,
        Some(Err(error)) => services.show_message(format!("The stand-up cannot be made: {error}")),
        Some(Ok(journal)) => {
            let title = format!("Since {}", words::journal::date(words::local_date(journal.since)));
            services.copy(standup::render(&title, &journal.entries, &data.snapshot));
            services.show_message("Copied the stand-up");
        }
    }
    *loader = Loader::default();
}

fn copy_day(day: &Day, data: &ViewData) -> Command {
    let name = words::journal::day(day.date, words::local_date(data.now));
    Command::new(format!("Copy stand-up summary: {name}"), JournalAction::CopyDay(day.date).into())
}

/// The node that an entry leads to: its session, or else its task. An entry for a deleted branch
/// leads to the repository.
fn target(entry: &JournalEntry) -> Option<Node> {
    let session = entry.session.clone().map(Node::Session);
    session
        .or_else(|| entry.task.clone().map(Node::from))
        .or(entry.repository.map(Node::Repository))
}

/// Whether two entries describe the same event. Names are not compared, because they can change
/// between two answers.
fn is_same(one: &JournalEntry, other: &JournalEntry) -> bool {
    (one.at, one.kind, &one.session, &one.commit)
        == (other.at, other.kind, &other.session, &other.commit)
        && (one.kind != JournalKind::WorktreeAdded || one.task == other.task)
}

fn days_before(day: Date, days: i32) -> Date {
    let earlier = Span::new().try_days(days).and_then(|span| day.checked_sub(span));
    earlier.unwrap_or(day).max(jiff::civil::date(1970, 1, 2))
}

fn query_from(day: Date) -> Query<Arc<Journal>> {
    Query::journal(TimeZone::system().to_timestamp(day.into()).unwrap_or_default())
}
