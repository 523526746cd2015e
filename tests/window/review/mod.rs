//! The Changes tab, on real repositories.

mod comments;
mod evidence;
mod folding;
mod getting_around;
mod live;
mod marks;
mod previews;
mod reading;
mod second_round;

use eframe::egui::{Event, Key, Modifiers, PointerButton, Pos2, Rect, Role};
use egui_kittest::kittest::{NodeT, Queryable, by};
use repobs_fixtures::Repo;
use serde_json::Value;

use super::driver::Window;
use crate::support::Product;

/// Returns `count` lines, from `row 1` upwards, with the lines that `edits` numbers replaced.
fn numbered(count: usize, edits: &[(usize, &str)]) -> String {
    let edit = |number| edits.iter().find(|(at, _)| *at == number).map(|(_, text)| *text);
    let line = |number| edit(number).map_or(format!("row {number}"), str::to_owned) + "\n";
    (1..=count).map(line).collect()
}

/// Makes a task named `feat`, on a base that has a `long.txt` of 200 lines.
fn task() -> (Product, Repo) {
    let (product, repo) = Product::with_repo();
    repo.commit("long.txt", &numbered(200, &[]));
    (product, repo.worktree("feat"))
}

/// Makes a task `feat` with two hunks in `long.txt`, and one in `new.txt`.
fn task_with_three_hunks() -> (Product, Repo) {
    let (product, feat) = task();
    feat.commit("long.txt", &numbered(200, &[(50, "first edit"), (150, "second edit")]));
    feat.write("new.txt", "one\ntwo\nthree\n");
    (product, feat)
}

/// Opens a window on the changes of the task `feat`, with the keyboard focus in the diff.
fn review(product: &Product) -> Window {
    let mut window = Window::open(product);
    window.click(Role::TreeItem, "feat").until(|window| !window.files().is_empty());
    window.node(Role::List, "Diff").focus();
    window.settle();
    window
}

fn stored(product: &Product, task: &Repo) -> Value {
    serde_json::from_str(&product.run(&["changes", task.path.to_str().unwrap(), "--json"])).unwrap()
}

/// Returns the events for pressing and releasing a key. Without the release, egui would take a
/// second press for a held key.
fn press(modifiers: Modifiers, key: Key) -> [Event; 2] {
    [true, false].map(|pressed| Event::Key {
        key,
        physical_key: None,
        pressed,
        repeat: false,
        modifiers,
    })
}

impl Window {
    fn files(&self) -> Vec<String> {
        self.names(Role::ListBoxOption)
    }

    fn has_row(&self, start: &str) -> bool {
        self.names(Role::ListItem).iter().any(|row| row.starts_with(start))
    }

    #[track_caller]
    fn sees_row(&mut self, start: &str) -> &mut Self {
        self.until(|window| window.has_row(start))
    }

    #[track_caller]
    fn place_of(&self, row: &str) -> Rect {
        self.node(Role::ListItem, row).rect()
    }

    /// The accessible name of the diff's row that has the keyboard cursor.
    fn cursor(&self) -> String {
        let diff = self.harness.get(by().role(Role::List).label("Diff")).accesskit_node();
        diff.active_descendant().and_then(|row| row.label()).unwrap_or_default()
    }

    #[track_caller]
    fn is_at(&mut self, row: &str) -> &mut Self {
        self.until(|window| window.cursor().starts_with(row))
    }

    fn shift(&mut self, key: Key) -> &mut Self {
        self.chord(Modifiers::SHIFT, key)
    }

    fn copies(&mut self) -> String {
        self.send([Event::Copy]).settle().clipboard.clone()
    }

    #[track_caller]
    fn narrow_to(&mut self, choice: &str) -> &mut Self {
        self.button("Showing: ").click(Role::MenuItem, choice)
    }

    fn drag(&mut self, from: Pos2, to: Pos2) -> &mut Self {
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        let press = |pos, pressed| Event::PointerButton { pos, button, pressed, modifiers };
        for event in [
            Event::PointerMoved(from),
            press(from, true),
            Event::PointerMoved(to),
            press(to, false),
        ] {
            self.send([event]).step();
        }
        self.settle()
    }
}
