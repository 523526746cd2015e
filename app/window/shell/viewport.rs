//! Controls the native window: its title, position, size, and whether it stays on top.

use eframe::egui::{Context, Ui, UserAttentionType, Vec2, ViewportCommand, WindowLevel, pos2};

use super::model::{Model, Width, WindowFocus};
use super::view_state::{Dimensions, WindowGeometry};
use crate::words;

/// How much of the title bar must lie on a screen for the saved position to be restored, in
/// physical pixels.
const MIN_VISIBLE_TITLE_BAR: i32 = 80;

/// Controls the native window, and remembers what it has set so that it sends only changes.
pub struct Viewport {
    is_demo: bool,
    title: String,
    is_flashing: bool,
    is_on_top: bool,
    is_placed: bool,
    /// Whether the window is in the tray, which egui does not report.
    pub is_hidden: bool,
}

impl Viewport {
    pub fn new(is_demo: bool) -> Self {
        Self {
            is_demo,
            title: String::new(),
            is_flashing: false,
            is_on_top: false,
            is_placed: false,
            is_hidden: false,
        }
    }

    pub fn sync(
        &mut self,
        context: &Context,
        frame: &eframe::Frame,
        model: &Model,
        window_focus: WindowFocus,
    ) {
        let state = &model.data.state;
        if !std::mem::replace(&mut self.is_placed, true) {
            place(context, frame, state.measures.position.filter(|_| !state.measures.is_maximized));
        }
        if self.is_hidden && !model.desktop.tray.is_shown {
            self.raise(context);
        }
        if window_focus.is_looking() && std::mem::take(&mut self.is_flashing) {
            context
                .send_viewport_cmd(ViewportCommand::RequestUserAttention(UserAttentionType::Reset));
        }
        let count = Some(model.inbox.count()).filter(|count| *count > 0);
        let parts = [
            count.map(|count| format!("({count})")),
            Some("repobs".into()),
            self.is_demo.then(|| "— demo data".into()),
        ];
        let title = words::joined(parts, " ");
        if title != self.title {
            context.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
        let is_on_top = state.keeps_compact_on_top && model.width == Width::Compact;
        if std::mem::replace(&mut self.is_on_top, is_on_top) != is_on_top {
            let level = if is_on_top { WindowLevel::AlwaysOnTop } else { WindowLevel::Normal };
            context.send_viewport_cmd(ViewportCommand::WindowLevel(level));
        }
    }

    pub fn flash(&mut self, context: &Context) {
        self.is_flashing = true;
        let kind = UserAttentionType::Informational;
        context.send_viewport_cmd(ViewportCommand::RequestUserAttention(kind));
    }

    pub fn hide(&mut self, context: &Context) {
        self.is_hidden = true;
        context.send_viewport_cmd(ViewportCommand::Visible(false));
    }

    pub fn raise(&mut self, context: &Context) {
        if std::mem::take(&mut self.is_hidden) {
            context.send_viewport_cmd(ViewportCommand::Visible(true));
        }
        context.send_viewport_cmd(ViewportCommand::Minimized(false));
        context.send_viewport_cmd(ViewportCommand::Focus);
    }

    pub fn reshape(&self, context: &Context, frame: &eframe::Frame, shape: WindowGeometry) {
        context.send_viewport_cmd(ViewportCommand::Maximized(false));
        let size = Vec2::from(shape.size) / context.zoom_factor();
        context.send_viewport_cmd(ViewportCommand::InnerSize(size));
        place(context, frame, shape.position);
        if shape.is_maximized {
            context.send_viewport_cmd(ViewportCommand::Maximized(true));
        }
    }

    pub fn measure(&self, ui: &Ui, frame: &eframe::Frame, panes: Dimensions) -> Dimensions {
        let is_maximized = ui.input(|input| input.viewport().maximized).unwrap_or(false);
        let mut measures = Dimensions { zoom: ui.zoom_factor(), is_maximized, ..panes };
        if !is_maximized {
            let position = frame.winit_window().and_then(|window| window.outer_position().ok());
            measures.window = (ui.content_rect().size() * measures.zoom).round().into();
            measures.position = position.map(Into::into);
        }
        measures
    }
}

/// Whether the window is on Wayland, which winit prefers wherever it is offered.
pub fn is_on_wayland(frame: &eframe::Frame) -> bool {
    frame.winit_window().is_some()
        && cfg!(target_os = "linux")
        && ["WAYLAND_DISPLAY", "WAYLAND_SOCKET"]
            .iter()
            .any(|name| std::env::var_os(name).is_some_and(|it| !it.is_empty()))
}

/// Moves the window to its saved position. If that position is no longer on any monitor, the
/// system's placement is kept.
fn place(context: &Context, frame: &eframe::Frame, position: Option<[i32; 2]>) {
    let Some((window, [x, y])) = frame.winit_window().zip(position) else { return };
    let is_reachable = window.available_monitors().any(|monitor| {
        let (corner, size) = (monitor.position(), monitor.size().cast::<i32>());
        (corner.x - MIN_VISIBLE_TITLE_BAR..corner.x + size.width - MIN_VISIBLE_TITLE_BAR)
            .contains(&x)
            && (corner.y - MIN_VISIBLE_TITLE_BAR / 4
                ..corner.y + size.height - MIN_VISIBLE_TITLE_BAR)
                .contains(&y)
    });
    if is_reachable {
        let at = pos2(x as f32, y as f32) / context.pixels_per_point();
        context.send_viewport_cmd(ViewportCommand::OuterPosition(at));
    }
}
