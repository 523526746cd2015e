//! The small files beside a session's logs. Whatever was read, or was not there to read, is
//! remembered by its stamp, so that a later change outdates the session.

use std::io;
use std::path::PathBuf;
use std::time::SystemTime;

use foldhash::HashMap;

use crate::agents::listing::{read_small, stamp};
use crate::agents::tail::Stamp;
use crate::model::SessionId;

#[derive(Default)]
pub(super) struct SideFiles(HashMap<SessionId, Vec<(PathBuf, Option<Stamp>)>>);

/// Reads for one session while it is assembled.
pub(super) struct SideReader<'a> {
    files: &'a mut SideFiles,
    session: &'a SessionId,
}

impl SideFiles {
    pub fn begin<'a>(&'a mut self, session: &'a SessionId) -> SideReader<'a> {
        self.0.remove(session);
        SideReader { files: self, session }
    }

    pub fn has_changed(&self, session: &SessionId) -> bool {
        self.0.get(session).into_iter().flatten().any(|(path, seen)| stamp(path).ok() != *seen)
    }

    pub fn changed(&self) -> impl Iterator<Item = &SessionId> {
        self.0.keys().filter(|session| self.has_changed(session))
    }
}

impl SideReader<'_> {
    /// The file's content, and when it was last written.
    pub fn read(&mut self, path: PathBuf) -> io::Result<(Vec<u8>, Option<SystemTime>)> {
        let seen = stamp(&path).ok();
        let bytes = read_small(&path);
        self.files.0.entry(self.session.clone()).or_default().push((path, seen));
        Ok((bytes?, seen.and_then(|stamp| stamp.modified)))
    }
}
