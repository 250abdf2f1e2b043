//! A set and a map of bounded size, which forget their oldest items.
//!
//! Each collection keeps two generations, and drops the older when the newer is full.

use std::hash::{BuildHasher, Hash};
use std::mem;

use foldhash::quality::RandomState;
use foldhash::{HashMap, HashSet};

/// The last few hundred thousand things seen, in under 10 MB.
#[derive(Debug, Default)]
pub struct RecentSet {
    newer: HashSet<u64>,
    older: HashSet<u64>,
    hasher: RandomState,
}

impl RecentSet {
    const GENERATION: usize = 400_000;

    /// Whether `key` is new.
    pub fn insert(&mut self, key: impl Hash) -> bool {
        if self.newer.len() >= Self::GENERATION {
            self.older = mem::take(&mut self.newer);
        }
        let key = self.hasher.hash_one(key);
        !self.older.contains(&key) && self.newer.insert(key)
    }

    pub fn contains(&self, key: impl Hash) -> bool {
        let key = self.hasher.hash_one(key);
        self.newer.contains(&key) || self.older.contains(&key)
    }
}

/// Values by id, such as the calls that await a result.
#[derive(Debug)]
pub struct RecentMap<T> {
    newer: HashMap<String, (T, usize)>,
    older: HashMap<String, (T, usize)>,
    newer_bytes: usize,
}

impl<T> Default for RecentMap<T> {
    fn default() -> Self {
        Self { newer: HashMap::default(), older: HashMap::default(), newer_bytes: 0 }
    }
}

impl<T> RecentMap<T> {
    const GENERATION_BYTES: usize = 4 << 20;

    /// `heap_bytes` is roughly what the value owns.
    pub fn insert(&mut self, id: String, value: T, heap_bytes: usize) {
        if self.newer_bytes > Self::GENERATION_BYTES {
            self.older = mem::take(&mut self.newer);
            self.newer_bytes = 0;
        }
        let bytes = heap_bytes + id.len() + size_of::<(String, T, usize)>();
        self.newer_bytes += bytes;
        self.newer.insert(id, (value, bytes));
    }

    pub fn get(&self, id: &str) -> Option<&T> {
        self.newer.get(id).or_else(|| self.older.get(id)).map(|(value, _)| value)
    }

    pub fn remove(&mut self, id: &str) -> Option<T> {
        let newer = self.newer.remove(id).inspect(|(_, bytes)| self.newer_bytes -= bytes);
        newer.or_else(|| self.older.remove(id)).map(|(value, _)| value)
    }
}
