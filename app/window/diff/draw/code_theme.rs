//! The colours of a diff: tints behind lines and words, and the inks of syntax.

use eframe::egui::{Color32, Ui};

use crate::window::diff::syntax::Ink;
use crate::window::theme::{palette, rgb};

pub struct Tint {
    pub line: Color32,
    pub word: Color32,
}

pub struct CodePalette {
    pub added: Tint,
    pub deleted: Tint,
    /// Both sides of a collision, of which neither is the newer.
    pub colliding: Tint,
    /// Between hunks: quieter than a file's heading.
    pub pause: Color32,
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
    colliding: Tint { line: rgb(0xfdf4e1), word: rgb(0xf8dca4) },
    pause: rgb(0xf8fafc),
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
    colliding: Tint { line: rgb(0x261c07), word: rgb(0x4a360a) },
    pause: rgb(0x0e0e0e),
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

pub fn ink_colour(ui: &Ui, ink: Ink) -> Color32 {
    let code = code_palette(ui);
    match ink {
        Ink::Plain => palette(ui).text,
        Ink::Comment => code.comment,
        Ink::Keyword => code.keyword,
        Ink::Text => code.text,
        Ink::Constant => code.constant,
        Ink::Type => code.type_name,
        Ink::Function => code.function,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::theme::{self, tests::contrast};

    #[test]
    fn code_meets_wcag_on_every_tint() {
        for (code, base) in [(LIGHT, theme::LIGHT), (DARK, theme::DARK)] {
            let tints = [&code.added, &code.deleted, &code.colliding];
            let behind_lines = tints.map(|tint| tint.line).into_iter();
            let behind_lines = behind_lines.chain([base.surface, code.pause, base.selection]);
            let behind_words = tints.map(|tint| tint.word).into_iter();
            let behind_words = behind_words.chain([code.selected, code.found]);
            let CodePalette { comment, keyword, text, constant, type_name, function, .. } = code;
            for behind in behind_lines.clone().chain(behind_words) {
                for ink in [base.text, comment, keyword, text, constant, type_name, function] {
                    assert!(contrast(ink, behind) >= 4.5, "{ink:?} on {behind:?}");
                }
            }
            for behind in behind_lines {
                for ink in [base.muted, base.accent, base.success, base.error, base.warning] {
                    assert!(contrast(ink, behind) >= 4.5, "{ink:?} on {behind:?}");
                }
            }
        }
    }
}
