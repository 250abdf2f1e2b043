//! Applying a `file.change` event.

use records::event::{FileChange, FileOp};

use super::checkpoint::{self, ENDINGS_HIDDEN, Part, disagree};
use super::text::{self, Changed, Encoding, Endings, Text};
use super::tree::{Reason, State, Tree};
use super::{Flow, Strictness, patch};
use crate::paths::Roots;

const WRITTEN: &str = "the log holds all that was written to it";

pub fn apply(tree: &mut Tree<'_>, roots: &Roots, change: &FileChange) -> Flow<()> {
    let to = change.to.as_deref().and_then(|to| roots.file(to));
    let Some(path) = roots.file(&change.path) else {
        if let Some(to) = to {
            tree.change(&to, State::Missing, "moved in from outside the project".into(), None);
        }
        return Ok(());
    };
    let is_first = !tree.files.contains_key(&path);
    if let Some(before) = change.before.as_ref().filter(|_| !change.created) {
        checkpoint::whole(tree, &path, &before.text())?;
    }
    match change.op {
        FileOp::Write => write(tree, &path, change)?,
        FileOp::Edit | FileOp::Patch => edit(tree, &path, change)?,
        FileOp::Move => rename(tree, &path, to.as_deref()),
        FileOp::Delete => tree.change(&path, State::Deleted, "a session deleted it".into(), None),
        _ => see(tree, &path, change)?,
    }
    if change.uncertain {
        tree.doubt(&path, &"it was changed in a way that the log does not fully show".into());
    }
    if let Some(entry) = tree.files.get_mut(&path) {
        entry.is_inherited |= is_first && change.op != FileOp::Write;
    }
    Ok(())
}

fn see(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> Flow<()> {
    if let Some(bytes) = change.hex.as_deref().and_then(from_hex) {
        return checkpoint::bytes(tree, path, &bytes);
    }
    let number = |number: u64| u32::try_from(number).ok().map(|number| number as usize);
    match (change.content.as_ref().map(|content| content.text()), change.start_line.map(number)) {
        _ if change.absent => checkpoint::absent(tree, path),
        (None, _) | (_, Some(None)) => checkpoint::exists(tree, path),
        (Some(text), None) if change.exact => checkpoint::bytes(tree, path, text.as_bytes()),
        (Some(text), None) => checkpoint::whole(tree, path, &text),
        (Some(text), Some(Some(start))) => {
            let (at, total) = (start.saturating_sub(1), change.total_lines.and_then(number));
            let is_last = change.at_end || total == Some(at + text.lines().count());
            checkpoint::part(tree, path, &Part { at, text: &text, is_last, total })
        }
    }
}

fn from_hex(hex: &str) -> Option<Vec<u8>> {
    let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
    (0..hex.len()).step_by(2).map(byte).collect()
}

fn write(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> Flow<()> {
    let Some(content) = change.content.as_ref().map(|content| content.text()) else {
        return Ok(tree.outdate(path, "it was written, but the log lacks the text".into())?);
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
        bytes = old.unwrap_or_default().restyle(&content).encode();
    }
    let doubt = (!is_exact).then(|| ENDINGS_HIDDEN.into());
    Ok(tree.write(path, &bytes, WRITTEN.into(), doubt)?)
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

/// Each old text and what took its place.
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

fn edit(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> Flow<()> {
    let creates = change.edits.first().is_some_and(|edit| edit.old.text().is_empty());
    let blank = || ((creates || change.created) && !tree.exists(path)).then(Text::default);
    let known = tree.text(path)?.or_else(blank);
    let result = known.as_ref().and_then(|known| edited(known, change));
    let Some((text, is_sure)) = result else {
        if change.content.is_some() {
            return write(tree, path, change);
        }
        return edit_blindly(tree, path, change);
    };
    let after = change.content.as_ref().map(|content| content.text());
    let is_as_recorded = match (&after, &change.diff) {
        (Some(after), _) => text::visible(after) == text::visible(&text.body),
        (_, Some(diff)) => patch::shows(&text.body, &diff.text()),
        _ => true,
    };
    if !is_as_recorded {
        disagree(tree, path, Strictness::Everything, "is not as the log shows it after an edit")?;
    }
    if after.is_some() && (change.exact || !is_as_recorded) {
        return write(tree, path, change);
    }
    let doubt: Option<Reason> = match tree.doubt_of(path) {
        _ if !is_as_recorded => Some("it changed unseen: an edit's diff does not fit it".into()),
        None if !is_sure => Some("the log does not settle every byte that an edit left".into()),
        doubt => doubt,
    };
    Ok(tree.write(path, &text.encode(), WRITTEN.into(), doubt)?)
}

fn edited(known: &Text, change: &FileChange) -> Option<(Text, bool)> {
    let keeps_encoding = match known.encoding {
        Encoding::Utf8 => true,
        Encoding::Unknown => false,
        Encoding::Utf8WithMark | Encoding::Utf16 => change.keeps_endings || change.exact,
    };
    if let Some(Changed { body, is_sure }) = applied(&known.body, change) {
        return Some((Text { body, encoding: known.encoding }, is_sure && keeps_encoding));
    }
    // The change may spell out the byte order mark.
    let Changed { body, is_sure } = applied(&String::from_utf8(known.encode()).ok()?, change)?;
    Some((Text::decode(body.as_bytes()), is_sure && text::endings(&body) == Endings::Lf))
}

/// Keeps what can be kept of an edit to a text that is not known.
fn edit_blindly(tree: &mut Tree<'_>, path: &str, change: &FileChange) -> Flow<()> {
    disagree(tree, path, Strictness::Everything, "does not have the text that an edit replaces")?;
    let source = match tree.files.get(path).map(|entry| (&entry.state, &entry.source)) {
        Some((State::Whole(_), _)) => "it changed unseen, and a later edit does not fit it".into(),
        Some((State::Partial(_), source)) => source.clone(),
        _ => "it was edited, but never seen whole; --base can supply the rest".into(),
    };
    let mut pieces = tree.pieces(path)?;
    pieces.apply(change);
    let state = tree.partial(&pieces)?;
    tree.change(path, state, source, None);
    Ok(replacements(change).iter().try_for_each(|pair| tree.note_replacement(path, pair))?)
}

fn rename(tree: &mut Tree<'_>, from: &str, to: Option<&str>) {
    let source: Reason = match to {
        Some(to) if to == from => return,
        Some(to) if tree.exists(from) => {
            tree.copy(from, to, None);
            format!("moved to {to}").into()
        }
        Some(to) => {
            tree.change(to, State::Missing, format!("moved from {from}, unseen").into(), None);
            format!("moved to {to}").into()
        }
        None => "moved out of the project".into(),
    };
    tree.change(from, State::Deleted, source, None);
}
