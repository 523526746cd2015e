//! The flags that a file's path raises.

use strum::VariantArray;

use super::{FileFacts, Finding};
use crate::model::FlagKind::{self, AgentRules, Automation, Secret};
use crate::model::Provider;

const WORKFLOW: &str = "It changes what continuous integration runs";
const HOOK: &str = "It changes a Git hook";
const RULES: &str = "It changes the agents' own instructions or permissions";

/// The paths that raise a flag, as rows of the flag's kind, its reason and its patterns. A pattern
/// matches the last components of a path. One that ends in `/` matches folders anywhere in the
/// path, and must begin with a dot.
const RULES_BY_PATH: &[(FlagKind, &str, &[&str])] = &[
    (
        Automation,
        WORKFLOW,
        &[
            ".github/workflows/",
            ".github/actions/",
            ".forgejo/workflows/",
            ".gitea/workflows/",
            ".circleci/",
            ".buildkite/",
            ".woodpecker/",
            ".gitlab-ci.yml",
            "azure-pipelines.yml",
            "bitbucket-pipelines.yml",
            ".travis.yml",
            ".drone.yml",
            "appveyor.yml",
            "Jenkinsfile",
        ],
    ),
    (
        Automation,
        HOOK,
        &[
            ".husky/",
            ".githooks/",
            ".pre-commit-config.yaml",
            "lefthook.yml",
            ".lefthook.yml",
            "lefthook.yaml",
        ],
    ),
    // Each agent that repobs reads adds its own in `AgentSpec::rule_paths`.
    (AgentRules, RULES, &["AGENTS.md", ".mcp.json", ".agents/", ".cursor/rules/", ".cursorrules"]),
];

/// The name parts, as in `.env.example`, that mark a `.env` file as a template meant to be
/// committed.
const ENV_TEMPLATES: [&str; 6] = ["example", "sample", "template", "dist", "defaults", "tpl"];

pub(super) fn finding(file: FileFacts) -> Option<Finding> {
    if is_env_file(file.path) {
        let is_new = file.is_added || file.old_path.is_some_and(|old| !is_env_file(old));
        return is_new
            .then(|| Finding::new(Secret, "It adds a .env file, which often holds secrets"));
    }
    // Moving a workflow away turns it off, so the former path counts too.
    let paths = || file.old_path.into_iter().chain([file.path]);
    let of_agents = Provider::VARIANTS.iter().map(|it| (AgentRules, RULES, it.spec().rule_paths));
    let rule = (RULES_BY_PATH.iter().copied())
        .chain(of_agents)
        .find(|(_, _, patterns)| paths().any(|path| patterns.iter().any(|it| matches(path, it))));
    rule.map(|(kind, reason, _)| Finding::new(kind, reason))
}

fn matches(path: &str, pattern: &str) -> bool {
    let starts_a_name = |at: usize| at == 0 || path.as_bytes()[at - 1] == b'/';
    if pattern.ends_with('/') {
        path.match_indices('.').any(|(at, _)| starts_a_name(at) && path[at..].starts_with(pattern))
    } else {
        path.ends_with(pattern) && starts_a_name(path.len() - pattern.len())
    }
}

fn is_env_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    let is_template = || name.split('.').any(|part| ENV_TEMPLATES.contains(&part));
    (name == ".env" || name.starts_with(".env.")) && !is_template()
}
