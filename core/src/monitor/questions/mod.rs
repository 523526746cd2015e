//! Every kind of question, each with the public constructor that asks it.

mod edited;
mod excerpts;
mod removals;
mod story;
mod turn_ends;
