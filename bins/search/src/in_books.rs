//! Searching the owner's Books, a line at a time.

use std::path::{Path, PathBuf};

use agents::extract;
use base::text;
use library::Library;
use library::books::books_folder;
use library::document::{Class, Document, Kind};
use records::session::Hit;

use crate::rank::{Ranker, SessionCounts, rounded_score};
use crate::{Search, snippet};

/// The best line of each Book, or every matching line. A filter on sessions leaves Books out.
pub fn hits(search: &Search, library: &Library, ranker: &Ranker) -> Vec<Hit> {
    if !search.classes.contains(&Class::Books) || search.filter.narrows() {
        return Vec::new();
    }
    let mut hits = Vec::new();
    for path in markdown_files(&books_folder(&library.home, &library.config)) {
        match std::fs::read(&path) {
            Ok(bytes) => {
                hits.extend(in_book(search, library, ranker, &path, &text::decode(&bytes)))
            }
            Err(why) => cli::warn(format_args!("{} was not searched: {why}", path.display())),
        }
    }
    hits
}

fn in_book(
    search: &Search,
    library: &Library,
    ranker: &Ranker,
    path: &Path,
    book: &str,
) -> Vec<Hit> {
    let title = path
        .file_stem()
        .and_then(|name| extract::title(&library.redactor, &name.to_string_lossy()));
    // A secret may span lines, so the Book is redacted whole before it is split.
    let book = library.redactor.text(book);
    let (mut session_counts, mut lowered) = (Vec::<SessionCounts<Hit>>::new(), Vec::new());
    for (line, seq) in book.lines().zip(1..) {
        if search.every_match || session_counts.is_empty() {
            session_counts.push(SessionCounts::default());
        }
        let document = Document { seq, ..Document::whole(Kind::Book, line) };
        let hit = || snippet::hit(&search.query, &document, &library.redactor);
        if let Some(counts) = session_counts.last_mut() {
            counts.add(&search.query, &document, &mut lowered, hit);
        }
    }
    let path = Some(path.to_string_lossy().into_owned());
    let scored = session_counts.iter().filter_map(|counts| ranker.score(counts));
    scored
        .map(|(score, hit)| Hit {
            score: rounded_score(score),
            title: title.clone(),
            path: path.clone(),
            ..hit.clone()
        })
        .collect()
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
