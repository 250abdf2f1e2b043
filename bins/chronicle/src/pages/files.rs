//! The pages under `projects/`, as files.
//!
//! Each opens with a comment that marks it as daybook's, so that no other file is ever touched:
//! `<!-- daybook KIND PATH_DIGEST INPUTS_DIGEST ... -->`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use base::files::{Draft, Durability, Lock, if_exists};
use base::id;
use library::home::Home;
use records::chronicle::PageKind;

const SESSIONS: &str = "sessions";
const HEADER_START: &str = "<!-- daybook ";
const HEADER_END: &str = "(rendered from the library; edits are lost) -->";
/// A story or an insight page lists its sessions' ids at its end. At the top, they would push the
/// charset out of the part of the file where browsers look for it.
const FOOTER_START: &str = "<!-- made from ";
/// The name of a page that is being written. A killed run leaves such a file behind.
const DRAFT_PREFIX: &str = ".daybook-unfinished-";

pub fn session(project_folder: &Path, file_stem: &str) -> PathBuf {
    project_folder.join(SESSIONS).join(format!("{file_stem}.md"))
}

pub fn story(project_folder: &Path) -> PathBuf {
    project_folder.join("story.md")
}

pub fn insight(project_folder: &Path) -> PathBuf {
    project_folder.join("insight.html")
}

/// A page that daybook wrote.
pub struct PageFile {
    pub path: PathBuf,
    pub kind: PageKind,
    /// The digest of what it was made from, which tells whether it is up to date.
    pub inputs_digest: String,
}

/// A page that is to be written.
pub struct NewPage<'a> {
    pub path: PathBuf,
    pub kind: PageKind,
    pub inputs_digest: &'a str,
    /// For a story or an insight page, the sessions that it is made from.
    pub session_ids: &'a [String],
}

/// `projects/`, locked against other writers.
pub struct PageFolder {
    root: PathBuf,
    _lock: Lock,
}

impl PageFolder {
    pub fn lock(home: &Home) -> Result<Self> {
        Ok(Self { _lock: Lock::wait(&home.pages_lock())?, root: home.projects() })
    }

    /// Every page. Drafts are removed: under the lock, they can only be left from a killed run.
    /// A folder that cannot be read is reported, and skipped.
    pub fn list(&self) -> Result<Vec<PageFile>> {
        let paths_in = |folder: &Path| -> Vec<PathBuf> {
            if !folder.is_dir() {
                return Vec::new();
            }
            let entries = fs::read_dir(folder)
                .map_err(|why| cli::fail(format_args!("cannot read {}: {why}", folder.display())));
            entries.into_iter().flatten().flatten().map(|entry| entry.path()).collect()
        };
        let mut pages = Vec::new();
        for project in paths_in(&self.root) {
            for path in paths_in(&project).into_iter().chain(paths_in(&project.join(SESSIONS))) {
                if file_name(&path).starts_with(DRAFT_PREFIX) {
                    remove_file(&path)?;
                }
                pages.extend(PageFile::read(&path));
            }
        }
        Ok(pages)
    }

    /// Removes the page's folders too once they are empty, since their names reveal a project.
    pub fn remove(&self, page: &PageFile) -> Result<()> {
        remove_file(&page.path)?;
        for folder in page.path.ancestors().skip(1).take_while(|folder| *folder != self.root) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Replaces a page atomically, with a file that only its owner can read.
    pub fn replace(
        &self,
        page: &NewPage<'_>,
        write_body: impl FnOnce(&File) -> Result<()>,
    ) -> Result<()> {
        let NewPage { path, kind, inputs_digest, session_ids } = page;
        if path.symlink_metadata().is_ok() && PageFile::read(path).is_none() {
            let path = path.display();
            return Err(Error::new(format!(
                "{path} is not daybook's; move it, to make room for a page"
            )));
        }
        let draft = Draft::with_prefix(path, DRAFT_PREFIX)?;
        let (name, path_digest) = (kind.name(), path_digest(path, depth(*kind)));
        let header = format!("{HEADER_START}{name} {path_digest} {inputs_digest} {HEADER_END}\n");
        draft.write_all(header.as_bytes())?;
        write_body(draft.file())
            .map_err(|why| why.about(format_args!("cannot write {}", path.display())))?;
        if matches!(kind, PageKind::Story | PageKind::Insight) {
            let ids = session_ids.iter().map(String::as_str).filter(|id| id::is_digest(id));
            let footer = format!("{FOOTER_START}{} -->\n", ids.collect::<Vec<_>>().join(" "));
            draft.write_all(footer.as_bytes())?;
        }
        // After a power cut, half a page would look up to date, and an empty one would look like
        // somebody else's file.
        draft.commit(Durability::Synced).map(drop)
    }
}

impl PageFile {
    /// `None` for any other file, even a copy of a page under another name.
    fn read(path: &Path) -> Option<Self> {
        if !path.symlink_metadata().ok()?.is_file() {
            return None;
        }
        let mut start = Vec::new();
        File::open(path).ok()?.take(128).read_to_end(&mut start).ok()?;
        let start = String::from_utf8_lossy(&start);
        let mut words = start.strip_prefix(HEADER_START)?.split(' ');
        let (kind, digest) = (words.next()?.parse().ok()?, words.next()?);
        let inputs_digest = words.next()?.to_owned();
        // The digest in a session's page may leave out the project's folder.
        let is_own = (2..=depth(kind)).any(|depth| digest == path_digest(path, depth));
        is_own.then(|| Self { path: path.into(), kind, inputs_digest })
    }

    /// The ids of the sessions that a story or an insight page was made from.
    pub fn session_ids(&self) -> Option<Vec<String>> {
        let page = fs::read(&self.path).ok()?;
        let page = String::from_utf8_lossy(&page);
        let words = page.rsplit_once(FOOTER_START)?.1.split(' ');
        Some(words.take_while(|word| id::is_digest(word)).map(str::to_owned).collect())
    }
}

/// How many parts a page's path has under `projects/`.
fn depth(kind: PageKind) -> usize {
    if kind == PageKind::Session { 3 } else { 2 }
}

/// A digest of the last `depth` parts of a path. It ties a header to one file name.
fn path_digest(path: &Path, depth: usize) -> String {
    let mut parts: Vec<&str> = path.ancestors().take(depth).map(file_name).collect();
    parts.reverse();
    id::short(&id::digest(parts.join("/").as_bytes())).to_owned()
}

fn remove_file(path: &Path) -> Result<()> {
    let removed = if_exists(fs::remove_file(path));
    removed.map(drop).map_err(|why| why.about(format_args!("cannot remove {}", path.display())))
}

fn file_name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
