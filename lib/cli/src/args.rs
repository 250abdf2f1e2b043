//! A program's command line, read against its declaration.

use std::any::Any;
use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::num::{IntErrorKind, ParseIntError};
use std::path::PathBuf;
use std::str::FromStr;

use base::error::{Error, ErrorExt, Result};
use library::home::Home;

use crate::flag::Flag;
use crate::parse::{CommandLine, Given, Word, next_word, unknown_flag};
use crate::program::Program;
use crate::programs::shared::{self, HELP, LIBRARY, PLUGIN, VERB, VERSION};
use crate::{SUCCESS, TROUBLE, Verb, verbs};

pub struct Args {
    program: &'static Program,
    subcommand: &'static str,
    flags: Vec<Given>,
    pub operands: Vec<OsString>,
    verb_line: Option<VerbLine>,
}

/// The whole command line of the verb that a program is a stage of.
pub struct VerbLine {
    pub verb: &'static str,
    pub operands: Vec<String>,
    flags: Vec<(Flag, String)>,
}

impl VerbLine {
    fn new(verb: &Verb, line: &CommandLine) -> Self {
        let text = |word: &OsString| word.to_string_lossy().into_owned();
        Self {
            verb: verb.name,
            operands: line.operands.iter().map(text).collect(),
            flags: line.flags.iter().map(|given| (given.flag, text(&given.value))).collect(),
        }
    }

    /// The words of its flags, for a command that goes on from this one.
    pub fn flags_without(&self, left_out: &[Flag]) -> Vec<String> {
        let kept = self.flags.iter().filter(|(flag, _)| !left_out.contains(flag));
        let words = kept.flat_map(|(flag, value)| [Some(flag.name), flag.value.map(|_| &**value)]);
        words.flatten().map(str::to_owned).collect()
    }
}

impl Args {
    /// Reads this process's arguments. For `--help` and `--version` it prints the answer and exits.
    pub(crate) fn parse(program: &'static Program) -> Result<Self> {
        let (mut parser, mut line) = (lexopt::Parser::from_env(), CommandLine::default());
        let mut verb_line = None;
        loop {
            // A flag may come before its subcommand, so the check of each flag comes at the end.
            let own = program.command(line.subcommand).into_iter().flat_map(|own| own.flags());
            let known: Vec<Flag> =
                own.chain(shared::OF_PROGRAMS.iter().copied()).chain(program.flags()).collect();
            let find = |name: &str| {
                let flag = known.iter().copied().find(|flag| flag.is_called(name));
                flag.ok_or_else(|| unknown_flag(name))
            };
            match next_word(&mut parser, find)? {
                None => break,
                Some(Word::Flag(Given { flag, .. })) if flag == HELP => {
                    print_and_exit(&program.help(line.subcommand))
                }
                Some(Word::Flag(Given { flag, .. })) if flag == VERSION => {
                    print_and_exit(concat!("daybook ", env!("CARGO_PKG_VERSION"), "\n"))
                }
                Some(Word::Flag(Given { flag, value })) if flag == VERB => {
                    let (verb, whole) = parse_verb(&value, &mut parser, program, line.subcommand)?;
                    verb_line = Some(VerbLine::new(verb, &whole));
                    let share = verb.share(whole, program.name, line.subcommand)?;
                    line.flags.extend(share.flags);
                    line.operands.extend(share.operands);
                }
                Some(word) => line.push(word, program.commands.iter().map(|command| command.name)),
            }
        }
        let CommandLine { subcommand, flags, operands } = line;
        let args = Self { program, subcommand, flags, operands, verb_line };
        if program.command(subcommand).is_none() {
            return Err(args.unknown_command());
        }
        if let Some(given) = args.flags.iter().find(|given| !args.is_declared(given.flag)) {
            return Err(unknown_flag(given.flag.name));
        }
        args.get_path(LIBRARY)?;
        args.get_paths(PLUGIN)?.into_iter().for_each(agents::plugin::register);
        Ok(args)
    }

    fn is_declared(&self, flag: Flag) -> bool {
        let command = self.program.command(self.subcommand);
        shared::OF_PROGRAMS.contains(&flag)
            || command.is_some_and(|command| command.flags().any(|declared| declared == flag))
    }

    fn given(&self, flag: Flag) -> impl Iterator<Item = &Given> {
        self.flags.iter().filter(move |given| given.flag == flag)
    }

    /// The subcommand, or an empty string.
    pub fn command(&self) -> &'static str {
        self.subcommand
    }

    /// The error for a missing or unknown subcommand.
    pub fn unknown_command(&self) -> Error {
        Error::usage(match self.words().first() {
            Some(word) => format!("'{word}' is not a command of {}", self.program.name),
            None => "a command is needed".to_owned(),
        })
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.given(flag).next().is_some()
    }

    /// Whichever of these flags was given last.
    pub fn last_of(&self, flags: &[Flag]) -> Option<Flag> {
        self.flags.iter().map(|given| given.flag).rfind(|flag| flags.contains(flag))
    }

    /// The flag's last value.
    pub fn get<T: FromStr<Err: Display + 'static>>(&self, flag: Flag) -> Result<Option<T>> {
        Ok(self.get_all(flag)?.pop())
    }

    pub fn get_all<T: FromStr<Err: Display + 'static>>(&self, flag: Flag) -> Result<Vec<T>> {
        let parse = |Given { flag, value }: &Given| {
            let value = value.to_string_lossy();
            let refuse = |why| Error::usage(format!("{} {value}: {}", flag.name, explain(&why)));
            value.parse::<T>().map_err(refuse)
        };
        self.given(flag).map(parse).collect()
    }

    /// The flag's last value, which need not be UTF-8 but may not be empty.
    pub fn get_path(&self, flag: Flag) -> Result<Option<PathBuf>> {
        Ok(self.get_paths(flag)?.pop())
    }

    pub fn get_paths(&self, flag: Flag) -> Result<Vec<PathBuf>> {
        let path = |Given { flag, value }: &Given| {
            if value.is_empty() {
                return Err(Error::usage(format!("{} needs a path", flag.name)));
            }
            Ok(PathBuf::from(value))
        };
        self.given(flag).map(path).collect()
    }

    pub fn no_operands(&self) -> Result<()> {
        let extra = self.words().into_iter().next();
        extra.map_or(Ok(()), |word| Err(Error::usage(format!("unexpected argument '{word}'"))))
    }

    /// The operands as text.
    pub fn words(&self) -> Vec<String> {
        self.operands.iter().map(|word| word.to_string_lossy().into_owned()).collect()
    }

    /// Whether `--library` was given, here or to the driver. Such a library may be somebody else's.
    pub fn names_library(&self) -> bool {
        self.has(LIBRARY) || base::paths::env_path("DAYBOOK_NO_REFRESH").is_some()
    }

    /// The words that make a printed command use the same library. There are none for the usual one.
    pub fn library_flag(&self) -> Vec<String> {
        match self.home() {
            Ok(home) if self.names_library() => {
                vec![LIBRARY.name.to_owned(), home.root().to_string_lossy().into_owned()]
            }
            _ => Vec::new(),
        }
    }

    pub fn verb_line(&self) -> Option<&VerbLine> {
        self.verb_line.as_ref()
    }

    /// daybook's folder.
    pub fn home(&self) -> Result<Home> {
        self.get_path(LIBRARY)?.map_or_else(Home::from_env, |root| Ok(Home::at(root)))
    }
}

/// Why a value was refused. The standard library's words about numbers are for programmers.
fn explain(why: &(impl Display + 'static)) -> String {
    match (why as &dyn Any).downcast_ref::<ParseIntError>().map(ParseIntError::kind) {
        Some(IntErrorKind::Zero) => "write 1 or more".to_owned(),
        Some(IntErrorKind::PosOverflow) => "the number is too large".to_owned(),
        Some(_) => "write a whole number".to_owned(),
        None => why.to_string(),
    }
}

/// Reads the remaining words as a verb's command line.
fn parse_verb(
    name: &OsString,
    parser: &mut lexopt::Parser,
    program: &Program,
    subcommand: &str,
) -> Result<(&'static Verb, CommandLine)> {
    let name = name.to_string_lossy();
    let verb =
        verbs::named(&name).ok_or_else(|| Error::usage(format!("'{name}' is not a verb")))?;
    match verb.parse(parser.try_raw_args().into_iter().flatten()) {
        Ok(line) => Ok((verb, line)),
        Err(error) if verb.is_first_stage(program.name, subcommand) => Err(error),
        // Every stage finds the same mistake, and one message is enough.
        Err(_) => std::process::exit(TROUBLE.into()),
    }
}

fn print_and_exit(text: &str) -> ! {
    let _ = io::stdout().write_all(text.as_bytes());
    std::process::exit(SUCCESS.into())
}
