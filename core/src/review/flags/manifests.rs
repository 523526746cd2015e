//! The flags that a package's manifest raises: a new dependency, a new source for dependencies, or
//! a script that runs on installation.
//!
//! Both sides of the manifest are read whole, so neither a new version nor a new order counts.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use regex::Regex;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::Finding;
use crate::model::{FileText, FlagKind, LineKind};
use crate::review::FileDelta;

/// A dependency, package source or install script that a manifest such as `package.json` lists.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Declared {
    role: Role,
    /// The normalised text by which declarations in the old and the new manifest are compared.
    identity: String,
    /// The name or address as it is written, which is used to find the declaring line in the diff.
    label: String,
}

/// The kind of thing that a manifest declares: a dependency, a place that packages are fetched
/// from, or a script that runs on installation.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Role {
    Dependency,
    Source,
    InstallScript,
}

type Declarations = BTreeSet<Declared>;

/// The manifests that are read with regular expressions. Each row has the endings of the file
/// names, a pattern whose groups capture a dependency, and a pattern whose groups capture a source.
const PLAIN_MANIFESTS: &[(&[&str], &str, &str)] = &[
    (
        &["go.mod"],
        r"(?m)^(?:require|tool)?[ \t]+([\w.~-]+\.[\w./~-]+?)(?:/v\d+)? v[^\s/]+[ \t\r]*(?:// *[^i\s].*)?$",
        r"=>\s*([\w-]+\.\S+)",
    ),
    (
        &["requirements.txt", "requirements.in"],
        r"(?m)^([A-Za-z0-9][\w.-]*)[ \t]*(?:[\[<>=!~;@#\r]|$)",
        r"(?m)^(?:--(?:extra-)?index-url|--find-links|-[if])[ =]+(\S+)|(?:^|@ *|-e +)((?:git\+|https?:)[^\s@#]+)",
    ),
    (
        &[".csproj", ".fsproj", ".vbproj", ".props", "packages.config", "nuget.config"],
        r#"<(?:PackageReference|PackageVersion|GlobalPackageReference|package)\s[^>]*?\b(?:Include|id)="([^"]+)""#,
        r#"<add\s[^>]*?\bvalue="(https?:[^"]+)""#,
    ),
    (
        &["pom.xml"],
        r"(?s)<(?:dependency|plugin)>.*?<artifactId>([^<]+)<",
        r"(?s)<(?:repository|pluginRepository)>.*?<url>([^<]+)<",
    ),
    (
        &[".gradle", ".gradle.kts"],
        r#"(?m)^\s*(?:\w*(?:[iI]mplementation|[aA]pi|Only|Processor)|classpath|kapt|ksp)\b[ (]*(?:platform\()?(?:["']([\w.-]+:[\w.-]+)|(libs\.[\w.]+))"#,
        r#"(?s)\bmaven\s*[({][^}]*?["'](https?:[^"']+)|\b(jcenter|mavenLocal)\(\)"#,
    ),
    (&["libs.versions.toml"], r#"(?m)^[\w-]+\s*=.*?"([\w.-]+:[\w.-]+)"#, r"\z."),
    (
        &["gemfile"],
        r#"(?m)^\s*gem\s+["']([^"']+)"#,
        r#"(?m)(?:^\s*source|\bgit:|\bgithub:)\s*["']([^"']+)"#,
    ),
    (
        &[".npmrc", ".yarnrc.yml"],
        r"\z.",
        r#"(?m)^[^#;\n]*?[rR]egistry(?:Server)?\s*[=:]\s*"?(https?:[^\s"]+)"#,
    ),
    (&[".gitmodules"], r"\z.", r"(?m)^\s*url\s*=\s*(\S+)"),
];

/// The index in [`PLAIN_MANIFESTS`] of the row for Python's `requirements.txt`. TOML manifests list
/// requirements in the same syntax.
const REQUIREMENTS: usize = 1;

const INSTALL_SCRIPTS: [&str; 6] =
    ["preinstall", "install", "postinstall", "prepare", "post-install-cmd", "pre-install-cmd"];

pub(super) fn find(path: &str, delta: FileDelta, found: &mut Vec<Finding>) {
    let Some(read) = reader_for(path) else { return };
    let declared = |text: &FileText| {
        let text = String::from_utf8_lossy(text.bytes());
        let text = text.trim_start_matches('\u{feff}');
        if text.trim().is_empty() { Some(Declarations::new()) } else { read(text) }
    };
    // With a side that cannot be parsed, nothing can be told.
    let Some((old, new)) = declared(delta.old).zip(declared(delta.new)) else { return };
    for (cancels, own, others) in [(false, &new, &old), (true, &old, &new)] {
        let known: BTreeSet<_> = others.iter().map(|it| (it.role, &it.identity)).collect();
        for Declared { role, identity, label } in
            own.iter().filter(|it| !known.contains(&(it.role, &it.identity)))
        {
            let (kind, reason) = match role {
                Role::Dependency => (FlagKind::Dependency, "It adds a dependency"),
                Role::Source => (FlagKind::Dependency, "It adds a source for dependencies"),
                Role::InstallScript => (
                    FlagKind::Automation,
                    "It changes a script that runs when the package is installed",
                ),
            };
            let line = if cancels { None } else { added_line_with(label, delta) };
            let key = xxh3_64(identity.as_bytes());
            found.push(Finding { cancels, key, line, ..Finding::new(kind, reason) });
        }
    }
}

/// The first added line that has `label` as a whole word, or failing that the first that contains
/// it.
fn added_line_with(label: &str, delta: FileDelta) -> Option<(LineKind, u32)> {
    let added = || delta.runs.iter().flat_map(|run| run.after.clone());
    let is_in_word = |c: char| c.is_alphanumeric() || "-_./@".contains(c);
    let whole = added().find(|line| {
        delta.new.line(*line as usize).split(|c| !is_in_word(c)).any(|word| word == label)
    });
    let line =
        whole.or_else(|| added().find(|line| delta.new.line(*line as usize).contains(label)));
    line.map(|line| (LineKind::Added, line))
}

type Reader = Box<dyn Fn(&str) -> Option<Declarations>>;

fn reader_for(path: &str) -> Option<Reader> {
    let name = path.rsplit('/').next()?.to_ascii_lowercase();
    match &*name {
        "package.json" | "composer.json" => {
            return Some(Box::new(|text| Some(in_json(&serde_json::from_str(text).ok()?))));
        }
        "cargo.toml" | "pyproject.toml" | "pipfile" => return Some(Box::new(in_toml)),
        "config.toml" if path.ends_with(".cargo/config.toml") => return Some(Box::new(in_toml)),
        _ => {}
    }
    let is_requirements = name.ends_with(".txt")
        && (name.starts_with("requirements") || path.contains("requirements/"));
    let row =
        || PLAIN_MANIFESTS.iter().position(|(ends, ..)| ends.iter().any(|end| name.ends_with(end)));
    let index = if is_requirements { REQUIREMENTS } else { row()? };
    Some(Box::new(move |text| Some(in_plain_text(index, text))))
}

fn declare(all: &mut Declarations, role: Role, label: &str) {
    // Python treats `-`, `_` and `.` in a name as the same, and no registry has names that differ
    // only in those.
    let identity = label.to_lowercase().replace(['_', '.'], "-");
    all.insert(Declared { role, identity, label: label.to_owned() });
}

fn in_plain_text(index: usize, text: &str) -> Declarations {
    static COMPILED: [OnceLock<[Regex; 2]>; PLAIN_MANIFESTS.len()] =
        [const { OnceLock::new() }; PLAIN_MANIFESTS.len()];
    let (_, dependency, source) = PLAIN_MANIFESTS[index];
    let compile = |pattern| Regex::new(pattern).expect("the patterns are fixed, and tested");
    let patterns = COMPILED[index].get_or_init(|| [dependency, source].map(compile));
    let mut all = Declarations::new();
    for (pattern, role) in patterns.iter().zip([Role::Dependency, Role::Source]) {
        for groups in pattern.captures_iter(text) {
            groups
                .iter()
                .skip(1)
                .flatten()
                .for_each(|group| declare(&mut all, role, group.as_str()));
        }
    }
    all
}

fn in_json(manifest: &Value) -> Declarations {
    let mut all = Declarations::new();
    // Composer lists its sources in an array, or in an object by name.
    let sources = &manifest["repositories"];
    let named = sources.as_object().into_iter().flat_map(|sources| sources.values());
    for source in sources.as_array().into_iter().flatten().chain(named) {
        if let Some(address) = source["url"].as_str().filter(|_| source["type"] != "path") {
            declare(&mut all, Role::Source, address);
        }
    }
    for (section, entries) in manifest.as_object().into_iter().flatten() {
        let lists_packages = section.ends_with("ependencies") || section.starts_with("require");
        for (name, value) in entries.as_object().into_iter().flatten() {
            let text = value.as_str().unwrap_or_default();
            if section == "scripts" && INSTALL_SCRIPTS.contains(&&**name) {
                all.insert(Declared {
                    role: Role::InstallScript,
                    identity: format!("{name} {value}"),
                    label: name.clone(),
                });
            } else if lists_packages && !text.starts_with("workspace:") {
                declare(&mut all, Role::Dependency, name);
            }
            // A version range has no slash or colon, and an address or an alias has.
            let is_local =
                ["workspace:", "file:", "link:", "catalog:"].iter().any(|it| text.starts_with(it));
            if (lists_packages || section == "overrides" || section == "resolutions")
                && text.contains(['/', ':'])
                && !is_local
            {
                let address = text.split('#').next().unwrap_or(text);
                let address = address
                    .rsplit_once('@')
                    .filter(|_| text.starts_with("npm:"))
                    .map_or(address, |(name, _)| name);
                declare(&mut all, Role::Source, address);
            }
        }
    }
    all
}

fn in_toml(text: &str) -> Option<Declarations> {
    let mut all = Declarations::new();
    read_table(&text.parse().ok()?, &mut Vec::new(), &mut all);
    Some(all)
}

/// Adds the declarations in a TOML table and its nested tables to `all`. `keys` is the path of keys
/// from the top of the manifest to the table.
fn read_table<'a>(table: &'a toml::Table, keys: &mut Vec<&'a str>, all: &mut Declarations) {
    let parent = keys.last().copied().unwrap_or_default();
    let is_list = parent.ends_with("dependencies")
        || matches!(keys[..], ["packages" | "dev-packages" | "dependency-groups"]);
    let is_python =
        matches!(keys.first(), Some(&("project" | "tool" | "dependency-groups" | "build-system")));
    for (key, value) in table {
        let describes_project = matches!(
            keys[..],
            ["package", ..] | ["workspace", "package", ..] | ["project", "urls"]
        );
        let key = key.as_str();
        match value {
            _ if describes_project => {}
            toml::Value::Array(items)
                if is_python && (key.ends_with("dependencies") || key == "requires" || is_list) =>
            {
                for requirement in items.iter().filter_map(toml::Value::as_str) {
                    all.extend(in_plain_text(REQUIREMENTS, requirement));
                }
            }
            // A package of the same project is no new code.
            _ if is_list && !parent.starts_with("optional") => {
                let is_own = value.get("path").is_some()
                    || value.get("workspace").is_some()
                    || key == "python";
                if !is_own {
                    declare(
                        all,
                        Role::Dependency,
                        value.get("package").and_then(toml::Value::as_str).unwrap_or(key),
                    );
                }
            }
            toml::Value::String(address)
                if matches!(
                    key,
                    "git" | "registry" | "url" | "index" | "index-url" | "replace-with"
                ) =>
            {
                declare(all, Role::Source, address);
            }
            _ => {}
        }
        keys.push(key);
        let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        for inner in items.iter().filter_map(toml::Value::as_table) {
            read_table(inner, keys, all);
        }
        keys.pop();
    }
}
