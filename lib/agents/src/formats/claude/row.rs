//! The fields of a row that daybook reads. The rest is skipped, and kept in the library.

use base::json::{Field, Shape};
use serde::Deserialize;

/// Enough of a row to tell the format and the session.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Probe<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub uuid: Field<'a>,
    pub session_id: Field<'a>,
    pub agent_id: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub cwd: Field<'a>,
    pub leaf_uuid: Field<'a>,
    pub summary: Field<'a>,
    message: Field<'a>,
    message_id: Field<'a>,
    schema_version: Field<'a>,
}

impl<'a> Probe<'a> {
    pub(crate) fn of(text: &'a str) -> Option<Self> {
        base::json::parse(text).ok()
    }

    pub(crate) fn is_claude(&self) -> bool {
        let has_id = self.session_id.is_present() || self.uuid.is_present();
        !self.schema_version.is_present()
            && match self.kind.tag() {
                "user" | "assistant" => has_id && self.message.json().starts_with('{'),
                "summary" => self.leaf_uuid.is_present(),
                "file-history-snapshot" => self.message_id.is_present(),
                "queue-operation" | "custom-title" | "ai-title" | "last-prompt"
                | "permission-mode" | "mode" => has_id,
                _ => self.uuid.is_present() && self.is_sidechain.is_present(),
            }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct TranscriptRow<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub subtype: Field<'a>,
    pub uuid: Field<'a>,
    pub parent_uuid: Field<'a>,
    pub timestamp: Field<'a>,
    pub cwd: Field<'a>,
    pub git_branch: Field<'a>,
    pub agent_id: Field<'a>,
    pub is_sidechain: Field<'a>,
    pub is_meta: Field<'a>,
    pub is_compact_summary: Field<'a>,
    pub origin: Field<'a>,
    pub forked_from: Field<'a>,
    pub session_id: Field<'a>,
    pub request_session_id: Field<'a>,
    pub operation: Field<'a>,
    pub content: Field<'a>,
    pub message: Shape<ApiMessage<'a>>,
    pub tool_use_result: Shape<Details<'a>>,
    pub attachment: Shape<Attachment<'a>>,
    pub data: Shape<Progress<'a>>,
    pub custom_title: Field<'a>,
    pub ai_title: Field<'a>,
    pub pr_number: Field<'a>,
    pub pr_url: Field<'a>,
    pub summary: Field<'a>,
    pub leaf_uuid: Field<'a>,
    pub snapshot: Field<'a>,
    pub is_snapshot_update: Field<'a>,
    pub tracking_path: Field<'a>,
    pub backup: Field<'a>,
}

impl TranscriptRow<'_> {
    /// The finer type of a row that gives no event of its own.
    pub(crate) fn subtype(&self) -> &str {
        let names = [self.subtype.tag(), self.attachment.kind.tag(), self.data.kind.tag()];
        names.into_iter().find(|name| !name.is_empty()).unwrap_or("")
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct ApiMessage<'a> {
    pub id: Field<'a>,
    pub model: Field<'a>,
    pub content: Shape<Block<'a>>,
    pub usage: Shape<ApiUsage<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct ApiUsage<'a> {
    pub input_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
    pub cache_read_input_tokens: Field<'a>,
    pub cache_creation_input_tokens: Field<'a>,
    pub cache_creation: Shape<CacheWrites<'a>>,
    pub speed: Field<'a>,
    /// The requests that the reply took. Each has counts, a type and perhaps a model.
    pub iterations: Field<'a>,
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub model: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct CacheWrites<'a> {
    pub ephemeral_1h_input_tokens: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub thinking: Field<'a>,
    pub id: Field<'a>,
    pub name: Field<'a>,
    pub input: Field<'a>,
    pub tool_use_id: Field<'a>,
    pub content: Field<'a>,
    pub is_error: Field<'a>,
}

/// The arguments of the built-in tools.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Input<'a> {
    pub command: Field<'a>,
    pub run_in_background: Field<'a>,
    pub file_path: Field<'a>,
    pub notebook_path: Field<'a>,
    pub content: Field<'a>,
    pub old_string: Field<'a>,
    pub new_string: Field<'a>,
    pub replace_all: Field<'a>,
    pub edits: Field<'a>,
    pub limit: Field<'a>,
}

/// `toolUseResult`: what the tool did, beyond what the model was told.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Details<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub content: Field<'a>,
    pub file: Shape<ReadFile<'a>>,
    pub original_file: Field<'a>,
    pub original_file_contents: Field<'a>,
    pub old_string: Field<'a>,
    pub new_string: Field<'a>,
    pub structured_patch: Field<'a>,
    #[serde(rename = "updated_file")]
    pub updated_notebook: Field<'a>,
    #[serde(rename = "original_file")]
    pub original_notebook: Field<'a>,
    pub staged: Field<'a>,
    pub user_modified: Field<'a>,
    pub stdout: Field<'a>,
    pub interrupted: Field<'a>,
    pub background_task_id: Field<'a>,
    pub return_code_interpretation: Field<'a>,
    pub persisted_output_path: Field<'a>,
    pub answers: Field<'a>,
    pub annotations: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct ReadFile<'a> {
    pub content: Field<'a>,
    pub start_line: Field<'a>,
    pub num_lines: Field<'a>,
    pub total_lines: Field<'a>,
    pub not_text: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Hunk<'a> {
    pub old_start: u64,
    pub old_lines: u64,
    pub new_start: u64,
    pub new_lines: u64,
    pub lines: Vec<Field<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Attachment<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub prompt: Shape<Block<'a>>,
    pub origin: Field<'a>,
    pub command_mode: Field<'a>,
    #[serde(rename = "source_uuid")]
    pub source_uuid: Field<'a>,
    pub filename: Field<'a>,
    pub content: Field<'a>,
    pub snippet: Field<'a>,
    pub reread_entry: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Progress<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub agent_id: Field<'a>,
    pub message: Shape<Relayed<'a>>,
}

/// A subagent's row, as a progress row repeats it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
pub(crate) struct Relayed<'a> {
    pub uuid: Field<'a>,
    pub message: Shape<ApiMessage<'a>>,
    pub tool_use_result: Shape<Details<'a>>,
}

/// The small objects that a row's `origin` and `forkedFrom` hold, and the files beside a transcript.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Metadata {
    pub kind: Option<String>,
    pub session_id: Option<String>,
    pub custom_title: Option<String>,
    pub by: Option<String>,
    pub description: Option<String>,
}
