//! Agents' stores that no adapter reads. They are named, so that nobody takes them for archived.

use std::fmt;
use std::path::PathBuf;

use base::paths::{env_path, user_home};

use crate::reading::folders::{self, config_home, data_home, entries};

/// The editors that run VS Code's extensions, by the names of their folders.
const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];
const EXTENSIONS: [(&str, &str); 3] = [
    ("Cline's extension", "saoudrizwan.claude-dev"),
    ("Roo Code", "rooveterinaryinc.roo-cline"),
    ("Kilo's older extension", "kilocode.kilo-code"),
];

pub struct UnreadStore {
    agent: &'static str,
    path: PathBuf,
}

impl fmt::Display for UnreadStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: no adapter reads this store of {}", self.path.display(), self.agent)
    }
}

/// Those that are on this machine, and not empty.
pub fn unread_stores() -> Vec<UnreadStore> {
    let (home, config, data) = (user_home(), config_home(), data_home());
    let under = |base: &Option<PathBuf>, path: &str| base.as_ref().map(|base| base.join(path));
    let mut places = vec![
        ("Amp", under(&data, "amp/threads")),
        ("Continue", under(&home, ".continue/sessions")),
        ("Cursor's CLI", under(&folders::home("CURSOR_CONFIG_DIR", ".cursor"), "chats")),
        ("Cursor's CLI", under(&env_path("XDG_CONFIG_HOME").or(config.clone()), "cursor/chats")),
        ("Factory Droid", under(&home, ".factory/sessions")),
        ("Goose", under(&data, "goose/sessions")),
        ("Kimi CLI", under(&home, ".kimi/sessions")),
        ("OpenClaw", under(&folders::home("OPENCLAW_STATE_DIR", ".openclaw"), "agents")),
        ("Zed", under(&data, "zed/threads")),
        ("Zed", under(&config, "Zed/threads")),
    ];
    // OpenCode copies these files into its database, and leaves them.
    if under(&data, "opencode/opencode.db").is_none_or(|database| !database.exists()) {
        places.push(("OpenCode's older versions", under(&data, "opencode/storage/session")));
    }
    let in_gemini = under(&home, ".gemini").into_iter().flat_map(|gemini| entries(&gemini));
    for folder in in_gemini.filter(|folder| folders::name(folder).starts_with("antigravity")) {
        places.push(("Antigravity", Some(folder.join("brain"))));
    }
    for editor in EDITORS {
        for (agent, extension) in EXTENSIONS {
            let tasks = format!("{editor}/User/globalStorage/{extension}/tasks");
            places.push((agent, under(&config, &tasks)));
        }
    }
    let present = |(agent, path): (_, Option<PathBuf>)| {
        Some(UnreadStore { agent, path: path.filter(|path| entries(path).next().is_some())? })
    };
    places.into_iter().filter_map(present).collect()
}
