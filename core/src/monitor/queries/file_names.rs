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
const QUERY_CHARS: usize = 1_000;
/// The fewest paths that are worth starting another thread for.
const PATHS_PER_THREAD: usize = 10_000;

impl Query<Vec<String>> {
    /// Asks for the paths that match best, best first.
    pub fn file_names(files: Arc<FileList>, typed: &str) -> Self {
        Self::new(FileNames { files, typed: typed.replace('\\', "/") })
    }
}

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

/// The best matches among some paths, each with the key that sorts it. Of equal ones, the shorter wins.
fn best_of<'a>(paths: &'a [Box<str>], pattern: &Pattern) -> Vec<(Reverse<u32>, usize, &'a str)> {
    let (mut matcher, mut buffer) = (Matcher::new(Config::DEFAULT.match_paths()), Vec::new());
    let mut score = |text: &str| pattern.score(Utf32Str::new(text, &mut buffer), &mut matcher);
    let ranked = paths.iter().filter_map(|path| {
        // A match in the file's own name beats any that needs its folders.
        let in_name = score(path.rsplit('/').next()?).map(|score| score + u32::from(u16::MAX));
        Some((Reverse(in_name.or_else(|| score(path))?), path.len(), &**path))
    });
    let mut ranked: Vec<_> = ranked.collect();
    if ranked.len() > MAX_MATCHES {
        ranked.select_nth_unstable(MAX_MATCHES);
        ranked.truncate(MAX_MATCHES);
    }
    ranked
}
