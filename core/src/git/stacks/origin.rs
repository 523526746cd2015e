//! What a branch's reflog says of where it came from.

use gix::ObjectId;
use gix::bstr::ByteSlice;

use crate::git::ref_name;
use crate::git::ref_store::LogEntry;
use crate::model::RefName;

#[derive(Default)]
pub(in crate::git) struct Origin {
    /// The commit that it was created at. None if that entry has expired, or there is no log.
    pub cut_at: Option<ObjectId>,
    /// The local branch that the creation names, whether or not there is such a one.
    pub cut_from: Option<RefName>,
    /// What it was last rebased onto.
    pub rebased_onto: Option<ObjectId>,
    /// The commits that came about on it, unlike those that it was only moved to.
    pub made: Vec<ObjectId>,
}

impl Origin {
    pub fn of(log: &[LogEntry]) -> Self {
        let mut origin = Self::default();
        if let Some(first) = log.first().filter(|first| first.old.is_null()) {
            origin.cut_at = Some(first.new);
            origin.cut_from = first.message.strip_prefix(b"branch: Created from ").map(local_name);
        }
        for entry in log {
            let action = entry.message.split_str(": ").next().unwrap_or_default();
            if entry.message.starts_with(b"Branch: copied") {
                // The log so far is the original's.
                origin.made.clear();
            } else if action.ends_with(b"(finish)") || action == b"rebase finished" {
                let onto = entry.message.rsplit_str(" ").next().unwrap_or_default();
                origin.rebased_onto = ObjectId::from_hex(onto).ok();
                if origin.rebased_onto != Some(entry.new) {
                    origin.made.push(entry.new);
                }
            } else if makes_a_commit(action, &entry.message) {
                origin.made.push(entry.new);
            }
        }
        origin
    }
}

fn local_name(typed: &[u8]) -> RefName {
    let short = typed.strip_prefix(b"refs/heads/").or(typed.strip_prefix(b"heads/"));
    ref_name([b"refs/heads/", short.unwrap_or(typed)].concat())
}

fn makes_a_commit(action: &[u8], message: &[u8]) -> bool {
    match action.split_str(" ").next().unwrap_or_default() {
        b"commit" | b"revert" | b"am" => true,
        b"cherry-pick" => message != b"cherry-pick: fast-forward",
        b"merge" | b"pull" => message.contains_str("Merge made"),
        _ => false,
    }
}
