//! Commands are data: menus, buttons, keys, the palette and the list of keys share them.

mod menus;
mod of_node;
mod window;

pub use menus::{filter_menu, grouped, marks, menu, no_match, snoozes, theme_menu, triage};
pub use of_node::{
    add_its_repository, choose_base, compare_with, copy_removal, go_to_agent, locate, of_node,
    openings,
};
pub use window::of_window;
