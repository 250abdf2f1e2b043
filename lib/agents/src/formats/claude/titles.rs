//! The titles that a transcript may hold, and which of them is about this session.

use super::row::Metadata;

#[derive(Default)]
pub(crate) struct Titles {
    pub custom: Option<String>,
    pub generated: Option<String>,
    pub plan: Option<String>,
    /// The titles that were there when `/clear` opened the session. They name the one before it.
    carried: Vec<String>,
}

impl Titles {
    /// Call this at a `/clear` that comes before any prompt.
    pub(crate) fn clear(&mut self) {
        self.carried.extend(self.custom.iter().chain(&self.generated).cloned());
    }

    /// `note` is the file `custom-title.json`, which says who gave its title.
    pub(crate) fn choose(mut self, note: Option<Metadata>) -> Option<String> {
        let Metadata { custom_title: noted, by, .. } = note.unwrap_or_default();
        match by.as_deref() {
            Some("carried") => self.carried.extend(noted.clone()),
            Some("user") => self.carried.retain(|title| Some(title) != noted.as_ref()),
            _ => {}
        }
        // A branch is named after its original's first prompt, until the person renames it.
        let is_own = |title: &String| {
            !self.carried.contains(title)
                && !title.ends_with(" (Branch)")
                && !title.ends_with(" (Fork)")
        };
        [self.custom, noted, self.generated, self.plan].into_iter().flatten().find(is_own)
    }
}
