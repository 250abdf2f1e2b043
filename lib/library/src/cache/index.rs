//! Deriving the cache from a stored version: its catalog entries and its text files.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::Path;

use agents::extract::{Reading, Source};
use agents::source::Files;
use agents::{Detail, Marks, Part};
use base::error::{Error, Result};
use base::files::{Draft, Durability};
use base::paths::resolve_path;
use base::{id, shell, time};
use records::build;
use records::event::{Data, Event};
use records::session::Session;
use records::turn::is_activity;

use crate::Library;
use crate::archive::manifest::{self, Version};
use crate::archive::staging::{Compressor, start_writing_back};
use crate::cache::copies::{CopyNote, Tally};
use crate::cache::entry::CatalogEntry;
use crate::cache::forks::Opening;
use crate::cache::tallies::{Tallies, Totals};
use crate::cache::text_file::TextWriter;
use crate::cache::versions::Standing;
use crate::cache::work::WorkIndexer;
use crate::document::{Document, Documents, Kind};
use crate::project::GitFacts;

/// The words of a command that a bare folder name tends to follow.
const WORDS_BEFORE_A_PATH: [&str; 7] = ["cd", "-C", "mv", "-r", "-R", "-rf", "-fr"];
const MAX_PATHS: usize = 20_000;

/// A version's sessions, with the warnings and errors from reading them.
#[derive(Default)]
pub struct Indexed {
    pub entries: Vec<CatalogEntry>,
    pub warnings: Vec<String>,
    pub failures: Vec<Error>,
}

impl Library {
    /// Indexes a version. One that cannot be read still gets an entry, so that `store cat` can
    /// print it.
    pub(crate) fn index(
        &self,
        version: &Version,
        files: Files,
        compressor: &mut Compressor,
    ) -> Indexed {
        let (source, mut indexed) = (manifest::source(version, files), Indexed::default());
        self.index_parts(version, source.as_ref(), None, compressor, &mut indexed);
        indexed
    }

    /// Indexes the main session or one part, and then the parts that it has.
    pub(super) fn index_parts(
        &self,
        version: &Version,
        source: std::result::Result<&Source, &Error>,
        first: Option<Part>,
        compressor: &mut Compressor,
        indexed: &mut Indexed,
    ) {
        let mut parts = vec![first];
        while let Some(part) = parts.pop() {
            let mut entry = blank_entry(version, part.as_ref());
            let write = |source: &Source| self.write_text(source, part.as_ref(), compressor);
            match source.map_err(Error::clone).and_then(write) {
                Ok((text, (mut reading, counts))) => {
                    entry.text_bytes = text.metadata().map_or(0, |metadata| metadata.len());
                    parts.extend(reading.outline.parts.drain(..).rev().map(Some));
                    entry.damage = reading.warnings.first().cloned();
                    entry.has_unread_talk = reading.has_unread_talk && part.is_none();
                    indexed.warnings.append(&mut reading.warnings);
                    if reading.is_unreadable && part.is_none() {
                        let unknown =
                            agents::extract::unknown_format(Path::new(version.transcript_path()));
                        indexed.failures.push(Error::new(format!("{unknown}. Its bytes are kept")));
                    }
                    fill_entry(&mut entry, reading, counts);
                }
                Err(failure) => {
                    entry.is_unreadable = true;
                    indexed.failures.push(failure);
                }
            }
            entry.saved = source.ok().and_then(|source| self.saved(source)).map(Box::new);
            indexed.entries.push(entry);
        }
    }

    pub(super) fn write_text(
        &self,
        source: &Source,
        part: Option<&Part>,
        compressor: &mut Compressor,
    ) -> Result<(File, (Reading, Counts))> {
        let id = part.map_or_else(|| source.id.clone(), |part| source.part_id(part));
        self.write_text_file(&id, source.version, compressor, |writer| {
            self.read_documents(source, part, &mut |_| {}, &mut |document| writer.add(document))
        })
    }

    /// Gives `observe` each event, and `add` each document.
    pub(super) fn read_documents(
        &self,
        source: &Source,
        part: Option<&Part>,
        observe: &mut dyn FnMut(&Event),
        add: &mut dyn FnMut(Document<'_>) -> Result<()>,
    ) -> Result<(Reading, Counts)> {
        let (mut documents, mut counts) = (Documents::default(), Counts::default());
        let mut tallies = Tallies::default();
        let reading = source.read(part, &self.redactor, Detail::Words, &mut |event| {
            observe(&event);
            counts.count(&event);
            if let Some(tally) = Tally::of(&event, &self.config.prices) {
                tallies.push(event.seq, tally)?;
            }
            counts.work.add(&event, add)?;
            let document = documents.of(&event).inspect(|document| counts.opening.add(document));
            document.map_or(Ok(()), &mut *add)
        })?;
        counts.totals = tallies.totals(&reading.marks)?;
        counts.knows_secrets = documents.knows_secrets();
        for path in counts.paths.iter().chain(&reading.outline.folders) {
            add(Document::whole(Kind::Path, path))?;
        }
        reading
            .outline
            .title
            .iter()
            .try_for_each(|title| add(Document::whole(Kind::Title, title)))?;
        Ok((reading, counts))
    }

    /// Writes a text file, and returns it open. Without a writable cache it is a nameless one.
    pub(super) fn write_text_file<T>(
        &self,
        session_id: &str,
        version: u32,
        compressor: &mut Compressor,
        fill: impl FnOnce(&mut TextWriter<'_>) -> Result<T>,
    ) -> Result<(File, T)> {
        // In a library that cannot be written, the text goes to a file with no name.
        let draft = Draft::new(&self.home.text_file(session_id, version)).ok();
        let file =
            draft.as_ref().map_or_else(tempfile::tempfile, |draft| draft.file().try_clone())?;
        let mut writer = TextWriter::new(&file, compressor);
        let filled = fill(&mut writer)?;
        writer.finish()?;
        // The file need not be durable, but a sync of the file system would wait for it too.
        start_writing_back(&file);
        if let Some(draft) = draft {
            draft.commit(Durability::Rebuildable)?;
        }
        Ok((file, filled))
    }
}

/// What is counted while a session's events are read.
#[derive(Default)]
pub(super) struct Counts {
    knows_secrets: bool,
    totals: Totals,
    activity: u64,
    last_active_seq: u64,
    paths: BTreeSet<String>,
    work: WorkIndexer,
    opening: Opening,
}

impl Counts {
    fn count(&mut self, event: &Event) {
        if is_activity(event) {
            self.activity += 1;
            self.last_active_seq = event.seq;
        }
        match &event.data {
            Data::ToolCall(call) => {
                if let Some(command) = &call.command {
                    self.touch_paths_in(command, call.cwd.as_deref());
                }
                call.path.iter().chain(&call.cwd).for_each(|path| self.touch(path));
            }
            Data::FileChange(change) => {
                change.to.iter().chain([&change.path]).for_each(|path| self.touch(path))
            }
            _ => {}
        }
    }

    /// Notes each word of a command that looks like a path, even inside a quoted script.
    fn touch_paths_in(&mut self, command: &str, cwd: Option<&str>) {
        let here_documents =
            if command.contains("<<") { shell::parse(command).here_documents } else { Vec::new() };
        let mut bodies = here_documents.iter().map(|document| &document.body.span).peekable();
        let (mut previous, mut end) = ("", 0);
        for word in command.split([' ', '\n', '"', '\'', '>', ';', '(', ')']) {
            let start = end;
            end += word.len() + 1;
            if !(1..1024).contains(&word.len()) {
                continue;
            }
            while bodies.next_if(|body| body.end <= start).is_some() {}
            let is_in_body = bodies.peek().is_some_and(|body| body.contains(&start));
            // A relative path may lead from the session's folder into another project.
            let is_path = word.contains('/') || WORDS_BEFORE_A_PATH.contains(&previous);
            if word.starts_with('/') || (is_path && !is_in_body) {
                self.touch(&resolve_path(cwd, word));
            }
            previous = word;
        }
    }

    fn touch(&mut self, path: &str) {
        if self.paths.len() < MAX_PATHS && !self.paths.contains(path) {
            self.paths.insert(path.to_owned());
        }
    }
}

pub(super) fn blank_entry(version: &Version, part: Option<&Part>) -> CatalogEntry {
    let manifest = &version.latest;
    let mut session = build!(Session {
        id: manifest.session_id.to_string(),
        agent: manifest.agent.clone(),
        external_id: manifest.external_id.clone(),
        parent: manifest.parent.clone(),
        version: version.number,
        source: version.transcript_path().to_owned(),
    });
    if let Some(part) = part {
        session.id = id::session_id(
            &manifest.agent,
            &id::subagent_key(manifest.session_id.as_str(), &part.external_id),
        );
        session.external_id = Some(part.external_id.clone());
        session.parent = Some(manifest.session_id.to_string());
        session.source =
            version.files.get(&part.name).map_or(session.source, |file| file.path.clone());
    }
    let (head, base) = (version.head.clone(), manifest.base.clone());
    let is_stream = manifest.agent == agents::events::ID;
    CatalogEntry {
        is_stream,
        session,
        head,
        part: part.cloned(),
        base,
        sizes: version.sizes(),
        is_current: false,
        standing: Standing::default(),
        saved: None,
        is_unreadable: false,
        is_not_resumable: false,
        summary: None,
        own_title: None,
        marks: Marks::default(),
        copy: None,
        damage: None,
        has_unread_talk: false,
        opening: None,
        shared_text: None,
        text_bytes: 0,
        tail_updates: 0,
        knows_secrets: false,
        updated_at: None,
        own_activity: 0,
        last_active_seq: 0,
        git: GitFacts {
            repository: manifest.repository.clone().map(Box::new),
            ..GitFacts::default()
        },
        folders: Vec::new(),
        lent_titles: Vec::new(),
        last_rows: Vec::new(),
    }
}

/// Completes a blank entry with what reading the session found.
pub(super) fn fill_entry(entry: &mut CatalogEntry, reading: Reading, counts: Counts) {
    let Reading { header, outline, marks, events, .. } = reading;
    let Totals { own, copied } = counts.totals;
    own.write_to(&mut entry.session);
    if !marks.copied.is_empty() {
        let original = header.forked_from.or_else(|| header.parent.clone());
        entry.copy = Some(Box::new(CopyNote { original, own, copied }));
    }
    entry.marks = marks;
    entry.updated_at =
        header.updated.as_deref().and_then(time::recorded).map(|time| time.as_millisecond());
    entry.is_not_resumable = outline.is_not_resumable || entry.has_unread_talk;
    entry.own_activity = counts.activity;
    entry.last_active_seq = counts.last_active_seq;
    entry.opening = counts.opening.finish();
    entry.knows_secrets = counts.knows_secrets;
    entry.folders =
        if outline.folders.iter().eq(&header.cwd) { Vec::new() } else { outline.folders };
    entry.lent_titles =
        outline.lent_titles.into_iter().map(|(row, title)| (id::fingerprint(row), title)).collect();
    if outline.title.is_none() && header.parent.is_none() {
        entry.last_rows = outline.last_rows.iter().map(id::fingerprint).collect();
    }
    entry.session = build!(Session {
        agent: header.adapter.id,
        continues: header.continues.clone(),
        internal: header.internal,
        title: header.title,
        cwd: header.cwd,
        branch: header.branch,
        started: header.started,
        updated: header.updated,
        events: events + 2,
        parent: entry.session.parent.take().or(header.parent),
        ..std::mem::take(&mut entry.session)
    });
    // An import holds every session's title, so spare capacity adds up.
    entry.session.title.iter_mut().for_each(String::shrink_to_fit);
    counts.work.finish(entry, outline.later_branches, outline.remote);
}
