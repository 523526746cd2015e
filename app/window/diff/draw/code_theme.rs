//! The colours of a diff: the backgrounds of changed lines and words, and the syntax colours.

use eframe::egui::{Color32, Ui};

use crate::window::diff::syntax::TokenKind;
use crate::window::theme::{palette, rgb};

/// The background colours for one kind of changed line, and for the changed words in it.
pub struct Tint {
    pub line: Color32,
    pub word: Color32,
}

/// The diff's background and syntax colours in one theme.
pub struct CodePalette {
    pub added: Tint,
    pub deleted: Tint,
    /// The tint of our side of a conflict. Neither side is the newer, so the two are not red and
    /// green.
    pub ours: Tint,
    pub theirs: Tint,
    /// The background of the row between two hunks, which is fainter than a file's heading.
    pub gap: Color32,
    pub selected: Color32,
    pub found: Color32,
    pub comment: Color32,
    keyword: Color32,
    text: Color32,
    constant: Color32,
    type_name: Color32,
    function: Color32,
}

const LIGHT: CodePalette = CodePalette {
    added: Tint { line: rgb(0xe9f8ec), word: rgb(0xbdebc6) },
    deleted: Tint { line: rgb(0xfdeeee), word: rgb(0xfbd0cf) },
    theirs: Tint { line: rgb(0xecf4fd), word: rgb(0xcfe3fa) },
    ours: Tint { line: rgb(0xfdf4e1), word: rgb(0xf8dca4) },
    gap: rgb(0xf8fafc),
    selected: rgb(0xc9dff8),
    found: rgb(0xfbe27c),
    comment: rgb(0x535e6b),
    keyword: rgb(0x8a2a9e),
    text: rgb(0x0b5f4a),
    constant: rgb(0x8f3f00),
    type_name: rgb(0x0f569f),
    function: rgb(0x4b3fb5),
};

const DARK: CodePalette = CodePalette {
    added: Tint { line: rgb(0x0a2112), word: rgb(0x14451f) },
    deleted: Tint { line: rgb(0x2b0f11), word: rgb(0x611d20) },
    theirs: Tint { line: rgb(0x0b1c30), word: rgb(0x16375c) },
    ours: Tint { line: rgb(0x261c07), word: rgb(0x4a360a) },
    gap: rgb(0x0e0e0e),
    selected: rgb(0x173a63),
    found: rgb(0x4a3b00),
    comment: rgb(0xadadad),
    keyword: rgb(0xd9a3f5),
    text: rgb(0x93d9b8),
    constant: rgb(0xf5b97a),
    type_name: rgb(0x7cc4ff),
    function: rgb(0xb9bcff),
};

pub fn code_palette(ui: &Ui) -> &'static CodePalette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

pub fn token_color(ui: &Ui, kind: TokenKind) -> Color32 {
    let code = code_palette(ui);
    match kind {
        TokenKind::Plain => palette(ui).text,
        TokenKind::Comment => code.comment,
        TokenKind::Keyword => code.keyword,
        TokenKind::Text => code.text,
        TokenKind::Constant => code.constant,
        TokenKind::Type => code.type_name,
        TokenKind::Function => code.function,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::theme::{self, tests::contrast};

    #[test]
    fn the_sides_of_a_conflict_differ_in_colour() {
        for code in [LIGHT, DARK] {
            assert_ne!(code.ours.line, code.theirs.line);
        }
    }

    #[test]
    fn code_meets_wcag_on_every_tint() {
        for (code, base) in [(LIGHT, theme::LIGHT), (DARK, theme::DARK)] {
            let tints = [&code.added, &code.deleted, &code.ours, &code.theirs];
            let behind_lines = tints.map(|tint| tint.line).into_iter();
            let behind_lines = behind_lines.chain([base.surface, code.gap, base.selection]);
            let behind_words = tints.map(|tint| tint.word).into_iter();
            let behind_words = behind_words.chain([code.selected, code.found]);
            let CodePalette { comment, keyword, text, constant, type_name, function, .. } = code;
            for behind in behind_lines.clone().chain(behind_words) {
                for kind in [base.text, comment, keyword, text, constant, type_name, function] {
                    assert!(contrast(kind, behind) >= 4.5, "{kind:?} on {behind:?}");
                }
            }
            for behind in behind_lines {
                for kind in [base.muted, base.accent, base.success, base.error, base.warning] {
                    assert!(contrast(kind, behind) >= 4.5, "{kind:?} on {behind:?}");
                }
            }
        }
    }
}
