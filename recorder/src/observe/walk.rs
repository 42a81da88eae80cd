//! Lists a tree with the stamp of each entry, on several threads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use super::tree::{Directory, Entries};
use super::{Ignores, Skip, Tree, git};
use crate::base::config::Config;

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

pub(crate) struct Walk<'w> {
    pub style: Style,
    pub config: &'w Config,
    pub store: &'w Path,
    pub deadline: Instant,
}

struct Job {
    directory: PathBuf,
    /// Those of the directory above.
    ignores: Ignores,
    /// The rules do not get to skip it.
    is_forced: bool,
    is_top: bool,
}

#[derive(Default)]
struct Queue {
    waiting: Vec<Job>,
    running: usize,
    idle: usize,
    tree: Tree,
    entries: usize,
    skipped_by_rule: Vec<Job>,
    repositories: Vec<PathBuf>,
}

impl Walk<'_> {
    /// All below the directory `root`, above which `ignores` hold. A directory that the rules skip is
    /// entered all the same if git tracks a file in it, or if `insists` says so. This thread runs
    /// `meanwhile` once, while others walk.
    pub fn run(
        &self,
        root: &Path,
        ignores: Ignores,
        mut insists: impl FnMut(&Path) -> bool,
        meanwhile: impl FnOnce(),
    ) -> Tree {
        let is_top = self.style == Style::Scan;
        let first = Job { directory: root.into(), ignores, is_forced: true, is_top };
        let mut queue = self.drain(Queue { waiting: vec![first], ..Queue::default() }, meanwhile);
        while !queue.skipped_by_rule.is_empty() {
            let skipped = std::mem::take(&mut queue.skipped_by_rule);
            let tracked = self.tracked_among(&skipped, &queue.repositories);
            for job in skipped {
                match tracked.contains(&job.directory) || insists(&job.directory) {
                    true => queue.waiting.push(Job { is_forced: true, ..job }),
                    false => queue.tree.add(job.directory, Err(Skip::ByRule)),
                }
            }
            queue = self.drain(queue, || ());
        }
        queue.tree
    }

    fn tracked_among(&self, skipped: &[Job], repositories: &[PathBuf]) -> HashSet<PathBuf> {
        let mut tracked = HashSet::new();
        for top in repositories.iter().filter(|_| self.style == Style::Scan) {
            let inside = skipped.iter().filter_map(|it| it.directory.strip_prefix(top).ok());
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

    fn drain(&self, queue: Queue, meanwhile: impl FnOnce()) -> Queue {
        let shared = (Mutex::new(queue), Condvar::new());
        let threads = match self.work(&shared, DIRECTORIES_BEFORE_THREADS) {
            true => thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS),
            false => 1,
        };
        thread::scope(|scope| {
            for _ in 1..threads {
                thread::Builder::new().spawn_scoped(scope, || self.work(&shared, usize::MAX)).ok();
            }
            meanwhile();
            self.work(&shared, usize::MAX);
        });
        shared.0.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// Does at most `most` jobs, and says whether any are left.
    fn work(&self, (queue, changed): &(Mutex<Queue>, Condvar), most: usize) -> bool {
        let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
        let (mut guard, mut below) = (lock(), Vec::new());
        for _ in 0..most {
            let is_idle = |queue: &mut Queue| queue.waiting.is_empty() && queue.running > 0;
            guard.idle += 1;
            guard = changed.wait_while(guard, is_idle).unwrap_or_else(PoisonError::into_inner);
            guard.idle -= 1;
            let Some(job) = guard.waiting.pop() else { break };
            let room = MAX_ENTRIES.saturating_sub(guard.entries);
            guard.running += 1;
            drop(guard);
            let entered = self.enter(&job, room, &mut below);
            guard = lock();
            guard.running -= 1;
            guard.waiting.append(&mut below);
            if let Ok(Directory { entries, .. }) = &entered {
                guard.entries += entries.len();
                guard.repositories.extend(entries.has(".git").then(|| job.directory.clone()));
            }
            match entered {
                Err(Skip::ByRule) => guard.skipped_by_rule.push(job),
                _ => guard.tree.add(job.directory, entered),
            }
            // Even with nobody to wake, this is a system call.
            if guard.idle > 0 {
                changed.notify_all();
            }
        }
        !guard.waiting.is_empty()
    }

    fn enter(&self, job: &Job, room: usize, below: &mut Vec<Job>) -> Result<Directory, Skip> {
        let path = &*job.directory;
        let is = |other: &OsStr| path.as_os_str() == other;
        if is(self.store.as_ref()) || ["/proc", "/sys", "/dev"].iter().any(|it| is(it.as_ref())) {
            return Err(Skip::Foreign);
        } else if self.config.excludes(path, true) {
            return Err(Skip::Excluded);
        }
        let name = path.file_name().unwrap_or_default();
        let may_skip = !job.is_forced && self.style == Style::Scan;
        let mut ignores = match DEPENDENCIES.iter().any(|&it| name == it) {
            true => Ignores::Everything,
            false => job.ignores.below(path),
        };
        let is_ignored = matches!(ignores, Ignores::Everything);
        if !job.is_forced && self.style != Style::WholeTree && name == ".git"
            || may_skip && is_ignored && !path.join(".git").exists()
        {
            return Err(Skip::ByRule);
        } else if Instant::now() > self.deadline {
            return Err(Skip::OverBudget);
        }
        let entries = Entries::read(path, room)?;
        if job.is_top || entries.has(".git") {
            ignores = Ignores::of_project(path);
        } else if DEPENDENCY_MARKS.iter().any(|mark| entries.has(mark)) {
            if may_skip {
                return Err(Skip::ByRule);
            }
            ignores = Ignores::Everything;
        }
        if entries.has(".gitignore") {
            ignores = ignores.with_file(path, path.join(".gitignore"));
        }
        below.extend(entries.directories().map(|name| Job {
            directory: path.join(name),
            ignores: ignores.clone(),
            is_forced: false,
            is_top: false,
        }));
        Ok(Directory { entries, ignores })
    }
}
