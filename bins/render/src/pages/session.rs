//! A session's page: its summary, an index of its turns, and its whole log.

use std::io::{self, BufWriter, Read, Seek, Write};

use base::error::Result;
use base::text;
use records::event::{Data, Event, Header, Via};
use records::session::Session;
use records::summary::Summary;
use records::timeline::{self, EntryKind, Timeline};
use records::turn::{Speaker, Turns};

use super::{missing_record, summary};
use crate::clock::{Clock, TimeLabels};
use crate::html::Escaped;
use crate::markdown::{code, fence, inline};
use crate::outline;
use crate::views::events::Heading;
use crate::views::events::markdown::contents;
use crate::words::{self, turn_name};

const PREVIEW_CHARS: usize = 80;
const MAX_TOOLS_IN_INDEX: usize = 12;

/// Reads a `session` record, its `summary`, and then its events and those of its subagents.
pub fn write(input: impl Read, clock: &Clock, out: &mut impl Write) -> Result<()> {
    let (mut session, mut summary) = (None::<Session>, None::<Summary>);
    // The index comes before the log, so the log is held in a temporary file.
    let mut log = Log::new(clock, BufWriter::new(tempfile::tempfile()?));
    cli::each_record(input, |record| {
        match &*record.type_name {
            "session" => session = Some(record.parse()?),
            "summary" => summary = Some(record.parse()?),
            _ => {}
        }
        let Some(event) = record.event()? else { return Ok(()) };
        if let Data::Imported(header) = &event.data {
            let session = session.as_ref().ok_or_else(|| missing_record("session"))?;
            let summary = summary.as_ref().ok_or_else(|| missing_record("summary"))?;
            if event.session_id == session.id {
                write_heading_and_summary(out, session, header, summary, clock)?;
            }
        }
        log.push(event, out)
    })?;
    if log.sessions == 0 {
        return Err(missing_record("session.imported"));
    }
    writeln!(out, "\n## Full log\n\n<details>\n<summary>Every turn, in full</summary>\n")?;
    let mut spool = log.spool.into_inner().map_err(|why| why.into_error())?;
    spool.rewind()?;
    io::copy(&mut spool, out)?;
    Ok(writeln!(out, "</details>")?)
}

/// All that comes before the turn index's first line.
fn write_heading_and_summary(
    out: &mut impl Write,
    session: &Session,
    header: &Header,
    summary: &Summary,
    clock: &Clock,
) -> Result<()> {
    let heading = Heading::new(&session.id, header, clock);
    let title = summary.title().unwrap_or(&heading.title);
    writeln!(out, "# {}\n\n- Session: {}", inline(title), code(&heading.id))?;
    for (name, fact) in &heading.facts {
        writeln!(out, "- {name}: {}", inline(fact))?;
    }
    let cost = &summary.cost;
    let details = [
        clock.minute_and_zone(Some(&summary.created)),
        summary.model.as_deref().map(inline),
        Some(words::count(cost.calls, "call")),
        Some(format!("{} tokens", words::thousands(cost.tokens.total()))),
        (cost.usd > 0.0).then(|| format!("\\${:.4}", cost.usd)),
    ];
    let details: Vec<_> = details.into_iter().flatten().collect();
    writeln!(out, "- Summarized: {}\n\n## Summary\n", details.join(" · "))?;
    if session.activity > summary.covered.activity {
        writeln!(out, "> The session went on after this summary. The log has all of it.\n")?;
    }
    summary::write(out, summary, "##")?;
    summary::section(out, &outline::files(&summary.files_changed, header.cwd.as_deref()), "##")?;
    if !summary.commands_run.is_empty() {
        let count = words::count(summary.commands_run.len() as u64, "command");
        writeln!(out, "## Commands run\n\n<details>\n<summary>{count}</summary>\n")?;
        summary::items(out, &outline::list("", &summary.commands_run, true))?;
        writeln!(out, "</details>\n")?;
    }
    Ok(writeln!(out, "## Turn index\n")?)
}

/// Writes the log to a temporary file, and a line for each turn to the index. The log has no
/// Markdown headings, so the page's outline holds only its own.
struct Log<'a, W> {
    clock: &'a Clock,
    spool: W,
    timeline: Timeline,
    turns: Turns,
    time_labels: TimeLabels,
    sessions: u64,
    turn: Option<Turn>,
}

/// What the index says of the turn that is being written.
#[derive(Default)]
struct Turn {
    label: String,
    preview: String,
    tools: Vec<(String, u64)>,
    /// Whether its label is in the log. A turn with nothing to show is left out.
    is_written: bool,
    is_compacted: bool,
}

impl<'a, W: Write> Log<'a, W> {
    fn new(clock: &'a Clock, spool: W) -> Self {
        let (timeline, turns, time_labels) = Default::default();
        Self { clock, spool, timeline, turns, time_labels, sessions: 0, turn: None }
    }

    fn push(&mut self, event: Event, index: &mut impl Write) -> Result<()> {
        if self.turns.advance(&event) {
            self.close_turn(index)?;
            self.open_turn(&event);
        }
        match (&event.data, &mut self.turn) {
            (Data::Imported(header), _) => self.begin(&event.session_id, header, index)?,
            (Data::End(_), _) => self.close_turn(index)?,
            (Data::ToolCall(call), Some(turn)) => turn.count_call(&call.name),
            _ => {}
        }
        self.timeline.push(event).try_for_each(|entry| self.entry(&entry))
    }

    fn begin(&mut self, id: &str, header: &Header, index: &mut impl Write) -> Result<()> {
        self.close_turn(index)?;
        self.time_labels = TimeLabels::new(header, self.clock);
        self.sessions += 1;
        if self.sessions > 1 {
            let title = inline(&words::title(header.title.as_deref()));
            let label = format!("**Subagent {}:** {title}", words::short_id(id));
            writeln!(index, "\n{label}\n")?;
            writeln!(self.spool, "---\n\n{label}\n")?;
        }
        Ok(())
    }

    fn open_turn(&mut self, event: &Event) {
        let time = self.time_labels.label(event.timestamp.as_deref(), self.clock);
        let speaker = match &event.data {
            Data::Message(message) if message.via == Some(Via::Teammate) => "Teammate",
            _ if self.turns.speaker() == Speaker::Person => "User",
            _ => "Agent",
        };
        let mark = if event.rewound { " (rewound)" } else { "" };
        let label = format!("`{}` · {time} · **{speaker}**{mark}", turn_name(self.turns.number()));
        self.turn = Some(Turn { label, ..Turn::default() });
    }

    fn close_turn(&mut self, index: &mut impl Write) -> Result<()> {
        self.timeline.finish().map_or(Ok(()), |entry| self.entry(&entry))?;
        let Some(Turn { label, preview, tools, is_written: true, is_compacted }) = self.turn.take()
        else {
            return Ok(());
        };
        let tools = tools.iter().map(|(name, calls)| match calls {
            1 => inline(name),
            _ => format!("{}×{calls}", inline(name)),
        });
        let parts = [label, inline(&preview), tools.collect::<Vec<_>>().join(", ")];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        writeln!(index, "- {}", parts.join(" · "))?;
        if is_compacted {
            writeln!(index, "- *Compacted*")?;
        }
        Ok(())
    }

    fn entry(&mut self, entry: &timeline::TimelineEntry) -> Result<()> {
        let out = &mut self.spool;
        if matches!(entry.kind, EntryKind::Usage | EntryKind::Source | EntryKind::File) {
            return Ok(());
        }
        if let Some(turn) = &mut self.turn {
            turn.is_compacted |= entry.kind == EntryKind::Compaction;
            if !std::mem::replace(&mut turn.is_written, true) {
                writeln!(out, "{}\n", turn.label)?;
            }
        }
        match entry.kind {
            EntryKind::User | EntryKind::Agent | EntryKind::Brief | EntryKind::Teammate => {
                if let Some(turn) = self.turn.as_mut().filter(|turn| turn.preview.is_empty()) {
                    turn.preview = text::one_line(&entry.body, PREVIEW_CHARS);
                }
                fence(out, "text", &entry.body)?;
            }
            kind => {
                let is_command = kind == EntryKind::Shell;
                let preview = if is_command { &entry.body } else { &entry.subject };
                let preview = text::one_line(preview, PREVIEW_CHARS);
                let colon = if preview.is_empty() { "" } else { ": " };
                // Some viewers apply Markdown inside HTML and others would show a backslash, so
                // entities are used.
                let preview =
                    Escaped(&preview).to_string().replace('[', "&#91;").replace('`', "&#96;");
                let label = kind.label();
                writeln!(out, "<details>\n<summary>{label}{colon}{preview}</summary>\n")?;
                contents(entry, out)?;
                writeln!(out, "</details>\n")?;
            }
        }
        Ok(())
    }
}

impl Turn {
    fn count_call(&mut self, tool: &str) {
        let tool = text::one_line(tool, PREVIEW_CHARS);
        if let Some((_, calls)) = self.tools.iter_mut().find(|(name, _)| *name == tool) {
            *calls += 1;
        } else if self.tools.len() < MAX_TOOLS_IN_INDEX {
            self.tools.push((tool, 1));
        }
    }
}
