//! `hit` records: the session, the text that matched, and the commands to show and resume it.

use std::fmt::Write as _;
use std::io::Write;

use base::error::Result;
use base::text;
use cli::Args;
use cli::programs::render::MAX_BYTES;
use records::line::Record;
use records::session::Hit;

use super::View;
use crate::options::Options;
use crate::screen::Screen;
use crate::style::{Color, Style};
use crate::words;

pub const INDENT: &str = "  ";

/// Writes the commands that go with hits.
#[derive(Default, Clone)]
pub struct HitCommands {
    /// The flag that names the library, if it is not the usual one.
    library: Vec<String>,
    /// The running `search`, without its budget: its flags, and its words.
    search: Option<(Vec<String>, Vec<String>)>,
}

impl HitCommands {
    pub fn of(args: &Args) -> Self {
        let typed = args.verb_line().filter(|typed| typed.verb == "search");
        let search = typed.map(|typed| (typed.flags_without(&[MAX_BYTES]), typed.operands.clone()));
        Self { library: args.library_flag(), search }
    }

    pub fn is_in_search(&self) -> bool {
        self.search.is_some()
    }

    /// The command that opens a hit, or for a Book its file and line.
    pub fn open(&self, hit: &Hit) -> String {
        if let Some(path) = &hit.path {
            return format!("{}:{}", words::one_line(path), hit.seq);
        }
        let id = words::short_id(hit.subagent_id.as_ref().unwrap_or(&hit.session_id));
        let version = if hit.superseded { format!("@{}", hit.version) } else { String::new() };
        let place = match hit.kind.as_str() {
            "summary" => "--summary".to_owned(),
            "title" => "--outline".to_owned(),
            _ => format!("--at {}", hit.seq),
        };
        format!("daybook show {id}{version} {place}{}", quoted(&self.library))
    }

    /// The same search with another budget.
    pub fn search_with(&self, max_bytes: usize) -> Option<String> {
        let (flags, words) = self.search.as_ref()?;
        let end_of_flags = if words.iter().any(|word| word.starts_with('-')) { " --" } else { "" };
        let (library, flags, words) = (quoted(&self.library), quoted(flags), quoted(words));
        Some(format!("daybook search --max-bytes {max_bytes}{library}{flags}{end_of_flags}{words}"))
    }
}

/// Each word for the shell, with a space before it.
fn quoted(words: &[String]) -> String {
    words.iter().map(|word| format!(" {}", text::shell_word(word))).collect()
}

pub struct Hits(HitCommands);

impl Hits {
    pub fn new(options: &Options) -> Self {
        Self(options.hit_commands.clone())
    }
}

impl View for Hits {
    fn show(&mut self, record: &Record<'_>, out: &mut Screen) -> Result<()> {
        let hit: Hit = record.parse()?;
        let style = out.style;
        out.page_if_long();
        out.blank_line()?;
        let time = match hit.kind.as_str() {
            _ if hit.path.is_some() => String::new(),
            // A title or a summary has no time of its own.
            "title" | "summary" => format!("in its {}", hit.kind),
            _ => out.clock.minute(hit.timestamp.as_deref()),
        };
        out.write_all(heading(&hit, &time, style).as_bytes())?;
        if hit.superseded {
            writeln!(out, "{INDENT}{}", style.paint(Color::Bad, "in another version:"))?;
        }
        if hit.rewound {
            writeln!(out, "{INDENT}{}", style.paint(Color::Bad, "in a turn that was rewound:"))?;
        }
        out.write_all(snippet(&hit, INDENT, style).as_bytes())?;
        // Commands are for copying, so they are never cut.
        let open = self.0.open(&hit);
        let resume = hit.resume.map(|command| text::printable(&command).replace('\n', " "));
        for command in [Some(open), resume].into_iter().flatten() {
            writeln!(out, "{INDENT}{}", style.paint(Color::Dim, command))?;
        }
        Ok(())
    }
}

/// The session's id, agent, project and title. A title that does not fit gets a line of its own.
pub fn heading(hit: &Hit, time: &str, style: Style) -> String {
    let folder = hit.cwd.as_deref().map(text::project_name);
    let project = words::one_line(hit.project.as_deref().or(folder).unwrap_or_default());
    let id = if hit.path.is_some() { "Book".to_owned() } else { words::short_id(&hit.session_id) };
    let parts = [
        (Color::Id, id),
        (Color::Dim, time.to_owned()),
        (Color::Plain, words::one_line(&hit.agent)),
        (Color::Tool, words::truncate(&project, style.available_width(0) / 3).into_owned()),
    ];
    let (mut heading, mut used) = (String::new(), 0);
    for (color, part) in parts {
        let gap = if used == 0 { "" } else { "  " };
        let part = words::truncate(&part, style.available_width(used + gap.len()));
        if !part.is_empty() {
            let _ = write!(heading, "{gap}{}", style.paint(color, &part));
            used += gap.len() + words::width(&part);
        }
    }
    let title = words::title(hit.title.as_deref());
    if words::width(&title) > style.available_width(used + INDENT.len()) {
        heading.push('\n');
    }
    let title = words::truncate(&title, style.available_width(INDENT.len()));
    format!("{heading}{INDENT}{}\n", style.paint(Color::Bold, title))
}

/// The snippet's lines, with its matches painted. They are wrapped, since a cut could remove the
/// match.
pub fn snippet(hit: &Hit, indent: &str, style: Style) -> String {
    let printable = text::printable(&hit.snippet);
    // If any character was removed, the positions no longer point at the right ones.
    let is_intact = printable.len() == hit.snippet.len();
    let is_match =
        |at| is_intact && hit.highlights.iter().any(|&(start, end)| (start..end).contains(&at));
    let spaced = printable.chars().enumerate().map(|(at, c)| match c {
        ' ' if is_intact && hit.breaks.contains(&at) => '\n',
        _ if c.is_whitespace() => ' ',
        _ => c,
    });
    let (mut position, mut lines) = (0, String::new());
    for mut rest in spaced.collect::<String>().split('\n') {
        while !rest.is_empty() {
            let (line, after) = words::wrap(rest, style.available_width(indent.len()));
            let marked: Vec<_> = line.chars().zip((position..).map(is_match)).collect();
            lines += indent;
            for run in marked.chunk_by(|(_, a), (_, b)| a == b) {
                let color = if run[0].1 { Color::Match } else { Color::Plain };
                let run: String = run.iter().map(|&(c, _)| c).collect();
                let _ = write!(lines, "{}", style.paint(color, run));
            }
            lines.push('\n');
            position += rest[..rest.len() - after.len()].chars().count();
            rest = after;
        }
        position += 1;
    }
    lines
}
