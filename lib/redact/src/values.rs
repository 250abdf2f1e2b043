//! Decides whether a value is a secret, or is code, a reference or a placeholder.

use super::bytes::*;
use super::names::NameKind;

/// How a value is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ValueSyntax {
    /// It can only be text: it is quoted, or in a URL or a shell assignment.
    Literal,
    /// Unquoted, and the whole rest of a `name: value` line.
    Setting,
    /// Unquoted, in a position where it may be code or prose.
    MaybeCode,
}

/// Only this much of a value is examined to decide whether it is a secret.
pub(crate) const EXAMINED_BYTES: usize = 256;

const PLACEHOLDER_WORDS: &str = "null nil none undefined true false yes no on off empty unset required \
    optional string str text password passwd pass pwd secret token key value todo tbd n/a hidden \
    masked omitted changeme change-me change_me example default auto include omit same-origin \
    read write inherit enabled disabled";
const TYPE_AND_STATUS_WORDS: &str = "bytes byte bool boolean int integer number any unknown object varchar char \
    u128 i128 uint uint8 uint16 uint32 uint64 int16 int32 int64 float32 float64 base64 sha256 sha512 error \
    ok failed invalid incorrect missing expired set";
const SECRET_WORDS: [&str; 6] = ["pass", "pwd", "secret", "token", "key", "credential"];

pub(crate) fn is_secret(name_kind: NameKind, value: &[u8], syntax: ValueSyntax) -> bool {
    let value = within(value, 0, EXAMINED_BYTES);
    could_be_secret(name_kind, value, syntax) && !is_placeholder(value) && !is_location(value)
}

fn could_be_secret(name_kind: NameKind, value: &[u8], syntax: ValueSyntax) -> bool {
    let has_space = value.contains(&b' ');
    if syntax != ValueSyntax::Literal && (has_space || is_code(value)) {
        return false;
    }
    let has_digit = value.iter().any(u8::is_ascii_digit);
    let is_mixed = has_digit && value.iter().any(u8::is_ascii_alphabetic);
    match (name_kind, syntax) {
        // A count, as in `PASS=0`.
        _ if value.len() < 4 && has_digit && !is_mixed => false,
        // With spaces and a word such as "password" in it, it is a label or a message.
        (NameKind::Password, ValueSyntax::Literal) => {
            !(has_space && !has_digit && is_message(value))
        }
        (NameKind::Password, _) if value.len() < 4 => false,
        (NameKind::Password, _) => {
            let has_symbol = value[1..].iter().any(|next| b"@!#$%^&*".contains(next));
            let is_plain =
                syntax == ValueSyntax::Setting && value.len() >= 6 && !is_type_or_variable(value);
            has_digit || has_symbol || is_plain || is_random(value)
        }
        _ if has_space || !value.is_ascii() => false,
        (NameKind::Hinted, _) => {
            let is_token = value.iter().all(|&next| is_base64(next) || b"-_.~".contains(&next));
            is_token
                && value.len() >= 8
                && (is_random(value) || (is_mixed && !has_words(value) && value.len() >= 12))
        }
        (NameKind::Ambiguous | NameKind::Cookie, _) => {
            value.len() >= 8
                && (is_random(value) || (is_mixed && value.len() >= 12 && !has_words(value)))
        }
        (_, ValueSyntax::Literal) => {
            value.len() >= 6 && (has_digit || is_random(value) || !is_label(value))
        }
        _ => value.len() >= 6 && (is_mixed || is_random(value)),
    }
}

/// Whether a value is a stand-in for a secret.
pub(crate) fn is_placeholder(value: &[u8]) -> bool {
    let mentions = |word| contains(value, word);
    let is_instruction =
        has_at(value, 0, "your") || ends_with(value, "here") || has_at(value, 0, "replace");
    (value.len() < 8 && !value.iter().any(u8::is_ascii_alphanumeric))
        || is_one_of(value, PLACEHOLDER_WORDS)
        || is_reference(value)
        || is_masked(value)
        || mentions("redacted")
        || mentions("placeholder")
        || mentions("-your-")
        || mentions("_your_")
        || (is_instruction && !is_random(value))
}

/// A variable, a template field, or an entry in a password manager.
fn is_reference(value: &[u8]) -> bool {
    let is_name = |name: &[u8]| {
        name.iter().all(|&next| is_word(next) || b".:-".contains(&next)) && !is_random(name)
    };
    let is_variable = |name: &[u8]| {
        name.contains(&b'_')
            && !name.windows(3).any(|run| run.iter().all(u8::is_ascii_digit))
            && name.iter().all(|&next| is_word(next) && !next.is_ascii_lowercase())
            && !is_random(name)
    };
    let holds = |sign: &[u8]| value.windows(2).any(|pair| pair == sign);
    match value {
        [b'$' | b'#' | b'%' | b'{', b'{' | b'(', ..] | [b'<' | b'{', b'%', ..] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'%', .., b'%'] => true,
        [b'%', verb @ ..] if verb.len() <= 4 => true,
        [b'$' | b':' | b'<' | b'{', name @ ..] if is_name(name) => true,
        _ if holds(b"${") || holds(b"{{") => !is_random(value) || value.ends_with(b"}"),
        _ => {
            let sources = ["op://", "vault:", "env:", "env(", "process.env", "os.environ", "arn:"];
            sources.iter().any(|source| has_at(value, 0, source)) || is_variable(value)
        }
    }
}

/// A run of `x` or `*`, or a value cut short with an ellipsis.
pub(crate) fn is_masked(value: &[u8]) -> bool {
    let has_run = |length, filler: u8| {
        value.windows(length).any(|run| run.iter().all(|next| next.eq_ignore_ascii_case(&filler)))
    };
    value.iter().all(|next| b"xX*-_.#".contains(next))
        || has_run(6, b'x')
        || ends_with(value, "-xxx")
        || ends_with(value, "xxxx")
        || has_run(3, b'*')
        || has_run(3, b'.')
        || contains(value, "…")
        || contains(value, "•")
}

/// A path or a URL. A secret inside a URL has rules of its own.
fn is_location(value: &[u8]) -> bool {
    let starts = ["/", "./", "../", "~/", "C:\\"].iter().any(|start| has_at(value, 0, start));
    let is_base64_text = value.len() >= 20 && value.iter().all(|&next| is_base64(next));
    (starts && !is_random(value) && (!is_base64_text || has_words(value)))
        || has_at(value, 0, "http://")
        || has_at(value, 0, "https://")
}

/// Whether the value switches between lower case, upper case and digits more often than words and
/// numbers do.
pub(crate) fn is_random(value: &[u8]) -> bool {
    let mut changes = 0;
    for (at, pair) in value.windows(2).enumerate() {
        let (first, second) = (pair[0], pair[1]);
        let starts_camel_word =
            byte(value, at + 2).is_ascii_lowercase() && byte(value, at + 3).is_ascii_lowercase();
        let is_change = match (first, second) {
            (b'a'..=b'z', b'A'..=b'Z') => !starts_camel_word,
            (b'0'..=b'9', _) => second.is_ascii_alphabetic(),
            (_, b'0'..=b'9') => first.is_ascii_alphabetic(),
            _ => false,
        };
        changes += usize::from(is_change);
    }
    changes >= 3 && changes * 9 >= value.len()
}

/// Whether at least half of a value is words, separated by punctuation.
fn has_words(value: &[u8]) -> bool {
    let words = value.split(|next| !next.is_ascii_alphanumeric());
    let is_lower = |word: &&[u8]| word.len() >= 3 && word[1..].iter().all(u8::is_ascii_lowercase);
    words.filter(is_lower).map(<[u8]>::len).sum::<usize>() * 2 >= value.len()
}

fn names_a_secret(value: &[u8]) -> bool {
    SECRET_WORDS.iter().any(|word| contains(value, word))
}

/// The name of a header or a setting, as in `API_KEY = "x-api-key"`.
fn is_label(value: &[u8]) -> bool {
    value.len() < 8
        || ["key", "token"].iter().any(|word| ends_with(value, word)) && !contains(value, "secret")
}

fn is_message(value: &[u8]) -> bool {
    let has_word = |word| contains(value, word);
    let is_sentence = value[0].is_ascii_uppercase() && names_a_secret(value);
    is_sentence || value.ends_with(b".") || has_word("the password") || has_word("password is")
}

fn is_type_or_variable(value: &[u8]) -> bool {
    let is_identifier = value.iter().all(|&next| is_word(next));
    !value.is_ascii()
        || (is_identifier && value.iter().any(|&next| next == b'_' || next.is_ascii_uppercase()))
}

/// An expression or a type.
fn is_code(value: &[u8]) -> bool {
    let start = run_end(value, 0, |next| b"&*!@[]({<-".contains(&next));
    let end = run_end(value, start, is_word);
    let name = &value[start..end];
    if is_random(name) {
        return false;
    }
    let is_small_hex = name.starts_with(b"0x") && name.len() <= 10;
    if is_small_hex || name.starts_with(b"_") && !is_random(value) {
        return true;
    }
    match &value[end..] {
        [b']', ..] if start > 0 && !is_random(value) => true,
        [] => {
            let stem = &name[..run_start(name, name.len(), 2, |next| next.is_ascii_digit())];
            let is_variable = SECRET_WORDS.iter().any(|word| ends_with(stem, word))
                || ends_with(stem, "password");
            is_one_of(name, TYPE_AND_STATUS_WORDS)
                || is_variable
                || (start > 0 && !is_random(value))
        }
        [b'.', b'0'..=b'9', b'0'..=b'9', ..] => false,
        [b'(' | b'[' | b'{' | b'<' | b'.' | b',' | b'|', ..]
        | [b':', b':', ..]
        | [b'-', b'>', ..]
        | [b'?' | b'!', b'.' | b'(', ..] => {
            let is_symbolic = value.iter().any(|next| b"@#$%^~".contains(next));
            !(is_random(value) && (is_symbolic || name.len() < 4 || value[end] == b'.'))
        }
        _ => false,
    }
}
