//! Pages on disk. Each opens with a comment that says whose it is, so no other file is ever touched.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability, if_exists};
use base::id;

use super::file_name;

pub const SESSIONS: &str = "sessions";
const OPENING: &str = "<!-- daybook ";
const WARNING: &str = "(rendered from the library; edits are lost) -->";
/// A story or an insight page ends with its sessions' ids. At the top they would push the charset down.
const SOURCES: &str = "<!-- made from ";
/// What a run that was killed leaves behind.
const UNFINISHED: &str = ".daybook-unfinished-";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Session,
    Chronicle,
    Story,
    Insight,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Session, Self::Chronicle, Self::Story, Self::Insight];

    /// How far under `projects/` it lies.
    fn depth(self) -> usize {
        if self == Self::Session { 3 } else { 2 }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Session => "session",
            Self::Chronicle => "chronicle",
            Self::Story => "story",
            Self::Insight => "insight",
        }
    }
}

/// A page that daybook wrote.
pub struct Found {
    pub path: PathBuf,
    pub kind: Kind,
    pub stamp: String,
}

impl Found {
    /// `None` for anybody else's file, even a copy of a page under another name.
    fn at(path: &Path) -> Option<Self> {
        let mut start = Vec::new();
        let file = path.symlink_metadata().ok()?.is_file().then(|| File::open(path))?.ok()?;
        file.take(128).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        let mut words = start.strip_prefix(OPENING)?.split(' ');
        let (name, seal, stamp) = (words.next()?, words.next()?, words.next()?);
        let kind = Kind::ALL.into_iter().find(|kind| kind.name() == name)?;
        // A session's page may be sealed without its project's folder.
        (2..=kind.depth()).any(|depth| seal == seal_of(path, depth)).then(|| Self {
            path: path.into(),
            kind,
            stamp: stamp.into(),
        })
    }

    /// The ids of the sessions that a story or an insight page was made from.
    pub fn sources(&self) -> Option<Vec<String>> {
        let page = std::fs::read(&self.path).ok()?;
        let page = String::from_utf8_lossy(&page);
        let ids = page.rsplit_once(SOURCES)?.1.split(' ').take_while(|word| id::is_digest(word));
        Some(ids.map(str::to_owned).collect())
    }

    /// Its folders go too once they are empty, since their names tell of a project.
    pub fn remove(&self, root: &Path) -> Result<()> {
        if_exists(fs_err::remove_file(&self.path))?;
        for folder in self.path.ancestors().skip(1).take_while(|folder| *folder != root) {
            let _ = std::fs::remove_dir(folder);
        }
        Ok(())
    }
}

/// Ties a page's comment to the last `depth` parts of its path.
fn seal_of(path: &Path, depth: usize) -> String {
    let mut place: Vec<&str> = path.ancestors().take(depth).map(file_name).collect();
    place.reverse();
    id::short(&id::digest(place.join("/").as_bytes())).to_owned()
}

/// Every page under `projects/`. The caller holds the lock, so unfinished files are nobody's.
pub fn find_all(root: &Path) -> Result<Vec<Found>> {
    let list = |folder: &Path| {
        let entries = folder.is_dir().then(|| fs_err::read_dir(folder).map_err(cli::fail).ok());
        entries.flatten().into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let mut found = Vec::new();
    for project in list(root) {
        for path in list(&project).chain(list(&project.join(SESSIONS))) {
            if file_name(&path).starts_with(UNFINISHED) {
                fs_err::remove_file(&path)?;
            }
            found.extend(Found::at(&path));
        }
    }
    Ok(found)
}

pub fn write_sources(out: &mut impl Write, session_ids: &[String]) -> Result<()> {
    let ids = session_ids.iter().filter(|id| id::is_digest(id)).map(String::as_str);
    Ok(writeln!(out, "{SOURCES}{} -->", ids.collect::<Vec<_>>().join(" "))?)
}

/// Replaces a page in one step, for its owner alone.
pub fn replace(
    path: PathBuf,
    kind: Kind,
    stamp: &str,
    body: impl FnOnce(&mut BufWriter<&File>) -> Result<()>,
) -> Result<PathBuf> {
    if path.symlink_metadata().is_ok() && Found::at(&path).is_none() {
        let path = path.display();
        return Err(Error::new(format!(
            "{path} is not daybook's; move it, to make room for a page"
        )));
    }
    let write = || -> Result<()> {
        let draft = Draft::with_prefix(&path, UNFINISHED)?;
        let mut out = BufWriter::with_capacity(64 << 10, draft.file());
        writeln!(
            out,
            "{OPENING}{} {} {stamp} {WARNING}",
            kind.name(),
            seal_of(&path, kind.depth())
        )?;
        body(&mut out)?;
        out.into_inner().map_err(|why| why.into_error())?;
        // After a power cut, half a page would still bear its stamp, and an empty one would be a stranger's.
        draft.commit(Durability::Synced).map(drop)
    };
    write().map_err(|why| why.about(format_args!("cannot write {}", path.display())))?;
    Ok(path)
}
