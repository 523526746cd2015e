//! What the user wrote.

use std::collections::BTreeSet;

use jiff::Timestamp;
use repobs_core as model;
use serde::Serialize;

use super::values;

#[derive(Serialize)]
pub struct Annotation<'a> {
    review: &'static str,
    alias: Option<&'a str>,
    tags: &'a BTreeSet<String>,
    note: &'a str,
    kept_notes: &'a [String],
    checklist: Vec<Item<'a>>,
    updated_at: Option<Timestamp>,
}

#[derive(Serialize)]
struct Item<'a> {
    text: &'a str,
    done: bool,
    created_at: Timestamp,
    completed_at: Option<Timestamp>,
}

impl<'a> Annotation<'a> {
    pub fn of(annotation: &'a model::Annotation) -> Self {
        let item = |item: &'a model::ChecklistItem| Item {
            text: &item.text,
            done: item.is_done(),
            created_at: item.created_at,
            completed_at: item.completed_at,
        };
        Self {
            review: values::review(annotation.review),
            alias: annotation.alias.as_deref(),
            tags: &annotation.tags,
            note: &annotation.note,
            kept_notes: &annotation.kept_notes,
            checklist: annotation.checklist.iter().map(item).collect(),
            updated_at: annotation.updated_at,
        }
    }
}

#[derive(Serialize)]
pub struct FormerNotes<'a> {
    id: String,
    name: &'a str,
    ended_at: Option<Timestamp>,
    annotation: Annotation<'a>,
    comments: Vec<FormerComment<'a>>,
}

#[derive(Serialize)]
struct FormerComment<'a> {
    path: &'a str,
    text: &'a str,
    resolved: bool,
}

impl<'a> FormerNotes<'a> {
    pub fn of(former: &'a model::FormerNotes) -> Self {
        let comment = |comment: &'a model::Comment| FormerComment {
            path: &comment.path,
            text: &comment.text,
            resolved: comment.is_resolved(),
        };
        Self {
            id: former.id.to_string(),
            name: &former.name,
            ended_at: former.ended_at,
            annotation: Annotation::of(&former.annotation),
            comments: former.comments.iter().map(comment).collect(),
        }
    }
}
