//! Expands words into arguments, and maps arguments to paths in the tree.

use base::paths::{is_windows_path, normalize};
use base::shell::{Part, Redirect, Word};

use super::outcome::{CallStatus, Certainty};
use super::{Shell, Stdout};
use crate::files::StepResult;
use crate::files::tree::Reason;
use crate::paths;

/// A longer value is treated as unknown, so that a variable that doubles itself cannot fill memory.
const MAX_VARIABLE_BYTES: usize = 1 << 16;

#[derive(Debug, Clone, Default)]
pub struct Arg {
    /// `None` if the value cannot be worked out from the log.
    pub text: Option<String>,
    /// The text as a pattern, if it has a wildcard outside quotes.
    pub pattern: Option<String>,
    pub doubt: Option<Reason>,
}

impl Arg {
    pub fn plain(text: &str) -> Self {
        Self { text: Some(text.to_owned()), ..Self::default() }
    }

    /// The text, if it is certainly what the program received.
    pub fn literal(&self) -> Option<&str> {
        if self.pattern.is_none() && self.doubt.is_none() { self.text.as_deref() } else { None }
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
    /// A command's arguments. Leading assignments set variables if no command follows, and are
    /// dropped otherwise.
    pub(super) fn arguments(&mut self, words: &[Word]) -> StepResult<Vec<Arg>> {
        let name_in = |word: &Word| match word.parts.first()? {
            Part::Bare(text) => assigned_name(text.replace("+=", "=").as_str()).map(str::to_owned),
            _ => None,
        };
        let names: Vec<String> = words.iter().map_while(name_in).collect();
        let mut args =
            words.iter().map(|word| self.argument(word)).collect::<StepResult<Vec<_>>>()?;
        let command = args.split_off(names.len());
        if !command.is_empty() {
            return Ok(command);
        }
        for (name, arg) in names.into_iter().zip(args) {
            let value =
                arg.text.as_deref().and_then(|text| text.strip_prefix(&name)?.strip_prefix('='));
            let is_sure = self.nesting == 0
                && self.certainty >= Certainty::Probably
                && (arg.doubt.is_none()
                    || value.is_some_and(|value| value.starts_with("/.mktemp/")));
            match value.filter(|value| {
                is_sure && value.len() < MAX_VARIABLE_BYTES && !value.starts_with('~')
            }) {
                Some(value) => self.variables.insert(name, value.to_owned()),
                None => self.variables.remove(&name),
            };
        }
        Ok(command)
    }

    pub(super) fn argument(&mut self, word: &Word) -> StepResult<Arg> {
        let (mut text, mut pattern) = (String::new(), String::new());
        let (mut is_known, mut has_wildcard, mut doubt) = (true, false, None);
        for (at, part) in word.parts.iter().enumerate() {
            let (value, is_quoted) = match part {
                Part::Bare(bare) => {
                    let bare = if at == 0 { self.with_home(bare) } else { Some(bare.clone()) };
                    let bare = bare.filter(|text| {
                        !text.replace("{}", "").contains('{') || text.contains("@{")
                    });
                    // Some shells expand `name=~` to the home folder, even in an argument.
                    let bare = bare.filter(|text| !text.contains("=~"));
                    is_known &= bare.is_some();
                    has_wildcard |= bare.as_ref().is_some_and(|text| {
                        text.contains(['*', '?', '[']) && !matches!(&**text, "[" | "[[")
                    });
                    text.extend(bare.clone());
                    pattern.extend(bare);
                    continue;
                }
                Part::Quoted(quoted) => (Some(quoted.clone()), true),
                Part::Variable { name, is_quoted } if name == "PWD" => {
                    (self.effects.cwd.clone(), *is_quoted)
                }
                Part::Variable { name, is_quoted } => {
                    (self.variables.get(name).cloned(), *is_quoted)
                }
                Part::Substitution { script, is_quoted } => {
                    let printed = self.isolated_script(
                        script,
                        CallStatus::Returned,
                        self.certainty.max(Certainty::Maybe),
                    )?;
                    doubt = doubt.or(printed.as_ref().and_then(|printed| printed.doubt.clone()));
                    let output = printed.and_then(|printed| String::from_utf8(printed.bytes).ok());
                    (output.map(|output| output.trim_end_matches('\n').to_owned()), *is_quoted)
                }
                Part::Backticks(_) => {
                    // Their quoting is only approximated, so they count as an unknown command.
                    self.mark_unknown(&[Arg::default()], false);
                    (None, true)
                }
                Part::Unknown(_) => (None, true),
            };
            // Outside quotes, a value may be split, dropped or expanded as a pattern.
            let is_one_word = |value: &String| {
                !value.is_empty() && !value.contains([' ', '\t', '\n', '*', '?', '['])
            };
            let value = value.filter(|value| is_quoted || is_one_word(value));
            is_known &= value.is_some();
            for c in value.iter().flat_map(|value| value.chars()) {
                text.push(c);
                if "*?[\\".contains(c) {
                    pattern.push('\\');
                }
                pattern.push(c);
            }
        }
        if text.contains("/.mktemp/") {
            doubt.get_or_insert_with(|| {
                self.reason("uses a temporary name that the log does not show")
            });
        }
        let pattern = (has_wildcard && is_known).then_some(pattern);
        Ok(Arg { text: is_known.then_some(text), pattern, doubt })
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
        piped: Option<Stdout>,
    ) -> StepResult<Option<Stdout>> {
        let mut input = piped;
        let printed = |arg: Arg, end: &str| {
            Some(Stdout {
                bytes: (arg.text? + end).into_bytes(),
                doubt: arg.doubt,
                ..Stdout::default()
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
        Some(normalize(&format!("{}/{text}", self.effects.cwd.as_deref()?)))
    }

    /// An argument's path in the tree. Anything in `.git` counts as outside the project.
    pub(super) fn tree_path(&self, arg: &Arg) -> Option<String> {
        let path = self.absolute(arg)?;
        Some(self.roots.relative(&path).filter(|inside| !paths::is_in_git(inside)).unwrap_or(path))
    }

    /// The paths of several arguments, with each pattern replaced by the known files and folders
    /// that it matches.
    pub(super) fn tree_paths(&self, args: &[Arg]) -> Option<Vec<String>> {
        let mut tree_paths = Vec::new();
        for arg in args {
            let Some(pattern) = &arg.pattern else {
                tree_paths.push(self.tree_path(arg)?);
                continue;
            };
            let pattern = self.tree_path(&Arg::plain(pattern))?;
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
            tree_paths.extend(matches.into_iter().map(str::to_owned));
        }
        Some(tree_paths)
    }
}
