//! The flags of `changes`, `seen` and `comment`.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use clap::Args;

use super::paths::path;

#[derive(Args)]
pub struct ShowChanges {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// Print JSON
    #[arg(long, conflicts_with = "patch")]
    pub json: bool,
    /// Print a patch that `git apply` takes
    #[arg(long)]
    pub patch: bool,
    /// Start at HEAD
    #[arg(long)]
    pub uncommitted: bool,
    /// Leave out the files that are marked as seen
    #[arg(long)]
    pub unseen: bool,
}

#[derive(Args)]
pub struct MarkSeen {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// From the top of the worktree [default: every changed file]
    #[arg(value_name = "FILE")]
    pub files: Vec<String>,
    /// Take the marks back
    #[arg(long)]
    pub undo: bool,
    /// Refuse unless the one FILE's whole change still has this fingerprint
    #[arg(long = "as", value_name = "FINGERPRINT")]
    pub fingerprint: Option<String>,
}

pub(super) const COMMENT_USAGE: &str = "repobs comment <PATH> <FILE> <LINE> <TEXT>
       repobs comment <PATH> <--resolve <ID>|--reopen <ID>|--delete <ID>|--edit <ID> <TEXT>>";

#[derive(Args)]
#[command(group = clap::ArgGroup::new("deed").required(true))]
pub struct WriteComment {
    /// A folder in an observed worktree
    #[arg(value_parser = path())]
    pub path: PathBuf,
    /// From the top of the worktree
    #[arg(group = "deed", requires_all = ["line", "text"])]
    pub file: Option<String>,
    /// A line such as 12, a range such as 12-20, or `all` for the whole file
    #[arg(value_parser = comment_lines, allow_negative_numbers = true)]
    pub line: Option<CommentLines>,
    /// What you have to say
    #[arg(allow_hyphen_values = true)]
    pub text: Option<String>,
    /// Leave a comment out of the feedback; `changes` lists the ids
    #[arg(long, value_name = "ID", group = "deed")]
    pub resolve: Option<String>,
    /// Open a resolved comment again
    #[arg(long, value_name = "ID", group = "deed")]
    pub reopen: Option<String>,
    /// Delete a comment
    #[arg(long, value_name = "ID", group = "deed")]
    pub delete: Option<String>,
    /// Replace a comment's text
    #[arg(long, num_args = 2, value_names = ["ID", "TEXT"], allow_hyphen_values = true, group = "deed", action = clap::ArgAction::Set)]
    pub edit: Option<Vec<String>>,
}

/// None for the whole file.
#[derive(Clone)]
pub struct CommentLines(pub Option<RangeInclusive<usize>>);

fn comment_lines(text: &str) -> Result<CommentLines, &'static str> {
    if text.trim() == "all" {
        return Ok(CommentLines(None));
    }
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let [first, last] = [first, last].map(|number| number.trim().parse());
    match (first, last) {
        (Ok(first), Ok(last)) => Ok(CommentLines(Some(first..=last))),
        _ => Err("give a line such as 12, a range such as 12-20, or `all`"),
    }
}
