//! `install-hooks` and `uninstall-hooks`.

pub mod command;
pub mod notify;
pub mod settings;
pub mod skill;
pub mod wiring;

use std::path::{Path, PathBuf};

use base::error::{Error, ErrorExt, Result};
use cli::Args;
use library::home::Home;
use records::setup::Outcome;

use crate::json_text::JsonText;
use crate::place;
use crate::report::{self, Report};
use notify::Notify;
use wiring::Wiring;

#[derive(Debug, Clone, Copy)]
pub struct Agent {
    pub id: &'static str,
    pub name: &'static str,
    hooks_file: &'static str,
}

pub const CLAUDE: Agent = Agent { id: "claude", name: "Claude Code", hooks_file: "settings.json" };
pub const CODEX: Agent = Agent { id: "codex", name: "Codex", hooks_file: "hooks.json" };

impl Agent {
    pub fn hooks_file(self) -> Result<PathBuf> {
        Ok(place::agent_home(self.id)?.join(self.hooks_file))
    }

    pub fn is_present(self) -> bool {
        place::agent_home(self.id).is_ok_and(|it| it.is_dir()) || place::on_path(self.id).is_some()
    }
}

pub fn codex_config() -> Result<PathBuf> {
    Ok(place::agent_home(CODEX.id)?.join("config.toml"))
}

pub fn install(mut args: Args) -> Result<u8> {
    let (mut report, mut use_notify) = (Report::default(), false);
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--dry-run" => report.dry_run = true,
            "--codex-notify" => use_notify = true,
            _ => return Err(args.unknown()),
        }
    }
    let settings = named_settings(&args)?.map_or_else(|| CLAUDE.hooks_file(), Ok)?;
    let home = args.home()?;
    let mut editor = Editor { wiring: Wiring::load(&home), home: &home, report: &mut report };
    let mut results = vec![editor.wire_claude(&settings)];
    if use_notify || CODEX.is_present() {
        results.push(editor.wire_codex(use_notify));
    }
    let is_any_wired = results.iter().any(Result::is_ok);
    editor.finish(results)?;
    Ok(if is_any_wired { cli::SUCCESS } else { cli::TROUBLE })
}

pub fn uninstall(mut args: Args) -> Result<u8> {
    let mut report = Report::default();
    while let Some(flag) = args.next_flag()? {
        match flag.as_str() {
            "--dry-run" => report.dry_run = true,
            _ => return Err(args.unknown()),
        }
    }
    if !remove(&args.home()?, named_settings(&args)?, &mut report)? {
        report.note("No hooks of daybook's were removed.");
    }
    Ok(cli::SUCCESS)
}

/// Unwires every settings file, or the one that is named. Codex and the skills go with the last.
/// It returns whether there was a hook to remove.
pub fn remove(home: &Home, named: Option<PathBuf>, report: &mut Report) -> Result<bool> {
    let mut editor = Editor { wiring: Wiring::load(home), home, report };
    let mut files = editor.wiring.settings.clone();
    files.insert(CLAUDE.hooks_file()?);
    let is_named = named.is_some();
    let files = named.map_or(files, |file| [file].into());
    let mut results: Vec<_> = files.iter().map(|file| editor.unwire(CLAUDE, file)).collect();
    let is_last = !is_named || editor.wiring.settings.is_empty();
    if is_last {
        results.extend([editor.unwire(CODEX, &CODEX.hooks_file()?), editor.unwire_notify()]);
    }
    let found_any = results.iter().any(|result| matches!(result, Ok(true)));
    if is_last {
        results.extend([CLAUDE, CODEX].map(|it| skill::remove(it, editor.report).map(|()| false)));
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
    wiring: Wiring,
    report: &'a mut Report,
}

impl Editor<'_> {
    fn wire_claude(&mut self, settings: &Path) -> Result<()> {
        if self.wire(CLAUDE, settings)? && !self.report.dry_run {
            self.report.note("Restart Claude Code for the hooks to take effect.");
        }
        self.wiring.settings.insert(settings.to_owned());
        skill::install(CLAUDE, self.home, self.report)
    }

    /// Once chosen, `notify` stays: going back to hooks would need an approval that may never come.
    fn wire_codex(&mut self, use_notify: bool) -> Result<()> {
        let (config, hooks) = (codex_config()?, CODEX.hooks_file()?);
        let text = report::read(&config).ok().flatten().unwrap_or_default();
        let notify = Notify::parse(&text).ok();
        if use_notify && notify.as_ref().is_some_and(Notify::is_taken) {
            return Err(Error::new(format!(
                "{}: notify already runs another program, so it was left alone; \
                 run 'daybook install-hooks' without --codex-notify",
                config.display()
            )));
        }
        let had_notify = notify.is_some_and(|notify| notify.call().is_some());
        if use_notify || had_notify {
            let words = command::words(CODEX.id, self.home)?;
            let changed = self.edit(&config, |text| Ok(Notify::parse(text)?.wired(&words)))?;
            self.report.step("Codex notify", outcome(changed, had_notify), &config);
            self.unwire(CODEX, &hooks)?;
        } else if self.wire(CODEX, &hooks)? {
            self.report.note(
                "Codex skips new hooks without a word until you approve them: \
                 start codex and type /hooks.",
            );
        }
        skill::install(CODEX, self.home, self.report)
    }

    /// Whether the file changed.
    fn wire(&mut self, agent: Agent, path: &Path) -> Result<bool> {
        let (words, mut had_hooks) = (command::words(agent.id, self.home)?, false);
        let changed = self.edit(path, |text| {
            let mut document = JsonText::parse(Some(text))?;
            had_hooks = !settings::entries(&document)?.is_empty();
            settings::wire(&mut document, &words)?;
            Ok(document.text().to_owned())
        })?;
        self.report.step(&format!("{} hooks", agent.name), outcome(changed, had_hooks), path);
        Ok(changed)
    }

    fn unwire(&mut self, agent: Agent, path: &Path) -> Result<bool> {
        let mut has_custom = false;
        let changed = self.edit(path, |text| {
            if !text.contains("hook-log") {
                return Ok(text.to_owned());
            }
            let mut document = JsonText::parse(Some(text))?;
            settings::unwire(&mut document)?;
            has_custom = !settings::entries(&document)?.is_empty();
            Ok(document.text().to_owned())
        })?;
        if changed {
            self.report.step(&format!("{} hooks", agent.name), Outcome::Removed, path);
        }
        if has_custom {
            let path = path.display();
            self.report.note(format!("A command of your own in {path} still calls hook-log."));
        }
        self.wiring.settings.remove(path);
        Ok(changed)
    }

    fn unwire_notify(&mut self) -> Result<bool> {
        let config = codex_config()?;
        let changed = self.edit(&config, |text| match text.contains("hook-log") {
            true => Ok(Notify::parse(text)?.unwired()),
            false => Ok(text.to_owned()),
        })?;
        if changed {
            self.report.step("Codex notify", Outcome::Removed, &config);
        }
        Ok(changed)
    }

    /// Rewrites a file if `change` changes it. One that daybook created goes when it is empty again.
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
            self.wiring.created.insert(path.to_owned());
        }
        if matches!(new.trim(), "" | "{}") && self.wiring.created.remove(path) && !path.is_symlink()
        {
            self.report.remove_file(path)?;
        } else {
            self.report.write(path, &new)?;
        }
        Ok(true)
    }

    /// Trouble with one file does not stop the others.
    fn finish<T>(self, results: Vec<Result<T>>) -> Result<()> {
        results.into_iter().filter_map(Result::err).for_each(cli::fail);
        if self.report.dry_run { Ok(()) } else { self.wiring.save(self.home) }
    }
}

fn outcome(changed: bool, was_wired: bool) -> Outcome {
    match (changed, was_wired) {
        (false, _) => Outcome::Unchanged,
        (true, false) => Outcome::Added,
        (true, true) => Outcome::Updated,
    }
}
