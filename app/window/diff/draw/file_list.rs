//! The changed files, with what is seen of each.

use eframe::egui::{Id, Key, Rect, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;

use super::seen;
use crate::window::diff::action::ReviewAction;
use crate::window::diff::section::{FileSeen, Section};
use crate::window::diff::state::ReviewPane;
use crate::window::shell::action::Action;
use crate::window::shell::effect::Place;
use crate::window::shell::keymap;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::text::Line;
use crate::window::widgets::{focus, glyph};

pub fn show(ui: &mut Ui, view: Rect, pane: &ReviewPane, actions: &mut Vec<Action>) {
    let id = Id::unique("changed files");
    let ui = &mut ui.new_child(UiBuilder::new().scope_id(id.with("pane")).max_rect(view));
    ui.shrink_clip_rect(view);
    focus::stop(ui, view, id, Role::ListBox, "Changed files");
    let (files, current, has_focus) = (&pane.sections, pane.cursor.file, focus::has(ui, id));
    let go_to = |file: usize| Action::from(ReviewAction::GoToFile(files[file].path.clone()));
    if has_focus {
        let page = (view.height() / CONTROL) as usize;
        actions.extend(keymap::take_movement(ui, Some(current), files.len(), page).map(go_to));
        actions.extend(
            keymap::take_plain(ui, Key::Space).then(|| ReviewAction::ToggleFileSeen.into()),
        );
        actions.extend(keymap::take_plain(ui, Key::Enter).then_some(Action::Focus(Place::Centre)));
    }
    let has_moved =
        ui.data_mut(|data| std::mem::replace(data.get_temp_mut_or(id, 0), current)) != current;
    let area =
        ScrollArea::vertical().id_salt(&pane.task).auto_shrink(false).min_scrolled_height(0.0);
    area.show_rows(ui, CONTROL, files.len(), |ui, rows| {
        if has_moved {
            let top = ui.max_rect().top() + (current as f32 - rows.start as f32) * CONTROL;
            let neighbours = top - CONTROL..=top + 2.0 * CONTROL;
            ui.scroll_to_rect(Rect::from_x_y_ranges(ui.max_rect().x_range(), neighbours), None);
        }
        for file in rows {
            let (_, rect) = ui.allocate_space(vec2(ui.available_width(), CONTROL));
            let (section, is_current) = (&files[file], file == current);
            let response = ui.interact(rect, id.with(file), Sense::CLICK);
            response.widget_info(|| {
                WidgetInfo::selected(Role::ListBoxOption, true, is_current, section.description())
            });
            paint_row(ui, rect, section, is_current, response.hovered());
            if is_current && has_focus {
                focus::ring(ui, rect);
                focus::announce_row(ui, id, response.id);
            }
            if response.on_hover_ui(|ui| _ = ui.label(section.description())).clicked() {
                actions.push(go_to(file));
            }
        }
    });
}

fn paint_row(ui: &Ui, rect: Rect, section: &Section, is_current: bool, is_hovered: bool) {
    let palette = palette(ui);
    if is_current {
        ui.painter().rect_filled(rect, 0.0, palette.selection);
        ui.painter().rect_filled(rect.with_max_x(rect.left() + 2.0), 0.0, palette.accent);
    } else if is_hovered {
        ui.painter().rect_filled(rect, 0.0, palette.hover);
    }
    if let Some(seen) = section.seen() {
        seen::mark(ui, pos2(rect.left() + 15.0, rect.center().y), seen);
    }
    let mut room = rect.with_min_x(rect.left() + 28.0).with_max_x(rect.right() - 12.0);
    if let Some(file) = &section.file {
        room = seen::counts(ui, room, file.insertions, file.deletions);
    }
    if section.open_comments() > 0 {
        room.max.x -= glyph::SIZE + 2.0;
        let centre = pos2(room.right() + glyph::SIZE / 2.0, rect.center().y);
        glyph::icon(ui, centre, Icon::MessageSquare, palette.muted);
    }
    let title = section.title();
    let (folder, name) = title.rsplit_once('/').unwrap_or(("", &title));
    let ink = if section.seen() == Some(FileSeen::Yes) { palette.muted } else { palette.text };
    let rest = Line::new(name, Font::Code, ink).left(ui, room);
    // The folders nearest to the file tell most, so the outer ones give way.
    let room = rest.with_min_x(rest.left() + 8.0);
    let inner = folder.match_indices('/').map(|(slash, _)| format!("…{}", &folder[slash..]));
    let fits =
        |text: &String| Line::new(text, Font::Small, palette.muted).width(ui) <= room.width();
    if let Some(text) = [folder.to_owned()].into_iter().chain(inner).find(fits) {
        Line::new(&text, Font::Small, palette.muted).left(ui, room);
    }
}
