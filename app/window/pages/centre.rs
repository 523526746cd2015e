//! The page in the centre, which follows the selection and holds that page's own state.

use super::plain;
use super::repository::RepositoryPage;
use super::session::UnassignedPage;
use super::task::TaskPage;
use crate::window::board::state::Board;
use crate::window::clean_up::state::CleanUp;
use crate::window::diff::state::DiffPane;
use crate::window::journal::state::JournalPage;
use crate::window::sessions::state::SessionsPane;
use crate::window::shell::action::{Command, Tab};
use crate::window::shell::data::ViewData;
use crate::window::shell::node::Node;
use crate::window::shell::services::Services;
use crate::window::shell::view_state::TableId;
use crate::window::widgets::content::{Block, Page, PageHeading, arrange};

/// The page in the centre of the window, with that page's own state.
#[derive(Default)]
pub enum Centre {
    #[default]
    Inbox,
    Activity(Box<JournalPage>),
    Board(Board),
    CleanUp(Box<CleanUp>),
    Task(Box<TaskPage>),
    Repository(Box<RepositoryPage>),
    Unassigned(Box<UnassignedPage>),
    Plain(Page),
}

impl Centre {
    /// Opens the selection's page unless it is already open, and brings it up to date. The table
    /// named by `held` keeps its row order.
    pub fn refresh(&mut self, data: &ViewData, services: &mut Services, held: Option<TableId>) {
        let held = self.blocks().iter().find_map(|block| match block {
            Block::Table(table) if Some(table.id) == held => Some(table.clone()),
            _ => None,
        });
        let selection = &data.state.selection;
        if let Some(page) = self.replacement(selection, data, services) {
            self.close_comment_editor(services);
            *self = page;
        }
        match self {
            Self::Inbox | Self::Activity(_) => {}
            Self::Board(board) => board.refresh(data),
            Self::CleanUp(pane) => pane.refresh(data, services),
            Self::Task(page) => {
                page.switch_to(if let Node::Session(id) = selection {
                    Some(id.clone())
                } else {
                    None
                });
                page.refresh(data, services);
            }
            Self::Repository(page) => page.refresh(data, services),
            Self::Unassigned(page) => page.refresh(data, services),
            Self::Plain(page) => *page = plain::page(selection, data),
        }
        arrange(self.blocks(), &data.state.sorts, held.as_ref());
    }

    /// Receives the answers to the queries of the page's panes.
    pub fn receive(&mut self, data: &ViewData, services: &mut Services) {
        if let Some(diff) = self.diff() {
            diff.receive(data, services);
        }
        match self {
            Self::Repository(page) => page.receive(data, services),
            Self::CleanUp(pane) => pane.receive(data, services),
            _ => {}
        }
        if let Self::Task(page) = self
            && page.receive()
        {
            self.refresh(data, services, None);
        }
        if let Some(pane) = self.sessions() {
            pane.receive(data, services);
        }
    }

    pub fn sessions(&mut self) -> Option<&mut SessionsPane> {
        match self {
            Self::Task(page) => page.sessions.as_mut(),
            Self::Unassigned(page) => Some(&mut page.sessions),
            _ => None,
        }
    }

    /// Saves and closes any comment that is being typed in the page's diff.
    pub fn close_comment_editor(&mut self, services: &mut Services) {
        if let Some(diff) = self.diff() {
            diff.close_comment_editor(services);
        }
    }

    /// The commands that the page adds to the palette.
    pub fn commands(&self, data: &ViewData) -> Vec<Command> {
        match self {
            Self::Activity(page) => page.commands(data),
            Self::Repository(page) => page.commands(),
            Self::CleanUp(pane) => pane.copy().into_iter().chain(pane.commands()).collect(),
            Self::Task(page) if let Some(diff) = page.shown_diff() => diff.commands(data),
            _ => Vec::new(),
        }
    }

    pub fn diff(&mut self) -> Option<&mut DiffPane> {
        let Self::Task(page) = self else { return None };
        page.diff.as_mut()
    }

    /// Whether the inspector is shown beside this page. Activity and Clean up have no inspector.
    pub fn has_inspector(&self) -> bool {
        !matches!(self, Self::Activity(_) | Self::CleanUp(_))
    }

    pub fn tabbed(&self) -> Option<(&PageHeading, Tab)> {
        match self {
            Self::Task(page) => Some((&page.heading, page.tab)),
            Self::Repository(page) => Some((&page.heading, page.tab)),
            Self::Inbox
            | Self::Activity(_)
            | Self::Board(_)
            | Self::CleanUp(_)
            | Self::Unassigned(_)
            | Self::Plain(_) => None,
        }
    }

    pub fn set_tab(&mut self, tab: Tab) {
        match self {
            Self::Task(page) => page.tab = tab,
            Self::Repository(page) => page.tab = tab,
            Self::Inbox
            | Self::Activity(_)
            | Self::Board(_)
            | Self::CleanUp(_)
            | Self::Unassigned(_)
            | Self::Plain(_) => {}
        }
    }

    /// Makes the page for the selection, or returns none if that page is already open.
    fn replacement(
        &self,
        selection: &Node,
        data: &ViewData,
        services: &mut Services,
    ) -> Option<Self> {
        let is_there = data.tree.entry(selection).is_some();
        let task = data.task_of(selection).filter(|_| is_there);
        Some(match (selection, task, self) {
            (Node::Inbox, ..) => Self::Inbox,
            (Node::Activity, _, Self::Activity(_)) => return None,
            (Node::Activity, ..) => Self::Activity(Box::new(JournalPage::new(data, services))),
            (Node::Board, _, Self::Board(_)) => return None,
            (Node::Board, ..) => Self::Board(Board::default()),
            (Node::CleanUp, _, Self::CleanUp(_)) => return None,
            (Node::CleanUp, ..) => Self::CleanUp(Box::new(CleanUp::new(None))),
            (_, Some(task), Self::Task(page)) if page.task == task => return None,
            (_, Some(task), _) => Self::Task(Box::new(TaskPage::new(task))),
            (Node::Repository(id), _, Self::Repository(page)) if is_there && page.id == *id => {
                return None;
            }
            (Node::Repository(id), ..) if is_there => {
                Self::Repository(Box::new(RepositoryPage::new(*id)))
            }
            (Node::Session(_), _, Self::Unassigned(_)) if is_there => return None,
            (Node::Session(_), ..) if is_there => Self::Unassigned(Box::default()),
            _ => Self::Plain(Page::default()),
        })
    }

    fn blocks(&mut self) -> &mut [Block] {
        match self {
            Self::Task(page) => &mut page.blocks,
            Self::Repository(page) => &mut page.blocks,
            Self::Plain(page) => &mut page.blocks,
            Self::Inbox
            | Self::Activity(_)
            | Self::Board(_)
            | Self::CleanUp(_)
            | Self::Unassigned(_) => &mut [],
        }
    }
}
