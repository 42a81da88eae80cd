//! An SQLite database is one thing with the files beside it, and is known by its main file's path.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tempfile::NamedTempFile;

use super::usage::{Use, is_in_use};
use super::{cloud, open_regular};
use crate::journal::Packer;
use crate::model::{Counters, Hash, Stamp, State, bytes};

const LOG: &str = "-wal";
const INDEX: &str = "-shm";
const JOURNAL: &str = "-journal";
const ENDINGS: [&str; 3] = [LOG, INDEX, JOURNAL];

const HEADER_BYTES: usize = 100;
/// The kind of journal, the count of changes, that of the schema's, and who wrote last.
const COUNTERS: [Range<usize>; 4] = [18..20, 24..28, 40..44, 92..100];

fn beside(main: &Path, ending: &str) -> PathBuf {
    OsStr::from_bytes(&[bytes(main), ending.as_bytes()].concat()).into()
}

pub(crate) fn companions(main: &Path) -> [PathBuf; 3] {
    ENDINGS.map(|ending| beside(main, ending))
}

/// By its name alone.
pub(crate) fn main_file_for(companion: &Path) -> Option<&Path> {
    let main =
        ENDINGS.iter().find_map(|ending| bytes(companion).strip_suffix(ending.as_bytes()))?;
    Some(Path::new(OsStr::from_bytes(main)))
}

/// `None` unless this is the start of a database.
pub(crate) fn counters_in(mut content: impl Read) -> Option<Counters> {
    let mut header = [0; HEADER_BYTES];
    content.read_exact(&mut header).ok().filter(|()| header.starts_with(b"SQLite format 3\0"))?;
    COUNTERS.map(|range| &header[range]).concat().try_into().ok()
}

/// Its size alone shows that of nearly any other file.
pub(crate) fn may_be_database(stamp: &Stamp) -> bool {
    stamp.is_file() && stamp.size > 0 && stamp.size.is_multiple_of(512)
}

pub(crate) fn is_database(path: &Path) -> bool {
    !cloud::is_placeholder_at(path)
        && open_regular(path).is_ok_and(|(file, _)| counters_in(file).is_some())
}

/// The same for a recorded file.
pub(crate) fn has_pages(state: &State) -> bool {
    state.file().is_some_and(|file| file.size > 0 && file.size.is_multiple_of(512))
}

/// As far as the system tells.
pub(crate) fn is_open_database(path: &Path) -> bool {
    is_database(path)
        && open_regular(path).is_ok_and(|(file, _)| is_in_use(&file, Use::Any) == Some(true))
}

pub(crate) fn has_index(main: &Path) -> bool {
    beside(main, INDEX).exists()
}

/// `None` if its write-ahead log is missing or empty.
pub(crate) fn log_of(main: &Path) -> Option<Stamp> {
    Some(Stamp::of(&rustix::fs::lstat(beside(main, LOG)).ok()?)).filter(|log| log.size > 0)
}

pub(crate) fn log_print(main: &Path) -> u64 {
    log_of(main).map_or(0, |log| log.print())
}

/// Whether the main file lacks some of the rows, or has some that were never committed.
pub(crate) fn is_split(main: &Path) -> bool {
    let is_hot = |(journal, _): (File, Stamp)| {
        let mut start = [0];
        journal.read_exact_at(&mut start, 0).is_ok() && start != [0]
    };
    log_of(main).is_some() || open_regular(&beside(main, JOURNAL)).is_ok_and(is_hot)
}

/// Whether `file` is the content `hash` but for its counters. Those of the content are given.
pub(crate) fn has_rows_of(mut file: &File, hash: &Hash, counters: &Counters) -> io::Result<bool> {
    let mut header = [0; HEADER_BYTES];
    file.rewind()?;
    file.read_exact(&mut header)?;
    for (place, byte) in COUNTERS.into_iter().flatten().zip(counters) {
        header[place] = *byte;
    }
    Ok(blake3::Hasher::new().update(&header).update_reader(file)?.finalize() == *hash)
}

pub(crate) fn connect(
    path: &Path,
    flags: OpenFlags,
    patience: Duration,
) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(path, flags | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    connection.busy_timeout(patience)?;
    connection.execute_batch("PRAGMA fullfsync = ON")?;
    Ok(connection)
}

/// All of it in one transaction.
pub(crate) fn copy_rows(from: &Connection, to: &mut Connection) -> rusqlite::Result<()> {
    match Backup::new(from, to)?.step(-1)? {
        StepResult::Done => Ok(()),
        _ => Err(rusqlite::Error::SqliteFailure(
            rusqlite::ffi::Error::new(rusqlite::ffi::SQLITE_BUSY),
            None,
        )),
    }
}

/// A split database as one file, with what has been committed. It changes none of the user's rows
/// and makes no file beside them. `None` if it is too damaged for SQLite.
pub(crate) fn snapshot(main: &Path, packer: &Packer) -> io::Result<Option<NamedTempFile>> {
    // Without the index nobody has it open, or somebody has it all to themselves.
    let is_shared = log_of(main).is_none() || has_index(main);
    if is_shared {
        let draft = packer.draft()?;
        if back_up(main, OpenFlags::SQLITE_OPEN_READ_ONLY, draft.path()).is_ok() {
            return Ok(Some(draft));
        }
    }

    let scratch = packer.draft()?;
    let taken = copy_with_companions(main, scratch.path()).and_then(|()| {
        let draft = packer.draft()?;
        match back_up(scratch.path(), OpenFlags::SQLITE_OPEN_READ_WRITE, draft.path()) {
            Ok(()) => Ok(Some(draft)),
            Err(error) if is_damage(&error) => Ok(None),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    companions(scratch.path()).iter().for_each(|path| _ = fs::remove_file(path));
    taken
}

pub(crate) fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt))
}

fn back_up(main: &Path, flags: OpenFlags, draft: &Path) -> rusqlite::Result<()> {
    let from = connect(main, flags, Duration::from_millis(500))?;
    let mut to = Connection::open(draft)?;
    to.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    copy_rows(&from, &mut to)
}

/// Fails as interrupted if one of them changes meanwhile.
fn copy_with_companions(main: &Path, to: &Path) -> io::Result<()> {
    let endings = ["", LOG, JOURNAL];
    let stamps =
        || endings.map(|ending| open_regular(&beside(main, ending)).ok().map(|(_, stamp)| stamp));

    let before = stamps();
    for ending in endings {
        if let Ok((mut file, _)) = open_regular(&beside(main, ending)) {
            io::copy(&mut file, &mut File::create(beside(to, ending))?)?;
        }
    }
    if stamps() == before { Ok(()) } else { Err(io::ErrorKind::Interrupted.into()) }
}
