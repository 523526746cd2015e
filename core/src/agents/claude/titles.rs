//! Chooses the custom title to show for a session. A title that Claude Code made from the prompt is
//! logged just like one that the user typed. Only `custom-title.json`, which may be written after
//! the record, tells them apart.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use foldhash::HashMap;
use jiff::{SignedDuration, Timestamp};

use super::Transcripts;
use super::files::SideFileReader;
use super::record::is_branch_title;
use crate::agents::label;
use crate::agents::source::LogPath;
use crate::agents::source::json::{Json, Text};
use crate::agents::source::log_files::Unsaved;
use crate::model::SessionId;

pub(super) const TITLE_FILE: &str = "custom-title.json";
/// How long a new title is held back while its `custom-title.json` has not appeared. Older releases
/// never write that file.
const MAX_WAIT: SignedDuration = SignedDuration::from_secs(2);

/// The title that the user gave a session.
#[derive(Default)]
pub(super) struct CustomTitle {
    pub text: Option<String>,
    /// Whether a title turned out to be prompt text, so that any stored copy must be dropped.
    pub is_withdrawn: bool,
}

/// What a session's `custom-title.json` says about who wrote its title.
enum TitleFile {
    Absent,
    ByUser(Option<String>),
    FromPrompt,
    Unreadable,
}

/// The custom titles that are shown, and the sessions whose new title is being held back.
#[derive(Default)]
pub(super) struct Titles {
    /// Whether the existing logs have all been read, so that any title found from now on is new.
    pub has_read_history: bool,
    shown: HashMap<SessionId, String>,
    waiting_since: BTreeMap<SessionId, Timestamp>,
}

impl Titles {
    pub fn waiting(&self) -> impl Iterator<Item = &SessionId> {
        self.waiting_since.keys()
    }

    /// Returns the custom title to show for a session now. A title that may be prompt text is
    /// erased from what is cached about its log.
    pub fn choose<'a>(
        &mut self,
        id: &SessionId,
        own_logs: impl Iterator<Item = &'a LogPath>,
        logs: &mut Transcripts,
        side_files: &mut SideFileReader,
        now: Timestamp,
    ) -> CustomTitle {
        let candidates = own_logs.filter_map(|path| candidate_from(path, logs, side_files));
        let newest = candidates.max_by_key(|candidate| candidate.logged_until);
        let (shown, waiting_since) = (self.shown.remove(id), self.waiting_since.remove(id));
        let Some(Candidate { mut title, is_confirmed, .. }) = newest else {
            return CustomTitle::default();
        };
        let is_new = self.has_read_history && title.text.is_some() && title.text != shown;
        let since = waiting_since.unwrap_or(now);
        if is_new && !is_confirmed && now.duration_since(since).abs() < MAX_WAIT {
            self.waiting_since.insert(id.clone(), since);
            title.text = shown;
        }
        if let Some(text) = &title.text {
            self.shown.insert(id.clone(), text.clone());
        }
        title
    }
}

/// The custom title that one of a session's transcripts offers.
struct Candidate {
    title: CustomTitle,
    is_confirmed: bool,
    logged_until: Option<Timestamp>,
}

fn candidate_from(
    path: &Path,
    logs: &mut Transcripts,
    side_files: &mut SideFileReader,
) -> Option<Candidate> {
    let transcript = logs.decoded(path).filter(|own| own.decoder.was_retitled)?;
    let logged = transcript.decoder.custom_title.clone();
    let logged_until = transcript.summary.activity.last();
    let mut was_prompt = transcript.decoder.had_prompt_as_title;
    let file = read_title_file(path, side_files);
    let (text, is_confirmed) = match file {
        TitleFile::Absent => (logged, false),
        TitleFile::ByUser(chosen) if logged.is_none() => (chosen, true),
        TitleFile::ByUser(chosen) => {
            let agrees = chosen.is_none() || chosen == logged;
            (logged, agrees)
        }
        TitleFile::FromPrompt | TitleFile::Unreadable => {
            was_prompt |= matches!(file, TitleFile::FromPrompt);
            if logged.is_some() {
                logs.amend(path, Unsaved::Irreplaceable, |decoder| {
                    decoder.custom_title = None;
                    decoder.had_prompt_as_title = was_prompt;
                });
            }
            (None, false)
        }
    };
    let title = CustomTitle { is_withdrawn: was_prompt && text.is_none(), text };
    Some(Candidate { title, is_confirmed, logged_until })
}

fn read_title_file(log: &Path, side_files: &mut SideFileReader) -> TitleFile {
    let bytes = match side_files.read(log.with_extension("").join(TITLE_FILE)) {
        Ok((bytes, _)) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => return TitleFile::Absent,
        Err(_) => return TitleFile::Unreadable,
    };
    let (mut by, mut title) = (Text::default(), Text::default());
    let parsed = Json::record(&bytes, |json, key| match key {
        b"by" => by = json.text(),
        b"customTitle" => title = json.text(),
        _ => {}
    });
    match by.raw() {
        b"auto" => TitleFile::FromPrompt,
        _ if parsed.is_none() => TitleFile::Unreadable,
        b"user" => {
            let title = title.decode().filter(|title| !is_branch_title(title));
            TitleFile::ByUser(title.and_then(|title| label(&title)))
        }
        // It names no author, so it tells no more than none would.
        _ => TitleFile::Absent,
    }
}
