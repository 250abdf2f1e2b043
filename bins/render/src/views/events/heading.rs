//! What every format says about a session before its first entry.

use records::event::Header;

use crate::clock::Clock;
use crate::words;

/// Each field is printable and on one line.
pub struct Heading {
    pub id: String,
    pub title: String,
    pub is_subagent: bool,
    /// Names and values, for those that are known.
    pub facts: Vec<(&'static str, String)>,
}

impl Heading {
    pub fn new(id: &str, header: &Header, clock: &Clock) -> Self {
        let facts = [
            ("Agent", Some(header.adapter.id.clone())),
            ("Folder", header.cwd.clone()),
            ("Branch", header.branch.clone()),
            ("Started", clock.minute_and_zone(header.started.as_deref())),
            ("Subagent of", header.parent.as_deref().map(words::short_id)),
            ("Forked from", header.forked_from.as_deref().map(words::short_id)),
        ];
        let known =
            facts.into_iter().filter_map(|(name, fact)| Some((name, words::one_line(&fact?))));
        Self {
            id: words::one_line(id),
            title: words::title(header.title.as_deref()),
            is_subagent: header.parent.is_some(),
            facts: known.filter(|(_, fact)| !fact.is_empty()).collect(),
        }
    }
}
