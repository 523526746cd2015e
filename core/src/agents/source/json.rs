//! Walks one JSON record and passes over what is not asked for, without building values.
//!
//! Most of a log is tool output inside strings. A value of an unexpected type reads as absent,
//! so a field that a later release reshapes costs only itself.

use std::borrow::Cow;
use std::str::FromStr;

use jiff::Timestamp;
use jiff::fmt::temporal::DateTimeParser;
use serde::Deserializer;

use super::scanning::string_end;

/// A position in JSON text, from which the value there can be read or skipped.
pub(in crate::agents) struct Json<'a> {
    bytes: &'a [u8],
    at: usize,
    is_broken: bool,
}

impl<'a> Json<'a> {
    /// Visits the fields of the object that starts `bytes`, and returns what follows it.
    pub fn record(bytes: &'a [u8], visit: impl FnMut(&mut Self, &'a [u8])) -> Option<&'a [u8]> {
        let mut json = Self { bytes, at: 0, is_broken: false };
        (json.object(visit) && !json.is_broken).then(|| &bytes[json.at..])
    }

    /// Visits each field of an object, and returns whether the value was an object. Fields that
    /// `visit` does not read are skipped.
    pub fn object(&mut self, mut visit: impl FnMut(&mut Self, &'a [u8])) -> bool {
        self.entries(|json, key| visit(json, key.raw()))
    }

    /// Like [`Self::object`], but passes each key as [`Text`], for an object whose keys are data.
    pub fn entries(&mut self, mut visit: impl FnMut(&mut Self, Text<'a>)) -> bool {
        self.sequence(b'{', b'}', |json| {
            let key = json.text();
            if key.is_present() && json.eat(b':') {
                json.value(|json| visit(json, key));
            } else {
                json.fail();
            }
        })
    }

    /// Visits one field of an object.
    pub fn field(&mut self, name: &[u8], mut visit: impl FnMut(&mut Self)) -> bool {
        self.object(|json, key| {
            if key == name {
                visit(json);
            }
        })
    }

    pub fn array(&mut self, mut visit: impl FnMut(&mut Self)) -> bool {
        self.sequence(b'[', b']', |json| json.value(&mut visit))
    }

    #[inline(always)]
    pub fn text(&mut self) -> Text<'a> {
        if self.peek() != Some(b'"') {
            return Text::default();
        }
        self.skip_string()
    }

    pub fn number(&mut self) -> Option<u64> {
        self.peek().filter(u8::is_ascii_digit)?;
        self.parse_word()
    }

    /// Reads a whole number that may be negative.
    pub fn integer(&mut self) -> Option<i32> {
        self.peek().filter(|first| first.is_ascii_digit() || *first == b'-')?;
        self.parse_word()
    }

    /// Skips a value of any type and returns it unparsed, for a field that is seldom needed.
    pub fn unparsed(&mut self) -> Unparsed<'a> {
        self.peek();
        let start = self.at;
        self.value(|_| {});
        Unparsed(if self.is_broken { &[] } else { &self.bytes[start..self.at] })
    }

    /// Reads a number that may have a fraction. Returns none unless it is finite and not negative.
    pub fn decimal(&mut self) -> Option<f64> {
        self.peek().filter(u8::is_ascii_digit)?;
        let number: f64 = self.parse_word()?;
        number.is_finite().then_some(number)
    }

    /// Reads a time that is given in milliseconds since 1970.
    pub fn time(&mut self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.number()?.try_into().ok()?).ok()
    }

    pub fn is_true(&mut self) -> bool {
        self.peek() == Some(b't')
    }

    pub fn is_null(&mut self) -> bool {
        self.peek() == Some(b'n')
    }

    fn sequence(&mut self, open: u8, close: u8, mut element: impl FnMut(&mut Self)) -> bool {
        if !self.eat(open) {
            return false;
        }
        if self.eat(close) {
            return true;
        }
        loop {
            element(self);
            if !self.eat(b',') {
                break;
            }
        }
        if !self.eat(close) {
            self.fail();
        }
        true
    }

    fn value(&mut self, visit: impl FnOnce(&mut Self)) {
        let first = self.peek();
        let start = self.at;
        visit(self);
        if self.at == start {
            match first {
                Some(b'"') => _ = self.skip_string(),
                Some(b'{' | b'[') => self.skip_nested(),
                _ if self.skip_word().is_empty() => self.fail(),
                _ => {}
            }
        }
    }

    /// Marks the record as broken and moves to its end, where every further read finds nothing.
    #[cold]
    #[inline(never)]
    fn fail(&mut self) {
        self.is_broken = true;
        self.at = self.bytes.len();
    }

    /// Moves past any white space, and returns the byte after it.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        match self.bytes.get(self.at) {
            Some(&byte) if byte > b' ' => Some(byte),
            _ => self.peek_past_space(),
        }
    }

    #[cold]
    fn peek_past_space(&mut self) -> Option<u8> {
        while self.bytes.get(self.at)?.is_ascii_whitespace() {
            self.at += 1;
        }
        Some(self.bytes[self.at])
    }

    /// Moves past `byte` if it comes next, and returns whether it did.
    #[inline(always)]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.bytes.get(self.at) == Some(&byte) || self.peek() == Some(byte);
        if is_next {
            self.at += 1;
        }
        is_next
    }

    fn parse_word<T: FromStr>(&mut self) -> Option<T> {
        std::str::from_utf8(self.skip_word()).ok()?.parse().ok()
    }

    fn skip_word(&mut self) -> &'a [u8] {
        let rest = &self.bytes[self.at..];
        let length = rest
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'-' | b'.'))
            .count();
        self.at += length;
        &rest[..length]
    }

    /// Moves past the string that starts here, and returns it.
    #[inline(always)]
    fn skip_string(&mut self) -> Text<'a> {
        let rest = &self.bytes[self.at..];
        let Some(quote) = string_end(&rest[1..]) else {
            self.fail();
            return Text::default();
        };
        self.at += quote + 2;
        Text(&rest[..quote + 2])
    }

    /// Skips an object or array. It counts brackets in a loop, so nesting cannot exhaust the stack.
    fn skip_nested(&mut self) {
        let mut depth = 0_usize;
        loop {
            match self.bytes.get(self.at) {
                Some(b'"') => {
                    self.skip_string();
                    continue;
                }
                Some(b'{' | b'[') => depth += 1,
                Some(b'}' | b']') => depth -= 1,
                Some(_) => {}
                None => return self.fail(),
            }
            self.at += 1;
            if depth == 0 {
                break;
            }
        }
    }
}

/// A JSON string as it is written in the file, quotes and escapes included. It is empty if the
/// field was absent or was not a string.
#[derive(Clone, Copy, Default)]
pub(in crate::agents) struct Text<'a>(&'a [u8]);

impl<'a> Text<'a> {
    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    /// Returns the string's content with its escapes left in, for comparing with plain words.
    pub fn raw(self) -> &'a [u8] {
        self.0.get(1..self.0.len().saturating_sub(1)).unwrap_or_default()
    }

    /// Returns the string as it is written, with its quotes and escapes.
    pub fn quoted(self) -> &'a [u8] {
        self.0
    }

    pub fn plain(self) -> Option<&'a str> {
        std::str::from_utf8(self.raw()).ok().filter(|text| !text.is_empty())
    }

    /// Decodes the string's escapes. A lone surrogate, which a cut-off emoji leaves, becomes a
    /// replacement character.
    pub fn decode(self) -> Option<String> {
        self.decoded().map(Cow::into_owned)
    }

    pub fn time(self) -> Option<Timestamp> {
        const PARSER: DateTimeParser = DateTimeParser::new();
        self.is_present().then(|| PARSER.parse_timestamp(self.raw()).ok())?
    }

    pub fn digest(self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(self.raw())
    }

    /// Returns the string's decoded content, or none if that is empty. It allocates only if the
    /// string has an escape.
    pub fn non_empty(self) -> Option<Cow<'a, str>> {
        self.decoded().filter(|text| !text.is_empty())
    }

    fn decoded(self) -> Option<Cow<'a, str>> {
        if !self.raw().contains(&b'\\')
            && let Some(text) = self.plain()
        {
            return Some(text.into());
        }
        let mut deserializer = serde_json::Deserializer::from_slice(self.0);
        self.is_present().then(|| deserializer.deserialize_bytes(Lossy).ok().map(Cow::Owned))?
    }
}

/// A JSON value as it is written in the file. Like [`Text`], it cannot be printed or serialised.
#[derive(Clone, Copy, Default)]
pub(in crate::agents) struct Unparsed<'a>(&'a [u8]);

impl<'a> Unparsed<'a> {
    pub fn of(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    /// Returns the value of one field, which is absent unless this is an object that has it.
    pub fn get(self, name: &str) -> Self {
        self.fields([name])[0]
    }

    /// Like [`Self::get`], for several fields in one pass.
    pub fn fields<const N: usize>(self, names: [&str; N]) -> [Self; N] {
        let mut values = [Self::default(); N];
        self.json().object(|json, key| {
            if let Some(index) = names.iter().position(|name| name.as_bytes() == key) {
                values[index] = json.unparsed();
            }
        });
        values
    }

    /// Returns the elements of an array.
    pub fn items(self) -> Vec<Self> {
        let mut items = Vec::new();
        self.json().array(|json| items.push(json.unparsed()));
        items
    }

    /// Returns this value, or the other if this one is absent.
    pub fn or(self, other: Self) -> Self {
        if self.is_present() { self } else { other }
    }

    pub fn text(self) -> Text<'a> {
        Text(if matches!(self.0, [b'"', .., b'"']) { self.0 } else { &[] })
    }

    /// Reads the value as a whole number, which is zero if the value is absent or is no such
    /// number.
    pub fn count(self) -> u64 {
        self.json().number().unwrap_or(0)
    }

    pub fn is_true(self) -> bool {
        self.0 == b"true"
    }

    /// Returns a parser that is positioned at the value.
    pub fn json(self) -> Json<'a> {
        Json { bytes: self.0, at: 0, is_broken: false }
    }
}

/// A serde visitor that reads a string, and replaces whatever in it is not valid UTF-8.
struct Lossy;

impl serde::de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        // The strict check is several times quicker.
        let lossy = |_| String::from_utf8_lossy(bytes).into_owned();
        Ok(std::str::from_utf8(bytes).map_or_else(lossy, str::to_owned))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn random_text(rng: &mut fastrand::Rng) -> String {
        let pieces = [
            "\"",
            "\\",
            "{",
            "}",
            "[",
            ",",
            ":",
            "é",
            "🙂",
            "\n",
            "\"want\":1",
            "some longer plain text ",
        ];
        (0..rng.usize(0..40)).filter_map(|_| rng.choice(pieces)).collect()
    }

    fn random_value(rng: &mut fastrand::Rng, depth: u32) -> Value {
        match rng.u32(0..if depth == 0 { 4 } else { 6 }) {
            0 => Value::Null,
            1 => json!(rng.f64() * -1e30),
            2 | 3 => random_text(rng).into(),
            4 => (0..rng.u32(0..4)).map(|_| random_value(rng, depth - 1)).collect(),
            _ => json!({"want": random_value(rng, depth - 1), random_text(rng): true}),
        }
    }

    #[test]
    fn finds_its_field_among_any_others_and_refuses_any_cut() {
        let mut rng = fastrand::Rng::with_seed(2);
        for _ in 0..500 {
            let wanted = random_text(&mut rng);
            let value = json!({"a": random_value(&mut rng, 3), "want": wanted, "z": random_value(&mut rng, 3)});
            let text = if rng.bool() { value.to_string() } else { format!("{value:#}") };
            let mut found = Vec::new();
            let rest = Json::record(text.as_bytes(), |json, key| {
                found.extend((key == b"want").then(|| json.text().decode()));
            });
            assert_eq!((rest, found), (Some(&b""[..]), vec![Some(wanted)]), "{text}");
            let cut = &text.as_bytes()[..rng.usize(..text.len())];
            assert_eq!(Json::record(cut, |json, _| _ = json.array(|_| {})), None, "{text}");
        }
    }

    #[test]
    fn a_lone_surrogate_costs_one_character() {
        let title = Text(br#""cut \ud83d here""#).decode().unwrap();
        assert!(title.starts_with("cut \u{fffd}") && title.ends_with(" here"), "{title}");
    }
}
