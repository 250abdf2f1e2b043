//! Which commands show or write a secret file, and what of such a command is safe to keep.
//!
//! This reads words, and is no shell parser: a doubt counts against the command.

use super::MARK;
use super::bytes::*;
use super::files::{is_secret_file, may_name_secret_file, patch_touches, without_secret_sections};

/// These name a file without showing or changing its text.
const BLIND_PROGRAMS: &str = "ls ll stat test [ [[ touch chmod chown rm mv cp ln mkdir wc du file \
    source . cd ssh scp ssh-add ssh-keygen curl wget if then fi";
const BLIND_GIT_VERBS: &str = "add rm mv status check-ignore ls-files commit restore checkout";

/// Whether a word of a command is such a file. `process.env` and jq's `.key` are not.
pub fn is_file_word(word: &str) -> bool {
    let is_path = |next: char| next.is_alphanumeric() || "/\\._-~*$:{}@+".contains(next);
    let is_code =
        ["process.env", "meta.env", "os.env", "Deno.env"].iter().any(|code| word.ends_with(code));
    let is_field = word.starts_with('.') && !word.contains('/') && word.ends_with(".key");
    is_secret_file(word)
        && word.chars().all(is_path)
        && !is_code
        && !is_field
        && !word.contains("\\.")
}

/// Whether a script has such a file in a string of its own, or runs a command that touches one.
pub fn script_touches(script: &str) -> bool {
    script
        .split(['"', '\'', '`'])
        .skip(1)
        .step_by(2)
        .any(|string| is_file_word(string) || command_touches(string))
}

/// The lines of a command, each with whether it is in the body of a here-document.
fn command_lines(command: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut delimiter = None;
    command.split_inclusive('\n').map(move |line| {
        if let Some(word) = delimiter {
            delimiter = (line.trim() != word).then_some(word);
            return (line, delimiter.is_some());
        }
        delimiter = line.split_once("<<").and_then(|(_, after)| {
            let word = after.trim_start_matches(['-', ' ', '\'', '"', '\\']);
            word.get(..run_end(word.as_bytes(), 0, is_word)).filter(|word| !word.is_empty())
        });
        (line, false)
    })
}

pub fn command_touches(command: &str) -> bool {
    let opens_file = |line: &str| {
        ["open(", "readFile", "ReadFile(", "Path("].iter().any(|call| line.contains(call))
            && script_touches(line)
    };
    let mut is_script = false;
    may_name_secret_file(command)
        && command_lines(command).any(|(line, is_body)| {
            if is_body {
                return is_script && opens_file(line);
            }
            is_script = !line.contains("cat ") && !line.contains("tee ");
            may_name_secret_file(line)
                && (line.split([';', '|', '&']).any(step_touches) || opens_file(line))
        })
}

fn shell_words(step: &str) -> impl Iterator<Item = &str> + Clone {
    let words = step.split(|next: char| next.is_whitespace() || "<>()`=".contains(next));
    words.map(|word| word.trim_matches(['"', '\''])).filter(|word| !word.is_empty())
}

fn writes_secret_file(step: &str) -> bool {
    let mut targets = step.split('>').skip(1).filter_map(|target| shell_words(target).next());
    targets.any(is_file_word)
        || (shell_words(step).any(|word| word == "tee") && shell_words(step).any(is_file_word))
}

/// Whether one simple command shows or writes such a file.
fn step_touches(step: &str) -> bool {
    let mut words =
        shell_words(step).skip_while(|word| ["sudo", "then", "do", "if", "!"].contains(word));
    let Some(program) = words.next().map(str::as_bytes) else { return false };
    let is_git = program == b"git"
        && words.clone().next().is_some_and(|verb| is_one_of(verb.as_bytes(), BLIND_GIT_VERBS));
    let shows_there = program == b"ssh"
        && words.clone().any(|word| is_one_of(word.as_bytes(), "cat head tail grep less"));
    let only_names = (is_one_of(program, BLIND_PROGRAMS) && !shows_there)
        || is_one_of(program, "echo printf #")
        || is_git
        || (program == b"find" && !step.contains("-exec"));
    if only_names && !step.contains("$(") {
        return writes_secret_file(step);
    }
    let is_search = is_one_of(program, "grep egrep rg ag git");
    let mut previous = "";
    let mut has_pattern = !is_search || program == b"git";
    words.any(|word| {
        let is_handed_on = previous.starts_with("--")
            && !["--", "--include", "--glob"].contains(&previous)
            && !is_search;
        let is_excluded = previous.starts_with("--exclude");
        let is_pattern = !has_pattern
            && !word.starts_with('-')
            && !["--include", "--glob", "-g"].contains(&previous);
        has_pattern |= is_pattern;
        previous = word;
        is_file_word(word) && !is_handed_on && !is_excluded && !is_pattern
    })
}

/// A command that touches a secret file, without the text that it may put there.
pub fn safe_command(command: &str) -> String {
    if patch_touches(command) {
        return without_secret_sections(command).unwrap_or_else(|| MARK.to_owned());
    }
    let steps = || {
        command_lines(command).filter(|line| !line.1).flat_map(|line| line.0.split([';', '|', '&']))
    };
    let edits = |step| {
        step_touches(step)
            && (step.contains(" -i")
                || step.contains("-pi")
                || step.contains("-Content")
                || step.contains("write"))
    };
    let writes = steps().any(|step| writes_secret_file(step) || edits(step));
    let mut safe = String::new();
    let mut was_body = false;
    let mut open_quote = None;
    for (line, is_body) in command_lines(command) {
        match (is_body, was_body) {
            (true, true) => {}
            (true, false) => safe.extend([MARK, "\n"]),
            _ if writes => push_without_data(line, &mut open_quote, &mut safe),
            _ => safe.push_str(line),
        }
        was_body = is_body;
    }
    if open_quote.is_some() {
        safe.push_str(MARK);
    }
    safe
}

/// Copies a line without its quoted strings and the words that it echoes or substitutes.
fn push_without_data(mut line: &str, open_quote: &mut Option<u8>, safe: &mut String) {
    let mut is_data = false;
    while let Some(&first) = line.as_bytes().first() {
        let bytes = line.as_bytes();
        let length = if let Some(quote) = *open_quote {
            let closes =
                |&at: &usize| bytes[at] == quote && (quote == b'\'' || before(bytes, at) != b'\\');
            let Some(end) = (0..bytes.len()).find(closes) else { return };
            let lead = safe.trim_end_matches(['\'', '"', ' ', '-']);
            let is_delimiter = lead.ends_with("<<") && !lead.ends_with("<<<");
            let is_whole =
                safe.ends_with(char::from(quote)) && (is_delimiter || is_file_word(&line[..end]));
            safe.push_str(if is_whole { &line[..end] } else { MARK });
            safe.push(quote.into());
            *open_quote = None;
            end + 1
        } else if first == b'"' || first == b'\'' {
            *open_quote = Some(first);
            safe.push(first.into());
            1
        } else {
            let length =
                run_end(bytes, 0, |next| next > b' ' && !b"\"';|&<>".contains(&next)).max(1);
            let word = &line[..length];
            let is_sign = first <= b' ' || b";|&<>".contains(&first);
            let is_kept =
                is_sign || first == b'-' || is_file_word(word) || !(is_data || word.contains('='));
            safe.push_str(if is_kept { word } else { MARK });
            is_data = (is_data && !b";|&>".contains(&first))
                || ["echo", "printf", "sed"].contains(&word)
                || safe.ends_with("<<<");
            length
        };
        line = &line[length..];
    }
}
