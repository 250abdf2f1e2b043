//! `--outline`: a line for each prompt, with the files changed after it, and one for each compaction.

use base::text;
use records::timeline::EntryKind;

use super::block::Block;
use super::text::{compaction_note, labelled};
use super::{FileUse, Step};
use crate::style::{Color, Style};
use crate::words;

const PROMPT_CHARS: usize = 110;
const MAX_FILES_NAMED: usize = 4;

#[derive(Default)]
pub struct Outline {
    /// The latest prompt's label and words. Its line is complete once the next prompt comes.
    prompt: Option<(Block<'static>, String)>,
    files: Vec<String>,
    compactions: Vec<Block<'static>>,
}

impl Outline {
    /// The lines that this entry completes.
    pub fn take(
        &mut self,
        step: &Step,
        command: Option<&str>,
        style: Style,
    ) -> Vec<Block<'static>> {
        let entry = &step.entry;
        if entry.kind.is_prompt() {
            let lines = self.flush(style);
            self.prompt = Some((labelled(step, true), text::one_line(&entry.body, PROMPT_CHARS)));
            return lines;
        }
        if entry.kind == EntryKind::Compaction {
            let mut block = labelled(step, false);
            block.push(Color::Dim, compaction_note(entry, command));
            self.compactions.push(block);
        }
        if let Some(FileUse::Changed(path)) = &step.file
            && !self.files.contains(path)
        {
            self.files.push(path.clone());
        }
        Vec::new()
    }

    pub fn flush(&mut self, style: Style) -> Vec<Block<'static>> {
        let files = std::mem::take(&mut self.files);
        let line = self.prompt.take().map(|(mut block, prompt)| {
            let label = block.label.iter().map(|(_, part)| words::width(part) + 1).sum();
            let room = style.available_width(label);
            let files = name_files(&files, room / 2);
            let prompt = words::truncate(&prompt, room.saturating_sub(words::width(&files)));
            block.push(Color::Plain, format!("{prompt}{files}"));
            block
        });
        line.into_iter().chain(self.compactions.drain(..)).collect()
    }
}

/// As many of the files as fit in `columns`, by path or else by name, and a count of the rest.
fn name_files(paths: &[String], columns: usize) -> String {
    let list = |named: usize, shorten: fn(&str) -> &str| {
        let names: Vec<_> = paths.iter().take(named).map(|path| shorten(path)).collect();
        match paths.len() - names.len() {
            0 => format!("  → {}", names.join(", ")),
            more => format!("  → {} +{more} more", names.join(", ")),
        }
    };
    let by_name = (1..=MAX_FILES_NAMED).rev().map(|named| list(named, words::file_name));
    let mut lists = [list(MAX_FILES_NAMED, |path| path)].into_iter().chain(by_name);
    match lists.find(|list| words::width(list) <= columns.min(PROMPT_CHARS)) {
        _ if paths.is_empty() => String::new(),
        Some(list) => list,
        None => format!("  → {}", words::count(paths.len() as u64, "file")),
    }
}
