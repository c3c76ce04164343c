//! The potentially visible set: which clusters are drawn from which.

use super::ClusterId;

/// A square table of bits, in the rows that the `.bsp` stores.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pvs {
    clusters: usize,
    bits: Vec<u64>,
}

impl Pvs {
    /// A table in which no cluster sees any other.
    pub fn new(clusters: usize) -> Self {
        Self { clusters, bits: vec![0; clusters * clusters.div_ceil(64)] }
    }

    pub fn clusters(&self) -> usize {
        self.clusters
    }

    pub fn row_words(&self) -> usize {
        self.clusters.div_ceil(64)
    }

    pub fn words(&self) -> &[u64] {
        &self.bits
    }

    pub fn words_mut(&mut self) -> &mut [u64] {
        &mut self.bits
    }

    pub fn sees(&self, from: ClusterId, to: ClusterId) -> bool {
        self.bits[from as usize * self.row_words() + to as usize / 64] >> (to % 64) & 1 != 0
    }

    pub fn seen_from(&self, from: ClusterId) -> impl Iterator<Item = ClusterId> {
        let row = &self.bits[from as usize * self.row_words()..][..self.row_words()];
        (0..).step_by(64).zip(row).flat_map(|(first, &word)| {
            let remaining = std::iter::successors(Some(word), |word| Some(word & word.wrapping_sub(1)));
            remaining.take_while(|&word| word != 0).map(move |word| first + word.trailing_zeros())
        })
    }

    /// The number of ordered pairs of clusters in which the first sees the second.
    pub fn pairs(&self) -> usize {
        self.bits.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn to_lump(&self) -> Vec<u8> {
        let header = [self.clusters as u32, self.row_words() as u32 * 8];
        [bytemuck::bytes_of(&header), bytemuck::cast_slice(&self.bits)].concat()
    }

    /// Keeps only the pairs that see each other both ways.
    pub fn keep_mutual(&mut self) {
        let words = self.row_words();
        for y in 0..words {
            for x in y..words {
                let forward = self.block(y, x);
                let backward = transposed(self.block(x, y));
                let mutual = std::array::from_fn(|row| forward[row] & backward[row]);
                self.set_block(y, x, mutual);
                self.set_block(x, y, transposed(mutual));
            }
        }
    }

    /// A 64 by 64 block of bits. Rows past the last cluster are zero.
    fn block(&self, y: usize, x: usize) -> [u64; 64] {
        let words = self.row_words();
        std::array::from_fn(|row| self.bits.get((y * 64 + row) * words + x).copied().unwrap_or(0))
    }

    fn set_block(&mut self, y: usize, x: usize, block: [u64; 64]) {
        let words = self.row_words();
        let column = self.bits.iter_mut().skip(y * 64 * words + x).step_by(words);
        for (word, bits) in column.zip(block) {
            *word = bits;
        }
    }
}

/// Swaps the off-diagonal quarters of a 64 by 64 block of bits, then those of each quarter, and so on.
fn transposed(mut rows: [u64; 64]) -> [u64; 64] {
    let mut size = 32;
    let mut low_mask = u64::from(u32::MAX);
    while size > 0 {
        for row in (0..64).filter(|row| row & size == 0) {
            let differing = (rows[row] >> size ^ rows[row + size]) & low_mask;
            rows[row] ^= differing << size;
            rows[row + size] ^= differing;
        }
        size /= 2;
        low_mask ^= low_mask << size;
    }
    rows
}
