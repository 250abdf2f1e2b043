//! Claude Code: `projects/<folder>/<session>.jsonl` and the files beside it.

mod backups;
mod changes;
mod history;
mod hook;
mod layout;
mod lineage;
mod links;
pub mod program;
mod queue;
mod reader;
mod reads;
mod replies;
mod restore;
mod row;
mod sidechains;
mod speaker;
mod titles;
mod tools;

use std::path::{Path, PathBuf};

use base::error::Result;
use base::id;
use base::paths::{env_path, user_home};

use super::qwen::Qwen;
use crate::extract::Source;
use crate::payload::PayloadReader;
use crate::source::{Files, SourceFile};
use crate::wiring::HookWiring;
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Retention, Support};
use row::Probe;

const HOME_VARIABLE: &str = "CLAUDE_CONFIG_DIR";
const AGENT: &str = "claude";

pub(crate) struct Claude;

impl Agent for Claude {
    fn about(&self) -> About<'_> {
        About {
            id: AGENT,
            alias: Some("claude-code"),
            version: "2",
            format: "claude-code-jsonl",
            description: "Claude Code transcripts, 1.0 to 2.1",
        }
    }

    fn support(&self) -> Support {
        Support { checked: "1.0.128 to 2.1.358", ..Support::ALL }
    }

    fn home(&self) -> Option<PathBuf> {
        env_path(HOME_VARIABLE).or_else(|| Some(user_home()?.join(".claude")))
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }

    fn resume(&self, external_id: &str) -> Option<Vec<String>> {
        Some([program::NAME, "--resume", external_id].map(str::to_owned).into())
    }

    fn processes(&self, external_id: &str) -> Vec<i32> {
        self.home().map(|home| restore::processes(&home, external_id)).unwrap_or_default()
    }

    fn keeps_shell_folder(&self) -> bool {
        true
    }

    fn program_variable(&self) -> Option<&'static str> {
        Some(program::OVERRIDE_VARIABLE)
    }

    fn is_stand_in(&self, transcript: &Path) -> bool {
        history::is_stand_in(transcript)
    }

    fn retention(&self) -> Option<Retention> {
        Some(Retention {
            folder: layout::PROJECTS,
            settings_file: hook::WIRING.hooks_file,
            days_key: "cleanupPeriodDays",
            default_days: 30,
        })
    }

    fn start_with_prompt(&self) -> Option<&'static [&'static str]> {
        Some(&[program::NAME, "--"])
    }

    fn hook_wiring(&self) -> Option<&'static HookWiring> {
        Some(&hook::WIRING)
    }

    fn payload_reader(&self) -> Option<&'static dyn PayloadReader> {
        Some(&Self)
    }
}

impl Adapter for Claude {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        layout::session_folders(folder)
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        layout::group(paths)
    }

    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        layout::surroundings(transcript)
    }

    fn detect(&self, head: &Head) -> bool {
        // Qwen Code's rows have the same envelope.
        head.find_row(|text| Probe::of(text)?.is_claude().then_some(())).is_some()
            && !Qwen.detect(head)
            || history::detect(head)
    }

    fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        history::detect(head).then(|| history::stand_ins(file)).transpose()
    }

    fn stand_ins(&self, group: &Group) -> Option<Result<Vec<Group>>> {
        history::in_group(group).map(history::stand_ins)
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let path = &files.transcript.path;
        if history::is_stand_in(path) {
            return history::identify(head);
        }
        let cwd = head.find_row(|text| Probe::of(text)?.cwd.string());
        let first = head.find_row(|text| {
            let row = Probe::of(text).filter(|row| row.uuid.is_present())?;
            Some((
                row.session_id.string(),
                if row.is_sidechain.is_true() { row.agent_id.string() } else { None },
            ))
        });
        let (recorded_id, recorded_agent) = first.unwrap_or_default();
        let agent_id = layout::agent_id(path).map(str::to_owned).or(recorded_agent);
        if let (Some(agent_id), Some(parent)) = (agent_id, &recorded_id) {
            let key = id::subagent_key(&id::session_id(AGENT, parent), &agent_id);
            return Identity {
                id: None,
                key: Some(key),
                external_id: Some(agent_id),
                parent: recorded_id,
                base: None,
                cwd,
            };
        }
        // A fork's rows may carry the original's id, so the file's name decides.
        let key = layout::session_name(path).map(str::to_owned).or(recorded_id);
        Identity { id: None, external_id: key.clone(), key, parent: None, base: None, cwd }
    }

    fn read(&self, files: &Files, part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        if history::is_stand_in(&files.transcript.path) {
            return history::read(files, out);
        }
        reader::read(files, part, out)
    }

    fn can_read_on(&self, _files: &Files, recent: &[u8], added: &[u8]) -> bool {
        links::stay_within(recent, added)
    }

    fn lent_titles(&self, head: &Head) -> Vec<(String, String)> {
        let mut titles = Vec::new();
        head.find_row(|text| {
            let row = Probe::of(text)?;
            titles.extend(row.leaf_uuid.string().zip(row.summary.string()));
            row.uuid.is_present().then_some(())
        });
        titles
    }

    fn restored_path(&self, source: &Source, file: &SourceFile) -> Option<PathBuf> {
        restore::path(source, file)
    }
}
