//! Picks a file's grammar, and sorts its tokens into the few kinds that have a colour.

use std::sync::LazyLock;

use two_face::re_exports::syntect::parsing::{
    ParseState, Scope, ScopeStack, SyntaxReference, SyntaxSet,
};

/// Grammars take very long over minified code.
const LONGEST_LINE: usize = 2_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ink {
    Plain,
    Comment,
    Keyword,
    Text,
    Constant,
    Type,
    Function,
}

/// The byte at which each ink of a line begins.
pub type Inks = Vec<(usize, Ink)>;

static GRAMMARS: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// The first that fits a scope wins.
static SCOPES: LazyLock<Vec<(Scope, Ink)>> = LazyLock::new(|| {
    let names = [
        (Ink::Comment, "comment markup.quote"),
        (Ink::Keyword, "keyword.operator.word keyword.operator.new keyword.operator.expression"),
        (Ink::Plain, "keyword.operator meta.template.expression meta.interpolation"),
        (Ink::Keyword, "keyword storage variable.language markup.heading entity.name.section"),
        (Ink::Text, "string markup.raw"),
        (Ink::Constant, "constant support.constant entity.name.constant markup.underline.link"),
        (Ink::Function, "entity.name.function variable.function support.function support.macro"),
        (Ink::Function, "entity.other.attribute-name"),
        (Ink::Type, "entity.name entity.other.inherited-class support.type support.class"),
    ];
    let each = names.into_iter().flat_map(|(ink, names)| names.split(' ').map(move |n| (n, ink)));
    each.filter_map(|(name, ink)| Some((Scope::new(name).ok()?, ink))).collect()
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

/// Takes a file's lines in order.
pub struct Parser {
    state: ParseState,
    scopes: ScopeStack,
}

impl Parser {
    pub fn new(path: &str, first_line: &str) -> Self {
        let first_line = &first_line[..first_line.floor_char_boundary(LONGEST_LINE)];
        let grammar = grammar_of(path, first_line);
        let grammar = grammar.unwrap_or_else(|| GRAMMARS.find_syntax_plain_text());
        Self { state: ParseState::new(grammar), scopes: ScopeStack::new() }
    }

    /// A line that the grammar cannot take is plain.
    pub fn inks(&mut self, line: &str) -> Inks {
        let mut inks = Inks::new();
        if line.len() > LONGEST_LINE {
            return inks;
        }
        let text = line.trim_start_matches('\u{feff}');
        let Ok(steps) = self.state.parse_line(&format!("{text}\n"), &GRAMMARS) else { return inks };
        inks.push((0, self.ink()));
        for (byte, step) in steps {
            if self.scopes.apply(&step).is_err() {
                break;
            }
            let (byte, ink) = (byte + line.len() - text.len(), self.ink());
            inks.pop_if(|(start, _)| *start == byte);
            if inks.last().is_none_or(|(_, last)| *last != ink) {
                inks.push((byte, ink));
            }
        }
        inks
    }

    fn ink(&self) -> Ink {
        let ink_of = |scope: &Scope| SCOPES.iter().find(|(kind, _)| kind.is_prefix_of(*scope));
        self.scopes.as_slice().iter().rev().find_map(ink_of).map_or(Ink::Plain, |(_, ink)| *ink)
    }
}

pub fn ink_at(inks: &[(usize, Ink)], byte: usize) -> Ink {
    inks[..inks.partition_point(|(start, _)| *start <= byte)].last().map_or(Ink::Plain, |it| it.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_languages_are_coloured() {
        for (path, line, word, ink) in [
            ("src/Cart.cs", "\u{feff}using System;", "using", Ink::Keyword),
            ("Build.PS1", "if ($x) { Write-Host 'hi' }", "hi", Ink::Text),
            ("a.rs", "fn main() {} // why", "why", Ink::Comment),
            ("a.py", "def total(): pass", "total", Ink::Function),
            ("a.go", "var x = 42", "42", Ink::Constant),
            ("App.csproj", "<Project>", "Project", Ink::Type),
            ("bin/run", "#!/bin/bash", "bash", Ink::Comment),
            ("notes.unknown", "fn main() {}", "fn", Ink::Plain),
        ] {
            let inks = Parser::new(path, line).inks(line);
            assert_eq!(ink_at(&inks, line.find(word).unwrap()), ink, "{path}");
        }
        for name in ["a.ts", "a.jsx", "a.java", "a.cpp", "a.yml", "a.toml", "a.sql", "Dockerfile"] {
            assert!(grammar_of(name, "").is_some(), "{name}");
        }
    }
}
