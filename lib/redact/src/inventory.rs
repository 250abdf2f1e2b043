//! Lists the secrets that each session exposed, so that the user can rotate them.

use std::collections::HashMap;

use base::error::Result;
use records::session::Secret;
use sha2::{Digest, Sha256};

use super::stream::{Envelope, SECRET_FILE};
use super::values::is_random;
use super::{Redactor, StreamRedactor, tokens};

/// A token at least this long shows its last four characters. They tell two tokens apart, and leave
/// too much to guess.
const MIN_LENGTH_TO_SHOW_END: usize = 24;

/// Counts each distinct secret of each session.
pub struct Inventory<'r> {
    redactor: &'r Redactor,
    stream: StreamRedactor<'r>,
    session_id: String,
    title: Option<String>,
    secrets: Vec<Secret>,
    index_by_digest: HashMap<[u8; 32], usize>,
}

impl<'r> Inventory<'r> {
    pub fn new(redactor: &'r Redactor) -> Self {
        Self {
            redactor,
            stream: StreamRedactor::new(redactor),
            session_id: String::new(),
            title: None,
            secrets: Vec::new(),
            index_by_digest: HashMap::new(),
        }
    }

    /// Reads one event. If it starts a new session, returns the secrets of the previous one.
    pub fn read(&mut self, event: &str) -> Result<Vec<Secret>> {
        let mut found = Vec::new();
        let redactor = self.redactor;
        self.stream.json(event, &mut |kind, secret| {
            let masked = if kind == SECRET_FILE {
                redactor.text(secret).into_owned()
            } else {
                mask(kind, secret)
            };
            found.push((kind, masked, <[u8; 32]>::from(Sha256::digest(secret))));
        })?;
        let envelope = Envelope::of(event);
        let session_id = envelope.session_id.str().unwrap_or_default();
        let mut finished = Vec::new();
        if session_id != self.session_id {
            finished = self.finish();
            self.session_id = session_id.into_owned();
        }
        if envelope.type_name.tag() == "session.imported" {
            self.title =
                envelope.parts().title.str().map(|title| redactor.text(&title).into_owned());
        }
        for (kind, masked, digest) in found {
            let index = *self.index_by_digest.entry(digest).or_insert(self.secrets.len());
            if index == self.secrets.len() {
                self.secrets.push(Secret {
                    kind: kind.to_owned(),
                    masked,
                    session_id: self.session_id.clone(),
                    title: self.title.clone(),
                    seq: envelope.seq.u64().unwrap_or(0),
                    timestamp: envelope.timestamp.string(),
                    count: 0,
                });
            }
            self.secrets[index].count += 1;
        }
        Ok(finished)
    }

    /// Returns the secrets of the current session, and starts afresh.
    pub fn finish(&mut self) -> Vec<Secret> {
        self.title = None;
        self.index_by_digest.clear();
        std::mem::take(&mut self.secrets)
    }
}

/// Shows the issuer's prefix and the end of a long token. For a secret that a person chose, it
/// hides even the length.
fn mask(kind: &str, secret: &str) -> String {
    let prefix = tokens::format_of(secret.as_bytes()).map_or("", |format| format.prefix);
    let is_issued = !prefix.is_empty()
        || (!kind.ends_with("password")
            && !matches!(kind, "private-key" | "authorization" | "kubernetes-secret")
            && is_random(secret.as_bytes()));
    let is_long =
        secret.len() - prefix.len() >= MIN_LENGTH_TO_SHOW_END || kind == tokens::AWS_KEY_ID;
    let tail =
        if is_issued && is_long { secret.get(secret.len().saturating_sub(4)..) } else { None };
    format!("{prefix}****{}", tail.unwrap_or(""))
}
