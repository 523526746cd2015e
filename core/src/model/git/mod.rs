//! What Git reports about a repository, and the verdicts that repobs draws from that.

mod checkout;
mod conflict;
mod plan;
mod pulls;
mod refs;
mod removal;
mod stack;
mod verdict;

pub use checkout::*;
pub use conflict::*;
pub use plan::*;
pub use pulls::*;
pub use refs::*;
pub use removal::*;
pub use stack::*;
pub use verdict::*;
