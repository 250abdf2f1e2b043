//! Text that was read from a file. It never shows CRLF or a byte order mark, so it is never exact.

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
    let ended = || {
        let json = format!("\"{}\\n\"", file.content.tag());
        json::parse_checked::<Field<'_>>(&json).ok()?.text()
    };
    let content = if at_end { Some(content) } else { ended() };
    build!(FileChange { content, start_line: Some(start), total_lines, at_end, ..seen(path) })
}

/// From the numbered lines that the model was shown.
pub(crate) fn shown(path: String, text: &str, has_limit: bool) -> FileChange {
    let mut lines = text.split('\n').peekable();
    let Some(run) = NumberedLines::take(&mut lines).filter(|run| run.longest < READ_LIMIT) else {
        return seen(path);
    };
    let is_cut = lines.any(|note| note.to_lowercase().contains("truncat"));
    // Only a final newline proves the end: it shows as one more line, which is empty.
    if run.start == 1 && !has_limit && !is_cut && run.count < READ_LIMIT && run.ends_empty {
        let content = run.text.strip_suffix('\n').map(Into::into);
        return build!(FileChange { content, ..seen(path) });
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
            let snippet = attachment.snippet.str().unwrap_or_default();
            let length =
                attachment.reread_entry.parse::<Reread>().map(|reread| reread.content_length);
            edited_outside(path, &snippet, length)
        }
        _ => Vec::new(),
    }
}

fn edited_outside(path: String, snippet: &str, length: Option<usize>) -> Vec<FileChange> {
    let mut lines = snippet.split('\n').peekable();
    let mut changes = Vec::new();
    while lines.peek().is_some() {
        let Some(run) = NumberedLines::take(&mut lines) else {
            lines.next();
            continue;
        };
        if run.start == 1 && length == Some(run.text.encode_utf16().count()) {
            return vec![build!(FileChange { content: Some(run.text.into()), ..seen(path) })];
        }
        changes.push(run.part(path.clone()));
    }
    changes.push(build!(FileChange { uncertain: true, ..seen(path) }));
    changes
}

/// Lines with consecutive numbers.
#[derive(Default)]
struct NumberedLines {
    start: u64,
    count: usize,
    longest: usize,
    ends_empty: bool,
    /// Each line with a newline.
    text: String,
}

impl NumberedLines {
    fn take<'a>(lines: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>) -> Option<Self> {
        let mut run = Self { start: numbered(lines.peek()?)?.0, ..Self::default() };
        while let Some((number, line)) = lines.peek().and_then(|line| numbered(line))
            && number.checked_sub(run.start) == Some(run.count as u64)
        {
            run.text.extend([line, "\n"]);
            run.count += 1;
            run.longest = run.longest.max(line.len());
            run.ends_empty = line.is_empty();
            lines.next();
        }
        Some(run)
    }

    fn part(mut self, path: String) -> FileChange {
        if self.ends_empty {
            // An empty last line may be only what follows the file's last newline.
            self.text.pop();
        }
        let start_line = Some(self.start.max(1));
        build!(FileChange { content: Some(self.text.into()), start_line, ..seen(path) })
    }
}

fn numbered(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_start_matches(' ');
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    Some((line[..line.len() - rest.len()].parse().ok()?, rest.strip_prefix(['→', '\t'])?))
}
