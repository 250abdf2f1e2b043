//! Copilot Chat in VS Code: `workspaceStorage/<hash>/chatSessions/<id>.jsonl`, once `<id>.json`.
//!
//! The extension also logs a chat in Copilot CLI's format, with less in it. That stream is kept
//! beside the chat's own file, and stands in for it if that is missing.

mod reader;
mod state;
mod tools;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use base::error::Result;
use base::json::{self, Field, Shape};
use serde::Deserialize;

use super::copilot::Copilot;
use crate::reading::fields;
use crate::reading::folders::{self, config_home, entries, name, name_above};
use crate::reading::items::find_item;
use crate::reading::text::uri_path;
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const EDITIONS: [&str; 3] = ["Code", "Code - Insiders", "VSCodium"];
const CHATS: &str = "chatSessions";
const FOLDERLESS_CHATS: &str = "emptyWindowChatSessions";
const STREAMS: &str = "GitHub.copilot-chat/transcripts";
const WORKSPACE: &str = "workspace.json";

/// What tells the formats apart, and `workspace.json`.
#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct Probe<'a> {
    kind: Field<'a>,
    k: Field<'a>,
    v: Field<'a>,
    responder_username: Field<'a>,
    initial_location: Field<'a>,
    creation_date: Field<'a>,
    session_id: Field<'a>,
    request_id: Field<'a>,
    variable_data: Field<'a>,
    data: Shape<StreamStart<'a>>,
    folder: Field<'a>,
    workspace: Field<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound = "'de: 'a", rename_all = "camelCase")]
struct StreamStart<'a> {
    vscode_version: Field<'a>,
}

impl Probe<'_> {
    fn is_chat(&self) -> bool {
        match self.kind.u64() {
            Some(0) => fields::object::<Probe<'_>>(self.v).is_state(),
            Some(1..=3) => ["[\"requests\"", "[\"inputState\""]
                .iter()
                .any(|path| self.k.json().starts_with(path)),
            _ => {
                self.is_state() || (self.request_id.is_present() && self.variable_data.is_present())
            }
        }
    }

    fn is_state(&self) -> bool {
        let has_dated_id = self.creation_date.is_present() && self.session_id.is_present();
        has_dated_id || self.responder_username.is_present() || self.initial_location.is_present()
    }
}

fn probe(head: &Head, test: fn(&Probe<'_>) -> bool) -> bool {
    find_item(head, |text| test(&json::parse(text).ok()?).then_some(())).is_some()
}

fn is_stream(head: &Head) -> bool {
    probe(head, |row| row.data.vscode_version.is_present())
}

fn is_in_streams(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.ends_with(STREAMS))
}

fn is_chats(folder: &Path) -> bool {
    matches!(name(folder), CHATS | FOLDERLESS_CHATS)
}

/// The `<hash>` folder that a chat or a stream is in.
fn storage(path: &Path) -> Option<&Path> {
    path.ancestors().nth(if is_in_streams(path) { 3 } else { 2 })
}

/// The open folder, or the one that holds a `.code-workspace` file.
fn project(files: &Files) -> Option<String> {
    let text = files.text_of(WORKSPACE).ok()?;
    let Probe { folder, workspace, .. } = json::parse(&text).ok()?;
    let around_file = || Some(uri_path(&workspace.str()?)?.rsplit_once('/')?.0.to_owned());
    folder.str().and_then(|uri| uri_path(&uri)).or_else(around_file)
}

pub(crate) struct VsCode;

impl Agent for VsCode {
    fn about(&self) -> About<'_> {
        About {
            id: "vscode",
            alias: Some("copilot-chat"),
            version: "1",
            format: "vscode-chat",
            description: "Copilot Chat in VS Code",
        }
    }

    fn support(&self) -> Support {
        let checked = "saved chats of Copilot Chat 0.31, 0.37 and 0.47";
        Support { checked, subagents: false, resume: false, restore: false, ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        Some(config_home()?.join(EDITIONS[0]).join("User"))
    }

    fn is_stand_in(&self, transcript: &Path) -> bool {
        is_in_streams(transcript)
    }
}

impl Adapter for VsCode {
    fn other_homes(&self) -> Vec<PathBuf> {
        let home = |edition| Some(config_home()?.join(edition).join("User"));
        EDITIONS[1..].iter().filter_map(home).collect()
    }

    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        let workspaces = entries(&home.join("workspaceStorage"));
        let folders = workspaces.flat_map(|storage| [storage.join(CHATS), storage.join(STREAMS)]);
        folders.chain([home.join("globalStorage").join(FOLDERLESS_CHATS)]).collect()
    }

    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        match name(folder) {
            "User" if EDITIONS.contains(&name_above(folder, 1)) => self.own_folders(folder),
            edition
                if EDITIONS.contains(&edition) && folder.join("User/globalStorage").is_dir() =>
            {
                self.own_folders(&folder.join("User"))
            }
            _ => Vec::new(),
        }
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let is_ours = |path: &mut PathBuf| {
            is_in_streams(path) || path.ancestors().skip(1).take(3).any(is_chats)
        };
        let (mut chats, mut streams) = (BTreeMap::new(), BTreeMap::new());
        // The paths are sorted, so a `.jsonl` replaces the `.json` that it was made from. Drafts and
        // attachments are in folders of their own.
        for path in paths.extract_if(.., is_ours) {
            let stem = name(&path).strip_suffix(".jsonl").or(name(&path).strip_suffix(".json"));
            let Some(key) = storage(&path).zip(stem).map(|(storage, id)| storage.join(id)) else {
                continue;
            };
            if is_in_streams(&path) {
                streams.insert(key, path);
            } else if path.parent().is_some_and(is_chats) {
                chats.insert(key, path);
            }
        }
        let storages: HashSet<&Path> =
            chats.keys().chain(streams.keys()).filter_map(|key| key.parent()).collect();
        let workspaces: HashSet<PathBuf> = storages
            .into_iter()
            .map(|storage| storage.join(WORKSPACE))
            .filter(|path| path.is_file())
            .collect();
        let group = |key: PathBuf, transcript, stream: Option<PathBuf>| {
            let workspace = workspaces.get(&key.with_file_name(WORKSPACE)).cloned();
            let companions = [(WORKSPACE, workspace), ("stream.jsonl", stream)];
            let on_disk = |(name, path): (&str, Option<PathBuf>)| {
                Some(SourceFile::on_disk(name.to_owned(), path?))
            };
            folders::group(transcript, companions.into_iter().filter_map(on_disk).collect(), false)
        };
        let mut groups = Vec::new();
        for (key, chat) in chats {
            let stream = streams.remove(&key);
            groups.push(group(key, chat, stream));
        }
        groups.extend(streams.into_iter().map(|(key, stream)| group(key, stream, None)));
        groups
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        let is_ours = is_in_streams(transcript) || transcript.parent().is_some_and(is_chats);
        let storage = storage(transcript).filter(|_| is_ours).into_iter();
        storage
            .flat_map(|storage| {
                [CHATS, FOLDERLESS_CHATS, STREAMS].map(|folder| storage.join(folder))
            })
            .collect()
    }

    fn detect(&self, head: &Head) -> bool {
        probe(head, |row| row.is_chat() || row.data.vscode_version.is_present())
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let id = if is_stream(head) {
            Copilot.identify(files, head).key
        } else {
            state::session_id(&files.transcript)
        };
        let path = &files.transcript.path;
        let is_named_by_id =
            |stem: &&str| base::id::is_uuid(stem) || path.parent().is_some_and(is_chats);
        let named = || path.file_stem()?.to_str().filter(is_named_by_id).map(str::to_owned);
        fields::identity(id.or_else(named), project(files))
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let outline = if is_stream(&Head::of(&files.transcript)?) {
            Copilot.read(files, part, out)?
        } else {
            reader::read(&files.transcript, project(files), out)?
        };
        Ok(Outline { cwd: project(files).or(outline.cwd), ..outline })
    }
}
