//! An agent's `notify` setting, in a TOML file. It holds one program, so another's is never replaced.

use base::error::{Error, Result};
use toml_edit::{Array, Document, Item};

use super::command::HookCommand;

/// The config's text, and what its `notify` runs.
pub struct Notify<'a> {
    document: Document<&'a str>,
    key: &'a str,
}

impl<'a> Notify<'a> {
    pub fn parse(text: &'a str, key: &'a str) -> Result<Self> {
        let document = Document::parse(text).map_err(|why| {
            let before = why.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error::new(format!("{} at line {}", why.message(), before.split('\n').count()))
        })?;
        Ok(Self { document, key })
    }

    fn words(&self) -> Option<Vec<String>> {
        let words = self.document.get(self.key)?.as_array()?;
        words.iter().map(|word| word.as_str().map(str::to_owned)).collect()
    }

    pub fn call(&self) -> Option<HookCommand> {
        HookCommand::of(&self.words()?)
    }

    pub fn runs_another_program(&self) -> bool {
        let is_off = self.words().is_some_and(|words| words.is_empty());
        self.document.contains_key(self.key) && !is_off && self.call().is_none()
    }

    /// The text with `notify` set. A new key goes first: below a header it would belong to that table.
    pub fn wired(&self, words: &[String]) -> String {
        let mut text = self.document.raw().to_owned();
        if self.words().as_deref() == Some(words) || self.call().is_some_and(|call| call.is_custom)
        {
            return text;
        }
        let value = Array::from_iter(words).to_string();
        match self.document.get(self.key).and_then(Item::span) {
            Some(span) => text.replace_range(span, &value),
            None => {
                let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
                text.insert_str(
                    first_free_line(&text),
                    &format!("{} = {value}{newline}", self.key),
                );
            }
        }
        text
    }

    pub fn unwired(&self) -> String {
        let mut text = self.document.raw().to_owned();
        if self.call().is_some_and(|call| !call.is_custom)
            && let Some((key, value)) = self.document.get_key_value(self.key)
            && let Some((key, value)) = key.span().zip(value.span())
        {
            let rest = text[value.end..].trim_start_matches([' ', '\t', '\r']);
            let end = text.len() - rest.strip_prefix('\n').unwrap_or(rest).len();
            text.replace_range(key.start..end, "");
        }
        text
    }
}

/// After a byte order mark, and after the `#:schema` line that editors look for at the top.
fn first_free_line(text: &str) -> usize {
    let body = text.trim_start_matches('\u{feff}');
    let schema = if body.starts_with("#:") { body.find('\n').map_or(0, |end| end + 1) } else { 0 };
    text.len() - body.len() + schema
}
