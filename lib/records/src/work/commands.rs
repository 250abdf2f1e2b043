//! The programs that a recorded command line ran, each with its folder.

use base::paths::resolve_path;
use base::shell::{self, Command, HereDocument, Part, Redirect, Word};

/// A script behind more `sh -c` commands than this is not read.
const MAX_SHELLS: usize = 3;

/// One run of one program.
pub(super) struct Invocation {
    /// Without its folder.
    pub program: String,
    pub arguments: Vec<String>,
    /// After any `cd`, and git's `-C`. It holds `${` if a variable named it.
    pub folder: Option<String>,
    /// Its here-document or here-string, or that of the `cat` before it.
    pub input: Option<String>,
    /// The file that its output went to, and whether it was appended.
    pub output: Option<(String, bool)>,
}

impl Invocation {
    pub fn operands(&self) -> impl Iterator<Item = &str> {
        self.arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'))
    }

    pub(crate) fn has_flag(&self, flag: &str) -> bool {
        self.arguments.iter().any(|word| word == flag)
    }

    /// The subcommand, if the program is git.
    pub(crate) fn git_command(&self) -> Option<&str> {
        if self.program == "git" { self.operands().next() } else { None }
    }

    /// The file that a word names. `None` if only the shell knew it, or if it is a device.
    pub fn file(&self, word: &str) -> Option<String> {
        let path = resolve_path(self.folder.as_deref(), word);
        let is_unknown = word.is_empty() || path.contains(['$', '*', '?', '\n']);
        if is_unknown || path.starts_with("/dev/") { None } else { Some(path) }
    }
}

pub(super) fn invocations(command_line: &str, cwd: Option<&str>) -> Vec<Invocation> {
    let mut found = Vec::new();
    read_line(command_line, cwd.map(str::to_owned), 0, &mut found);
    found
}

fn read_line(line: &str, folder: Option<String>, depth: usize, found: &mut Vec<Invocation>) {
    let parsed = shell::parse(line);
    read_script(&parsed.script, &parsed.here_documents, folder, depth, found);
}

fn read_script(
    script: &[shell::Chain],
    documents: &[HereDocument],
    mut folder: Option<String>,
    depth: usize,
    found: &mut Vec<Invocation>,
) {
    for (_, pipeline) in script.iter().flat_map(|chain| &chain.links) {
        let mut piped = None;
        for command in pipeline {
            if let Some(inner) = &command.subshell {
                read_script(inner, documents, folder.clone(), depth, found);
            }
            let words: Vec<_> = command.words.iter().map(|word| value(word, documents)).collect();
            let words = shell::skip_to_program(&words);
            let [program, arguments @ ..] = words else { continue };
            if let Some(inner) = shell::inline_script(words).filter(|_| depth < MAX_SHELLS) {
                read_line(inner, folder.clone(), depth + 1, found);
                continue;
            }
            let mut invocation = Invocation {
                program: shell::program_name(program).to_owned(),
                arguments: arguments.to_vec(),
                folder: folder.clone(),
                input: input(command, documents).or(piped.take()),
                output: output(command),
            };
            match invocation.program.as_str() {
                "cd" | "pushd" => {
                    let target = invocation.operands().next().unwrap_or("${OLDPWD}");
                    folder = Some(resolve_path(folder.as_deref(), target));
                }
                "cat" if arguments.is_empty() => piped.clone_from(&invocation.input),
                "git" => take_git_options(&mut invocation),
                _ => {}
            }
            found.push(invocation);
        }
    }
}

/// Removes the options before the subcommand that take a value.
fn take_git_options(git: &mut Invocation) {
    while let [option, value, ..] = &git.arguments[..]
        && option.starts_with('-')
    {
        if option == "-C" {
            git.folder = Some(resolve_path(git.folder.as_deref(), value));
        }
        let taken = if option == "-C" || option == "-c" { 2 } else { 1 };
        git.arguments.drain(..taken);
    }
}

/// A word's text. `"$(cat <<EOF ...)"`, the usual form of a commit message, gives the document.
fn value(word: &Word, documents: &[HereDocument]) -> String {
    let is_text = |part: &&Part| !matches!(part, Part::Quoted(text) if text.is_empty());
    let mut parts = word.parts.iter().filter(is_text);
    if let (Some(Part::Substitution { script, .. }), None) = (parts.next(), parts.next())
        && let [[command]] = shell::pipelines(script)[..]
        && command.texts() == ["cat"]
        && let Some(document) = input(command, documents)
    {
        return document;
    }
    word.text()
}

fn input(command: &Command, documents: &[HereDocument]) -> Option<String> {
    command.redirects.iter().find_map(|redirect| match redirect {
        Redirect::HereDocument(index) => Some(documents.get(*index)?.body.text()),
        Redirect::HereString(word) => Some(word.text()),
        _ => None,
    })
}

fn output(command: &Command) -> Option<(String, bool)> {
    command.redirects.iter().find_map(|redirect| match redirect {
        Redirect::Output { to, appends } => Some((to.text(), *appends)),
        _ => None,
    })
}
