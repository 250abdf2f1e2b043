//! The commands that make, move and remove files.

use super::Shell;
use super::expand::{self, Arg};
use super::outcome::Certainty;
use crate::files::Flow;
use crate::files::tree::{Reason, State};
use crate::paths::{self, base_name, join};

/// Removing every known file counts as a wipe once there are this many.
const FILES_IN_A_TREE: usize = 3;

/// The letters of the short flags, with a `=` for `--parents` and a `-` for most long ones, and the operands.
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
    /// Why the effects of the current command are not to be relied on.
    pub(super) fn hesitation(&self) -> Option<Reason> {
        (self.certainty < Certainty::Surely)
            .then(|| self.because("may or may not have taken effect"))
    }

    /// Whether to apply the current command. If it may have run but is left out, `paths` are in doubt.
    pub(super) fn proceeds(&mut self, paths: &[String]) -> bool {
        let is_inside = paths.iter().any(|path| !path.starts_with('/'));
        let is_moot = self.certainty == Certainty::Maybe;
        if let Some(reason) = self.hesitation().filter(|_| is_moot) {
            paths.iter().for_each(|path| self.tree.doubt(path, &reason));
            self.found.unknown.extend(is_inside.then(|| self.current.clone()));
        }
        let proceeds = self.certainty >= Certainty::Probably;
        self.found.has_effect |= proceeds && is_inside;
        proceeds
    }

    /// A command that failed on one of several files may have dealt with the others.
    pub(super) fn allow_for_several(&mut self, paths: &[String]) {
        if self.certainty == Certainty::No && paths.len() > 1 {
            self.certainty = Certainty::Maybe;
        }
    }

    pub(super) fn file_command(&mut self, name: &str, args: &[Arg]) -> Flow<()> {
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
        match (name, self.places(&operands).filter(|_| is_plain)) {
            ("rm", _)
                if flags.contains(['r', 'R'])
                    && operands.iter().any(|it| self.is_everything(it)) =>
            {
                self.wipe()
            }
            ("mkdir", Some(paths)) if self.certainty >= Certainty::Probably => {
                self.proceeds(&paths);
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
            _ => self.unknown_on(&operands),
        }
        Ok(())
    }

    fn touch(&mut self, paths: &[String]) -> Flow<()> {
        let is_new = |path: &&String| !self.tree.exists(path) && !self.tree.is_folder(path);
        let new: Vec<String> = paths.iter().filter(is_new).cloned().collect();
        if self.proceeds(&new) {
            for path in &new {
                // In a folder that the log itself made, a file that it does not name was not there.
                let is_fresh = self.tree.state(path).is_some() && self.tree.calm_since == 0;
                let doubt =
                    (!is_fresh).then(|| self.because("made it, unless it was there before"));
                self.tree.write(path, b"", self.because("made it"), self.hesitation().or(doubt))?;
            }
        }
        Ok(())
    }

    /// Whether an operand is a root, a folder above one, or all that is in a root.
    fn is_everything(&self, arg: &Arg) -> bool {
        self.absolute(arg).is_some_and(|path| {
            let all = path.strip_suffix("/*").filter(|_| arg.pattern.is_some());
            self.roots.is_within(all.unwrap_or(&path))
        })
    }

    pub(super) fn is_find_wipe(&self, args: &[Arg]) -> bool {
        let harmless = ["-delete", "-depth", "-mindepth", "1", "-type", "f"];
        let [start, tests @ ..] = args else { return false };
        let tests = expand::texts(tests);
        tests.contains(&Some("-delete"))
            && tests.iter().all(|test| test.is_some_and(|test| harmless.contains(&test)))
            && self.is_everything(start)
    }

    pub(super) fn wipe(&mut self) {
        self.found.wipe = Some(self.quoted());
        self.tree.files.values_mut().for_each(|entry| entry.is_rescued = true);
    }

    pub(super) fn remove(&mut self, paths: &[String], is_recursive: bool) {
        self.allow_for_several(paths);
        let goes = |path: &&String| is_recursive || !self.tree.is_folder(path);
        let paths: Vec<String> = paths.iter().filter(goes).cloned().collect();
        let files = self.tree.under("");
        let is_removed =
            |file: &String| paths.iter().any(|path| paths::below(file, path).is_some());
        let is_sweeping = is_recursive || self.quoted().contains('*');
        if is_sweeping && files.len() >= FILES_IN_A_TREE && files.iter().all(is_removed) {
            return self.wipe();
        }
        if !self.proceeds(&paths) {
            return;
        }
        self.tree.note_upheaval();
        let source = self.because("removed it");
        for path in &paths {
            let is_named_file = !is_recursive && !self.tree.files.contains_key(path);
            if is_named_file {
                self.tree.change(path, State::Deleted, source.clone(), None);
            }
            self.tree.remove(path, &source);
            self.hesitation().inspect(|doubt| self.tree.doubt(path, doubt));
        }
    }

    /// `mv` and `cp`.
    pub(super) fn transfer(&mut self, operands: &[Arg], removes: bool) {
        let [sources @ .., last] = operands else { return };
        let (Some(froms), Some(to), None) = (self.places(sources), self.place(last), &last.pattern)
        else {
            return self.unknown_on(operands);
        };
        if removes && sources.iter().any(|source| self.is_everything(source)) && to.starts_with('/')
        {
            return self.wipe();
        }
        self.allow_for_several(&froms);
        let ends_with =
            |arg: &Arg, end: &str| arg.text.as_deref().is_some_and(|it| it.ends_with(end));
        let has_pattern = sources.iter().any(|source| source.pattern.is_some());
        let is_folder = self.tree.is_folder(&to) || to == "/tmp";
        let is_one_folder = matches!(&froms[..], [from] if self.tree.is_folder(from));
        let goes_inside =
            is_folder || has_pattern || froms.len() > 1 || (ends_with(last, "/") && !is_one_folder);
        // Whether `cp -r folder/ …` copies the folder or what is in it depends on the system.
        let is_merge = sources.iter().any(|it| {
            ends_with(it, "/.")
                || it.text.as_deref() == Some(".")
                || (ends_with(it, "/") && is_folder && !removes)
        });
        if !removes
            && is_one_folder
            && sources.iter().all(|it| ends_with(it, "/."))
            && paths::below(&to, &froms[0]).is_none()
            && !paths::is_in_git(&to)
        {
            self.tree.note_upheaval();
            if self.proceeds(std::slice::from_ref(&to)) {
                self.transfer_one(&froms[0], &to, false, true);
            }
            return;
        }
        if is_merge || froms.iter().any(|from| from.is_empty()) {
            return self.unknown_on(if removes { operands } else { std::slice::from_ref(last) });
        }
        if has_pattern
            && sources.iter().any(|it| self.place(it).is_some_and(|it| it.starts_with('/')))
        {
            self.unknown_on(std::slice::from_ref(last));
        }
        self.tree.note_upheaval();
        for from in &froms {
            let to = if goes_inside { join(&to, base_name(from)) } else { to.clone() };
            let touched = [to.clone(), from.clone()];
            if paths::below(&to, from).is_none()
                && !paths::is_in_git(&to)
                && self.proceeds(&touched[..1 + usize::from(removes)])
            {
                self.transfer_one(from, &to, removes, goes_inside);
            }
        }
    }

    fn transfer_one(&mut self, from: &str, to: &str, removes: bool, is_settled: bool) {
        // A destination that the log never showed may be a folder, unless it is named like a file.
        let has_dot = |path: &str| base_name(path).contains('.');
        let may_be_folder =
            !is_settled && self.tree.state(to).is_none() && has_dot(from) && !has_dot(to);
        let doubt = may_be_folder.then(|| self.because("may have put it in a folder of this name"));
        let doubt = self.hesitation().or(doubt).or(self.outsider(from));
        let is_file = self.tree.exists(from);
        if self.tree.is_folder(to) {
            self.tree.doubt(to, &self.because("may have replaced it"));
        }
        if is_file || self.tree.is_folder(from) {
            self.tree.copy(from, to, doubt.as_ref());
        } else if !self.tree.is_folder(to) {
            let source = self.because("made it from a file that the log does not show");
            self.tree.change(to, State::Missing, source, None);
        }
        if removes {
            let source = self.because("moved it");
            if !self.tree.is_folder(from) {
                self.tree.change(from, State::Deleted, source.clone(), None);
            }
            self.tree.remove(from, &source);
            self.hesitation().inspect(|doubt| self.tree.doubt(from, doubt));
        }
    }

    fn link(&mut self, operands: &[Arg]) {
        let [original, link] = operands else { return self.unknown(operands, false) };
        let (Some(name), Some(mut path)) = (original.text.as_deref(), self.place(link)) else {
            return self.unknown(operands, false);
        };
        if self.tree.is_folder(&path) {
            path = join(&path, base_name(name));
        }
        // A symbolic link is read from its own folder, and a hard one from the current folder.
        let beside =
            Arg { text: link.text.as_ref().map(|it| format!("{it}/../{name}")), ..Arg::default() };
        self.tree.linked.extend(
            [self.place(original), self.place(&beside), Some(path.clone())].into_iter().flatten(),
        );
        self.found.unknown.push(self.current.clone());
        if self.proceeds(std::slice::from_ref(&path)) {
            self.tree.change(
                &path,
                State::Missing,
                self.because("made it, and links are not replayed"),
                None,
            );
        }
    }

    fn chmod(&mut self, args: &[Arg]) {
        let is_recursive = args.first().is_some_and(|arg| arg.text.as_deref() == Some("-R"));
        let [mode, files @ ..] = &args[usize::from(is_recursive)..] else { return };
        let (Some(mode), Some(paths)) = (mode.literal(), self.places(files)) else { return };
        self.allow_for_several(&paths);
        if !self.proceeds(&paths) {
            return;
        }
        for path in &paths {
            for name in self.tree.under(path).iter().filter(|name| is_recursive || *name == path) {
                if let Some(entry) = self.tree.files.get_mut(name) {
                    entry.mode = changed_mode(entry.mode.unwrap_or(0o644), mode).or(entry.mode);
                    self.found.has_effect = true;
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
            letters.chars().try_fold(0, |bits, c| Some(bits | table.iter().find(|it| it.0 == c)?.1))
        };
        let (who, what) = clause.split_once(['+', '-', '='])?;
        let who = bits(who, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?;
        // With nobody named, the usual umask applies.
        let who = if who == 0 { 0o755 } else { who };
        let what = who & bits(what, &[('r', 0o444), ('w', 0o222), ('x', 0o111)])?;
        Some(match () {
            () if clause.contains('+') => mode | what,
            () if clause.contains('-') => mode & !what,
            () => mode & !who | what,
        })
    })
}
