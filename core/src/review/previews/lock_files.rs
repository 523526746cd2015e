//! Reads the lock files of package managers, and tells which packages differ between two versions
//! of such a file.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::model::{PackageChange, PackageChangeKind};

/// The lock files whose names end in neither `.lock` nor `.lockfile`.
const OTHER_NAMES: [&str; 9] = [
    ".terraform.lock.hcl",
    "Manifest.toml",
    "Package.resolved",
    "go.sum",
    "go.work.sum",
    "npm-shrinkwrap.json",
    "package-lock.json",
    "packages.lock.json",
    "pnpm-lock.yaml",
];
/// The names of the fields in a lock file's entry that give the package's source or its checksums.
const ORIGIN_FIELDS: [&str; 11] = [
    "source",
    "checksum",
    "resolved",
    "integrity",
    "resolution",
    "dist",
    "contentHash",
    "hashes",
    "files",
    "sdist",
    "wheels",
];

/// The packages of one lock file. It maps a name and then a version to the package's origins, such
/// as its sources and checksums.
#[derive(Default)]
struct Packages(BTreeMap<String, BTreeMap<String, BTreeSet<String>>>);

impl Packages {
    fn add(&mut self, name: &str, version: &str, origin: String) {
        let versions = self.0.entry(name.to_owned()).or_default();
        versions.entry(version.to_owned()).or_default().insert(origin);
    }

    /// Adds a package that is described by a JSON or TOML object.
    fn add_object(&mut self, name: &str, version_field: &str, package: &Value) {
        let version = package[version_field].as_str().unwrap_or_default().trim_start_matches('=');
        let origin = ORIGIN_FIELDS.iter().filter_map(|field| package.get(field));
        self.add(name, version, origin.map(Value::to_string).collect());
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn is_lock_file(path: &str) -> bool {
    let name = file_name(path);
    name.ends_with(".lock") || name.ends_with(".lockfile") || OTHER_NAMES.contains(&name)
}

/// The packages that differ between the old and the new side of a lock file, or None if the file's
/// format is not known or a side is damaged.
pub(super) fn changes(path: &str, sides: [&[u8]; 2]) -> Option<Vec<PackageChange>> {
    let read: fn(&str, &mut Packages) -> Option<()> = match file_name(path) {
        "Cargo.lock" | "poetry.lock" | "uv.lock" | "pdm.lock" => toml_packages,
        "package-lock.json" | "npm-shrinkwrap.json" => npm_packages,
        "composer.lock" => composer_packages,
        "Pipfile.lock" => pipenv_packages,
        "packages.lock.json" => nuget_packages,
        "yarn.lock" => yarn_packages,
        "pnpm-lock.yaml" => pnpm_packages,
        "bun.lock" => bun_packages,
        "go.sum" | "go.work.sum" => go_packages,
        "Gemfile.lock" => bundler_packages,
        "gradle.lockfile" => gradle_packages,
        _ => return None,
    };
    let [old, new] = sides.map(|bytes| {
        let (text, mut packages) = (encoding_rs::UTF_8.decode(bytes).0, Packages::default());
        if text.is_empty() { Some(()) } else { read(&text, &mut packages) }.map(|()| packages)
    });
    Some(compare(&old?, &new?))
}

fn compare(old: &Packages, new: &Packages) -> Vec<PackageChange> {
    let (mut changes, none) = (Vec::new(), BTreeMap::new());
    for name in old.0.keys().chain(new.0.keys()).collect::<BTreeSet<_>>() {
        let [old, new] = [old, new].map(|side| side.0.get(name).unwrap_or(&none));
        let mut add = |kind, versions: [&str; 2]| {
            changes.push(PackageChange {
                kind,
                name: name.clone(),
                versions: versions.map(Into::into),
            });
        };
        for (version, origins) in old {
            if new.get(version).is_some_and(|now| !now.is_subset(origins)) {
                add(PackageChangeKind::Replaced, [version, version]);
            }
        }
        let [mut went, mut came] = [(old, new), (new, old)].map(|(own, other)| {
            let mut only: Vec<_> = own.keys().filter(|it| !other.contains_key(*it)).collect();
            only.sort_by_cached_key(|version| rank(version));
            only
        });
        loop {
            match (went.pop(), came.pop()) {
                (Some(old), Some(new)) if rank(new) < rank(old) => {
                    add(PackageChangeKind::Downgraded, [old, new])
                }
                (Some(old), Some(new)) => add(PackageChangeKind::Upgraded, [old, new]),
                (Some(old), None) => add(PackageChangeKind::Removed, [old, ""]),
                (None, Some(new)) => add(PackageChangeKind::Added, ["", new]),
                (None, None) => break,
            }
        }
    }
    changes.sort_by_key(|change| change.kind);
    changes
}

/// A key that sorts versions by their numbers, with a pre-release before its release.
fn rank(version: &str) -> (Vec<u64>, bool, Vec<u64>) {
    let version = version.trim_start_matches('v').split('+').next().unwrap_or_default();
    let end = version.find(|c: char| c != '.' && !c.is_ascii_digit()).unwrap_or(version.len());
    let numbers =
        |text: &str| text.split(|c: char| !c.is_ascii_digit()).flat_map(str::parse).collect();
    let (release, rest) = version.split_at(end);
    (numbers(release), rest.is_empty() || rest.starts_with("post"), numbers(rest))
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn add_listed(list: &Value, packages: &mut Packages) -> Option<()> {
    for package in list.as_array().into_iter().flatten() {
        packages.add_object(package["name"].as_str()?, "version", package);
    }
    Some(())
}

fn toml_packages(text: &str, packages: &mut Packages) -> Option<()> {
    add_listed(&toml::from_str::<Value>(text).ok()?["package"], packages)
}

fn composer_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let file: Value = serde_json::from_str(text).ok()?;
    add_listed(&file["packages"], packages)?;
    add_listed(&file["packages-dev"], packages)
}

fn npm_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let file: Value = serde_json::from_str(text).ok()?;
    for (place, package) in members(&file["packages"]) {
        if let Some((_, name)) = place.rsplit_once("node_modules/") {
            packages.add_object(name, "version", package);
        }
    }
    // The first version of the format has a tree in place of that list.
    let mut open = Vec::from_iter(file.get("packages").is_none().then_some(&file));
    while let Some(parent) = open.pop() {
        for (name, package) in members(&parent["dependencies"]) {
            packages.add_object(name, "version", package);
            open.push(package);
        }
    }
    Some(())
}

fn pipenv_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let file: Value = serde_json::from_str(text).ok()?;
    let groups = members(&file).filter(|(group, _)| *group != "_meta");
    for (name, package) in groups.flat_map(|(_, group)| members(group)) {
        packages.add_object(name, "version", package);
    }
    Some(())
}

fn nuget_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let file: Value = serde_json::from_str(text).ok()?;
    for (name, package) in members(&file["dependencies"]).flat_map(|(_, target)| members(target)) {
        packages.add_object(name, "resolved", package);
    }
    Some(())
}

/// Splits `name@version`, where the name may begin with a scope such as `@types/`.
fn split_specifier(text: &str) -> Option<(&str, &str)> {
    let text = text.trim_matches(['"', '\'', '/', ' ']);
    let at = text.get(1..)?.find('@')? + 1;
    Some((&text[..at], &text[at + 1..]))
}

/// Splits an indented file into entries. Each is a heading line that is indented by `indent`
/// spaces, with the lines under it.
fn entries(text: &str, indent: usize) -> Vec<(&str, Vec<&str>)> {
    let mut entries = Vec::new();
    for line in text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')) {
        if line.len() - line.trim_start().len() == indent {
            entries.push((line.trim().trim_end_matches(':'), Vec::new()));
        } else if let Some((_, lines)) = entries.last_mut() {
            lines.push(line.trim());
        }
    }
    entries
}

fn origin_lines(lines: &[&str]) -> String {
    let is_origin = |line: &&str| ORIGIN_FIELDS.iter().any(|field| line.starts_with(field));
    lines.iter().copied().filter(is_origin).collect()
}

fn yarn_packages(text: &str, packages: &mut Packages) -> Option<()> {
    for (head, lines) in entries(text, 0).into_iter().filter(|(head, _)| *head != "__metadata") {
        let version = lines.iter().find_map(|line| line.strip_prefix("version"))?;
        packages.add(
            split_specifier(head)?.0,
            version.trim_matches([':', ' ', '"']),
            origin_lines(&lines),
        );
    }
    Some(())
}

fn pnpm_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let listed = text.split_once("\npackages:").map_or("", |(_, rest)| rest);
    for (head, lines) in entries(listed.split("\nsnapshots:").next()?, 2) {
        let (name, version) = split_specifier(head.split('(').next()?)?;
        packages.add(name, version, origin_lines(&lines));
    }
    Some(())
}

/// Reads the packages of a `bun.lock`. The file is JSON with trailing commas, so it is read by
/// lines, of which each package has one.
fn bun_packages(text: &str, packages: &mut Packages) -> Option<()> {
    for line in text.split_once("\"packages\": {")?.1.lines() {
        let Some((_, fields)) = line.split_once(": [") else { continue };
        let (name, version) = split_specifier(fields.split([',', ']']).next()?)?;
        let fields = fields.trim_end_matches(',');
        packages.add(name, version, fields.rsplit(' ').next()?.to_owned());
    }
    Some(())
}

fn go_packages(text: &str, packages: &mut Packages) -> Option<()> {
    for line in text.lines().filter(|line| !line.is_empty()) {
        let [name, version, sum] = line.split(' ').collect::<Vec<_>>().try_into().ok()?;
        // A version of which only the `go.mod` file is listed is not built.
        if !version.ends_with("/go.mod") {
            packages.add(name, version, sum.to_owned());
        }
    }
    Some(())
}

fn bundler_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let mut source = String::new();
    for line in text.lines() {
        if line.starts_with("  remote: ") {
            source.clear();
        }
        if line.starts_with("  remote: ") || line.starts_with("  revision: ") {
            source += line;
        } else if let Some(gem) = line.strip_prefix("    ").filter(|it| !it.starts_with(' ')) {
            let (name, version) = gem.strip_suffix(')')?.split_once(" (")?;
            packages.add(name, version, source.clone());
        }
    }
    Some(())
}

fn gradle_packages(text: &str, packages: &mut Packages) -> Option<()> {
    let listed = text.lines().filter_map(|line| line.split_once('=')?.0.rsplit_once(':'));
    listed.for_each(|(name, version)| packages.add(name, version, String::new()));
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A template for each format of lock file: its file name, its start, one package's entry, and
    /// its end. In the entry, `N`, `V` and `S` stand for the name, the version and the checksum.
    const FORMATS: [(&str, &str, &str, &str); 11] = [
        (
            "Cargo.lock",
            "version = 4\n",
            "[[package]]\nname = \"N\"\nversion = \"V\"\nchecksum = \"S\"\n",
            "",
        ),
        (
            "package-lock.json",
            "{\"packages\":{",
            "\"node_modules/N\":{\"version\":\"V\",\"integrity\":\"S\"},",
            "\"\":{}}}",
        ),
        (
            "composer.lock",
            "{\"packages\":[",
            "{\"name\":\"N\",\"version\":\"V\",\"dist\":\"S\"},",
            "{\"name\":\"z\"}]}",
        ),
        (
            "Pipfile.lock",
            "{\"default\":{",
            "\"N\":{\"version\":\"==V\",\"hashes\":[\"S\"]},",
            "\"z\":{}}}",
        ),
        (
            "packages.lock.json",
            "{\"dependencies\":{\"net8\":{",
            "\"N\":{\"resolved\":\"V\",\"contentHash\":\"S\"},",
            "\"z\":{}}}}",
        ),
        ("yarn.lock", "# yarn\n", "\"N@^1\", \"N@^2\":\n  version \"V\"\n  integrity S\n\n", ""),
        (
            "yarn.lock",
            "__metadata:\n  version: 8\n",
            "\"N@npm:^1\":\n  version: V\n  checksum: S\n",
            "",
        ),
        (
            "pnpm-lock.yaml",
            "a: 9\npackages:\n\n",
            "  'N@V':\n    resolution: {integrity: S}\n\n",
            "snapshots:\n  x: {}\n",
        ),
        (
            "bun.lock",
            "{\n  \"packages\": {\n",
            "    \"N\": [\"N@V\", \"\", {}, \"S\"],\n\n",
            "  }\n}\n",
        ),
        ("go.sum", "", "N V h1:S\nN V/go.mod h1:x\n", ""),
        ("Gemfile.lock", "", "GEM\n  remote: S\n  specs:\n    N (V)\n      other (>= 1)\n", ""),
    ];

    #[test]
    fn every_format_tells_what_came_went_rose_and_fell() {
        let old = ["down 2.0.0 a", "gone 1.0.0 a", "same 1.0.0 a", "swap 1.0.0 a", "up 1.9.0 a"];
        let new =
            ["@x/new 1.0.0 a", "down 2.0.0-rc.1 b", "same 1.0.0 a", "swap 1.0.0 b", "up 1.10.0 b"];
        let right = [
            "Replaced swap 1.0.0 1.0.0",
            "Added @x/new  1.0.0",
            "Downgraded down 2.0.0 2.0.0-rc.1",
            "Upgraded up 1.9.0 1.10.0",
            "Removed gone 1.0.0 ",
        ];
        for (path, start, entry, end) in FORMATS {
            let fill = |package: &str| {
                let fields = ["N", "V", "S"].into_iter().zip(package.split(' '));
                fields.fold(entry.to_owned(), |entry, (field, value)| entry.replace(field, value))
            };
            let [old, new] =
                [old, new].map(|side| format!("{start}{}{end}", side.map(fill).concat()));
            let saved_on_windows = format!("\u{feff}{}", new.replace('\n', "\r\n"));
            for new in [&new, &saved_on_windows] {
                let changes = changes(path, [old.as_bytes(), new.as_bytes()]).expect(path);
                let describe = |it: &PackageChange| {
                    format!("{:?} {} {}", it.kind, it.name, it.versions.join(" "))
                };
                assert_eq!(changes.iter().map(describe).collect::<Vec<_>>(), right, "{path}");
            }
        }
    }

    #[test]
    fn a_damaged_file_has_no_summary_and_causes_no_panic() {
        assert_eq!(changes("Cargo.lock", [b"", b"<<<<<<< HEAD\n"]), None);
        let mut rng = fastrand::Rng::with_seed(28);
        for (path, start, entry, end) in FORMATS.repeat(50) {
            let mut bytes = [start, entry, end].concat().into_bytes();
            let at = rng.usize(..bytes.len());
            bytes[at] = rng.u8(..);
            assert!(changes(path, [&bytes, &bytes]).is_none_or(|changes| changes.is_empty()));
        }
    }
}
