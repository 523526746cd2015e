//! The parts that all features share: the model, actions, navigation, layout and keys.

pub mod action;
pub mod commands;
pub mod compact;
pub mod data;
pub mod focus_keeper;
pub mod keymap;
pub mod layout;
pub mod loader;
pub mod matching;
pub mod model;
pub mod navigation;
pub mod node;
pub mod panes;
pub mod repaint;
pub mod services;
pub mod session_index;
pub mod status_bar;
pub mod toolbar;
pub mod update;
pub mod view_state;
pub mod viewport;
pub mod workbench;
