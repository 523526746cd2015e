//! Tells how each check of a command ended, from the command's exit status and output.
//!
//! The exit status alone is often not enough, since a pipe or a later command replaces it. So this
//! collects what is certain about each check's own status, and the lines in its runner's format.

use std::ops::Range;

use super::formats::{
    DECORATION, FormatId, FormatSet, NOT_FOUND, PROJECT_NOT_FOUND, Proof, Signal,
};
use super::prefilter;
use super::script::{CheckScript, Echo, EchoMeaning, ScriptCheck, Status};
use crate::model::{CheckKind, CheckOutcome, TestCounts};

/// The exit statuses of a program that timed out, could not be started, or was stopped by a signal.
const NEVER_FINISHED: [i32; 8] = [124, 126, 127, 129, 130, 137, 143, 9009];

/// What a log says about the end of a command.
pub(in crate::agents) struct Ending<'a> {
    pub exit_code: Option<i32>,
    /// Standard output and standard error together, or none if the log lacks them.
    pub output: Option<&'a str>,
    /// Whether the log lacks the end of the output.
    pub lacks_end: bool,
    /// Whether the log lacks the start or a middle part of the output.
    pub has_gap: bool,
    /// An upper bound on how long the command ran, in seconds.
    pub seconds: u32,
}

/// How one check ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::agents) struct Verdict {
    pub outcome: CheckOutcome,
    pub counts: Option<TestCounts>,
}

/// Whether a command's output is worth decoding, because it could change how a check is judged.
/// `encoded` is the output as JSON strings. A long output is skipped if the command exited with
/// zero, echoed nothing, and printed no line in an output format of its checks.
pub(in crate::agents) fn may_matter(
    script: &CheckScript,
    exit_code: Option<i32>,
    encoded: [&[u8]; 2],
) -> bool {
    const LONG_BYTES: usize = 1_000;
    let runners = script.checks.iter().map(|check| check.runner);
    let formats =
        || runners.fold(FormatSet::default(), |all, it| all | it.formats() | it.child_formats());
    exit_code != Some(0) || !script.echoes.is_empty() || encoded[0].len() < LONG_BYTES || {
        let formats = formats();
        encoded.iter().any(|text| prefilter::may_match(formats, text))
    }
}

/// Returns a verdict for each check of the script, in order.
pub(in crate::agents) fn judge(script: &CheckScript, ending: &Ending) -> Vec<Verdict> {
    let plain = DECORATION.regex().replace_all(ending.output.unwrap_or_default().as_bytes(), b"");
    let (output, statuses) = take_echoes(script, &plain);
    let mut assessment = Assessment {
        script,
        ending,
        lines: memchr::memchr_iter(b'\n', plain.trim_ascii_end()).count() + 1,
        output: &output,
        checks: vec![Findings::default(); script.checks.len()],
        explained: Vec::new(),
    };

    // PowerShell fails a command for writing to standard error, whatever its own status was.
    let is_status_reliable = memchr::memmem::find(&output, b"NativeCommandError").is_none();
    let was_interrupted = output.trim_ascii_end().ends_with(b"^C");
    let exit_code = if was_interrupted { Some(130) } else { ending.exit_code };
    let exit = exit_code.filter(|code| is_status_reliable || *code == 0);
    let statuses: Vec<_> =
        statuses.into_iter().chain(exit.map(|code| (script.exit, code))).collect();

    for (status, _) in statuses.iter().filter(|(_, code)| *code == 0) {
        assessment.note_success(*status);
    }
    assessment.read_output();
    for (status, code) in statuses.iter().filter(|(_, code)| *code != 0) {
        assessment.note_failure(*status, *code);
    }
    let was_stopped =
        exit_code.is_some_and(|code| code < 0 || code > 127 && NEVER_FINISHED.contains(&code));
    (0..script.checks.len()).map(|index| assessment.verdict(index, was_stopped)).collect()
}

/// Removes the lines that the command printed with `echo`. Returns the rest of the output, and the
/// exit codes that those lines reveal, as `echo "exit $?"` does.
fn take_echoes(script: &CheckScript, output: &[u8]) -> (Vec<u8>, Vec<(Status, i32)>) {
    if script.echoes.is_empty() {
        return (output.to_vec(), Vec::new());
    }
    let (mut rest, mut echoed) = (Vec::new(), Vec::new());
    for line in output.split_inclusive(|byte| *byte == b'\n') {
        let digest = Echo::digest_of(line);
        if !line.trim_ascii().is_empty() && script.echoes.iter().any(|echo| echo.digest == digest) {
            echoed.push((digest, line.trim_ascii()));
        } else {
            rest.extend(line);
        }
    }
    let mut statuses = Vec::new();
    for (index, echo) in script.echoes.iter().enumerate() {
        let alike = |echoes: &[Echo]| echoes.iter().filter(|it| it.digest == echo.digest).count();
        let lines: Vec<_> = echoed.iter().filter(|(digest, _)| *digest == echo.digest).collect();
        // Unless there is one line for each such `echo`, the lines cannot be paired with them.
        if lines.len() != alike(&script.echoes) {
            continue;
        }
        let code = match echo.meaning {
            EchoMeaning::Zero => Some(0),
            EchoMeaning::NotZero => Some(1),
            EchoMeaning::NumberAt(at) => number_at(lines[alike(&script.echoes[..index])].1, at),
        };
        statuses.extend(code.map(|code| (echo.status, code)));
    }
    (rest, statuses)
}

fn number_at(line: &[u8], at: usize) -> Option<i32> {
    let digits = line.get(at..)?.split(|byte| !byte.is_ascii_digit()).next()?;
    std::str::from_utf8(digits).ok()?.parse().ok()
}

/// What has been established about one check.
#[derive(Clone, Copy, Default)]
struct Findings {
    /// The exit status of the check itself, as opposed to that of the whole command, if it is
    /// known.
    exit_code: Option<i32>,
    was_reached: bool,
    /// Whether the output has a line, in the format of the check's runner, that reports a pass.
    has_pass_line: bool,
    /// Whether the pass line proves a pass, because no failure can have been cut from the output.
    has_proof_of_pass: bool,
    has_failure_line: bool,
    /// Whether a program that the check started, such as a compiler, reported a failure.
    has_child_failure: bool,
    /// Whether the output has a failure that may be this check's or another check's.
    has_shared_failure: bool,
    ran_no_tests: bool,
    counts: Option<TestCounts>,
}

/// Collects what one command's exit statuses and output show about each of its checks, and turns
/// that into verdicts.
struct Assessment<'a> {
    script: &'a CheckScript,
    ending: &'a Ending<'a>,
    /// The output without colours and without the lines that the command echoed.
    output: &'a [u8],
    lines: usize,
    checks: Vec<Findings>,
    /// The byte ranges of `output` in which a runner reports a pass, or that no tests ran.
    explained: Vec<Range<usize>>,
}

/// Lists the indexes of the checks in a set that has one bit for each check.
fn members(set: u64) -> impl Iterator<Item = usize> {
    (0..u64::BITS as usize).filter(move |index| set & 1 << index != 0)
}

impl Assessment<'_> {
    fn note_success(&mut self, status: Status) {
        for index in members(status.passes) {
            self.checks[index].exit_code = Some(0);
        }
        for index in members(status.reaches) {
            self.note_reached(index);
        }
    }

    fn note_reached(&mut self, index: usize) {
        if !std::mem::replace(&mut self.checks[index].was_reached, true) {
            self.note_success(self.script.checks[index].precondition);
        }
    }

    /// Records a nonzero exit `code` as that of the only check that can have caused it, if there is
    /// only one.
    fn note_failure(&mut self, status: Status, code: i32) {
        let mut may_fail: Vec<_> = members(status.may_fail)
            .filter(|index| self.checks[*index].exit_code != Some(0))
            .collect();
        if may_fail.len() > 1 {
            may_fail
                .retain(|index| !self.checks[*index].has_proof_of_pass || self.has_failed(*index));
        }
        if let [only] = may_fail[..]
            && !status.others_may_fail
        {
            self.checks[only].exit_code = Some(code);
        } else if NEVER_FINISHED.contains(&code) {
            for index in may_fail {
                self.checks[index].has_proof_of_pass = false;
            }
        }
    }

    fn has_failed(&self, index: usize) -> bool {
        self.checks[index].has_failure_line || self.checks[index].has_child_failure
    }

    /// Finds the result lines of each format in the output, and attributes them to the checks that
    /// may have printed them.
    fn read_output(&mut self) {
        if self.script.prints_old_output || self.output.is_empty() {
            return;
        }
        let visible = || self.script.checks.iter().enumerate().filter(|(_, it)| !it.view.is_hidden);
        let own: Vec<_> = visible().map(|(index, it)| (index, it.runner.formats())).collect();
        let of_children: Vec<_> =
            visible().map(|(index, it)| (index, it.runner.child_formats())).collect();
        let all =
            own.iter().chain(&of_children).fold(FormatSet::default(), |all, (_, set)| all | *set);
        let users = |sets: &[(usize, FormatSet)], format| -> Vec<usize> {
            sets.iter().filter(|(_, set)| set.contains(format)).map(|(index, _)| *index).collect()
        };

        // Passes are read first, since they narrow down who may have failed.
        let mut failed = Vec::new();
        for format in all.iter() {
            let (signals, owners) = (format.signals(self.output), users(&own, format));
            let not_failed = signals.iter().filter(|(_, signal)| *signal != Signal::Failed);
            self.explained.extend(not_failed.map(|(place, _)| place.clone()));
            let is_alone =
                owners.len() == 1 && users(&of_children, format).iter().all(|it| *it == owners[0]);
            if !signals.is_empty() && !self.assign(format, &signals, &owners, is_alone) {
                failed.push(format);
            }
        }
        for format in failed {
            self.assign_failure(&users(&own, format), &users(&of_children, format));
        }
    }

    /// Divides the result lines of one format among `owners`, the checks that print that format.
    /// Returns false if a failure could not be attributed to one of them.
    fn assign(
        &mut self,
        format: FormatId,
        signals: &[(Range<usize>, Signal)],
        owners: &[usize],
        is_alone: bool,
    ) -> bool {
        let count = |wanted| signals.iter().filter(|(_, signal)| *signal == wanted).count();
        let has_failure = count(Signal::Failed) > 0;
        if is_alone || (owners.len() == 1 && !has_failure) {
            self.record_signals(owners[0], format, signals, self.output);
            return true;
        }
        // Each run of a check prints either one summary or a series of failure lines.
        let runs: Vec<_> =
            signals.chunk_by(|a, b| a.1 == Signal::Failed && b.1 == Signal::Failed).collect();
        let is_one_each = runs.len() == owners.len()
            && owners.len() > 1
            && (!has_failure || matches!(format.proof(), Proof::Summary));
        if is_one_each {
            for (&owner, run) in owners.iter().zip(runs) {
                let end = self.line_around(&run[run.len() - 1].0).end;
                self.record_signals(owner, format, run, &self.output[run[0].0.start..end]);
            }
        } else if !has_failure && count(Signal::Passed) >= owners.len() {
            for &owner in owners {
                self.record_signals(owner, format, signals, b"");
            }
        }
        is_one_each || !has_failure
    }

    /// Records that a check printed these lines. `text` is where its counts are read from.
    fn record_signals(
        &mut self,
        index: usize,
        format: FormatId,
        signals: &[(Range<usize>, Signal)],
        text: &[u8],
    ) {
        let has = |wanted| signals.iter().any(|(_, signal)| *signal == wanted);
        let check = &self.script.checks[index];
        let lacks_end = self.ending.lacks_end || check.view.may_lack_end(self.lines);
        let lacks_start = self.ending.has_gap || check.view.may_lack_start(self.lines);
        let (proves_pass, shows_all) = match format.proof() {
            // One package's summary says nothing of the others.
            Proof::Summary if check.runs_per_package => {
                let shows_all = !lacks_end && !lacks_start && !check.view.may_drop_failures(format);
                (shows_all, shows_all)
            }
            // A task can go on to another tool after the summary of one.
            Proof::Summary => (!(lacks_end && check.runner.is_script_runner()), true),
            Proof::Part { is_last, .. } => (
                !lacks_end && !check.view.may_drop_failures(format) && (is_last || !lacks_start),
                !lacks_end && !lacks_start && !check.view.is_filtered,
            ),
        };
        let findings = &mut self.checks[index];
        findings.has_pass_line |= has(Signal::Passed);
        findings.has_proof_of_pass |= has(Signal::Passed) && proves_pass;
        findings.has_failure_line |= has(Signal::Failed);
        findings.ran_no_tests |= has(Signal::NoTests) && shows_all;
        findings.counts = findings.counts.or_else(|| format.counts(text));
        self.note_reached(index);
    }

    /// Attributes a failure in the output to a check, if only one check can have printed it.
    fn assign_failure(&mut self, owners: &[usize], parents: &[usize]) {
        let may_have_failed = |list: &[usize]| -> Vec<usize> {
            let is_alone = owners.len() + parents.len() == 1;
            let has_passed = |it: &Findings| it.exit_code == Some(0) || it.has_proof_of_pass;
            // A pass in another format does not clear the only check that prints this one.
            list.iter()
                .copied()
                .filter(|index| is_alone || !has_passed(&self.checks[*index]))
                .collect()
        };
        let (mut owners, mut parents) = (may_have_failed(owners), may_have_failed(parents));
        // A check that failed by its own report explains the failures of what it started.
        if let Some(&failed) = parents.iter().find(|index| self.checks[**index].has_failure_line) {
            parents = vec![failed];
            for owner in owners.drain(..) {
                self.checks[owner].has_shared_failure = true;
            }
        }
        match (&owners[..], &parents[..]) {
            ([only], _) => self.checks[*only].has_failure_line = true,
            ([], [only]) => self.checks[*only].has_child_failure = true,
            _ => {}
        }
        for index in owners.into_iter().chain(parents) {
            self.checks[index].has_shared_failure = true;
        }
    }

    fn verdict(&self, index: usize, was_stopped: bool) -> Verdict {
        let (check, findings) = (&self.script.checks[index], &self.checks[index]);
        let outcome = if check.is_inconclusive || self.did_not_finish(index, was_stopped) {
            CheckOutcome::Unknown
        } else if self.shows_failure(index) {
            CheckOutcome::Failed
        } else if findings.exit_code == Some(0) {
            CheckOutcome::Passed
        } else if findings.has_shared_failure || self.has_failed(index) {
            CheckOutcome::Unknown
        } else if findings.has_proof_of_pass || self.passed_in_silence(index) {
            CheckOutcome::Passed
        } else {
            CheckOutcome::Unknown
        };
        let has_counts = outcome != CheckOutcome::Unknown && check.runner.kind == CheckKind::Test;
        Verdict { outcome, counts: findings.counts.filter(|_| has_counts) }
    }

    /// Whether a check ended without a result: it found no tests, its runner was not found, or it
    /// was stopped.
    fn did_not_finish(&self, index: usize, was_stopped: bool) -> bool {
        let (check, findings) = (&self.script.checks[index], &self.checks[index]);
        let has_report = findings.has_pass_line || findings.has_failure_line;
        if findings.ran_no_tests && !has_report && !findings.has_child_failure {
            return true;
        }
        let may_have_timed_out = check.time_limit.is_some_and(|limit| self.ending.seconds >= limit);
        match findings.exit_code {
            Some(0) => return false,
            Some(code) if code < 0 || NEVER_FINISHED.contains(&code) => return true,
            // An `|| echo` reveals a failure without its code, and then stands for a 1.
            Some(1) if may_have_timed_out && !has_report => return true,
            None if was_stopped || may_have_timed_out => return true,
            Some(_) | None => {}
        }
        // Output that is sure to give no verdict need not be searched.
        (self.has_failed(index) || findings.exit_code.is_some())
            && (!has_report && NOT_FOUND.regex().is_match(self.output)
                || !findings.has_pass_line && PROJECT_NOT_FOUND.regex().is_match(self.output))
    }

    fn shows_failure(&self, index: usize) -> bool {
        let (check, findings) = (&self.script.checks[index], &self.checks[index]);
        // Another program may have printed the line, unless the check's status can agree with it.
        let is_doubtful = self.script.has_other_output
            && (findings.exit_code == Some(0)
                || check.runner.always_succeeds() && check.runner.is_silent());
        let has_line =
            findings.has_failure_line || findings.has_child_failure && !check.has_other_tasks;
        findings.exit_code.is_some_and(|code| code != 0) || has_line && !is_doubtful
    }

    /// Whether a tool that is silent on success ran, and printed nothing where it would be seen.
    fn passed_in_silence(&self, index: usize) -> bool {
        let ScriptCheck { runner, view, precondition, .. } = &self.script.checks[index];
        let is_precondition_met = !precondition.others_may_fail
            && members(precondition.may_fail)
                .all(|earlier| self.checks[earlier].exit_code == Some(0));
        let is_all_logged =
            self.ending.output.is_some() && !self.ending.lacks_end && !self.ending.has_gap;
        if !runner.is_silent() || view.is_filtered || !is_all_logged {
            return false;
        }
        let mut unexplained = self.output.to_vec();
        for place in &self.explained {
            unexplained[self.line_around(place)].fill(b' ');
        }
        (is_precondition_met || self.checks[index].was_reached)
            && unexplained.trim_ascii().is_empty()
    }

    fn line_around(&self, place: &Range<usize>) -> Range<usize> {
        let start = memchr::memrchr(b'\n', &self.output[..place.start]).map_or(0, |at| at + 1);
        let rest = memchr::memchr(b'\n', &self.output[place.end..]);
        start..rest.map_or(self.output.len(), |at| place.end + at)
    }
}
