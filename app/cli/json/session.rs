//! A session and its state.

use std::borrow::Cow;

use jiff::Timestamp;
use repobs_core as model;
use serde::Serialize;

use super::activity::SessionActivity;
use super::annotation::Annotation;
use super::{text, values};

#[derive(Serialize)]
pub struct Session<'a> {
    id: String,
    provider: &'static str,
    title: &'a str,
    cwd: Option<Cow<'a, str>>,
    worktree_id: Option<String>,
    model: Option<&'a str>,
    first_activity_at: Option<Timestamp>,
    last_activity_at: Option<Timestamp>,
    subagents: usize,
    presence: &'static str,
    state: State,
    tokens: Option<values::Tokens>,
    context: Option<values::ContextUse>,
    #[serde(flatten)]
    activity: SessionActivity<'a>,
    since_review: Option<values::Drift>,
    annotation: Annotation<'a>,
}

#[derive(Serialize)]
struct State {
    kind: &'static str,
    confidence: &'static str,
    source: &'static str,
    observed_at: Option<Timestamp>,
    reason: &'static str,
}

impl<'a> Session<'a> {
    pub fn of(session: &'a model::Session) -> Self {
        let (details, state) = (&session.details, session.state);
        Self {
            id: session.id.to_string(),
            provider: session.id.provider().id(),
            title: &details.title,
            cwd: details.cwd.as_deref().map(text),
            worktree_id: session.worktree.as_ref().map(ToString::to_string),
            model: details.model.as_deref(),
            first_activity_at: details.first_activity_at,
            last_activity_at: details.last_activity_at,
            subagents: details.subagents,
            presence: values::presence(session.presence),
            state: State {
                kind: values::state_kind(state.kind),
                confidence: values::confidence(state.confidence),
                source: values::source(state.source),
                observed_at: state.observed_at,
                reason: state.reason,
            },
            tokens: details.tokens.map(Into::into),
            context: details.context.map(Into::into),
            activity: SessionActivity::of(&session.activity),
            since_review: session.drift.map(Into::into),
            annotation: Annotation::of(&session.annotation),
        }
    }
}
