//! Cursor's transcripts. They hold what was said and called, with no times, ids or results.

use std::io::BufRead;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::json::{self, Field, Shape};
use records::build;
use records::event::{Data, FileChange, Origin};
use serde::Deserialize;

use super::{TOOLS, transcripts_folder};
use crate::reading::fields::{self, Block, emit_message, list};
use crate::reading::folders::{entries, name, name_above};
use crate::reading::text::inside_tag;
use crate::reading::tools::{self, Calls};
use crate::source::Files;
use crate::{Emitter, Head, Outline, each_row};

pub(super) const SUBAGENTS: &str = "subagents";
/// It stands for the model's thinking.
const HIDDEN: &str = "[REDACTED]";

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Entry<'a> {
    role: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    message: Shape<Block<'a>>,
}

pub(super) fn detect(head: &Head) -> bool {
    let is_ours = |text: &str| {
        let Entry { role, message, .. } = json::parse(text).ok()?;
        (role.tag() == "user" && message.content.json().contains("<user_query>")).then_some(())
    };
    head.find_row(is_ours).is_some()
}

/// The project's folder is named after its path, with a dash for each other sign. A path in the
/// transcript tells which signs those were, or else the disk does.
pub(super) fn project(files: &Files) -> Option<String> {
    let wanted = name_above(transcripts_folder(&files.transcript.path)?, 1);
    let in_line = |line: String| {
        let paths = line.split('"').filter(|text| text.starts_with('/'));
        let mut folders = paths.flat_map(|path| Path::new(path).ancestors());
        folders.find(|folder| dashed(folder) == wanted).map(Path::to_owned)
    };
    let lines = std::io::BufReader::new(files.transcript.open_text().ok()?).lines();
    let folder = lines.map_while(std::result::Result::ok).find_map(in_line);
    Some(folder.or_else(|| on_disk(Path::new("/"), wanted))?.to_string_lossy().into_owned())
}

fn dashed(path: &Path) -> String {
    let text = path.to_string_lossy();
    let words = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

fn on_disk(folder: &Path, wanted: &str) -> Option<PathBuf> {
    entries(folder).find_map(|inner| {
        let start = dashed(Path::new(name(&inner)));
        match wanted.strip_prefix(&start).filter(|_| !start.is_empty())? {
            "" => inner.is_dir().then_some(inner),
            rest => on_disk(&inner, rest.strip_prefix('-')?),
        }
    })
}

pub(super) fn read(files: &Files, out: &mut Emitter<'_>) -> Result<Outline> {
    let origin = fields::prompt_origin(name_above(&files.transcript.path, 1) == SUBAGENTS);
    let (mut calls, mut time) = (Calls::with_tools(TOOLS), None);
    calls.cwd = project(files);
    each_row(&files.transcript, 0, out, |row, out| {
        let entry: Entry<'_> = json::parse(row.text)?;
        let blocks = list::<Block<'_>>(entry.message.content);
        if entry.role.tag() == "user" {
            time = blocks.iter().find_map(|block| prompt_time(&block.text.str()?)).or(time.take());
        }
        out.begin_row(row, None, time.clone());
        for (index, block) in blocks.iter().enumerate() {
            let text = block.text.str().unwrap_or_default();
            if block.kind.tag() == "tool_use" {
                call(&mut calls, format!("{}:{index}", row.line), block, out)?;
            } else if entry.role.tag() != "user" {
                let said = text.trim_end().trim_end_matches(HIDDEN).trim_end();
                emit_message("assistant", Origin::Agent, Some(said.into()), out)?;
            } else if let Some((typed, around)) = inside_tag(&text, "user_query") {
                emit_message("user", origin, Some(typed.into()), out)?;
                emit_message("user", Origin::Injected, Some(around.into()), out)?;
            } else {
                let origin = if text.starts_with('<') { Origin::Injected } else { origin };
                emit_message("user", origin, Some((*text).into()), out)?;
            }
        }
        Ok(out.end_row(fields::first([entry.kind, entry.role]).tag(), "")?)
    })?;
    Ok(Outline { cwd: calls.cwd, ..Outline::default() })
}

/// The transcript does not say whether a call worked, so its changes are uncertain.
fn call(calls: &mut Calls, id: String, block: &Block<'_>, out: &mut Emitter<'_>) -> Result<()> {
    let mut changes = Vec::new();
    calls.call_with(id.clone(), block.name.tag(), block.arguments, out, |call| {
        changes = tools::requested_changes(call, |_| {});
    })?;
    changes.into_iter().try_for_each(|change| {
        let call_id = Some(id.clone());
        out.emit(Data::FileChange(Box::new(build!(FileChange {
            call_id,
            uncertain: true,
            ..change
        }))))
    })
}

/// From `<timestamp>Sunday, Mar 1, 2026, 11:00 AM (UTC+1)</timestamp>`, if a prompt has one.
fn prompt_time(prompt: &str) -> Option<String> {
    let (text, _) = prompt.split_once("<timestamp>")?.1.split_once(")</timestamp>")?;
    let (clock, zone) = text.split_once(", ")?.1.split_once(" (UTC")?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "00"));
    let hours = if hours.is_empty() { 0 } else { hours.parse::<i8>().ok()? };
    let time = jiff::fmt::strtime::parse(
        "%b %d, %Y, %I:%M %p %z",
        format!("{clock} {hours:+03}{minutes}"),
    );
    base::time::from_millis(time.ok()?.to_timestamp().ok()?.as_millisecond())
}
