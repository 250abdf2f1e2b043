//! GitHub Copilot CLI: `session-state/<id>/events.jsonl`, and the notes and backups beside it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::id::is_uuid;
use base::json::{Field, Shape};
use base::recent::RecentSet;
use records::build;
use records::event::{Data, FileOp, Origin, Tokens, ToolCall, Usage, Via};
use serde::Deserialize;

use crate::extract::Source;
use crate::reading::fields::{self, count, emit_message, first, list, object};
use crate::reading::folders::{self, name, name_above};
use crate::reading::items::{each_item, find_item};
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, RowPosition, Support};

const HOME_VARIABLE: &str = "COPILOT_HOME";
const SESSIONS: &str = "session-state";
const LOG: &str = "events.jsonl";
const WORKSPACE: &str = "workspace.yaml";
/// A session's folder also holds a database and locks, which are left alone.
const COMPANIONS: [&str; 4] = [WORKSPACE, "plan.md", "checkpoints", "rewind-file-snapshots"];

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Row<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    id: Field<'a>,
    timestamp: Field<'a>,
    data: Shape<Body<'a>>,
}

/// A row's `data`, and the objects inside it.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Body<'a> {
    session_id: Field<'a>,
    context: Field<'a>,
    cwd: Field<'a>,
    branch: Field<'a>,
    title: Field<'a>,
    content: Field<'a>,
    attachments: Field<'a>,
    source: Field<'a>,
    summary_content: Field<'a>,
    reasoning_text: Field<'a>,
    tool_requests: Field<'a>,
    tool_call_id: Field<'a>,
    tool_name: Field<'a>,
    name: Field<'a>,
    arguments: Field<'a>,
    success: Field<'a>,
    result: Field<'a>,
    detailed_content: Field<'a>,
    error: Field<'a>,
    message: Field<'a>,
    shell_execution: Field<'a>,
    exit_code: Field<'a>,
    usage: Shape<Counts<'a>>,
    model_metrics: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Counts<'a> {
    model: Field<'a>,
    input_tokens: Field<'a>,
    output_tokens: Field<'a>,
    cache_read_tokens: Field<'a>,
    cache_write_tokens: Field<'a>,
}

impl Counts<'_> {
    /// The recorded input includes the cache.
    fn usage(&self, reply_id: String, model: Option<String>, summed: bool) -> Data {
        let (read, written) = (count(self.cache_read_tokens), count(self.cache_write_tokens));
        let tokens = build!(Tokens {
            input_tokens: count(self.input_tokens).saturating_sub(read).saturating_sub(written),
            output_tokens: count(self.output_tokens),
            cache_read_tokens: read,
            cache_write_tokens: written,
        });
        Data::Usage(build!(Usage { reply_id, model, summed, tokens }))
    }
}

/// The session id in a log's path. Older releases wrote a flat `<id>.jsonl`.
fn named_id(path: &Path) -> Option<&str> {
    let id = if name(path) == LOG {
        name_above(path, 1)
    } else if name_above(path, 1) == SESSIONS {
        name(path).strip_suffix(".jsonl")?
    } else {
        return None;
    };
    is_uuid(id).then_some(id)
}

pub(crate) struct Copilot;

impl Agent for Copilot {
    fn about(&self) -> About<'_> {
        About {
            id: "copilot",
            alias: None,
            version: "2",
            format: "copilot-events-jsonl",
            description: "GitHub Copilot CLI sessions",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "1.0.102", subagents: false, rewinds: false, ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        folders::home(HOME_VARIABLE, ".copilot")
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(vec!["copilot".to_owned(), format!("--resume={external_id}")])
    }
}

impl Adapter for Copilot {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let sessions = folder.join(SESSIONS);
        if sessions.is_dir() { vec![sessions] } else { Vec::new() }
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let logs: Vec<PathBuf> = paths.extract_if(.., |path| named_id(path).is_some()).collect();
        let own_folders = logs.iter().filter(|log| name(log) == LOG).filter_map(|log| log.parent());
        let mut companions: BTreeMap<&Path, Vec<SourceFile>> =
            own_folders.map(|folder| (folder, Vec::new())).collect();
        paths.retain(|path| {
            let is_own = |folder: &&Path| companions.contains_key(folder);
            let Some(folder) = path.ancestors().find(is_own) else { return true };
            let is_kept = |inner: &&Path| COMPANIONS.iter().any(|name| inner.starts_with(name));
            let inner = path.strip_prefix(folder).ok().filter(is_kept).and_then(Path::to_str);
            if let Some((files, inner)) = companions.get_mut(folder).zip(inner) {
                files.push(SourceFile::on_disk(inner.to_owned(), path.clone()));
            }
            false
        });
        let group = |log: &PathBuf| {
            let files = log.parent().and_then(|folder| companions.remove(folder));
            folders::group(log.clone(), files.unwrap_or_default(), false)
        };
        logs.iter().map(group).collect()
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        let is_ours = name(transcript) == LOG && named_id(transcript).is_some();
        match transcript.parent() {
            Some(folder) if is_ours => vec![folder.to_owned()],
            _ => Vec::new(),
        }
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let row: Row<'_> = base::json::parse(text).ok()?;
            let is_start = row.kind.tag() == "session.start" && row.data.session_id.is_present();
            let is_talk = matches!(row.kind.tag(), "user.message" | "assistant.turn_start");
            (is_start || (is_talk && row.data.is_object && row.id.is_present())).then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let start = find_item(head, |text| {
            let row: Row<'_> = base::json::parse(text).ok()?;
            let context: Body<'_> = object(row.data.context);
            (row.kind.tag() == "session.start")
                .then(|| (row.data.session_id.string(), context.cwd.string()))
        });
        let (id, cwd) = start.unwrap_or_default();
        fields::identity(id.or_else(|| named_id(&files.transcript.path).map(str::to_owned)), cwd)
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let mut reader = Reader::default();
        each_item(&files.transcript, out, |line, out| {
            let row: Row<'_> = base::json::parse(line.text)?;
            out.begin_row(line, row.id.string(), fields::timestamp(row.timestamp));
            if row.id.string().is_none_or(|id| reader.seen.insert(id)) {
                reader.row(&row, out)?;
            }
            Ok(out.end_row(row.kind.tag(), "")?)
        })?;
        let Reader { mut outline, totals, has_usage, .. } = reader;
        if !has_usage {
            for (position, usage) in totals {
                out.emit_at(position, usage)?;
            }
        }
        let workspace = files.get(WORKSPACE).map(|file| file.read(1 << 20)).transpose()?;
        let workspace = workspace.unwrap_or_default();
        let setting = |key| setting(&String::from_utf8_lossy(&workspace), key);
        outline.title = setting("name").or(outline.title).or_else(|| setting("summary"));
        outline.cwd = outline.folders.first().cloned().or_else(|| setting("cwd"));
        Ok(outline)
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        let id = source.external_id.as_deref().filter(|id| is_uuid(id))?;
        folders::inside(&[SESSIONS, id, if file.name == TRANSCRIPT { LOG } else { &file.name }])
    }
}

/// A value in `workspace.yaml`, if it is on one line.
fn setting(yaml: &str, key: &str) -> Option<String> {
    let value = yaml.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": "))?.trim();
    match value.chars().next()? {
        '|' | '>' => None,
        '"' => serde_json::from_str(value).ok(),
        '\'' => Some(value.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'")),
        _ => Some(value.to_owned()),
    }
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    calls: Calls,
    seen: RecentSet,
    has_usage: bool,
    /// The last shutdown's running totals, for a log that has no usage by reply.
    totals: Vec<(RowPosition, Data)>,
}

impl Reader {
    fn row(&mut self, row: &Row<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let (data, id) = (&*row.data, row.id.string().unwrap_or_default());
        match row.kind.tag() {
            "session.start" | "session.resume" => {
                let context: Body<'_> = object(data.context);
                self.outline.branch = context.branch.string().or(self.outline.branch.take());
                if context.cwd.is_present() && context.cwd.string() != self.calls.cwd {
                    self.calls.cwd = context.cwd.string();
                    self.outline.folders.extend(context.cwd.string());
                }
            }
            "session.title_changed" => self.outline.title = data.title.string(),
            "session.compaction_complete" if data.success.json() != "false" => {
                let summary = data.summary_content.text().unwrap_or_else(|| "".into());
                out.message_via(Via::Compaction, summary)?;
            }
            "user.message" => {
                let is_typed = matches!(data.source.tag(), "" | "user");
                let origin = if is_typed { Origin::Human } else { Origin::Injected };
                let has_file = !list::<Body<'_>>(data.attachments).is_empty();
                let text = if data.content.tag().is_empty() && has_file {
                    Some("[attachment]".into())
                } else {
                    data.content.text()
                };
                emit_message("user", origin, text, out)?;
            }
            "assistant.message" => {
                emit_message("assistant", Origin::Reasoning, data.reasoning_text.text(), out)?;
                emit_message("assistant", Origin::Agent, data.content.text(), out)?;
                list(data.tool_requests).iter().try_for_each(|request| self.call(request, out))?;
            }
            "tool.execution_start" if !self.calls.is_waiting(data.tool_call_id.tag()) => {
                self.call(data, out)?;
            }
            "tool.execution_complete" => {
                let call_id = data.tool_call_id.tag().to_owned();
                self.calls.result(call_id, out, |call| answer(call, data))?;
            }
            "session.usage_record" => {
                self.has_usage = true;
                out.emit(data.usage.usage(id, data.usage.model.string(), false))?;
            }
            "session.shutdown" => {
                let models: BTreeMap<String, Shape<Body<'_>>> = object(data.model_metrics);
                let total = |(model, metrics): (String, Shape<Body<'_>>)| {
                    (
                        out.position(),
                        metrics.usage.usage(format!("{id}:{model}"), Some(model), true),
                    )
                };
                self.totals = models.into_iter().map(total).collect();
            }
            _ => {}
        }
        Ok(())
    }

    fn call(&mut self, call: &Body<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let name = first([call.tool_name, call.name]).tag();
        self.calls.call(call.tool_call_id.tag().to_owned(), name, call.arguments, out)
    }
}

fn answer(call: &ToolCall, data: &Body<'_>) -> ToolOutput {
    let [result, error, shell] =
        [data.result, data.error, data.shell_execution].map(object::<Body<'_>>);
    let content = first([result.content, error.message, data.error]).content().unwrap_or_default();
    let in_output = || {
        let output = call.command.as_ref().map(|_| content.text())?;
        let (_, code) = output.trim_end().strip_suffix('>')?.rsplit_once(" with exit code ")?;
        code.parse().ok()
    };
    let diff = tools::hunks(result.detailed_content);
    let mut changes = tools::requested_changes(call, |change| {
        change.diff.clone_from(&diff);
        // `create` refuses a file that exists.
        change.created = change.op == FileOp::Write;
        change.exact = change.created;
    });
    // A view's diff repeats the file as context. Where the two agree, the text has nothing added.
    let is_file_text = |diff: &base::content::Content| {
        let (diff, text) = (diff.text(), content.text());
        let context = diff.lines().skip(1).map(|line| line.strip_prefix(' '));
        context.eq(text.split('\n').map(Some))
    };
    if let Some(read) = tools::whole_file_read(call, &content)
        && diff.as_ref().is_some_and(is_file_text)
    {
        changes.push(read);
    }
    let exit_code = shell.exit_code.i64().or_else(in_output);
    ToolOutput { content, is_error: data.success.json() == "false", exit_code, changes }
}
