//! The table of languages whose rules for white space are known. In any other language, no change
//! counts as mere formatting.

/// The rules of one language that tell where white space has a meaning.
#[derive(Clone, Copy)]
pub(super) struct Language {
    /// The language's file extensions, separated by spaces.
    extensions: &'static str,
    pub line_breaks: LineBreaks,
    /// Whether a space beside punctuation can change the meaning, as in a shell command.
    pub spaces_matter: bool,
    /// What starts a comment that runs to the end of its line.
    pub line_comments: &'static [&'static str],
    pub has_block_comments: bool,
    /// The kinds of string literal. They are tried in order, so `"""` must come before `"`.
    pub strings: &'static [Quotes],
    /// Whether `'` can also start a lifetime, as in Rust. It then starts a literal only when it
    /// quotes one character.
    pub has_lifetimes: bool,
    /// Whether `/` can start a regular expression.
    pub has_regexes: bool,
    /// Whether a line that starts with `#` is an instruction to the compiler.
    pub has_directives: bool,
    /// The markers, such as the start of a here-document, after which a file cannot be parsed. The
    /// rest of the file then counts as one literal.
    pub unknown_after: &'static [&'static str],
}

/// Where a line may be broken without a change in meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LineBreaks {
    Anywhere,
    /// A line may be broken only between brackets, as in Python. Outside brackets, indentation has
    /// meaning too.
    InBrackets,
    /// A line may be broken only where a statement cannot end: after an operator or an opening
    /// bracket, or before one of these characters.
    WhereUnfinished(&'static [u8]),
    Nowhere,
}

/// One kind of string literal.
#[derive(Clone, Copy)]
pub(super) struct Quotes {
    pub open: &'static str,
    pub close: &'static str,
    pub has_escapes: bool,
    pub spans_lines: bool,
    /// The markers, such as `${`, that start an interpolated expression, which may hold strings of
    /// its own. Each marker must end in an opening bracket.
    pub interpolations: &'static [&'static str],
}

const fn quotes(mark: &'static str) -> Quotes {
    Quotes { open: mark, close: mark, has_escapes: true, spans_lines: false, interpolations: &[] }
}

const fn long(mark: &'static str) -> Quotes {
    Quotes { spans_lines: true, ..quotes(mark) }
}

const fn raw(open: &'static str, close: &'static str) -> Quotes {
    Quotes { close, has_escapes: false, ..long(open) }
}

const DOUBLE: Quotes = quotes("\"");
const SINGLE: Quotes = quotes("'");
const TRIPLE: &str = "\"\"\"";

const C_LIKE: Language = Language {
    extensions: "",
    line_breaks: LineBreaks::Anywhere,
    spaces_matter: false,
    line_comments: &["//"],
    has_block_comments: true,
    strings: &[DOUBLE, SINGLE],
    has_lifetimes: false,
    has_regexes: false,
    has_directives: false,
    unknown_after: &[],
};

const SCRIPT: Language = Language {
    line_breaks: LineBreaks::Nowhere,
    spaces_matter: true,
    line_comments: &["#"],
    has_block_comments: false,
    ..C_LIKE
};

const JAVASCRIPT: Language = Language {
    extensions: "js mjs cjs ts mts cts jsx tsx",
    line_breaks: LineBreaks::WhereUnfinished(b")]}.,?:;&|"),
    strings: &[DOUBLE, SINGLE, Quotes { interpolations: &["${"], ..long("`") }],
    has_regexes: true,
    ..C_LIKE
};

const LANGUAGES: &[Language] = &[
    Language {
        extensions: "rs",
        strings: &[
            raw("r###\"", "\"###"),
            raw("r##\"", "\"##"),
            raw("r#\"", "\"#"),
            raw("r\"", "\""),
            long("\""),
            SINGLE,
        ],
        has_lifetimes: true,
        unknown_after: &["r####"],
        ..C_LIKE
    },
    Language {
        extensions: "c h cc cpp cxx hh hpp m mm",
        has_directives: true,
        unknown_after: &["R\""],
        ..C_LIKE
    },
    Language {
        extensions: "cs",
        strings: &[
            raw(TRIPLE, TRIPLE),
            Quotes { interpolations: &["{"], ..raw("@$\"", "\"") },
            Quotes { interpolations: &["{"], ..raw("@\"", "\"") },
            Quotes { interpolations: &["{"], ..DOUBLE },
            SINGLE,
        ],
        has_directives: true,
        unknown_after: &["\"\"\"\""],
        ..C_LIKE
    },
    Language { extensions: "java", strings: &[long(TRIPLE), DOUBLE, SINGLE], ..C_LIKE },
    Language { extensions: "json jsonc proto", ..C_LIKE },
    Language { extensions: "css scss less", spaces_matter: true, ..C_LIKE },
    JAVASCRIPT,
    Language {
        extensions: "go",
        line_breaks: LineBreaks::WhereUnfinished(b"}"),
        strings: &[DOUBLE, SINGLE, raw("`", "`")],
        ..C_LIKE
    },
    Language {
        extensions: "kt kts",
        line_breaks: LineBreaks::WhereUnfinished(b")]}.,"),
        strings: &[
            Quotes { interpolations: &["${"], ..raw(TRIPLE, TRIPLE) },
            Quotes { interpolations: &["${"], ..DOUBLE },
            SINGLE,
        ],
        ..C_LIKE
    },
    Language {
        extensions: "py pyi",
        line_breaks: LineBreaks::InBrackets,
        spaces_matter: false,
        strings: &[
            long(TRIPLE),
            long("'''"),
            Quotes { interpolations: &["{"], ..DOUBLE },
            Quotes { interpolations: &["{"], ..SINGLE },
        ],
        ..SCRIPT
    },
    Language {
        extensions: "toml",
        spaces_matter: false,
        strings: &[long(TRIPLE), raw("'''", "'''"), DOUBLE, raw("'", "'")],
        ..SCRIPT
    },
    Language {
        extensions: "sh bash zsh",
        // A `#` inside a word starts no comment, so comments are found by their place.
        line_comments: &[" #", "\t#", "\n#"],
        strings: &[Quotes { interpolations: &["$(", "${"], ..long("\"") }, raw("'", "'")],
        unknown_after: &["<<", "$'", "\\\"", "\\'"],
        ..SCRIPT
    },
];

/// The rules for JavaScript that contains JSX markup, in which any space or line break may be
/// rendered.
const JSX: Language =
    Language { line_breaks: LineBreaks::Nowhere, spaces_matter: true, ..JAVASCRIPT };

pub(super) fn language_of(path: &str, text: &[u8]) -> Option<&'static Language> {
    let extension = extension(path);
    let language =
        LANGUAGES.iter().find(|it| it.extensions.split(' ').any(|it| it == extension))?;
    let has_markup = || [b"</", b"/>"].iter().any(|it| memchr::memmem::find(text, *it).is_some());
    Some(if language.has_regexes && !extension.ends_with("ts") && has_markup() {
        &JSX
    } else {
        language
    })
}

/// Whether changing a line's indentation may change what the file means. This is true for any file
/// whose language is not known.
pub(super) fn has_meaningful_indentation(path: &str) -> bool {
    language_of(path, b"").is_none_or(|language| language.line_breaks == LineBreaks::InBrackets)
}

fn extension(path: &str) -> String {
    path.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase()
}
