//! Reads one candidate, and copies its content.

use std::io::{Read, Seek};
use std::path::Path;
use std::time::SystemTime;
use std::{fs, io};

use rustix::fs::FileType;

use super::{Budget, Candidate, Limit, database, open_regular, traits_at, why_closed};
use crate::base::config::Config;
use crate::journal::{Blob, Packed, Packer};
use crate::model::{Content, Database, File, Hash, Known, Stamp, State, Traits, Why};

/// How often a file that changes while it is read gets another try.
const ATTEMPTS: usize = 3;

/// Fills in the state that goes with the candidate's stamp.
pub(super) fn read(
    candidate: &mut Candidate,
    packer: &mut Packer,
    config: &Config,
    budget: &Budget,
) -> Option<Blob> {
    let (moment, stamp, path) =
        (SystemTime::now(), candidate.new.as_ref()?.stamp, &*candidate.path);
    let is_settled = stamp.is_settled_at(moment);
    let mut new = Known { stamp, is_settled, worth: candidate.worth, ..Known::default() };

    let mut blob = None;
    match stamp.kind() {
        FileType::Directory => {
            new.state = State::Dir { mode: stamp.permissions(), traits: traits_at(path) };
        }
        FileType::Symlink => {
            let link = |target| State::Link(target, traits_at(path));
            new.state = fs::read_link(path).map_or(State::Special, link);
        }
        FileType::RegularFile => {
            let copied = match candidate.refusal(&stamp, config) {
                Some(why) => Err(why),
                None if !budget.take(stamp.size) => Err(Why::OverBudget),
                None => copy(candidate, &mut new, packer, config, budget),
            };
            match copied {
                Ok(copy) => blob = copy,
                Err(why) => watch(candidate, &mut new, why),
            }
        }
        _ => new.state = State::Special,
    }
    candidate.new = Some(new);
    blob
}

/// For a file that is not read.
fn watch(Candidate { path, old, .. }: &Candidate, new: &mut Known, why: Why) {
    let stamp = new.stamp;
    if database::may_be_database(&stamp) && database::is_database(path) {
        new.database =
            Some(Box::new(Database { log: database::log_print(path), ..Database::default() }));
    }
    let traits = if why == Why::Excluded { Traits::UNKNOWN } else { traits_at(path) };

    // A copy that was made earlier still holds if the file has only got a new mode, link or trait.
    let is_same = |old: &&Known| {
        let is_explained = old.stamp == stamp
            || (old.stamp.mode, old.stamp.links) != (stamp.mode, stamp.links)
            || *old.state.traits() != traits;
        old.print() == new.print() && is_explained
    };
    match old.as_ref().filter(is_same).map(|old| (old, &old.state)) {
        Some((old, State::File(File { content: content @ Content::Kept(_), size, .. }))) => {
            new.state = sized(stamp.file(*content, traits), *size);
            (new.is_precaution, new.database) = (old.is_precaution, old.database.clone());
        }
        _ => {
            new.state = stamp.file(Content::Watched(new.print(), why), traits);
            new.is_settled = true;
        }
    }
}

/// A database's content is more than its main file.
fn sized(mut state: State, size: u64) -> State {
    if let State::File(file) = &mut state {
        file.size = size;
    }
    state
}

fn copy(
    candidate: &Candidate,
    new: &mut Known,
    packer: &mut Packer,
    config: &Config,
    budget: &Budget,
) -> Result<Option<Blob>, Why> {
    for _ in 0..ATTEMPTS {
        let (path, moment) = (&*candidate.path, SystemTime::now());
        let (file, stamp) = open_regular(path).map_err(|_| why_closed(path))?;
        new.stamp = stamp;
        candidate.limit.refuses(stamp.size, config).map_or(Ok(()), Err)?;

        let mut reading =
            Reading { path, file, stamp, moment, old: candidate.old.as_ref(), packer, budget };
        let is_database =
            database::may_be_database(&stamp) && database::counters_in(&reading.file).is_some();
        let copied = if is_database { reading.database() } else { reading.plain() };
        let Copy { packed, is_settled, database } = match copied {
            Ok(copy) => copy,
            Err(error) => match error.kind() {
                io::ErrorKind::Interrupted => continue,
                io::ErrorKind::TimedOut
                | io::ErrorKind::StorageFull
                | io::ErrorKind::QuotaExceeded
                | io::ErrorKind::FileTooLarge => return Err(Why::OverBudget),
                _ => return Err(Why::Unreadable),
            },
        };

        new.state = sized(stamp.file(Content::Kept(packed.hash), traits_at(path)), packed.size);
        (new.is_settled, new.database) = (is_settled, database.map(Box::new));
        new.is_precaution = candidate.limit <= Limit::Scanned;
        return Ok(packed.blob);
    }
    Err(Why::Changing)
}

/// One try at an open file. It fails as interrupted if the file changes meanwhile.
struct Reading<'r, 'p> {
    path: &'r Path,
    file: fs::File,
    stamp: Stamp,
    moment: SystemTime,
    old: Option<&'r Known>,
    packer: &'r mut Packer<'p>,
    budget: &'r Budget,
}

struct Copy {
    packed: Packed,
    is_settled: bool,
    database: Option<Database>,
}

impl Reading<'_, '_> {
    fn pack(&mut self, path: &Path, mut file: &fs::File, size: u64) -> io::Result<Packed> {
        let had = self.old.and_then(|old| old.state.hash());
        file.rewind()?;
        self.packer.pack_file(path, file, size, had, &|| self.budget.has_time())
    }

    fn is_settled(&self) -> bool {
        Stamp::of_file(&self.file).is_ok_and(|now| now == self.stamp)
            && self.stamp.is_settled_at(self.moment)
    }

    fn plain(&mut self) -> io::Result<Copy> {
        let had = self.old.and_then(|old| old.state.hash());
        if database::may_be_database(&self.stamp) {
            self.file.rewind()?;
        }
        let (size, goes_on) = (self.stamp.size, || self.budget.has_time());
        let packed = self.packer.pack_file(self.path, &self.file, size, had, &goes_on)?;

        let is_settled = self.is_settled() && packed.size == size;
        if is_settled || reads_as(&self.file, size, packed.hash) {
            Ok(Copy { packed, is_settled, database: None })
        } else {
            Err(io::ErrorKind::Interrupted.into())
        }
    }

    /// Byte for byte if all is in its main file, and otherwise through SQLite.
    fn database(&mut self) -> io::Result<Copy> {
        let (log, is_split) = (database::log_of(self.path), database::is_split(self.path));
        let snapshot = if is_split { database::snapshot(self.path, self.packer)? } else { None };
        let file = snapshot.as_ref().map_or(&self.file, |draft| draft.as_file()).try_clone()?;
        let print = log.map_or(0, |log| log.print());

        let mut copy = match (self.same_rows(&file, is_split)?, &snapshot) {
            (Some(copy), _) => copy,
            (None, Some(draft)) => {
                let packed = self.pack(draft.path(), &file, file.metadata()?.len())?;
                Copy { packed, is_settled: self.is_settled(), database: None }
            }
            (None, None) => self.plain()?,
        };
        if !is_split && database::is_split(self.path) {
            return Err(io::ErrorKind::Interrupted.into());
        }

        (&file).rewind()?;
        let counters = database::counters_in(&file).unwrap_or_default();
        copy.database.get_or_insert(Database { log: 0, counters, is_recounted: is_split }).log =
            print;
        copy.is_settled &= log.map_or(!is_split, |log| log.is_settled_at(self.moment));
        Ok(copy)
    }

    /// The last copy, if the rows are as they were. Moving them from the log changes nothing.
    fn same_rows(&self, file: &fs::File, is_split: bool) -> io::Result<Option<Copy>> {
        let Some(Known { state, database: Some(old), .. }) = self.old else { return Ok(None) };
        let (Some(hash), Some(&File { size, .. })) = (state.hash(), state.file()) else {
            return Ok(None);
        };

        let is_same =
            (is_split || old.is_recounted) && database::has_rows_of(file, &hash, &old.counters)?;
        Ok(is_same.then(|| Copy {
            packed: Packed { hash, size, blob: None },
            is_settled: self.is_settled(),
            database: Some(Database { is_recounted: true, ..**old }),
        }))
    }
}

/// Two reads that agree show that the file really held this once, as one that only grows does.
fn reads_as(mut file: &fs::File, size: u64, hash: Hash) -> bool {
    let mut hasher = blake3::Hasher::new();
    file.rewind().is_ok()
        && hasher.update_reader(file.take(size)).is_ok_and(|it| it.finalize() == hash)
}
