//! Sorts the words of a command line into flags and operands.

use std::ffi::OsString;

use base::error::{Error, ErrorExt, Result};

use crate::flag::Flag;

/// A flag on a command line.
pub struct Given {
    pub flag: Flag,
    /// Empty for a switch.
    pub value: OsString,
}

pub(crate) enum Word {
    Flag(Given),
    Operand(OsString),
}

#[derive(Default)]
pub struct CommandLine {
    /// Empty if there is none.
    pub subcommand: &'static str,
    pub flags: Vec<Given>,
    pub operands: Vec<OsString>,
}

impl CommandLine {
    /// Adds a word. The first operand becomes the subcommand if it is one of `subcommands`.
    pub(crate) fn push(&mut self, word: Word, mut subcommands: impl Iterator<Item = &'static str>) {
        let is_first = self.subcommand.is_empty() && self.operands.is_empty();
        match word {
            Word::Flag(given) => self.flags.push(given),
            Word::Operand(operand) => match subcommands.find(|&name| operand == name) {
                Some(name) if is_first && !name.is_empty() => self.subcommand = name,
                _ => self.operands.push(operand),
            },
        }
    }
}

/// The next operand, or the next flag with its value. `find` looks a flag up by its name.
pub(crate) fn next_word(
    parser: &mut lexopt::Parser,
    find: impl Fn(&str) -> Result<Flag>,
) -> Result<Option<Word>> {
    let name = match parser.next().map_err(|error| Error::usage(error.to_string()))? {
        None => return Ok(None),
        Some(lexopt::Arg::Value(operand)) => return Ok(Some(Word::Operand(operand))),
        Some(lexopt::Arg::Short(letter)) => format!("-{letter}"),
        Some(lexopt::Arg::Long(name)) => format!("--{name}"),
    };
    let flag = find(&name)?;
    let value = match flag.value {
        Some(_) => parser.value().map_err(|_| Error::usage(format!("{name} needs a value")))?,
        None => OsString::new(),
    };
    Ok(Some(Word::Flag(Given { flag, value })))
}

pub(crate) fn unknown_flag(name: &str) -> Error {
    Error::usage(format!("unknown flag {name}"))
}
