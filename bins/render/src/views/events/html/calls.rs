//! A run of tool calls between two messages, folded into one line that says what it did.

use std::io::{self, Write};

use base::text::one_line;
use records::timeline::{EntryKind, TimelineEntry};

use super::{Spool, Step, rewound_marks};
use crate::html::Escaped;
use crate::views::events::FileUse;
use crate::words;

/// A longer diff starts folded.
const MAX_UNFOLDED_DIFF_LINES: usize = 40;
const MAX_NAMES: usize = 3;

#[derive(Default)]
pub struct Run {
    rows: Spool,
    row_count: u64,
    /// A call's `<details>` is left unclosed, so that a result that directly follows goes inside it.
    is_in_call: bool,
    is_rewound: bool,
    start_time: String,
    /// The anchors of the turn that the run opens. They stay outside the fold.
    anchors: String,
    tally: Tally,
}

#[derive(Default)]
struct Tally {
    changed: Vec<String>,
    read: Vec<String>,
    commands: u64,
    first_command: String,
    /// Each other tool, and how often it was called.
    tools: Vec<(String, u64)>,
    failed: u64,
    refused: u64,
}

impl Run {
    /// `out` gets the run so far, if this entry cannot be part of it.
    pub fn add(&mut self, step: &Step, anchors: &str, out: &mut impl Write) -> io::Result<()> {
        let Step { entry, time, .. } = step;
        if entry.rewound != self.is_rewound {
            self.close(out)?;
        }
        if self.row_count == 0 {
            (self.is_rewound, self.start_time) = (entry.rewound, time.clone());
            anchors.clone_into(&mut self.anchors);
        } else {
            self.rows.0.write_all(anchors.as_bytes())?;
        }
        self.tally.count(step);
        if self.is_in_call && entry.follows_call {
            let (class, caption) = (class(entry), caption(entry, time, ""));
            writeln!(self.rows.0, "<div class=\"result {class}\"><p>{caption}</p>")?;
            texts(entry, &mut self.rows.0)?;
            writeln!(self.rows.0, "</div>")?;
            return self.close_call();
        }
        self.close_call()?;
        self.row_count += 1;
        let is_short_diff = entry.kind == EntryKind::Diff
            && entry.body.lines().nth(MAX_UNFOLDED_DIFF_LINES).is_none();
        let open = if is_short_diff { " open" } else { "" };
        let preview = entry.body.lines().next().map(|line| one_line(line, 160)).unwrap_or_default();
        let (class, caption) = (class(entry), caption(entry, time, &preview));
        writeln!(self.rows.0, "<details class=\"{class}\"{open}><summary>{caption}</summary>")?;
        texts(entry, &mut self.rows.0)?;
        self.is_in_call = true;
        if matches!(entry.kind, EntryKind::Tool | EntryKind::Shell) {
            Ok(())
        } else {
            self.close_call()
        }
    }

    fn close_call(&mut self) -> io::Result<()> {
        if std::mem::take(&mut self.is_in_call) {
            writeln!(self.rows.0, "</details>")
        } else {
            Ok(())
        }
    }

    /// Writes the run, and starts an empty one. A single call is one line already.
    pub fn close(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.row_count == 0 {
            return Ok(());
        }
        self.close_call()?;
        let mut run = std::mem::take(self);
        out.write_all(run.anchors.as_bytes())?;
        if run.row_count == 1 && !run.is_rewound {
            return run.rows.drain_into(out);
        }
        let (class, mark) = rewound_marks(run.is_rewound);
        let (work, trouble) = (run.tally.work(run.row_count), run.tally.trouble());
        write!(
            out,
            "<details class=\"run{class}\"><summary>{mark}<span>{}</span> ",
            Escaped(&work)
        )?;
        writeln!(out, "{trouble}<time>{}</time></summary>", run.start_time)?;
        run.rows.drain_into(out)?;
        writeln!(out, "</details>")
    }
}

impl Tally {
    fn count(&mut self, Step { entry, file, .. }: &Step) {
        match entry.kind {
            EntryKind::Shell => {
                self.commands += 1;
                if self.commands == 1 {
                    self.first_command = one_line(&entry.body, 60);
                }
            }
            EntryKind::Tool if file.is_none() => {
                let tool = entry.subject.split(' ').next().unwrap_or_default();
                match self.tools.iter_mut().find(|(name, _)| name == tool) {
                    Some((_, calls)) => *calls += 1,
                    None => self.tools.push((tool.to_owned(), 1)),
                }
            }
            EntryKind::Refused => self.refused += 1,
            kind => self.failed += u64::from(kind.is_failure()),
        }
        let (files, path) = match file {
            Some(FileUse::Changed(path)) => (&mut self.changed, path),
            Some(FileUse::Read(path)) => (&mut self.read, path),
            None => return,
        };
        if !files.contains(path) {
            files.push(path.clone());
        }
    }

    /// Such as `Changed a.rs, b.rs · Ran 3 commands · Read c.rs · Edit ×2`.
    fn work(&self, rows: u64) -> String {
        let names = |paths: &[String]| {
            first_few(paths.iter().map(|path| words::file_name(path).to_owned()))
        };
        let tools = self.tools.iter().map(|(name, calls)| match calls {
            1 => name.clone(),
            _ => format!("{name} ×{calls}"),
        });
        let parts = [
            names(&self.changed).map(|files| format!("Changed {files}")),
            (self.commands == 1).then(|| format!("Ran {}", self.first_command)),
            (self.commands > 1).then(|| format!("Ran {} commands", self.commands)),
            names(&self.read).map(|files| format!("Read {files}")),
            first_few(tools),
        ];
        let parts: Vec<_> = parts.into_iter().flatten().collect();
        if parts.is_empty() { words::count(rows, "entry") } else { parts.join(" · ") }
    }

    fn trouble(&self) -> String {
        let counts = [(self.failed, "failed"), (self.refused, "refused")].into_iter();
        let notes = counts.filter(|&(count, _)| count > 0);
        notes.map(|(count, what)| format!("<em>{count} {what}</em> ")).collect()
    }
}

fn first_few(names: impl ExactSizeIterator<Item = String>) -> Option<String> {
    let count = names.len();
    let named = names.take(MAX_NAMES).collect::<Vec<_>>().join(", ");
    match count {
        0 => None,
        1..=MAX_NAMES => Some(named),
        _ => Some(format!("{named} and {} more", count - MAX_NAMES)),
    }
}

fn class(entry: &TimelineEntry) -> &'static str {
    match entry.kind {
        EntryKind::Diff => "diff",
        EntryKind::Refused => "refused",
        kind if kind.is_failure() => "failed",
        kind if kind.is_background() => "background",
        _ => "tool",
    }
}

/// The label, the subject or else `fallback`, the status and the time.
fn caption(entry: &TimelineEntry, time: &str, fallback: &str) -> String {
    let subject = match (&entry.answers, entry.subject.as_str()) {
        (Some(call), _) => format!("from {call}"),
        (None, "") => fallback.to_owned(),
        (None, subject) => subject.to_owned(),
    };
    let status = entry.status().map(|status| format!("<em>{status}</em> ")).unwrap_or_default();
    let label = entry.kind.label();
    format!("<b>{label}</b> <code>{}</code> {status}<time>{time}</time>", Escaped(&subject))
}

fn texts(entry: &TimelineEntry, out: &mut impl Write) -> io::Result<()> {
    if entry.kind == EntryKind::Diff && !entry.body.is_empty() {
        return diff(&entry.body, out);
    }
    for text in [&entry.body, &entry.arguments].into_iter().filter(|text| !text.is_empty()) {
        writeln!(out, "<pre>{}</pre>", Escaped(text))?;
    }
    Ok(())
}

fn diff(diff: &str, out: &mut impl Write) -> io::Result<()> {
    write!(out, "<pre>")?;
    for line in diff.split_inclusive('\n') {
        let element = match line.as_bytes().first() {
            Some(b'+') => "ins",
            Some(b'-') => "del",
            Some(b'@') => "i",
            _ => "span",
        };
        write!(out, "<{element}>{}</{element}>", Escaped(line))?;
    }
    writeln!(out, "</pre>")
}
