//! A deserializer for rows that are mostly long strings, nearly all of which are only skipped.
//!
//! serde_json stops at each escape, and source code has one on every line: that was a third of an
//! extraction. This checks a row's escapes in one vectorised pass, and then jumps from quote to quote.
//! Anything unusual is left to serde_json. `benches/skimmer.rs` compares the two.

use std::borrow::Cow;

use serde::de::value::{BorrowedStrDeserializer, MapDeserializer};
use serde::de::{self, Deserialize, DeserializeSeed, Deserializer, IgnoredAny, Visitor};
use serde_json::{Error, Result};

use super::strings::{has_valid_strings, short_and_plain, string_end};

const MAX_DEPTH: u8 = 100;

/// As `serde_json::from_str`, for the types that rows are made of. Its errors give no detail.
pub fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    if !has_valid_strings(text.as_bytes()) {
        serde_json::from_str::<IgnoredAny>(text)?;
    }
    parse_checked(text)
}

/// For text whose strings are known to be valid, such as part of a row that was parsed.
pub fn parse_checked<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    parse_with(std::marker::PhantomData, text)
}

/// As `parse_checked`, for a reader that has state.
pub(crate) fn parse_with<'a, S: DeserializeSeed<'a>>(seed: S, text: &'a str) -> Result<S::Value> {
    let mut skimmer = Skimmer { text, at: 0, depth: 0 };
    let value = seed.deserialize(&mut skimmer)?;
    skimmer.peek().map_or(Ok(value), |_| Err(invalid()))
}

#[cold]
fn invalid() -> Error {
    de::Error::custom("not valid JSON")
}

struct Skimmer<'a> {
    text: &'a str,
    at: usize,
    depth: u8,
}

impl<'a> Skimmer<'a> {
    #[inline]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match self.text.as_bytes().get(self.at) {
                Some(b' ' | b'\n' | b'\r' | b'\t') => self.at += 1,
                next => return next.copied(),
            }
        }
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        let is_next = self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    /// Moves past a string, and gives it with its quotes.
    #[inline]
    fn string(&mut self) -> Option<&'a str> {
        let start = (self.peek()? == b'"').then_some(self.at)?;
        self.at = string_end(self.text.as_bytes(), start)?;
        self.text.get(start..self.at)
    }

    /// Moves past any value, and gives its text.
    fn value(&mut self) -> Option<&'a str> {
        let (first, start) = (self.peek()?, self.at);
        match first {
            b'"' => return self.string(),
            // serde_json skips without recursion.
            b'{' | b'[' if self.depth + 1 >= MAX_DEPTH => {
                self.at += super::value_length(self.text.get(start..)?).ok()?
            }
            b'{' | b'[' => {
                let mut items = Items::open(self)?;
                while items.advance()? {
                    if first == b'{' {
                        items.key()?;
                    }
                    items.skimmer.value()?;
                }
            }
            _ => {
                let rest = &self.text.as_bytes()[start..];
                self.at += rest
                    .iter()
                    .position(|byte| matches!(byte, b',' | b'}' | b']' | ..=b' '))
                    .unwrap_or(rest.len());
                match &rest[..self.at - start] {
                    b"true" | b"false" | b"null" | b"0" => {}
                    [b'1'..=b'9', digits @ ..] if digits.iter().all(u8::is_ascii_digit) => {}
                    other => drop(serde_json::from_slice::<IgnoredAny>(other).ok()?),
                }
            }
        }
        self.text.get(start..self.at)
    }
}

/// The inside of an object or a list.
struct Items<'s, 'a> {
    skimmer: &'s mut Skimmer<'a>,
    close: u8,
    is_first: bool,
    is_closed: bool,
}

impl<'s, 'a> Items<'s, 'a> {
    fn open(skimmer: &'s mut Skimmer<'a>) -> Option<Self> {
        let close = if skimmer.peek()? == b'{' { b'}' } else { b']' };
        (skimmer.at, skimmer.depth) = (skimmer.at + 1, skimmer.depth + 1);
        (skimmer.depth < MAX_DEPTH).then_some(Self {
            skimmer,
            close,
            is_first: true,
            is_closed: false,
        })
    }

    /// Whether another item follows.
    #[inline]
    fn advance(&mut self) -> Option<bool> {
        if self.is_closed || self.skimmer.eat(self.close) {
            self.skimmer.depth -= u8::from(!std::mem::replace(&mut self.is_closed, true));
            return Some(false);
        }
        (std::mem::take(&mut self.is_first) || self.skimmer.eat(b',')).then_some(true)
    }

    #[inline]
    fn key(&mut self) -> Option<Cow<'a, str>> {
        let skimmer = &mut *self.skimmer;
        let key = match short_and_plain(skimmer.text.get(skimmer.at..)?) {
            Some(name) => {
                skimmer.at += name.len() + 2;
                Cow::Borrowed(name)
            }
            None => super::string(skimmer.string()?)?,
        };
        skimmer.eat(b':').then_some(key)
    }
}

impl<'a> de::MapAccess<'a> for &mut Items<'_, 'a> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if !self.advance().ok_or_else(invalid)? {
            return Ok(None);
        }
        match self.key().ok_or_else(invalid)? {
            Cow::Borrowed(name) => seed.deserialize(BorrowedStrDeserializer::new(name)).map(Some),
            Cow::Owned(name) => {
                seed.deserialize(de::value::StringDeserializer::new(name)).map(Some)
            }
        }
    }

    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(&mut *self.skimmer)
    }
}

impl<'a> de::SeqAccess<'a> for &mut Items<'_, 'a> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        self.advance()
            .ok_or_else(invalid)?
            .then(|| seed.deserialize(&mut *self.skimmer))
            .transpose()
    }
}

impl<'a> Deserializer<'a> for &mut Skimmer<'a> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if let Some(first @ (b'{' | b'[')) = self.peek() {
            let mut items = Items::open(self).ok_or_else(invalid)?;
            let value = if first == b'{' {
                visitor.visit_map(&mut items)
            } else {
                visitor.visit_seq(&mut items)
            }?;
            return if items.advance() == Some(false) { Ok(value) } else { Err(invalid()) };
        }
        match self.value().ok_or_else(invalid)? {
            "null" => visitor.visit_unit(),
            "true" => visitor.visit_bool(true),
            "false" => visitor.visit_bool(false),
            scalar => match super::string(scalar) {
                Some(Cow::Borrowed(text)) => visitor.visit_borrowed_str(text),
                Some(Cow::Owned(text)) => visitor.visit_string(text),
                None => scalar.parse::<serde_json::Number>()?.deserialize_any(visitor),
            },
        }
    }

    /// A string is refused here, since a visitor would copy all of it into its error message.
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() == Some(b'"') { Err(invalid()) } else { self.deserialize_any(visitor) }
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        if self.peek() != Some(b'n') {
            return visitor.visit_some(self);
        }
        self.value().ok_or_else(invalid)?;
        visitor.visit_none()
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if !name.starts_with('$') {
            return visitor.visit_newtype_struct(self);
        }
        let text = self.value().ok_or_else(invalid)?;
        if name == super::FIELD {
            return visitor.visit_borrowed_str(text);
        }
        // A `RawValue` asks for its text as the one entry of a map, under a name of serde_json's.
        visitor.visit_map(MapDeserializer::new(std::iter::once((name, Borrowed(text)))))
    }

    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value> {
        self.value().ok_or_else(invalid)?;
        visitor.visit_unit()
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        let name = self.string().and_then(super::string).ok_or_else(invalid)?;
        visitor.visit_enum(de::value::CowStrDeserializer::new(name))
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct tuple tuple_struct map identifier
    }
}

struct Borrowed<'a>(&'a str);

impl<'a> de::IntoDeserializer<'a, Error> for Borrowed<'a> {
    type Deserializer = BorrowedStrDeserializer<'a, Error>;

    fn into_deserializer(self) -> Self::Deserializer {
        BorrowedStrDeserializer::new(self.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;
    use serde_json::value::RawValue;

    use super::*;

    const ROW: &str = r#"{"a": [1, -2.5e3, 0, true, null, {}, []],"text":"line\n\t\"quoted\" C:\\dir\\ \u00e9 é \/\r and a tail that fills the chunk\\","o":{"k":"v"}}"#;

    #[test]
    fn it_agrees_with_serde_json_on_a_row_and_on_every_one_character_change() {
        for at in (0..ROW.len()).filter(|&at| ROW.is_char_boundary(at)) {
            let after = ROW[at..].chars().skip(1).collect::<String>();
            for patch in
                ["", "\"", "\\", ",", ":", "{", "}", "[", "]", "0", "u", "x", " ", "\t", "\0"]
            {
                for text in [
                    format!("{}{patch}{after}", &ROW[..at]),
                    format!("{}{patch}{}", &ROW[..at], &ROW[at..]),
                    format!("{}{patch}", &ROW[..at]),
                ] {
                    let raw = serde_json::from_str::<&RawValue>(&text).ok();
                    assert_eq!(
                        parse::<&RawValue>(&text).ok().map(RawValue::get),
                        raw.map(RawValue::get),
                        "{text}"
                    );
                    assert_eq!(
                        parse::<Value>(&text).ok(),
                        serde_json::from_str(&text).ok(),
                        "{text}"
                    );
                }
            }
        }
    }
}
