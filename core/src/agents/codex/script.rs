//! Reads a call's arguments, which are JSON or, with the default models, a JavaScript program.
//!
//! Nothing is run or fully parsed. Telling code from strings and comments is enough to keep a
//! command that merely mentions a tool or a permission from counting as one.

/// One token of JavaScript or JSON. Comments and white space have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Token<'a> {
    Word(&'a str),
    /// A string, without its quotes, and with its escapes left in.
    Quoted(&'a str),
    Punctuation(char),
}

use Token::{Punctuation, Quoted, Word};

/// One call of a tool, as it is written in a script or in JSON arguments.
pub(super) struct Invocation<'a> {
    pub tool: &'a str,
    /// The tokens that follow the call's opening bracket, up to the next call of a tool.
    arguments: &'a [Token<'a>],
}

/// The tokens of a call's arguments, which are a JavaScript program or a JSON object.
pub(super) struct Script<'a>(Vec<Token<'a>>);

impl<'a> Script<'a> {
    pub fn new(mut rest: &'a str) -> Self {
        let is_in_word = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
        let mut tokens = Vec::with_capacity(32);
        while let Some(first) = rest.chars().next() {
            let after = |end: &str| rest[2..].split_once(end).map_or("", |(_, after)| after);
            let (token, after) = match first {
                '/' if rest.starts_with("//") => (None, after("\n")),
                '/' if rest.starts_with("/*") => (None, after("*/")),
                '"' | '\'' | '`' => {
                    let (text, after) = quoted(&rest[1..], first as u8);
                    (Some(Quoted(text)), after)
                }
                _ if is_in_word(first) => {
                    let (word, after) =
                        rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
                    (Some(Word(word)), after)
                }
                _ => (
                    (!first.is_whitespace()).then_some(Punctuation(first)),
                    &rest[first.len_utf8()..],
                ),
            };
            tokens.extend(token);
            rest = after;
        }
        Self(tokens)
    }

    /// Takes the whole text as the arguments of one tool.
    pub fn as_arguments_of(&'a self, tool: &'a str) -> Invocation<'a> {
        Invocation { tool, arguments: &self.0 }
    }

    /// Finds each call of the form `tools.name(`, in order.
    pub fn invocations(&'a self) -> Vec<Invocation<'a>> {
        let (mut found, mut end) = (Vec::new(), self.0.len());
        for (at, tokens) in self.0.windows(4).enumerate().rev() {
            if let [Word("tools"), Punctuation('.'), Word(tool), Punctuation('(')] = *tokens {
                found.push(Invocation { tool, arguments: &self.0[(at + 4).min(end)..end] });
                end = at;
            }
        }
        found.reverse();
        found
    }
}

impl<'a> Invocation<'a> {
    pub fn escalates(&self) -> bool {
        let starts = |key, value| values(self.arguments, key).any(|rest| rest[0] == value);
        starts("sandbox_permissions", Quoted("require_escalated"))
            || starts("with_escalated_permissions", Word("true"))
    }

    /// Returns whether each step of the call's plan is done. None unless the plan is written out in
    /// the call itself.
    pub fn plan(&self) -> Option<Vec<bool>> {
        let [Punctuation('['), list @ ..] = values(self.arguments, "plan").next()? else {
            return None;
        };
        let (mut steps, mut rest) = (Vec::new(), list);
        loop {
            rest = match rest {
                [Punctuation(']'), Punctuation(',' | '}'), ..] => return Some(steps),
                [Punctuation(','), rest @ ..] => rest,
                [Punctuation('{'), rest @ ..] => {
                    let end = rest.iter().position(|token| *token == Punctuation('}'))?;
                    let [Quoted(status), Punctuation(',' | '}'), ..] =
                        values(&rest[..=end], "status").next()?
                    else {
                        return None;
                    };
                    steps.push(*status == "completed");
                    &rest[end + 1..]
                }
                _ => return None,
            };
        }
    }

    /// Returns the command or question in the call's arguments, as text to show to the user.
    pub fn request(&self) -> Option<String> {
        let keys = ["cmd", "command", "question", "title"].into_iter();
        let words: Vec<_> = match keys.flat_map(|key| values(self.arguments, key)).next()? {
            [Quoted(text), ..] => vec![unescaped(text)],
            [Punctuation('['), list @ ..] => (list
                .iter()
                .take_while(|token| **token != Punctuation(']')))
            .filter_map(|token| if let Quoted(text) = token { Some(unescaped(text)) } else { None })
            .collect(),
            _ => return None,
        };
        Some(words.join(" "))
    }

    /// The value of a string argument, if it is written out whole in the call itself.
    pub fn string(&self, key: &'a str) -> Option<String> {
        match values(self.arguments, key).next()? {
            [Quoted(text), Punctuation(',' | '}'), ..] => Some(unescaped(text)),
            _ => None,
        }
    }

    /// The id of the running command that a `write_stdin` call is about.
    pub fn process(&self) -> Option<&'a str> {
        if let [Word(number), ..] = values(self.arguments, "session_id").next()? {
            Some(number)
        } else {
            None
        }
    }

    /// The files of any patch among the arguments.
    pub fn patched_files(&self) -> Vec<PatchedFile> {
        let texts = self.arguments.iter().filter_map(|token| match token {
            Quoted(text) if text.contains("*** Begin Patch") => Some(unescaped(text)),
            _ => None,
        });
        texts.flat_map(|patch| parse_patch(&patch)).collect()
    }
}

/// One file of a patch in Codex's own format.
pub(super) struct PatchedFile {
    pub path: String,
    pub action: PatchAction,
    pub moved_to: Option<String>,
    /// The content of an added file, or the hunks of an update, which have no line numbers.
    pub text: String,
}

/// What a patch in Codex's own format does to one file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PatchAction {
    Add,
    Update,
    Delete,
}

pub(super) fn parse_patch(patch: &str) -> Vec<PatchedFile> {
    const HEADINGS: [(&str, PatchAction); 3] = [
        ("*** Add File: ", PatchAction::Add),
        ("*** Update File: ", PatchAction::Update),
        ("*** Delete File: ", PatchAction::Delete),
    ];
    let mut files = Vec::<PatchedFile>::new();
    for line in patch.lines() {
        let heading =
            HEADINGS.iter().find_map(|(start, action)| Some((line.strip_prefix(start)?, *action)));
        if let Some((path, action)) = heading {
            files.push(PatchedFile {
                path: path.trim().to_owned(),
                action,
                moved_to: None,
                text: String::new(),
            });
        } else if let Some(file) = files.last_mut() {
            if let Some(path) = line.strip_prefix("*** Move to: ") {
                file.moved_to = Some(path.trim().to_owned());
            } else if file.action == PatchAction::Add {
                file.text.extend(line.strip_prefix('+').into_iter().flat_map(|line| [line, "\n"]));
            } else if !line.starts_with("*** ") {
                file.text.extend([if line.starts_with("@@") { "@@" } else { line }, "\n"]);
            }
        }
    }
    files
}

/// For each `key:` among the tokens, yields all the tokens after it. No yielded slice is empty.
fn values<'a>(tokens: &'a [Token<'a>], key: &'a str) -> impl Iterator<Item = &'a [Token<'a>]> {
    (0..tokens.len()).filter_map(move |at| match &tokens[at..] {
        [Word(name) | Quoted(name), Punctuation(':'), rest @ ..]
            if *name == key && !rest.is_empty() =>
        {
            Some(rest)
        }
        _ => None,
    })
}

/// Splits `rest` at the first `quote` that is not escaped, into the string's content and the text
/// after the string.
fn quoted(rest: &str, quote: u8) -> (&str, &str) {
    let is_unescaped =
        |at: &usize| rest[..*at].bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 0;
    match memchr::memchr_iter(quote, rest.as_bytes()).find(is_unescaped) {
        Some(end) => (&rest[..end], &rest[end + 1..]),
        None => (rest, ""),
    }
}

/// Decodes the escapes in the content of a string. Text with a JavaScript escape that JSON lacks is
/// returned as it is written.
fn unescaped(text: &str) -> String {
    if !text.contains('\\') {
        return text.to_owned();
    }
    serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_calls_a_tool_or_asks_for_a_permission() {
        let cases: [(&str, &[(&str, bool)]); 5] = [
            ("await tools.a({sandbox_permissions:\n'require_escalated'})", &[("a", true)]),
            (r#"tools.a({cmd: 'rg "sandbox_permissions": "require_escalated"'})"#, &[("a", false)]),
            (r#"tools.a({"cmd": "echo \"tools.b(\\"}); tools.c()"#, &[("a", false), ("c", false)]),
            ("// tools.a(\n/* tools.b( */ tools . c (`tools.d(`)", &[("c", false)]),
            ("const é = 1 / 2", &[]),
        ];
        for (text, right) in cases {
            let source = Script::new(text);
            let found: Vec<_> =
                source.invocations().iter().map(|it| (it.tool, it.escalates())).collect();
            assert_eq!(found, right, "{text}");
        }
    }

    #[test]
    fn a_plan_counts_only_where_it_is_written_out() {
        let cases: [(&str, Option<&[bool]>); 5] = [
            (r#"{"plan": [{"status": "completed"}, {"status": "pending"}]}"#, Some(&[true, false])),
            (r#"{plan: [{step: `status: "completed" }`, status: 'pending'},]}"#, Some(&[false])),
            ("{plan}", None),
            ("{plan: [...done, {status: 'pending'}]}", None),
            ("{plan: [{status: 'completed'}].concat(more)}", None),
        ];
        for (text, right) in cases {
            assert_eq!(
                Script::new(text).as_arguments_of("update_plan").plan().as_deref(),
                right,
                "{text}"
            );
        }
    }

    #[test]
    fn no_source_is_too_broken_to_read() {
        let pieces = [
            "tools.a(", "\"", "'", "`", "\\", "//", "/*", "*/", "\n", "é", "plan:[", "{status:",
            "}", "]", "cmd:", ",",
        ];
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..3_000 {
            let text: String = (0..rng.usize(..12)).filter_map(|_| rng.choice(pieces)).collect();
            let source = Script::new(&text);
            let invocations = source.invocations();
            assert!(invocations.len() <= text.matches("tools.a(").count(), "{text}");
            for call in invocations {
                assert!(call.plan().is_none_or(|steps| steps.len() <= text.matches('{').count()));
                assert!(call.request().is_none_or(|request| request.len() < text.len()));
            }
        }
    }
}
