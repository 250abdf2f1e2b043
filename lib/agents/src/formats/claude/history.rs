//! `history.jsonl`: every typed prompt, which outlives the transcripts.
//!
//! A session whose transcript is gone gets a stand-in: its rows of this file, and its pastes.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use base::error::Result;
use base::id::is_plain_id;
use base::json::Field;
use base::lines::{Lines, MAX_LINE};
use base::time;
use records::event::Origin;

use serde::Deserialize;

use super::layout::{self, PROJECTS};

use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{Emitter, Group, Head, Identity, Outline, each_row};

pub(crate) const NAME: &str = "history.jsonl";
const PASTES: &str = "paste-cache";
/// A stand-in's path is the history's, this, and the session's id.
const MARKER: &str = "#prompts-";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Prompt<'a> {
    display: Field<'a>,
    pasted_contents: Field<'a>,
    timestamp: Field<'a>,
    project: Field<'a>,
    session_id: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound = "'de: 'a")]
struct Paste<'a> {
    content: Field<'a>,
    content_hash: Field<'a>,
}

impl<'a> Prompt<'a> {
    fn of(text: &'a str) -> Option<Self> {
        let row: Self = base::json::parse(text).ok()?;
        (row.display.is_present() && row.project.is_present()).then_some(row)
    }

    /// Whether it is a command such as `/clear`, which is not a prompt.
    fn is_bare_command(&self) -> bool {
        self.display.str().is_none_or(|text| text.starts_with('/') && !text.trim().contains(' '))
    }

    fn pastes(&self) -> BTreeMap<String, Paste<'a>> {
        self.pasted_contents.parse().unwrap_or_default()
    }

    /// What was typed, with each paste in the place of its label.
    fn text(&self, files: &Files) -> String {
        let (typed, pastes) = (self.display.string().unwrap_or_default(), self.pastes());
        let expand = |piece: &str| {
            let (label, rest) = piece.split_once(']')?;
            let paste = pastes.get(label.split(' ').next()?)?;
            let stored = || files.get(&paste.file_name()?)?.read(MAX_LINE as u64).ok();
            let stored = || stored().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
            Some(paste.content.string().or_else(stored)? + rest)
        };
        const LABEL: &str = "[Pasted text #";
        let mut pieces = typed.split(LABEL);
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| text + &expand(piece).unwrap_or(format!("{LABEL}{piece}")))
    }
}

impl Paste<'_> {
    fn file_name(&self) -> Option<String> {
        let hash = self.content_hash.string().filter(|hash| is_plain_id(hash))?;
        Some(format!("{PASTES}/{hash}.txt"))
    }
}

pub(crate) fn detect(head: &Head) -> bool {
    head.find_row(|text| Some(Prompt::of(text).is_some())) == Some(true)
}

pub(crate) fn is_stand_in(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.to_string_lossy().contains(MARKER))
}

/// A home's history as a group with a blank transcript. Readers skip it unopened, and an
/// import asks for `Adapter::stand_ins` only if it has changed.
pub(crate) fn placeholder(path: PathBuf) -> Group {
    let blank = SourceFile::in_memory(TRANSCRIPT.to_owned(), path.clone(), Vec::new());
    let files = Files::new(blank, vec![SourceFile::on_disk(NAME.to_owned(), path)]);
    Group { files, is_certain: false, may_have_parent: false }
}

/// The history file of a `placeholder` group.
pub(crate) fn in_group(group: &Group) -> Option<&SourceFile> {
    group.files.get(NAME).filter(|file| file.path == group.files.transcript.path)
}

/// A stand-in for each session that has no transcript in the same home.
/// Early versions named no session, so their rows cannot be told from those of sessions that remain.
pub(crate) fn stand_ins(history: &SourceFile) -> Result<Vec<Group>> {
    #[derive(Default)]
    struct SessionPrompts {
        rows: Vec<u8>,
        pastes: BTreeMap<String, PathBuf>,
        has_prompt: bool,
    }
    let home = history.path.parent().unwrap_or(Path::new(""));
    let (present, mut sessions) = (transcripts(home), BTreeMap::<String, SessionPrompts>::new());
    let mut lines = Lines::new(history.open()?);
    while let Some(line) = lines.next_line()? {
        let text = String::from_utf8_lossy(line.bytes);
        let Some(row) = Prompt::of(&text) else { continue };
        let id = row.session_id.tag();
        if is_plain_id(id) && !present.contains(id) {
            let prompts = sessions.entry(id.to_owned()).or_default();
            prompts.rows.extend([line.bytes, b"\n"].concat());
            prompts.has_prompt |= !row.is_bare_command();
            let names = row.pastes().into_values().filter_map(|paste| paste.file_name());
            prompts.pastes.extend(names.map(|name| (name.clone(), home.join(name))));
        }
    }
    let group = |(id, prompts): (String, SessionPrompts)| {
        let mut path = history.path.clone().into_os_string();
        path.push(format!("{MARKER}{id}"));
        let rows = SourceFile::in_memory(TRANSCRIPT.to_owned(), path.into(), prompts.rows);
        let pastes = prompts.pastes.into_iter().filter(|(_, path)| path.is_file());
        let pastes = pastes.map(|(name, path)| SourceFile::on_disk(name, path)).collect();
        Group { files: Files::new(rows, pastes), is_certain: true, may_have_parent: false }
    };
    Ok(sessions.into_iter().filter(|(_, prompts)| prompts.has_prompt).map(group).collect())
}

fn transcripts(home: &Path) -> HashSet<String> {
    let list = |folder| {
        std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
    };
    let files = list(home.join(PROJECTS)).flat_map(list);
    files.filter_map(|path| layout::session_name(&path).map(str::to_owned)).collect()
}

pub(crate) fn identify(head: &Head) -> Identity {
    let first = head.find_row(|text| {
        Prompt::of(text).map(|row| (row.session_id.string(), row.project.string()))
    });
    let (key, cwd) = first.unwrap_or_default();
    Identity { external_id: key.clone(), key, cwd, ..Identity::default() }
}

pub(crate) fn read(files: &Files, out: &mut Emitter<'_>) -> Result<Outline> {
    let mut outline = Outline { is_not_resumable: true, ..Outline::default() };
    each_row(&files.transcript, 0, out, |row, out| {
        let prompt: Prompt<'_> = base::json::parse(row.text)?;
        out.begin_row(row, None, prompt.timestamp.i64().and_then(time::from_millis));
        outline.cwd = outline.cwd.take().or_else(|| prompt.project.string());
        let origin = if prompt.is_bare_command() { Origin::Injected } else { Origin::Human };
        Ok(out.message("user", origin, prompt.text(files).into())?)
    })?;
    Ok(outline)
}
