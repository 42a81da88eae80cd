//! The formats of `-printf`.

use super::walk::Entry;
use crate::value::{Hole, Text};

/// What `format` prints for the entry. From the first directive that is not followed, anything.
pub(super) fn printf(format: &Text, entry: &Entry) -> Text {
    let Some(mut rest) = format.known() else { return Text::any() };
    let path = &entry.path;
    let is_plain = path.is_tame() && !path.ends_with("/");
    let mut printed = Text::default();
    loop {
        let (piece, after): (Text, _) = match rest {
            [] => return printed,
            [b'%', b'p', after @ ..] => (path.clone(), after),
            [b'%', b'f', after @ ..] if is_plain => (path.basename(), after),
            [b'%', b'h', after @ ..] if is_plain => {
                let slash = path.outline().iter().rposition(|&byte| byte == b'/');
                (slash.map_or(".".into(), |at| path.slice(0..at)), after)
            }
            [b'%', b'P', after @ ..] if path.is_tame() => {
                let below = path.slice(entry.start_len..path.len());
                (below.strip_prefix("/").unwrap_or(below), after)
            }
            [b'%', b'b' | b'd' | b'i' | b'k' | b'm' | b'n' | b's', after @ ..] => {
                (Hole::Digits.into(), after)
            }
            [b'%', b'A' | b'C' | b'T', b'@', after @ ..] => {
                (Text::from(Hole::Digits).plus(".").plus(Hole::Digits), after)
            }
            [b'%', b'%', after @ ..] => ("%".into(), after),
            [b'\\', b'n', after @ ..] => ("\n".into(), after),
            [b'\\', b't', after @ ..] => ("\t".into(), after),
            [b'\\', b'0', after @ ..] if !after.first().is_some_and(u8::is_ascii_digit) => {
                ("\0".into(), after)
            }
            [b'%' | b'\\', ..] => return printed.plus(Hole::Any),
            [byte, after @ ..] => (vec![*byte].into(), after),
        };
        printed.push_text(&piece);
        rest = after;
    }
}
