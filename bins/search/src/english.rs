//! What search knows of English: its function words, and the endings of its words.

/// Sorted. They count only as parts of a phrase, unless the query has no other word.
#[rustfmt::skip]
const FUNCTION_WORDS: [&str; 92] = [
    "a", "about", "after", "again", "all", "also", "am", "an", "and", "any", "are", "as", "at",
    "be", "been", "before", "but", "by", "can", "could", "did", "didn't", "do", "does", "doesn't",
    "don't", "for", "from", "get", "got", "had", "has", "have", "how", "i", "if", "in", "into",
    "is", "it", "its", "just", "like", "many", "me", "much", "my", "no", "not", "of", "off", "on",
    "or", "our", "out", "should", "so", "some", "than", "that", "the", "their", "them", "then",
    "there", "these", "they", "this", "those", "to", "too", "up", "us", "very", "vs", "was", "we",
    "were", "what", "when", "where", "which", "while", "who", "why", "will", "with", "without",
    "would", "yet", "you", "your",
];

/// What is dropped from a typed word to get its stem, in the order of trying.
const SUFFIXES: [&str; 12] =
    ["ations", "ation", "ions", "ion", "ing", "ies", "ied", "ed", "es", "s", "e", "y"];
/// What may follow a stem in another form of the word.
const ENDINGS: [&str; 23] = [
    "", "s", "e", "es", "ed", "ing", "er", "ers", "or", "ors", "y", "ies", "ied", "ion", "ions",
    "ation", "ations", "ate", "ates", "ated", "ating", "ator", "ement",
];
const MIN_STEM_LENGTH: usize = 4;

pub fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.binary_search(&word).is_ok()
}

/// The start that a word in lower case shares with its other forms.
pub fn stem(word: &str) -> &str {
    if !word.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-') || word.ends_with("ss") {
        return word;
    }
    let without = |suffix: &&str| {
        let stem = word.strip_suffix(suffix).filter(|stem| stem.contains(is_vowel))?;
        let is_verb_ending = matches!(*suffix, "ed" | "ing");
        match *stem.as_bytes() {
            // "running" and "logged", but not "added" or "called".
            [_, _, .., a, b] if is_verb_ending && a == b && is_doubled_before_ending(b) => {
                Some(&stem[..stem.len() - 1])
            }
            // "bugs", "fixed" and "asked", but not "noted".
            [_, _, _] if *suffix == "s" => Some(stem),
            [_, a, b] if is_verb_ending && (b == b'x' || !is_vowel(a.into())) => Some(stem),
            _ => (stem.len() >= MIN_STEM_LENGTH).then_some(stem),
        }
    };
    SUFFIXES.iter().find_map(without).unwrap_or(word)
}

/// Whether `stem` and `ending` make a form of `word`.
pub fn is_form(word: &[u8], stem: &[u8], ending: &[u8]) -> bool {
    // "stat" is no form of "state".
    if matches!(word[stem.len()..], [b'e' | b'y']) && matches!(ending, b"" | b"s") {
        return false;
    }
    match ending {
        [first, b'e', b'd'] | [first, b'i', b'n', b'g']
            if stem.last() == Some(first) && is_doubled_before_ending(*first) =>
        {
            true
        }
        _ => ENDINGS.iter().any(|known| known.as_bytes() == ending),
    }
}

fn is_vowel(letter: char) -> bool {
    "aeiouy".contains(letter)
}

fn is_doubled_before_ending(letter: u8) -> bool {
    b"bdgmnprt".contains(&letter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_function_words_are_sorted() {
        assert!(FUNCTION_WORDS.is_sorted());
    }

    #[test]
    fn forms_of_a_word_are_told_from_other_words() {
        let is_form_of = |typed: &str, other: &str| {
            let (stem, word) = (stem(typed), typed.as_bytes());
            let ending = other.strip_prefix(stem);
            ending.is_some_and(|ending| is_form(word, stem.as_bytes(), ending.as_bytes()))
        };
        for (typed, other) in [
            ("parallelizing", "parallelized"),
            ("libraries", "library"),
            ("running", "run"),
            ("stop", "stopped"),
            ("fixed", "fix"),
            ("validation", "validate"),
        ] {
            assert!(is_form_of(typed, other), "{typed}");
        }
        for (typed, other) in
            [("notes", "not"), ("state", "stat"), ("string", "str"), ("parsing", "parsimony")]
        {
            assert!(!is_form_of(typed, other), "{typed}");
        }
    }
}
