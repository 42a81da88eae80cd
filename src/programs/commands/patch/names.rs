//! File names as the headers of a diff spell them.

/// Whose rules say where a name ends.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reader {
    Patch,
    Git,
}

/// Each name that the rest of a `---`, `+++` or `***` line may give.
pub(super) fn in_header(rest: &[u8], reader: Reader) -> Vec<Vec<u8>> {
    let trimmed = rest.trim_ascii_start();
    if let Some((name, _)) = unquote(trimmed) {
        return vec![name];
    }
    let field = |text| <[u8]>::split(text, |byte| b"\t\r".contains(byte)).next().unwrap_or(text);
    let mut names = vec![field(trimmed).trim_ascii_end()];
    if reader == Reader::Git {
        names.push(field(rest));
        names.extend(before_date(trimmed));
    } else if !trimmed.contains(&b'\t') {
        names.extend(trimmed.split(u8::is_ascii_whitespace).next());
    }
    names.into_iter().map(<[u8]>::to_vec).collect()
}

/// The name in a line that holds nothing else, such as `rename from`.
pub(super) fn whole(rest: &[u8]) -> Vec<u8> {
    unquote(rest).map_or_else(|| rest.to_vec(), |(name, _)| name)
}

/// The names after `diff --git`. Blanks in them are not quoted, so git looks for two that agree.
pub(super) fn in_git_line(rest: &[u8]) -> Vec<Vec<u8>> {
    if let Some((first, second)) = unquote(rest) {
        return vec![first, whole(second.trim_ascii_start())];
    }
    let blanks = rest.iter().enumerate().filter(|(_, byte)| b" \t".contains(byte));
    let pairs: Vec<_> = blanks.map(|(at, _)| (&rest[..at], &rest[at + 1..])).collect();
    let last = |name| <[u8]>::rsplit(name, |&byte| byte == b'/').next();
    let is_alone = rest.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty()).count() == 2;
    let fitting = pairs.into_iter().filter(|&(first, second)| {
        is_alone || second.starts_with(b"\"") || last(first) == last(second)
    });
    fitting.flat_map(|(first, second)| [first.to_vec(), whole(second)]).collect()
}

/// The name without its first `count` components, if it has that many.
pub(super) fn strip(mut name: &[u8], count: usize) -> Option<&[u8]> {
    for _ in 0..count {
        name = &name[name.iter().position(|&byte| byte == b'/')?..];
        name = &name[name.iter().position(|&byte| byte != b'/')?..];
    }
    (!name.is_empty()).then_some(name)
}

/// What stands before the last word that starts like `2024-01-31` or `24-01-31`.
fn before_date(text: &[u8]) -> Option<&[u8]> {
    let is_date = |word: &[u8]| {
        let year = word.iter().take_while(|byte| byte.is_ascii_digit()).count();
        year >= 2 && matches!(word[year..], [b'-', _, _, b'-', _, _, b' ', ..])
    };
    let at = (0..text.len()).rfind(|&at| b" \t".contains(&text[at]) && is_date(&text[at + 1..]))?;
    Some(text[..at].trim_ascii_end())
}

/// Reads a string in C's quotes, and gives what follows it too.
fn unquote(text: &[u8]) -> Option<(Vec<u8>, &[u8])> {
    let mut rest = text.strip_prefix(b"\"")?;
    let mut name = Vec::new();
    loop {
        let (byte, after) = match rest {
            [b'"', after @ ..] => return Some((name, after)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', after @ ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), after)
            }
            [b'\\', letter, after @ ..] => {
                let index = b"abtnvfr\\\"".iter().position(|known| known == letter)?;
                (b"\x07\x08\t\n\x0b\x0c\r\\\""[index], after)
            }
            [byte, after @ ..] => (*byte, after),
            [] => return None,
        };
        name.push(byte);
        rest = after;
    }
}
