//! Conversations saved as Markdown, with a heading such as `## User` over each message.

use base::error::{Error, Result};
use base::lines::{Lines, MAX_LINE};
use records::event::Origin;

use crate::reading::fields::emit_message;
use crate::reading::saved;
use crate::source::Files;
use crate::{About, Adapter, Agent, Emitter, Head, Identity, Outline, Row};

const SPEAKERS: [&str; 6] = ["user", "human", "assistant", "system", "developer", "tool"];
const USUAL_LEVEL: usize = 2;

#[derive(Clone, Copy)]
struct Heading {
    level: usize,
    role: &'static str,
    origin: Origin,
}

impl Heading {
    /// Ignores case, a colon, emphasis and closing marks.
    fn of(line: &str) -> Option<Self> {
        let marked = unindented(line)?;
        let text = marked.strip_prefix('#')?.trim_start_matches('#');
        let name = text.trim_matches(|c: char| c.is_whitespace() || "#*_:：".contains(c));
        let name = SPEAKERS.iter().find(|speaker| speaker.eq_ignore_ascii_case(name))?;
        let (role, origin) = saved::speaker(name)?;
        Some(Self { level: marked.len() - text.len(), role, origin })
    }
}

/// `None` for a line that is indented far enough to be code.
fn unindented(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches(' ');
    (line.len() - rest.len() < 4).then_some(rest)
}

/// The mark and the length of the fence that is open.
#[derive(Default)]
struct Fence(Option<(char, usize)>);

impl Fence {
    /// Takes the next line, and says whether it is outside every fence.
    fn is_outside(&mut self, line: &str) -> bool {
        let marked =
            unindented(line).filter(|line| line.starts_with("```") || line.starts_with("~~~"));
        let Some((marked, mark)) = marked.and_then(|line| Some((line, line.chars().next()?)))
        else {
            return self.0.is_none();
        };
        let info = marked.trim_start_matches(mark);
        let length = marked.len() - info.len();
        match self.0 {
            None if mark == '`' && info.contains('`') => return true,
            None => self.0 = Some((mark, length)),
            Some((open, least)) if open == mark && length >= least && info.trim().is_empty() => {
                self.0 = None;
            }
            Some(_) => {}
        }
        false
    }
}

/// The speakers' headings at the start of a file. They share one level; other levels are content.
fn headings(head: &Head) -> Vec<Heading> {
    if head.bytes.starts_with(b"{\"") {
        return Vec::new();
    }
    let (text, mut fence) = (String::from_utf8_lossy(&head.bytes), Fence::default());
    let lines = text.split(['\n', '\r']).filter(|line| fence.is_outside(line));
    let mut all: Vec<Heading> = lines.filter_map(Heading::of).collect();
    let is_dialogue = |level: &usize| {
        let has = |role| all.iter().any(|heading| heading.level == *level && heading.role == role);
        has("user") && has("assistant")
    };
    let usual = all.iter().map(|heading| heading.level).find(|&level| level == USUAL_LEVEL);
    let level = [USUAL_LEVEL, 1, 3, 4, 5, 6].into_iter().find(is_dialogue);
    let level = level.or(usual).or(all.first().map(|heading| heading.level));
    all.retain(|heading| Some(heading.level) == level);
    all
}

/// A manual may have a heading `System` or `User`, but rarely `Assistant` as well.
fn has_dialogue(head: &Head) -> bool {
    let headings = headings(head);
    ["user", "assistant"].iter().all(|role| headings.iter().any(|heading| heading.role == *role))
}

pub(crate) struct Markdown;

impl Agent for Markdown {
    fn about(&self) -> About<'_> {
        About {
            id: "markdown",
            alias: Some("md"),
            version: "1",
            format: "markdown",
            description: "Markdown with '## User' and '## Assistant' headings",
        }
    }
}

impl Adapter for Markdown {
    fn detect(&self, head: &Head) -> bool {
        !headings(head).is_empty()
    }

    fn detect_strictly(&self, head: &Head) -> bool {
        has_dialogue(head)
    }

    fn is_generic(&self) -> bool {
        true
    }

    fn identify(&self, files: &Files, _head: &Head) -> Identity {
        saved::identity(&files.transcript)
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let file = &files.transcript;
        let level = headings(&Head::of(file)?).first().map_or(USUAL_LEVEL, |first| first.level);
        let mut reader = Reader { level, start: 1, ..Reader::default() };
        let mut lines = Lines::new(file.open_text()?);
        while let Some(line) = lines.next_line()? {
            let text = String::from_utf8_lossy(line.bytes);
            if line.is_too_long {
                let what = format!("a line of over {} MiB is kept but not parsed", MAX_LINE >> 20);
                out.report(&file.path, line.number, what);
            } else if matches!(text, std::borrow::Cow::Owned(_)) {
                let what = "bytes that are not UTF-8 were read as U+FFFD; save the file as UTF-8";
                out.report(&file.path, line.number, what);
            }
            for text in text.trim_end_matches('\r').split('\r') {
                reader.line(text.trim_start_matches(['\0', '\u{feff}']), line.number, out)?;
            }
        }
        if reader.heading.is_none() {
            return Err(Error::new(
                "no heading such as '## User' or '## Assistant' is outside a fence",
            ));
        }
        if let Some(line) = reader.fenced_heading {
            let what =
                "this heading was read as content, since a code fence above it is never closed";
            out.report(&file.path, line, what);
        }
        reader.end_section(out)?;
        Ok(Outline { title: reader.title, ..Outline::default() })
    }
}

#[derive(Default)]
struct Reader {
    level: usize,
    title: Option<String>,
    fence: Fence,
    /// The line of the first heading in the fence that is open.
    fenced_heading: Option<u64>,
    /// The current section's heading, first line and text. The preamble has no heading.
    heading: Option<Heading>,
    start: u64,
    text: String,
}

impl Reader {
    fn line(&mut self, line: &str, number: u64, out: &mut Emitter<'_>) -> Result<()> {
        let is_outside = self.fence.is_outside(line);
        let heading = Heading::of(line).filter(|heading| heading.level == self.level);
        self.fenced_heading = self.fence.0.and(self.fenced_heading.or(heading.map(|_| number)));
        if is_outside && heading.is_some() {
            self.end_section(out)?;
            (self.heading, self.start) = (heading, number);
            return Ok(());
        }
        if is_outside && self.heading.is_none() && self.title.is_none() {
            let in_front_matter =
                if self.text.starts_with("---") { line.strip_prefix("title:") } else { None };
            let title = in_front_matter.or_else(|| unindented(line)?.strip_prefix("# "));
            self.title = title.map(|title| title.trim().trim_matches('"').to_owned());
        }
        self.text.extend([line, "\n"]);
        Ok(())
    }

    fn end_section(&mut self, out: &mut Emitter<'_>) -> Result<()> {
        let section = std::mem::take(&mut self.text);
        // Blank lines are dropped, but a first line keeps its indentation, which may make it code.
        let blank = section.len() - section.trim_start().len();
        let text = section[section[..blank].rfind('\n').map_or(0, |at| at + 1)..].trim_end();
        if self.heading.is_none() && text.is_empty() {
            return Ok(());
        }
        out.begin_row(&Row { line: self.start, text }, None, None);
        let (role, origin) = self
            .heading
            .map_or(("system", Origin::Injected), |heading| (heading.role, heading.origin));
        let is_only_title = self.heading.is_none() && self.title.is_some() && !text.contains('\n');
        emit_message(role, origin, (!is_only_title).then(|| text.into()), out)?;
        out.end_row(if is_only_title { "preamble" } else { "message" }, "")
    }
}
