//! Interprets a recorded command line against the tree. Nothing here starts a program.

mod chains;
mod contents;
mod effects;
mod expand;
mod git;
pub mod outcome;
pub mod printed;
mod printing;
mod programs;
mod sed;

use std::collections::HashMap;
use std::ops::Range;

use base::paths::normalize;
use base::shell::{Command, HereDocument, Join, Script, Word};

use crate::files::tree::{Reason, Tree};
use crate::files::{StepResult, checkpoint};
use crate::paths::{self, Roots};
use crate::repository::Operation;
use expand::Arg;
use outcome::{Call, CallStatus, Certainty, ErrorLine};
use programs::WriteScope;

/// The operations that the interpreter leaves to its caller.
pub trait Host {
    /// A command, redacted and shortened for the report.
    fn quote(&self, command: &str) -> String;
    fn git(&mut self, tree: &mut Tree<'_>, operation: &Operation) -> StepResult<()>;
    /// Runs the part of the call that was approved. False if it may not be run from `cwd`.
    fn execute(&mut self, tree: &mut Tree<'_>, cwd: Option<&str>) -> StepResult<bool>;
}

/// What interpreting one call found.
#[derive(Debug, Default)]
pub struct CallEffects {
    pub has_effect: bool,
    /// The commands that were not understood, as ranges of the call's text.
    pub unknown: Vec<Range<usize>>,
    /// The command that destroyed the tree.
    pub wipe: Option<String>,
    /// The git commands that may have changed files, and were not followed.
    pub git: Vec<String>,
    pub cwd: Option<String>,
}

/// Bytes that a command printed.
#[derive(Debug, Clone, Default)]
struct Stdout {
    bytes: Vec<u8>,
    doubt: Option<Reason>,
    /// The files that they were read from.
    sources: Vec<String>,
}

pub struct Shell<'a, 't> {
    tree: &'a mut Tree<'t>,
    roots: &'a Roots,
    host: &'a mut dyn Host,
    call: &'a Call,
    documents: &'a [HereDocument],
    /// The part of the call to run for real, and whether it ran.
    approved: Option<Range<usize>>,
    has_executed: Option<bool>,
    variables: HashMap<String, String>,
    /// An upper limit on the certainty of every command, as when the working folder is a guess.
    max_certainty: Certainty,
    /// How many loops, conditions and groups are open.
    nesting: usize,
    error_lines: Vec<ErrorLine<'a>>,
    commits_seen: usize,
    /// The command being interpreted.
    current: Range<usize>,
    certainty: Certainty,
    /// Whether the current command prints an error line whenever it fails.
    reports_failure: bool,
    effects: CallEffects,
}

/// What the caller knows about a call, beyond its record.
#[derive(Debug, Default)]
pub struct CallOptions {
    pub approved: Option<Range<usize>>,
    pub is_folder_guessed: bool,
}

pub fn interpret(
    tree: &mut Tree<'_>,
    roots: &Roots,
    host: &mut dyn Host,
    call: &Call,
    setting: CallOptions,
) -> StepResult<CallEffects> {
    let parsed = base::shell::parse(&call.command);
    let mut shell = Shell {
        tree,
        roots,
        host,
        call,
        documents: &parsed.here_documents,
        approved: setting.approved,
        has_executed: None,
        variables: roots.home().map(|home| ("HOME".to_owned(), home)).into_iter().collect(),
        max_certainty: match call.call_status {
            CallStatus::Unknown => Certainty::Maybe,
            // These change how every word after them is expanded.
            _ if ["IFS=", "set -f", "noglob"]
                .iter()
                .any(|setting| call.command.contains(setting)) =>
            {
                Certainty::Probably
            }
            _ if setting.is_folder_guessed => Certainty::Probably,
            _ => Certainty::Surely,
        },
        nesting: 0,
        error_lines: call.error_lines(),
        commits_seen: 0,
        current: 0..call.command.len(),
        certainty: Certainty::Maybe,
        reports_failure: false,
        effects: CallEffects { cwd: call.cwd.as_deref().map(normalize), ..CallEffects::default() },
    };
    if call.call_status != CallStatus::Refused {
        if parsed.is_understood {
            shell.script(&parsed.script, call.call_status, Certainty::Surely)?;
            shell.check_cat(&parsed.script)?;
            printed::check(shell.tree, roots, &parsed, call)?;
        } else if !shell.is_executed()? {
            shell.mark_unknown(&[], roots.is_named_in(&call.command));
        }
    }
    if shell.approved.is_some() && shell.has_executed.is_none() {
        shell.host.execute(shell.tree, call.cwd.as_deref())?;
    }
    Ok(shell.effects)
}

impl Shell<'_, '_> {
    fn command(
        &mut self,
        command: &Command,
        piped: Option<Stdout>,
        certainty: Certainty,
    ) -> StepResult<Option<Stdout>> {
        let (words, is_header) = self.skip_keywords(&command.words);
        let is_nested = self.nesting > 0 || words.len() < command.words.len();
        self.certainty =
            if is_nested { Certainty::Maybe } else { certainty }.min(self.max_certainty);
        self.current = command.span.clone();
        let mut args = self.arguments(words)?;
        let input = self.input(&command.redirects, piped)?;
        self.reports_failure = true;
        while let Some(length) = programs::wrapper_length(&expand::texts(&args)) {
            args.drain(..length);
            args.drain(..args.iter().take_while(|arg| arg.is_assignment()).count());
        }
        let name = args.first().map(|name| name.text.as_deref().map(program_name));
        let printed = match name {
            Some(Some("cd")) => self.change_folder(&args[1..]),
            _ if self.is_executed()? => return Ok(None),
            _ if is_header => None,
            None if command.words.is_empty() => Some(Stdout::default()),
            None => None,
            Some(None) => {
                self.mark_unknown(&args, false);
                None
            }
            Some(Some(name)) => self.program(name, &args[1..], input)?,
        };
        // The status of `! a` or of `if …; fi` is not that of the last command in it.
        self.reports_failure &= !is_nested;
        self.redirect(&command.redirects, printed)
    }

    /// The words after `if`, `do` and the like, and whether they are the head of a loop.
    fn skip_keywords<'w>(&mut self, mut words: &'w [Word]) -> (&'w [Word], bool) {
        while let [first, rest @ ..] = words {
            match first.bare() {
                Some("for" | "select") => {
                    self.nesting += 1;
                    self.variables.remove(rest.first().and_then(Word::bare).unwrap_or(""));
                    return (rest, true);
                }
                Some("if" | "while" | "until" | "{") => self.nesting += 1,
                Some("fi" | "done" | "}") => self.nesting = self.nesting.saturating_sub(1),
                Some("then" | "else" | "elif" | "do" | "!") => {}
                _ => break,
            }
            words = rest;
        }
        (words, false)
    }

    /// Whether the current command is in the part that is run for real. The first such command
    /// starts that run.
    fn is_executed(&mut self) -> StepResult<bool> {
        let overlaps =
            |part: &Range<usize>| part.start < self.current.end && self.current.start < part.end;
        let Some(part) = self.approved.clone().filter(overlaps) else { return Ok(false) };
        if self.has_executed.is_none() {
            // A `cd` inside the part is run with it, so the part starts in the call's own folder.
            let before = self.call.command.get(part.start..self.current.start).unwrap_or("");
            let has_moved =
                before.split_whitespace().any(|word| word.trim_start_matches('(') == "cd");
            let cwd = if has_moved { self.call.cwd.clone() } else { self.effects.cwd.clone() };
            self.has_executed = Some(self.host.execute(self.tree, cwd.as_deref())?);
        }
        self.effects.has_effect |= self.has_executed == Some(true);
        Ok(self.has_executed == Some(true))
    }

    fn change_folder(&mut self, args: &[Arg]) -> Option<Stdout> {
        let to = match args {
            [] => self.variables.get("HOME").cloned(),
            [folder] if folder.text.as_deref() != Some("-") => self.absolute(folder),
            _ => None,
        };
        if self.certainty > Certainty::No {
            // If `cd` failed, nothing after an `&&` ran, and its error line makes the rest
            // uncertain.
            self.effects.cwd = if self.nesting == 0 { to } else { None };
        }
        Some(Stdout::default())
    }

    fn program(
        &mut self,
        name: &str,
        args: &[Arg],
        input: Option<Stdout>,
    ) -> StepResult<Option<Stdout>> {
        let texts: Option<Vec<String>> =
            args.iter().map(|arg| arg.literal().map(str::to_owned)).collect();
        let plain = |text: String| Stdout { bytes: text.into_bytes(), ..Stdout::default() };
        match name {
            "echo" => {
                let is_ambiguous = texts.as_deref().is_some_and(printing::echo_depends_on_shell);
                let doubt = is_ambiguous
                    .then(|| self.reason("prints its backslashes differently in each shell"));
                let printed = texts.as_deref().and_then(printing::echo).map(plain);
                return Ok(printed.map(|printed| Stdout { doubt, ..printed }));
            }
            "printf" if !args.first().is_some_and(Arg::is_flag) => {
                return Ok(texts.as_deref().and_then(printing::printf).map(plain));
            }
            ":" | "true" => return Ok(Some(Stdout::default())),
            "pwd" => return Ok(self.effects.cwd.clone().map(|cwd| plain(cwd + "\n"))),
            // The name is made up, in a folder that no project is in.
            "mktemp" if args.iter().all(|arg| arg.text.as_deref() == Some("-d")) => {
                let path = format!("/.mktemp/{}-{}\n", self.tree.step, self.current.start);
                return Ok(Some(Stdout {
                    doubt: Some(self.reason("generates a temporary name")),
                    ..plain(path)
                }));
            }
            "cat" => return self.cat(args, input),
            "tee" => return self.tee(args, input),
            "git" => self.git(args, input)?,
            "sed" => self.sed(args)?,
            "mkdir" | "touch" | "rm" | "rmdir" | "unlink" | "mv" | "cp" | "chmod" | "ln" => {
                self.file_command(name, args)?
            }
            "pushd" | "popd" => self.effects.cwd = None,
            _ => self.external_program(name, args),
        }
        Ok(None)
    }

    fn external_program(&mut self, name: &str, args: &[Arg]) {
        self.reports_failure = false;
        if matches!(name, "declare" | "export" | "local" | "printf" | "read" | "typeset" | "unset")
        {
            for arg in args.iter().filter_map(|arg| arg.text.as_deref()) {
                self.variables.remove(arg.split('=').next().unwrap_or(arg));
            }
        }
        if name == "exit" {
            self.exit(args);
        }
        let operands: Vec<Arg> = args.iter().filter(|arg| !arg.is_flag()).cloned().collect();
        match programs::write_scope(name, &expand::texts(args)) {
            WriteScope::Nothing => {}
            WriteScope::LockFiles => {
                let is_lock =
                    |path: &&String| programs::LOCK_FILES.contains(&paths::base_name(path));
                for path in self.tree.files.keys().filter(is_lock).cloned().collect::<Vec<_>>() {
                    self.tree.mark_uncertain(&path, &self.reason("may have changed it"));
                }
            }
            WriteScope::Operands if !operands.is_empty() => self.mark_operands_unknown(&operands),
            _ if name == "find" && self.is_find_wipe(args) => self.wipe(),
            _ => self.mark_unknown(args, false),
        }
    }

    fn exit(&mut self, args: &[Arg]) {
        let fails = matches!(expand::texts(args)[..], [Some(status)] if status != "0");
        if self.nesting == 0 && self.certainty == Certainty::Surely {
            self.max_certainty = Certainty::No;
        } else if !(fails && self.call.call_status == CallStatus::Succeeded) {
            self.max_certainty = self.max_certainty.min(Certainty::Probably);
        }
    }

    /// A reason that starts with the current command.
    fn reason(&self, what: &str) -> Reason {
        format!("`{}` {what}", self.quoted_command()).into()
    }

    fn quoted_command(&self) -> String {
        let command =
            self.call.command.get(self.current.clone()).filter(|command| !command.is_empty());
        self.host.quote(command.unwrap_or(&self.call.command))
    }

    /// Marks every file as uncertain, if the current command ran in the project or names it.
    fn mark_unknown(&mut self, args: &[Arg], names_root: bool) {
        self.reports_failure = false;
        let is_near =
            |folder: Option<String>| folder.is_none_or(|folder| self.roots.overlaps(&folder));
        let reaches = |arg: &Arg| {
            is_near(self.absolute(arg))
                || arg.text.as_deref().is_some_and(|text| self.roots.is_named_in(text))
        };
        let is_in_here_document =
            self.call.command.contains("<<") && self.roots.is_named_in(&self.call.command);
        if names_root
            || is_in_here_document
            || is_near(self.effects.cwd.clone())
            || args.iter().any(reaches)
        {
            self.effects.unknown.push(self.current.clone());
            self.tree
                .mark_uncertain("", &self.reason("was not understood, and may have changed it"));
            self.tree.note_unnamed_changes();
        }
    }

    /// Marks the files that these arguments name as uncertain.
    fn mark_operands_unknown(&mut self, args: &[Arg]) {
        let Some(paths) = self.tree_paths(args) else { return self.mark_unknown(args, false) };
        for path in paths.iter().filter(|path| !path.starts_with('/')) {
            self.tree
                .mark_uncertain(path, &self.reason("was not understood, and may have changed it"));
            self.effects.unknown.push(self.current.clone());
            self.tree.note_unnamed_changes();
        }
    }

    /// Treats a call that is only `cat FILE`, after any `cd`, as a read of the file.
    fn check_cat(&mut self, script: &Script) -> StepResult<()> {
        let ([chain], CallStatus::Succeeded) = (&script[..], self.call.call_status) else {
            return Ok(());
        };
        let is_call_of = |name: &str, link: &(Join, Vec<Command>)| match &link.1[..] {
            [Command { words, redirects, .. }] if link.0 == Join::And && redirects.is_empty() => {
                words.len() == 2 && words.first().and_then(Word::bare) == Some(name)
            }
            _ => false,
        };
        let Some((last, before)) = chain.links.split_last() else { return Ok(()) };
        if !is_call_of("cat", last)
            || !before.iter().all(|link| is_call_of("cd", link))
            || self.max_certainty < Certainty::Surely
        {
            return Ok(());
        }
        let words = last.1.iter().filter_map(|command| command.words.last());
        let file = words
            .filter(|word| word.scripts().next().is_none())
            .map(|word| self.argument(word))
            .next()
            .transpose()?;
        let file = file.filter(|file| file.literal().is_some() && !file.is_flag());
        if let Some(path) = file.and_then(|file| self.roots.file(&self.absolute(&file)?)) {
            checkpoint::check_cat_output(self.tree, &path, &self.call.output)?;
            self.effects.has_effect = true;
        }
        Ok(())
    }
}

/// Strips `/bin/` and `/usr/bin/`. A program elsewhere may not be the standard one.
fn program_name(word: &str) -> &str {
    ["/bin/", "/usr/bin/"].into_iter().find_map(|folder| word.strip_prefix(folder)).unwrap_or(word)
}
