//! The window's colours, fonts and egui style: square corners, thin dividing lines and no
//! animation.

#![expect(clippy::disallowed_methods, reason = "colours are named here")]

use std::sync::Arc;

use eframe::egui;
use eframe::egui::style::{ScrollAnimation, WidgetVisuals};
use eframe::egui::{
    Color32, Context, CornerRadius, FontData, FontFamily, FontId, Margin, Shadow, Stroke,
    TextStyle, Ui, vec2,
};

use crate::window::widgets::content::Tone;

/// The height of a control, a tree row and a table header.
pub const CONTROL: f32 = 24.0;

/// The window's colours in one theme, named by their purpose.
pub struct Palette {
    pub surface: Color32,
    pub raised: Color32,
    pub selection: Color32,
    pub hover: Color32,
    pub text: Color32,
    pub muted: Color32,
    pub accent: Color32,
    pub success: Color32,
    pub warning: Color32,
    /// The colour of the icon of an agent that waits for the user. `waiting_fill` is the background
    /// of the bar and the heading for such agents.
    pub waiting: Color32,
    pub waiting_fill: Color32,
    pub error: Color32,
    pub neutral: Color32,
    /// The colour that outlines a control.
    pub edge: Color32,
    /// The faint colour of dividing lines, and of the outline of a control that can be recognised
    /// by its text alone.
    pub boundary: Color32,
}

pub const fn rgb(hex: u32) -> Color32 {
    Color32::from_rgb((hex >> 16) as u8, (hex >> 8) as u8, hex as u8)
}

pub const LIGHT: Palette = Palette {
    surface: rgb(0xffffff),
    raised: rgb(0xf8fafc),
    selection: rgb(0xe7eff7),
    hover: rgb(0xf0f3f7),
    text: rgb(0x18202c),
    muted: rgb(0x5f6b7a),
    accent: rgb(0x125dae),
    success: rgb(0x13702f),
    warning: rgb(0x855700),
    waiting: rgb(0xcc5a00),
    waiting_fill: rgb(0xffe7b3),
    error: rgb(0xb91f1c),
    neutral: rgb(0x566170),
    edge: rgb(0x738296),
    boundary: rgb(0xcfd8e5),
};

pub const DARK: Palette = Palette {
    surface: rgb(0x000000),
    raised: rgb(0x1a1a1a),
    selection: rgb(0x0c1a29),
    hover: rgb(0x1f1f1f),
    text: rgb(0xe5e5e5),
    muted: rgb(0x999999),
    accent: rgb(0x4da3ff),
    success: rgb(0x46bd66),
    warning: rgb(0xf0b429),
    waiting: rgb(0xffc233),
    waiting_fill: rgb(0x402d00),
    error: rgb(0xff7369),
    neutral: rgb(0xa6a6a6),
    edge: rgb(0x6b6b6b),
    boundary: rgb(0x404040),
};

pub fn palette(ui: &Ui) -> &'static Palette {
    if ui.visuals().dark_mode { &DARK } else { &LIGHT }
}

impl Palette {
    pub fn tone(&self, tone: Tone) -> Color32 {
        match tone {
            Tone::Text => self.text,
            Tone::Muted => self.muted,
            Tone::Accent => self.accent,
            Tone::Success => self.success,
            Tone::Warning => self.warning,
            Tone::Error => self.error,
        }
    }

    pub fn rule(&self) -> Stroke {
        Stroke::new(1.0, self.boundary)
    }
}

/// A text style of the window, which stands for a typeface and a size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Font {
    Body,
    Strong,
    Small,
    Header,
    Title,
    Code,
    Count,
    Icon,
}

impl Font {
    pub fn id(self) -> FontId {
        let named = |name: &str| FontFamily::Name(name.into());
        match self {
            Self::Body => FontId::proportional(13.0),
            Self::Small => FontId::proportional(12.0),
            Self::Strong => FontId::new(13.0, named("semibold")),
            Self::Header => FontId::new(12.0, named("semibold")),
            Self::Title => FontId::new(15.0, named("semibold")),
            Self::Code => FontId::monospace(12.0),
            Self::Count => FontId::monospace(11.0),
            Self::Icon => FontId::new(14.0, named("icons")),
        }
    }
}

pub fn install(context: &Context) {
    let mut fonts = egui::FontDefinitions::default();
    let fallbacks = fonts.families.get(&FontFamily::Proportional).cloned().unwrap_or_default();
    let faces: [(Font, &'static [u8]); 4] = [
        (Font::Body, include_bytes!("../../assets/fonts/Geist-Regular.ttf")),
        (Font::Strong, include_bytes!("../../assets/fonts/Geist-SemiBold.ttf")),
        (Font::Code, include_bytes!("../../assets/fonts/GeistMono-Regular.ttf")),
        (Font::Icon, lucide_icons::LUCIDE_FONT_BYTES),
    ];
    for (font, bytes) in faces {
        let name = format!("{font:?}");
        fonts.font_data.insert(name.clone(), Arc::new(FontData::from_static(bytes)));
        fonts.families.entry(font.id().family).or_insert_with(|| fallbacks.clone()).insert(0, name);
    }
    context.set_fonts(fonts);
    context.style_mut_of(egui::Theme::Light, |style| restyle(style, &LIGHT));
    context.style_mut_of(egui::Theme::Dark, |style| restyle(style, &DARK));
}

fn restyle(style: &mut egui::Style, palette: &Palette) {
    let fonts = [
        (TextStyle::Body, Font::Body),
        (TextStyle::Button, Font::Body),
        (TextStyle::Small, Font::Small),
        (TextStyle::Monospace, Font::Code),
        (TextStyle::Heading, Font::Title),
    ];
    style.text_styles.extend(fonts.map(|(role, font)| (role, font.id())));
    style.animation_time = 0.0;
    style.scroll_animation = ScrollAnimation::none();
    style.interaction.selectable_labels = false;
    style.interaction.resize_grab_radius_side = 3.0;
    style.spacing.item_spacing = vec2(8.0, 0.0);
    style.spacing.interact_size = vec2(CONTROL, CONTROL);
    style.spacing.menu_margin = Margin::same(8);
    let scroll = &mut style.spacing.scroll;
    scroll.bar_width = 8.0;
    scroll.floating_width = 3.0;
    scroll.fade.strength = 0.0;
    scroll.dormant_handle_opacity = 0.25;

    scroll.active_handle_opacity = 0.35;
    scroll.interact_handle_opacity = 0.5;

    let visuals = &mut style.visuals;
    let widget = |fill, stroke, foreground| WidgetVisuals {
        bg_fill: fill,
        weak_bg_fill: fill,
        bg_stroke: Stroke::new(1.0, stroke),
        corner_radius: CornerRadius::ZERO,
        fg_stroke: Stroke::new(1.0, foreground),
        expansion: 0.0,
    };
    visuals.widgets.noninteractive = widget(palette.surface, palette.boundary, palette.text);
    visuals.widgets.inactive = widget(palette.surface, palette.edge, palette.text);
    visuals.widgets.hovered = widget(palette.hover, palette.edge, palette.text);
    visuals.widgets.active = widget(palette.selection, palette.accent, palette.text);
    visuals.widgets.open = visuals.widgets.active;
    visuals.selection.bg_fill = palette.accent.gamma_multiply(0.3);
    visuals.selection.stroke = Stroke::new(1.0, palette.text);
    visuals.weak_text_color = Some(palette.muted);
    visuals.panel_fill = palette.surface;
    visuals.window_fill = palette.surface;
    visuals.extreme_bg_color = palette.surface;
    visuals.window_corner_radius = CornerRadius::ZERO;
    visuals.menu_corner_radius = CornerRadius::ZERO;
    visuals.window_stroke = Stroke::new(1.0, palette.edge);
    visuals.popup_shadow =
        Shadow { offset: [0, 4], blur: 12, spread: 0, color: Color32::from_black_alpha(40) };
    visuals.text_cursor.blink = false;
    visuals.text_cursor.stroke = Stroke::new(1.0, palette.text);
    let table = &mut visuals.table;
    table.striped = false;
    table.header_fill = palette.raised;
    table.corner_radius = CornerRadius::ZERO;
    table.hovered_row_fill = Some(palette.hover);
    table.selected_row_fill = Some(palette.selection);
    table.header_stroke = palette.rule();
    table.row_stroke = palette.rule();
    table.outer_stroke = Stroke::NONE;
    table.column_stroke = Stroke::NONE;
    table.cell_margin = Margin::ZERO;
}

#[cfg(test)]
pub mod tests {
    use super::*;

    pub fn contrast(one: Color32, other: Color32) -> f32 {
        let luminance = |color: Color32| {
            let linear = egui::Rgba::from(color);
            0.2126 * linear.r() + 0.7152 * linear.g() + 0.0722 * linear.b() + 0.05
        };
        (luminance(one) / luminance(other)).max(luminance(other) / luminance(one))
    }

    #[test]
    fn text_and_edges_meet_wcag_on_every_background() {
        for palette in [LIGHT, DARK] {
            for background in [palette.surface, palette.raised, palette.selection, palette.hover] {
                let Palette { text, muted, accent, success, warning, error, neutral, .. } = palette;
                for foreground in [text, muted, accent, success, warning, error, neutral] {
                    assert!(
                        contrast(foreground, background) >= 4.5,
                        "{foreground:?} on {background:?}"
                    );
                }
                assert!(contrast(palette.edge, background) >= 3.0, "edge on {background:?}");
                assert!(contrast(palette.waiting, background) >= 3.0, "waiting on {background:?}");
            }
            assert!(contrast(palette.text, palette.waiting_fill) >= 4.5);
            assert!(contrast(palette.waiting, palette.waiting_fill) >= 3.0);
        }
    }
}
