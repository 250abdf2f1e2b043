//! The declaration of a program and its subcommands.

use crate::flag::{Completion, Flag, Groups, flatten};

pub struct Program {
    pub name: &'static str,
    pub(crate) about: &'static str,
    pub commands: &'static [Command],
}

pub struct Command {
    /// The subcommand. It is empty for what the program does when it is given none.
    pub name: &'static str,
    /// What follows the name on the usage line, such as `[FLAGS] ID`.
    pub(crate) usage: &'static str,
    pub(crate) about: &'static str,
    pub(crate) flags: Groups,
    pub operands: Completion,
}

impl Program {
    pub fn command(&self, name: &str) -> Option<&'static Command> {
        self.commands.iter().find(|command| command.name == name)
    }

    /// The flags of all its subcommands.
    pub fn flags(&self) -> impl Iterator<Item = Flag> {
        self.commands.iter().flat_map(Command::flags)
    }
}

impl Command {
    pub(crate) const fn new(name: &'static str, usage: &'static str, about: &'static str) -> Self {
        Self { name, usage, about, flags: &[], operands: Completion::Files }
    }

    /// The command of a program that has no subcommands.
    pub(crate) const fn only(usage: &'static str) -> Self {
        Self::new("", usage, "")
    }

    pub(crate) const fn takes(self, flags: Groups) -> Self {
        Self { flags, ..self }
    }

    pub(crate) const fn completes(self, operands: Completion) -> Self {
        Self { operands, ..self }
    }

    pub fn flags(&self) -> impl Iterator<Item = Flag> + use<> {
        flatten(self.flags)
    }
}
