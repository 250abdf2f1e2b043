//! What each type of event holds.

use base::content::Content;
use serde::{Deserialize, Serialize};

/// An event's `type` and `data`.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Data {
    /// `session.imported`, always first.
    Imported(Box<Header>),
    /// `message`
    Message(Message),
    /// `tool.call`
    ToolCall(ToolCall),
    /// `tool.result`
    ToolResult(ToolResult),
    /// `file.change`
    FileChange(Box<FileChange>),
    /// `usage`
    Usage(Usage),
    /// `source.event`
    Source(SourceEvent),
    /// `session.end`, always last.
    End(End),
}

impl Data {
    /// The event's `type`.
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Imported(_) => "session.imported",
            Self::Message(_) => "message",
            Self::ToolCall(_) => "tool.call",
            Self::ToolResult(_) => "tool.result",
            Self::FileChange(_) => "file.change",
            Self::Usage(_) => "usage",
            Self::Source(_) => "source.event",
            Self::End(_) => "session.end",
        }
    }
}

/// What is known about a whole session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Header {
    /// The agent's own title, else the first prompt. It is redacted, since it is cut.
    pub title: Option<String>,
    /// The adapter that made these events.
    pub adapter: AdapterName,
    /// Where they came from.
    pub source: SourceName,
    /// The folder that the session started in.
    pub cwd: Option<String>,
    /// The git branch.
    pub branch: Option<String>,
    /// For a subagent, the session that started it.
    pub parent: Option<String>,
    /// The subagents, which follow in the stream.
    pub children: Vec<String>,
    /// The session that this one was forked from, where the source says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forked_from: Option<String>,
    /// The session whose briefing this one began with.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub continues: Option<String>,
    /// Whether the agent ran it for its own purposes, such as to review an approval.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub internal: bool,
    /// The numbers of the session's other versions in the library. An export has none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub other_versions: Vec<u32>,
    /// The earliest recorded time.
    pub started: Option<String>,
    /// For a source with no true times: when it began, by a clock in an unknown zone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub local_start: Option<String>,
    /// The latest recorded time.
    pub updated: Option<String>,
    /// Whether the stream has been through `redact`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub redacted: bool,
}

/// An adapter and its revision.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct AdapterName {
    /// The name that `--adapter` takes, which is also the agent's name.
    pub id: String,
    /// It changes whenever the adapter's events do.
    pub version: String,
}

/// A source's format, and its own name for the session.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct SourceName {
    /// The format, such as `claude-code-jsonl`.
    pub format: String,
    /// The agent's own id for the session.
    pub external_id: Option<String>,
}

/// Something said.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// The role that the model saw: `user`, `assistant`, `system`, `developer` or `tool`.
    pub role: String,
    /// A string, unless a generic source gave structure.
    #[serde(default)]
    pub content: Content,
    /// Who really wrote it.
    pub origin: Origin,
    /// How it came, unless it is an ordinary prompt or reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// The name of the teammate that sent it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
}

/// How a message came into the conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Via {
    /// The person typed it while the agent worked.
    MidTurn,
    /// The person gave it with the refusal of a call.
    Refusal,
    /// The person answered the agent's question with it.
    Answer,
    /// Another agent of a team sent it.
    Teammate,
    /// It replaced the conversation so far. It is the summary, or empty if the log has none.
    Compaction,
    /// A way that a later version knows.
    #[serde(other)]
    Other,
}

/// Who wrote a message. Most messages with the role `user` are not from a person.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Origin {
    /// A person typed it.
    Human,
    /// An agent said it, to the person or to a subagent.
    Agent,
    /// The model's thinking.
    Reasoning,
    /// The harness, a hook or an editor put it there.
    #[serde(other)]
    Injected,
}

/// A request to run a tool.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolCall {
    /// Pairs the call with its result.
    pub call_id: String,
    /// The agent's name for the tool.
    pub name: String,
    /// As recorded.
    pub arguments: Content,
    /// What the tool does, in terms common to all agents.
    pub kind: ToolKind,
    /// A shell call's command line.
    pub command: Option<String>,
    /// The file that the call reads or changes; absolute if the folder is known.
    pub path: Option<String>,
    /// The folder that the call ran in.
    pub cwd: Option<String>,
    /// The git branch, if the log shows that it has changed since the previous call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
}

/// What a tool does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ToolKind {
    /// Runs a command line.
    Shell,
    /// Reads a file.
    Read,
    /// Writes a whole file.
    Write,
    /// Changes part of a file.
    Edit,
    /// Starts a subagent.
    Agent,
    /// Anything else.
    #[default]
    #[serde(other)]
    Other,
}

/// What a tool answered.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct ToolResult {
    /// The call that this answers.
    pub call_id: String,
    /// The output, in full where the agent spilled it to a file.
    pub content: Content,
    /// Whether the call failed.
    pub is_error: bool,
    /// Whether the person did not let the call run. `is_error` is set too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    /// A command's exit status, where the log has it.
    pub exit_code: Option<i64>,
    /// The call's `path`.
    pub path: Option<String>,
}

/// What the log proves about a file. A failed call proves nothing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct FileChange {
    /// What happened to the file.
    pub op: FileOp,
    /// Absolute if the folder is known.
    pub path: String,
    /// The call that did it or saw it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call_id: Option<String>,
    /// The text afterwards: all of it, unless `start_line` is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
    /// In place of `content`, for a whole file that is not UTF-8: its bytes in hexadecimal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hex: Option<String>,
    /// The whole text beforehand.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub before: Option<Content>,
    /// Literal replacements, in order.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub edits: Vec<Edit>,
    /// The recorded hunks of a unified diff. They apply to a `patch`, and only illustrate other ops.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<Content>,
    /// For a `patch` with no `diff`: chunks in `apply_patch` syntax, which has no line numbers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chunks: Option<Content>,
    /// Where a `move` put the file.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// Where `content` starts, from 1, if only part of the file was seen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start_line: Option<u64>,
    /// How many lines the file had.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub total_lines: Option<u64>,
    /// Whether the log says that the file did not exist before.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub created: bool,
    /// Whether the part that was seen is the file's last.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub at_end: bool,
    /// Whether the file was seen not to exist.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub absent: bool,
    /// When the file was seen, if that is not the time of the event.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub as_of: Option<String>,
    /// Whether the tool gave the new text the line endings and encoding that the file had.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub keeps_endings: bool,
    /// Whether an edit with no new text also removed the newline after its match.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub drops_newline: bool,
    /// Whether the file may have changed in more ways than this event tells.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncertain: bool,
    /// Whether the text is the file's own bytes, line endings included.
    pub exact: bool,
}

/// What happened to a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FileOp {
    /// It was given a whole new text.
    Write,
    /// Text in it was replaced.
    Edit,
    /// A diff was applied to it.
    Patch,
    /// It was renamed.
    Move,
    /// It was removed.
    Delete,
    /// It was read or backed up, and not changed.
    #[default]
    Seen,
}

/// One literal replacement.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Edit {
    /// The text to find.
    pub old: Content,
    /// What takes its place.
    pub new: Content,
    /// Whether every occurrence is replaced, or only the first.
    pub all: bool,
}

/// The cost of one model reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Usage {
    /// The same in a fork's copy of the reply.
    pub reply_id: String,
    /// The model that replied.
    pub model: Option<String>,
    /// Whether it was served in the faster mode, which costs more.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub fast: bool,
    /// Whether the counts are the sum of several replies, because the log has no finer ones.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub summed: bool,
    /// The counts.
    #[serde(flatten)]
    pub tokens: Tokens,
}

/// Token counts that do not overlap, whichever way the agent reports them.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct Tokens {
    /// Input that was neither read from the cache nor written to it.
    pub input_tokens: u64,
    /// Output, reasoning included.
    pub output_tokens: u64,
    /// Input read from the cache.
    pub cache_read_tokens: u64,
    /// Input written to the cache.
    pub cache_write_tokens: u64,
    /// The part of `cache_write_tokens` that is kept for an hour, and not for five minutes.
    #[serde(skip_serializing_if = "is_zero")]
    pub cache_write_1h_tokens: u64,
}

pub(crate) fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Tokens {
    /// The sum of the four counts.
    pub fn total(self) -> u64 {
        let counts = [
            self.input_tokens,
            self.output_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
        ];
        counts.into_iter().fold(0, u64::saturating_add)
    }

    /// Combines two sets of counts field by field, as with `u64::max` or `u64::saturating_add`.
    pub fn combine(self, other: Self, with: fn(u64, u64) -> u64) -> Self {
        Self {
            input_tokens: with(self.input_tokens, other.input_tokens),
            output_tokens: with(self.output_tokens, other.output_tokens),
            cache_read_tokens: with(self.cache_read_tokens, other.cache_read_tokens),
            cache_write_tokens: with(self.cache_write_tokens, other.cache_write_tokens),
            cache_write_1h_tokens: with(self.cache_write_1h_tokens, other.cache_write_1h_tokens),
        }
    }
}

/// A row that is none of the other types.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
#[non_exhaustive]
pub struct SourceEvent {
    /// The source's name for the row's type, or `damaged` for one that could not be read.
    pub source_type: String,
    /// The source's finer name for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subtype: Option<String>,
    /// The pull request that the row links the session to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pull_request: Option<PullRequest>,
}

/// A pull request.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct PullRequest {
    /// Its number in its repository.
    pub number: u64,
    /// Its web page.
    pub url: Option<String>,
}

/// Marks a stream as complete. The session itself may go on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct End {
    /// How many events the session has, this one included.
    pub events: u64,
    /// Whether the source stops in the middle of a row. It was cut off, or is being written.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}
