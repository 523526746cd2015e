//! Builds the Sessions tab's description of the selected session's present state.

use repobs_core::{Confidence, Excerpt, Excerpts, Session, StateKind, one_line};

use crate::window::shell::data::ViewData;
use crate::window::widgets::content::{Cell, Mark, Tone};
use crate::words;
use crate::words::activity;

/// The fraction of a session's context window from which its meter shows a warning, because the
/// agent will soon compact the conversation.
const NEARLY_FULL: f32 = 0.8;

/// What the Sessions tab says about the present state of the selected session.
#[derive(Clone, Debug, PartialEq)]
pub struct SessionStatus {
    pub title: String,
    /// The names of the session's agent and model.
    pub remark: String,
    pub facts: Vec<StatusLine>,
    pub quotes: Vec<Quote>,
}

/// One labelled fact in a session's status, such as what it is doing or how full its context is.
#[derive(Clone, Debug, PartialEq)]
pub struct StatusLine {
    pub label: &'static str,
    pub value: Cell,
    /// The filled fraction and the colour of the bar beside the value, if the line has a bar.
    pub meter: Option<(f32, Tone)>,
}

/// A labelled excerpt from a session's log, such as its first prompt or its last reply.
#[derive(Clone, Debug, PartialEq)]
pub struct Quote {
    pub label: &'static str,
    pub excerpt: Excerpt,
    pub is_code: bool,
}

impl StatusLine {
    fn new(label: &'static str, value: Cell) -> Self {
        Self { label, value, meter: None }
    }
}

impl SessionStatus {
    /// Builds the status of a session. `excerpts` is none while showing prompts and replies is
    /// turned off, or while they are being read.
    pub fn new(
        session: &Session,
        excerpts: Option<Result<&Excerpts, &str>>,
        data: &ViewData,
    ) -> Self {
        let agent = session.id.provider().product_name().to_owned();
        let mut present = Self {
            title: one_line(session.name()),
            remark: words::joined([Some(agent), session.details.model.clone()], " · "),
            facts: facts(session, data),
            quotes: Vec::new(),
        };
        match excerpts {
            Some(Ok(excerpts)) => present.quote(session, excerpts),
            Some(Err(error)) => {
                present.facts.push(StatusLine::new("Prompts", Cell::text(error).tone(Tone::Error)));
            }
            None => {}
        }
        present
    }

    fn quote(&mut self, session: &Session, excerpts: &Excerpts) {
        let kind = session.state.kind;
        let is_waiting = kind.is_waiting();
        let quotes = [
            ("First prompt", &excerpts.first_prompt, false),
            ("Last reply", &excerpts.last_reply, false),
            (
                if is_waiting { "Asking for" } else { "Pending" },
                &excerpts.pending,
                kind != StateKind::WaitingUser,
            ),
        ];
        for (label, excerpt, is_code) in quotes {
            self.quotes.extend(excerpt.clone().map(|excerpt| Quote { label, excerpt, is_code }));
        }
        let agent = session.id.provider().spec();
        if is_waiting && excerpts.pending.is_none() && !agent.logs_pending_requests {
            let why =
                format!("{} logs a request only once you have answered it", agent.product_name);
            self.facts.push(StatusLine::new("Asking for", Cell::muted(why)));
        }
    }
}

fn facts(session: &Session, data: &ViewData) -> Vec<StatusLine> {
    let (own, state) = (&session.activity, session.state);
    let what = match own.doing.filter(|_| state.kind.is_running()) {
        Some(doing) => activity::doing(&doing, data.now),
        None if state.kind == StateKind::Ended => words::state(state.kind).to_owned(),
        None => activity::quiet(session, data.now).unwrap_or_else(|| state.reason.to_owned()),
    };
    let since = state.observed_at.filter(|_| !state.kind.is_running());
    let doubt = (state.confidence == Confidence::Inferred).then(|| "inferred".to_owned());
    let now = words::joined([Some(what), since.map(|at| words::ago(at, data.now)), doubt], " · ");
    let plan = own.plan.map(|plan| StatusLine {
        meter: Some((plan.done as f32 / plan.total as f32, Tone::Accent)),
        ..StatusLine::new("Plan", Cell::text(activity::plan(&plan)))
    });
    let context = session.details.context.map(|context| {
        let tone = |share| if share >= NEARLY_FULL { Tone::Warning } else { Tone::Muted };
        let meter =
            activity::context_share(context).map(|share| (share as f32, tone(share as f32)));
        StatusLine { meter, ..StatusLine::new("Context", Cell::text(activity::context(context))) }
    });
    let process = own.process.as_ref().map(|process| {
        let parts =
            [Some(process.pid.to_string()), process.tmux.as_ref().map(|at| format!("tmux {at}"))];
        StatusLine::new("Process", Cell::code(words::joined(parts, " · ")))
    });
    let now = StatusLine::new("Now", Cell::text(now).mark(Mark::of(state)));
    [Some(now), plan, context, process].into_iter().flatten().collect()
}
