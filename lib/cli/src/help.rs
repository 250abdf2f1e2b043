//! Writes `--help` from the declarations.

use crate::flag::Flag;
use crate::program::{Command, Program};
use crate::programs::shared::LIBRARY;
use crate::verb::Verb;

const WIDTH: usize = 80;
/// A longer flag gets a line to itself, so that it does not push every description to the right.
const LONGEST_LABEL: usize = 22;

impl Program {
    /// The help of one subcommand, or of the whole program if `subcommand` is empty.
    pub fn help(&self, subcommand: &str) -> String {
        let is_wanted = |command: &&Command| subcommand.is_empty() || command.name == subcommand;
        let commands: Vec<&Command> = self.commands.iter().filter(is_wanted).collect();
        let forms = commands
            .iter()
            .flat_map(|command| forms(command.usage).map(|form| [self.name, command.name, form]));
        let mut parts = vec![usage(forms), wrap("", self.about)];
        for command in commands {
            let flags: Vec<Flag> = command.flags().collect();
            parts.push(match command.name {
                "" => table("  ", &flags),
                name => wrap(&format!("  {name}: "), command.about) + &table("    ", &flags),
            });
        }
        parts.push(table("  ", &[LIBRARY]));
        join(parts)
    }
}

impl Verb {
    pub fn help(&self) -> String {
        let mut flags: Vec<Flag> = Vec::new();
        for flag in self.listed_flags() {
            if flags.iter().all(|earlier| earlier.name != flag.name) {
                flags.push(flag);
            }
        }
        let (common, own): (Vec<Flag>, Vec<Flag>) = flags.iter().partition(|flag| flag.is_common);
        let mut parts = vec![
            usage(forms(self.usage).map(|form| ["daybook", self.name, form])),
            wrap("", self.about),
            table("  ", &own),
        ];
        if !common.is_empty() {
            let labels: Vec<String> = common.iter().map(label).collect();
            parts.push(wrap("", &format!("It also takes {}.", labels.join(", "))));
        }
        join(parts)
    }
}

fn forms(usage: &'static str) -> impl Iterator<Item = &'static str> {
    usage.split('\n')
}

fn usage<'a>(forms: impl Iterator<Item = [&'a str; 3]>) -> String {
    let line = |words: [&str; 3]| {
        words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    };
    format!("usage: {}\n", forms.map(line).collect::<Vec<_>>().join("\n       "))
}

fn label(flag: &Flag) -> String {
    let alias = flag.alias.map(|alias| format!("{alias}, ")).unwrap_or_default();
    let value = flag.value.map(|value| format!(" {value}")).unwrap_or_default();
    format!("{alias}{}{value}", flag.name)
}

fn table(indent: &str, flags: &[Flag]) -> String {
    let lengths = flags.iter().map(|flag| label(flag).len());
    let width = lengths.filter(|&length| length <= LONGEST_LABEL).max().unwrap_or(0);
    let row = |flag: &Flag| {
        let label = label(flag);
        let help = [flag.help, if flag.is_repeatable { "; repeatable" } else { "" }].concat();
        if label.len() > width {
            format!("{indent}{label}\n{}", wrap(&format!("{indent}{:width$}  ", ""), &help))
        } else {
            wrap(&format!("{indent}{label:width$}  "), &help)
        }
    };
    flags.iter().map(row).collect()
}

/// Fills lines with `text`, after `lead` and then indented as far. Its line breaks are kept.
pub fn wrap(lead: &str, text: &str) -> String {
    let (mut wrapped, mut line) = (String::new(), lead.to_owned());
    let mut end_line = |line: &mut String| {
        wrapped.extend([line.trim_end(), "\n"]);
        *line = " ".repeat(lead.len());
    };
    for paragraph in text.lines() {
        for word in paragraph.split(' ') {
            if line.len() + word.len() > WIDTH {
                end_line(&mut line);
            }
            line.extend([word, " "]);
        }
        end_line(&mut line);
    }
    wrapped
}

fn join(mut parts: Vec<String>) -> String {
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}
