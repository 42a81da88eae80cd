//! Lists a tree with the stamp of each entry, on several threads.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use super::focus::Focus;
use super::tree::{Directory, Entries};
use super::worth::is_rebuildable;
use super::{Ignores, Skip, Tree, cloud, git};
use crate::base::patterns::Matcher;
use crate::journal::Flag;

const MAX_ENTRIES: usize = 500_000;
/// A scan goes on for longer while it finds source.
const MAX_SOURCE_ENTRIES: usize = 2_000_000;
/// A small tree is done before threads would have started.
const DIRECTORIES_BEFORE_THREADS: usize = 8;
const MAX_THREADS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Style {
    /// Skips `.git`, and the folders that a tool makes again.
    Scan,
    /// Skips `.git`.
    Tree,
    WholeTree,
}

pub(super) struct Walk<'w> {
    pub style: Style,
    pub excluded: &'w Matcher,
    pub rebuildable: &'w Matcher,
    pub store: &'w Path,
    /// Folders that are only in the cloud are entered.
    pub may_download: bool,
    pub deadline: Instant,
    pub focus: Option<&'w Focus>,
}

#[derive(Default)]
struct Job {
    directory: PathBuf,
    /// Those of the directory above.
    ignores: Ignores,
    /// The rules do not get to skip it.
    is_forced: bool,
    is_top: bool,
    /// It lies in a folder that a tool makes again.
    is_rebuildable: bool,
    /// It is in a folder of ignored data whose turn has come.
    is_data: bool,
    is_placeholder: bool,
}

/// Why a directory is not entered now.
enum Stop {
    Skip(Skip),
    Data,
}

impl From<Skip> for Stop {
    fn from(skip: Skip) -> Self {
        Self::Skip(skip)
    }
}

#[derive(Default)]
struct Queue {
    waiting: Vec<Job>,
    running: usize,
    idle: usize,
    tree: Tree,
    entries: usize,
    skipped_by_rule: Vec<Job>,
    data: Vec<Job>,
    repositories: Vec<PathBuf>,
}

impl Walk<'_> {
    /// All below the directory `root`, above which `ignores` hold. A directory that the rules skip is
    /// entered all the same if git tracks a file in it, or if `insists` says so. This thread runs
    /// `meanwhile` once, while others walk.
    pub fn run(
        &self,
        root: &Path,
        (ignores, is_rebuildable): (Ignores, bool),
        mut insists: impl FnMut(&Path) -> bool,
        meanwhile: impl FnOnce(),
    ) -> Tree {
        let is_top = self.style == Style::Scan;
        let first = Job {
            directory: root.into(),
            ignores,
            is_forced: true,
            is_top,
            is_rebuildable,
            is_data: false,
            is_placeholder: cloud::is_placeholder_at(root),
        };
        let queue = self.drain(Queue { waiting: vec![first], ..Queue::default() }, meanwhile);
        let mut queue = self.enter_skipped(queue, &mut insists);

        queue.data.sort_unstable_by(|a, b| b.directory.cmp(&a.directory));
        while let Some(job) = queue.data.pop() {
            queue = self.enter_data(queue, job);
            queue = self.enter_skipped(queue, &mut insists);
        }
        (queue.tree.repositories, queue.tree.entries) = (queue.repositories, queue.entries);
        queue.tree
    }

    /// Settles the directories that the rules skip, once no data is left that could add to them.
    fn enter_skipped(&self, mut queue: Queue, mut insists: impl FnMut(&Path) -> bool) -> Queue {
        while !queue.skipped_by_rule.is_empty() && queue.data.is_empty() {
            let skipped = std::mem::take(&mut queue.skipped_by_rule);
            let tracked = self.tracked_among(&skipped, &queue.repositories);
            for job in skipped {
                if !tracked.contains(&job.directory) {
                    if !insists(&job.directory) {
                        queue.tree.add(job.directory, Err(Skip::ByRule));
                        continue;
                    }
                    queue.tree.insisted.push(job.directory.clone());
                }
                queue.waiting.push(Job { is_forced: true, ..job });
            }
            queue = self.drain(queue, || ());
        }
        queue
    }

    /// Ignored data comes after the source, and each folder whole or not at all. Of one that is too
    /// large, every scan would list another part.
    fn enter_data(&self, mut queue: Queue, job: Job) -> Queue {
        let (folder, flag) = (job.directory.clone(), Flag::too_many(self.store, &job.directory));
        if flag.is_set() || Instant::now() > self.deadline {
            queue
                .tree
                .add(folder, Err(if flag.is_set() { Skip::TooMany } else { Skip::OverBudget }));
            return queue;
        }

        let waiting = vec![Job { is_data: true, ..job }];
        let mut own =
            self.drain(Queue { waiting, entries: queue.entries, ..Queue::default() }, || ());
        if own.tree.is_cut_short() {
            flag.set().ok();
            queue.tree.add(folder, Err(Skip::TooMany));
        } else {
            queue.entries = own.entries;
            queue.tree.append(own.tree);
            queue.skipped_by_rule.append(&mut own.skipped_by_rule);
            queue.repositories.append(&mut own.repositories);
        }
        queue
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
            let is_source = self.style == Style::Scan && !job.is_data;
            let most = if is_source { MAX_SOURCE_ENTRIES } else { MAX_ENTRIES };
            let room = most.saturating_sub(guard.entries);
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
                Ok(directory) => guard.tree.add(job.directory, Ok(directory)),
                Err(Stop::Data) => guard.data.push(job),
                Err(Stop::Skip(Skip::ByRule)) => guard.skipped_by_rule.push(job),
                Err(Stop::Skip(skip)) => guard.tree.add(job.directory, Err(skip)),
            }
            // Even with nobody to wake, this is a system call.
            if guard.idle > 0 {
                changed.notify_all();
            }
        }
        !guard.waiting.is_empty()
    }

    fn enter(&self, job: &Job, room: usize, below: &mut Vec<Job>) -> Result<Directory, Stop> {
        let path = &*job.directory;
        let is = |other: &OsStr| path.as_os_str() == other;
        if is(self.store.as_ref()) || ["/proc", "/sys", "/dev"].iter().any(|it| is(it.as_ref())) {
            return Err(Skip::Foreign.into());
        } else if self.excluded.has(path, true) {
            return Err(Skip::Excluded.into());
        } else if !job.is_forced && self.style != Style::WholeTree && path.ends_with(".git") {
            return Err(Skip::ByRule.into());
        }

        let mut ignores = job.ignores.below(path);
        let is_ignored = matches!(ignores, Ignores::Everything);
        let is_made = |has: &dyn Fn(&str) -> bool| {
            job.is_rebuildable
                || !job.is_top && is_rebuildable(path, is_ignored, self.rebuildable, has)
        };
        let may_skip = !job.is_forced && self.style == Style::Scan;
        if job.is_placeholder && !self.may_download {
            // Even a look for one name in it would fetch its list.
            let is_skipped_anyway = may_skip && is_made(&|_| false);
            return Err(if is_skipped_anyway { Skip::ByRule } else { Skip::InCloud }.into());
        } else if may_skip && !job.is_data && is_ignored {
            // A project of its own is ignored so that it is not committed twice.
            if !path.join(".git").exists() {
                return Err(if is_made(&|name| path.join(name).exists()) {
                    Skip::ByRule.into()
                } else {
                    Stop::Data
                });
            }
        } else if may_skip && is_made(&|_| false) && !path.join(".git").exists() {
            return Err(Skip::ByRule.into());
        }
        if Instant::now() > self.deadline {
            return Err(Skip::OverBudget.into());
        }

        let entries = Entries::read(path, room, self.focus.and_then(|it| it.names_in(path)))?;
        let is_project = job.is_top || entries.has(".git");
        let is_rebuildable = if is_project {
            job.is_rebuildable && !may_skip
        } else {
            is_made(&|name| entries.has(name))
        };
        // Agents keep their work trees in ignored folders, and each is a workspace with its own history.
        let is_work_tree = is_project
            && matches!(job.ignores, Ignores::Everything)
            && git::is_linked_work_tree(path);
        if may_skip && (is_rebuildable || is_work_tree) {
            return Err(Skip::ByRule.into());
        }

        if is_project {
            ignores = Ignores::of_project(path);
        } else if is_rebuildable {
            ignores = Ignores::Everything;
        }
        if entries.may_have(".gitignore") {
            ignores = ignores.with_file_in(path);
        }
        below.extend(entries.directories().map(|(name, stamp)| Job {
            directory: path.join(name),
            ignores: ignores.clone(),
            is_rebuildable,
            is_data: job.is_data,
            is_placeholder: cloud::is_placeholder(stamp),
            ..Job::default()
        }));
        Ok(Directory { entries, ignores, is_rebuildable })
    }
}
