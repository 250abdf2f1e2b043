//! Claude Desktop's Cowork. Each task has a Claude Code home of its own, `local_<uuid>/.claude`,
//! and its settings in `local_<uuid>.json`.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base::error::Result;
use base::json;
use serde::{Deserialize, Serialize};

use super::claude::Claude;
use crate::reading::folders::{config_home, entries, name};
use crate::source::{Bytes, Files, Open, SourceFile, Stamp};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const SESSIONS: &str = "local-agent-mode-sessions";
const TASK: &str = "task.json";

/// All that is kept of a task's settings. The rest names the account and its connectors.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Task {
    title: Option<String>,
    cli_session_id: Option<String>,
    user_selected_folders: Option<Vec<String>>,
}

impl Task {
    fn of(files: &Files) -> Self {
        json::parse(&files.text_of(TASK).unwrap_or_default()).unwrap_or_default()
    }

    /// The transcript's own folder is a virtual machine's.
    fn project(&self) -> Option<String> {
        self.user_selected_folders.as_ref()?.first().cloned()
    }
}

#[derive(Debug)]
struct TaskFile(PathBuf);

impl Open for TaskFile {
    fn open(&self) -> Result<Box<dyn Read>> {
        let task: Task = serde_json::from_slice(&fs_err::read(&self.0)?)?;
        Ok(Box::new(Cursor::new(serde_json::to_vec(&task)?)))
    }

    fn is_document(&self) -> bool {
        true
    }

    fn stamp(&self) -> Option<Stamp> {
        self.0.metadata().ok().as_ref().map(Stamp::of_file)
    }
}

fn is_task(folder: &Path) -> bool {
    name(folder).starts_with("local_") && folder.iter().any(|part| part == SESSIONS)
}

fn task_folder(path: &Path) -> Option<&Path> {
    path.ancestors()
        .filter(|folder| folder.ends_with(".claude"))
        .find_map(|home| home.parent().filter(|task| is_task(task)))
}

/// The folders of transcripts, up to `depth` levels down: organization, account, and task.
fn projects_under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    if is_task(folder) {
        return vec![folder.join(".claude/projects")];
    }
    let inner = entries(folder).filter(|_| depth > 0);
    inner.flat_map(|inner| projects_under(&inner, depth - 1)).collect()
}

pub(crate) struct Cowork;

impl Agent for Cowork {
    fn about(&self) -> About<'_> {
        About {
            id: "cowork",
            alias: Some("claude-cowork"),
            description: "Claude Desktop's Cowork tasks",
            ..Claude.about()
        }
    }

    fn support(&self) -> Support {
        let checked = "Claude Code's transcripts; no real task folder";
        Support { checked, resume: false, restore: false, ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        Some(config_home()?.join("Claude").join(SESSIONS))
    }

    fn keeps_shell_folder(&self) -> bool {
        Claude.keeps_shell_folder()
    }
}

impl Adapter for Cowork {
    fn own_folders(&self, home: &Path) -> Vec<PathBuf> {
        projects_under(home, 4)
    }

    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let is_inside = folder.ancestors().take(4).any(|above| above.ends_with(SESSIONS));
        if is_inside { projects_under(folder, 4) } else { Vec::new() }
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let mut ours = paths.extract_if(.., |path| task_folder(path).is_some()).collect();
        let mut groups = Claude.group(&mut ours);
        for Group { files, .. } in &mut groups {
            let settings =
                task_folder(&files.transcript.path).map(|task| task.with_extension("json"));
            if let Some(path) = settings.filter(|path| path.is_file()) {
                let bytes = Bytes::Elsewhere(Arc::new(TaskFile(path.clone())));
                files.companions.push(SourceFile { name: TASK.to_owned(), path, bytes });
                files.companions.sort_by(|a, b| a.name.cmp(&b.name));
            }
        }
        groups
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        if task_folder(transcript).is_some() { Claude.surroundings(transcript) } else { Vec::new() }
    }

    fn shares_format(&self) -> bool {
        true
    }

    fn detect(&self, head: &Head) -> bool {
        Claude.detect(head)
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let identity = Claude.identify(files, head);
        Identity { cwd: Task::of(files).project().or(identity.cwd), ..identity }
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let (mut outline, task) = (Claude.read(files, part, out)?, Task::of(files));
        if let Some(project) = task.project() {
            (outline.cwd, outline.folders) = (Some(project), Vec::new());
        }
        if part.is_none() {
            outline.title = task.title.or(outline.title);
        }
        Ok(outline)
    }
}
