//! Every kind of question, each with the public constructor that asks it.

mod removals;
