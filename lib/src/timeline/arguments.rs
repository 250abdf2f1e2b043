//! Structured values, spelled for reading.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use crate::content::Content;
use crate::json::Field;

/// A call's arguments as `name: value` lines, with strings unescaped. `shown` is not repeated.
pub(super) fn spell(arguments: &Content, shown: Option<&str>) -> String {
    // Some agents record the object as a string of JSON.
    let text = arguments.text();
    let mut parser = serde_json::Deserializer::from_str(&text);
    let spelled = parser.deserialize_map(Spelling { shown }).ok().filter(|_| parser.end().is_ok());
    match spelled {
        Some(lines) => super::clean(lines.into()),
        None if Some(&*text) == shown => String::new(),
        None => super::clean(text),
    }
}

/// A message's text. In a list of blocks, one that is not text keeps its JSON.
pub(super) fn message_text(content: &Content) -> Cow<'_, str> {
    #[derive(Deserialize)]
    struct Block {
        text: String,
    }

    let Ok(blocks) = serde_json::from_str::<Vec<Field<'_>>>(content.json()) else {
        return content.text();
    };
    let texts = blocks.iter().map(|block| match block.parse::<Block>() {
        Some(Block { text }) if block.json().starts_with('{') => text.into(),
        _ => block.str().unwrap_or(block.json().into()),
    });
    texts.collect::<Vec<Cow<'_, str>>>().join("\n").into()
}

struct Spelling<'a> {
    shown: Option<&'a str>,
}

impl<'de> Visitor<'de> for Spelling<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<String, A::Error> {
        let mut lines = String::new();
        while let Some((name, value)) = fields.next_entry::<String, Field<'de>>()? {
            let json = if value.is_present() { value.json() } else { "null" };
            let text = value.str().unwrap_or(json.into());
            if Some(&*text) == self.shown {
                continue;
            }
            let lead = if text.contains('\n') { "\n  " } else { " " };
            lines.extend([&name, ":"]);
            lines.extend(text.lines().flat_map(|line| [lead, line]));
            lines.push('\n');
        }
        Ok(lines)
    }
}
