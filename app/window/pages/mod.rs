//! The page in the centre of the window, which depends on what is selected in the tree.

pub mod centre;
pub mod draw;
pub mod evidence;
pub mod failures;
pub mod git_state;
pub mod plain;
pub mod repository;
pub mod session;
pub mod tables;
pub mod task;
pub mod task_facts;
