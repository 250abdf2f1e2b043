//! Colour, from the terminal's own palette so that it suits light and dark themes.

use std::fmt::{self, Display};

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
