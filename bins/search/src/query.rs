//! What to look for.

use std::ops::Range;

use base::error::{Error, ErrorExt, Result};
use base::folding::Folding;
use library::BloomFilter;
use library::document::Document;

use crate::english;
use crate::phrase::Phrase;
use crate::term::Term;
use crate::text::Text;

/// A set of a query's terms, with a bit for each.
pub type TermSet = u64;
pub const MAX_TERMS: usize = TermSet::BITS as usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    Words,
    Exact,
    Regex,
}

pub struct Query {
    pub syntax: Syntax,
    /// Folded and in lower case, unless it is a pattern.
    text: String,
    pub terms: Vec<Term>,
    pub phrase: Option<Phrase>,
    /// Whether it had more words than `MAX_TERMS`.
    pub is_shortened: bool,
}

impl Syntax {
    pub fn folding(self) -> Option<Folding> {
        match self {
            Self::Words => Some(Folding::Plain),
            Self::Exact => Some(Folding::Composed),
            Self::Regex => None,
        }
    }
}

impl Query {
    pub fn new(typed: &str, syntax: Syntax) -> Result<Self> {
        let text = syntax.folding().map_or(typed.to_owned(), |folding| {
            String::from_utf8_lossy(&folding.apply(typed.as_bytes())).to_ascii_lowercase()
        });
        if text.trim().is_empty() {
            return Err(Error::usage("give some words to search for"));
        }
        let (mut terms, phrase) = match syntax {
            Syntax::Regex => (vec![Term::pattern(&text)?], None),
            Syntax::Exact => (vec![Term::exact(&text)], None),
            Syntax::Words => {
                let words = words(&text);
                (terms(&text, &words), Phrase::new(&text, &words))
            }
        };
        let is_shortened = terms.len() > MAX_TERMS;
        terms.truncate(MAX_TERMS);
        Ok(Self { syntax, text, terms, phrase, is_shortened })
    }

    /// The same query, with other words in place of some.
    pub fn corrected(&self, corrections: &[(String, String)]) -> Result<Self> {
        let mut text = self.text.clone();
        for range in words(&self.text).into_iter().rev() {
            let word = &self.text[range.clone()];
            if let Some((_, right)) = corrections.iter().find(|(wrong, _)| wrong == word) {
                text.replace_range(range, right);
            }
        }
        Self::new(&text, self.syntax)
    }

    /// A short query asks for every session that has its words, and a longer one for the best.
    pub fn is_short(&self) -> bool {
        self.terms.len() <= 2
    }

    /// The set of the terms, given by index, that pass a test.
    pub fn terms_where(&self, test: impl Fn(usize) -> bool) -> TermSet {
        (0..self.terms.len()).map(|term| TermSet::from(test(term)) << term).sum()
    }

    /// The terms that may be in a block.
    pub fn possible_terms(&self, filter: BloomFilter<'_>) -> TermSet {
        self.terms_where(|term| self.terms[term].may_be_in(filter))
    }

    /// The pairs of the phrase that may be in a block.
    pub fn possible_pairs(&self, filter: BloomFilter<'_>) -> u64 {
        self.phrase.as_ref().map_or(0, |phrase| phrase.possible_pairs(filter))
    }

    pub fn prepare<'a>(&self, document: &'a Document<'_>, buffer: &'a mut Vec<u8>) -> Text<'a> {
        Text::new(document, self.syntax.folding(), buffer)
    }
}

/// The indexes of the terms in a set.
pub fn members(mut set: TermSet) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let term = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(term)
    })
}

/// Where the words are, without the punctuation of the sentence around them.
fn words(text: &str) -> Vec<Range<usize>> {
    const QUOTES: [char; 3] = ['"', '\'', '`'];
    let is_closing = |c: char| QUOTES.contains(&c) || ",.:;?!".contains(c);
    let range = |typed: &str| {
        let mut bare = typed.trim_start_matches(QUOTES).trim_end_matches(is_closing);
        // The brackets of `main()` and `items[0]` are a part of the word.
        for (open, close) in [('(', ')'), ('[', ']')] {
            bare = bare.trim_start_matches(open);
            if !bare.contains(open) {
                bare = bare.trim_end_matches(|c| c == close || is_closing(c));
            }
        }
        let bare = bare.strip_suffix("'s").unwrap_or(bare);
        let word = if bare.contains(char::is_alphanumeric) { bare } else { typed };
        let start = word.as_ptr().addr() - text.as_ptr().addr();
        start..start + word.len()
    };
    text.split_whitespace().map(range).collect()
}

/// The distinct words. Function words and lone signs are left out, unless there is nothing else.
fn terms(text: &str, words: &[Range<usize>]) -> Vec<Term> {
    let is_filler = |word: &str| {
        english::is_function_word(word)
            || matches!(word.as_bytes(), [sign] if sign.is_ascii_punctuation())
    };
    let words = words.iter().map(|range| &text[range.clone()]);
    let has_content = !words.clone().all(is_filler);
    let mut distinct = Vec::new();
    for word in words.filter(|word| !(has_content && is_filler(word))) {
        if distinct.len() <= MAX_TERMS && !distinct.contains(&word) {
            distinct.push(word);
        }
    }
    distinct.into_iter().map(Term::word).collect()
}
