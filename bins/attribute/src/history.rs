//! The changes and commits that sessions made, from the library's cache or from a stream of events.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

use base::error::Result;
use base::text::project_name;
use base::{parallel, time};
use jiff::Timestamp;
use library::document::{Class, Kind};
use library::project::{Checkout, Relation, plain_path};
use library::{Catalog, CatalogEntry, Filter, Library, RecordedWork, TextReader, resume_command};
use records::build;
use records::event::{Data, Event, Header};
use records::session::Session;
use records::work::{Change, ChangeKind, MadeCommit, Work, WorkReader};

use crate::reason::Said;

/// One version of a session or of a subagent.
pub struct Author<'a> {
    pub session: Session,
    /// `None` if it came from a stream.
    pub entry: Option<&'a CatalogEntry>,
    /// What was said in it, if it came from a stream.
    pub talk: Vec<Said>,
    /// The author that started this subagent, or the one that started that. Otherwise itself.
    pub top: usize,
}

/// Something that an author did.
pub struct Step<T = Change> {
    pub author: usize,
    pub seq: u64,
    /// When its session began, if the log gives it no time of its own.
    pub time: Timestamp,
    pub timestamp: Option<String>,
    /// Whether a fork copied it from another session.
    pub is_copy: bool,
    pub change: T,
}

pub struct History<'a> {
    pub library: &'a Library,
    /// An original comes before its forks, so that it wins a tie.
    pub authors: Vec<Author<'a>>,
    pub commits: Vec<Step<MadeCommit>>,
    /// Their paths are plain paths.
    pub steps: Vec<Step>,
    /// Indexes into `steps`, by the last part of their path.
    by_name: HashMap<String, Vec<usize>>,
    moves: Vec<usize>,
    checkout: Checkout,
}

/// Which work to keep in memory.
pub type Wanted<'a> = &'a (dyn Fn(&Work) -> bool + Sync);

impl<'a> History<'a> {
    fn new(library: &'a Library, checkout: Checkout) -> Self {
        let (authors, commits, steps, moves) = Default::default();
        Self { library, authors, commits, steps, by_name: HashMap::new(), moves, checkout }
    }

    pub fn of_library(
        library: &'a Library,
        catalog: &'a Catalog,
        filter: &Filter,
        top: &Path,
        wanted: Wanted<'_>,
    ) -> Result<Self> {
        let top_of = |entry: &'a CatalogEntry| catalog.top(entry);
        let mut entries: Vec<&CatalogEntry> = catalog.entries().iter().collect();
        if filter.narrows() {
            entries.retain(|entry| filter.accepts(library, catalog, top_of(entry)));
        }
        entries.sort_by_cached_key(|entry| {
            let started = entry.session.started.as_deref().and_then(time::recorded);
            (!entry.is_current, started, entry.updated_at, &entry.session.id)
        });
        let read =
            |reader: &mut TextReader, entry: &&CatalogEntry| library.work_of(entry, reader, wanted);
        let mut history = Self::new(library, Checkout::at(top, catalog));
        let mut indexes = HashMap::new();
        for (entry, work) in entries.iter().zip(parallel::map(&entries, read)) {
            let name = format!("session {}", base::id::short(&entry.session.id));
            let work = work.map_err(|why| base::error::ErrorExt::about(why, name));
            for recorded in cli::keep_going(work)?.unwrap_or_default() {
                let mut index_of = |entry: &'a CatalogEntry, top: Option<usize>| {
                    *indexes.entry((&entry.session.id, entry.session.version)).or_insert_with(
                        || {
                            let (session, top) =
                                (entry.session.clone(), top.unwrap_or(history.authors.len()));
                            history.authors.push(Author {
                                session,
                                entry: Some(entry),
                                talk: Vec::new(),
                                top,
                            });
                            history.authors.len() - 1
                        },
                    )
                };
                let top = index_of(top_of(entry), None);
                let author = index_of(entry, Some(top));
                history.add(author, entry.marks.copied.contains(recorded.seq), recorded);
            }
        }
        Ok(history)
    }

    pub fn of_events(
        library: &'a Library,
        input: impl Read,
        top: &Path,
        wanted: Wanted<'_>,
    ) -> Result<Self> {
        let mut history = Self::new(library, Checkout::at(top, &Catalog::default()));
        let mut reader = WorkReader::default();
        cli::each_record(input, |record| {
            let Some(event) = record.event()? else { return Ok(()) };
            let author = history.author_of(&event);
            if let Data::Message(message) = &event.data
                && let Some(kind) = Kind::of_message(message)
                && kind.class() == Class::Talk
            {
                let text = message.content.plain();
                let said = Said::new(event.seq, event.timestamp.as_deref(), kind, &text);
                history.authors[author].talk.push(said.shortened(&library.redactor));
            }
            for work in reader.read(&event).into_iter().filter(wanted) {
                let (seq, timestamp) = (event.seq, event.timestamp.clone());
                history.add(author, event.copied, RecordedWork { work, seq, timestamp });
            }
            Ok(())
        })?;
        Ok(history)
    }

    /// The author of a streamed event, which is added if it is new.
    fn author_of(&mut self, event: &Event) -> usize {
        let header = match (&event.data, self.authors.last()) {
            (Data::Imported(header), _) => Header::clone(header),
            (_, Some(last)) if last.session.id == event.session_id => {
                return self.authors.len() - 1;
            }
            _ => Header::default(),
        };
        let is_parent = |author: &&Author<'_>| Some(&author.session.id) == header.parent.as_ref();
        let top =
            self.authors.iter().rfind(is_parent).map_or(self.authors.len(), |parent| parent.top);
        let resumable = header.source.external_id.as_deref().filter(|_| header.parent.is_none());
        let session = build!(Session {
            id: event.session_id.clone(),
            resume: resumable.and_then(|id| resume_command(
                &header.adapter.id,
                id,
                header.cwd.as_deref()
            )),
            agent: header.adapter.id,
            external_id: header.source.external_id,
            title: header.title,
            started: header.started.or(header.local_start),
        });
        self.authors.push(Author { session, entry: None, talk: Vec::new(), top });
        self.authors.len() - 1
    }

    fn add(&mut self, author: usize, is_copy: bool, recorded: RecordedWork) {
        let RecordedWork { work, seq, timestamp } = recorded;
        let time = timestamp.as_ref().or(self.authors[author].session.started.as_ref());
        let time = time.and_then(|time| time::recorded(time)).unwrap_or(Timestamp::UNIX_EPOCH);
        match work {
            Work::Change(mut change) => {
                change.path = plain_path(&change.path);
                if let ChangeKind::From(source) = &mut change.kind {
                    *source = plain_path(source);
                    self.moves.push(self.steps.len());
                }
                let name = project_name(&change.path).to_owned();
                self.by_name.entry(name).or_default().push(self.steps.len());
                self.steps.push(Step { author, seq, time, timestamp, is_copy, change });
            }
            Work::Commit(change) => {
                self.commits.push(Step { author, seq, time, timestamp, is_copy, change })
            }
            _ => {}
        }
    }

    /// The steps whose path has the same last part as this one.
    pub fn steps_named_like(&self, path: &str) -> impl Iterator<Item = &Step> + use<'_, 'a> {
        self.by_name.get(project_name(path)).into_iter().flatten().map(|&index| &self.steps[index])
    }

    pub fn moves(&self) -> impl Iterator<Item = &Step> {
        self.moves.iter().map(|&index| &self.steps[index])
    }

    /// A step's path within the checkout that its session ran in.
    pub fn path_in_checkout<'s>(&self, step: &'s Step) -> Option<&'s str> {
        let top = plain_path(self.authors[step.author].entry?.checkout()?);
        step.change.path.strip_prefix(&top)?.strip_prefix('/')
    }

    /// How the folder `top`, which a step wrote in, stands to the checkout.
    pub fn relation(&self, top: &str, step: &Step) -> Relation {
        self.checkout.relation(top, self.authors[step.author].entry)
    }
}

impl Author<'_> {
    pub fn resume(&self) -> Option<String> {
        self.entry.map_or_else(|| self.session.resume.clone(), |entry| entry.record().resume)
    }

    /// Its version, if that is not the one that is shown when none is named.
    pub fn older_version(&self) -> Option<u32> {
        self.entry.filter(|entry| !entry.is_current).map(|entry| entry.session.version)
    }
}
