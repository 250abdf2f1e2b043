//! Field types for rows whose shape changes without notice.
//!
//! A field of an unexpected type reads as absent, so the rest of the row is still read.
//! Give the struct `#[derive(Default, Deserialize)]` and `#[serde(default, bound = "'de: 'a")]`.

mod skim;
mod strings;

pub(crate) use skim::parse_with;
pub use skim::{parse, parse_checked};
pub use strings::{lines, string, string_end, unescape};

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::content::Content;

/// The name under which a `Field` asks the skimmer for its text.
const FIELD: &str = "$field";

/// Any value, left unparsed until it is asked for as one type. Null reads as absent.
#[derive(Debug, Clone, Copy, Default)]
pub struct Field<'a>(Option<&'a str>);

impl<'a> Field<'a> {
    pub fn is_present(self) -> bool {
        self.0.is_some()
    }

    /// The value as JSON; empty if it is absent.
    pub fn json(self) -> &'a str {
        self.0.unwrap_or("")
    }

    pub fn str(self) -> Option<Cow<'a, str>> {
        string(self.json())
    }

    /// A string that is not empty.
    pub fn string(self) -> Option<String> {
        self.str().filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    /// A string such as a row's type, in its JSON spelling; empty if it is anything else.
    pub fn tag(self) -> &'a str {
        self.json().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or("")
    }

    pub fn is_true(self) -> bool {
        self.json() == "true"
    }

    pub fn u64(self) -> Option<u64> {
        self.json().parse().ok()
    }

    pub fn i64(self) -> Option<i64> {
        self.json().parse().ok()
    }

    /// The value, whatever its type.
    pub fn content(self) -> Option<Content> {
        self.0.map(|_| Content::copied(self))
    }

    /// The value, if it is a string.
    pub fn text(self) -> Option<Content> {
        self.json().starts_with('"').then(|| Content::copied(self))
    }

    /// Parses the value in a second pass. For a large one, `Shape` saves that pass.
    pub fn parse<T: Deserialize<'a>>(self) -> Option<T> {
        skim::parse_checked(self.0?).ok()
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Field<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = deserializer.deserialize_newtype_struct(FIELD, FieldVisitor)?;
        Ok(Self(Some(json).filter(|&json| json != "null")))
    }
}

struct FieldVisitor;

impl<'de> Visitor<'de> for FieldVisitor {
    type Value = &'de str;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    /// From the skimmer. A `RawValue` would check the text a second time.
    fn visit_borrowed_str<E>(self, json: &'de str) -> Result<&'de str, E> {
        Ok(json)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, json: D) -> Result<&'de str, D::Error> {
        <&RawValue>::deserialize(json).map(RawValue::get)
    }
}

/// A value that may be a string, an object or a list of objects. What it is not stays empty.
///
/// It dereferences to the object.
#[derive(Debug, Default)]
pub struct Shape<T> {
    pub text: Option<String>,
    pub list: Vec<T>,
    pub is_object: bool,
    /// Boxed, since a row of nested shapes takes kilobytes, which parsing would copy several times.
    object: OnceCell<Box<T>>,
}

impl<T: Default> Deref for Shape<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.object.get_or_init(Box::default)
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Shape<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData))
    }
}

struct ShapeVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for ShapeVisitor<T> {
    type Value = Shape<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Shape<T>, A::Error> {
        let object = Box::new(T::deserialize(MapAccessDeserializer::new(fields))?).into();
        Ok(Shape { object, is_object: true, text: None, list: Vec::new() })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Shape<T>, A::Error> {
        let mut shape = Shape::default();
        while let Some(item) = items.next_element::<Shape<T>>()? {
            shape.list.extend(item.object.into_inner().map(|object| *object));
        }
        Ok(shape)
    }

    fn visit_str<E>(self, text: &str) -> Result<Shape<T>, E> {
        Ok(Shape { text: Some(text.to_owned()), ..Shape::default() })
    }

    fn visit_string<E>(self, text: String) -> Result<Shape<T>, E> {
        Ok(Shape { text: Some(text), ..Shape::default() })
    }

    fn visit_unit<E>(self) -> Result<Shape<T>, E> {
        Ok(Shape::default())
    }

    fn visit_bool<E>(self, _: bool) -> Result<Shape<T>, E> {
        Ok(Shape::default())
    }

    fn visit_u64<E>(self, _: u64) -> Result<Shape<T>, E> {
        Ok(Shape::default())
    }

    fn visit_i64<E>(self, _: i64) -> Result<Shape<T>, E> {
        Ok(Shape::default())
    }

    fn visit_f64<E>(self, _: f64) -> Result<Shape<T>, E> {
        Ok(Shape::default())
    }
}

/// The length of the JSON value at the start of a line, or how far the parser got before it failed.
pub fn value_length(line: &str) -> Result<usize, usize> {
    let mut values = serde_json::Deserializer::from_str(line).into_iter::<IgnoredAny>();
    match values.next() {
        Some(Ok(_)) => Ok(values.byte_offset()),
        Some(Err(error)) => Err(error.column()),
        None => Err(line.len()),
    }
}
