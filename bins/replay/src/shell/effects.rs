//! Interprets the commands that create, move and remove files.

use super::Shell;
use super::expand::{self, Arg};
use super::outcome::Certainty;
use crate::files::StepResult;
use crate::files::journal::Happening;
use crate::files::tree::{FileState, Reason};
use crate::paths::{self, base_name, join};

/// Removing every known file counts as a wipe once there are this many.
const MIN_FILES_IN_A_WIPE: usize = 3;

/// Splits arguments into flag letters and operands. `--parents` gives `=`, and most other long
/// flags give `-`.
pub fn split_flags(args: &[Arg]) -> (String, Vec<Arg>) {
    let (mut letters, mut operands, mut args) = (String::new(), Vec::new(), args.iter());
    while let Some(arg) = args.next() {
        match arg.text.as_deref().and_then(|text| text.strip_prefix('-')) {
            Some("-") => operands.extend(args.by_ref().cloned()),
            Some("-recursive") => letters.push('r'),
            Some("-force") => letters.push('f'),
            Some("-parents") => letters.push('='),
            Some("-verbose") => {}
            Some(long) if long.starts_with('-') => letters.push('-'),
            Some(short) if !short.is_empty() => letters.push_str(short),
            _ => operands.push(arg.clone()),
        }
    }
    (letters, operands)
}

impl Shell<'_, '_> {
    /// A reason to doubt the current command's effects, unless it surely took effect.
    pub(super) fn certainty_doubt(&self) -> Option<Reason> {
        (self.certainty < Certainty::Surely)
            .then(|| self.reason("may or may not have taken effect"))
    }

    /// Whether to apply the current command. If it may have run but is not applied, `paths` are
    /// marked as uncertain.
    pub(super) fn should_apply(&mut self, paths: &[String]) -> bool {
        let is_inside = paths.iter().any(|path| !path.starts_with('/'));
        if self.certainty == Certainty::Maybe
            && let Some(reason) = self.certainty_doubt()
        {
            for path in paths {
                self.tree.mark_uncertain(path, &reason);
            }
            if is_inside {
                self.effects.unknown.push(self.current.clone());
            }
        }
        let applies = self.certainty >= Certainty::Probably;
        self.effects.has_effect |= applies && is_inside;
        applies
    }

    /// A command that failed on one of several files may have succeeded on the others.
    pub(super) fn allow_partial_success(&mut self, paths: &[String]) {
        if self.certainty == Certainty::No && paths.len() > 1 {
            self.certainty = Certainty::Maybe;
        }
    }

    pub(super) fn file_command(&mut self, name: &str, args: &[Arg]) -> StepResult<()> {
        if name == "chmod" {
            self.chmod(args);
            return Ok(());
        }
        let (flags, operands) = split_flags(args);
        let allowed = match name {
            "rm" | "unlink" => "dfrRv",
            "mv" => "fv",
            "cp" => "afprRv",
            _ => "pv=",
        };
        let is_plain = flags.chars().all(|flag| allowed.contains(flag));
        let paths = if is_plain { self.tree_paths(&operands) } else { None };
        match (name, paths) {
            ("rm", _)
                if flags.contains(['r', 'R'])
                    && operands.iter().any(|operand| self.is_whole_project(operand)) =>
            {
                self.wipe()
            }
            ("mkdir", Some(paths)) if self.certainty >= Certainty::Probably => {
                self.should_apply(&paths);
                let folders = paths.into_iter().filter(|path| !self.tree.exists(path));
                self.tree.folders.extend(folders.collect::<Vec<_>>());
            }
            ("rmdir", Some(paths)) if self.certainty >= Certainty::Probably => {
                self.tree.folders.retain(|folder| !paths.contains(folder));
            }
            ("mkdir" | "rmdir", _) | ("touch", None) => {}
            ("touch", Some(paths)) => self.touch(&paths)?,
            ("rm" | "unlink", Some(paths)) => self.remove(&paths, flags.contains(['r', 'R'])),
            ("mv" | "cp", Some(_)) => self.transfer(&operands, name == "mv"),
            ("ln", _) => self.link(&operands),
            _ => self.mark_operands_unknown(&operands),
        }
        Ok(())
    }

    fn touch(&mut self, paths: &[String]) -> StepResult<()> {
        let is_new = |path: &&String| !self.tree.exists(path) && !self.tree.is_folder(path);
        let new: Vec<String> = paths.iter().filter(is_new).cloned().collect();
        if self.should_apply(&new) {
            for path in &new {
                // The file is known to be new only if the log shows it deleted, and no step so far
                // may have created files without naming them.
                let is_fresh = self.tree.state(path).is_some() && self.tree.fully_known_since == 0;
                let doubt = (!is_fresh).then(|| self.reason("made it, unless it was there before"));
                self.tree.write(
                    path,
                    b"",
                    self.reason("made it"),
                    self.certainty_doubt().or(doubt),
                )?;
            }
        }
        Ok(())
    }

    /// Whether an operand is a root, a folder above one, or `ROOT/*`.
    fn is_whole_project(&self, arg: &Arg) -> bool {
        self.absolute(arg).is_some_and(|path| {
            let all = if arg.pattern.is_some() { path.strip_suffix("/*") } else { None };
            self.roots.contains_root(all.unwrap_or(&path))
        })
    }

    pub(super) fn is_find_wipe(&self, args: &[Arg]) -> bool {
        let harmless = ["-delete", "-depth", "-mindepth", "1", "-type", "f"];
        let [start, tests @ ..] = args else { return false };
        let tests = expand::texts(tests);
        tests.contains(&Some("-delete"))
            && tests.iter().all(|test| test.is_some_and(|test| harmless.contains(&test)))
            && self.is_whole_project(start)
    }

    pub(super) fn wipe(&mut self) {
        self.effects.wipe = Some(self.quoted_command());
        self.tree.files.values_mut().for_each(|tracked| tracked.survived_wipe = true);
    }

    pub(super) fn remove(&mut self, paths: &[String], is_recursive: bool) {
        self.allow_partial_success(paths);
        let is_removable = |path: &&String| is_recursive || !self.tree.is_folder(path);
        let paths: Vec<String> = paths.iter().filter(is_removable).cloned().collect();
        let files = self.tree.under("");
        let is_removed =
            |file: &String| paths.iter().any(|path| paths::below(file, path).is_some());
        let is_bulk = is_recursive || self.quoted_command().contains('*');
        if is_bulk && files.len() >= MIN_FILES_IN_A_WIPE && files.iter().all(is_removed) {
            return self.wipe();
        }
        if !self.should_apply(&paths) {
            return;
        }
        self.tree.note_unnamed_changes();
        let source = self.reason("removed it");
        for path in &paths {
            let is_named_file = !is_recursive && !self.tree.files.contains_key(path);
            if is_named_file {
                self.tree.change(path, FileState::Deleted, source.clone(), None);
            }
            self.tree.remove(path, &source);
            if let Some(doubt) = self.certainty_doubt() {
                self.tree.mark_uncertain(path, &doubt);
            }
        }
    }

    /// `mv` and `cp`.
    pub(super) fn transfer(&mut self, operands: &[Arg], removes: bool) {
        let [sources @ .., last] = operands else { return };
        let (Some(source_paths), Some(to), None) =
            (self.tree_paths(sources), self.tree_path(last), &last.pattern)
        else {
            return self.mark_operands_unknown(operands);
        };
        if removes
            && sources.iter().any(|source| self.is_whole_project(source))
            && to.starts_with('/')
        {
            return self.wipe();
        }
        self.allow_partial_success(&source_paths);
        let ends_with =
            |arg: &Arg, end: &str| arg.text.as_deref().is_some_and(|text| text.ends_with(end));
        let has_pattern = sources.iter().any(|source| source.pattern.is_some());
        let is_folder = self.tree.is_folder(&to) || to == "/tmp";
        let is_one_folder = matches!(&source_paths[..], [from] if self.tree.is_folder(from));
        let goes_inside = is_folder
            || has_pattern
            || source_paths.len() > 1
            || (ends_with(last, "/") && !is_one_folder);
        // Whether `cp -r folder/ …` copies the folder or what is in it depends on the system.
        let is_merge = sources.iter().any(|source| {
            ends_with(source, "/.")
                || source.text.as_deref() == Some(".")
                || (ends_with(source, "/") && is_folder && !removes)
        });
        if !removes
            && is_one_folder
            && sources.iter().all(|source| ends_with(source, "/."))
            && paths::below(&to, &source_paths[0]).is_none()
            && !paths::is_in_git(&to)
        {
            self.tree.note_unnamed_changes();
            if self.should_apply(std::slice::from_ref(&to)) {
                self.transfer_one(&source_paths[0], &to, false, true);
            }
            return;
        }
        if is_merge || source_paths.iter().any(|from| from.is_empty()) {
            return self.mark_operands_unknown(if removes {
                operands
            } else {
                std::slice::from_ref(last)
            });
        }
        if has_pattern
            && sources
                .iter()
                .any(|source| self.tree_path(source).is_some_and(|path| path.starts_with('/')))
        {
            self.mark_operands_unknown(std::slice::from_ref(last));
        }
        self.tree.note_unnamed_changes();
        for from in &source_paths {
            let to = if goes_inside { join(&to, base_name(from)) } else { to.clone() };
            let touched = [to.clone(), from.clone()];
            if paths::below(&to, from).is_none()
                && !paths::is_in_git(&to)
                && self.should_apply(&touched[..1 + usize::from(removes)])
            {
                self.transfer_one(from, &to, removes, goes_inside);
            }
        }
    }

    fn transfer_one(&mut self, from: &str, to: &str, removes: bool, is_destination_known: bool) {
        // A destination that the log never showed may be a folder, unless its name has a dot.
        let has_dot = |path: &str| base_name(path).contains('.');
        let may_be_folder =
            !is_destination_known && self.tree.state(to).is_none() && has_dot(from) && !has_dot(to);
        let doubt = may_be_folder.then(|| self.reason("may have put it in a folder of this name"));
        let doubt = self.certainty_doubt().or(doubt).or(self.outside_project_doubt(from));
        let is_file = self.tree.exists(from);
        if self.tree.is_folder(to) {
            self.tree.mark_uncertain(to, &self.reason("may have replaced it"));
        }
        if is_file || self.tree.is_folder(from) {
            self.tree.copy(from, to, doubt.as_ref());
        } else if !self.tree.is_folder(to) {
            let source = self.reason("made it from a file that the log does not show");
            self.tree.record(to, Happening::CopiedFrom(from.to_owned()));
            self.tree.change(to, FileState::Missing, source, None);
        }
        if removes {
            let source = self.reason("moved it");
            if !self.tree.is_folder(from) {
                self.tree.change(from, FileState::Deleted, source.clone(), None);
            }
            self.tree.remove(from, &source);
            if let Some(doubt) = self.certainty_doubt() {
                self.tree.mark_uncertain(from, &doubt);
            }
        }
    }

    fn link(&mut self, operands: &[Arg]) {
        let [original, link] = operands else { return self.mark_unknown(operands, false) };
        let (Some(name), Some(mut path)) = (original.text.as_deref(), self.tree_path(link)) else {
            return self.mark_unknown(operands, false);
        };
        if self.tree.is_folder(&path) {
            path = join(&path, base_name(name));
        }
        // A symbolic link's target is relative to the link's folder, and a hard link's to the
        // current folder.
        let beside = Arg {
            text: link.text.as_ref().map(|link| format!("{link}/../{name}")),
            ..Arg::default()
        };
        self.tree.linked.extend(
            [self.tree_path(original), self.tree_path(&beside), Some(path.clone())]
                .into_iter()
                .flatten(),
        );
        self.effects.unknown.push(self.current.clone());
        if self.should_apply(std::slice::from_ref(&path)) {
            self.tree.change(
                &path,
                FileState::Missing,
                self.reason("made it, and links are not replayed"),
                None,
            );
        }
    }

    fn chmod(&mut self, args: &[Arg]) {
        let is_recursive = args.first().is_some_and(|arg| arg.text.as_deref() == Some("-R"));
        let [mode, files @ ..] = &args[usize::from(is_recursive)..] else { return };
        let (Some(mode), Some(paths)) = (mode.literal(), self.tree_paths(files)) else { return };
        self.allow_partial_success(&paths);
        if !self.should_apply(&paths) {
            return;
        }
        for path in &paths {
            for name in self.tree.under(path).iter().filter(|name| is_recursive || *name == path) {
                if let Some(tracked) = self.tree.files.get_mut(name) {
                    tracked.mode =
                        changed_mode(tracked.mode.unwrap_or(0o644), mode).or(tracked.mode);
                    self.effects.has_effect = true;
                }
            }
        }
    }
}

fn changed_mode(old: u32, change: &str) -> Option<u32> {
    if let Ok(octal) = u32::from_str_radix(change, 8) {
        return Some(octal & 0o777);
    }
    change.split(',').try_fold(old, |mode, clause| {
        let bits = |letters: &str, table: &[(char, u32)]| {
            letters.chars().try_fold(0, |bits, letter| {
                Some(bits | table.iter().find(|(known, _)| *known == letter)?.1)
            })
        };
        let (who, what) = clause.split_once(['+', '-', '='])?;
        let who = bits(who, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?;
        // Without `u`, `g`, `o` or `a`, the usual umask applies.
        let who = if who == 0 { 0o755 } else { who };
        let what = who & bits(what, &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
        Some(if clause.contains('+') {
            mode | what
        } else if clause.contains('-') {
            mode & !what
        } else {
            mode & !who | what
        })
    })
}
