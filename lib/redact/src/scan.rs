//! One pass over a text that wakes a rule only where its trigger is.
//!
//! Every three bytes are hashed into a table that the compiler fills. An automaton would do the
//! same job, but building it costs more than the hook may take in all.

use std::ops::Range;

use super::bytes::{has_at, rest};
use super::tokens::{self, SHAPES};
use super::{commands, fields, files, headers, kubernetes, pem, urls};

/// Where a secret is, and what sort it is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub kind: &'static str,
}

impl Span {
    pub fn new(range: Range<usize>, kind: &'static str) -> Self {
        Self { start: range.start, end: range.end, kind }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// Is given a text and where its trigger is, and adds the secrets that it finds.
type Rule = fn(&[u8], Range<usize>, &mut Vec<Span>);

/// Triggers that match in either case. In one, `0` stands for any digit.
const WORDS: &[(&str, Rule)] = &[
    ("pass", fields::named),
    ("pwd", fields::named),
    ("secret", fields::named),
    ("token", fields::named),
    ("key", fields::named),
    ("auth", fields::named),
    ("cookie", fields::named),
    ("credential", fields::named),
    ("bearer ", headers::bearer),
    ("kind: secret", kubernetes::secret_data),
    ("sig=", urls::signature),
    ("signature=", urls::signature),
    ("://", urls::password),
    ("@tcp(", urls::go_data_source),
    ("hooks.slack.com/", urls::webhook),
    ("/api/webhooks/", urls::webhook),
    ("private key", pem::private_key),
    ("identified ", commands::sql_identified),
    ("curl ", commands::curl),
    ("mysql", commands::mysql),
    ("mariadb", commands::mysql),
    ("sshpass ", commands::short_password),
    ("login ", commands::login),
    ("redis-cli ", commands::redis),
    ("convertto-securestring ", commands::secure_string),
    ("diff --git ", files::diff_section),
    (".env", files::search_hit),
    (".pem", files::search_hit),
    (".key", files::search_hit),
    ("id_rsa", files::search_hit),
    ("id_dsa", files::search_hit),
    ("id_ecdsa", files::search_hit),
    ("id_ed25519", files::search_hit),
    ("0:a", tokens::telegram),
    ("0q~", tokens::azure),
];

const TRIGGERS: usize = SHAPES.len() + WORDS.len();
const HASH_BITS: u32 = 14;

/// Triggers are numbered from 1, shapes first. Those with one hash form a chain that 0 ends.
struct Table {
    first: [u8; 1 << HASH_BITS],
    next: [u8; TRIGGERS + 1],
}

static TABLE: Table = {
    assert!(TRIGGERS < u8::MAX as usize);
    let mut table = Table { first: [0; 1 << HASH_BITS], next: [0; TRIGGERS + 1] };
    let mut number = TRIGGERS;
    while number > 0 {
        let word = match (number - 1).checked_sub(SHAPES.len()) {
            Some(index) => WORDS[index].0.as_bytes(),
            None => SHAPES[number - 1].prefix.as_bytes(),
        };
        let slot = hash([word[0], word[1], word[2], 0]);
        table.next[number] = table.first[slot];
        table.first[slot] = number as u8;
        let mut digit = b'1';
        while word[0] == b'0' && digit <= b'9' {
            let slot = hash([digit, word[1], word[2], 0]);
            assert!(table.first[slot] == 0, "a trigger has one chain: change the multiplier");
            table.first[slot] = number as u8;
            digit += 1;
        }
        number -= 1;
    }
    table
};

/// Of the first three bytes, without their case.
const fn hash(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) | 0x20_2020;
    (folded.wrapping_mul(0x9e37_79b1 << 8) >> (32 - HASH_BITS)) as usize
}

/// The next place that may hold a trigger, and the first of its chain.
fn next_candidate(text: &[u8], mut at: usize) -> Option<(usize, usize)> {
    let chain = |bytes: &[u8]| TABLE.first[hash([bytes[0], bytes[1], bytes[2], bytes[3]])];
    // One branch for eight places, since nearly all hold nothing.
    while let Some(block) = rest(text, at).first_chunk::<11>() {
        let mut chains = [0; 8];
        for offset in 0..chains.len() {
            chains[offset] = chain(&block[offset..offset + 4]);
        }
        if chains.iter().fold(0, |any, chain| any | chain) != 0 {
            let offset = u64::from_le_bytes(chains).trailing_zeros() as usize / 8;
            return Some((at + offset, chains[offset].into()));
        }
        at += 8;
    }
    let mut chains =
        rest(text, at).windows(3).map(|bytes| chain(&[bytes[0], bytes[1], bytes[2], 0]));
    chains.by_ref().zip(at..).find(|(chain, _)| *chain != 0).map(|(chain, at)| (at, chain.into()))
}

enum Trigger {
    Shape(&'static tokens::Shape),
    Word(usize, Rule),
}

/// The triggers of a chain that really are at `at`.
fn triggers(text: &[u8], at: usize, first: usize) -> impl Iterator<Item = Trigger> {
    let next = |&number: &usize| Some(TABLE.next[number].into()).filter(|&next| next != 0);
    std::iter::successors(Some(first), next).filter_map(move |number| {
        if let Some(shape) = SHAPES.get(number - 1) {
            let is_here = rest(text, at).starts_with(shape.prefix.as_bytes());
            return is_here.then_some(Trigger::Shape(shape));
        }
        let (word, rule) = WORDS[number - 1 - SHAPES.len()];
        let is_here = match word.strip_prefix('0') {
            Some(tail) => text[at].is_ascii_digit() && has_at(text, at + 1, tail),
            None => has_at(text, at, word),
        };
        is_here.then_some(Trigger::Word(word.len(), rule))
    })
}

/// Whether any rule would wake, or any secret file could be named.
pub fn has_trigger(text: &[u8]) -> bool {
    let mut candidates =
        std::iter::successors(next_candidate(text, 0), |&(at, _)| next_candidate(text, at + 1));
    candidates.any(|(at, first)| triggers(text, at, first).next().is_some())
}

/// What the built-in rules find. Spans may overlap, and are in no order.
pub fn find(text: &[u8]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let (mut from, mut passed) = (0, 0);
    while let Some((at, first)) = next_candidate(text, from) {
        // A secret has no limit on its length, so it is not read again for each trigger inside it.
        passed += spans[passed..].iter().take_while(|span| span.end <= at).count();
        let mut nearest = spans.get(passed).into_iter().chain(spans.last());
        if let Some(span) = nearest.find(|span| span.range().contains(&at)) {
            from = span.end;
            continue;
        }
        for trigger in triggers(text, at, first) {
            match trigger {
                Trigger::Shape(shape) => shape.find(text, at, &mut spans),
                Trigger::Word(length, rule) => rule(text, at..at + length, &mut spans),
            }
        }
        from = at + 1;
    }
    spans
}
