//! Views of who wrote a file's lines, and of who made a commit.

mod blame;
mod commits;

use base::text::{shell_word, start_within};
use cli::Args;
use cli::programs::attribute::FROM;

use super::View;
use crate::options::{Format, Options};
use crate::style::{Color, Style};
use crate::words;

/// The lengths, in characters, that quotes and lines are cut to in turn, until a text fits its budget.
const QUOTE_LENGTHS: [usize; 4] = [usize::MAX, 200, 80, 30];

pub fn view_of(type_name: &str, options: &Options) -> Option<Box<dyn View>> {
    let (typed, max_bytes) = (options.typed.clone(), options.part.max_bytes);
    Some(match (type_name, options.format) {
        ("blame", Format::Text) => Box::new(blame::Blames::new(typed, max_bytes)),
        ("commit", Format::Text) => Box::new(commits::Commits::new(typed, max_bytes)),
        _ => return None,
    })
}

/// The command line that was typed, for the commands that go on from it.
#[derive(Clone, Default)]
pub struct Typed {
    library: Vec<String>,
    flags: Vec<String>,
    operands: Vec<String>,
}

impl Typed {
    pub fn of(args: &Args) -> Self {
        let line = args.verb_line();
        Self {
            library: args.library_flag(),
            flags: line.map(|line| line.flags_without(&[FROM])).unwrap_or_default(),
            operands: line.map(|line| line.operands.clone()).unwrap_or_default(),
        }
    }

    fn command(&self, verb: &str, words: &[String]) -> String {
        let words: Vec<_> = self.library.iter().chain(words).map(|word| shell_word(word)).collect();
        format!("daybook {verb} {}", words.join(" "))
    }

    /// The verb again, with the same flags and then these words.
    fn again(&self, verb: &str, words: &[String]) -> String {
        self.command(verb, &[&self.flags, words].concat())
    }

    fn show(&self, session_id: &str, version: Option<u32>, seq: u64) -> String {
        let version = version.map(|number| format!("@{number}")).unwrap_or_default();
        let id = format!("{}{version}", words::short_id(session_id));
        self.command("show", &[id, "--at".to_owned(), seq.to_string()])
    }
}

/// As much of `text` as leaves room for a last line, and that line.
fn cut_before(text: &str, last_line: &str, max_bytes: usize) -> String {
    let start = start_within(text, max_bytes.saturating_sub(last_line.len()));
    let whole_lines = start.rfind('\n').map_or("", |end| &start[..=end]);
    start_within(&format!("{whole_lines}{last_line}"), max_bytes).to_owned()
}

/// Fields two spaces apart, after `indent` spaces. The last goes on below, after `hanging` spaces.
fn row(style: Style, indent: usize, fields: &[(Color, &str)], hanging: usize) -> String {
    let margin = " ".repeat(indent);
    let spaced = fields.iter().flat_map(|&field| [(Color::Plain, "  "), field]).skip(1);
    let parts: Vec<_> = [(Color::Plain, margin.as_str())].into_iter().chain(spaced).collect();
    style.fill(&parts, hanging)
}
