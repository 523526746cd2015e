use std::path::{Path, PathBuf};

use serde_json::Value;

/// What `status --json` printed. An absent row reads as null.
#[derive(Clone, Debug)]
pub struct State(pub Value);

impl State {
    pub fn list(&self, name: &str) -> &[Value] {
        self.0[name].as_array().unwrap()
    }

    pub fn repo(&self) -> &Value {
        &self.0["repositories"][0]
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &Value> {
        self.list("repositories").iter().flat_map(move |repo| repo[name].as_array().unwrap())
    }

    pub fn branch(&self, name: &str) -> &Value {
        let is_named = |branch: &&Value| {
            ["heads", "remotes"]
                .iter()
                .any(|kind| branch["full_ref"] == format!("refs/{kind}/{name}"))
        };
        self.all("branches").find(is_named).unwrap_or(&Value::Null)
    }

    pub fn worktree(&self, path: &Path) -> &Value {
        self.all("worktrees")
            .find(|worktree| Path::new(worktree["path"].as_str().unwrap()) == path)
            .unwrap_or(&Value::Null)
    }

    pub fn session(&self, id: &str) -> &Value {
        self.list("sessions").iter().find(|session| session["id"] == id).unwrap_or(&Value::Null)
    }

    /// Returns a session's state and the confidence in it, as in `running direct`.
    pub fn state(&self, id: &str) -> String {
        let state = &self.session(id)["state"];
        format!(
            "{} {}",
            state["kind"].as_str().unwrap_or("absent"),
            state["confidence"].as_str().unwrap_or("")
        )
    }

    pub fn output_tokens(&self, id: &str) -> u64 {
        self.session(id)["tokens"]["output"].as_u64().unwrap_or(0)
    }

    pub fn place(&self, id: &str) -> Option<PathBuf> {
        let worktree = self
            .all("worktrees")
            .find(|worktree| worktree["id"] == self.session(id)["worktree_id"])?;
        Some(worktree["path"].as_str()?.into())
    }

    pub fn attention(&self, subject: &str) -> Vec<&str> {
        let items = self.list("attention").iter().filter(|item| item["subject"] == subject);
        items.map(|item| item["kind"].as_str().unwrap()).collect()
    }

    pub fn worktree_attention(&self, path: &Path) -> Vec<&str> {
        self.attention(self.worktree(path)["id"].as_str().unwrap())
    }
}
