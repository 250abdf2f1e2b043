//! The `claude` program, which daybook starts as its model unless `model_command` names another.

use std::path::PathBuf;

use base::text;
use serde_json::Value;

use super::Claude;
use crate::Agent;

pub const NAME: &str = "claude";
pub const PRODUCT: &str = "Claude Code";
/// Names the only program that may be started as the model, and as the agent by `resume`.
pub const OVERRIDE_VARIABLE: &str = "DAYBOOK_CLAUDE";
/// Set inside a session, as for a hook. Some versions refuse to start while it is set.
pub const INSIDE_SESSION_VARIABLE: &str = "CLAUDECODE";
pub const INSTALL_COMMAND: &str = "npm install -g @anthropic-ai/claude-code";
/// The first version with every flag that `summarize` passes.
pub const OLDEST_VERSION: [u32; 3] = [2, 1, 205];
pub const BASE_URL_VARIABLE: &str = "ANTHROPIC_BASE_URL";
pub const API_KEY_VARIABLES: [&str; 2] = ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"];
/// Where installers put the program. These are searched after PATH, which is short under cron.
pub const FOLDERS_UNDER_HOME: [&str; 6] =
    [".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin", "bin"];
pub const SYSTEM_FOLDERS: [&str; 3] = ["/opt/homebrew/bin", "/usr/local/bin", "/usr/bin"];

/// The variables that choose a provider or the way to it. A final `*` stands for any ending. None
/// is a secret by its nature, though a URL may hold a password.
pub const ROUTING_VARIABLES: &[&str] = &[
    "CLAUDE_CODE_USE_*",
    "CLAUDE_CODE_SKIP_*",
    "CLAUDE_CODE_PROXY_RESOLVES_HOSTS",
    "CLAUDE_CODE_CERT_STORE",
    "ANTHROPIC_*",
    "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE",
    "AWS_REGION",
    "AWS_DEFAULT_REGION",
    "AWS_ROLE_*",
    "AWS_ENDPOINT_URL*",
    "AWS_USE_*",
    "CLOUD_ML_REGION",
    "VERTEX_REGION_*",
    "GOOGLE_CLOUD_*",
    "GCLOUD_PROJECT",
    "AZURE_CLIENT_ID",
    "AZURE_TENANT_ID",
];
/// More of them, each of which names a file or a folder.
pub const ROUTING_PATH_VARIABLES: &[&str] = &[
    "CLAUDE_CODE_CLIENT_CERT",
    "CLAUDE_CODE_CLIENT_KEY",
    "AWS_CONFIG_FILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CA_BUNDLE",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_CONFIG",
    "AZURE_CONFIG_DIR",
];
/// The secrets that the program needs to reach its provider, besides `API_KEY_VARIABLES`. One with
/// a second name is used only while that variable is set.
pub const SECRET_VARIABLES: &[(&str, Option<&str>)] = &[
    ("ANTHROPIC_CUSTOM_HEADERS", None),
    ("CLAUDE_CODE_OAUTH_TOKEN", None),
    ("CLAUDE_CODE_CLIENT_KEY_PASSPHRASE", None),
    ("AWS_BEARER_TOKEN_BEDROCK", None),
    ("AWS_ACCESS_KEY_ID", Some("CLAUDE_CODE_USE_BEDROCK")),
    ("AWS_SECRET_ACCESS_KEY", Some("CLAUDE_CODE_USE_BEDROCK")),
    ("AWS_SESSION_TOKEN", Some("CLAUDE_CODE_USE_BEDROCK")),
    ("AZURE_CLIENT_SECRET", Some("CLAUDE_CODE_USE_FOUNDRY")),
];

/// The user's settings.json. The program applies it even in safe mode.
#[derive(Debug, Default)]
pub struct Settings {
    pub path: PathBuf,
    value: Value,
}

impl Settings {
    /// A file that is missing or is not JSON sets nothing, for the program as well.
    pub fn load() -> Self {
        let Some(home) = Claude.home() else { return Self::default() };
        let path = home.join("settings.json");
        let text = text::decode(&std::fs::read(&path).unwrap_or_default());
        Self { path, value: serde_json::from_str(&text).unwrap_or_default() }
    }

    /// Whether its `env` table gives the program this variable.
    pub fn sets_variable(&self, name: &str) -> bool {
        is_set(&self.value["env"][name])
    }

    /// The name of a setting that sends calls to another account or server than the login's.
    pub fn api_setting(&self) -> Option<&'static str> {
        let mut variables = API_KEY_VARIABLES.into_iter().chain([BASE_URL_VARIABLE]);
        let helper = if is_set(&self.value["apiKeyHelper"]) { Some("apiKeyHelper") } else { None };
        variables.find(|name| self.sets_variable(name)).or(helper)
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value != ""
}
