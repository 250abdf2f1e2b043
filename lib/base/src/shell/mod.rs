//! The shell parser. It reads recorded command lines, and never runs one.
//!
//! It knows quoting, comments, pipelines, `&&` and `||`, subshells, substitutions, redirections and
//! here-documents. Loops and conditions are not nested: their keywords stay ordinary words.
//!
//! Parsing never fails. On anything else (`case`, functions, arrays, an unclosed quote) the parser
//! makes its best guess and clears [`Parsed::is_understood`]. A caller that must not be wrong checks it.

mod parser;
mod programs;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

pub use parser::parse;
pub use programs::{inline_script, is_shell, program_name, skip_to_program};
pub use words::unescape;

#[derive(Debug)]
pub struct Parsed {
    pub script: Script,
    /// In the order of their `<<` operators.
    pub here_documents: Vec<HereDocument>,
    /// Each comment, without its `#`.
    pub comments: Vec<Range<usize>>,
    /// False if any part of the text had to be guessed at.
    pub is_understood: bool,
}

pub type Script = Vec<Chain>;

/// Pipelines joined by `&&` and `||`. The first one has [`Join::And`].
#[derive(Debug, Default)]
pub struct Chain {
    pub links: Vec<(Join, Vec<Command>)>,
    pub in_background: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Join {
    And,
    Or,
}

#[derive(Debug, Default)]
pub struct Command {
    /// Every span is a range of bytes in the text that was parsed.
    pub span: Range<usize>,
    pub words: Vec<Word>,
    pub subshell: Option<Script>,
    pub redirects: Vec<Redirect>,
}

#[derive(Debug)]
pub enum Redirect {
    /// Standard output, alone, into a file.
    Output {
        to: Word,
        appends: bool,
    },
    /// Any other stream, or several, into a file.
    Errors(Word),
    /// Standard output into another stream, as in `>&2`.
    OutputToStream,
    Input(Word),
    /// An index into [`Parsed::here_documents`].
    HereDocument(usize),
    HereString(Word),
}

#[derive(Debug, Default)]
pub struct HereDocument {
    pub delimiter: String,
    /// Its span leaves out the line that holds the delimiter.
    pub body: Word,
}

#[derive(Debug, Default)]
pub struct Word {
    pub span: Range<usize>,
    pub parts: Vec<Part>,
}

#[derive(Debug)]
pub enum Part {
    Bare(String),
    Quoted(String),
    Variable {
        name: String,
        is_quoted: bool,
    },
    /// `$(…)`, `<(…)` or `>(…)`.
    Substitution {
        script: Script,
        is_quoted: bool,
    },
    /// Backticks have quoting rules of their own, so the script is approximate.
    Backticks(Script),
    /// Source text whose value the parser does not work out, such as `$?` or arithmetic.
    Unknown(String),
}

impl Parsed {
    /// Every pipeline, including those in subshells, substitutions and here-documents.
    pub fn pipelines(&self) -> Vec<&[Command]> {
        let bodies = self.here_documents.iter().flat_map(|document| document.body.scripts());
        [&self.script].into_iter().chain(bodies).flat_map(|script| pipelines(script)).collect()
    }
}

/// Every pipeline of a script, including those in subshells and substitutions.
pub fn pipelines(script: &[Chain]) -> Vec<&[Command]> {
    let mut found = Vec::new();
    for (_, pipeline) in script.iter().flat_map(|chain| &chain.links) {
        found.push(&pipeline[..]);
        for command in pipeline {
            let inner = command.subshell.iter().chain(command.substitutions());
            found.extend(inner.flat_map(|script| pipelines(script)));
        }
    }
    found
}

impl Command {
    /// The [`Word::text`] of each word.
    pub fn texts(&self) -> Vec<String> {
        self.words.iter().map(Word::text).collect()
    }

    /// The scripts that are substituted into its words and redirections.
    pub fn substitutions(&self) -> impl Iterator<Item = &Script> {
        let redirected = self.redirects.iter().filter_map(Redirect::word);
        self.words.iter().chain(redirected).flat_map(Word::scripts)
    }
}

impl Redirect {
    /// The file name, or the text of a here-string.
    pub fn word(&self) -> Option<&Word> {
        match self {
            Self::Output { to: word, .. }
            | Self::Errors(word)
            | Self::Input(word)
            | Self::HereString(word) => Some(word),
            Self::OutputToStream | Self::HereDocument(_) => None,
        }
    }
}

impl Word {
    /// The word without its quotes. A variable reads `${NAME}`, and a substitution `${}`.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for part in &self.parts {
            match part {
                Part::Bare(piece) | Part::Quoted(piece) | Part::Unknown(piece) => {
                    text.push_str(piece)
                }
                Part::Variable { name, .. } => text.extend(["${", name, "}"]),
                Part::Substitution { .. } | Part::Backticks(_) => text.push_str("${}"),
            }
        }
        text
    }

    /// The text of a word that has no quotes and no expansions.
    pub fn bare(&self) -> Option<&str> {
        if let [Part::Bare(text)] = &self.parts[..] { Some(text) } else { None }
    }

    /// The scripts that run when the word is expanded.
    pub fn scripts(&self) -> impl Iterator<Item = &Script> {
        self.parts.iter().filter_map(|part| match part {
            Part::Substitution { script, .. } | Part::Backticks(script) => Some(script),
            _ => None,
        })
    }
}
