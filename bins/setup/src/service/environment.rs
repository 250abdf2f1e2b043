//! The variables that a daemon needs and a service manager would not give it.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::Path;

use agents::model_cli::{
    self, API_KEY_VARIABLES, BASE_URL_VARIABLE, OVERRIDE_VARIABLE, ROUTING_PATH_VARIABLES,
    ROUTING_VARIABLES, SECRET_VARIABLES, Settings,
};
use base::error::{Error, Result};
use base::paths::env_path;
use library::home::Home;
use redact::Redactor;

use crate::place;

/// The variables besides HOME and the agents' homes that hold one path.
const OTHER_PATHS: [&str; 7] = [
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "DAYBOOK_LEDGER",
    "NODE_EXTRA_CA_CERTS",
    "SSL_CERT_FILE",
    "DAYBOOK_EXEC_PATH",
    "SSL_CERT_DIR",
];

/// Without the base URL, the daemon would bypass a gateway that `summarize` respects.
const VERBATIM: [&str; 5] = ["PATH", "DAYBOOK_PLUGINS", OVERRIDE_VARIABLE, BASE_URL_VARIABLE, "TZ"];

/// These are read in lower case too.
const PROXY_VARIABLES: [&str; 4] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"];
/// A variable whose name ends in one of these holds a secret.
const SECRET_ENDINGS: [&str; 5] = ["_KEY", "_TOKEN", "_SECRET", "_PASSWORD", "_HEADERS"];

pub type Environment = Vec<(String, String)>;

/// A variable is copied only if it is set: naming even an agent's default home can change where
/// the agent keeps its login.
pub fn capture(home: &Home) -> Result<Environment> {
    let mut agents = agents::known_agents().to_vec();
    // The order of earlier releases, so that an installed service file stays as it is.
    agents.sort_by_key(|agent| !agent.hook_wiring().is_some_and(|wiring| wiring.is_default));
    let agent_homes = agents.iter().filter_map(|agent| agent.home_variable());
    let mut variables =
        vec![("DAYBOOK_HOME".to_owned(), place::settings_text(home.root())?.to_owned())];
    let paths = OTHER_PATHS.iter().chain(ROUTING_PATH_VARIABLES).copied();
    for name in VERBATIM.into_iter().chain(["HOME"]).chain(agent_homes).chain(paths) {
        let Some(mut value) = env_path(name) else { continue };
        let names_a_file = name == OVERRIDE_VARIABLE && value.parent() != Some(Path::new(""));
        if !VERBATIM.contains(&name) || names_a_file {
            value = std::path::absolute(value)?;
        }
        variables.push((name.to_owned(), place::settings_text(&value)?.to_owned()));
    }
    for &name in agents.iter().flat_map(|agent| agent.other_variables()) {
        // Each agent has its own rule for a `~` or a relative path.
        let Some(value) = env_path(name) else { continue };
        variables.push((name.to_owned(), place::settings_text(&value)?.to_owned()));
    }
    for (name, value) in routing() {
        if name != BASE_URL_VARIABLE && !is_secret(&name, &value) {
            place::settings_text(Path::new(&value))?;
            variables.push((name, value));
        }
    }
    variables.retain(|(name, value)| name != BASE_URL_VARIABLE || !is_secret(name, value));
    Ok(variables)
}

/// Fails if the model is reached by means of a secret that only this environment has. A service's
/// file is no place for it, and without it the daemon could go round a proxy or a gateway.
pub fn refuse_secrets() -> Result<()> {
    let settings = Settings::load();
    let is_set = |name: &str| env_path(name).is_some() || settings.sets_variable(name);
    let is_in_use = |(name, provider): &&(&str, Option<&str>)| {
        env_path(name).is_some() && provider.is_none_or(is_set)
    };
    let mut names: BTreeSet<String> =
        SECRET_VARIABLES.iter().filter(is_in_use).map(|(name, _)| (*name).to_owned()).collect();
    for (name, value) in routing() {
        // `keep_api_env` governs the API key.
        if is_secret(&name, &value) && !API_KEY_VARIABLES.contains(&name.as_str()) {
            names.insert(name);
        }
    }
    names.retain(|name| !settings.sets_variable(name));
    if names.is_empty() {
        return Ok(());
    }
    Err(Error::new(format!(
        "nothing was installed: the service would lack {}, since a secret is not copied into its \
         file, and {} could then go round your proxy or provider. Put that under \"env\" in {}, or \
         run 'daybook install-daemon --no-service', whose daemon inherits your environment",
        Vec::from_iter(names).join(", "),
        model_cli::NAME,
        settings.path.display()
    )))
}

/// Whether a variable chooses a proxy or a provider.
pub fn is_routing(name: &str) -> bool {
    let matches = |pattern: &&str| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == *pattern,
    };
    let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    PROXY_VARIABLES.iter().any(|proxy| proxy.eq_ignore_ascii_case(name))
        || (is_plain && ROUTING_VARIABLES.iter().any(matches))
}

/// The routing variables that are set, by name.
fn routing() -> BTreeMap<String, String> {
    let text = |(name, value): (OsString, OsString)| {
        Some((name.into_string().ok()?, value.to_string_lossy().into_owned()))
    };
    let variables = std::env::vars_os().filter_map(text);
    variables.filter(|(name, value)| is_routing(name) && !value.is_empty()).collect()
}

fn is_secret(name: &str, value: &str) -> bool {
    // A proxy's address need not have a scheme, and its user name alone may be a token.
    let is_address = name.contains("_URL") || name.to_ascii_uppercase().ends_with("_PROXY");
    SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (is_address && value.contains('@'))
        || Redactor::default().text(value) != value
}
