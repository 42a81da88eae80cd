//! Lists a tree with the stamp of each entry, on several threads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Instant;
use std::{fs, io, thread};

use super::{Ignores, git};
use crate::config::Config;
use crate::state::Stamp;

/// Folders that a package manager or a tool can make again.
const DEPENDENCIES: &[&str] = &["node_modules", "bower_components", "__pycache__", ".venv", ".tox"];
/// Files that mark a folder as such.
const DEPENDENCY_MARKS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG"];

const MAX_ENTRIES: usize = 500_000;
/// A small tree is done before threads would have started.
const DIRECTORIES_BEFORE_THREADS: usize = 8;
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Skips `.git`, ignored directories and dependency folders.
    Scan,
    /// Skips `.git`.
    Tree,
    WholeTree,
}

/// Why a directory was not entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Skip {
    ByRule,
    /// The store, or what the kernel shows as files.
    Foreign,
    Excluded,
    Unreadable,
    OverBudget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Listing {
    NotTried,
    Skipped(Skip),
    Listed,
}

pub(crate) struct Seen {
    pub path: Box<Path>,
    pub stamp: Stamp,
    pub listing: Listing,
    /// Those of its directory. They are matched only for the few files that have changed.
    pub ignores: Ignores,
}

pub(crate) struct Walk<'w> {
    pub style: Style,
    pub config: &'w Config,
    pub store: &'w Path,
    pub deadline: Instant,
}

struct Job {
    directory: Seen,
    /// The rules do not get to skip it.
    is_forced: bool,
    is_top: bool,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<Job>,
    running: usize,
    seen: Vec<Seen>,
    repositories: Vec<PathBuf>,
}

impl Walk<'_> {
    /// All at and below `root`, in the order of the paths' bytes. A directory that the rules skip is
    /// entered all the same if git tracks a file in it, or if `insists` says so.
    pub fn run(&self, root: Seen, mut insists: impl FnMut(&Path) -> bool) -> Vec<Seen> {
        let first = Job { directory: root, is_forced: true, is_top: self.style == Style::Scan };
        let mut queue = Queue { waiting: vec![first], ..Queue::default() };
        let mut seen = Vec::new();
        while !queue.waiting.is_empty() {
            queue = self.drain(queue);
            let is_skipped = |it: &mut Seen| it.listing == Listing::Skipped(Skip::ByRule);
            let skipped: Vec<Seen> = queue.seen.extract_if(.., is_skipped).collect();
            let tracked = self.tracked_among(&skipped, &queue.repositories);
            for directory in skipped {
                match tracked.contains(&*directory.path) || insists(&directory.path) {
                    true => queue.waiting.push(Job { directory, is_forced: true, is_top: false }),
                    false => seen.push(directory),
                }
            }
        }
        queue.seen.append(&mut seen);
        queue.seen.sort_unstable_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
        queue.seen
    }

    fn tracked_among(&self, skipped: &[Seen], repositories: &[PathBuf]) -> HashSet<PathBuf> {
        let mut tracked = HashSet::new();
        for top in repositories.iter().filter(|_| self.style == Style::Scan) {
            let inside = skipped.iter().filter_map(|it| it.path.strip_prefix(top).ok());
            let inside: HashSet<&OsStr> =
                inside.filter(|it| !it.ends_with(".git")).map(Path::as_os_str).collect();
            if !inside.is_empty() {
                git::each_tracked_directory(top, |directory| {
                    let found = directory.ancestors().filter(|it| inside.contains(it.as_os_str()));
                    tracked.extend(found.map(|it| top.join(it)));
                });
            }
        }
        tracked
    }

    fn drain(&self, queue: Queue) -> Queue {
        let shared = (Mutex::new(queue), Condvar::new());
        if self.work(&shared, DIRECTORIES_BEFORE_THREADS) {
            let threads = thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
            thread::scope(|scope| {
                for _ in 1..threads {
                    thread::Builder::new()
                        .spawn_scoped(scope, || self.work(&shared, usize::MAX))
                        .ok();
                }
                self.work(&shared, usize::MAX);
            });
        }
        shared.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does at most `most` jobs, and says whether any are left.
    fn work(&self, (queue, changed): &(Mutex<Queue>, Condvar), most: usize) -> bool {
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let mut guard = lock();
        for _ in 0..most {
            let is_idle = |queue: &mut Queue| queue.waiting.is_empty() && queue.running > 0;
            guard = changed.wait_while(guard, is_idle).unwrap_or_else(PoisonError::into_inner);
            let Some(mut job) = guard.waiting.pop() else { break };
            let room = MAX_ENTRIES.saturating_sub(guard.seen.len());
            guard.running += 1;
            drop(guard);
            let mut found = Queue::default();
            job.directory.listing = self
                .enter(&job, room, &mut found)
                .map_or_else(Listing::Skipped, |()| Listing::Listed);
            guard = lock();
            guard.running -= 1;
            guard.seen.push(job.directory);
            guard.seen.append(&mut found.seen);
            guard.repositories.append(&mut found.repositories);
            guard.waiting.append(&mut found.waiting);
            changed.notify_all();
        }
        !guard.waiting.is_empty()
    }

    fn enter(&self, job: &Job, room: usize, found: &mut Queue) -> Result<(), Skip> {
        let path = &*job.directory.path;
        if path == self.store || ["/proc", "/sys", "/dev"].iter().any(|it| path == Path::new(it)) {
            return Err(Skip::Foreign);
        } else if self.config.excludes(path, true) {
            return Err(Skip::Excluded);
        }
        let is_named = |names: &[&str], path: &Path| {
            names.iter().any(|it| path.file_name() == Some(it.as_ref()))
        };
        let may_skip = !job.is_forced && self.style == Style::Scan;
        let mut ignores = if is_named(DEPENDENCIES, path) {
            Ignores::Everything
        } else {
            job.directory.ignores.below(path)
        };
        let is_ignored = matches!(ignores, Ignores::Everything);
        if !job.is_forced && self.style != Style::WholeTree && is_named(&[".git"], path)
            || may_skip && is_ignored && !path.join(".git").exists()
        {
            return Err(Skip::ByRule);
        } else if Instant::now() > self.deadline {
            return Err(Skip::OverBudget);
        }
        let entries = list(path, room)?;
        let holds = |names: &[&str]| entries.iter().any(|(path, _)| is_named(names, path));
        let is_repository = holds(&[".git"]);
        if is_repository || job.is_top {
            ignores = Ignores::of_project(path);
            found.repositories.extend(is_repository.then(|| path.to_owned()));
        } else if holds(DEPENDENCY_MARKS) {
            if may_skip {
                return Err(Skip::ByRule);
            }
            ignores = Ignores::Everything;
        }
        if holds(&[".gitignore"]) {
            ignores = ignores.with_file(path, path.join(".gitignore"));
        }
        for (path, stamp) in entries {
            let seen = Seen { path, stamp, listing: Listing::NotTried, ignores: ignores.clone() };
            match stamp.is_dir() {
                true => {
                    found.waiting.push(Job { directory: seen, is_forced: false, is_top: false })
                }
                false => found.seen.push(seen),
            }
        }
        Ok(())
    }
}

/// All entries of a directory, or none: a part would make the rest look deleted.
fn list(directory: &Path, room: usize) -> Result<Vec<(Box<Path>, Stamp)>, Skip> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(directory).map_err(|_| Skip::Unreadable)? {
        let entry = entry.map_err(|_| Skip::Unreadable)?;
        match entry.metadata() {
            _ if entries.len() >= room => return Err(Skip::OverBudget),
            Ok(metadata) => entries.push((entry.path().into_boxed_path(), Stamp::of(&metadata))),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(_) => return Err(Skip::Unreadable),
        }
    }
    Ok(entries)
}
