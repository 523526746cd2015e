//! Reduces a parsed command to its checks, and to what its exit status and output will say about
//! each of them.

use std::cell::RefCell;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed, xxh3_128_with_seed};

use super::filters::{FilterStatus, OutputView};
use super::runners::{RunnerId, recognise};
use super::shell::{self, Dialect, EXPANSION, Link, List, Nesting, Pipeline, Stage};
use super::wrappers::{Unwrapped, assignment, has_word, inner_script, program_name, unwrap};
use crate::paths::join_logged;

/// The most checks that are taken from one command.
const MAX_CHECKS: usize = u64::BITS as usize;
/// The most shells that are followed inside one another.
const MAX_SHELLS: usize = 4;
const MAX_ECHOES: usize = 64;
const MAX_FOLDER_BYTES: usize = 4_096;
/// The letters of Bash's short options. A flag with any other letter is a long one, as PowerShell's
/// `-NoProfile` is.
const SHELL_OPTIONS: &[u8] = b"abcefhiklmnoptuvxBCEHPT";
/// The programs that print no check's result and, unless the output says otherwise, do not fail.
const QUIET_PROGRAMS: &str = "true : export unset source . sleep mkdir touch date clear cls wait try \
                              finally start-sleep nvm ulimit chcp";

/// The checks in one command.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) struct CheckScript {
    pub checks: Vec<ScriptCheck>,
    /// How many checks come before a `git stash` that the command does not pop.
    pub stashes_at: Option<usize>,
    /// How many checks come before the command pops a Git stash that an earlier command made.
    pub pops_at: Option<usize>,
    /// What the exit status of the whole command says about its checks.
    pub(super) exit: Status,
    pub(super) echoes: Vec<Echo>,
    /// Whether a program other than the checks may have printed something.
    pub(super) has_other_output: bool,
    /// Whether the command may have printed the saved output of an earlier check.
    pub(super) prints_old_output: bool,
}

/// One check as it is written in a command: a call of a runner such as `cargo test`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) struct ScriptCheck {
    pub runner: RunnerId,
    pub is_narrowed: bool,
    /// A digest of the check's arguments, by which a second run of the same check is recognised.
    pub digest: u64,
    /// The folder that the check runs in, if that can be told.
    pub folder: Option<String>,
    /// Whether the check's outcome must stay unknown, because it was sent to the background or ran
    /// while the changes were in Git's stash.
    pub is_inconclusive: bool,
    /// The exit status of the earlier part of the command that must be zero for this check to run.
    pub(super) precondition: Status,
    pub(super) view: OutputView,
    pub(super) time_limit: Option<u32>,
    pub(super) has_other_tasks: bool,
    /// Whether the check runs once for each package of a workspace, and so prints many summaries.
    pub(super) runs_per_package: bool,
}

/// What the exit status of some part of a command says about the checks. Each number is a set of
/// checks, with a bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Status {
    /// The checks that exited with zero, if this status is zero.
    pub passes: u64,
    /// The checks that were started, if this status is zero.
    pub reaches: u64,
    /// The checks that can make this status other than zero.
    pub may_fail: u64,
    /// Whether a program that is not one of the checks can also make this status other than zero.
    pub others_may_fail: bool,
}

impl Status {
    /// The status of a program that always succeeds.
    const SUCCESS: Self = Self { passes: 0, reaches: 0, may_fail: 0, others_may_fail: false };
    /// The status of a program that has nothing to do with any check.
    const UNRELATED: Self = Self { others_may_fail: true, ..Self::SUCCESS };

    /// The status of `self && next`.
    fn and(self, next: Self) -> Self {
        Self {
            passes: self.passes | next.passes,
            reaches: self.reaches | next.reaches,
            may_fail: self.may_fail | next.may_fail,
            others_may_fail: self.others_may_fail || next.others_may_fail,
        }
    }
}

/// A line that the command prints with `echo` or the like, which can reveal an exit status, as in
/// `cargo test && echo ok`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Echo {
    /// A digest of the line without its digits, as [`Echo::digest_of`] makes it.
    pub digest: u64,
    pub meaning: EchoMeaning,
    pub status: Status,
}

/// What an [`Echo`] tells about its status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum EchoMeaning {
    /// The line is printed only if the status is zero.
    Zero,
    /// The line is printed only if the status is not zero.
    NotZero,
    /// The line holds the status as a number, after this many bytes.
    NumberAt(usize),
}

impl Echo {
    pub fn digest_of(line: &[u8]) -> u64 {
        let rest: Vec<_> = line.iter().copied().filter(|byte| !byte.is_ascii_digit()).collect();
        xxh3_64(rest.trim_ascii())
    }
}

impl CheckScript {
    /// Parses a shell command that starts in `folder`, and finds its checks. Returns none if the
    /// command cannot be parsed, or neither runs a check nor uses Git's stash.
    pub fn parse(text: &str, dialect: Dialect, folder: Option<&str>) -> Option<Self> {
        const MAX_REMEMBERED: usize = 256;
        thread_local! {
            /// The results of recent parses by a digest of their input, since agents repeat their
            /// commands.
            static RECENT: RefCell<HashMap<u128, Option<CheckScript>>> = RefCell::default();
        }
        let seed = folder.map_or(0, |folder| xxh3_64(folder.as_bytes())) ^ dialect as u64;
        RECENT.with_borrow_mut(|recent| {
            if recent.len() == MAX_REMEMBERED {
                recent.clear();
            }
            let entry = recent.entry(xxh3_128_with_seed(text.as_bytes(), seed));
            entry.or_insert_with(|| Self::parse_anew(text, dialect, folder)).clone()
        })
    }

    fn parse_anew(text: &str, dialect: Dialect, folder: Option<&str>) -> Option<Self> {
        let mut walker = Walker::default();
        walker.shell.folder = folder.map(str::to_owned);
        let status = walker.list(&shell::parse(text, dialect)?, RunConditions::default());
        let mut script = walker.script;
        script.exit = match walker.early_exit {
            EarlyExit::None => status,
            EarlyExit::OnFailure => status.and(Status::UNRELATED),
            EarlyExit::Any => Status::UNRELATED,
        };
        let uses_stash = script.stashes_at.or(script.pops_at).is_some();
        (uses_stash || !script.checks.is_empty()).then_some(script)
    }
}

/// The conditions under which a part of the command runs.
#[derive(Clone, Copy, Default)]
struct RunConditions {
    /// The exit status that must have been zero for this part to run.
    after_success: Status,
    /// The exit status that must have been nonzero for this part to run, if there is one.
    after_failure: Option<Status>,
    is_detached: bool,
    time_limit: Option<u32>,
}

impl RunConditions {
    fn after(self, status: Status) -> Self {
        Self { after_success: self.after_success.and(status), ..self }
    }

    fn unless(self, status: Status) -> Self {
        Self { after_failure: Some(status), ..self.after(Status::UNRELATED) }
    }
}

/// Whether the command can end before its last statement.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum EarlyExit {
    #[default]
    None,
    /// The command can end early, but only with a nonzero status.
    OnFailure,
    Any,
}

/// The state that a subshell has its own copy of.
#[derive(Clone, Default)]
struct Shell {
    folder: Option<String>,
    /// Whether `set -e` is on.
    stops_on_error: bool,
    has_pipefail: bool,
}

impl Shell {
    /// Applies the options that are given to `set`, or to a shell as it starts.
    fn set_options(&mut self, arguments: &[String]) {
        let mut is_on = true;
        for word in arguments {
            match word.as_bytes() {
                [sign @ (b'-' | b'+'), letters @ ..]
                    if letters.iter().all(|letter| SHELL_OPTIONS.contains(letter)) =>
                {
                    is_on = *sign == b'-';
                    if letters.contains(&b'e') {
                        self.stops_on_error = is_on;
                    }
                }
                b"errexit" => self.stops_on_error = is_on,
                b"pipefail" => self.has_pipefail = is_on,
                _ => {}
            }
        }
    }
}

/// Goes through a parsed command in the order in which the shell would run it, and builds its
/// `CheckScript`.
#[derive(Default)]
struct Walker {
    script: CheckScript,
    shell: Shell,
    /// The folders that `cd -` and `popd` return to.
    earlier_folders: Vec<Option<String>>,
    variables: BTreeMap<String, String>,
    /// The exit statuses that shell variables hold, by the variable's name in lower case. They
    /// include `$?`, `PIPESTATUS[0]` and `$LASTEXITCODE`.
    statuses: BTreeMap<String, Status>,
    /// The files that checks write their output to, each with the index of the check.
    output_files: Vec<(String, usize)>,
    early_exit: EarlyExit,
    /// Whether the last command was an `exit` with a failure.
    has_just_failed: bool,
    /// How many shells have been started inside one another.
    depth: usize,
}

impl Walker {
    /// Walks a list of pipelines, and returns what the list's exit status says about the checks.
    fn list(&mut self, list: &List, conditions: RunConditions) -> Status {
        // The statements before the present one that had to succeed, under `set -e`.
        let (mut earlier, mut status) = (Status::SUCCESS, Status::SUCCESS);
        let (mut statement_length, mut is_detached) = (0, false);
        for (index, (link, pipeline)) in list.iter().enumerate() {
            if *link == Link::Always {
                // A failure before an `&&` does not stop the shell.
                if self.shell.stops_on_error {
                    let is_simple = statement_length <= 1;
                    earlier = earlier.and(if is_simple { status } else { Status::UNRELATED });
                }
                statement_length = 0;
                let rest = list[index + 1..].iter().take_while(|(link, _)| *link != Link::Always);
                is_detached = rest.last().map_or(pipeline, |(_, last)| last).is_detached;
            }
            statement_length += 1;
            let conditions =
                RunConditions { is_detached: conditions.is_detached || is_detached, ..conditions };
            let conditions = conditions.after(earlier);
            let exit_before = self.early_exit;
            status = match link {
                Link::Always => self.pipeline(pipeline, conditions),
                Link::And => status.and(self.pipeline(pipeline, conditions.after(status))),
                Link::Or => {
                    let fallback = self.pipeline(pipeline, conditions.unless(status));
                    if self.has_just_failed {
                        // Whatever follows `… || exit 1` runs only after a success.
                        self.early_exit = exit_before;
                        earlier = earlier.and(status);
                        Status::SUCCESS
                    } else {
                        Status { passes: 0, reaches: 0, ..fallback }
                    }
                }
            };
            self.statuses.insert("?".into(), status);
        }
        earlier.and(status)
    }

    fn pipeline(&mut self, pipeline: &Pipeline, conditions: RunConditions) -> Status {
        let Some((first, filters)) = pipeline.stages.split_first() else { return Status::SUCCESS };
        let (from, echoes) = (self.script.checks.len(), self.script.echoes.len());
        let own = self.stage(first, conditions);
        let mut piped: Vec<_> = (from..self.script.checks.len()).collect();
        piped.extend(self.read_output_file(first));
        self.redirect(&piped, first);

        let (mut last, mut all) = (own, own);
        for stage in filters {
            let before = self.script.checks.len();
            let mut outcome = FilterStatus::MayFail;
            if let Some(filter) = unwrap(&stage.words) {
                outcome = OutputView::default().filter(&filter);
                for &index in &piped {
                    self.script.checks[index].view.filter(&filter);
                }
                // A runner can also read from a pipe, as in `yes | npm test`.
                self.add_check(&filter, conditions);
            }
            last = match outcome {
                _ if self.script.checks.len() > before => self.status_of(before),
                FilterStatus::MayFail => Status::UNRELATED,
                FilterStatus::Succeeds | FilterStatus::ClosesPipe => Status::SUCCESS,
            };
            all = all.and(last);
            all.others_may_fail |= outcome == FilterStatus::ClosesPipe;
            piped.extend(before..self.script.checks.len());
            self.redirect(&piped, stage);
        }
        if !filters.is_empty() || first.stdout_to.is_some() {
            self.script.echoes.truncate(echoes);
        }
        if piped.len() > 1 {
            for &index in &piped {
                self.script.checks[index].view.share_limits();
            }
        }
        if own != Status::SUCCESS {
            for name in ["pipestatus[0]", "lastexitcode"] {
                self.statuses.insert(name.into(), own);
            }
        }
        if pipeline.is_negated || conditions.is_detached {
            Status::UNRELATED
        } else if self.shell.has_pipefail {
            all
        } else {
            Status { reaches: all.reaches, ..last }
        }
    }

    fn redirect(&mut self, checks: &[usize], stage: &Stage) {
        for &index in checks {
            self.script.checks[index].view.redirect(stage);
            self.output_files.extend(stage.stdout_to.clone().map(|file| (file, index)));
        }
    }

    /// Handles a stage, such as `tail out.log`, that prints a file to which a check's output was
    /// redirected. Updates how much of that output reaches the log, and returns the check's index.
    fn read_output_file(&mut self, stage: &Stage) -> Option<usize> {
        let reader = unwrap(&stage.words).filter(|it| is_reader(&it.program))?;
        let is_read = |(file, _): &(String, usize)| reader.arguments.contains(file);
        let Some(position) = self.output_files.iter().rposition(is_read) else {
            self.script.prints_old_output |= may_read_a_log(&reader);
            return None;
        };
        let index = self.output_files[position].1;
        let view = &mut self.script.checks[index].view;
        // If all of the output already reaches the log, printing the file again hides none of it.
        if !view.is_hidden && !view.is_filtered {
            return None;
        }
        *view = OutputView::default();
        view.filter(&reader);
        Some(index)
    }

    fn stage(&mut self, stage: &Stage, conditions: RunConditions) -> Status {
        let mut status = Status::SUCCESS;
        let mut condition = Status::UNRELATED;
        for (nesting, list) in &stage.nested {
            let from = self.script.checks.len();
            status = match nesting {
                Nesting::Block => self.list(list, conditions),
                Nesting::Subshell => self.subshell(list, conditions),
                Nesting::Captured => {
                    let (echoes, had_other_output) =
                        (self.script.echoes.len(), self.script.has_other_output);
                    let status = self.subshell(list, conditions);
                    self.script.echoes.truncate(echoes);
                    self.script.has_other_output = had_other_output;
                    self.script.checks[from..].iter_mut().for_each(|it| it.view.discard_stdout());
                    status
                }
                Nesting::Then => {
                    condition = status;
                    self.uncertain(list, conditions.after(condition))
                }
                Nesting::Else => self.uncertain(list, conditions.unless(condition)),
                Nesting::Maybe => self.uncertain(list, conditions.after(Status::UNRELATED)),
                Nesting::Loop => self.uncertain(list, conditions),
            };
        }
        let has_blocks = stage.nested.iter().any(|(nesting, _)| *nesting != Nesting::Captured);
        match &stage.words[..] {
            [] => status,
            _ if has_blocks => Status::UNRELATED,
            // In PowerShell, `$name = command` captures the command's output.
            [name, equals, command @ ..] if name.starts_with(EXPANSION) && equals == "=" => {
                let from = self.script.checks.len();
                self.assign(&name[1..], &command.join(" "), conditions);
                if let Some(command) = unwrap(command) {
                    self.add_check(&command, conditions);
                }
                self.script.checks[from..].iter_mut().for_each(|it| it.view.discard_stdout());
                Status::UNRELATED
            }
            words => match unwrap(words) {
                Some(command) => self.command(&command, conditions),
                None => {
                    for (name, value) in words.iter().filter_map(|word| assignment(word)) {
                        self.assign(name, value, conditions);
                    }
                    status
                }
            },
        }
    }

    /// Walks a list that runs an unknown number of times, so that its status proves nothing.
    fn uncertain(&mut self, list: &List, conditions: RunConditions) -> Status {
        self.list(list, conditions);
        self.has_just_failed = false;
        Status::UNRELATED
    }

    /// Walks a list that runs in a subshell, so that its `cd`, `set` and `exit` do not affect the
    /// rest of the command.
    fn subshell(&mut self, list: &List, conditions: RunConditions) -> Status {
        let (outer, early_exit) = (self.shell.clone(), std::mem::take(&mut self.early_exit));
        let status = self.list(list, conditions);
        let may_end_early = std::mem::replace(&mut self.early_exit, early_exit) != EarlyExit::None;
        self.shell = outer;
        self.has_just_failed = false;
        if may_end_early { Status::UNRELATED } else { status }
    }

    fn command(&mut self, command: &Unwrapped, conditions: RunConditions) -> Status {
        let (arguments, from) = (command.arguments, self.script.checks.len());
        let operand =
            arguments.iter().find(|word| *word == "-" || !word.starts_with('-') && *word != "/d");
        self.has_just_failed = false;
        match &*command.program {
            "cd" | "pushd" | "set-location" | "push-location" | "sl" | "popd" | "pop-location" => {
                self.change_folder(&command.program, operand);
            }
            "echo" | "printf" | "write-output" | "write-host" => self.echo(arguments, conditions),
            "set" => self.shell.set_options(arguments),
            "exit" | "return" | "throw" => return self.exit(&command.program, operand, conditions),
            "start-process" => {
                let words = arguments.iter().flat_map(|word| word.split([' ', ',']));
                let words = words.filter(|word| !word.starts_with('-') && !word.is_empty());
                let words: Vec<_> = words.map(str::to_owned).collect();
                if let Some(started) = unwrap(&words) {
                    self.add_check(&started, RunConditions { is_detached: true, ..conditions });
                }
            }
            "git" => {
                self.git(arguments);
                return Status::UNRELATED;
            }
            program if has_word(QUIET_PROGRAMS, program) => {
                for (name, value) in arguments.iter().filter_map(|word| assignment(word)) {
                    self.assign(name, value, conditions);
                }
            }
            _ => {
                if let Some((text, dialect)) = inner_script(command) {
                    return self.inner_shell(&text, dialect, command, conditions);
                }
                self.add_check(command, conditions);
                if self.script.checks.len() > from {
                    return self.status_of(from);
                }
                self.script.has_other_output = true;
                self.script.prints_old_output |= command.program == "gh";
                return Status::UNRELATED;
            }
        }
        Status::SUCCESS
    }

    fn inner_shell(
        &mut self,
        text: &str,
        dialect: Dialect,
        shell: &Unwrapped,
        conditions: RunConditions,
    ) -> Status {
        let list = shell::parse(text, dialect).filter(|_| self.depth < MAX_SHELLS);
        let Some(list) = list else { return Status::UNRELATED };
        let mut inner = Shell { folder: self.folder_after(&shell.folders), ..Shell::default() };
        inner.set_options(shell.arguments);
        let outer = std::mem::replace(&mut self.shell, inner);
        self.depth += 1;
        let time_limit = shell.time_limit.or(conditions.time_limit);
        let status = self.subshell(&list, RunConditions { time_limit, ..conditions });
        self.depth -= 1;
        self.shell = outer;
        status
    }

    fn add_check(&mut self, command: &Unwrapped, conditions: RunConditions) {
        let Some(call) = recognise(&command.program, command.arguments) else { return };
        if self.script.checks.len() == MAX_CHECKS {
            return;
        }
        let folders: Vec<_> = command.folders.iter().copied().chain(call.folder).collect();
        let digest = command
            .arguments
            .iter()
            .fold(0, |digest, word| xxh3_64_with_seed(word.as_bytes(), digest));
        let may_have_exited = self.early_exit != EarlyExit::None;
        self.script.checks.push(ScriptCheck {
            runner: call.runner,
            is_narrowed: call.is_narrowed,
            digest,
            folder: self.folder_after(&folders),
            is_inconclusive: conditions.is_detached,
            precondition: conditions
                .after_success
                .and(Status { others_may_fail: may_have_exited, ..Status::SUCCESS }),
            view: OutputView::default(),
            time_limit: command.time_limit.or(conditions.time_limit),
            has_other_tasks: call.has_other_tasks,
            runs_per_package: call.runs_per_package,
        });
    }

    /// Returns what the exit status of the check at `index` says about that check.
    fn status_of(&self, index: usize) -> Status {
        let (check, bit) = (&self.script.checks[index], 1 << index);
        if check.runner.always_succeeds() {
            return Status { reaches: bit, ..Status::UNRELATED };
        }
        Status { passes: bit, reaches: bit, may_fail: bit, others_may_fail: check.has_other_tasks }
    }

    fn exit(&mut self, program: &str, code: Option<&String>, conditions: RunConditions) -> Status {
        let passed_on = match code {
            _ if program == "throw" => None,
            Some(code) => self.status_in(code).map(|(status, _)| status),
            None => self.statuses.get("?").copied(),
        };
        let is_failure = program == "throw"
            || code.is_some_and(|code| code.parse().is_ok_and(|code: u32| code > 0));
        if conditions.after_success == Status::SUCCESS {
            return passed_on.unwrap_or(Status::UNRELATED);
        }
        self.has_just_failed =
            is_failure || (passed_on.is_some() && conditions.after_failure.is_some());
        // An early `exit $status` is assumed to follow a test that the status is not zero.
        let kind =
            if is_failure || passed_on.is_some() { EarlyExit::OnFailure } else { EarlyExit::Any };
        self.early_exit = self.early_exit.max(kind);
        Status::UNRELATED
    }

    fn git(&mut self, arguments: &[String]) {
        self.script.has_other_output = true;
        let mut words = arguments.iter().map(String::as_str).peekable();
        // Git's own options come before the subcommand.
        while let Some(option) = words.next_if(|word| word.starts_with('-')) {
            if matches!(option, "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace") {
                words.next();
            }
        }
        if words.next() != Some("stash") {
            return;
        }
        let script = &mut self.script;
        match words.next().filter(|word| !word.starts_with('-')) {
            None | Some("push" | "save") => {
                _ = script.stashes_at.get_or_insert(script.checks.len())
            }
            Some("pop" | "apply") => match script.stashes_at.take() {
                Some(from) => {
                    script.checks[from..].iter_mut().for_each(|check| check.is_inconclusive = true)
                }
                None => script.pops_at = Some(script.checks.len()),
            },
            Some(_) => {}
        }
    }

    fn echo(&mut self, arguments: &[String], conditions: RunConditions) {
        let words = arguments.iter().skip_while(|word| matches!(&***word, "-e" | "-n"));
        let text = words.map(String::as_str).collect::<Vec<_>>().join(" ").replace("\\n", "\n");
        let line = text.trim();
        let (line, meaning, status) = if let Some((status, place)) = self.status_in(line) {
            let rest = [&line[..place.start], &line[place.end..]].concat();
            (rest, EchoMeaning::NumberAt(place.start), status)
        } else if let Some(status) = conditions.after_failure {
            (line.to_owned(), EchoMeaning::NotZero, status)
        } else {
            (line.to_owned(), EchoMeaning::Zero, conditions.after_success)
        };
        if line.contains([EXPANSION, '\n']) || self.script.echoes.len() == MAX_ECHOES {
            self.script.has_other_output = true;
        } else if !line.is_empty() || matches!(meaning, EchoMeaning::NumberAt(_)) {
            self.script.echoes.push(Echo {
                digest: Echo::digest_of(line.as_bytes()),
                meaning,
                status,
            });
        }
    }

    fn assign(&mut self, name: &str, value: &str, conditions: RunConditions) {
        let name = name.to_ascii_lowercase();
        match self.status_in(value) {
            Some((status, _)) => {
                // After `a || rc=$?; b || rc=$?`, the variable can hold the failure of either.
                let earlier =
                    self.statuses.get(&name).filter(|_| conditions.after_failure.is_some());
                let status = earlier.map_or(status, |earlier| earlier.and(status));
                self.statuses.insert(name, status);
            }
            None => _ = self.variables.insert(name, self.expanded(value)),
        }
    }

    /// Returns the exit status that the first variable in a text holds, and the variable's place.
    /// Returns none if that variable holds no exit status.
    fn status_in(&self, text: &str) -> Option<(Status, std::ops::Range<usize>)> {
        let (name, place) = first_variable(text)?;
        Some((*self.statuses.get(&name)?, place))
    }

    /// Returns the text with a variable at its start replaced by its value, if the command has set
    /// the variable or its value is otherwise known.
    fn expanded(&self, text: &str) -> String {
        // The top of the worktree is not known here, but the present folder is in the same one.
        if let Some(rest) = text.strip_prefix("\u{1}(git rev-parse --show-toplevel)") {
            return if rest.is_empty() { ".".into() } else { text.to_owned() };
        }
        let Some((name, place)) = first_variable(text).filter(|(_, place)| place.start == 0) else {
            return text.to_owned();
        };
        let known = match &*name {
            "home" => Some("~"),
            "pwd" => self.shell.folder.as_deref(),
            _ => self.variables.get(&name).map(String::as_str),
        };
        let known = known.filter(|value| value.len() <= MAX_FOLDER_BYTES);
        known.map_or(text.to_owned(), |value| [value, &text[place.end..]].concat())
    }

    fn change_folder(&mut self, program: &str, target: Option<&String>) {
        if program.starts_with("pop") || target.is_some_and(|target| target == "-") {
            self.shell.folder = self.earlier_folders.pop().flatten();
        } else {
            let folder = self.folder_after(&[target.map_or("~", String::as_str)]);
            self.earlier_folders.push(std::mem::replace(&mut self.shell.folder, folder));
        }
    }

    /// The folder that results from changing to each path in `steps` in turn, starting from the
    /// present folder, if it can be told.
    fn folder_after(&self, steps: &[&str]) -> Option<String> {
        steps.iter().fold(self.shell.folder.clone(), |folder, step| {
            let step = self.expanded(step);
            let is_plain = !step.contains([EXPANSION, '*', '\n']);
            let joined = is_plain.then(|| join_logged(folder.as_deref(), &step))?;
            joined.filter(|folder| folder.len() <= MAX_FOLDER_BYTES)
        })
    }
}

/// Returns the name, in lower case, and the place of the first variable in a word.
fn first_variable(text: &str) -> Option<(String, std::ops::Range<usize>)> {
    let start = text.find(EXPANSION)?;
    let rest = &text[start + 1..];
    let (name, length) = match rest.as_bytes().first()? {
        b'{' => rest[1..].split_once('}').map(|(name, _)| (name, name.len() + 2))?,
        b'?' => ("?", 1),
        _ => {
            let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            let name = &rest[..end.unwrap_or(rest.len())];
            (name, name.len())
        }
    };
    Some((name.to_ascii_lowercase(), start..start + 1 + length))
}

fn is_reader(program: &str) -> bool {
    has_word("cat tail head grep egrep rg type get-content gc select-string", program)
}

/// Whether a program that prints files is given one that may hold the output of an earlier run.
fn may_read_a_log(reader: &Unwrapped) -> bool {
    reader.arguments.iter().any(|file| {
        let name = program_name(file);
        let extension = name.rsplit_once('.').map(|(_, extension)| extension);
        extension.is_some_and(|it| has_word("log txt out output", it)) || file.starts_with("/tmp/")
    })
}
