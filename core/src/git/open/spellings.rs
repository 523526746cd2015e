//! Settings whose values Git takes in any letter case, or passes over, and gix refuses.

use gix::config::File;

/// Settings whose values Git accepts in any letter case and gix does not. Each has its valid
/// values, and the one that Git uses in place of any other. Where there is no such fallback, other
/// values are booleans, or errors in Git too.
const KEYS: [(&str, &[&str], Option<&str>); 4] = [
    ("core.eol", &["lf", "crlf", "native"], Some("native")),
    ("core.autocrlf", &["input"], None),
    ("core.checkStat", &["default", "minimal"], Some("default")),
    ("diff.algorithm", &["default", "myers", "minimal", "histogram"], Some("histogram")),
];

/// Overrides that restate those settings in the spelling that gix accepts.
pub(super) fn for_gix(config: &File) -> Vec<String> {
    let respell = |(key, words, default): (&str, &[&str], Option<&str>)| {
        let value = config.string(key)?;
        let word = words.iter().copied().find(|word| value.eq_ignore_ascii_case(word.as_bytes()));
        word.or(default).filter(|word| value != *word).map(|word| format!("{key}={word}"))
    };
    KEYS.into_iter().filter_map(respell).collect()
}
