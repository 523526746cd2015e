//! Finding typed words in text, whatever their case and order.

use std::ops::Range;

fn folded(c: char) -> char {
    if c == '\\' { '/' } else { c.to_lowercase().next().unwrap_or(c) }
}

/// The byte range at which `query` first occurs in `text`, ignoring case and the kind of slash. It
/// is none for an empty query.
pub fn find_ignoring_case(text: &str, query: &str) -> Option<Range<usize>> {
    let end_from = |start: usize| {
        let mut rest = text[start..].chars();
        let matches = query.chars().all(|wanted| rest.next().map(folded) == Some(folded(wanted)));
        matches.then(|| start..text.len() - rest.as_str().len())
    };
    text.char_indices().take_while(|_| !query.is_empty()).find_map(|(start, _)| end_from(start))
}

/// Whether each word of the query is part of one of the texts.
pub fn has_words<'a>(texts: impl Iterator<Item = &'a str> + Clone, query: &str) -> bool {
    let is_in_one = |word| texts.clone().any(|text| find_ignoring_case(text, word).is_some());
    query.split_whitespace().all(is_in_one)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn search_ignores_case_order_and_the_kind_of_slash() {
        assert_eq!(find_ignoring_case("İx GRÖẞE", "größe"), Some(4..12));
        assert_eq!(find_ignoring_case(r"C:\Code\app", "code/A"), Some(3..9));
        assert_eq!(find_ignoring_case("abc", "abcd"), None);
        let has = |query| has_words(["Retry payments", "shop"].into_iter(), query);
        assert_eq!(["SHOP  retr", "pay cart"].map(has), [true, false]);
    }
}
