//! The commands and redirections that decide what a file holds.

use base::shell::Redirect;

use super::effects::split_flags;
use super::expand::{self, Arg};
use super::outcome::Certainty;
use super::sed::{Invocation, Program};
use super::{Printed, Shell};
use crate::files::Flow;
use crate::files::pieces::Pieces;
use crate::files::tree::{Reason, State};

/// More than this is not put together in memory.
const LARGEST_OUTPUT: u64 = 16 << 20;

impl Shell<'_, '_> {
    /// Sends a command's output where its redirections say, and gives what is left of it.
    pub(super) fn redirect(
        &mut self,
        redirects: &[Redirect],
        mut printed: Option<Printed>,
    ) -> Flow<Option<Printed>> {
        let mut outputs = redirects
            .iter()
            .filter(|it| matches!(it, Redirect::Output { .. } | Redirect::OutputToStream));
        let is_simple = outputs.nth(1).is_none();
        for redirect in redirects {
            let (word, appends, content) = match redirect {
                Redirect::Output { to, appends } => {
                    (to, *appends, printed.take().filter(|_| is_simple))
                }
                Redirect::Errors(to) => (to, true, None),
                Redirect::OutputToStream => {
                    printed = None;
                    continue;
                }
                _ => continue,
            };
            let file = self.argument(word)?;
            self.write(&file, content, appends)?;
        }
        Ok(printed)
    }

    fn write(&mut self, file: &Arg, content: Option<Printed>, appends: bool) -> Flow<()> {
        let Some(path) = self.place(file).filter(|_| file.pattern.is_none()) else {
            self.unknown(std::slice::from_ref(file), false);
            return Ok(());
        };
        if path.starts_with("/dev/") || self.tree.is_folder(&path) {
            return Ok(());
        }
        // The shell opens the file even for a program that then fails.
        if self.certainty == Certainty::No {
            self.certainty = Certainty::Maybe;
        }
        let is_offered = self.certainty == Certainty::Maybe
            && !appends
            && !self.tree.exists(&path)
            && self.call.ending == super::Ending::Succeeded
            && self.complaints.is_empty();
        if !self.proceeds(std::slice::from_ref(&path)) && !is_offered {
            return Ok(());
        }
        let source = self.because("wrote it");
        // The shell empties a file before the program reads it.
        let Some(Printed { bytes, doubt, .. }) = content.filter(|it| !it.sources.contains(&path))
        else {
            self.found.unknown.extend((!path.starts_with('/')).then(|| self.current.clone()));
            let source = self.because("wrote text that the log does not hold");
            let start = self.tree.text(&path)?.map(|text| Pieces::starting(&text.body));
            match start {
                Some(start) if appends => {
                    let state = self.tree.partial(&start)?;
                    self.tree.change(&path, state, source, None)
                }
                _ => self.tree.outdate(&path, source)?,
            }
            return Ok(());
        };
        let doubt =
            self.hesitation().or(doubt).or(file.doubt.clone().filter(|_| !path.starts_with('/')));
        if appends {
            self.append(&path, bytes, doubt)
        } else {
            Ok(self.tree.write(&path, &bytes, source, doubt)?)
        }
    }

    fn append(&mut self, path: &str, bytes: Vec<u8>, doubt: Option<Reason>) -> Flow<()> {
        let source = self.because("added to it");
        let is_rescued = self.tree.files.get(path).is_some_and(|entry| entry.is_rescued);
        let (start, earlier) = match self.tree.bytes(path)? {
            Some(start) if is_rescued => (start, Some(self.because("added to it after a wipe"))),
            Some(start) => (start, self.tree.doubt_of(path)),
            None if self.tree.state(path) == Some(&State::Deleted) => {
                (Vec::new(), Some(self.because("added to it after it was deleted")))
            }
            None => {
                let mut pieces = self.tree.pieces(path)?;
                pieces.unsettle();
                let added = String::from_utf8_lossy(&bytes).into_owned();
                pieces.add_loose(added.clone());
                let state = self.tree.partial(&pieces)?;
                self.tree.change(
                    path,
                    state,
                    self.because("added to it, and what it held is unknown"),
                    None,
                );
                return Ok(self.tree.note_replacement(path, &(String::new(), added))?);
            }
        };
        Ok(self.tree.write(path, &[start, bytes].concat(), source, doubt.or(earlier))?)
    }

    pub(super) fn cat(&mut self, args: &[Arg], input: Option<Printed>) -> Flow<Option<Printed>> {
        if args.is_empty() {
            return Ok(input);
        }
        let mut printed = Printed::default();
        for arg in args {
            let path = self.place(arg).filter(|_| arg.pattern.is_none() && !arg.is_flag());
            let known = path.as_ref().and_then(|path| Some((path, self.tree.files.get(path)?)));
            match known.map(|(path, entry)| (path, &entry.state, &entry.doubt)) {
                Some((path, &State::Whole(blob), doubt))
                    if printed.bytes.len() as u64 + blob.length < LARGEST_OUTPUT =>
                {
                    printed.doubt = printed.doubt.or(doubt.clone()).or(self.outsider(path));
                    printed.bytes.extend(self.tree.spool.get(blob)?);
                    printed.sources.push(path.clone());
                }
                None if path.as_deref() == Some("/dev/null") => {}
                _ => {
                    self.is_dependable = false;
                    return Ok(None);
                }
            }
        }
        Ok(Some(printed))
    }

    /// What happens to a file outside the project is not followed closely.
    pub(super) fn outsider(&self, path: &str) -> Option<Reason> {
        path.starts_with('/').then(|| self.because("took it from outside the project"))
    }

    pub(super) fn tee(&mut self, args: &[Arg], input: Option<Printed>) -> Flow<Option<Printed>> {
        let (flags, files) = split_flags(args);
        for file in &files {
            self.write(
                file,
                input.clone().filter(|_| !flags.contains('-')),
                flags.contains(['a', '-']),
            )?;
        }
        Ok(input)
    }

    pub(super) fn sed(&mut self, args: &[Arg]) -> Flow<()> {
        let texts = expand::texts(args);
        let sed = Invocation::of(&texts).with_script(&texts);
        let files: Vec<Arg> = sed.files.iter().filter_map(|&at| args.get(at).cloned()).collect();
        if sed.program().is_none() && sed.may_write() {
            self.unknown(args, false);
        }
        let Some(suffix) = &sed.in_place else { return Ok(()) };
        let program = sed
            .program()
            .filter(|_| !suffix.contains(['/', '*']) && args.iter().all(|arg| arg.doubt.is_none()));
        let (Some(program), Some(paths)) = (program, self.places(&files)) else {
            self.unknown_on(&files);
            return Ok(());
        };
        if files.iter().any(|file| file.pattern.is_some()) {
            self.tree.note_upheaval();
        }
        self.allow_for_several(&paths);
        let backups =
            paths.iter().filter(|_| !suffix.is_empty()).map(|path| format!("{path}{suffix}"));
        if self.proceeds(&backups.chain(paths.iter().cloned()).collect::<Vec<_>>()) {
            for path in paths.iter().filter(|path| !self.tree.is_folder(path)).collect::<Vec<_>>() {
                if !suffix.is_empty() {
                    self.tree.copy(path, &format!("{path}{suffix}"), self.hesitation().as_ref());
                }
                self.run_sed(&program, path)?;
            }
        }
        Ok(())
    }

    fn run_sed(&mut self, program: &Program, path: &str) -> Flow<()> {
        let Some(text) = self.tree.bytes(path)?.and_then(|bytes| String::from_utf8(bytes).ok())
        else {
            return Ok(self
                .tree
                .outdate(path, self.because("changed a text that is not known"))?);
        };
        let is_moot = !program.is_sure_of(&text);
        let doubt = self.hesitation().or(self.tree.doubt_of(path));
        let doubt = doubt.or(is_moot.then(|| self.because("does not do the same everywhere")));
        Ok(self.tree.write(
            path,
            program.run(&text).as_bytes(),
            self.because("edited it"),
            doubt,
        )?)
    }
}
