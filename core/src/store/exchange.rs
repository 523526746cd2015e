//! Export and import as versioned JSON. An import only adds: nothing here is replaced or removed.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rusqlite::Connection;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Fault, Store, annotations, registrations, replace_file};
use crate::Error;
use crate::model::*;

const FORMAT: &str = "repobs-annotations";
const VERSION: u32 = 1;
const IMPORT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Imported {
    pub sessions: usize,
    /// Sessions whose own note or alias differed. The imported text is kept beside it.
    pub kept_both: usize,
    /// Branches that already had another alias, which stays.
    pub branch_aliases_skipped: usize,
}

/// Keys of an imported file that this release does not know. It displays as one short sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnknownKeys(BTreeSet<String>);

impl Display for UnknownKeys {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MOST_NAMED: usize = 10;
        let named: Vec<_> = self.0.iter().take(MOST_NAMED).map(|key| shortened(key, 40)).collect();
        write!(f, "Not imported, as this release does not know them: {}", named.join(", "))?;
        match self.0.len() - named.len() {
            0 => write!(f, "."),
            more => write!(f, " and {more} more."),
        }
    }
}

type Unknown = BTreeMap<String, IgnoredAny>;

impl Document {
    fn unknown_keys(&self) -> Option<UnknownKeys> {
        let items = self.sessions.iter().flat_map(|entry| &entry.checklist);
        let all = std::iter::once(&self.unknown)
            .chain(self.sessions.iter().map(|entry| &entry.unknown))
            .chain(items.map(|item| &item.unknown))
            .chain(self.branch_aliases.iter().map(|alias| &alias.unknown));
        let keys: BTreeSet<_> = all.flat_map(Unknown::keys).cloned().collect();
        (!keys.is_empty()).then_some(UnknownKeys(keys))
    }
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Document {
    format: String,
    version: u32,
    sessions: Vec<Entry>,
    #[serde(default)]
    branch_aliases: Vec<BranchAlias>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    id: SessionId,
    #[serde(default)]
    title: String,
    cwd: Option<PathBuf>,
    last_activity_at: Option<Timestamp>,
    #[serde(default)]
    review: Review,
    review_set_at: Option<Timestamp>,
    review_head: Option<CommitId>,
    alias: Option<String>,
    #[serde(default)]
    tags: Vec<String>,
    #[serde(default)]
    note: String,
    #[serde(default)]
    kept_notes: Vec<String>,
    #[serde(default)]
    checklist: Vec<Item>,
    updated_at: Option<Timestamp>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

#[derive(Serialize, Deserialize)]
struct Item {
    text: String,
    created_at: Timestamp,
    completed_at: Option<Timestamp>,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

#[derive(Serialize, Deserialize)]
struct BranchAlias {
    repository: PathBuf,
    git_dir: PathBuf,
    branch: RefName,
    alias: String,
    #[serde(flatten, skip_serializing)]
    unknown: Unknown,
}

impl Store {
    /// Returns the number of sessions written.
    pub fn export(&mut self, file: &Path) -> Result<usize, Error> {
        let document = self.read(document)?;
        let is_in_data_folder = |path: PathBuf| {
            dunce::canonicalize(&self.folder).is_ok_and(|own| path.starts_with(own))
        };
        if dunce::canonicalize(file).is_ok_and(is_in_data_folder)
            && file.extension().is_none_or(|ending| ending != "json")
        {
            return Err(Error::Refused(format!(
                "{} is one of repobs's own files; choose another name",
                file.display()
            )));
        }
        let json =
            serde_json::to_string_pretty(&document).map_err(|error| Error::storage(file, error))?;
        replace_file(file, (json + "\n").as_bytes())?;
        Ok(document.sessions.len())
    }

    /// All or nothing. Importing twice equals importing once.
    pub fn import(&mut self, file: &Path) -> Result<Imported, Error> {
        Ok(self.import_naming_unknown(file)?.0)
    }

    /// Like [`Store::import`], and tells which of the file's keys were passed over, if any.
    pub fn import_naming_unknown(
        &mut self,
        file: &Path,
    ) -> Result<(Imported, Option<UnknownKeys>), Error> {
        let document = read_document(file)
            .map_err(|cause| Error::Refused(format!("{}: {cause}", file.display())))?;
        let now = Timestamp::now();
        self.edit(|connection| merge_document(connection, &document, now))
            .map(|(imported, _)| (imported, document.unknown_keys()))
    }
}

fn document(connection: &Connection) -> Result<Document, Fault> {
    let entry = |(id, annotation): (SessionId, Annotation)| Entry {
        id,
        title: annotation.last_known.title,
        cwd: annotation.last_known.cwd,
        last_activity_at: annotation.last_known.activity_at,
        review: annotation.review,
        review_set_at: annotation.review_set_at,
        review_head: annotation.review_head,
        alias: annotation.alias,
        tags: annotation.tags.into_iter().collect(),
        note: annotation.note,
        kept_notes: annotation.kept_notes,
        checklist: annotation
            .checklist
            .into_iter()
            .map(|ChecklistItem { text, created_at, completed_at, .. }| Item {
                text,
                created_at,
                completed_at,
                unknown: Unknown::new(),
            })
            .collect(),
        updated_at: annotation.updated_at,
        unknown: Unknown::new(),
    };
    let mut branch_aliases = Vec::new();
    for (Registration { location, branch_aliases: aliases, .. }, _) in
        registrations::all(connection)?
    {
        branch_aliases.extend(aliases.into_iter().map(|(branch, alias)| BranchAlias {
            repository: location.path.clone(),
            git_dir: location.common_dir.clone(),
            branch,
            alias,
            unknown: Unknown::new(),
        }));
    }
    let sessions = annotations::load(connection, None)?.into_iter().map(entry).collect();
    Ok(Document {
        format: FORMAT.into(),
        version: VERSION,
        sessions,
        branch_aliases,
        unknown: Unknown::new(),
    })
}

fn read_document(file: &Path) -> Result<Document, Box<dyn std::error::Error>> {
    let mut bytes = Vec::new();
    std::fs::File::open(file)?.take(IMPORT_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > IMPORT_BYTES {
        return Err("an import is limited to 64 MiB".into());
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err("it is not UTF-8 text; save it as UTF-8 and import it again".into());
    }
    let not_an_export = |error| format!("it is not a repobs export: {error}");
    match serde_json::from_str(&text).map_err(not_an_export)? {
        Header { format, .. } if format != FORMAT => Err("it is not a repobs export".into()),
        Header { version: VERSION, .. } => Ok(serde_json::from_str(&text).map_err(not_an_export)?),
        Header { version, .. } => Err(format!("it has format version {version}, and this repobs reads {VERSION}; a newer one is needed").into()),
    }
}

fn merge_document(
    connection: &Connection,
    document: &Document,
    now: Timestamp,
) -> Result<Imported, Fault> {
    let mut imported = Imported { sessions: document.sessions.len(), ..Default::default() };
    for entry in &document.sessions {
        let mut annotation = annotations::load_one(connection, &entry.id)?;
        imported.kept_both += usize::from(
            merge(&mut annotation, entry)
                .map_err(|error| Error::Refused(format!("{}: {error}", entry.id)))?,
        );
        annotations::save(connection, &entry.id, &annotation)?;
    }
    for BranchAlias { repository, git_dir, branch, alias, .. } in &document.branch_aliases {
        let id = registrations::row_for(
            connection,
            &Location { path: repository.clone(), common_dir: git_dir.clone() },
            now,
        )?;
        let own = registrations::all(connection)?.into_iter().find(|(known, _)| known.id == id);
        match own.and_then(|(mut known, _)| known.branch_aliases.remove(branch)) {
            Some(own) => imported.branch_aliases_skipped += usize::from(own != *alias),
            None => registrations::alias_branch(connection, id, branch, alias)?,
        }
    }
    Ok(imported)
}

/// Returns whether differing text was kept beside the user's own.
fn merge(own: &mut Annotation, entry: &Entry) -> Result<bool, Error> {
    if own.last_known.title.is_empty() {
        own.last_known = LastKnown {
            title: entry.title.clone(),
            cwd: entry.cwd.clone(),
            activity_at: entry.last_activity_at,
        };
    }
    if own.review_set_at.is_none() && own.review == Review::Unreviewed {
        (own.review, own.review_set_at, own.review_head) =
            (entry.review, entry.review_set_at, entry.review_head.clone());
    }
    if own.note.is_empty() {
        own.note = entry.note.clone();
    }
    let mut kept_both = own.keep_note(entry.note.clone());
    if let Some(alias) = entry
        .alias
        .as_ref()
        .filter(|alias| own.alias.get_or_insert_with(|| (*alias).clone()) != *alias)
    {
        kept_both |= own.keep_note(format!("Imported alias: {alias}"));
    }
    entry.kept_notes.iter().for_each(|kept| _ = own.keep_note(kept.clone()));
    own.tags
        .extend(entry.tags.iter().map(|tag| tag.trim().to_owned()).filter(|tag| !tag.is_empty()));
    let mut unmatched: Vec<_> = (0..own.checklist.len()).collect();
    for item in &entry.checklist {
        match unmatched.iter().position(|index| own.checklist[*index].text == item.text) {
            Some(found) => _ = unmatched.remove(found),
            None => own.push_item(item.text.clone(), item.created_at, item.completed_at),
        }
        own.check_item_count()?;
    }
    own.updated_at = own.updated_at.max(entry.updated_at);
    own.check_limits().map(|()| kept_both)
}
