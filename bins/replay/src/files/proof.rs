//! Checks files against the output of `git diff` and of grep.

use base::error::Result;
use base::id::hex;
use base::paths::resolve_path;
use serde::{Deserialize, Serialize};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::checkpoint::{self, Excerpt};
use super::journal::JournalEntry;
use super::patch;
use super::text::{Text, visible};
use super::tree::{FileState, Tree};
use crate::paths::Roots;

pub const PROVEN: &str = "git diff printed its blob id";
/// Git's default. A shorter id could match by chance.
const MIN_ID_LENGTH: usize = 7;

/// Whether git's id for these bytes starts with `id`, in a repository of either hash.
fn has_blob_id(bytes: &[u8], id: &str) -> bool {
    blob_id::<Sha1>(bytes).starts_with(id) || blob_id::<Sha256>(bytes).starts_with(id)
}

pub fn blob_id<Hash: Digest>(bytes: &[u8]) -> String {
    let header = format!("blob {}\0", bytes.len());
    hex(&Hash::new().chain_update(header).chain_update(bytes).finalize())
}

/// One file's part of the output of `git diff`.
pub struct FileDiff<'a> {
    /// Relative to the top of the repository.
    pub path: &'a str,
    /// `None` for a new file.
    old_id: Option<&'a str>,
    new_id: &'a str,
    text: &'a str,
    /// Whether git converts line endings, so that a blob is not the file's own bytes.
    converts_endings: bool,
}

/// The diffs of regular files that still exist.
pub fn file_diffs(output: &str) -> impl Iterator<Item = FileDiff<'_>> {
    const START: &str = "diff --git ";
    let starts_line = |&at: &usize| at == 0 || output[..at].ends_with('\n');
    let starts: Vec<usize> =
        output.match_indices(START).map(|(at, _)| at).filter(starts_line).collect();
    let converts_endings = output.contains("will be replaced by");
    (0..starts.len()).filter_map(move |index| {
        let text = &output[starts[index]..starts.get(index + 1).copied().unwrap_or(output.len())];
        let header = || text.lines().take_while(|line| !line.starts_with("@@"));
        let field = |name: &str| header().find_map(|line| line.strip_prefix(name));
        let (old_id, new_id) = field("index ")?.split(' ').next()?.split_once("..")?;
        let id = |id: &'_ str| id.len() >= MIN_ID_LENGTH && id.bytes().any(|digit| digit != b'0');
        let is_special =
            header().any(|line| line.ends_with(" 120000") || line.ends_with(" 160000"));
        let path = field("+++ b/").or_else(|| field("+++ w/"))?.trim_end_matches('\t');
        let old_id = id(old_id).then_some(old_id);
        (id(new_id) && !is_special).then_some(FileDiff {
            path,
            old_id,
            new_id,
            text,
            converts_endings,
        })
    })
}

/// Checks a file against a diff whose new side is the working tree. The blob id decides, since the
/// agent may have cut the hunks short.
pub fn check_diff(tree: &mut Tree<'_>, path: &str, diff: &FileDiff<'_>) -> Result<()> {
    if !tree.accepts_read(path) {
        return Ok(());
    }
    let doubt = diff.converts_endings.then(|| checkpoint::ENDINGS_HIDDEN.into());
    if let Some(known) = tree.bytes(path)? {
        if has_blob_id(&known, diff.new_id) {
            tree.confirm(path, PROVEN.into(), doubt);
            return Ok(());
        }
        if has_blob_id(visible(&Text::decode(&known).body).as_bytes(), diff.new_id) {
            return Ok(());
        }
    }
    let Some(bytes) = repaired(tree, path, diff)? else {
        tree.warn(path, &"a later git diff shows another text".into());
        return Ok(());
    };
    tree.healed += usize::from(matches!(tree.state(path), Some(FileState::Whole(_))));
    // Unlike a read, a diff shows that the working tree had changed.
    tree.write(path, &bytes, PROVEN.into(), doubt)
}

/// The bytes that have the diff's new id, if they can be made from a known text.
fn repaired(tree: &mut Tree<'_>, path: &str, diff: &FileDiff<'_>) -> Result<Option<Vec<u8>>> {
    let patched = |old: &[u8]| {
        let changed = patch::apply_diff(std::str::from_utf8(old).ok()?, diff.text)?;
        Some(changed.body.into_bytes()).filter(|bytes| has_blob_id(bytes, diff.new_id))
    };
    let Some(old_id) = diff.old_id else { return Ok(patched(b"")) };
    let entries = tree.journal.get(path).into_iter().flatten().rev();
    let known = entries.filter_map(JournalEntry::whole_text);
    for blob in known.chain(tree.base_texts.get(path).copied()).collect::<Vec<_>>() {
        let bytes = tree.spool.get(blob)?;
        if has_blob_id(&bytes, diff.new_id) {
            return Ok(Some(bytes));
        }
        if has_blob_id(&bytes, old_id)
            && let Some(patched) = patched(&bytes)
        {
            tree.observe(path, FileState::Whole(blob), PROVEN.into(), None);
            return Ok(Some(patched));
        }
    }
    // The text from before the diff is unknown, but the hunks may cover all that has changed.
    let Some(Text { mut body, .. }) = tree.text(path)? else { return Ok(None) };
    for hunk in patch::hunks(diff.text) {
        let text = hunk.new.concat();
        let excerpt =
            Excerpt { at: hunk.new_at, text: &text, is_last: hunk.is_last(), total: None };
        body = checkpoint::with_excerpt(&body, &excerpt).unwrap_or(body);
    }
    Ok(has_blob_id(body.as_bytes(), diff.new_id).then(|| body.into_bytes()))
}

/// The output of a search that numbers its lines.
#[derive(Debug, Serialize, Deserialize)]
pub struct Matches {
    pub cwd: Option<String>,
    /// What was searched. If it is one file, the lines do not name it.
    pub file: Option<String>,
    pub output: String,
}

/// Warns of each file that lacks a line where a search found it.
pub fn check_matches(tree: &mut Tree<'_>, roots: &Roots, matches: &Matches) -> Result<()> {
    let only_file = matches.file.as_deref().and_then(|file| roots.file(file));
    let only_file = only_file.filter(|file| tree.exists(file));
    let found = matches.output.lines().filter_map(|line| {
        let (path, rest) = match &only_file {
            Some(file) => (file.clone(), line),
            None => {
                let (path, rest) = line.split_once(':')?;
                (roots.file(&resolve_path(matches.cwd.as_deref(), path))?, rest)
            }
        };
        let (number, text) = rest.split_once(':')?;
        let is_shortened = text.contains("mitted") || text.contains("truncated");
        let index = number.parse::<usize>().ok().filter(|_| !is_shortened)?.checked_sub(1)?;
        Some((path, index, text.trim().trim_end_matches("...")))
    });
    for run in found.collect::<Vec<_>>().chunk_by(|one, next| one.0 == next.0) {
        let path = &run[0].0;
        let Some(known) = tree.text(path)? else { continue };
        let lines: Vec<&str> = known.body.lines().collect();
        let is_there = |(_, index, text): &(String, usize, &str)| {
            lines.get(*index).is_some_and(|line| line.contains(text))
        };
        if tree.accepts_read(path) && !run.iter().all(is_there) {
            tree.warn(path, &"a later grep shows another text".into());
        }
    }
    Ok(())
}
