//! Reads a path as it was typed.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{OsStringValueParser, TypedValueParser};
use repobs_core::Error;

use crate::platform::folders::{absolute, typed_path};

/// Absolute, since repobs leaves the folder it was started in.
pub(super) fn path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().try_map(given_path)
}

pub(super) fn given_path(given: OsString) -> Result<PathBuf, Error> {
    let given = PathBuf::from(given);
    absolute(&given.to_str().filter(|_| !given.exists()).map_or_else(|| given.clone(), typed_path))
}
