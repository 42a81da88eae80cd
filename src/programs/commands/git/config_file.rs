//! The syntax of git's files of settings.

use super::config::Setting;

type Bytes<'t> = std::iter::Peekable<std::iter::Copied<std::slice::Iter<'t, u8>>>;

/// `None` for a file that git would reject.
pub(super) fn parse(text: &[u8]) -> Option<Vec<Setting>> {
    let mut bytes = text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(text).iter().copied().peekable();
    let (mut section, mut settings) = (String::new(), Vec::new());
    while let Some(byte) = bytes.next() {
        match byte {
            b'#' | b';' => while bytes.next_if(|&next| next != b'\n').is_some() {},
            b'[' => section = header(&mut bytes)?,
            _ if byte.is_ascii_whitespace() => {}
            _ if byte.is_ascii_alphabetic() => {
                let mut key = format!("{section}.{}", char::from(byte));
                while let Some(next) = bytes.next_if(|it| it.is_ascii_alphanumeric() || *it == b'-')
                {
                    key.push(next.into());
                }
                while bytes.next_if(|next| b" \t".contains(next)).is_some() {}
                let value = match bytes.next_if_eq(&b'=') {
                    Some(_) => value(&mut bytes)?.into(),
                    None => "true".into(),
                };
                settings.push(Setting::new(&key, value));
            }
            _ => return None,
        }
    }
    Some(settings)
}

fn header(bytes: &mut Bytes) -> Option<String> {
    let (mut name, mut quoted) = (Vec::new(), false);
    loop {
        match (bytes.next()?, quoted) {
            (b']', false) => return Some(String::from_utf8_lossy(&name).into_owned()),
            (b'"', _) => {
                name.extend((!quoted).then_some(b'.'));
                quoted = !quoted;
            }
            (b' ' | b'\t', false) => {}
            (b'\\', true) => name.push(bytes.next()?),
            (byte, true) => name.push(byte),
            (byte, false) => name.push(byte.to_ascii_lowercase()),
        }
    }
}

fn value(bytes: &mut Bytes) -> Option<Vec<u8>> {
    let (mut value, mut kept, mut quoted) = (Vec::new(), 0, false);
    while let Some(byte) =
        bytes.next_if(|&next| next != b'\n' && (quoted || !b"#;".contains(&next)))
    {
        match byte {
            b'"' => quoted = !quoted,
            b'\\' => {
                bytes.next_if_eq(&b'\r');
                match bytes.next()? {
                    b'\n' => {}
                    b'n' => value.push(b'\n'),
                    b't' => value.push(b'\t'),
                    b'b' => value.push(8),
                    escaped => value.push(escaped),
                }
            }
            _ if byte.is_ascii_whitespace() && !quoted => {
                value.extend((!value.is_empty()).then_some(byte));
                continue;
            }
            _ => value.push(byte),
        }
        kept = value.len();
    }
    value.truncate(kept);
    (!quoted).then_some(value)
}

#[cfg(test)]
mod tests {
    #[test]
    fn reads_the_spellings_that_git_does() {
        let text = "\u{feff}[Core] HooksPath = a\\\r\nb  # c\r\n[diff \"X\\\"]\"]\n\tbare\n\
                    ; x\n[a.B]k=\" ;\" v ";
        let settings = super::parse(text.as_bytes()).unwrap();
        let found: Vec<_> = settings.iter().map(|it| format!("{}={}", it.key, it.value)).collect();
        assert_eq!(found, ["core.hookspath=ab", "diff.X\"].bare=true", "a.b.k= ; v"]);
    }
}
