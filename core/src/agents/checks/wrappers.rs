//! Sees through the programs that only start another, such as `env`, `npx` and `bash -c`.

use std::sync::LazyLock;

use foldhash::HashMap;

use super::shell::{Dialect, EXPANSION};

/// A program that runs the rest of its arguments as a command.
struct Wrapper {
    /// The names of the programs that this row is for. Like the other lists of words in a
    /// `Wrapper`, they are separated by spaces.
    programs: &'static str,
    /// The words that must follow the program's name, such as the `run` of `uv run`.
    subcommand: &'static str,
    /// The wrapper's own flags that take a value as the next argument.
    value_flags: &'static str,
    /// The flags in `value_flags` whose value is the folder to run in.
    folder_flags: &'static str,
    /// How many of the wrapper's own arguments, apart from flags, come before the command.
    /// `timeout` has one, its duration.
    operands: usize,
}

const fn wrapper(programs: &'static str, subcommand: &'static str) -> Wrapper {
    Wrapper { programs, subcommand, value_flags: "", folder_flags: "", operands: 0 }
}

const CONTAINER: Wrapper = Wrapper {
    value_flags: "-e --env -u --user -w --workdir -v --volume -f --file -p --name --network \
                  --platform --env-file",
    operands: 1,
    ..wrapper("docker podman", "")
};

const WRAPPERS: &[Wrapper] = &[
    wrapper("time nohup exec call stdbuf xvfb-run cross-env corepack setsid caffeinate", ""),
    Wrapper { value_flags: "-u -C", folder_flags: "-C", ..wrapper("env", "") },
    Wrapper { value_flags: "-n -u", ..wrapper("nice sudo", "") },
    Wrapper { value_flags: "-k -s", operands: 1, ..wrapper("timeout gtimeout", "") },
    Wrapper { value_flags: "-p --package", ..wrapper("npx bunx pnpx", "") },
    Wrapper { value_flags: "--from --with -p --python", ..wrapper("uvx", "") },
    Wrapper {
        value_flags: "--with --extra --group --package -p --python --project --directory \
                      --env-file -e -n --name",
        folder_flags: "--directory",
        ..wrapper("uv poetry pipenv pdm pipx hatch rye pixi conda micromamba coverage", "run")
    },
    Wrapper {
        value_flags: "-C --dir --filter -F --prefix",
        folder_flags: "-C --dir --prefix",
        ..wrapper("npm pnpm yarn bundle mise asdf", "exec")
    },
    wrapper("pnpm yarn", "dlx"),
    wrapper("mise bun", "x"),
    wrapper("go", "tool"),
    Wrapper { operands: 1, ..wrapper("rustup", "run") },
    Wrapper { operands: 1, ..wrapper("direnv", "exec") },
    Wrapper { value_flags: "-d --distribution -u --user --cd", ..wrapper("wsl", "") },
    Wrapper { subcommand: "compose exec", ..CONTAINER },
    Wrapper { subcommand: "compose run", ..CONTAINER },
    Wrapper { subcommand: "exec", ..CONTAINER },
    Wrapper { subcommand: "run", ..CONTAINER },
    Wrapper { programs: "docker-compose", subcommand: "exec", ..CONTAINER },
    Wrapper { programs: "docker-compose", subcommand: "run", ..CONTAINER },
];

/// The rows of `WRAPPERS` for each program's name, in the table's order.
static BY_PROGRAM: LazyLock<HashMap<&str, Vec<&Wrapper>>> = LazyLock::new(|| {
    let mut all = HashMap::<_, Vec<_>>::default();
    for wrapper in WRAPPERS {
        for program in wrapper.programs.split_whitespace() {
            all.entry(program).or_default().push(wrapper);
        }
    }
    all
});

/// The most wrappers that are stripped from one command.
const MAX_WRAPPERS: usize = 16;

/// A command without the programs that only start it, such as `env` or `timeout`.
pub(super) struct Unwrapped<'a> {
    /// The program's name, as [`program_name`] gives it.
    pub program: String,
    pub arguments: &'a [String],
    /// The folders that the wrappers change to, in order.
    pub folders: Vec<&'a str>,
    /// The number of seconds after which a wrapper such as `timeout` stops the command.
    pub time_limit: Option<u32>,
}

/// Strips the variable assignments and wrappers from a command's words, and returns the program
/// that really runs. Returns none if there is none, as when the words only set variables.
pub(super) fn unwrap(mut words: &[String]) -> Option<Unwrapped<'_>> {
    let (mut folders, mut time_limit) = (Vec::new(), None);
    for _ in 0..MAX_WRAPPERS {
        let first = words.iter().position(|word| assignment(word).is_none())?;
        let (program, arguments) = (program_name(&words[first]), &words[first + 1..]);
        let mut candidates = BY_PROGRAM.get(&*program).into_iter().flatten();
        if let Some(inner) = candidates.find_map(|it| it.command_in(arguments, &mut folders)) {
            if program.ends_with("timeout") {
                time_limit = seconds(&arguments[arguments.len() - inner.len() - 1]);
            }
            words = inner;
        } else if let Some(module) = python_module(&program, arguments) {
            words = module;
        } else {
            return Some(Unwrapped { program, arguments, folders, time_limit });
        }
    }
    None
}

impl Wrapper {
    /// Returns the wrapped command, and adds the folders that the wrapper changes to.
    fn command_in<'a>(
        &self,
        mut arguments: &'a [String],
        folders: &mut Vec<&'a str>,
    ) -> Option<&'a [String]> {
        let mut subcommand = self.subcommand.split_whitespace().peekable();
        let (mut operands, mut own_folders) = (self.operands, Vec::new());
        loop {
            let (word, rest) = arguments.split_first()?;
            if has_word(self.value_flags, word) {
                own_folders.extend(rest.first().filter(|_| has_word(self.folder_flags, word)));
                arguments = rest.get(1..)?;
                continue;
            }
            // A word such as `node@22` before a `--` names a tool to provide.
            let is_option = word.starts_with('-')
                || (word.contains('@') && rest.iter().take(4).any(|later| later == "--"));
            if is_option {
                if matches!(&**word, "--help" | "--version") {
                    return None;
                }
            } else if let Some(expected) = subcommand.next() {
                (word == expected).then_some(())?;
            } else if operands > 0 {
                operands -= 1;
            } else {
                folders.extend(own_folders.into_iter().map(String::as_str));
                return Some(arguments);
            }
            arguments = rest;
        }
    }
}

/// Returns the command that `python -m` or `python manage.py` runs.
fn python_module<'a>(program: &str, arguments: &'a [String]) -> Option<&'a [String]> {
    let name = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    if !matches!(name, "python" | "py" | "pypy") {
        return None;
    }
    let end = arguments
        .iter()
        .position(|word| matches!(&**word, "-m" | "-c") || !word.starts_with('-'))?;
    match &*arguments[end] {
        "-m" => Some(&arguments[end + 1..]),
        script if script.ends_with("manage.py") => Some(&arguments[end..]),
        _ => None,
    }
}

/// Returns the command line that a shell is given as an argument, with its dialect.
pub(super) fn inner_script(command: &Unwrapped) -> Option<(String, Dialect)> {
    let (dialect, is_flag): (_, fn(&str) -> bool) = match &*command.program {
        "bash" | "sh" | "zsh" | "dash" => (Dialect::Bash, |flag| {
            flag.starts_with('-') && !flag.starts_with("--") && flag.ends_with('c')
        }),
        "pwsh" | "powershell" => (Dialect::PowerShell, |flag| matches!(flag, "-c" | "-command")),
        "cmd" => (Dialect::Cmd, |flag| matches!(flag, "/c" | "//c")),
        _ => return None,
    };
    let flag = command.arguments.iter().position(|word| is_flag(&word.to_ascii_lowercase()))?;
    let words = &command.arguments[flag + 1..];
    let text = if dialect == Dialect::Bash { words.first()?.clone() } else { words.join(" ") };
    Some((text.replace(EXPANSION, "$"), dialect))
}

/// Reduces a path such as `C:\bin\Cargo.exe` or a package such as `eslint@9` to a plain name.
pub(super) fn program_name(word: &str) -> String {
    let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
    let mut name = name.split_once('@').map_or(name, |(name, _)| name).to_ascii_lowercase();
    if [".exe", ".cmd", ".bat"].iter().any(|extension| name.ends_with(extension)) {
        name.truncate(name.len() - ".exe".len());
    }
    name
}

/// Splits `NAME=value`.
pub(super) fn assignment(word: &str) -> Option<(&str, &str)> {
    let (name, value) = word.split_once('=')?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    (is_name && !name.is_empty()).then_some((name, value))
}

/// Whether `word` is one of the space-separated words in `list`.
pub(super) fn has_word(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|own| own == word.as_bytes())
        && !word.is_empty()
}

/// Parses a duration in the form that `timeout` takes, such as `90` or `5m`, into seconds.
fn seconds(text: &str) -> Option<u32> {
    let number = text.trim_end_matches(['s', 'm', 'h']);
    let unit = match &text[number.len()..] {
        "m" => 60.0,
        "h" => 3_600.0,
        _ => 1.0,
    };
    // A limit that cannot be read may have been reached at once.
    Some(number.parse::<f64>().map_or(0, |number| (number * unit) as u32))
}
