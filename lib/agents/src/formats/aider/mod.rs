//! Aider's `.aider.chat.history.md`, which each launch in a project appends to.
//!
//! A launch is a session, unless it restored the chat before it.

mod reader;

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::sync::Arc;

use base::error::Result;
use base::id::fingerprint;

use crate::reading::fields;
use crate::reading::folders::name;
use crate::source::{Bytes, Files, SourceFile, Spool, TRANSCRIPT};
use crate::{About, Adapter, Agent, Emitter, Group, Head, Identity, Outline, Support};

const LAUNCH: &str = "# aider chat started at ";
const RESTORED: &str = "> Restored previous conversation history";
const TYPED: &str = "####";

/// When the first launch began, by the local clock, as `2026-03-01T10:00:00`.
fn launch_time(text: &[u8]) -> Option<String> {
    let rest = text.trim_ascii_start().strip_prefix(LAUNCH.as_bytes())?;
    let time = rest.split(|&byte| byte == b'\n').next()?.trim_ascii();
    Some(String::from_utf8_lossy(time).replace([' ', '/'], "T"))
}

/// The history is in the project, and a session's path is `HISTORY/TIME`.
fn project(session: &Path) -> Option<String> {
    let folder = session.ancestors().nth(2).filter(|folder| folder.is_absolute())?;
    Some(folder.to_string_lossy().into_owned())
}

pub(crate) struct Aider;

impl Agent for Aider {
    fn about(&self) -> About<'_> {
        About {
            id: "aider",
            alias: None,
            version: "1",
            format: "aider-chat-history-md",
            description: "Aider's .aider.chat.history.md",
        }
    }

    fn support(&self) -> Support {
        Support {
            checked: "0.86.2",
            calls: true,
            files: true,
            usage: true,
            resume: true,
            ..Support::TALK
        }
    }

    /// Aider has no ids, and takes up the project's whole history.
    fn resume(&self, _external_id: &str) -> Option<Vec<String>> {
        Some(["aider", "--restore-chat-history"].map(str::to_owned).into())
    }
}

impl Adapter for Aider {
    fn detect(&self, head: &Head) -> bool {
        launch_time(&head.bytes).is_some()
    }

    fn detect_strictly(&self, head: &Head) -> bool {
        self.detect(head)
    }

    fn unpack(&self, file: &SourceFile, head: &Head) -> Result<Option<Vec<Group>>> {
        if !self.detect(head) {
            return Ok(None);
        }
        let mut sessions: Vec<Launch> = Vec::new();
        let (mut copy, mut end) = (std::io::BufWriter::new(tempfile::tempfile()?), 0);
        let (mut history, mut line) = (BufReader::new(file.open_text()?), Vec::new());
        while history.read_until(b'\n', &mut line)? > 0 {
            if line.starts_with(LAUNCH.as_bytes()) {
                let time = launch_time(&line).unwrap_or_default();
                // Two launches in one second would have one id.
                if sessions.last().is_none_or(|last| last.time != time) {
                    sessions.push(Launch { time, start: end, ..Launch::default() });
                }
            }
            let is_opening = sessions.last().is_some_and(|launch| !launch.has_input);
            if line.starts_with(RESTORED.as_bytes()) && is_opening && sessions.len() > 1 {
                let restoring = sessions.pop().unwrap_or_default();
                // Launches in which nothing was typed have nothing to restore.
                while sessions.len() > 1 && sessions.pop_if(|launch| !launch.has_input).is_some() {}
                sessions.last_mut().into_iter().for_each(|launch| launch.state ^= restoring.state);
            }
            copy.write_all(&line)?;
            end += line.len() as u64;
            if let Some(launch) = sessions.last_mut() {
                launch.has_input |= line.starts_with(TYPED.as_bytes());
                (launch.end, launch.state) = (end, fingerprint((launch.state, &line)));
            }
            line.clear();
        }
        let spool = Spool::whole(copy.into_inner().map_err(std::io::Error::from)?);
        let group = |Launch { time, start, end, state, .. }| {
            let bytes = Bytes::Elsewhere(Arc::new(spool.share(start..end, state)));
            let source =
                SourceFile { name: TRANSCRIPT.to_owned(), path: file.path.join(time), bytes };
            Group {
                files: Files::new(source, Vec::new()),
                is_certain: true,
                may_have_parent: false,
            }
        };
        Ok(Some(sessions.into_iter().filter(|launch| launch.has_input).map(group).collect()))
    }

    fn identify(&self, files: &Files, head: &Head) -> Identity {
        let (time, cwd) = (launch_time(&head.bytes), project(&files.transcript.path));
        // The folder's name alone is in the key, so that a project which moves keeps its sessions.
        let folder = name(Path::new(cwd.as_deref().unwrap_or_default()));
        let key = time.as_ref().map(|time| format!("{folder}/{time}"));
        Identity { key, ..fields::identity(time, cwd.clone()) }
    }

    fn read(&self, files: &Files, _part: Option<&str>, out: &mut Emitter<'_>) -> Result<Outline> {
        let cwd = project(&files.transcript.path);
        reader::read(&files.transcript, cwd.clone(), out)?;
        Ok(Outline { cwd, ..Outline::default() })
    }
}

/// A range of the history's bytes.
#[derive(Default)]
struct Launch {
    time: String,
    start: u64,
    end: u64,
    state: u64,
    has_input: bool,
}
