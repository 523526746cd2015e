//! What every read of a task's changes needs: the open repository and its index, threads to load
//! files on, and a memo of the results.

use std::cell::OnceCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use gix::ObjectId;
use gix::index::State;

use super::content::Loader;
use crate::error::{JobError, JobResult};
use crate::git::index;
use crate::git::open::Opened;

/// The fewest files that are worth starting another thread for.
const FILES_PER_THREAD: usize = 32;

/// How many threads load files when the user is waiting for them.
pub(super) fn threads() -> usize {
    const MAX_THREADS: usize = 8;
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
}

/// The open repository and index with which one call loads a task's files.
pub(super) struct DiffContext<'a> {
    pub opened: Opened,
    /// The top folder of the worktree. It is None for a branch without a worktree, whose Git
    /// attributes are then read from the commit `tip`.
    root: Option<&'a Path>,
    tip: Option<ObjectId>,
    /// The index, which is read only when the first file has to be loaded.
    index: OnceCell<State>,
    max_threads: usize,
    interrupt: &'a AtomicBool,
}

impl<'a> DiffContext<'a> {
    pub fn new(
        opened: Opened,
        root: Option<&'a Path>,
        tip: Option<ObjectId>,
        max_threads: usize,
        interrupt: &'a AtomicBool,
    ) -> Self {
        Self { opened, root, tip, index: OnceCell::new(), max_threads, interrupt }
    }

    pub fn loader(&self) -> JobResult<Loader<'_>> {
        Loader::new(&self.opened, self.root, self.index()?)
    }

    pub fn check_interrupt(&self) -> JobResult<()> {
        check(self.interrupt)
    }

    /// Runs `work` on every item, on several threads if there are many. Items are started in order,
    /// and the results are in that order too.
    pub fn each<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&mut Loader, &I) -> T + Sync,
    ) -> JobResult<Vec<T>> {
        if items.is_empty() {
            return Ok(Vec::new());
        }
        let (index, root, interrupt) = (self.index()?, self.root, self.interrupt);
        let next = AtomicUsize::new(0);
        let share = |opened: &Opened| {
            let (mut loader, mut done) = (Loader::new(opened, root, index)?, Vec::new());
            loop {
                let position = next.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(position) else { return JobResult::Ok(done) };
                check(interrupt)?;
                done.push((position, work(&mut loader, item)));
            }
        };
        let mut done = std::thread::scope(|scope| {
            let threads = self.max_threads.min(items.len() / FILES_PER_THREAD);
            // If a thread cannot be started, the others do its share.
            let helpers: Vec<_> = (1..threads)
                .filter_map(|_| {
                    let (opened, share) = (self.opened.clone(), &share);
                    let thread = std::thread::Builder::new().name("changes".into());
                    thread.spawn_scoped(scope, move || share(&opened)).ok()
                })
                .collect();
            let mut done = share(&self.opened)?;
            for helper in helpers {
                done.extend(
                    helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?,
                );
            }
            JobResult::Ok(done)
        })?;
        done.sort_unstable_by_key(|(position, _)| *position);
        Ok(done.into_iter().map(|(_, result)| result).collect())
    }

    /// The worktree's index. For a branch without a worktree, an index is built from the tip's
    /// tree.
    pub fn index(&self) -> JobResult<&State> {
        if let Some(index) = self.index.get() {
            return Ok(index);
        }
        let repo = &self.opened.repo;
        let index = match (self.root, self.tip) {
            (Some(root), _) => index::load(repo, root)?,
            (None, Some(tip)) => repo.index_from_tree(&repo.find_commit(tip)?.tree_id()?)?.into(),
            (None, None) => State::new(repo.object_hash()),
        };
        Ok(self.index.get_or_init(|| index))
    }
}

fn check(interrupt: &AtomicBool) -> JobResult<()> {
    if interrupt.load(Ordering::Relaxed) {
        Err(JobError::new("Reading the changes took too long."))
    } else {
        Ok(())
    }
}

pub(super) fn key_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A cache with one result for each file, keyed by a hash of the result's inputs, so that editing a
/// file causes only that file to be read again. It holds only the results of the last call.
///
/// Every worktree keeps one, so it is a list sorted by key: a hash map takes up to twice as much.
pub(super) struct Memo<T>(Vec<(u64, T)>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Clone + Send> Memo<T> {
    pub fn get(&self, item: &impl Hash) -> Option<&T> {
        self.with_key(key_of(item))
    }

    fn with_key(&self, key: u64) -> Option<&T> {
        self.0.binary_search_by_key(&key, |(key, _)| *key).ok().map(|at| &self.0[at].1)
    }

    pub fn retain(&mut self, keeps: impl Fn(&T) -> bool) {
        self.0.retain(|(_, result)| keeps(result));
    }

    /// Returns a result for each item, and runs `work` only for those that are not remembered. An
    /// item's hash must cover everything that `work` depends on.
    pub fn results<I: Hash + Sync>(
        &mut self,
        context: &DiffContext,
        items: &[I],
        work: impl Fn(&mut Loader, &I) -> T + Sync,
    ) -> JobResult<Vec<T>> {
        let keys: Vec<_> = items.iter().map(key_of).collect();
        let missing: Vec<_> =
            keys.iter().zip(items).filter(|(key, _)| self.with_key(**key).is_none()).collect();
        let fresh = context.each(&missing, |loader, (key, item)| (**key, work(loader, item)))?;
        if !fresh.is_empty() || self.0.len() != keys.len() {
            let wanted: foldhash::HashSet<_> = keys.iter().collect();
            self.0.retain(|(key, _)| wanted.contains(key));
            self.0.extend(fresh);
            self.0.shrink_to_fit();
            self.0.sort_unstable_by_key(|(key, _)| *key);
        }
        let result = |key: &u64| self.with_key(*key).expect("each item was remembered or read");
        Ok(keys.iter().map(result).cloned().collect())
    }
}
