//! Remembers a result for each file, so that one edit rereads one file.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::content::Loader;
use super::context::DiffContext;
use crate::error::JobResult;

pub(super) fn key_of(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A result for each file, keyed by a hash of its inputs, so that one edit rereads one file. It
/// holds only the results of the last call.
pub(super) struct Memo<T>(foldhash::HashMap<u64, T>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Default::default())
    }
}

impl<T: Clone + Send> Memo<T> {
    pub fn get(&self, item: &impl Hash) -> Option<&T> {
        self.0.get(&key_of(item))
    }

    pub fn retain(&mut self, keeps: impl Fn(&T) -> bool) {
        self.0.retain(|_, result| keeps(result));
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
            keys.iter().zip(items).filter(|(key, _)| !self.0.contains_key(key)).collect();
        let fresh = context.each(&missing, |loader, (key, item)| (**key, work(loader, item)))?;
        self.0.extend(fresh);
        if self.0.len() > keys.len() {
            let wanted: foldhash::HashSet<_> = keys.iter().collect();
            self.0.retain(|key, _| wanted.contains(key));
            self.0.shrink_to(2 * keys.len());
        }
        Ok(keys.iter().map(|key| self.0[key].clone()).collect())
    }
}
