//! Turns the rows of one transcript into events.

use std::collections::{HashSet, VecDeque};
use std::path::Path;

use base::error::{Error, Result};
use base::json::{Field, Shape};
use base::recent::RecentSet;
use records::build;
use records::event::{Data, Origin, PullRequest, SourceEvent, Tokens, Usage};

use super::row::{Block, Metadata, TranscriptRow};
use super::sidechains::{INLINE, Sidechains};
use super::speaker::{self, Author};
use super::tools::Tools;
use super::{layout, reads};
use crate::reading::fields::first;
use crate::source::Files;
use crate::{Emitter, Outline, Part, Row, RowPosition, each_row};

const MAX_BRANCHES: usize = 100;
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
    let mut reader = Reader::new(files);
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
    reader.end_reply(out)?;

    let note =
        |name: &str| serde_json::from_slice::<Metadata>(&files.get(name)?.read(1 << 20).ok()?).ok();
    let mut outline = reader.outline;
    outline.last_rows = reader.last_rows.into();
    let Titles { custom, generated, plan } = reader.titles;
    if let Some(name) = part {
        outline.title =
            note(&name.replace(".jsonl", ".meta.json")).and_then(|meta| meta.description);
    } else {
        let custom = custom.or_else(|| note("custom-title.json")?.custom_title);
        outline.title = custom.or(generated).or(plan);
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

/// The titles that a transcript may hold, the best first.
#[derive(Default)]
struct Titles {
    custom: Option<String>,
    generated: Option<String>,
    plan: Option<String>,
}

struct Reader<'a> {
    tools: Tools<'a>,
    branch: Option<String>,
    /// The subagents that have files of their own.
    subagents: HashSet<String>,
    /// Rows, blocks and replies already read. Resuming can write a row again under the same uuid.
    seen: RecentSet,
    /// The reply being read. Each of its rows repeats the usage, and the last has the largest counts.
    reply: Option<(Usage, RowPosition)>,
    has_prompt: bool,
    cwd: Option<String>,
    titles: Titles,
    last_rows: VecDeque<String>,
    outline: Outline,
}

impl<'a> Reader<'a> {
    fn new(files: &'a Files) -> Self {
        Self {
            tools: Tools::new(files),
            branch: None,
            subagents: subagent_files(files).map(|part| part.external_id).collect(),
            seen: RecentSet::default(),
            reply: None,
            has_prompt: false,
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
        match entry.kind.tag() {
            "user" => self.user(entry, &entry.message.content, author(entry, entry.origin), out)?,
            "assistant" => self.assistant(entry, out)?,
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
        out.end_row(entry.kind.tag(), if is_repeat { "repeated" } else { entry.subtype() })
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
        if let Some(origin) = entry.forked_from.parse::<Metadata>() {
            self.outline.forked_from = origin.session_id;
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

    fn user(
        &mut self,
        entry: &TranscriptRow<'_>,
        content: &Shape<Block<'_>>,
        author: Author,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        if let Some(text) = &content.text {
            self.user_text(entry, text, author, out)?;
        }
        let results = content.list.iter().filter(|block| block.kind.tag() == "tool_result").count();
        for block in &content.list {
            match block.kind.tag() {
                "tool_result" if self.is_new(entry.uuid, block.tool_use_id.json()) => {
                    // The row's details can only be matched to a result that is alone in it.
                    let has_details = results == 1 && entry.tool_use_result.is_object;
                    self.tools.result(
                        block,
                        has_details.then_some(&*entry.tool_use_result),
                        out,
                    )?;
                }
                "text" => {
                    self.user_text(entry, &block.text.str().unwrap_or_default(), author, out)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn user_text(
        &mut self,
        entry: &TranscriptRow<'_>,
        text: &str,
        author: Author,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let row_id = first([entry.attachment.source_uuid, entry.uuid]);
        if text.trim().is_empty() || !self.is_new(row_id, text) {
            return Ok(());
        }
        if author != Author::Harness
            && self.tools.typed_command(text, entry.uuid.tag(), self.cwd.as_deref(), out)?
        {
            return Ok(());
        }
        for (origin, said) in speaker::messages(text, author) {
            if origin != Origin::Injected && !std::mem::replace(&mut self.has_prompt, true) {
                self.titles.plan = speaker::plan_title(&said).map(str::to_owned);
            }
            out.message("user", origin, said.as_ref().into())?;
        }
        Ok(())
    }

    fn typed_mid_turn(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let queued = &entry.attachment;
        let is_prompt = matches!(queued.command_mode.tag(), "" | "prompt");
        self.user(
            entry,
            &queued.prompt,
            if is_prompt { author(entry, queued.origin) } else { Author::Harness },
            out,
        )
    }

    fn assistant(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let message = &entry.message;
        // The client writes API errors and filler under this model's name.
        let is_synthetic = message.model.tag() == "<synthetic>";
        let origin = if is_synthetic { Origin::Injected } else { Origin::Agent };
        if !is_synthetic && message.usage.is_object {
            self.count_reply(entry, out)?;
        }
        if let Some(text) =
            message.content.text.as_deref().filter(|text| self.is_new(entry.uuid, text))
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
            if !text.tag().is_empty() && self.is_new(entry.uuid, text.json()) {
                out.message("assistant", origin, text.text().unwrap_or_default())?;
            }
        }
        Ok(())
    }

    /// The tool calls of a subagent that has no file of its own survive in its progress rows.
    fn relayed(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
        if self.subagents.contains(entry.data.agent_id.tag()) {
            return Ok(());
        }
        let row = &entry.data.message;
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

    fn count_reply(&mut self, entry: &TranscriptRow<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let message = &entry.message;
        let count = |field: Field<'_>| field.u64().unwrap_or(0);
        let tokens = build!(Tokens {
            input_tokens: count(message.usage.input_tokens),
            output_tokens: count(message.usage.output_tokens),
            cache_read_tokens: count(message.usage.cache_read_input_tokens),
            cache_write_tokens: count(message.usage.cache_creation_input_tokens),
        });
        let reply_id = message.id.string().or_else(|| entry.uuid.string()).unwrap_or_default();
        match &mut self.reply {
            Some((usage, _)) if usage.reply_id == reply_id => {
                usage.tokens = usage.tokens.combine(tokens, u64::max)
            }
            _ if self.seen.insert(("reply", &reply_id)) => {
                self.end_reply(out)?;
                self.reply = Some((
                    build!(Usage { reply_id, model: message.model.string(), tokens }),
                    out.position(),
                ));
            }
            _ => {}
        }
        Ok(())
    }

    fn end_reply(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        self.reply
            .take()
            .map_or(Ok(()), |(usage, position)| out.emit_at(position, Data::Usage(usage)))
    }
}

fn author(entry: &TranscriptRow<'_>, origin: Field<'_>) -> Author {
    match origin.parse::<Metadata>().and_then(|origin| origin.kind).as_deref() {
        _ if entry.is_meta.is_true() || entry.is_compact_summary.is_true() => Author::Harness,
        Some("human") => Author::Human,
        _ if entry.is_sidechain.is_true() => Author::Parent,
        Some(_) => Author::Harness,
        None => Author::Unknown,
    }
}
