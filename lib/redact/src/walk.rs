//! Redacting a line of JSON in place. Only the strings that change are spelled anew.

use std::borrow::Cow;
use std::ops::Range;

use base::json;

use super::bytes::*;
use super::conceal::Concealment;
use super::names::{self, Meaning};
use super::scan::{self, Span};
use super::values::{self, Form};
use super::{MARK, Redactor, Witness, headers, replace, tokens};

/// Deeper values share one frame, so that memory does not follow the nesting.
const DEEPEST: usize = 512;

/// An object or an array that is open.
#[derive(Default)]
struct Frame<'a> {
    is_object: bool,
    /// An array has the key that it is the value of.
    key: &'a str,
    /// What the object's `name`, or the array's last flag, says about a value.
    named: Option<Meaning>,
    /// Its `value`, which may come before the `name`.
    value: Option<Range<usize>>,
    is_kubernetes_secret: bool,
    /// The strings of its `data`, which may come before the `kind`.
    data: Vec<Range<usize>>,
}

pub struct Walk<'a, 'w> {
    redactor: &'a Redactor,
    line: &'a str,
    concealment: &'a Concealment,
    witness: Witness<'w>,
    frames: Vec<Frame<'a>>,
    edits: Vec<(Range<usize>, String)>,
}

impl Redactor {
    /// Whether any rule could change this JSON. Most lines need no more than this.
    pub(super) fn may_change(&self, json: &str) -> bool {
        let json = json.as_bytes();
        let find = |escape: &str| memchr::memmem::find(json, escape.as_bytes()).is_some();
        // Escapes that nothing needs could spell a trigger.
        !self.patterns.is_empty() || scan::has_trigger(json) || find("\\u00") || find("\\/")
    }
}

impl<'a, 'w> Walk<'a, 'w> {
    /// `None` if the line is not JSON, else the line without its secrets if it had any.
    pub fn redact(
        redactor: &'a Redactor,
        line: &'a str,
        concealment: &'a Concealment,
        witness: Witness<'w>,
    ) -> Option<Option<String>> {
        let mut walk =
            Self { redactor, line, concealment, witness, frames: Vec::new(), edits: Vec::new() };
        walk.read()?;
        Some((!walk.edits.is_empty()).then(|| walk.edited()))
    }

    fn read(&mut self) -> Option<()> {
        let line = self.line.as_bytes();
        let may_be_kubernetes = memchr::memmem::find(line, b"\"Secret\"").is_some();
        let mut too_deep = 0_usize;
        let mut at = 0;
        while let Some(&first) = line.get(at) {
            let mut end = at + 1;
            match first {
                b'"' => {
                    end = json::string_end(line, at)?;
                    let is_key =
                        byte(line, run_end(line, end, |next| next.is_ascii_whitespace())) == b':';
                    if is_key { self.key(at..end)? } else { self.value(at..end, may_be_kubernetes) }
                }
                b'{' | b'[' if self.frames.len() == DEEPEST => too_deep += 1,
                b'}' | b']' if too_deep > 0 => too_deep -= 1,
                b'{' | b'[' => {
                    let key = if first == b'[' { self.current_key() } else { "" };
                    self.frames.push(Frame { is_object: first == b'{', key, ..Frame::default() });
                }
                b'}' | b']' => self.close()?,
                b',' | b':' if self.frames.is_empty() => return None,
                b',' | b':' | b' ' | b'\t' | b'\r' | b'\n' => {}
                b'-' | b'0'..=b'9' => {
                    end =
                        run_end(line, at, |next| next.is_ascii_digit() || b"+-.eE".contains(&next));
                    self.number(at..end);
                }
                _ => {
                    let literal = ["true", "false", "null"]
                        .into_iter()
                        .find(|word| line[at..].starts_with(word.as_bytes()));
                    end = at + literal?.len();
                }
            }
            at = end;
        }
        self.frames.is_empty().then_some(())
    }

    fn current_key(&self) -> &'a str {
        self.frames.last().map_or("", |frame| frame.key)
    }

    fn inside(&self, string: &Range<usize>) -> &'a str {
        &self.line[string.start + 1..string.end - 1]
    }

    fn key(&mut self, string: Range<usize>) -> Option<()> {
        self.frames.last_mut()?.key = key_end(self.inside(&string));
        self.string(string, None);
        Some(())
    }

    fn value(&mut self, string: Range<usize>, may_be_kubernetes: bool) {
        let (key, spelling) = (self.current_key(), self.inside(&string));
        if is_protected(key, spelling) {
            return;
        }
        if self.concealment.covers(&string) {
            let text = json::string(&self.line[string.clone()]).unwrap_or_default();
            if let Some(safe) = self.concealment.replacement(key, &text) {
                let safe = self.redactor.witnessed_text(&safe, self.witness);
                if safe != text {
                    self.edit(string, &safe);
                }
                return;
            }
        }
        let mut meaning = names::meaning(key.as_bytes());
        match self.frames.as_mut_slice() {
            [.., outer, _]
                if may_be_kubernetes
                    && outer.is_object
                    && matches!(outer.key, "data" | "stringData") =>
            {
                return outer.data.push(string);
            }
            [.., frame] if frame.is_object => match key {
                "value" | "Value" if frame.value.is_none() => return frame.value = Some(string),
                "name" | "Name" | "key" | "Key" => frame.named = meaning_of_word(spelling),
                "kind" => frame.is_kubernetes_secret = spelling == "Secret",
                _ => {}
            },
            [.., frame] => {
                let is_flag = spelling.starts_with("--");
                meaning = frame.named.take().filter(|_| !is_flag).or(meaning);
                frame.named = is_flag.then(|| meaning_of_word(spelling)).flatten();
            }
            [] => {}
        }
        self.string(string, meaning);
    }

    /// A password of digits alone. The mark makes it a string.
    fn number(&mut self, number: Range<usize>) {
        let key = self.current_key().as_bytes();
        if number.len() >= 4
            && key.len() > "pass".len()
            && names::meaning(key) == Some(Meaning::Password)
        {
            let digits = &self.line[number.clone()];
            if !self.redactor.settle(digits, vec![Span::new(0..digits.len(), "")]).is_empty() {
                (self.witness)(Meaning::Password.kind(), digits);
                self.edit(number, MARK);
            }
        }
    }

    fn close(&mut self) -> Option<()> {
        let frame = self.frames.pop()?;
        if let Some(value) = frame.value {
            self.string(value, frame.named);
        }
        for value in frame.data {
            let key = self.line[..value.start].rsplit('"').nth(1).unwrap_or("");
            let meaning = frame.is_kubernetes_secret.then_some(Meaning::Password);
            self.string(value, meaning.or_else(|| names::meaning(key.as_bytes())));
        }
        Some(())
    }

    fn string(&mut self, string: Range<usize>, meaning: Option<Meaning>) {
        let spelling = &self.line[string.clone()];
        let Some(mut text) = json::string(spelling) else { return };
        let mut is_changed = false;
        if let Some(meaning) = meaning {
            let spans = self.redactor.settle(&text, named_secrets(text.as_bytes(), meaning));
            is_changed = !spans.is_empty();
            if is_changed {
                text = Cow::Owned(replace(&text, &spans, self.witness));
            }
        }
        if let Cow::Owned(clean) = self.redactor.witnessed_text(&text, self.witness) {
            (text, is_changed) = (Cow::Owned(clean), true);
        }
        if is_changed {
            self.edit(string, &text);
        }
    }

    fn edit(&mut self, place: Range<usize>, text: &str) {
        self.edits.push((place, serde_json::to_string(text).unwrap_or_default()));
    }

    fn edited(mut self) -> String {
        self.edits.sort_by_key(|(place, _)| place.start);
        let mut clean = String::with_capacity(self.line.len());
        let mut copied = 0;
        for (place, spelling) in self.edits {
            clean.extend([&self.line[copied..place.start], &spelling]);
            copied = place.end;
        }
        clean + &self.line[copied..]
    }
}

/// Whether a value ties records together or is checked by a provider, so that no rule may change it.
fn is_protected(key: &str, spelling: &str) -> bool {
    let is_one_word = || spelling.bytes().all(|next| is_base64(next) || b"-_.:".contains(&next));
    match key {
        "sessionId" | "eventId" | "callId" | "rowId" | "replyId" | "externalId" | "subagentId"
        | "forkedFrom" | "uuid" | "parentUuid" | "requestId" | "tool_use_id" | "call_id"
        | "encrypted_content" => !spelling.contains(' '),
        // Other JSON has these keys too, and may keep a token under one.
        "id" | "signature" | "parent" | "children" | "type" | "timestamp" | "started"
        | "updated" | "role" | "origin" | "kind" | "op" => {
            spelling != "Secret" && is_one_word() && tokens::kind_of(spelling.as_bytes()).is_none()
        }
        _ => false,
    }
}

fn meaning_of_word(word: &str) -> Option<Meaning> {
    let is_name = word.bytes().all(|next| is_url_safe(next) || b"./".contains(&next));
    is_name.then(|| names::meaning(word.as_bytes()))?
}

/// The secrets in a string that is the whole value of a name.
fn named_secrets(value: &[u8], meaning: Meaning) -> Vec<Span> {
    let mut spans = Vec::new();
    match meaning {
        Meaning::Authorization => spans.extend(headers::authorization(value, 0)),
        Meaning::Cookie => headers::cookies(value, 0, &mut spans),
        _ if values::is_secret(meaning, value, Form::Literal) => {
            spans.push(Span::new(0..value.len(), tokens::kind_of(value).unwrap_or(meaning.kind())));
        }
        _ => {}
    }
    spans
}
