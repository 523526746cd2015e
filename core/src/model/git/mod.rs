//! What Git reports about a repository, and the verdicts that repobs draws from that.

mod checkout;
mod collision;
mod hosted_repo;
mod plan;
mod pulls;
mod refs;
mod removable;
mod stack;
mod verdict;

pub use checkout::*;
pub use collision::*;
pub use hosted_repo::*;
pub use plan::*;
pub use pulls::*;
pub use refs::*;
pub use removable::*;
pub use stack::*;
pub use verdict::*;
