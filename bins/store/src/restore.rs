//! `store restore`

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Component, Path, PathBuf};
use std::time::SystemTime;

use agents::extract::Source;
use agents::source::SourceFile;
use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability};
use base::id;
use base::lines::write_record;
use cli::Args;
use library::{Catalog, CatalogEntry, Library};
use records::store::Restored;

/// A stored file, and where in the agent's home it belongs.
pub struct Destination {
    file: SourceFile,
    pub path: PathBuf,
    /// Whether the agent needs it in order to resume.
    pub is_essential: bool,
}

impl Destination {
    pub fn exists(&self) -> bool {
        self.path.symlink_metadata().is_ok()
    }
}

pub fn run(args: &Args) -> Result<u8> {
    if args.operands.is_empty() {
        return Err(Error::usage("name the session to restore"));
    }
    let library = Library::open(args.home()?)?;
    let catalog = cli::catalog(&library)?;
    let (mut out, mut status) = (cli::stdout()?, cli::TROUBLE);
    for name in args.words() {
        let restored = catalog
            .find(&name)
            .map(|entry| catalog.resumable(catalog.top(entry)))
            .and_then(|entry| restore(entry, &destinations(&library, &catalog, entry)?));
        if let Some(restored) = cli::keep_going(restored)? {
            status = cli::SUCCESS;
            for path in &restored.conflicts {
                cli::fail(format_args!("{path}: a different file is there; move it away first"));
            }
            write_record(&mut out, &restored)?;
        }
    }
    out.flush()?;
    Ok(status)
}

/// The files of a session, of its subagents and of the sessions that it is a fork of.
/// Its own transcript is written last, so a session that the agent can see is complete.
pub fn destinations(
    library: &Library,
    catalog: &Catalog,
    entry: &CatalogEntry,
) -> Result<Vec<Destination>> {
    let short = id::short(&entry.session.id);
    if entry.is_not_resumable {
        return Err(Error::new(format!(
            "session {short} cannot be restored or resumed: its transcript was never kept; \
             'daybook show {short}' prints what is known of it"
        )));
    }
    let mut needed = vec![entry];
    while let Some(base) = needed.last().and_then(|fork| fork.base.as_deref()) {
        match catalog.get(base) {
            Some(base) if needed.iter().any(|known| known.session.id == base.session.id) => break,
            Some(base) => needed.push(base),
            None => {
                let base = id::short(base);
                cli::fail(format_args!("{short} is a fork of {base}, which is not in the library"));
                break;
            }
        }
    }
    let subagents =
        catalog.family(entry).into_iter().skip(1).filter(|member| member.part.is_none());
    let mut destinations = Vec::new();
    for subagent in subagents {
        destinations.extend(destinations_of(&library.source(subagent)?, false)?);
    }
    for member in needed.into_iter().rev() {
        destinations.extend(destinations_of(&library.source(member)?, true)?);
    }
    Ok(destinations)
}

fn destinations_of(source: &Source, is_essential: bool) -> Result<Vec<Destination>> {
    let (short, transcript) = (id::short(&source.id), &source.files.transcript);
    let cannot_restore = || {
        Error::new(format!(
            "session {short} cannot be put back into {}'s folder; 'daybook store cat {short}' prints it",
            source.adapter.about().id
        ))
    };
    let home = std::path::absolute(source.adapter.home().ok_or_else(cannot_restore)?)?;
    let destination = |file: &SourceFile, is_essential| -> Result<Option<Destination>> {
        let Some(path) = source.adapter.restored_path(source, file) else { return Ok(None) };
        // The names come from a library, which may be untrusted.
        let (path, name) = (home.join(path), Path::new(&file.name));
        if !is_inside(name) || !path.strip_prefix(&home).is_ok_and(is_inside) {
            return Err(Error::new(format!(
                "session {short}: '{}' would leave the agent's folder, so it is not restored",
                file.name
            )));
        }
        Ok(Some(Destination { file: file.clone(), path, is_essential }))
    };
    let mut destinations = Vec::new();
    for companion in &source.files.companions {
        destinations.extend(cli::keep_going(destination(companion, false))?.flatten());
    }
    destinations.push(destination(transcript, is_essential)?.ok_or_else(cannot_restore)?);
    Ok(destinations)
}

fn is_inside(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}

pub fn restore(entry: &CatalogEntry, destinations: &[Destination]) -> Result<Restored> {
    let (session_id, resume) = (entry.session.id.clone(), entry.record().resume);
    let mut restored = Restored { session_id, resume, ..Restored::default() };
    for destination in destinations {
        let about = |why: Error| why.about(destination.path.display());
        let list = if !destination.exists() {
            write(destination).map_err(about)?;
            &mut restored.written
        } else if has_stored_bytes(destination).map_err(about)? {
            &mut restored.present
        } else {
            &mut restored.conflicts
        };
        list.push(destination.path.to_string_lossy().into_owned());
    }
    // The agent's clean-up goes by modification time, and would delete the files that had survived.
    if !restored.written.is_empty() {
        for path in &restored.present {
            fs_err::File::open(path)?.file().set_modified(SystemTime::now())?;
        }
    }
    Ok(restored)
}

/// The file appears whole or not at all, and never replaces another.
fn write(destination: &Destination) -> Result<()> {
    let draft = Draft::new(&destination.path)?;
    io::copy(&mut destination.file.open()?, &mut draft.file())?;
    draft.commit_new(Durability::Synced).map(drop)
}

/// Whether the file that is there has the stored bytes. A log may have grown, or been compressed.
fn has_stored_bytes(destination: &Destination) -> Result<bool> {
    if !destination.path.is_file() {
        return Ok(false);
    }
    let is_log = destination.path.to_string_lossy().contains(".jsonl");
    let found = if is_log {
        SourceFile::transcript(destination.path.clone())
    } else {
        SourceFile::on_disk(String::new(), destination.path.clone())
    };
    let (mut stored, mut found) =
        (BufReader::new(destination.file.open()?), BufReader::new(found.open()?));
    loop {
        let (ours, theirs) = (stored.fill_buf()?, found.fill_buf()?);
        let count = ours.len().min(theirs.len());
        if count == 0 || ours[..count] != theirs[..count] {
            return Ok(ours.is_empty() && (is_log || theirs.is_empty()));
        }
        stored.consume(count);
        found.consume(count);
    }
}
