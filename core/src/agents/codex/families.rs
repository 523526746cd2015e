//! How threads descend from each other. A session is a top-level thread and its subagents.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::rollout::Role;
use super::threads::{Thread, Threads};
use super::{Rollout, WriterLocks};
use crate::agents::Process;
use crate::agents::logs::Logs;
use crate::model::SessionId;

/// Damaged headers could make a thread its own ancestor.
pub(super) const GENERATIONS: usize = 32;

#[derive(Default)]
pub(super) struct Families {
    /// The threads that each was spawned or forked from.
    sources: HashMap<SessionId, Vec<SessionId>>,
    offspring: HashMap<SessionId, BTreeSet<SessionId>>,
    heads: HashMap<SessionId, SessionId>,
    members: HashMap<SessionId, BTreeSet<SessionId>>,
}

impl Families {
    /// The head too.
    pub fn members(&self, head: &SessionId) -> impl Iterator<Item = &SessionId> {
        self.members.get(head).into_iter().flatten()
    }

    pub fn link(&mut self, id: &SessionId, thread: Option<&Thread>) {
        for source in self.sources.remove(id).unwrap_or_default() {
            leave(&mut self.offspring, &source, id);
        }
        for rollout in thread.iter().flat_map(|thread| thread.rollouts()) {
            for source in rollout.parent.iter().chain(&rollout.forked_from) {
                self.offspring.entry(source.clone()).or_default().insert(id.clone());
                self.sources.entry(id.clone()).or_default().push(source.clone());
            }
        }
    }

    pub fn with_descendants(&self, mut threads: BTreeSet<SessionId>) -> BTreeSet<SessionId> {
        let mut unvisited: Vec<_> = threads.iter().cloned().collect();
        while let Some(id) = unvisited.pop() {
            for child in self.offspring.get(&id).into_iter().flatten() {
                if threads.insert(child.clone()) {
                    unvisited.push(child.clone());
                }
            }
        }
        threads
    }

    /// Puts a thread in its family. Returns the heads of the one it was in and the one it is in.
    pub fn regroup(
        &mut self,
        id: &SessionId,
        threads: &Threads,
        logs: &Logs<Rollout>,
        locks: &WriterLocks,
    ) -> Vec<SessionId> {
        let mut touched = Vec::new();
        if let Some(head) = self.heads.remove(id) {
            leave(&mut self.members, &head, id);
            touched.push(head);
        }
        if let Some(head) = head_of(id, threads, logs, locks) {
            self.members.entry(head.clone()).or_default().insert(id.clone());
            self.heads.insert(id.clone(), head.clone());
            touched.push(head);
        }
        touched
    }
}

fn leave(groups: &mut HashMap<SessionId, BTreeSet<SessionId>>, group: &SessionId, id: &SessionId) {
    let Some(members) = groups.get_mut(group) else { return };
    members.remove(id);
    if members.is_empty() {
        groups.remove(group);
    }
}

fn head_of(
    id: &SessionId,
    threads: &Threads,
    logs: &Logs<Rollout>,
    locks: &WriterLocks,
) -> Option<SessionId> {
    let mut thread = threads.get(id, logs)?;
    for _ in 0..GENERATIONS {
        let rollout = thread.current().1;
        if rollout.role == Role::TopLevel {
            return Some(thread.id.clone());
        }
        let parent = rollout.parent.as_ref().or(rollout.forked_from.as_ref());
        let Some(parent) = parent.and_then(|id| threads.get(id, logs)) else { break };
        thread = parent;
    }
    // A subagent whose parent's log is gone stands in for it while it is loaded.
    let is_loaded = matches!(locks.process(&thread), Process::Alive { .. });
    (is_loaded && thread.current().1.role == Role::Subagent).then(|| thread.id.clone())
}
