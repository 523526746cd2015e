//! A repository's Plan and Clean up tabs. Both are a list of tasks, each with a tick box.

mod clean_up;
mod leftovers;
mod list;
mod plan;

pub use clean_up::CleanUp;

pub use list::{Item, TaskList, TaskRow};
pub use plan::{PlanPane, Tie};
