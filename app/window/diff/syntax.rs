//! Picks a file's grammar, and sorts its tokens into the few kinds that have a colour.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, OnceLock, Weak};

use crossbeam_channel::{Receiver, Sender};
use repobs_core::FileText;
use two_face::re_exports::syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet,
};

/// The length of the longest line that is highlighted. Grammars are very slow on minified code.
const MAX_LINE_BYTES: usize = 2_000;
const BATCH_LINES: usize = 64;
/// The most batches of lines that are parsed to reach a wanted line. If the line is further on,
/// parsing restarts near it to save time, and may then miss that it is inside a long comment or
/// string.
const MAX_BATCHES_TO_CATCH_UP: usize = 64;

/// A class of token that has its own syntax colour. `Text` is a string literal or raw markup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    Plain,
    Comment,
    Keyword,
    Text,
    Constant,
    Type,
    Function,
}

/// The tokens of one line: the byte at which each begins, and its kind.
pub type Tokens = Vec<(usize, TokenKind)>;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// Maps a grammar's scopes to token kinds. The first entry that matches a scope is used.
static SCOPES: LazyLock<Vec<(Scope, TokenKind)>> = LazyLock::new(|| {
    let names = [
        (TokenKind::Comment, "comment markup.quote"),
        (
            TokenKind::Keyword,
            "keyword.operator.word keyword.operator.new keyword.operator.expression",
        ),
        (TokenKind::Plain, "keyword.operator meta.template.expression meta.interpolation"),
        (
            TokenKind::Keyword,
            "keyword storage variable.language markup.heading entity.name.section",
        ),
        (TokenKind::Text, "string markup.raw"),
        (
            TokenKind::Constant,
            "constant support.constant entity.name.constant markup.underline.link",
        ),
        (
            TokenKind::Function,
            "entity.name.function variable.function support.function support.macro",
        ),
        (TokenKind::Function, "entity.other.attribute-name"),
        (TokenKind::Type, "entity.name entity.other.inherited-class support.type support.class"),
    ];
    let each = names.into_iter().flat_map(|(kind, names)| names.split(' ').map(move |n| (n, kind)));
    each.filter_map(|(name, kind)| Some((Scope::new(name).ok()?, kind))).collect()
});

fn grammar_of(path: &str, first_line: &str) -> Option<&'static SyntaxReference> {
    let name = path.rsplit('/').next()?;
    let extension = name.rsplit('.').next()?.to_ascii_lowercase();
    let extension = match extension.as_str() {
        "mjs" | "cjs" => "js",
        "jsx" => "tsx",
        "h" => "cpp",
        "csproj" | "fsproj" | "vcxproj" | "props" | "targets" | "xaml" | "resx" | "slnx" => "xml",
        "cshtml" | "razor" => "html",
        other => other,
    };
    let named = [name, extension].into_iter().find_map(|it| GRAMMARS.find_syntax_by_extension(it));
    named.or_else(|| GRAMMARS.find_syntax_by_first_line(first_line))
}

/// A syntax parser, which must be given a file's lines in order.
pub struct Parser {
    state: ParseState,
    scopes: ScopeStack,
}

impl Parser {
    pub fn new(path: &str, first_line: &str) -> Self {
        let first_line = &first_line[..first_line.floor_char_boundary(MAX_LINE_BYTES)];
        let grammar = grammar_of(path, first_line);
        let grammar = grammar.unwrap_or_else(|| GRAMMARS.find_syntax_plain_text());
        Self { state: ParseState::new(grammar), scopes: ScopeStack::new() }
    }

    /// Parses the next line into tokens. A line that the grammar cannot parse is left uncoloured.
    pub fn tokens(&mut self, line: &str) -> Tokens {
        let mut tokens = Tokens::new();
        if line.len() > MAX_LINE_BYTES {
            return tokens;
        }
        let text = line.trim_start_matches('\u{feff}');
        let Ok(steps) = self.state.parse_line(&format!("{text}\n"), &GRAMMARS) else {
            return tokens;
        };
        tokens.push((0, self.kind()));
        for (byte, step) in steps {
            if self.scopes.apply(&step).is_err() {
                break;
            }
            let (byte, kind) = (byte + line.len() - text.len(), self.kind());
            tokens.pop_if(|(start, _)| *start == byte);
            if tokens.last().is_none_or(|(_, last)| *last != kind) {
                tokens.push((byte, kind));
            }
        }
        tokens
    }

    fn kind(&self) -> TokenKind {
        let kind_of = |scope: &Scope| SCOPES.iter().find(|(kind, _)| kind.is_prefix_of(*scope));
        self.scopes
            .as_slice()
            .iter()
            .rev()
            .find_map(kind_of)
            .map_or(TokenKind::Plain, |(_, kind)| *kind)
    }
}

pub fn token_kind_at(tokens: &[(usize, TokenKind)], byte: usize) -> TokenKind {
    tokens[..tokens.partition_point(|(start, _)| *start <= byte)]
        .last()
        .map_or(TokenKind::Plain, |it| it.1)
}

/// The syntax colours of one version of a file, which a background thread fills in on request.
pub struct Highlights {
    path: String,
    text: Arc<FileText>,
    batches: Vec<Batch>,
}

/// The tokens of `BATCH_LINES` consecutive lines, which are asked for and parsed together.
#[derive(Default)]
struct Batch {
    is_wanted: AtomicBool,
    lines: OnceLock<Vec<Tokens>>,
}

type HighlightRequest = (Weak<Highlights>, usize);

static REQUESTS: LazyLock<Sender<HighlightRequest>> = LazyLock::new(|| {
    let (sender, requests) = crossbeam_channel::unbounded();
    if let Err(error) =
        std::thread::Builder::new().name("syntax".into()).spawn(move || work(&requests))
    {
        log::warn!("code stays uncoloured: {error}");
    }
    sender
});

impl Highlights {
    pub fn new(path: &str, text: Arc<FileText>) -> Arc<Self> {
        let batches = (0..text.line_count().div_ceil(BATCH_LINES)).map(|_| Batch::default());
        Arc::new(Self { path: path.into(), batches: batches.collect(), text })
    }

    pub fn known(&self, line: usize) -> Option<&[(usize, TokenKind)]> {
        let lines = self.batches.get(line / BATCH_LINES)?.lines.get()?;
        Some(lines.get(line % BATCH_LINES).map_or(&[], Vec::as_slice))
    }

    /// Asks for a line's colours without waiting. Returns true if they are not ready yet.
    pub fn want(self: &Arc<Self>, line: usize) -> bool {
        let number = line / BATCH_LINES;
        let Some(batch) = self.batches.get(number) else { return false };
        if !batch.is_wanted.swap(true, Ordering::Relaxed)
            && REQUESTS.send((Arc::downgrade(self), number)).is_err()
        {
            batch.lines.get_or_init(Vec::new);
        }
        batch.lines.get().is_none()
    }
}

/// How far a text has been parsed.
struct Progress {
    of: Weak<Highlights>,
    next_batch: usize,
    parser: Parser,
}

fn work(requests: &Receiver<HighlightRequest>) {
    let (mut waiting, mut begun) = (Vec::new(), Vec::<Progress>::new());
    // The newest first, as the user may have scrolled past the others.
    while let Some((of, batch)) = waiting.pop().or_else(|| requests.recv().ok()) {
        begun.retain(|progress| progress.of.strong_count() > 0);
        if let Some(colours) = of.upgrade().filter(|it| it.batches[batch].lines.get().is_none()) {
            let own = begun.iter().position(|progress| progress.of.ptr_eq(&of));
            let own = own.map(|index| begun.swap_remove(index));
            begun.extend(catch_unwind(AssertUnwindSafe(|| highlight(&colours, batch, own))));
            colours.batches[batch].lines.get_or_init(Vec::new);
        }
        waiting.extend(requests.try_iter());
    }
}

fn highlight(colours: &Arc<Highlights>, wanted: usize, begun: Option<Progress>) -> Progress {
    let Highlights { path, text, batches } = &**colours;
    let within_reach = wanted.saturating_sub(MAX_BATCHES_TO_CATCH_UP)..=wanted;
    let mut progress = match begun {
        Some(progress) if within_reach.contains(&progress.next_batch) => progress,
        _ => Progress {
            of: Arc::downgrade(colours),
            next_batch: if within_reach.contains(&0) { 0 } else { wanted - 1 },
            parser: Parser::new(path, &text.line(0)),
        },
    };
    while progress.next_batch <= wanted {
        let lines = (progress.next_batch * BATCH_LINES..text.line_count()).take(BATCH_LINES);
        let tokens = lines.map(|line| progress.parser.tokens(&text.line(line))).collect();
        batches[progress.next_batch].lines.get_or_init(|| tokens);
        progress.next_batch += 1;
    }
    progress
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_languages_are_coloured() {
        for (path, line, word, kind) in [
            ("src/Cart.cs", "\u{feff}using System;", "using", TokenKind::Keyword),
            ("Build.PS1", "if ($x) { Write-Host 'hi' }", "hi", TokenKind::Text),
            ("a.rs", "fn main() {} // why", "why", TokenKind::Comment),
            ("a.py", "def total(): pass", "total", TokenKind::Function),
            ("a.go", "var x = 42", "42", TokenKind::Constant),
            ("App.csproj", "<Project>", "Project", TokenKind::Type),
            ("bin/run", "#!/bin/bash", "bash", TokenKind::Comment),
            ("notes.unknown", "fn main() {}", "fn", TokenKind::Plain),
        ] {
            let tokens = Parser::new(path, line).tokens(line);
            assert_eq!(token_kind_at(&tokens, line.find(word).unwrap()), kind, "{path}");
        }
        for name in ["a.ts", "a.jsx", "a.java", "a.cpp", "a.yml", "a.toml", "a.sql", "Dockerfile"] {
            assert!(grammar_of(name, "").is_some(), "{name}");
        }
    }
}
