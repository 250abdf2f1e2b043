//! Books: where they are, and how one is laid out.

use std::path::{Path, PathBuf};

use crate::config::Config;
use crate::home::Home;

const MAX_FOLDER_DEPTH: usize = 8;

/// The folder of Books.
pub fn books_folder(home: &Home, config: &Config) -> PathBuf {
    config.books.as_deref().map_or_else(|| home.books(), |path| home.configured_path(path))
}

/// A Markdown file that has a `---` line and, below it, a `## Timeline`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Book<'a> {
    /// The text above the `---` line.
    pub claims: &'a str,
    /// The Timeline's heading and entries, as a range of bytes, without the blank lines after them.
    pub timeline: std::ops::Range<usize>,
}

impl<'a> Book<'a> {
    /// `None` if the text is not a Book, or if a new entry would land inside a code block.
    pub fn parse(text: &'a str) -> Option<Self> {
        let (mut rule, mut timeline, mut fence) = (None, None::<std::ops::Range<usize>>, None);
        let (mut end, mut has_sections) = (front_matter(text), false);
        let mut lines = text[end..].split_inclusive('\n').peekable();
        while let Some(line) = lines.next() {
            let (start, words) = (end, line.trim_end());
            end += line.len();
            let marks = fence_of(words);
            match (fence, words) {
                (Some(open), _) if marks == words.trim() && marks.starts_with(open) => fence = None,
                (Some(_), _) => {}
                _ if marks.len() >= 3 => fence = Some(marks),
                _ if timeline.is_some() && ends_section(words, lines.peek().unwrap_or(&"")) => {
                    break;
                }
                (_, "---") if !has_sections => rule = Some(start),
                (_, "## Trail") => has_sections = rule.is_some(),
                (_, "## Timeline") if rule.is_some() => {
                    (has_sections, timeline) = (true, Some(start..end))
                }
                _ => {}
            }
            if let Some(timeline) = &mut timeline
                && !words.is_empty()
            {
                timeline.end = end;
            }
        }
        if fence.is_some() {
            return None;
        }
        Some(Self { claims: &text[..rule?], timeline: timeline? })
    }
}

/// Whether a line is a rule or a heading. A heading may be underlined by `next`.
fn ends_section(line: &str, next: &str) -> bool {
    let is_rule = |line: &str| {
        ['-', '='].iter().any(|&mark| line.len() > 1 && line.chars().all(|c| c == mark))
    };
    let is_underlined = line.starts_with(char::is_alphanumeric) && is_rule(next.trim_end());
    line.starts_with("# ") || line.starts_with("## ") || is_rule(line) || is_underlined
}

/// The length of the YAML block that a file may open with.
fn front_matter(text: &str) -> usize {
    let lines: Vec<&str> = text.split_inclusive('\n').take(200).collect();
    let is_rule = |line: &&str| line.trim_end() == "---";
    let [first, field, ..] = &lines[..] else { return 0 };
    if !is_rule(first) || !field.contains(':') {
        return 0;
    }
    let last = lines[1..].iter().position(is_rule);
    last.map_or(0, |last| lines[..last + 2].iter().map(|line| line.len()).sum())
}

/// The backticks or tildes that open a line.
fn fence_of(line: &str) -> &str {
    let line = line.trim_start();
    let rest = line.trim_start_matches(if line.starts_with('~') { '~' } else { '`' });
    if rest.contains('`') { "" } else { &line[..line.len() - rest.len()] }
}

/// The name and the claims of each Book in a folder, in order of name. Links are not followed.
pub fn list_books(folder: &Path) -> Vec<(String, String)> {
    let (mut books, mut waiting) = (Vec::new(), vec![String::new()]);
    while let Some(prefix) = waiting.pop() {
        for item in fs_err::read_dir(folder.join(&prefix)).into_iter().flatten().flatten() {
            let (Ok(name), Ok(kind)) = (item.file_name().into_string(), item.file_type()) else {
                continue;
            };
            if name.starts_with('.') {
                continue;
            }
            if kind.is_dir() && prefix.matches('/').count() < MAX_FOLDER_DEPTH {
                waiting.push(format!("{prefix}{name}/"));
            } else if let Some(stem) = name.strip_suffix(".md")
                && kind.is_file()
            {
                let text = fs_err::read_to_string(item.path()).unwrap_or_default();
                let claims = Book::parse(&text).map(|book| book.claims.to_owned());
                books.extend(claims.map(|claims| (format!("{prefix}{stem}"), claims)));
            }
        }
    }
    books.sort();
    books
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_timeline_is_told_from_an_underlined_trail_and_from_front_matter() {
        for text in [
            "# P\n\n---\n## Timeline\n- old\n\nTrail\n-----\n- t\n",
            "---\ntags: x\n---\n## Timeline\nA claim.\n\n---\n## Trail\n## Timeline\n- old\n",
        ] {
            assert_eq!(&text[Book::parse(text).unwrap().timeline], "## Timeline\n- old\n");
        }
    }
}
