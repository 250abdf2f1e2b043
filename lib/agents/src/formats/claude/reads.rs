//! Text that was read from a file. It never shows CRLF or a byte order mark, so it is never exact.

use std::borrow::Cow;

use base::content::Content;
use base::json::{self, Field};
use base::paths::resolve_path;
use records::build;
use records::event::FileChange;
use serde::Deserialize;

use super::row::{Attachment, Details, ReadFile};

/// A read with no limit stops after this many lines, and may cut lines of this many characters.
const READ_LIMIT: usize = 2000;

/// A file that is known to exist.
pub(crate) fn seen(path: String) -> FileChange {
    build!(FileChange { path })
}

/// From the details of a Read.
pub(crate) fn read(path: String, file: &ReadFile<'_>) -> FileChange {
    // Old versions read UTF-16 as if it were UTF-8.
    let is_text = !file.not_text.is_present() && !file.content.json().contains("\\u0000");
    let numbers = [file.start_line, file.num_lines, file.total_lines].map(|number| number.u64());
    let (Some(content), [Some(start), Some(count), total_lines], true) =
        (file.content.text(), numbers, is_text)
    else {
        return seen(path);
    };
    let start = start.max(1);
    let at_end = total_lines.is_some_and(|total| start.saturating_add(count) > total);
    if start == 1 && at_end {
        return build!(FileChange { content: Some(content), total_lines, ..seen(path) });
    }
    if count == 0 {
        return seen(path);
    }
    // A part lacks the newline of its last line.
    let content = if at_end { Some(content) } else { joined(&[file.content.tag(), ""]) };
    build!(FileChange { content, start_line: Some(start), total_lines, at_end, ..seen(path) })
}

/// From the numbered lines that the model was shown.
pub(crate) fn shown(path: String, text: &Content, has_limit: bool) -> FileChange {
    let text = plainly_spelled(text);
    let mut lines = lines_of(&text).peekable();
    let Some(run) = NumberedLines::take(&mut lines).filter(|run| !run.has_long_line()) else {
        return seen(path);
    };
    let is_cut = lines.any(|note| note.to_lowercase().contains("truncat"));
    // Only a final newline proves the end: it shows as one more line, which is empty.
    if run.start == 1 && !has_limit && !is_cut && run.lines.len() < READ_LIMIT && run.ends_empty() {
        return build!(FileChange { content: joined(&run.lines), ..seen(path) });
    }
    run.part(path)
}

/// An `@` mention, or a notice that something other than the agent's tools changed a file.
pub(crate) fn attached(attachment: &Attachment<'_>, cwd: Option<&str>) -> Vec<FileChange> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Reread {
        content_length: usize,
    }

    let Some(path) = attachment.filename.string() else { return Vec::new() };
    let path = resolve_path(cwd, &path);
    match attachment.kind.tag() {
        "file" => {
            let details = attachment.content.parse::<Details<'_>>();
            details.map(|details| read(path, &details.file)).into_iter().collect()
        }
        "edited_text_file" => {
            let snippet = attachment.snippet.text().unwrap_or_default();
            let length =
                attachment.reread_entry.parse::<Reread>().map(|reread| reread.content_length);
            edited_outside(path, &snippet, length)
        }
        _ => Vec::new(),
    }
}

fn edited_outside(path: String, snippet: &Content, length: Option<usize>) -> Vec<FileChange> {
    let snippet = plainly_spelled(snippet);
    let mut lines = lines_of(&snippet).peekable();
    let mut changes = Vec::new();
    while lines.peek().is_some() {
        let Some(run) = NumberedLines::take(&mut lines) else {
            lines.next();
            continue;
        };
        if run.start == 1
            && let Some(whole) = joined(&[&run.lines[..], &[""]].concat())
            && length == Some(whole.text().encode_utf16().count())
        {
            return vec![build!(FileChange { content: Some(whole), ..seen(path) })];
        }
        changes.push(run.part(path.clone()));
    }
    changes.push(build!(FileChange { uncertain: true, ..seen(path) }));
    changes
}

/// Lines with consecutive numbers. They stay spelled as in JSON: undoing the escapes and making them
/// again was a tenth of an extraction.
struct NumberedLines<'a> {
    start: u64,
    lines: Vec<&'a str>,
}

impl<'a> NumberedLines<'a> {
    fn take(lines: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> Option<Self> {
        let mut run = Self { start: numbered(lines.peek()?)?.0, lines: Vec::new() };
        while let Some((number, line)) = lines.peek().and_then(|line| numbered(line))
            && number.checked_sub(run.start) == Some(run.lines.len() as u64)
        {
            run.lines.push(line);
            lines.next();
        }
        Some(run)
    }

    fn has_long_line(&self) -> bool {
        let spelled_long = self.lines.iter().filter(|line| line.len() >= READ_LIMIT);
        spelled_long.filter_map(|line| joined(&[line])).any(|line| line.text().len() >= READ_LIMIT)
    }

    fn ends_empty(&self) -> bool {
        self.lines.last() == Some(&"")
    }

    fn part(mut self, path: String) -> FileChange {
        // An empty last line may be only what follows the file's last newline.
        if !self.ends_empty() {
            self.lines.push("");
        }
        let start_line = Some(self.start.max(1));
        build!(FileChange { content: joined(&self.lines), start_line, ..seen(path) })
    }
}

fn numbered(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let text = rest.strip_prefix('→').or_else(|| rest.strip_prefix("\\t"))?;
    Some((line[..line.len() - rest.len()].parse().ok()?, text))
}

/// A string in which no character is escaped without need, so that each has one spelling.
fn plainly_spelled(text: &Content) -> Cow<'_, Content> {
    if text.json().contains("\\u") || text.json().contains("\\/") {
        return Cow::Owned(text.text().as_ref().into());
    }
    Cow::Borrowed(text)
}

fn lines_of(text: &Content) -> impl Iterator<Item = &str> {
    let inside = text.json().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    json::lines(inside.unwrap_or_default())
}

/// The string of these spelled lines, with a newline between each two.
fn joined(lines: &[&str]) -> Option<Content> {
    json::parse_checked::<Field<'_>>(&["\"", &lines.join("\\n"), "\""].concat()).ok()?.text()
}

#[cfg(test)]
mod tests {
    use base::content::ContentExt;

    use super::*;

    fn content_shown(json: &str) -> Option<String> {
        let change = shown("a.txt".to_owned(), &Content::parsed(json.to_owned()).unwrap(), false);
        change.content.map(|content| content.text().into_owned())
    }

    #[test]
    fn numbered_lines_are_read_however_they_are_escaped() {
        for json in [
            r#""  1→C:\\new\n  2\t\ta/é\n  3→""#,
            r#""  1\u2192C:\u005cnew\u000a  2\u0009\ta\/\u00e9\n  3\u2192""#,
        ] {
            assert_eq!(content_shown(json).as_deref(), Some("C:\\new\n\ta/é\n"), "{json}");
        }
    }

    #[test]
    fn a_line_is_measured_without_its_escapes() {
        let tabs = |count| content_shown(&format!(r#""1→{}\n2→""#, r"\t".repeat(count)));
        assert_eq!(tabs(READ_LIMIT - 1), Some("\t".repeat(READ_LIMIT - 1) + "\n"));
        assert_eq!(tabs(READ_LIMIT), None);
    }
}
