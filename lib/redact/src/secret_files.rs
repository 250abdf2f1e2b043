//! Files that are secret as a whole, and the calls that read or write them.

use std::ops::Range;

use base::json;
use records::event::{ToolCall, ToolKind};

use super::MARK;
use super::bytes::*;
use super::scan::Span;
use super::shell::{code_touches, command_touches, is_file_word};

/// `.env.example` and similar files are meant to be committed, and `.env.go` is code.
const PUBLIC_SUFFIXES: &str =
    "example sample template tmpl tpl dist defaults schema md go rs js ts py";
const SSH_KEYS: [&str; 4] = ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"];

/// Other files that hold only secrets, by the end of their path.
const CREDENTIAL_FILES: [&str; 10] = [
    ".pgpass",
    "pgpass.conf",
    ".dev.vars",
    ".netrc",
    ".git-credentials",
    ".htpasswd",
    ".vault-token",
    ".aws/credentials",
    ".credentials.json",
    ".codex/auth.json",
];

/// Whether a file's name says that all of it is secret.
pub fn is_secret_file(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path).as_bytes();
    let is_env_variant =
        has_at(name, 0, ".env") && matches!(byte(name, 4), b'.' | b'-' | b'_' | b'*');
    if is_env_variant || name.starts_with(b".dev.vars.") {
        let suffix = name.rsplit(|next| b".-_".contains(next)).next().unwrap_or_default();
        return !is_one_of(suffix, PUBLIC_SUFFIXES);
    }
    // `this.netrc` is code.
    let is_named = |end: &&str| {
        path.strip_suffix(end)
            .is_some_and(|folder| folder.is_empty() || folder.ends_with(['/', '\\']))
    };
    [".env", ".envrc", ".pem", ".key"].iter().any(|suffix| ends_with(name, suffix))
        || SSH_KEYS.iter().any(|key| name == key.as_bytes())
        || CREDENTIAL_FILES.iter().any(is_named)
}

/// Whether a call's arguments or its result may hold the text of a secret file.
pub fn touches_secret_file(call: &ToolCall) -> bool {
    if call.path.as_deref().is_some_and(is_secret_file) {
        return true;
    }
    match (&call.command, call.kind) {
        (Some(command), _) => command_touches(command) || patch_touches(command),
        (None, ToolKind::Agent) => false,
        // Text written into another file may mention `.env` without being secret.
        (None, ToolKind::Read | ToolKind::Write | ToolKind::Edit) if call.path.is_some() => {
            patch_touches(call.arguments.json())
        }
        (None, _) => arguments_touch(call.arguments.json()),
    }
}

/// A quick pre-check, which is false for nearly all text.
pub(crate) fn may_name_secret_file(text: &str) -> bool {
    let text = text.as_bytes();
    memchr::memchr2_iter(b'.', b'_', text).any(|at| match text[at] {
        b'.' => {
            ["env", "pem", "key"].iter().any(|suffix| has_at(text, at + 1, suffix))
                || CREDENTIAL_FILES.iter().any(|name| text[at..].starts_with(name.as_bytes()))
                || text[..at].ends_with(b"pgpass")
        }
        _ => at >= 2 && SSH_KEYS.iter().any(|key| text[at - 2..].starts_with(key.as_bytes())),
    })
}

/// Whether a tool's arguments name a secret file, under a key for paths or in a command.
pub(crate) fn arguments_touch(arguments: &str) -> bool {
    may_name_secret_file(arguments)
        && string_members(arguments).any(|(key, encoded)| {
            may_name_secret_file(encoded)
                && json::string(encoded).is_some_and(|value| member_touches(key, &value))
        })
}

fn member_touches(key: &str, value: &str) -> bool {
    let has_key = |words: &[&str]| words.iter().any(|word| contains(key.as_bytes(), word));
    if has_key(&["path", "file", "glob", "include", "uri", "source", "target"]) {
        is_secret_file(value) && !value.contains('\n')
    } else if has_key(&["command", "cmd"]) {
        command_touches(value) || patch_touches(value)
    } else if matches!(key, "" | "input" | "arguments" | "code" | "script") {
        patch_touches(value) || is_file_word(value) || code_touches(value)
    } else {
        has_key(&["patch"]) && patch_touches(value)
    }
}

/// Each string of a JSON value, still quoted and escaped, with the last key before it.
pub(crate) fn string_members(json: &str) -> impl Iterator<Item = (&str, &str)> {
    let bytes = json.as_bytes();
    let (mut at, mut key) = (0, "");
    std::iter::from_fn(move || {
        loop {
            let start = at + memchr::memchr(b'"', rest(bytes, at))?;
            at = json::string_end(bytes, start)?;
            if byte(bytes, skip_blanks(bytes, at)) != b':' {
                return Some((key, &json[start..at]));
            }
            key = key_suffix(&json[start + 1..at - 1]);
        }
    })
}

/// The first secret file that a command or a patch names.
pub(crate) fn first_secret_file(text: &str) -> Option<&str> {
    text.split(|next: char| next.is_whitespace() || "\"'`<>()=;|&,".contains(next))
        .find(|word| is_file_word(word))
}

/// Finds a line of a secret file in the output of a search over many files: `path:12:NAME=value`.
pub(crate) fn search_hit(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let is_path = |next| is_url_safe(next) || next == b'.' || next == b'/';
    let colon = run_end(within(text, trigger.end, 24), trigger.end, is_path);
    if byte(text, colon) != b':' {
        return;
    }
    let path = run_start(text, trigger.start, 256, is_path);
    let number_end = run_end(within(text, colon, 8), colon + 1, |next| next.is_ascii_digit());
    let start = if byte(text, number_end) == b':' { number_end + 1 } else { colon + 1 };
    let name = start + if has_at(text, start, "export ") { "export ".len() } else { 0 };
    let sign = run_end(within(text, name, 80), name, is_word);
    let is_assignment = sign > name && byte(text, sign) == b'=';
    let is_key_line = run_end(within(text, start, 40), start, is_base64) == start + 40;
    if matches!(before(text, path), 0 | b'\n')
        && (is_assignment || is_key_line)
        && std::str::from_utf8(&text[path..colon]).is_ok_and(is_file_word)
    {
        spans.push(Span::new(start..line_end(text, start), "secret-file-text"));
    }
}

/// Finds the hunks of a secret file in the output of `git diff`.
pub(crate) fn diff_section(text: &[u8], trigger: Range<usize>, spans: &mut Vec<Span>) {
    let line = |at| &text[at..run_end(within(text, at, 512), at, |next| next != b'\n')];
    let header = line(trigger.start);
    if !std::str::from_utf8(header).ok().and_then(section_file).is_some_and(is_secret_file) {
        return;
    }
    let mut start = trigger.start;
    for _ in 0..8 {
        start = text.len().min(start + line(start).len() + 1);
        if line(start).starts_with(b"@@") {
            let hunks = text[start..].split_inclusive(|&next| next == b'\n');
            let length: usize =
                hunks.take_while(|line| b"@+- \\".contains(&line[0])).map(<[u8]>::len).sum();
            let end = start + length - usize::from(text[start + length - 1] == b'\n');
            return spans.push(Span::new(start..end, "secret-file-text"));
        } else if line(start).starts_with(b"diff ") {
            return;
        }
    }
}

/// The file name, if this line starts a section of a patch.
fn section_file(line: &str) -> Option<&str> {
    let heads = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "diff --git "];
    let path = heads.iter().find_map(|head| line.strip_prefix(head))?.trim_end();
    Some(if line.starts_with('d') { path.rsplit(' ').next().unwrap_or(path) } else { path })
}

/// Whether a patch, which may still be escaped, has a section for a secret file.
pub(crate) fn patch_touches(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memmem::find_iter(bytes, " File: ").any(|at| {
        let start = at + " File: ".len();
        let path = text.get(start..line_end(within(bytes, start, 1024), start));
        contains(&bytes[at.saturating_sub(10)..at], "*** ") && path.is_some_and(is_secret_file)
    })
}

/// A patch or a diff without its sections for secret files, or `None` if it has no such section.
pub(crate) fn without_secret_sections(patch: &str) -> Option<String> {
    let mut safe = String::with_capacity(patch.len());
    let (mut is_secret, mut is_marked, mut has_secret) = (false, false, false);
    for line in patch.split_inclusive('\n') {
        if let Some(path) = section_file(line) {
            (is_secret, is_marked) = (is_secret_file(path), false);
            has_secret |= is_secret;
        } else if line.starts_with("*** End Patch") {
            is_secret = false;
        } else if is_secret {
            if !std::mem::replace(&mut is_marked, true) {
                safe.extend([MARK, "\n"]);
            }
            continue;
        }
        safe.push_str(line);
    }
    has_secret.then_some(safe)
}
