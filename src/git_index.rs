//! Reads git's index, versions 2 to 4, for the names of the tracked files.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::Path;

const HEADER_BYTES: usize = 12;
/// An entry's times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const MODE_AT: usize = 24;
const HAS_MORE_FLAGS: u8 = 0x40;
const STAGE: u8 = 0x30;

/// Visits the name of each file in a repository's index, relative to the top of the work tree.
///
/// `git_directory` holds the index: it is `.git`, or where a `.git` file points to. Without an
/// index there are no files. The order is not fixed, and a file in conflict comes once for each
/// side. A directory that a sparse index does not list the files of comes with a `/` at its end.
///
/// # Errors
///
/// If the index cannot be read or is damaged. Some names may have been visited by then.
pub fn each_tracked_file(git_directory: &Path, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    let index = match read_file(&git_directory.join("index")) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        read => read?,
    };
    let hash_bytes = hash_bytes(uses_sha256(git_directory));
    let damaged = || io::Error::new(ErrorKind::InvalidData, "git's index is damaged or too new");

    let extensions = parse(&index, hash_bytes, |name, _, _| {
        // In a split index, an entry with no name updates one of the shared index.
        if !name.is_empty() {
            visit(name);
        }
        Some(())
    });
    let Some(link) = extensions.ok_or_else(damaged)?.link else { return Ok(()) };

    let (hash, bitmaps) = link.split_at_checked(hash_bytes).ok_or_else(damaged)?;
    if hash.iter().all(|&byte| byte == 0) {
        return Ok(());
    }
    let mut name = String::from("sharedindex.");
    hash.iter().for_each(|byte| _ = write!(name, "{byte:02x}"));
    let deleted = set_bits(bitmaps).ok_or_else(damaged)?;
    drop(index);

    let shared = read_file(&git_directory.join(name))?;
    each_kept(&shared, hash_bytes, &deleted, visit).ok_or_else(damaged)
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // Anything but a file could block.
    if fs::metadata(path)?.is_file() { fs::read(path) } else { Err(ErrorKind::InvalidInput.into()) }
}

fn uses_sha256(git_directory: &Path) -> bool {
    let text = |path: &Path| String::from_utf8_lossy(&read_file(path).unwrap_or_default()).into();
    let common: String = text(&git_directory.join("commondir"));
    let config: String = text(&git_directory.join(common.trim()).join("config"));

    let mut settings = config.lines().filter_map(|line| line.split_once('='));
    settings.any(|(name, value)| {
        name.trim().eq_ignore_ascii_case("objectformat") && value.contains("sha256")
    })
}

pub(crate) fn hash_bytes(is_sha256: bool) -> usize {
    if is_sha256 { 32 } else { 20 }
}

/// Visits the entries of a shared index whose positions are not among `deleted`.
fn each_kept(
    shared: &[u8],
    hash_bytes: usize,
    deleted: &[Range<usize>],
    mut visit: impl FnMut(&[u8]),
) -> Option<()> {
    let (mut deleted, mut position) = (deleted.iter().peekable(), 0);
    parse(shared, hash_bytes, |name, _, _| {
        while deleted.next_if(|run| run.end <= position).is_some() {}
        if deleted.peek().is_none_or(|run| position < run.start) {
            visit(name);
        }
        position += 1;
        Some(())
    })
    .map(drop)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    File,
    Link,
    Submodule,
    /// In a sparse index, it stands for all that is below it.
    Directory,
}

/// What an entry stands for, as a commit would record it.
pub(crate) struct Object<'a> {
    pub mode: usize,
    pub id: &'a [u8],
    pub is_in_conflict: bool,
}

/// What follows the entries and bears on their meaning.
pub(crate) struct Extensions<'a> {
    /// In a split index: the hash of the shared index, and bitmaps of how this one differs.
    pub link: Option<&'a [u8]>,
    /// For [`cached_trees`].
    pub trees: &'a [u8],
}

/// Visits each entry of one index file. `None` if that is damaged, or if `visit` gives up.
pub(crate) fn parse<'a>(
    bytes: &'a [u8],
    hash_bytes: usize,
    mut visit: impl FnMut(&[u8], Mode, Object<'a>) -> Option<()>,
) -> Option<Extensions<'a>> {
    let version = number(bytes, 4)?;
    if !bytes.starts_with(b"DIRC") || !(2..=4).contains(&version) {
        return None;
    }

    let (mut rest, mut path) = (bytes.get(HEADER_BYTES..)?, Vec::new());
    for _ in 0..number(bytes, 8)? {
        let mode = match number(rest, MODE_AT)? >> 12 {
            0o10 => Mode::File,
            0o12 => Mode::Link,
            0o16 => Mode::Submodule,
            0o04 => Mode::Directory,
            _ => return None,
        };
        let flags_at = STAT_BYTES + hash_bytes;
        let mut at = flags_at + if rest.get(flags_at)? & HAS_MORE_FLAGS == 0 { 2 } else { 4 };

        // Version 4 gives how much of the last name to drop, and then only the new end.
        let dropped = if version == 4 { varint(rest, &mut at)? } else { path.len() };
        path.truncate(path.len().checked_sub(dropped)?);
        let length = memchr::memchr(0, rest.get(at..)?)?;
        path.extend_from_slice(&rest[at..at + length]);
        let object = Object {
            mode: number(rest, MODE_AT)?,
            id: &rest[STAT_BYTES..flags_at],
            is_in_conflict: rest[flags_at] & STAGE != 0,
        };
        visit(&path, mode, object)?;

        let end = at + length + 1;
        rest = rest.get(if version == 4 { end } else { end.next_multiple_of(8) }..)?;
    }
    extensions(rest, hash_bytes)
}

fn extensions(mut rest: &[u8], hash_bytes: usize) -> Option<Extensions<'_>> {
    let (mut link, mut trees) = (None, &[][..]);
    while rest.len() > hash_bytes {
        let (content, after) = rest.get(8..)?.split_at_checked(number(rest, 4)?)?;
        match rest.first_chunk()? {
            b"link" => link = Some(content),
            b"TREE" => trees = content,
            // Only one in lower case changes what the entries mean.
            b"sdir" | [b'A'..=b'Z', ..] => {}
            _ => return None,
        }
        rest = after;
    }
    Some(Extensions { link, trees })
}

/// The ids that the index's directories have as trees, where it still knows them.
pub(crate) fn cached_trees(mut rest: &[u8], hash_bytes: usize) -> Option<BTreeMap<Vec<u8>, &[u8]>> {
    // For each directory on the way: the length of its path, and how many children are to come.
    let mut open: Vec<(usize, usize)> = Vec::new();
    let (mut trees, mut path) = (BTreeMap::new(), Vec::new());
    while !rest.is_empty() {
        let (name, after) = rest.split_at(memchr::memchr(0, rest)?);
        let (counts, after) = after[1..].split_at(memchr::memchr(b'\n', &after[1..])?);
        let (entries, children) = str::from_utf8(counts).ok()?.split_once(' ')?;
        let id;
        (id, rest) =
            after[1..].split_at_checked(if entries.starts_with('-') { 0 } else { hash_bytes })?;

        while open.pop_if(|directory| directory.1 == 0).is_some() {}
        if let Some((length, to_come)) = open.last_mut() {
            *to_come -= 1;
            path.truncate(*length);
            path.extend((*length > 0).then_some(b'/'));
        }
        path.extend_from_slice(name);
        if path.len() > crate::limits::MAX_PATH_BYTES {
            return None;
        }

        open.push((path.len(), children.parse().ok()?));
        if !id.is_empty() {
            trees.insert(path.clone(), id);
        }
    }
    Some(trees)
}

/// The runs of set bits in an EWAH bitmap, in order. Each of its markers stands for a number of
/// words whose bits are all alike, and says how many plain words follow.
fn set_bits(bitmap: &[u8]) -> Option<Vec<Range<usize>>> {
    if bitmap.is_empty() {
        return Some(Vec::new());
    }
    let words = bitmap.get(8..)?.as_chunks().0.get(..number(bitmap, 4)?)?;
    let mut words = words.iter().map(|word| u64::from_be_bytes(*word));

    let (mut runs, mut position) = (Vec::new(), 0usize);
    while let Some(marker) = words.next() {
        let alike = usize::try_from((marker >> 1 & 0xFFFF_FFFF) * 64).ok()?;
        let start = position;
        position = start.checked_add(alike)?;
        if marker & 1 == 1 {
            runs.push(start..position);
        }

        for _ in 0..marker >> 33 {
            let (word, start) = (words.next()?, position);
            position = start.checked_add(64)?;
            let set = (start..position).filter(|bit| word >> (bit - start) & 1 == 1);
            runs.extend(set.map(|bit| bit..bit + 1));
        }
    }
    Some(runs)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    usize::try_from(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?)).ok()
}

/// git's own encoding of a number in as few bytes as it needs.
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
