//! Tells whether a branch or worktree is still the one that something was written about.
//!
//! Git reuses names, so the reflog decides: it moves with a rename and goes with a deletion.
//! It also expires and can be turned off, so an entry that is missing proves nothing by itself.

use std::fmt::{self, Display};
use std::sync::Arc;

use jiff::Timestamp;

use crate::model::{Checkout, CommitId, RefName, WorktreeId};

/// What in a repository can be written about, by its name of the moment.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Home {
    Repository,
    Branch(RefName),
    /// By its folder under `.git/worktrees`, which the main worktree lacks.
    Detached(Option<Arc<str>>),
}

impl Home {
    pub fn of(checkout: &Checkout) -> Self {
        match checkout.home_branch() {
            Some(branch) => Self::Branch(branch.clone()),
            None => Self::detached(&checkout.id),
        }
    }

    pub fn detached(worktree: &WorktreeId) -> Self {
        Self::Detached(worktree.admin_name.clone())
    }

    pub fn branch(&self) -> Option<&RefName> {
        match self {
            Self::Branch(name) => Some(name),
            Self::Repository | Self::Detached(_) => None,
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        match text.strip_prefix("worktree:") {
            Some(name) => Some(Self::Detached((!name.is_empty()).then(|| name.into()))),
            None if text == "repository" => Some(Self::Repository),
            None => text.starts_with("refs/").then(|| Self::Branch(RefName::new(text))),
        }
    }
}

impl Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Repository => f.write_str("repository"),
            Self::Branch(name) => f.write_str(name.full()),
            Self::Detached(name) => write!(f, "worktree:{}", name.as_deref().unwrap_or_default()),
        }
    }
}

/// One reflog entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ReflogFingerprint {
    pub hash: i64,
    pub at: Timestamp,
}

/// What a reflog says about identity. Empty where there is none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Lineage {
    /// Oldest first.
    pub entries: Vec<ReflogFingerprint>,
    /// Present while the first entry is still the one that made it.
    pub origin: Option<Origin>,
    /// No entry has expired, so one that is not here belongs to an earlier holder of the name.
    pub is_whole: bool,
    /// The entries that renamed a branch, each with the name before.
    pub renames: Vec<(usize, RefName)>,
    pub departures: Vec<Departure>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub commit: CommitId,
    pub source: Parentage,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parentage {
    /// The first commit of a branch, whose name was in use before it.
    Unborn,
    /// The branch that `git clone` checked out.
    Clone,
    Head,
    Other,
}

/// An entry at which a detached HEAD went onto a branch.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Departure {
    pub entry: usize,
    pub branch: RefName,
    pub commit: CommitId,
}

/// What is stored to recognise a task by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Label {
    pub home: Home,
    /// What to call it once it is gone.
    pub name: String,
    /// The hash of the entry that made it.
    pub birth: Option<i64>,
    /// The newest entry when it was last seen.
    pub landmark: Option<ReflogFingerprint>,
    /// When it was first missed.
    pub ended_at: Option<Timestamp>,
}

/// How a label was recognised, the surer first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Likeness {
    ByEntry,
    ByName,
}

impl Lineage {
    fn birth(&self) -> Option<ReflogFingerprint> {
        self.origin.as_ref().and(self.entries.first().copied())
    }

    /// What a task that is at `home` now was called just before this entry.
    fn home_before(&self, entry: usize, home: &Home) -> Home {
        let next = self.renames.iter().find(|(renamed, _)| *renamed >= entry);
        next.map_or_else(|| home.clone(), |(_, name)| Home::Branch(name.clone()))
    }

    /// Whether a branch with this lineage was made for the departure, and not merely visited.
    pub fn began_with(
        &self,
        home: &Home,
        departure: &Departure,
        head: &Self,
        since: &Label,
    ) -> bool {
        const SAME_COMMAND_SECONDS: i64 = 2;
        let (Some(origin), Some(birth)) = (&self.origin, self.birth()) else { return false };
        let since = since.landmark.map_or(Timestamp::MIN, |landmark| landmark.at);
        let wait = head.entries[departure.entry].at.as_second() - birth.at.as_second();
        let is_new = match origin.source {
            Parentage::Unborn | Parentage::Clone => false,
            Parentage::Head => birth.at >= since,
            Parentage::Other => birth.at > since && wait <= SAME_COMMAND_SECONDS,
        };
        is_new
            && origin.commit == departure.commit
            && self.home_before(0, home) == Home::Branch(departure.branch.clone())
    }
}

impl Label {
    pub fn of(home: Home, name: String, lineage: &Lineage) -> Self {
        let (birth, landmark) =
            (lineage.birth().map(|it| it.hash), lineage.entries.last().copied());
        Self { home, name, birth, landmark, ended_at: None }
    }

    /// Whether this labels the task that is now at `home`.
    pub fn likeness(&self, home: &Home, lineage: &Lineage) -> Option<Likeness> {
        if *home != self.home && lineage.renames.is_empty() {
            return None;
        }
        if let Some(entry) = self.entry_in(lineage) {
            let is_named = lineage.home_before(entry + 1, home) == self.home;
            return (is_named && self.may_be_back(entry, lineage)).then_some(Likeness::ByEntry);
        }
        let seen_at = self.landmark.map_or(Timestamp::MIN, |landmark| landmark.at);
        let later = lineage.entries.iter().take_while(|entry| entry.at < seen_at).count();
        let is_named = lineage.home_before(later, home) == self.home;
        (is_named && self.ended_at.is_none() && !self.is_older_than(lineage))
            .then_some(Likeness::ByName)
    }

    /// The departures from a detached worktree since it got this label.
    pub fn departures<'a>(&self, head: &'a Lineage) -> impl Iterator<Item = &'a Departure> {
        let (entry, landmark) = (self.entry_in(head), self.landmark);
        head.departures.iter().filter(move |departure| match entry {
            Some(entry) => departure.entry > entry,
            None => landmark.is_none_or(|seen| head.entries[departure.entry].at > seen.at),
        })
    }

    fn entry_in(&self, lineage: &Lineage) -> Option<usize> {
        lineage.entries.iter().rposition(|entry| Some(*entry) == self.landmark)
    }

    /// A script can make the same entries twice within a second, so a task that was once missed
    /// needs more than the entries that made it.
    fn may_be_back(&self, entry: usize, lineage: &Lineage) -> bool {
        self.ended_at.is_none()
            || match self.home {
                Home::Detached(_) => self.departures(lineage).next().is_some(),
                _ => entry > 0 || lineage.origin.is_none() || !lineage.renames.is_empty(),
            }
    }

    /// Whether a log that lacks the landmark was begun since, rather than thinned by expiry.
    fn is_older_than(&self, lineage: &Lineage) -> bool {
        let (Some(origin), Some(birth)) = (&lineage.origin, lineage.birth()) else {
            return lineage.is_whole && self.landmark.is_some();
        };
        match self.landmark {
            Some(landmark) => self.birth != Some(birth.hash) || birth.at >= landmark.at,
            None => origin.source != Parentage::Unborn,
        }
    }
}
