//! The notes, comments and marks of tasks and repositories, in an exported file and back.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::Imported;
use super::document::{Unknown, Written};
use super::hex::Hex;
use super::merge::{self, Clones};
use crate::Error;
use crate::model::{
    Annotation, Comment, CommentId, Location, RandomId, RefName, ReflogFingerprint, TaskIdentity,
    TaskNotesId, TaskRef,
};
use crate::store::StoreError;
use crate::store::tables::task_notes::{self, TaskNotesHeader};
use crate::store::tables::{annotations, comments, marks};

/// The notes, comments and seen marks of one task or repository in an exported file.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    id: String,
    repository: PathBuf,
    git_dir: PathBuf,
    /// What the notes are about: a full ref, `worktree:<name>` for a detached worktree, or
    /// `repository`.
    about: String,
    #[serde(default)]
    name: String,
    /// The hashes of reflog entries are written as text, since many JSON readers round large
    /// numbers.
    #[serde(rename = "birth")]
    first_entry: Option<Hex<[u8; 8]>>,
    #[serde(rename = "landmark")]
    last_entry: Option<Hex<[u8; 8]>>,
    #[serde(rename = "landmark_at")]
    last_entry_at: Option<Timestamp>,
    ended_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compared_with: Option<String>,
    #[serde(default)]
    comments: Vec<Remark>,
    #[serde(default)]
    marks: BTreeMap<String, Hex<Vec<u8>>>,
    #[serde(flatten)]
    written: Written,
}

#[derive(Serialize, Deserialize)]
struct Remark {
    id: String,
    path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    start_path: Option<String>,
    text: String,
    anchor: Option<Hex<Vec<u8>>>,
    created_at: Timestamp,
    resolved_at: Option<Timestamp>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

impl Entry {
    pub fn of(
        connection: &Connection,
        TaskNotesHeader { id, identity, compared_with, .. }: TaskNotesHeader,
        location: &Location,
    ) -> Result<Self, StoreError> {
        let remark = |comment: Comment| Remark {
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
            comments: comments::load(connection, id)?.into_iter().map(remark).collect(),
            marks: marks.map(|(path, hashes)| (path, Hex(hashes.to_vec()))).collect(),
            written: Written::new(annotations::load_one(connection, &id)?),
        })
    }

    pub fn unknown(&self) -> impl Iterator<Item = &Unknown> {
        self.written.unknown().chain(self.comments.iter().map(|remark| &remark.unknown))
    }

    pub fn import(
        &self,
        connection: &Connection,
        clones: &mut Clones,
        imported: &mut Imported,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let id = TaskNotesId(self.id_of(&self.id)?);
        if !task_notes::exists(connection, id)? {
            let repo = clones.at(connection, &self.repository, &self.git_dir, now)?.0;
            task_notes::add(connection, id, repo, &self.identity()?, now)?;
            task_notes::compare_with(
                connection,
                id,
                self.compared_with.as_deref().map(RefName::new).as_ref(),
            )?;
        }
        let before = annotations::load_one(connection, &id)?;
        let (after, mut kept_both) = merge::annotation(&before, &[&self.written]);
        after.check_limits(&before).map_err(|error| self.refusal(error))?;
        if after != Annotation::default() {
            annotations::save_written(connection, &id, &before, &after)?;
        }
        for remark in &self.comments {
            kept_both |= self.import_comment(connection, id, remark)?;
        }
        let marks = self.marks.iter().map(|(path, Hex(hashes))| (path.clone(), hashes[..].into()));
        marks::add_missing(connection, id, &marks.collect())?;
        imported.tasks += 1;
        imported.tasks_unobserved += usize::from(!task_notes::is_observed(connection, id)?);
        imported.tasks_kept_both += usize::from(kept_both);
        Ok(())
    }

    /// Imports a comment. If one with its id has other text here, both are kept, and this returns
    /// true.
    fn import_comment(
        &self,
        connection: &Connection,
        notes: TaskNotesId,
        remark: &Remark,
    ) -> Result<bool, StoreError> {
        let mut comment = Comment {
            id: CommentId(self.id_of(&remark.id)?),
            path: remark.path.clone(),
            start_path: remark.start_path.clone(),
            text: remark.text.clone(),
            created_at: remark.created_at,
            resolved_at: remark.resolved_at,
            anchor: remark.anchor.as_ref().map(|Hex(anchor)| Arc::from(&anchor[..])),
        };
        comment.check().map_err(|error| self.refusal(error))?;
        let mut is_reworded = false;
        while let Some(stored) = comments::text(connection, comment.id)? {
            if stored == comment.text {
                return Ok(false);
            }
            comment.id = CommentId(comment.id.0.derived(&comment.text));
            is_reworded = true;
        }
        comments::save(connection, notes, &comment)?;
        Ok(is_reworded)
    }

    fn identity(&self) -> Result<TaskIdentity, Error> {
        let task_ref = TaskRef::parse(&self.about);
        let number = |Hex(bytes): &Hex<[u8; 8]>| i64::from_be_bytes(*bytes);
        let last_entry = self.last_entry.as_ref().map(number).zip(self.last_entry_at);
        Ok(TaskIdentity {
            task_ref: task_ref
                .ok_or_else(|| self.refusal("it is not a branch, worktree or repository"))?,
            name: self.name.clone(),
            first_entry: self.first_entry.as_ref().map(number),
            last_entry: last_entry.map(|(hash, at)| ReflogFingerprint { hash, at }),
            ended_at: self.ended_at,
        })
    }

    fn id_of(&self, text: &str) -> Result<RandomId, Error> {
        RandomId::parse(text).ok_or_else(|| self.refusal(format!("{text:?} is not an id")))
    }

    fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::Refused(format!("{}: {cause}", self.about))
    }
}
