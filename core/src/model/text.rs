//! Wording helpers that the monitor's reasons and its clients share.

/// `1 file`, `2 files`.
pub fn counted(count: usize, noun: &str) -> String {
    match noun {
        _ if count == 1 => format!("1 {noun}"),
        "repository" => format!("{count} repositories"),
        "branch" => format!("{count} branches"),
        _ => format!("{count} {noun}s"),
    }
}

/// Text from outside as one line that cannot steer a terminal or reverse its surroundings.
pub fn one_line(text: &str) -> String {
    let replace = |c: char| match c {
        '\t' | '\n' | '\r' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => '\u{fffd}',
        _ if c.is_control() => '\u{fffd}',
        _ => c,
    };
    text.chars().map(replace).collect()
}
