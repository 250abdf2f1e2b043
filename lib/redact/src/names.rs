//! Classifies a name by the kind of secret that its value may be.

use super::bytes::{ends_with, is_one_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NameKind {
    /// A person may have chosen it, so it can look like anything.
    Password,
    /// A generated value, such as an `api_key`.
    Credential,
    /// The name has other uses, as `token` has in a parser. Only a random value is a secret.
    Ambiguous,
    /// The name only hints at a secret. The value must look like a token, and nothing else.
    Hinted,
    /// An HTTP scheme comes before the credential.
    Authorization,
    Cookie,
}

impl NameKind {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Credential | Self::Ambiguous | Self::Hinted => "credential",
            Self::Authorization => "authorization",
            Self::Cookie => "cookie",
        }
    }
}

// Each list holds the words that may precede `key`, `token` or `pass` in a name.
const SECRET_KEY_QUALIFIERS: &str = "api secret access private auth signing encryption master account \
    client license licence app service admin subscription shared session hmac jwt role deploy";
const HARMLESS_KEY_QUALIFIERS: &str = "public pub publishable cache primary foreign sort partition idempotency \
    gpg site object host";
const SECRET_TOKEN_QUALIFIERS: &str = "api access auth refresh bearer session secret private bot oauth id \
    security admin service personal deploy slack github gh gitlab npm vault";
const HARMLESS_TOKEN_QUALIFIERS: &str = "eos bos pad unk sep cls mask stop start end page next continuation \
    cancel cancellation pagination sync idempotency max min num";
const HARMLESS_PASS_QUALIFIERS: &str = "first second last next single render compile compiler lint must should \
    will all tests test did can low high band";
/// `has_password` and similar names hold a boolean, and `hashed_password` holds a hash.
const NON_SECRET_QUALIFIERS: &str =
    "has is use no show hide require requires need needs ask forgot hashed";

/// Words after the telling one that only say which secret it is, as in `DB_PASSWORD_PROD`.
const INSTANCE_WORDS: &str = "prod production prd stage staging stg dev development qa uat sandbox live \
    preview ci local old backup primary secondary replica admin root readonly ro rw eu us v";
/// Words after the telling one that make it a name about a secret, as in `TOKEN_URL`.
const DESCRIBING_WORDS: &str = "id ids name names file path dir url uri endpoint host type kind header \
    field param var env prefix suffix length len size min max count limit ttl expiry expires timeout \
    hash digest sha checksum fingerprint version arn ref regex re pattern format algorithm alg \
    chars alphabet address addr mint contract program label public pub sock socket";
const MAX_SUFFIX_WORDS: usize = 3;

/// Splits the last word off a name in any case style.
fn last_word(name: &[u8]) -> (&[u8], &[u8]) {
    let end = name.iter().rposition(u8::is_ascii_alphabetic).map_or(0, |last| last + 1);
    let name = &name[..end];
    let count = |name: &[u8], test: fn(&u8) -> bool| {
        name.iter().rev().take_while(|next| test(next)).count()
    };
    let length = match count(name, u8::is_ascii_lowercase) {
        0 => count(name, u8::is_ascii_uppercase),
        lower => lower + count(&name[..end - lower], u8::is_ascii_uppercase).min(1),
    };
    name.split_at(end - length)
}

/// `None` for a name that holds no secret, or only describes one, such as `TOKEN_URL`.
pub(crate) fn classify(name: &[u8]) -> Option<NameKind> {
    classify_ending(name).or_else(|| classify_middle(name))
}

/// A name that goes on after its telling word.
fn classify_middle(name: &[u8]) -> Option<NameKind> {
    let is_variable = name.contains(&b'_') && !name.iter().any(u8::is_ascii_lowercase);
    let (mut stem, mut is_instance) = (name, true);
    for _ in 0..MAX_SUFFIX_WORDS {
        let (front, word) = last_word(stem);
        is_instance &= is_one_of(word, INSTANCE_WORDS) || (is_variable && word == b"TEST");
        if front.is_empty() || !(is_instance || is_variable) || is_one_of(word, DESCRIBING_WORDS) {
            return None;
        }
        stem = front;
        match classify_ending(stem) {
            None => {}
            Some(NameKind::Authorization | NameKind::Cookie) => return None,
            Some(kind @ (NameKind::Password | NameKind::Credential)) if is_instance => {
                return Some(kind);
            }
            Some(_) if is_instance && last_word(stem).1 == b"TOKEN" => {
                return Some(NameKind::Credential);
            }
            Some(_) => return Some(NameKind::Hinted),
        }
    }
    None
}

fn classify_ending(name: &[u8]) -> Option<NameKind> {
    use NameKind::*;
    let (front, word) = last_word(name);
    let qualifier = || last_word(front).1;
    let after = |words| is_one_of(qualifier(), words);
    let is_variable = || !front.is_empty() && !name.iter().any(u8::is_ascii_lowercase);
    let ends = |suffix| ends_with(word, suffix);
    let name_kind = match word.last()?.to_ascii_lowercase() {
        b'd' if ends("password") || ends("passwd") => Password,
        b'd' if is_one_of(word, "pwd") && name != b"PWD" => Password,
        b'e' if ends("passphrase") || ends("passcode") => Password,
        b'e' if is_one_of(word, "phrase") && after("pass") => Password,
        b'e' if is_one_of(word, "cookie") => Cookie,
        b'e' if ends_with(name, "secret_key_base") => Credential,
        b's' if is_one_of(word, "pass") && after(HARMLESS_PASS_QUALIFIERS) => Ambiguous,
        b's' if is_one_of(word, "pass dbpass pgpass sshpass storepass keypass requirepass") => {
            Password
        }
        b's' | b'l' if is_one_of(word, "credential credentials") => Ambiguous,
        b't' if ends("secret") => Password,
        // A personal access token, or a pattern.
        b't' if is_one_of(word, "pat") => Hinted,
        b'w' if is_one_of(word, "pw") && is_variable() => Password,
        b'n' if ends("authorization") => Authorization,
        b'n' if ends("token") && after(HARMLESS_TOKEN_QUALIFIERS) => return None,
        b'n' if ends("token")
            && (word.len() > 5 || after(SECRET_TOKEN_QUALIFIERS) || is_variable()) =>
        {
            Credential
        }
        b'n' if ends("token") => Ambiguous,
        b'y' if is_one_of(word, "apikey secretkey accesskey privatekey authkey") => Credential,
        b'y' if is_one_of(word, "key") && after(SECRET_KEY_QUALIFIERS) => Credential,
        b'y' if is_one_of(word, "key") && is_variable() && !after(HARMLESS_KEY_QUALIFIERS) => {
            Ambiguous
        }
        b'h' if is_one_of(word, "auth") => Ambiguous,
        b'a' if ends_with(name, "client-key-data") => Credential,
        _ => return None,
    };
    (!after(NON_SECRET_QUALIFIERS)).then_some(name_kind)
}
