//! The list of what a stream's sessions gave away, for an owner who has to rotate it.

use std::collections::HashMap;

use base::error::Result;
use records::session::Secret;
use sha2::{Digest, Sha256};

use super::stream::{Envelope, SECRET_FILE};
use super::values::is_random;
use super::{Redactor, StreamRedactor, tokens};

/// Four characters tell two tokens apart, and leave too many of one this long to guess.
const SHORTEST_WITH_TAIL: usize = 24;

/// Counts each distinct secret of each session.
pub struct Inventory<'r> {
    redactor: &'r Redactor,
    stream: StreamRedactor<'r>,
    session_id: String,
    title: Option<String>,
    secrets: Vec<Secret>,
    place_by_digest: HashMap<[u8; 32], usize>,
}

impl<'r> Inventory<'r> {
    pub fn new(redactor: &'r Redactor) -> Self {
        Self {
            redactor,
            stream: StreamRedactor::new(redactor),
            session_id: String::new(),
            title: None,
            secrets: Vec::new(),
            place_by_digest: HashMap::new(),
        }
    }

    /// Reads one event. When it starts a session, the secrets of the one before are returned.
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
            let place = *self.place_by_digest.entry(digest).or_insert(self.secrets.len());
            if place == self.secrets.len() {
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
            self.secrets[place].count += 1;
        }
        Ok(finished)
    }

    /// The secrets of the last session.
    pub fn finish(&mut self) -> Vec<Secret> {
        self.title = None;
        self.place_by_digest.clear();
        std::mem::take(&mut self.secrets)
    }
}

/// The issuer's prefix and the end of a long token. Of what a person chose, not even the length.
fn mask(kind: &str, secret: &str) -> String {
    let prefix = tokens::shape_of(secret.as_bytes()).map_or("", |shape| shape.prefix);
    let is_issued = !prefix.is_empty()
        || (!kind.ends_with("password")
            && !matches!(kind, "private-key" | "authorization" | "kubernetes-secret")
            && is_random(secret.as_bytes()));
    let is_long = secret.len() - prefix.len() >= SHORTEST_WITH_TAIL || kind == tokens::AWS_KEY_ID;
    let tail = secret.get(secret.len().saturating_sub(4)..).filter(|_| is_issued && is_long);
    format!("{prefix}****{}", tail.unwrap_or(""))
}
