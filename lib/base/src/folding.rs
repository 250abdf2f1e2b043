//! Gives the different spellings of a letter one form, so that a search for one finds the others.
//!
//! ASCII is never changed here, so its case still shows where the parts of an identifier start.

use std::borrow::Cow;
use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Folding {
    /// Letters are composed and in lower case.
    Composed,
    /// They also lose their accents, and typographic quotes, hyphens and spaces become ASCII.
    Plain,
}

impl Folding {
    /// The folded text, borrowed if nothing in it changes.
    pub fn apply(self, text: &[u8]) -> Cow<'_, [u8]> {
        let (mut folded, mut copied) = (Vec::new(), 0);
        self.each_change(text, |range, replacement| {
            folded.extend_from_slice(&text[copied..range.start]);
            folded.extend_from_slice(replacement.as_bytes());
            copied = range.end;
        });
        if copied == 0 {
            return Cow::Borrowed(text);
        }
        folded.extend_from_slice(&text[copied..]);
        Cow::Owned(folded)
    }

    /// A function from an offset in the folded text to the same place in `text`.
    pub fn original_offsets(self, text: &[u8]) -> impl Fn(usize) -> usize + use<> {
        // Where each change ends, in the folded text and in the original.
        let mut ends = vec![(0, 0)];
        self.each_change(text, |range, replacement| {
            let (folded, original) = ends[ends.len() - 1];
            ends.push((folded + range.start - original + replacement.len(), range.end));
        });
        let length = text.len();
        move |offset| {
            let (folded, original) = ends[ends.partition_point(|&(end, _)| end <= offset) - 1];
            (original + offset - folded).min(length)
        }
    }

    /// Calls `change` for each letter, with its marks, whose folded form differs.
    fn each_change(self, text: &[u8], mut change: impl FnMut(Range<usize>, &str)) {
        let (mut at, mut folded) = (0, String::new());
        while let Some(first) = first_non_ascii(&text[at..]).map(|offset| at + offset) {
            let length = text[first..].iter().take_while(|byte| !byte.is_ascii()).count();
            // A mark may belong to the ASCII letter before it.
            at = first.saturating_sub(1);
            for chunk in text[at..first + length].utf8_chunks() {
                for letter in letters(chunk.valid()) {
                    if !letter.chars().all(is_settled) {
                        self.fold_letter(letter, &mut folded);
                        if folded != letter {
                            change(at..at + letter.len(), &folded);
                        }
                    }
                    at += letter.len();
                }
                at += chunk.invalid().len();
            }
        }
    }

    fn fold_letter(self, letter: &str, folded: &mut String) {
        let is_plain = self == Self::Plain;
        let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
        folded.clear();
        for c in letter.nfd().filter(|c| !(is_plain && is_accent(c))).nfc() {
            if c.is_ascii() {
                folded.push(c);
                continue;
            }
            for lower in c.to_lowercase() {
                match ascii_form(lower) {
                    Some(ascii) if is_plain => folded.push_str(ascii),
                    _ => folded.push(if lower == 'ς' { 'σ' } else { lower }),
                }
            }
        }
    }
}

fn first_non_ascii(text: &[u8]) -> Option<usize> {
    const STRIDE: usize = 64;
    let start = STRIDE * text.chunks(STRIDE).position(|chunk| !chunk.is_ascii())?;
    Some(start + text[start..].iter().position(|byte| !byte.is_ascii())?)
}

/// Splits text into characters, each with the marks that follow it.
fn letters(mut text: &str) -> impl Iterator<Item = &str> {
    let joins_previous = |c: char| {
        let is_hangul_vowel_or_final = ('\u{1160}'..='\u{11ff}').contains(&c);
        !is_settled(c) && (is_hangul_vowel_or_final || is_combining_mark(c))
    };
    std::iter::from_fn(move || {
        let next = text.char_indices().skip(1).find(|&(_, c)| !joins_previous(c));
        let letter;
        (letter, text) = text.split_at(next.map_or(text.len(), |(at, _)| at));
        (!letter.is_empty()).then_some(letter)
    })
}

/// Frequent characters that folding leaves alone. Knowing them saves a look-up in Unicode's tables.
fn is_settled(c: char) -> bool {
    matches!(c, '\0'..='\x7f' | 'а'..='и' | 'к'..='я' | '–' | '—' | '•' | '…'
        | '\u{2500}'..='\u{27ff}' // Boxes and symbols.
        | '\u{2190}'..='\u{2199}' // Arrows.
        | '\u{3041}'..='\u{3096}' | '\u{30a1}'..='\u{9fff}' // Kana and ideographs.
        | '\u{ac00}'..='\u{d7a3}' // Hangul syllables.
    )
}

/// For the characters that Unicode does not decompose.
fn ascii_form(c: char) -> Option<&'static str> {
    Some(match c {
        '‘' | '’' | 'ʼ' => "'",
        '“' | '”' | '„' => "\"",
        '\u{2010}' | '\u{2011}' => "-",
        '\u{a0}' | '\u{202f}' => " ",
        'ß' => "ss",
        'æ' => "ae",
        'œ' => "oe",
        'ø' => "o",
        'đ' => "d",
        'ł' => "l",
        'ı' => "i",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fold(folding: Folding, text: &str) -> String {
        String::from_utf8(folding.apply(text.as_bytes()).into_owned()).unwrap()
    }

    #[test]
    fn composed_and_decomposed_spellings_fold_alike() {
        for (text, composed, plain) in [
            ("RÉsumé", "Résumé", "REsume"),
            ("bệnh Đà", "bệnh đà", "benh da"),
            ("한글 がか", "한글 がか", "한글 がか"),
            ("ΟΔΌΣ Ёж", "οδόσ ёж", "οδοσ еж"),
            ("“don’t” Straße", "“don’t” Straße", "\"don't\" Strasse"),
        ] {
            for spelling in [text.nfc().collect::<String>(), text.nfd().collect()] {
                assert_eq!(fold(Folding::Composed, &spelling), composed);
                assert_eq!(fold(Folding::Plain, &spelling), plain);
            }
        }
    }

    #[test]
    fn offsets_lead_back_to_the_original_and_invalid_bytes_stay() {
        let text = "e\u{301}té “x” y";
        let original = Folding::Plain.original_offsets(text.as_bytes());
        assert_eq!(&text[original(0)..original(3)], "e\u{301}té");
        assert_eq!(&text[original(5)..original(6)], "x");
        assert_eq!(*Folding::Plain.apply(b"\xff\xc3\xa9\xc3"), *b"\xffe\xc3");
    }
}
