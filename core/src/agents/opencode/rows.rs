//! The queries on OpenCode's database, in both the older and the newer set of tables.
//!
//! Each uses an index, so that its cost does not depend on the size of the database.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Result, Row, params};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::agents::source::sqlite::Tables;

/// The size of the largest row whose data is loaded. The data of a larger row is skipped.
const MAX_ROW_BYTES: i64 = 16 << 20;

/// Which of OpenCode's two sets of tables a session is stored in. Releases of the second generation
/// copy the sessions from the first set, and leave the originals in place.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
pub(super) enum Generation {
    #[default]
    First,
    Second,
}

impl Generation {
    fn sessions(self) -> &'static str {
        ["session", "session_v2"][self as usize]
    }

    fn messages(self) -> &'static str {
        ["message", "session_message"][self as usize]
    }

    /// The column that orders a session's messages.
    fn order(self) -> &'static str {
        ["time_created", "seq"][self as usize]
    }

    /// Lists the generations whose tables the database has, oldest first.
    pub fn all_in(tables: &Tables) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for &generation in Self::VARIANTS {
            found.extend(tables.table_exists(None, generation.sessions())?.then_some(generation));
        }
        Ok(found)
    }
}

/// What a session's own row says, apart from its title.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct SessionRow {
    pub id: String,
    pub generation: Generation,
    pub parent: Option<String>,
    pub project: String,
    pub directory: String,
    pub version: String,
    pub created_at: Option<Timestamp>,
    pub is_archived: bool,
}

/// Reads a session's row and its title, which may be a prompt. A subagent's title is left unread.
pub(super) fn session(
    tables: &Tables,
    generations: &[Generation],
    id: &str,
) -> Result<Option<(SessionRow, String)>> {
    for &generation in generations.iter().rev() {
        let sql = format!(
            "SELECT parent_id, project_id, directory, version, time_created, time_archived IS NOT NULL,
                    iif(parent_id IS NULL, title, NULL) FROM {} WHERE id = ?",
            generation.sessions()
        );
        let read = |row: &Row| {
            let text = |column| row.get::<_, String>(column).ok();
            let is_name =
                |name: &String| name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
            let own = SessionRow {
                id: id.to_owned(),
                generation,
                parent: text(0),
                // The project's id is used as a folder's name, so it must be a plain word.
                project: text(1).filter(is_name).unwrap_or_default(),
                directory: text(2).unwrap_or_default(),
                version: text(3).unwrap_or_default(),
                created_at: row.get(4).ok().and_then(|at| Timestamp::from_millisecond(at).ok()),
                is_archived: row.get(5)?,
            };
            Ok((own, text(6).unwrap_or_default()))
        };
        if let Some(found) = tables.prepare_cached(&sql)?.query_row([id], read).optional()? {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

/// The highest row ids that were seen, indexed by `Generation` and then by table: sessions first,
/// then messages.
pub(super) type RowIds = [[i64; 2]; 2];

/// Lists the sessions that are new or have new messages since the row ids in `seen`, or all
/// sessions if `seen` is none. Also returns the highest row ids now.
pub(super) fn written_sessions(
    tables: &Tables,
    seen: Option<RowIds>,
) -> Result<(Vec<String>, RowIds)> {
    let (mut ids, mut highest) = (Vec::new(), RowIds::default());
    for generation in Generation::all_in(tables)? {
        let columns = [(generation.sessions(), "id"), (generation.messages(), "session_id")];
        for (index, (table, column)) in columns.into_iter().enumerate() {
            let sql = format!("SELECT ifnull(max(rowid), 0) FROM {table}");
            let last: i64 = tables.query_row(&sql, [], |row| row.get(0))?;
            highest[generation as usize][index] = last;
            let sql = match seen {
                // A deleted row's id is used again, so the last row always counts as new.
                Some(seen) => {
                    let from = seen[generation as usize][index].min(last);
                    format!(
                        "SELECT DISTINCT {column} FROM {table} NOT INDEXED WHERE rowid >= {from}"
                    )
                }
                None if index == 0 => format!("SELECT id FROM {table}"),
                None => continue,
            };
            ids.extend(
                tables
                    .prepare(&sql)?
                    .query_map([], |row| row.get(0).or(Ok(String::new())))?
                    .collect::<Result<Vec<_>>>()?,
            );
        }
    }
    Ok((ids, highest))
}

/// The place of a message among those of its session.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct MessageKey {
    order: i64,
    id: String,
}

/// One message, as JSON. It holds private text, so it cannot be printed or serialised.
pub(super) struct Message {
    pub key: MessageKey,
    /// The message's type in OpenCode's newer tables. In the older ones it is empty, and `data` has
    /// a `role`.
    pub kind: String,
    /// The message's JSON. It is empty if the row is too large to read.
    pub data: Vec<u8>,
    /// The JSON of each part of the message, in OpenCode's older tables. In the newer ones, the
    /// parts are under `content` in `data`.
    pub parts: Vec<Vec<u8>>,
}

/// Consecutive messages of one session, as one read returns them.
#[derive(Default)]
pub(super) struct Page {
    pub messages: Vec<Message>,
    pub bytes: usize,
    /// Whether the session has no message after these.
    pub is_last: bool,
    /// Whether the page starts at the session's first message again, because the message that it
    /// should have followed was deleted.
    pub is_restart: bool,
}

/// Reads the session's messages that follow the key `after`, until their size reaches `max_bytes`.
/// Every page but the last has more than `min_count` messages, whatever their size.
pub(super) fn messages(
    tables: &Tables,
    session: &SessionRow,
    after: Option<&MessageKey>,
    (min_count, max_bytes): (usize, usize),
) -> Result<Page> {
    let (table, order) = (session.generation.messages(), session.generation.order());
    let mut page = Page::default();
    if let Some(key) = after {
        page.is_restart = !tables
            .prepare_cached(&format!("SELECT 1 FROM {table} WHERE id = ?"))?
            .exists([&key.id])?;
    }
    let (from, from_id) =
        after.filter(|_| !page.is_restart).map_or((i64::MIN, ""), |key| (key.order, &key.id));
    let data = format!("iif(octet_length(data) <= {MAX_ROW_BYTES}, data, '')");
    let kind = if session.generation == Generation::First { "''" } else { "type" };
    let mut query = tables.prepare_cached(&format!(
        "SELECT {order}, id, {kind}, {data} FROM {table}
         WHERE session_id = ?1 AND {order} >= ?2 AND ({order}, id) > (?2, ?3) ORDER BY {order}, id"
    ))?;
    let bytes =
        |row: &Row, column| Ok(row.get_ref(column)?.as_bytes().unwrap_or_default().to_vec());
    let mut rows = query.query(params![session.id, from, from_id])?;
    while let Some(row) = rows.next()? {
        if page.messages.len() > min_count && page.bytes >= max_bytes {
            return Ok(page);
        }
        let key = MessageKey { order: row.get(0)?, id: row.get(1)? };
        let mut parts = Vec::new();
        if session.generation == Generation::First {
            let mut query = tables.prepare_cached(&format!(
                "SELECT {data} FROM part WHERE message_id = ? ORDER BY id"
            ))?;
            parts = query.query_map([&key.id], |row| bytes(row, 0))?.collect::<Result<_>>()?;
        }
        let message = Message { key, kind: row.get(2)?, data: bytes(row, 3)?, parts };
        page.bytes += message.parts.iter().chain([&message.data]).map(Vec::len).sum::<usize>();
        page.messages.push(message);
    }
    page.is_last = true;
    Ok(page)
}
