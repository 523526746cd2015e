//! The user's notes, reviews and comments, and the sessions, tasks and repositories that they
//! belong to.

mod anchor;
mod annotation;
mod baseline;
mod change;
mod comment;
mod expiry;
mod identity;
mod ids;
mod last_known;
mod limits;
mod owner;
mod review;
mod target;
mod task_notes;

pub use annotation::*;
pub(crate) use baseline::*;
pub use change::*;
pub use comment::*;
pub(crate) use expiry::*;
pub(crate) use identity::*;
pub use ids::*;
pub(crate) use last_known::*;
pub(crate) use limits::*;
pub use owner::*;
pub use review::*;
pub use target::*;
pub use task_notes::*;
