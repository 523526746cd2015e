//! The point at which a branch and the base diverge, and the commits of each since then.

use gix::ObjectId;
use gix::hashtable::{HashMap, HashSet};

use crate::error::JobResult;
use crate::git::history::{History, Node, Sides};

/// The merge bases at which a branch and the base diverge, and the commits that each of the two has
/// gained since.
pub(in crate::git) struct Fork {
    pub tip: ObjectId,
    pub base_tip: ObjectId,
    /// The merge bases, the best first. There is at least one.
    pub points: Vec<ObjectId>,
    /// The commits that only the branch has, newest first.
    pub own: Vec<Node>,
    /// The commits that only the base has, newest first.
    pub theirs: Vec<Node>,
}

impl Fork {
    /// Builds the fork from `sides`, the commits that only the branch has and that only the base
    /// has. Returns None if the two share no history.
    pub fn of(
        history: &mut History,
        tip: ObjectId,
        base_tip: ObjectId,
        sides: Sides,
    ) -> JobResult<Option<Self>> {
        let own: HashSet<_> = sides.left.iter().map(|node| node.id).collect();
        let parents = sides.left.iter().flat_map(Node::parents).copied();
        let shared: HashSet<_> = parents.filter(|parent| !own.contains(parent)).collect();
        let mut points: Vec<_> = shared.into_iter().collect();
        if points.len() > 1 {
            points = history.independent(&points)?;
        }
        if points.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { tip, base_tip, points, own: sides.left, theirs: sides.right }))
    }

    pub fn point(&self) -> ObjectId {
        self.points[0]
    }

    /// The base's first-parent commits since the fork, oldest first.
    pub fn mainline(&self) -> Vec<&Node> {
        let follows = |pair: &[Node]| pair[0].parents().first() == Some(&pair[1].id);
        if self.theirs.windows(2).all(follows) {
            return self.theirs.iter().rev().collect();
        }
        let theirs: HashMap<_, _> = self.theirs.iter().map(|node| (node.id, node)).collect();
        let parent = |node: &&Node| theirs.get(node.parents().first()?).copied();
        let mut line: Vec<_> =
            std::iter::successors(theirs.get(&self.base_tip).copied(), parent).collect();
        line.reverse();
        line
    }

    /// Those of `commits` that descend from a merge base, in the same order.
    pub fn descendants<'a>(&self, commits: &'a [Node]) -> Vec<&'a Node> {
        // A straight line, as squashes leave, needs no search.
        let follows = |pair: &[Node]| pair[0].parents().contains(&pair[1].id);
        let starts_here = |node: &Node| node.parents().iter().any(|id| self.points.contains(id));
        if commits.last().is_some_and(starts_here) && commits.windows(2).all(follows) {
            return commits.iter().collect();
        }
        let mut children = HashMap::<ObjectId, Vec<ObjectId>>::default();
        for node in commits {
            for parent in node.parents() {
                children.entry(*parent).or_default().push(node.id);
            }
        }
        let mut reached = HashSet::<ObjectId>::default();
        let mut waiting = self.points.clone();
        while let Some(id) = waiting.pop() {
            reached.insert(id);
            waiting.extend(children.remove(&id).unwrap_or_default());
        }
        commits.iter().filter(|node| reached.contains(&node.id)).collect()
    }
}
