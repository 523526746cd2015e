//! The table of programs that run checks. Support for another one is a row here, and a row in
//! [`formats`](super::formats) for its output.

use std::sync::LazyLock;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::formats::FormatSet;
use super::wrappers::{has_word, program_name};
use crate::model::CheckKind::{self, Build, Format, Lint, Test, Typecheck};

/// Describes a program that runs checks, or one subcommand of such a program. Every list of words
/// is separated by spaces.
struct Runner {
    /// The name that is shown to the user. For a task runner such as `make`, the kind of check is
    /// added to it.
    name: &'static str,
    programs: &'static str,
    /// The subcommands that this row is for. If any are listed, the first argument that is not a
    /// flag must be one of them.
    subcommands: &'static str,
    /// The arguments of which the command must have at least one, if any are listed.
    required: &'static str,
    /// The kind of check that the runner performs. None for a task runner such as `make`, where the
    /// name of the project's own task gives the kind.
    kind: Option<CheckKind>,
    /// The names of the output formats that the runner itself prints.
    formats: &'static str,
    /// The names of the output formats of the programs that the runner starts, such as a compiler.
    child_formats: &'static str,
    /// The flags that select some tests, files or packages.
    selecting: &'static str,
    /// The flags whose next argument is their value, apart from those in `selecting` and
    /// `folder_flags`.
    value_flags: &'static str,
    /// The flags whose value is the folder to run in.
    folder_flags: &'static str,
    /// The arguments, such as the `run` of `vitest run`, that are not flags and yet name no test,
    /// file or task.
    plain_words: &'static str,
    /// The arguments with which the runner checks nothing, such as one that only lists the tests.
    excluded: &'static str,
    /// Whether the runner prints nothing when the check passes.
    is_silent: bool,
    /// Whether the runner exits with 0 even when it finds a fault.
    always_succeeds: bool,
}

/// A runner whose program and subcommand are the words of its name.
const fn runner(name: &'static str, kind: CheckKind, formats: &'static str) -> Runner {
    Runner {
        name,
        programs: "",
        subcommands: "",
        required: "",
        kind: Some(kind),
        formats,
        child_formats: "",
        selecting: "",
        value_flags: "",
        folder_flags: "",
        plain_words: "",
        excluded: "",
        is_silent: false,
        always_succeeds: false,
    }
}

const fn silent(name: &'static str, kind: CheckKind, formats: &'static str) -> Runner {
    Runner { is_silent: true, ..runner(name, kind, formats) }
}

const fn tasks(name: &'static str, folder_flags: &'static str) -> Runner {
    Runner { kind: None, folder_flags, ..runner(name, Build, "") }
}

const fn cargo(name: &'static str, kind: CheckKind, formats: &'static str) -> Runner {
    Runner {
        selecting: "-p --package --exclude --lib --bin --bins --test --doc --example --examples \
                    --bench --benches --skip --ignored -E --filterset",
        value_flags: "-j --jobs -F --features --target --target-dir --profile -P --color -D -W -A \
                      --message-format --test-threads --config -Z --format --status-level",
        folder_flags: "--manifest-path",
        ..runner(name, kind, formats)
    }
}

const fn go(name: &'static str, kind: CheckKind, formats: &'static str) -> Runner {
    Runner {
        selecting: "-run -skip -bench -fuzz",
        value_flags: "-o -tags -timeout -count -p -parallel -coverprofile -covermode -coverpkg \
                      -ldflags -gcflags -mod -shuffle -vet -benchtime",
        folder_flags: "-C",
        excluded: "-list -n",
        ..silent(name, kind, formats)
    }
}

const fn packages(name: &'static str) -> Runner {
    Runner {
        selecting: "--filter -F -w --workspace -t --testNamePattern --grep -g --project",
        value_flags: "--reporter --config --loglevel",
        plain_words: "run run-script",
        ..tasks(name, "--prefix -C --dir --cwd")
    }
}

const fn dotnet(name: &'static str, kind: CheckKind, formats: &'static str) -> Runner {
    Runner {
        selecting: "--filter --project",
        value_flags: "-c --configuration -f --framework -v --verbosity -l --logger -r -o",
        excluded: "--list-tests -t",
        ..runner(name, kind, formats)
    }
}

/// The table of runners. The first row that fits a command is its runner.
const RUNNERS: &[Runner] = &[
    // Rust
    Runner {
        subcommands: "test",
        required: "--no-run",
        ..cargo("cargo test", Build, "cargo rustc")
    },
    Runner {
        subcommands: "test t",
        child_formats: "rustc",
        ..cargo("cargo test", Test, "libtest")
    },
    Runner {
        required: "run r",
        plain_words: "run r",
        excluded: "--no-run",
        child_formats: "rustc",
        ..cargo("cargo nextest", Test, "nextest")
    },
    Runner { subcommands: "check c", ..cargo("cargo check", Typecheck, "cargo rustc") },
    Runner { subcommands: "build b", ..cargo("cargo build", Build, "cargo rustc") },
    cargo("cargo clippy", Lint, "cargo rustc"),
    Runner { is_silent: true, ..cargo("cargo fmt", Format, "rustfmt") },
    Runner { value_flags: "--edition", ..silent("rustfmt", Format, "rustfmt") },
    // Go
    Runner { required: "-c", ..go("go test", Build, "go") },
    Runner { is_silent: false, child_formats: "go", ..go("go test", Test, "go-test") },
    go("go build", Build, "go"),
    go("go vet", Lint, "go"),
    go("go fmt", Format, "go"),
    Runner { programs: "gofmt gofumpt goimports", required: "-w", ..silent("gofmt", Format, "go") },
    Runner {
        programs: "gofmt gofumpt goimports",
        required: "-l -d",
        always_succeeds: true,
        ..silent("gofmt", Format, "gofmt")
    },
    Runner { subcommands: "fmt", ..runner("golangci-lint", Format, "") },
    Runner {
        subcommands: "run",
        value_flags: "-c --config --timeout",
        child_formats: "go",
        ..silent("golangci-lint", Lint, "golangci")
    },
    silent("staticcheck", Lint, "go"),
    // Python
    Runner {
        programs: "pytest py.test",
        selecting: "-k -m --lf --last-failed --deselect --ignore --ignore-glob --sw --testmon",
        value_flags: "--tb -n -p -c -o -W -r --maxfail --cov --cov-report --color --timeout --dist \
                      --durations --rootdir --junitxml --basetemp --log-level",
        excluded: "--collect-only --co --fixtures --markers --setup-plan",
        ..runner("pytest", Test, "pytest")
    },
    Runner { selecting: "-k -p", plain_words: "discover", ..runner("unittest", Test, "unittest") },
    Runner {
        programs: "manage.py",
        selecting: "-k --tag",
        ..runner("django test", Test, "unittest")
    },
    Runner {
        subcommands: "format",
        value_flags: "--output-format --config",
        ..runner("ruff", Format, "black")
    },
    Runner {
        subcommands: "check",
        value_flags: "--output-format --config --select --ignore",
        excluded: "--show-settings --show-files",
        ..runner("ruff", Lint, "ruff")
    },
    silent("flake8", Lint, "flake8"),
    runner("pylint", Lint, "flake8"),
    runner("black", Format, "black"),
    silent("isort", Format, ""),
    Runner { value_flags: "--config-file", ..runner("mypy", Typecheck, "mypy") },
    Runner { programs: "pyright basedpyright", ..runner("pyright", Typecheck, "pyright") },
    Runner { subcommands: "check", ..runner("ty", Typecheck, "ruff") },
    Runner { subcommands: "run", ..runner("pre-commit", Lint, "pre-commit") },
    // JavaScript and TypeScript
    Runner {
        selecting: "-t --testNamePattern --project --changed --shard --dir",
        value_flags: "--reporter -c --config --pool --environment",
        plain_words: "run",
        excluded: "list init watch dev bench",
        ..runner("vitest", Test, "vitest")
    },
    Runner {
        selecting: "-t --testNamePattern --testPathPattern --testPathPatterns -o --onlyChanged \
                    --selectProjects --shard",
        value_flags: "-c --config --maxWorkers -w",
        excluded: "--listTests --showConfig --clearCache --init --watchAll",
        ..runner("jest", Test, "jest")
    },
    Runner {
        selecting: "-g --grep -f --fgrep",
        value_flags: "-R --reporter -r --require --timeout",
        ..runner("mocha", Test, "mocha")
    },
    Runner {
        subcommands: "test",
        selecting: "-g --grep --project --shard --last-failed",
        value_flags: "--reporter -c --config --workers",
        excluded: "--ui",
        ..runner("playwright", Test, "playwright")
    },
    Runner { selecting: "-t --test-name-pattern", ..runner("bun test", Test, "bun") },
    Runner { selecting: "--filter", ..runner("deno test", Test, "deno") },
    runner("deno lint", Lint, ""),
    runner("deno check", Typecheck, ""),
    runner("deno fmt", Format, ""),
    Runner {
        programs: "node tsx",
        subcommands: "*",
        required: "--test",
        selecting: "--test-name-pattern --test-only",
        value_flags: "--import --test-reporter",
        ..runner("node test", Test, "node")
    },
    Runner {
        programs: "tsc vue-tsc tsgo",
        value_flags: "-p --project --pretty",
        excluded: "--init --showConfig --listFilesOnly -v -w",
        ..silent("tsc", Typecheck, "tsc")
    },
    Runner {
        value_flags: "-c --config --ext -f --format --max-warnings",
        excluded: "--print-config --init --inspect-config --env-info -v",
        ..silent("eslint", Lint, "eslint")
    },
    runner("oxlint", Lint, "oxlint"),
    Runner { subcommands: "format", ..runner("biome", Format, "biome") },
    Runner { subcommands: "check lint ci", ..runner("biome", Lint, "biome") },
    Runner { required: "--check -c --write -w -l", ..runner("prettier", Format, "prettier") },
    Runner { subcommands: "build", ..runner("vite", Build, "vite") },
    runner("next build", Build, ""),
    Runner {
        programs: "markdownlint markdownlint-cli markdownlint-cli2",
        ..runner("markdownlint", Lint, "markdownlint")
    },
    // .NET, Dart, Swift, Ruby, PHP, Elixir, C and shells
    Runner { child_formats: "msbuild", ..dotnet("dotnet test", Test, "vstest") },
    dotnet("dotnet build", Build, "msbuild"),
    Runner { is_silent: true, ..dotnet("dotnet format", Format, "") },
    Runner {
        programs: "invoke-pester",
        selecting: "-Path -Tag -TagFilter -FullNameFilter",
        value_flags: "-Output",
        always_succeeds: true,
        ..runner("pester", Test, "pester")
    },
    Runner {
        selecting: "--name --plain-name -t --tags",
        ..runner("flutter test", Test, "dart-test")
    },
    Runner {
        selecting: "--name -n --plain-name -t --tags",
        ..runner("dart test", Test, "dart-test")
    },
    runner("flutter analyze", Lint, "dart-analyze"),
    runner("dart analyze", Lint, "dart-analyze"),
    runner("dart format", Format, ""),
    Runner { selecting: "--filter --skip", excluded: "list", ..runner("swift test", Test, "") },
    runner("swift build", Build, ""),
    Runner { selecting: "-e --example -t --tag", ..runner("rspec", Test, "rspec") },
    runner("rails test", Test, "minitest"),
    runner("rubocop", Lint, "rubocop"),
    Runner { selecting: "--filter --group --testsuite", ..runner("phpunit", Test, "phpunit") },
    Runner { selecting: "--only --failed --stale", ..runner("mix test", Test, "rspec") },
    Runner {
        selecting: "-R -L -E",
        value_flags: "-j -C --test-dir",
        excluded: "-N",
        ..runner("ctest", Test, "ctest")
    },
    Runner {
        required: "--build",
        value_flags: "--build --config -j",
        ..runner("cmake", Build, "")
    },
    Runner { value_flags: "-f -s -e -S", ..silent("shellcheck", Lint, "shellcheck") },
    silent("actionlint", Lint, ""),
    // Task runners
    packages("npm"),
    packages("pnpm"),
    packages("yarn"),
    packages("bun"),
    Runner { selecting: "--filter -F", plain_words: "run", ..tasks("turbo", "--cwd") },
    Runner {
        programs: "make gmake",
        value_flags: "-f",
        excluded: "-n --just-print -q -p -v",
        ..tasks("make", "-C --directory")
    },
    Runner {
        value_flags: "-f --justfile",
        excluded: "-n -l --show --summary",
        ..tasks("just", "-d")
    },
    Runner { excluded: "-n -l --dry --summary", ..tasks("task", "-d --dir") },
    Runner { plain_words: "run r", excluded: "-n tasks", ..tasks("mise", "-C --cd") },
    Runner { plain_words: "run run-script", ..tasks("composer", "-d") },
    Runner { excluded: "-T -n", ..tasks("rake", "-C") },
    Runner {
        programs: "gradle gradlew",
        formats: "gradle",
        selecting: "--tests",
        value_flags: "-x --exclude-task --console",
        excluded: "-m -v tasks help",
        ..tasks("gradle", "-p")
    },
    Runner {
        programs: "mvn mvnw",
        formats: "maven",
        selecting: "-Dtest -pl --projects",
        value_flags: "-f -P -T",
        excluded: "-v",
        ..tasks("maven", "")
    },
];

/// The arguments with which no runner checks anything.
const ALWAYS_EXCLUDED: &str = "--help -h -help --version -V -version --list --dry-run --watch /?";
/// The arguments that stand for the whole project.
const EVERYTHING: &str = ". ./ ./... ... .\\ .\\... all";

/// For each kind of check, the words that mark a project's task as that kind, such as `lint` in
/// `npm run lint:css`.
const SCRIPT_WORDS: &[(CheckKind, &str)] = &[
    (Test, "test tests t spec e2e unit pytest jest vitest verify"),
    (Lint, "lint clippy vet eslint ktlint detekt checkstyle"),
    (Typecheck, "typecheck tsc types type mypy"),
    (Format, "fmt format prettier spotless"),
    (Build, "build compile assemble package"),
];
/// The words in the name of a project's task, such as `test:watch`, which show that it is not a
/// check, whatever else the name says.
const OTHER_TASK_WORDS: &str = "watch install setup clean update dev serve deps ui generate gen";
/// The words in the name of a project's task, such as `test:all`, that do not narrow it to a part
/// of the tests.
const WHOLE_TASK_WORDS: &str = "test tests t all ci run full cov coverage race check verify";

/// A row of the table of runners, and the kind of check that it was used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) struct RunnerId {
    row: u8,
    pub kind: CheckKind,
}

impl RunnerId {
    /// The runner's name as it is shown to the user. It comes from the table and never from the
    /// command's text.
    pub fn name(self) -> String {
        let Runner { name, kind, .. } = self.runner();
        if kind.is_some() { (*name).to_owned() } else { format!("{name} {}", self.kind) }
    }

    pub(super) fn is_script_runner(self) -> bool {
        self.runner().kind.is_none()
    }

    pub(super) fn is_silent(self) -> bool {
        self.runner().is_silent
    }

    pub(super) fn always_succeeds(self) -> bool {
        self.runner().always_succeeds
    }

    /// The output formats that the runner itself prints. A task runner such as `make` can print
    /// those of any tool for its kind of check.
    pub(super) fn formats(self) -> FormatSet {
        match self.runner().formats {
            "" if self.is_script_runner() => FormatSet::of_kind(self.kind),
            names => FormatSet::named(names),
        }
    }

    /// The output formats of the programs that the runner starts, such as a compiler, whose failure
    /// is the check's failure too.
    pub(super) fn child_formats(self) -> FormatSet {
        let names = self.runner().child_formats;
        FormatSet::named(if self.is_script_runner() { "task rustc go" } else { names })
    }

    fn runner(self) -> &'static Runner {
        &RUNNERS[usize::from(self.row)]
    }
}

/// A call of a runner that was recognised in a command line, with what its arguments say about the
/// check.
pub(super) struct Invocation<'a> {
    pub runner: RunnerId,
    pub is_narrowed: bool,
    /// Whether the same call also runs another kind of check, as `make lint test` does. Either may
    /// be the one that fails.
    pub has_other_tasks: bool,
    /// Whether the task runs once for each package of a workspace, and so prints many summaries.
    pub runs_per_package: bool,
    pub folder: Option<&'a str>,
}

/// The indexes into `RUNNERS` of each program's rows, in the table's order.
static ROWS: LazyLock<HashMap<&str, Vec<u8>>> = LazyLock::new(|| {
    let mut rows = HashMap::<_, Vec<u8>>::default();
    for (row, runner) in (0..).zip(RUNNERS) {
        let own = runner.name.split(' ').take(1).filter(|_| runner.programs.is_empty());
        for program in own.chain(runner.programs.split_whitespace()) {
            rows.entry(program).or_default().push(row);
        }
    }
    rows
});

/// Returns the check that a program runs with these arguments, if it runs one.
pub(super) fn recognise<'a>(program: &str, arguments: &'a [String]) -> Option<Invocation<'a>> {
    for &row in ROWS.get(program)? {
        let runner = &RUNNERS[usize::from(row)];
        let Some(mut given) = runner.read(arguments) else { continue };
        let is_excluded =
            |word: &String| has_word(ALWAYS_EXCLUDED, word) || has_word(runner.excluded, word);
        if arguments.iter().any(is_excluded) {
            return None;
        }
        let Some(kind) = runner.kind.or_else(|| runner.take_task(&mut given)) else {
            // These three also run a package's program by its name, as in `yarn jest`.
            let first =
                arguments.iter().position(|word| Some(&&**word) == given.operands.first())?;
            let inner = program_name(&arguments[first]);
            let is_tool = has_word("pnpm yarn bun", program) && !has_word("pnpm yarn bun", &inner);
            return is_tool.then(|| recognise(&inner, &arguments[first + 1..]))?;
        };
        let kind = if kind == Test && runner.skips_tests(arguments) { Build } else { kind };
        // Go tests only the package in the present folder, unless a pattern names more.
        let is_one_package = runner.name == "go test"
            && kind == Test
            && !arguments.iter().any(|it| it.ends_with("...") || it == "all");
        return Some(Invocation {
            runner: RunnerId { row, kind },
            is_narrowed: given.selects || !given.operands.is_empty() || is_one_package,
            has_other_tasks: given.has_other_tasks,
            runs_per_package: has_word("npm pnpm", runner.name)
                && arguments.iter().any(|it| has_word("--workspaces -ws --recursive -r", it)),
            folder: given.folder,
        });
    }
    None
}

/// A runner's arguments, sorted by what they do.
#[derive(Default)]
struct Arguments<'a> {
    /// The arguments that are neither flags nor their values, such as files and tasks.
    operands: Vec<&'a str>,
    selects: bool,
    has_other_tasks: bool,
    folder: Option<&'a str>,
}

impl Runner {
    /// Sorts a command's arguments by what they do for this runner. Returns none if they lack the
    /// subcommand or a flag that the runner requires.
    fn read<'a>(&self, arguments: &'a [String]) -> Option<Arguments<'a>> {
        if !self.required.is_empty() && !arguments.iter().any(|it| has_word(self.required, it)) {
            return None;
        }
        let mut subcommands = match self.subcommands {
            "" => self.name.split_once(' ').map(|(_, subcommand)| subcommand),
            "*" => None,
            listed => Some(listed),
        };
        let (mut given, mut words) = (Arguments::default(), arguments.iter().map(String::as_str));
        while let Some(word) = words.next() {
            if word.starts_with(['-', '+']) {
                let (flag, value) =
                    word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)));
                given.selects |= has_word(self.selecting, flag);
                if has_word(self.folder_flags, flag) {
                    given.folder =
                        value.or_else(|| words.next()).map(|it| it.trim_end_matches("Cargo.toml"));
                } else if value.is_none() && self.takes_value(flag) {
                    words.next();
                }
            } else if let Some(expected) = subcommands.take() {
                has_word(expected, word).then_some(())?;
            } else if !has_word(self.plain_words, word)
                && !has_word(EVERYTHING, word)
                && word.parse::<u32>().is_err()
            {
                given.operands.push(word);
            }
        }
        subcommands.is_none().then_some(given)
    }

    /// Whether the arguments tell Maven or Gradle to leave out the tests that a task would run.
    fn skips_tests(&self, arguments: &[String]) -> bool {
        match self.name {
            "maven" => arguments.iter().any(|word| {
                has_word("-DskipTests -Dmaven.test.skip", word.trim_end_matches("=true"))
            }),
            "gradle" => (arguments.windows(2))
                .any(|pair| has_word("-x --exclude-task", &pair[0]) && pair[1] == "test"),
            _ => false,
        }
    }

    /// Whether the argument after this flag is the flag's value. A flag that selects tests counts
    /// only for a task runner, where its value could be mistaken for the name of a task.
    fn takes_value(&self, flag: &str) -> bool {
        has_word(self.value_flags, flag) || (self.kind.is_none() && has_word(self.selecting, flag))
    }

    /// Removes the names of a task runner's tasks from the operands, and returns the kind of check
    /// that they run. Of several kinds, the one that sorts first is returned.
    fn take_task(&self, given: &mut Arguments) -> Option<CheckKind> {
        if !has_word("make gradle maven turbo rake task", self.name) {
            if has_word("yarn", self.name) && given.operands.first() == Some(&"workspace") {
                given.operands.drain(..given.operands.len().min(2));
                given.selects = true;
            }
            let (kind, is_part) = self.task_kind(given.operands.first()?)?;
            given.operands.remove(0);
            given.selects |= is_part;
            return Some(kind);
        }
        // These take any number of tasks, and variables such as `PKG=./cart` that may select.
        let (variables, names): (Vec<&str>, Vec<&str>) =
            given.operands.drain(..).partition(|word| word.contains('='));
        if names.is_empty() {
            return (self.name == "make").then_some(Build);
        }
        let kinds: Vec<_> = names.iter().filter_map(|name| self.task_kind(name)).collect();
        let &(kind, is_part) = kinds.iter().min()?;
        given.selects |= is_part || !variables.is_empty();
        given.has_other_tasks = kinds.iter().any(|(other, _)| *other != kind);
        Some(kind)
    }

    /// Returns the kind that a task's name gives it, and whether it is only a part of the tests.
    fn task_kind(&self, name: &str) -> Option<(CheckKind, bool)> {
        match (self.name, name) {
            ("make" | "gradle", "check") => return Some((Test, false)),
            (_, "check") => return Some((Lint, false)),
            ("maven", "install") => return Some((Build, false)),
            _ => {}
        }
        let words = words_of(name);
        if words.iter().any(|word| has_word(OTHER_TASK_WORDS, word)) {
            return None;
        }
        let kind_of = |word: &String| SCRIPT_WORDS.iter().find(|(_, list)| has_word(list, word));
        let mut kinds = words.iter().filter_map(kind_of).map(|(kind, _)| *kind);
        // A task such as `test:types` runs no tests.
        let kind = match kinds.next()? {
            Test => kinds.find(|kind| *kind != Test).unwrap_or(Test),
            other => other,
        };
        Some((kind, kind == Test && !words.iter().all(|word| has_word(WHOLE_TASK_WORDS, word))))
    }
}

/// Splits a name such as `test:unit` or `spotlessCheck` into words in lower case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (previous, letter) in std::iter::once(' ').chain(name.chars()).zip(name.chars()) {
        if letter.is_ascii_uppercase() && previous.is_ascii_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if letter.is_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_whitespace().map(str::to_owned).collect()
}

/// Lists an id for every row of the table of runners, for tests of the tables.
#[cfg(test)]
pub(super) fn every_runner() -> impl Iterator<Item = RunnerId> {
    (0..).zip(RUNNERS).map(|(row, runner)| RunnerId { row, kind: runner.kind.unwrap_or(Test) })
}
