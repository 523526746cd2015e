//! Tasks in groups, with a cursor that stays on its task.

use repobs_core::TaskId;

use crate::window::shell::action::{Action, Command};
use crate::window::widgets::content::Cell;
use crate::words;

/// Something that the user asks of the list of tasks on the Merge order tab or the Clean up page.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskListAction {
    MoveTo(TaskId),
    Toggle(TaskId),
    Tick(TaskId),
    TickSafe,
    UntickAll,
    ShowSizes,
}

/// A list of tasks under headings, with a cursor that stays on its task when the list changes.
#[derive(Default)]
pub struct TaskList {
    pub items: Vec<TaskListItem>,
    /// The index in `items` of the row that the cursor is on.
    pub cursor: Option<usize>,
}

/// An item in a list of tasks: a group's heading or a task's row.
pub enum TaskListItem {
    Heading { title: String, remark: String },
    Row(Box<TaskRow>),
}

/// What a list of tasks shows for one task: its tick box, two lines of text, and a button.
pub struct TaskRow {
    pub task: TaskId,
    /// Whether the row's box is ticked, or none if the row has no box.
    pub is_ticked: Option<bool>,
    pub title: String,
    /// The status that is shown at the end of the row's first line.
    pub status: Cell,
    pub facts: Vec<Cell>,
    /// The row's button, which Enter presses.
    pub command: Command,
}

impl TaskRow {
    pub fn opening(&self) -> Action {
        Action::Reveal(self.task.clone().into())
    }

    pub fn accessible_name(&self) -> String {
        let cells = [&self.status].into_iter().chain(&self.facts).map(|cell| cell.text.clone());
        words::joined([self.title.clone()].into_iter().chain(cells).map(Some), ", ")
    }
}

impl TaskList {
    pub fn rows(&self) -> impl Iterator<Item = (usize, &TaskRow)> {
        self.items.iter().enumerate().filter_map(|(position, item)| match item {
            TaskListItem::Row(row) => Some((position, &**row)),
            TaskListItem::Heading { .. } => None,
        })
    }

    pub fn current(&self) -> Option<&TaskRow> {
        self.rows().find(|(position, _)| Some(*position) == self.cursor).map(|(_, row)| row)
    }

    pub fn position_of(&self, task: &TaskId) -> Option<usize> {
        self.rows().find(|(_, row)| row.task == *task).map(|(position, _)| position)
    }

    pub fn move_to(&mut self, task: &TaskId) {
        self.cursor = self.position_of(task).or(self.cursor);
    }

    /// Replaces the items. Each group is a title, a remark and rows, and an empty one is left out.
    pub fn replace(&mut self, groups: Vec<(String, String, Vec<TaskRow>)>) {
        let task = self.current().map(|row| row.task.clone());
        self.items.clear();
        for (title, remark, rows) in groups.into_iter().filter(|(.., rows)| !rows.is_empty()) {
            self.items.push(TaskListItem::Heading { title, remark });
            self.items.extend(rows.into_iter().map(|row| TaskListItem::Row(Box::new(row))));
        }
        let Some(before) = self.cursor else { return };
        let positions = self.rows().map(|(position, _)| position);
        let nearest = positions.min_by_key(|position| position.abs_diff(before));
        self.cursor = task.and_then(|task| self.position_of(&task)).or(nearest);
    }
}
