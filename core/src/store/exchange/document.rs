//! The JSON format of an export, and how it is filled from the database.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use hex::{FromHex, FromHexError};
use jiff::Timestamp;
use rusqlite::Connection;
use serde::de::{self, IgnoredAny};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::model::{
    Annotation, ChecklistItem, Comment, CommitId, Location, RefName, Review, SessionId,
};
use crate::store::StoreError;
use crate::store::tables::task_notes::{self, TaskNotesHeader};
use crate::store::tables::{annotations, comments, marks, registrations};

const FORMAT: &str = "repobs-annotations";
/// The format version that is written. Version 1 has no tasks. The release that wrote it refuses
/// any other version, so that release cannot silently drop the tasks of a newer file.
const VERSION: u32 = 2;

/// The keys of an imported object that this release does not know.
pub(super) type Unknown = BTreeMap<String, IgnoredAny>;

/// The fields of an exported file that name its format and version, which are checked before the
/// rest is parsed.
#[derive(Deserialize)]
struct Header {
    format: String,
    version: u32,
}

/// A whole exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct Document {
    format: String,
    version: u32,
    pub sessions: Vec<SessionEntry>,
    #[serde(default)]
    pub tasks: Vec<TaskEntry>,
    #[serde(default)]
    pub branch_aliases: Vec<BranchAlias>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

/// One session's notes in an exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct SessionEntry {
    pub id: SessionId,
    #[serde(default)]
    pub title: String,
    pub cwd: Option<PathBuf>,
    pub last_activity_at: Option<Timestamp>,
    #[serde(flatten)]
    pub written: AnnotationFields,
}

/// The fields of an annotation, which sessions and tasks have in common.
#[derive(Serialize, Deserialize)]
pub(super) struct AnnotationFields {
    #[serde(default)]
    pub review: Review,
    pub review_set_at: Option<Timestamp>,
    pub review_head: Option<CommitId>,
    pub review_changes: Option<Hex<Vec<u8>>>,
    pub settled_at: Option<Timestamp>,
    pub alias: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    #[serde(default)]
    pub note: String,
    #[serde(default)]
    pub kept_notes: Vec<String>,
    #[serde(default)]
    pub checklist: Vec<ChecklistEntry>,
    pub updated_at: Option<Timestamp>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

/// One checklist item in an exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct ChecklistEntry {
    pub text: String,
    pub created_at: Timestamp,
    pub completed_at: Option<Timestamp>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

/// The user's alias for one branch in an exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct BranchAlias {
    pub repository: PathBuf,
    pub git_dir: PathBuf,
    pub branch: RefName,
    pub alias: String,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

impl Document {
    pub fn of(connection: &Connection) -> Result<Self, StoreError> {
        let (mut branch_aliases, mut locations) = (Vec::new(), BTreeMap::new());
        for (repo, _) in registrations::all(connection)? {
            locations.insert(repo.id, repo.location.clone());
            for (branch, alias) in repo.branch_aliases {
                branch_aliases.push(BranchAlias {
                    repository: repo.location.path.clone(),
                    git_dir: repo.location.common_dir.clone(),
                    branch,
                    alias,
                    unknown: Unknown::new(),
                });
            }
        }
        let mut tasks = Vec::new();
        for header in task_notes::headers(connection)? {
            if let Some(location) = locations.get(&header.repo) {
                tasks.push(TaskEntry::of(connection, header, location)?);
            }
        }
        let annotations = annotations::of_sessions(annotations::load(connection, None)?);
        Ok(Self {
            format: FORMAT.into(),
            version: VERSION,
            sessions: annotations
                .map(|(id, annotation)| SessionEntry::new(id, annotation))
                .collect(),
            tasks,
            branch_aliases,
            unknown: Unknown::new(),
        })
    }

    /// Parses an exported file. The format and version are checked first, since a later version may
    /// have another shape.
    pub fn parse(text: &str) -> Result<Self, String> {
        let Header { format, version } = serde_json::from_str(text)
            .map_err(|error| format!("it is not a repobs export: {error}"))?;
        if format != FORMAT {
            return Err("it is not a repobs export".into());
        }
        if !(1..=VERSION).contains(&version) {
            return Err(format!(
                "it has format version {version}, and this repobs reads up to {VERSION}; a newer one is needed"
            ));
        }
        serde_json::from_str(text).map_err(|error| format!("nothing was imported: {error}"))
    }

    pub fn unknown_keys(&self) -> BTreeSet<String> {
        let all = std::iter::once(&self.unknown)
            .chain(self.sessions.iter().flat_map(|entry| entry.written.unknown()))
            .chain(self.tasks.iter().flat_map(|entry| entry.unknown()))
            .chain(self.branch_aliases.iter().map(|alias| &alias.unknown));
        all.flat_map(Unknown::keys).cloned().collect()
    }
}

impl SessionEntry {
    fn new(id: SessionId, mut annotation: Annotation) -> Self {
        let known = std::mem::take(&mut annotation.last_known);
        let (title, cwd, last_activity_at) = (known.title, known.cwd, known.activity_at);
        Self { id, title, cwd, last_activity_at, written: AnnotationFields::new(annotation) }
    }
}

impl AnnotationFields {
    pub fn unknown(&self) -> impl Iterator<Item = &Unknown> {
        self.checklist.iter().map(|item| &item.unknown).chain([&self.unknown])
    }

    pub fn new(annotation: Annotation) -> Self {
        let item = |ChecklistItem { text, created_at, completed_at, .. }| ChecklistEntry {
            text,
            created_at,
            completed_at,
            unknown: Unknown::new(),
        };
        Self {
            review: annotation.review,
            review_set_at: annotation.review_set_at,
            review_head: annotation.review_head,
            review_changes: annotation.review_changes.map(|changes| Hex(changes.0.to_vec())),
            settled_at: annotation.settled_at,
            alias: annotation.alias,
            tags: annotation.tags.into_iter().collect(),
            note: annotation.note,
            kept_notes: annotation.kept_notes,
            checklist: annotation.checklist.into_iter().map(item).collect(),
            updated_at: annotation.updated_at,
            unknown: Unknown::new(),
        }
    }
}

/// The notes, comments and seen marks of one task or repository in an exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct TaskEntry {
    pub id: String,
    pub repository: PathBuf,
    pub git_dir: PathBuf,
    /// What the notes are about: a full ref, `worktree:<name>` for a detached worktree, or
    /// `repository`.
    pub about: String,
    #[serde(default)]
    pub name: String,
    /// The hash of the reflog entry that created the task. Such hashes are written as text, since
    /// many JSON readers round large numbers.
    #[serde(rename = "birth")]
    pub first_entry: Option<Hex<[u8; 8]>>,
    #[serde(rename = "landmark")]
    pub last_entry: Option<Hex<[u8; 8]>>,
    #[serde(rename = "landmark_at")]
    pub last_entry_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared_with: Option<String>,
    #[serde(default)]
    pub comments: Vec<CommentEntry>,
    #[serde(default)]
    pub marks: BTreeMap<String, Hex<Vec<u8>>>,
    #[serde(flatten)]
    pub written: AnnotationFields,
}

/// One review comment in an exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct CommentEntry {
    pub id: String,
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub start_path: Option<String>,
    pub text: String,
    pub anchor: Option<Hex<Vec<u8>>>,
    pub created_at: Timestamp,
    pub resolved_at: Option<Timestamp>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

impl TaskEntry {
    pub fn of(
        connection: &Connection,
        TaskNotesHeader { id, identity, compared_with, .. }: TaskNotesHeader,
        location: &Location,
    ) -> Result<Self, StoreError> {
        let entry = |comment: Comment| CommentEntry {
            id: comment.id.to_string(),
            path: comment.path,
            start_path: comment.start_path,
            text: comment.text,
            anchor: comment.anchor.map(|anchor| Hex(anchor.to_vec())),
            created_at: comment.created_at,
            resolved_at: comment.resolved_at,
            unknown: Unknown::new(),
        };
        let marks = marks::load(connection, id)?.into_iter();
        Ok(Self {
            id: id.0.to_string(),
            repository: location.path.clone(),
            git_dir: location.common_dir.clone(),
            about: identity.task_ref.to_string(),
            name: identity.name,
            first_entry: identity.first_entry.map(|hash| Hex(hash.to_be_bytes())),
            last_entry: identity.last_entry.map(|last_entry| Hex(last_entry.hash.to_be_bytes())),
            last_entry_at: identity.last_entry.map(|last_entry| last_entry.at),
            ended_at: identity.ended_at,
            compared_with: compared_with.map(|branch| branch.full().to_owned()),
            comments: comments::load(connection, id)?.into_iter().map(entry).collect(),
            marks: marks.map(|(path, hashes)| (path, Hex(hashes.to_vec()))).collect(),
            written: AnnotationFields::new(annotations::load_one(connection, &id)?),
        })
    }

    pub fn unknown(&self) -> impl Iterator<Item = &Unknown> {
        self.written.unknown().chain(self.comments.iter().map(|entry| &entry.unknown))
    }
}

/// Bytes that are written in JSON as a hexadecimal string.
pub(super) struct Hex<T>(pub T);

impl<T: AsRef<[u8]>> Serialize for Hex<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&hex::encode(&self.0))
    }
}

impl<'de, T: FromHex<Error = FromHexError>> Deserialize<'de> for Hex<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = T::from_hex(String::deserialize(deserializer)?);
        bytes.map(Self).map_err(|error| de::Error::custom(format!("a hash is damaged: {error}")))
    }
}
