//! The real window, driven by keys and accessible names.

mod annotations;
mod driver;
mod journey;
mod landing;
mod navigation;
mod sessions;
mod views;

use driver::Window;
