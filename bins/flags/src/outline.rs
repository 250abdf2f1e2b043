//! Finds the verb and the driver's flags among the words after `daybook`.
//!
//! It rejects nothing and keeps the other words as they were typed, because the line may be
//! unfinished, or meant for a `daybook-VERB` command whose flags are not declared.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use cli::programs::{self, shared};
use cli::{Flag, verbs};

#[derive(Default)]
pub struct Outline<'a> {
    pub verb: Option<&'a OsStr>,
    /// The driver's flags. The value is empty for a switch, and if it is missing.
    pub driver_flags: Vec<(Flag, &'a OsStr)>,
    /// The words to pass on to the verb, in order.
    pub rest: Vec<&'a OsStr>,
    /// The words of `rest` that are neither flags nor their values.
    pub operands: Vec<&'a OsStr>,
    /// The last word, if it is a flag that still lacks its value.
    pub open_flag: Option<Flag>,
}

impl<'a> Outline<'a> {
    pub fn of(words: &'a [OsString]) -> Self {
        let mut outline = Self::default();
        let mut words = words.iter().map(OsString::as_os_str);
        while let Some(word) = words.next() {
            if word == "--" {
                outline.rest.extend([word].into_iter().chain(words.clone()));
                outline.operands.extend(words);
                break;
            } else if word.as_bytes().starts_with(b"-") {
                outline.add_flag(word, &mut words);
            } else if outline.verb.is_none() {
                outline.verb = Some(word);
            } else {
                outline.rest.push(word);
                outline.operands.push(word);
            }
        }
        outline
    }

    fn add_flag(&mut self, word: &'a OsStr, words: &mut impl Iterator<Item = &'a OsStr>) {
        let mut halves = word.as_bytes().splitn(2, |&byte| byte == b'=').map(OsStr::from_bytes);
        let (name, attached) = (halves.next().unwrap_or(word).to_string_lossy(), halves.next());
        let mut known = shared::OF_DRIVER.iter().copied().chain(self.flags_of_verb());
        let Some(flag) = known.find(|flag| flag.is_called(&name)) else {
            return self.rest.push(word);
        };
        let mut separate = None;
        if flag.value.is_some() && attached.is_none() {
            separate = words.next();
            if separate.is_none() {
                self.open_flag = Some(flag);
            }
        }
        if shared::OF_DRIVER.contains(&flag) {
            self.driver_flags.push((flag, attached.or(separate).unwrap_or_default()));
        }
        // A program answers --help itself.
        if flag == shared::HELP || !shared::OF_DRIVER.contains(&flag) {
            self.rest.extend([word].into_iter().chain(separate));
        }
    }

    pub fn verb_name(&self) -> &'a str {
        self.verb.and_then(OsStr::to_str).unwrap_or_default()
    }

    /// The flags of the workflow, or else of the program and the subcommand so far.
    pub fn flags_of_verb(&self) -> Vec<Flag> {
        if let Some(verb) = verbs::named(self.verb_name()) {
            return verb.flags().collect();
        }
        let Some(program) = programs::named(self.verb_name()) else { return Vec::new() };
        match self.operands.first().and_then(|word| program.command(word.to_str()?)) {
            Some(command) => command.flags().collect(),
            None => program.flags().collect(),
        }
    }
}
