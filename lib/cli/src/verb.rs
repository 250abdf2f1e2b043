//! The declaration of a verb: the flags that it offers, and the stage that each one goes to.
//!
//! The driver puts `--verb=NAME` before a workflow's arguments, and the workflow hands `"$@"` to
//! each stage. The stage reads what follows `--verb` as that verb's command line, and keeps its share.

use std::ffi::OsString;

use base::error::{Error, ErrorExt, Result};

use crate::flag::{Completion, Flag, Groups, flatten};
use crate::parse::{CommandLine, Given, next_word, unknown_flag};
use crate::program::Command;
use crate::programs;

pub struct Verb {
    pub name: &'static str,
    /// What follows the name on the usage line. Each further line is another form.
    pub(crate) usage: &'static str,
    pub(crate) about: &'static str,
    /// The flags that the workflow reads itself, after calling `parse`.
    pub(crate) own_flags: &'static [Flag],
    /// The first stage is the one that reports a mistake in the command line.
    pub(crate) stages: &'static [Stage],
    /// Words that choose a form when they are the first operand, each with its own operands.
    pub subcommands: &'static [(&'static str, Completion)],
    pub operands: Completion,
}

/// A program to which a workflow passes `"$@"`.
pub(crate) struct Stage {
    /// The program and its subcommand, such as `store list`.
    command: &'static str,
    flags: Groups,
    is_main: bool,
    needs: Option<Flag>,
}

impl Stage {
    /// A stage that gets these flags and nothing else.
    pub const fn new(command: &'static str, flags: Groups) -> Self {
        Self { command, flags, is_main: false, needs: None }
    }

    /// A stage that also gets the operands, and the flags of its program that the verb does not list.
    pub const fn main(command: &'static str, flags: Groups) -> Self {
        Self { is_main: true, ..Self::new(command, flags) }
    }

    /// The stage runs only if `flag` is given, so its flags are refused without that one.
    pub const fn needs(self, flag: Flag) -> Self {
        Self { needs: Some(flag), ..self }
    }

    fn names(&self) -> (&'static str, &'static str) {
        self.command.split_once(' ').unwrap_or((self.command, ""))
    }

    fn declaration(&self) -> Option<&'static Command> {
        let (program, subcommand) = self.names();
        programs::named(program)?.command(subcommand)
    }

    fn listed(&self, name: &str) -> Option<Flag> {
        flatten(self.flags).find(|flag| flag.name == name)
    }
}

impl Verb {
    pub(crate) const fn new(name: &'static str, usage: &'static str, about: &'static str) -> Self {
        let operands = Completion::Files;
        Self { name, usage, about, own_flags: &[], stages: &[], subcommands: &[], operands }
    }

    pub(crate) const fn own_flags(self, own_flags: &'static [Flag]) -> Self {
        Self { own_flags, ..self }
    }

    pub(crate) const fn stages(self, stages: &'static [Stage]) -> Self {
        Self { stages, ..self }
    }

    pub(crate) const fn subcommands(self, words: &'static [(&'static str, Completion)]) -> Self {
        Self { subcommands: words, ..self }
    }

    pub(crate) const fn completes(self, operands: Completion) -> Self {
        Self { operands, ..self }
    }

    /// The flags that help and completion show. One that goes to several stages comes several times.
    pub fn listed_flags(&self) -> impl Iterator<Item = Flag> {
        let of_stages = self.stages.iter().flat_map(|stage| flatten(stage.flags));
        self.own_flags.iter().copied().chain(of_stages)
    }

    /// Every flag that it accepts.
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        let main_stages = self.stages.iter().filter(|stage| stage.is_main);
        self.listed_flags()
            .chain(main_stages.filter_map(Stage::declaration).flat_map(Command::flags))
    }

    pub fn parse(&self, words: impl IntoIterator<Item = OsString>) -> Result<CommandLine> {
        let (mut parser, mut line) = (lexopt::Parser::from_args(words), CommandLine::default());
        loop {
            let find = |name: &str| {
                let flag = self.flags().find(|flag| flag.is_called(name));
                flag.ok_or_else(|| self.unknown_flag(name, &line))
            };
            let Some(word) = next_word(&mut parser, find)? else { break };
            line.push(word, self.subcommands.iter().map(|&(name, _)| name));
        }
        for stage in self.stages {
            let Some(needed) = stage.needs else { continue };
            let used = line.flags.iter().find(|given| stage.listed(given.flag.name).is_some());
            if let Some(Given { flag, .. }) = used
                && line.flags.iter().all(|given| given.flag.name != needed.name)
            {
                return Err(Error::usage(format!("{} needs {}", flag.name, needed.name)));
            }
        }
        Ok(line)
    }

    /// After words to search for, it is probably a part of a pasted command.
    fn unknown_flag(&self, name: &str, before: &CommandLine) -> Error {
        let error = unknown_flag(name);
        if before.operands.is_empty() || !self.usage.contains("WORD") {
            return error;
        }
        Error::usage(format!("{error}; to search for it, quote the words or put -- before them"))
    }

    pub(crate) fn is_first_stage(&self, program: &str, subcommand: &str) -> bool {
        self.stages.first().is_some_and(|stage| stage.names() == (program, subcommand))
    }

    /// The part of this verb's command line that belongs to one stage.
    pub(crate) fn share(
        &self,
        line: CommandLine,
        program: &str,
        subcommand: &str,
    ) -> Result<CommandLine> {
        let stage = self.stages.iter().find(|stage| stage.names() == (program, subcommand));
        let Some((stage, command)) = stage.and_then(|stage| Some((stage, stage.declaration()?)))
        else {
            let stage = format!("{program} {subcommand}");
            return Err(Error::new(format!("'{}' is not a stage of {}", stage.trim(), self.name)));
        };
        let mut share = CommandLine::default();
        for given in line.flags {
            let name = given.flag.name;
            let is_unlisted = || self.listed_flags().all(|flag| flag.name != name);
            let flag = match stage.listed(name) {
                Some(flag) => flag,
                None if stage.is_main && is_unlisted() => given.flag,
                None => continue,
            };
            // One form of a verb may lack a flag that another form has.
            if command.flags().all(|declared| declared != flag) {
                let form = if subcommand.is_empty() { program } else { subcommand };
                return Err(Error::usage(format!("{} for '{form}'", unknown_flag(name))));
            }
            share.flags.push(Given { flag, ..given });
        }
        if stage.is_main {
            share.operands = line.operands;
        }
        Ok(share)
    }
}

#[cfg(test)]
mod tests {
    use crate::verbs;

    #[test]
    fn every_stage_is_a_declared_command() {
        for verb in verbs::all() {
            for stage in verb.stages {
                assert!(stage.declaration().is_some(), "{}: {}", verb.name, stage.command);
            }
        }
    }

    #[test]
    fn a_name_has_a_value_in_every_stage_of_a_verb_or_in_none() {
        for verb in verbs::all() {
            for flag in verb.listed_flags() {
                let mut namesakes = verb.listed_flags().filter(|other| other.name == flag.name);
                let agree = namesakes.all(|other| other.value.is_some() == flag.value.is_some());
                assert!(agree, "{} {}", verb.name, flag.name);
            }
        }
    }
}
