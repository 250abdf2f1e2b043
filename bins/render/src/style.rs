//! Colour, from the terminal's own palette so that it suits light and dark themes.

use std::fmt::{self, Display, Write};

use crate::words;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Color {
    Plain,
    Bold,
    Dim,
    Id,
    Good,
    Bad,
    Alarm,
    Match,
    Person,
    Agent,
    Tool,
}

impl Color {
    fn code(self) -> Option<&'static str> {
        Some(match self {
            Self::Plain => return None,
            Self::Bold => "1",
            Self::Dim => "2",
            Self::Id => "33",
            Self::Good => "32",
            Self::Bad => "31",
            Self::Alarm | Self::Match => "1;31",
            Self::Person => "1;34",
            Self::Agent => "1;35",
            Self::Tool => "36",
        })
    }
}

/// Whether output has colour, and how wide it is.
#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub has_color: bool,
    /// `None` in a pipe, where nothing is cut or wrapped.
    pub width: Option<usize>,
}

impl Style {
    pub fn paint<T: Display>(self, color: Color, text: T) -> Painted<T> {
        Painted { code: if self.has_color { color.code() } else { None }, text }
    }

    /// The columns left after `used`. In a pipe there is no limit.
    pub fn available_width(self, used: usize) -> usize {
        self.width.map_or(usize::MAX, |width| width.saturating_sub(used))
    }

    /// The parts as one line, and its newline. What does not fit goes on below, after `indent`
    /// spaces. No word is split, so a path or an address can still be copied.
    pub fn fill(self, parts: &[(Color, &str)], indent: usize) -> String {
        let (mut filled, mut used) = (String::new(), 0);
        for &(color, part) in parts {
            let mut run = String::new();
            for word in part.split_inclusive(' ') {
                let bare = word.trim_end();
                let overflows = words::width(bare) > self.available_width(used);
                if overflows && used > indent && !is_list_mark(bare) {
                    if !run.is_empty() {
                        let _ = write!(filled, "{}", self.paint(color, run.trim_end()));
                    }
                    filled.truncate(filled.trim_end().len());
                    let _ = write!(filled, "\n{:indent$}", "");
                    (run, used) = (String::new(), indent);
                }
                run += word;
                used += words::width(word);
            }
            let _ = write!(filled, "{}", self.paint(color, run));
        }
        filled + "\n"
    }
}

/// At the start of a line, Markdown would take such a word for a list or a heading's underline.
fn is_list_mark(word: &str) -> bool {
    let is_number = |digits: &str| digits.bytes().all(|byte| byte.is_ascii_digit());
    word.chars().all(|c| "-+=".contains(c)) || word.strip_suffix(['.', ')']).is_some_and(is_number)
}

pub struct Painted<T> {
    code: Option<&'static str>,
    text: T,
}

impl<T: Display> Display for Painted<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.code {
            Some(code) => write!(f, "\x1b[{code}m{}\x1b[0m", self.text),
            None => self.text.fmt(f),
        }
    }
}
