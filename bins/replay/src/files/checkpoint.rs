//! Comparing a file with what was seen of it, and healing it where they differ.

use super::text::{Text, visible};
use super::tree::{Entry, Reason, State, Tree};
use super::{Flow, Stop, Strictness};

pub const ENDINGS_HIDDEN: &str = "the log shows its whole text, but not its line endings";
const EDGES_HIDDEN: &str = "known from the output of cat, which may hide blank lines at its ends";

/// Halts if a disagreement is not allowed at this strictness.
pub fn disagree(tree: &Tree<'_>, path: &str, from: Strictness, how: &str) -> Flow<()> {
    if tree.strictness >= from { Err(Stop::Halt(format!("{path} {how}"))) } else { Ok(()) }
}

/// Deals with a file that is not as it was seen. A first sight of it is no disagreement.
fn drifted(tree: &mut Tree<'_>, path: &str, from: Strictness) -> Flow<()> {
    if matches!(tree.state(path), Some(State::Whole(_) | State::Deleted)) {
        disagree(tree, path, from, "is not as the log saw it at this point")?;
        tree.healed += 1;
    }
    Ok(())
}

/// The file's very bytes.
pub fn bytes(tree: &mut Tree<'_>, path: &str, bytes: &[u8]) -> Flow<()> {
    let state = match (tree.bytes(path)?, tree.state(path)) {
        (Some(known), Some(state)) if known == bytes => state.clone(),
        _ => {
            drifted(tree, path, Strictness::Everything)?;
            State::Whole(tree.spool.put(bytes)?)
        }
    };
    tree.observe(path, state, "the log holds a copy of its bytes".into(), None);
    Ok(())
}

/// The whole text, with line endings and a byte order mark possibly hidden.
pub fn whole(tree: &mut Tree<'_>, path: &str, seen: &str) -> Flow<()> {
    let known = tree.text(path)?;
    if known.as_ref().is_some_and(|known| visible(&known.body) == visible(seen)) {
        // Whatever was in doubt has not changed the text, but may have changed what is hidden.
        if let Some(doubt) = tree.files.get_mut(path).and_then(|entry| entry.doubt.as_mut()) {
            *doubt = ENDINGS_HIDDEN.into();
        }
        return Ok(());
    }
    drifted(tree, path, Strictness::Reads)?;
    heal(tree, path, known, seen, ENDINGS_HIDDEN.into())
}

/// The output of `cat`, which an agent may have trimmed.
pub fn printed(tree: &mut Tree<'_>, path: &str, output: &str) -> Flow<()> {
    let known = tree.text(path)?;
    let is_same = |known: &Text| visible(&known.body).trim() == visible(output).trim();
    let notes = ["truncated", "omitted", "<persisted-output>", "\u{fffd}", "cwd was reset"];
    let is_remark = output.starts_with('(') && output.trim_end().ends_with("output)");
    let is_whole = !is_remark && !output.is_empty() && !notes.iter().any(|it| output.contains(it));
    if known.as_ref().is_some_and(is_same) {
        return Ok(());
    }
    if !is_whole {
        return exists(tree, path);
    }
    drifted(tree, path, Strictness::Reads)?;
    let newline = if output.ends_with('\n') { "" } else { "\n" };
    heal(tree, path, known, &format!("{output}{newline}"), EDGES_HIDDEN.into())
}

fn heal(tree: &mut Tree<'_>, path: &str, old: Option<Text>, seen: &str, why: Reason) -> Flow<()> {
    let state = State::Whole(tree.spool.put(&old.unwrap_or_default().restyle(seen).encode())?);
    tree.observe(path, state, why.clone(), Some(why));
    Ok(())
}

/// Some lines of a file.
pub struct Part<'a> {
    /// From 0.
    pub at: usize,
    pub text: &'a str,
    pub is_last: bool,
    /// The file's lines, which may count an empty one after the last newline.
    pub total: Option<usize>,
}

impl Part<'_> {
    fn allows(&self, lines: usize) -> bool {
        self.total.is_none_or(|total| total == lines || total == lines + 1)
    }
}

pub fn part(tree: &mut Tree<'_>, path: &str, part: &Part<'_>) -> Flow<()> {
    let seen = visible(part.text);
    if let Some(known) = tree.text(path)? {
        let body = visible(&known.body);
        let (lines, seen): (Vec<_>, Vec<_>) = (body.lines().collect(), seen.lines().collect());
        let is_there =
            seen.iter().zip(part.at..).all(|(it, at)| *it == *lines.get(at).unwrap_or(&""));
        if is_there && part.allows(lines.len()) {
            return Ok(());
        }
        drifted(tree, path, Strictness::Reads)?;
        if let Some(mended) = spliced(&lines, &seen, part) {
            let why = "it changed unseen, and was mended from a read of part of it";
            return heal(tree, path, Some(known), &mended, why.into());
        }
    }
    let mut pieces = tree.pieces(path)?;
    pieces.add(part.at, &seen, part.is_last);
    if let Some(whole) = pieces.whole() {
        return heal(tree, path, None, &whole, "put together from reads of its parts".into());
    }
    let source = match tree.files.get(path) {
        Some(entry) if matches!(entry.state, State::Partial(_)) => entry.source.clone(),
        Some(entry) if matches!(entry.state, State::Whole(_)) => {
            "it changed unseen, and only part of it was read afterwards".into()
        }
        _ => "only parts of it were read".into(),
    };
    let state = tree.partial(&pieces)?;
    tree.observe(path, state, source, None);
    Ok(())
}

/// The file with the lines that were seen, if they hold the whole change: both their ends fit.
fn spliced(lines: &[&str], seen: &[&str], part: &Part<'_>) -> Option<String> {
    const ANCHOR: usize = 3;
    let (head, tail) = (seen.get(..ANCHOR)?, seen.get(seen.len() - ANCHOR..)?);
    let (before, rest) = lines.split_at_checked(part.at)?;
    if part.at > 0 && !rest.starts_with(head) {
        return None;
    }
    let ends = (0..=rest.len()).filter(|&end| match part.is_last {
        true => end == rest.len(),
        false => rest[..end].ends_with(tail),
    });
    let ends = ends.filter(|end| part.allows(lines.len() - end + seen.len()));
    let end = ends.min_by_key(|end| end.abs_diff(seen.len()))?;
    Some([before, seen, &rest[end..]].concat().into_iter().flat_map(|line| [line, "\n"]).collect())
}

/// The file is there, and that is all.
pub fn exists(tree: &mut Tree<'_>, path: &str) -> Flow<()> {
    if !tree.exists(path) && !tree.is_folder(path) {
        drifted(tree, path, Strictness::Reads)?;
        tree.observe(path, State::Missing, "it was read, but the log lacks its text".into(), None);
    }
    Ok(())
}

pub fn absent(tree: &mut Tree<'_>, path: &str) -> Flow<()> {
    /// So many files gone at once, by no recorded command, are the loss that is being recovered from.
    const LOSS: usize = 3;
    let entry = tree.files.get(path).filter(|entry| tree.exists(path) && !entry.is_rescued);
    let Some(entry) = entry.cloned() else { return Ok(()) };
    drifted(tree, path, Strictness::Everything)?;
    tree.vanished.push((path.to_owned(), entry));
    tree.observe(path, State::Deleted, "a backup found it gone".into(), None);
    if tree.vanished.len() >= LOSS {
        for (path, entry) in tree.vanished.clone() {
            let doubt = Some("it was later found gone, with others, and was kept".into());
            tree.files.insert(path, Entry { doubt, is_rescued: true, ..entry });
        }
    }
    Ok(())
}
