//! What the user wrote, and whom it is about.

mod anchor;
mod annotation;
mod baseline;
mod change;
mod comment;
mod expiry;
mod ids;
mod last_known;
mod limits;
mod lineage;
mod owner;
mod review;
mod target;
mod task_notes;

pub use annotation::*;
pub(crate) use baseline::*;
pub use change::*;
pub use comment::*;
pub(crate) use expiry::*;
pub use ids::*;
pub(crate) use last_known::*;
pub(crate) use limits::*;
pub(crate) use lineage::*;
pub use owner::*;
pub use review::*;
pub use target::*;
pub use task_notes::*;
