//! The texts to search: sessions of the library, sessions from a stream, and the owner's Books.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use agents::extract;
use base::error::Error;
use base::text;
use library::books::books_folder;
use library::document::{Class, Document, Kind};
use library::{Block, BloomFilter, Catalog, CatalogEntry, Filter, Library, TextReader, TextSpool};
use records::session::Hit;

use crate::stream::StreamSession;

pub enum Target<'a> {
    /// A version of a session, and the session that a hit in it is reported under.
    Stored {
        entry: &'a CatalogEntry,
        shown: &'a CatalogEntry,
    },
    Piped {
        spool: &'a TextSpool,
        start: u64,
        session: &'a StreamSession,
    },
    /// Each line is a document.
    Book {
        text: String,
        fields: Box<Hit>,
    },
}

/// What is known of a block before it is read.
pub struct BlockHead<'a> {
    pub class: Class,
    pub offset: u64,
    pub documents: u32,
    pub bytes: u32,
    pub filter: BloomFilter<'a>,
}

/// A copy of a document that outlives its block.
#[derive(Clone)]
pub struct OwnedDocument {
    kind: Kind,
    seq: u64,
    timestamp: Option<String>,
    text: Vec<u8>,
    is_secret: bool,
}

impl OwnedDocument {
    pub fn of(document: &Document<'_>) -> Self {
        let Document { kind, seq, timestamp, ref text, is_secret } = *document;
        Self { kind, seq, timestamp: timestamp.map(str::to_owned), text: text.to_vec(), is_secret }
    }

    pub fn as_document(&self) -> Document<'_> {
        let Self { kind, seq, ref timestamp, ref text, is_secret } = *self;
        Document { kind, seq, timestamp: timestamp.as_deref(), text: text.into(), is_secret }
    }
}

/// Reads the blocks of a target that it wants. It starts again from its default if a text file turns
/// out to be damaged.
pub trait Visitor {
    type State: Default;

    fn wants_class(&self, class: Class) -> bool;

    fn wants_block(&mut self, state: &mut Self::State, block: &BlockHead<'_>) -> bool;

    fn visit(&mut self, state: &mut Self::State, document: &Document<'_>);
}

impl Target<'_> {
    /// Hits with the same key are one result.
    pub fn key(&self) -> &str {
        match self {
            Self::Stored { shown, .. } => &shown.session.id,
            Self::Piped { session, .. } => &session.fields.session_id,
            Self::Book { fields, .. } => fields.path.as_deref().unwrap_or_default(),
        }
    }

    /// The fields of a hit that describe its session.
    pub fn fields(&self) -> Hit {
        let (entry, shown) = match self {
            Self::Stored { entry, shown } => (entry, shown.record()),
            Self::Piped { session, .. } => return session.fields.clone(),
            Self::Book { fields, .. } => return Hit::clone(fields),
        };
        Hit {
            subagent_id: (entry.session.id != shown.id).then(|| entry.session.id.clone()),
            session_id: shown.id,
            external_id: shown.external_id,
            agent: shown.agent,
            cwd: shown.cwd,
            project: shown.project,
            title: shown.title,
            version: entry.session.version,
            superseded: !entry.is_current,
            resume: shown.resume,
            ..Hit::default()
        }
    }

    /// Whether the person took this document back.
    pub fn is_rewound(&self, document: &Document<'_>) -> bool {
        match self {
            Self::Stored { entry, .. } => entry.marks.rewound.contains(document.seq),
            Self::Piped { session, .. } => session.marks.rewound.contains(document.seq),
            Self::Book { .. } => false,
        }
    }

    /// A target that cannot be read is a warning, and counts as empty.
    pub fn scan<V: Visitor>(
        &self,
        library: &Library,
        reader: &mut TextReader,
        visitor: &mut V,
    ) -> V::State {
        let mut state = V::State::default();
        let scanned = match self {
            Self::Stored { entry, .. } => library
                .scan_text(entry, reader, |state, block| visit_block(visitor, state, block))
                .map(|scanned| state = scanned),
            Self::Piped { spool, start, .. } => {
                spool.scan(*start, reader, |block| visit_block(visitor, &mut state, block))
            }
            Self::Book { text, .. } => {
                visit_book(visitor, &mut state, text);
                Ok(())
            }
        };
        scanned.unwrap_or_else(|error: Error| {
            cli::warn(format_args!("a session was not searched: {error}"));
        });
        state
    }
}

fn visit_block<V: Visitor>(visitor: &mut V, state: &mut V::State, block: &mut Block<'_>) {
    if !visitor.wants_class(block.class) {
        return;
    }
    let head = BlockHead {
        class: block.class,
        offset: block.offset,
        documents: block.document_count(),
        bytes: block.text_length(),
        filter: block.bloom_filter(),
    };
    if visitor.wants_block(state, &head) {
        block.documents().for_each(|document| visitor.visit(state, &document));
    }
}

fn visit_book<V: Visitor>(visitor: &mut V, state: &mut V::State, text: &str) {
    let head = BlockHead {
        class: Class::Books,
        offset: 0,
        documents: text.lines().count() as u32,
        bytes: text.len() as u32,
        filter: BloomFilter::default(),
    };
    if visitor.wants_class(head.class) && visitor.wants_block(state, &head) {
        for (line, seq) in text.lines().zip(1..) {
            visitor.visit(state, &Document { seq, ..Document::whole(Kind::Book, line) });
        }
    }
}

/// The sessions that the filter accepts, newest first. With `ids`, only those and their subagents.
pub fn stored<'a>(
    library: &Library,
    catalog: &'a Catalog,
    filter: &Filter,
    ids: Option<&HashSet<String>>,
) -> Vec<Target<'a>> {
    let target = |entry: &'a CatalogEntry| {
        let top = catalog.top(entry);
        let is_chosen =
            ids.is_none_or(|ids| ids.contains(&top.session.id) || ids.contains(&entry.session.id));
        let shown = if filter.subagents { entry } else { top };
        (is_chosen && filter.accepts(library, catalog, shown))
            .then_some(Target::Stored { entry, shown })
    };
    catalog.entries().iter().filter(|entry| !entry.is_empty()).filter_map(target).collect()
}

pub fn books<'a>(library: &Library) -> Vec<Target<'a>> {
    let book = |path: PathBuf| {
        let unreadable =
            |why| cli::warn(format_args!("{} was not searched: {why}", path.display()));
        let bytes = std::fs::read(&path).map_err(unreadable).ok()?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let fields = Hit {
            title: extract::title(&library.redactor, &name),
            path: Some(path.to_string_lossy().into_owned()),
            ..Hit::default()
        };
        // A secret may span lines, so the Book is redacted whole before it is split.
        let text = library.redactor.text(&text::decode(&bytes)).into_owned();
        Some(Target::Book { text, fields: Box::new(fields) })
    };
    let files = markdown_files(&books_folder(&library.home, &library.config));
    files.into_iter().filter_map(book).collect()
}

fn markdown_files(root: &Path) -> Vec<PathBuf> {
    let (mut folders, mut files) = (vec![root.to_owned()], Vec::new());
    while let Some(folder) = folders.pop() {
        let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        for entry in entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."))
        {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md") && path.is_file()
            {
                files.push(path);
            }
        }
    }
    files.sort();
    files
}
