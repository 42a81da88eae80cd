//! A byte string that needs no allocation while it is short, as most words and paths are.

use std::borrow::Borrow;
use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

/// It compares, and hashes, as its bytes do. `INLINE` must be below 256.
#[derive(Clone)]
pub(crate) struct Bytes<const INLINE: usize = 30>(Storage<INLINE>);

#[derive(Clone)]
enum Storage<const INLINE: usize> {
    Inline { len: u8, buffer: [u8; INLINE] },
    Heap(Vec<u8>),
}

impl<const INLINE: usize> Bytes<INLINE> {
    #[inline]
    pub fn as_slice(&self) -> &[u8] {
        match &self.0 {
            Storage::Inline { len, buffer } => &buffer[..usize::from(*len).min(INLINE)],
            Storage::Heap(bytes) => bytes,
        }
    }

    #[inline]
    pub fn push(&mut self, byte: u8) {
        self.extend_from_slice(&[byte]);
    }

    #[inline]
    pub fn extend_from_slice(&mut self, more: &[u8]) {
        if let Storage::Inline { len, buffer } = &mut self.0
            && let Some(room) = buffer.get_mut(usize::from(*len)..usize::from(*len) + more.len())
        {
            room.copy_from_slice(more);
            *len += more.len() as u8;
        } else {
            self.extend_on_heap(more);
        }
    }

    fn extend_on_heap(&mut self, more: &[u8]) {
        if let Storage::Heap(bytes) = &mut self.0 {
            return bytes.extend_from_slice(more);
        }
        let mut bytes = Vec::with_capacity(self.len() + more.len() + INLINE);
        bytes.extend_from_slice(self);
        bytes.extend_from_slice(more);
        self.0 = Storage::Heap(bytes);
    }

    pub fn truncate(&mut self, kept: usize) {
        match &mut self.0 {
            Storage::Inline { len, .. } => *len = kept.min(usize::from(*len)) as u8,
            Storage::Heap(bytes) => bytes.truncate(kept),
        }
    }
}

impl<const INLINE: usize> Default for Bytes<INLINE> {
    #[inline]
    fn default() -> Self {
        const { assert!(INLINE <= u8::MAX as usize) };
        Self(Storage::Inline { len: 0, buffer: [0; INLINE] })
    }
}

impl<const INLINE: usize> From<&[u8]> for Bytes<INLINE> {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        if bytes.len() > INLINE {
            return Self(Storage::Heap(bytes.to_vec()));
        }
        let mut short = Self::default();
        short.extend_from_slice(bytes);
        short
    }
}

impl<const INLINE: usize> From<Vec<u8>> for Bytes<INLINE> {
    fn from(bytes: Vec<u8>) -> Self {
        if bytes.len() > INLINE { Self(Storage::Heap(bytes)) } else { bytes.as_slice().into() }
    }
}

impl<const INLINE: usize> Deref for Bytes<INLINE> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_slice()
    }
}

impl<const INLINE: usize> Borrow<[u8]> for Bytes<INLINE> {
    fn borrow(&self) -> &[u8] {
        self
    }
}

impl<const INLINE: usize> PartialEq for Bytes<INLINE> {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.as_slice() == other.as_slice()
    }
}

impl<const INLINE: usize> Eq for Bytes<INLINE> {}

impl<const INLINE: usize> PartialOrd for Bytes<INLINE> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<const INLINE: usize> Ord for Bytes<INLINE> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.as_slice().cmp(other)
    }
}

impl<const INLINE: usize> Hash for Bytes<INLINE> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_slice().hash(state);
    }
}

impl<const INLINE: usize> fmt::Debug for Bytes<INLINE> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.escape_ascii())
    }
}

/// For each byte, whether it is a member.
pub(crate) type ByteSet = [bool; 256];

pub(crate) const fn byte_set(mut members: &[u8]) -> ByteSet {
    let mut set = [false; 256];
    while let [byte, rest @ ..] = members {
        (set[*byte as usize], members) = (true, rest);
    }
    set
}

#[test]
fn it_acts_like_a_vector_on_both_sides_of_its_inline_size() {
    let source = b"abcdefghij";
    for start in 0..=source.len() {
        for more in 0..=source.len() {
            let mut bytes = Bytes::<4>::from(&source[..start]);
            bytes.extend_from_slice(&source[..more]);
            let mut expected = [&source[..start], &source[..more]].concat();
            assert_eq!(*bytes, expected);
            bytes.truncate(3);
            expected.truncate(3);
            assert_eq!(bytes, expected.into());
        }
    }
}
