//! The page in the centre of the window, which depends on what is selected in the tree.

pub mod centre;
pub mod draw;
pub mod draw_block;
pub mod draw_heading;
pub mod failures;
pub mod group;
pub mod plain;
pub mod repository;
pub mod session;
pub mod tables;
pub mod task;
pub mod task_facts;
pub mod task_status;
