//! Texts for the tests of comparing and merging.

/// One line for each letter. A `$` takes the last line's end away.
pub(super) fn letters(letters: &str) -> Vec<u8> {
    let lines: String = letters.chars().flat_map(|letter| [letter, '\n']).collect();
    lines.replace("\n$\n", "").into()
}

/// One line for each number.
pub(super) fn text(lines: &[u32]) -> Vec<u8> {
    lines.iter().flat_map(|line| format!("{line}\n").into_bytes()).collect()
}

/// The same numbers for the same seed.
pub(super) struct Random(pub u64);

impl Random {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    pub fn lines(&mut self, length: usize, values: usize) -> Vec<u32> {
        (0..length).map(|_| self.below(values) as u32).collect()
    }

    /// Each edit puts up to two lines in the place of up to two.
    pub fn edited(&mut self, lines: &[u32], edits: usize, values: usize) -> Vec<u32> {
        let mut lines = lines.to_vec();
        for _ in 0..edits {
            let start = self.below(lines.len() + 1);
            let end = lines.len().min(start + self.below(3));
            let added = self.below(3);
            lines.splice(start..end, self.lines(added, values));
        }
        lines
    }
}
