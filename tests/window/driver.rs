use std::time::{Duration, Instant};

use eframe::egui::{
    Color32, Event, Key, Modifiers, OutputCommand, Role, Shape, ViewportCommand, ViewportEvent,
    ViewportId,
};
use egui_kittest::kittest::{NodeT, Queryable, by};
use egui_kittest::{Harness, Node};
use repobs::desktop::{Desktop, Recorder};
use repobs::{Launch, Workbench};
use repobs_core::{Config, Edit, Store};

use crate::support::{Product, TIMEOUT};

/// The real window in a test harness, driven by keys and accessible names. It records the viewport
/// commands that the window sends, and the text that it last copied.
pub struct Window {
    pub harness: Harness<'static, Workbench>,
    pub commands: Vec<ViewportCommand>,
    pub clipboard: String,
    /// The stand-in for the real desktop, which no test may reach. It records the window's
    /// requests.
    pub desktop: Recorder,
}

impl Window {
    pub fn open(product: &Product) -> Self {
        Self::open_as(product, |launch| launch)
    }

    /// Opens the window after `prepare` has adjusted its launch options. The first opening saves
    /// the choice to keep the side panes during a review, so that tests can use them.
    pub fn open_as(product: &Product, prepare: fn(Launch) -> Launch) -> Self {
        let is_first = !product.scratch("has opened").exists();
        if is_first && let Ok(mut store) = Store::open(&product.data_dir()) {
            let view = r#"{"shows_tree_in_review": true, "shows_inspector_in_review": true}"#;
            _ = store.apply(&[Edit::SaveView(view.into())]);
            repobs_fixtures::write(&product.scratch("has opened"), "");
        }
        Self::launch(product, prepare, [1280.0, 800.0])
    }

    /// Opens a small window with the default settings, in which the side panes are hidden during a
    /// review.
    pub fn open_giving_room(product: &Product) -> Self {
        Self::launch(product, |launch| launch, [1280.0, 720.0])
    }

    fn launch(product: &Product, prepare: fn(Launch) -> Launch, size: [f32; 2]) -> Self {
        repobs_fixtures::hide_home();
        let config = Config::new(product.data_dir(), |agent| product.agent_home(agent.id()));
        let (desktop, recorder) = Desktop::recorded();
        let launch = Launch::with_desktop(config, desktop).unwrap();
        let launch = prepare(launch.with_program(env!("CARGO_BIN_EXE_repobs").into()));
        let builder = Harness::builder().with_size(size).allow_missing_glyphs();
        let harness = builder.build_eframe(|creation| Workbench::new(&creation.egui_ctx, launch));
        let mut window =
            Self { harness, commands: Vec::new(), clipboard: String::new(), desktop: recorder };
        window.until(|window| ["checked ", " failing"].iter().any(|health| window.shows(health)));
        window
    }

    /// Runs one frame, and records its viewport commands and any text that it copied.
    pub fn step(&mut self) {
        self.harness.step();
        let output = self.harness.output();
        self.commands
            .extend(output.viewport_output.values().flat_map(|viewport| viewport.commands.clone()));
        for command in &output.platform_output.commands {
            if let OutputCommand::CopyText(text) = command {
                self.clipboard = text.clone();
            }
        }
    }

    pub fn settle(&mut self) -> &mut Self {
        (0..4).for_each(|_| self.step());
        self.harness.check_accessibility();
        self
    }

    #[track_caller]
    pub fn until(&mut self, holds: impl Fn(&Self) -> bool) -> &mut Self {
        let start = Instant::now();
        while !holds(self) {
            assert!(
                start.elapsed() < TIMEOUT,
                "it never happened; the window shows {:#?}",
                self.texts()
            );
            std::thread::sleep(Duration::from_millis(15));
            self.step();
        }
        self.settle()
    }

    #[track_caller]
    pub fn sees(&mut self, text: &str) -> &mut Self {
        self.until(|window| window.shows(text))
    }

    pub fn shows(&self, text: &str) -> bool {
        self.texts().iter().any(|shown| shown.contains(text))
    }

    /// Each piece of text in the last frame, with its colour.
    pub fn painted(&self) -> Vec<(String, Color32)> {
        let texts =
            self.harness.output().shapes.iter().filter_map(|clipped| match &clipped.shape {
                Shape::Text(text) => Some((text.galley.text().to_owned(), text.fallback_color)),
                _ => None,
            });
        texts.collect()
    }

    /// Whether a piece of text in the last frame contains `text`.
    pub fn paints(&self, text: &str) -> bool {
        self.painted().iter().any(|(piece, _)| piece.contains(text))
    }

    pub fn names(&self, role: Role) -> Vec<String> {
        self.harness
            .query_all(by().role(role))
            .filter_map(|node| node.accesskit_node().label())
            .collect()
    }

    fn texts(&self) -> Vec<String> {
        let nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        nodes.flat_map(|node| [node.label(), node.value()]).flatten().collect()
    }

    /// Finds the first accessibility node that has this role and whose name starts with `name`, and
    /// panics if there is none.
    #[track_caller]
    pub fn node<'a>(&'a self, role: Role, name: &'a str) -> Node<'a> {
        let mut nodes = self.harness.query_all(by().role(role));
        let found = nodes.find(|node| {
            node.accesskit_node().label().is_some_and(|label| label.starts_with(name))
        });
        found.unwrap_or_else(|| panic!("no {role:?} {name:?} among {:#?}", self.names(role)))
    }

    #[track_caller]
    pub fn click(&mut self, role: Role, name: &str) -> &mut Self {
        self.until(|window| window.names(role).iter().any(|label| label.starts_with(name)));
        self.node(role, name).click();
        self.settle();
        self.harness.remove_cursor();
        self.settle()
    }

    #[track_caller]
    pub fn button(&mut self, name: &str) -> &mut Self {
        self.click(Role::Button, name)
    }

    /// Selects a session in the tree, after searching for its name so that it has a row there.
    #[track_caller]
    pub fn session(&mut self, name: &str) -> &mut Self {
        self.ctrl(Key::F).types(name).sees(name).keys(&[Key::Enter]);
        self.click(Role::TreeItem, name)
    }

    /// Selects a task in the tree, and shows its sessions there.
    #[track_caller]
    pub fn unfold(&mut self, task: &str) -> &mut Self {
        self.click(Role::TreeItem, task).keys(&[Key::Escape, Key::ArrowRight])
    }

    /// Puts the focus in one of the inspector's fields, which is added if it is not shown.
    #[track_caller]
    pub fn field(&mut self, field: &str) -> &mut Self {
        let (role, name) = match field {
            "Note" => (Role::MultilineTextInput, field.to_owned()),
            _ => (Role::TextInput, format!("New {}", field.to_lowercase())),
        };
        if self.names(role).contains(&name) {
            return self.click(role, &name);
        }
        self.button("Add to the notes").click(Role::MenuItem, field)
    }

    pub fn keys(&mut self, keys: &[Key]) -> &mut Self {
        keys.iter().for_each(|key| _ = self.chord(Modifiers::NONE, *key));
        self
    }

    pub fn chord(&mut self, modifiers: Modifiers, key: Key) -> &mut Self {
        let event =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        self.send([event(true), event(false)]).settle()
    }

    pub fn ctrl(&mut self, key: Key) -> &mut Self {
        self.chord(Modifiers::COMMAND, key)
    }

    /// Types `text` and runs only one frame, so that the test's next step comes before the text is
    /// saved.
    pub fn types(&mut self, text: &str) -> &mut Self {
        self.send([Event::Text(text.into())])
    }

    pub fn send(&mut self, events: impl IntoIterator<Item = Event>) -> &mut Self {
        self.harness.input_mut().events.extend(events);
        self.step();
        self
    }

    pub fn enter(&mut self, text: &str) -> &mut Self {
        self.types(text).keys(&[Key::Enter])
    }

    pub fn request_close(&mut self) -> &mut Self {
        self.harness
            .input_mut()
            .viewports
            .entry(ViewportId::ROOT)
            .or_default()
            .events
            .push(ViewportEvent::Close);
        self.settle()
    }

    pub fn selected(&self) -> String {
        let rows =
            self.harness.query_all(by().role(Role::TreeItem)).map(|node| node.accesskit_node());
        let label = rows
            .filter(|row| row.is_selected() == Some(true))
            .find_map(|row| row.label())
            .unwrap_or_default();
        label.split(", ").next().unwrap().to_owned()
    }

    /// The names of the tree's rows that are in view, without the details in their labels.
    pub fn rows(&self) -> Vec<String> {
        self.names(Role::TreeItem)
            .iter()
            .map(|label| label.split(", ").next().unwrap().to_owned())
            .collect()
    }

    /// The names of the tree's rows below the fixed pages, of which Board is the last.
    pub fn tree(&self) -> Vec<String> {
        self.rows().into_iter().skip_while(|row| row != "Board").skip(1).collect()
    }

    /// The inbox's rows in view, by their titles.
    pub fn inbox(&self) -> Vec<String> {
        let rows = self.names(Role::ListBoxOption);
        rows.iter().map(|label| label.split(", ").next().unwrap().to_owned()).collect()
    }

    pub fn title(&self) -> String {
        let title = self.commands.iter().rev().find_map(|command| match command {
            ViewportCommand::Title(title) => Some(title.clone()),
            _ => None,
        });
        title.unwrap_or_default()
    }

    #[track_caller]
    pub fn needs(&mut self, count: usize) -> &mut Self {
        let rows =
            ["Inbox".into(), "Inbox, 1 needs you".into(), format!("Inbox, {count} need you")];
        self.until(|window| window.names(Role::TreeItem).first() == rows.get(count.min(2)))
    }

    pub fn settings(&mut self, topic: &str) -> &mut Self {
        self.ctrl(Key::Comma).click(Role::Tab, topic)
    }

    /// Runs a command by typing its name into the command palette.
    pub fn run(&mut self, command: &str) -> &mut Self {
        self.ctrl(Key::K).types(command).settle().keys(&[Key::Enter])
    }

    pub fn focused(&self) -> String {
        let focused =
            self.harness.ctx.memory(|memory| memory.focused()).map(|id| id.accesskit_id());
        let mut nodes = self.harness.root().children_recursive().map(|node| node.accesskit_node());
        nodes
            .find(|node| Some(node.locate().0) == focused)
            .and_then(|node| node.label())
            .unwrap_or_default()
    }

    pub fn note(&self) -> String {
        let is_shown = self.names(Role::MultilineTextInput).iter().any(|name| name == "Note");
        is_shown
            .then(|| self.node(Role::MultilineTextInput, "Note").value())
            .flatten()
            .unwrap_or_default()
    }

    pub fn is_saved(&self) -> bool {
        self.names(Role::Status).iter().any(|status| status == "Saved")
    }
}
