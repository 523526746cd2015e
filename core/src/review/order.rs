//! Puts changed files in the order in which they are best read.

use foldhash::HashMap;

use crate::model::{FileGroup, OrderedFile};

const DOC_EXTENSIONS: [&str; 6] = ["md", "mdx", "markdown", "rst", "adoc", "txt"];
const DOC_NAMES: [&str; 5] = ["readme", "license", "licence", "changelog", "notice"];
/// The beginnings of the names of `.txt` files that a build reads, and that are not documentation.
const BUILD_TEXTS: [&str; 3] = ["cmakelists", "requirements", "constraints"];
const IMAGE_EXTENSIONS: [&str; 6] = ["png", "jpg", "jpeg", "gif", "svg", "webp"];
/// The parts of a file name that mark a test snapshot or a generated file, such as `min` in
/// `app.min.js`. Each must be a whole part that follows a dot.
const GENERATED_PARTS: [&str; 9] =
    ["snap", "ambr", "golden", "approved", "verified", "min", "pb", "generated", "designer"];
const SNAPSHOT_FOLDERS: [&str; 3] = ["__snapshots__", "snapshots", "golden"];
/// The extensions of the files that count as snapshots inside one of the [`SNAPSHOT_FOLDERS`]. Any
/// other file there may well be source.
const SNAPSHOT_EXTENSIONS: [&str; 6] = ["txt", "json", "html", "png", "out", "stderr"];
const TEST_FOLDERS: [&str; 7] = ["test", "tests", "__tests__", "spec", "specs", "e2e", "testdata"];
/// File stems that say nothing of a file's subject. Such a file is paired with its tests or its
/// source by the name of its folder.
const GENERIC_STEMS: [&str; 5] = ["mod", "index", "__init__", "tests", "test"];
/// The most source files with the same name that are considered when pairing a test with its
/// source.
const MAX_CANDIDATES: usize = 64;

/// The facts about a changed file that decide its place in the reading order.
pub(crate) struct FileToOrder<'a> {
    pub path: &'a str,
    pub is_generated: bool,
    pub is_flagged: bool,
}

pub(crate) fn reading_order(files: &[FileToOrder]) -> Vec<OrderedFile> {
    let mut order: Vec<_> = (files.iter().enumerate())
        .map(|(index, file)| OrderedFile { file: index, group: group_of(file), beside: index })
        .collect();
    let mut sources = HashMap::<_, Vec<usize>>::default();
    for source in order.iter().filter(|it| it.group == FileGroup::Source) {
        sources.entry(subject(files[source.file].path)).or_default().push(source.file);
    }
    for test in order.iter_mut().filter(|it| it.group == FileGroup::Tests) {
        let path = files[test.file].path;
        let candidates = sources.get(&subject(path)).into_iter().flatten().take(MAX_CANDIDATES);
        let shared_folders = |source: &&usize| {
            folders(files[**source].path).filter(|name| folders(path).any(|it| it == *name)).count()
        };
        if let Some(source) =
            candidates.min_by_key(|source| std::cmp::Reverse(shared_folders(source)))
        {
            *test = OrderedFile { group: FileGroup::Source, beside: *source, ..*test };
        }
    }
    order.sort_by_cached_key(|it| (it.group, split(files[it.beside].path), it.file != it.beside));
    order
}

fn group_of(file: &FileToOrder) -> FileGroup {
    let name = split(file.path).1.to_ascii_lowercase();
    let (stem, extension) = name.rsplit_once('.').unwrap_or((&name, ""));
    let is_in = |names: &[&str]| {
        folders(file.path).any(|folder| names.iter().any(|it| it.eq_ignore_ascii_case(folder)))
    };
    let is_test = is_in(&TEST_FOLDERS) || tested_name(split(file.path).1).is_some();
    if file.is_flagged {
        FileGroup::Flagged
    } else if file.is_generated
        || name.split('.').skip(1).any(|part| GENERATED_PARTS.contains(&part))
        || is_in(&SNAPSHOT_FOLDERS) && SNAPSHOT_EXTENSIONS.contains(&extension)
    {
        FileGroup::Generated
    } else if is_test && !is_in(&["docs", "doc"]) {
        FileGroup::Tests
    } else if DOC_EXTENSIONS.contains(&extension)
        && !BUILD_TEXTS.iter().any(|start| stem.starts_with(start))
        || DOC_NAMES.contains(&&*name)
        || is_in(&["docs", "doc"]) && IMAGE_EXTENSIONS.contains(&extension)
    {
        FileGroup::Docs
    } else {
        FileGroup::Source
    }
}

/// A path's folder and its file's name.
fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

fn folders(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    split(path).0.split('/')
}

/// If a file is named as a test, the name of what it tests, without any extension.
fn tested_name(name: &str) -> Option<&str> {
    let (stem, _) = name.rsplit_once('.')?;
    let endings = ["_test", "_tests", "_spec", ".test", ".spec", "Tests", "Test", "Spec"];
    let tested = endings.iter().find_map(|ending| stem.strip_suffix(ending));
    tested.or(stem.strip_prefix("test_")).or(matches!(stem, "tests" | "test").then_some(stem))
}

/// The name by which a source file and its tests are paired, such as `parser` for both `parser.go`
/// and `parser_test.go`.
fn subject(path: &str) -> String {
    let name = split(path).1;
    let stem = tested_name(name).or(name.split('.').next()).unwrap_or(name);
    let folder = || folders(path).next_back().unwrap_or_default();
    if GENERIC_STEMS.contains(&stem) { folder() } else { stem }.to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_lead_and_each_test_follows_its_source() {
        use FileGroup::*;
        let right = [
            ("ci/deploy.yml", Flagged),
            ("CMakeLists.txt", Source),
            ("api/cart.py", Source),
            ("api/tests/test_cart.py", Source),
            ("src/Order.cs", Source),
            ("tests/OrderTests.cs", Source),
            ("src/picker/mod.rs", Source),
            ("src/picker/tests.rs", Source),
            ("src/snapshots/store.rs", Source),
            ("web/cart.ts", Source),
            ("web/cart.test.ts", Source),
            ("web/contest.ts", Source),
            ("tests/journey.rs", Tests),
            ("README.md", Docs),
            ("docs/shot.png", Docs),
            ("Cargo.lock", Generated),
            ("tests/snapshots/help.snap", Generated),
        ];
        let mut paths = right.map(|(path, _)| path);
        paths.sort();
        let files = paths.map(|path| FileToOrder {
            path,
            is_generated: path == "Cargo.lock",
            is_flagged: path.starts_with("ci/"),
        });
        let order = reading_order(&files).into_iter();
        assert_eq!(order.map(|it| (paths[it.file], it.group)).collect::<Vec<_>>(), right);
    }
}
