//! pi: `sessions/--<folder>--/<time>_<id>.jsonl`.
//!
//! The entries form a tree. Abandoned branches were paid for and changed files, so all are read,
//! and marked as rewound.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::id::is_uuid;
use base::json::{Field, Shape};
use base::paths::{env_path, user_home};
use base::recent::{RecentMap, RecentSet};
use base::text;
use base::time;
use jiff::Timestamp;
use records::build;
use records::event::{Data, FileOp, Origin, SourceEvent, Tokens, ToolCall, ToolKind, Usage, Via};
use serde::Deserialize;

use crate::extract::Source;
use crate::reading::branches::Branches;
use crate::reading::fields::{self, Block, count, emit_message, first, list, prompt_of, text_of};
use crate::reading::folders;
use crate::reading::items::{each_item, find_item};
use crate::reading::tools::{self, Calls, ToolOutput};
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const HOME_VARIABLE: &str = "PI_CODING_AGENT_DIR";
const SESSIONS_VARIABLE: &str = "PI_CODING_AGENT_SESSION_DIR";

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct TreeEntry<'a> {
    #[serde(rename = "type")]
    kind: Field<'a>,
    id: Field<'a>,
    parent_id: Field<'a>,
    timestamp: Field<'a>,
    cwd: Field<'a>,
    parent_session: Field<'a>,
    name: Field<'a>,
    summary: Field<'a>,
    content: Field<'a>,
    message: Shape<Message<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Message<'a> {
    role: Field<'a>,
    content: Field<'a>,
    model: Field<'a>,
    usage: Shape<Counts<'a>>,
    tool_call_id: Field<'a>,
    is_error: Field<'a>,
    details: Shape<Details<'a>>,
    output: Field<'a>,
    command: Field<'a>,
    exit_code: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Counts<'a> {
    input: Field<'a>,
    output: Field<'a>,
    cache_read: Field<'a>,
    cache_write: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Details<'a> {
    patch: Field<'a>,
    truncation: Field<'a>,
}

fn header(text: &str) -> Option<TreeEntry<'_>> {
    let entry: TreeEntry<'_> = base::json::parse(text).ok()?;
    // DeepSeek Harness opens with the same type, but has no `timestamp`.
    (entry.kind.tag() == "session" && entry.timestamp.str().is_some()).then_some(entry)
}

/// The session id in a transcript's name.
fn named_id(path: &Path) -> Option<&str> {
    let (_, id) = folders::name(path).strip_suffix(".jsonl")?.split_once("Z_")?;
    is_uuid(id).then_some(id)
}

/// Whether a file is one of the debugging copies that pi's subagents leave beside a session.
pub(crate) fn is_artifact(path: &Path) -> bool {
    folders::name_above(path, 1) == "subagent-artifacts"
}

pub(crate) struct Pi;

impl Agent for Pi {
    fn about(&self) -> About<'_> {
        About {
            id: "pi",
            alias: None,
            version: "2",
            format: "pi-session-jsonl",
            description: "pi sessions",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "1.10.0", subagents: false, ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        folders::home(HOME_VARIABLE, ".pi/agent")
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    /// A relative folder lies in each project, so there is no one place to look.
    fn chosen_folder(&self) -> Option<PathBuf> {
        let in_settings = || {
            let settings = text::decode(&std::fs::read(self.home()?.join("settings.json")).ok()?);
            let settings: serde_json::Value = serde_json::from_str(&settings).ok()?;
            settings["sessionDir"].as_str().map(PathBuf::from)
        };
        let folder = env_path(SESSIONS_VARIABLE).or_else(in_settings)?;
        match folder.strip_prefix("~") {
            Ok(rest) => Some(user_home()?.join(rest)),
            Err(_) if folder.is_absolute() => Some(folder),
            Err(_) => None,
        }
    }

    fn other_variables(&self) -> &'static [&'static str] {
        &[SESSIONS_VARIABLE]
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(["pi", "--session", external_id].map(str::to_owned).into())
    }
}

impl Adapter for Pi {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        folders::sessions_by_project(self, folder, |path| named_id(path).is_some())
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let ours = paths.extract_if(.., |path| named_id(path).is_some());
        ours.map(|path| folders::group(path, Vec::new(), false)).collect()
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let entry: TreeEntry<'_> = base::json::parse(text).ok()?;
            let is_change = entry.kind.tag() == "thinking_level_change";
            (is_change || entry.message.role.tag() == "toolResult" || header(text).is_some())
                .then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let found = find_item(head, |text| {
            header(text).map(|header| (header.id.string(), header.cwd.string()))
        });
        let (id, cwd) = found.unwrap_or_default();
        fields::identity(id.or_else(|| named_id(&files.transcript.path).map(str::to_owned)), cwd)
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let mut reader = Reader::default();
        each_item(&files.transcript, out, |row, out| {
            let entry: TreeEntry<'_> = base::json::parse(row.text)?;
            let (id, time) = (entry.id.string(), fields::timestamp(entry.timestamp));
            // An entry's id has 8 digits, which is too few to tell sessions' rows apart.
            let row_id = id.as_ref().map(|id| format!("{id}@{}", time.as_deref().unwrap_or("")));
            let start = out.next_seq();
            out.begin_row(row, row_id.clone(), time);
            if row_id.as_ref().is_none_or(|id| reader.seen.insert(id)) {
                reader.entry(
                    &entry,
                    row_id.unwrap_or_else(|| format!("line-{}", row.line)),
                    out,
                )?;
            }
            out.end_row(entry.kind.tag(), entry.message.role.tag())?;
            reader.note_end(&entry, start, out);
            Ok(())
        })?;
        reader.branches.finish(out);
        Ok(reader.outline)
    }

    fn restored_path(&self, _source: &Source, file: &SourceFile) -> Option<PathBuf> {
        find_item(&Head::of(file).ok()?, |text| {
            let header = header(text)?;
            let cwd = header.cwd.str()?.trim_start_matches('/').replace(['/', '\\', ':'], "-");
            let time = header.timestamp.str()?.replace([':', '.'], "-");
            let name = format!("{time}_{}.jsonl", header.id.str()?);
            if self.chosen_folder().is_some() {
                return folders::inside(&[&name]);
            }
            folders::inside(&["sessions", &format!("--{cwd}--"), &name])
        })
    }
}

#[derive(Default)]
struct Reader {
    outline: Outline,
    calls: Calls,
    seen: RecentSet,
    last_id: Option<String>,
    /// For each entry, the number of the event after its own.
    ends: RecentMap<u64>,
    first_entry: Option<u64>,
    /// Whether any entry has named a known parent. Those of version 1 name none.
    is_linked: bool,
    branches: Branches,
    /// When a fork was made. The entries that it copied keep their earlier times.
    forked_at: Option<Timestamp>,
}

impl Reader {
    fn note_end(&mut self, entry: &TreeEntry<'_>, start: u64, out: &mut Emitter<'_>) {
        if let Some(id) = entry.id.string().filter(|id| self.ends.get(id).is_none()) {
            self.ends.insert(id, out.next_seq(), 0);
        }
        let is_older =
            |forked_at| time::recorded(entry.timestamp.tag()).is_some_and(|time| time < forked_at);
        if self.forked_at.is_some_and(is_older) {
            out.mark_copied(start..out.next_seq());
        }
    }

    /// Notes an entry that does not follow the one before it.
    fn follow_link(&mut self, entry: &TreeEntry<'_>, out: &Emitter<'_>) {
        let first = *self.first_entry.get_or_insert(out.next_seq());
        let parent_end = self.ends.get(entry.parent_id.tag()).copied();
        self.is_linked |= parent_end.is_some();
        match parent_end {
            Some(end) if entry.parent_id.string() != self.last_id => {
                self.branches.go_back(end, out)
            }
            None if self.is_linked && !entry.parent_id.is_present() => {
                self.branches.go_back(first, out)
            }
            _ => {}
        }
    }

    fn entry(&mut self, entry: &TreeEntry<'_>, id: String, out: &mut Emitter<'_>) -> Result<()> {
        if entry.kind.tag() != "session" && entry.id.is_present() {
            self.follow_link(entry, out);
        }
        let last_id = std::mem::replace(&mut self.last_id, entry.id.string());
        if entry.parent_id.is_present() && entry.parent_id.string() != last_id {
            let branch = build!(SourceEvent { source_type: "branch".to_owned(), subtype: None });
            out.emit_at(out.position(), Data::Source(branch))?;
        }
        match entry.kind.tag() {
            "session" => {
                self.calls.cwd = entry.cwd.string();
                self.outline.cwd = entry.cwd.string();
                let parent = entry.parent_session.string().map(PathBuf::from);
                self.outline.forked_from = parent.as_deref().and_then(named_id).map(str::to_owned);
                self.forked_at = parent.and(time::recorded(entry.timestamp.tag()));
            }
            "session_info" => self.outline.title = entry.name.string(),
            "compaction" => {
                out.message_via(Via::Compaction, entry.summary.text().unwrap_or_else(|| "".into()))?
            }
            "branch_summary" | "custom_message" => {
                emit_message(
                    "user",
                    Origin::Injected,
                    text_of(first([entry.summary, entry.content])),
                    out,
                )?;
            }
            "message" => self.message(&entry.message, id, out)?,
            _ => {}
        }
        Ok(())
    }

    fn message(&mut self, message: &Message<'_>, id: String, out: &mut Emitter<'_>) -> Result<()> {
        match message.role.tag() {
            "user" => emit_message("user", Origin::Human, prompt_of(message.content), out),
            "custom" | "hookMessage" => {
                emit_message("user", Origin::Injected, text_of(message.content), out)
            }
            "assistant" => self.reply(message, id, out),
            "toolResult" => {
                let call_id = message.tool_call_id.string().unwrap_or_default();
                self.calls.result(call_id, out, |call| answer(call, message))
            }
            "bashExecution" => {
                let arguments = format!(r#"{{"command":"{}"}}"#, message.command.tag());
                let arguments = serde_json::from_str(&arguments).unwrap_or_default();
                self.calls.call(id.clone(), "user_shell", arguments, out)?;
                self.calls.result(id, out, |_| ToolOutput {
                    content: message.output.text().unwrap_or_default(),
                    exit_code: message.exit_code.i64(),
                    ..ToolOutput::default()
                })
            }
            _ => Ok(()),
        }
    }

    fn reply(&mut self, message: &Message<'_>, id: String, out: &mut Emitter<'_>) -> Result<()> {
        emit_message("assistant", Origin::Agent, message.content.text(), out)?;
        for block in list::<Block<'_>>(message.content) {
            if block.kind.tag() == "toolCall" {
                let call_id = block.id.string().unwrap_or_default();
                self.calls.call(call_id, block.name.tag(), block.arguments, out)?;
            }
            block.emit(out)?;
        }
        if !message.usage.is_object {
            return Ok(());
        }
        let tokens = build!(Tokens {
            input_tokens: count(message.usage.input),
            output_tokens: count(message.usage.output),
            cache_read_tokens: count(message.usage.cache_read),
            cache_write_tokens: count(message.usage.cache_write),
        });
        out.emit(Data::Usage(build!(Usage { reply_id: id, model: message.model.string(), tokens })))
    }
}

fn answer(call: &ToolCall, message: &Message<'_>) -> ToolOutput {
    let content = text_of(message.content).unwrap_or_default();
    let is_error = message.is_error.is_true();
    let exit_code = match (call.kind, is_error) {
        (ToolKind::Shell, true) => {
            tools::trailing_exit_code(&content.text(), "Command exited with code ", "")
        }
        (ToolKind::Shell, false) => Some(0),
        _ => None,
    };
    let mut changes = tools::requested_changes(call, |change| {
        change.diff = tools::hunks(message.details.patch);
        change.exact = change.op == FileOp::Write;
    });
    let is_file_text = !message.details.truncation.is_present()
        && list::<Block<'_>>(message.content).len() == 1
        && !content.json().starts_with("\"Read image file");
    if is_file_text {
        changes.extend(tools::whole_file_read(call, &content));
    }
    ToolOutput { content, is_error, exit_code, changes }
}
