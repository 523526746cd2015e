//! The query that ranks a list of paths by a fuzzy match with what the user typed.

use std::cmp::Reverse;
use std::sync::Arc;

use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};

use crate::Error;
use crate::model::{FileList, within};
use crate::monitor::Query;
use crate::monitor::job::{JobFacts, RunContext};
use crate::monitor::query::QuerySpec;

const MAX_MATCHES: usize = 100;
/// How many paths each thread scores with the exact matcher, which is too slow to run on all of
/// them.
const MAX_CANDIDATES: usize = 2_000;
const QUERY_CHARS: usize = 1_000;
/// The fewest paths that are worth starting another thread for.
const PATHS_PER_THREAD: usize = 10_000;

impl Query<Vec<String>> {
    /// Asks for the paths that match best, best first.
    pub fn file_names(files: Arc<FileList>, typed: &str) -> Self {
        Self::new(FileNames { files, typed: typed.replace('\\', "/") })
    }
}

/// The query that ranks a list of paths by a fuzzy match with the typed text.
struct FileNames {
    files: Arc<FileList>,
    typed: String,
}

impl QuerySpec for FileNames {
    type Input = ();
    type Memory = ();
    type Answer = Vec<String>;

    fn input(&self, _: &JobFacts) -> Option<()> {
        Some(())
    }

    fn answer(&self, (): &(), (): &mut (), _: &RunContext) -> Result<Vec<String>, Error> {
        within("a search", Some(self.typed.chars().count()), QUERY_CHARS, "characters")?;
        let pattern =
            Pattern::new(&self.typed, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy);
        let (paths, pattern) = (&self.files.0, &pattern);
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let shares = paths.chunks(paths.len().div_ceil(cores).max(PATHS_PER_THREAD));
        let mut best: Vec<_> = std::thread::scope(|scope| {
            let started = shares.map(|share| {
                let thread = std::thread::Builder::new().name("file names".into());
                (share, thread.spawn_scoped(scope, move || best_of(share, pattern)))
            });
            let results = started.collect::<Vec<_>>().into_iter().flat_map(|(share, thread)| {
                thread.ok().and_then(|it| it.join().ok()).unwrap_or_else(|| best_of(share, pattern))
            });
            results.collect()
        });
        best.sort_unstable();
        Ok(best.into_iter().take(MAX_MATCHES).map(|(.., path)| path.to_owned()).collect())
    }
}

/// A path with the key that sorts it, best first. Of equal matches, the shorter path wins.
type Ranked<'a> = (Reverse<u32>, usize, &'a str);

/// Picks candidates with the greedy matcher, and ranks those with the exact one.
fn best_of<'a>(paths: &'a [Box<str>], pattern: &Pattern) -> Vec<Ranked<'a>> {
    let mut matcher = Matcher::new(Config::DEFAULT.match_paths());
    let candidates = keep_best(paths.iter().map(|path| &**path), MAX_CANDIDATES, |text| {
        let words = pattern.atoms.iter().map(|word| word.needle_text());
        let scores = words.map(|word| {
            // Taking the accents off a path would hide it from a word that is typed with them.
            matcher.config.normalize = word.is_ascii();
            matcher.fuzzy_match_greedy(text, word).map(u32::from)
        });
        scores.sum()
    });
    let candidates = candidates.into_iter().map(|(.., path)| path);
    keep_best(candidates, MAX_MATCHES, |text| pattern.score(text, &mut matcher))
}

fn keep_best<'a>(
    paths: impl Iterator<Item = &'a str>,
    count: usize,
    mut score: impl FnMut(Utf32Str) -> Option<u32>,
) -> Vec<Ranked<'a>> {
    let mut buffer = Vec::new();
    let mut score = |text: &str| score(Utf32Str::new(text, &mut buffer));
    let ranked = paths.filter_map(|path| {
        // A match in the file's own name beats any that needs its folders.
        let in_name = score(path.rsplit('/').next()?).map(|score| score + u32::from(u16::MAX));
        Some((Reverse(in_name.or_else(|| score(path))?), path.len(), path))
    });
    let mut ranked: Vec<_> = ranked.collect();
    if ranked.len() > count {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    ranked
}
