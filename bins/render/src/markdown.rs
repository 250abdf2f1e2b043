//! Escaping text for Markdown.

use std::io::{self, Write};

use crate::words;

/// Text for a heading, a list item or a table cell: one line, with no markup left active.
pub fn inline(text: &str) -> String {
    let line = words::one_line(text);
    let leading_digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let mut escaped = String::with_capacity(line.len());
    for (at, c) in line.char_indices() {
        let opens_list = match c {
            '-' | '+' | '=' => at == 0,
            '.' | ')' => at > 0 && at == leading_digits,
            _ => false,
        };
        match c {
            // Not every Markdown viewer honours a backslash before these.
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '&' => escaped.push_str("&amp;"),
            _ if opens_list || "\\`*_[]#|~$".contains(c) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}

/// One line as a code span.
pub fn code(text: &str) -> String {
    let line = words::one_line(text);
    let ticks = "`".repeat(longest_backtick_run(&line) + 1);
    let pad = if ticks.len() > 1 || line.is_empty() { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// Printable text as a fenced block that nothing in it can close, and a blank line.
pub fn fence(out: &mut impl Write, language: &str, text: &str) -> io::Result<()> {
    let ticks = "`".repeat(longest_backtick_run(text).max(2) + 1);
    writeln!(out, "{ticks}{language}\n{text}\n{ticks}\n")
}

fn longest_backtick_run(text: &str) -> usize {
    text.as_bytes().split(|&byte| byte != b'`').map(<[u8]>::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inline_text_opens_no_structure() {
        assert_eq!(inline("# a\n[b](c) <i>"), r"\# a \[b\](c) &lt;i&gt;");
        assert_eq!(inline("12. a-b."), r"12\. a-b.");
        assert_eq!(code("`a``"), "``` `a`` ```");
    }
}
