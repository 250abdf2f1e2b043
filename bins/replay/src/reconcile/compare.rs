//! Compares texts, to find which of the log's changes a text already holds.

use std::collections::HashMap;

use base::id::fingerprint;

/// A replaced text, and its replacement.
pub type Replacement = (String, String);

/// A text's lines, without their order or indentation. Comparing these takes linear time.
pub struct LineBag {
    counts: HashMap<u64, usize>,
    length: usize,
}

impl LineBag {
    pub fn of(text: &str) -> Self {
        let (mut counts, mut length) = (HashMap::new(), 0);
        for line in text.lines() {
            *counts.entry(fingerprint(line.trim())).or_default() += 1;
            length += 1;
        }
        Self { counts, length }
    }

    /// How many lines are in only one of the two.
    pub fn distance(&self, other: &Self) -> usize {
        let shared =
            |(line, &count): (&u64, &usize)| count.min(*other.counts.get(line).unwrap_or(&0));
        self.length + other.length - 2 * self.counts.iter().map(shared).sum::<usize>()
    }

    /// Whether they share at least half of their lines.
    pub fn resembles(&self, other: &Self) -> bool {
        2 * self.distance(other) <= self.length + other.length
    }
}

/// Whether a text shows a replacement as made. A tool replaces only text that is unique, so the old
/// text cannot remain, except inside the new.
pub fn holds(text: &str, (old, new): &Replacement) -> bool {
    text.contains(new.as_str())
        && if old.contains(new.as_str()) {
            old.is_empty() || !text.contains(old.as_str())
        } else {
            old.is_empty() || !text.split(new.as_str()).any(|rest| rest.contains(old.as_str()))
        }
}

/// The text before these replacements, and how many of them could be taken back.
pub fn undone(text: &str, replacements: &[Replacement]) -> (String, usize) {
    let (mut text, mut count) = (text.to_owned(), 0);
    for replacement @ (old, new) in replacements.iter().rev() {
        if holds(&text, replacement) {
            text = text.replacen(new, old, 1);
            count += 1;
        }
    }
    (text, count)
}

/// How many of these replacements can be made in a text, in order.
pub fn count_fitting(text: &str, replacements: &[Replacement]) -> usize {
    let (mut text, mut count) = (text.to_owned(), 0);
    for (old, new) in replacements {
        if old.is_empty() {
            text.push_str(new);
            count += 1;
        } else if text.contains(old) {
            text = text.replacen(old, new, 1);
            count += 1;
        }
    }
    count
}

/// How many of the replacements a text already holds: the split at which most of those before can
/// be taken back, and most of those after can be made. A tie goes to the later, so that none is
/// made twice.
pub fn count_held(text: &str, replacements: &[Replacement]) -> usize {
    let ends_in_one_held = |&split: &usize| split == 0 || holds(text, &replacements[split - 1]);
    let score = |&split: &usize| {
        let (before, after) = replacements.split_at(split);
        undone(text, before).1 + count_fitting(text, after)
    };
    (0..=replacements.len()).filter(ends_in_one_held).max_by_key(score).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_text_holds_the_replacements_that_led_to_it() {
        let pair = |old: &str, new: &str| (old.to_owned(), new.to_owned());
        let insert_then_change = [pair("a\n", "a\nb\n"), pair("b\n", "c\n")];
        let debug_then_clean_up =
            [pair("a\n", "a\nlog\n"), pair("z", "y"), pair("a\nlog\n", "a\n")];
        for (text, replacements, held) in [
            ("a\n", &insert_then_change[..], 0),
            ("a\nb\n", &insert_then_change, 1),
            ("a\nc\n", &insert_then_change, 2),
            ("a\nz\n", &debug_then_clean_up, 0),
            ("a\ny\n", &debug_then_clean_up, 3),
            ("x y", &[pair("x", "y")], 0),
            ("1\n2\n", &[pair("", "2\n")], 1),
        ] {
            assert_eq!(super::count_held(text, replacements), held, "{text:?}");
        }
    }
}
