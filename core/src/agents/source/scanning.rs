//! The two searches that pass over every byte of a log: for the end of a line, and for the end of a
//! JSON string. Both use SIMD.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u8x64};

/// The position of the first line feed or NUL byte.
pub(super) fn line_end(text: &[u8]) -> Option<usize> {
    let find = |text| memchr::memchr2(b'\n', 0, text);
    // Blocks that start on a cache line load faster.
    let (head, rest) = text.split_at(text.as_ptr().align_offset(64).min(text.len()));
    find(head).or_else(|| {
        let skipped = dispatch!(Level::new(), simd => without_low_bytes(simd, rest));
        Some(head.len() + skipped + find(&rest[skipped..])?)
    })
}

/// Returns how many bytes at the start of `text` can be skipped in whole blocks, because every byte
/// in them is greater than a line feed. That test takes one comparison, where a search for both a
/// line feed and a NUL takes two.
#[inline(always)]
fn without_low_bytes<S: Simd>(simd: S, text: &[u8]) -> usize {
    const BLOCK: usize = 256;
    let blocks = text.as_chunks::<BLOCK>().0;
    for (number, block) in blocks.iter().enumerate() {
        let first = u8x64::from_slice(simd, &block[..64]);
        let second = u8x64::from_slice(simd, &block[64..128]);
        let third = u8x64::from_slice(simd, &block[128..192]);
        let fourth = u8x64::from_slice(simd, &block[192..]);
        if first.min(second).min(third.min(fourth)).simd_le(b'\n').any_true() {
            return number * BLOCK;
        }
    }
    blocks.len() * BLOCK
}

/// The position of the first quote that no backslash escapes. `text` begins after the opening quote.
#[inline(always)]
pub(super) fn string_end(text: &[u8]) -> Option<usize> {
    short_string_end(text).or_else(|| long_string_end(text))
}

/// Finds the end of a string of under 16 bytes that has no escape, as most keys are.
#[inline(always)]
fn short_string_end(text: &[u8]) -> Option<usize> {
    let head = text.first_chunk::<16>()?;
    let [quote, backslash] = dispatch!(Level::baseline(), simd => {
        let bytes = u8x16::from_slice(simd, head);
        [bytes.simd_eq(b'"').to_bitmask(), bytes.simd_eq(b'\\').to_bitmask()]
    })
    .map(u64::trailing_zeros);
    (quote < backslash).then_some(quote as usize)
}

#[inline(never)]
fn long_string_end(text: &[u8]) -> Option<usize> {
    dispatch!(Level::new(), simd => by_blocks(simd, text))
}

/// Finds the closing quote of a JSON string, 64 bytes at a time, with one bit of a mask for each
/// byte.
#[inline(always)]
fn by_blocks<S: Simd>(simd: S, text: &[u8]) -> Option<usize> {
    const ODD: u64 = (u64::MAX / 3) << 1;
    let (blocks, tail) = text.as_chunks::<64>();
    // This is 1 if the previous block ended in a backslash that escapes this block's first byte.
    let mut carry = 0;
    for (number, block) in blocks.iter().enumerate() {
        let bytes = u8x64::from_slice(simd, block);
        let backslashes = bytes.simd_eq(b'\\').to_bitmask() & !carry;
        // The subtraction borrows along each run of backslashes. The result differs from `ODD` at
        // every second byte from the run's first, and at the byte after a run of odd length.
        let difference = (backslashes << 1 | ODD).wrapping_sub(backslashes);
        let quotes = bytes.simd_eq(b'"').to_bitmask() & !((difference ^ ODD) | carry);
        if quotes != 0 {
            return Some(number * 64 + quotes.trailing_zeros() as usize);
        }
        carry = (!difference & backslashes) >> 63;
    }
    let mut at = text.len() - tail.len() + carry as usize;
    loop {
        match text.get(at)? {
            b'"' => return Some(at),
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_ends_at_its_first_line_feed_or_nul_and_not_at_a_tab() {
        let mut rng = fastrand::Rng::with_seed(7);
        for _ in 0..500 {
            let mut text = vec![b'a'; rng.usize(1..1_500)];
            for _ in 0..rng.usize(..4) {
                let at = rng.usize(..text.len());
                text[at] = [b'\n', 0, b'\t', 0xff][rng.usize(..4)];
            }
            assert_eq!(line_end(&text), text.iter().position(|byte| matches!(byte, b'\n' | 0)));
        }
    }

    #[test]
    fn a_string_ends_where_a_serialiser_ended_it() {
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
