//! Finds where a JSON string ends, 64 bytes at a time.
//!
//! Tool output is full of escaped quotes, and stopping at each cost a third of a first scan.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

/// The place of the first quote that no backslash escapes. `text` begins after the opening quote.
pub(super) fn string_end(text: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), simd => by_blocks(simd, text))
}

#[inline(always)]
fn by_blocks<S: Simd>(simd: S, text: &[u8]) -> Option<usize> {
    let (blocks, tail) = text.as_chunks::<64>();
    let mut earlier = 0_u64;
    for (number, block) in blocks.iter().enumerate() {
        let bytes = u8x64::from_slice(simd, block);
        let backslashes = bytes.simd_eq(b'\\').to_bitmask();
        let back = |places: u32| backslashes << places | earlier >> (64 - places);
        // One backslash or three escape a quote. Longer runs are rare enough to count.
        let escaped = back(1) & (!back(2) | back(3) & !back(4));
        let mut quotes = bytes.simd_eq(b'"').to_bitmask() & !escaped;
        while quotes != 0 {
            let quote = number * 64 + quotes.trailing_zeros() as usize;
            if !is_escaped(text, quote) {
                return Some(quote);
            }
            quotes &= quotes - 1;
        }
        earlier = backslashes;
    }
    (text.len() - tail.len()..text.len()).find(|at| text[*at] == b'"' && !is_escaped(text, *at))
}

fn is_escaped(text: &[u8], at: usize) -> bool {
    text[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_ends_where_a_serialiser_ended_it() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..5_000 {
            let length = rng.usize(..200);
            let value: String =
                (0..length).map(|_| ['\\', '\\', '"', 'a'][rng.usize(..4)]).collect();
            let json = serde_json::to_string(&value).unwrap();
            let followed = format!("{json}{}", ",\"x\"".repeat(rng.usize(..30)));
            assert_eq!(string_end(&followed.as_bytes()[1..]), Some(json.len() - 2), "{json}");
            assert_eq!(string_end(&json.as_bytes()[1..json.len() - 1]), None, "{json}");
        }
    }
}
