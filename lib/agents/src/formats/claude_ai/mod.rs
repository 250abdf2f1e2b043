//! The data export of claude.ai.

use std::collections::HashMap;

use base::error::Result;
use base::json::{self, Field};
use records::event::Origin;
use serde::Deserialize;

use crate::reading::exports::Export;
use crate::reading::fields::{self, Block, emit_message, first, list, text_of};
use crate::reading::tools::{Calls, ToolOutput};
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support, each_row};

const EXPORT: Export = Export {
    messages_key: "chat_messages",
    time_key: "created_at",
    id_keys: &["uuid"],
    messages: |messages, _| messages.parse().unwrap_or_default(),
};

/// The conversation's fields, a message, or an attachment.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Entry<'a> {
    uuid: Field<'a>,
    name: Field<'a>,
    created_at: Field<'a>,
    parent_message_uuid: Field<'a>,
    sender: Field<'a>,
    text: Field<'a>,
    content: Field<'a>,
    attachments: Field<'a>,
    extracted_content: Field<'a>,
}

pub(crate) struct ClaudeAi;

impl Agent for ClaudeAi {
    fn about(&self) -> About<'_> {
        About {
            id: "claude-ai",
            alias: Some("claude.ai"),
            version: "1",
            format: "claude-ai-export",
            description: "The data export of claude.ai, zipped or not",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "an export of June 2025", calls: true, ..Support::TALK }
    }
}

impl Adapter for ClaudeAi {
    fn detect(&self, head: &Head) -> bool {
        EXPORT.detect(head)
    }

    fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        EXPORT.unpack(file, head)
    }

    fn identify(&self, _files: &Files, head: &Head) -> Identity {
        EXPORT.identify(head)
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let (mut outline, mut calls) = (Outline::default(), Calls::default());
        // Where each message's first child began. A second child takes that branch back.
        let mut branches = HashMap::new();
        each_row(&files.transcript, 0, out, |row, out| {
            let entry: Entry<'_> = json::parse(row.text)?;
            out.begin_row(row, entry.uuid.string(), fields::timestamp(entry.created_at));
            if !entry.sender.is_present() {
                outline.title = entry.name.string();
                return Ok(out.end_row("conversation", "")?);
            }
            let parent = entry.parent_message_uuid.string();
            if let Some(start) = parent.and_then(|parent| branches.insert(parent, out.next_seq())) {
                out.mark_rewound(start..out.next_seq());
            }
            message(&entry, &mut calls, out)?;
            Ok(out.end_row("message", entry.sender.tag())?)
        })?;
        Ok(outline)
    }
}

fn message(entry: &Entry<'_>, calls: &mut Calls, out: &mut Emitter<'_>) -> Result<()> {
    if entry.sender.tag() == "human" {
        let typed = text_of(entry.content).filter(|text| !text.text().is_empty());
        emit_message("user", Origin::Human, typed.or_else(|| entry.text.text()), out)?;
        return list::<Entry<'_>>(entry.attachments).iter().try_for_each(|attachment| {
            emit_message("user", Origin::Injected, attachment.extracted_content.text(), out)
        });
    }
    let (start, mut latest_call) = (out.next_seq(), String::new());
    for (index, block) in list::<Block<'_>>(entry.content).iter().enumerate() {
        let id = first([block.tool_use_id, block.id]).string();
        match block.kind.tag() {
            "tool_use" => {
                // Older exports give a call no id, and its result follows it.
                latest_call = id.unwrap_or_else(|| format!("{}:{index}", entry.uuid.tag()));
                calls.call(latest_call.clone(), block.name.tag(), block.arguments, out)?;
            }
            "tool_result" => {
                calls.result(id.unwrap_or(latest_call.clone()), out, |_| ToolOutput {
                    content: text_of(block.content).unwrap_or_default(),
                    is_error: block.is_error.is_true(),
                    ..ToolOutput::default()
                })?
            }
            _ => block.emit(out)?,
        }
    }
    if out.next_seq() > start {
        return Ok(());
    }
    emit_message("assistant", Origin::Agent, entry.text.text(), out)
}
