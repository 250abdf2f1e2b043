//! What a successful call proves about a file.

use std::fmt::Write;

use serde_json::value::RawValue;

use super::row::{Details, Hunk, Input};
use super::tools::Pending;
use crate::content::Content;
use crate::event::{Edit, FileChange, FileOp};
use crate::json::Field;

pub fn of(call_id: String, call: &Pending, details: Option<&Details<'_>>) -> Option<FileChange> {
    let no_details = Details::default();
    let details = details.unwrap_or(&no_details);
    if details.staged.is_true() {
        return None;
    }
    let input: Input<'_> = call
        .input
        .as_ref()
        .and_then(|input| serde_json::from_str(input.json()).ok())
        .unwrap_or_default();
    let base = FileChange {
        path: call.path.clone()?,
        call_id: Some(call_id),
        before: details.original_file.text().or_else(|| details.original_file_contents.text()),
        diff: diff(details.structured_patch),
        ..FileChange::default()
    };
    Some(match call.name.as_str() {
        "Read" => {
            let file = &details.file;
            let is_whole =
                file.start_line.u64() == Some(1) && file.num_lines.u64() == file.total_lines.u64();
            let content = Some(file.content.text().filter(|_| !file.not_text.is_present())?);
            let start_line = file.start_line.u64().filter(|_| !is_whole);
            FileChange {
                op: FileOp::Seen,
                content,
                start_line,
                total_lines: file.total_lines.u64(),
                ..base
            }
        }
        "Write" => {
            // The result shows a byte order mark that Write kept; the input does not.
            let content = Some(details.content.text().or_else(|| input.content.text())?);
            let created = details.kind.tag() == "create";
            FileChange { op: FileOp::Write, content, created, exact: created, ..base }
        }
        "Edit" => {
            let real = Input {
                old_string: or(details.old_string, input.old_string),
                new_string: or(details.new_string, input.new_string),
                ..input
            };
            FileChange { op: FileOp::Edit, edits: vec![edit(&real)?], ..base }
        }
        "MultiEdit" => {
            let edits =
                input.edits.parse::<Vec<Input<'_>>>()?.iter().map(edit).collect::<Option<_>>()?;
            FileChange { op: FileOp::Edit, edits, ..base }
        }
        "NotebookEdit" => FileChange {
            op: FileOp::Write,
            content: Some(details.updated_notebook.text()?),
            exact: true,
            ..base
        },
        _ => return None,
    })
}

fn or<'a>(first: Field<'a>, second: Field<'a>) -> Field<'a> {
    if first.is_present() { first } else { second }
}

fn edit(input: &Input<'_>) -> Option<Edit> {
    Some(Edit {
        old: input.old_string.text()?,
        new: input.new_string.text()?,
        all: input.replace_all.is_true(),
    })
}

/// `structuredPatch` as unified hunks. Its lines are joined as they are spelled, with no unescaping.
fn diff(patch: Field<'_>) -> Option<Content> {
    let hunks = patch.parse::<Vec<Hunk<'_>>>().filter(|hunks| !hunks.is_empty())?;
    let mut json = String::from('"');
    for Hunk { old_start, old_lines, new_start, new_lines, lines } in hunks {
        write!(json, "@@ -{old_start},{old_lines} +{new_start},{new_lines} @@\\n").ok()?;
        json.extend(lines.iter().flat_map(|line| [line.tag(), "\\n"]));
    }
    json.push('"');
    Some(Content::raw(&RawValue::from_string(json).ok()?))
}
