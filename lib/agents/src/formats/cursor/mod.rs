//! Cursor: the chats in the editor's `state.vscdb`, and the transcripts in `~/.cursor/projects`.
//!
//! A transcript has no times and no results, so it only stands in for a chat that the database lacks.

mod bubbles;
mod database;
mod keys;
mod transcript;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::json;
use records::event::ToolKind;

use crate::database::DatabaseReader;
use crate::reading::fields;
use crate::reading::folders::{self, config_home, entries, name, name_above};
use crate::source::Files;
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const HOME_VARIABLE: &str = "CURSOR_CONFIG_DIR";
const DEFAULT_HOME: &str = ".cursor";
const DATABASE: &str = "User/globalStorage/state.vscdb";
const TRANSCRIPTS: &str = "agent-transcripts";
const TOOLS: &[(&str, ToolKind)] = &[
    ("run_terminal_cmd", ToolKind::Shell),
    ("run_terminal_command_v2", ToolKind::Shell),
    ("read_file_v2", ToolKind::Read),
    ("ReadFile", ToolKind::Read),
    ("edit_file_v2", ToolKind::Edit),
    ("search_replace", ToolKind::Edit),
    ("StrReplace", ToolKind::Edit),
    ("ApplyPatch", ToolKind::Edit),
    ("task_v2", ToolKind::Agent),
];

fn transcripts_folder(path: &Path) -> Option<&Path> {
    path.ancestors().skip(1).take(3).find(|folder| folder.ends_with(TRANSCRIPTS))
}

fn chat_of(head: &Head) -> Option<Identity> {
    head.find_row(|text| json::parse::<bubbles::Entry<'_>>(text).ok()?.identity())
}

pub(crate) struct Cursor;

impl Agent for Cursor {
    fn about(&self) -> About<'_> {
        About {
            id: "cursor",
            alias: None,
            version: "1",
            format: "cursor-chat-jsonl",
            description: "Cursor's chats, from the editor's database or a transcript",
        }
    }

    fn support(&self) -> Support {
        let checked = "a database of October 2025, and a transcript";
        Support { checked, resume: false, restore: false, ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        folders::home(HOME_VARIABLE, DEFAULT_HOME)
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn is_stand_in(&self, transcript: &Path) -> bool {
        name(transcript).ends_with(".jsonl")
    }

    fn database_reader(&self) -> Option<&'static dyn DatabaseReader> {
        Some(&Self)
    }
}

impl Adapter for Cursor {
    fn other_homes(&self) -> Vec<PathBuf> {
        Vec::from_iter(config_home().map(|config| config.join("Cursor").join(DATABASE)))
    }

    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        if name(folder) == "Cursor" && folder.join(DATABASE).is_file() {
            return vec![folder.join(DATABASE)];
        }
        if name(folder) == DEFAULT_HOME { self.own_folders(folder) } else { Vec::new() }
    }

    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        entries(&home.join("projects")).map(|project| project.join(TRANSCRIPTS)).collect()
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        // VS Code, and each workspace, has a database of this name with no chats in it.
        let is_database = |path: &mut PathBuf| {
            name(path).ends_with(".vscdb")
                && name_above(path, 2) != "workspaceStorage"
                && (!path.ends_with(DATABASE) || name_above(path, 3).starts_with("Cursor"))
        };
        let mut groups: Vec<_> =
            paths.extract_if(.., is_database).map(crate::database::group).collect();
        for path in paths.extract_if(.., |path| transcripts_folder(path).is_some()) {
            if name(&path).ends_with(".jsonl") {
                let is_subagent = name_above(&path, 1) == transcript::SUBAGENTS;
                groups.push(folders::group(path, Vec::new(), is_subagent));
            }
        }
        groups
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        let folder = transcripts_folder(transcript).and(transcript.parent());
        Vec::from_iter(folder.map(Path::to_owned))
    }

    fn detect(&self, head: &Head) -> bool {
        chat_of(head).is_some() || transcript::detect(head)
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        chat_of(head).unwrap_or_else(|| {
            let path = &files.transcript.path;
            let is_id = |stem: &&str| transcripts_folder(path).is_some() || base::id::is_uuid(stem);
            let id = name(path).strip_suffix(".jsonl").filter(is_id).map(str::to_owned);
            let is_subagent = name_above(path, 1) == transcript::SUBAGENTS;
            let parent = is_subagent.then(|| name_above(path, 2).to_owned());
            Identity { parent, ..fields::identity(id, transcript::project(files)) }
        })
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let head = Head::of(&files.transcript)?;
        match chat_of(&head) {
            Some(chat) => bubbles::read(files, &chat, out),
            None => transcript::read(files, out),
        }
    }
}
