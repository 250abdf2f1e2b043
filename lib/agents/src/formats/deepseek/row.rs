//! The rows of a log, in all five formats, and what a tool's result says.

use base::error::{Error, Result};
use base::json::{Field, Shape};
use base::paths::resolve_path;
use records::build;
use records::event::{Edit, FileChange, FileOp, ToolCall, ToolKind};
use serde::Deserialize;
use similar::TextDiff;

use crate::reading::fields::{Block, first, list, object, text_of};
use crate::reading::patch;
use crate::reading::tools::{self, ToolOutput};

pub(crate) const NEWEST_FORMAT: u64 = 4;
/// Bounds the time of a comparison. A real hunk has only a few lines.
const MAX_HUNK_BYTES: usize = 64 << 10;

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(crate) struct Record<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    #[serde(alias = "seq0")]
    pub seq: Field<'a>,
    #[serde(alias = "time0")]
    pub time: Field<'a>,
    pub data: Shape<Body<'a>>,
    /// A document's header. The remaining fields are those of a header itself.
    header: Field<'a>,
    version: Field<'a>,
    id: Field<'a>,
    created_at: Field<'a>,
    cwd: Field<'a>,
    parent_session: Field<'a>,
    origin: Field<'a>,
    seed_length: Field<'a>,
    is_seeded: Field<'a>,
}

#[derive(Default, Clone)]
pub(crate) struct Header {
    version: u64,
    pub id: Option<String>,
    pub created: Option<i64>,
    pub cwd: Option<String>,
    pub parent: Option<String>,
    pub is_subagent: bool,
    /// How many events a fork copied, up to format 1.
    pub seed_length: u64,
    /// Whether a fork copied any, from format 2.
    pub is_seeded: bool,
}

impl Record<'_> {
    pub(crate) fn header(&self) -> Option<Header> {
        let inner: Record<'_> = object(self.header);
        let row = if self.kind.tag() == "session" { self } else { &inner };
        if !row.created_at.is_present() {
            return None;
        }
        Some(Header {
            version: row.version.u64()?,
            id: row.id.string(),
            created: row.created_at.i64(),
            cwd: row.cwd.string(),
            parent: row.parent_session.string(),
            is_subagent: row.origin.tag() == "subagent",
            seed_length: row.seed_length.u64().unwrap_or(0),
            is_seeded: row.is_seeded.is_true(),
        })
    }
}

impl Header {
    pub(crate) fn of(text: &str) -> Option<Self> {
        base::json::parse::<Record<'_>>(text).ok()?.header()
    }

    pub(crate) fn check_version(&self) -> Result<()> {
        if self.version <= NEWEST_FORMAT {
            return Ok(());
        }
        Err(Error::new(format!(
            "DeepSeek Harness format version {} is newer than the 0 to {NEWEST_FORMAT} that this daybook \
             reads; update daybook",
            self.version
        )))
    }
}

/// A row's `data`, or the message inside it.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(crate) struct Body<'a> {
    pub id: Field<'a>,
    pub content: Field<'a>,
    pub source: Shape<Speaker<'a>>,
    pub message: Field<'a>,
    pub usage: Shape<Counts<'a>>,
    pub model: Field<'a>,
    pub compaction_id: Field<'a>,
    call_id: Field<'a>,
    tool_call_id: Field<'a>,
    sub_call_id: Field<'a>,
    pub name: Field<'a>,
    pub arguments: Field<'a>,
    pub title: Field<'a>,
    pub summary: Field<'a>,
    pub label: Field<'a>,
    pub inherited: Field<'a>,
    #[serde(alias = "args")]
    pub texts: Field<'a>,
    pub chunk: Shape<Block<'a>>,
    is_error: Field<'a>,
    error: Field<'a>,
    meta: Field<'a>,
}

impl<'a> Body<'a> {
    pub(crate) fn call_id(&self) -> Field<'a> {
        first([self.sub_call_id, self.source.call_id, self.tool_call_id, self.call_id])
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(crate) struct Speaker<'a> {
    pub kind: Field<'a>,
    pub model: Field<'a>,
    call_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
pub(crate) struct Counts<'a> {
    pub input_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    pub cache_read_tokens: Field<'a>,
    pub cache_write_tokens: Field<'a>,
}

/// A result's `meta`, or one of its lines or hunks.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Meta<'a> {
    path: Field<'a>,
    offset: Field<'a>,
    lines: Field<'a>,
    text: Field<'a>,
    total_lines: Field<'a>,
    diffs: Field<'a>,
    old_text: Field<'a>,
    new_text: Field<'a>,
    operation: Field<'a>,
    stopped: Field<'a>,
    exit_code: Field<'a>,
}

/// What a `tool/result` row or a dispatch row says.
pub(crate) fn answer(call: &ToolCall, data: &Body<'_>) -> ToolOutput {
    let (message, meta): (Body<'_>, Meta<'_>) = (object(data.message), object(data.meta));
    // Up to format 3 the output is wrapped in one more block.
    let blocks = list::<Block<'_>>(message.content);
    let wrapper =
        blocks.into_iter().find(|block| block.kind.tag() == "tool-result").unwrap_or_default();
    let content =
        text_of(first([wrapper.content, message.content, data.content])).unwrap_or_default();
    let is_error = first([wrapper.is_error, message.is_error, data.is_error]).is_true()
        || data.error.is_present();
    let (exit_code, was_stopped) = match call.kind {
        ToolKind::Shell if !is_error => ending(call, &content.text()),
        _ => (None, false),
    };
    let mut changes = changes(call, &meta, &content.text());
    changes.extend(seen(call, &meta));
    let exit_code = meta.exit_code.i64().or(exit_code);
    ToolOutput { content, is_error: is_error || was_stopped, exit_code, changes }
}

/// A command's exit code, and whether it was stopped. Notes at the end of the output give both; 0 has no note.
fn ending(call: &ToolCall, output: &str) -> (Option<i64>, bool) {
    let notes =
        || output.lines().rev().take_while(|line| line.starts_with('[') && line.ends_with(']'));
    let code = notes().find_map(|note| tools::trailing_exit_code(note, "[exit code: ", "]"));
    let was_stopped =
        notes().any(|note| note.starts_with("[timed out") || note.starts_with("[killed by signal"));
    let is_running = call.arguments.json().replace(' ', "").contains("\"run_in_background\":true");
    (code.or((!was_stopped && !is_running).then_some(0)), was_stopped)
}

fn changes(call: &ToolCall, meta: &Meta<'_>, output: &str) -> Vec<FileChange> {
    let hunks = list::<Meta<'_>>(meta.diffs);
    let mut changes = tools::requested_changes(call, |change| {
        change.diff = diff(&hunks).map(Into::into);
        change.created = meta.operation.tag() == "create" || output.contains("\nCreated file\n");
        change.exact = change.created;
    });
    if meta.stopped.is_true() {
        changes.truncate(patch::applied_before_error(&changes, output, call.cwd.as_deref()));
    } else if changes.is_empty() {
        // A tool that is not known here still reports the hunks that it applied.
        let edit = |hunk: &Meta<'_>| {
            let (old, new) = (hunk.old_text.text()?, hunk.new_text.text()?);
            Some(build!(FileChange {
                op: FileOp::Edit,
                path: resolve_path(call.cwd.as_deref(), &hunk.path.str()?),
                edits: vec![build!(Edit { old, new, all: false })],
            }))
        };
        changes.extend(hunks.iter().filter_map(edit));
    }
    changes
}

/// The recorded hunks have no line numbers, so neither does the diff.
fn diff(hunks: &[Meta<'_>]) -> Option<String> {
    let compare = |hunk: &Meta<'_>| {
        let (old, new) = (hunk.old_text.str().unwrap_or_default(), hunk.new_text.str()?);
        let [old, new]: [Vec<&str>; 2] = [&old, &new].map(|text| text.lines().collect());
        let is_short = hunk.old_text.json().len().max(hunk.new_text.json().len()) < MAX_HUNK_BYTES;
        let diff = is_short.then(|| TextDiff::from_slices(&old, &new))?;
        Some(
            diff.iter_all_changes()
                .map(|line| format!("{}{}\n", line.tag(), line.value()))
                .collect(),
        )
    };
    let hunks: Vec<String> = hunks.iter().map(compare).collect::<Option<_>>()?;
    (!hunks.is_empty()).then(|| hunks.join("@@\n"))
}

fn seen(call: &ToolCall, meta: &Meta<'_>) -> Option<FileChange> {
    let (lines, total) = (list::<Meta<'_>>(meta.lines), meta.total_lines.u64()?);
    let lines: Vec<_> = lines.iter().map(|line| line.text.str()).collect::<Option<_>>()?;
    if lines.is_empty() && total > 0 {
        return None;
    }
    let start = meta.offset.u64()?;
    tools::lines_read(call, &lines.join("\n"), start, total)
}
