//! What a rollout's header says about its thread.

use base::json::{Field, Shape};
use serde::Deserialize;

use super::command::{Arguments, plain_path};
use super::row::Node;
use crate::Head;

#[derive(Debug, Default)]
pub(crate) struct Thread {
    pub id: Option<String>,
    pub parent: Option<String>,
    pub forked_from: Option<String>,
    /// The thread whose rollout holds this one's earlier history.
    pub base: Option<String>,
    pub cwd: Option<String>,
    pub branch: Option<String>,
    pub remote: Option<String>,
    pub agent_path: Option<String>,
    /// Reviews and other helpers are subagents too, and may name no parent.
    pub is_subagent: bool,
    pub is_paginated: bool,
    /// Rows numbered below this are a copy of the parent's.
    pub first_ordinal: u64,
}

/// `source.subagent.thread_spawn`, at any of its levels.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Source<'a> {
    #[serde(alias = "internal")]
    subagent: Field<'a>,
    thread_spawn: Shape<Spawn<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Spawn<'a> {
    parent_thread_id: Field<'a>,
}

impl Thread {
    pub(crate) fn of_header(header: &Node<'_>) -> Self {
        let id = header.id.string();
        let other = |field: Field<'_>| field.string().filter(|other| Some(other) != id.as_ref());
        let subagent = header.source.parse::<Source<'_>>().unwrap_or_default().subagent;
        let spawn = subagent.parse::<Source<'_>>().unwrap_or_default().thread_spawn;
        let parent = other(header.parent_thread_id).or_else(|| other(spawn.parent_thread_id));
        let forked_from = other(header.forked_from_id);
        // The base names a rollout, whose id is its thread's only until that thread is reverted.
        let base =
            other(header.history_base.thread_id).map(|base| forked_from.clone().unwrap_or(base));
        Self {
            forked_from: forked_from.filter(|original| Some(original) != parent.as_ref()),
            is_subagent: subagent.is_present() || parent.is_some(),
            cwd: header.cwd.string().map(plain_path),
            branch: header.git.branch.string(),
            remote: header.git.repository_url.string(),
            agent_path: header.agent_path.string(),
            is_paginated: header.history_mode.tag() == "paginated",
            first_ordinal: header.subagent_history_start_ordinal.u64().unwrap_or(0),
            id,
            parent,
            base,
        }
    }

    /// `named` is the id in the file's name, which stands in for a header that was lost.
    pub(crate) fn of_head(head: &Head, named: Option<&str>) -> Self {
        let header = |head: &Head, line: u64| {
            head.find_row(|text| {
                let row = Node::parse(text).ok()?;
                is_own_header(&row, line, named).then(|| Self::of_header(row.body()))
            })
        };
        let first_line = head.bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let first_line = Head { bytes: first_line.to_vec() };
        let mut thread = header(&first_line, 1).or_else(|| header(head, 2)).unwrap_or_default();
        thread.id = thread.id.or(named.map(str::to_owned));
        thread.cwd =
            thread.cwd.or_else(|| head.find_row(|text| folder_hint(&Node::parse(text).ok()?)));
        thread
    }
}

/// A subagent's file may hold its parent's header too, after the first line.
pub(crate) fn is_own_header(row: &Node<'_>, line: u64, named: Option<&str>) -> bool {
    row.is_header() && (line == 1 || named.is_none_or(|id| row.body().id.tag() == id))
}

/// Whether Codex wrote this prompt, to have a thread named.
pub(crate) fn is_title_request(prompt: &str) -> bool {
    let openings = [
        "Generate a concise, single-line task title",
        "You are a helpful assistant. You will be presented with a user prompt, and your job is",
    ];
    openings.iter().any(|opening| prompt.starts_with(opening))
}

/// The folder that a row gives away, for a rollout whose header has none.
pub(crate) fn folder_hint(row: &Node<'_>) -> Option<String> {
    let body = row.body();
    let folder = match body.kind.tag() {
        "message" => body.content.list.iter().find_map(|block| {
            let text = block.text.str()?;
            let context = text.trim_start().strip_prefix("<environment_context>")?;
            let tagged = || context.split_once("<cwd>")?.1.split("</cwd>").next();
            let labelled = || context.split_once("Current working directory: ")?.1.lines().next();
            tagged().or_else(labelled).map(str::to_owned)
        }),
        "function_call" => Arguments::parse(&body.arguments.str()?)
            .workdir
            .string()
            .filter(|folder| folder.starts_with('/')),
        _ => body.cwd.string(),
    };
    folder.map(plain_path)
}
