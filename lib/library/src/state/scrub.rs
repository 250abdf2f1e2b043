//! Applying new `redact_patterns` to what was written before they were added.

use std::path::{Path, PathBuf};

use base::error::Result;
use base::files::{Durability, if_exists, replace_file};
use base::id;
use redact::Redactor;
use serde_json::Value;

use crate::ledger::Ledger;
use crate::{Library, journal};

impl Library {
    /// Redacts the journal, the cached answers and `ledger` again, once for each list of patterns.
    pub fn apply_new_patterns(&self, ledger: &Path) -> Result<()> {
        let rules = (&self.config.redact_patterns, &self.config.redact_exceptions);
        let (stamp, digest) =
            (self.home.patterns_stamp(), id::digest(&serde_json::to_vec(&rules)?));
        if rules.0.is_empty()
            || std::fs::read(&stamp).is_ok_and(|applied| applied == digest.as_bytes())
        {
            return Ok(());
        }
        journal::redact(&self.home, &self.redactor)?;
        let mut folders = vec![self.home.shared_answers()];
        for session in entries(&self.home.sessions_state())? {
            let id = session.file_name().unwrap_or_default().to_string_lossy();
            folders.push(self.home.session_answers(&id));
        }
        for folder in folders {
            entries(&folder)?.iter().try_for_each(|answer| redact_file(answer, &self.redactor))?;
        }
        if ledger.exists() {
            Ledger::wait(ledger)?.redact(&self.redactor)?;
        }
        replace_file(&stamp, digest.as_bytes(), Durability::Rebuildable)
    }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = if_exists(fs_err::read_dir(folder))?.into_iter().flatten();
    entries.map(|entry| Ok(entry?.path())).collect()
}

/// A file that is not JSON, such as a lock, is left alone.
fn redact_file(path: &Path, redactor: &Redactor) -> Result<()> {
    let bytes = if_exists(fs_err::read(path))?.unwrap_or_default();
    let Ok(old) = serde_json::from_slice::<Value>(&bytes) else { return Ok(()) };
    let mut new = old.clone();
    redact_strings(&mut new, redactor);
    if new == old {
        Ok(())
    } else {
        replace_file(path, &serde_json::to_vec(&new)?, Durability::Synced)
    }
}

fn redact_strings(value: &mut Value, redactor: &Redactor) {
    match value {
        Value::String(text) => *text = redactor.text(text).into_owned(),
        Value::Array(items) => items.iter_mut().for_each(|item| redact_strings(item, redactor)),
        Value::Object(fields) => {
            fields.values_mut().for_each(|field| redact_strings(field, redactor))
        }
        _ => {}
    }
}
