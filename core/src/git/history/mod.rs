//! Walks the commit graph, to answer questions of ancestry and to count commits ahead and behind.
//!
//! One walk compares many pairs of commits. Each commit carries two bits for each pair: reached
//! from the left side, and reached from the right. The bits are passed to parents, newest commit
//! first, until only shared history is left.

pub(super) mod base_history;
pub(super) mod tip;
mod walk;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use encoding_rs::{Encoding, UTF_8};
use gix::ObjectId;
use gix::bstr::ByteSlice;
use gix::hashtable::{HashMap, HashSet};
use walk::{Queue, ReachBits, Side};

use super::commit_id;
use crate::error::{JobError, JobResult};
use crate::model::{Commit, Distance, one_line};

/// How far, in commit time, a walk continues past the point where it seems to be finished. Commit
/// dates only approximate the order of history.
pub(super) const SKEW_SECONDS: i64 = 24 * 60 * 60;
const MIN_COMMITS: usize = 1_000;

/// A commit as a walk needs it: its id, time and parents.
#[derive(Clone)]
pub(super) struct Node {
    pub id: ObjectId,
    pub time: i64,
    /// The parents, or None if the commit cannot be read.
    pub parents: Option<Arc<[ObjectId]>>,
    /// The first parent's index among the commits that the [`History`] has read. It saves later
    /// walks a look-up by id.
    first_parent_position: Option<usize>,
}

impl Node {
    pub fn parents(&self) -> &[ObjectId] {
        self.parents.as_deref().unwrap_or_default()
    }

    pub fn is_merge(&self) -> bool {
        self.parents().len() > 1
    }
}

/// Reads a commit's subject, author and time for display.
pub(super) fn summary(repo: &gix::Repository, id: ObjectId) -> JobResult<Commit> {
    let commit = repo.find_commit(id)?;
    let encoding = encoding_of(&commit);
    let text = |bytes: &[u8]| one_line(&encoding.decode_without_bom_handling(bytes).0);
    Ok(Commit {
        id: commit_id(id),
        subject: text(&commit.message()?.summary()),
        author: commit.author().map(|author| text(author.name)).unwrap_or_default(),
        at: jiff::Timestamp::from_second(commit.time()?.seconds).unwrap_or_default(),
    })
}

/// The lines of a commit's message after its subject, without control characters.
pub(super) fn body(repo: &gix::Repository, id: ObjectId) -> JobResult<String> {
    const MAX_BYTES: usize = 16 << 10;
    let commit = repo.find_commit(id)?;
    let bytes = commit.message()?.body.map_or(&[][..], |body| &body[..body.len().min(MAX_BYTES)]);
    let text = encoding_of(&commit).decode_without_bom_handling(bytes).0;
    Ok(text.trim().lines().map(one_line).collect::<Vec<_>>().join("\n"))
}

fn encoding_of(commit: &gix::Commit) -> &'static Encoding {
    let label = commit.decode().ok().and_then(|commit| commit.encoding);
    label.and_then(|label| Encoding::for_label(label)).unwrap_or(UTF_8)
}

/// The result of comparing the histories of a left and a right tip: for each of the two, the
/// commits that the other lacks, newest first.
#[derive(Default)]
pub(super) struct Sides {
    pub left: Vec<Node>,
    pub right: Vec<Node>,
}

/// The commit graph of an open repository. It reads commits as walks reach them, and keeps them for
/// later walks.
pub(super) struct History<'a> {
    repo: &'a gix::Repository,
    interrupt: &'a AtomicBool,
    commit_graph: Option<gix::commitgraph::Graph>,
    shallow: HashSet<ObjectId>,
    grafts: HashMap<ObjectId, Vec<ObjectId>>,
    nodes: Vec<Node>,
    positions: HashMap<ObjectId, usize>,
}

/// The commits that a [`History`] has read, which can outlive its repository handle.
#[derive(Default)]
pub(super) struct ReadCommits {
    nodes: Vec<Node>,
    positions: HashMap<ObjectId, usize>,
}

impl<'a> History<'a> {
    pub fn new(repo: &'a gix::Repository, interrupt: &'a AtomicBool) -> Self {
        Self::resume(repo, interrupt, ReadCommits::default())
    }

    pub fn resume(repo: &'a gix::Repository, interrupt: &'a AtomicBool, read: ReadCommits) -> Self {
        let shallow = repo.shallow_commits().ok().flatten();
        Self {
            repo,
            interrupt,
            commit_graph: repo.commit_graph_if_enabled().ok().flatten(),
            shallow: shallow.iter().flat_map(|commits| commits.iter().copied()).collect(),
            grafts: read_grafts(repo),
            nodes: read.nodes,
            positions: read.positions,
        }
    }

    pub fn suspend(self) -> ReadCommits {
        ReadCommits { nodes: self.nodes, positions: self.positions }
    }

    pub fn check_interrupt(&self) -> JobResult<()> {
        if self.interrupt.load(Ordering::Relaxed) {
            return Err(JobError::new("Reading the history took too long"));
        }
        Ok(())
    }

    /// Whether `commit` is one of `tips` or an ancestor of one.
    pub fn is_within(&mut self, commit: ObjectId, tips: &[ObjectId]) -> JobResult<bool> {
        if tips.contains(&commit) {
            return Ok(true);
        }
        // A path through a grafted commit does not prove real ancestry.
        let sides = self.sides(commit, tips)?;
        Ok(sides.left.is_empty() && !sides.right.iter().any(|node| self.is_grafted(node)))
    }

    /// Counts how far each pair's first commit is ahead of and behind its second. A pair gets None
    /// if a commit in which they differ cannot be read.
    pub fn distances(
        &mut self,
        pairs: &[(ObjectId, ObjectId)],
    ) -> JobResult<Vec<Option<Distance>>> {
        let mut distances = vec![Distance::default(); pairs.len()];
        let mut is_readable = vec![true; pairs.len()];
        // Memory grows with commits times pairs, so very many pairs take several walks.
        const AT_ONCE: usize = 2_048;
        for (batch, pairs) in pairs.chunks(AT_ONCE).enumerate() {
            let tips = pairs.iter().enumerate().flat_map(|(pair, (left, right))| {
                [(*left, pair, Side::Left), (*right, pair, Side::Right)]
            });
            let reach_bits = self.walk(pairs.len(), tips)?;
            for (position, node) in self.nodes.iter().enumerate() {
                reach_bits.for_each_one_sided(position, |pair, side| {
                    let pair = batch * AT_ONCE + pair;
                    is_readable[pair] &= node.parents.is_some();
                    match side {
                        Side::Left => distances[pair].ahead += 1,
                        Side::Right => distances[pair].behind += 1,
                    }
                });
            }
        }
        Ok(distances
            .into_iter()
            .zip(is_readable)
            .map(|(distance, ok)| ok.then_some(distance))
            .collect())
    }

    pub fn sides(&mut self, left: ObjectId, rights: &[ObjectId]) -> JobResult<Sides> {
        let rights = rights.iter().map(|id| (*id, 0, Side::Right));
        let reach_bits = self.walk(1, std::iter::once((left, 0, Side::Left)).chain(rights))?;
        let mut sides = Sides::default();
        for &position in &reach_bits.reached {
            reach_bits.for_each_one_sided(position, |_, side| match side {
                Side::Left => sides.left.push(self.nodes[position].clone()),
                Side::Right => sides.right.push(self.nodes[position].clone()),
            });
        }
        if let Some(node) =
            sides.left.iter().chain(&sides.right).find(|node| node.parents.is_none())
        {
            return Err(JobError(format!("Commit {} cannot be read", node.id.to_hex_with_len(7))));
        }
        sides.left.sort_by_key(|node| Reverse(node.time));
        sides.right.sort_by_key(|node| Reverse(node.time));
        Ok(sides)
    }

    /// Filters `commits` to those that are not an ancestor of another in the list, newest first.
    pub fn independent(&mut self, commits: &[ObjectId]) -> JobResult<Vec<ObjectId>> {
        let mut nodes: Vec<_> = commits.iter().map(|id| self.node(*id)).collect();
        let parents = nodes.iter().flat_map(Node::parents).map(|id| (*id, 0, Side::Right));
        let reach_bits =
            self.walk(1, commits.iter().map(|id| (*id, 0, Side::Left)).chain(parents))?;
        nodes.retain(|node| reach_bits.is_one_sided(self.positions[&node.id]));
        nodes.sort_by_key(|node| (Reverse(node.time), node.id));
        Ok(nodes.into_iter().map(|node| node.id).collect())
    }

    pub fn node(&mut self, id: ObjectId) -> Node {
        let position = self.position(id);
        self.nodes[position].clone()
    }

    /// Whether a shallow clone's history stops at this commit.
    pub fn is_cut_at(&self, node: &Node) -> bool {
        self.shallow.contains(&node.id)
    }

    /// Whether `info/grafts` gives this commit its parents.
    pub fn is_grafted(&self, node: &Node) -> bool {
        self.grafts.contains_key(&node.id)
    }

    /// `tip` and its ancestors, newest first.
    pub fn newest_first(&mut self, tip: ObjectId) -> impl Iterator<Item = Node> {
        let start = self.position(tip);
        let mut seen = HashSet::<ObjectId>::default();
        let mut queue = BinaryHeap::from([(self.nodes[start].time, Reverse(0), start)]);
        std::iter::from_fn(move || {
            let node = self.nodes[queue.pop()?.2].clone();
            for &parent in node.parents() {
                if seen.insert(parent) {
                    let position = self.position(parent);
                    queue.push((self.nodes[position].time, Reverse(seen.len()), position));
                }
            }
            Some(node)
        })
    }

    fn walk(
        &mut self,
        pairs: usize,
        tips: impl Iterator<Item = (ObjectId, usize, Side)>,
    ) -> JobResult<ReachBits> {
        let mut reach_bits = ReachBits::new(pairs);
        let mut queue = Queue::default();
        for (id, pair, side) in tips {
            let position = self.position(id);
            reach_bits.set(position, pair, side);
            queue.push(position, self.nodes[position].time, reach_bits.is_one_sided(position));
        }
        let mut oldest_one_sided = i64::MAX;
        while let Some((position, time, any_one_sided)) = queue.pop() {
            if reach_bits.is_one_sided(position) {
                oldest_one_sided = oldest_one_sided.min(time);
            }
            let is_well_past = time < oldest_one_sided.saturating_sub(SKEW_SECONDS);
            if !any_one_sided && is_well_past && reach_bits.reached.len() >= MIN_COMMITS {
                break;
            }
            self.check_interrupt()?;
            for index in 0..self.nodes[position].parents().len() {
                let parent = self.parent_position(position, index);
                if reach_bits.propagate(position, parent) {
                    queue.push(parent, self.nodes[parent].time, reach_bits.is_one_sided(parent));
                }
            }
        }
        Ok(reach_bits)
    }

    fn parent_position(&mut self, child: usize, index: usize) -> usize {
        if let (0, Some(known)) = (index, self.nodes[child].first_parent_position) {
            return known;
        }
        let position = self.position(self.nodes[child].parents()[index]);
        if index == 0 {
            self.nodes[child].first_parent_position = Some(position);
        }
        position
    }

    fn position(&mut self, id: ObjectId) -> usize {
        if let Some(&position) = self.positions.get(&id) {
            return position;
        }
        let (time, parents) =
            self.read(id).map_or((0, None), |(time, parents)| (time, Some(parents)));
        self.positions.insert(id, self.nodes.len());
        self.nodes.push(Node { id, time, parents, first_parent_position: None });
        self.nodes.len() - 1
    }

    fn read(&self, id: ObjectId) -> Option<(i64, Arc<[ObjectId]>)> {
        let mut graph = self.repo.revision_graph::<()>(self.commit_graph.as_ref());
        let commit = graph.try_lookup(&id).ok()??.to_owned(|| ()).ok()?;
        let parents = match self.grafts.get(&id) {
            _ if self.shallow.contains(&id) => Arc::default(),
            Some(pretended) => pretended[..].into(),
            None => commit.parents[..].into(),
        };
        Some((commit.commit_time, parents))
    }
}

/// Reads `info/grafts`, which gives commits other parents and which gix ignores. Like Git, it skips
/// a line that it cannot parse, and uses the first line for each commit.
fn read_grafts(repo: &gix::Repository) -> HashMap<ObjectId, Vec<ObjectId>> {
    let file = repo.common_dir().join("info/grafts");
    let text = crate::git::stamps::read_plain_file(&file).unwrap_or_default();
    let mut grafts = HashMap::default();
    for line in text.lines() {
        let ids: Result<Vec<_>, _> = line.fields().map(ObjectId::from_hex).collect();
        if let Ok([commit, parents @ ..]) = ids.as_deref() {
            grafts.entry(*commit).or_insert_with(|| parents.to_vec());
        }
    }
    grafts
}
