//! Passwords in command-line flags. The meaning depends on the program: `-p` is a password to
//! mysql, but not to mkdir.

use std::ops::Range;

use super::bytes::*;
use super::headers::cookies;
use super::names::NameKind;
use super::scan::Span;
use super::value_bounds::{argument, plain_word, quoted, secret_span};
use super::values::ValueSyntax;

const MAX_COMMAND_BYTES: usize = 1024;
/// How far a pipe or a here-string may be from the word that shows what its command reads.
const MAX_PIPE_BYTES: usize = 200;

/// The offset of each flag that follows a program's name. This scans any text, including prose and
/// escaped JSON, so it cannot use the shell parser.
fn flag_offsets(text: &[u8], program: Range<usize>) -> impl Iterator<Item = usize> {
    let limit = if starts_word(text, program.start) {
        text.len().min(program.end + MAX_COMMAND_BYTES)
    } else {
        0
    };
    let name = &text[program.clone()];
    let ends = move |at: usize| match text[at] {
        b'\n' => !text[..at].ends_with(b"\\") && !text[..at].ends_with(b"\\\r"),
        b'|' | b'&' => before(text, at) == b' ',
        b';' => byte(text, at + 1) == b' ' && !name.starts_with(b"curl"),
        // The next mention of the program is a trigger of its own, and is scanned from there.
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
    if byte(text, start) == b'-' {
        return None;
    }
    argument(text, start, NameKind::Password, ValueSyntax::Literal)
}

/// `-u user:password`, and cookies.
pub(crate) fn curl(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let user_flags = ["-u", "-su", "-U", "--user ", "--user=", "--proxy-user "];
    for flag in flag_offsets(text, program) {
        if let Some(start) = argument_of(text, flag, &user_flags) {
            let pair = quoted(text, start).unwrap_or_else(|| plain_word(text, start));
            if let Some(colon) = text[pair.clone()].iter().position(|&next| next == b':') {
                spans.extend(secret_span(
                    text,
                    pair.start + colon + 1..pair.end,
                    NameKind::Password,
                    ValueSyntax::Literal,
                ));
            }
        } else if let Some(start) = argument_of(text, flag, &["-b ", "--cookie "]) {
            cookies(text, start + quote_length(text, start), spans);
        }
    }
}

/// `-pPASSWORD`. In `-p NAME`, NAME is the database and mysql prompts for the password.
pub(crate) fn mysql(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let end = run_end(within(text, program.end, 8), program.end, |next| {
        next.is_ascii_lowercase() || next == b'-'
    });
    if byte(text, end) == b' ' {
        let attached = flag_offsets(text, program).filter(|&flag| byte(text, flag + 1) == b'p');
        spans.extend(attached.filter_map(|flag| password(text, flag + 2)));
    }
}

/// `-p PASSWORD` as the first flag. A later `-p` is the port of the ssh that it runs.
pub(crate) fn short_password(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let start =
        flag_offsets(text, program).next().and_then(|flag| argument_of(text, flag, &["-p"]));
    spans.extend(start.and_then(|start| password(text, start)));
}

/// `docker login -p PASSWORD`, and programs with the same syntax.
pub(crate) fn login(text: &[u8], verb: Range<usize>, spans: &mut Vec<Span>) {
    let programs = ["docker ", "podman ", "registry ", "az ", "oc ", "cf ", "skopeo "];
    if programs.iter().any(|program| text[..verb.start].ends_with(program.as_bytes())) {
        after_flag(text, verb, "-p ", spans);
    }
}

pub(crate) fn redis(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    after_flag(text, program, "-a ", spans);
}

/// `-passin pass:PASSWORD` and its kin. After `env:` or `file:` there is only a name.
pub(crate) fn openssl(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let flags = ["-pass ", "-passin ", "-passout ", "-password "];
    for start in flag_offsets(text, program).filter_map(|flag| argument_of(text, flag, &flags)) {
        let word = quoted(text, start).unwrap_or_else(|| plain_word(text, start));
        let value = word.start + "pass:".len();
        if word.start == start && has_at(text, start, "pass:") {
            spans.extend(password(text, value));
        } else if text[word.clone()].starts_with(b"pass:") {
            spans.extend(secret_span(
                text,
                value..word.end,
                NameKind::Password,
                ValueSyntax::Literal,
            ));
        }
    }
}

/// PowerShell's `ConvertTo-SecureString [-String] 'password'`, with its switches in any order.
pub(crate) fn secure_string(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let mut start = skip_blanks(text, program.end);
    for _ in ["-String", "-AsPlainText", "-Force"] {
        if byte(text, start) == b'-' {
            start = skip_blanks(text, plain_word(text, start).end);
        }
    }
    if quote_length(text, start) > 0 {
        spans.extend(password(text, start));
    }
}

/// `gh secret set NAME --body VALUE`, and its kin from other tools.
pub(crate) fn secret_store(text: &[u8], verb: Range<usize>, spans: &mut Vec<Span>) {
    let flags = ["--body ", "--body=", "-b", "--value ", "--value=", "--secret-string "];
    let start = flag_offsets(text, verb.clone()).find_map(|flag| argument_of(text, flag, &flags));
    spans.extend(start.and_then(|start| password(text, start)));
    on_stdin(text, verb, spans);
}

/// `security add-generic-password -w PASSWORD`
pub(crate) fn keychain(text: &[u8], verb: Range<usize>, spans: &mut Vec<Span>) {
    if text[..verb.start].ends_with(b"add") {
        after_flag(text, verb.start + 1..verb.end, "-w ", spans);
    }
}

/// With `-S` among its own flags, sudo reads the password from stdin.
pub(crate) fn sudo(text: &[u8], program: Range<usize>, spans: &mut Vec<Span>) {
    let words = within(text, program.end, 40)[program.end..].split(|&next| next == b' ');
    let mut flags = words.take_while(|word| word.starts_with(b"-"));
    if flags.any(|flag| flag == b"--stdin" || (!flag.starts_with(b"--") && flag.contains(&b'S'))) {
        on_stdin(text, program, spans);
    }
}

/// What `echo` or `printf` pipes into the command that holds `reader`, or its here-string.
pub(crate) fn on_stdin(text: &[u8], reader: Range<usize>, spans: &mut Vec<Span>) {
    let is_in_command = |next| !b"|;&\n".contains(&next);
    let end = run_end(within(text, reader.end, MAX_PIPE_BYTES), reader.end, is_in_command);
    if let Some(at) = memchr::memmem::find(&text[reader.end..end], b"<<<") {
        spans.extend(password(text, skip_blanks(text, reader.end + at + "<<<".len())));
    }
    let command = run_start(text, reader.start, MAX_PIPE_BYTES, is_in_command);
    if before(text, command) != b'|' {
        return;
    }
    let line = run_start(text, command, MAX_PIPE_BYTES, |next| next != b'\n');
    let after = |printer: &str| {
        Some(
            line + memchr::memmem::rfind(&text[line..command], printer.as_bytes())? + printer.len(),
        )
    };
    let Some(mut start) = after("echo ").max(after("printf ")) else { return };
    // A flag such as `-n`, or a format such as `'%s\n'`, may come first.
    let printed = text[..command - 1].trim_ascii_end();
    if byte(text, start) == b'-' || byte(text, start + quote_length(text, start)) == b'%' {
        start = skip_blanks(text, run_end(printed, start, |next| next != b' '));
    }
    let is_last_word = |span: &Span| span.end + quote_length(printed, span.end) == printed.len();
    spans.extend(password(printed, start).filter(is_last_word));
}

fn after_flag(text: &[u8], program: Range<usize>, name: &str, spans: &mut Vec<Span>) {
    let start = flag_offsets(text, program).find_map(|flag| argument_of(text, flag, &[name]));
    spans.extend(start.and_then(|start| password(text, start)));
}

/// `IDENTIFIED [WITH plugin] BY 'password'`
pub(crate) fn sql_identified(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let mut at = trigger.end;
    if has_at(text, at, "with ") {
        at = plain_word(text, at + "with ".len()).end + 1;
    }
    let start = at + "by ".len();
    let is_sql = text[trigger.start] == b'I'
        || contains(&text[trigger.start.saturating_sub(80)..trigger.start], "user ");
    if is_sql && has_at(text, at, "by ") && quote_length(text, start) > 0 {
        spans.extend(password(text, start));
    }
}
