//! The ledger: a Markdown file with one line for each session, among any lines of its owner's.

mod file;
mod line;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

pub use file::Ledger;
pub use line::{Entry, excerpt, minute};

use crate::error::{Error, Result};
use crate::home::{env_path, if_exists, user_home};

/// `$DAYBOOK_LEDGER`, else `~/agent-sessions.md`.
pub fn path() -> Result<PathBuf> {
    let path = env_path("DAYBOOK_LEDGER").or_else(|| Some(user_home()?.join("agent-sessions.md")));
    let path = path.ok_or_else(|| Error::new("HOME is not set; name a file in DAYBOOK_LEDGER"))?;
    Ok(std::path::absolute(path)?)
}

/// The entries, in the file's order.
pub fn read(path: &Path) -> Result<Vec<Entry>> {
    let bytes = if_exists(fs_err::read(path))?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().filter_map(Entry::parse).collect())
}

/// The entries that hold every word, in any case, newest first.
pub fn find(mut entries: Vec<Entry>, words: &[String]) -> Vec<Entry> {
    let words = words.join(" ").to_lowercase();
    entries.retain(|entry| {
        let Entry { time, agent, cwd, branch, prompt, latest, external_id, .. } = entry;
        let fields =
            [time, agent, cwd, prompt, external_id].into_iter().chain(branch).chain(latest);
        let text = fields.map(String::as_str).collect::<Vec<_>>().join("\n").to_lowercase();
        words.split_whitespace().all(|word| text.contains(word))
    });
    entries.reverse();
    entries.sort_by_cached_key(|entry| Reverse(entry.time.clone()));
    entries
}
