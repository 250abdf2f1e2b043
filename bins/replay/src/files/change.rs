//! Applies a `file.change` event to the tree.

use records::event::{FileChange, FileOp};

use super::checkpoint::{self, ENDINGS_HIDDEN, Excerpt, halt_if_strict};
use super::journal::Happening;
use super::text::{self, Changed, Encoding, Endings, Text};
use super::tree::{FileState, Reason, Tree, Warning, WarningKind};
use super::{StepResult, Strictness, patch};
use crate::paths::Roots;
use crate::reconcile::guard::Touch;
use crate::reconcile::holds;

const FULLY_RECORDED: &str = "the log holds all that was written to it";

pub fn apply(tree: &mut Tree<'_>, roots: &Roots, change: &FileChange) -> StepResult<()> {
    let to = change.to.as_deref().and_then(|to| roots.file(to));
    let Some(path) = roots.file(&change.path) else {
        if let Some(to) = to {
            tree.change(&to, FileState::Missing, "moved in from outside the project".into(), None);
        }
        return Ok(());
    };
    if !matches!(change.op, FileOp::Move | FileOp::Delete) && !tree.allows(Touch::Change, &path) {
        return Ok(());
    }
    if change.created {
        tree.record(&path, Happening::Created);
    }
    let is_first = !tree.files.contains_key(&path);
    if !change.created
        && let Some(before) = &change.before
    {
        checkpoint::check_text(tree, &path, &before.text())?;
    }
    match change.op {
        FileOp::Write => write(tree, &path, change)?,
        FileOp::Edit | FileOp::Patch => edit(tree, &path, change)?,
        FileOp::Move => rename(tree, &path, to.as_deref()),
        FileOp::Delete => {
            tree.change(&path, FileState::Deleted, "a session deleted it".into(), None)
        }
        _ => check_read(tree, &path, change)?,
    }
    if change.uncertain {
        tree.mark_uncertain(
            &path,
            &"it was changed in a way that the log does not fully show".into(),
        );
    }
    if let Some(tracked) = tree.files.get_mut(&path) {
        tracked.is_preexisting |= is_first && change.op != FileOp::Write;
    }
    Ok(())
}

fn check_read(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> StepResult<()> {
    if let Some(bytes) = change.hex.as_deref().and_then(from_hex) {
        return checkpoint::check_bytes(tree, path, &bytes);
    }
    let number = |number: u64| u32::try_from(number).ok().map(|number| number as usize);
    match (change.content.as_ref().map(|content| content.text()), change.start_line.map(number)) {
        _ if change.absent => checkpoint::check_absent(tree, path),
        (None, _) | (_, Some(None)) => checkpoint::check_exists(tree, path),
        (Some(text), None) if change.exact => checkpoint::check_bytes(tree, path, text.as_bytes()),
        (Some(text), None) => checkpoint::check_text(tree, path, &text),
        (Some(text), Some(Some(start))) => {
            let (at, total) = (start.saturating_sub(1), change.total_lines.and_then(number));
            let is_last = change.at_end || total == Some(at + text.lines().count());
            checkpoint::check_excerpt(tree, path, &Excerpt { at, text: &text, is_last, total })
        }
    }
}

fn from_hex(hex: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn write(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> StepResult<()> {
    let Some(content) = change.content.as_ref().map(|content| content.text()) else {
        return Ok(tree.mark_outdated(path, "it was written, but the log lacks the text".into())?);
    };
    let (mut bytes, mut is_exact) = (content.as_bytes().to_vec(), change.exact);
    if change.keeps_endings {
        let old = tree.text(path)?;
        is_exact = tree.doubt_of(path).is_none()
            && old.as_ref().is_some_and(Text::is_plain)
            && !content.contains('\r');
        let recorded = change.before.iter().chain(&change.diff);
        let had_crlf = recorded.into_iter().any(|text| text.text().contains("\r\n"));
        let content = if had_crlf { text::with_crlf(&content).into() } else { content };
        bytes = old.unwrap_or_default().with_same_format(&content).encode();
    }
    let doubt = (!is_exact).then(|| ENDINGS_HIDDEN.into());
    Ok(tree.write(path, &bytes, FULLY_RECORDED.into(), doubt)?)
}

/// A text after an edit or a patch. `None` if the change does not fit it.
pub fn applied(body: &str, change: &FileChange) -> Option<Changed> {
    match (change.op, &change.diff, &change.chunks) {
        (FileOp::Edit, ..) if !change.edits.is_empty() => text::edit(body, change),
        (FileOp::Patch, Some(diff), _) => patch::apply_diff(body, &diff.text()),
        (FileOp::Patch, _, Some(chunks)) => patch::apply_chunks(body, &chunks.text()),
        _ => None,
    }
}

/// Each replaced text, paired with its replacement.
pub fn replacements(change: &FileChange) -> Vec<(String, String)> {
    let hunks = match (&change.diff, &change.chunks) {
        _ if !change.edits.is_empty() => {
            let edits = change.edits.iter();
            return edits.map(|edit| (edit.old.text().into(), edit.new.text().into())).collect();
        }
        (Some(diff), _) => patch::hunks(&diff.text()),
        (_, Some(chunks)) => patch::chunks(&chunks.text()),
        _ => Vec::new(),
    };
    hunks.into_iter().map(|hunk| (hunk.old.concat(), hunk.new.concat())).collect()
}

fn edit(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> StepResult<()> {
    let creates = change.edits.first().is_some_and(|edit| edit.old.text().is_empty());
    let mut known = tree.text(path)?;
    if (creates || change.created) && !tree.exists(path) {
        known = Some(Text::default());
    }
    let result = known.as_ref().and_then(|known| edited(known, change));
    let Some((text, is_sure)) = result else {
        if change.content.is_some() {
            return write(tree, path, change);
        }
        return edit_fragments(tree, path, change);
    };
    let after = change.content.as_ref().map(|content| content.text());
    let is_as_recorded = match (&after, &change.diff) {
        (Some(after), _) => text::visible(after) == text::visible(&text.body),
        (_, Some(diff)) => patch::shows(&text.body, &diff.text()),
        _ => true,
    };
    if !is_as_recorded {
        halt_if_strict(
            tree,
            path,
            Strictness::Everything,
            "differs from the recorded result of an edit",
        )?;
    }
    if after.is_some() && (change.exact || !is_as_recorded) {
        return write(tree, path, change);
    }
    if !is_as_recorded {
        tree.warn(path, &"it has an unrecorded change: an edit's diff does not match it".into());
    }
    let doubt: Option<Reason> = match tree.doubt_of(path) {
        None if !is_sure => {
            Some("the log does not determine every byte of an edit's result".into())
        }
        doubt => doubt,
    };
    Ok(tree.write(path, &text.encode(), FULLY_RECORDED.into(), doubt)?)
}

fn edited(known: &Text, change: &FileChange) -> Option<(Text, bool)> {
    let keeps_encoding = match known.encoding {
        Encoding::Utf8 => true,
        Encoding::Unknown => false,
        Encoding::Utf8WithBom | Encoding::Utf16 => change.keeps_endings || change.exact,
    };
    if let Some(Changed { body, is_sure }) = applied(&known.body, change) {
        return Some((Text { body, encoding: known.encoding }, is_sure && keeps_encoding));
    }
    // The change may include the byte order mark in its text.
    let Changed { body, is_sure } = applied(&String::from_utf8(known.encode()).ok()?, change)?;
    Some((Text::decode(body.as_bytes()), is_sure && text::endings(&body) == Endings::Lf))
}

/// Applies an edit to the fragments of a file whose whole text is not known.
fn edit_fragments(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> StepResult<()> {
    halt_if_strict(
        tree,
        path,
        Strictness::Everything,
        "does not have the text that an edit replaces",
    )?;
    if tree.keeps_text(path) {
        return reject(tree, path, change);
    }
    let source = match tree.files.get(path).map(|tracked| (&tracked.state, &tracked.source)) {
        Some((FileState::Whole(_), _)) => {
            "it has an unrecorded change, and a later edit does not apply to it".into()
        }
        Some((FileState::Partial(_), source)) => source.clone(),
        _ => "it was edited, but never seen whole; --base can supply the rest".into(),
    };
    let mut fragments = tree.fragments(path)?;
    fragments.apply(change);
    let state = tree.partial(&fragments)?;
    tree.change(path, state, source, None);
    Ok(replacements(change).iter().try_for_each(|pair| tree.note_replacement(path, pair))?)
}

/// Keeps a text from the base that an edit does not fit, and sets the edit aside as a conflict.
fn reject(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> StepResult<()> {
    let (body, spool) = (text::visible(&tree.text(path)?.unwrap_or_default().body), tree.spool);
    let mut rejected = replacements(change);
    rejected.retain(|replacement| !holds(&body, replacement));
    let Some(tracked) = tree.files.get_mut(path).filter(|_| !rejected.is_empty()) else {
        return Ok(());
    };
    let mut marked = match tracked.warning {
        Some(Warning { kind: WarningKind::Conflict(earlier), .. }) => spool.get(earlier)?,
        _ => Vec::new(),
    };
    for (old, new) in rejected {
        let [old, new] = [&old, &new].map(|text| text.trim_end_matches('\n'));
        marked.extend(
            format!("<<<<<<< not found\n{old}\n=======\n{new}\n>>>>>>> its replacement\n").bytes(),
        );
    }
    tracked.warning = None;
    let kind = WarningKind::Conflict(spool.put(&marked)?);
    tracked.warn(&"conflict: a session's edit does not fit the base's text".into(), kind);
    Ok(())
}

fn rename(tree: &mut Tree<'_>, from: &str, to: Option<&str>) {
    let source: Reason = match to {
        Some(to) if to == from => return,
        Some(to) if tree.exists(from) => {
            tree.copy(from, to, None);
            format!("moved to {to}").into()
        }
        Some(to) => {
            tree.record(to, Happening::CopiedFrom(from.to_owned()));
            tree.change(
                to,
                FileState::Missing,
                format!("moved from {from}, whose text is not in the log").into(),
                None,
            );
            format!("moved to {to}").into()
        }
        None => "moved out of the project".into(),
    };
    tree.change(from, FileState::Deleted, source, None);
}
