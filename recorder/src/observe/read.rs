//! Reads the candidates and copies their contents, within a step's budget.

use std::io::{Read, Seek};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::time::{Duration, Instant, SystemTime};
use std::{fs, io, thread};

use rustix::fs::FileType;

use super::{Candidate, Observer, open_regular, why_closed};
use crate::base::config::Config;
use crate::base::error::{Error, Result};
use crate::journal::{Blob, Packer};
use crate::model::{Content, Hash, Known, Stamp, State, Why};

/// Fewer files than this are read before threads would have started.
const FILES_FOR_THREADS: usize = 16;
const MAX_THREADS: usize = 4;
/// Contents are handed to the store whenever this much has gathered.
const BATCH_BYTES: usize = 12 << 20;
/// A thread hands over this much at a time, and so many of these may wait. It goes on reading while
/// the store takes a batch.
const PARCEL_BYTES: usize = 128 << 10;
const WAITING_PARCELS: usize = 24;
/// How often a file that changes while it is read gets another try.
const ATTEMPTS: usize = 3;

/// How large a file may be and still be copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Limit {
    Ignored,
    Scanned,
    Named,
    Excluded,
}

impl Limit {
    pub fn refuses(self, size: u64, config: &Config) -> Option<Why> {
        let most = match self {
            Self::Ignored => config.max_ignored_file_size.min(config.max_scanned_file_size),
            Self::Scanned => config.max_scanned_file_size,
            Self::Named => config.max_named_file_size,
            Self::Excluded => return Some(Why::Excluded),
        };
        (size > most).then_some(Why::TooLarge)
    }
}

pub(crate) struct Budget {
    start: Instant,
    time: Duration,
    bytes_left: AtomicU64,
}

impl Budget {
    /// For when an agent is waiting.
    pub fn of_a_step(config: &Config) -> Self {
        Self::new(config.max_step_seconds, config.max_step_size.min(config.max_store_size))
    }

    pub fn endless() -> Self {
        Self::new(u32::MAX.into(), u64::MAX)
    }

    fn new(seconds: u64, bytes: u64) -> Self {
        Self { start: Instant::now(), time: Duration::from_secs(seconds), bytes_left: bytes.into() }
    }

    /// A walk may take half of the time, so that some of what it finds gets copied.
    pub fn walking_deadline(&self) -> Instant {
        self.start + self.time / 2
    }

    fn has_time(&self) -> bool {
        self.start.elapsed() < self.time
    }

    fn take(&self, size: u64) -> bool {
        let take = |left: u64| left.checked_sub(size);
        self.has_time()
            && self.bytes_left.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).is_ok()
    }
}

impl Observer<'_> {
    pub fn read(&self, candidate: &mut Candidate, packer: &mut Packer) -> Option<Blob> {
        read(candidate, packer, self.config, &self.budget)
    }

    /// Gives the contents that are not in the store yet.
    pub fn read_all(&self, candidates: &mut [Candidate]) -> Result<Vec<Blob>> {
        let Self { store, config, progress, budget } = self;
        let mut order: Vec<&mut Candidate> =
            candidates.iter_mut().filter(|it| it.new.is_some()).collect();
        // Sizes count by their order of magnitude, so that neighbours are still read together.
        order.sort_by_key(|it| {
            (it.is_ignored, it.new.as_ref().map(|new| (new.stamp.size >> 16).checked_ilog2()))
        });
        let total = order.len();
        let (mut batch, mut memory, mut done) = (Vec::new(), 0, 0);
        let mut gather = |parcel: Vec<Option<Blob>>| {
            done += parcel.len();
            progress("Copying", done, total);
            for blob in parcel.into_iter().flatten() {
                memory += blob.memory();
                batch.push(blob);
            }
            if memory > BATCH_BYTES {
                memory = 0;
                store.prepare_for_bulk()?;
                store.add_blobs(batch.drain(..))?;
            }
            Ok::<_, Error>(())
        };
        let (directory, waiting) = (&store.directory, Mutex::new(order.into_iter()));
        let parcels = || {
            let (mut packer, waiting) = (Packer::new(directory), &waiting);
            let next = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
            std::iter::from_fn(move || {
                let (mut parcel, mut size) = (Vec::new(), 0);
                while let Some(candidate) = (size < PARCEL_BYTES).then(next).flatten() {
                    size += candidate.new.as_ref().map_or(0, |new| new.stamp.size as usize) + 256;
                    parcel.push(read(candidate, &mut packer, config, budget));
                }
                Some(parcel).filter(|it| !it.is_empty())
            })
        };
        if total < FILES_FOR_THREADS {
            parcels().try_for_each(&mut gather)?;
            return Ok(batch);
        }
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(WAITING_PARCELS);
            for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
                let sender = sender.clone();
                let work = move || parcels().try_for_each(|it| sender.send(it).ok());
                thread::Builder::new().spawn_scoped(scope, work)?;
            }
            drop(sender);
            receiver.into_iter().try_for_each(&mut gather)
        })?;
        Ok(batch)
    }
}

/// Fills in the state that goes with the candidate's stamp.
fn read(
    candidate: &mut Candidate,
    packer: &mut Packer,
    config: &Config,
    budget: &Budget,
) -> Option<Blob> {
    let (moment, mut stamp) = (SystemTime::now(), candidate.new.as_ref()?.stamp);
    let (mut blob, mut is_steady) = (None, true);
    let state = match stamp.kind() {
        FileType::Directory => State::Dir { mode: stamp.permissions() },
        FileType::Symlink => fs::read_link(&candidate.path).map_or(State::Special, State::Link),
        FileType::RegularFile => {
            let old = candidate.old.as_ref();
            let copied = match candidate.limit.refuses(stamp.size, config) {
                Some(why) => Err(why),
                None if !budget.take(stamp.size) => Err(Why::OverBudget),
                None => copy(candidate, &mut stamp, packer, config, budget),
            };
            let content = match copied {
                Ok(copy) => {
                    (blob, is_steady) = (copy.blob, copy.is_steady);
                    copy.content
                }
                Err(why) => unread_content(old, &stamp, why),
            };
            stamp.file(content)
        }
        _ => State::Special,
    };
    let is_settled =
        is_steady && (stamp.is_dir() || state.uncopied().is_some() || stamp.is_settled_at(moment));
    candidate.new = Some(Known { state, stamp, is_settled, is_listed: false });
    blob
}

/// A copy that was made earlier still holds if the file has only got a new mode or link.
fn unread_content(old: Option<&Known>, stamp: &Stamp, why: Why) -> Content {
    let is_same = |old: &&Known| {
        let is_explained =
            old.stamp == *stamp || (old.stamp.mode, old.stamp.links) != (stamp.mode, stamp.links);
        old.stamp.print() == stamp.print() && is_explained
    };
    old.filter(is_same)
        .and_then(|old| old.state.hash())
        .map_or(Content::Watched(stamp.print(), why), Content::Kept)
}

struct Copy {
    content: Content,
    blob: Option<Blob>,
    /// The file did not change while it was read.
    is_steady: bool,
}

fn copy(
    candidate: &Candidate,
    stamp: &mut Stamp,
    packer: &mut Packer,
    config: &Config,
    budget: &Budget,
) -> std::result::Result<Copy, Why> {
    let had = candidate.old.as_ref().and_then(|old| old.state.hash());
    for _ in 0..ATTEMPTS {
        let (path, moment) = (&candidate.path, SystemTime::now());
        let (mut file, opened) = open_regular(path).map_err(|_| why_closed(path))?;
        *stamp = opened;
        candidate.limit.refuses(stamp.size, config).map_or(Ok(()), Err)?;
        let packed =
            packer.pack_file(&candidate.path, &mut file, stamp.size, had, &|| budget.has_time());
        let packed = packed.map_err(|error| match error.kind() {
            io::ErrorKind::TimedOut
            | io::ErrorKind::StorageFull
            | io::ErrorKind::QuotaExceeded
            | io::ErrorKind::FileTooLarge => Why::OverBudget,
            _ => Why::Unreadable,
        })?;
        let is_steady =
            Stamp::of_file(&file).is_ok_and(|now| now == opened) && packed.size == opened.size;
        if is_steady && opened.is_settled_at(moment) || reads_as(file, opened.size, packed.hash) {
            stamp.size = packed.size;
            return Ok(Copy { content: Content::Kept(packed.hash), blob: packed.blob, is_steady });
        }
    }
    Err(Why::Changing)
}

/// Two reads that agree show that the file really held this once, as one that only grows does.
fn reads_as(mut file: fs::File, size: u64, hash: Hash) -> bool {
    let mut hasher = blake3::Hasher::new();
    file.rewind().is_ok()
        && hasher.update_reader(file.take(size)).is_ok_and(|it| it.finalize() == hash)
}
