//! Values that a name gives away: assignments, fields, headers and long flags.

use std::ops::Range;

use super::MARK;
use super::bytes::*;
use super::headers::{authorization, cookies};
use super::names::{self, Meaning};
use super::scan::Span;
use super::values::{self, Form, JUDGED};
use super::words::{argument, judge, plain_word, quoted, word};

pub const LONGEST_NAME: usize = 64;
const SECTION_REACH: usize = 400;

/// A name in a text, and what it says.
struct Name<'a> {
    text: &'a [u8],
    start: usize,
    end: usize,
    meaning: Meaning,
}

/// Reads the name that a trigger is part of, and the value that it is given.
pub fn named(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let end = run_end(within(text, trigger.end, 12), trigger.end, is_url_safe);
    if !b"=: \t\"'`\\>]*".contains(&byte(text, end)) && line_break(text, end) == 0 {
        return;
    }
    let mut start = run_start(text, trigger.start, LONGEST_NAME, is_url_safe);
    if before(text, start) == b'\\' && start < trigger.start {
        start += 1;
    }
    if let Some(meaning) = names::meaning(&text[start..end]) {
        Name { text, start, end, meaning }.find(spans);
    } else if &text[start..end] == b"key" && b"?&".contains(&before(text, start)) {
        Name { text, start, end, meaning: Meaning::Doubtful }.find(spans);
    }
}

impl Name<'_> {
    fn find(&self, spans: &mut Vec<Span>) {
        let text = self.text;
        let mut after = self.end + quote(text, self.end);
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
                self.fallback(sign + 2)
            }
            [b'?', b'=', ..] => return self.assigned(sign + 1, spans),
            [b':', b'=', ..] | [b'=', b'>', ..] => self.quoted_at(skip_blanks(text, sign + 2)),
            [b'=' | b':', ..] => return self.assigned(sign, spans),
            [b'>', ..] if sign == self.end => self.element(sign + 1),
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

    /// What precedes the name on its line, as far back as any rule cares.
    fn lead(&self) -> &[u8] {
        &self.text[run_start(self.text, self.start, 120, |next| next != b'\n')..self.start]
    }

    fn starts_line(&self) -> bool {
        let lead = self.lead().trim_ascii_end();
        !lead.last().is_some_and(|last| last.is_ascii_alphabetic() || b",({\"/".contains(last))
            || lead.ends_with(b"\\n")
    }

    /// After `=` or `:`.
    fn assigned(&self, sign: usize, spans: &mut Vec<Span>) {
        let text = self.text;
        let is_bold = has_at(text, sign + 1, "** ");
        let start = skip_blanks(text, sign + 1 + if is_bold { 2 } else { 0 });
        let is_equals = text[sign] == b'=';
        if is_equals && sign == self.end && start > sign + 1 && quote(text, start) == 0 {
            // An empty shell variable, and then a command.
            return;
        }
        match self.meaning {
            // A test's verdict.
            _ if self.name() == b"PASS" && !is_equals => {}
            Meaning::Authorization => spans.extend(authorization(text, start + quote(text, start))),
            Meaning::Cookie => cookies(text, start + quote(text, start), spans),
            _ if quote(text, start) > 0 => spans.extend(self.quoted_at(start)),
            _ if line_break(text, start) > 0 && (sign > self.end || !is_equals) => {
                spans.extend(self.wrapped(start))
            }
            _ if !is_equals && b"|>".contains(&byte(text, start)) => {
                spans.extend(self.block(start))
            }
            _ if is_equals && start == self.end + 1 => spans.extend(self.attached(start)),
            // `file.go:12` and `arn:secret:name` assign nothing.
            _ if start == self.end + 1
                && !is_quote(before(text, self.start))
                && !self.starts_line() => {}
            _ => spans.extend(self.typed(start).or_else(|| self.unquoted(start, is_equals))),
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
            value.len() <= LONGEST_NAME
                && letters(self.name()).ends_with(&letters(&self.text[value.clone()]))
        };
        if self.meaning == Meaning::Authorization {
            return authorization(self.text, value.start);
        }
        // In prose, backticks hold code.
        let is_prose = self.text[at] == b'`' && !self.text[self.end..at].contains(&b'=');
        let form = if is_prose { Form::Loose } else { Form::Literal };
        judge(self.text, value, self.meaning, form).filter(|_| !is_own_name)
    }

    /// `NAME=value`: the shell, a URL, a connection string or a keyword argument.
    fn attached(&self, start: usize) -> Option<Span> {
        let text = self.text;
        let lead = before(text, self.start);
        let in_query = lead == b'?' || lead == b'&';
        let in_list = lead == b';' || self.name()[0].is_ascii_uppercase() && !self.is_upper_case();
        let ends = |at: usize| match text[at] {
            b'&' => in_query || is_parameter(text, at + 1),
            b'#' => in_query,
            b';' => in_list || is_parameter(text, at + 1),
            b',' => is_parameter(text, at + 1),
            _ => false,
        };
        let read = |text: &[u8]| word(text, start, ends);
        let value = read(within(text, start, JUDGED));
        let is_argument = b",)".contains(&byte(text, value.end)) || lead == b'(';
        let is_call = text[value.clone()].ends_with(b"(") || has_at(text, value.end, "()");
        let is_shell = self.is_upper_case() || self.name()[0] == b'-';
        let form = match () {
            () if is_call => Form::Loose,
            () if in_query || is_shell || (in_list && !is_argument) => Form::Literal,
            () if is_argument => Form::Loose,
            () => Form::Setting,
        };
        judge(text, value, self.meaning, form).map(|span| Span { end: read(text).end, ..span })
    }

    /// `name: Type = "value"`, and a prefixed string such as `b"value"`.
    fn typed(&self, start: usize) -> Option<Span> {
        let text = self.text;
        if b"brL@".contains(&byte(text, start)) && quote(text, start + 1) > 0 {
            return self.quoted_at(start + 1);
        }
        let is_type = |next| is_word(next) || b"&'[]<>?| ".contains(&next);
        let sign = run_end(within(text, start, 32), start, is_type);
        has_at(text, sign.wrapping_sub(1).min(sign), " = ").then(|| self.quoted_at(sign + 2))?
    }

    /// `name: value` or `name = value`, which code and prose also write.
    fn unquoted(&self, start: usize, is_equals: bool) -> Option<Span> {
        let text = self.text;
        let read =
            |text: &[u8]| word(text, start, |at| text[at] == b',' && quote(text, at + 1) > 0);
        let value = read(within(text, start, JUDGED));
        let next = skip_blanks(text, value.end);
        let ends_line =
            next == text.len() || line_break(text, next) > 0 || has_at(text, next, "# ");
        let is_no_code =
            || !is_equals || text[value.clone()].contains(&b'-') || self.is_in_section();
        let is_setting = ends_line && self.starts_line() && is_no_code();
        let form = if is_setting { Form::Setting } else { Form::Loose };
        judge(text, value, self.meaning, form).map(|span| Span { end: read(text).end, ..span })
    }

    /// Whether an INI file's `[section]` stands shortly above, so that `name = word` is no code.
    fn is_in_section(&self) -> bool {
        let above = &self.text[self.start.saturating_sub(SECTION_REACH)..self.start];
        above.split(|&next| next == b'\n').any(is_section_heading)
    }

    /// `${NAME:-value}`
    fn fallback(&self, start: usize) -> Option<Span> {
        let text = within(self.text, start, JUDGED);
        if quote(text, start) > 0 {
            return self.quoted_at(start);
        }
        let value = word(text, start, |at| text[at] == b'}');
        (byte(text, value.end) == b'}').then(|| judge(text, value, self.meaning, Form::Literal))?
    }

    /// A string that a formatter moved to an indented line of its own.
    fn wrapped(&self, line_end: usize) -> Option<Span> {
        let (text, line) = (self.text, next_line(self.text, line_end));
        let start = skip_blanks(text, line);
        let span = self.quoted_at(start).filter(|_| start > line)?;
        let after = run_end(text, span.end + quote(text, span.end), |next| b",;".contains(&next));
        let is_alone = after == text.len() || line_break(text, after) > 0;
        // A docstring or a message may stand there too.
        (is_alone && !text[span.range()].contains(&b' ')).then_some(span)
    }

    /// The first line of a YAML block, after `|` or `>-`.
    fn block(&self, sign: usize) -> Option<Span> {
        let end = sign + 1 + usize::from(byte(self.text, sign + 1) == b'-');
        let line = (line_break(self.text, end) > 0).then(|| next_line(self.text, end))?;
        let start = skip_blanks(self.text, line);
        self.argument(start, Form::Loose)
            .filter(|span| start > line && byte(self.text, span.end) != b':')
    }

    /// `<name>value</name>`
    fn element(&self, start: usize) -> Option<Span> {
        let text = within(self.text, start, JUDGED);
        let end = run_end(text, start, |next| next != b'<' && next != b'\n');
        let is_element = b"<:".contains(&before(text, self.start)) && has_at(text, end, "</");
        is_element.then(|| judge(text, start..end, self.meaning, Form::Literal))?
    }

    /// Whether this is itself the value of a `name` or a `key`.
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
            key += line_break(text, key).max(1);
        }
        let end = key + "value".len();
        let sign = skip_blanks(text, end + quote(text, end));
        if !has_at(text, key, "value") || !b":=".contains(&byte(text, sign)) {
            return None;
        }
        let start = skip_blanks(text, sign + 1);
        self.argument(start, Form::Literal)
    }

    /// `setenv("NAME", "value")`. A list of names looks the same, so the value must be a likely one.
    fn second_argument(&self, at: usize) -> Option<Span> {
        let opener = run_start(self.text, self.start, 8, |next| is_quote(next) || next == b'\\');
        let span = self.quoted_at(at)?;
        let is_flag = self.name().starts_with(b"--") && self.text[span.start] != b'-';
        let is_call = before(self.text, opener) == b'(';
        let value = &self.text[span.range()];
        let is_likely =
            !value.contains(&b' ') && values::is_secret(self.meaning, value, Form::Loose);
        ((is_flag || is_call) && is_likely).then_some(span)
    }

    /// A flag's argument, a `.netrc` entry, a Dockerfile's `ENV`, SQL, or a sentence.
    fn after_blank(&self, start: usize) -> Option<Span> {
        let (text, lead) = (self.text, self.lead());
        if self.name().starts_with(b"--") {
            let is_next_flag =
                byte(text, start) == b'-' && !values::is_random(&text[plain_word(text, start)]);
            let found = self.argument(start, Form::Setting).filter(|_| !is_next_flag)?;
            // In help and in prose, words follow the flag.
            let next = plain_word(text, skip_blanks(text, found.end));
            let is_words = |range: Range<usize>| {
                !range.is_empty() && text[range].iter().all(u8::is_ascii_alphabetic)
            };
            let is_prose = is_words(found.range())
                && is_words(next)
                && !values::is_random(&text[found.range()]);
            return (!is_prose).then_some(found);
        }
        if self.name() == b"requirepass" || (self.is_upper_case() && lead.ends_with(b"ENV ")) {
            return self.argument(start, Form::Setting);
        }
        if lead.ends_with(b"#define ") {
            return self.quoted_at(start);
        }
        if lead.ends_with(b" set ") || lead.ends_with(b"setenv ") || lead.ends_with(b"setx ") {
            return self.argument(start, Form::Loose);
        }
        if self.meaning == Meaning::Password && is_one_of(self.name(), "password") {
            let is_sql =
                self.is_upper_case() || ends_with(lead, "with ") || ends_with(lead, "encrypted ");
            if is_sql && byte(text, start) == b'\'' {
                return self.quoted_at(start);
            }
            let previous = &text[self.start.saturating_sub(120)..self.start];
            if contains(previous, "login ")
                && (contains(previous, "machine ") || contains(lead, "default "))
            {
                return self.argument(start, Form::Setting);
            }
        }
        has_at(text, start, "is ").then(|| self.stated(start + 3))?
    }

    /// "The password is …". Only a value that is no word is taken.
    fn stated(&self, start: usize) -> Option<Span> {
        let span = self.argument(start, Form::Loose)?;
        let value = within(&self.text[span.range()], 0, JUDGED);
        let is_mixed =
            value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
        let is_no_word =
            is_mixed && value.len() >= 7 && !value.contains(&b'-') && !value.contains(&b' ');
        (is_no_word || values::is_random(value)).then_some(span)
    }

    fn argument(&self, start: usize, form: Form) -> Option<Span> {
        argument(self.text, start, self.meaning, form)
    }
}

/// It may stand behind a line number or a diff sign.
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
