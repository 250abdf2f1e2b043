//! What a successful call proves about a file.

use std::fmt::Write;

use base::content::Content;
use base::json::Field;
use records::build;
use records::event::{Edit, FileChange, FileOp};

use super::reads;
use super::row::{Details, Hunk, Input};
use super::tools::PendingCall;
use crate::Detail;
use crate::reading::fields::first;

const BYTE_ORDER_MARK: char = '\u{feff}';
const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];

/// `shown` is what the model was told, which is all that a subagent's result has.
pub(crate) fn of(
    call: &PendingCall,
    shown: &Content,
    details: Option<&Details<'_>>,
    detail: Detail,
) -> Option<FileChange> {
    let path = call.path.clone()?;
    if call.name == "Read" {
        return Some(match details {
            _ if detail == Detail::Words => reads::seen(path),
            Some(details) => reads::read(path, &details.file),
            None => reads::shown(path, shown, call.has_limit),
        });
    }
    let no_details = Details::default();
    let details = details.unwrap_or(&no_details);
    if details.staged.is_true() {
        return None;
    }
    let input: Input<'_> =
        base::json::parse_checked(call.input.as_ref()?.json()).unwrap_or_default();
    let originals =
        [details.original_file, details.original_file_contents, details.original_notebook];
    let uncertain = details.user_modified.is_true();
    let mut base = build!(FileChange { path, uncertain, diff: diff(details.structured_patch) });
    if detail != Detail::Words || (call.name == "Write" && base.diff.is_none()) {
        base.before = originals.into_iter().find_map(Field::text);
    }
    match call.name.as_str() {
        "Write" => written(&input, details, shown, base),
        "Edit" => {
            let real = Input {
                old_string: first([details.old_string, input.old_string]),
                new_string: first([details.new_string, input.new_string]),
                ..input
            };
            Some(edited(vec![edit(&real)?], base))
        }
        "MultiEdit" => {
            let edits = input.edits.parse::<Vec<Input<'_>>>()?;
            Some(edited(edits.iter().map(edit).collect::<Option<_>>()?, base))
        }
        "NotebookEdit" => {
            let content = Some(details.updated_notebook.text()?);
            // The original is shown with LF only, so it is no evidence for an exact change.
            Some(build!(FileChange {
                op: FileOp::Write,
                content,
                before: None,
                exact: true,
                ..base
            }))
        }
        _ => None,
    }
}

fn written(
    input: &Input<'_>,
    details: &Details<'_>,
    shown: &Content,
    base: FileChange,
) -> Option<FileChange> {
    // The result shows a byte order mark that Write kept; the input does not.
    let content = details.content.text().or_else(|| input.content.text())?;
    let created = match details.kind.tag() {
        "" => shown.json().starts_with("\"File created"),
        kind => kind == "create",
    };
    // Versions that keep a file's CRLF show it in the patch. A byte order mark may mean UTF-16.
    let shows = |text: &Content| {
        let json = text.json();
        json.contains("\\r\\n") || json.contains(BYTE_ORDER_MARK)
    };
    let is_plain = details.kind.is_present()
        && !base.diff.iter().chain(&base.before).any(shows)
        && !content.json().contains(BYTE_ORDER_MARK);
    let exact = created || is_plain;
    let content = Some(content);
    Some(build!(FileChange {
        op: FileOp::Write,
        content,
        created,
        exact,
        keeps_endings: !exact,
        ..base
    }))
}

fn edited(mut edits: Vec<Edit>, mut base: FileChange) -> FileChange {
    let is_empty = |text: &Content| text.json() == "\"\"";
    if let [only] = &mut edits[..]
        && is_empty(&only.old)
    {
        let content = Some(std::mem::take(&mut only.new));
        let change = build!(FileChange { op: FileOp::Write, content, before: None, ..base });
        return build!(FileChange { created: true, exact: true, ..change });
    }
    for edit in edits.iter_mut().filter(|edit| has_curly_quotes(&edit.old)) {
        match base.diff.as_ref().and_then(|diff| with_curly_quotes(&edit.new.text(), &diff.text()))
        {
            Some(new) => edit.new = new.into(),
            None => base.uncertain |= edit.new.text().contains(['"', '\'']),
        }
    }
    let drops_newline = edits.iter().any(|edit| is_empty(&edit.new));
    build!(FileChange { op: FileOp::Edit, edits, drops_newline, keeps_endings: true, ..base })
}

fn has_curly_quotes(text: &Content) -> bool {
    !text.json().is_ascii() && text.json().contains(CURLY_QUOTES)
}

/// The new text with the quotes that it got on disk, which only the patch shows.
fn with_curly_quotes(new: &str, diff: &str) -> Option<String> {
    let straight = |c: char| match c {
        '“' | '”' => '"',
        '‘' | '’' => '\'',
        other => other,
    };
    let after = diff.lines().filter_map(|line| line.strip_prefix(['+', ' ']));
    let after: Vec<char> = after.flat_map(|line| line.chars().chain(['\n'])).collect();
    // The patch shows tabs as spaces, so only the other characters are compared.
    let is_visible = |c: &char| !c.is_whitespace();
    let after: Vec<char> = after.into_iter().filter(is_visible).collect();
    let wanted: Vec<char> = new.chars().filter(is_visible).map(straight).collect();
    let is_wanted = |run: &&[char]| run.iter().map(|&c| straight(c)).eq(wanted.iter().copied());
    let mut runs = after.windows(wanted.len().max(1)).filter(is_wanted);
    let run = runs.next()?;
    if runs.any(|other| other != run) {
        return None;
    }
    let mut real = run.iter().copied();
    new.chars().map(|c| if is_visible(&c) { real.next() } else { Some(c) }).collect()
}

fn edit(input: &Input<'_>) -> Option<Edit> {
    Some(build!(Edit {
        old: input.old_string.text()?,
        new: input.new_string.text()?,
        all: input.replace_all.is_true(),
    }))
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
    base::json::parse_checked::<Field<'_>>(&json).ok()?.text()
}
