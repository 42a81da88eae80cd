//! A map from places. Most commands ask about a few, for which any hashing costs too much.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};

use super::Place;

/// How many places are looked through one by one.
const FEW: usize = 28;

pub(super) struct PlaceMap<T> {
    first: Vec<(Place, T)>,
    others: HashMap<Place, T, BuildHasherDefault<WordHasher>>,
}

impl<T> PlaceMap<T> {
    pub fn new() -> Self {
        Self { first: Vec::new(), others: HashMap::default() }
    }

    pub fn len(&self) -> usize {
        self.first.len() + self.others.len()
    }

    pub fn get(&self, place: &Place) -> Option<&T> {
        let wanted = place.as_bytes();
        let found = self.first.iter().rev().find(|(own, _)| own.as_bytes() == wanted);
        found.map(|(_, value)| value).or_else(|| self.others.get(place))
    }

    /// Adds a place that is not there yet.
    pub fn add(&mut self, place: &Place, value: T) {
        if self.first.len() < FEW {
            self.first.reserve(if self.first.is_empty() { FEW / 2 } else { 1 });
            self.first.push((place.clone(), value));
        } else {
            self.others.insert(place.clone(), value);
        }
    }
}

/// Takes eight bytes at a time.
#[derive(Default)]
struct WordHasher(u64);

impl Hasher for WordHasher {
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words.iter().for_each(|word| self.write_u64(u64::from_le_bytes(*word)));
        self.write_u64(rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)));
    }

    fn write_usize(&mut self, length: usize) {
        self.write_u64(length as u64);
    }

    /// Folding the halves of a wide product lets every bit of the word reach every bit of the hash.
    fn write_u64(&mut self, word: u64) {
        let product = u128::from(self.0 ^ word) * 0x9e37_79b9_7f4a_7c15;
        self.0 = product as u64 ^ (product >> 64) as u64;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}
