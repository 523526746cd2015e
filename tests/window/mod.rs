//! The real window, driven by keys and accessible names.

mod alerts;
mod annotations;
mod calm;
mod compact;
mod desktop;
mod driver;
#[cfg(target_os = "linux")]
mod gallery;
mod inbox;
mod journal;
mod journey;
mod landing;
mod navigation;
mod palette;
mod review;
mod sessions;
mod tasks;
mod views;

use driver::Window;
