//! Where an agent takes daybook's hooks, skill and MCP server. This is only data: `setup` edits the files, so
//! no other program links a TOML or JSON editor.

use std::path::PathBuf;

use std::path::Path;

use crate::payload::Occasion;
use crate::{Agent, known_agents};

/// The paths are relative to the agent's home.
pub struct HookWiring {
    pub agent: &'static dyn Agent,
    /// What people call the agent, such as `Claude Code`.
    pub name: &'static str,
    /// The default agent is wired even if it is not installed, owns the settings file that
    /// `install-hooks` is given, and is meant by a hook command that names no agent.
    pub is_default: bool,
    /// The JSON file with the `hooks` table.
    pub hooks_file: &'static str,
    pub events: &'static [HookEvent],
    /// The key in `hooks_file` that turns all hooks off.
    pub disable_key: &'static str,
    /// What to type in the agent to approve new hooks. Without it, a restart is enough.
    pub approval_command: Option<&'static str>,
    pub trust: Option<HookTrust>,
    pub notify: Option<NotifySetting>,
    pub skill_file: &'static str,
    pub mcp: McpWiring,
    /// The variable that tells the agent's commands which session they run in.
    pub session_id_variable: &'static str,
    /// The variables that the agent sets for its hooks. A daemon that a hook starts outlives the
    /// session, and must not inherit them.
    pub hook_variables: &'static [&'static str],
}

pub struct HookEvent {
    pub name: &'static str,
    pub timeout_seconds: u32,
    pub(crate) occasion: Occasion,
}

/// Where an agent records the hooks that were approved. It knows a hook by its position in
/// `hooks_file`, so one that moves is skipped until it is approved again.
pub struct HookTrust {
    /// A TOML file, and the table in it that has an entry for each hook.
    pub file: &'static str,
    pub table: &'static [&'static str],
    pub hash_key: &'static str,
    pub enabled_key: &'static str,
    /// An entry's name, from the hook's file, event, group and index in that group.
    pub key: fn(&Path, &str, usize, usize) -> String,
    /// The hash of a hook that has only this event, command and timeout.
    pub hash: fn(&str, &str, u64) -> String,
}

/// A setting that names one program to run after each turn. It can be used in place of hooks.
pub struct NotifySetting {
    /// A TOML file.
    pub file: &'static str,
    pub key: &'static str,
    /// The flag of `install-hooks` that chooses it.
    pub flag: &'static str,
}

pub struct McpWiring {
    /// The file that lists the person's servers, under the key `table`.
    pub file: fn() -> Option<PathBuf>,
    pub syntax: Syntax,
    pub table: &'static str,
    /// The program that has the commands `mcp add` and `mcp remove`.
    pub program: &'static str,
    /// The flags that make those commands apply to every project.
    pub scope: &'static [&'static str],
    /// What the person must approve, and the setting that does it.
    pub approval: &'static str,
    pub approval_setting: &'static str,
    /// The keys in a call's `_meta` that hold the id of the calling session, and of the call.
    pub session_key: Option<&'static str>,
    pub call_key: Option<&'static str>,
}

pub enum Syntax {
    Json,
    Toml,
}

impl HookWiring {
    pub fn id(&self) -> &'static str {
        self.agent.about().id
    }
}

/// The events of the hook protocol that Claude Code and Codex share. Old versions know all of these
/// names; one name that a version does not know makes it ignore the whole file.
pub(crate) const COMMON_EVENTS: &[HookEvent] = &[
    HookEvent { name: "SessionStart", timeout_seconds: 10, occasion: Occasion::Start },
    HookEvent { name: "UserPromptSubmit", timeout_seconds: 10, occasion: Occasion::Prompt },
    HookEvent { name: "Stop", timeout_seconds: 10, occasion: Occasion::Pause },
    HookEvent { name: "PreCompact", timeout_seconds: 10, occasion: Occasion::Pause },
    // Codex allows SessionEnd no more than 3 s.
    HookEvent { name: "SessionEnd", timeout_seconds: 3, occasion: Occasion::Pause },
];

/// The agents that take hooks, the default one first.
pub fn all() -> Vec<&'static HookWiring> {
    let wirings = || known_agents().iter().filter_map(|agent| agent.hook_wiring());
    let others = wirings().filter(|wiring| !wiring.is_default);
    wirings().filter(|wiring| wiring.is_default).chain(others).collect()
}
