//! Reads the members' names out of tar and zip archives. Anything irregular gives `None`.

use miniz_oxide::inflate::stream::{InflateState, inflate};
use miniz_oxide::{DataFormat, MZFlush, MZStatus};

use crate::limits::MAX_INFLATED_BYTES;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Nature {
    File,
    Dir,
    Symlink(Vec<u8>),
    HardLink(Vec<u8>),
    /// Not a directory, and no more is known.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Member {
    pub name: Vec<u8>,
    pub nature: Nature,
}

const BLOCK: usize = 512;
pub(super) const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";

fn before_nul(field: &[u8]) -> &[u8] {
    field.split(|&byte| byte == 0).next().unwrap_or(field)
}

fn little_endian(bytes: &[u8], at: usize, len: usize) -> Option<usize> {
    let field = bytes.get(at..at.checked_add(len)?)?;
    Some(field.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
}

/// Inflates every member of a gzip file into `out`, which shows the work done even on failure.
pub(super) fn gunzip(mut rest: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let mut state = InflateState::new_boxed(DataFormat::Raw);
    let mut buffer = vec![0; 1 << 16];
    while rest.iter().any(|&byte| byte != 0) {
        rest = after_gzip_header(rest)?;
        state.reset(DataFormat::Raw);
        loop {
            let step = inflate(&mut state, rest, &mut buffer, MZFlush::None);
            rest = rest.get(step.bytes_consumed..)?;
            out.extend_from_slice(buffer.get(..step.bytes_written)?);
            let is_stuck = step.bytes_consumed + step.bytes_written == 0;
            match step.status.ok()? {
                MZStatus::StreamEnd => break,
                _ if is_stuck || out.len() > MAX_INFLATED_BYTES => return None,
                _ => {}
            }
        }
        // The checksum and the length.
        rest = rest.get(8..)?;
    }
    Some(())
}

fn after_gzip_header(bytes: &[u8]) -> Option<&[u8]> {
    let (has_checksum, has_extra, has_name, has_comment) = (2, 4, 8, 16);
    let flags = *bytes.strip_prefix(GZIP_MAGIC)?.first()?;
    let mut rest = bytes.get(10..)?;
    if flags & has_extra != 0 {
        rest = rest.get(2 + little_endian(rest, 0, 2)?..)?;
    }
    for _ in [has_name, has_comment].iter().filter(|&flag| flags & flag != 0) {
        rest = rest.get(before_nul(rest).len() + 1..)?;
    }
    rest.get(if flags & has_checksum != 0 { 2 } else { 0 }..)
}

fn octal(field: &[u8]) -> Option<usize> {
    usize::from_str_radix(str::from_utf8(before_nul(field)).ok()?.trim(), 8).ok()
}

/// A name and a link target that stand in for those of the next header.
#[derive(Default)]
struct Overrides {
    name: Option<Vec<u8>>,
    target: Option<Vec<u8>>,
}

impl Overrides {
    /// Two for one field are refused, as programs differ in which of them wins.
    fn set(field: &mut Option<Vec<u8>>, value: &[u8]) -> Option<()> {
        field.replace(before_nul(value).to_vec()).is_none().then_some(())
    }

    fn read_pax(&mut self, mut records: &[u8]) -> Option<()> {
        while !records.is_empty() {
            let blank = records.iter().position(|&byte| byte == b' ')?;
            let len = str::from_utf8(&records[..blank]).ok()?.parse().ok()?;
            let record = records.get(blank + 1..len)?.strip_suffix(b"\n")?;
            if let Some(name) = record.strip_prefix(b"path=") {
                Self::set(&mut self.name, name)?;
            } else if let Some(target) = record.strip_prefix(b"linkpath=") {
                Self::set(&mut self.target, target)?;
            } else if record.starts_with(b"size=") || record.starts_with(b"GNU.") {
                return None;
            }
            records = records.get(len..)?;
        }
        Some(())
    }
}

pub(super) fn tar_members(mut rest: &[u8]) -> Option<Vec<Member>> {
    let mut members = Vec::new();
    let mut next = Overrides::default();
    while !rest.is_empty() {
        let (header, after) = rest.split_first_chunk::<BLOCK>()?;
        rest = after;
        if *header == [0; BLOCK] {
            continue;
        }
        let sum = |bytes: &[u8]| bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>();
        if octal(&header[148..156])? != sum(&header[..148]) + sum(&[b' '; 8]) + sum(&header[156..])
        {
            return None;
        }
        let size = octal(&header[124..136])?;
        let data = rest.get(..size)?;
        rest = rest.get(size.next_multiple_of(BLOCK)..)?;
        match header[156] {
            b'L' => Overrides::set(&mut next.name, data)?,
            b'K' => Overrides::set(&mut next.target, data)?,
            b'x' => next.read_pax(data)?,
            b'g' => {
                next.read_pax(data)?;
                (next.name.is_none() && next.target.is_none()).then_some(())?;
            }
            _ => members.push(tar_member(header, size, std::mem::take(&mut next))?),
        }
    }
    Some(members)
}

fn tar_member(header: &[u8; BLOCK], size: usize, given: Overrides) -> Option<Member> {
    let (own, prefix) = (before_nul(&header[..100]), before_nul(&header[345..500]));
    let has_prefix = &header[257..263] == b"ustar\0" && !prefix.is_empty();
    let written = if has_prefix { [prefix, b"/", own].concat() } else { own.to_vec() };
    let name = given.name.unwrap_or(written);
    let target = given.target.unwrap_or_else(|| before_nul(&header[157..257]).to_vec());
    let nature = match header[156] {
        0 | b'0' | b'7' if !name.ends_with(b"/") => Nature::File,
        _ if size > 0 => return None,
        0 | b'0' | b'5' => Nature::Dir,
        b'1' => Nature::HardLink(target),
        b'2' => Nature::Symlink(target),
        b'3' | b'4' | b'6' => Nature::Other,
        _ => return None,
    };
    Some(Member { name, nature })
}

pub(super) fn zip_members(bytes: &[u8]) -> Option<Vec<Member>> {
    let end = memchr::memmem::rfind(bytes, b"PK\x05\x06")?;
    let (size, start) = (little_endian(bytes, end + 12, 4)?, little_endian(bytes, end + 16, 4)?);
    let mut rest = bytes.get(start..end).filter(|directory| directory.len() == size)?;
    let mut members = Vec::new();
    while !rest.is_empty() {
        let field = |at| little_endian(rest, at, 2).filter(|_| rest.starts_with(b"PK\x01\x02"));
        let (name_end, extra_len) = (46 + field(28)?, field(30)?);
        let (name, extra) = (rest.get(46..name_end)?, rest.get(name_end..name_end + extra_len)?);
        // How unzip spells other names depends on its build and on the locale.
        let is_plain = |byte: &u8| (b' '..=b'~').contains(byte) && !b"\\;".contains(byte);
        if !name.iter().all(is_plain) || has_second_name(extra)? {
            return None;
        }
        let nature = match field(40)? & 0o170_000 {
            _ if name.ends_with(b"/") => Nature::Dir,
            0o100_000 => Nature::File,
            // With no mode here, an extra field may still make it a symlink.
            0 if extra.is_empty() => Nature::File,
            _ => Nature::Other,
        };
        members.push(Member { name: name.to_vec(), nature });
        rest = rest.get(name_end + extra_len + field(32)?..)?;
    }
    Some(members)
}

fn has_second_name(mut extra: &[u8]) -> Option<bool> {
    while !extra.is_empty() && !extra.starts_with(b"up") {
        extra = extra.get(4 + little_endian(extra, 2, 2)?..)?;
    }
    Some(!extra.is_empty())
}
