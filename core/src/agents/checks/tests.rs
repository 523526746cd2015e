use CheckOutcome::{Failed, Passed, Unknown};
use fastrand::Rng;

use super::runners::every_runner;
use super::{CheckScript, Dialect, Ending, judge};
use crate::model::CheckOutcome;

const CARGO_PASS: &str = "test result: ok. 41 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.2s\n";
const CARGO_FAIL: &str = "test result: FAILED. 39 passed; 2 failed; 0 ignored; 0 measured; 0 filtered out; finished in 0.2s\n";
const PYTEST_PASS: &str = "===== 5 passed in 0.29s =====\n";

fn runners(command: &str, dialect: Dialect) -> Vec<String> {
    let script = CheckScript::parse(command, dialect, Some("/r")).unwrap_or_default();
    script.checks.iter().map(|check| check.runner.name()).collect()
}

fn outcomes(command: &str, exit_code: i32, output: &str) -> Vec<CheckOutcome> {
    let script = CheckScript::parse(command, Dialect::Bash, Some("/r")).unwrap_or_default();
    let ending = Ending {
        exit_code: Some(exit_code),
        output: Some(output),
        lacks_end: false,
        has_gap: false,
        seconds: 1,
    };
    judge(&script, &ending).iter().map(|verdict| verdict.outcome).collect()
}

#[test]
fn a_check_is_a_runner_in_command_position() {
    let cases: &[(&str, &[&str])] = &[
        ("cd api && RUST_LOG=1 timeout 60 cargo test 2>&1 | tail -5", &["cargo test"]),
        ("bash -lc 'uv run python -m pytest -q'", &["pytest"]),
        ("npm run lint && npm test", &["npm lint", "npm test"]),
        ("mvn verify -DskipTests && gradle test -x test", &["maven build", "gradle build"]),
        ("mvn verify -DskipTests=false && pytest -x test", &["maven test", "pytest"]),
        ("echo 'cargo test' # pytest", &[]),
        ("cat <<'EOF' > notes\ncargo test\nEOF", &[]),
        ("git commit -m \"make test pass\"", &[]),
        ("pip install pytest && pytest --version && cargo test --help", &[]),
    ];
    for (command, right) in cases {
        assert_eq!(runners(command, Dialect::Bash), *right, "{command}");
    }
    let powershell = r"Set-Location C:\r; dotnet test 2>&1 | Select-Object -Last 5";
    assert_eq!(runners(powershell, Dialect::PowerShell), ["dotnet test"]);
}

#[test]
fn the_outcome_comes_from_the_summary_when_a_pipe_hides_the_status() {
    let cases: &[(&str, i32, &str, &[CheckOutcome])] = &[
        ("cargo test | tail -3", 0, CARGO_FAIL, &[Failed]),
        ("cargo test | tail -3", 0, CARGO_PASS, &[Passed]),
        ("cargo test | head -1", 0, CARGO_PASS, &[Unknown]),
        ("cargo test | grep ok", 0, CARGO_PASS, &[Unknown]),
        ("cargo test > /dev/null; true", 0, "", &[Unknown]),
        ("cargo test > /dev/null; echo \"exit $?\"", 0, "exit 101\n", &[Failed]),
        ("cargo test && git push", 1, CARGO_PASS, &[Passed]),
        ("cargo test && cargo clippy", 101, CARGO_FAIL, &[Failed, Unknown]),
        ("pytest", 127, "bash: pytest: command not found\n", &[Unknown]),
        ("timeout 5 pytest", 124, "", &[Unknown]),
        ("git stash && cargo test; git stash pop", 0, CARGO_PASS, &[Unknown]),
        ("git -C . stash -m commit && cargo test; git stash pop", 0, CARGO_PASS, &[Unknown]),
        ("git add stash && cargo test; git stash pop", 0, CARGO_PASS, &[Passed]),
        ("npm test | tail -1", 0, PYTEST_PASS, &[Passed]),
        ("npm test --workspaces | tail -1", 0, PYTEST_PASS, &[Unknown]),
        ("npm test --workspaces | tail -9", 0, PYTEST_PASS, &[Passed]),
        ("cargo test &", 0, "", &[Unknown]),
        ("timeout 1 pytest || echo FAILED", 0, "FAILED\n", &[Unknown]),
        ("bash -euo pipefail -c 'ruff check .; pytest'", 1, "", &[Unknown, Unknown]),
        ("set -o errexit; ruff check .; pytest", 1, "", &[Unknown, Unknown]),
        ("set -e; set +e; ruff check .; pytest", 1, "", &[Unknown, Failed]),
        ("ruff check . || rc=$?; pytest || rc=$?; exit $rc", 1, PYTEST_PASS, &[Failed, Passed]),
    ];
    for (command, exit_code, output, right) in cases {
        assert_eq!(outcomes(command, *exit_code, output), *right, "{command}");
    }
}

#[test]
fn go_tests_one_package_unless_a_pattern_names_more() {
    for (command, right) in [("go test", true), ("go test -v .", true), ("go test ./...", false)] {
        let script = CheckScript::parse(command, Dialect::Bash, None).unwrap();
        assert_eq!(script.checks[0].is_narrowed, right, "{command}");
    }
}

#[test]
fn every_runner_has_a_name_and_formats_that_compile() {
    for runner in every_runner() {
        assert!(!runner.name().is_empty());
        for format in (runner.formats() | runner.child_formats()).iter() {
            assert!(format.signals(b"").is_empty(), "{}", runner.name());
            assert_eq!(format.counts(b""), None);
        }
    }
}

#[test]
fn a_long_output_is_passed_over_only_if_it_has_no_line_in_a_format() {
    let noise = "test reader::error ... ok\n\tlet error = \"error\";\nC:\\reader.rs\n".repeat(50);
    let lines = [
        ("cargo test", "test result: ok. 1 passed; 0 failed"),
        ("cargo test", "test result: \x1b[31mFAILED\x1b[0m. 0 passed; 1 failed"),
        ("cargo test", "error[E0308]: mismatched types"),
        ("go test ./...", "FAIL\texample/pkg\t0.1s"),
        ("pytest", "==== 1 failed in 0.1s ===="),
        ("npm test", "Tests:       1 failed, 1 total"),
    ];
    let matters = |command: &str, output: &str| {
        let script = CheckScript::parse(command, Dialect::Bash, None).unwrap();
        super::may_matter(&script, Some(0), [&serde_json::to_vec(output).unwrap(), b""])
    };
    assert!(!matters("cargo test", &noise));
    for (command, line) in lines {
        assert!(
            matters(command, &format!("{line}\n{noise}"))
                && matters(command, &format!("{noise}{line}")),
            "{line}"
        );
    }
}

#[test]
fn a_command_past_the_limits_holds_no_check() {
    let huge = format!("cargo test # {}", "x".repeat(2 << 20));
    let nested = ["(", "$(", "{ ", "if x; then ", "\"$(", "`"]
        .map(|open| open.repeat(100_001) + "'cargo test");
    for command in nested.iter().chain([&huge]) {
        for dialect in [Dialect::Bash, Dialect::PowerShell] {
            assert!(runners(command, dialect).is_empty(), "{}", &command[..20]);
        }
    }
}

/// Builds a command from parts that hold a check and parts that only mention one.
#[test]
fn the_parser_finds_exactly_the_checks_that_a_command_was_built_from() {
    const CHECKS: &[(&str, &str)] = &[
        ("cargo test", "cargo test"),
        ("pytest -q", "pytest"),
        ("go vet ./...", "go vet"),
        ("make test", "make test"),
    ];
    const WRAPPERS: &[&str] = &[
        "@",
        "A=1 @",
        "time @",
        "env B=2 @",
        "( @ )",
        "{ @; }",
        "bash -c '@'",
        "@ 2>&1 | tail -9",
    ];
    const MENTIONS: &[&str] = &[
        "echo '@'",
        "grep -r \"@\" .",
        "git commit -m 'fix; @'",
        "x=\"a && @\"",
        "printf %s a\\;@",
    ];
    for seed in 0..500 {
        let mut rng = Rng::with_seed(seed);
        let (mut command, mut right) = ("true".to_owned(), Vec::new());
        for _ in 0..rng.usize(1..6) {
            let (text, name) = rng.choice(CHECKS).unwrap();
            let is_run = rng.bool();
            command += rng.choice([" && ", "; ", "\n", " || ", " # pytest\n"]).unwrap();
            command +=
                &rng.choice(if is_run { WRAPPERS } else { MENTIONS }).unwrap().replace('@', text);
            right.extend(is_run.then_some(*name));
        }
        assert_eq!(runners(&command, Dialect::Bash), right, "seed {seed}: {command}");
    }
}

#[test]
fn a_lone_test_run_that_printed_a_failure_never_passes_whatever_surrounds_it() {
    const PIECES: &[&str] = &[
        "'", "\"", "`", "$(", ")", "(", "{", "}", "&&", "||", "|", ";", "&", "\n", "\\", "<<E",
        "E", "#", ">", "2>&1", "$?", "${", "é", "echo", "tail", "cd x", "if", "then", "fi", "@'",
        "'@", "=", "set -e", "!",
    ];
    for seed in 0..3_000 {
        let mut rng = Rng::with_seed(seed);
        let mut noise = || {
            (0..rng.usize(..6)).map(|_| *rng.choice(PIECES).unwrap()).collect::<Vec<_>>().join(" ")
        };
        let command = format!("{} cargo test {}", noise(), noise());
        assert!(runners(&command, Dialect::PowerShell).len() <= 1, "seed {seed}: {command}");
        assert!(!outcomes(&command, 101, CARGO_FAIL).contains(&Passed), "seed {seed}: {command}");
    }
}
