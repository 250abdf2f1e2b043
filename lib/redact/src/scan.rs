//! Scans a text once, and runs each rule only where its trigger string occurs.
//!
//! Each three-byte window is looked up in a hash table that is built at compile time. An automaton
//! would do the same job, but building one takes longer than the hook's whole time budget.

use std::ops::Range;

use super::bytes::{has_at, rest};
use super::tokens::{self, TOKEN_FORMATS};
use super::{fields, headers, kubernetes, password_flags, pem, secret_files, urls};

/// The position and the kind of a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: usize,
    pub end: usize,
    pub kind: &'static str,
}

impl Span {
    pub(crate) fn new(range: Range<usize>, kind: &'static str) -> Self {
        Self { start: range.start, end: range.end, kind }
    }

    pub(crate) fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// Takes a text and the position of the trigger, and appends the secrets that it finds.
type Rule = fn(&[u8], Range<usize>, &mut Vec<Span>);

/// Triggers that ignore ASCII case. A leading `0` stands for any digit.
const WORD_TRIGGERS: &[(&str, Rule)] = &[
    ("pass", fields::named),
    ("pwd", fields::named),
    ("secret", fields::named),
    ("token", fields::named),
    ("key", fields::named),
    ("auth", fields::named),
    ("cookie", fields::named),
    ("credential", fields::named),
    ("_pw", fields::named),
    ("pat=", fields::named_by_short_word),
    ("pat:", fields::named_by_short_word),
    ("pat ", fields::named_by_short_word),
    ("pat_", fields::named_by_short_word),
    ("pat*", fields::named_by_short_word),
    ("pat'", fields::named_by_short_word),
    ("pat\"", fields::named_by_short_word),
    ("pat\\", fields::named_by_short_word),
    ("bearer ", headers::bearer),
    ("kind: secret", kubernetes::secret_data),
    ("sig=", urls::signature),
    ("signature=", urls::signature),
    ("://", urls::password),
    ("@tcp(", urls::go_data_source),
    ("hooks.slack.com/", urls::webhook),
    ("/api/webhooks/", urls::webhook),
    ("private key", pem::private_key),
    ("identified ", password_flags::sql_identified),
    ("curl ", password_flags::curl),
    ("mysql", password_flags::mysql),
    ("mariadb", password_flags::mysql),
    ("sshpass ", password_flags::short_password),
    ("login ", password_flags::login),
    ("redis-cli ", password_flags::redis),
    ("openssl ", password_flags::openssl),
    ("convertto-securestring ", password_flags::secure_string),
    ("secret set ", password_flags::secret_store),
    ("secret put ", password_flags::secret_store),
    ("secret create ", password_flags::secret_store),
    ("secretsmanager ", password_flags::secret_store),
    ("-generic-password ", password_flags::keychain),
    ("sudo ", password_flags::sudo),
    ("password-stdin", password_flags::on_stdin),
    ("with-token", password_flags::on_stdin),
    ("passwd --stdin", password_flags::on_stdin),
    ("chpasswd", password_flags::on_stdin),
    (":5432:", urls::pgpass_line),
    ("diff --git ", secret_files::diff_section),
    (".env", secret_files::search_hit),
    (".dev.vars", secret_files::search_hit),
    ("netrc", secret_files::search_hit),
    (".pem", secret_files::search_hit),
    (".key", secret_files::search_hit),
    ("id_rsa", secret_files::search_hit),
    ("id_dsa", secret_files::search_hit),
    ("id_ecdsa", secret_files::search_hit),
    ("id_ed25519", secret_files::search_hit),
    ("0:a", tokens::telegram),
    ("0q~", tokens::azure),
];

const TRIGGER_COUNT: usize = TOKEN_FORMATS.len() + WORD_TRIGGERS.len();
const HASH_BITS: u32 = 14;

/// A hash table with chaining. Triggers are numbered from 1, token formats first, and 0 ends a
/// chain.
struct TriggerTable {
    first: [u8; 1 << HASH_BITS],
    next: [u8; TRIGGER_COUNT + 1],
}

static TABLE: TriggerTable = {
    assert!(TRIGGER_COUNT < u8::MAX as usize);
    let mut table = TriggerTable { first: [0; 1 << HASH_BITS], next: [0; TRIGGER_COUNT + 1] };
    let mut number = TRIGGER_COUNT;
    while number > 0 {
        let word = match (number - 1).checked_sub(TOKEN_FORMATS.len()) {
            Some(index) => WORD_TRIGGERS[index].0.as_bytes(),
            None => TOKEN_FORMATS[number - 1].prefix.as_bytes(),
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

/// Hashes the first three bytes, ignoring case.
const fn hash(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) | 0x20_2020;
    (folded.wrapping_mul(0x9e37_79b1 << 8) >> (32 - HASH_BITS)) as usize
}

/// The next offset that may hold a trigger, and the first trigger of its hash chain.
fn next_candidate(text: &[u8], mut at: usize) -> Option<(usize, usize)> {
    let chain = |bytes: &[u8]| TABLE.first[hash([bytes[0], bytes[1], bytes[2], bytes[3]])];
    // Eight offsets share one branch, since nearly all of them hold no trigger.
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
    Token(&'static tokens::TokenFormat),
    Word(usize, Rule),
}

/// The triggers in a hash chain that match at `at`.
fn triggers(text: &[u8], at: usize, first: usize) -> impl Iterator<Item = Trigger> {
    let next = |&number: &usize| match TABLE.next[number] {
        0 => None,
        next => Some(next.into()),
    };
    std::iter::successors(Some(first), next).filter_map(move |number| {
        if let Some(format) = TOKEN_FORMATS.get(number - 1) {
            let is_here = rest(text, at).starts_with(format.prefix.as_bytes());
            return is_here.then_some(Trigger::Token(format));
        }
        let (word, rule) = WORD_TRIGGERS[number - 1 - TOKEN_FORMATS.len()];
        let is_here = match word.strip_prefix('0') {
            Some(tail) => text[at].is_ascii_digit() && has_at(text, at + 1, tail),
            None => has_at(text, at, word),
        };
        is_here.then_some(Trigger::Word(word.len(), rule))
    })
}

/// Whether any rule would run. This is also true of any text that names a secret file.
pub(crate) fn has_trigger(text: &[u8]) -> bool {
    let mut candidates =
        std::iter::successors(next_candidate(text, 0), |&(at, _)| next_candidate(text, at + 1));
    candidates.any(|(at, first)| triggers(text, at, first).next().is_some())
}

/// Runs the built-in rules. The spans are unsorted and may overlap.
pub(crate) fn find(text: &[u8]) -> Vec<Span> {
    let mut spans: Vec<Span> = Vec::new();
    let (mut from, mut passed) = (0, 0);
    while let Some((at, first)) = next_candidate(text, from) {
        // Triggers inside a secret are skipped. A secret can be any length, so scanning it again
        // for each would be quadratic.
        passed += spans[passed..].iter().take_while(|span| span.end <= at).count();
        let mut nearest = spans.get(passed).into_iter().chain(spans.last());
        if let Some(span) = nearest.find(|span| span.range().contains(&at)) {
            from = span.end;
            continue;
        }
        for trigger in triggers(text, at, first) {
            match trigger {
                Trigger::Token(format) => format.find(text, at, &mut spans),
                Trigger::Word(length, rule) => rule(text, at..at + length, &mut spans),
            }
        }
        from = at + 1;
    }
    spans
}
