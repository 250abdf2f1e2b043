//! Kilo, a fork of OpenCode with the same tables.

use std::path::{Path, PathBuf};

use base::error::Result;

use super::opencode::{Layout, OpenCode};
use crate::database::{DatabaseReader, Tables};
use crate::source::Files;
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const LAYOUT: Layout = Layout { name: "kilo", variable: "KILO_DB" };

pub(crate) struct Kilo;

impl Agent for Kilo {
    fn about(&self) -> About<'_> {
        About {
            id: LAYOUT.name,
            alias: None,
            format: "kilo-rows-jsonl",
            description: "Kilo, from the database",
            ..OpenCode.about()
        }
    }

    fn support(&self) -> Support {
        Support { checked: "OpenCode 1.19.5, whose tables it has", restore: false, ..Support::ALL }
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

impl DatabaseReader for Kilo {
    fn adapter(&self) -> &'static dyn Adapter {
        &Self
    }

    fn recognize(&self, path: &Path, tables: &[String]) -> Option<Box<dyn Tables>> {
        let is_ours = LAYOUT.is_database(path) || LAYOUT.moved_database().as_deref() == Some(path);
        if is_ours { OpenCode.recognize(path, tables) } else { None }
    }
}

impl Adapter for Kilo {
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

    fn shares_format(&self) -> bool {
        true
    }

    fn detect(&self, head: &Head) -> bool {
        OpenCode.detect(head)
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        OpenCode.identify(files, head)
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        OpenCode.read(files, part, out)
    }
}
