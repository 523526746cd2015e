//! Short excerpts of a session's prompts and replies. They are the only transcript text that leaves
//! the log reader, and only the window may show them.

use std::fmt;

/// Excerpts of a session's first prompt, its last reply, and the tool call that it is waiting on.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Excerpts {
    pub first_prompt: Option<Excerpt>,
    pub last_reply: Option<Excerpt>,
    /// The command or question of a call that has no result yet.
    pub pending: Option<Excerpt>,
}

/// The first few hundred characters of a prompt, reply or command, with likely secrets masked. It
/// implements neither `Serialize` nor `Display`, and `Debug` shows none of the text.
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
