//! The only transcript text that leaves the log reader, and only for the window.

use std::fmt;

/// What a session was first asked, last said, and is asking for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpts {
    pub first_prompt: Option<Excerpt>,
    pub last_reply: Option<Excerpt>,
    /// The command or question of a call that has no result yet.
    pub pending: Option<Excerpt>,
}

/// A short start of some text, with likely secrets masked. It cannot be serialised or displayed,
/// and debugging shows none of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Excerpt(pub(crate) String);

impl Excerpt {
    pub(crate) const MAX_CHARS: usize = 400;

    /// Returns the text, for drawing in the window. A lint bans every other use.
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("Excerpt(..)")
    }
}
