//! Sends the events of one OpenCode session to a sink, reading only the messages that are new.

use std::io::{self, ErrorKind};
use std::sync::Arc;

use super::decoder::{LOOK_AHEAD, MessageDecoder};
use super::rows::{self, Generation};
use super::source::PAGE_BYTES;
use crate::agents::LogId;
use crate::agents::events::{EventSink, Events};
use crate::agents::reducer::Summary;
use crate::agents::source::Replay;
use crate::agents::source::sqlite::{Database, Revision};

/// A replay of one OpenCode session from its database rows, which remembers the last message that
/// it decoded.
pub(super) struct RowReplay {
    log: LogId,
    database: Arc<Database>,
    /// The database's revision when the session was last read to its end.
    read_as: Option<Revision>,
    generation: Generation,
    summary: Summary,
    decoder: MessageDecoder,
    bytes_read: u64,
}

impl RowReplay {
    pub fn open(log: &LogId) -> Box<dyn Replay> {
        Box::new(Self {
            log: log.clone(),
            database: Database::at(&log.path),
            read_as: None,
            generation: Generation::default(),
            summary: Summary::default(),
            decoder: MessageDecoder::default(),
            bytes_read: 0,
        })
    }
}

impl Replay for RowReplay {
    fn advance(
        &mut self,
        sink: &mut (dyn EventSink + 'static),
        is_cancelled: &dyn Fn() -> bool,
    ) -> io::Result<()> {
        let (revision, id) =
            (self.database.revision()?, self.log.key.as_deref().unwrap_or_default());
        while self.read_as != Some(revision) && !is_cancelled() {
            let found = self.database.read(|tables| {
                let Some((row, _)) = rows::session(tables, &Generation::all_in(tables)?, id)?
                else {
                    return Ok(None);
                };
                let after =
                    self.decoder.settled.as_ref().filter(|_| row.generation == self.generation);
                let page = rows::messages(tables, &row, after, (LOOK_AHEAD, PAGE_BYTES))?;
                Ok(Some((row, page)))
            });
            let (row, page) = found?.ok_or(ErrorKind::NotFound)?;
            if page.is_restart || row.generation != self.generation {
                (self.summary, self.decoder, self.bytes_read) = Default::default();
                self.generation = row.generation;
                sink.reset();
            }
            self.bytes_read += page.bytes as u64;
            let mut events = Events::new(&self.log.path, &mut self.summary, Some(sink));
            if self.decoder.decode(&row, &page, &mut events) {
                self.read_as = Some(revision);
            }
        }
        Ok(())
    }

    fn bytes_read(&self) -> u64 {
        self.bytes_read
    }

    fn memory_bytes(&self) -> usize {
        size_of::<Self>() + crate::agents::source::heap_bytes_of(&self.summary)
    }
}
