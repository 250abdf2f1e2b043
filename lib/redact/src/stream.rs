//! Redacts a stream of records. It keeps state, because a result is secret if its call touched a
//! secret file, and that file's values stay secret for the rest of the session.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use base::error::{Error, Result};
use base::json::{self, Field, Shape};
use records::event::{Event, SCHEMA_VERSION, ToolCall, is_event_type};
use records::line::unknown_schema;
use serde::Deserialize;

use super::json_line::JsonRedactor;
use super::secret_file_parts::SecretFileParts;
use super::secret_files::{self, is_secret_file, may_name_secret_file, touches_secret_file};
use super::{KnownSecrets, MAX_PASSES, OnSecret, Redactor};

/// The kind reported for a file that was removed whole. The text reported with it is the path.
pub(crate) const SECRET_FILE: &str = "secret-file";

/// Redacts the records of one stream. They must be passed in order.
#[derive(Debug)]
pub struct StreamRedactor<'r> {
    /// It is copied when it first learns a secret file's values.
    redactor: Cow<'r, Redactor>,
    /// Whether the last event ended a session.
    is_between_sessions: bool,
    /// The calls that touched a secret file, in each session that has not ended.
    secret_calls: HashMap<String, HashSet<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Envelope<'a> {
    #[serde(rename = "type")]
    pub type_name: Field<'a>,
    schema_version: Field<'a>,
    pub session_id: Field<'a>,
    pub seq: Field<'a>,
    pub timestamp: Field<'a>,
    data: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct DataFields<'a> {
    pub title: Field<'a>,
    parent: Field<'a>,
    call_id: Field<'a>,
    path: Field<'a>,
    to: Field<'a>,
    arguments: Field<'a>,
    command: Field<'a>,
    content: Field<'a>,
    before: Field<'a>,
    edits: Field<'a>,
    diff: Field<'a>,
    chunks: Field<'a>,
    raw: Field<'a>,
}

impl<'a> Envelope<'a> {
    /// Empty if the line is not a JSON object.
    pub(crate) fn of(line: &'a str) -> Self {
        let is_object = line.trim_ascii_start().starts_with('{');
        if is_object { json::parse(line).unwrap_or_default() } else { Self::default() }
    }

    pub(crate) fn parts(&self) -> Shape<DataFields<'a>> {
        self.data.parse().unwrap_or_default()
    }
}

impl<'r> StreamRedactor<'r> {
    pub fn new(redactor: &'r Redactor) -> Self {
        Self {
            redactor: Cow::Borrowed(redactor),
            is_between_sessions: false,
            secret_calls: HashMap::new(),
        }
    }

    /// One JSON value without its secrets. Anything else is redacted as text.
    /// The only error is an unknown `schemaVersion`.
    pub fn line<'a>(&mut self, line: &'a str) -> Result<Cow<'a, str>> {
        Ok(self.json(line, &mut |_, _| {})?.unwrap_or_else(|| self.redactor.text(line)))
    }

    pub fn event(&mut self, event: Event) -> Result<Event> {
        match self.line(&serde_json::to_string(&event)?)? {
            Cow::Borrowed(_) => Ok(event),
            Cow::Owned(line) => Event::parse(line.as_bytes())?.ok_or_else(|| {
                Error::new("redaction left no event; check redact_patterns in config.json")
            }),
        }
    }

    /// `None` if the line is not JSON.
    pub(super) fn json<'a>(
        &mut self,
        line: &'a str,
        on_secret: OnSecret<'_>,
    ) -> Result<Option<Cow<'a, str>>> {
        let Some(mut clean) = self.redact_once(line, on_secret)? else { return Ok(None) };
        for _ in 1..MAX_PASSES {
            let Cow::Owned(changed) = &clean else { break };
            let Some(Cow::Owned(again)) = self.redact_once(changed, &mut |_, _| {})? else { break };
            clean = Cow::Owned(again);
        }
        Ok(Some(clean))
    }

    fn redact_once<'a>(
        &mut self,
        line: &'a str,
        on_secret: OnSecret<'_>,
    ) -> Result<Option<Cow<'a, str>>> {
        let own_type = own_event_type(line);
        self.follow_sessions(own_type, line);
        let may_change = self.redactor.may_change(line);
        let needs_fields = match own_type {
            None | Some("session.imported") => true,
            Some(_) if !self.secret_calls.is_empty() => true,
            Some(_) => may_change && may_name_secret_file(line),
        };
        if !needs_fields && !may_change {
            return Ok(Some(Cow::Borrowed(line)));
        }
        let envelope = if needs_fields { Envelope::of(line) } else { Envelope::default() };
        let version = envelope.schema_version;
        if let Some(version) = version.u64().filter(|&version| version != SCHEMA_VERSION) {
            return Err(unknown_schema(version));
        }
        let secret_file_parts = if needs_fields {
            self.secret_file_parts(line, &envelope, on_secret)
        } else {
            SecretFileParts::default()
        };
        for text in secret_file_parts.texts(line) {
            self.redactor.to_mut().known.learn(&text);
        }
        let Some(edited) =
            JsonRedactor::redact(&self.redactor, line, &secret_file_parts, on_secret)
        else {
            return Ok(None);
        };
        let clean = edited.map_or(Cow::Borrowed(line), Cow::Owned);
        if envelope.type_name.tag() == "session.imported"
            && let Some(header) = with_redacted_flag(&clean)
        {
            return Ok(Some(Cow::Owned(header)));
        }
        Ok(Some(clean))
    }

    /// A session's known values hold for its subagents, which follow it, and not for the next session.
    /// So its text does not depend on which others are in the stream.
    fn follow_sessions(&mut self, own_type: Option<&str>, line: &str) {
        let Some(own_type) = own_type else { return };
        let is_next_session = self.is_between_sessions && own_type == "session.imported";
        self.is_between_sessions = own_type == "session.end";
        if is_next_session
            && !self.redactor.known.is_empty()
            && Envelope::of(line).parts().parent.str().is_none()
        {
            self.redactor.to_mut().known = KnownSecrets::default();
        }
    }

    fn secret_file_parts(
        &mut self,
        line: &str,
        envelope: &Envelope<'_>,
        on_secret: OnSecret<'_>,
    ) -> SecretFileParts {
        let type_name = envelope.type_name.tag();
        let session = envelope.session_id.tag();
        if !is_event_type(type_name) || !envelope.data.is_present() {
            return SecretFileParts {
                is_unknown_record: self.row_touches(session, line),
                parts: Vec::new(),
            };
        }
        let parts = envelope.parts();
        let secret_path = [parts.path, parts.to]
            .into_iter()
            .filter_map(Field::str)
            .find(|path| is_secret_file(path));
        let is_secret = secret_path.is_some()
            || match type_name {
                "tool.call" => envelope.data.parse::<ToolCall>().map_or_else(
                    || secret_files::arguments_touch(envelope.data.json()),
                    |call| touches_secret_file(&call),
                ),
                "tool.result" => self.is_secret_call(session, parts.call_id.tag()),
                _ => false,
            };
        let mut secret = Vec::new();
        if is_secret {
            secret.extend([parts.arguments, parts.command, parts.content, parts.before]);
            secret.extend([parts.edits, parts.diff, parts.chunks]);
        }
        if is_secret && type_name == "tool.call" {
            self.mark_secret_call(session, parts.call_id.tag());
            let text = [parts.command, parts.arguments].into_iter().find(|part| part.is_present());
            let text = text.and_then(Field::content).unwrap_or_default();
            let named = || {
                secret_files::first_secret_file(&text.plain())
                    .map(|path| Cow::Owned(path.to_owned()))
            };
            on_secret(SECRET_FILE, &secret_path.or_else(named).unwrap_or_default());
        }
        // One source row can produce several events, and each carries the whole row in `raw`.
        if is_secret || self.row_touches(session, parts.raw.json()) {
            secret.push(parts.raw);
        }
        if type_name == "session.end" {
            self.secret_calls.remove(session);
        }
        let present = secret.into_iter().filter(|part| part.is_present());
        SecretFileParts {
            parts: present.map(|part| range_of(line, part.json())).collect(),
            is_unknown_record: false,
        }
    }

    /// Whether a row in an agent's own format touches a secret file, or answers a call that did.
    fn row_touches(&mut self, session: &str, row: &str) -> bool {
        let ids = |keys: [&'static str; 2]| {
            secret_files::string_members(row)
                .filter(move |(key, _)| keys.contains(key))
                .map(|(_, id)| id.trim_matches('"'))
        };
        if secret_files::arguments_touch(row) {
            ids(["id", "call_id"]).for_each(|id| self.mark_secret_call(session, id));
            return true;
        }
        !self.secret_calls.is_empty()
            && ids(["tool_use_id", "call_id"]).any(|id| self.is_secret_call(session, id))
    }

    fn mark_secret_call(&mut self, session: &str, call_id: &str) {
        self.secret_calls.entry(session.to_owned()).or_default().insert(call_id.to_owned());
    }

    fn is_secret_call(&self, session: &str, call_id: &str) -> bool {
        self.secret_calls.get(session).is_some_and(|calls| calls.contains(call_id))
    }
}

/// The type of an event that starts and ends exactly as daybook writes one. This avoids parsing the
/// line.
fn own_event_type(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix("{\"type\":\"")?.split_once('"')?;
    (rest.starts_with(",\"schemaVersion\":1,") && rest.ends_with('}')).then_some(name)
}

/// The range that `slice` occupies in `line`, which it must be borrowed from.
fn range_of(line: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - line.as_ptr().addr();
    start..start + slice.len()
}

/// The header with `data.redacted` set, or `None` if it is set already.
fn with_redacted_flag(header: &str) -> Option<String> {
    let data = Envelope::of(header).data;
    let fields: HashMap<String, &serde_json::value::RawValue> = data.parse()?;
    let (old, new) = match fields.get("redacted") {
        Some(flag) if flag.get() == "true" => return None,
        Some(flag) => (range_of(header, flag.get()), "true"),
        None => {
            let brace = range_of(header, data.json()).end - 1;
            (
                brace..brace,
                if fields.is_empty() { "\"redacted\":true" } else { ",\"redacted\":true" },
            )
        }
    };
    Some([&header[..old.start], new, &header[old.end..]].concat())
}
