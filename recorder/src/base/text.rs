//! Recorded text on its way to a person. Nothing that comes out of here can steer a terminal.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

/// Spells out control characters, marks that reorder text, and bytes that are not UTF-8.
pub(crate) fn show(bytes: impl AsRef<[u8]>) -> String {
    if bytes.as_ref().iter().all(|byte| (b' '..=b'~').contains(byte)) {
        return String::from_utf8_lossy(bytes.as_ref()).into_owned();
    }
    let mut shown = String::new();
    for chunk in bytes.as_ref().utf8_chunks() {
        for letter in chunk.valid().chars() {
            let reorders = matches!(letter, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
            match letter.is_control() || reorders {
                true => shown.extend(letter.escape_default()),
                false => shown.push(letter),
            }
        }
        for byte in chunk.invalid() {
            write!(shown, "\\x{byte:02x}").ok();
        }
    }
    shown
}

/// As [`show`], for a line of a file: it keeps its tabs.
pub(crate) fn show_line(line: &str) -> String {
    Vec::from_iter(line.split('\t').map(show)).join("\t")
}

pub(crate) fn show_path(path: &Path) -> String {
    show(path.as_os_str().as_bytes())
}

/// Relative to `base` if it lies below.
pub(crate) fn show_relative(path: &Path, base: &Path) -> String {
    let relative = path.strip_prefix(base).ok().filter(|it| !it.as_os_str().is_empty());
    show_path(relative.unwrap_or(path))
}

/// The start of a prompt or a command, in at most `width` characters.
pub(crate) fn headline(text: &str, width: usize) -> String {
    let text = text.trim();
    let line = text.lines().next().unwrap_or_default();
    let shown = show(line);
    match shown.chars().count() > width || line.len() < text.len() {
        true => shown.chars().take(width.saturating_sub(1)).chain(['…']).collect(),
        false => shown,
    }
}

/// The start and the end of a text that has more than `most` characters.
pub(crate) fn abridged(text: String, most: usize) -> String {
    match text.chars().count() {
        length if length <= most => text,
        length => {
            let end = text.chars().skip(length - most / 2);
            text.chars().take(most / 2).chain(['…']).chain(end).collect()
        }
    }
}

/// "1 file", "2 files".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first `most` items between commas, and how many more there are.
pub(crate) fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let first = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => first,
        more => format!("{first}, and {more} more"),
    }
}

pub(crate) fn size(bytes: u64) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units.into_iter().find(|(shift, _)| bytes >> shift > 0) {
        Some((shift, unit)) => format!("{:.1} {unit}", bytes as f64 / (1u64 << shift) as f64),
        None => format!("{bytes} B"),
    }
}

#[test]
fn nothing_shown_can_steer_a_terminal() {
    assert_eq!(show(b"a\x1b[2J\n\xff\xc2\x9b"), "a\\u{1b}[2J\\n\\xff\\u{9b}");
    assert_eq!(show("é\u{202e}"), "é\\u{202e}");
    assert_eq!(headline(" one\ntwo", 10), "one…");
}
