//! Lists of names, which are written as one string with blanks between them.

pub(crate) fn is_among(word: impl AsRef<[u8]>, words: &str) -> bool {
    words.split_ascii_whitespace().any(|listed| listed.as_bytes() == word.as_ref())
}
