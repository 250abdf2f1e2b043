//! `install-hooks` and `uninstall-hooks`.

pub mod command;
pub mod installed;
pub mod notify;
pub mod settings;
pub mod skill;

use std::path::{Path, PathBuf};

use agents::wiring::{self, HookWiring, NotifySetting};
use base::error::{Error, ErrorExt, Result};
use cli::Args;
use cli::programs::setup::{CODEX_NOTIFY, DRY_RUN};
use library::home::Home;
use records::setup::Outcome;

use crate::json_text::JsonText;
use crate::place;
use crate::report::{self, Report};
use installed::Installed;
use notify::Notify;

pub fn hooks_file(agent: &HookWiring) -> Result<PathBuf> {
    place::agent_file(agent.agent, agent.hooks_file)
}

pub fn is_installed(agent: &HookWiring) -> bool {
    place::agent_file(agent.agent, "").is_ok_and(|home| home.is_dir())
        || place::on_path(agent.id()).is_some()
}

pub fn install(args: &Args) -> Result<u8> {
    let (mut report, use_notify) = (Report::new(args.has(DRY_RUN)), args.has(CODEX_NOTIFY));
    let (named_file, home) = (named_settings(args)?, args.home()?);
    let mut editor = Editor { installed: Installed::load(&home), home: &home, report: &mut report };
    let mut results = Vec::new();
    for agent in wiring::all() {
        if agent.is_default || is_installed(agent) || (use_notify && agent.notify.is_some()) {
            let file = match &named_file {
                Some(file) if agent.is_default => file.clone(),
                _ => hooks_file(agent)?,
            };
            results.push(editor.wire(agent, &file, use_notify));
        }
    }
    let is_any_wired = results.iter().any(Result::is_ok);
    editor.finish(results)?;
    if !report.dry_run {
        library::last_config::remember(&home);
    }
    Ok(if is_any_wired { cli::SUCCESS } else { cli::TROUBLE })
}

pub fn uninstall(args: &Args) -> Result<u8> {
    let mut report = Report::new(args.has(DRY_RUN));
    if !remove(&args.home()?, named_settings(args)?, &mut report)? {
        report.note("No hooks of daybook's were removed.");
    }
    Ok(cli::SUCCESS)
}

/// Unwires every settings file of the default agent, or the one that is named. The other agents and
/// the skills are unwired with the last such file. Returns whether there was a hook to remove.
pub fn remove(home: &Home, named: Option<PathBuf>, report: &mut Report) -> Result<bool> {
    let mut editor = Editor { installed: Installed::load(home), home, report };
    let (mut results, mut is_last) = (Vec::new(), named.is_none());
    for agent in wiring::all() {
        if agent.is_default {
            let mut files = editor.installed.settings.clone();
            files.insert(hooks_file(agent)?);
            let files = named.clone().map_or(files, |file| [file].into());
            results.extend(files.iter().map(|file| editor.unwire_hooks(agent, file)));
            is_last |= editor.installed.settings.is_empty();
        } else if is_last {
            results.push(editor.unwire_hooks(agent, &hooks_file(agent)?));
        }
        if is_last && let Some(setting) = &agent.notify {
            results.push(editor.unwire_notify(agent, setting));
        }
    }
    let found_any = results.iter().any(|result| matches!(result, Ok(true)));
    if is_last {
        for agent in wiring::all() {
            results.push(skill::remove(agent, editor.report).map(|()| false));
        }
    }
    editor.finish(results)?;
    Ok(found_any)
}

fn named_settings(args: &Args) -> Result<Option<PathBuf>> {
    match args.operands.as_slice() {
        [] => Ok(None),
        [path] => Ok(Some(std::path::absolute(path)?)),
        _ => Err(Error::usage("name one settings file")),
    }
}

struct Editor<'a> {
    home: &'a Home,
    installed: Installed,
    report: &'a mut Report,
}

impl Editor<'_> {
    fn wire(&mut self, agent: &HookWiring, file: &Path, use_notify: bool) -> Result<()> {
        if let Some(setting) = &agent.notify
            && self.wire_notify(agent, setting, use_notify)?
        {
            self.unwire_hooks(agent, file)?;
        } else if self.wire_hooks(agent, file)? {
            let (id, name) = (agent.id(), agent.name);
            if let Some(command) = agent.approval_command {
                self.report.note(format!("{name} silently skips new hooks until you approve them: start {id} and type {command}."));
            } else if !self.report.dry_run {
                self.report.note(format!("Restart {name} for the hooks to take effect."));
            }
        }
        if agent.is_default {
            self.installed.settings.insert(file.to_owned());
        }
        skill::install(agent, self.home, self.report)
    }

    /// Returns whether the agent uses `notify` in place of hooks. Once chosen, `notify` stays: going
    /// back to hooks would need an approval that the owner may never give.
    fn wire_notify(
        &mut self,
        agent: &HookWiring,
        setting: &NotifySetting,
        is_requested: bool,
    ) -> Result<bool> {
        let (config, key) = (place::agent_file(agent.agent, setting.file)?, setting.key);
        let text = report::read(&config).ok().flatten().unwrap_or_default();
        let notify = Notify::parse(&text, key).ok();
        if is_requested && notify.as_ref().is_some_and(Notify::runs_another_program) {
            return Err(Error::new(format!(
                "{}: {key} already runs another program, so it was left alone; \
                 run 'daybook install-hooks' without {}",
                config.display(),
                setting.flag
            )));
        }
        let was_wired = notify.is_some_and(|notify| notify.call().is_some());
        if !is_requested && !was_wired {
            return Ok(false);
        }
        let words = command::words(agent.id(), self.home)?;
        let changed = self.edit(&config, |text| Ok(Notify::parse(text, key)?.wired(&words)))?;
        self.report.step(&format!("{} {key}", agent.name), outcome(changed, was_wired), &config);
        Ok(true)
    }

    /// Returns whether the file changed.
    fn wire_hooks(&mut self, agent: &HookWiring, path: &Path) -> Result<bool> {
        let (words, mut had_hooks) = (command::words(agent.id(), self.home)?, false);
        let changed = self.edit(path, |text| {
            let mut document = JsonText::parse(Some(text))?;
            had_hooks = !settings::wired_hooks(&document)?.is_empty();
            settings::wire(&mut document, agent, &words)?;
            Ok(document.text().to_owned())
        })?;
        self.report.step(&format!("{} hooks", agent.name), outcome(changed, had_hooks), path);
        Ok(changed)
    }

    fn unwire_hooks(&mut self, agent: &HookWiring, path: &Path) -> Result<bool> {
        let mut has_custom = false;
        let changed = self.edit(path, |text| {
            if !text.contains("hook-log") {
                return Ok(text.to_owned());
            }
            let mut document = JsonText::parse(Some(text))?;
            settings::unwire(&mut document, agent)?;
            has_custom = !settings::wired_hooks(&document)?.is_empty();
            Ok(document.text().to_owned())
        })?;
        if changed {
            self.report.step(&format!("{} hooks", agent.name), Outcome::Removed, path);
        }
        if has_custom {
            let path = path.display();
            self.report.note(format!("A command of your own in {path} still calls hook-log."));
        }
        self.installed.settings.remove(path);
        Ok(changed)
    }

    fn unwire_notify(&mut self, agent: &HookWiring, setting: &NotifySetting) -> Result<bool> {
        let config = place::agent_file(agent.agent, setting.file)?;
        let changed = self.edit(&config, |text| {
            if !text.contains("hook-log") {
                return Ok(text.to_owned());
            }
            Ok(Notify::parse(text, setting.key)?.unwired())
        })?;
        if changed {
            self.report.step(&format!("{} {}", agent.name, setting.key), Outcome::Removed, &config);
        }
        Ok(changed)
    }

    /// Rewrites a file if `change` changes it. A file that daybook created is removed once it is empty.
    fn edit(&mut self, path: &Path, change: impl FnOnce(&str) -> Result<String>) -> Result<bool> {
        let old = report::read(path)?.unwrap_or_default();
        let new = change(&old).map_err(|why| {
            Error::new(format!(
                "{}: {why}; it was left alone: correct it and try again",
                path.display()
            ))
        })?;
        if new == old {
            return Ok(false);
        }
        if path.symlink_metadata().is_err() {
            self.installed.created.insert(path.to_owned());
        }
        if matches!(new.trim(), "" | "{}")
            && self.installed.created.remove(path)
            && !path.is_symlink()
        {
            self.report.remove_file(path)?;
        } else {
            self.report.write(path, &new)?;
        }
        Ok(true)
    }

    /// Reports the errors only now, so that one bad file does not stop the others.
    fn finish<T>(self, results: Vec<Result<T>>) -> Result<()> {
        results.into_iter().filter_map(Result::err).for_each(cli::fail);
        if self.report.dry_run { Ok(()) } else { self.installed.save(self.home) }
    }
}

fn outcome(changed: bool, was_wired: bool) -> Outcome {
    match (changed, was_wired) {
        (false, _) => Outcome::Unchanged,
        (true, false) => Outcome::Added,
        (true, true) => Outcome::Updated,
    }
}
