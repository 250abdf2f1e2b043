//! Where each stored file belongs in its agent's folder, and what is there now.

use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};

use agents::extract::Source;
use agents::source::SourceFile;
use base::error::{Error, Result};
use base::id;
use library::{Catalog, CatalogEntry, Library};

/// A stored file, and where in the agent's home it belongs.
pub struct Destination {
    pub file: SourceFile,
    pub path: PathBuf,
    /// Whether the agent needs it in order to resume.
    pub is_essential: bool,
    /// For a transcript that is joined from several versions, the last of them.
    last_version: Option<SourceFile>,
}

/// How the file that is there compares with the stored one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Absent,
    /// It is the same, or a log that has grown or was compressed since.
    Whole,
    /// It is the start of the stored log, up to this offset.
    Start(u64),
    /// It is the end of the stored log: the turns since the agent's clean-up deleted the file.
    End,
    Different,
}

impl Destination {
    pub fn presence(&self) -> Result<Presence> {
        let presence = compare(&self.file, &self.path)?;
        match &self.last_version {
            Some(last) if presence == Presence::Different && ends_with(last, &self.path)? => {
                Ok(Presence::End)
            }
            _ => Ok(presence),
        }
    }
}

/// Whether the file is the last version and no more.
fn ends_with(last_version: &SourceFile, path: &Path) -> Result<bool> {
    let length = std::io::copy(&mut last_version.open()?, &mut std::io::sink())?;
    Ok(compare(last_version, path)? == Presence::Whole && fs_err::metadata(path)?.len() == length)
}

pub fn compare(stored: &SourceFile, path: &Path) -> Result<Presence> {
    if !path.is_file() {
        return Ok(if path.symlink_metadata().is_ok() {
            Presence::Different
        } else {
            Presence::Absent
        });
    }
    let is_log = path.to_string_lossy().contains(".jsonl");
    let found = if is_log {
        SourceFile::transcript(path.to_owned())
    } else {
        SourceFile::on_disk(String::new(), path.to_owned())
    };
    let (mut stored, mut found) = (BufReader::new(stored.open()?), BufReader::new(found.open()?));
    let mut same = 0;
    loop {
        let (ours, theirs) = (stored.fill_buf()?, found.fill_buf()?);
        let count = ours.len().min(theirs.len());
        if ours.is_empty() && (is_log || theirs.is_empty()) {
            return Ok(Presence::Whole);
        }
        // The size shows that it is not compressed, so that it can be appended to.
        if theirs.is_empty() && is_log && fs_err::metadata(path)?.len() == same {
            return Ok(Presence::Start(same));
        }
        if count == 0 || ours[..count] != theirs[..count] {
            return Ok(Presence::Different);
        }
        stored.consume(count);
        found.consume(count);
        same += count as u64;
    }
}

/// The files of a session, of its subagents and of the sessions that it is a fork of.
/// Its own transcript is last, so a session that the agent can see is complete.
pub fn destinations(
    library: &Library,
    catalog: &Catalog,
    entry: &CatalogEntry,
) -> Result<Vec<Destination>> {
    let short = id::short(&entry.session.id);
    if entry.has_unread_talk {
        return Err(Error::new(format!(
            "session {short} is not restored: no message could be read in it, so it may be \
             another agent's; 'daybook store cat {short}' prints its bytes"
        )));
    }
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
        destinations
            .extend(cli::keep_going(of_session(library, subagent, false))?.into_iter().flatten());
    }
    for member in needed.into_iter().rev() {
        destinations.extend(of_session(library, member, true)?);
    }
    Ok(destinations)
}

fn of_session(
    library: &Library,
    entry: &CatalogEntry,
    is_essential: bool,
) -> Result<Vec<Destination>> {
    let mut source = library.source(entry)?;
    let mut transcript = of_transcript(&source)?;
    if !transcript.path.exists() {
        // Another machine may keep the project elsewhere, while the agent here has an earlier state.
        for path in library.transcript_paths(entry)? {
            let mut moved = source.clone();
            moved.files.transcript.path = path.into();
            if let Ok(there) = of_transcript(&moved)
                && matches!(there.presence(), Ok(Presence::Start(_) | Presence::Whole))
            {
                (source, transcript) = (moved, there);
                break;
            }
        }
    }
    let mut destinations = Vec::new();
    for companion in &source.files.companions {
        destinations.extend(cli::keep_going(of_file(&source, companion))?.flatten());
    }
    if entry.standing.is_appended_whole() {
        transcript.last_version = Some(library.files_of(&entry.unjoined())?.transcript);
    }
    destinations.push(Destination { is_essential, ..transcript });
    Ok(destinations)
}

fn of_transcript(source: &Source) -> Result<Destination> {
    of_file(source, &source.files.transcript)?.ok_or_else(|| {
        let short = id::short(&source.id);
        Error::new(format!(
            "session {short} cannot be put back into {}'s folder; 'daybook store cat {short}' prints it",
            source.adapter.about().id
        ))
    })
}

/// `None` if the file is not put back.
fn of_file(source: &Source, file: &SourceFile) -> Result<Option<Destination>> {
    let home = source.adapter.chosen_folder().or_else(|| source.adapter.home());
    let Some((home, path)) = home.zip(source.adapter.restored_path(source, file)) else {
        return Ok(None);
    };
    let home = std::path::absolute(home)?;
    // The names come from a library, which may be untrusted.
    let (path, name) = (home.join(path), Path::new(&file.name));
    if !is_inside(name) || !path.strip_prefix(&home).is_ok_and(is_inside) {
        return Err(Error::new(format!(
            "session {}: '{}' would leave the agent's folder, so it is not restored",
            id::short(&source.id),
            file.name
        )));
    }
    Ok(Some(Destination { file: file.clone(), path, is_essential: false, last_version: None }))
}

fn is_inside(path: &Path) -> bool {
    path.file_name().is_some() && path.components().all(|part| matches!(part, Component::Normal(_)))
}
