//! Checks that a stream is complete. An incomplete one is refused: once stored, it would look complete.

use base::error::{Error, Result};
use base::id;
use records::event::{Data, Event};
use serde::Deserialize;

#[derive(Default)]
pub(crate) struct Validator {
    /// The session that has begun and not ended, and the seq that must come next.
    open: Option<(String, u64)>,
}

/// The fields that every event has, even one of an unknown type.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    session_id: Option<String>,
    seq: Option<u64>,
}

/// What a line of a stream turned out to be.
#[derive(PartialEq, Eq)]
pub(crate) enum Checked {
    Event,
    End,
    /// A record that a stage passed on between sessions.
    Other,
}

impl Validator {
    pub(crate) fn check(&mut self, line: &[u8]) -> Result<Checked> {
        let (session_id, seq, data) = match Event::parse(line)? {
            Some(event) => (event.session_id, event.seq, Some(event.data)),
            None => match serde_json::from_slice(line) {
                Ok(Envelope { session_id: Some(session_id), seq: Some(seq) })
                    if self.open.is_some() =>
                {
                    (session_id, seq, None)
                }
                _ => return Ok(Checked::Other),
            },
        };
        if let Some(Data::Imported(header)) = &data {
            self.finish()?;
            let mut ids = header.parent.iter().chain(&header.children).chain([&session_id]);
            if let Some(bad) = ids.find(|id| !id::is_digest(id)) {
                return Err(Error::new(format!("the session id '{bad}' is not 64 hex digits")));
            }
            self.open = Some((session_id.clone(), 0));
        }
        let Some((_, next)) = self.open.as_mut().filter(|(open, _)| *open == session_id) else {
            return Err(Error::new("an event comes before its session's session.imported"));
        };
        if seq != *next {
            return Err(Error::new(format!(
                "seq is {seq} where {next} should be; events are missing or out of order"
            )));
        }
        *next += 1;
        match data {
            Some(Data::End(end)) if end.events != *next => Err(Error::new(format!(
                "session.end counts {} events, but there are {next}",
                end.events
            ))),
            Some(Data::End(_)) => {
                self.open = None;
                Ok(Checked::End)
            }
            _ => Ok(Checked::Event),
        }
    }

    pub(crate) fn finish(&self) -> Result<()> {
        let cut_short = |(id, _): &(String, u64)| {
            Err(Error::new(format!(
                "session {} has no session.end, so the stream was cut short; make it again",
                id::short(id)
            )))
        };
        self.open.as_ref().map_or(Ok(()), cut_short)
    }
}
