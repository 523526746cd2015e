//! The list of files beside the diff: its groups, its folders and its filter.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use repobs_core::FileGroup;

use super::section::FileSection;
use super::state::DiffPane;
use crate::window::shell::action::{Action, FocusTarget};
use crate::window::shell::matching::has_words;
use crate::window::shell::services::Services;

/// Something that the user asks of the list of files beside the diff.
#[derive(Clone, Debug, PartialEq)]
pub enum FileListAction {
    /// Shows the list if it is hidden, and moves the keyboard focus to its filter.
    StartFilter,
    Filter(String),
    SetOpen(Heading, bool),
    /// Marks the files under a heading as seen, or unmarks them.
    ToggleSeen(Heading),
    /// Marks every file in the same group as the cursor's file as seen, or unmarks them.
    ToggleGroupSeen,
}

/// A heading in the file list, for a group of files or for one folder within a group. Files that
/// have no change are in no group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Heading {
    pub group: Option<FileGroup>,
    pub folder: Option<String>,
}

/// One row of the file list, which is a file or a heading.
pub struct ListedRow {
    /// The group or folder that the row heads, or none for a file's row.
    pub heading: Option<Heading>,
    /// The indexes of the file sections that the row represents.
    pub files: Range<usize>,
    /// Whether the row is a file that is indented under its folder's heading.
    pub is_nested: bool,
    /// Whether the row is an expanded heading, with its files listed below it.
    pub is_open: bool,
}

/// The state of the list of files beside the diff: its filter, collapsed headings and cached rows.
#[derive(Default)]
pub struct FileList {
    pub filter: String,
    closed: HashSet<Heading>,
    rows: OnceLock<Vec<ListedRow>>,
}

impl FileList {
    pub(super) fn forget_rows(&mut self) {
        self.rows.take();
    }

    /// Builds the rows of the list. With a filter, the matching files are listed without headings.
    fn rows_of(&self, sections: &[FileSection]) -> Vec<ListedRow> {
        let file = |index, is_nested| ListedRow {
            heading: None,
            files: index..index + 1,
            is_nested,
            is_open: false,
        };
        if !self.filter.trim().is_empty() {
            let matches =
                |index: &usize| has_words([&*sections[*index].path].into_iter(), &self.filter);
            return (0..sections.len()).filter(matches).map(|index| file(index, false)).collect();
        }
        let mut rows = Vec::new();
        // Adds a heading, and returns whether it is open.
        let add = |rows: &mut Vec<_>, heading: Heading, files: &Range<usize>| {
            let is_open = !self.closed.contains(&heading);
            rows.push(ListedRow {
                heading: Some(heading),
                files: files.clone(),
                is_nested: false,
                is_open,
            });
            is_open
        };
        for files in runs(sections, 0..sections.len(), FileSection::group) {
            let group = sections[files.start].group();
            let has_heading = files.len() < sections.len();
            if has_heading && !add(&mut rows, Heading { group, folder: None }, &files) {
                continue;
            }
            for files in runs(sections, files, FileSection::listed_folder) {
                let folder = sections[files.start].listed_folder();
                let has_heading = files.len() > 1 && !folder.is_empty();
                if !has_heading
                    || add(&mut rows, Heading { group, folder: Some(folder.into()) }, &files)
                {
                    rows.extend(files.map(|index| file(index, has_heading)));
                }
            }
        }
        rows
    }
}

/// Splits the range `files` into ranges of consecutive sections that have the same `key`.
fn runs<'a, K: PartialEq>(
    sections: &'a [FileSection],
    files: Range<usize>,
    key: fn(&'a FileSection) -> K,
) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for index in files {
        match runs.last_mut().filter(|run| key(&sections[run.start]) == key(&sections[index])) {
            Some(run) => run.end += 1,
            None => runs.push(index..index + 1),
        }
    }
    runs
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

impl FileSection {
    fn group(&self) -> Option<FileGroup> {
        self.listed_in.as_ref().map(|(group, _)| *group)
    }

    /// The folder under which the file is listed. A test that is listed beside its source file
    /// takes the source file's folder.
    pub fn listed_folder(&self) -> &str {
        self.listed_in.as_ref().map_or_else(|| folder_of(&self.path), |(_, folder)| folder)
    }
}

impl DiffPane {
    pub fn listed_rows(&self) -> &[ListedRow] {
        self.file_list.rows.get_or_init(|| self.file_list.rows_of(&self.sections))
    }

    pub(super) fn apply_to_file_list(&mut self, action: FileListAction, services: &mut Services) {
        match action {
            FileListAction::StartFilter => {
                if !self.preferences.lists_files {
                    self.toggle(super::action::Switch::FileList, services);
                }
                services.then(Action::Focus(FocusTarget::FileFilter));
            }
            FileListAction::Filter(text) => self.file_list.filter = text,
            FileListAction::SetOpen(heading, true) => _ = self.file_list.closed.remove(&heading),
            FileListAction::SetOpen(heading, false) => _ = self.file_list.closed.insert(heading),
            FileListAction::ToggleSeen(heading) => {
                let row =
                    self.listed_rows().iter().find(|row| row.heading.as_ref() == Some(&heading));
                if let Some(files) = row.map(|row| row.files.clone()) {
                    self.toggle_files_seen(files, services);
                }
            }
            FileListAction::ToggleGroupSeen => {
                let groups = runs(&self.sections, 0..self.sections.len(), FileSection::group);
                if let Some(files) = groups.into_iter().find(|it| it.contains(&self.cursor.file)) {
                    self.toggle_files_seen(files, services);
                }
            }
        }
        self.file_list.forget_rows();
    }

    /// Whether the cursor is on an unseen file in the group of generated files and test snapshots,
    /// which is usually marked as seen all at once.
    pub(super) fn is_in_generated_group(&self) -> bool {
        self.section()
            .is_some_and(|it| it.group() == Some(FileGroup::Generated) && !it.has_nothing_to_read())
    }
}
