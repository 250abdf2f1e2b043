//! Each project's latest titles, and its landmarks. They have a small file of their own, because loading the catalog
//! would be too slow for a hook.

use std::collections::HashMap;

use base::error::Result;
use base::files::{Durability, replace_file};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::cache::catalog::Catalog;
use crate::home::Home;
use crate::project::{key_of_folder, landmarks};

/// One more than a hook shows, since one may be the session that is starting.
const TITLES_PER_PROJECT: usize = 11;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recent {
    /// This field comes first, so that a project's lines can be found without parsing the others.
    project: String,
    pub id: String,
    pub external_id: Option<String>,
    pub updated: Option<String>,
    /// Redacted, and on one line.
    pub title: String,
}

/// The latest sessions of a folder's project, newest first. It is empty if the cache is missing.
pub fn recent(home: &Home, folder: &str) -> Vec<Recent> {
    let lines = std::fs::read(home.recent_file()).unwrap_or_default();
    let key = key_of_folder(folder, &|name| records_with(&lines, "landmark", name).pop());
    key.map(|key| records_with(&lines, "project", &key)).unwrap_or_default()
}

/// The records whose first field has this name and value.
fn records_with<T: DeserializeOwned>(lines: &[u8], field: &str, value: &str) -> Vec<T> {
    let opening = format!("{{\"{field}\":{},", serde_json::Value::from(value));
    let parse =
        |at: usize| serde_json::Deserializer::from_slice(&lines[at..]).into_iter().next()?.ok();
    memchr::memmem::find_iter(lines, &opening).filter_map(parse).collect()
}

pub(crate) fn save(home: &Home, catalog: &Catalog) -> Result<()> {
    let (mut counts, mut lines) = (HashMap::new(), Vec::new());
    for entry in
        catalog.sessions().filter(|entry| !entry.is_empty() && entry.session.parent.is_none())
    {
        let session = &entry.session;
        let Some((key, title)) = session.project_key.as_ref().zip(session.title.as_ref()) else {
            continue;
        };
        let count = counts.entry(key).or_insert(0);
        *count += 1;
        if *count <= TITLES_PER_PROJECT {
            let recent = Recent {
                project: key.clone(),
                id: session.id.clone(),
                external_id: session.external_id.clone(),
                updated: session.updated.clone(),
                title: title.clone(),
            };
            base::lines::write_record(&mut lines, &recent)?;
        }
    }
    for landmark in landmarks(catalog).values() {
        base::lines::write_record(&mut lines, landmark)?;
    }
    replace_file(&home.recent_file(), &lines, Durability::Rebuildable)
}
