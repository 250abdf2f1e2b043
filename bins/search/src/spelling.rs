//! Correcting a word that occurs nowhere, against the words of the talk.

use std::cmp::Reverse;
use std::collections::HashMap;

use base::parallel;
use library::TextReader;
use library::document::{Class, Document};

use crate::Search;
use crate::corpus::{BlockHead, Target, Visitor};
use crate::scan::is_talk;

/// A shorter word is one slip away from too many others.
const MIN_LETTERS: usize = 5;
/// A word this long may have two slips.
const LONG_WORD_LETTERS: usize = 9;
/// A text with more unknown words than this is from elsewhere, and not mistyped.
const MAX_CORRECTIONS: usize = 4;

/// The words that are near a mistyped one, by that one's index, each with its number of slips.
type NearWords = HashMap<(usize, String), usize>;

/// For each word that can be corrected, the nearest word, and of those the one in most sessions.
pub fn corrections(
    search: &Search<'_>,
    targets: &[Target<'_>],
    absent: &[String],
) -> Vec<(String, String)> {
    let is_word = |word: &&str| {
        word.chars().count() >= MIN_LETTERS
            && word.bytes().all(is_letter)
            && !word.contains(is_ideograph)
    };
    let words: Vec<&str> = absent.iter().map(String::as_str).filter(is_word).collect();
    if !(1..=MAX_CORRECTIONS).contains(&words.len()) {
        return Vec::new();
    }
    let found = parallel::map(targets, |reader: &mut TextReader, target| {
        target.scan(
            search.library,
            reader,
            &mut Speller { search, words: &words, lowered: Vec::new() },
        )
    });
    let mut sessions = HashMap::<_, usize>::new();
    for near in found.into_iter().flatten() {
        *sessions.entry(near).or_default() += 1;
    }
    let correction = |(index, &wrong): (usize, &&str)| {
        let near = sessions.iter().filter(|(((of, _), _), _)| *of == index);
        let (_, _, right) =
            near.map(|(((_, word), slips), &count)| (slips, Reverse(count), word)).min()?;
        // The word may be said in talk that `--in` leaves out.
        (right != wrong).then(|| (wrong.to_owned(), right.clone()))
    };
    words.iter().enumerate().filter_map(correction).collect()
}

fn is_letter(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || !byte.is_ascii()
}

/// In these scripts one other character makes another word.
fn is_ideograph(c: char) -> bool {
    c >= '\u{2e80}'
}

struct Speller<'a> {
    search: &'a Search<'a>,
    words: &'a [&'a str],
    lowered: Vec<u8>,
}

impl Visitor for Speller<'_> {
    type State = NearWords;

    fn wants_class(&self, class: Class) -> bool {
        is_talk(class) && class != Class::Paths
    }

    fn wants_block(&mut self, _: &mut NearWords, _: &BlockHead<'_>) -> bool {
        true
    }

    fn visit(&mut self, found: &mut NearWords, document: &Document<'_>) {
        let text = self.search.query.prepare(document, &mut self.lowered);
        for (index, wrong) in self.words.iter().enumerate() {
            let max_slips = if wrong.chars().count() < LONG_WORD_LETTERS { 1 } else { 2 };
            let max_difference = if wrong.is_ascii() { max_slips } else { 2 * max_slips };
            // People seldom mistype the first letter.
            for start in memchr::memchr_iter(wrong.as_bytes()[0], text.lowered) {
                if start > 0 && is_letter(text.lowered[start - 1]) {
                    continue;
                }
                let rest = &text.lowered[start..];
                let word = &rest[..rest.iter().take_while(|&&byte| is_letter(byte)).count()];
                if word.len().abs_diff(wrong.len()) > max_difference
                    || word.iter().filter(|byte| !wrong.as_bytes().contains(byte)).count()
                        > max_difference
                {
                    continue;
                }
                let Ok(word) = str::from_utf8(word) else { continue };
                let slips = strsim::osa_distance(word, wrong);
                let key = (index, word.to_owned());
                if slips <= max_slips
                    && !found.contains_key(&key)
                    && !is_secret(self.search, document, word)
                {
                    found.insert(key, slips);
                }
            }
        }
    }
}

/// Whether a word is in a document only as a part of a secret. A correction would show it.
fn is_secret(search: &Search<'_>, document: &Document<'_>, word: &str) -> bool {
    let whole = String::from_utf8_lossy(&document.text);
    let redacted = search.library.redactor.text(&whole);
    let (redacted, mut buffer) = (Document::whole(document.kind, &redacted), Vec::new());
    let text = search.query.prepare(&redacted, &mut buffer);
    memchr::memmem::find(text.lowered, word.as_bytes()).is_none()
}
