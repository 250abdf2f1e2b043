//! Interprets the commands and redirections that set a file's content.

use base::shell::Redirect;

use super::effects::split_flags;
use super::expand::{self, Arg};
use super::outcome::Certainty;
use super::sed::{Invocation, Program};
use super::{Shell, Stdout};
use crate::files::StepResult;
use crate::files::fragments::Fragments;
use crate::files::tree::{FileState, Reason};

/// Output larger than this is treated as unknown, to bound memory.
const MAX_OUTPUT_BYTES: u64 = 16 << 20;

impl Shell<'_, '_> {
    /// Applies a command's redirections, and returns the output that was not redirected.
    pub(super) fn redirect(
        &mut self,
        redirects: &[Redirect],
        mut printed: Option<Stdout>,
    ) -> StepResult<Option<Stdout>> {
        let mut outputs = redirects.iter().filter(|redirect| {
            matches!(redirect, Redirect::Output { .. } | Redirect::OutputToStream)
        });
        let is_simple = outputs.nth(1).is_none();
        for redirect in redirects {
            let (word, appends, content) = match redirect {
                Redirect::Output { to, appends } => {
                    let content = printed.take();
                    (to, *appends, if is_simple { content } else { None })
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

    fn write(&mut self, file: &Arg, content: Option<Stdout>, appends: bool) -> StepResult<()> {
        let (Some(path), None) = (self.tree_path(file), &file.pattern) else {
            self.mark_unknown(std::slice::from_ref(file), false);
            return Ok(());
        };
        if path.starts_with("/dev/") || self.tree.is_folder(&path) {
            return Ok(());
        }
        // The shell opens the file even for a program that then fails.
        if self.certainty == Certainty::No {
            self.certainty = Certainty::Maybe;
        }
        // A new file from a call that succeeded is written even if the command is uncertain.
        let is_likely_new_file = self.certainty == Certainty::Maybe
            && !appends
            && !self.tree.exists(&path)
            && self.call.call_status == super::CallStatus::Succeeded
            && self.error_lines.is_empty();
        if !self.should_apply(std::slice::from_ref(&path)) && !is_likely_new_file {
            return Ok(());
        }
        let source = self.reason("wrote it");
        // The shell empties a file before the program reads it.
        let Some(Stdout { bytes, doubt, .. }) =
            content.filter(|content| !content.sources.contains(&path))
        else {
            if !path.starts_with('/') {
                self.effects.unknown.push(self.current.clone());
            }
            let source = self.reason("wrote text that the log does not hold");
            let start = self.tree.text(&path)?.map(|text| Fragments::starting(&text.body));
            match start {
                Some(start) if appends => {
                    let state = self.tree.partial(&start)?;
                    self.tree.change(&path, state, source, None)
                }
                _ => self.tree.mark_outdated(&path, source)?,
            }
            return Ok(());
        };
        let name_doubt = if path.starts_with('/') { None } else { file.doubt.clone() };
        let doubt = self.certainty_doubt().or(doubt).or(name_doubt);
        if appends {
            self.append(&path, bytes, doubt)
        } else {
            Ok(self.tree.write(&path, &bytes, source, doubt)?)
        }
    }

    fn append(&mut self, path: &str, bytes: Vec<u8>, doubt: Option<Reason>) -> StepResult<()> {
        let source = self.reason("added to it");
        let survived_wipe = self.tree.files.get(path).is_some_and(|tracked| tracked.survived_wipe);
        let (start, earlier) = match self.tree.bytes(path)? {
            Some(start) if survived_wipe => (start, Some(self.reason("added to it after a wipe"))),
            Some(start) => (start, self.tree.doubt_of(path)),
            None if self.tree.state(path) == Some(&FileState::Deleted) => {
                (Vec::new(), Some(self.reason("added to it after it was deleted")))
            }
            None => {
                let mut fragments = self.tree.fragments(path)?;
                fragments.mark_changed();
                let added = String::from_utf8_lossy(&bytes).into_owned();
                fragments.add_unplaced(added.clone());
                let state = self.tree.partial(&fragments)?;
                self.tree.change(
                    path,
                    state,
                    self.reason("added to it, and what it held is unknown"),
                    None,
                );
                return Ok(self.tree.note_replacement(path, &(String::new(), added))?);
            }
        };
        Ok(self.tree.write(path, &[start, bytes].concat(), source, doubt.or(earlier))?)
    }

    pub(super) fn cat(
        &mut self,
        args: &[Arg],
        input: Option<Stdout>,
    ) -> StepResult<Option<Stdout>> {
        if args.is_empty() {
            return Ok(input);
        }
        let mut printed = Stdout::default();
        for arg in args {
            let path =
                if arg.pattern.is_none() && !arg.is_flag() { self.tree_path(arg) } else { None };
            let known = path.as_ref().and_then(|path| Some((path, self.tree.files.get(path)?)));
            match known.map(|(path, tracked)| (path, &tracked.state, &tracked.doubt)) {
                Some((path, &FileState::Whole(blob), doubt))
                    if printed.bytes.len() as u64 + blob.length < MAX_OUTPUT_BYTES =>
                {
                    printed.doubt =
                        printed.doubt.or(doubt.clone()).or(self.outside_project_doubt(path));
                    printed.bytes.extend(self.tree.spool.get(blob)?);
                    printed.sources.push(path.clone());
                }
                None if path.as_deref() == Some("/dev/null") => {}
                _ => {
                    self.reports_failure = false;
                    return Ok(None);
                }
            }
        }
        Ok(Some(printed))
    }

    /// A reason to doubt a file outside the project, since not all changes to such files are
    /// tracked.
    pub(super) fn outside_project_doubt(&self, path: &str) -> Option<Reason> {
        path.starts_with('/').then(|| self.reason("took it from outside the project"))
    }

    pub(super) fn tee(
        &mut self,
        args: &[Arg],
        input: Option<Stdout>,
    ) -> StepResult<Option<Stdout>> {
        let (flags, files) = split_flags(args);
        // A long flag may change what is written.
        let content = if flags.contains('-') { None } else { input.as_ref() };
        for file in &files {
            self.write(file, content.cloned(), flags.contains(['a', '-']))?;
        }
        Ok(input)
    }

    pub(super) fn sed(&mut self, args: &[Arg]) -> StepResult<()> {
        let texts = expand::texts(args);
        let sed = Invocation::of(&texts).with_script(&texts);
        let files: Vec<Arg> = sed.files.iter().filter_map(|&at| args.get(at).cloned()).collect();
        if sed.program().is_none() && sed.may_write() {
            self.mark_unknown(args, false);
        }
        let Some(suffix) = &sed.in_place else { return Ok(()) };
        let is_plain = !suffix.contains(['/', '*']) && args.iter().all(|arg| arg.doubt.is_none());
        let program = if is_plain { sed.program() } else { None };
        let (Some(program), Some(paths)) = (program, self.tree_paths(&files)) else {
            self.mark_operands_unknown(&files);
            return Ok(());
        };
        if files.iter().any(|file| file.pattern.is_some()) {
            self.tree.note_unnamed_changes();
        }
        self.allow_partial_success(&paths);
        let mut written = paths.clone();
        if !suffix.is_empty() {
            written.extend(paths.iter().map(|path| format!("{path}{suffix}")));
        }
        if self.should_apply(&written) {
            for path in paths.iter().filter(|path| !self.tree.is_folder(path)).collect::<Vec<_>>() {
                if !suffix.is_empty() {
                    self.tree.copy(
                        path,
                        &format!("{path}{suffix}"),
                        self.certainty_doubt().as_ref(),
                    );
                }
                self.run_sed(&program, path)?;
            }
        }
        Ok(())
    }

    fn run_sed(&mut self, program: &Program, path: &str) -> StepResult<()> {
        let Some(text) = self.tree.bytes(path)?.and_then(|bytes| String::from_utf8(bytes).ok())
        else {
            return Ok(self
                .tree
                .mark_outdated(path, self.reason("edited it while its text was unknown"))?);
        };
        let is_ambiguous = !program.is_portable_for(&text);
        let doubt = self.certainty_doubt().or(self.tree.doubt_of(path));
        let doubt =
            doubt.or(is_ambiguous.then(|| self.reason("behaves differently on different systems")));
        Ok(self.tree.write(path, program.run(&text).as_bytes(), self.reason("edited it"), doubt)?)
    }
}
