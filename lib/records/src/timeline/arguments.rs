//! Structured values, formatted for reading.

use std::borrow::Cow;
use std::fmt;

use base::content::Content;
use base::json::{self, Field};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::into_text;

/// A call's arguments as `name: value` lines, with strings unescaped. `shown` is not repeated.
pub(super) fn format(arguments: Content, shown: Option<&str>) -> String {
    // Some agents record the object as a string of JSON.
    let text = into_text(arguments);
    let mut parser = serde_json::Deserializer::from_str(&text);
    let formatted = parser.deserialize_map(ArgumentsVisitor { shown });
    match formatted {
        Ok(lines) if parser.end().is_ok() => lines,
        _ if Some(&*text) == shown => String::new(),
        _ => text,
    }
}

/// The values of a call's arguments, to cut a subject from. Huge ones are not decoded for that.
pub(super) fn subject_text(arguments: &Content) -> Cow<'_, str> {
    const HUGE: usize = 1 << 20;
    let json = arguments.json();
    if json.len() < HUGE { arguments.plain() } else { json.chars().take(1000).collect() }
}

/// A message's text. In a list of blocks, one that is not text keeps its JSON.
pub(super) fn message_text(content: Content) -> String {
    #[derive(Deserialize)]
    struct Block {
        text: String,
    }

    let Ok(blocks) = base::json::parse_checked::<Vec<Field<'_>>>(content.json()) else {
        return content.text().into_owned();
    };
    let texts = blocks.iter().map(|block| match block.parse::<Block>() {
        Some(Block { text }) if block.json().starts_with('{') => text.into(),
        _ => block.str().unwrap_or(block.json().into()),
    });
    texts.collect::<Vec<Cow<'_, str>>>().join("\n")
}

struct ArgumentsVisitor<'a> {
    shown: Option<&'a str>,
}

impl<'de> Visitor<'de> for ArgumentsVisitor<'_> {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<String, A::Error> {
        let mut lines = String::new();
        while let Some((name, value)) = fields.next_entry::<String, Field<'de>>()? {
            if self.shown.is_some() && value.str().as_deref() == self.shown {
                continue;
            }
            lines.extend([&name, ":"]);
            match value.json() {
                "" => lines.push_str(" null"),
                json if json.starts_with('"') => push_string(value.tag(), &mut lines),
                json => lines.extend([" ", json]),
            }
            lines.push('\n');
        }
        Ok(lines)
    }
}

/// Decodes the inside of a JSON string straight into `lines`, indented if it has several.
fn push_string(mut rest: &str, lines: &mut String) {
    const NEXT_LINE: &str = "\n  ";
    let start = lines.len();
    let mut has_lines = false;
    while let Some(at) = rest.find('\\') {
        lines.push_str(&rest[..at]);
        let (character, length) = json::unescape(&rest[at..]);
        rest = rest.get(at + length..).unwrap_or_default();
        match character {
            '\n' if rest.is_empty() => {}
            '\n' => {
                has_lines = true;
                lines.push_str(NEXT_LINE);
            }
            _ => lines.push(character),
        }
    }
    lines.push_str(rest);
    lines.insert_str(start, if has_lines { NEXT_LINE } else { " " });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_formatted_whether_an_object_or_a_string_of_one() {
        let json = r#"{"cmd":"ls","path":"a\\n\u00e9","text":"x\ny\n","n":[1],"none":null}"#;
        for arguments in [serde_json::from_str(json).unwrap(), Content::from(json)] {
            let expected = "path: a\\né\ntext:\n  x\n  y\nn: [1]\nnone: null\n";
            assert_eq!(format(arguments, Some("ls")), expected);
        }
        assert_eq!(format("{ a script }".into(), None), "{ a script }");
    }
}
