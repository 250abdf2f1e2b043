//! Edits to a JSON file that leave every other byte as it was.
//!
//! jsonc-parser's syntax tree cannot do this: an addition spreads a one-line object or list over
//! several lines, and removing the addition does not join them again.

use std::fmt;
use std::ops::Range;

use base::error::{Error, Result};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::ser::PrettyFormatter;
use serde_json::value::RawValue;

const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// One step from an object or an array to a value inside it.
#[derive(Debug, Clone, Copy)]
pub enum At<'a> {
    Key(&'a str),
    Index(usize),
}

/// The text of a JSON object.
#[derive(Debug, Clone)]
pub struct JsonText {
    text: String,
}

/// A member or an element.
struct Item {
    key: Option<String>,
    /// Where its key begins, or else its value.
    start: usize,
    value: Range<usize>,
}

impl JsonText {
    /// A missing or blank file is an empty object.
    pub fn parse(text: Option<&str>) -> Result<Self> {
        let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n").to_owned();
        let document = Self { text };
        match document.value()? {
            Value::Object(_) => Ok(document),
            _ => Err(Error::new("it should hold a JSON object")),
        }
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn value(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.text[self.root()])?)
    }

    /// The line that a top-level key is on.
    pub fn line_of(&self, key: &str) -> Option<usize> {
        Some(self.text[..self.span(&[At::Key(key)]).ok()?.start].lines().count())
    }

    /// Replaces the value at `path`, or adds it at the end of its object or array.
    pub fn set(&mut self, path: &[At<'_>], value: &impl Serialize) -> Result<()> {
        let (container, items, found) = self.locate(path)?;
        let newline = if self.text.contains("\r\n") { "\r\n" } else { "\n" };
        let unit = self.indent_unit();
        let outer = self.indent_at(container.start).to_owned();
        // An addition to a one-line object or array stays on that line.
        let is_flat = !self.text[self.root()].contains('\n') && self.root().len() > 2
            || !items.is_empty() && !self.text[container.clone()].contains('\n');
        let margin = match items.last() {
            _ if is_flat => String::new(),
            Some(last) => format!("{newline}{}", self.indent_at(last.start)),
            None => format!("{newline}{outer}{unit}"),
        };
        let json = if is_flat {
            serde_json::to_string(value)?
        } else {
            pretty(value, &unit)?.replace('\n', &margin)
        };
        let key = match path.last() {
            Some(At::Key(key)) => format!("{}: ", Value::from(*key)),
            _ => String::new(),
        };
        let inside = container.start + 1..container.end - 1;
        let (range, addition) = match (found, items.last()) {
            (Some(index), _) => (items[index].value.clone(), json),
            (None, Some(last)) => (last.value.end..last.value.end, format!(",{margin}{key}{json}")),
            (None, None) if is_flat => (inside, format!("{key}{json}")),
            (None, None) => (inside, format!("{margin}{key}{json}{newline}{outer}")),
        };
        self.text.replace_range(range, &addition);
        Ok(())
    }

    pub fn remove(&mut self, path: &[At<'_>]) -> Result<()> {
        let (container, items, found) = self.locate(path)?;
        let range = match (found, items.as_slice()) {
            (None, _) => return Ok(()),
            (Some(0), [first, second, ..]) => first.start..second.start,
            (Some(0), _) => container.start + 1..container.end - 1,
            (Some(index), _) => items[index - 1].value.end..items[index].value.end,
        };
        self.text.replace_range(range, "");
        Ok(())
    }

    fn root(&self) -> Range<usize> {
        let rest = self.text.trim_start_matches('\u{feff}').trim_start_matches(SPACE);
        let start = self.text.len() - rest.len();
        start..start + rest.trim_end_matches(SPACE).len()
    }

    fn span(&self, path: &[At<'_>]) -> Result<Range<usize>> {
        if path.is_empty() {
            return Ok(self.root());
        }
        let (_, items, found) = self.locate(path)?;
        found.map(|index| items[index].value.clone()).ok_or_else(|| Error::new("no such value"))
    }

    /// The span of the value's container, the container's items, and the value's index among them.
    fn locate(&self, path: &[At<'_>]) -> Result<(Range<usize>, Vec<Item>, Option<usize>)> {
        let (last, parents) = path.split_last().ok_or_else(|| Error::new("an empty path"))?;
        let container = self.span(parents)?;
        let items = self.items(container.clone())?;
        let found = match *last {
            // Of two equal keys, readers take the last.
            At::Key(key) => items.iter().rposition(|item| item.key.as_deref() == Some(key)),
            At::Index(index) => (index < items.len()).then_some(index),
        };
        Ok((container, items, found))
    }

    fn items(&self, container: Range<usize>) -> Result<Vec<Item>> {
        let Children(children) = serde_json::from_str(&self.text[container.clone()])?;
        let mut end = container.start + 1;
        let place = |(key, raw): (Option<String>, &RawValue)| {
            let rest = self.text[end..].trim_start_matches(|c| c == ',' || SPACE.contains(&c));
            let value = raw.get().as_ptr().addr() - self.text.as_ptr().addr();
            end = value + raw.get().len();
            Item { key, start: self.text.len() - rest.len(), value: value..end }
        };
        Ok(children.into_iter().map(place).collect())
    }

    /// The indentation of the line that `offset` is on.
    fn indent_at(&self, offset: usize) -> &str {
        let line = self.text[..offset].rsplit('\n').next().unwrap_or_default();
        &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
    }

    fn indent_unit(&self) -> String {
        let first = self.items(self.root()).ok().and_then(|items| Some(items.first()?.start));
        first
            .map(|at| self.indent_at(at))
            .filter(|indent| !indent.is_empty())
            .unwrap_or("  ")
            .to_owned()
    }
}

fn pretty(value: &impl Serialize, indent: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut bytes, formatter))?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// What an object or an array holds, in order and unparsed.
#[derive(Default)]
struct Children<'a>(Vec<(Option<String>, &'a RawValue)>);

impl<'a> Deserialize<'a> for Children<'a> {
    fn deserialize<D: Deserializer<'a>>(source: D) -> std::result::Result<Self, D::Error> {
        source.deserialize_any(Self::default())
    }
}

impl<'a> Visitor<'a> for Children<'a> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object or an array")
    }

    fn visit_map<M: MapAccess<'a>>(mut self, mut map: M) -> std::result::Result<Self, M::Error> {
        while let Some((key, value)) = map.next_entry()? {
            self.0.push((Some(key), value));
        }
        Ok(self)
    }

    fn visit_seq<S: SeqAccess<'a>>(mut self, mut seq: S) -> std::result::Result<Self, S::Error> {
        while let Some(value) = seq.next_element()? {
            self.0.push((None, value));
        }
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn removing_an_addition_restores_every_byte() {
        let originals = [
            "{}\n",
            "{\"a\":1.50e3,\"é\":\"\\u00e9\"}",
            "\u{feff}{\r\n\t\"big\": 123456789012345678901234567890\r\n}\r\n",
            "  {\n    \"a\" : [ 1 , 2 ] ,\n    \"b\": {}\n}",
        ];
        for original in originals {
            let mut document = JsonText::parse(Some(original)).unwrap();
            document.set(&[At::Key("new")], &json!([])).unwrap();
            document.set(&[At::Key("new"), At::Index(0)], &json!({"x": "a\nb"})).unwrap();
            assert_eq!(document.value().unwrap()["new"], json!([{"x": "a\nb"}]));
            document.remove(&[At::Key("new")]).unwrap();
            assert_eq!(document.text(), original);
        }
    }

    #[test]
    fn an_addition_is_indented_like_its_neighbours() {
        let mut document = JsonText::parse(Some("{\n\t\"a\": 1\n}")).unwrap();
        document.set(&[At::Key("b")], &json!([2])).unwrap();
        assert_eq!(document.text(), "{\n\t\"a\": 1,\n\t\"b\": [\n\t\t2\n\t]\n}");
        assert_eq!(document.line_of("b"), Some(3));
        document.remove(&[At::Key("a")]).unwrap();
        assert_eq!(document.text(), "{\n\t\"b\": [\n\t\t2\n\t]\n}");
    }
}
