//! Finds the code that a Perl string or pattern can hold: `@{[ … ]}`, `$x[ … ]` and `(?{ … })`.

use super::code::{Verdict, check, is_word_byte};

/// `depth` counts the quotes around the code in which the text stands.
pub(super) fn check_interpolation(text: &[u8], is_pattern: bool, depth: usize) -> Verdict {
    let mut rest = text;
    while let Some(&byte) = rest.split_off_first() {
        rest = match (byte, rest) {
            // `\c` takes the next character, even a backslash.
            (b'\\', [b'c', b'\\', ..]) => return Err("`\\c\\`".into()),
            (b'\\', [_, after @ ..]) => after,
            (b'(', [b'?' | b'*', b'{', ..] | [b'?', b'?', b'{', ..]) if is_pattern => {
                return Err("code inside a pattern".into());
            }
            (b'$', [b'(' | b')' | b'|', ..]) if is_pattern => rest,
            (b'@', [next, ..]) if !is_word_byte(next) && !b"{$:'+-".contains(next) => rest,
            (b'$' | b'@', _) => variable(rest, depth).ok_or("code inside a string")?,
            _ => rest,
        };
    }
    Ok(())
}

/// Takes the text after a sigil, and gives the text after the variable, if that holds no code that
/// could change something.
fn variable(text: &[u8], depth: usize) -> Option<&[u8]> {
    let text = text.trim_ascii_start();
    let mut rest = match text {
        [] | [b'$' | b'@', ..] if !matches!(text.get(1), Some(b'[')) => return Some(text),
        [b'{', inside @ ..] => after_word(inside).strip_prefix(b"}")?,
        [b'\\', b'\\' | b'$' | b'@', ..] | [b'^', ..] | [b'(', b'?' | b'*', ..] => return None,
        [b'#', next, ..] if is_word_byte(next) || b"{$:'+-".contains(next) => {
            after_name(&text[1..])
        }
        [first, ..] if is_word_byte(first) || b":'".contains(first) => after_name(text),
        _ => text.get(1..)?,
    };
    loop {
        let (inside, close) = match rest.strip_prefix(b"->").unwrap_or(rest) {
            [b'[', inside @ ..] => (inside, b']'),
            [b'{', inside @ ..] => (inside, b'}'),
            _ => return Some(rest),
        };
        let (subscript, after) = inside.split_at(memchr::memchr(close, inside)?);
        let is_key = close == b'}' && after_word(subscript).is_empty();
        let is_flat = !subscript.iter().any(|byte| b"[{\\".contains(byte))
            && !subscript.ends_with(b"$")
            && memchr::memchr_iter(b'#', subscript)
                .all(|at| subscript[..at].ends_with(b"$") && !subscript[..at].ends_with(b"$$"));
        let is_idle =
            || check(subscript, depth + 1).is_ok_and(|it| !it.reads_files && !it.names_arguments);
        if !(is_key || is_flat && is_idle()) {
            return None;
        }
        rest = &after[1..];
    }
}

fn after_word(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_word_byte(byte)).count()..]
}

/// A name may hold the package separators `::` and `'`.
fn after_name(text: &[u8]) -> &[u8] {
    &text[text.iter().take_while(|byte| is_word_byte(byte) || b":'".contains(byte)).count()..]
}
