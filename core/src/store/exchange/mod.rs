//! Exports and imports the user's notes as versioned JSON. An import only adds, and never replaces
//! or removes anything.

mod document;
mod import;

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use jiff::Timestamp;

use super::{Store, replace};
use crate::Error;
use crate::model::shortened;
use document::Document;
pub(super) use import::combine;

/// The largest file that is exported or imported. The limit is the same for both, so that every
/// export can be imported.
const MAX_BYTES: u64 = 512 << 20;

/// What an import did, in numbers for the user.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Imported {
    pub sessions: usize,
    /// The number of sessions whose stored note or alias differed from the imported one. Both texts
    /// are kept.
    pub kept_both: usize,
    /// The number of branches that already had a different alias, which was kept.
    pub branch_aliases_skipped: usize,
    /// The number of tasks and repositories in the file.
    pub tasks: usize,
    /// The number of tasks and repositories whose stored note, alias or comment differed from the
    /// imported one. Both texts are kept.
    pub tasks_kept_both: usize,
    /// The number of tasks and repositories whose notes will show only once the user adds their
    /// repository.
    pub tasks_unobserved: usize,
    pub unknown_keys: Option<UnknownKeys>,
}

/// How many entries an export wrote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exported {
    pub sessions: usize,
    /// The number of tasks and repositories whose notes were exported.
    pub tasks: usize,
}

/// Keys of an imported file that this release does not know. It displays as one short sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownKeys(BTreeSet<String>);

impl Display for UnknownKeys {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        const MAX_NAMED: usize = 10;
        let named: Vec<_> = self.0.iter().take(MAX_NAMED).map(|key| shortened(key, 40)).collect();
        write!(f, "Not imported, as this release does not know them: {}", named.join(", "))?;
        match self.0.len() - named.len() {
            0 => write!(f, "."),
            more => write!(f, " and {more} more."),
        }
    }
}

impl Store {
    /// Writes all notes to a JSON file.
    pub fn export(&mut self, file: &Path) -> Result<Exported, Error> {
        if self.is_own_file(file) {
            return Err(refusal(
                file,
                "it would be one of repobs's own files; choose another name",
            ));
        }
        let document = self.read(Document::of)?;
        let mut json =
            serde_json::to_vec_pretty(&document).map_err(|error| Error::storage(file, error))?;
        json.push(b'\n');
        check_size(json.len() as u64).map_err(|cause| refusal(file, cause))?;
        replace::replace_file(file, &json)?;
        Ok(Exported { sessions: document.sessions.len(), tasks: document.tasks.len() })
    }

    /// Merges an exported file, wholly or not at all. Importing twice equals importing once.
    pub fn import(&mut self, file: &Path) -> Result<Imported, Error> {
        let document = read_document(file).map_err(|cause| refusal(file, cause))?;
        let now = Timestamp::now();
        let (imported, _) = self.edit(|connection| import::document(connection, &document, now))?;
        let unknown = document.unknown_keys();
        Ok(Imported {
            unknown_keys: (!unknown.is_empty()).then_some(UnknownKeys(unknown)),
            ..imported
        })
    }

    fn is_own_file(&self, file: &Path) -> bool {
        let (Ok(target), Ok(own)) =
            (replace::destination(file), dunce::canonicalize(&self.database.folder))
        else {
            return false;
        };
        target.starts_with(own) && target.extension().is_none_or(|ending| ending != "json")
    }
}

fn refusal(file: &Path, cause: impl Display) -> Error {
    Error::Refused(format!("{}: {cause}", file.display()))
}

fn check_size(bytes: u64) -> Result<(), String> {
    match bytes {
        0..=MAX_BYTES => Ok(()),
        _ => Err(format!("an export or import is limited to {} MiB", MAX_BYTES >> 20)),
    }
}

fn read_document(file: &Path) -> Result<Document, Box<dyn std::error::Error>> {
    let file = File::open(file)?;
    check_size(file.metadata()?.len())?;
    // A pipe has no size until it is read.
    let mut bytes = Vec::new();
    file.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    check_size(bytes.len() as u64)?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err("it is not UTF-8 text; save it as UTF-8 and import it again".into());
    }
    Ok(Document::parse(&text)?)
}
