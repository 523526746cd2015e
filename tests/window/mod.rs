//! The real window, driven by keys and accessible names.

mod annotations;
mod desktop;
mod driver;
mod journal;
mod journey;
mod landing;
mod navigation;
mod review;
mod sessions;
mod views;

use driver::Window;
