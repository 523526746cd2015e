//! What both the window and the subcommands do with a path that the user gives.

use std::path::PathBuf;

use repobs_core::{Edit, Error, Provider, RepoId, Setting, Store, locate};

use crate::platform::folders::existing_folder;
use crate::words;

/// An operation on a path that the user gave: adding repositories, locating a moved one, adding a
/// folder of an agent's logs, or exporting or importing the user's data.
pub enum FileOperation {
    Add(Vec<PathBuf>),
    Locate(RepoId, PathBuf),
    AddRoot(Provider, PathBuf),
    Export(PathBuf),
    Import(PathBuf),
}

/// The part of a [`FileOperation`] that needs the store. It returns the lines to tell the user.
pub type StoreOperation = Box<dyn FnOnce(&mut Store) -> Result<Vec<String>, Error> + Send>;

impl FileOperation {
    /// Checks the paths on disk, and returns the work that is left for the store. The two are
    /// separate so that an unreachable network drive never blocks the store.
    pub fn prepare(self) -> Result<StoreOperation, Error> {
        Ok(match self {
            Self::Add(paths) => {
                let locations =
                    paths.iter().map(|path| locate(path)).collect::<Result<Vec<_>, _>>()?;
                let lines =
                    locations.iter().map(|place| format!("Observing {}", words::path(&place.path)));
                applying(locations.iter().cloned().map(Edit::Register).collect(), lines.collect())
            }
            Self::Locate(id, path) => {
                let location = locate(&path)?;
                Box::new(move |store| {
                    let known = store.repositories()?.into_iter().find(|repo| repo.id == id);
                    let name = known.map_or_else(|| "The repository".into(), |repo| repo.name());
                    let line = format!("{name} is now at {}", words::path(&location.path));
                    applying(vec![Edit::Relocate(id, location)], vec![line])(store)
                })
            }
            Self::AddRoot(provider, path) => {
                let line = format!("Reading {}", words::path(&path));
                applying(
                    vec![Edit::Set(Setting::AddRoot(provider, existing_folder(path)?))],
                    vec![line],
                )
            }
            Self::Export(file) => Box::new(move |store| {
                let exported = store.export(&file)?;
                let held = words::exchanged(exported.sessions, exported.tasks);
                Ok(vec![format!("Exported {held} to {}", words::path(&file))])
            }),
            Self::Import(file) => Box::new(move |store| {
                let imported = store.import(&file)?;
                let unknown = imported.unknown_keys.as_ref().map(ToString::to_string);
                Ok([words::imported(&imported)].into_iter().chain(unknown).collect())
            }),
        })
    }
}

fn applying(edits: Vec<Edit>, lines: Vec<String>) -> StoreOperation {
    Box::new(move |store| store.apply(&edits).map(|_| lines))
}
