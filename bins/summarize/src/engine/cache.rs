//! Answers that have been paid for, by the digest of their question.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use base::error::Result;
use base::files::{Durability, replace_file};
use base::id;
use library::config::Config;
use library::home::Home;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Question, Reply};

const MAX_SHARED_ANSWERS: usize = 100;

pub struct Cache {
    home: Home,
    used: Mutex<HashSet<PathBuf>>,
}

/// The file of one answer.
pub struct CacheEntry(PathBuf);

impl Cache {
    pub fn new(home: Home) -> Self {
        Self { home, used: Mutex::default() }
    }

    pub fn entry(&self, question: &Question<'_>, config: &Config) -> CacheEntry {
        let effort = question.effort.or(config.effort.as_deref());
        let cache_key =
            json!([question.prompt(), question.schema, config.model, effort, config.model_command]);
        let name = id::digest(cache_key.to_string().as_bytes()) + ".json";
        let path = self.folder(question.session_id).join(name);
        self.used.lock().unwrap_or_else(PoisonError::into_inner).insert(path.clone());
        CacheEntry(path)
    }

    /// Removes the answers that this run did not use, except for the latest few shared ones.
    pub fn prune(&self, session_id: Option<&str>) {
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = self.folder(session_id);
        let files = fs_err::read_dir(&folder).into_iter().flatten().flatten();
        let mut unused: Vec<PathBuf> = files.map(|file| file.path()).collect();
        unused.retain(|path| path.extension() == Some("json".as_ref()) && !used.contains(path));
        unused.sort_by_cached_key(|path| {
            Reverse(path.metadata().and_then(|metadata| metadata.modified()).ok())
        });
        let kept = if folder == self.home.shared_answers() { MAX_SHARED_ANSWERS } else { 0 };
        for path in unused.iter().skip(kept) {
            // An answer that cannot be removed does no harm.
            let _ = fs_err::remove_file(path);
        }
    }

    fn folder(&self, session_id: Option<&str>) -> PathBuf {
        match session_id.filter(|session_id| id::is_digest(session_id)) {
            Some(session_id) => self.home.session_answers(session_id),
            None => self.home.shared_answers(),
        }
    }
}

impl CacheEntry {
    pub fn lock_path(&self) -> PathBuf {
        self.0.with_file_name("lock")
    }

    pub fn read<T: DeserializeOwned>(&self) -> Option<Reply<T>> {
        serde_json::from_slice(&fs_err::read(&self.0).ok()?).ok()
    }

    pub fn write(&self, reply: &Reply<Value>) -> Result<()> {
        replace_file(&self.0, &serde_json::to_vec(reply)?, Durability::Synced)
    }
}
