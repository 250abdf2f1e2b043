//! The ledger: a Markdown file with one line for each session. Its owner's other lines are left
//! alone.

mod file;
mod line;

use std::cmp::Reverse;
use std::path::Path;

use base::error::Result;
use base::files::if_exists;

pub use crate::home::ledger_path as path;
pub use file::Ledger;
pub use line::{excerpt, format_line, minute, parse_line, redacted};
pub use records::hook::LedgerEntry;

/// The entries, in the file's order.
pub fn read(path: &Path) -> Result<Vec<LedgerEntry>> {
    let bytes = if_exists(fs_err::read(path))?.unwrap_or_default();
    Ok(String::from_utf8_lossy(&bytes).lines().filter_map(parse_line).collect())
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
