//! Finding the pieces that another piece was copied from, although each of its rows was edited.
//!
//! Pieces are compared by a sample of the longer strings between their quotes, which are ids, times
//! and text.

use std::collections::{HashMap, HashSet};

use base::id::{Digest, fingerprint};

use crate::archive::delta::MAX_BASE_BYTES;

/// The length of a timestamp. Shorter strings are mostly field names.
const MIN_STRING_BYTES: usize = 24;
/// Beyond this many bytes only a share of the strings is kept, which bounds the memory.
const FULLY_SAMPLED_BYTES: u64 = 16 << 20;
/// Two pieces resemble each other if one in this many of either's strings is the other's too.
const MIN_SHARE: usize = 32;

struct Candidate {
    digest: Digest,
    size: usize,
    /// How many strings it was the first to have.
    strings: usize,
}

/// The pieces that may serve as bases.
pub(crate) struct Candidates {
    pieces: Vec<Candidate>,
    /// The index of the first piece that has each string.
    holders: HashMap<u64, usize>,
    one_in: u64,
}

impl Candidates {
    /// For copies of a file that has about this many bytes.
    pub fn new(bytes: u64) -> Self {
        Self {
            pieces: Vec::new(),
            holders: HashMap::new(),
            one_in: 1 + bytes / FULLY_SAMPLED_BYTES,
        }
    }

    pub fn add(&mut self, digest: &Digest, bytes: &[u8]) {
        let known = self.holders.len();
        for string in self.sample(bytes) {
            self.holders.entry(string).or_insert(self.pieces.len());
        }
        let strings = self.holders.len() - known;
        self.pieces.push(Candidate { digest: digest.clone(), size: bytes.len(), strings });
    }

    /// The pieces that `bytes` have most in common with, in the order in which they were added.
    pub fn bases_for(&self, bytes: &[u8]) -> Vec<Digest> {
        let sample = self.sample(bytes);
        let mut shared: HashMap<usize, usize> = HashMap::new();
        for &index in sample.iter().filter_map(|string| self.holders.get(string)) {
            *shared.entry(index).or_default() += 1;
        }
        let resembles = |&(index, count): &(usize, usize)| {
            count * MIN_SHARE >= sample.len().min(self.pieces[index].strings)
        };
        let mut ranked: Vec<(usize, usize)> = shared.into_iter().filter(resembles).collect();
        // The fewest bytes for each shared string come first.
        ranked.sort_by_key(|&(index, count)| (self.pieces[index].size / count, index));
        let (mut chosen, mut room) = (Vec::new(), MAX_BASE_BYTES);
        for (index, _) in ranked {
            if let Some(left) = room.checked_sub(self.pieces[index].size) {
                room = left;
                chosen.push(index);
            }
        }
        chosen.sort_unstable();
        chosen.into_iter().map(|index| self.pieces[index].digest.clone()).collect()
    }

    fn sample(&self, bytes: &[u8]) -> HashSet<u64> {
        let strings = bytes.split(|&byte| byte == b'"');
        let long = strings.filter(|string| string.len() >= MIN_STRING_BYTES);
        long.map(fingerprint).filter(|string| string % self.one_in == 0).collect()
    }
}
