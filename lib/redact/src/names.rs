//! What a name says about the value that it is given.

use super::bytes::{ends_with, is_one_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Meaning {
    /// A person may have chosen it, so it can look like anything.
    Password,
    /// A machine issued it, as with `api_key`.
    Credential,
    /// The name has other uses, as `token` has in a parser. Only a random value is a secret.
    Doubtful,
    /// An HTTP scheme comes before the credential.
    Authorization,
    Cookie,
}

impl Meaning {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Password => "password",
            Self::Credential | Self::Doubtful => "credential",
            Self::Authorization => "authorization",
            Self::Cookie => "cookie",
        }
    }
}

const SECRET_KEYS: &str = "api secret access private auth signing encryption master account \
    client license licence app service admin subscription shared session hmac jwt role deploy";
const OPEN_KEYS: &str = "public pub publishable cache primary foreign sort partition idempotency \
    gpg site object host";
const SECRET_TOKENS: &str = "api access auth refresh bearer session secret private bot oauth id \
    security admin service personal deploy slack github gh gitlab npm vault";
const OPEN_TOKENS: &str = "eos bos pad unk sep cls mask stop start end page next continuation \
    cancel cancellation pagination sync idempotency max min num";
const OPEN_PASSES: &str = "first second last next single render compile compiler lint must should \
    will all tests test did can low high band";
/// `has_password` and its like hold a yes or a no, and `hashed_password` no password.
const NOT_THE_SECRET: &str =
    "has is use no show hide require requires need needs ask forgot hashed";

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

/// `None` for a name that holds no secret, or is only about one, as `TOKEN_URL` is.
pub fn meaning(name: &[u8]) -> Option<Meaning> {
    use Meaning::*;
    let (front, word) = last_word(name);
    let qualifier = || last_word(front).1;
    let after = |words| is_one_of(qualifier(), words);
    let is_variable = || !front.is_empty() && !name.iter().any(u8::is_ascii_lowercase);
    let ends = |suffix| ends_with(word, suffix);
    let meaning = match word.last()?.to_ascii_lowercase() {
        b'd' if ends("password") || ends("passwd") => Password,
        b'd' if is_one_of(word, "pwd") && name != b"PWD" => Password,
        b'e' if ends("passphrase") || ends("passcode") => Password,
        b'e' if is_one_of(word, "phrase") && after("pass") => Password,
        b'e' if is_one_of(word, "cookie") => Cookie,
        b'e' if ends_with(name, "secret_key_base") => Credential,
        b's' if is_one_of(word, "pass") && after(OPEN_PASSES) => Doubtful,
        b's' if is_one_of(word, "pass dbpass pgpass sshpass storepass keypass requirepass") => {
            Password
        }
        b's' | b'l' if is_one_of(word, "credential credentials") => Doubtful,
        b't' if ends("secret") => Password,
        b'n' if ends("authorization") => Authorization,
        b'n' if ends("token") && after(OPEN_TOKENS) => return None,
        b'n' if ends("token") && (word.len() > 5 || after(SECRET_TOKENS) || is_variable()) => {
            Credential
        }
        b'n' if ends("token") => Doubtful,
        b'y' if is_one_of(word, "apikey secretkey accesskey privatekey authkey") => Credential,
        b'y' if is_one_of(word, "key") && after(SECRET_KEYS) => Credential,
        b'y' if is_one_of(word, "key") && is_variable() && !after(OPEN_KEYS) => Doubtful,
        b'h' if is_one_of(word, "auth") => Doubtful,
        b'a' if ends_with(name, "client-key-data") => Credential,
        _ => return None,
    };
    (!after(NOT_THE_SECRET)).then_some(meaning)
}
