//! A Bloom filter over every four consecutive bytes of a block. It lets search skip a block that
//! cannot hold a word, without reading the block.

const GRAM_BYTES: usize = 4;
const MIN_BITS: usize = 1 << 10;
const MAX_BITS: usize = 1 << 17;

/// An empty filter may hold every word.
#[derive(Clone, Copy, Default)]
pub struct BloomFilter<'a>(pub(crate) &'a [u8]);

impl BloomFilter<'_> {
    /// False only if `word` is not in the block, in any case of its ASCII letters.
    pub fn may_hold(self, word: &[u8]) -> bool {
        let bits = self.0.len() * 8;
        let is_set = |bit: usize| self.0[bit / 8] & (1 << (bit % 8)) != 0;
        !bits.is_power_of_two()
            || word.windows(GRAM_BYTES).all(|gram| is_set(hash(gram) & (bits - 1)))
    }
}

/// Builds one filter for all the texts, of about this many bits.
pub fn build(texts: &[&[u8]], bits: usize) -> Vec<u8> {
    let bits = bits.next_power_of_two().clamp(MIN_BITS, MAX_BITS);
    // One byte stands for each bit, because a plain store is faster than a read, change and write.
    let mut flags = vec![0_u8; bits];
    for mut rest in texts.iter().copied() {
        // Eight grams at a time, so that the compiler can vectorise the hashing.
        while let Some(grams) = rest.first_chunk::<{ GRAM_BYTES + 7 }>() {
            let mut hashes = [0; 8];
            for at in 0..hashes.len() {
                hashes[at] = hash(&grams[at..at + GRAM_BYTES]);
            }
            hashes.into_iter().for_each(|hashed| flags[hashed & (bits - 1)] = 1);
            rest = &rest[hashes.len()..];
        }
        rest.windows(GRAM_BYTES).for_each(|gram| flags[hash(gram) & (bits - 1)] = 1);
    }
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    flags.as_chunks().0.iter().map(|eight| (gather(eight) >> 56) as u8).collect()
}

#[inline]
fn hash(gram: &[u8]) -> usize {
    let lowered = u32::from_le_bytes([gram[0], gram[1], gram[2], gram[3]]) | 0x2020_2020;
    (lowered.wrapping_mul(0x9e37_79b1) >> (32 - MAX_BITS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_holds_every_substring_of_its_text_and_rejects_other_words() {
        let text = "fn parseHeader(行を読む) -> Result<Header>";
        let bytes = build(&[text.as_bytes()], 0);
        let (filter, lowered) = (BloomFilter(&bytes), text.to_ascii_lowercase());
        for length in 1..=text.len() {
            assert!(lowered.as_bytes().windows(length).all(|part| filter.may_hold(part)));
        }
        assert!(!filter.may_hold(b"capybara"));
        assert!(BloomFilter::default().may_hold(b"capybara"));
    }
}
