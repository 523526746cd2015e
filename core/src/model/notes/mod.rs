//! The user's notes, reviews and comments, and the sessions, tasks and repositories that they
//! belong to.

mod annotation;
mod comment;
mod identity;
mod ids;
mod owner;
mod review;
mod task_notes;

pub use annotation::*;
pub use comment::*;
pub(crate) use identity::*;
pub use ids::*;
pub use owner::*;
pub use review::*;
pub use task_notes::*;
