//! When and how repobs reaches a user who is elsewhere.

use eframe::egui::Ui;
use repobs_core::{Edit, Setting};

use super::controls::switch;
use crate::window::shell::action::Action;
use crate::window::shell::model::Model;
use crate::window::shell::view_state::Preference;
use crate::window::theme::{Font, palette};
use crate::window::widgets::blocks::labelled;
use crate::window::widgets::button::Button;
use crate::window::widgets::text::paragraph;

pub fn show(ui: &mut Ui, model: &Model, actions: &mut Vec<Action>) {
    let (world, palette) = (&model.world, palette(ui));
    let notifies = world.snapshot.settings.notifications;
    let why = "The taskbar always flashes when an agent starts waiting while you are elsewhere.";
    let changed = switch(ui, "Notify", "Desktop notifications", notifies, why);
    actions.extend(changed.map(|is_on| Action::Edit(Edit::Set(Setting::Notifications(is_on)))));
    let why = "Not only when an agent waits for an approval or an answer.";
    let changed =
        switch(ui, "", "Also alert when a turn finishes", world.state.alerts_on_finish, why);
    actions.extend(changed.map(Preference::AlertOnFinish).map(Action::Prefer));
    labelled(ui, "", |ui| {
        let why_not = (!notifies).then_some("Turn on desktop notifications first");
        let test = Button::new("Test notification").disabled(why_not);
        actions.extend(test.show(ui).clicked().then_some(Action::TestAlert));
        let (text, color) = match &model.outside.delivery {
            Some(Ok(())) => ("The system took the last notification.", palette.muted),
            Some(Err(why)) => (why.as_str(), palette.error),
            None => return,
        };
        ui.add_space(4.0);
        paragraph(ui, text, Font::Small, color);
    });
    ui.add_space(8.0);
}
