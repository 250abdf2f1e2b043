//! `notify` in Codex's config.toml. There is only one, so it is never taken from somebody else.

use base::error::{Error, Result};
use toml_edit::{Array, Document, Item};

use super::command::Call;

/// The config's text, and what its `notify` runs.
pub struct Notify<'a> {
    document: Document<&'a str>,
}

impl<'a> Notify<'a> {
    pub fn parse(text: &'a str) -> Result<Self> {
        let document = Document::parse(text).map_err(|why| {
            let before = why.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
            Error::new(format!("{} at line {}", why.message(), before.split('\n').count()))
        })?;
        Ok(Self { document })
    }

    fn words(&self) -> Option<Vec<String>> {
        let words = self.document.get("notify")?.as_array()?;
        words.iter().map(|word| word.as_str().map(str::to_owned)).collect()
    }

    pub fn call(&self) -> Option<Call> {
        Call::of(&self.words()?)
    }

    /// Whether it runs something that is not daybook.
    pub fn is_taken(&self) -> bool {
        let is_off = self.words().is_some_and(|words| words.is_empty());
        self.document.contains_key("notify") && !is_off && self.call().is_none()
    }

    /// The text with `notify` set. A new one goes first: below a header it would be that table's.
    pub fn wired(&self, words: &[String]) -> String {
        let mut text = self.document.raw().to_owned();
        if self.words().as_deref() == Some(words) || self.call().is_some_and(|it| it.is_custom) {
            return text;
        }
        let value = Array::from_iter(words).to_string();
        match self.document.get("notify").and_then(Item::span) {
            Some(span) => text.replace_range(span, &value),
            None => {
                let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
                text.insert_str(first_free_line(&text), &format!("notify = {value}{newline}"));
            }
        }
        text
    }

    pub fn unwired(&self) -> String {
        let mut text = self.document.raw().to_owned();
        let ours = self.document.get_key_value("notify");
        let ours = ours.filter(|_| self.call().is_some_and(|call| !call.is_custom));
        if let Some((key, value)) = ours.and_then(|(key, value)| key.span().zip(value.span())) {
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
    let schema = body.find('\n').filter(|_| body.starts_with("#:")).map_or(0, |end| end + 1);
    text.len() - body.len() + schema
}
