//! The variables that a daemon needs and a service manager would not give it.

use std::path::Path;

use base::error::Result;
use base::paths::env_path;
use library::home::Home;

use crate::place;

/// Copied only when set: naming even an agent's default home can change where it keeps its login.
const PATHS: [&str; 13] = [
    "HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "DSH_HOME",
    "GEMINI_CLI_HOME",
    "COPILOT_HOME",
    "PI_CODING_AGENT_DIR",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "DAYBOOK_LEDGER",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "DAYBOOK_EXEC_PATH",
];

/// Without the base URL, the daemon would go round a gateway that `summarize` takes care to respect.
const WORDS: [&str; 5] = ["PATH", "DAYBOOK_PLUGINS", "DAYBOOK_CLAUDE", "ANTHROPIC_BASE_URL", "TZ"];

pub type Environment = Vec<(&'static str, String)>;

pub fn capture(home: &Home) -> Result<Environment> {
    let mut variables = vec![("DAYBOOK_HOME", place::text(home.root())?.to_owned())];
    for name in WORDS.into_iter().chain(PATHS) {
        let Some(mut value) = env_path(name) else { continue };
        let names_a_file = name == "DAYBOOK_CLAUDE" && value.parent() != Some(Path::new(""));
        if PATHS.contains(&name) || names_a_file {
            value = std::path::absolute(value)?;
        }
        variables.push((name, place::text(&value)?.to_owned()));
    }
    Ok(variables)
}
