//! Digests, and the session ids made from them.

use std::hash::{DefaultHasher, Hash, Hasher};

use sha2::{Digest, Sha256};

/// SHA-256 in lower-case hex.
pub fn digest(bytes: &[u8]) -> String {
    hex(&Sha256::digest(bytes))
}

pub fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

/// Whether `text` has the shape of a digest, and so is safe in a file name.
pub fn is_digest(text: &str) -> bool {
    text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

pub fn is_uuid(text: &str) -> bool {
    let fits = |(index, byte): (usize, u8)| match index {
        8 | 13 | 18 | 23 => byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    text.len() == 36 && text.bytes().enumerate().all(fits)
}

/// daybook's id for the session that `agent` calls `key`.
pub fn session_id(agent: &str, key: &str) -> String {
    digest(format!("{agent}:{key}").as_bytes())
}

/// The key of a subagent whose own id is unique only within its parent.
pub fn subagent_key(parent_id: &str, external_id: &str) -> String {
    format!("{parent_id}/{external_id}")
}

/// The prefix that lists and file names show.
pub fn short(id: &str) -> &str {
    id.get(..8).unwrap_or(id)
}

/// A quick hash for memory and the cache. It may differ between builds, so the library never holds one.
pub fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Whether an id can be neither a flag, nor a path, nor more than one shell word.
pub fn is_plain_id(id: &str) -> bool {
    id.len() <= 128
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}
