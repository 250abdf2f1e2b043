//! DeepSeek Harness: `sessions/<project>/<id>/session[.vN].jsonl[.zstd]`, documents and export ZIPs.

mod export;
mod reader;
mod row;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base::error::Result;

use crate::reading::fields;
use crate::reading::folders::{self, name, name_above};
use crate::reading::items::{find_header, find_item};
use crate::source::{Files, SourceFile};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};
use row::{Header, NEWEST_FORMAT, Record};

pub(crate) use row::{Body, answer};

const HOME_VARIABLE: &str = "DSH_HOME";
pub(crate) const AGENT: &str = "deepseek-harness";

/// The generation in a log's name, and whether it is compressed. The greater pair is the one to read.
fn rank(name: &str) -> Option<(u64, bool)> {
    let plain = name.strip_suffix(".zstd").unwrap_or(name);
    let generation = match plain.strip_prefix("session")?.strip_suffix(".jsonl")? {
        "" => 0,
        version => version.strip_prefix(".v")?.parse().ok()?,
    };
    Some((generation, plain != name))
}

fn is_in_project(log: &Path) -> bool {
    folders::is_project(name_above(log, 2))
}

pub(crate) struct DeepSeek;

impl Agent for DeepSeek {
    fn about(&self) -> About<'_> {
        About {
            id: AGENT,
            alias: Some("dsh"),
            version: "2",
            format: "deepseek-harness-jsonl",
            description: "DeepSeek Harness logs, formats 0 to 4, and export ZIPs",
        }
    }

    fn support(&self) -> Support {
        Support {
            checked: "0.1.0-rc.8",
            rewinds: false,
            resume: false,
            restore: false,
            ..Support::ALL
        }
    }

    fn home(&self) -> Option<PathBuf> {
        folders::home(HOME_VARIABLE, ".dsh")
    }

    fn home_variable(&self) -> Option<&'static str> {
        Some(HOME_VARIABLE)
    }
}

impl Adapter for DeepSeek {
    fn session_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let has_log =
            |session: &Path| folders::entries(session).any(|path| rank(name(&path)).is_some());
        folders::sessions_by_project(self, folder, has_log)
    }

    fn group(&self, paths: &mut Vec<PathBuf>) -> Vec<Group> {
        let mut best: BTreeMap<PathBuf, PathBuf> = BTreeMap::new();
        for log in paths.extract_if(.., |path| rank(name(path)).is_some()) {
            let kept = best.entry(log.with_file_name("")).or_insert_with(|| log.clone());
            if rank(name(&log)) > rank(name(kept)) {
                *kept = log;
            }
        }
        // A newer format is left for `unpack` to refuse, and anybody may call a file `session.jsonl`.
        let (ours, others): (Vec<_>, Vec<_>) = best.into_values().partition(|log| {
            rank(name(log)).is_some_and(|(generation, _)| generation <= NEWEST_FORMAT)
                && is_in_project(log)
        });
        paths.extend(others);
        paths.sort_unstable_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        ours.into_iter().map(|log| folders::group(log, Vec::new(), true)).collect()
    }

    /// Subagents are in sibling folders.
    fn surroundings(&self, transcript: &Path) -> Vec<PathBuf> {
        let is_ours = rank(name(transcript)).is_some() && is_in_project(transcript);
        match transcript.ancestors().nth(2) {
            Some(project) if is_ours => vec![project.to_owned()],
            _ => Vec::new(),
        }
    }

    fn detect(&self, head: &Head) -> bool {
        let is_ours = |text: &str| {
            let record: Record<'_> = base::json::parse(text).ok()?;
            let is_talk =
                matches!(record.kind.tag(), "user/message" | "assistant/message" | "turn/start");
            (is_talk || record.header().is_some()).then_some(())
        };
        find_item(head, is_ours).is_some()
    }

    fn is_export_name(&self, path: &Path) -> bool {
        name(path).starts_with("dsh-session-")
            && path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"))
    }

    fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        if head.bytes.starts_with(b"PK\x03\x04") {
            return export::unpack(file);
        }
        check_version(file, head).map(|()| None)
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let log = &files.transcript;
        let header = find_header(log, head, Header::of).unwrap_or_default();
        let folder = is_in_project(&log.path).then(|| name_above(&log.path, 1).to_owned());
        let parent = if header.is_subagent { header.parent } else { None };
        Identity { parent, ..fields::identity(header.id.or(folder), header.cwd) }
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        reader::read(&files.transcript, out)
    }
}

fn check_version(file: &SourceFile, head: &Head) -> Result<()> {
    if !DeepSeek.detect(head) {
        return Ok(());
    }
    find_header(file, head, Header::of).map_or(Ok(()), |header| header.check_version())
}
