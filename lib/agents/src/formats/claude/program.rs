//! The `claude` program, which daybook starts as its model unless `model_command` names another.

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
