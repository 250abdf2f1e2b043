//! OpenCode 1 and 2: the sessions in its database, and what its `export` commands print.

mod database;
mod export;
mod reader;
mod row;
mod tools;

use std::io::Write;
use std::path::{Path, PathBuf};

use base::error::Result;
use base::paths::env_path;

use crate::database::DatabaseReader;
use crate::reading::fields;
use crate::reading::folders::{data_home, entries, name};
use crate::reading::items::{find_header, find_item};
use crate::source::Files;
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};
use row::Item;

/// Where OpenCode, or a fork of it, keeps its databases.
pub(super) struct Layout {
    /// The name of its folder, and the start of each database's.
    pub name: &'static str,
    /// The environment variable that names another database.
    pub variable: &'static str,
}

const LAYOUT: Layout = Layout { name: "opencode", variable: "OPENCODE_DB" };

impl Layout {
    pub(super) fn home(&self) -> Option<PathBuf> {
        Some(data_home()?.join(self.name))
    }

    pub(super) fn resume(&self, external_id: &str) -> Vec<String> {
        [self.name, "--session", external_id].map(str::to_owned).into()
    }

    /// A relative name is taken from the home, as the agent takes it.
    pub(super) fn moved_database(&self) -> Option<PathBuf> {
        self.home()?.join(env_path(self.variable)?).canonicalize().ok()
    }

    /// Each release channel has a database of its own, such as `opencode-beta.db`.
    pub(super) fn is_database(&self, path: &Path) -> bool {
        let channel = name(path).strip_prefix(self.name).and_then(|rest| rest.strip_suffix(".db"));
        channel.is_some_and(|channel| channel.is_empty() || channel.starts_with('-'))
    }

    pub(super) fn databases(&self, folder: &Path) -> Vec<PathBuf> {
        entries(folder).filter(|path| self.is_database(path)).collect()
    }

    pub(super) fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let moved = self.moved_database();
        let is_ours = |path: &mut PathBuf| self.is_database(path) || Some(&*path) == moved.as_ref();
        paths.extract_if(.., is_ours).map(crate::database::group).collect()
    }
}

pub(crate) struct OpenCode;

impl Agent for OpenCode {
    fn about(&self) -> About<'_> {
        About {
            id: LAYOUT.name,
            alias: None,
            version: "2",
            format: "opencode-export-json",
            description: "OpenCode 1 and 2, from the database or an export",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "1.19.5 and 2.2.5", ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        LAYOUT.home()
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(LAYOUT.variable)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some(LAYOUT.resume(external_id))
    }

    fn database_reader(&self) -> Option<&'static dyn DatabaseReader> {
        Some(&Self)
    }
}

impl Adapter for OpenCode {
    fn other_homes(&self) -> Vec<PathBuf> {
        Vec::from_iter(LAYOUT.moved_database())
    }

    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        if folder.ends_with(LAYOUT.name) { LAYOUT.databases(folder) } else { Vec::new() }
    }

    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        LAYOUT.databases(home)
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        LAYOUT.group(paths)
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let item: Item<'_> = base::json::parse(text).ok()?;
            let is_message = item.info.role.is_present() && item.parts.is_present();
            (item.session().is_some() || is_message).then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let session = |text: &str| {
            let item: Item<'_> = base::json::parse(text).ok()?;
            let session = item.session()?;
            let identity = fields::identity(session.id.string(), session.folder());
            Some(Identity { parent: session.parent_id.string(), ..identity })
        };
        find_header(&files.transcript, head, session).unwrap_or_default()
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        reader::read(files, out)
    }

    fn has_import_command(&self) -> bool {
        true
    }

    fn write_for_import(&self, files: &Files, out: &mut dyn Write) -> Result<Vec<String>> {
        let command: &[&str] = match export::write(files, out)? {
            export::Generation::First => &[LAYOUT.name, "import"],
            export::Generation::Second => &[LAYOUT.name, "session", "import"],
        };
        Ok(command.iter().map(|&word| word.to_owned()).collect())
    }
}
