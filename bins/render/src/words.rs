//! Measuring, cutting and wrapping text by the columns it takes on a terminal.

use std::borrow::Cow;

use base::{id, text};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const EMOJI_SELECTOR: char = '\u{fe0f}';

/// Any field of a record as one printable line.
pub fn one_line(field: &str) -> String {
    text::one_line(field, usize::MAX)
}

/// The start of an id, made printable, since input records are not trusted.
pub fn short_id(id: &str) -> String {
    one_line(id::short(id))
}

pub fn title(title: Option<&str>) -> String {
    title.map(one_line).filter(|title| !title.is_empty()).unwrap_or_else(|| "(untitled)".to_owned())
}

/// A turn's name, such as `T042`.
pub fn turn_name(number: u64) -> String {
    format!("T{number:03}")
}

/// A command that can be copied and run.
pub fn daybook_command<'a>(verb: &str, arguments: impl Iterator<Item = &'a String>) -> String {
    let words: Vec<_> = arguments.map(|word| text::shell_word(word)).collect();
    format!("daybook {verb} {}", words.join(" "))
}

/// The last part of a path from any system.
pub fn file_name(path: &str) -> &str {
    text::project_name(path)
}

/// `1 session`, `2 sessions`.
pub fn count(number: u64, noun: &str) -> String {
    match (number, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{number} {stem}ries"),
        _ => format!("{number} {noun}s"),
    }
}

/// `1,234,567`.
pub fn thousands(number: u64) -> String {
    match number / 1000 {
        0 => number.to_string(),
        rest => format!("{},{:03}", thousands(rest), number % 1000),
    }
}

/// `950`, `12.3k`, `456M`: three digits at most.
pub fn rounded(number: u64) -> String {
    let mut scaled = number as f64;
    for unit in ["", "k", "M", "B", "T"] {
        if scaled < 999.5 {
            let decimals = usize::from(scaled < 99.95 && !unit.is_empty());
            return format!("{scaled:.decimals$}{unit}");
        }
        scaled /= 1000.0;
    }
    format!("{:.0}T", scaled * 1000.0)
}

pub fn width(text: &str) -> usize {
    text.width()
}

/// Terminals disagree about joined emoji and tabs, so this gives the larger width.
pub fn char_width(c: char) -> usize {
    match c {
        '\t' => 8,
        EMOJI_SELECTOR => 1,
        _ => c.width().unwrap_or(0),
    }
}

/// The length in bytes of the longest start of `text` that fits in `columns`.
fn fitting_length(text: &str, columns: usize) -> usize {
    let mut used = 0usize;
    let overflows = |&(_, c): &(usize, char)| {
        used += char_width(c);
        used > columns
    };
    text.char_indices().find(overflows).map_or(text.len(), |(at, _)| at)
}

/// One line cut to `columns`, its ellipsis included.
pub fn truncate(line: &str, columns: usize) -> Cow<'_, str> {
    if fitting_length(line, columns) == line.len() {
        line.into()
    } else if columns == 0 {
        "".into()
    } else {
        format!("{}…", line[..fitting_length(line, columns - 1)].trim_end()).into()
    }
}

/// The same, but the end is kept.
pub fn truncate_front(line: &str, columns: usize) -> String {
    truncate(&line.chars().rev().collect::<String>(), columns).chars().rev().collect()
}

/// Splits off as much of a line as fits in `columns`, at a space if one is near. It always takes at
/// least one character.
pub fn wrap(line: &str, columns: usize) -> (&str, &str) {
    if columns == usize::MAX {
        return (line, "");
    }
    let first = line.chars().next().map_or(0, char::len_utf8);
    let (fits, rest) = line.split_at(fitting_length(line, columns).max(first));
    if rest.is_empty() || rest.starts_with(' ') {
        return (fits, rest.strip_prefix(' ').unwrap_or(""));
    }
    match fits.rfind(' ') {
        Some(space) if space > fits.len() / 2 => (&line[..space], &line[space + 1..]),
        _ => (fits, rest),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_take_two_columns() {
        assert_eq!(truncate("修复登录跳转", 8), "修复登…");
        assert_eq!(truncate("修复登录", 8), "修复登录");
        assert_eq!(wrap("修复登录", 5), ("修复", "登录"));
        assert_eq!(wrap("修复", 0), ("修", "复"));
    }

    #[test]
    fn large_numbers_are_grouped_or_rounded() {
        assert_eq!(thousands(1_002_030), "1,002,030");
        assert_eq!([999, 12_345, 999_600].map(rounded), ["999", "12.3k", "1.0M"]);
    }

    #[test]
    fn lines_wrap_at_spaces() {
        assert_eq!(wrap("one two three", 9), ("one two", "three"));
        assert_eq!(wrap("one two three", 7), ("one two", "three"));
    }
}
