//! The threads that read files and write to the store, so that the watcher always answers at once.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{Builder, JoinHandle};
use std::time::{Duration, Instant};

use crate::watcher::Chores;

/// Saves are looked at after a pause this long. By then, a command that has made them is mostly over.
const PAUSE: Duration = Duration::from_millis(100);
const MOST_DELAY: Duration = Duration::from_secs(1);
/// At a time. More come from a generator.
const MOST_SAVES: usize = 1024;

pub(super) struct Crew {
    prepare: fn(&Path),
    preparing: HashMap<PathBuf, JoinHandle<()>>,
    saves: SyncSender<PathBuf>,
    news: SyncSender<()>,
}

impl Crew {
    pub fn start(Chores { prepare, keep_saves, follow, .. }: Chores) -> io::Result<Self> {
        let ((saves, saved), (news, heard)) =
            (mpsc::sync_channel(MOST_SAVES), mpsc::sync_channel(1));
        Builder::new().spawn(move || {
            while let Some(files) = until_a_pause(&saved) {
                keep_saves(files);
            }
        })?;
        Builder::new().spawn(move || heard.iter().for_each(|()| follow()))?;
        Ok(Self { prepare, preparing: HashMap::new(), saves, news })
    }

    pub fn prepare(&mut self, root: &Path) {
        let (prepare, own) = (self.prepare, root.to_owned());
        let thread = Builder::new().spawn(move || {
            prepare(&own);
            give_memory_back();
        });
        self.preparing.extend(thread.ok().map(|thread| (root.into(), thread)));
    }

    pub fn is_preparing(&mut self, root: &Path) -> bool {
        self.preparing.retain(|_, thread| !thread.is_finished());
        self.preparing.contains_key(root)
    }

    pub fn keep_save(&self, file: PathBuf) {
        self.saves.try_send(file).ok();
    }

    pub fn follow(&self) {
        self.news.try_send(()).ok();
    }
}

fn until_a_pause(saved: &Receiver<PathBuf>) -> Option<Vec<PathBuf>> {
    let (mut files, start) = (BTreeSet::from([saved.recv().ok()?]), Instant::now());
    while start.elapsed() < MOST_DELAY
        && let Ok(file) = saved.recv_timeout(PAUSE)
    {
        files.extend((files.len() < MOST_SAVES).then_some(file));
    }
    Some(Vec::from_iter(files))
}

#[allow(
    unsafe_code,
    reason = "glibc keeps freed memory unless it is asked through its C interface"
)]
fn give_memory_back() {
    // SAFETY: it takes no pointer, and locks what it works on.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0)
    };
}
