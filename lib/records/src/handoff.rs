//! How a briefing is known when it comes back as the first message of the session that took over.

use std::borrow::Cow;
use std::ops::Range;

use base::id;

use crate::frame;

/// The first line in a briefing's frame. The whole id of its session follows.
pub const TITLE: &str = "# Briefing on session ";
/// What the agent that takes over is asked. It stands before the frame, since it is no record.
pub const REQUEST: &str = "I am handing over the work of an earlier session. Read the briefing \
    below, check it against the files as they are now, and carry on where it stopped. If nothing is \
    left to do, say where things stand.\n\n";

/// The smallest budget for a briefing. Its frame, its first line and its last take most of this.
pub const MIN_BYTES: usize = 400;

/// A briefing in a message.
pub struct Found<'a> {
    /// The session that it describes.
    pub session_id: &'a str,
    /// Where it is, with its frame and with the request if that came too.
    pub range: Range<usize>,
}

pub fn find(message: &str) -> Option<Found<'_>> {
    let (range, inside) = frame::find(message)?;
    let session_id = inside.trim_start().strip_prefix(TITLE)?.split_whitespace().next()?;
    let before = message[..range.start].trim_end();
    let start = before.strip_suffix(REQUEST.trim_end()).map_or(range.start, str::len);
    id::is_digest(session_id).then_some(Found { session_id, range: start..range.end })
}

/// What the person wrote around a briefing that they pasted, or all of any other message.
pub fn own_words(message: &str) -> Cow<'_, str> {
    let Some(Found { range, .. }) = find(message) else { return message.into() };
    let around = [&message[..range.start], &message[range.end..]].map(str::trim);
    around.join("\n").trim().to_owned().into()
}

/// Whether a title is only the start of a briefing, as an agent may cut one from a first message.
pub fn is_cut_from_briefing(title: &str) -> bool {
    const COMPARED_BYTES: usize = 40;
    [REQUEST, frame::OPENING].iter().any(|start| title.starts_with(&start[..COMPARED_BYTES]))
}
