//! The facts about an agent that need no transcript reader.
//!
//! They are apart from `Adapter`, since a program links every method of a trait object that it
//! uses. One that only names an agent or prints a resume command then links no reader.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use records::session::Session;

use crate::database::DatabaseReader;
use crate::formats::AGENTS;
use crate::payload::PayloadReader;
use crate::wiring::HookWiring;

/// An agent, or a format that conversations are saved in. Keep these methods free of parsing.
pub trait Agent: Sync {
    fn about(&self) -> About<'_>;

    fn support(&self) -> Support {
        Support::TALK
    }

    /// The agent's folder on this machine.
    fn home(&self) -> Option<PathBuf> {
        None
    }

    /// The environment variable that moves `home`. The background service is given it too.
    fn home_variable(&self) -> Option<&'static str> {
        None
    }

    /// The folder that its owner has told it to keep all transcripts in, outside its home.
    fn chosen_folder(&self) -> Option<PathBuf> {
        None
    }

    /// The other variables that move its sessions. The background service is given them as they are.
    fn other_variables(&self) -> &'static [&'static str] {
        &[]
    }

    /// What the person has to know after a session that was last active at this time is restored.
    fn restore_warning(&self, _updated: Timestamp) -> Option<String> {
        None
    }

    /// The command line that resumes a session.
    fn resume(&self, _external_id: &str) -> Option<Vec<String>> {
        None
    }

    /// The command line that must run before the agent will resume the transcript at this path.
    fn before_resume(&self, _external_id: &str, _transcript: &Path) -> Option<Vec<String>> {
        None
    }

    /// The environment variable that names a program to start in place of the agent's own.
    fn program_variable(&self) -> Option<&'static str> {
        None
    }

    /// The processes that have this session open by the agent's own records, which may be stale.
    fn processes(&self, _external_id: &str) -> Vec<i32> {
        Vec::new()
    }

    /// The words that start a new session with a prompt, which follows them.
    fn start_with_prompt(&self) -> Option<&'static [&'static str]> {
        None
    }

    /// Whether a `cd` in one of the main agent's shell calls still holds in the next.
    fn keeps_shell_folder(&self) -> bool {
        false
    }

    /// Whether this is the path of a stand-in. See `Adapter::stand_ins`.
    fn is_stand_in(&self, _transcript: &Path) -> bool {
        false
    }

    /// When the agent deletes old sessions. `None` if it keeps them.
    fn retention(&self) -> Option<Retention> {
        None
    }

    /// Where daybook's hooks and skill go. `None` if daybook wires no hooks into this agent.
    fn hook_wiring(&self) -> Option<&'static HookWiring> {
        None
    }

    /// What reads the payloads of those hooks. `Self: Sized` keeps this method out of the trait
    /// object, so that only programs which read payloads link the reader.
    fn payload_reader(&self) -> Option<&'static dyn PayloadReader>
    where
        Self: Sized,
    {
        None
    }

    /// What reads the agent's SQLite store. It is kept out of the trait object for the same reason.
    #[expect(private_interfaces, reason = "SQLite is no part of this crate's interface")]
    fn database_reader(&self) -> Option<&'static dyn DatabaseReader>
    where
        Self: Sized,
    {
        None
    }
}

/// What an adapter gives besides the talk, and what it was checked against.
#[derive(Debug, Clone, Copy)]
pub struct Support {
    /// The versions or the samples. It is empty for a format that is not an agent's.
    pub checked: &'static str,
    pub calls: bool,
    pub files: bool,
    pub usage: bool,
    pub subagents: bool,
    pub rewinds: bool,
    pub resume: bool,
    pub restore: bool,
}

impl Support {
    pub(crate) const TALK: Self = Self::each(false);
    pub(crate) const ALL: Self = Self::each(true);

    const fn each(has: bool) -> Self {
        Self {
            checked: "",
            calls: has,
            files: has,
            usage: has,
            subagents: has,
            rewinds: has,
            resume: has,
            restore: has,
        }
    }

    /// The names of what works.
    pub fn works(self) -> Vec<&'static str> {
        let all = [
            ("calls", self.calls),
            ("files", self.files),
            ("usage", self.usage),
            ("subagents", self.subagents),
            ("rewinds", self.rewinds),
            ("resume", self.resume),
            ("restore", self.restore),
        ];
        all.into_iter().filter(|(_, works)| *works).map(|(name, _)| name).collect()
    }
}

/// The names of an agent, and the version of its adapter.
#[derive(Debug, Clone, Copy)]
pub struct About<'a> {
    /// The agent's name. It is part of every session id, so it never changes.
    pub id: &'a str,
    /// Another name that `--adapter` takes.
    pub alias: Option<&'a str>,
    /// Raising it rebuilds the cache, so that old sessions gain from a better adapter.
    pub version: &'a str,
    pub format: &'a str,
    pub description: &'a str,
}

impl About<'_> {
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.id == name || self.alias == Some(name)
    }
}

/// How an agent deletes sessions, by the modification times of their files.
#[derive(Debug, Clone, Copy)]
pub struct Retention {
    /// The folder that it deletes from, under its home.
    pub folder: &'static str,
    /// The JSON file under its home, and the key in it, that set the number of days.
    pub settings_file: &'static str,
    pub days_key: &'static str,
    pub default_days: u64,
}

/// The built-in agents.
pub fn known_agents() -> &'static [&'static dyn Agent] {
    AGENTS
}

/// The built-in agent with this id or alias.
pub fn find_agent(name: &str) -> Option<&'static dyn Agent> {
    AGENTS.iter().copied().find(|agent| agent.about().is_named(name))
}

/// Whether a stored session is a stand-in, which its transcript replaces if that is found.
pub fn is_stand_in_session(session: &Session) -> bool {
    find_agent(&session.agent).is_some_and(|agent| agent.is_stand_in(Path::new(&session.source)))
}
