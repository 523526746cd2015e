//! Where the user has been, for Back and Forward.

use super::node::Node;

const DEPTH: usize = 200;

#[derive(Default)]
pub struct History {
    back: Vec<Node>,
    forward: Vec<Node>,
    /// The present node was reached by an arrow key, on the way to somewhere else perhaps.
    is_passing: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    Back,
    Forward,
}

impl History {
    /// A run of steps through the tree counts as one move.
    pub fn leave(&mut self, from: Node, is_step: bool) {
        let was_passing = std::mem::replace(&mut self.is_passing, is_step);
        self.forward.clear();
        if !(was_passing && is_step) {
            if self.back.len() == DEPTH {
                self.back.remove(0);
            }
            self.back.push(from);
        }
    }

    pub fn can_go(&self, way: Way) -> bool {
        !if way == Way::Back { &self.back } else { &self.forward }.is_empty()
    }

    /// Passes over places that no longer exist.
    pub fn go(&mut self, way: Way, from: &Node, exists: impl Fn(&Node) -> bool) -> Option<Node> {
        let (source, sink) = match way {
            Way::Back => (&mut self.back, &mut self.forward),
            Way::Forward => (&mut self.forward, &mut self.back),
        };
        let to = std::iter::from_fn(|| source.pop()).find(|node| node != from && exists(node))?;
        sink.push(from.clone());
        self.is_passing = false;
        Some(to)
    }
}
