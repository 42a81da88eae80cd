//! Reads git's index, versions 2 to 4, for the names of the tracked files.

use super::Git;
use super::repository::sure_content;
use crate::limits::MAX_PATH_BYTES;

/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const MODE_AT: usize = 24;
const HAS_MORE_FLAGS: u8 = 0x40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mode {
    File,
    Link,
    Submodule,
}

pub(super) struct Tracked {
    /// From the top of the work tree.
    pub path: Vec<u8>,
    pub mode: Mode,
}

impl Git<'_, '_, '_> {
    /// The tracked files, sorted, if they can be known. One in conflict stands once for each side.
    pub fn tracked(&mut self) -> Option<Vec<Tracked>> {
        let repository = self.repository().ok()?;
        if self.call.setting("GIT_INDEX_FILE").is_some() {
            return None;
        }
        let content = sure_content(self.call, &repository.store.as_ref()?.own, "index")?;
        let formats = repository.config.values("extensions.objectformat");
        let hash_bytes = if formats.iter().flatten().any(|it| it.is("sha256")) { 32 } else { 20 };
        if !self.call.spend(content.len() / 1024) {
            return None;
        }
        parse(content.known()?, hash_bytes)
    }
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    usize::try_from(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?)).ok()
}

fn parse(bytes: &[u8], hash_bytes: usize) -> Option<Vec<Tracked>> {
    let version =
        number(bytes, 4).filter(|it| bytes.starts_with(b"DIRC") && (2..=4).contains(it))?;
    let (mut rest, mut path, mut tracked) = (bytes.get(12..)?, Vec::new(), Vec::new());
    for _ in 0..number(bytes, 8)? {
        let mode = match number(rest, MODE_AT)? >> 12 {
            0o10 => Mode::File,
            0o12 => Mode::Link,
            0o16 => Mode::Submodule,
            // A sparse index has entries that stand for whole directories.
            _ => return None,
        };
        let flags_at = STAT_BYTES + hash_bytes;
        let mut at = flags_at + if rest.get(flags_at)? & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
        let dropped = if version == 4 { varint(rest, &mut at)? } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        let name = rest.get(at..)?.split(|&byte| byte == 0).next()?;
        path.extend_from_slice(name);
        if path.len() > MAX_PATH_BYTES {
            return None;
        }
        let end = at + name.len() + 1;
        rest = rest.get(if version == 4 { end } else { end.next_multiple_of(8) }..)?;
        tracked.push(Tracked { path: path.clone(), mode });
    }
    // An extension in lower case changes what the entries mean, as that of a split index does.
    while rest.len() > hash_bytes {
        rest.first().filter(|letter| letter.is_ascii_uppercase())?;
        rest = rest.get(number(rest, 4)?.checked_add(8)?..)?;
    }
    Some(tracked)
}

fn varint(bytes: &[u8], at: &mut usize) -> Option<usize> {
    let mut value = 0usize;
    loop {
        let byte = *bytes.get(*at)?;
        *at += 1;
        value = value.checked_add(usize::from(byte & 0x7F))?;
        if byte & 0x80 == 0 {
            return Some(value);
        }
        value = value.checked_add(1)?.checked_mul(0x80)?;
    }
}
