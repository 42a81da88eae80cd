//! A write through `mmap` has no event until the mapping ends, so mapped files are always looked at.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::{DirEntryExt, MetadataExt};
use std::path::{Path, PathBuf};

use super::mounts::unescaped;

/// By each process's id, and the inode of its directory in `/proc`, which a later one does not share.
#[derive(Default)]
pub(super) struct Mappings(HashMap<(OsString, u64), Process>);

struct Process {
    /// Of its address space, in bytes.
    size: u64,
    /// Reading its mappings takes long, and it cannot have written to a new one without a page fault.
    faults: [u64; 2],
    shared: Vec<Mapping>,
}

struct Mapping {
    /// As the process sees it.
    path: PathBuf,
    device: u64,
    inode: u64,
    is_writable: bool,
}

impl Mappings {
    /// The files in a workspace that are mapped, or its root if there may be some under other names.
    pub fn files_in(&mut self, root: &Path) -> Vec<PathBuf> {
        let (Ok(entries), Ok(top)) = (fs::read_dir("/proc"), fs::symlink_metadata(root)) else {
            return vec![root.into()];
        };
        let mut last = std::mem::take(&mut self.0);
        for entry in entries.flatten() {
            let key = (entry.file_name(), entry.ino());
            if key.0.as_encoded_bytes().iter().all(u8::is_ascii_digit) {
                let process = Process::at(&entry.path(), last.remove(&key));
                self.0.extend(process.map(|process| (key, process)));
            }
        }

        let place = |Mapping { path, device, inode, is_writable }: &Mapping| {
            let is_in_a_container = *is_writable
                && *device == top.dev()
                && !fs::symlink_metadata(path).is_ok_and(|ours| ours.ino() == *inode);
            is_in_a_container.then(|| root.into()).or(path.starts_with(root).then(|| path.clone()))
        };
        self.0.values().flat_map(|process| &process.shared).filter_map(place).collect()
    }
}

impl Process {
    fn at(directory: &Path, last: Option<Self>) -> Option<Self> {
        // The kernel's own threads have no address space.
        if last.as_ref().is_some_and(|last| last.size == 0) {
            return last;
        }

        let status = fs::read(directory.join("stat")).ok()?;
        let fields = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
        let field = |place: usize| fields.split_whitespace().nth(place)?.parse().ok();
        let (faults, size) = ([field(7)?, field(9)?], field(20)?);
        last.filter(|last| last.faults == faults).or_else(|| {
            let text = fs::read(directory.join("maps")).unwrap_or_default();
            let shared = text.split(|&byte| byte == b'\n').filter_map(Mapping::if_shared).collect();
            Some(Self { size, faults, shared })
        })
    }
}

impl Mapping {
    /// From a line such as `7f00-7f10 rw-s 00000000 fe:01 1234    /p/file`.
    fn if_shared(line: &[u8]) -> Option<Self> {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let rights = fields.nth(1).filter(|rights| rights.ends_with(b"s"))?;
        let (major, minor) = str::from_utf8(fields.nth(1)?).ok()?.split_once(':')?;
        let [major, minor] = [major, minor].map(|number| u32::from_str_radix(number, 16).ok());
        let inode = str::from_utf8(fields.next()?).ok()?.parse().ok()?;
        let path = fields.next().filter(|path| !path.ends_with(b" (deleted)"))?;
        Some(Self {
            path: unescaped(path.trim_ascii_start()),
            device: rustix::fs::makedev(major?, minor?),
            inode,
            is_writable: rights.contains(&b'w'),
        })
    }
}
