//! The real window, driven by keys and accessible names.

mod alerts;
mod annotations;
mod desktop;
mod driver;
mod inbox;
mod journal;
mod journey;
mod landing;
mod navigation;
mod palette;
mod review;
mod sessions;
mod strip;
mod tasks;
mod views;

use driver::Window;
