//! Deriving the cache from a stored version: its catalog entries and its text files.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use super::Library;
use super::catalog::Entry;
use super::manifest::{self, Version};
use super::staging::Packer;
use super::text_file::{Block, TextReader, TextWriter};
use crate::adapter::Part;
use crate::document::{Class, Document, Documents, Kind};
use crate::error::{Error, Result};
use crate::event::{Data, Event, Origin};
use crate::extract::{Reading, Source};
use crate::home::create_private_dir;
use crate::record::Session;
use crate::source::Files;
use crate::{id, text, time};

const PATHS_KEPT: usize = 20_000;

/// A version's sessions, and what reading them met.
#[derive(Default)]
pub struct Indexed {
    pub entries: Vec<Entry>,
    pub warnings: Vec<String>,
    pub failures: Vec<Error>,
}

impl Library {
    /// Reads a version. One that cannot be read still gets an entry, so that its bytes can be had.
    pub(super) fn index(&self, version: &Version, files: Files, packer: &mut Packer) -> Indexed {
        let mut indexed = Indexed::default();
        let mut parts = vec![None];
        let source = manifest::source(version, files);
        while let Some(part) = parts.pop() {
            let mut entry = blank_entry(version, part.as_ref());
            let write = |source: &Source| {
                let (reading, tally, _) = self.write_text(source, part.as_ref(), packer)?;
                Ok((reading, tally))
            };
            match source.as_ref().map_err(Error::clone).and_then(write) {
                Ok((mut reading, tally)) => {
                    parts.extend(reading.outline.parts.drain(..).rev().map(Some));
                    indexed.warnings.append(&mut reading.warnings);
                    if reading.is_unreadable && part.is_none() {
                        let unknown =
                            crate::extract::unknown_format(Path::new(version.transcript_path()));
                        indexed.failures.push(Error::new(format!("{unknown}. Its bytes are kept")));
                    }
                    fill(&mut entry, reading, &tally);
                }
                Err(failure) => {
                    entry.is_unread = true;
                    indexed.failures.push(failure);
                }
            }
            indexed.entries.push(entry);
        }
        indexed
    }

    /// Writes a session's text file, and returns it open. Without a writable cache it is a nameless one.
    fn write_text(
        &self,
        source: &Source,
        part: Option<&Part>,
        packer: &mut Packer,
    ) -> Result<(Reading, Tally, File)> {
        let folder = self.text_folder();
        let create = || tempfile::Builder::new().prefix(".tmp").tempfile_in(&folder).ok();
        let (file, temporary) =
            match create().or_else(|| create_private_dir(&folder).ok().and_then(|()| create())) {
                Some(named) => {
                    let (file, path) = named.into_parts();
                    (file, Some(path))
                }
                None => (tempfile::tempfile()?, None),
            };
        let (mut writer, mut documents, mut tally) =
            (TextWriter::new(&file, packer), Documents::default(), Tally::default());
        let reading = source.read(part, &self.redactor, false, &mut |event| {
            tally.count(&event);
            documents.of(&event).map_or(Ok(()), |document| writer.add(document))
        })?;
        let paths =
            tally.paths.iter().chain(&reading.outline.folders).map(|path| (Kind::Path, path));
        for (kind, text) in
            paths.chain(reading.outline.title.iter().map(|title| (Kind::Title, title)))
        {
            writer.add(Document {
                kind,
                seq: 0,
                timestamp: None,
                text: text.as_bytes().into(),
                is_secret: false,
            })?;
        }
        writer.finish()?;
        if let Some(temporary) = temporary {
            temporary
                .persist(self.text_path(&reading.id, source.version))
                .map_err(std::io::Error::from)?;
        }
        Ok((reading, tally, file))
    }

    pub(super) fn text_folder(&self) -> PathBuf {
        self.home.cache().join("text")
    }

    pub(super) fn text_path(&self, session_id: &str, version: u32) -> PathBuf {
        self.text_folder().join(format!("{session_id}.{version}"))
    }

    /// Folds the blocks that `wanted` picks by class and offset. A lost or damaged text file is made again.
    pub fn scan_text<T: Default>(
        &self,
        entry: &Entry,
        reader: &mut TextReader,
        wanted: impl Fn(Class, u64) -> bool,
        mut visit: impl FnMut(&mut T, Block<'_>),
    ) -> Result<T> {
        let mut scan = |file: File| {
            let mut state = T::default();
            reader.scan(&file, &wanted, &mut |block| visit(&mut state, block)).map(|()| state)
        };
        let path = self.text_path(&entry.session.id, entry.session.version);
        if let Some(state) = File::open(&path).ok().and_then(&mut scan) {
            return Ok(state);
        }
        let (_, _, file) =
            self.write_text(&self.source(entry)?, entry.part.as_ref(), &mut Packer::default())?;
        scan(file).ok_or_else(|| Error::new(format!("{}: cannot be read back", path.display())))
    }
}

/// What is counted as a session's events go by.
#[derive(Default)]
struct Tally {
    prompts: u64,
    activity: u64,
    usage: crate::event::Tokens,
    paths: BTreeSet<String>,
}

impl Tally {
    fn count(&mut self, event: &Event) {
        match &event.data {
            Data::Message(message)
                if message.origin != Origin::Injected || message.role != "user" =>
            {
                self.activity += 1;
                self.prompts += u64::from(message.origin == Origin::Human);
            }
            Data::ToolCall(call) => {
                self.activity += 1;
                let words = call
                    .command
                    .iter()
                    .flat_map(|command| command.split([' ', '\n', '"', '\'', '>', ';']));
                let named = words.filter(|word| word.starts_with('/') && word.len() < 1024);
                named
                    .chain(call.path.as_deref())
                    .chain(call.cwd.as_deref())
                    .for_each(|path| self.touch(path));
            }
            Data::ToolResult(_) => self.activity += 1,
            Data::FileChange(change) => {
                change.to.iter().chain([&change.path]).for_each(|path| self.touch(path))
            }
            Data::Usage(usage) => {
                self.usage = self.usage.combine(usage.tokens, u64::saturating_add)
            }
            _ => {}
        }
    }

    fn touch(&mut self, path: &str) {
        if self.paths.len() < PATHS_KEPT && !self.paths.contains(path) {
            self.paths.insert(path.to_owned());
        }
    }
}

fn blank_entry(version: &Version, part: Option<&Part>) -> Entry {
    let manifest = &version.latest;
    let mut session = Session {
        id: manifest.session_id.clone(),
        agent: manifest.agent.clone(),
        external_id: manifest.external_id.clone(),
        parent: manifest.parent.clone(),
        version: version.number,
        source: version.transcript_path().to_owned(),
        ..Session::default()
    };
    if let Some(part) = part {
        session.id = id::session_id(
            &manifest.agent,
            &id::subagent_key(&manifest.session_id, &part.external_id),
        );
        session.external_id = Some(part.external_id.clone());
        session.parent = Some(manifest.session_id.clone());
        session.source =
            version.files.get(&part.name).map_or(session.source, |file| file.path.clone());
    }
    let (head, base) = (version.head().to_owned(), manifest.base.clone());
    Entry {
        session,
        head,
        part: part.cloned(),
        base,
        fullness: version.fullness(),
        ..Entry::default()
    }
}

fn fill(entry: &mut Entry, reading: Reading, tally: &Tally) {
    let Reading { header, outline, events, .. } = reading;
    entry.updated_at =
        header.updated.as_deref().and_then(time::recorded).map(|time| time.as_millisecond());
    entry.is_not_resumable = outline.is_not_resumable;
    entry.own_activity = tally.activity;
    entry.folders =
        if outline.folders.iter().eq(&header.cwd) { Vec::new() } else { outline.folders };
    entry.lent_titles =
        outline.lent_titles.into_iter().map(|(row, title)| (id::fingerprint(row), title)).collect();
    if outline.title.is_none() && header.parent.is_none() {
        entry.last_rows = outline.last_rows.iter().map(id::fingerprint).collect();
    }
    entry.session = Session {
        title: header.title,
        project: header.cwd.as_deref().map(|cwd| text::project_name(cwd).to_owned()),
        cwd: header.cwd,
        branch: header.branch,
        started: header.started,
        updated: header.updated,
        events: events + 2,
        prompts: tally.prompts,
        tokens: tally.usage.total(),
        usage: tally.usage,
        ..std::mem::take(&mut entry.session)
    };
}
