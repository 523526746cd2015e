//! Tracks how much of a check's output reaches the log, after its redirections and pipes.

use serde::{Deserialize, Serialize};

use super::formats::{FormatId, FormatSet, Proof};
use super::shell::{Stage, Stderr};
use super::wrappers::{Unwrapped, has_word};

/// Describes how redirections and pipes cut a check's output before it reaches the agent's log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct OutputView {
    /// Whether none of the output reaches the log.
    pub is_hidden: bool,
    /// Whether some lines may be dropped because of their content, as by `grep`.
    pub is_filtered: bool,
    /// The output formats whose failure lines the filter may have dropped.
    dropped_failures: FormatSet,
    /// How many lines a `head` keeps from the start and, in the next field, how many a `tail` keeps
    /// from the end. Zero is an unknown number, and none means that there is no such filter.
    head: Option<u32>,
    tail: Option<u32>,
    has_merged_stderr: bool,
}

/// Whether a filter program, such as `head` or `grep`, can cause its pipeline to fail.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FilterStatus {
    Succeeds,
    /// The filter succeeds, but can make the program before it fail by closing the pipe.
    ClosesPipe,
    MayFail,
}

impl OutputView {
    pub fn redirect(&mut self, stage: &Stage) {
        self.has_merged_stderr |= stage.stderr == Stderr::WithStdout;
        if stage.stdout_to.is_some() || stage.stderr == Stderr::ToFile {
            self.drop_anything();
        }
        self.is_hidden |= stage.stdout_to.is_some() && stage.stderr != Stderr::Unchanged;
    }

    /// Takes note that standard output goes to a variable or nowhere.
    pub fn discard_stdout(&mut self) {
        self.drop_anything();
        self.is_hidden |= self.has_merged_stderr;
    }

    /// Records that the output is piped through one more program, and returns whether that program
    /// can make the pipeline fail.
    pub fn filter(&mut self, filter: &Unwrapped) -> FilterStatus {
        let arguments = filter.arguments;
        let after = |flag: &str| {
            let at = arguments.iter().position(|word| word.eq_ignore_ascii_case(flag))?;
            Some(line_count(&arguments[at + 1..]))
        };
        let (head, tail) = match &*filter.program {
            "head" => (Some(line_count(arguments)), None),
            "tail" if !arguments.iter().any(|word| word.contains('+')) => {
                (None, Some(line_count(arguments)))
            }
            "select-object" | "select" => (after("-First"), after("-Last")),
            "get-content" | "gc" => (after("-TotalCount"), after("-Tail")),
            "cat" | "type" | "tee" | "tee-object" | "out-string" | "out-host" => (None, None),
            "out-null" | "out-file" | "set-content" | "wc" => {
                self.discard_stdout();
                return FilterStatus::Succeeds;
            }
            "grep" | "egrep" | "rg" | "select-string" | "sls" => {
                self.lose_line_counts();
                self.is_filtered = true;
                let dropped = FormatSet::matching(|format| match format.proof() {
                    Proof::Part { failure_line, .. } => !is_kept_by_grep(failure_line, filter),
                    Proof::Summary => false,
                });
                self.dropped_failures = self.dropped_failures | dropped;
                return FilterStatus::MayFail;
            }
            _ => {
                self.drop_anything();
                return FilterStatus::MayFail;
            }
        };
        if head.or(tail).is_some() {
            self.lose_line_counts();
        }
        self.head = self.head.or(head);
        self.tail = self.tail.or(tail);
        if head.is_some() { FilterStatus::ClosesPipe } else { FilterStatus::Succeeds }
    }

    /// Records that this check shares a `head` or `tail` with another check. A shared `tail` may
    /// have dropped any of this check's lines, so the output then counts as filtered.
    pub fn share_limits(&mut self) {
        if self.tail.is_some() {
            self.is_filtered = true;
        }
    }

    /// Whether `head` may have cut the output, given the number of lines in the log.
    pub fn may_lack_end(self, lines: usize) -> bool {
        is_reached(self.head, lines)
    }

    /// Whether `tail` may have cut the output, given the number of lines in the log.
    pub fn may_lack_start(self, lines: usize) -> bool {
        is_reached(self.tail, lines)
    }

    pub fn may_drop_failures(self, format: FormatId) -> bool {
        self.dropped_failures.contains(format)
    }

    fn drop_anything(&mut self) {
        self.lose_line_counts();
        self.is_filtered = true;
        self.dropped_failures = FormatSet::ALL;
    }

    /// Marks the line counts of an earlier `head` or `tail` as unknown. After a further filter, a
    /// short output no longer shows that they cut nothing.
    fn lose_line_counts(&mut self) {
        self.head = self.head.and(Some(0));
        self.tail = self.tail.and(Some(0));
    }
}

/// Whether an output of this many lines may have been cut at `limit`. Two lines fewer count too,
/// because agents trim blank lines from the ends of an output.
fn is_reached(limit: Option<u32>, lines: usize) -> bool {
    limit.is_some_and(|limit| lines + 2 >= limit as usize)
}

/// The number of lines that `head` or `tail` keeps, or zero if that cannot be told.
fn line_count(arguments: &[String]) -> u32 {
    if arguments.iter().any(|word| word.starts_with("-c")) {
        return 0;
    }
    let number = |word: &String| word.trim_start_matches(['-', 'n']).parse().ok();
    let is_default = !arguments.iter().any(|word| word.starts_with('-'));
    arguments.iter().find_map(number).unwrap_or(if is_default { 10 } else { 0 })
}

/// Whether `grep` is sure to print the line. Only patterns that are lists of plain words are
/// understood, since compiling each would slow a scan down.
fn is_kept_by_grep(line: &str, grep: &Unwrapped) -> bool {
    let (flags, patterns): (Vec<&String>, Vec<&String>) =
        grep.arguments.iter().partition(|word| word.starts_with('-'));
    let has = |letters: &str| {
        let mut short = flags.iter().filter(|flag| !flag.starts_with("--"));
        short.any(|flag| flag.contains(|letter| letters.contains(letter)))
    };
    let is_grep = has_word("grep egrep rg", &grep.program);
    if !is_grep || has("coqlmwxLF") || flags.iter().any(|flag| flag.starts_with("--")) {
        return false;
    }
    let Some(pattern) = patterns.into_iter().find(|word| word.parse::<u32>().is_err()) else {
        return false;
    };
    let is_extended = grep.program != "grep" || has("EP");
    let fold = |text: &str| if has("i") { text.to_lowercase() } else { text.to_owned() };
    let (line, pattern) = (fold(line), fold(pattern));
    let group = pattern.strip_prefix("^(").and_then(|inner| inner.strip_suffix(')'));
    let alternatives = group.unwrap_or(pattern.trim_start_matches('(').trim_end_matches(')'));
    let mut matches =
        alternatives.split(if is_extended { "|" } else { "\\|" }).map(|alternative| {
            let word = alternative.trim_start_matches('^');
            let is_anchored = group.is_some() || word.len() < alternative.len();
            let is_plain = !word.contains(['\\', '.', '*', '[', '(', ')', '$', '+', '{']);
            is_plain.then(|| if is_anchored { line.starts_with(word) } else { line.contains(word) })
        });
    if has("v") {
        !has("e") && matches.all(|is_match| is_match == Some(false))
    } else {
        matches.any(|is_match| is_match == Some(true))
    }
}
