//! What a call's result says about which of its commands ran.

use serde::{Deserialize, Serialize};

/// One recorded shell call.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Call {
    pub command: String,
    pub cwd: Option<String>,
    pub call_status: CallStatus,
    pub output: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum CallStatus {
    Succeeded,
    /// It ran, and the log has no status.
    Returned,
    Failed,
    /// The shell did not find its last program.
    NotFound,
    /// It was not allowed to start.
    Refused,
    /// It was cut short, or has no result.
    #[default]
    Unknown,
}

impl CallStatus {
    pub fn of(is_error: bool, exit_code: Option<i64>, output: &str) -> Self {
        let refusals = [
            "blocked",
            "denied",
            "doesn't want to",
            "not allowed",
            "reject",
            "requested permission",
            "requires approval",
            "<tool_use_error>",
        ];
        let start = || output.chars().take(200).collect::<String>().to_lowercase();
        // "Permission denied" from the system means that the command did start.
        let is_refusal = |text: String| {
            refusals.iter().any(|refusal| text.contains(refusal))
                && !text.contains(": permission denied")
        };
        match (is_error, exit_code) {
            (false, Some(0)) => Self::Succeeded,
            (false, _) => Self::Returned,
            (true, Some(127)) => Self::NotFound,
            // Git fails with 128. A higher status may be a signal.
            (true, Some(1..=128)) => Self::Failed,
            (true, None) if is_refusal(start()) => Self::Refused,
            (true, _) => Self::Unknown,
        }
    }
}

/// How certain it is that a command ran and succeeded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    No,
    /// Its effects are left out, and the files that it names are in doubt.
    Maybe,
    /// Its effects are applied, and in doubt.
    Probably,
    Surely,
}

impl Call {
    /// The error lines printed by the shell, or by a program that is interpreted here.
    pub fn error_lines(&self) -> Vec<ErrorLine<'_>> {
        let lines = self.output.lines().filter_map(|line| line.split_once(':'));
        let all = lines
            .map(|(program, text)| ErrorLine { program: crate::paths::base_name(program), text });
        all.filter(|line| SHELLS.contains(&line.program) || PROGRAMS.contains(&line.program))
            .take(MAX_ERROR_LINES + 1)
            .collect()
    }

    /// The branch, id and subject in each line such as `[main 1a2b3c4] Subject`, by which git
    /// confirms a commit.
    pub fn commit_confirmations(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.output.lines().filter_map(|line| {
            let (inside, subject) = line.strip_prefix('[')?.split_once("] ")?;
            let (branch, hash) = (inside.split(' ').next()?, inside.rsplit_once(' ')?.1);
            let is_id = hash.len() >= 7 && hash.chars().all(|c| c.is_ascii_hexdigit());
            is_id.then_some((branch, hash, subject))
        })
    }

    /// The branch of each confirmed commit.
    pub fn confirmed_commits(&self) -> impl Iterator<Item = &str> {
        self.commit_confirmations().map(|(branch, ..)| branch)
    }

    pub fn reports_no_commit(&self) -> bool {
        let signs = [
            "nothing to commit",
            "nothing added to commit",
            "no changes added to commit",
            "hook failed",
            "Aborting commit",
        ];
        signs.iter().any(|sign| self.output.contains(sign))
    }
}

const SHELLS: [&str; 4] = ["bash", "sh", "zsh", "(eval)"];
const PROGRAMS: [&str; 12] =
    ["cat", "cd", "chmod", "cp", "fatal", "mkdir", "mv", "rm", "rmdir", "sed", "tee", "touch"];
/// With more error lines than this, every command is assumed to have one.
pub const MAX_ERROR_LINES: usize = 50;

pub struct ErrorLine<'a> {
    program: &'a str,
    text: &'a str,
}

impl ErrorLine<'_> {
    /// Whether it may be about this command, and not another in the same call.
    pub fn may_concern(&self, command: &str) -> bool {
        let says = |signs: &[&str]| signs.iter().any(|sign| self.text.contains(sign));
        let names_subject = || {
            let mut subjects =
                self.text.split(':').map(|subject| subject.trim_matches([' ', '\'', '"']));
            command.contains(['$', '*', '?', '~', '`', '\\'])
                || subjects.any(|subject| command.contains(subject))
        };
        match self.program {
            _ if says(&["error", "unexpected", "no matches", "substitution", "unbound", "cd:"]) => {
                true
            }
            "cd" => true,
            "fatal" if self.is_about_a_remote() => {
                ["push", "pull", "fetch", "clone"].iter().any(|verb| command.contains(verb))
            }
            "fatal" => command.contains("git"),
            "cat" => command.contains("cat") && names_subject(),
            shell if SHELLS.contains(&shell) => names_subject(),
            other => command.contains(other),
        }
    }

    pub fn is_about_a_remote(&self) -> bool {
        let signs = ["remote", "push", "upstream", "unable to access", "does not appear to be"];
        self.program == "fatal" && signs.iter().any(|sign| self.text.contains(sign))
    }
}
