//! The folder of Books. No name or link may lead outside it.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use base::error::{Error, Result};
use base::files::{Draft, Durability, create_private_dir, if_exists, private_file};
use base::text;
use library::books::list_books;
use records::summary::Delivery;

use crate::timeline::{BookEntry, with_entry};

pub struct BookFolder(pub PathBuf);

impl BookFolder {
    pub fn names(&self) -> impl Iterator<Item = String> {
        list_books(&self.0).into_iter().map(|(name, _)| text::one_line(&name, usize::MAX))
    }

    pub fn create(&self, name: &str) -> Result<PathBuf> {
        let path = self.path(name)?;
        create_private_dir(&self.0)?;
        if let Some(nearest) = path.ancestors().skip(1).find(|folder| folder.exists()) {
            self.require_inside(&fs_err::canonicalize(nearest)?)?;
        }
        create_private_dir(path.parent().unwrap_or(&self.0))?;
        let mut file = match private_file().create_new(true).open(&path) {
            Err(why) if why.kind() == ErrorKind::AlreadyExists => {
                return Err(Error::new(format!("{} is there already; edit it", path.display())));
            }
            opened => opened?,
        };
        let title = path.file_stem().unwrap_or_default().display();
        write!(file, "# {title}\n\n---\n\n## Trail\n\n## Timeline\n")?;
        Ok(path)
    }

    /// The file is replaced in one step, so a full disk or a crash leaves the Book as it was.
    pub fn append(&self, name: &str, entry: &BookEntry) -> Result<Delivery> {
        let path = if_exists(fs_err::canonicalize(self.path(name)?))?.filter(|path| path.is_file());
        let path = path.ok_or_else(|| {
            Error::new(
                "there is no such Book, and only its owner starts one; see 'daybook book list'",
            )
        })?;
        self.require_inside(&path)?;
        // The lock is on the folder, so that it leaves nothing among the owner's notes.
        let folder = path.parent().unwrap_or(&self.0);
        let lock = File::open(folder)?;
        lock.lock()?;
        let Some(text) = with_entry(&fs_err::read_to_string(&path)?, entry)? else {
            return Ok(Delivery::Duplicate);
        };
        let replaced = fs_err::metadata(&path)?;
        if replaced.permissions().readonly() {
            return Err(Error::new("the Book is read-only; make it writable, and try again"));
        }
        let draft = Draft::new(&path)?;
        draft.write_all(text.as_bytes())?;
        draft.keep_permissions(&replaced)?;
        draft.commit(Durability::Synced)?;
        Ok(Delivery::Appended)
    }

    fn path(&self, name: &str) -> Result<PathBuf> {
        let stem = name.strip_suffix(".md").unwrap_or(name);
        let is_plain = |part: Component<'_>| matches!(part, Component::Normal(part) if !part.as_encoded_bytes().starts_with(b"."));
        let is_name = !stem.is_empty() && !stem.ends_with('/') && !stem.contains(char::is_control);
        if !is_name || !Path::new(stem).components().all(is_plain) {
            return Err(Error::new(
                "that is not the name of a file inside the folder of Books; see 'daybook book list'",
            ));
        }
        Ok(self.0.join(format!("{stem}.md")))
    }

    fn require_inside(&self, resolved: &Path) -> Result<()> {
        if resolved.starts_with(fs_err::canonicalize(&self.0)?) {
            return Ok(());
        }
        Err(Error::new("a link leads outside the folder of Books; move the file itself there"))
    }
}
