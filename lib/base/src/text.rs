//! Making text from a transcript safe and short enough to show.

use std::borrow::Cow;
use std::io::{self, BufRead, Read};
use std::iter::Peekable;
use std::str::Chars;

use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::paths;

/// Text without terminal escapes, control characters or direction overrides. Newlines and tabs stay.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return Cow::Borrowed(text);
    }
    let mut clean = String::with_capacity(text.len());
    let mut chars = text.chars().peekable();
    while let Some(next) = chars.next() {
        match next {
            '\x1b' => skip_escape(&mut chars),
            _ if is_unprintable(next) => {}
            _ => clean.push(next),
        }
    }
    Cow::Owned(clean)
}

fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Skips what follows an ESC. An unfinished sequence ends with its line, so it cannot hide the rest.
fn skip_escape(chars: &mut Peekable<Chars<'_>>) {
    match chars.next_if(char::is_ascii_graphic) {
        Some('[') => {
            while chars.next_if(|c| matches!(c, ' '..='?')).is_some() {}
            chars.next_if(|c| matches!(c, '@'..='~'));
        }
        Some(']' | 'P' | 'X' | '^' | '_') => {
            while chars.next_if(|c| !matches!(c, '\x07' | '\x1b' | '\n')).is_some() {}
        }
        Some('(' | ')') => drop(chars.next_if(char::is_ascii_graphic)),
        _ => {}
    }
}

/// Printable text on one line, cut to `limit` characters and an ellipsis. Redact it first.
pub fn one_line(text: &str, limit: usize) -> String {
    let printable = printable(text);
    let spaced = printable.split_whitespace().flat_map(|word| [" ", word]).skip(1);
    let mut chars = spaced.flat_map(str::chars);
    let mut line: String = chars.by_ref().take(limit).collect();
    if chars.next().is_some() {
        line.truncate(line.trim_end().len());
        line.push('…');
    }
    line
}

/// The longest start of `text` that has at most this many bytes.
pub fn start_within(text: &str, bytes: usize) -> &str {
    (0..=bytes.min(text.len())).rev().find_map(|end| text.get(..end)).unwrap_or_default()
}

/// A stream as UTF-8 with no byte order mark, whether it was saved as UTF-8 or as UTF-16.
/// Invalid UTF-8 passes as it is, so that a reader can report its line.
pub fn utf8_reader<R: BufRead>(mut bytes: R) -> io::Result<impl Read + use<R>> {
    // Libraries may hold sessions in UTF-16 with no mark, which have to stay readable.
    let unmarked = match bytes.fill_buf()? {
        [1..=255, 0, 1..=255, 0, ..] => Some(encoding_rs::UTF_16LE),
        [0, 1..=255, 0, 1..=255, ..] => Some(encoding_rs::UTF_16BE),
        _ => None,
    };
    Ok(DecodeReaderBytesBuilder::new()
        .encoding(unmarked)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes))
}

/// A small file's text, as `utf8_reader` reads it. Invalid bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let mut decoded = Vec::new();
    // Reading from memory cannot fail.
    let _ = utf8_reader(bytes).and_then(|mut reader| reader.read_to_end(&mut decoded));
    String::from_utf8_lossy(&decoded).into_owned()
}

/// Whether a prompt is a slash command with no arguments, such as `/review`.
pub fn is_bare_command(prompt: &str) -> bool {
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c));
    prompt.trim().strip_prefix('/').is_some_and(is_name)
}

/// One shell word. Control characters are escaped, so that the word is safe to print as well.
pub fn shell_word(word: &str) -> String {
    let needs_escape = |c: char| c.is_control() || is_unprintable(c);
    if !word.contains(needs_escape) {
        // Only a NUL cannot be quoted, and that is a control character.
        return shlex::try_quote(word).map(Cow::into_owned).unwrap_or_default();
    }
    let escape = |c: char| match c {
        _ if needs_escape(c) || matches!(c, '\'' | '\\' | '!') => {
            c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect()
        }
        _ => c.to_string(),
    };
    format!("$'{}'", word.chars().map(escape).collect::<String>())
}

/// The last part of a folder's path, which is what its owner calls the project.
pub fn project_name(folder: &str) -> &str {
    folder.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(folder)
}

/// Whether `name` is part of `folder`, without regard to case or to which punctuation is used.
/// Both are tried as they are, and in their [`paths::comparable`] spellings.
pub fn project_matches(folder: &str, name: &str) -> bool {
    let (plain_folder, plain_name) = (paths::comparable(folder), paths::comparable(name));
    let is_respelled = plain_folder != folder || plain_name != name;
    contains_name(folder, name) || (is_respelled && contains_name(&plain_folder, &plain_name))
}

fn contains_name(folder: &str, name: &str) -> bool {
    let fold = |text: &str| -> String {
        let dashed = text.chars().map(|c| if c.is_alphanumeric() { c } else { '-' });
        dashed.flat_map(char::to_lowercase).collect()
    };
    // Claude Code's own name for a folder has dashes for letters outside ASCII too.
    let slug = || folder.replace(|c: char| !c.is_ascii(), "-");
    let name = fold(name.trim_end_matches('/'));
    fold(folder).contains(&name) || (!folder.is_ascii() && fold(&slug()).contains(&name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_are_removed_whole() {
        assert_eq!(printable("a\x1b[1;31mb\x1b]0;title\x07c\r\n\u{9b}d\u{202e}"), "abc\nd");
        assert_eq!(printable("a\x1b]never closed\nb"), "a\nb");
    }

    #[test]
    fn a_line_is_cut_by_characters() {
        assert_eq!(one_line(" 悬空\n\n引用 x", 5), "悬空 引用…");
        assert_eq!(one_line("a  b", 3), "a b");
    }

    #[test]
    fn a_start_ends_between_characters() {
        assert_eq!([0, 3, 4, 9].map(|bytes| start_within("a悬b", bytes)), ["", "a", "a悬", "a悬b"]);
    }

    #[test]
    fn a_shell_word_holds_no_control_character() {
        assert_eq!(shell_word("/a/b"), "/a/b");
        assert_eq!(shell_word("new place"), "'new place'");
        assert_eq!(shell_word("a\n'b"), r"$'a\012\047b'");
    }

    #[test]
    fn projects_match_across_punctuation() {
        assert!(project_matches("/home/dev/my_api", "My.API"));
        assert!(project_matches("/home/dev/café", "home-dev-caf-"));
        assert!(!project_matches("/home/dev/my_api", "myapi"));
    }

    #[test]
    fn projects_match_across_the_spellings_of_a_folder() {
        assert!(project_matches("/Users/a/re\u{301}sume\u{301}/x", "R\u{c9}sum\u{e9}"));
        assert!(project_matches("/Users/a/r\u{e9}sum\u{e9}/x", "re\u{301}sume\u{301}"));
        assert!(project_matches("/tmp/acme", "/private/tmp/acme"));
        assert!(project_matches("/private/tmp/acme", "private"));
    }
}
