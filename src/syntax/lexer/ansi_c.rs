//! The escapes of `$'…'`.

/// Decodes the text between the quotes, as in a UTF-8 locale. `None` if an escape names no
/// character.
pub(super) fn decode(mut text: &[u8]) -> Option<Vec<u8>> {
    let mut decoded = Vec::with_capacity(text.len());
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        decoded.extend_from_slice(&text[..backslash]);
        text = &text[backslash + 1..];
        decode_escape(&mut text, &mut decoded)?;
        // Bash's strings end at a NUL.
        if decoded.pop_if(|byte| *byte == 0).is_some() {
            return Some(decoded);
        }
    }
    decoded.extend_from_slice(text);
    Some(decoded)
}

/// Whether zsh decodes it alike. That keeps a NUL, has no `\c`, and drops a stray backslash.
pub(super) fn is_portable(mut text: &[u8]) -> bool {
    let mut decoded = Vec::new();
    while let Some(backslash) = memchr::memchr(b'\\', text) {
        text = &text[backslash + 1..];
        let is_shared = match text {
            [b'x' | b'u' | b'U', first, ..] => first.is_ascii_hexdigit(),
            [first, ..] => b"abeEfnrtv\\'\"?01234567".contains(first),
            [] => false,
        };
        if !is_shared
            || decode_escape(&mut text, &mut decoded).is_none()
            || decoded.pop() == Some(0)
        {
            return false;
        }
    }
    true
}

/// Decodes and consumes what follows a backslash.
fn decode_escape(text: &mut &[u8], decoded: &mut Vec<u8>) -> Option<()> {
    if let Some(value) = take_number(text, 8, 3) {
        decoded.push(value as u8);
        return Some(());
    }
    let letter = *text.split_off_first()?;
    let byte = match letter {
        b'a' => Some(0x07),
        b'b' => Some(0x08),
        b'e' | b'E' => Some(0x1b),
        b'f' => Some(0x0c),
        b'n' => Some(b'\n'),
        b'r' => Some(b'\r'),
        b't' => Some(b'\t'),
        b'v' => Some(0x0b),
        b'\\' | b'\'' | b'"' | b'?' => Some(letter),
        b'c' => take_control(text),
        b'x' if take_byte(text, b'{') => {
            let value = take_number(text, 16, usize::MAX).unwrap_or(0);
            take_byte(text, b'}');
            Some(value as u8)
        }
        b'x' => take_number(text, 16, 2).map(|value| value as u8),
        b'u' | b'U' => {
            if let Some(value) = take_number(text, 16, if letter == b'u' { 4 } else { 8 }) {
                decoded.extend(char::from_u32(value)?.encode_utf8(&mut [0; 4]).bytes());
                return Some(());
            }
            None
        }
        _ => None,
    };
    match byte {
        Some(byte) => decoded.push(byte),
        None => decoded.extend([b'\\', letter]),
    }
    Some(())
}

fn take_byte(text: &mut &[u8], byte: u8) -> bool {
    text.first() == Some(&byte) && text.split_off_first().is_some()
}

fn take_control(text: &mut &[u8]) -> Option<u8> {
    let letter = *text.split_off_first()?;
    if letter == b'\\' {
        take_byte(text, b'\\');
    }
    Some(if letter == b'?' { 0x7f } else { letter & 0x1f })
}

fn take_number(text: &mut &[u8], radix: u32, most_digits: usize) -> Option<u32> {
    let digits = text.iter().take(most_digits).map_while(|&byte| char::from(byte).to_digit(radix));
    let (count, value) = digits.fold((0, 0_u32), |(count, value), digit| {
        (count + 1, value.wrapping_mul(radix).wrapping_add(digit))
    });
    *text = &text[count..];
    (count > 0).then_some(value)
}
