//! Secrets that are recognised by their name: assignments, fields, headers and long flags.

use std::ops::Range;

use super::MARK;
use super::bytes::*;
use super::headers::{authorization, cookies};
use super::labels;
use super::names::{self, NameKind};
use super::scan::Span;
use super::value_bounds::{argument, plain_word, quoted, secret_span, word};
use super::values::{self, EXAMINED_BYTES, ValueSyntax};

pub(crate) const MAX_NAME_BYTES: usize = 64;
/// How far a name may go on after its telling word.
const MAX_SUFFIX_BYTES: usize = 32;
const SECTION_LOOKBACK: usize = 400;

/// A name in the text, and the kind of secret that it suggests.
struct Name<'a> {
    text: &'a [u8],
    start: usize,
    end: usize,
    name_kind: NameKind,
}

/// Reads the name that contains the trigger, and checks the value assigned to it.
pub(crate) fn named(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let end = run_end(within(text, trigger.end, MAX_SUFFIX_BYTES), trigger.end, is_url_safe);
    if !b"=: \t\"'`\\>]*|".contains(&byte(text, end)) && line_break_length(text, end) == 0 {
        return;
    }
    let mut start = run_start(text, trigger.start, MAX_NAME_BYTES, is_url_safe);
    if before(text, start) == b'\\' && start < trigger.start {
        start += 1;
    }
    start = labels::two_words(text, start..end).unwrap_or(start);
    if let Some(name_kind) = names::classify(&text[start..end]) {
        Name { text, start, end, name_kind }.find(spans);
    } else if &text[start..end] == b"key" && b"?&".contains(&before(text, start)) {
        Name { text, start, end, name_kind: NameKind::Ambiguous }.find(spans);
    }
}

/// As `named`, for a word that also begins common ones. Its trigger includes the byte after it.
pub(crate) fn named_by_short_word(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    named(text, trigger.start..trigger.end - 1, spans);
}

impl Name<'_> {
    fn find(&self, spans: &mut Vec<Span>) {
        let text = self.text;
        let mut after = self.end + quote_length(text, self.end);
        let is_quoted = after > self.end;
        if is_quoted && byte(text, after) == b']' {
            after += 1;
        } else if has_at(text, after, "**") {
            after += 2;
        }
        let sign = skip_blanks(text, after);
        let found = match rest(text, sign) {
            [b'=', b'=', ..] | [b':', b':', ..] => None,
            [b':', b'-' | b'=', ..] if text[..self.start].ends_with(b"${") => {
                self.shell_default(sign + 2)
            }
            [b'?', b'=', ..] => return self.assigned_value(sign + 1, spans),
            [b':', b'=', ..] | [b'=', b'>', ..] => self.quoted_at(skip_blanks(text, sign + 2)),
            [b'=' | b':', ..] => return self.assigned_value(sign, spans),
            [b'>', ..] if sign == self.end => self.xml_element(sign + 1),
            [b'|', ..] => return labels::in_table(text, sign, self.name_kind, spans),
            _ if self.follows_name_key() => self.paired_value(after),
            [b',', ..] if is_quoted => self.second_argument(skip_blanks(text, sign + 1)),
            _ if sign > self.end && !is_quoted => self.after_blank(sign),
            _ => None,
        };
        spans.extend(found);
    }

    fn name(&self) -> &[u8] {
        &self.text[self.start..self.end]
    }

    fn is_upper_case(&self) -> bool {
        !self.name().iter().any(u8::is_ascii_lowercase)
    }

    /// Up to 120 bytes before the name on its line. No rule needs more.
    fn line_prefix(&self) -> &[u8] {
        &self.text[run_start(self.text, self.start, 120, |next| next != b'\n')..self.start]
    }

    fn starts_line(&self) -> bool {
        let prefix = self.line_prefix().trim_ascii_end();
        !prefix.last().is_some_and(|last| last.is_ascii_alphabetic() || b",({\"/".contains(last))
            || prefix.ends_with(b"\\n")
    }

    /// Checks the value after `=` or `:`.
    fn assigned_value(&self, sign: usize, spans: &mut Vec<Span>) {
        let text = self.text;
        let is_bold = has_at(text, sign + 1, "** ");
        let start = skip_blanks(text, sign + 1 + if is_bold { 2 } else { 0 });
        let is_equals = text[sign] == b'=';
        if is_equals && sign == self.end && start > sign + 1 && quote_length(text, start) == 0 {
            // `NAME= command` sets an empty shell variable.
            return;
        }
        match self.name_kind {
            // `PASS: …` is a test result.
            _ if self.name() == b"PASS" && !is_equals => {}
            NameKind::Authorization => {
                spans.extend(authorization(text, start + quote_length(text, start)))
            }
            NameKind::Cookie => cookies(text, start + quote_length(text, start), spans),
            _ if quote_length(text, start) > 0 => spans.extend(self.quoted_at(start)),
            _ if line_break_length(text, start) > 0 && (sign > self.end || !is_equals) => {
                spans.extend(self.value_on_next_line(start))
            }
            _ if !is_equals && b"|>".contains(&byte(text, start)) => {
                spans.extend(self.yaml_block(start))
            }
            _ if is_equals && start == self.end + 1 => spans.extend(self.attached_value(start)),
            // `file.go:12` and `arn:secret:name` assign nothing.
            _ if start == self.end + 1
                && !is_quote(before(text, self.start))
                && !self.starts_line() => {}
            _ => spans
                .extend(self.typed_value(start).or_else(|| self.unquoted_value(start, is_equals))),
        }
    }

    fn quoted_at(&self, at: usize) -> Option<Span> {
        let value = quoted(self.text, at)?;
        let is_own_name = {
            let letters = |text: &[u8]| -> Vec<u8> {
                text.iter()
                    .filter(|next| next.is_ascii_alphanumeric())
                    .map(u8::to_ascii_lowercase)
                    .collect()
            };
            value.len() <= MAX_NAME_BYTES
                && letters(self.name()).ends_with(&letters(&self.text[value.clone()]))
        };
        if self.name_kind == NameKind::Authorization {
            return authorization(self.text, value.start);
        }
        if is_own_name {
            return None;
        }
        // In prose, backticks hold code.
        let is_prose = self.text[at] == b'`' && !self.text[self.end..at].contains(&b'=');
        let syntax = if is_prose { ValueSyntax::MaybeCode } else { ValueSyntax::Literal };
        secret_span(self.text, value, self.name_kind, syntax)
    }

    /// `NAME=value`: the shell, a URL, a connection string or a keyword argument.
    fn attached_value(&self, start: usize) -> Option<Span> {
        let text = self.text;
        let prefix = before(text, self.start);
        let in_query = prefix == b'?' || prefix == b'&';
        let in_list =
            prefix == b';' || self.name()[0].is_ascii_uppercase() && !self.is_upper_case();
        let ends = |at: usize| match text[at] {
            b'&' => in_query || is_parameter(text, at + 1),
            b'#' => in_query,
            b';' => in_list || is_parameter(text, at + 1),
            b',' => is_parameter(text, at + 1),
            _ => false,
        };
        let read = |text: &[u8]| word(text, start, ends);
        let value = read(within(text, start, EXAMINED_BYTES));
        let is_argument = b",)".contains(&byte(text, value.end)) || prefix == b'(';
        let is_call = text[value.clone()].ends_with(b"(") || has_at(text, value.end, "()");
        let is_shell = self.is_upper_case() || self.name()[0] == b'-';
        let syntax = if is_call {
            ValueSyntax::MaybeCode
        } else if in_query || is_shell || (in_list && !is_argument) {
            ValueSyntax::Literal
        } else if is_argument {
            ValueSyntax::MaybeCode
        } else {
            ValueSyntax::Setting
        };
        let span = secret_span(text, value, self.name_kind, syntax)?;
        Some(Span { end: read(text).end, ..span })
    }

    /// `name: Type = "value"`, and a prefixed string such as `b"value"`.
    fn typed_value(&self, start: usize) -> Option<Span> {
        let text = self.text;
        if b"brL@".contains(&byte(text, start)) && quote_length(text, start + 1) > 0 {
            return self.quoted_at(start + 1);
        }
        let is_type = |next| is_word(next) || b"&'[]<>?| ".contains(&next);
        let sign = run_end(within(text, start, 32), start, is_type);
        if has_at(text, sign.saturating_sub(1), " = ") { self.quoted_at(sign + 2) } else { None }
    }

    /// `name: value` or `name = value`. Code and prose use these forms too.
    fn unquoted_value(&self, start: usize, is_equals: bool) -> Option<Span> {
        let text = self.text;
        let read = |text: &[u8]| {
            word(text, start, |at| text[at] == b',' && quote_length(text, at + 1) > 0)
        };
        let value = read(within(text, start, EXAMINED_BYTES));
        let next = skip_blanks(text, value.end);
        let ends_line =
            next == text.len() || line_break_length(text, next) > 0 || has_at(text, next, "# ");
        let is_not_code =
            || !is_equals || text[value.clone()].contains(&b'-') || self.is_in_section();
        let is_setting = ends_line && self.starts_line() && is_not_code();
        let syntax = if is_setting { ValueSyntax::Setting } else { ValueSyntax::MaybeCode };
        let span = secret_span(text, value, self.name_kind, syntax)?;
        Some(Span { end: read(text).end, ..span })
    }

    /// Whether an INI `[section]` heading is shortly above, which makes `name = word` a setting
    /// rather than code.
    fn is_in_section(&self) -> bool {
        let above = &self.text[self.start.saturating_sub(SECTION_LOOKBACK)..self.start];
        above.split(|&next| next == b'\n').any(is_section_heading)
    }

    /// `${NAME:-value}`
    fn shell_default(&self, start: usize) -> Option<Span> {
        let text = within(self.text, start, EXAMINED_BYTES);
        if quote_length(text, start) > 0 {
            return self.quoted_at(start);
        }
        let value = word(text, start, |at| text[at] == b'}');
        if byte(text, value.end) != b'}' {
            return None;
        }
        secret_span(text, value, self.name_kind, ValueSyntax::Literal)
    }

    /// A string that a formatter moved to an indented line of its own.
    fn value_on_next_line(&self, line_end: usize) -> Option<Span> {
        let (text, line) = (self.text, next_line(self.text, line_end));
        let start = skip_blanks(text, line);
        if start == line {
            return None;
        }
        let span = self.quoted_at(start)?;
        let after =
            run_end(text, span.end + quote_length(text, span.end), |next| b",;".contains(&next));
        let is_alone = after == text.len() || line_break_length(text, after) > 0;
        // A string with spaces is more likely a docstring or a message.
        (is_alone && !text[span.range()].contains(&b' ')).then_some(span)
    }

    /// The first line of a YAML block, after `|` or `>-`.
    fn yaml_block(&self, sign: usize) -> Option<Span> {
        let end = sign + 1 + usize::from(byte(self.text, sign + 1) == b'-');
        if line_break_length(self.text, end) == 0 {
            return None;
        }
        let line = next_line(self.text, end);
        let start = skip_blanks(self.text, line);
        self.argument(start, ValueSyntax::MaybeCode)
            .filter(|span| start > line && byte(self.text, span.end) != b':')
    }

    /// `<name>value</name>`
    fn xml_element(&self, start: usize) -> Option<Span> {
        let text = within(self.text, start, EXAMINED_BYTES);
        let end = run_end(text, start, |next| next != b'<' && next != b'\n');
        let is_element = b"<:".contains(&before(text, self.start)) && has_at(text, end, "</");
        if is_element {
            secret_span(text, start..end, self.name_kind, ValueSyntax::Literal)
        } else {
            None
        }
    }

    /// Whether this name is itself the value of a `name` or `key` field.
    fn follows_name_key(&self) -> bool {
        let key_end = run_start(self.text, self.start, 12, |next| b" :=\"'\\".contains(&next));
        let key = &self.text[..key_end];
        self.text[key_end..self.start].iter().any(|next| b":=".contains(next))
            && (ends_with(key, "name") || ends_with(key, "key"))
    }

    /// The `value` that goes with that `name`, in YAML, JSON or XML.
    fn paired_value(&self, after: usize) -> Option<Span> {
        let text = self.text;
        let mut key = after;
        while key < text.len().min(after + 120) && !text[key].is_ascii_alphabetic() {
            key += line_break_length(text, key).max(1);
        }
        let end = key + "value".len();
        let sign = skip_blanks(text, end + quote_length(text, end));
        if !has_at(text, key, "value") || !b":=".contains(&byte(text, sign)) {
            return None;
        }
        let start = skip_blanks(text, sign + 1);
        self.argument(start, ValueSyntax::Literal)
    }

    /// `setenv("NAME", "value")`. A list of names looks the same, so the value must look like a
    /// secret.
    fn second_argument(&self, at: usize) -> Option<Span> {
        let opener = run_start(self.text, self.start, 8, |next| is_quote(next) || next == b'\\');
        let span = self.quoted_at(at)?;
        let is_flag = self.name().starts_with(b"--") && self.text[span.start] != b'-';
        let is_call = before(self.text, opener) == b'(';
        let value = &self.text[span.range()];
        let is_likely = !value.contains(&b' ')
            && values::is_secret(self.name_kind, value, ValueSyntax::MaybeCode);
        ((is_flag || is_call) && is_likely).then_some(span)
    }

    /// A flag's argument, a `.netrc` entry, a Dockerfile's `ENV`, SQL, or a sentence.
    fn after_blank(&self, start: usize) -> Option<Span> {
        let (text, prefix) = (self.text, self.line_prefix());
        if self.name().starts_with(b"--") {
            let is_next_flag =
                byte(text, start) == b'-' && !values::is_random(&text[plain_word(text, start)]);
            if is_next_flag {
                return None;
            }
            let found = self.argument(start, ValueSyntax::Setting)?;
            // In help text and prose, ordinary words follow the flag.
            let next = plain_word(text, skip_blanks(text, found.end));
            let is_words = |range: Range<usize>| {
                !range.is_empty() && text[range].iter().all(u8::is_ascii_alphabetic)
            };
            let is_prose = is_words(found.range())
                && is_words(next)
                && !values::is_random(&text[found.range()]);
            return (!is_prose).then_some(found);
        }
        if self.name() == b"requirepass" || (self.is_upper_case() && prefix.ends_with(b"ENV ")) {
            return self.argument(start, ValueSyntax::Setting);
        }
        if prefix.ends_with(b"#define ") {
            return self.quoted_at(start);
        }
        if prefix.ends_with(b" set ") || prefix.ends_with(b"setenv ") || prefix.ends_with(b"setx ")
        {
            return self.argument(start, ValueSyntax::MaybeCode);
        }
        if self.name_kind == NameKind::Password && is_one_of(self.name(), "password") {
            let is_sql = self.is_upper_case()
                || ends_with(prefix, "with ")
                || ends_with(prefix, "encrypted ");
            if is_sql && byte(text, start) == b'\'' {
                return self.quoted_at(start);
            }
            let previous = &text[self.start.saturating_sub(120)..self.start];
            if contains(previous, "login ")
                && (contains(previous, "machine ") || contains(prefix, "default "))
            {
                return self.argument(start, ValueSyntax::Setting);
            }
        }
        if has_at(text, start, "is ") {
            self.value_in_sentence(start + 3)
        } else {
            labels::after_remark(text, start, self.name_kind)
        }
    }

    /// "The password is …". An ordinary word there does not count.
    fn value_in_sentence(&self, start: usize) -> Option<Span> {
        let span = self.argument(start, ValueSyntax::MaybeCode)?;
        let value = within(&self.text[span.range()], 0, EXAMINED_BYTES);
        let is_mixed =
            value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
        let is_not_a_word =
            is_mixed && value.len() >= 7 && !value.contains(&b'-') && !value.contains(&b' ');
        (is_not_a_word || values::is_random(value)).then_some(span)
    }

    fn argument(&self, start: usize, syntax: ValueSyntax) -> Option<Span> {
        argument(self.text, start, self.name_kind, syntax)
    }
}

/// The heading may follow a line number or a diff sign.
fn is_section_heading(line: &[u8]) -> bool {
    let start = run_end(line, 0, |next| !next.is_ascii_alphabetic() && next != b'[');
    let heading = line[start..].trim_ascii_end();
    let [b'[', name @ .., b']'] = heading else { return false };
    let is_name = name.iter().all(|&next| is_url_safe(next) || b" .:".contains(&next));
    is_name && name.len() > 1 && heading != MARK.as_bytes()
}

/// Whether `name=` is at `at`.
fn is_parameter(text: &[u8], at: usize) -> bool {
    let end = run_end(within(text, at, 32), at, |next| next.is_ascii_alphabetic() || next == b'_');
    end > at + 1 && byte(text, end) == b'='
}
