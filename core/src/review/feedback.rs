//! Writes a task's open comments as a message for its agent.

use crate::model::{CodeQuote, CommentSince, PlacedComment, counted, one_line};

/// Writes the open comments as one Markdown message for an agent, which is empty if none is open.
/// It is meant to be pasted into a terminal, so control characters are removed.
pub fn feedback(task_name: &str, comments: &[PlacedComment]) -> String {
    let mut message = String::new();
    for placed in comments.iter().filter(|placed| !placed.comment.is_resolved()) {
        message += &format!("\n- {}{}\n", code_span(&placed.place()), remark(placed));
        if let Some(quote) = &placed.then {
            message += &code_block(quote);
        }
        for line in placed.comment.text.trim_end().lines().flat_map(|line| line.split('\r')) {
            message += format!("  {}", printable(line)).trim_end();
            message.push('\n');
        }
    }
    if message.is_empty() {
        return message;
    }
    format!("Review comments on {}:\n{message}", code_span(&one_line(task_name)))
}

fn remark(placed: &PlacedComment) -> String {
    let near = placed.near_line.map(|line| format!(", near line {line}")).unwrap_or_default();
    match placed.since {
        Some(CommentSince::Changed) if placed.is_on_deleted => {
            format!(" (on deleted lines that are back{near})")
        }
        _ if placed.is_on_deleted => format!(" (on deleted lines{near})"),
        Some(CommentSince::Changed | CommentSince::Gone) => {
            format!(" (the line has changed since{near})")
        }
        Some(CommentSince::Untouched | CommentSince::ChangedNearby) | None => String::new(),
    }
}

/// Makes a line safe to print in a terminal: it keeps its tabs, but no other control character.
pub(super) fn printable(line: &str) -> String {
    line.split('\t').map(one_line).collect::<Vec<_>>().join("\t")
}

fn longest_backticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

fn code_span(text: &str) -> String {
    let longest = longest_backticks(text);
    let (fence, gap) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!("{fence}{gap}{text}{gap}{fence}")
}

/// Formats the quoted lines as a Markdown code block, with a fence longer than any backticks in
/// them.
fn code_block(quote: &CodeQuote) -> String {
    let lines = &quote.lines[quote.own.clone()];
    let longest = lines.iter().map(|line| longest_backticks(line)).max().unwrap_or(0);
    let fence = format!("  {}\n", "`".repeat((longest + 1).max(3)));
    let code: String = lines.iter().map(|line| format!("  {line}\n")).collect();
    let rest =
        (quote.omitted > 0).then(|| format!("  (and {})\n", counted(quote.omitted, "more line")));
    format!("{fence}{code}{fence}{}", rest.unwrap_or_default())
}
