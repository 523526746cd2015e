//! Writes JSON in printable ASCII, which no code page can garble and which holds no terminal
//! commands.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};

/// Prints one value as one line of JSON.
pub fn print(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    value.serialize(&mut Serializer::with_formatter(&mut *out, Ascii))?;
    writeln!(out)
}

/// Returns a value as JSON on one line, with no line ending.
pub fn to_string(value: &serde_json::Value) -> String {
    let mut line = Vec::new();
    print(&mut line, value).expect("any `Value` can be written to memory");
    String::from_utf8_lossy(line.trim_ascii_end()).into_owned()
}

/// A JSON formatter that escapes every character outside printable ASCII.
struct Ascii;

impl Formatter for Ascii {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|(_, c)| !matches!(c, ' '..='~')) {
            out.write_all(&text.as_bytes()[..at])?;
            for unit in c.encode_utf16(&mut [0; 2]) {
                write!(out, "\\u{unit:04x}")?;
            }
            text = &text[at + c.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn any_text_comes_back_from_printable_ascii() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..500 {
            let limit = rng.choice(['\u{a0}', char::MAX]).unwrap();
            let text: String = (0..12).map(|_| rng.char(..=limit)).collect();
            let mut printed = Vec::new();
            super::print(&mut printed, &text).unwrap();
            assert!(printed.trim_ascii_end().iter().all(|byte| (b' '..=b'~').contains(byte)));
            assert_eq!(serde_json::from_slice::<String>(&printed).unwrap(), text);
        }
    }
}
