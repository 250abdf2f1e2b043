//! Text that stays encoded as JSON until it is read.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use crate::json;

/// A JSON value, nearly always a string.
///
/// Most text only passes from a transcript to a stream, so it is not unescaped and escaped again.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Content(Box<RawValue>);

impl Content {
    /// The string, or the JSON spelling of any other value. Null is empty.
    pub fn text(&self) -> Cow<'_, str> {
        match self.json() {
            "null" => Cow::Borrowed(""),
            other => json::string(other).unwrap_or(Cow::Borrowed(other)),
        }
    }

    /// The value as JSON.
    pub fn json(&self) -> &str {
        self.0.get()
    }

    /// The text a person would look for: the string, or a structure's values, one on each line.
    pub fn plain(&self) -> Cow<'_, str> {
        if !self.json().starts_with(['{', '[']) {
            return self.text();
        }
        let mut lines = String::new();
        match json::parse_with(Values(&mut lines), self.json()) {
            Ok(()) => Cow::Owned(lines),
            Err(_) => self.text(),
        }
    }

    #[expect(unsafe_code, reason = "checking a field again was a sixth of an extraction")]
    pub(crate) fn copied(field: json::Field<'_>) -> Self {
        let json = if field.is_present() { field.json() } else { "null" };
        // SAFETY: a field holds one value that a parser has checked, with no space around it.
        let whole = || Self(unsafe { RawValue::from_string_unchecked(json.to_owned()) });
        Self::unindented(json).unwrap_or_else(whole)
    }

    /// A value cut from an indented document must still fit on one line.
    fn unindented(json: &str) -> Option<Self> {
        json.starts_with(['{', '[']).then(|| memchr::memchr2(b'\n', b'\r', json.as_bytes()))??;
        let lines = json.split(['\n', '\r']).map(str::trim_ascii_start);
        Some(Self(RawValue::from_string(lines.collect()).unwrap_or_default()))
    }
}

/// The ways to make a `Content` that are not part of the SDK.
pub trait ContentExt: Sized {
    /// Any value that JSON can hold; null for one that it cannot.
    fn of(value: &(impl Serialize + ?Sized)) -> Self;
    /// A string of these lines, each with a newline, which is never held unescaped.
    fn of_lines<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> Self;
    /// `None` if the text is not JSON.
    fn parsed(json: String) -> Option<Self>;
    fn raw(value: &RawValue) -> Self;
}

impl ContentExt for Content {
    fn of(value: &(impl Serialize + ?Sized)) -> Self {
        Self(to_raw_value(value).unwrap_or_default())
    }

    fn of_lines<'a>(lines: impl Iterator<Item = &'a str> + Clone) -> Self {
        struct Joined<I>(I);
        impl<'a, I: Iterator<Item = &'a str> + Clone> fmt::Display for Joined<I> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.clone().try_for_each(|line| writeln!(f, "{line}"))
            }
        }
        Self::of(&format_args!("{}", Joined(lines)))
    }

    fn parsed(json: String) -> Option<Self> {
        let value = RawValue::from_string(json).ok()?;
        Some(Self::unindented(value.get()).unwrap_or(Self(value)))
    }

    fn raw(value: &RawValue) -> Self {
        Self::unindented(value.get()).unwrap_or_else(|| Self(value.to_owned()))
    }
}

impl From<&str> for Content {
    fn from(text: &str) -> Self {
        Self::of(text)
    }
}

impl From<String> for Content {
    fn from(text: String) -> Self {
        Self::of(&text)
    }
}

impl PartialEq for Content {
    fn eq(&self, other: &Self) -> bool {
        self.json() == other.json() || self.text() == other.text()
    }
}

/// Appends every string and number of a JSON value to a buffer.
struct Values<'a>(&'a mut String);

impl<'de> DeserializeSeed<'de> for Values<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Values<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        if !self.0.is_empty() {
            self.0.push('\n');
        }
        self.0.push_str(text);
        Ok(())
    }

    /// The longer of the two texts stays where it is: it may be tens of megabytes.
    fn visit_string<E: serde::de::Error>(self, mut text: String) -> Result<(), E> {
        if text.len() < self.0.len() {
            return self.visit_str(&text);
        }
        self.0.extend((!self.0.is_empty()).then_some('\n'));
        text.insert_str(0, self.0);
        *self.0 = text;
        Ok(())
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_i64<E: serde::de::Error>(self, number: i64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<(), E> {
        self.visit_str(&number.to_string())
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(Values(self.0))?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while fields.next_key::<serde::de::IgnoredAny>()?.is_some() {
            fields.next_value_seed(Values(self.0))?;
        }
        Ok(())
    }
}
