//! Where a remote is hosted.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// A repository on a Git host, in lower case because GitHub ignores case.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HostedRepo {
    pub(crate) host: String,
    pub(crate) owner: String,
    pub(crate) name: String,
}

impl HostedRepo {
    /// Returns None unless all three are plain words, since they come from a repository's
    /// configuration and become an argument to `gh`.
    pub(crate) fn new(host: &str, owner: &str, name: &str) -> Option<Self> {
        let plain = |word: &str| {
            let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
            (!word.is_empty() && word.bytes().all(allowed)).then(|| word.to_ascii_lowercase())
        };
        let host = plain(host).filter(|host| !host.starts_with('-'))?;
        Some(Self { host, owner: plain(owner)?, name: plain(name)? })
    }
}

impl Display for HostedRepo {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}/{}", self.host, self.owner, self.name)
    }
}
