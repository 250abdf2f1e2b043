//! What to look for, and how much each occurrence counts.

use std::ops::Range;

use base::error::{Error, ErrorExt, Result};
use library::BloomFilter;
use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

/// The terms that match a document are kept as the bits of a `u64`.
pub const MAX_TERMS: usize = 64;

/// Suffixes that are dropped to find other forms of a word, longest first.
const SUFFIXES: [&str; 9] = ["ations", "ation", "ing", "ies", "ied", "ed", "es", "s", "e"];
const MIN_STEM_LENGTH: usize = 4;
/// The weight of another form of the word. It raises a session's rank, but never makes it a hit.
const OTHER_FORM_WEIGHT: f32 = 0.5;
/// The weight of an occurrence that starts inside another word.
const MID_WORD_WEIGHT: f32 = 0.4;
/// Words this short occur by chance inside many others.
const SHORT_WORD_LENGTH: usize = 3;
const SHORT_MID_WORD_WEIGHT: f32 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Words,
    Phrase,
    Regex,
}

pub struct Query {
    terms: Vec<Term>,
}

enum Term {
    /// Searched for in text whose ASCII letters are in lower case, which is faster than ignoring
    /// case.
    Literal {
        stem: Box<Finder<'static>>,
        word: String,
    },
    Pattern(Regex),
}

pub struct Occurrence {
    pub term: usize,
    pub range: Range<usize>,
    pub weight: f32,
    /// Whether it is what was typed, as opposed to another form of it.
    pub is_literal: bool,
}

impl Query {
    pub fn new(text: &str, syntax: Syntax) -> Result<Self> {
        if text.trim().is_empty() {
            return Err(Error::usage("give some words to search for"));
        }
        let terms = match syntax {
            Syntax::Regex => vec![pattern(text)?],
            Syntax::Phrase => vec![literal(text, text.len())?],
            Syntax::Words => words(text)
                .iter()
                .map(|word| literal(word, stem_length(word)))
                .collect::<Result<_>>()?,
        };
        if terms.len() > MAX_TERMS {
            return Err(Error::usage(format!(
                "give at most {MAX_TERMS} words, or a phrase with --exact"
            )));
        }
        Ok(Self { terms })
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// A bit for each term that may be in a block.
    pub fn possible_terms(&self, filter: BloomFilter<'_>) -> u64 {
        let may_occur = |term: &Term| match term {
            Term::Literal { stem, .. } => filter.may_hold(stem.needle()),
            Term::Pattern(_) => true,
        };
        self.terms.iter().zip(0..).map(|(term, bit)| u64::from(may_occur(term)) << bit).sum()
    }

    /// Calls `found` with each occurrence, term by term. `lowered` is a buffer to reuse.
    pub fn find(&self, text: &[u8], lowered: &mut Vec<u8>, mut found: impl FnMut(Occurrence)) {
        if self.terms.iter().any(|term| matches!(term, Term::Literal { .. })) {
            lowered.clear();
            lowered.extend(text.iter().map(u8::to_ascii_lowercase));
        }
        for (term, kind) in self.terms.iter().enumerate() {
            match kind {
                Term::Pattern(regex) => {
                    regex.find_iter(text).for_each(|matched| {
                        found(Occurrence {
                            term,
                            range: matched.range(),
                            weight: 1.0,
                            is_literal: true,
                        })
                    });
                }
                Term::Literal { stem, word } => {
                    let mut from = 0;
                    while let Some(start) = stem.find(&lowered[from..]).map(|at| from + at) {
                        let is_literal = lowered[start..].starts_with(word.as_bytes());
                        let range = start
                            ..start + if is_literal { word.len() } else { stem.needle().len() };
                        // A stem may overlap the word itself, as "ababa" does in "abababas".
                        from = if is_literal { range.end } else { start + 1 };
                        let weight = position_weight(text, &range)
                            * if is_literal { 1.0 } else { OTHER_FORM_WEIGHT };
                        found(Occurrence { term, range, weight, is_literal });
                    }
                }
            }
        }
    }
}

/// The distinct words, without the punctuation of the sentence around them.
fn words(text: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    for typed in text.split_whitespace() {
        let bare =
            typed.trim_matches(['"', '\'', '`']).trim_end_matches([',', '.', ':', ';', '?', '!']);
        let word = if bare.is_empty() { typed } else { bare }.to_ascii_lowercase();
        if !words.contains(&word) {
            words.push(word);
        }
    }
    words
}

fn stem_length(word: &str) -> usize {
    let stems = SUFFIXES.iter().filter_map(|suffix| word.strip_suffix(suffix));
    stems.map(str::len).find(|&length| length >= MIN_STEM_LENGTH).unwrap_or(word.len())
}

fn literal(text: &str, stem_length: usize) -> Result<Term> {
    if text.chars().any(|c| !c.is_ascii() && (c.is_lowercase() || c.is_uppercase())) {
        return pattern(&regex::escape(text));
    }
    let word = text.to_ascii_lowercase();
    Ok(Term::Literal {
        stem: Box::new(Finder::new(&word.as_bytes()[..stem_length]).into_owned()),
        word,
    })
}

fn pattern(text: &str) -> Result<Term> {
    let regex = RegexBuilder::new(text).case_insensitive(true).multi_line(true).build();
    regex.map(Term::Pattern).map_err(|why| Error::usage(why.to_string()))
}

/// The weight of an occurrence, which is full if it starts a word or a part of an identifier.
fn position_weight(text: &[u8], range: &Range<usize>) -> f32 {
    let is_word_boundary =
        |at: usize| match (at.checked_sub(1).and_then(|before| text.get(before)), text.get(at)) {
            (Some(before), Some(after))
                if before.is_ascii_alphabetic() && after.is_ascii_alphabetic() =>
            {
                let is_camel_case_start = before.is_ascii_lowercase()
                    || text.get(at + 1).is_some_and(u8::is_ascii_lowercase);
                after.is_ascii_uppercase() && is_camel_case_start
            }
            _ => true,
        };
    let starts_word = is_word_boundary(range.start);
    if range.len() <= SHORT_WORD_LENGTH && !(starts_word && is_word_boundary(range.end)) {
        SHORT_MID_WORD_WEIGHT
    } else if starts_word {
        1.0
    } else {
        MID_WORD_WEIGHT
    }
}
