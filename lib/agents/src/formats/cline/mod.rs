//! Cline: `sessions/<id>/<id>.messages.json`, with its manifest and its subagents beside it.

mod reader;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::id;
use base::json::{self, Field, Shape};
use base::paths::env_path;
use serde::Deserialize;

use crate::extract::Source;
use crate::reading::fields;
use crate::reading::folders::{self, Place, name, name_above};
use crate::reading::items::{find_header, find_item};
use crate::source::{Files, SourceFile, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const AGENT: &str = "cline";
const HOME_VARIABLE: &str = "CLINE_DIR";
const DATA_VARIABLE: &str = "CLINE_DATA_DIR";
const SESSIONS_VARIABLE: &str = "CLINE_SESSION_DATA_DIR";
const SESSIONS: &str = "sessions";
const MESSAGES: &str = ".messages.json";
const MANIFEST: &str = "manifest.json";

/// A manifest, or the fields of a file of messages.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Header<'a> {
    session_id: Field<'a>,
    agent: Field<'a>,
    cwd: Field<'a>,
    origin: Shape<Details<'a>>,
    metadata: Shape<Details<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Details<'a> {
    parent_thread_id: Field<'a>,
    subagent: Field<'a>,
    title: Field<'a>,
    git: Field<'a>,
    branch: Field<'a>,
}

fn place(path: &Path) -> Option<Place> {
    let (file, id) = (name(path), name_above(path, 1));
    let name = match file.strip_prefix(id) {
        Some(MESSAGES) => return Some(Place::Transcript),
        Some(".json") => MANIFEST,
        _ if file.ends_with(MESSAGES) => file,
        _ => return None,
    };
    Some(Place::Companion(path.with_file_name(format!("{id}{MESSAGES}")), name.to_owned()))
}

pub(crate) struct Cline;

impl Agent for Cline {
    fn about(&self) -> About<'_> {
        About {
            id: AGENT,
            alias: None,
            version: "1",
            format: "cline-messages-json",
            description: "Cline sessions",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "CLI 3.0.76", rewinds: false, ..Support::ALL }
    }

    /// The folder of sessions alone, since the API keys are beside it.
    fn home(&self) -> Option<PathBuf> {
        let default = || Some(folders::home(HOME_VARIABLE, ".cline")?.join("data"));
        let in_data = || Some(env_path(DATA_VARIABLE).or_else(default)?.join(SESSIONS));
        env_path(SESSIONS_VARIABLE).or_else(in_data)
    }

    fn other_variables(&self) -> &'static [&'static str] {
        &[DATA_VARIABLE, SESSIONS_VARIABLE]
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some([AGENT, "--id", external_id].map(str::to_owned).into())
    }
}

impl Adapter for Cline {
    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        vec![home.to_owned()]
    }

    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        match name(folder) {
            ".cline" => vec![folder.join("data").join(SESSIONS)],
            "data" if name_above(folder, 1) == ".cline" => vec![folder.join(SESSIONS)],
            _ => Vec::new(),
        }
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        folders::group_by_place(paths, place)
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        let messages = folders::transcript_of(transcript, place).filter(|path| path.exists());
        Vec::from_iter(messages.and_then(|path| path.parent().map(Path::to_owned)))
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let header: Header<'_> = json::parse(text).ok()?;
            let has_agent = header.agent.string().is_some() && header.origin.is_object;
            (has_agent && header.session_id.is_present()).then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let own = find_header(&files.transcript, head, |text| {
            let Header { session_id, origin, .. } = json::parse(text).ok()?;
            let session = fields::identity(Some(session_id.string()?), None);
            let Some((parent, name)) =
                origin.parent_thread_id.string().zip(origin.subagent.string())
            else {
                return Some(session);
            };
            let key = Some(id::subagent_key(&id::session_id(AGENT, &parent), &name));
            Some(Identity { key, parent: Some(parent), ..session })
        });
        // The file is rewritten in place, so it may be met before its id is in it.
        let named = name(&files.transcript.path).strip_suffix(MESSAGES).map(str::to_owned);
        let cwd = manifest(files).ok().and_then(|outline| outline.cwd);
        Identity { cwd, ..own.unwrap_or_else(|| fields::identity(named, None)) }
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let outline = manifest(files)?;
        reader::read(files.log_of(part)?, outline.cwd.clone(), out)?;
        let parts = files.parts(part, |name| name.strip_suffix(MESSAGES));
        Ok(Outline { parts, title: if part.is_none() { outline.title } else { None }, ..outline })
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        let id = source.external_id.as_deref()?;
        let name = match file.name.as_str() {
            TRANSCRIPT => format!("{id}{MESSAGES}"),
            MANIFEST => format!("{id}.json"),
            other => other.to_owned(),
        };
        folders::inside(&[id, &name])
    }
}

fn manifest(files: &Files) -> Result<Outline> {
    let text = files.text_of(MANIFEST)?;
    let Header { cwd, metadata, .. } = json::parse(&text).unwrap_or_default();
    let branch = fields::object::<Details<'_>>(metadata.git).branch.string();
    Ok(Outline { cwd: cwd.string(), title: metadata.title.string(), branch, ..Outline::default() })
}
