//! Merges an imported document into the database, in time proportional to the document's size.

use std::collections::btree_map::Entry::{Occupied, Vacant};
use std::collections::{BTreeMap, HashMap, HashSet, hash_map};
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::Connection;

use super::Imported;
use super::document::{
    AnnotationFields, BranchAlias, CommentEntry, Document, Hex, SessionEntry, TaskEntry,
};
use crate::Error;
use crate::model::{
    Annotation, ChecklistItem, Comment, CommentId, ItemId, LastKnown, Location, PackedBaseline,
    RandomId, RefName, ReflogFingerprint, RepoId, Review, SessionId, TaskIdentity, TaskNotesId,
    TaskRef, checked_alias,
};
use crate::paths::PathKey;
use crate::store::StoreError;
use crate::store::tables::{annotations, comments, marks, registrations, task_notes};

pub(super) fn document(
    connection: &Connection,
    document: &Document,
    now: Timestamp,
) -> Result<Imported, StoreError> {
    let mut by_session = BTreeMap::<&SessionId, Vec<&SessionEntry>>::new();
    for entry in &document.sessions {
        by_session.entry(&entry.id).or_default().push(entry);
    }
    let mut imported = Imported { sessions: by_session.len(), ..Imported::default() };
    for (id, entries) in by_session {
        let before = annotations::load_one(connection, id)?;
        let (after, kept_both) = session(&before, id, &entries)
            .map_err(|error| Error::Refused(format!("{id}: {error}")))?;
        imported.kept_both += usize::from(kept_both);
        annotations::save(connection, id, &before, &after)?;
    }
    let mut stored_repos = StoredRepos::load(connection)?;
    for entry in &document.tasks {
        entry.import(connection, &mut stored_repos, &mut imported, now)?;
    }
    imported.branch_aliases_skipped =
        branch_aliases(connection, &mut stored_repos, &document.branch_aliases, now)?;
    Ok(imported)
}

/// A stored repository's id and the aliases of its branches.
type StoredRepo = (RepoId, BTreeMap<RefName, String>);

/// The stored repositories, by their Git directories.
struct StoredRepos(HashMap<PathKey, StoredRepo>);

impl StoredRepos {
    fn load(connection: &Connection) -> Result<Self, StoreError> {
        let mut stored_repos = HashMap::new();
        for (known, _) in registrations::all(connection)? {
            let key = PathKey::of(&known.location.common_dir);
            stored_repos.entry(key).or_insert((known.id, known.branch_aliases));
        }
        Ok(Self(stored_repos))
    }

    /// Finds the repository with this Git directory. If it is not stored yet, it is added
    /// unobserved, so that its notes wait until the user adds it.
    fn at(
        &mut self,
        connection: &Connection,
        path: &Path,
        git_dir: &Path,
        now: Timestamp,
    ) -> Result<&mut StoredRepo, StoreError> {
        Ok(match self.0.entry(PathKey::of(git_dir)) {
            hash_map::Entry::Occupied(known) => known.into_mut(),
            hash_map::Entry::Vacant(free) => {
                let location = Location { path: path.into(), common_dir: git_dir.into() };
                free.insert((
                    registrations::add_hidden(connection, &location, now)?,
                    BTreeMap::new(),
                ))
            }
        })
    }
}

/// Imports branch aliases, and returns how many were skipped because the branch already has
/// another.
fn branch_aliases(
    connection: &Connection,
    stored_repos: &mut StoredRepos,
    aliases: &[BranchAlias],
    now: Timestamp,
) -> Result<usize, StoreError> {
    let mut skipped = 0;
    for BranchAlias { repository, git_dir, branch, alias, .. } in aliases {
        let Some(alias) = checked_alias(alias)? else { continue };
        let (id, own) = stored_repos.at(connection, repository, git_dir, now)?;
        match own.entry(branch.clone()) {
            Occupied(own) => skipped += usize::from(*own.get() != alias),
            Vacant(free) => {
                registrations::alias_branch(connection, *id, branch, free.insert(alias))?
            }
        }
    }
    Ok(skipped)
}

fn session(
    before: &Annotation,
    id: &SessionId,
    entries: &[&SessionEntry],
) -> Result<(Annotation, bool), Error> {
    let written: Vec<_> = entries.iter().map(|entry| &entry.written).collect();
    let (mut own, kept_both) = annotation(before, &written);
    for entry in entries {
        add_last_known(&mut own, id, entry);
    }
    own.check_limits(before)?;
    Ok((own, kept_both))
}

/// Merges imported entries into an annotation. It also returns whether any text differed and was
/// kept beside the user's own.
fn annotation(before: &Annotation, entries: &[&AnnotationFields]) -> (Annotation, bool) {
    let mut own = before.clone();
    for entry in entries {
        add_fields(&mut own, entry);
    }
    let kept_both = add_texts(&mut own, entries);
    add_items(&mut own, entries);
    (own, kept_both)
}

/// Combines two annotations, as if `other` were imported into `own`.
pub(in crate::store) fn combine(own: &Annotation, other: Annotation) -> Annotation {
    annotation(own, &[&AnnotationFields::new(other)]).0
}

fn add_last_known(own: &mut Annotation, id: &SessionId, entry: &SessionEntry) {
    let imported = LastKnown {
        title: entry.title.clone(),
        cwd: entry.cwd.clone(),
        activity_at: entry.last_activity_at,
    };
    // A stored generic title may have replaced one that proved to be prompt text, so a stored title
    // is never overwritten.
    if own.last_known.title.is_empty() {
        own.last_known = imported.or(std::mem::take(&mut own.last_known), id);
    }
}

fn add_fields(own: &mut Annotation, entry: &AnnotationFields) {
    if own.review_set_at.is_none() && own.review == Review::Unreviewed {
        own.review = entry.review;
        own.review_set_at = annotations::review_time(entry.review_set_at, entry.updated_at);
        own.review_head = entry.review_head.clone();
        own.review_changes =
            entry.review_changes.as_ref().map(|Hex(it)| PackedBaseline(it[..].into()));
        own.settled_at = annotations::review_time(entry.settled_at, entry.updated_at);
    }
    let tags = entry.tags.iter().map(|tag| tag.trim()).filter(|tag| !tag.is_empty());
    own.tags.extend(tags.map(str::to_owned));
    own.updated_at = own.updated_at.max(entry.updated_at);
}

fn add_texts(own: &mut Annotation, entries: &[&AnnotationFields]) -> bool {
    if own.note.is_empty()
        && let Some(entry) = entries.iter().find(|entry| !entry.note.is_empty())
    {
        own.note = entry.note.clone();
    }
    let mut known: HashSet<String> = own.kept_notes.iter().cloned().collect();
    let mut keep = |text: &str| {
        let is_new = !text.is_empty() && !known.contains(text);
        if is_new {
            known.insert(text.to_owned());
            own.kept_notes.push(text.to_owned());
        }
        is_new
    };
    let mut kept_both = false;
    for entry in entries {
        kept_both |= entry.note != own.note && keep(&entry.note);
        if let Some(alias) = entry.alias.as_ref().filter(|alias| !alias.trim().is_empty())
            && own.alias.get_or_insert_with(|| alias.clone()) != alias
        {
            kept_both |= keep(&format!("Imported alias: {alias}"));
        }
        for text in &entry.kept_notes {
            // If the export itself has its note among its kept notes, importing it must keep that
            // too.
            if *text != own.note || entry.note == own.note {
                keep(text);
            }
        }
    }
    kept_both
}

/// Adds the imported checklist items that are not stored yet. The same text may be listed several
/// times, so its nth occurrence in an entry is matched with its nth stored occurrence.
fn add_items(own: &mut Annotation, entries: &[&AnnotationFields]) {
    let mut stored = HashMap::<String, usize>::new();
    for item in &own.checklist {
        *stored.entry(item.text.clone()).or_default() += 1;
    }
    let mut next_id = own.next_item_id();
    for entry in entries {
        let mut listed = HashMap::<&str, usize>::new();
        for item in &entry.checklist {
            let nth = listed.entry(&item.text).or_default();
            *nth += 1;
            if stored.get(&item.text).is_some_and(|count| count >= nth) {
                continue;
            }
            stored.insert(item.text.clone(), *nth);
            own.checklist.push(ChecklistItem {
                id: next_id,
                text: item.text.clone(),
                created_at: item.created_at,
                completed_at: item.completed_at,
            });
            next_id = ItemId(next_id.0.saturating_add(1));
        }
    }
}

impl TaskEntry {
    fn import(
        &self,
        connection: &Connection,
        stored_repos: &mut StoredRepos,
        imported: &mut Imported,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let id = TaskNotesId(self.id_of(&self.id)?);
        if !task_notes::exists(connection, id)? {
            let repo = stored_repos.at(connection, &self.repository, &self.git_dir, now)?.0;
            task_notes::add(connection, id, repo, &self.identity()?, now)?;
            task_notes::compare_with(
                connection,
                id,
                self.compared_with.as_deref().map(RefName::new).as_ref(),
            )?;
        }
        let before = annotations::load_one(connection, &id)?;
        let (after, mut kept_both) = annotation(&before, &[&self.written]);
        after.check_limits(&before).map_err(|error| self.refusal(error))?;
        if after != Annotation::default() {
            annotations::save_written(connection, &id, &before, &after)?;
        }
        for entry in &self.comments {
            kept_both |= self.import_comment(connection, id, entry)?;
        }
        let marks = self.marks.iter().map(|(path, Hex(hashes))| (path.clone(), hashes[..].into()));
        marks::add_missing(connection, id, &marks.collect())?;
        imported.tasks += 1;
        imported.tasks_unobserved += usize::from(!task_notes::is_observed(connection, id)?);
        imported.tasks_kept_both += usize::from(kept_both);
        Ok(())
    }

    /// Imports a comment. If a stored comment has the same id but different text, both are kept,
    /// and this returns true.
    fn import_comment(
        &self,
        connection: &Connection,
        notes: TaskNotesId,
        entry: &CommentEntry,
    ) -> Result<bool, StoreError> {
        let mut comment = Comment {
            id: CommentId(self.id_of(&entry.id)?),
            path: entry.path.clone(),
            start_path: entry.start_path.clone(),
            text: entry.text.clone(),
            created_at: entry.created_at,
            resolved_at: entry.resolved_at,
            anchor: entry.anchor.as_ref().map(|Hex(anchor)| Arc::from(&anchor[..])),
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
