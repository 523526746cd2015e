//! Buttons, and the choices that are made of them.

use eframe::egui::{
    Color32, Id, Pos2, Rect, Response, Role, Sense, Stroke, StrokeKind, Ui, WidgetInfo, pos2, vec2,
};
use lucide_icons::Icon;

use super::text::Line;
use super::{focus, glyph};
use crate::window::dialogs::state::Dialog;
use crate::window::shell::action::{Action, Command, Shortcut};
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};

const GAP: f32 = 6.0;

/// How a button looks: outlined, filled as the main action, without an outline, or as a tinted tag.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ButtonStyle {
    Outlined,
    Primary,
    Quiet,
    Chip,
}

/// A builder for a button with text or icons, an accessible name and a tooltip.
pub struct Button<'a> {
    /// The button's accessible name, by which screen readers and tests find it.
    name: &'a str,
    text: &'a str,
    leading: Option<Icon>,
    trailing: Option<Icon>,
    key: Option<Shortcut>,
    style: ButtonStyle,
    color: Option<Color32>,
    is_on: Option<bool>,
    role: Role,
    sense: Sense,
    width: Option<f32>,
    /// The reason why the button is disabled, or none if it is enabled.
    why_not: Option<&'a str>,
    has_tooltip: bool,
}

impl<'a> Button<'a> {
    pub fn new(text: &'a str) -> Self {
        let (role, sense, style) = (Role::Button, Sense::click(), ButtonStyle::Outlined);
        Self {
            name: text,
            text,
            leading: None,
            trailing: None,
            key: None,
            style,
            color: None,
            is_on: None,
            role,
            sense,
            width: None,
            why_not: None,
            has_tooltip: true,
        }
    }

    pub fn icon(icon: Icon, name: &'a str) -> Self {
        Self { text: "", leading: Some(icon), style: ButtonStyle::Quiet, ..Self::new(name) }
    }

    pub fn named(self, name: &'a str) -> Self {
        Self { name, ..self }
    }

    pub fn leading(self, icon: Icon) -> Self {
        Self { leading: Some(icon), ..self }
    }

    pub fn trailing(self, icon: Icon) -> Self {
        Self { trailing: Some(icon), ..self }
    }

    /// Sets the shortcut that the tooltip shows.
    pub fn key(self, key: impl Into<Option<Shortcut>>) -> Self {
        Self { key: key.into(), ..self }
    }

    pub fn primary(self) -> Self {
        Self { style: ButtonStyle::Primary, ..self }
    }

    pub fn quiet(self) -> Self {
        Self { style: ButtonStyle::Quiet, ..self }
    }

    pub fn chip(self) -> Self {
        Self { style: ButtonStyle::Chip, ..self }
    }

    pub fn color(self, color: Color32) -> Self {
        Self { color: Some(color), ..self }
    }

    pub fn on(self, is_on: bool) -> Self {
        Self { is_on: Some(is_on), ..self }
    }

    pub fn radio(self, is_on: bool) -> Self {
        Self { role: Role::RadioButton, ..self.on(is_on) }
    }

    /// Makes the button a switch whose icon shows its state, so that it needs no filled background.
    pub fn checked(self, is_on: bool) -> Self {
        Self { role: Role::CheckBox, ..self.on(is_on) }
    }

    /// Takes the button out of the tab order, for a row's button that the keyboard reaches through
    /// the row.
    pub fn without_tab_stop(self) -> Self {
        Self { sense: Sense::CLICK, ..self }
    }

    pub fn width(self, width: f32) -> Self {
        Self { width: Some(width), ..self }
    }

    /// Disables the button if there is a reason, which its tooltip then gives.
    pub fn disabled(self, why_not: Option<&'a str>) -> Self {
        Self { why_not, sense: if why_not.is_some() { Sense::hover() } else { self.sense }, ..self }
    }

    /// Turns the tooltip off, for a button whose longer name would say nothing new.
    pub fn without_tooltip(self) -> Self {
        Self { has_tooltip: false, ..self }
    }

    pub fn name(&self) -> &'a str {
        self.name
    }

    pub fn natural_width(&self, ui: &Ui) -> f32 {
        let icons =
            [self.leading, self.trailing].iter().flatten().count() as f32 * (glyph::SIZE + 2.0);
        if self.text.is_empty() {
            CONTROL
        } else {
            Line::new(self.text, Font::Small, Color32::PLACEHOLDER).width(ui).ceil() + icons + 16.0
        }
    }

    pub fn show(self, ui: &mut Ui) -> Response {
        let width = self.width.unwrap_or_else(|| self.natural_width(ui).min(ui.max_rect().width()));
        let (id, rect) = ui.allocate_space(vec2(width, CONTROL));
        self.show_at(ui, rect, id)
    }

    pub fn show_at(self, ui: &Ui, rect: Rect, id: Id) -> Response {
        let (response, palette) = (ui.interact(rect, id, self.sense), palette(ui));
        response.widget_info(|| match self.is_on {
            Some(is_on) => {
                WidgetInfo::selected(self.role, self.why_not.is_none(), is_on, self.name)
            }
            None => WidgetInfo::labeled(self.role, self.why_not.is_none(), self.name),
        });
        let is_lit = self.is_on == Some(true) && self.role != Role::CheckBox;
        let (fill, foreground) = match self.style {
            _ if self.why_not.is_some() => (Color32::TRANSPARENT, palette.edge),
            ButtonStyle::Primary => {
                (if response.hovered() { palette.neutral } else { palette.text }, palette.surface)
            }
            _ if is_lit => (palette.selection, palette.accent),
            _ if response.hovered() => (palette.hover, self.color.unwrap_or(palette.text)),
            ButtonStyle::Outlined => (palette.surface, self.color.unwrap_or(palette.text)),
            ButtonStyle::Chip => (palette.selection, palette.accent),
            ButtonStyle::Quiet => (Color32::TRANSPARENT, self.color.unwrap_or(palette.muted)),
        };
        let edge = if self.style == ButtonStyle::Outlined {
            Stroke::new(1.0, if response.hovered() { palette.edge } else { palette.boundary })
        } else {
            Stroke::NONE
        };
        ui.painter().rect(rect, 0.0, fill, edge, StrokeKind::Inside);
        if is_lit {
            ui.painter().rect_filled(rect.with_min_y(rect.bottom() - 2.0), 0.0, palette.accent);
        }
        self.paint_content(ui, rect, foreground);
        focus::show(ui, &response);
        if let Some(why_not) = self.why_not {
            return response.on_hover_text(why_not);
        }
        match (self.text == self.name || !self.has_tooltip, self.key) {
            (true, None) => response,
            (false, None) => response.on_hover_text(self.name),
            (_, key) => {
                response.on_hover_text(format!("{} ({})", self.name, keymap::label(ui, key)))
            }
        }
    }

    fn paint_content(&self, ui: &Ui, rect: Rect, foreground: Color32) {
        if let Some(icon) = self.leading.filter(|_| self.text.is_empty()) {
            return glyph::icon(ui, rect.center(), icon, foreground);
        }
        let spare = (rect.width() - self.natural_width(ui)).max(0.0);
        let mut inner = rect.shrink2(vec2(7.5 + spare / 2.0, 0.0));
        if let Some(icon) = self.leading {
            glyph::icon(ui, pos2(inner.left() + 6.0, inner.center().y), icon, foreground);
            inner.min.x += glyph::SIZE + 2.0;
        }
        if let Some(icon) = self.trailing {
            glyph::icon(ui, pos2(inner.right() - 6.0, inner.center().y), icon, foreground);
            inner.max.x -= glyph::SIZE + 2.0;
        }
        Line::new(self.text, Font::Small, foreground).left(ui, inner);
    }
}

/// Draws a row of buttons of which one is chosen, and returns the one that was clicked.
pub fn segmented<T: Copy + PartialEq>(
    ui: &mut Ui,
    choices: impl IntoIterator<Item = (T, String)>,
    current: T,
) -> Option<T> {
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.x, -1.0);
    let picks: Vec<_> = (choices.into_iter())
        .filter_map(|(choice, text)| {
            Button::new(&text).radio(choice == current).show(ui).clicked().then_some(choice)
        })
        .collect();
    ui.spacing_mut().item_spacing.x = gap;
    ui.add_space(gap + 1.0);
    picks.first().copied()
}

/// Draws a checkbox. With an empty `text`, only the box is drawn.
pub fn checkbox(ui: &mut Ui, name: &str, text: &str, is_checked: bool) -> Response {
    let palette = palette(ui);
    let line = Line::new(text, Font::Body, palette.text);
    let width = if text.is_empty() { 20.0 } else { 26.0 + line.width(ui) };
    let (rect, response) = ui.allocate_exact_size(vec2(width, CONTROL), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::CheckBox, true, is_checked, name));
    tick_box(ui, pos2(rect.left() + 9.0, rect.center().y), is_checked);
    line.left(ui, rect.with_min_x(rect.left() + 24.0));
    focus::show(ui, &response);
    response
}

/// Paints a tick box that takes no input.
pub fn tick_box(ui: &Ui, center: Pos2, is_checked: bool) {
    let palette = palette(ui);
    let square = Rect::from_center_size(center, vec2(14.0, 14.0));
    let (fill, edge) =
        if is_checked { (palette.text, palette.text) } else { (palette.surface, palette.edge) };
    ui.painter().rect(square, 0.0, fill, Stroke::new(1.0, edge), StrokeKind::Inside);
    if is_checked {
        let tick = [vec2(-3.5, 0.0), vec2(-1.0, 2.75), vec2(3.75, -3.0)]
            .map(|offset| square.center() + offset);
        ui.painter().line(tick.to_vec(), Stroke::new(1.5, palette.surface));
    }
}

/// What a click on a button does: it applies an action or opens a menu.
pub enum Press {
    Act(Box<Action>),
    Menu(Vec<Command>),
}

impl From<Action> for Press {
    fn from(action: Action) -> Self {
        Self::Act(Box::new(action))
    }
}

impl From<Vec<Command>> for Press {
    fn from(commands: Vec<Command>) -> Self {
        Self::Menu(commands)
    }
}

/// Draws buttons at the right end of `line`, in tab order from left to right, and returns the space
/// that is left before them.
pub fn buttons_at_right(
    ui: &Ui,
    line: Rect,
    buttons: Vec<(Button, Press)>,
    actions: &mut Vec<Action>,
) -> Rect {
    let total: f32 = buttons.iter().map(|(button, _)| button.natural_width(ui) + GAP).sum();
    let mut left = line.right() - total + GAP;
    for (button, press) in buttons {
        let size = vec2(button.natural_width(ui), CONTROL);
        let rect = Rect::from_min_size(pos2(left, (line.center().y - CONTROL / 2.0).round()), size);
        let id = ui.scope_id().with(("button", button.name()));
        let response = button.show_at(ui, rect, id);
        match press {
            Press::Act(action) => actions.extend(response.clicked().then_some(*action)),
            Press::Menu(commands) => open_menu(&response, || commands, actions),
        }
        left = rect.right() + GAP;
    }
    line.with_max_x(line.right() - total - GAP)
}

pub fn open_menu(
    button: &Response,
    commands: impl FnOnce() -> Vec<Command>,
    actions: &mut Vec<Action>,
) {
    if button.clicked() {
        let at = Some([button.rect.left(), button.rect.bottom() + 4.0]);
        actions.push(Action::Open(Dialog::Menu { commands: commands(), at }));
    }
}
