//! What a session did to a repository: its changes to files, its commits and its pull requests.

mod change;
mod commands;
mod git;
mod shell_edits;

pub use change::{Change, ChangeKind, Hunk, Line, Replacement, Sign};
pub use git::{Commits, MadeCommit};

use base::recent::RecentMap;
use serde::{Deserialize, Serialize};

use crate::event::{Data, Event, PullRequest, ToolResult};

/// One thing that a session did to a repository. Its text is not redacted.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Work {
    Change(Change),
    Commit(MadeCommit),
    /// It opened this pull request, or the agent linked the session to it.
    PullRequest(PullRequest),
    /// git printed this URL as the `origin` of this folder. It may hold a credential.
    Remote {
        url: String,
        folder: String,
    },
}

/// Finds the work in events. It remembers each command until its result comes.
#[derive(Default)]
pub struct WorkReader {
    pending: RecentMap<PendingCommand>,
}

struct PendingCommand {
    line: String,
    cwd: Option<String>,
}

impl WorkReader {
    /// The work that this event completes.
    pub fn read(&mut self, event: &Event) -> Vec<Work> {
        match &event.data {
            Data::FileChange(change) => Change::of(change).map(Work::Change).into_iter().collect(),
            Data::Source(row) => row.pull_request.iter().cloned().map(Work::PullRequest).collect(),
            Data::ToolCall(call) => {
                if let Some(line) = call.command.clone() {
                    let (bytes, cwd) = (line.len(), call.cwd.clone());
                    self.pending.insert(call.call_id.clone(), PendingCommand { line, cwd }, bytes);
                }
                Vec::new()
            }
            Data::ToolResult(result) => match self.pending.remove(&result.call_id) {
                Some(command) => work_of_command(&command, result),
                None => Vec::new(),
            },
            _ => Vec::new(),
        }
    }
}

fn work_of_command(command: &PendingCommand, result: &ToolResult) -> Vec<Work> {
    let invocations = commands::invocations(&command.line, command.cwd.as_deref());
    let has_succeeded = !result.is_error && result.exit_code.is_none_or(|code| code == 0);
    let mut work = git::work(&invocations, command.cwd.as_deref(), result, has_succeeded);
    // A line that writes a file and then runs failing tests has still written it. A call that was
    // refused has no exit code.
    if has_succeeded || result.exit_code.is_some() {
        let changes = invocations.iter().flat_map(|run| shell_edits::changes(run, has_succeeded));
        work.splice(..0, changes.map(Work::Change));
    }
    work
}
