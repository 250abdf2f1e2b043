//! What happened to each path, in order.

use std::collections::BTreeMap;

use crate::spool::Blob;

#[derive(Debug, Clone, PartialEq)]
pub enum Happening {
    /// Its whole text was read.
    Seen(Blob),
    /// A step gave it this whole text.
    Written(Blob),
    /// The next entry makes a file that did not exist.
    Created,
    /// A step replaced one text with another while the rest was unknown. The blob holds the pair.
    Replaced(Blob),
    /// A step changed it, with an unknown result.
    Obscured,
    /// The next entry is a copy of this path.
    CopiedFrom(String),
    Deleted,
}

#[derive(Debug, Clone)]
pub struct JournalEntry {
    pub step: usize,
    pub happening: Happening,
}

pub type Journal = BTreeMap<String, Vec<JournalEntry>>;

impl JournalEntry {
    pub fn is_change(&self) -> bool {
        !matches!(self.happening, Happening::Seen(_))
    }

    pub fn whole_text(&self) -> Option<Blob> {
        match self.happening {
            Happening::Seen(blob) | Happening::Written(blob) => Some(blob),
            _ => None,
        }
    }
}
