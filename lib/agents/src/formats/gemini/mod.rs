//! Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, or one `.json` document in older releases.

mod files;
mod reader;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::json::{Field, Shape};
use base::paths::{env_path, user_home};
use jiff::Timestamp;
use serde::Deserialize;

use crate::extract::Source;
use crate::reading::fields;
use crate::reading::folders::{self, name};
use crate::reading::items::find_item;
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};
use files::{CHATS, chats_of, project_root};

/// How long Gemini keeps a session, unless its settings say otherwise.
const DEFAULT_MAX_AGE: &str = "30d";
const HOME_VARIABLE: &str = "GEMINI_CLI_HOME";

/// The header, a message, or a change to them.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Record<'a> {
    session_id: Field<'a>,
    project_hash: Field<'a>,
    start_time: Field<'a>,
    #[serde(rename = "kind")]
    session_kind: Field<'a>,
    summary: Field<'a>,
    messages: Field<'a>,
    #[serde(rename = "$set")]
    set: Field<'a>,
    #[serde(rename = "$patch")]
    patch: Field<'a>,
    #[serde(rename = "$rewindTo")]
    rewind: Field<'a>,
    id: Field<'a>,
    timestamp: Field<'a>,
    #[serde(rename = "type")]
    kind: Field<'a>,
    content: Field<'a>,
    thoughts: Field<'a>,
    model: Field<'a>,
    tokens: Shape<Counts<'a>>,
    tool_calls: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct Counts<'a> {
    input: Field<'a>,
    output: Field<'a>,
    cached: Field<'a>,
    thoughts: Field<'a>,
    tool: Field<'a>,
}

pub(crate) struct Gemini;

impl Agent for Gemini {
    fn about(&self) -> About<'_> {
        About {
            id: "gemini",
            alias: None,
            version: "2",
            format: "gemini-chat-jsonl",
            description: "Gemini CLI chats",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "0.72.0", ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        Some(env_path(HOME_VARIABLE).or_else(user_home)?.join(".gemini"))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    /// Gemini goes by the times in a transcript, so a new modification time does not save it.
    fn restore_warning(&self, updated: Timestamp) -> Option<String> {
        let path = self.home()?.join("settings.json");
        let settings = base::text::decode(&std::fs::read(&path).unwrap_or_default());
        let settings: serde_json::Value = serde_json::from_str(&settings).unwrap_or_default();
        let retention = &settings["general"]["sessionRetention"];
        let max_age = retention["maxAge"].as_str().unwrap_or(DEFAULT_MAX_AGE);
        // An age in another unit than days is not read, and gets the warning.
        let days = max_age.strip_suffix('d').and_then(|days| days.parse::<i64>().ok());
        let is_recent = days
            .is_some_and(|days| Timestamp::now().duration_since(updated).as_hours() / 24 < days);
        if retention["enabled"] == false || is_recent {
            return None;
        }
        Some(format!(
            "Gemini deletes sessions older than {max_age} at its next start. To keep this one, first \
             set general.sessionRetention.enabled to false in {}",
            path.display()
        ))
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(["gemini", "--resume", external_id].map(str::to_owned).into())
    }
}

impl Adapter for Gemini {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let chats = folders::entries(&folder.join("tmp")).map(|project| project.join(CHATS));
        let mut chats: Vec<PathBuf> = chats.filter(|chats| chats.is_dir()).collect();
        // An unrelated folder may have a `tmp/x/chats` too.
        let has_logs =
            |chats: &PathBuf| folders::entries(chats).any(|path| chats_of(&path).is_some());
        if !chats.iter().any(has_logs) {
            chats.clear();
        }
        chats
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        files::group(paths)
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        chats_of(transcript).map(Path::to_owned).into_iter().collect()
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let record: Record<'_> = base::json::parse(text).ok()?;
            let is_header = record.session_id.is_present() && record.project_hash.is_present();
            (is_header || record.kind.tag() == "gemini").then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let id = files::session_id(&files.transcript, head);
        let parent = files::parent_of(&files.transcript.path);
        Identity { parent, ..fields::identity(id, project_root(files)) }
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        reader::read(files, part, out)
    }

    fn is_part_of(&self, transcript: &SourceFile, main: &Files) -> bool {
        files::is_part_of(transcript, main)
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        if file.name == files::LISTED_ROOT {
            return None;
        }
        let log = &source.files.transcript.path;
        let project = chats_of(log)?.parent()?;
        let inner = log.strip_prefix(project).ok()?.to_str()?;
        folders::inside(&[
            "tmp",
            name(project),
            if file.name == TRANSCRIPT { inner } else { &file.name },
        ])
    }
}
