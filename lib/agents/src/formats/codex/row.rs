//! The fields of a rollout's rows, borrowed from the line.

use base::id::is_uuid;
use base::json::{Field, Shape};
use serde::Deserialize;

/// A row, its `payload` or that payload's `item`.
///
/// Old rows are bare, later ones wrap that in a payload, and the newest in an item. With one type
/// for all three, a row is parsed once, before its generation is known.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Node<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub id: Field<'a>,
    pub timestamp: Field<'a>,
    pub ordinal: Field<'a>,
    pub record_type: Field<'a>,
    pub metadata: Shape<Metadata<'a>>,
    payload: Option<Box<Shape<Node<'a>>>>,
    item: Option<Box<Shape<Node<'a>>>>,

    // Headers and settings.
    pub cwd: Field<'a>,
    pub git: Shape<Git<'a>>,
    pub instructions: Field<'a>,
    pub source: Field<'a>,
    pub history_mode: Field<'a>,
    pub history_base: Shape<HistoryBase<'a>>,
    pub forked_from_id: Field<'a>,
    pub parent_thread_id: Field<'a>,
    pub subagent_history_start_ordinal: Field<'a>,
    pub agent_path: Field<'a>,
    pub thread_name: Field<'a>,
    pub model: Field<'a>,
    pub turn_id: Field<'a>,
    pub num_turns: Field<'a>,

    // Messages.
    pub role: Field<'a>,
    pub phase: Field<'a>,
    pub content: Shape<Block<'a>>,
    pub summary: Shape<Block<'a>>,
    pub summary_text: Field<'a>,
    pub raw_content: Field<'a>,
    pub message: Field<'a>,
    pub text: Field<'a>,
    pub images: Field<'a>,
    pub local_images: Field<'a>,
    pub error: Shape<Failure<'a>>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    pub labels: Shape<Labels<'a>>,

    // Tools.
    pub call_id: Field<'a>,
    pub name: Field<'a>,
    pub namespace: Field<'a>,
    pub arguments: Field<'a>,
    pub input: Field<'a>,
    pub action: Field<'a>,
    pub output: Shape<Block<'a>>,
    pub command: Field<'a>,
    pub aggregated_output: Field<'a>,
    pub exit_code: Field<'a>,
    pub status: Field<'a>,
    pub success: Field<'a>,
    pub stdout: Field<'a>,
    pub stderr: Field<'a>,
    pub changes: Field<'a>,

    // Tokens.
    pub response_id: Field<'a>,
    pub usage: Shape<Counts<'a>>,
    pub info: Shape<TokenInfo<'a>>,
}

impl<'a> Node<'a> {
    pub(crate) fn parse(text: &'a str) -> serde_json::Result<Self> {
        base::json::parse(text)
    }

    /// The payload. A bare row is its own.
    pub(crate) fn body(&self) -> &Self {
        self.payload.as_deref().map_or(self, |payload| payload)
    }

    /// The item of an `item_completed` event, else the body.
    pub(crate) fn innermost(&self) -> &Self {
        let body = self.body();
        match body.item.as_deref() {
            Some(item) if body.kind.tag() == "item_completed" => item,
            _ => body,
        }
    }

    pub(crate) fn is_bare(&self) -> bool {
        self.payload.is_none()
    }

    pub(crate) fn is_header(&self) -> bool {
        if self.kind.is_present() {
            return self.kind.tag() == "session_meta";
        }
        self.id.is_present() && self.timestamp.is_present() && !self.role.is_present()
    }

    /// Whether no other agent writes a row like this.
    pub(crate) fn is_codex(&self) -> bool {
        match self.kind.tag() {
            "session_meta" | "response_item" | "event_msg" | "turn_context" => !self.is_bare(),
            "" if self.is_header() => {
                is_uuid(self.id.tag()) && (self.git.is_object || self.instructions.is_present())
            }
            _ => self.record_type.tag() == "state",
        }
    }

    /// An id that a copy of the row would keep.
    pub(crate) fn row_id(&self) -> Option<String> {
        let node = self.innermost();
        // A migration numbers the items of every file from `item-1`.
        let id = node.id.string().filter(|id| !id.starts_with("item-"));
        // The rows of one call may have no id but the call's.
        let of_call = |part: &str| Some(format!("{}:{part}", node.call()?));
        match node.kind.tag() {
            "CommandExecution" | "exec_command_end" | "FileChange" | "patch_apply_end" => {
                of_call("end")
            }
            kind if kind.ends_with("_output") => id.or_else(|| of_call("output")),
            kind if kind.ends_with("_call") => id.or_else(|| node.call()),
            _ => id.or_else(|| node.response_id.string()),
        }
    }

    /// The id of the call that this node is part of.
    pub(crate) fn call(&self) -> Option<String> {
        self.call_id.string().or_else(|| self.id.string())
    }
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Block<'a> {
    #[serde(rename = "type")]
    pub kind: Field<'a>,
    pub text: Field<'a>,
    pub encrypted_content: Field<'a>,
    /// Of an output that is an object.
    pub content: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Metadata<'a> {
    pub compaction_output: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Git<'a> {
    pub branch: Field<'a>,
    pub repository_url: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct HistoryBase<'a> {
    pub thread_id: Field<'a>,
    pub end_ordinal_exclusive: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Failure<'a> {
    pub message: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Labels<'a> {
    /// Where each block of a message came from.
    pub content_item_kinds: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct TokenInfo<'a> {
    pub total_token_usage: Shape<Counts<'a>>,
    pub last_token_usage: Shape<Counts<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
pub(crate) struct Counts<'a> {
    pub input_tokens: Field<'a>,
    pub cached_input_tokens: Field<'a>,
    pub cache_write_input_tokens: Field<'a>,
    pub output_tokens: Field<'a>,
}
