//! A repository's Merge order tab, which shows an order for merging its tasks and which of them
//! conflict.

pub mod draw;
pub mod state;
