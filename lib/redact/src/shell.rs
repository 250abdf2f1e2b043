//! Decides which shell commands show or write a secret file, and what of such a command to keep.
//!
//! When a command cannot be parsed, every mention of a secret file in it counts.

use std::ops::Range;

use base::shell::{self, Command, Parsed, Part, Redirect, Word};

use crate::MARK;
use crate::bytes::is_one_of;
use crate::secret_files::{
    first_secret_file, is_secret_file, may_name_secret_file, patch_touches, without_secret_sections,
};

/// Programs that take a file's name without showing or changing its text.
const NAME_ONLY_PROGRAMS: &str = "ls ll stat test [ [[ touch chmod chown rm mv cp ln mkdir wc du \
    file source . cd scp ssh-add ssh-keygen curl wget echo printf";
const NAME_ONLY_GIT_VERBS: &str = "add rm mv status check-ignore ls-files commit restore checkout";
/// Programs whose first operand is a pattern.
const SEARCH_PROGRAMS: &str = "grep egrep rg ag";
/// Other programs that show a file even if a long flag precedes it, as in `cat --number .env`.
const VIEWERS: &str = "cat head tail less bat diff sed awk git";
/// A script inside more `sh -c` or `ssh` commands than this is treated as one that cannot be parsed.
const MAX_SCRIPT_DEPTH: usize = 4;

/// Whether a word of a command is a secret file. `process.env` and jq's `.key` are not.
pub(crate) fn is_file_word(word: &str) -> bool {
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

/// Whether a string literal in source code is a secret file, or a command that touches one.
pub(crate) fn code_touches(code: &str) -> bool {
    let mut literals = code.split(['"', '\'', '`']).skip(1).step_by(2);
    literals.any(|literal| is_file_word(literal) || command_touches(literal))
}

/// Whether a command line shows or writes a secret file.
pub(crate) fn command_touches(command_line: &str) -> bool {
    script_touches(command_line, 0)
}

fn script_touches(source: &str, depth: usize) -> bool {
    if !may_name_secret_file(source) {
        return false;
    }
    let parsed = shell::parse(source);
    if !parsed.is_understood || depth == MAX_SCRIPT_DEPTH {
        return mentions_secret_file(source);
    }
    let script = Script { source, parsed: &parsed, depth };
    parsed.pipelines().into_iter().any(|pipeline| script.pipeline_touches(pipeline))
}

fn mentions_secret_file(text: &str) -> bool {
    first_secret_file(text).is_some()
}

struct Script<'a> {
    source: &'a str,
    parsed: &'a Parsed,
    depth: usize,
}

impl Script<'_> {
    fn pipeline_touches(&self, pipeline: &[Command]) -> bool {
        let words: Vec<Vec<String>> = pipeline.iter().map(|command| self.texts(command)).collect();
        let programs = || words.iter().filter_map(|words| shell::skip_to_program(words).first());
        // A shell may be an argument too, as in `docker exec -i app sh`.
        let has_shell = words.iter().flatten().any(|word| shell::is_shell(word) || word == "ssh");
        // In `ls .env | xargs cat`, a name that one command prints is opened by the next.
        let opens_names = pipeline.len() > 1
            && (has_shell || programs().any(|program| program == "xargs" || program == "read"));
        let has_interpreter = programs().any(|program| program != "cat" && program != "tee");
        let input_touches = |redirect: &Redirect| {
            let Redirect::HereDocument(index) = redirect else { return false };
            let body = &self.source[self.parsed.here_documents[*index].body.span.clone()];
            (has_shell && script_touches(body, self.depth + 1))
                || (has_interpreter && body.lines().any(opens_secret_file))
        };
        pipeline.iter().zip(&words).any(|(command, words)| {
            self.command_touches(command, words, opens_names)
                || command.redirects.iter().any(input_touches)
        })
    }

    fn command_touches(&self, command: &Command, words: &[String], opens_names: bool) -> bool {
        // A substitution may print the name for this command to open: `cat $(ls .env)`.
        let substituted = command.substitutions().flat_map(|script| shell::pipelines(script));
        let mut substituted_words = substituted.flatten().flat_map(|inner| self.texts(inner));
        if self.writes_secret_file(command) || substituted_words.any(|word| is_file_word(&word)) {
            return true;
        }
        let invocation = shell::skip_to_program(words);
        if !opens_names && only_uses_names(invocation) && !command.words.iter().any(hides_command) {
            return false;
        }
        let prefix = &words[..words.len() - invocation.len()];
        let inputs = command.redirects.iter().filter_map(Redirect::word);
        prefix.iter().any(|word| mentions_secret_file(word))
            || inputs.into_iter().any(|word| mentions_secret_file(&self.text(word)))
            || self.invocation_touches(invocation)
    }

    fn invocation_touches(&self, invocation: &[String]) -> bool {
        let [program, arguments @ ..] = invocation else { return false };
        let is_inner_touch = |script: &str| script_touches(script, self.depth + 1);
        if let Some(script) = shell::inline_script(invocation) {
            return is_inner_touch(script) || arguments.iter().any(|word| is_file_word(word));
        }
        match shell::program_name(program) {
            // The key that ssh logs in with is not shown.
            "ssh" => invocation.windows(2).any(|pair| match pair[0].as_str() {
                "-i" | "-o" => false,
                _ => !pair[1].starts_with('-') && is_inner_touch(&pair[1]),
            }),
            name => mentions_secret_file(program) || arguments_touch(name.as_bytes(), arguments),
        }
    }

    fn writes_secret_file(&self, command: &Command) -> bool {
        command.redirects.iter().any(|redirect| match redirect {
            Redirect::Output { to, .. } | Redirect::Errors(to) => {
                mentions_secret_file(&self.text(to))
            }
            _ => false,
        })
    }

    fn texts(&self, command: &Command) -> Vec<String> {
        command.words.iter().map(|word| self.text(word)).collect()
    }

    /// A Windows path keeps the backslashes that a Unix shell would drop.
    fn text(&self, word: &Word) -> String {
        let source = &self.source[word.span.clone()];
        if is_file_word(source) { source.to_owned() } else { word.text() }
    }
}

/// Whether a word has a substitution that the parser did not enter, as in `${A:-$(cat .env)}`.
fn hides_command(word: &Word) -> bool {
    word.parts.iter().any(|part| match part {
        Part::Variable { name: text, .. } | Part::Unknown(text) => {
            text.contains("$(") || text.contains('`')
        }
        _ => false,
    })
}

fn only_uses_names(invocation: &[String]) -> bool {
    let [program, arguments @ ..] = invocation else { return false };
    match (shell::program_name(program), arguments) {
        ("git", [verb, ..]) => is_one_of(verb.as_bytes(), NAME_ONLY_GIT_VERBS),
        ("find", _) => !arguments.iter().any(|word| word.starts_with("-exec")),
        // `cp .env /dev/stdout` shows it.
        _ if arguments.iter().any(|word| word == "/dev/stdout" || word == "/dev/stderr") => false,
        (name, _) => is_one_of(name.as_bytes(), NAME_ONLY_PROGRAMS),
    }
}

/// Whether an argument names a secret file, other than as a pattern or as a flag's value.
fn arguments_touch(program: &[u8], arguments: &[String]) -> bool {
    let is_search = is_one_of(program, SEARCH_PROGRAMS);
    let shows_files = is_search || is_one_of(program, VIEWERS);
    let mut needs_pattern = is_search;
    let mut previous = "";
    arguments.iter().any(|argument| {
        let (flag, value) = match argument.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => (flag, value),
            _ => (previous, argument.as_str()),
        };
        previous = if value.len() == argument.len() { value } else { "" };
        let selects_files = matches!(flag, "--include" | "--glob" | "-g");
        let is_pattern = needs_pattern && !selects_files && !value.starts_with('-');
        let has_attached_pattern = value.starts_with("-e") && value.len() > "-e".len();
        needs_pattern &= !is_pattern && !has_attached_pattern;
        // `docker run --env-file .env` loads the file and does not show it.
        let is_loaded = !shows_files && !selects_files && flag.len() > 2 && flag.starts_with("--");
        if is_pattern || flag.starts_with("--exclude") || (is_loaded && is_file_word(value)) {
            return false;
        }
        mentions_secret_file(value)
    })
}

/// Whether a line of Python, JavaScript or Go opens a secret file.
fn opens_secret_file(line: &str) -> bool {
    ["open(", "readFile", "ReadFile(", "Path("].iter().any(|call| line.contains(call))
        && code_touches(line)
}

/// A command that touches a secret file, without the text that it may put there.
pub(crate) fn safe_command(source: &str) -> String {
    if patch_touches(source) {
        return without_secret_sections(source).unwrap_or_else(|| MARK.to_owned());
    }
    let parsed = shell::parse(source);
    if !parsed.is_understood {
        let has_data = source.contains(['>', '<']) || has_writing_word(source);
        return if has_data { MARK } else { source }.to_owned();
    }
    let mut removals: Vec<Range<usize>> = Vec::new();
    for body in parsed.here_documents.iter().map(|document| &document.body.span) {
        // The newline before the delimiter stays.
        if !body.is_empty() {
            removals.push(body.start..body.end - 1);
        }
    }
    let script = Script { source, parsed: &parsed, depth: 0 };
    let commands: Vec<&Command> = parsed.pipelines().into_iter().flatten().collect();
    if commands.iter().any(|command| script.may_write(command)) {
        commands.iter().for_each(|command| script.find_data(command, &mut removals));
        let has_data =
            |comment: &&Range<usize>| source[(*comment).clone()].contains(['=', '"', '\'']);
        removals.extend(parsed.comments.iter().filter(has_data).cloned());
    }
    removals.sort_by_key(|removal| removal.start);
    let (mut safe, mut copied) = (String::new(), 0);
    for removal in removals {
        // One that starts earlier is inside the last, as a substitution is inside its word.
        if removal.start >= copied {
            safe.extend([&source[copied..removal.start], MARK]);
        }
        copied = copied.max(removal.end);
    }
    safe + &source[copied..]
}

/// Whether text has a word that writes a file: `tee`, `sed -i`, `Set-Content`, `f.write(…)`.
fn has_writing_word(text: &str) -> bool {
    text.split_whitespace().any(|word| {
        shell::program_name(word) == "tee"
            || word.starts_with("-i")
            || word.starts_with("of=")
            || ["-pi", "--in-place", "-Content", "Out-File", "write"]
                .iter()
                .any(|sign| word.contains(sign))
    })
}

impl Script<'_> {
    /// Whether a command may put text from the command line into a secret file.
    fn may_write(&self, command: &Command) -> bool {
        let words = self.texts(command);
        // A quoted script has its redirection inside a word: `ssh host 'echo A=b > .env'`.
        let redirects_inside =
            |word: &String| word.split_once('>').is_some_and(|(_, to)| mentions_secret_file(to));
        self.writes_secret_file(command)
            || ((words.iter().any(|word| has_writing_word(word) || redirects_inside(word)))
                && self.command_touches(command, &words, false))
    }

    /// Finds a command's quoted strings, its assignments, and the words that it echoes or substitutes.
    fn find_data(&self, command: &Command, removals: &mut Vec<Range<usize>>) {
        let mut takes_data = false;
        for word in &command.words {
            let is_plain = !self.source[word.span.clone()].contains(['=', '"', '\'']);
            let is_flag = word.bare().is_some_and(|text| text.starts_with('-'));
            if !(is_file_word(&self.text(word)) || (is_plain && (is_flag || !takes_data))) {
                removals.push(self.inside_quotes(word));
            }
            let program = word.bare().map(shell::program_name);
            takes_data |= matches!(program, Some("echo" | "printf" | "sed"));
        }
        for redirect in &command.redirects {
            if let Redirect::HereString(word) = redirect {
                removals.push(self.inside_quotes(word));
            }
        }
    }

    /// A word's span, without the quotes if it starts and ends with the same kind.
    fn inside_quotes(&self, word: &Word) -> Range<usize> {
        match self.source[word.span.clone()].as_bytes() {
            [first @ (b'"' | b'\''), .., last] if first == last => {
                word.span.start + 1..word.span.end - 1
            }
            _ => word.span.clone(),
        }
    }
}
