//! What `uninstall-hooks` needs to know, and cannot tell from the agents' files.

use std::collections::BTreeSet;
use std::path::PathBuf;

use base::error::Result;
use base::files::{Durability, replace_file};
use library::home::Home;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Installed {
    /// The default agent's settings files that were wired.
    pub settings: BTreeSet<PathBuf>,
    /// The files that did not exist before.
    pub created: BTreeSet<PathBuf>,
}

impl Installed {
    /// A missing record is empty. The agents' usual files are checked in any case.
    pub fn load(home: &Home) -> Self {
        serde_json::from_slice(&std::fs::read(home.wiring_file()).unwrap_or_default())
            .unwrap_or_default()
    }

    pub fn save(&self, home: &Home) -> Result<()> {
        if *self == Self::load(home) {
            return Ok(());
        }
        replace_file(&home.wiring_file(), &serde_json::to_vec(self)?, Durability::Synced)
    }
}
