//! Turns the rows of one transcript into events.

mod user;

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use base::error::{Error, Result};
use base::json::Field;
use base::recent::RecentSet;
use records::build;
use records::event::{self, Data, Origin, PullRequest, SourceEvent, Via};

use super::lineage::{Fork, Rewinds};
use super::queue::Queue;
use super::replies::Replies;
use super::row::{Metadata, TranscriptRow};
use super::sidechains::{INLINE, Sidechains};
use super::titles::Titles;
use super::tools::Tools;
use super::{layout, reads};
use crate::reading::fields::first;
use crate::source::Files;
use crate::{Emitter, Outline, Part, Row, RowPosition, each_row};

const MAX_BRANCHES: usize = 100;
const CLEAR: &str = "<command-name>/clear<";
const MAX_FOLDERS: usize = 8;
const MAX_LAST_ROWS: usize = 3;
const MAX_LENT_TITLES: usize = 200;

pub(crate) fn read(files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
    let inline = part.filter(|name| name.starts_with(INLINE));
    let file = match part {
        Some(name) if inline.is_none() => {
            files.get(name).ok_or_else(|| Error::new(format!("the session has no file {name}")))?
        }
        _ => &files.transcript,
    };
    let mut reader =
        Reader::new(files, if part.is_none() { layout::session_name(&file.path) } else { None });
    let mut sidechains = Sidechains::default();
    // In a subagent's own file every row is a sidechain's, the first included.
    let mut is_subagent_file = None;
    each_row(file, 0, out, |row, out| {
        if inline.is_some() && !row.text.contains("\"isSidechain\"") {
            return Ok(());
        }
        let entry: TranscriptRow<'_> = base::json::parse(row.text)?;
        let is_sidechain = entry.is_sidechain.is_true();
        if entry.uuid.is_present() {
            is_subagent_file
                .get_or_insert(is_sidechain && layout::session_name(&file.path).is_none());
        }
        let owner =
            (is_sidechain && is_subagent_file != Some(true)).then(|| sidechains.place(&entry));
        if owner == inline {
            reader.row(row, &entry, out)?;
        }
        Ok(())
    })?;
    reader.end_compaction(out)?;
    reader.replies.finish(out)?;
    reader.queue.finish(out)?;
    reader.rewinds.finish(out);

    let note =
        |name: &str| serde_json::from_slice::<Metadata>(&files.get(name)?.read(1 << 20).ok()?).ok();
    let mut outline = reader.outline;
    outline.last_rows = reader.last_rows.into();
    outline.forked_from = reader.fork.finish(out);
    if let Some(name) = part {
        outline.title =
            note(&name.replace(".jsonl", ".meta.json")).and_then(|meta| meta.description);
    } else {
        outline.title = reader.titles.choose(note("custom-title.json"));
        outline.parts = subagent_files(files).chain(sidechains.parts).collect();
    }
    Ok(outline)
}

fn link_pull_request(entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
    let number = entry.pr_number.u64().or_else(|| entry.pr_number.tag().parse().ok());
    let pull_request =
        number.map(|number| build!(PullRequest { number, url: entry.pr_url.string() }));
    out.emit(Data::Source(build!(SourceEvent { source_type: "pr-link".to_owned(), pull_request })))
}

fn subagent_files(files: &Files) -> impl Iterator<Item = Part> {
    files.companions.iter().filter_map(|file| {
        let external_id = layout::agent_id(Path::new(&file.name))?.to_owned();
        Some(Part { name: file.name.clone(), external_id })
    })
}

struct Reader<'a> {
    tools: Tools<'a>,
    branch: Option<String>,
    /// The subagents that have files of their own.
    subagents: HashSet<String>,
    /// Rows and blocks already read. Resuming can write a row again under the same uuid.
    seen: RecentSet,
    replies: Replies,
    queue: Queue,
    rewinds: Rewinds,
    fork: Fork<'a>,
    /// A compaction whose summary has not come yet.
    compaction: Option<RowPosition>,
    has_prompt: bool,
    /// What the current row has given so far.
    row_has_prompt: bool,
    row_has_words: bool,
    cwd: Option<String>,
    titles: Titles,
    last_rows: VecDeque<String>,
    outline: Outline,
}

impl<'a> Reader<'a> {
    fn new(files: &'a Files, session: Option<&'a str>) -> Self {
        Self {
            tools: Tools::new(files),
            branch: None,
            subagents: subagent_files(files).map(|part| part.external_id).collect(),
            seen: RecentSet::default(),
            replies: Replies::default(),
            queue: Queue::default(),
            rewinds: Rewinds::default(),
            fork: Fork::new(session),
            compaction: None,
            has_prompt: false,
            row_has_prompt: false,
            row_has_words: false,
            cwd: None,
            titles: Titles::default(),
            last_rows: VecDeque::new(),
            outline: Outline::default(),
        }
    }

    fn row(
        &mut self,
        row: &Row<'_>,
        entry: &TranscriptRow<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let is_repeat = entry.uuid.is_present() && !self.seen.insert(entry.uuid.json());
        out.begin_row(row, entry.uuid.string(), entry.timestamp.string());
        self.track_location(entry);
        (self.row_has_prompt, self.row_has_words) = (false, false);
        if !is_repeat {
            self.fork.row(entry);
        }
        match entry.kind.tag() {
            "user" => self.user(entry, out)?,
            "assistant" => self.assistant(entry, is_repeat, out)?,
            "queue-operation" => self.queue.operate(entry, out),
            "system" if entry.subtype.tag() == "compact_boundary" && !is_repeat => {
                self.end_compaction(out)?;
                self.compaction = Some(out.position());
            }
            "system" if entry.content.tag().contains(CLEAR) && !self.has_prompt => {
                self.titles.clear()
            }
            "attachment" if entry.attachment.kind.tag() == "queued_command" => {
                self.typed_mid_turn(entry, out)?
            }
            "attachment" if !is_repeat => {
                for change in reads::attached(&entry.attachment, self.cwd.as_deref()) {
                    out.emit(Data::FileChange(Box::new(change)))?;
                }
            }
            "progress" if entry.data.kind.tag() == "agent_progress" => self.relayed(entry, out)?,
            "file-history-snapshot" | "file-history-delta" => {
                self.tools.backups.row(entry, self.outline.cwd.as_deref(), out)?
            }
            "custom-title" => {
                self.titles.custom = entry.custom_title.string().or(self.titles.custom.take())
            }
            "ai-title" => {
                self.titles.generated = entry.ai_title.string().or(self.titles.generated.take())
            }
            "summary" => self.summary(entry),
            "pr-link" => link_pull_request(entry, out)?,
            _ => {}
        }
        if !is_repeat && matches!(entry.kind.tag(), "user" | "assistant" | "system") {
            self.last_rows.extend(entry.uuid.string());
            self.last_rows.drain(..self.last_rows.len().saturating_sub(MAX_LAST_ROWS));
        }
        out.end_row(entry.kind.tag(), if is_repeat { "repeated" } else { entry.subtype() })?;
        if !is_repeat {
            let is_talk = self.row_has_words
                || entry.kind.tag() == "assistant"
                || entry.subtype.tag() == "compact_boundary";
            self.rewinds.row(entry, is_talk, out);
        }
        Ok(())
    }

    fn track_location(&mut self, entry: &TranscriptRow<'_>) {
        let branch = entry.git_branch.str().filter(|branch| branch != "HEAD");
        if let Some(branch) = branch.filter(|branch| self.branch.as_deref() != Some(branch)) {
            self.outline.branch.get_or_insert_with(|| branch.to_string());
            if self.branch.replace(branch.to_string()).is_some() && !branch.is_empty() {
                self.tools.new_branch = Some(branch.to_string());
                let later = &mut self.outline.later_branches;
                if later.len() < MAX_BRANCHES && later.iter().all(|known| *known != branch) {
                    later.push(branch.into_owned());
                }
            }
        }
        let Some(cwd) =
            entry.cwd.str().filter(|cwd| !cwd.is_empty() && self.cwd.as_deref() != Some(cwd))
        else {
            return;
        };
        self.outline.cwd.get_or_insert_with(|| cwd.to_string());
        // `cwd` follows the agent's `cd`. Only a folder outside the known ones means that the project moved.
        let folders = &mut self.outline.folders;
        let known = folders.iter().position(|folder| Path::new(&*cwd).starts_with(folder));
        let latest = known.map_or_else(|| cwd.to_string(), |index| folders.remove(index));
        folders.push(latest);
        folders.drain(..folders.len().saturating_sub(MAX_FOLDERS));
        self.cwd = Some(cwd.into_owned());
    }

    /// A summary is the title of the session that holds its leaf row, nearly always another file.
    fn summary(&mut self, entry: &TranscriptRow<'_>) {
        let Some((leaf, title)) = entry.leaf_uuid.string().zip(entry.summary.string()) else {
            return;
        };
        if self.seen.contains(entry.leaf_uuid.json()) {
            self.titles.generated = Some(title);
        } else if self.outline.lent_titles.len() < MAX_LENT_TITLES {
            self.outline.lent_titles.push((leaf, title));
        }
    }

    /// Whether this block of this row is seen for the first time. A repeated row may hold new blocks.
    fn is_new(&mut self, row_id: Field<'_>, block: &str) -> bool {
        !row_id.is_present() || self.seen.insert((row_id.json(), block))
    }

    fn assistant(
        &mut self,
        entry: &TranscriptRow<'_>,
        is_repeat: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let message = &entry.message;
        // The client writes API errors and filler under this model's name.
        let is_synthetic = message.model.tag() == "<synthetic>";
        let origin = if is_synthetic { Origin::Injected } else { Origin::Agent };
        self.end_compaction(out)?;
        self.queue.before_reply(out)?;
        if !is_synthetic && message.usage.is_object {
            self.replies.count("", message, entry.uuid, is_repeat, out)?;
        }
        if let Some(text) = message
            .content
            .text
            .as_deref()
            .filter(|text| !text.trim().is_empty() && self.is_new(entry.uuid, text))
        {
            out.message("assistant", origin, text.into())?;
        }
        for block in &message.content.list {
            let (text, origin) = match block.kind.tag() {
                "text" => (block.text, origin),
                "thinking" => (block.thinking, Origin::Reasoning),
                "tool_use" | "server_tool_use" | "mcp_tool_use"
                    if self.is_new(entry.uuid, block.id.json()) =>
                {
                    self.tools.call(block, self.cwd.as_deref(), out)?;
                    continue;
                }
                kind if kind.ends_with("_tool_result")
                    && self.is_new(entry.uuid, block.content.json()) =>
                {
                    self.tools.result(block, None, out)?;
                    continue;
                }
                _ => continue,
            };
            if !is_blank(text) && self.is_new(entry.uuid, text.json()) {
                out.message("assistant", origin, text.text().unwrap_or_default())?;
            }
        }
        Ok(())
    }

    /// The calls and the usage of a subagent that has no file of its own survive in its progress rows.
    fn relayed(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
        if self.subagents.contains(entry.data.agent_id.tag()) {
            return Ok(());
        }
        let row = &entry.data.message;
        if row.message.usage.is_object {
            let row_id = first([row.uuid, entry.uuid]);
            let is_repeat = !self.seen.insert(("relayed row", row_id.json()));
            let agent = format!("subagent {}", entry.data.agent_id.tag());
            self.replies.count(&agent, &row.message, row_id, is_repeat, out)?;
        }
        let blocks = &row.message.content.list;
        let details =
            (row.tool_use_result.is_object && blocks.len() == 1).then_some(&*row.tool_use_result);
        for block in blocks {
            match block.kind.tag() {
                "tool_use" if self.seen.insert(("relayed call", block.id.json())) => {
                    self.tools.call(block, self.cwd.as_deref(), out)?
                }
                "tool_result" if self.seen.insert(("relayed", block.tool_use_id.json())) => {
                    self.tools.result(block, details, out)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Emits a compaction that no summary followed.
    fn end_compaction(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        let marker =
            |position| out.emit_at(position, event::message_via(Via::Compaction, "".into()));
        self.compaction.take().map_or(Ok(()), marker)
    }
}

/// Whether a string holds only white space, judged without decoding it.
fn is_blank(text: Field<'_>) -> bool {
    base::json::lines(text.tag()).all(|line| line.trim().is_empty())
}
