//! The evidence behind an attention item, and its digest. A dismissal stores the digest, so the
//! item comes back when its evidence changes.

use std::sync::Arc;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::model::{CommitId, Counts, Operation, Overlap, SessionId, WorktreeId};

/// The facts that caused an attention item.
#[derive(Clone, Debug)]
pub(super) enum ItemEvidence {
    Moment(Option<Timestamp>),
    SinceReview {
        at: Option<Timestamp>,
        digest: u64,
    },
    Error(String),
    Errors(Vec<String>),
    Conflicts {
        head: Option<CommitId>,
        started_at: Option<Timestamp>,
        paths: Vec<String>,
    },
    Operation {
        operation: Operation,
        started_at: Option<Timestamp>,
        head: Option<CommitId>,
    },
    SharedWorktree(Vec<SessionId>),
    /// The other worktrees that a worktree conflicts with. All the repository's overlaps are kept
    /// too, because dismissals in database format 1 were hashed from them.
    Overlaps {
        conflicting: Vec<(WorktreeId, Vec<String>)>,
        of: WorktreeId,
        among: Arc<Vec<Overlap>>,
    },
    Stranded {
        head: Option<CommitId>,
        counts: Counts,
        last_active: Timestamp,
    },
}

impl ItemEvidence {
    /// The digest that a dismissal stores. It is in the user's database, so the bytes that are
    /// hashed here must never change.
    pub fn digest(&self) -> i64 {
        let time = |at: &Option<Timestamp>| {
            at.map(|at| at.as_millisecond().to_string()).unwrap_or_default()
        };
        let commit = |id: &Option<CommitId>| id.as_ref().map_or("", CommitId::full).to_owned();
        let parts: Vec<String> = match self {
            Self::Moment(at) => vec![time(at)],
            Self::SinceReview { at, digest } => vec![time(at), digest.to_string()],
            Self::Error(error) => vec![error.clone()],
            Self::Errors(errors) => errors.clone(),
            Self::Conflicts { head, started_at, paths } => {
                [commit(head), time(started_at)].into_iter().chain(paths.iter().cloned()).collect()
            }
            Self::Operation { operation, started_at, head } => {
                vec![operation_name(*operation).into(), time(started_at), commit(head)]
            }
            Self::SharedWorktree(sessions) => sessions.iter().map(ToString::to_string).collect(),
            Self::Overlaps { conflicting, .. } => conflicting
                .iter()
                .flat_map(|(other, paths)| [other.to_string(), paths.join("\0")])
                .collect(),
            Self::Stranded { head, counts, last_active } => {
                let counts = named_counts(*counts).map(|(_, count)| count.to_string());
                [commit(head), time(&Some(*last_active))].into_iter().chain(counts).collect()
            }
        };
        xxh3_64(parts.join("\0").as_bytes()).cast_signed()
    }

    /// The digest that database format 1 stored for the same evidence. That format hashed the
    /// `Debug` text of the values, which is rebuilt here.
    pub fn format_1_digest(&self) -> i64 {
        let option =
            |text: Option<String>| text.map_or("None".into(), |text| format!("Some({text})"));
        let time = |at: &Option<Timestamp>| option(at.map(|at| at.to_string()));
        let commit = |id: &Option<CommitId>| {
            option(id.as_ref().map(|id| format!("CommitId({})", quoted(id.full()))))
        };
        let text = match self {
            Self::Moment(at) => option(at.map(|at| at.as_millisecond().to_string())),
            Self::SinceReview { .. } => return self.digest(),
            Self::Error(error) => quoted(error),
            Self::Errors(errors) => list(errors.iter().map(|error| quoted(error))),
            Self::Conflicts { head, started_at, paths } => {
                let paths = list(paths.iter().map(|path| {
                    format!(
                        "PathChange {{ kind: Conflicted, path: {}, effect: Modified }}",
                        quoted(path)
                    )
                }));
                format!("({}, {}, {paths})", commit(head), time(started_at))
            }
            Self::Operation { operation, started_at, head } => {
                format!("({}, {}, {})", operation_name(*operation), time(started_at), commit(head))
            }
            Self::SharedWorktree(sessions) => list(sessions.iter().map(|id| {
                format!(
                    "SessionId {{ provider: {}, key: {} }}",
                    id.provider().name(),
                    quoted(id.key())
                )
            })),
            Self::Overlaps { of, among, .. } => list(others(of, among).map(|(other, paths)| {
                let (repo, name) = (other.repo.0, option(other.admin_name.as_deref().map(quoted)));
                let paths = list(paths.iter().map(|path| quoted(path)));
                format!("(WorktreeId {{ repo: RepoId({repo}), admin_name: {name} }}, {paths})")
            })),
            Self::Stranded { head, counts, last_active } => {
                let counts = named_counts(*counts)
                    .map(|(name, count)| format!("{name}: {count}"))
                    .join(", ");
                format!(
                    "({}, Counts {{ {counts} }}, {})",
                    commit(head),
                    last_active.as_millisecond()
                )
            }
        };
        xxh3_64(text.as_bytes()).cast_signed()
    }
}

fn others<'a>(
    of: &'a WorktreeId,
    among: &'a [Overlap],
) -> impl Iterator<Item = (&'a WorktreeId, &'a [String])> {
    among.iter().filter_map(move |overlap| Some((overlap.other(of)?, &overlap.paths[..])))
}

fn operation_name(operation: Operation) -> &'static str {
    match operation {
        Operation::Merge => "Merge",
        Operation::Rebase => "Rebase",
        Operation::Am => "Am",
        Operation::CherryPick => "CherryPick",
        Operation::Revert => "Revert",
        Operation::Bisect => "Bisect",
    }
}

fn named_counts(counts: Counts) -> [(&'static str, usize); 5] {
    let Counts { staged, unstaged, untracked, conflicted, unverified } = counts;
    [
        ("staged", staged),
        ("unstaged", unstaged),
        ("untracked", untracked),
        ("conflicted", conflicted),
        ("unverified", unverified),
    ]
}

fn quoted(text: &str) -> String {
    let escaped =
        text.chars().map(|c| if c == '\'' { c.to_string() } else { c.escape_debug().to_string() });
    format!("\"{}\"", escaped.collect::<String>())
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::RepoId;

    fn one_of_each() -> [ItemEvidence; 8] {
        let at = Timestamp::from_millisecond(1_700_000_000_123).ok();
        let head = Some(CommitId("0a1b2c".into()));
        let worktree =
            |name: Option<&str>| WorktreeId { repo: RepoId(1), admin_name: name.map(Into::into) };
        let paths = vec![r#"it's "é"\"#.to_owned()];
        let overlap =
            Overlap { worktrees: [worktree(None), worktree(Some("b"))], paths: paths.clone() };
        let counts = Counts { staged: 1, untracked: 2, ..Counts::default() };
        [
            ItemEvidence::Moment(at),
            ItemEvidence::Error(paths[0].clone()),
            ItemEvidence::Errors(paths.clone()),
            ItemEvidence::Conflicts { head: head.clone(), started_at: at, paths },
            ItemEvidence::Operation {
                operation: Operation::CherryPick,
                started_at: None,
                head: head.clone(),
            },
            ItemEvidence::SharedWorktree(
                ["claude:a", "codex:b"].map(|id| id.parse().unwrap()).into(),
            ),
            ItemEvidence::Overlaps {
                conflicting: vec![(worktree(Some("b")), overlap.paths.clone())],
                of: worktree(None),
                among: Arc::new(vec![overlap]),
            },
            ItemEvidence::Stranded { head, counts, last_active: at.unwrap() },
        ]
    }

    #[test]
    fn stored_digests_never_change() {
        assert_eq!(
            one_of_each().map(|cause| cause.digest()),
            [
                -4732466212867481643,
                -4769046079715566729,
                -4769046079715566729,
                -5087981253523260710,
                -3975898675908455889,
                -1508182308884146571,
                3319061799494153797,
                -7968004369897218981
            ]
        );
        assert_eq!(
            one_of_each().map(|cause| cause.format_1_digest()),
            [
                -5909292248927016504,
                -4424351297661462521,
                4831759767181749793,
                -5487159099582873405,
                8166981966715381069,
                979955795618001819,
                -8864578635175001512,
                -4333209872675375688
            ]
        );
    }
}
