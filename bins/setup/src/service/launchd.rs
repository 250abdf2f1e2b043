//! A launchd agent.

use std::path::{Path, PathBuf};
use std::time::Duration;

use base::error::Result;
use base::wait::wait_until;
use library::daemon::LAUNCHD_LABEL_VARIABLE;

use super::environment::Environment;
use super::{Manager, run};
use crate::place;

const ENTITIES: [(&str, &str); 3] = [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;")];
const UNLOAD_TIMEOUT: Duration = Duration::from_secs(3);

pub struct Launchd;

impl Manager for Launchd {
    fn folder(&self) -> Result<PathBuf> {
        Ok(place::owner_home()?.join("Library/LaunchAgents"))
    }

    fn extension(&self) -> &'static str {
        "plist"
    }

    fn describe(&self, name: &str, program: &str, environment: &Environment) -> String {
        let variable = |(name, value): &(String, String)| {
            format!("    <key>{name}</key><string>{}</string>\n", escape(value))
        };
        let variables: String = environment.iter().map(variable).collect();
        let program = escape(program);
        format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<!-- Written by 'daybook install-daemon'. -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{name}</string>
  <key>ProgramArguments</key><array><string>{program}</string></array>
  <key>EnvironmentVariables</key>
  <dict>
{variables}    <key>{LAUNCHD_LABEL_VARIABLE}</key><string>{name}</string>
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>30</integer>
  <key>ExitTimeOut</key><integer>20</integer>
  <key>ProcessType</key><string>Background</string>
</dict>
</plist>
"#
        )
    }

    fn program(&self, text: &str) -> Option<String> {
        self.variable(text, "ProgramArguments")
    }

    fn variable(&self, text: &str, name: &str) -> Option<String> {
        let (_, rest) = text.split_once(&format!("<key>{name}</key>"))?;
        let (value, _) = rest.split_once("<string>")?.1.split_once("</string>")?;
        let unescape = |text: String, (plain, entity): &(&str, &str)| text.replace(entity, plain);
        Some(ENTITIES.iter().rev().fold(value.to_owned(), unescape))
    }

    fn enable(&self, name: &str, file: &Path) -> Result<()> {
        self.start(name, file)
    }

    fn disable(&self, name: &str) -> Result<()> {
        self.stop(name)
    }

    /// `bootout` returns before the agent is unloaded, and `bootstrap` fails until it is.
    fn start(&self, _name: &str, file: &Path) -> Result<()> {
        let (file, mut result) = (place::settings_text(file)?, Ok(()));
        wait_until(UNLOAD_TIMEOUT, || {
            result = run("launchctl", &["bootstrap", &domain(), file]);
            result.is_ok() || place::on_path("launchctl").is_none()
        });
        result
    }

    fn stop(&self, name: &str) -> Result<()> {
        let target = format!("{}/{name}", domain());
        let is_loaded = || run("launchctl", &["print", &target]).is_ok();
        run("launchctl", &["bootout", &target])
            .or_else(|why| if is_loaded() { Err(why) } else { Ok(()) })
    }
}

fn domain() -> String {
    format!("gui/{}", rustix::process::getuid().as_raw())
}

fn escape(text: &str) -> String {
    ENTITIES.iter().fold(text.to_owned(), |text, (plain, entity)| text.replace(plain, entity))
}
