//! The folders in `fixtures/homes`, each what one adapter finds under HOME.

use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;

use crate::{World, checkout};

/// Where desktop applications keep their files. A fixture calls it `CONFIG`.
pub const CONFIG: &str =
    if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };

/// The adapters that have such a folder.
pub fn homes() -> Vec<String> {
    let folders = fs::read_dir(checkout().join("tests/fixtures/homes")).expect("the fixtures");
    folders.flatten().map(|folder| folder.file_name().to_string_lossy().into_owned()).collect()
}

impl World {
    /// Copies an adapter's folder into HOME. `NAME.sql` becomes the database `NAME`.
    pub fn install(&self, adapter: &str) {
        let home = checkout().join("tests/fixtures/homes").join(adapter);
        for file in files_under(&home) {
            let name = file.strip_prefix(&home).expect("a path inside").to_string_lossy();
            let (name, text) =
                (name.replace("CONFIG", CONFIG), fs::read_to_string(&file).expect("text"));
            match name.strip_suffix(".sql") {
                Some(database) => {
                    self.write(database, "");
                    self.database(database).execute_batch(&text).expect("a database");
                }
                None => drop(self.write(&name, text)),
            }
        }
    }

    pub fn database(&self, relative: &str) -> Connection {
        Connection::open(self.path(relative)).expect("a database")
    }
}

pub fn files_under(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).expect("a folder").flatten().map(|entry| entry.path());
    let mut files: Vec<_> = paths
        .flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] })
        .collect();
    files.sort();
    files
}
