//! Pages and tables as plain data, ready to draw.

use std::collections::{BTreeMap, HashMap};

use repobs_core::{
    AttentionKind, CheckOutcome, Confidence, Provider, Review, State, StateKind, one_line,
};

use crate::window::shell::action::{Action, Command, Tab};
use crate::window::shell::node::Node;
use crate::window::shell::view_state::{Sort, TableId};

/// The meaning of a text's colour, which the theme turns into an actual colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tone {
    #[default]
    Text,
    Muted,
    Accent,
    Success,
    Warning,
    Error,
}

/// A small icon. No two icons differ only in colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    State(StateKind, Confidence),
    Review(Review),
    Attention(AttentionKind),
    Inbox,
    Activity,
    Board,
    Repository,
    Branch,
    Folder,
    File,
    Note,
    Changes,
    Unseen,
    Merge,
    Removable,
    Agent(Provider),
    Check(CheckOutcome),
    Flag,
    Comment,
}

impl Mark {
    pub const UNKNOWN: Self = Self::State(StateKind::Unknown, Confidence::Unknown);

    pub fn of(state: State) -> Self {
        Self::State(state.kind, state.confidence)
    }

    /// The icon for an attention item. A waiting or failed session keeps the icon of its state,
    /// which also shows whether that state is inferred.
    pub fn of_attention(kind: AttentionKind, state: Option<State>) -> Self {
        use AttentionKind::{SessionError, WaitingApproval, WaitingUser};
        let is_its_state = |state: &State| {
            matches!(
                (kind, state.kind),
                (SessionError, StateKind::Error)
                    | (WaitingApproval, StateKind::WaitingApproval)
                    | (WaitingUser, StateKind::WaitingUser)
            )
        };
        state.filter(is_its_state).map_or(Self::Attention(kind), Self::of)
    }
}

/// One line of text with its colour and an optional icon, for a table's cell or a fact in a row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Cell {
    pub text: String,
    pub tone: Tone,
    /// Whether the text is a path, a ref or an id, which is drawn in the monospace font and
    /// shortened in the middle.
    pub is_code: bool,
    pub mark: Option<Mark>,
    /// A sort key that is compared before the text.
    pub rank: i64,
}

impl Cell {
    pub fn text(text: impl AsRef<str>) -> Self {
        Self { text: one_line(text.as_ref()), ..Self::default() }
    }

    pub fn muted(text: impl AsRef<str>) -> Self {
        Self::text(text).tone(Tone::Muted)
    }

    pub fn code(text: impl AsRef<str>) -> Self {
        Self { is_code: true, ..Self::text(text) }
    }

    /// Makes a cell for a count, in which zero is a dash.
    pub fn count(count: usize) -> Self {
        let cell = if count == 0 {
            Self::code("–").tone(Tone::Muted)
        } else {
            Self::code(count.to_string())
        };
        cell.rank(count as i64)
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn mark(self, mark: Mark) -> Self {
        Self { mark: Some(mark), ..self }
    }

    pub fn rank(self, rank: i64) -> Self {
        Self { rank, ..self }
    }
}

/// The content of a page that has no tabs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Page {
    pub title: String,
    pub summary: Cell,
    pub blocks: Vec<Block>,
}

/// One part of a page. A page's blocks are drawn from top to bottom.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    Alert(Tone, String, Option<Command>),
    Empty {
        title: String,
        text: String,
        command: Option<Command>,
    },
    Table(Table),
    Properties(&'static str, Vec<Property>),
    Buttons(Vec<Command>),
    /// A title, and text that wraps below it.
    Text(String, String),
}

/// A labelled value in a list of details, which may have a button that copies it.
#[derive(Clone, Debug, PartialEq)]
pub struct Property {
    pub label: String,
    pub value: Cell,
    pub is_copyable: bool,
}

impl Property {
    pub fn new(label: &str, value: Cell) -> Self {
        Self { label: label.into(), value, is_copyable: false }
    }

    pub fn text(label: &str, text: impl AsRef<str>) -> Self {
        Self::new(label, Cell::text(text))
    }

    pub fn copyable(label: &str, text: impl AsRef<str>) -> Self {
        Self { is_copyable: true, ..Self::new(label, Cell::code(text)) }
    }
}

/// The title and layout of one column of a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Column {
    pub title: &'static str,
    pub width: f32,
    /// Whether the column takes a share of the spare width, in proportion to `width`.
    pub stretches: bool,
    pub aligns_right: bool,
    /// Whether the column may be hidden in a narrow pane. The rightmost such column is hidden
    /// first.
    pub is_optional: bool,
}

impl Column {
    pub const fn wide(title: &'static str, width: f32) -> Self {
        Self { title, width, stretches: true, aligns_right: false, is_optional: false }
    }

    pub const fn fixed(title: &'static str, width: f32) -> Self {
        Self { stretches: false, ..Self::wide(title, width) }
    }

    pub const fn number(title: &'static str, width: f32) -> Self {
        Self { aligns_right: true, ..Self::fixed(title, width) }
    }

    pub const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }
}

/// The content of a table, with the sort that the user has chosen for it.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    pub id: TableId,
    pub title: String,
    /// A remark that is shown beside the title.
    pub remark: String,
    pub columns: &'static [Column],
    pub rows: Vec<TableRow>,
    pub when_empty: String,
    pub sort: Option<Sort>,
}

/// The cells of one row of a table, and the node that a click on the row selects.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TableRow {
    pub node: Option<Node>,
    pub cells: Vec<Cell>,
    /// The command of the button at the row's end, if it has one.
    pub command: Option<Command>,
}

impl TableRow {
    pub fn new(node: Option<Node>, cells: impl Into<Vec<Cell>>) -> Self {
        Self { node, cells: cells.into(), ..Self::default() }
    }
}

impl Table {
    pub fn new(
        id: TableId,
        title: &str,
        columns: &'static [Column],
        rows: impl Iterator<Item = TableRow>,
    ) -> Self {
        let (title, rows) = (title.to_owned(), rows.collect());
        Self {
            id,
            title,
            remark: String::new(),
            columns,
            rows,
            when_empty: String::new(),
            sort: None,
        }
    }

    pub fn or_say(self, when_empty: impl Into<String>) -> Block {
        Block::Table(Self { when_empty: when_empty.into(), ..self })
    }

    pub fn unless_empty(self) -> Option<Block> {
        (!self.rows.is_empty()).then_some(Block::Table(self))
    }

    fn sort_by(&mut self, sort: Option<Sort>) {
        self.sort = sort.filter(|sort| sort.column < self.columns.len());
        let Some(Sort { column, is_descending }) = self.sort else { return };
        self.rows.sort_by_cached_key(|row| {
            row.cells.get(column).map(|cell| (cell.rank, cell.text.to_lowercase()))
        });
        if is_descending {
            self.rows.reverse();
        }
    }

    /// Sorts the rows into the order that they had in `before`, with new rows last.
    fn keep_order_of(&mut self, before: &Self) {
        let places: HashMap<_, _> = before.rows.iter().map(|row| &row.node).zip(0..).collect();
        self.rows.sort_by_cached_key(|row| places.get(&row.node).copied().unwrap_or(usize::MAX));
    }
}

/// Sorts the tables in `blocks` as the user chose. The table that matches `held` keeps the row
/// order of `held`, unless its sort has changed.
pub fn arrange(blocks: &mut [Block], sorts: &BTreeMap<TableId, Sort>, held: Option<&Table>) {
    for block in blocks {
        let Block::Table(table) = block else { continue };
        table.sort_by(sorts.get(&table.id).copied());
        if let Some(held) = held.filter(|held| held.id == table.id && held.sort == table.sort) {
            table.keep_order_of(held);
        }
    }
}

/// The top of a page that has tabs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PageHeading {
    pub title: String,
    /// Muted text that follows the title.
    pub aside: String,
    pub facts: Vec<Cell>,
    /// Clickable facts that are shown in a row above `facts`, each with its action.
    pub links: Vec<(Cell, Action)>,
    pub primary: Option<Command>,
    /// The outlined buttons that are drawn just before the primary one.
    pub actions: Vec<Command>,
    /// The buttons without an outline, which are drawn before all the others.
    pub buttons: Vec<Command>,
    pub menus: Vec<(&'static str, Vec<Command>)>,
    pub alerts: Vec<Block>,
    /// The tabs, each with its count, where it has one.
    pub tabs: Vec<(Tab, Option<usize>)>,
}
