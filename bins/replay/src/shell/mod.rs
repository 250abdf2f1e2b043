//! Interprets a recorded command line against the tree. Nothing here starts a program.

mod chains;
mod contents;
mod effects;
mod expand;
mod git;
pub mod outcome;
mod printing;
mod programs;
mod sed;

use std::collections::HashMap;
use std::ops::Range;

use base::paths::normalize;
use base::shell::{Command, HereDocument, Join, Script, Word};

use crate::files::tree::{Reason, Tree};
use crate::files::{Flow, checkpoint};
use crate::paths::{self, Roots};
use crate::repository::Operation;
use expand::Arg;
use outcome::{Call, Certainty, Complaint, Ending};
use programs::Reach;

/// What the interpreter cannot do by itself.
pub trait Host {
    /// A command as the report may quote it.
    fn quote(&self, command: &str) -> String;
    fn git(&mut self, tree: &mut Tree<'_>, operation: &Operation) -> Flow<()>;
    /// Runs the part of the call that was approved. False if it may not be run from `cwd`.
    fn execute(&mut self, tree: &mut Tree<'_>, cwd: Option<&str>) -> Flow<bool>;
}

/// What one call came to.
#[derive(Debug, Default)]
pub struct Findings {
    pub has_effect: bool,
    /// The commands that were not understood, by their place in the call.
    pub unknown: Vec<Range<usize>>,
    /// The command that destroyed the tree.
    pub wipe: Option<String>,
    /// The git commands that may have changed files, and were not followed.
    pub git: Vec<String>,
    pub cwd: Option<String>,
}

/// Bytes that a command printed.
#[derive(Debug, Clone, Default)]
struct Printed {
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
    /// The part of the call that is to be run for real, and whether it has been.
    approved: Option<Range<usize>>,
    has_executed: Option<bool>,
    variables: HashMap<String, String>,
    /// How far the folder, and so everything else, is to be trusted.
    ceiling: Certainty,
    /// How many loops, conditions and groups are open.
    nesting: usize,
    complaints: Vec<Complaint<'a>>,
    commits_seen: usize,
    /// The command being interpreted.
    current: Range<usize>,
    certainty: Certainty,
    /// Whether it is one that fails only with a complaint.
    is_dependable: bool,
    found: Findings,
}

/// How to take a call, beyond what it records.
#[derive(Debug, Default)]
pub struct Setting {
    pub approved: Option<Range<usize>>,
    pub is_folder_guessed: bool,
}

pub fn interpret(
    tree: &mut Tree<'_>,
    roots: &Roots,
    host: &mut dyn Host,
    call: &Call,
    setting: Setting,
) -> Flow<Findings> {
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
        ceiling: match call.ending {
            Ending::Unknown => Certainty::Maybe,
            // These change how every word after them is expanded.
            _ if ["IFS=", "set -f", "noglob"].iter().any(|it| call.command.contains(it)) => {
                Certainty::Probably
            }
            _ if setting.is_folder_guessed => Certainty::Probably,
            _ => Certainty::Surely,
        },
        nesting: 0,
        complaints: call.complaints(),
        commits_seen: 0,
        current: 0..call.command.len(),
        certainty: Certainty::Maybe,
        is_dependable: false,
        found: Findings { cwd: call.cwd.as_deref().map(normalize), ..Findings::default() },
    };
    if call.ending != Ending::Refused {
        if parsed.is_understood {
            shell.script(&parsed.script, call.ending, Certainty::Surely)?;
            shell.check_cat(&parsed.script)?;
        } else if !shell.is_executed()? {
            shell.unknown(&[], roots.is_named_in(&call.command));
        }
    }
    if shell.approved.is_some() && shell.has_executed.is_none() {
        shell.host.execute(shell.tree, call.cwd.as_deref())?;
    }
    Ok(shell.found)
}

impl Shell<'_, '_> {
    fn command(
        &mut self,
        command: &Command,
        piped: Option<Printed>,
        certainty: Certainty,
    ) -> Flow<Option<Printed>> {
        let (words, is_header) = self.past_keywords(&command.words);
        let is_nested = self.nesting > 0 || words.len() < command.words.len();
        self.certainty = if is_nested { Certainty::Maybe } else { certainty }.min(self.ceiling);
        self.current = command.span.clone();
        let mut args = self.arguments(words)?;
        let input = self.input(&command.redirects, piped)?;
        self.is_dependable = true;
        while let Some(length) = programs::wrapper_length(&expand::texts(&args)) {
            args.drain(..length);
            args.drain(..args.iter().take_while(|arg| arg.is_assignment()).count());
        }
        let name = args.first().map(|name| name.text.as_deref().map(program_name));
        let printed = match name {
            Some(Some("cd")) => self.enter(&args[1..]),
            _ if self.is_executed()? => return Ok(None),
            _ if is_header => None,
            None => Some(Printed::default()).filter(|_| command.words.is_empty()),
            Some(None) => {
                self.unknown(&args, false);
                None
            }
            Some(Some(name)) => self.program(name, &args[1..], input)?,
        };
        // The status of `! a` or of `if …; fi` is not that of the last command in it.
        self.is_dependable &= !is_nested;
        self.redirect(&command.redirects, printed)
    }

    /// The words after `if`, `do` and the like, and whether they are the head of a loop.
    fn past_keywords<'w>(&mut self, mut words: &'w [Word]) -> (&'w [Word], bool) {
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

    /// Whether the current command is in the part that is run for real. The first such runs it.
    fn is_executed(&mut self) -> Flow<bool> {
        let overlaps =
            |part: &Range<usize>| part.start < self.current.end && self.current.start < part.end;
        let Some(part) = self.approved.clone().filter(overlaps) else { return Ok(false) };
        if self.has_executed.is_none() {
            // A `cd` in the part is run with it, so it starts where the call did.
            let before = self.call.command.get(part.start..self.current.start).unwrap_or("");
            let has_moved =
                before.split_whitespace().any(|word| word.trim_start_matches('(') == "cd");
            let cwd = if has_moved { self.call.cwd.clone() } else { self.found.cwd.clone() };
            self.has_executed = Some(self.host.execute(self.tree, cwd.as_deref())?);
        }
        self.found.has_effect |= self.has_executed == Some(true);
        Ok(self.has_executed == Some(true))
    }

    fn enter(&mut self, args: &[Arg]) -> Option<Printed> {
        let to = match args {
            [] => self.variables.get("HOME").cloned(),
            [folder] if folder.text.as_deref() != Some("-") => self.absolute(folder),
            _ => None,
        };
        if self.certainty > Certainty::No {
            // If it failed, nothing after an `&&` ran; a complaint casts doubt on the rest anyway.
            self.found.cwd = to.filter(|_| self.nesting == 0);
        }
        Some(Printed::default())
    }

    fn program(
        &mut self,
        name: &str,
        args: &[Arg],
        input: Option<Printed>,
    ) -> Flow<Option<Printed>> {
        let texts: Option<Vec<String>> =
            args.iter().map(|arg| arg.literal().map(str::to_owned)).collect();
        let plain = |text: String| Printed { bytes: text.into_bytes(), ..Printed::default() };
        match name {
            "echo" => {
                let is_moot = texts.as_deref().is_some_and(printing::echo_depends_on_shell);
                let doubt = is_moot
                    .then(|| self.because("prints its backslashes differently in each shell"));
                let printed = texts.as_deref().and_then(printing::echo).map(plain);
                return Ok(printed.map(|printed| Printed { doubt, ..printed }));
            }
            "printf" if !args.first().is_some_and(Arg::is_flag) => {
                return Ok(texts.as_deref().and_then(printing::printf).map(plain));
            }
            ":" | "true" => return Ok(Some(Printed::default())),
            "pwd" => return Ok(self.found.cwd.clone().map(|cwd| plain(cwd + "\n"))),
            // Its folder is one that no project is in.
            "mktemp" if args.iter().all(|arg| arg.text.as_deref() == Some("-d")) => {
                let path = format!("/.mktemp/{}-{}\n", self.tree.step, self.current.start);
                return Ok(Some(Printed {
                    doubt: Some(self.because("makes up a name")),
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
            "pushd" | "popd" => self.found.cwd = None,
            _ => self.foreign(name, args),
        }
        Ok(None)
    }

    fn foreign(&mut self, name: &str, args: &[Arg]) {
        self.is_dependable = false;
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
        match programs::reach(name, &expand::texts(args)) {
            Reach::Nothing => {}
            Reach::LockFiles => {
                let is_lock =
                    |path: &&String| programs::LOCK_FILES.contains(&paths::base_name(path));
                for path in self.tree.files.keys().filter(is_lock).cloned().collect::<Vec<_>>() {
                    self.tree.doubt(&path, &self.because("may have changed it"));
                }
            }
            Reach::Operands if !operands.is_empty() => self.unknown_on(&operands),
            _ if name == "find" && self.is_find_wipe(args) => self.wipe(),
            _ => self.unknown(args, false),
        }
    }

    fn exit(&mut self, args: &[Arg]) {
        let fails = matches!(expand::texts(args)[..], [Some(status)] if status != "0");
        if self.nesting == 0 && self.certainty == Certainty::Surely {
            self.ceiling = Certainty::No;
        } else if !(fails && self.call.ending == Ending::Succeeded) {
            self.ceiling = self.ceiling.min(Certainty::Probably);
        }
    }

    /// A reason that starts with the current command.
    fn because(&self, what: &str) -> Reason {
        format!("`{}` {what}", self.quoted()).into()
    }

    fn quoted(&self) -> String {
        let command = self.call.command.get(self.current.clone()).filter(|it| !it.is_empty());
        self.host.quote(command.unwrap_or(&self.call.command))
    }

    /// The current command may have changed any file, if it was anywhere near the project.
    fn unknown(&mut self, args: &[Arg], names_root: bool) {
        self.is_dependable = false;
        let is_near = |folder: Option<String>| folder.is_none_or(|it| self.roots.overlaps(&it));
        let reaches = |arg: &Arg| {
            is_near(self.absolute(arg))
                || arg.text.as_deref().is_some_and(|it| self.roots.is_named_in(it))
        };
        let is_fed = self.call.command.contains("<<") && self.roots.is_named_in(&self.call.command);
        if names_root || is_fed || is_near(self.found.cwd.clone()) || args.iter().any(reaches) {
            self.found.unknown.push(self.current.clone());
            self.tree.doubt("", &self.because("was not understood, and may have changed it"));
            self.tree.note_upheaval();
        }
    }

    /// The current command may have changed what these arguments name.
    fn unknown_on(&mut self, args: &[Arg]) {
        let Some(paths) = self.places(args) else { return self.unknown(args, false) };
        for path in paths.iter().filter(|path| !path.starts_with('/')) {
            self.tree.doubt(path, &self.because("was not understood, and may have changed it"));
            self.found.unknown.push(self.current.clone());
            self.tree.note_upheaval();
        }
    }

    /// A call that is one plain `cat FILE`, after any `cd`, shows the file.
    fn check_cat(&mut self, script: &Script) -> Flow<()> {
        let ([chain], Ending::Succeeded) = (&script[..], self.call.ending) else { return Ok(()) };
        let is = |name: &str, link: &(Join, Vec<Command>)| match &link.1[..] {
            [Command { words, redirects, .. }] if link.0 == Join::And && redirects.is_empty() => {
                words.len() == 2 && words.first().and_then(Word::bare) == Some(name)
            }
            _ => false,
        };
        let Some((last, before)) = chain.links.split_last() else { return Ok(()) };
        if !is("cat", last)
            || !before.iter().all(|link| is("cd", link))
            || self.ceiling < Certainty::Surely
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
            checkpoint::printed(self.tree, &path, &self.call.output)?;
            self.found.has_effect = true;
        }
        Ok(())
    }
}

/// A program in one of the system's folders is the one that its bare name means.
fn program_name(word: &str) -> &str {
    ["/bin/", "/usr/bin/"].into_iter().find_map(|folder| word.strip_prefix(folder)).unwrap_or(word)
}
