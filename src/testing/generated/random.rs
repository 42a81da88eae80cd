//! SplitMix64: the same seed gives the same numbers everywhere.

pub(super) struct Random(u64);

impl Random {
    /// The numbers for one script, which do not depend on the scripts before it.
    pub fn new(seed: u64, script: u64) -> Self {
        Self(Self(Self(seed).next() ^ script).next())
    }

    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, count: usize) -> usize {
        (self.next() % count as u64) as usize
    }
}
