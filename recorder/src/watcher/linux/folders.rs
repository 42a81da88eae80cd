//! The directories that inotify watches, and what their events mean.
//!
//! A directory is watched only if the one above it is, up to its workspace's root. So none can be
//! moved or replaced without an event.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use super::ledger::Ledger;
use crate::base::spelling::is_folding;
use crate::decide::bears_on_rebuildable;

/// ext2 to ext4, XFS, btrfs, tmpfs, F2FS, ZFS, overlayfs and bcachefs. The others can change without this kernel.
const LOCAL_DISKS: [u32; 8] = [
    0xef53,
    0x5846_5342,
    0x9123_683e,
    0x0102_1994,
    0xf2f5_2010,
    0x2fc1_2fc1,
    0x794c_7630,
    0xca45_1a4e,
];

/// A name has come or gone.
const NAMING: ReadFlags = ReadFlags::CREATE
    .union(ReadFlags::DELETE)
    .union(ReadFlags::MOVED_FROM)
    .union(ReadFlags::MOVED_TO);

const WANTED: WatchFlags = WatchFlags::ALL_EVENTS
    .difference(WatchFlags::ACCESS.union(WatchFlags::OPEN).union(WatchFlags::CLOSE_NOWRITE))
    .union(WatchFlags::ONLYDIR)
    .union(WatchFlags::DONT_FOLLOW);

const NO_WATCHES_LEFT: &str = "the system has no inotify watches left";

pub(super) struct Folders {
    pub inotify: OwnedFd,
    most: usize,
    /// The system has run out of watches, so all of ours have gone to whoever else needs them.
    has_yielded: bool,
    by_number: HashMap<i32, PathBuf>,
    by_path: BTreeMap<PathBuf, Watched>,
    /// Each with the reason. All below them is left to scans too.
    unwatched: BTreeMap<PathBuf, String>,
}

struct Watched {
    number: i32,
    identity: (u64, u64),
}

fn keys_below<'m, T>(
    map: &'m BTreeMap<PathBuf, T>,
    top: &'m Path,
) -> impl Iterator<Item = &'m PathBuf> {
    map.range(top.to_owned()..).map(|(path, _)| path).take_while(move |path| path.starts_with(top))
}

impl Folders {
    /// Without a `most`, three quarters of the user's watches are left to other programs.
    pub fn new(most: Option<usize>) -> io::Result<Self> {
        let share = || {
            let limit = fs::read_to_string("/proc/sys/fs/inotify/max_user_watches").ok()?;
            Some(limit.trim().parse::<usize>().ok()? / 4)
        };
        Ok(Self {
            inotify: inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?,
            most: most.or_else(share).unwrap_or(0),
            has_yielded: false,
            by_number: HashMap::new(),
            by_path: BTreeMap::new(),
            unwatched: BTreeMap::new(),
        })
    }

    pub fn count(&self) -> usize {
        self.by_path.len()
    }

    pub fn first_unwatched(&self, root: &Path) -> Option<(&PathBuf, &String)> {
        self.unwatched.iter().find(|(folder, _)| folder.starts_with(root))
    }

    /// Watches the `folders` of a scan of `root`. Each new one may have changed since it was listed.
    pub fn add(&mut self, root: &Path, mut folders: Vec<PathBuf>, ledger: &mut Ledger) {
        folders.retain(|folder| !self.by_path.contains_key(folder));
        folders.sort_unstable();

        let mut marked: Option<&Path> = None;
        for folder in &folders {
            if folder != root && folder.parent().is_none_or(|it| !self.by_path.contains_key(it)) {
                continue;
            }
            if marked.is_none_or(|top| !folder.starts_with(top)) {
                self.give_up(folder, ledger);
                marked = Some(folder);
            }

            let Err(why) = self.watch(folder, folder == root) else { continue };
            if self.has_yielded {
                self.give_up("/".as_ref(), ledger);
                self.unwatched.insert(root.into(), why);
                return;
            }
            self.unwatched.insert(folder.clone(), why);
        }
    }

    fn watch(&mut self, folder: &Path, is_root: bool) -> Result<(), String> {
        if self.has_yielded {
            return Err(NO_WATCHES_LEFT.into());
        } else if self.count() >= self.most {
            return Err(format!("it has used its {} watches; `max-watches` sets that", self.most));
        }
        let found = fs::symlink_metadata(folder).map_err(|error| error.to_string())?;
        let user = rustix::process::geteuid();
        if !rustix::fs::statfs(folder).is_ok_and(|it| LOCAL_DISKS.contains(&(it.f_type as u32))) {
            return Err("its file system may change without events".into());
        } else if !user.is_root() && found.uid() != user.as_raw() {
            return Err("it is another user's, whose mapped files cannot be seen".into());
        } else if is_root && is_folding(folder) {
            return Err("it folds case, so events may spell names otherwise".into());
        }

        let number = match inotify::add_watch(&self.inotify, folder, WANTED) {
            Ok(number) if self.by_number.contains_key(&number) => {
                return Err("it is also at another path".into());
            }
            Ok(number) => number,
            Err(Errno::NOSPC) => {
                self.has_yielded = true;
                return Err(NO_WATCHES_LEFT.into());
            }
            Err(error) => return Err(error.to_string()),
        };
        self.by_number.insert(number, folder.into());
        self.by_path
            .insert(folder.into(), Watched { number, identity: (found.dev(), found.ino()) });
        Ok(())
    }

    /// For when another directory may be at `top` now. The next scan says what to watch there.
    pub fn give_up(&mut self, top: &Path, ledger: &mut Ledger) {
        for folder in Vec::from_iter(keys_below(&self.by_path, top).cloned()) {
            let Some(Watched { number, .. }) = self.by_path.remove(&folder) else { continue };
            self.by_number.remove(&number);
            inotify::remove_watch(&self.inotify, number).ok();
        }
        for folder in Vec::from_iter(keys_below(&self.unwatched, top).cloned()) {
            self.unwatched.remove(&folder);
        }
        ledger.mark(top);
    }

    /// The places in a workspace of which no events come.
    pub fn silent_in(&mut self, root: &Path, ledger: &mut Ledger) -> Vec<PathBuf> {
        // A directory above it may have been moved.
        let identity = fs::symlink_metadata(root).ok().map(|found| (found.dev(), found.ino()));
        match self.by_path.get(root) {
            Some(own) if Some(own.identity) == identity => {
                return keys_below(&self.unwatched, root).cloned().collect();
            }
            Some(_) => self.give_up(root, ledger),
            None => {}
        }
        vec![root.into()]
    }

    /// Enters the events that have come so far, and gives the files that were saved.
    pub fn read_events(&mut self, ledger: &mut Ledger) -> io::Result<Vec<PathBuf>> {
        // A busy program could add to the queue for ever.
        let mut bytes_left = rustix::io::ioctl_fionread(&self.inotify)?;
        let (mut buffer, mut events) = ([MaybeUninit::uninit(); 32 << 10], Vec::new());
        let mut reader = inotify::Reader::new(&self.inotify, &mut buffer);
        while bytes_left > 0 || !reader.is_buffer_empty() {
            let event = match reader.next() {
                Err(Errno::AGAIN) => break,
                event => event?,
            };
            let name = event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()).to_owned());
            // Each takes at least this much, so none that was queued is left.
            bytes_left = bytes_left.saturating_sub(16);
            events.push((event.wd(), event.events(), name));
        }

        let mut saved = Vec::new();
        for (number, kind, name) in events {
            if kind.contains(ReadFlags::QUEUE_OVERFLOW) {
                self.give_up("/".as_ref(), ledger);
            } else if let Some(folder) = self.by_number.get(&number).cloned() {
                saved.extend(self.enter(&folder, kind, name.as_deref(), ledger));
            }
        }
        Ok(saved)
    }

    fn enter(
        &mut self,
        folder: &Path,
        kind: ReadFlags,
        name: Option<&OsStr>,
        ledger: &mut Ledger,
    ) -> Option<PathBuf> {
        let Some(name) = name else {
            match kind.contains(ReadFlags::ATTRIB) {
                true => ledger.mark(folder),
                false => self.give_up(folder, ledger),
            }
            return None;
        };

        // These decide which of the folders around them a scan enters.
        if kind.intersects(NAMING)
            && (name == ".git" || bears_on_rebuildable(&name.to_string_lossy()))
        {
            ledger.mark(folder);
        }

        let (path, is_dir) = (folder.join(name), kind.contains(ReadFlags::ISDIR));
        match is_dir && kind.intersects(NAMING) {
            true => self.give_up(&path, ledger),
            false => ledger.mark(&path),
        }
        (!is_dir && kind.intersects(ReadFlags::CLOSE_WRITE | ReadFlags::MOVED_TO)).then_some(path)
    }
}
