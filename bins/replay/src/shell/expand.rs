//! From words to arguments, and from arguments to paths in the tree.

use base::paths::{is_windows_path, normalize};
use base::shell::{Part, Redirect, Word};

use super::outcome::{Certainty, Ending};
use super::{Printed, Shell};
use crate::files::Flow;
use crate::files::tree::Reason;
use crate::paths;

/// A longer value is taken as unknown, so that one that doubles itself cannot fill memory.
const LONGEST_VARIABLE: usize = 1 << 16;

#[derive(Debug, Clone, Default)]
pub struct Arg {
    /// `None` if the log does not tell it.
    pub text: Option<String>,
    /// The text as a pattern, if it has a wildcard outside quotes.
    pub pattern: Option<String>,
    pub doubt: Option<Reason>,
}

impl Arg {
    pub fn plain(text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..Self::default() }
    }

    /// The text, if it is surely what the program got.
    pub fn literal(&self) -> Option<&str> {
        self.text.as_deref().filter(|_| self.pattern.is_none() && self.doubt.is_none())
    }

    pub fn is_flag(&self) -> bool {
        self.text.as_deref().is_some_and(|text| text.starts_with('-'))
    }

    pub fn is_assignment(&self) -> bool {
        self.text.as_deref().and_then(assigned_name).is_some()
    }
}

pub fn texts(args: &[Arg]) -> Vec<Option<&str>> {
    args.iter().map(|arg| arg.text.as_deref()).collect()
}

fn assigned_name(text: &str) -> Option<&str> {
    let (name, _) = text.split_once('=')?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'))
        .then_some(name)
}

impl Shell<'_, '_> {
    /// A command's arguments. The assignments before them are made, or dropped.
    pub(super) fn arguments(&mut self, words: &[Word]) -> Flow<Vec<Arg>> {
        let name_in = |word: &Word| match word.parts.first()? {
            Part::Bare(text) => assigned_name(text.replace("+=", "=").as_str()).map(str::to_owned),
            _ => None,
        };
        let names: Vec<String> = words.iter().map_while(name_in).collect();
        let mut args = words.iter().map(|word| self.argument(word)).collect::<Flow<Vec<_>>>()?;
        let command = args.split_off(names.len());
        for (name, arg) in names.into_iter().zip(args).filter(|_| command.is_empty()) {
            let value =
                arg.text.as_deref().and_then(|text| text.strip_prefix(&name)?.strip_prefix('='));
            let is_sure = self.nesting == 0
                && self.certainty >= Certainty::Probably
                && (arg.doubt.is_none() || value.is_some_and(|it| it.starts_with("/.mktemp/")));
            match value.filter(|it| is_sure && it.len() < LONGEST_VARIABLE && !it.starts_with('~'))
            {
                Some(value) => self.variables.insert(name, value.to_owned()),
                None => self.variables.remove(&name),
            };
        }
        Ok(command)
    }

    pub(super) fn argument(&mut self, word: &Word) -> Flow<Arg> {
        let (mut text, mut pattern) = (String::new(), String::new());
        let (mut is_known, mut has_wildcard, mut doubt) = (true, false, None);
        for (at, part) in word.parts.iter().enumerate() {
            let (value, is_quoted) = match part {
                Part::Bare(bare) => {
                    let bare = if at == 0 { self.with_home(bare) } else { Some(bare.clone()) };
                    let bare =
                        bare.filter(|it| !it.replace("{}", "").contains('{') || it.contains("@{"));
                    // Some shells take `name=~` for the home folder, even in an argument.
                    let bare = bare.filter(|it| !it.contains("=~"));
                    is_known &= bare.is_some();
                    has_wildcard |= bare.as_ref().is_some_and(|it| {
                        it.contains(['*', '?', '[']) && !matches!(&**it, "[" | "[[")
                    });
                    text.extend(bare.clone());
                    pattern.extend(bare);
                    continue;
                }
                Part::Quoted(quoted) => (Some(quoted.clone()), true),
                Part::Variable { name, is_quoted } if name == "PWD" => {
                    (self.found.cwd.clone(), *is_quoted)
                }
                Part::Variable { name, is_quoted } => {
                    (self.variables.get(name).cloned(), *is_quoted)
                }
                Part::Substitution { script, is_quoted } => {
                    let printed = self.isolated(
                        script,
                        Ending::Returned,
                        self.certainty.max(Certainty::Maybe),
                    )?;
                    doubt = doubt.or(printed.as_ref().and_then(|it| it.doubt.clone()));
                    let output = printed.and_then(|it| String::from_utf8(it.bytes).ok());
                    (output.map(|it| it.trim_end_matches('\n').to_owned()), *is_quoted)
                }
                Part::Backticks(_) => {
                    // Their quoting is only approximated, so they count as an unknown command.
                    self.unknown(&[Arg::default()], false);
                    (None, true)
                }
                Part::Unknown(_) => (None, true),
            };
            // Outside quotes, a value may be split, dropped or taken for a pattern.
            let is_one_word =
                |it: &String| !it.is_empty() && !it.contains([' ', '\t', '\n', '*', '?', '[']);
            let value = value.filter(|value| is_quoted || is_one_word(value));
            is_known &= value.is_some();
            for c in value.iter().flat_map(|value| value.chars()) {
                text.push(c);
                pattern.extend("*?[\\".contains(c).then_some('\\').into_iter().chain([c]));
            }
        }
        if text.contains("/.mktemp/") {
            doubt.get_or_insert_with(|| self.because("holds a name that was made up"));
        }
        let pattern = Some(pattern).filter(|_| has_wildcard && is_known);
        Ok(Arg { text: Some(text).filter(|_| is_known), pattern, doubt })
    }

    fn with_home(&self, text: &str) -> Option<String> {
        match text.strip_prefix('~') {
            Some(rest) if rest.is_empty() || rest.starts_with('/') => {
                Some(self.variables.get("HOME")?.clone() + rest)
            }
            Some(_) => None,
            None => Some(text.to_owned()),
        }
    }

    /// What a command reads on its standard input.
    pub(super) fn input(
        &mut self,
        redirects: &[Redirect],
        piped: Option<Printed>,
    ) -> Flow<Option<Printed>> {
        let mut input = piped;
        let printed = |arg: Arg, end: &str| {
            Some(Printed {
                bytes: (arg.text? + end).into_bytes(),
                doubt: arg.doubt,
                ..Printed::default()
            })
        };
        for redirect in redirects {
            input = match redirect {
                Redirect::HereString(word) => printed(self.argument(word)?, "\n"),
                Redirect::HereDocument(index) => match self.documents.get(*index) {
                    Some(document) => printed(self.argument(&document.body)?, ""),
                    None => None,
                },
                Redirect::Input(word) => {
                    let file = self.argument(word)?;
                    self.cat(&[file], None)?
                }
                _ => continue,
            };
        }
        Ok(input)
    }

    pub(super) fn absolute(&self, arg: &Arg) -> Option<String> {
        let text = arg.text.as_deref().filter(|text| !text.is_empty())?;
        if text.starts_with('/') || is_windows_path(text) {
            return Some(normalize(text));
        }
        Some(normalize(&format!("{}/{text}", self.found.cwd.as_deref()?)))
    }

    /// An argument's name in the tree. What is in `.git` counts as outside the project.
    pub(super) fn place(&self, arg: &Arg) -> Option<String> {
        let path = self.absolute(arg)?;
        Some(self.roots.relative(&path).filter(|it| !paths::is_in_git(it)).unwrap_or(path))
    }

    /// The same for many, with each pattern replaced by the known files and folders that it matches.
    pub(super) fn places(&self, args: &[Arg]) -> Option<Vec<String>> {
        let mut places = Vec::new();
        for arg in args {
            let Some(pattern) = &arg.pattern else {
                places.push(self.place(arg)?);
                continue;
            };
            let pattern = self.place(&Arg::plain(pattern))?;
            let regex = paths::glob(&pattern.replace("**", "*"))?;
            let is_hidden = |path: &str| {
                let mut pairs = path.split('/').zip(pattern.split('/'));
                pairs.any(|(name, wanted)| name.starts_with('.') && !wanted.starts_with('.'))
            };
            let files = self.tree.under(if pattern.starts_with('/') { "/" } else { "" });
            let names = files.iter().flat_map(|file| paths::parents(file).chain([file.as_str()]));
            let mut matches: Vec<_> =
                names.filter(|name| regex.is_match(name) && !is_hidden(name)).collect();
            matches.sort_unstable();
            matches.dedup();
            places.extend(matches.into_iter().map(str::to_owned));
        }
        Some(places)
    }
}
