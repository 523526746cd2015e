//! The flags of `annotate`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use clap::builder::{OsStringValueParser, PossibleValuesParser, TypedValueParser};
use repobs_core::{Review, SessionId};

use super::paths::given_path;

#[derive(Args)]
pub struct Annotate {
    #[arg(
        value_name = "SESSION_ID|PATH",
        value_parser = annotated(),
        help = format!("{}, or a folder in a task's worktree", super::session_id_help())
    )]
    pub subject: Annotated,
    /// Annotate this branch of the repository at PATH
    #[arg(long, value_name = "NAME", conflicts_with = "repository")]
    pub branch: Option<String>,
    /// Annotate the repository at PATH itself
    #[arg(long)]
    pub repository: bool,
    #[command(flatten)]
    pub changes: AnnotationChanges,
}

#[derive(Clone)]
pub enum Annotated {
    Session(String),
    Folder(PathBuf),
}

#[derive(Args)]
#[group(required = true, multiple = true)]
pub struct AnnotationChanges {
    /// Set the review state
    #[arg(long, value_name = "STATE", value_parser = review())]
    pub review: Option<Review>,
    /// Add a tag
    #[arg(long, allow_hyphen_values = true)]
    pub tag: Vec<String>,
    /// Remove a tag
    #[arg(long, value_name = "TAG", allow_hyphen_values = true)]
    pub untag: Vec<String>,
    /// Replace the note
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub note: Option<String>,
    /// Set the name shown in place of the title; empty to remove it
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub alias: Option<String>,
    /// Add a checklist item
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub item: Vec<String>,
    /// Tick the checklist item with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub check: Vec<String>,
    /// Untick the checklist item with this text
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub uncheck: Vec<String>,
}

/// What cannot be a folder is taken for a session, so that a mistyped id is refused as one.
fn annotated() -> impl TypedValueParser<Value = Annotated> {
    OsStringValueParser::new().map(|given: OsString| {
        let text = given.to_string_lossy().into_owned();
        let is_id = text.parse::<SessionId>().is_ok();
        let path =
            given_path(given).ok().filter(|path| path.exists() || text.contains(['/', '\\']));
        path.filter(|_| !is_id).map_or(Annotated::Session(text), Annotated::Folder)
    })
}

fn review() -> impl TypedValueParser<Value = Review> {
    PossibleValuesParser::new(["unreviewed", "needs_review", "reviewed", "complete", "flagged"])
        .try_map(|state| state.parse::<Review>())
}
