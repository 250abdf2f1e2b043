//! The session that the id `last` names.

use base::error::{Error, Result};

use crate::cache::catalog::Catalog;
use crate::cache::entry::CatalogEntry;
use crate::project::Project;

impl Catalog {
    /// The newest session of the current folder's project, or else the newest of all.
    pub(crate) fn last(&self) -> Result<&CatalogEntry> {
        self.newest_here()
            .or_else(|| Project::all(self).first()?.latest())
            .ok_or_else(|| Error::new("the library has no sessions; run 'daybook import'"))
    }

    /// The newest session of the current folder's project.
    pub fn newest_here(&self) -> Option<&CatalogEntry> {
        Project::find(self, None).ok().and_then(|project| project.latest())
    }
}
