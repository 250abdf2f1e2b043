//! A bit for each run of four bytes in a block, which tells without reading it that a word is not there.

const RUN: usize = 4;
const FEWEST_BITS: usize = 1 << 10;
const MOST_BITS: usize = 1 << 17;

/// An empty one lets every word through.
#[derive(Clone, Copy, Default)]
pub struct Sieve<'a>(pub(super) &'a [u8]);

impl Sieve<'_> {
    /// False only if `word` is not in the block, in any case of its ASCII letters.
    pub fn may_hold(self, word: &[u8]) -> bool {
        let bits = self.0.len() * 8;
        let is_set = |bit: usize| self.0[bit / 8] & (1 << (bit % 8)) != 0;
        !bits.is_power_of_two() || word.windows(RUN).all(|run| is_set(hash(run) & (bits - 1)))
    }
}

/// The bytes of a text's sieve. The more the text repeats itself, the more bytes can share a bit.
pub fn of(text: &[u8], bytes_per_bit: usize) -> Vec<u8> {
    let bits = (text.len() / bytes_per_bit).next_power_of_two().clamp(FEWEST_BITS, MOST_BITS);
    // A byte for each bit, since storing one is quicker than reading and changing one.
    let mut flags = vec![0_u8; bits];
    // Eight runs at a time, whose hashes the compiler can work out side by side.
    let mut rest = text;
    while let Some(runs) = rest.first_chunk::<{ RUN + 7 }>() {
        let mut places = [0; 8];
        for at in 0..places.len() {
            places[at] = hash(&runs[at..at + RUN]);
        }
        places.into_iter().for_each(|place| flags[place & (bits - 1)] = 1);
        rest = &rest[places.len()..];
    }
    rest.windows(RUN).for_each(|run| flags[hash(run) & (bits - 1)] = 1);
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080);
    flags.as_chunks().0.iter().map(|eight| (gather(eight) >> 56) as u8).collect()
}

#[inline]
fn hash(run: &[u8]) -> usize {
    let lowered = u32::from_le_bytes([run[0], run[1], run[2], run[3]]) | 0x2020_2020;
    (lowered.wrapping_mul(0x9e37_79b1) >> (32 - MOST_BITS.ilog2())) as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_passes_every_part_of_its_text_and_stops_other_words() {
        let text = "fn parseHeader(行を読む) -> Result<Header>";
        let bytes = of(text.as_bytes(), 8);
        let (sieve, lowered) = (Sieve(&bytes), text.to_ascii_lowercase());
        for length in 1..=text.len() {
            assert!(lowered.as_bytes().windows(length).all(|part| sieve.may_hold(part)));
        }
        assert!(!sieve.may_hold(b"capybara"));
        assert!(Sieve::default().may_hold(b"capybara"));
    }
}
