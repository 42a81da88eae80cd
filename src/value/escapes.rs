//! Backslash escapes, as `echo -e` and `printf` read them.

/// Whose rules apply. They differ in octal numbers, quotes and `\c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Escapes {
    /// `echo -e`: `\0101`.
    Echo,
    /// An argument of `%b`: `\0101` and `\101`.
    Argument,
    /// The format of `printf`: `\101`.
    Format,
}

/// Appends what the escape at the start of `text`, after its backslash, stands for, and gives the
/// rest of the text. `None` means `\c`, which ends all output.
pub(super) fn decode_one<'t>(
    text: &'t [u8],
    rules: Escapes,
    out: &mut Vec<u8>,
) -> Option<&'t [u8]> {
    let number = |digits: &'t [u8], radix: u32, most: usize| {
        let values = digits.iter().take(most).map_while(|&digit| char::from(digit).to_digit(radix));
        let (value, len) =
            values.fold((0, 0), |(value, len), digit| (value * radix + digit, len + 1));
        (value, &digits[len..])
    };
    let (value, rest) = match text {
        [b'c', ..] if rules != Escapes::Format => return None,
        [b'0', digits @ ..] if rules != Escapes::Format => number(digits, 8, 3),
        [b'0'..=b'7', ..] if rules != Escapes::Echo => number(text, 8, 3),
        [b'x', first, ..] if first.is_ascii_hexdigit() => number(&text[1..], 16, 2),
        [kind @ (b'u' | b'U'), first, ..] if first.is_ascii_hexdigit() => {
            let (code, rest) = number(&text[1..], 16, if *kind == b'u' { 4 } else { 8 });
            out.extend(char::from_u32(code).map(String::from).unwrap_or_default().bytes());
            return Some(rest);
        }
        [quote @ (b'"' | b'\'' | b'?'), rest @ ..] if rules == Escapes::Format => {
            ((*quote).into(), rest)
        }
        _ => {
            match text.first().and_then(|letter| b"abeEfnrtv\\".iter().position(|it| it == letter))
            {
                Some(index) => (b"\x07\x08\x1b\x1b\x0c\n\r\t\x0b\\"[index].into(), &text[1..]),
                None => (b'\\'.into(), text),
            }
        }
    };
    out.push(value as u8);
    Some(rest)
}

/// The decoded text, and whether `\c` cut it short.
pub(crate) fn decode(mut text: &[u8], rules: Escapes) -> (Vec<u8>, bool) {
    let mut out = Vec::with_capacity(text.len());
    while let Some((&byte, rest)) = text.split_first() {
        if byte != b'\\' {
            out.push(byte);
            text = rest;
            continue;
        }
        match decode_one(rest, rules, &mut out) {
            Some(rest) => text = rest,
            None => return (out, true),
        }
    }
    (out, false)
}

/// Whether it may name a character beyond ASCII by its number, which each locale spells its own way.
pub(crate) fn depends_on_locale(text: &[u8]) -> bool {
    memchr::memchr_iter(b'\\', text).any(|at| {
        let mut decoded = Vec::new();
        matches!(text.get(at + 1), Some(b'u' | b'U'))
            && decode_one(&text[at + 1..], Escapes::Format, &mut decoded).is_some()
            && !decoded.first().is_some_and(u8::is_ascii)
    })
}
