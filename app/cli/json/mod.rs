//! The JSON that subcommands print. Fields may be added; none is ever renamed or removed.

mod activity;
mod changes;
mod checks;
mod journal;
mod plan;
mod status;
mod values;

use std::borrow::Cow;
use std::path::Path;

pub use activity::Story;
pub use changes::Changes;
pub use checks::Checks;
pub use journal::JournalEntry;
pub use plan::Plan;
pub use status::{Document, Repository, Sequence, Session};

pub use crate::ascii_json::print;

fn text(path: &Path) -> Cow<'_, str> {
    dunce::simplified(path).to_string_lossy()
}
