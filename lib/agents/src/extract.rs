//! Running an adapter over a source, and framing what it emits as whole sessions.

use std::io::Read;

use base::error::{Error, ErrorExt, Result};
use base::id;
use records::build;
use records::event::{self, AdapterName, Data, End, Event, Header, SourceName};
use redact::Redactor;
use sha2::{Digest, Sha256};

use crate::discover::Found;
use crate::events::Events;
use crate::source::Files;
use crate::time_range::TimeRange;
use crate::title::Candidates;
pub use crate::title::title;
use crate::{Adapter, Detail, Emitter, Head, Marks, Outline, Part};

/// A session's header is known last and printed first. Up to this many bytes of events are buffered
/// in memory; a larger session is read twice.
const MAX_BUFFERED_BYTES: usize = 16 << 20;

/// A transcript whose format and session are known.
#[derive(Clone)]
pub struct Source {
    pub adapter: &'static dyn Adapter,
    pub files: Files,
    pub id: String,
    pub external_id: Option<String>,
    /// The id of the session that started this subagent.
    pub parent: Option<String>,
    /// The id of the session whose bytes this one needs in order to resume.
    pub base: Option<String>,
    pub cwd: Option<String>,
    pub version: u32,
}

/// What one pass over a session learned.
pub struct Reading {
    pub id: String,
    pub header: Header,
    pub outline: Outline,
    /// `Source::stream` puts these on the events. Those that `Source::read` gives lack them.
    pub marks: Marks,
    /// Without the header and the end.
    pub events: u64,
    /// Each names a file and a line.
    pub warnings: Vec<String>,
    /// Whether there were lines, and none of them was a row.
    pub is_unreadable: bool,
    /// Whether there were rows of talk, and none of them gave a message.
    pub has_unread_talk: bool,
    is_unfinished: bool,
}

/// Something to report that does not stop the stream.
pub enum Notice {
    Damage(String),
    Failure(Error),
}

/// How to stream a source.
pub struct Streaming<'a> {
    pub redactor: &'a Redactor,
    /// Whether each event carries its source row.
    pub raw: bool,
    pub notify: &'a dyn Fn(Notice),
}

impl Source {
    /// Detects the format from the content. `None` for a file that has nothing in it yet.
    pub fn identify(found: &Found, forced: Option<&'static dyn Adapter>) -> Result<Option<Self>> {
        let about_file = |error: Error| error.about(found.path().display());
        let head = Head::of(&found.group.files.transcript).map_err(about_file)?;
        if head.is_blank() {
            return Ok(None);
        }
        let Some(adapter) = choose_adapter(found, &head, forced).map_err(about_file)? else {
            return Ok(None);
        };
        let (adapter, files): (&dyn Adapter, _) = match adapter.as_plugin() {
            Some(plugin) => (&Events, plugin.convert(&found.group.files).map_err(about_file)?),
            None => (adapter, found.group.files.clone()),
        };
        let identity = adapter.identify(&files, &head);
        let id_of = |key: Option<String>| key.map(|key| id::session_id(adapter.about().id, &key));
        Ok(Some(Self {
            adapter,
            id: identity
                .id
                .filter(|id| id::is_digest(id))
                .or_else(|| id_of(identity.key))
                .map_or_else(|| content_digest(&files), Ok)
                .map_err(about_file)?,
            external_id: identity.external_id,
            parent: id_of(identity.parent).or_else(|| adapter.parent_id(&files)),
            base: id_of(identity.base),
            cwd: identity.cwd,
            version: 1,
            files,
        }))
    }

    pub fn part_id(&self, part: &Part) -> String {
        id::session_id(self.adapter.about().id, &id::subagent_key(&self.id, &part.external_id))
    }

    /// Gives `sink` the events between the header and the end, of the main session or of one part.
    pub fn read(
        &self,
        part: Option<&Part>,
        redactor: &Redactor,
        detail: Detail,
        sink: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<Reading> {
        let id = part.map_or_else(|| self.id.clone(), |part| self.part_id(part));
        let (mut span, mut prompts) = (TimeRange::new(), Candidates::default());
        let mut observe = |event: Event| {
            span.observe(&event);
            prompts.observe(&event, redactor);
            sink(event)
        };
        let mut out = Emitter::new(&id, self.version, detail, &mut observe);
        let outline = self.adapter.read(&self.files, part.map(|part| part.name.as_str()), &mut out);
        let outline = outline.map_err(|error| error.about(self.files.transcript.path.display()))?;
        let (events, is_unreadable) = (out.next_seq() - 1, out.rows == 0 && !out.damage.is_empty());
        let is_unfinished = out.is_unfinished;
        let mut warnings: Vec<String> = out.damage.iter().map(ToString::to_string).collect();
        if out.unlisted_damage > 0 {
            warnings.push(format!(
                "{}: {} more lines are damaged",
                self.files.transcript.path.display(),
                out.unlisted_damage
            ));
        }
        if part.is_some_and(|part| self.files.get(&part.name).is_none()) {
            // Its rows are in its parent's file, whose damage is reported already.
            warnings.clear();
        }

        let (marks, has_unread_talk) = (out.marks, out.unread_talk.is_all());
        let continues = out.continues;
        let (started, updated) = span.finish();
        let own_title = outline.title.as_deref().and_then(|text| title(redactor, text));
        let about = self.adapter.about();
        let parent = outline.parent.as_ref().map(|key| id::session_id(about.id, key));
        let parent = self.parent.clone().or(parent);
        let header = build!(Header {
            title: own_title.or_else(|| prompts.best(&marks)),
            adapter: build!(AdapterName {
                id: about.id.to_owned(),
                version: about.version.to_owned()
            }),
            source: build!(SourceName {
                format: about.format.to_owned(),
                external_id: part.map_or_else(
                    || self.external_id.clone(),
                    |part| Some(part.external_id.clone()),
                ),
            }),
            cwd: outline.cwd.clone().or_else(|| self.cwd.clone()),
            branch: outline.branch.clone(),
            parent: part.map_or(parent, |_| Some(self.id.clone())),
            children: outline.parts.iter().map(|part| self.part_id(part)).collect(),
            forked_from: outline.forked_from.as_ref().map(|key| id::session_id(about.id, key)),
            continues,
            internal: outline.is_internal,
            local_start: outline.local_start.clone(),
            started,
            updated,
            redacted: false,
        });
        let header = match outline.header.clone() {
            // A stream's own header is kept, so that an export is imported unchanged.
            Some(own) => build!(Header {
                title: header.title,
                started: header.started,
                updated: header.updated,
                ..own
            }),
            None => header,
        };
        Ok(Reading {
            id,
            header,
            outline,
            marks,
            events,
            warnings,
            has_unread_talk,
            is_unreadable,
            is_unfinished,
        })
    }

    /// Streams the main session or one part from header to end, and then the parts that it has.
    /// `amend` adds to a header what is known from outside the source.
    pub fn stream(
        &self,
        part: Option<&Part>,
        how: &Streaming<'_>,
        amend: &dyn Fn(&mut Reading),
        sink: &mut dyn FnMut(Event) -> Result<()>,
    ) -> Result<()> {
        let detail = if how.raw { Detail::Raw } else { Detail::Full };
        let (mut buffered, mut buffered_bytes) = (Vec::new(), 0);
        let mut reading = self.read(part, how.redactor, detail, &mut |event| {
            buffered_bytes += event::weight(&event);
            if buffered_bytes <= MAX_BUFFERED_BYTES {
                buffered.push(event)
            } else {
                buffered = Vec::new()
            }
            Ok(())
        })?;
        if reading.is_unreadable && part.is_none() {
            return Err(unknown_format(&self.files.transcript.path));
        }
        amend(&mut reading);
        if reading.has_unread_talk && part.is_none() {
            (how.notify)(Notice::Failure(nothing_read(
                &self.files.transcript.path,
                self.adapter.about().id,
            )));
        }
        let Reading { is_unfinished, id, header, outline, marks, warnings, .. } = reading;
        warnings.into_iter().map(Notice::Damage).for_each(how.notify);

        let frame = |seq: u64, data: Data| event::new(id.clone(), seq, data);
        sink(frame(0, Data::Imported(Box::new(header))))?;
        let mut count = buffered.len() as u64;
        let mut send_marked = |mut event: Event| {
            marks.apply(&mut event);
            sink(event)
        };
        if buffered_bytes > MAX_BUFFERED_BYTES {
            count = self.read(part, how.redactor, detail, &mut send_marked)?.events;
        }
        buffered.into_iter().try_for_each(send_marked)?;
        sink(frame(
            count + 1,
            Data::End(build!(End { events: count + 2, unfinished: is_unfinished })),
        ))?;

        for part in &outline.parts {
            match self.stream(Some(part), how, amend, sink) {
                Err(error) if !error.is_fatal() => (how.notify)(Notice::Failure(error)),
                other => other?,
            }
        }
        Ok(())
    }
}

/// `None` if the file is to be skipped.
fn choose_adapter(
    found: &Found,
    head: &Head,
    forced: Option<&'static dyn Adapter>,
) -> Result<Option<&'static dyn Adapter>> {
    if forced.is_some() && found.is_named {
        return Ok(forced);
    }
    let by_content = crate::all().iter().filter(|adapter| !adapter.shares_format());
    let mut detected =
        found.adapter.iter().chain(by_content).copied().find(|adapter| adapter.detect(head));
    // A plugin that knows a file reads it better than an adapter for any JSON or any Markdown.
    if detected.is_none_or(|adapter| adapter.is_generic()) {
        for plugin in crate::plugin::all() {
            if plugin.detects(&found.group.files.transcript)? {
                detected = Some(plugin);
                break;
            }
        }
    }
    if detected.is_none_or(|adapter| adapter.is_generic())
        && forced.is_none()
        && let Some(refusal) = crate::formats::unsupported::refusal(head)
    {
        return Err(refusal);
    }
    match (detected, forced) {
        // In a folder, `--adapter` chooses among the files.
        (Some(adapter), Some(forced)) if forced.about().id != adapter.about().id => Ok(None),
        (Some(adapter), _) | (None, Some(adapter)) => Ok(Some(adapter)),
        (None, None) if found.group.is_certain && found.adapter.is_some() => Ok(found.adapter),
        (None, None) if !found.is_named && head.is_first_row_unfinished() => Ok(None),
        (None, None) => Err(unknown_format(found.path())),
    }
}

pub fn nothing_read(path: &std::path::Path, adapter: &str) -> Error {
    Error::new(format!(
        "{}: no message could be read, although it has rows of talk; it was taken for the format \
         '{adapter}', and may be another agent's or a newer version's",
        path.display()
    ))
}

pub fn unknown_format(path: &std::path::Path) -> Error {
    let tried = crate::adapter::names();
    Error::new(format!(
        "{}: not in a known format (tried {tried}); name one with --adapter, or see 'daybook adapters'",
        path.display()
    ))
}

pub(crate) fn content_digest(files: &Files) -> Result<String> {
    let (mut reader, mut hasher, mut buffer) =
        (files.transcript.open()?, Sha256::new(), vec![0; 64 << 10]);
    loop {
        match reader.read(&mut buffer)? {
            0 => return Ok(id::hex(&hasher.finalize())),
            count => hasher.update(&buffer[..count]),
        }
    }
}
