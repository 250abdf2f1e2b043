//! The variables that a daemon needs and a service manager would not give it.

use std::path::Path;

use agents::model_cli::{BASE_URL_VARIABLE, OVERRIDE_VARIABLE};
use base::error::Result;
use base::paths::env_path;
use library::home::Home;

use crate::place;

/// The variables besides HOME and the agents' homes that hold one path.
const OTHER_PATHS: [&str; 6] = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "DAYBOOK_LEDGER",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "DAYBOOK_EXEC_PATH",
];

/// Without the base URL, the daemon would bypass a gateway that `summarize` respects.
const VERBATIM: [&str; 5] = ["PATH", "DAYBOOK_PLUGINS", OVERRIDE_VARIABLE, BASE_URL_VARIABLE, "TZ"];

pub type Environment = Vec<(&'static str, String)>;

/// A variable is copied only if it is set: naming even an agent's default home can change where
/// the agent keeps its login.
pub fn capture(home: &Home) -> Result<Environment> {
    let mut agents = agents::known_agents().to_vec();
    // The order of earlier releases, so that an installed service file stays as it is.
    agents.sort_by_key(|agent| !agent.hook_wiring().is_some_and(|wiring| wiring.is_default));
    let agent_homes = agents.iter().filter_map(|agent| agent.home_variable());
    let mut variables = vec![("DAYBOOK_HOME", place::settings_text(home.root())?.to_owned())];
    for name in VERBATIM.into_iter().chain(["HOME"]).chain(agent_homes).chain(OTHER_PATHS) {
        let Some(mut value) = env_path(name) else { continue };
        let names_a_file = name == OVERRIDE_VARIABLE && value.parent() != Some(Path::new(""));
        if !VERBATIM.contains(&name) || names_a_file {
            value = std::path::absolute(value)?;
        }
        variables.push((name, place::settings_text(&value)?.to_owned()));
    }
    Ok(variables)
}
