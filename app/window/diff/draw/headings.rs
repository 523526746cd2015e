//! The rows of a diff that are not code: a file's heading, its notes, and the breaks between hunks.

use eframe::egui::{Id, Rect, Response, Role, Sense, Ui, WidgetInfo, pos2, vec2};
use lucide_icons::Icon;
use repobs_core::counted;

use super::code_theme::code_palette;
use super::controls::RowButtons;
use super::seen;
use crate::window::diff::action::{GapEnd, ReviewAction};
use crate::window::diff::scroll::Position;
use crate::window::diff::section::{HunkSeen, Section};
use crate::window::diff::travel::CONTEXT_STEP;
use crate::window::shell::action::Action;
use crate::window::shell::data::World;
use crate::window::theme::{CONTROL, Font, palette};
use crate::window::widgets::button::Button;
use crate::window::widgets::glyph;
use crate::window::widgets::text::Line;

/// The scroll bar's room.
const RIGHT_MARGIN: f32 = 12.0;

pub struct Heading<'a> {
    pub section: &'a Section,
    pub position: Position,
    pub rect: Rect,
    pub is_cursor: bool,
}

impl Heading<'_> {
    /// Fills the row. A click on it puts the cursor there and, if it `opens`, folds or unfolds it.
    fn claim(
        &self,
        ui: &Ui,
        role: Role,
        name: &str,
        opens: bool,
        actions: &mut Vec<Action>,
    ) -> Response {
        let (id, palette) = (row_id(self.position), palette(ui));
        let response = ui.interact(self.rect, id, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(role, true, name));
        let fill = match role {
            _ if self.is_cursor => palette.selection,
            _ if opens && response.hovered() => palette.hover,
            Role::Note => palette.surface,
            Role::Heading => palette.hover,
            _ => code_palette(ui).pause,
        };
        ui.painter().rect_filled(self.rect, 0.0, fill);
        if response.clicked() {
            actions.push(ReviewAction::Point(self.position).into());
            actions.extend(opens.then(|| ReviewAction::Open.into()));
        }
        response
    }

    fn buttons<'a>(&self, actions: &'a mut Vec<Action>) -> RowButtons<'a> {
        let room = self.rect.with_max_x(self.rect.right() - RIGHT_MARGIN);
        RowButtons { position: self.position, room: room.with_min_x(room.left() + 4.0), actions }
    }

    pub fn file(&self, ui: &Ui, world: &World, actions: &mut Vec<Action>) {
        let (section, rect, palette) = (self.section, self.rect, palette(ui));
        let (title, remarks) = (section.title(), section.remarks(world).join(" · "));
        let folded = if section.is_folded() { ", folded" } else { "" };
        let name = format!("{}{folded}. {remarks}", section.description());
        let response = self.claim(ui, Role::Heading, &name, true, actions);
        ui.painter().hline(rect.x_range(), rect.top() - 0.5, palette.rule());
        ui.painter().hline(rect.x_range(), rect.bottom() - 0.5, palette.rule());

        let mut buttons = self.buttons(actions);
        if section.is_markable() {
            let (is_seen, name) = (section.has_nothing_to_read(), format!("Seen: {title}"));
            let icon = if is_seen { Icon::SquareCheck } else { Icon::Square };
            let button = Button::new("Seen").named(&name).leading(icon).quiet().checked(is_seen);
            buttons.right(ui, button, ReviewAction::ToggleFileSeen);
        }
        if section.file.is_some() {
            let name = format!("Comment on {title}");
            buttons.right(
                ui,
                Button::icon(Icon::MessageSquarePlus, &name),
                ReviewAction::CommentOnFile,
            );
        }
        let name = format!("Open {title} in the editor");
        buttons.right(
            ui,
            Button::icon(Icon::SquareArrowOutUpRight, &name),
            ReviewAction::OpenInEditor,
        );

        let mut room = buttons.room.with_min_x(rect.left() + 28.0);
        room.max.x -= 8.0;
        if let Some(file) = &section.file {
            room = seen::counts(ui, room, file.insertions, file.deletions);
        }
        let chevron = if section.is_folded() { Icon::ChevronRight } else { Icon::ChevronDown };
        glyph::icon(ui, pos2(rect.left() + 15.0, rect.center().y), chevron, palette.muted);
        let ink = if section.is_folded() { palette.muted } else { palette.text };
        let path = Line::new(&title, Font::Code, ink);
        let aside = Line::new(&remarks, Font::Small, palette.muted);
        let rest = path.left(ui, room);
        if rest.width() > 48.0 {
            aside.left(ui, rest.shrink2(vec2(10.0, 0.0)));
        }
        let needed = path.width(ui) + if remarks.is_empty() { 0.0 } else { aside.width(ui) + 20.0 };
        if needed > room.width() {
            response.on_hover_text(format!("{title}\n{remarks}").trim_end());
        }
    }

    pub fn note(&self, ui: &Ui, text: &str, actions: &mut Vec<Action>) {
        let response = self.claim(ui, Role::Note, text, false, actions);
        let (room, line) =
            (self.rect.shrink2(vec2(28.0, 0.0)), Line::new(text, Font::Body, palette(ui).muted));
        line.left(ui, room);
        if line.width(ui) > room.width() {
            response.on_hover_text(text);
        }
    }

    pub fn seen_rows(&self, ui: &Ui, rows: usize, indent: f32, actions: &mut Vec<Action>) {
        let text = format!("{} that you have seen", counted(rows, "line"));
        self.claim(ui, Role::ListItem, &text, true, actions);
        let ink = palette(ui).muted;
        glyph::icon(
            ui,
            pos2(self.rect.left() + 16.0, self.rect.center().y),
            Icon::UnfoldVertical,
            ink,
        );
        Line::new(&text, Font::Small, ink)
            .left(ui, self.rect.with_min_x(self.rect.left() + indent));
    }

    pub fn pause(
        &self,
        ui: &Ui,
        hidden: u32,
        hunk: Option<usize>,
        indent: f32,
        actions: &mut Vec<Action>,
    ) {
        let (section, palette) = (self.section, palette(ui));
        let state = hunk.map(|hunk| section.hunk_seen(hunk));
        let is_folded = hunk.is_some_and(|hunk| section.is_hunk_folded(hunk));
        let gap = format!("{} hidden", counted(hidden as usize, "line"));
        let name = hunk.map_or(gap.clone(), |hunk| section.hunk_description(hunk));
        self.claim(ui, Role::ListItem, &name, hidden > 0 || state == Some(HunkSeen::Yes), actions);

        let mut buttons = self.buttons(actions);
        if is_folded {
            let centre = pos2(buttons.room.left() + CONTROL / 2.0, self.rect.center().y);
            glyph::icon(ui, centre, Icon::ChevronRight, palette.muted);
        } else {
            self.reveal_buttons(ui, hidden, hunk.is_some(), &mut buttons);
        }
        let mut remark = (hidden > 0 && !is_folded).then_some(gap);
        if let Some(state) = state.filter(|state| *state != HunkSeen::Unmarkable) {
            let (is_seen, name) = (state == HunkSeen::Yes, format!("Seen: {name}"));
            let icon = if is_seen { Icon::SquareCheck } else { Icon::Square };
            let button = Button::new("Seen").named(&name).leading(icon).quiet().checked(is_seen);
            buttons.right(ui, button, ReviewAction::ToggleHunkSeen);
        }
        let mut room = buttons.room.with_min_x(self.rect.left() + indent.max(56.0));
        room.max.x -= 8.0;
        if let Some(hunk) = hunk {
            if let Some(HunkSeen::Partly(unseen)) = state {
                room = Line::new(&counted(unseen, "unseen line"), Font::Small, palette.accent)
                    .right(ui, room);
            } else if is_folded {
                room =
                    seen::counts(ui, room, section.tally(hunk).added, section.tally(hunk).deleted);
            }
            remark.get_or_insert_with(|| section.hunk_place(hunk));
        }
        if let Some(remark) = remark {
            room = Line::new(&remark, Font::Small, palette.muted).left(ui, room);
            room.min.x += 12.0;
        }
        if let Some(title) = hunk.and_then(|hunk| section.hunk_title(hunk)) {
            Line::new(&title, Font::Count, palette.muted)
                .left(ui, room.with_max_x(room.right() - 8.0));
        }
    }

    fn reveal_buttons(&self, ui: &Ui, hidden: u32, precedes_hunk: bool, buttons: &mut RowButtons) {
        let rows = &self.section.layout().rows;
        let mut offer = |icon, name: &str, end| {
            buttons.left(ui, Button::icon(icon, name), ReviewAction::Reveal(end));
        };
        if hidden > CONTEXT_STEP {
            if rows[self.position.row].at > 0 {
                offer(Icon::ArrowDownFromLine, "Show the first hidden lines", GapEnd::First);
            }
            if precedes_hunk || self.position.row + 1 < rows.len() {
                offer(Icon::ArrowUpFromLine, "Show the last hidden lines", GapEnd::Last);
            }
        } else if hidden > 0 {
            offer(Icon::UnfoldVertical, "Show the hidden lines", GapEnd::All);
        }
    }
}

pub fn row_id(position: Position) -> Id {
    Id::unique(("diff row", position))
}
