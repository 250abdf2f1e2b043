//! A systemd user unit.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::paths::env_path;

use super::environment::Environment;
use super::{Manager, run};
use crate::place;

pub struct Systemd;

impl Manager for Systemd {
    fn folder(&self) -> Result<PathBuf> {
        let config = env_path("XDG_CONFIG_HOME").filter(|folder| folder.is_absolute());
        let config =
            config.map_or_else(|| place::owner_home().map(|home| home.join(".config")), Ok)?;
        Ok(config.join("systemd/user"))
    }

    fn extension(&self) -> &'static str {
        "service"
    }

    fn describe(&self, _name: &str, program: &str, environment: &Environment) -> String {
        // systemd refuses these characters in a program's path, but not in an argument.
        let start = if program.contains(['"', '\'', '\\', '$', '*', '?', '[']) {
            format!("/bin/sh -c 'exec \"$$0\"' {}", quote(program).replace('$', "$$"))
        } else {
            quote(program)
        };
        let variable = |(name, value): &(String, String)| {
            format!("Environment={}\n", quote(&format!("{name}={value}")))
        };
        let variables: String = environment.iter().map(variable).collect();
        format!(
            "\
# Written by 'daybook install-daemon'.
[Unit]
Description=daybook: summarize coding-agent sessions once they are quiet

[Service]
ExecStart={start}
{variables}Restart=on-failure
RestartSec=30
# 1 means that the library has a daemon already.
RestartPreventExitStatus=1
KillMode=mixed
TimeoutStopSec=20
Nice=10

[Install]
WantedBy=default.target
"
        )
    }

    fn program(&self, text: &str) -> Option<String> {
        let line = text.lines().find_map(|line| line.strip_prefix("ExecStart="))?;
        Some(unquote(line)?.replace("$$", "$"))
    }

    fn variable(&self, text: &str, name: &str) -> Option<String> {
        let mut settings =
            text.lines().filter_map(|line| unquote(line.strip_prefix("Environment=")?));
        settings.find_map(|setting| Some(setting.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    }

    fn enable(&self, name: &str, file: &Path) -> Result<()> {
        self.reload()?;
        systemctl("enable", name)?;
        self.start(name, file)
    }

    fn disable(&self, name: &str) -> Result<()> {
        let result = self.stop(name).and(systemctl("disable", name));
        // A manager that cannot be reached would leave its link pointing at nothing.
        let _ = std::fs::remove_file(
            self.folder()?.join(format!("default.target.wants/{name}.service")),
        );
        result
    }

    fn start(&self, name: &str, _file: &Path) -> Result<()> {
        systemctl("start", name)
    }

    fn stop(&self, name: &str) -> Result<()> {
        systemctl("stop", name)
    }

    fn reload(&self) -> Result<()> {
        run("systemctl", &["--user", "daemon-reload"])
    }

    fn logout_advice(&self) -> Option<&'static str> {
        Some("loginctl enable-linger \"$USER\"")
    }
}

fn systemctl(verb: &str, name: &str) -> Result<()> {
    run("systemctl", &["--user", verb, &format!("{name}.service")])
}

fn quote(word: &str) -> String {
    format!("\"{}\"", word.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
}

/// The last word of a setting.
fn unquote(setting: &str) -> Option<String> {
    Some(shlex::split(setting)?.pop()?.replace("%%", "%"))
}
