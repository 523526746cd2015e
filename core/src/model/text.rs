//! Wording helpers that the monitor's reasons and its clients share.

/// A count with its noun, as in `1 file` or `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    match noun {
        _ if count == 1 => format!("1 {noun}"),
        "repository" => format!("{count} repositories"),
        "branch" => format!("{count} branches"),
        _ => format!("{count} {noun}s"),
    }
}

/// Turns untrusted text into one line without control or direction characters, which could send
/// commands to a terminal or reverse the text around them.
pub fn one_line(text: &str) -> String {
    let replace = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(replace).collect()
}

/// Turns text into one line of at most `max_bytes`. The middle is cut out, since the ends of a
/// name or a sentence tell more.
pub(crate) fn shortened(text: &str, max_bytes: usize) -> String {
    const GAP: &str = "…";
    let text = one_line(text);
    if text.len() <= max_bytes {
        return text;
    }
    let half = max_bytes.saturating_sub(GAP.len()) / 2;
    let start = &text[..text.floor_char_boundary(half)];
    let end = &text[text.ceil_char_boundary(text.len() - half)..];
    format!("{start}{GAP}{end}")
}
