//! Codex CLI rollouts: bare, enveloped and paginated.
//!
//! A migration rewrites a file and leaves its version alone, so each row is judged by its shape.

mod changes;
mod command;
mod echo;
mod files;
mod hook;
mod lineage;
mod messages;
mod output;
mod reader;
mod restore;
mod row;
mod script;
mod thread;
mod tools;
mod trust;
mod usage;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::paths::{env_path, user_home};

use crate::extract::Source;
use crate::payload::PayloadReader;
use crate::source::{Files, SourceFile};
use crate::wiring::HookWiring;
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support, each_row};
use reader::Reader;
use row::Node;
use thread::Thread;

const HOME_VARIABLE: &str = "CODEX_HOME";

pub(crate) struct Codex;

impl Agent for Codex {
    fn about(&self) -> About<'_> {
        About {
            id: "codex",
            alias: None,
            version: "3",
            format: "codex-rollout-jsonl",
            description: "Codex CLI rollouts",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "0.20.0 to 0.177.3", ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        env_path(HOME_VARIABLE).or_else(|| Some(user_home()?.join(".codex")))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        // An id comes from a transcript, and must not become a flag.
        let words = ["codex", "resume", external_id];
        (!external_id.starts_with('-')).then(|| words.map(str::to_owned).into())
    }

    fn before_resume(&self, external_id: &str, transcript: &Path) -> Option<Vec<String>> {
        restore::unarchive_command(external_id, transcript)
    }

    fn start_with_prompt(&self) -> Option<&'static [&'static str]> {
        Some(&["codex", "--"])
    }

    fn hook_wiring(&self) -> Option<&'static HookWiring> {
        Some(&hook::WIRING)
    }

    fn payload_reader(&self) -> Option<&'static dyn PayloadReader> {
        Some(&Self)
    }
}

impl Adapter for Codex {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        files::session_folders(folder)
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        files::group(paths)
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        files::surroundings(transcript)
    }

    fn detect(&self, head: &Head) -> bool {
        head.find_row(|text| Node::parse(text).ok()?.is_codex().then_some(())).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let thread = Thread::of_head(head, files::thread_of(&files.transcript.path));
        Identity {
            id: None,
            key: thread.id.clone(),
            external_id: thread.id,
            parent: thread.parent,
            base: thread.base,
            cwd: thread.cwd,
        }
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let mut reader = Reader::new(files::thread_of(&files.transcript.path));
        let mut lines = 0;
        for rollout in files::rollouts(files) {
            lines = each_row(rollout, lines, out, |row, out| reader.row(row, out))?;
        }
        let mut outline = reader.finish(out)?;
        outline.title = files::thread_name(files)?.or(outline.title);
        Ok(outline)
    }

    fn can_read_on(&self, files: &Files, _recent: &[u8], added: &[u8]) -> bool {
        files::rollouts(files).len() == 1
            && memchr::memmem::find(added, b"thread_rolled_back").is_none()
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        restore::path(source, file)
    }
}
