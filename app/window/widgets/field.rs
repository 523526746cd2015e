//! A text field over text that the model owns.

use eframe::egui::{
    Align2, Color32, Frame, Id, Key, Margin, Rect, Response, RichText, Stroke, StrokeKind,
    TextEdit, Ui, vec2,
};

use crate::window::theme::{CONTROL, Font, palette};

/// A builder for a text field. The caller owns the text, and is told of any change to it.
pub struct Field<'a> {
    id: Id,
    name: &'a str,
    text: &'a str,
    hint: &'a str,
    width: f32,
    lines: Option<usize>,
    is_bare: bool,
    color: Option<Color32>,
}

/// What happened to a text field in one frame: its new text, if any, and whether Enter was pressed.
pub struct Typed {
    pub response: Response,
    pub changed_to: Option<String>,
    pub is_submitted: bool,
}

impl<'a> Field<'a> {
    pub fn new(id: Id, name: &'a str, text: &'a str) -> Self {
        Self {
            id,
            name,
            text,
            hint: "",
            width: f32::INFINITY,
            lines: None,
            is_bare: false,
            color: None,
        }
    }

    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    pub fn lines(self, lines: usize) -> Self {
        Self { lines: Some(lines), ..self }
    }

    /// Makes the field wrap long text, and hides its outline unless it is hovered or focused.
    pub fn bare(self, color: Color32) -> Self {
        Self { is_bare: true, color: Some(color), ..self }
    }

    pub fn show(self, ui: &mut Ui) -> Typed {
        let (palette, mut text) = (palette(ui), self.text.to_owned());
        let edit = match self.lines {
            Some(lines) => TextEdit::multiline(&mut text).desired_rows(lines),
            None if self.is_bare => TextEdit::multiline(&mut text)
                .desired_rows(1)
                .return_key(None)
                .align(Align2::LEFT_CENTER),
            None => TextEdit::singleline(&mut text).align(Align2::LEFT_CENTER),
        };
        let fill = if self.is_bare { Color32::TRANSPARENT } else { palette.surface };
        let margin = Margin::symmetric(6, if self.lines.is_some() { 5 } else { 3 });
        let width = self.width.min(ui.available_width());
        let edit = edit
            .id(self.id)
            .font(Font::Body.id())
            .text_color(self.color.unwrap_or(palette.text))
            .hint_text(RichText::new(self.hint).color(palette.muted))
            .frame(Frame::NONE.fill(fill).inner_margin(margin))
            .desired_width(width)
            .min_size(vec2(width, CONTROL));
        let response = ui.add(edit).accessible_name(self.name);
        let edge = if response.has_focus() {
            Stroke::new(2.0, palette.accent)
        } else if self.is_bare && !response.hovered() {
            Stroke::NONE
        } else {
            palette.rule()
        };
        ui.painter().rect_stroke(response.rect, 0.0, edge, StrokeKind::Inside);
        // Only the bottom edge has full contrast, so that the outline does not outshine the text.
        if edge == palette.rule() {
            let Rect { min, max } = response.rect;
            ui.painter().hline(min.x..=max.x, max.y - 0.5, Stroke::new(1.0, palette.edge));
        }
        if response.gained_focus() {
            response.scroll_to_me(None);
        }
        let is_submitted = response.lost_focus()
            && ui.input_mut(|input| input.consume_key(Default::default(), Key::Enter));
        Typed { changed_to: (text != self.text).then_some(text), is_submitted, response }
    }
}
