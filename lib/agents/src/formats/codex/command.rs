//! What a tool call asks for, whichever tool carries it.

use base::content::{Content, ContentExt};
use base::json::Field;
use base::paths::resolve_path;
use base::shell::{self, Join, Redirect};
use base::text::shell_word;
use records::build;
use records::event::{FileChange, ToolCall, ToolKind};
use serde::Deserialize;

use super::row::Node;
use super::script;
use crate::patch;

const PATCH_PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub struct Arguments<'a> {
    #[serde(alias = "cmd")]
    command: Field<'a>,
    #[serde(alias = "working_directory")]
    pub workdir: Field<'a>,
    #[serde(alias = "file_path")]
    path: Field<'a>,
    input: Field<'a>,
    session_id: Field<'a>,
    chars: Field<'a>,
}

impl<'a> Arguments<'a> {
    pub fn parse(json: &'a str) -> Self {
        serde_json::from_str(json).unwrap_or_default()
    }
}

pub enum Action {
    Shell(String),
    Patch(String),
}

/// A call as an event, and what is needed to make sense of its answer.
#[derive(Default)]
pub struct Request {
    pub call: ToolCall,
    /// What a patch would do.
    pub planned: Vec<FileChange>,
    /// Whether it is JavaScript that calls the real tools.
    pub is_script: bool,
    /// The running command that a `write_stdin` is for.
    pub process: Option<String>,
    /// Whether that `write_stdin` types nothing, and only waits for output.
    pub is_poll: bool,
}

impl Request {
    pub fn of(item: &Node<'_>, cwd: Option<&str>) -> Self {
        let name = item.name.string();
        let name = name.unwrap_or_else(|| item.kind.tag().trim_end_matches("_call").to_owned());
        let recorded = if item.action.is_present() { item.action } else { item.arguments };
        // A function's arguments are JSON inside a string.
        let json = || recorded.str().unwrap_or(recorded.json().into());
        let call = build!(ToolCall { cwd: cwd.map(str::to_owned) });
        let mut request = Self { call, ..Self::default() };
        // The arguments are unescaped twice, so that a huge patch is never held more than thrice.
        let action = request.interpret(&name, item, &Arguments::parse(&json()));
        request.perform(action);
        let as_recorded = || recorded.content().or_else(|| item.input.content());
        let structure = Content::parsed(json().into_owned());
        request.call.arguments = structure.or_else(as_recorded).unwrap_or_default();
        // A script that only wraps a tool goes by that tool's name.
        request.call.name = match request.call.kind {
            ToolKind::Shell if request.is_script => "exec_command".to_owned(),
            ToolKind::Edit if request.is_script => "apply_patch".to_owned(),
            _ if request.is_script => {
                script::first_tool_of_one_server(&item.input.str().unwrap_or_default())
                    .unwrap_or(name)
            }
            _ if item.namespace.tag().starts_with(script::MCP_PREFIX) => {
                format!("{}__{name}", item.namespace.tag().trim_end_matches("__"))
            }
            _ => name,
        };
        request
    }

    /// Notes what sort of call it is, and gives the command or the patch that it holds.
    fn interpret(
        &mut self,
        name: &str,
        item: &Node<'_>,
        arguments: &Arguments<'_>,
    ) -> Option<Action> {
        match name {
            "shell" | "shell_command" | "exec_command" | "local_shell" | "container.exec" => {
                self.call.kind = ToolKind::Shell;
                self.enter(arguments.workdir.string());
                return Action::of(arguments.command);
            }
            "apply_patch" => {
                let text = item.input.string().or_else(|| arguments.input.string());
                return Some(Action::Patch(text.unwrap_or_default()));
            }
            "exec" if item.input.is_present() => {
                self.is_script = true;
                let (action, workdir) = script::sole_action(&item.input.str().unwrap_or_default());
                self.enter(workdir);
                return action;
            }
            "write_stdin" => {
                self.process = Some(arguments.session_id.json().trim_matches('"').to_owned());
                self.is_poll = arguments.chars.string().is_none();
            }
            "view_image" | "read_file" => {
                let cwd = self.call.cwd.as_deref();
                self.call.path = arguments.path.str().map(|path| resolve_path(cwd, &path));
                self.call.kind = ToolKind::Read;
            }
            "spawn_agent" => self.call.kind = ToolKind::Agent,
            _ => {}
        }
        None
    }

    fn enter(&mut self, folder: Option<String>) {
        if let Some(folder) = folder.filter(|folder| folder != ".") {
            self.call.cwd = Some(resolve_path(self.call.cwd.as_deref(), &plain_path(folder)));
        }
    }

    fn perform(&mut self, action: Option<Action>) {
        match action {
            Some(Action::Shell(script)) => match intercepted(&script) {
                Some((folder, text)) => {
                    self.enter(folder);
                    self.plan(text);
                }
                None => (self.call.kind, self.call.command) = (ToolKind::Shell, Some(script)),
            },
            Some(Action::Patch(text)) => self.plan(&text),
            None => {}
        }
    }

    fn plan(&mut self, text: &str) {
        self.planned = patch::parse(text, self.call.cwd.as_deref());
        self.call.kind = ToolKind::Edit;
        self.call.path = self.planned.first().map(|change| change.path.clone());
    }
}

impl Action {
    /// From a script, or from the words of a command line.
    pub fn of(command: Field<'_>) -> Option<Self> {
        if let Some(script) = command.string() {
            return Some(Self::Shell(script));
        }
        Some(match &mut command.parse::<Vec<String>>()?[..] {
            [program, text] if PATCH_PROGRAMS.contains(&program.as_str()) => {
                Self::Patch(std::mem::take(text))
            }
            [shell, flags @ .., script] if runs_script(shell, flags) => {
                Self::Shell(std::mem::take(script))
            }
            words => {
                Self::Shell(words.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "))
            }
        })
    }
}

fn runs_script(program: &str, flags: &[String]) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program).trim_end_matches(".exe");
    matches!(name, "bash" | "sh" | "zsh" | "dash" | "fish" | "pwsh" | "powershell")
        && flags.iter().all(|flag| flag.starts_with('-'))
        && flags.last().is_some_and(|flag| matches!(flag.as_str(), "-lc" | "-c" | "-Command"))
}

/// The folder and patch of a script that is only `[cd DIR &&] apply_patch <<EOF`. No shell runs it.
fn intercepted(script: &str) -> Option<(Option<String>, &str)> {
    let (first_line, rest) = script.trim().split_once('\n')?;
    if !PATCH_PROGRAMS.iter().any(|program| first_line.contains(program)) {
        return None;
    }
    // The patch is taken as it stands, and may be huge, so only the first line is parsed.
    let parsed = shell::parse(first_line.trim_end());
    let ([chain], [document]) = (&parsed.script[..], &parsed.here_documents[..]) else {
        return None;
    };
    let (text, last_line) = rest.rsplit_once('\n')?;
    let delimiter = &document.delimiter;
    if last_line.trim() != delimiter || text.lines().any(|line| line == delimiter) {
        return None;
    }
    let written = |word: &shell::Word| match word.text() {
        // Keep `$HOME` as it was typed.
        text if text.contains('$') => first_line[word.span.clone()].replace(['"', '\''], ""),
        text => text,
    };
    let (folder, pipeline) = match &chain.links[..] {
        [(_, pipeline)] => (None, pipeline),
        [(_, first), (Join::And, pipeline)] => match (&first[..], &first[0].words[..]) {
            ([_], [cd, folder]) if cd.bare() == Some("cd") => (Some(written(folder)), pipeline),
            _ => return None,
        },
        _ => return None,
    };
    let [command] = &pipeline[..] else { return None };
    let ([program], [Redirect::HereDocument(_)]) = (&command.words[..], &command.redirects[..])
    else {
        return None;
    };
    PATCH_PROGRAMS.contains(&program.text().as_str()).then_some((folder, text))
}

/// A path, from a path or from a `file://` URI.
pub(crate) fn plain_path(place: String) -> String {
    let Some(encoded) = place.strip_prefix("file://") else { return place };
    let encoded = encoded.strip_prefix("localhost").unwrap_or(encoded);
    let mut pieces = encoded.split('%');
    let mut bytes = pieces.next().unwrap_or_default().as_bytes().to_vec();
    for piece in pieces {
        let escaped = piece.split_at_checked(2);
        let decoded =
            escaped.and_then(|(hex, rest)| Some((u8::from_str_radix(hex, 16).ok()?, rest)));
        let (byte, rest) = decoded.unwrap_or((b'%', piece));
        bytes.push(byte);
        bytes.extend(rest.bytes());
    }
    let has_drive = matches!(bytes[..], [b'/', letter, b':', ..] if letter.is_ascii_alphabetic());
    String::from_utf8_lossy(&bytes[usize::from(has_drive)..]).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_lone_heredoc_is_intercepted() {
        let script = "cd 'a b' && apply_patch <<\"P\"\nbody\nP\n";
        assert_eq!(intercepted(script), Some((Some("a b".to_owned()), "body")));
        assert_eq!(intercepted("apply_patch <<EOF\nbody\nEOF\nmake"), None);
        assert_eq!(intercepted("apply_patch <<EOF\na\nEOF\ncat <<EOF\nb\nEOF"), None);
        assert_eq!(intercepted("cat > apply_patch <<EOF\nbody\nEOF"), None);
        let script = "cd 'a<<b'&&apply_patch <<\\P # go\nbody `\nP";
        assert_eq!(intercepted(script), Some((Some("a<<b".to_owned()), "body `")));
    }

    #[test]
    fn a_uri_becomes_a_path() {
        assert_eq!(plain_path("file:///a%20b/caf%C3%A9/5%é".to_owned()), "/a b/café/5%é");
        assert_eq!(plain_path("file:///C:/dev".to_owned()), "C:/dev");
        assert_eq!(plain_path("/a%20b".to_owned()), "/a%20b");
    }
}
