//! A session's page: its summary, an index of its turns, and its whole log.

use std::borrow::Cow;
use std::collections::HashSet;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use agents::extract::{Notice, Streaming};
use base::error::{Error, Result};
use base::{id, text};
use library::store::CatalogEntry;
use records::event::{Data, Event, Header};
use records::summary::Summary;
use records::timeline::{self, EntryKind, Timeline};
use records::turn::{Speaker, Turns};
use redact::StreamRedactor;

use super::file::{self, Kind, SESSIONS};
use super::{Source, summary};
use crate::clock::{Clock, Stamps};
use crate::html::Escaped;
use crate::markdown::{code, fence, inline};
use crate::outline::{self, turn_name};
use crate::views::events::Heading;
use crate::views::events::markdown::contents;
use crate::words;

const TITLE_IN_NAME: usize = 60;
const GLIMPSE: usize = 80;
const TOOLS_INDEXED: usize = 12;
const LARGE_EVENT: usize = 1 << 20;

/// `taken` holds the paths of other sessions' pages.
pub fn write(
    source: &Source<'_>,
    folder: &Path,
    entry: &CatalogEntry,
    stamp: &str,
    taken: &HashSet<PathBuf>,
) -> Result<PathBuf> {
    let Source { library, catalog, clock } = *source;
    let summary = library.summary(entry)?.ok_or_else(|| Error::new("the summary is gone"))?;
    let summary = source.redacted(&summary)?;
    let named = |id| folder.join(SESSIONS).join(name(source, entry, id));
    let path = Some(named(id::short(&entry.session.id))).filter(|path| !taken.contains(path));
    let path = path.unwrap_or_else(|| named(&entry.session.id));
    file::replace(path, Kind::Session, stamp, |out| {
        // The index comes before the log, so the log waits on disk.
        let mut log = Log::new(clock, BufWriter::new(tempfile::tempfile_in(folder)?));
        let notify = |notice| {
            if let Notice::Failure(error) = notice {
                cli::fail(error);
            }
        };
        let how = Streaming { redactor: &library.redactor, raw: false, notify: &notify };
        let mut redactor = StreamRedactor::new(&library.redactor);
        library.stream(catalog, entry, &how, &mut |event| {
            let event = redacted(&mut redactor, event)?;
            if let Data::Imported(header) = &event.data
                && event.session_id == entry.session.id
            {
                front(out, entry, header, &summary, clock)?;
            }
            log.push(event, out)
        })?;
        writeln!(out, "\n## Full log\n\n<details>\n<summary>Every turn, in full</summary>\n")?;
        let mut spool = log.spool.into_inner().map_err(|why| why.into_error())?;
        spool.rewind()?;
        io::copy(&mut spool, out)?;
        Ok(writeln!(out, "</details>")?)
    })
}

/// As `StreamRedactor::event`, but each copy of a large event is freed before the next is made.
fn redacted(redactor: &mut StreamRedactor<'_>, event: Event) -> Result<Event> {
    let mut line = serde_json::to_string(&event)?;
    let small = (line.len() < LARGE_EVENT).then_some(event);
    match (redactor.line(&line)?, small) {
        (Cow::Borrowed(_), Some(event)) => return Ok(event),
        (Cow::Borrowed(_), None) => {}
        (Cow::Owned(clean), _) => line = clean,
    }
    Event::parse(line.as_bytes())?
        .ok_or_else(|| Error::new("redaction left no event; check redact_patterns in config.json"))
}

/// `2026-04-01_0611_abc12345_fix-the-login.md`
fn name(source: &Source<'_>, entry: &CatalogEntry, id: &str) -> String {
    let started = source.clock.local(entry.session.started.as_deref());
    let started = started.map(|time| time.strftime("%Y-%m-%d_%H%M").to_string());
    let title = words::title(entry.session.title.as_deref());
    let title = source.library.redactor.text(&title).to_lowercase();
    let words = title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug = words.collect::<Vec<_>>().join("-");
    let fits = |&(at, c): &(usize, char)| at + c.len_utf8() <= TITLE_IN_NAME;
    let slug: String = slug.char_indices().take_while(fits).map(|(_, c)| c).collect();
    let slug = Some(slug.trim_end_matches('-')).filter(|slug| !slug.is_empty());
    let started = started.as_deref().unwrap_or("0000-00-00_0000");
    format!("{started}_{id}_{}.md", slug.unwrap_or("untitled"))
}

/// All that comes before the turn index's first line.
fn front(
    out: &mut impl Write,
    entry: &CatalogEntry,
    header: &Header,
    summary: &Summary,
    clock: &Clock,
) -> Result<()> {
    let heading = Heading::new(&entry.session.id, header, clock);
    let title = summary.title().unwrap_or(&heading.title);
    writeln!(out, "# {}\n\n- Session: {}", inline(title), code(&heading.id))?;
    for (name, fact) in &heading.facts {
        writeln!(out, "- {name}: {}", inline(fact))?;
    }
    let cost = &summary.cost;
    let spent = [
        clock.minute_and_zone(Some(&summary.created)),
        summary.model.as_deref().map(inline),
        Some(words::count(cost.calls, "call")),
        Some(format!("{} tokens", words::thousands(cost.tokens.total()))),
        (cost.usd > 0.0).then(|| format!("\\${:.4}", cost.usd)),
    ];
    let spent: Vec<_> = spent.into_iter().flatten().collect();
    writeln!(out, "- Summarized: {}\n\n## Summary\n", spent.join(" · "))?;
    if entry.session.activity > summary.covered.activity {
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

/// Writes the log to a spool, and a line for each turn to the index. Only the page has headings.
struct Log<'a, W> {
    clock: &'a Clock,
    spool: W,
    timeline: Timeline,
    turns: Turns,
    stamps: Stamps,
    sessions: u64,
    turn: Option<Turn>,
}

/// What the index says of the turn that is being written.
struct Turn {
    label: String,
    glimpse: String,
    tools: Vec<(String, u64)>,
}

impl<'a, W: Write> Log<'a, W> {
    fn new(clock: &'a Clock, spool: W) -> Self {
        let (timeline, turns, stamps) = Default::default();
        Self { clock, spool, timeline, turns, stamps, sessions: 0, turn: None }
    }

    fn push(&mut self, event: Event, index: &mut impl Write) -> Result<()> {
        if self.turns.advance(&event) {
            self.close_turn(index)?;
            self.open_turn(&event)?;
        }
        match (&event.data, &mut self.turn) {
            (Data::Imported(header), _) => self.begin(&event.session_id, header, index)?,
            (Data::End(_), _) => self.close_turn(index)?,
            (Data::ToolCall(call), Some(turn)) => turn.called(&call.name),
            _ => {}
        }
        self.timeline.push(event).try_for_each(|entry| self.entry(&entry))
    }

    fn begin(&mut self, id: &str, header: &Header, index: &mut impl Write) -> Result<()> {
        self.close_turn(index)?;
        self.stamps = Stamps::new(header, self.clock);
        self.sessions += 1;
        if self.sessions > 1 {
            let title = inline(&words::title(header.title.as_deref()));
            let label = format!("**Subagent {}:** {title}", words::short_id(id));
            writeln!(index, "\n{label}\n")?;
            writeln!(self.spool, "---\n\n{label}\n")?;
        }
        Ok(())
    }

    fn open_turn(&mut self, event: &Event) -> Result<()> {
        let time = self.stamps.stamp(event.timestamp.as_deref(), self.clock);
        let speaker = if self.turns.speaker() == Speaker::Person { "User" } else { "Agent" };
        let label = format!("`{}` · {time} · **{speaker}**", turn_name(self.turns.number()));
        writeln!(self.spool, "{label}\n")?;
        self.turn = Some(Turn { label, glimpse: String::new(), tools: Vec::new() });
        Ok(())
    }

    fn close_turn(&mut self, index: &mut impl Write) -> Result<()> {
        self.timeline.finish().map_or(Ok(()), |entry| self.entry(&entry))?;
        let Some(Turn { label, glimpse, tools }) = self.turn.take() else { return Ok(()) };
        let tools = tools.iter().map(|(name, calls)| match calls {
            1 => inline(name),
            _ => format!("{}×{calls}", inline(name)),
        });
        let parts = [label, inline(&glimpse), tools.collect::<Vec<_>>().join(", ")];
        let parts: Vec<_> = parts.into_iter().filter(|part| !part.is_empty()).collect();
        Ok(writeln!(index, "- {}", parts.join(" · "))?)
    }

    fn entry(&mut self, entry: &timeline::TimelineEntry) -> Result<()> {
        let out = &mut self.spool;
        match entry.kind {
            EntryKind::Usage | EntryKind::Source | EntryKind::File => {}
            EntryKind::User | EntryKind::Agent | EntryKind::Brief => {
                if let Some(turn) = self.turn.as_mut().filter(|turn| turn.glimpse.is_empty()) {
                    turn.glimpse = text::one_line(&entry.body, GLIMPSE);
                }
                fence(out, "text", &entry.body)?;
            }
            kind => {
                let is_command = kind == EntryKind::Shell;
                let gist = if is_command { &entry.body } else { &entry.subject };
                let gist = text::one_line(gist, GLIMPSE);
                let colon = if gist.is_empty() { "" } else { ": " };
                // Some readers obey Markdown inside HTML, where a backslash would show.
                let gist = Escaped(&gist).to_string().replace('[', "&#91;").replace('`', "&#96;");
                let label = kind.label();
                writeln!(out, "<details>\n<summary>{label}{colon}{gist}</summary>\n")?;
                contents(entry, out)?;
                writeln!(out, "</details>\n")?;
            }
        }
        Ok(())
    }
}

impl Turn {
    fn called(&mut self, tool: &str) {
        let tool = text::one_line(tool, GLIMPSE);
        if let Some((_, calls)) = self.tools.iter_mut().find(|(name, _)| *name == tool) {
            *calls += 1;
        } else if self.tools.len() < TOOLS_INDEXED {
            self.tools.push((tool, 1));
        }
    }
}
