//! One word, phrase or pattern of a query, and how much each occurrence of it counts.

use std::ops::Range;

use base::error::{Error, ErrorExt, Result};
use base::folding::Folding;
use library::BloomFilter;
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use crate::english;
use crate::text::{SHORT_COMMIT_ID_LENGTH, Text, hex_length};

const OTHER_FORM_WEIGHT: f32 = 0.8;
/// The weight of an occurrence that starts inside another word.
const MID_WORD_WEIGHT: f32 = 0.4;
const LISTING_WEIGHT: f32 = 0.25;
/// Words this short occur by chance inside many others.
const SHORT_WORD_LENGTH: usize = 3;
const CHANCE_WEIGHT: f32 = 0.02;

pub enum Term {
    Literal(Box<Literal>),
    Pattern(Regex),
}

pub struct Literal {
    /// Folded, and in lower case.
    word: String,
    /// Finds the start that all its forms share.
    stem: Finder<'static>,
    /// The stem as a Bloom filter knows it.
    plain_stem: Vec<u8>,
    forms: Forms,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Forms {
    None,
    English,
    /// The word may be a commit id, which git prints shortened.
    Abbreviations,
}

pub struct Occurrence {
    pub range: Range<usize>,
    pub weight: f32,
}

impl Occurrence {
    /// Whether it is a few letters inside an unrelated word.
    pub fn is_by_chance(&self) -> bool {
        self.weight <= CHANCE_WEIGHT
    }
}

impl Term {
    pub fn word(word: &str) -> Self {
        let is_commit_id = word.len() > SHORT_COMMIT_ID_LENGTH
            && hex_length(word.as_bytes()) == word.len()
            && word.contains(|c: char| c.is_ascii_alphabetic());
        if is_commit_id {
            Self::literal(word, &word[..SHORT_COMMIT_ID_LENGTH], Forms::Abbreviations)
        } else {
            Self::literal(word, english::stem(word), Forms::English)
        }
    }

    pub fn exact(phrase: &str) -> Self {
        Self::literal(phrase, phrase, Forms::None)
    }

    pub fn pattern(text: &str) -> Result<Self> {
        let regex = RegexBuilder::new(text).case_insensitive(true).multi_line(true).build();
        regex.map(Self::Pattern).map_err(|why| Error::usage(why.to_string()))
    }

    fn literal(word: &str, stem: &str, forms: Forms) -> Self {
        Self::Literal(Box::new(Literal {
            word: word.to_owned(),
            stem: Finder::new(stem).into_owned(),
            plain_stem: Folding::Plain.apply(stem.as_bytes()).into_owned(),
            forms,
        }))
    }

    pub fn as_str(&self) -> &str {
        match self {
            Self::Literal(literal) => &literal.word,
            Self::Pattern(regex) => regex.as_str(),
        }
    }

    pub fn may_be_in(&self, filter: BloomFilter<'_>) -> bool {
        match self {
            Self::Literal(literal) => filter.may_hold(&literal.plain_stem),
            Self::Pattern(_) => true,
        }
    }

    /// Calls `found` with each occurrence, in order.
    pub fn find(&self, text: &Text<'_>, mut found: impl FnMut(Occurrence)) {
        match self {
            Self::Pattern(regex) => {
                for matched in regex.find_iter(&text.cased) {
                    found(Occurrence { range: matched.range(), weight: 1.0 });
                }
            }
            Self::Literal(literal) => {
                let mut from = 0;
                while let Some(start) = literal.stem.find(&text.lowered[from..]).map(|at| from + at)
                {
                    // A stem may overlap the word itself, as "ababa" does in "abababas".
                    from = start + 1;
                    if let Some(mut occurrence) = literal.occurrence_at(text, start) {
                        from = occurrence.range.end;
                        if text.is_in_listing(start) {
                            occurrence.weight *= LISTING_WEIGHT;
                        }
                        found(occurrence);
                    }
                }
            }
        }
    }
}

impl Literal {
    /// What the stem at `start` is a part of.
    fn occurrence_at(&self, text: &Text<'_>, start: usize) -> Option<Occurrence> {
        let (starts_word, end) = (text.is_boundary(start), start + self.word.len());
        let as_typed = |weight| Some(Occurrence { range: start..end, weight });
        if !text.lowered[start..].starts_with(self.word.as_bytes()) {
            self.other_form_at(text, start)
        } else if self.word.len() > SHORT_WORD_LENGTH {
            as_typed(if starts_word { 1.0 } else { MID_WORD_WEIGHT })
        } else if starts_word && text.is_boundary(end) {
            as_typed(1.0)
        } else {
            self.other_form_at(text, start).or(as_typed(CHANCE_WEIGHT))
        }
    }

    fn other_form_at(&self, text: &Text<'_>, start: usize) -> Option<Occurrence> {
        let (word, stem) = (self.word.as_bytes(), self.stem.needle());
        match self.forms {
            Forms::English if text.is_boundary(start) => {
                let end = text.word_end(start + stem.len());
                english::is_form(word, stem, &text.lowered[start + stem.len()..end])
                    .then_some(Occurrence { range: start..end, weight: OTHER_FORM_WEIGHT })
            }
            Forms::Abbreviations => {
                let end = start + hex_length(&text.lowered[start..]);
                let is_whole = !text.lowered[..start].last().is_some_and(u8::is_ascii_hexdigit);
                (is_whole && word.starts_with(&text.lowered[start..end]))
                    .then_some(Occurrence { range: start..end, weight: 1.0 })
            }
            _ => None,
        }
    }
}
