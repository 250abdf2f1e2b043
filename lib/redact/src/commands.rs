//! Passwords that only the program tells apart: `-p` is one to mysql, and not to mkdir.

use std::ops::Range;

use super::bytes::*;
use super::headers::cookies;
use super::names::Meaning;
use super::scan::Span;
use super::values::Form;
use super::words::{argument, judge, plain_word, quoted};

const LONGEST_COMMAND: usize = 1024;

/// Where the flags start in the rest of the command that a trigger names.
fn flags(text: &[u8], program: Range<usize>) -> impl Iterator<Item = usize> {
    let limit = if starts_word(text, program.start) {
        text.len().min(program.end + LONGEST_COMMAND)
    } else {
        0
    };
    let name = &text[program.clone()];
    let ends = move |at: usize| match text[at] {
        b'\n' => !text[..at].ends_with(b"\\") && !text[..at].ends_with(b"\\\r"),
        b'|' | b'&' => before(text, at) == b' ',
        b';' => byte(text, at + 1) == b' ' && !name.starts_with(b"curl"),
        // The next use of the program reads on from there.
        next => next == name[0] && text[at..].starts_with(name),
    };
    (program.end..limit)
        .take_while(move |&at| !ends(at))
        .filter(|&at| text[at] == b'-' && is_blank(before(text, at)))
}

/// Where the argument starts, if one of these flags is at `at`.
fn argument_of(text: &[u8], at: usize, names: &[&str]) -> Option<usize> {
    names
        .iter()
        .find(|name| text[at..].starts_with(name.as_bytes()))
        .map(|name| skip_blanks(text, at + name.len()))
}

fn password(text: &[u8], start: usize) -> Option<Span> {
    (byte(text, start) != b'-').then(|| argument(text, start, Meaning::Password, Form::Literal))?
}

/// `-u user:password`, and cookies.
pub fn curl(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let user_flags = ["-u", "-su", "-U", "--user ", "--user=", "--proxy-user "];
    for flag in flags(text, program) {
        if let Some(start) = argument_of(text, flag, &user_flags) {
            let pair = quoted(text, start).unwrap_or_else(|| plain_word(text, start));
            if let Some(colon) = text[pair.clone()].iter().position(|&next| next == b':') {
                spans.extend(judge(
                    text,
                    pair.start + colon + 1..pair.end,
                    Meaning::Password,
                    Form::Literal,
                ));
            }
        } else if let Some(start) = argument_of(text, flag, &["-b ", "--cookie "]) {
            cookies(text, start + quote(text, start), spans);
        }
    }
}

/// `-pPASSWORD`. After a space comes the database, and the password is asked for.
pub fn mysql(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let end = run_end(within(text, program.end, 8), program.end, |next| {
        next.is_ascii_lowercase() || next == b'-'
    });
    if byte(text, end) == b' ' {
        let attached = flags(text, program).filter(|&flag| byte(text, flag + 1) == b'p');
        spans.extend(attached.filter_map(|flag| password(text, flag + 2)));
    }
}

/// `-p PASSWORD` as the first flag. A later `-p` is the port of the ssh that it runs.
pub fn short_password(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let start = flags(text, program).next().and_then(|flag| argument_of(text, flag, &["-p"]));
    spans.extend(start.and_then(|start| password(text, start)));
}

/// `docker login -p PASSWORD`, and the programs that copy it.
pub fn login(text: &[u8], verb: Range<usize>, spans: &mut Vec<Span>) {
    let programs = ["docker ", "podman ", "registry ", "az ", "oc ", "cf ", "skopeo "];
    if programs.iter().any(|program| text[..verb.start].ends_with(program.as_bytes())) {
        after_flag(text, verb, "-p ", spans);
    }
}

pub fn redis(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    after_flag(text, program, "-a ", spans);
}

/// PowerShell's `ConvertTo-SecureString [-String] 'password'`, with its switches in any order.
pub fn secure_string(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let mut start = skip_blanks(text, program.end);
    for _ in ["-String", "-AsPlainText", "-Force"] {
        if byte(text, start) == b'-' {
            start = skip_blanks(text, plain_word(text, start).end);
        }
    }
    if quote(text, start) > 0 {
        spans.extend(password(text, start));
    }
}

fn after_flag(text: &[u8], program: Range<usize>, name: &str, spans: &mut Vec<Span>) {
    let start = flags(text, program).find_map(|flag| argument_of(text, flag, &[name]));
    spans.extend(start.and_then(|start| password(text, start)));
}

/// `IDENTIFIED [WITH plugin] BY 'password'`
pub fn sql_identified(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let mut at = trigger.end;
    if has_at(text, at, "with ") {
        at = plain_word(text, at + "with ".len()).end + 1;
    }
    let start = at + "by ".len();
    let is_sql = text[trigger.start] == b'I'
        || contains(&text[trigger.start.saturating_sub(80)..trigger.start], "user ");
    if is_sql && has_at(text, at, "by ") && quote(text, start) > 0 {
        spans.extend(password(text, start));
    }
}
