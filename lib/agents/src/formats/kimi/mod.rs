//! Kimi Code: `sessions/<folder>/<session>/`, with `state.json` and a `wire.jsonl` for each agent.

mod reader;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::json::{self, Field};
use serde::Deserialize;

use crate::extract::Source;
use crate::reading::fields;
use crate::reading::folders::{self, Place, name, name_above};
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};
use reader::Entry;

const HOME_VARIABLE: &str = "KIMI_CODE_HOME";
const SESSIONS: &str = "sessions";
const STATE: &str = "state.json";
const MAIN_LOG: &str = "agents/main/wire.jsonl";

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a")]
struct State<'a> {
    id: Field<'a>,
    #[serde(alias = "workDir")]
    cwd: Field<'a>,
    title: Field<'a>,
}

fn session_folder(path: &Path) -> Option<&Path> {
    let is_session = |folder: &&Path| {
        name(folder).starts_with("session_") && name_above(folder, 1).starts_with("wd_")
    };
    path.ancestors().skip(1).take(5).find(is_session)
}

fn place(path: &Path) -> Option<Place> {
    let folder = session_folder(path)?;
    let inner = path.strip_prefix(folder).ok()?.to_str()?;
    let is_kept =
        inner == STATE || inner.ends_with("/wire.jsonl") || inner.contains("/file-history/");
    Some(match inner {
        MAIN_LOG => Place::Transcript,
        _ if is_kept => Place::Companion(folder.join(MAIN_LOG), inner.to_owned()),
        _ => Place::Ignored,
    })
}

pub(crate) struct Kimi;

impl Agent for Kimi {
    fn about(&self) -> About<'_> {
        About {
            id: "kimi",
            alias: Some("kimi-code"),
            version: "1",
            format: "kimi-code-wire-jsonl",
            description: "Kimi Code sessions",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "2.1.0", ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        folders::home(HOME_VARIABLE, ".kimi-code")
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(["kimi", "--session", external_id].map(str::to_owned).into())
    }
}

impl Adapter for Kimi {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let is_ours = |project: PathBuf| name(&project).starts_with("wd_");
        let is_home = folders::entries(&folder.join(SESSIONS)).any(is_ours);
        if is_home { vec![folder.join(SESSIONS)] } else { Vec::new() }
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        folders::group_by_place(paths, place)
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        Vec::from_iter(session_folder(transcript).map(Path::to_owned))
    }

    fn detect(&self, head: &Head) -> bool {
        head.find_row(|text| json::parse::<Entry<'_>>(text).ok()?.is_kimi().then_some(())).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let state = files.text_of(STATE).unwrap_or_default();
        let state: State<'_> = json::parse(&state).unwrap_or_default();
        let in_log = |field: fn(&Entry<'_>) -> Option<String>| {
            head.find_row(|text| field(&json::parse(text).ok()?))
        };
        let path = &files.transcript.path;
        let folder = session_folder(path).filter(|_| path.ends_with(MAIN_LOG));
        let id = folder.map(|folder| name(folder).to_owned()).or_else(|| state.id.string());
        let cwd = state.cwd.string().or_else(|| in_log(|entry| entry.folder()));
        // A log on its own has no id, but the millisecond when it began.
        let began = || in_log(|entry| Some(entry.created_at.u64()?.to_string()));
        Identity { key: id.clone().or_else(began), ..fields::identity(id, cwd) }
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let state = files.text_of(STATE)?;
        let state: State<'_> = json::parse(&state).unwrap_or_default();
        let cwd = reader::read(files, part, state.cwd.string(), out)?;
        let parts =
            files.parts(part, |name| name.strip_prefix("agents/")?.strip_suffix("/wire.jsonl"));
        let title = state.title.string().filter(|title| part.is_none() && title != "New Session");
        Ok(Outline { cwd, title, parts, ..Outline::default() })
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        let folder = session_folder(&source.files.transcript.path)?;
        let inner = if file.name == TRANSCRIPT { MAIN_LOG } else { &file.name };
        folders::inside(&[SESSIONS, name_above(folder, 1), name(folder), inner])
    }
}
