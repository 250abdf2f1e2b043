//! Compares a file in the tree with a recorded read or backup of it, and corrects ("heals") it
//! where they differ.

use super::fragments::Fragments;
use super::text::{Text, visible};
use super::tree::{FileState, Reason, TrackedFile, Tree};
use super::{StepResult, Stop, Strictness};

pub const ENDINGS_HIDDEN: &str = "the log shows its whole text, but not its line endings";
const BLANK_LINES_HIDDEN: &str =
    "known from the output of cat, which may hide blank lines at its ends";

/// Halts the replay if the strictness is at least `from`.
pub fn halt_if_strict(tree: &Tree<'_>, path: &str, from: Strictness, how: &str) -> StepResult<()> {
    if tree.strictness >= from { Err(Stop::Halt(format!("{path} {how}"))) } else { Ok(()) }
}

/// Counts a file that differs from what was read, or halts. The first read of a file is not a
/// mismatch.
fn record_mismatch(tree: &mut Tree<'_>, path: &str, from: Strictness) -> StepResult<()> {
    let is_known = matches!(tree.state(path), Some(FileState::Whole(_) | FileState::Deleted));
    if is_known && tree.accepts_read(path) {
        halt_if_strict(tree, path, from, "differs from what the log shows at this point")?;
        tree.healed += 1;
    }
    Ok(())
}

/// Checks a file against its exact bytes.
pub fn check_bytes(tree: &mut Tree<'_>, path: &str, bytes: &[u8]) -> StepResult<()> {
    let state = match (tree.bytes(path)?, tree.state(path)) {
        (Some(known), Some(state)) if known == bytes => state.clone(),
        _ => {
            record_mismatch(tree, path, Strictness::Everything)?;
            FileState::Whole(tree.spool.put(bytes)?)
        }
    };
    tree.observe(path, state, "the log holds a copy of its bytes".into(), None);
    Ok(())
}

/// Checks a file against its whole text, which may lack the original line endings and byte order
/// mark.
pub fn check_text(tree: &mut Tree<'_>, path: &str, seen: &str) -> StepResult<()> {
    let known = tree.text(path)?;
    if known.as_ref().is_some_and(|known| visible(&known.body) == visible(seen)) {
        confirm_text(tree, path, ENDINGS_HIDDEN);
        return Ok(());
    }
    record_mismatch(tree, path, Strictness::Reads)?;
    heal(tree, path, known, seen, ENDINGS_HIDDEN.into())
}

/// The text matches, so only what the read hides remains in doubt.
fn confirm_text(tree: &mut Tree<'_>, path: &str, hidden: &str) {
    if let Some(tracked) = tree.files.get(path) {
        tree.confirm(path, tracked.source.clone(), tracked.doubt.is_some().then(|| hidden.into()));
    }
}

/// Checks a file against the output of `cat`, which the agent may have trimmed.
pub fn check_cat_output(tree: &mut Tree<'_>, path: &str, output: &str) -> StepResult<()> {
    let known = tree.text(path)?;
    let is_same = |known: &Text| visible(&known.body).trim() == visible(output).trim();
    let notes = ["truncated", "omitted", "<persisted-output>", "\u{fffd}", "cwd was reset"];
    let is_placeholder = output.starts_with('(') && output.trim_end().ends_with("output)");
    let is_whole =
        !is_placeholder && !output.is_empty() && !notes.iter().any(|note| output.contains(note));
    if known.as_ref().is_some_and(is_same) {
        confirm_text(tree, path, BLANK_LINES_HIDDEN);
        return Ok(());
    }
    if !is_whole {
        return check_exists(tree, path);
    }
    record_mismatch(tree, path, Strictness::Reads)?;
    let newline = if output.ends_with('\n') { "" } else { "\n" };
    heal(tree, path, known, &format!("{output}{newline}"), BLANK_LINES_HIDDEN.into())
}

fn heal(
    tree: &mut Tree<'_>,
    path: &str,
    old: Option<Text>,
    seen: &str,
    why: Reason,
) -> StepResult<()> {
    let state =
        FileState::Whole(tree.spool.put(&old.unwrap_or_default().with_same_format(seen).encode())?);
    tree.observe(path, state, why.clone(), Some(why));
    Ok(())
}

/// Some lines of a file.
pub struct Excerpt<'a> {
    /// The index of the first line, from 0.
    pub at: usize,
    pub text: &'a str,
    pub is_last: bool,
    /// The file's line count. Some tools count an empty line after the last newline.
    pub total: Option<usize>,
}

impl Excerpt<'_> {
    fn fits_line_count(&self, lines: usize) -> bool {
        self.total.is_none_or(|total| total == lines || total == lines + 1)
    }
}

pub fn check_excerpt(tree: &mut Tree<'_>, path: &str, excerpt: &Excerpt<'_>) -> StepResult<()> {
    if let Some(known) = tree.text(path)? {
        return check_whole_text(tree, path, known, excerpt);
    }
    let seen = visible(excerpt.text);
    let mut fragments = tree.fragments(path)?;
    fragments.add(excerpt.at, &seen, excerpt.is_last);
    if let Some(whole) = fragments.whole() {
        return heal(tree, path, None, &whole, "put together from reads of its parts".into());
    }
    let source = match tree.files.get(path) {
        Some(tracked) if matches!(tracked.state, FileState::Partial(_)) => tracked.source.clone(),
        _ => "only parts of it were read".into(),
    };
    let state = tree.partial(&fragments)?;
    tree.observe(path, state, source, None);
    Ok(())
}

/// A whole text is never given up for a few lines. They correct it if their place in it is clear.
fn check_whole_text(
    tree: &mut Tree<'_>,
    path: &str,
    known: Text,
    excerpt: &Excerpt<'_>,
) -> StepResult<()> {
    let (body, seen) = (visible(&known.body), visible(excerpt.text));
    let lines: Vec<&str> = body.lines().collect();
    let is_there =
        seen.lines().zip(excerpt.at..).all(|(line, at)| line == *lines.get(at).unwrap_or(&""));
    if is_there && excerpt.fits_line_count(lines.len()) {
        return Ok(());
    }
    record_mismatch(tree, path, Strictness::Reads)?;
    let later_reads = tree.files.get(path).and_then(|tracked| tracked.later_reads);
    let mut fragments: Fragments =
        later_reads.map(|blob| tree.spool.load(blob)).transpose()?.unwrap_or_default();
    fragments.add(excerpt.at, &seen, excerpt.is_last);
    if let Some(whole) = fragments.whole() {
        return heal(
            tree,
            path,
            Some(known),
            &whole,
            "put together from reads of its parts".into(),
        );
    }
    if let Some(corrected) = with_excerpt(&body, excerpt) {
        let why = "it has an unrecorded change, and was corrected from a partial read";
        heal(tree, path, Some(known), &corrected, why.into())?;
    }
    tree.warn(path, &"it has an unrecorded change, and only part of it was read afterwards".into());
    let later_reads = tree.spool.save(&fragments)?;
    if let Some(tracked) = tree.files.get_mut(path) {
        tracked.later_reads = Some(later_reads);
    }
    Ok(())
}

/// A text with some lines that were seen later. `None` if it is not clear which lines they replace.
pub fn with_excerpt(body: &str, excerpt: &Excerpt<'_>) -> Option<String> {
    let seen = visible(excerpt.text);
    let (lines, seen): (Vec<_>, Vec<_>) = (body.lines().collect(), seen.lines().collect());
    let corrected = spliced(&lines, &seen, excerpt).or_else(|| overlaid(&lines, &seen, excerpt))?;
    Some(corrected.into_iter().flat_map(|line| [line, "\n"]).collect())
}

/// The lines, with those that were read in their places. The file must have kept its length, and the
/// lines must not merely have moved.
fn overlaid<'a>(
    lines: &[&'a str],
    seen: &[&'a str],
    excerpt: &Excerpt<'_>,
) -> Option<Vec<&'a str>> {
    let old = lines.get(excerpt.at..excerpt.at + seen.len()).filter(|old| !old.is_empty())?;
    let kept = old.iter().zip(seen).filter(|(old, new)| old == new).count();
    let has_moved = lines.windows(seen.len()).any(|window| window == seen);
    let is_in_place = excerpt.fits_line_count(lines.len())
        && !has_moved
        && (seen.len() <= 2 || 2 * kept >= seen.len());
    is_in_place.then(|| [&lines[..excerpt.at], seen, &lines[excerpt.at + seen.len()..]].concat())
}

/// The file with the lines that were read spliced in. `None` unless both of their ends match the
/// file, which shows that they cover the whole change.
fn spliced<'a>(lines: &[&'a str], seen: &[&'a str], excerpt: &Excerpt<'_>) -> Option<Vec<&'a str>> {
    const ANCHOR_LINES: usize = 3;
    let anchor = if excerpt.at == 0 && excerpt.is_last { 0 } else { ANCHOR_LINES };
    let (head, tail) = (seen.get(..anchor)?, seen.get(seen.len() - anchor..)?);
    let (before, rest) = lines.split_at_checked(excerpt.at)?;
    if excerpt.at > 0 && !rest.starts_with(head) {
        return None;
    }
    let ends = (0..=rest.len()).filter(|&end| {
        if excerpt.is_last { end == rest.len() } else { rest[..end].ends_with(tail) }
    });
    let ends = ends.filter(|end| excerpt.fits_line_count(lines.len() - end + seen.len()));
    let end = ends.min_by_key(|end| end.abs_diff(seen.len()))?;
    Some([before, seen, &rest[end..]].concat())
}

/// Records that a file exists, with nothing known of its text.
pub fn check_exists(tree: &mut Tree<'_>, path: &str) -> StepResult<()> {
    if !tree.exists(path) && !tree.is_folder(path) {
        record_mismatch(tree, path, Strictness::Reads)?;
        tree.observe(
            path,
            FileState::Missing,
            "it was read, but the log lacks its text".into(),
            None,
        );
    }
    Ok(())
}

pub fn check_absent(tree: &mut Tree<'_>, path: &str) -> StepResult<()> {
    /// When this many files vanish with no recorded command, it is taken to be the loss that is
    /// being recovered from, and the files are kept.
    const MIN_FILES_IN_A_LOSS: usize = 3;
    let tracked =
        tree.files.get(path).filter(|tracked| tree.exists(path) && !tracked.survived_wipe);
    let Some(tracked) = tracked.filter(|_| !tree.keeps_text(path)).cloned() else { return Ok(()) };
    record_mismatch(tree, path, Strictness::Everything)?;
    tree.vanished.push((path.to_owned(), tracked));
    tree.observe(path, FileState::Deleted, "a backup shows that it no longer existed".into(), None);
    if tree.vanished.len() >= MIN_FILES_IN_A_LOSS {
        for (path, tracked) in tree.vanished.clone() {
            let doubt = Some("it later went missing with other files, and was kept".into());
            tree.files.insert(path, TrackedFile { doubt, survived_wipe: true, ..tracked });
        }
    }
    Ok(())
}
