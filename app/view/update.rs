//! Applies an [`Action`] to the model.

use repobs_core::{Change, Edit, Request, SessionId};

use super::tree::Tree;
use super::{Action, Addition, Dialog, Effect, Filter, Model, Node, Place, Purpose, Scope, Slot};

impl Model {
    pub fn update(&mut self, action: Action) {
        self.note_view_change();
        if matches!(self.dialog, Some(Dialog::Menu { .. }))
            && !matches!(action, Action::Measure(_) | Action::HoldTable(_))
        {
            self.dialog = None;
        }
        match action {
            Action::Select(node) => self.select(node),
            Action::Reveal(node) => self.reveal(node),
            Action::SetOpen(node, is_open) => {
                self.set_open(&node, is_open);
                self.flatten();
                if !is_open
                    && self
                        .tree
                        .ancestors(&self.state.selection)
                        .any(|ancestor| ancestor.node == node)
                {
                    self.select(node);
                }
            }
            Action::SelectCard(id) => {
                self.leave_session();
                self.card = Some(id);
                self.inspector = self.inspector_for(&self.inspected());
            }
            Action::NextAttention => self.step_attention(1),
            Action::PreviousAttention => self.step_attention(-1),
            Action::SetFilter(filter) => self.set_filter(filter),
            Action::FirstMatch => {
                let mut shown = self.tree.rows.iter().map(|row| &self.tree.entries[row.entry]);
                let first = shown.find(|entry| {
                    !entry.holds_match && !matches!(entry.node, Node::Overview | Node::Board)
                });
                first
                    .map(|entry| entry.node.clone())
                    .into_iter()
                    .for_each(|node| self.select(node));
                self.focus(Place::Tree);
            }
            Action::ToggleAttention => {
                let scope = if self.state.filter.scope == Scope::Attention {
                    Scope::All
                } else {
                    Scope::Attention
                };
                self.set_filter(Filter { scope, ..self.state.filter.clone() });
            }
            Action::Sort(table, sort) => {
                match sort {
                    Some(sort) => self.state.sorts.insert(table, sort),
                    None => self.state.sorts.remove(&table),
                };
                self.rebuild_pages();
            }
            Action::HoldTable(table) => {
                if std::mem::replace(&mut self.held_table, table).is_some() {
                    self.rebuild_pages();
                }
            }

            Action::Edit(edit) => self.edit(edit),
            Action::Annotate(id, change) => self.annotate(&id, change),
            Action::SetReview(review) => self.annotate_inspected(Change::Review(review)),
            Action::Type(slot, text) => {
                if let Some(session) = self.inspected_session().cloned() {
                    self.drafts.type_text(
                        &session,
                        self.snapshot.target(&session),
                        slot,
                        text,
                        self.clock,
                    );
                }
            }
            Action::TypeNew(kind, text) => (*self.typed(kind), self.refusal) = (text, None),
            Action::Add(kind) => {
                // A refused text stays in its field, to be shortened.
                let change = self.addition(kind).zip(self.inspected_session());
                self.refusal = change.and_then(|(change, session)| {
                    Some((kind, session.annotation.check(&change).err()?.to_string()))
                });
                if self.refusal.is_none() {
                    self.add_typed(kind);
                }
            }
            Action::ShowCompleted(is_shown) => self.shows_completed = is_shown,
            Action::RetrySaves | Action::DiscardUnsaved => {
                match action {
                    Action::RetrySaves => self.drafts.retry(&mut self.monitor, self.clock),
                    _ => self.drafts.discard_failed(),
                }
                self.is_closing =
                    self.dialog.take_if(|dialog| *dialog == Dialog::Unsaved).is_some();
            }

            Action::Open(dialog) => self.dialog = Some(dialog),
            Action::Browse => self.effects.push(Effect::Browse),
            Action::Submit => self.submit(),
            Action::CloseDialog => {
                let is_from_settings = matches!(&self.dialog, Some(Dialog::Path(form)) if form.purpose.is_from_settings());
                self.dialog = is_from_settings.then_some(Dialog::Settings);
            }
            Action::AddRepositories(paths) => {
                paths.into_iter().for_each(|path| {
                    self.tasks.submit(Purpose::Add, path, false, &self.config, &self.snapshot)
                });
            }
            Action::Copy(text) => {
                self.say(if text.contains('\n') {
                    "Copied".into()
                } else {
                    format!("Copied {}", repobs_core::one_line(&text))
                });
                self.effects.push(Effect::Copy(text));
            }
            Action::Rescan => {
                self.monitor.request(Request::Rescan);
                self.say("Reading everything again");
            }

            Action::SetTheme(theme) => self.state.theme = theme,
            Action::SetShell(shell) => {
                self.state.shell = shell;
                self.rebuild_pages();
            }
            Action::Measure(measures) => self.state.measures = measures,
            Action::ToggleTree => self.state.shows_tree ^= true,
            Action::ToggleInspector if self.is_narrow => self.inspector_covers_centre ^= true,
            Action::ToggleInspector => self.state.shows_inspector ^= true,
            Action::Focus(place) => self.focus(place),
            Action::Escape if self.state.filter.query.is_empty() => {
                self.focus(if self.state.shows_tree { Place::Tree } else { Place::Centre });
                self.inspector_covers_centre = false;
            }
            Action::Escape => {
                self.set_filter(Filter { query: String::new(), ..self.state.filter.clone() });
                self.focus(if self.state.shows_tree { Place::Tree } else { Place::Search });
            }
        }
    }

    /// Saves everything typed for the inspected session.
    pub(super) fn leave_session(&mut self) {
        self.add_typed(Addition::Tag);
        self.add_typed(Addition::Item);
        self.refusal = None;
        self.drafts.flush(&mut self.monitor, None);
        self.drafts.leave(self.snapshot.revision);
        self.shows_completed = false;
    }

    pub(super) fn open_ancestors(&mut self, node: &Node) {
        let ancestors: Vec<_> = self.tree.ancestors(node).map(|entry| entry.node.clone()).collect();
        ancestors.iter().for_each(|ancestor| self.set_open(ancestor, true));
        self.flatten();
    }

    fn select(&mut self, node: Node) {
        self.effects.push(Effect::ScrollToSelection);
        if node == self.state.selection {
            return;
        }
        self.leave_session();
        let worktree = match &node {
            Node::Worktree(id) => Some(id.clone()),
            Node::Session(id) => {
                self.snapshot.session(id).and_then(|session| session.worktree.clone())
            }
            _ => None,
        };
        self.monitor.request(Request::Select(worktree));
        (self.state.selection, self.held_table) = (node, None);
        self.rebuild_pages();
    }

    fn reveal(&mut self, node: Node) {
        if !self.tree.keeps(&node) {
            self.set_filter(Filter::default());
        }
        self.open_ancestors(&node);
        self.select(node);
        if self.state.shows_tree {
            self.effects.push(Effect::Focus(Place::Tree));
        }
    }

    fn set_open(&mut self, node: &Node, is_open: bool) {
        let Some(entry) = self.tree.entry(node) else { return };
        let toggled = if self.state.filter.is_active() {
            &mut self.filter_toggled
        } else {
            &mut self.state.toggled
        };
        match Tree::starts_open(entry) == is_open {
            true => toggled.remove(node),
            false => toggled.insert(node.clone()),
        };
    }

    fn set_filter(&mut self, filter: Filter) {
        let is_cleanup =
            filter.scope == Scope::CleanUp && self.state.filter.scope != Scope::CleanUp;
        self.state.filter = filter;
        self.filter_toggled.clear();
        self.rebuild_tree();
        if is_cleanup {
            self.monitor.request(Request::Refresh);
            self.select(Node::Overview);
        }
    }

    /// Goes through the things that need attention, each once, in the queue's order.
    fn step_attention(&mut self, step: isize) {
        let mut seen = std::collections::HashSet::new();
        let nodes = self.snapshot.attention.iter().filter_map(|item| Node::of(&item.subject));
        let nodes: Vec<_> = nodes.filter(|node| seen.insert(node.clone())).collect();
        if nodes.is_empty() {
            return self.say("Nothing needs attention");
        }
        let next = match nodes.iter().position(|node| *node == self.state.selection) {
            Some(place) => place.cast_signed() + step,
            None => self.attention_place.cast_signed() + step.min(0),
        };
        self.attention_place = next.rem_euclid(nodes.len().cast_signed()).cast_unsigned();
        self.reveal(nodes[self.attention_place].clone());
    }

    pub(super) fn edit(&mut self, edit: Edit) {
        match &edit {
            Edit::DeleteAnnotation(deleted) => self.drafts.forget(|id, _| id == deleted),
            Edit::Unregister(id) if self.state.selection == Node::Repository(*id) => {
                self.select(Node::Overview)
            }
            Edit::ChooseBase(..) => self.dialog = None,
            _ => {}
        }
        self.drafts.send(&mut self.monitor, edit);
    }

    fn annotate(&mut self, id: &SessionId, change: Change) {
        if let Change::RemoveItem(item) = change {
            self.drafts.forget(|own, slot| own == id && slot == Slot::Item(item));
            self.focus(Place::NewItem);
        }
        if let Some(session) = self.snapshot.session(id) {
            self.drafts
                .send(&mut self.monitor, Edit::Annotate(self.snapshot.target(session), change));
        }
    }

    fn annotate_inspected(&mut self, change: Change) {
        if let Node::Session(id) = self.inspected() {
            self.annotate(&id, change);
        }
    }

    fn typed(&mut self, kind: Addition) -> &mut String {
        match kind {
            Addition::Tag => &mut self.new_tag,
            Addition::Item => &mut self.new_item,
        }
    }

    fn addition(&mut self, kind: Addition) -> Option<Change> {
        let text = Some(self.typed(kind).clone()).filter(|text| !text.trim().is_empty())?;
        Some(if kind == Addition::Tag { Change::Tag(text) } else { Change::AddItem(text) })
    }

    fn add_typed(&mut self, kind: Addition) {
        if let Some(change) = self.addition(kind) {
            self.annotate_inspected(change);
        }
        self.typed(kind).clear();
    }

    fn focus(&mut self, place: Place) {
        match place {
            Place::Alias | Place::Note if self.inspected_session().is_none() => {
                return self.say("Select a session first");
            }
            Place::Inspector | Place::Alias | Place::Note | Place::NewItem if self.is_narrow => {
                self.inspector_covers_centre = true
            }
            Place::Inspector | Place::Alias | Place::Note | Place::NewItem => {
                self.state.shows_inspector = true
            }
            Place::Tree => self.state.shows_tree = true,
            Place::Centre => self.inspector_covers_centre = false,
            Place::Search => {}
        }
        self.effects.push(Effect::Focus(place));
    }
}
