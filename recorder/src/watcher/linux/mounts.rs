//! Mounts put other files at a path, with no event.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use rustix::event::{PollFd, PollFlags, Timespec, poll};

pub(super) struct Mounts {
    table: File,
    /// Each with its line of the table.
    points: BTreeSet<(PathBuf, Vec<u8>)>,
}

impl Mounts {
    pub fn new() -> io::Result<Self> {
        let mut mounts =
            Self { table: File::open("/proc/self/mountinfo")?, points: BTreeSet::new() };
        mounts.points = mounts.read()?;
        Ok(mounts)
    }

    /// Where something has been mounted or unmounted since the last time.
    pub fn changed(&mut self) -> io::Result<Vec<PathBuf>> {
        let mut table = [PollFd::new(&self.table, PollFlags::PRI)];
        if poll(&mut table, Some(&Timespec::default()))? == 0 {
            return Ok(Vec::new());
        }
        let points = self.read()?;
        let old = std::mem::replace(&mut self.points, points);
        Ok(old.symmetric_difference(&self.points).map(|(point, _)| point.clone()).collect())
    }

    /// The events of a file that is mounted by itself go to the directory that it came from.
    pub fn files_in(&self, root: &Path) -> impl Iterator<Item = PathBuf> {
        let points = self.points.iter().map(|(point, _)| point);
        points.filter(move |point| point.starts_with(root) && !point.is_dir()).cloned()
    }

    fn read(&mut self) -> io::Result<BTreeSet<(PathBuf, Vec<u8>)>> {
        let mut text = Vec::new();
        self.table.rewind()?;
        self.table.read_to_end(&mut text)?;
        let entry =
            |line: &[u8]| Some((unescaped(line.split(|&it| it == b' ').nth(4)?), line.into()));
        Ok(text.split(|&byte| byte == b'\n').filter_map(entry).collect())
    }
}

/// `/proc` writes some bytes of a path as a backslash and three octal digits.
pub(super) fn unescaped(mut text: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    while let Some((&first, rest)) = text.split_first() {
        let digits =
            rest.get(..3).filter(|_| first == b'\\').and_then(|it| str::from_utf8(it).ok());
        let escaped = digits.and_then(|digits| u8::from_str_radix(digits, 8).ok());
        path.push(escaped.unwrap_or(first));
        text = if escaped.is_some() { &rest[3..] } else { rest };
    }
    OsString::from_vec(path).into()
}
