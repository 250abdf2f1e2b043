//! What every format says about a session before its first entry.

use records::event::Header;

use super::block::Block;
use crate::clock::Clock;
use crate::style::Color;
use crate::words;

/// Under a smaller budget, a heading is only the session's id.
const MIN_BUDGET_FOR_FACTS: usize = 1000;

/// Each field is printable and on one line.
#[derive(Clone)]
pub struct Heading {
    pub id: String,
    pub title: String,
    pub is_subagent: bool,
    /// Whether it is a subagent of a session that came before it in the stream.
    pub follows_parent: bool,
    /// Names and values, for those that are known.
    pub facts: Vec<(&'static str, String)>,
}

impl Heading {
    pub fn new(id: &str, header: &Header, clock: &Clock) -> Self {
        let versions =
            header.other_versions.iter().map(|number| format!("{}@{number}", words::short_id(id)));
        let facts = [
            ("Agent", Some(header.adapter.id.clone())),
            ("Folder", header.cwd.clone()),
            ("Branch", header.branch.clone()),
            ("Started", clock.minute_and_zone(header.started.as_deref())),
            ("Subagent of", header.parent.as_deref().map(words::short_id)),
            ("Continues", header.continues.as_deref().map(words::short_id)),
            ("Forked from", header.forked_from.as_deref().map(words::short_id)),
            ("Other versions", Some(versions.collect::<Vec<_>>().join(", "))),
        ];
        let known =
            facts.into_iter().filter_map(|(name, fact)| Some((name, words::one_line(&fact?))));
        Self {
            id: words::one_line(id),
            title: words::title(header.title.as_deref()),
            is_subagent: header.parent.is_some(),
            follows_parent: false,
            facts: known.filter(|(_, fact)| !fact.is_empty()).collect(),
        }
    }

    /// The id and the title.
    pub(super) fn line(&self) -> Block<'_> {
        let noun = if self.is_subagent { "Subagent" } else { "Session" };
        let label = vec![(Color::Plain, noun.to_owned()), (Color::Id, words::short_id(&self.id))];
        let mut block = Block { label, ..Block::default() };
        block.push(Color::Bold, &self.title);
        block
    }

    /// The whole heading of a text view.
    pub(super) fn block(&self, is_first: bool, max_bytes: Option<usize>) -> Block<'_> {
        let mut block = Block { ends_in_blank_line: true, ..self.line() };
        if !is_first {
            block.notes.push((Color::Plain, String::new()));
        }
        let facts = self.facts.iter().map(|(name, fact)| match *name {
            "Agent" | "Folder" | "Started" => fact.clone(),
            _ => format!("{} {fact}", name.to_lowercase()),
        });
        block.push(Color::Dim, facts.collect::<Vec<_>>().join(" · "));
        if max_bytes.is_some_and(|bytes| bytes < MIN_BUDGET_FOR_FACTS) {
            block.texts.clear();
        }
        block
    }
}
