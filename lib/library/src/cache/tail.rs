//! Indexing only the new turns of a large log.
//!
//! An adapter cannot begin in the middle of a log. So it reads an excerpt, made of the log's first
//! and last rows, without the new rows and then with them. The difference between the two readings
//! is added to the entry and the text. If the new rows change anything that came before them, or
//! refer to a row outside the excerpt, the whole log is read instead.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use agents::Part;
use agents::extract::Source;
use agents::source::{Bytes, Files, Shared, SourceFile, TRANSCRIPT};
use base::time;
use records::bill::Bill;
use records::build;
use records::event::{Data, Event};
use records::session::Session;
use records::turn::is_activity;
use redact::KnownSecrets;

use crate::Library;
use crate::archive::manifest::{self, Piece, Version};
use crate::archive::staging::{Compressor, Staged};
use crate::cache::entry::CatalogEntry;
use crate::cache::index::{Indexed, blank_entry, fill_entry};
use crate::document::{Document, Kind};

/// A smaller log is read whole in a few hundredths of a second.
const MIN_LOG_BYTES: u64 = 8 << 20;
const FIRST_BYTES: u64 = 128 << 10;
const LAST_BYTES: u64 = 3 << 20;
const MAX_ADDED_BYTES: u64 = 8 << 20;
/// Each update adds small blocks to the text, which make a search slower.
const MAX_UPDATES: u32 = 100;
/// A new row that is this much older than the session's last may be a repeat of an early one.
const CLOCK_SLACK_MILLIS: i64 = 60_000;

/// A version that has grown, and its entries from before.
pub(super) struct Growth<'a> {
    pub version: &'a Version,
    pub staged: &'a [Staged],
    pub entry: &'a CatalogEntry,
    pub known: &'a [&'a CatalogEntry],
}

#[derive(PartialEq, Eq, Hash)]
struct OwnedDocument {
    kind: Kind,
    seq: u64,
    timestamp: Option<String>,
    text: Vec<u8>,
    is_secret: bool,
}

/// What one reading of the excerpt gave.
struct Excerpt {
    entry: CatalogEntry,
    parts: Vec<Part>,
    warnings: Vec<String>,
    documents: Vec<OwnedDocument>,
    context: Context,
}

/// Whether the excerpt has all that its new rows depend on.
#[derive(Default)]
struct Context {
    calls: HashSet<String>,
    /// Some agents log running totals, so a new count needs the one before it.
    has_recent_usage: bool,
    has_recent_activity: bool,
    lacks_something: bool,
}

/// The lines at which the excerpt's last rows and its new rows begin.
#[derive(Clone, Copy)]
struct Seams {
    last: u64,
    added: u64,
}

impl Context {
    fn observe(&mut self, event: &Event, seams: Seams, updated_at: Option<i64>) {
        let line = event.at.as_ref().map_or(0, |at| at.line);
        let is_new = line >= seams.added;
        match &event.data {
            Data::ToolCall(call) => drop(self.calls.insert(call.call_id.clone())),
            Data::ToolResult(result) => {
                self.lacks_something |= is_new && !self.calls.contains(&result.call_id)
            }
            Data::Usage(_) if is_new => self.lacks_something |= !self.has_recent_usage,
            Data::Usage(_) => self.has_recent_usage |= line >= seams.last,
            _ => {}
        }
        self.has_recent_activity |= line >= seams.last && is_activity(event);
        if is_new && is_activity(event) {
            let time = event.timestamp.as_deref().and_then(time::recorded);
            self.lacks_something |=
                time.map(|time| time.as_millisecond() + CLOCK_SLACK_MILLIS) < updated_at;
        }
    }
}

impl Library {
    /// `None` if the version has to be read whole.
    pub(super) fn index_tail(
        &self,
        growth: &Growth<'_>,
        compressor: &mut Compressor,
    ) -> Option<Indexed> {
        let Growth { version, staged, entry: old, .. } = *growth;
        let (old_size, size) = (old.sizes.0, version.sizes().0);
        if old_size < MIN_LOG_BYTES
            || size.checked_sub(old_size)? > MAX_ADDED_BYTES
            || old.tail_updates >= MAX_UPDATES
            || old.is_unreadable
            || old.copy.is_some()
        {
            return None;
        }
        let earlier = self.version(&version.latest.session_id, &old.head).ok()?;
        let pieces = &version.files.get(TRANSCRIPT)?.pieces;
        let text = File::open(self.home.text_file(&old.session.id, version.number)).ok()?;
        // A writer that was killed may have left a text that is newer than the entry.
        if !pieces.starts_with(&earlier.files.get(TRANSCRIPT)?.pieces)
            || text.metadata().ok()?.len() != old.text_bytes
        {
            return None;
        }

        let first = self.stored_bytes(pieces, staged, 0, FIRST_BYTES)?;
        let last = self.stored_bytes(pieces, staged, old_size - LAST_BYTES, size)?;
        let (last, added) = last.split_at_checked(LAST_BYTES as usize)?;
        let first = &first[..=memchr::memrchr(b'\n', &first)?];
        let last = &last[memchr::memchr(b'\n', last)? + 1..];
        let source = manifest::source(version, self.files(version, staged)).ok()?;
        if !last.ends_with(b"\n") || !source.adapter.can_read_on(&source.files, last, added) {
            return None;
        }
        let lines = |bytes| memchr::memchr_iter(b'\n', bytes).count() as u64;
        let seams = Seams { last: 1 + lines(first), added: 1 + lines(first) + lines(last) };
        let read = |files: Files, rows: &[&[u8]]| {
            let bytes = Bytes::Memory(Shared(Arc::new(rows.concat())));
            let files = Files { transcript: SourceFile { bytes, ..files.transcript }, ..files };
            self.read_excerpt(&Source { files, ..source.clone() }, growth, seams)
        };
        let before = read(self.files(&earlier, &[]), &[first, last])?;
        let after = read(source.files.clone(), &[first, last, added])?;

        // The totals would not do, since usage from the rows left out may be numbered at the end.
        let skipped_events = old.last_active_seq.checked_sub(before.entry.last_active_seq)?;
        let is_marked = |seq| old.marks.rewound.contains(seq) || old.marks.copied.contains(seq);
        if after.context.lacks_something
            || !before.context.has_recent_activity
            || after.warnings != before.warnings
            || (skipped_events..old.session.events).any(is_marked)
            || after.parts.iter().any(|part| source.files.get(&part.name).is_none())
        {
            return None;
        }
        let mut entry = grown_entry(growth, &before.entry, &after.entry)?;
        let documents = new_documents(&before.documents, &after.documents)?;
        let known = self.known_secrets(old)?;
        let (file, ()) = self
            .write_text_file(&entry.session.id, version.number, compressor, |writer| {
                writer.copy_blocks(&text)?;
                documents
                    .iter()
                    .try_for_each(|document| writer.add(document.after(skipped_events, &known)))
            })
            .ok()?;
        entry.text_bytes = file.metadata().ok()?.len();

        let mut indexed = Indexed { entries: vec![entry], ..Indexed::default() };
        for part in after.parts {
            match unchanged_part(growth, &earlier, &part) {
                Some(entry) => indexed.entries.push(entry),
                None => {
                    self.index_parts(version, Ok(&source), Some(part), compressor, &mut indexed)
                }
            }
        }
        Some(indexed)
    }

    /// The values from the secret files in an entry's text. The excerpt may not reach back to them.
    fn known_secrets(&self, entry: &CatalogEntry) -> Option<KnownSecrets> {
        let mut known = KnownSecrets::default();
        if entry.knows_secrets {
            let learn = &mut |document: Document<'_>| {
                if document.is_secret {
                    known.learn(&String::from_utf8_lossy(&document.text));
                }
                Ok(())
            };
            self.each_document(entry, learn).ok()?;
        }
        Some(known)
    }

    /// The bytes of a stored file from `start` to `end`.
    fn stored_bytes(
        &self,
        pieces: &[Piece],
        staged: &[Staged],
        start: u64,
        end: u64,
    ) -> Option<Vec<u8>> {
        let (mut first, mut skipped) = (0, start);
        while let Some(rest) = skipped.checked_sub(pieces.get(first)?.size.into()) {
            (first, skipped) = (first + 1, rest);
        }
        let mut reader = self.open_pieces(&pieces[first..], staged).ok()?;
        std::io::copy(&mut reader.by_ref().take(skipped), &mut std::io::sink()).ok()?;
        let mut bytes = Vec::new();
        reader.take(end - start).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    fn read_excerpt(&self, source: &Source, growth: &Growth<'_>, seams: Seams) -> Option<Excerpt> {
        let (mut documents, mut context) = (Vec::new(), Context::default());
        let observe = &mut |event: &Event| context.observe(event, seams, growth.entry.updated_at);
        let (mut reading, counts) = self
            .read_documents(
                source,
                None,
                observe,
                &mut |Document { kind, seq, timestamp, text, is_secret }| {
                    let (timestamp, text) = (timestamp.map(str::to_owned), text.into_owned());
                    documents.push(OwnedDocument { kind, seq, timestamp, text, is_secret });
                    Ok(())
                },
            )
            .ok()?;
        let (parts, warnings) =
            (std::mem::take(&mut reading.outline.parts), std::mem::take(&mut reading.warnings));
        let mut entry = blank_entry(growth.version, None);
        fill_entry(&mut entry, reading, counts);
        Some(Excerpt { entry, parts, warnings, documents, context })
    }
}

impl OwnedDocument {
    /// The document with the number that it has in the whole session, and without `known` values.
    fn after(&self, skipped_events: u64, known: &KnownSecrets) -> Document<'_> {
        let text = match known.remove_from(&String::from_utf8_lossy(&self.text)) {
            Cow::Owned(clean) if !self.is_secret => clean.into_bytes().into(),
            _ => self.text.as_slice().into(),
        };
        Document {
            kind: self.kind,
            seq: if self.seq == 0 { 0 } else { self.seq + skipped_events },
            timestamp: self.timestamp.as_deref(),
            text,
            is_secret: self.is_secret,
        }
    }
}

/// `None` if a document has changed or gone.
fn new_documents<'a>(
    before: &[OwnedDocument],
    after: &'a [OwnedDocument],
) -> Option<Vec<&'a OwnedDocument>> {
    let before: HashSet<&OwnedDocument> = before.iter().collect();
    let (kept, new): (Vec<_>, Vec<_>) =
        after.iter().partition(|document| before.contains(document));
    (HashSet::<&OwnedDocument>::from_iter(kept).len() == before.len()).then_some(new)
}

/// The old entry, with what the excerpt has gained. `None` if any other field has changed.
fn grown_entry(
    growth: &Growth<'_>,
    before: &CatalogEntry,
    after: &CatalogEntry,
) -> Option<CatalogEntry> {
    let with_counts = |entry: &CatalogEntry, of: &CatalogEntry| CatalogEntry {
        session: build!(Session {
            updated: of.session.updated.clone(),
            events: of.session.events,
            prompts: of.session.prompts,
            tokens: of.session.tokens,
            usage: of.session.usage,
            cost_usd: of.session.cost_usd,
            unpriced_tokens: of.session.unpriced_tokens,
            ..entry.session.clone()
        }),
        updated_at: of.updated_at,
        own_activity: of.own_activity,
        last_active_seq: of.last_active_seq,
        last_rows: of.last_rows.clone(),
        ..entry.clone()
    };
    if serde_json::to_vec(&with_counts(before, after)).ok()? != serde_json::to_vec(after).ok()? {
        return None;
    }
    let old = growth.entry;
    let grown = |count: fn(&CatalogEntry) -> u64| {
        count(old).checked_add(count(after).checked_sub(count(before))?)
    };
    let mut entry = moved_to(growth.version, with_counts(old, after));
    entry.session.events = grown(|entry| entry.session.events)?;
    entry.session.prompts = grown(|entry| entry.session.prompts)?;
    entry.session.tokens = grown(|entry| entry.session.tokens)?;
    entry.own_activity = grown(|entry| entry.own_activity)?;
    entry.last_active_seq = grown(|entry| entry.last_active_seq)?;
    let gained = after.session.usage.combine(before.session.usage, u64::saturating_sub);
    entry.session.usage = old.session.usage.combine(gained, u64::saturating_add);
    let cost = |entry: &CatalogEntry| entry.session.cost_usd;
    let gained_cost = cost(after).map(|usd| usd - cost(before).unwrap_or(0.0));
    let mut bill = Bill { cost_usd: cost(old), unpriced_tokens: 0 };
    bill += Bill { cost_usd: gained_cost, unpriced_tokens: 0 };
    entry.session.cost_usd = bill.rounded().cost_usd;
    entry.session.unpriced_tokens = grown(|entry| entry.session.unpriced_tokens)?;
    if old.updated_at > after.updated_at {
        (entry.updated_at, entry.session.updated) = (old.updated_at, old.session.updated.clone());
    }
    // A session that has a title of its own takes none from another's rows.
    if old.last_rows.is_empty() {
        entry.last_rows.clear();
    }
    entry.tail_updates += 1;
    Some(entry)
}

/// A subagent's old entry, if neither its file nor one that is named after it has changed.
fn unchanged_part(growth: &Growth<'_>, earlier: &Version, part: &Part) -> Option<CatalogEntry> {
    let stem = part.name.strip_suffix(".jsonl")?;
    let is_same = |(name, file): (&String, &manifest::StoredFile)| {
        !name.starts_with(stem)
            || earlier.files.get(name).is_some_and(|old| old.pieces == file.pieces)
    };
    let is_it = |entry: &&&CatalogEntry| {
        entry.head == earlier.head
            && entry.part.as_ref().is_some_and(|known| known.name == part.name)
    };
    let entry = *growth.known.iter().find(is_it).filter(|entry| !entry.is_unreadable)?;
    growth.version.files.iter().all(is_same).then(|| moved_to(growth.version, entry.clone()))
}

/// The entry, as one of the version's latest state.
fn moved_to(version: &Version, mut entry: CatalogEntry) -> CatalogEntry {
    let blank = blank_entry(version, entry.part.as_ref());
    (entry.head, entry.sizes, entry.session.source) =
        (blank.head, blank.sizes, blank.session.source);
    entry.git.repository = blank.git.repository;
    entry
}
