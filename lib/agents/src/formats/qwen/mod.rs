//! Qwen Code: `projects/<folder>/chats/<session>.jsonl`, and `subagents/<session>/` beside `chats`.
//!
//! A row has Claude Code's envelope, around a message in the form of Gemini's API.

mod reader;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::id;
use base::paths::env_path;

use crate::extract::Source;
use crate::reading::fields;
use crate::reading::folders::{self, Place, name, name_above};
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};
use reader::Entry;

const AGENT: &str = "qwen";
const RUNTIME_VARIABLE: &str = "QWEN_RUNTIME_DIR";
const HOME_VARIABLE: &str = "QWEN_HOME";
const DEFAULT_HOME: &str = ".qwen";
const PROJECTS: &str = "projects";
const CHATS: &str = "chats";
const SUBAGENTS: &str = "subagents";

fn place(path: &Path) -> Option<Place> {
    if name_above(path, 1) == CHATS && name_above(path, 3) == PROJECTS {
        let is_log = name(path).strip_suffix(".jsonl").is_some_and(|stem| !stem.contains('.'));
        return Some(if is_log { Place::Transcript } else { Place::Ignored });
    }
    if name_above(path, 2) != SUBAGENTS || name_above(path, 4) != PROJECTS {
        return None;
    }
    let chat = path.ancestors().nth(3)?.join(format!("{CHATS}/{}.jsonl", name_above(path, 1)));
    Some(Place::Companion(chat, format!("{SUBAGENTS}/{}", name(path))))
}

pub(crate) struct Qwen;

impl Agent for Qwen {
    fn about(&self) -> About<'_> {
        About {
            id: AGENT,
            alias: Some("qwen-code"),
            version: "1",
            format: "qwen-code-jsonl",
            description: "Qwen Code chats",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "0.24.4", ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        env_path(RUNTIME_VARIABLE).or_else(|| folders::home(HOME_VARIABLE, DEFAULT_HOME))
    }

    fn other_variables(&self) -> &'static [&'static str] {
        &[RUNTIME_VARIABLE]
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some([AGENT, "--resume", external_id].map(str::to_owned).into())
    }
}

impl Adapter for Qwen {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        if name(folder) == DEFAULT_HOME { self.own_folders(folder) } else { Vec::new() }
    }

    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        let projects = folders::entries(&home.join(PROJECTS));
        projects.flat_map(|project| [project.join(CHATS), project.join(SUBAGENTS)]).collect()
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        folders::group_by_place(paths, place)
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        let Some(chat) = folders::transcript_of(transcript, place) else { return Vec::new() };
        let id = chat.file_stem().unwrap_or_default();
        let subagents = chat.ancestors().nth(2).map(|project| project.join(SUBAGENTS).join(id));
        subagents.into_iter().chain([chat]).collect()
    }

    fn detect(&self, head: &Head) -> bool {
        // Every Claude Code transcript is offered here too, so most heads are not parsed.
        let has_key = |key: &str| memchr::memmem::find(&head.bytes, key.as_bytes()).is_some();
        (has_key("\"parts\"") || has_key("\"systemPayload\""))
            && head.find_row(|text| Entry::of(text)?.is_qwen().then_some(())).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let first = head.find_row(|text| {
            let entry = Entry::of(text)?;
            Some((entry.session_id.string()?, entry.agent_id.string(), entry.cwd.string()))
        });
        match first {
            // A subagent that has outlived its parent.
            Some((parent, Some(agent_id), cwd)) => Identity {
                key: Some(id::subagent_key(&id::session_id(AGENT, &parent), &agent_id)),
                parent: Some(parent),
                ..fields::identity(Some(agent_id), cwd)
            },
            Some((session, None, cwd)) => fields::identity(Some(session), cwd),
            None => {
                let stem = name(&files.transcript.path).strip_suffix(".jsonl");
                fields::identity(stem.map(str::to_owned), None)
            }
        }
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let parts = files.parts(part, |name| {
            name.strip_prefix(SUBAGENTS)?.strip_prefix("/agent-")?.strip_suffix(".jsonl")
        });
        Ok(Outline { parts, ..reader::read(files, part, out)? })
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        let id = source.external_id.as_deref().filter(|_| source.parent.is_none())?;
        let head = Head::of(&source.files.transcript).ok()?;
        let cwd = head.find_row(|text| Entry::of(text)?.cwd.string())?;
        let project = cwd.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        if file.name == TRANSCRIPT {
            return folders::inside(&[PROJECTS, &project, CHATS, &format!("{id}.jsonl")]);
        }
        folders::inside(&[PROJECTS, &project, SUBAGENTS, id, name(Path::new(&file.name))])
    }
}
