//! Redacts a line of JSON in place. Only the strings that change are encoded again.

use std::borrow::Cow;
use std::ops::Range;

use base::json;

use super::bytes::*;
use super::names::{self, NameKind};
use super::scan::{self, Span};
use super::secret_file_parts::SecretFileParts;
use super::values::{self, ValueSyntax};
use super::{MARK, OnSecret, Redactor, headers, replace, tokens};

/// Values nested deeper than this share one frame, which bounds memory.
const MAX_DEPTH: usize = 512;

/// An object or an array that is open.
#[derive(Default)]
struct Frame<'a> {
    is_object: bool,
    /// The current key. An array takes the key that it is the value of.
    key: &'a str,
    /// The kind of secret suggested by the object's `name`, or by the array's last flag.
    named: Option<NameKind>,
    /// Its `value`, which may come before the `name`.
    value: Option<Range<usize>>,
    is_kubernetes_secret: bool,
    /// The strings of its `data`, which may come before the `kind`.
    data: Vec<Range<usize>>,
}

pub(crate) struct JsonRedactor<'a, 'w> {
    redactor: &'a Redactor,
    line: &'a str,
    secret_file_parts: &'a SecretFileParts,
    on_secret: OnSecret<'w>,
    frames: Vec<Frame<'a>>,
    edits: Vec<(Range<usize>, String)>,
}

impl Redactor {
    /// A quick check of whether any rule could change this JSON. It is false for most lines.
    pub(super) fn may_change(&self, json: &str) -> bool {
        let json = json.as_bytes();
        let find = |escape: &str| memchr::memmem::find(json, escape.as_bytes()).is_some();
        // Needless escapes could hide a trigger.
        !self.patterns.is_empty()
            || !self.known.is_empty()
            || scan::has_trigger(json)
            || find("\\u00")
            || find("\\/")
    }
}

impl<'a, 'w> JsonRedactor<'a, 'w> {
    /// `None` if the line is not JSON. `Some(None)` if it has no secrets.
    pub(crate) fn redact(
        redactor: &'a Redactor,
        line: &'a str,
        secret_file_parts: &'a SecretFileParts,
        on_secret: OnSecret<'w>,
    ) -> Option<Option<String>> {
        let mut walk = Self {
            redactor,
            line,
            secret_file_parts,
            on_secret,
            frames: Vec::new(),
            edits: Vec::new(),
        };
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
                b'{' | b'[' if self.frames.len() == MAX_DEPTH => too_deep += 1,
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
        self.frames.last_mut()?.key = key_suffix(self.inside(&string));
        self.string(string, None);
        Some(())
    }

    fn value(&mut self, string: Range<usize>, may_be_kubernetes: bool) {
        let (key, encoded) = (self.current_key(), self.inside(&string));
        if is_protected(key, encoded) {
            return;
        }
        if self.secret_file_parts.covers(&string) {
            let text = json::string(&self.line[string.clone()]).unwrap_or_default();
            if let Some(safe) = self.secret_file_parts.replacement(key, &text) {
                let safe = self.redactor.text_reporting(&safe, self.on_secret);
                if safe != text {
                    self.edit(string, &safe);
                }
                return;
            }
        }
        let mut name_kind = names::classify(key.as_bytes());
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
                "name" | "Name" | "key" | "Key" => frame.named = classify_word(encoded),
                "kind" => frame.is_kubernetes_secret = encoded == "Secret",
                _ => {}
            },
            [.., frame] => {
                let is_flag = encoded.starts_with("--");
                if is_flag {
                    frame.named = classify_word(encoded);
                } else {
                    name_kind = frame.named.take().or(name_kind);
                }
            }
            [] => {}
        }
        self.string(string, name_kind);
    }

    /// Redacts a password that is a JSON number. The mark turns it into a string.
    fn number(&mut self, number: Range<usize>) {
        let key = self.current_key().as_bytes();
        if number.len() >= 4
            && key.len() > "pass".len()
            && names::classify(key) == Some(NameKind::Password)
        {
            let digits = &self.line[number.clone()];
            if !self
                .redactor
                .apply_user_rules(digits, vec![Span::new(0..digits.len(), "")])
                .is_empty()
            {
                (self.on_secret)(NameKind::Password.label(), digits);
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
            let name_kind = frame.is_kubernetes_secret.then_some(NameKind::Password);
            self.string(value, name_kind.or_else(|| names::classify(key.as_bytes())));
        }
        Some(())
    }

    fn string(&mut self, string: Range<usize>, name_kind: Option<NameKind>) {
        let encoded = &self.line[string.clone()];
        let Some(mut text) = json::string(encoded) else { return };
        let mut is_changed = false;
        if let Some(name_kind) = name_kind {
            let spans =
                self.redactor.apply_user_rules(&text, named_secrets(text.as_bytes(), name_kind));
            is_changed = !spans.is_empty();
            if is_changed {
                text = Cow::Owned(replace(&text, &spans, self.on_secret));
            }
        }
        if let Cow::Owned(clean) = self.redactor.text_reporting(&text, self.on_secret) {
            (text, is_changed) = (Cow::Owned(clean), true);
        }
        if is_changed {
            self.edit(string, &text);
        }
    }

    fn edit(&mut self, range: Range<usize>, text: &str) {
        self.edits.push((range, serde_json::to_string(text).unwrap_or_default()));
    }

    fn edited(mut self) -> String {
        self.edits.sort_by_key(|(range, _)| range.start);
        let mut clean = String::with_capacity(self.line.len());
        let mut copied = 0;
        for (range, encoded) in self.edits {
            clean.extend([&self.line[copied..range.start], &encoded]);
            copied = range.end;
        }
        clean + &self.line[copied..]
    }
}

/// Whether a value links records or is verified by a provider. No rule may change such a value.
fn is_protected(key: &str, encoded: &str) -> bool {
    let is_one_word = || encoded.bytes().all(|next| is_base64(next) || b"-_.:".contains(&next));
    match key {
        "sessionId" | "eventId" | "callId" | "rowId" | "replyId" | "externalId" | "subagentId"
        | "forkedFrom" | "uuid" | "parentUuid" | "requestId" | "tool_use_id" | "call_id"
        | "encrypted_content" => !encoded.contains(' '),
        // Other JSON has these keys too, and may keep a token under one.
        "id" | "signature" | "parent" | "children" | "type" | "timestamp" | "started"
        | "updated" | "role" | "origin" | "kind" | "op" => {
            encoded != "Secret" && is_one_word() && tokens::kind_of(encoded.as_bytes()).is_none()
        }
        _ => false,
    }
}

fn classify_word(word: &str) -> Option<NameKind> {
    let is_name = word.bytes().all(|next| is_url_safe(next) || b"./".contains(&next));
    if is_name { names::classify(word.as_bytes()) } else { None }
}

/// The secrets in a string that is the whole value of a name.
fn named_secrets(value: &[u8], name_kind: NameKind) -> Vec<Span> {
    let mut spans = Vec::new();
    match name_kind {
        NameKind::Authorization => spans.extend(headers::authorization(value, 0)),
        NameKind::Cookie => headers::cookies(value, 0, &mut spans),
        _ if values::is_secret(name_kind, value, ValueSyntax::Literal) => {
            spans.push(Span::new(
                0..value.len(),
                tokens::kind_of(value).unwrap_or(name_kind.label()),
            ));
        }
        _ => {}
    }
    spans
}
