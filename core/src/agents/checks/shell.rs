//! Parses a Bash, PowerShell or cmd command line, as far as is needed to tell which programs it
//! runs, in which order, and where their output goes. Nothing is expanded or run.

use serde::{Deserialize, Serialize};

/// The character that replaces, in a parsed word, a `$` that the shell would expand. This tells it
/// from a quoted `$`.
pub(super) const EXPANSION: char = '\u{1}';
/// The length of the longest command that is parsed. No checks are found in a longer one.
const MAX_BYTES: usize = 1 << 20;
/// The deepest nesting that is parsed. A command that is nested more deeply holds no check.
const MAX_DEPTH: usize = 32;

/// The language of a command line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(in crate::agents) enum Dialect {
    Bash,
    PowerShell,
    Cmd,
}

/// Pipelines in the order in which they are written, each with its link to the one before.
pub(super) type List = Vec<(Link, Pipeline)>;

/// The operator that joins a pipeline to the one before it: `;`, `&&` or `||`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Link {
    /// `;` or a new line, so the pipeline runs whatever the status of the one before.
    Always,
    And,
    Or,
}

/// One command, or several that are joined by `|`.
#[derive(Default)]
pub(super) struct Pipeline {
    pub stages: Vec<Stage>,
    /// Whether the pipeline is sent to the background with `&`.
    pub is_detached: bool,
    pub is_negated: bool,
}

/// One command of a pipeline. A compound command, such as a loop, has only `nested` lists.
#[derive(Default)]
pub(super) struct Stage {
    /// The command's program and arguments, and any assignments before them, without their quotes.
    pub words: Vec<String>,
    pub nested: Vec<(Nesting, List)>,
    pub stdout_to: Option<String>,
    pub stderr: Stderr,
}

/// Where a command's standard error goes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Stderr {
    #[default]
    Unchanged,
    WithStdout,
    ToFile,
}

/// How the shell runs a list of commands that is nested inside another command.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Nesting {
    /// The list's output becomes part of a word, as with `$(…)`.
    Captured,
    Subshell,
    Block,
    /// The `then` branch of an `if`, which runs if the condition succeeded.
    Then,
    /// The `else` branch of an `if`, which runs if the condition failed.
    Else,
    /// The list may or may not run, as with an arm of a `case`.
    Maybe,
    Loop,
}

/// Parses a command line. Returns none if it is incomplete, too long or nested too deeply.
pub(super) fn parse(text: &str, dialect: Dialect) -> Option<List> {
    if text.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser { rest: text, dialect, depth: 0, here_documents: Vec::new() };
    let list = parser.list(&[])?;
    parser.rest.is_empty().then_some(list)
}

/// A recursive descent parser of one command line, which consumes `rest` as it goes.
struct Parser<'a> {
    rest: &'a str,
    dialect: Dialect,
    depth: usize,
    /// The delimiters of the here-documents that begin on the next line.
    here_documents: Vec<String>,
}

impl Parser<'_> {
    /// Reads pipelines up to the end, a closing bracket, or one of the keywords in `ends`.
    fn list(&mut self, ends: &[&str]) -> Option<List> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return None;
        }
        let (mut list, mut link) = (List::new(), Link::Always);
        loop {
            self.skip_blank_lines();
            let is_closed = self.rest.starts_with([')', '}']) || self.rest.starts_with(";;");
            if self.rest.is_empty() || is_closed || ends.iter().any(|end| self.is_at_keyword(end)) {
                break;
            }
            if self.eat(";") {
                continue;
            }
            let before = self.rest.len();
            let mut pipeline = self.pipeline()?;
            let next = if self.eat("&&") {
                Link::And
            } else if self.eat("||") {
                Link::Or
            } else {
                pipeline.is_detached = self.eat("&") && self.dialect != Dialect::Cmd;
                Link::Always
            };
            if self.rest.len() == before {
                return None;
            }
            list.push((std::mem::replace(&mut link, next), pipeline));
        }
        self.depth -= 1;
        Some(list)
    }

    fn pipeline(&mut self) -> Option<Pipeline> {
        let mut pipeline = Pipeline { is_negated: self.eat_keyword("!"), ..Pipeline::default() };
        loop {
            let mut stage = self.stage()?;
            let is_piped = !self.rest.starts_with("||") && self.eat("|");
            if is_piped && self.eat("&") {
                stage.stderr = Stderr::WithStdout;
            }
            pipeline.stages.push(stage);
            if !is_piped {
                return Some(pipeline);
            }
            self.skip_blank_lines();
        }
    }

    fn stage(&mut self) -> Option<Stage> {
        let mut stage = Stage::default();
        match self.dialect {
            Dialect::Bash => self.compound(&mut stage)?,
            // This is PowerShell's call operator, and not a request for the background.
            Dialect::PowerShell => _ = !self.rest.starts_with("&&") && self.eat("&"),
            Dialect::Cmd => {}
        }
        loop {
            self.skip_spaces();
            if self.redirection(&mut stage)? {
                continue;
            }
            let is_powershell = self.dialect == Dialect::PowerShell;
            match self.rest.chars().next() {
                None | Some('\n' | ';' | '&' | '|' | ')') => return Some(stage),
                Some('}') if is_powershell => return Some(stage),
                Some('{') if is_powershell => self.script_block(&mut stage)?,
                Some('(') if self.dialect == Dialect::Bash && self.eat("()") => {
                    // A function is only defined here, so its body runs nothing.
                    self.skip_blank_lines();
                    self.compound(&mut Stage::default())?;
                    return Some(Stage::default());
                }
                Some('(') => {
                    let is_group = stage.words.is_empty();
                    let nesting = if is_group { Nesting::Block } else { Nesting::Captured };
                    stage.nested.push((nesting, self.bracketed("(", ")")?));
                }
                Some(_) => {
                    let word = self.word(&mut stage.nested)?;
                    stage.words.push(word);
                }
            }
        }
    }

    /// Reads one of Bash's compound commands, if one begins here.
    fn compound(&mut self, stage: &mut Stage) -> Option<()> {
        if self.rest.starts_with("time (") || self.rest.starts_with("time {") {
            self.eat_keyword("time");
        }
        if self.rest.starts_with('(') {
            stage.nested.push((Nesting::Subshell, self.bracketed("(", ")")?));
        } else if self.is_at_keyword("{") {
            stage.nested.push((Nesting::Block, self.bracketed("{", "}")?));
        } else if self.eat_keyword("if") {
            self.conditional(stage)?;
        } else if ["for", "while", "until"].iter().any(|keyword| self.eat_keyword(keyword)) {
            let mut body = self.list(&["do"])?;
            self.eat_keyword("do").then_some(())?;
            body.extend(self.list(&["done"])?);
            self.eat_keyword("done").then_some(())?;
            stage.nested.push((Nesting::Loop, body));
        } else if self.eat_keyword("case") {
            while !self.eat_keyword("esac") {
                self.rest = self.rest.split_once(')')?.1;
                stage.nested.push((Nesting::Maybe, self.list(&["esac"])?));
                self.eat(";;");
                self.skip_blank_lines();
            }
        } else if self.eat_keyword("function") {
            self.rest = &self.rest[self.rest.find('{')?..];
            self.bracketed("{", "}")?;
        } else if self.eat_keyword("[[") {
            self.rest = self.rest.split_once("]]")?.1;
            stage.words.push("test".into());
        }
        Some(())
    }

    fn conditional(&mut self, stage: &mut Stage) -> Option<()> {
        let mut nestings = [Nesting::Block, Nesting::Then, Nesting::Else];
        loop {
            stage.nested.push((nestings[0], self.list(&["then"])?));
            self.eat_keyword("then").then_some(())?;
            stage.nested.push((nestings[1], self.list(&["elif", "else", "fi"])?));
            if !self.eat_keyword("elif") {
                break;
            }
            nestings = [Nesting::Maybe; 3];
        }
        if self.eat_keyword("else") {
            stage.nested.push((nestings[2], self.list(&["fi"])?));
        }
        self.eat_keyword("fi").then_some(())
    }

    /// Reads a PowerShell block. The word before it tells whether it is sure to run.
    fn script_block(&mut self, stage: &mut Stage) -> Option<()> {
        let list = self.bracketed("{", "}")?;
        let is = |word: Option<&String>, name: &str| {
            word.is_some_and(|word| word.eq_ignore_ascii_case(name))
        };
        let last = stage.words.last();
        if last.is_none() || is(last, "try") || is(last, "finally") {
            stage.nested.push((Nesting::Block, list));
        } else if !is(stage.words.first(), "function") {
            stage.nested.push((Nesting::Maybe, list));
        }
        Some(())
    }

    fn bracketed(&mut self, open: &str, close: &str) -> Option<List> {
        self.eat(open);
        let list = self.list(&[])?;
        self.eat(close).then_some(list)
    }

    /// Reads a redirection if one begins here, and returns whether one did.
    fn redirection(&mut self, stage: &mut Stage) -> Option<bool> {
        let after_stream = self.rest.strip_prefix(['0', '1', '2', '3', '&', '*']);
        let operator = after_stream.unwrap_or(self.rest);
        if !operator.starts_with(['<', '>']) {
            return Some(false);
        }
        let stream = self.rest.as_bytes()[0];
        let target = operator.trim_start_matches(['<', '>', '&', '|']);
        let operator = &operator[..operator.len() - target.len()];
        self.rest = target;
        if operator == "<<" {
            self.eat("-");
        }
        self.skip_spaces();
        if self.rest.starts_with('(') {
            stage.nested.push((Nesting::Captured, self.bracketed("(", ")")?));
            return Some(true);
        }
        let target = self.word(&mut stage.nested)?;
        let is_duplicate = operator.ends_with('&') && target.len() == 1;
        match stream {
            _ if operator == "<<" => self.here_documents.push(target),
            _ if operator.starts_with('<') => {}
            b'2' | b'*' if is_duplicate => stage.stderr = Stderr::WithStdout,
            _ if is_duplicate => {}
            b'2' => stage.stderr = Stderr::ToFile,
            b'&' | b'*' => {
                stage.stdout_to = Some(target);
                stage.stderr = Stderr::WithStdout;
            }
            _ => stage.stdout_to = Some(target),
        }
        Some(true)
    }

    /// Reads one word. Any commands that are substituted into it with `$(…)` are added to `nested`.
    fn word(&mut self, nested: &mut Vec<(Nesting, List)>) -> Option<String> {
        let (mut word, mut is_quoted) = (String::new(), false);
        let is_powershell = self.dialect == Dialect::PowerShell;
        for (open, close) in [("@'", "\n'@"), ("@\"", "\n\"@")] {
            if is_powershell && self.eat(open) {
                self.rest = self.rest.split_once(close)?.1;
                return Some(word);
            }
        }
        while let Some(next) = self.rest.chars().next() {
            let ends_word = next.is_ascii_whitespace()
                || matches!(next, ';' | '&' | '|' | '(' | ')' | '<' | '>')
                || (is_powershell && matches!(next, '{' | '}'));
            if ends_word && !is_quoted {
                break;
            }
            self.rest = &self.rest[next.len_utf8()..];
            match next {
                '"' => is_quoted = !is_quoted,
                '\'' if !is_quoted && self.dialect != Dialect::Cmd => {
                    let (text, rest) = self.rest.split_once('\'')?;
                    word += text;
                    self.rest = rest;
                }
                '$' if self.dialect != Dialect::Cmd => {
                    self.expansion(&mut word, is_quoted, nested)?;
                }
                '`' if self.dialect == Dialect::Bash => {
                    self.rest = self.rest.split_once('`')?.1;
                    word.push(EXPANSION);
                }
                _ if next == self.escape() => self.escaped(&mut word, is_quoted),
                _ => word.push(next),
            }
        }
        (!is_quoted).then_some(word)
    }

    /// Reads what follows a `$`.
    fn expansion(
        &mut self,
        word: &mut String,
        is_quoted: bool,
        nested: &mut Vec<(Nesting, List)>,
    ) -> Option<()> {
        let source = self.rest;
        if source.starts_with('(') {
            nested.push((Nesting::Captured, self.bracketed("(", ")")?));
        } else if source.starts_with('{') {
            self.rest = source.split_once('}')?.1;
        } else if !is_quoted && self.dialect == Dialect::Bash && self.eat("'") {
            // In `$'…'` a backslash can escape the quote.
            while !self.eat("'") {
                self.eat("\\");
                let next = self.rest.chars().next()?;
                self.rest = &self.rest[next.len_utf8()..];
                word.push(next);
            }
            return Some(());
        }
        word.push(EXPANSION);
        *word += &source[..source.len() - self.rest.len()];
        Some(())
    }

    /// Reads what follows the escape character.
    fn escaped(&mut self, word: &mut String, is_quoted: bool) {
        if self.eat("\n") || self.eat("\r\n") {
            return;
        }
        let Some(next) = self.rest.chars().next() else { return };
        if is_quoted && self.dialect == Dialect::Bash && !"$`\"\\".contains(next) {
            word.push('\\');
        }
        word.push(next);
        self.rest = &self.rest[next.len_utf8()..];
    }

    fn escape(&self) -> char {
        match self.dialect {
            Dialect::Bash => '\\',
            Dialect::PowerShell => '`',
            Dialect::Cmd => '^',
        }
    }

    /// Skips spaces, continued lines and a comment, up to the end of the line.
    fn skip_spaces(&mut self) {
        loop {
            self.rest = self.rest.trim_start_matches([' ', '\t', '\r', '\x0c']);
            let escaped = self.rest.strip_prefix(self.escape()).unwrap_or_default();
            if let Some(rest) = escaped.strip_prefix('\n').or(escaped.strip_prefix("\r\n")) {
                self.rest = rest;
            } else if self.dialect == Dialect::PowerShell && self.rest.starts_with("<#") {
                self.rest = self.rest.split_once("#>").map_or("", |(_, rest)| rest);
            } else {
                break;
            }
        }
        if self.rest.starts_with('#') {
            self.rest = &self.rest[self.rest.find('\n').unwrap_or(self.rest.len())..];
        }
    }

    /// Skips to the next command, past any here-documents.
    fn skip_blank_lines(&mut self) {
        self.skip_spaces();
        while self.eat("\n") {
            for delimiter in std::mem::take(&mut self.here_documents) {
                while !self.rest.is_empty() {
                    let (line, rest) = self.rest.split_once('\n').unwrap_or((self.rest, ""));
                    self.rest = rest;
                    if line.trim_start_matches('\t').trim_end_matches('\r') == delimiter {
                        break;
                    }
                }
            }
            self.skip_spaces();
        }
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    fn is_at_keyword(&self, keyword: &str) -> bool {
        self.rest.strip_prefix(keyword).is_some_and(|rest| {
            rest.bytes().next().is_none_or(|next| b" \t\r\n;&|()<>".contains(&next))
        })
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let is_there = self.is_at_keyword(keyword) && self.eat(keyword);
        if is_there {
            self.skip_spaces();
        }
        is_there
    }
}
