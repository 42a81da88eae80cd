//! Absolute, physical paths, whose names may be only partly known.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::Path;

use crate::bytes::Bytes;
use crate::os::OsStrExt;
use crate::value::{Hole, Text, Unit};

/// No real name holds a NUL, so one followed by a tag byte can stand for a hole.
const MARK: u8 = 0;
const WILD: u8 = b'*';
/// With a `mktemp` call's number in the low bits.
const FRESH: u8 = 0x80;

/// An absolute path with no `.`, `..` or symlink before its last name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Place(Bytes<62>);

impl Place {
    pub fn root() -> Self {
        Self(b"/"[..].into())
    }

    /// An absolute path's own spelling, unless it has a `..`. Whether it leads through a symlink
    /// is for the caller to find out.
    pub(super) fn as_written(path: &[u8]) -> Option<Self> {
        let mut place = Self::root();
        for name in path.strip_prefix(b"/")?.split(|&byte| byte == b'/') {
            match name {
                b"" | b"." => {}
                b".." => return None,
                _ => place.push(name),
            }
        }
        Some(place)
    }

    pub fn names(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split(|&byte| byte == b'/').filter(|name| !name.is_empty())
    }

    pub fn push(&mut self, name: &[u8]) {
        if self.0.len() > 1 {
            self.0.push(b'/');
        }
        self.0.extend_from_slice(name);
    }

    pub fn pop(&mut self) {
        let slash = self.0.iter().rposition(|&byte| byte == b'/');
        self.0.truncate(slash.unwrap_or(0).max(1));
    }

    pub fn last_name(&self) -> Option<&[u8]> {
        self.0.rsplit(|&byte| byte == b'/').next().filter(|name| !name.is_empty())
    }

    pub fn child(&self, name: &[u8]) -> Self {
        let mut child = self.clone();
        child.push(name);
        child
    }

    /// Whether it is `directory`, or below it.
    #[inline]
    pub fn is_within(&self, directory: &[u8]) -> bool {
        let rest = self.0.strip_prefix(directory);
        rest.is_some_and(|rest| rest.first().is_none_or(|&next| next == b'/') || directory == b"/")
    }

    /// Whether it is below `directory`, which is not the root.
    #[inline]
    pub fn is_below(&self, directory: &Self) -> bool {
        self.0.get(directory.0.len()) == Some(&b'/') && self.0.starts_with(&directory.0)
    }

    /// Whether it may be at, above or below `other`.
    pub fn may_be_in_line_with(&self, other: &Self) -> bool {
        self.names().zip(other.names()).all(|(own, other)| may_be_same(own, other))
    }

    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// The same for all its spellings.
    pub fn folded(&self) -> Cow<'_, [u8]> {
        super::fold(&self.0)
    }

    /// The path, if all of it is known.
    pub fn as_path(&self) -> Option<&Path> {
        (!is_symbolic(&self.0)).then(|| Path::new(OsStr::from_bytes(&self.0)))
    }

    pub fn to_text(&self) -> Text {
        decode(&self.0)
    }

    /// The known directory above the first partly known name, and that name.
    pub fn split_at_symbol(&self) -> Option<(Self, &[u8])> {
        if !is_symbolic(&self.0) {
            return None;
        }
        let mut known = Self::root();
        for name in self.names() {
            if is_symbolic(name) {
                return Some((known, name));
            }
            known.push(name);
        }
        None
    }

    /// Whether it is in `/dev` or `/proc`, which hold no files to snapshot. `/dev/shm` does.
    #[inline]
    pub fn is_system(&self) -> bool {
        match self.0.get(1) {
            Some(b'p') => self.is_within(b"/proc"),
            Some(b'd') => self.is_within(b"/dev") && !self.is_within(b"/dev/shm"),
            _ => false,
        }
    }

    /// The file descriptor that it names, as `/dev/stdout` and `/dev/fd/3` do.
    pub fn descriptor(&self) -> Option<u32> {
        match str::from_utf8(self.is_system().then_some(&self.0)?).ok()? {
            "/dev/stdin" => Some(0),
            "/dev/stdout" => Some(1),
            "/dev/stderr" => Some(2),
            path => {
                path.strip_prefix("/dev/fd/").or(path.strip_prefix("/proc/self/fd/"))?.parse().ok()
            }
        }
    }
}

/// The path's bytes with its holes marked, unless one of them could hide a slash.
pub(super) fn encode(path: &Text) -> Option<Cow<'_, [u8]>> {
    if let Some(bytes) = path.known() {
        return (!is_symbolic(bytes)).then_some(bytes.into());
    }
    let mut bytes = Vec::with_capacity(path.len() + 2);
    for unit in path.units() {
        match unit {
            Unit::Byte(MARK) => return None,
            Unit::Byte(byte) => bytes.push(byte),
            Unit::Hole(Hole::Fresh(id)) => bytes.extend([MARK, FRESH | id]),
            Unit::Hole(hole) if hole.is_tame() => bytes.extend([MARK, WILD]),
            Unit::Hole(_) => return None,
        }
    }
    Some(bytes.into())
}

pub(super) fn decode(bytes: &[u8]) -> Text {
    let mut pieces = bytes.split(|&byte| byte == MARK);
    let mut text = Text::from(pieces.next().unwrap_or_default());
    for (tag, rest) in pieces.filter_map(<[u8]>::split_first) {
        text.push_hole(if *tag == WILD { Hole::Name } else { Hole::Fresh(tag & !FRESH) });
        text.push_bytes(rest);
    }
    text
}

fn is_symbolic(name: &[u8]) -> bool {
    memchr::memchr(MARK, name).is_some()
}

/// Whether it may be the name of something that is already there.
pub(super) fn is_wild(name: &[u8]) -> bool {
    is_symbolic(name) && name.windows(2).any(|pair| pair == [MARK, WILD])
}

pub(super) fn may_be_same(a: &[u8], b: &[u8]) -> bool {
    a == b || (is_wild(a) || is_wild(b)) && decode(a).equals(&decode(b)).is_possible()
}

/// A glob for the names that a partly known one can be.
pub(crate) fn glob_for(name: &[u8]) -> String {
    let mut glob = String::new();
    let star = |glob: &mut String| {
        // The glob crate gives `**` a meaning of its own.
        if !glob.ends_with('*') {
            glob.push('*');
        }
    };
    // The placeholder of a hole is not UTF-8, and such bytes cannot be spelled in a glob either.
    for chunk in decode(name).outline().utf8_chunks() {
        glob.push_str(&glob::Pattern::escape(chunk.valid()));
        if !chunk.invalid().is_empty() {
            star(&mut glob);
        }
    }
    glob
}
