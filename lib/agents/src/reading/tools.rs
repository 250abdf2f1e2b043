//! Tool calls, their results, and what those prove about files. Most agents' tools are alike.

use base::content::Content;
use base::error::Result;
use base::json::{self, Field};
use base::paths::resolve_path;
use base::recent::RecentMap;
use records::build;
use records::event::{Data, Edit, FileChange, FileOp, ToolCall, ToolKind, ToolResult};
use serde::Deserialize;

use super::fields::{first, list};
use crate::Emitter;
use crate::reading::{patch, said};

/// A call's arguments, in each agent's spelling.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Arguments<'a> {
    command: Field<'a>,
    cmd: Field<'a>,
    #[serde(alias = "dir_path", alias = "directory")]
    workdir: Field<'a>,
    #[serde(alias = "relativeWorkspacePath")]
    path: Field<'a>,
    #[serde(
        alias = "filePath",
        alias = "absolute_path",
        alias = "target_file",
        alias = "targetFile"
    )]
    file_path: Field<'a>,
    #[serde(alias = "file_text", alias = "contents")]
    content: Field<'a>,
    #[serde(alias = "oldString", alias = "old_str", alias = "oldText", alias = "old_text")]
    old_string: Field<'a>,
    #[serde(alias = "newString", alias = "new_str", alias = "newText", alias = "new_text")]
    new_string: Field<'a>,
    #[serde(alias = "replaceAll", alias = "allow_multiple")]
    replace_all: Field<'a>,
    edits: Field<'a>,
    #[serde(alias = "patchText", alias = "patch")]
    input: Field<'a>,
    #[serde(alias = "start_line", alias = "view_range")]
    offset: Field<'a>,
    #[serde(alias = "end_line")]
    limit: Field<'a>,
}

impl<'a> Arguments<'a> {
    fn of(call: &'a Content) -> Self {
        if !call.json().starts_with('{') {
            return Self::default();
        }
        serde_json::from_str(call.json()).unwrap_or_default()
    }

    fn edit(&self) -> Option<Edit> {
        let (old, new) = (self.old_string.text()?, self.new_string.text()?);
        Some(build!(Edit { old, new, all: self.replace_all.is_true() }))
    }
}

fn kind(name: &str) -> ToolKind {
    match name.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "powershell" | "pwsh" | "run_shell_command" | "shell_command"
        | "exec_command" | "user_shell" | "run_in_terminal" => ToolKind::Shell,
        "read" | "read_file" | "view" => ToolKind::Read,
        "write" | "write_file" | "create" | "create_file" => ToolKind::Write,
        "edit"
        | "edit_file"
        | "multiedit"
        | "replace"
        | "str_replace"
        | "apply_patch"
        | "patch"
        | "replace_string_in_file"
        | "multi_replace_string_in_file"
        | "insert_edit_into_file" => ToolKind::Edit,
        "agent" | "runsubagent" | "subagent" | "task" | "invoke_agent" | "delegate_to_agent" => {
            ToolKind::Agent
        }
        _ => ToolKind::Other,
    }
}

/// What a tool answered.
#[derive(Default)]
pub(crate) struct ToolOutput {
    pub content: Content,
    pub is_error: bool,
    pub exit_code: Option<i64>,
    pub changes: Vec<FileChange>,
}

/// The calls of one session that await their results.
#[derive(Default)]
pub(crate) struct Calls {
    pub cwd: Option<String>,
    /// The kinds of this agent's tools whose names no other agent has.
    own_tools: &'static [(&'static str, ToolKind)],
    waiting: RecentMap<ToolCall>,
}

impl Calls {
    pub(crate) fn with_tools(own_tools: &'static [(&'static str, ToolKind)]) -> Self {
        Self { own_tools, ..Self::default() }
    }

    pub(crate) fn is_waiting(&self, id: &str) -> bool {
        self.waiting.get(id).is_some()
    }

    pub(crate) fn call(
        &mut self,
        id: String,
        name: &str,
        arguments: Field<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        self.call_with(id, name, arguments, out, |_| {})
    }

    /// As `call`. `amend` adds what the arguments do not say in a common way.
    pub(crate) fn call_with(
        &mut self,
        id: String,
        name: &str,
        arguments: Field<'_>,
        out: &mut Emitter<'_>,
        amend: impl FnOnce(&mut ToolCall),
    ) -> Result<()> {
        // Models write their arguments as JSON inside a string, and some logs leave them so.
        let inner = arguments.str().filter(|text| text.trim_start().starts_with('{'));
        let inner = inner.filter(|text| !crate::reading::scan::is_too_deep(text.as_bytes()));
        let parsed =
            inner.and_then(|text| serde_json::from_str::<Field<'_>>(&text).ok()?.content());
        let arguments = parsed.or_else(|| arguments.content()).unwrap_or_default();
        let own_kind = self.own_tools.iter().find(|(own, _)| *own == name).map(|(_, kind)| *kind);
        let (kind, given) = (own_kind.unwrap_or_else(|| kind(name)), Arguments::of(&arguments));
        let resolve = |path: String| resolve_path(self.cwd.as_deref(), &path);
        let command = first([given.command, given.cmd]);
        let words =
            || shlex::try_join(command.parse::<Vec<String>>()?.iter().map(String::as_str)).ok();
        let has_file = matches!(kind, ToolKind::Read | ToolKind::Write | ToolKind::Edit);
        let mut call = build!(ToolCall {
            call_id: id.clone(),
            name: name.to_owned(),
            kind,
            command: if kind == ToolKind::Shell { command.string().or_else(words) } else { None },
            path: if has_file {
                first([given.file_path, given.path]).string().map(resolve)
            } else {
                None
            },
            cwd: given.workdir.string().map(resolve).or_else(|| self.cwd.clone()),
            arguments,
        });
        amend(&mut call);
        self.waiting.insert(id, call.clone(), 2 * call.arguments.json().len());
        out.emit(Data::ToolCall(call))
    }

    /// Emits a result and its changes. `answer` gets the call, which is blank if the log lost it.
    pub(crate) fn result(
        &mut self,
        id: String,
        out: &mut Emitter<'_>,
        answer: impl FnOnce(&ToolCall) -> ToolOutput,
    ) -> Result<()> {
        let call = self.waiting.remove(&id).unwrap_or_default();
        let ToolOutput { content, is_error, exit_code, mut changes } = answer(&call);
        let is_error = is_error || exit_code.is_some_and(|code| code != 0);
        if is_error {
            changes.clear();
        }
        let result = build!(ToolResult {
            call_id: id.clone(),
            content,
            is_error,
            exit_code,
            path: call.path
        });
        said::emit_result(result, &call.name, None, out)?;
        changes.into_iter().try_for_each(|change| {
            out.emit(Data::FileChange(Box::new(build!(FileChange {
                call_id: Some(id.clone()),
                ..change
            }))))
        })
    }
}

/// The changes that a write, an edit or a patch asks for. `amend` adds what the result says of them.
pub(crate) fn requested_changes(
    call: &ToolCall,
    amend: impl FnOnce(&mut FileChange),
) -> Vec<FileChange> {
    let given = Arguments::of(&call.arguments);
    if matches!(call.name.as_str(), "apply_patch" | "patch") {
        let text = given.input.str().or_else(|| json::string(call.arguments.json()));
        return patch::parse(&text.unwrap_or_default(), call.cwd.as_deref());
    }
    let change = || {
        let base = build!(FileChange { path: call.path.clone()? });
        let edits: Option<Vec<Edit>> =
            list::<Arguments<'_>>(given.edits).iter().map(Arguments::edit).collect();
        let edits: Vec<Edit> = edits?.into_iter().chain(given.edit()).collect();
        match call.kind {
            ToolKind::Write => Some(build!(FileChange {
                op: FileOp::Write,
                content: Some(given.content.text()?),
                ..base
            })),
            ToolKind::Edit if !edits.is_empty() => {
                Some(build!(FileChange { op: FileOp::Edit, edits, ..base }))
            }
            _ => None,
        }
    };
    let mut change = change();
    change.as_mut().map(amend);
    change.into_iter().collect()
}

/// What a read saw, if it asked for a whole file and `text` is that file with nothing added.
pub(crate) fn whole_file_read(call: &ToolCall, text: &Content) -> Option<FileChange> {
    let given = Arguments::of(&call.arguments);
    let is_whole = call.kind == ToolKind::Read && !first([given.offset, given.limit]).is_present();
    if !is_whole {
        return None;
    }
    Some(build!(FileChange { path: call.path.clone()?, content: Some(text.clone()) }))
}

/// What a read saw, from lines that have lost their endings. Each is taken to have had a newline.
pub(crate) fn lines_read(
    call: &ToolCall,
    text: &str,
    start: u64,
    total: u64,
) -> Option<FileChange> {
    let lines = if total == 0 { 0 } else { text.split('\n').count() as u64 };
    let content = if total == 0 { String::new() } else { format!("{text}\n") };
    // An overlong line is cut, with a note in its place.
    if text.contains("(line truncated") || text.contains("[line truncated") {
        return None;
    }
    let path = call.path.clone()?;
    Some(build!(FileChange {
        path,
        content: Some(content.into()),
        start_line: (start > 1 || lines != total).then_some(start),
        total_lines: Some(total),
    }))
}

/// The hunks of a unified diff, without the header that names its files.
pub(crate) fn hunks(diff: Field<'_>) -> Option<Content> {
    let diff = diff.str()?;
    let start = if diff.starts_with("@@ ") { 0 } else { diff.find("\n@@ ")? + 1 };
    Some(diff[start..].into())
}

/// The number in a closing line such as `[exit code: 1]`. An earlier one is the command's own output.
pub(crate) fn trailing_exit_code(output: &str, before: &str, after: &str) -> Option<i64> {
    let last = output.trim_end().rsplit('\n').next()?;
    last.strip_prefix(before)?.strip_suffix(after)?.parse().ok()
}
