//! The ledger: a Markdown file with one line for each session, among any lines of its owner's.

mod file;
mod line;

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use base::error::{Error, Result};
use base::files::if_exists;
use base::paths::{env_path, user_home};

pub use file::Ledger;
pub use line::{LedgerEntry, excerpt, minute};

/// `$DAYBOOK_LEDGER`, else `~/agent-sessions.md`.
pub fn path() -> Result<PathBuf> {
    let path = env_path("DAYBOOK_LEDGER").or_else(|| Some(user_home()?.join("agent-sessions.md")));
    let path = path.ok_or_else(|| Error::new("HOME is not set; name a file in DAYBOOK_LEDGER"))?;
    Ok(std::path::absolute(path)?)
}

/// The entries, in the file's order.
pub fn read(path: &Path) -> Result<Vec<LedgerEntry>> {
    let bytes = if_exists(fs_err::read(path))?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().filter_map(LedgerEntry::parse).collect())
}

/// The entries that hold every word, in any case, newest first.
pub fn find(mut entries: Vec<LedgerEntry>, words: &[String]) -> Vec<LedgerEntry> {
    let words = words.join(" ").to_lowercase();
    entries.retain(|entry| {
        let LedgerEntry { time, agent, cwd, branch, prompt, latest, external_id, .. } = entry;
        let fields =
            [time, agent, cwd, prompt, external_id].into_iter().chain(branch).chain(latest);
        let text = fields.map(String::as_str).collect::<Vec<_>>().join("\n").to_lowercase();
        words.split_whitespace().all(|word| text.contains(word))
    });
    entries.reverse();
    entries.sort_by_cached_key(|entry| Reverse(entry.time.clone()));
    entries
}
