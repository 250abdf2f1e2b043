//! Words: quoting, escapes and expansions.

use std::mem;

use super::parser::Parser;
use super::{Part, Word};

/// The search for the `))` of arithmetic stops here, which keeps parsing linear.
const MAX_ARITHMETIC_BYTES: usize = 1024;

fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'<' | b'>')
}

impl Parser<'_> {
    /// The word has no parts if an operator or a blank is next.
    pub(super) fn word(&mut self) -> Word {
        let (start, mut parts) = (self.at, Vec::new());
        if self.eat("<(") || self.eat(">(") {
            parts.push(Part::Substitution { script: self.substituted_script(), is_quoted: false });
            // The value is the name of a pipe, not the script's output.
            parts.push(Part::Unknown(String::new()));
        }
        loop {
            let is_special = |byte| matches!(byte, b'\'' | b'"' | b'\\' | b'$' | b'`');
            match (self.take_until(|byte| ends_word(byte) || is_special(byte)), parts.last_mut()) {
                ("", _) => {}
                (run, Some(Part::Bare(text))) => text.push_str(run),
                (run, _) => parts.push(Part::Bare(run.to_owned())),
            }
            if self.eat("'") {
                parts.push(Part::Quoted(self.take_through("'").to_owned()));
            } else if self.eat("\"") {
                self.double_quoted(&mut parts);
            } else if self.eat("\\") {
                match self.next_char() {
                    Some('\n') => {}
                    Some(escaped) => parts.push(Part::Quoted(escaped.into())),
                    None => self.is_understood = false,
                }
            } else if let Some(expansion) = self.expansion(false) {
                parts.push(expansion);
            } else {
                return Word { span: start..self.at, parts };
            }
        }
    }

    /// The inside of double quotes, after the opening one.
    fn double_quoted(&mut self, parts: &mut Vec<Part>) {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|byte| matches!(byte, b'"' | b'\\' | b'$' | b'`')));
            if self.eat("\\\"") {
                text.push('"');
            } else if !self.escape_or_expansion(&mut text, parts) {
                break;
            }
        }
        self.is_understood &= self.eat("\"");
        parts.push(Part::Quoted(text));
    }

    /// The body of a here-document whose delimiter has no quotes. It runs to the end of the text.
    pub(super) fn expanded_body(&mut self, strips_tabs: bool, parts: &mut Vec<Part>) {
        let mut text = String::new();
        loop {
            if strips_tabs && self.text[..self.at].ends_with('\n') {
                while self.eat("\t") {}
            }
            text.push_str(self.take_until(|byte| matches!(byte, b'\n' | b'\\' | b'$' | b'`')));
            let start = self.at;
            if self.eat("\n") {
                text.push('\n');
            } else if !self.escape_or_expansion(&mut text, parts) {
                break;
            } else if strips_tabs && self.text[start..self.at].contains("\n\t") {
                // The shell strips these tabs too, and the expansion was read with them.
                self.is_understood = false;
            }
        }
        parts.push(Part::Quoted(text));
    }

    /// Reads one of the two in quoted text, if one is next. `text` holds what precedes it.
    fn escape_or_expansion(&mut self, text: &mut String, parts: &mut Vec<Part>) -> bool {
        if self.eat("\\") {
            match self.peek() {
                Some('\n') => self.at += 1,
                Some('$' | '`' | '\\') => text.extend(self.next_char()),
                _ => text.push('\\'),
            }
            return true;
        }
        let Some(expansion) = self.expansion(true) else { return false };
        parts.extend([Part::Quoted(mem::take(text)), expansion]);
        true
    }

    /// `None` unless a `$` or a backtick is next.
    fn expansion(&mut self, is_quoted: bool) -> Option<Part> {
        if self.eat("`") {
            let start = self.at;
            let end = start + self.take_through("`").len();
            return Some(Part::Backticks(self.within(start..end, Self::whole_script)));
        }
        if !self.eat("$") {
            return None;
        }
        if let Some(mut arithmetic) = self.arithmetic_word() {
            return arithmetic.parts.pop();
        }
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let variable = |name: &str| Part::Variable { name: name.to_owned(), is_quoted };
        let Some(next) = self.rest().bytes().next() else { return Some(Part::Quoted("$".into())) };
        Some(match next {
            _ if self.eat("(") => {
                Part::Substitution { script: self.substituted_script(), is_quoted }
            }
            _ if self.eat("{") => variable(self.take_through("}")),
            // The old form of arithmetic.
            _ if self.eat("[") => Part::Unknown(self.take_through("]").to_owned()),
            _ if !is_quoted && self.eat("'") => self.ansi_c_quoted(),
            _ if is_name(next) => variable(self.take_until(|byte| !is_name(byte))),
            b'?' | b'$' | b'!' | b'#' | b'@' | b'*' | b'-' => {
                self.at += 1;
                Part::Unknown(format!("${}", char::from(next)))
            }
            // `$"text"` may be translated.
            b'"' if !is_quoted => Part::Unknown(String::new()),
            _ => Part::Quoted("$".into()),
        })
    }

    /// The inside of `$'…'`.
    fn ansi_c_quoted(&mut self) -> Part {
        let mut text = String::new();
        loop {
            text.push_str(self.take_until(|byte| byte == b'\'' || byte == b'\\'));
            if self.eat("\\'") {
                text.push('\'');
            } else if self.eat("\\") {
                text.push('\\');
                text.extend(self.next_char());
            } else {
                break;
            }
        }
        self.is_understood &= self.eat("'");
        unescape(&text).map_or(Part::Unknown(text), Part::Quoted)
    }

    /// `((…))`, in which `<<` is a shift. `None` for `((a) | b)`, which is two subshells.
    pub(super) fn arithmetic_word(&mut self) -> Option<Word> {
        let inside = self.rest().strip_prefix("((")?;
        let mut open = 1;
        let length = inside.bytes().take(MAX_ARITHMETIC_BYTES).position(|byte| {
            open += i32::from(byte == b'(') - i32::from(byte == b')');
            open == 0
        })?;
        if !inside[length..].starts_with("))") {
            return None;
        }
        let span = self.at..self.at + "(())".len() + length;
        self.at = span.end;
        Some(Word { parts: vec![Part::Unknown(self.text[span.clone()].to_owned())], span })
    }
}

/// Decodes `\n`, `\t`, `\r` and `\\`. `None` for any other escape, since shells differ on those.
pub fn unescape(text: &str) -> Option<String> {
    let (mut plain, mut chars) = (String::new(), text.chars());
    while let Some(next) = chars.next() {
        if next != '\\' {
            plain.push(next);
            continue;
        }
        plain.push(match chars.next()? {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            '\\' => '\\',
            _ => return None,
        });
    }
    Some(plain)
}
