//! config.json. A missing file or key has its default, and an unknown key is ignored.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::home::{Home, if_exists};
use crate::text;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Config {
    /// Parts of project folders' names. Their sessions are not kept.
    pub skip_projects: Vec<String>,
    /// Regular expressions for the owner's own secrets.
    pub redact_patterns: Vec<String>,
    /// Regular expressions for what looks like a secret and is not.
    pub redact_exceptions: Vec<String>,
}

impl Config {
    pub fn load(home: &Home) -> Result<Self> {
        let path: PathBuf = home.config();
        let Some(bytes) = if_exists(fs_err::read(&path))? else { return Ok(Self::default()) };
        Self::parse(&text::decode(&bytes)).map_err(|why| {
            Error::new(format!("{}: {why}; correct the file or remove it", path.display()))
        })
    }

    fn parse(json: &str) -> serde_json::Result<Self> {
        if json.trim().is_empty() {
            return Ok(Self::default());
        }
        // Serde would also fill a struct from an array.
        serde_json::from_str::<serde_json::Map<_, _>>(json)?;
        serde_json::from_str(json)
    }

    /// Whether `skip_projects` excludes this folder.
    pub fn skips(&self, folder: &str) -> bool {
        let named = |name: &String| !name.trim().is_empty() && text::project_matches(folder, name);
        self.skip_projects.iter().any(named)
    }
}
