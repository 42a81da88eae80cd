//! Lists of names, which are written as one string with blanks between them.

pub(crate) fn is_among(word: impl AsRef<[u8]>, words: &str) -> bool {
    str::from_utf8(word.as_ref()).is_ok_and(|word| is_listed(word, words))
}

/// Searching is several times quicker than splitting a long list.
fn is_listed(word: &str, words: &str) -> bool {
    let Some(first) = word.bytes().next() else { return false };
    let (list, is_gap) =
        (words.as_bytes(), |it: Option<&u8>| it.is_none_or(u8::is_ascii_whitespace));
    let stands_at = |at: usize| {
        is_gap(list[..at].last())
            && is_gap(list.get(at + word.len()))
            && list[at..].starts_with(word.as_bytes())
    };
    words.contains(word)
        && !word.bytes().any(|byte| byte.is_ascii_whitespace())
        && memchr::memchr_iter(first, list).any(stands_at)
}

#[test]
fn only_whole_words_are_found() {
    let words = "abc b\n  cd";
    assert!(["abc", "b", "cd"].iter().all(|word| is_among(word, words)));
    assert!(!["", "ab", "bc", "c", "abc b", " "].iter().any(|word| is_among(word, words)));
}
