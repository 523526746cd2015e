//! Which tasks conflict, in which order they can land, and which can then be removed.

mod collisions;
mod plans;
mod random;
mod removed;

use repobs_fixtures::Repo;
use serde_json::Value;

use crate::support::Product;

/// Adds a worktree on a new branch that commits a change to each of these lines of `a.txt`.
fn task(from: &Repo, name: &str, lines: &[usize]) -> Repo {
    let worktree = from.worktree(name);
    for line in lines {
        worktree.edit_line(*line, name);
    }
    worktree
}

fn plan(product: &Product, repo: &Repo, flags: &[&str]) -> Value {
    let arguments = [&["plan", repo.path.to_str().unwrap(), "--json"], flags].concat();
    serde_json::from_str(&product.read_only(|| product.run(&arguments))).unwrap()
}

fn steps(plan: &Value) -> &[Value] {
    plan["steps"].as_array().unwrap()
}

fn short(name: &Value) -> &str {
    name.as_str().unwrap().trim_start_matches("refs/heads/")
}
