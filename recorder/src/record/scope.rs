//! What has to be watched for a call.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bashpaths::{Analysis, Context, Effect, Op};

use super::Action;
use super::threats::Destruction;
use crate::base::places::{is_scannable, physical, physical_entry, project_of};
use crate::decide::{Harm, Threat};
use crate::git::Repository;
use crate::model::{Gap, Place, Reach, Watch, has_name, repository_holding};
use crate::observe::{database, git};

/// What a call says of itself. It is worked out without the store.
#[derive(Debug, Default)]
pub(crate) struct Scope {
    named: Vec<Watch>,
    job: Option<Vec<Watch>>,
    /// Where it is known only to remove, rename or replace names.
    unlinked: Vec<Watch>,
    /// What it changes once, on its way to a program that may run for long.
    opening: Vec<PathBuf>,
    only_removes: bool,
    /// Repositories that git may make.
    made_by_git: Vec<PathBuf>,
    /// For each part that was not understood, where it runs.
    unknown: Vec<Option<PathBuf>>,
    /// What the host leaves unsaid.
    gaps: Vec<Gap>,
    destruction: Option<Destruction>,
    /// Some of what it may remove, and of which no copy is to be made.
    given_up: Vec<Place>,
}

impl Scope {
    pub fn of(action: &Action, cwd: &Path) -> Self {
        let mut scope = match action {
            Action::Command(text, shell) => {
                let analysis = bashpaths::analyze(text, &Context::new(cwd).with_shell(*shell));
                let destruction = Destruction::of(&analysis, text, cwd);
                Self { destruction, ..Self::from_analysis(&analysis) }
            }
            Action::Patch(text) => {
                Self::from_analysis(&bashpaths::analyze_patch(text, &Context::new(cwd)))
            }
            Action::Paths(paths) => Self {
                named: paths.iter().flat_map(|path| reached_by(&cwd.join(path))).collect(),
                ..Self::default()
            },
            Action::RemoveWorkTree(top, repository) => Self {
                named: vec![
                    Watch::new(top, Reach::WholeTree),
                    Watch::new(repository, Reach::Repository),
                ],
                ..Self::default()
            },
            Action::Unknown => Self { unknown: vec![Some(physical(cwd))], ..Self::default() },
        };

        let mains = scope.named.iter().filter_map(|watch| database::main_file_for(&watch.path));
        let databases = mains.filter(|main| database::is_database(main));
        scope.named.extend(Vec::from_iter(databases.map(|main| Watch::new(main, Reach::Entry))));

        if may_be_misspelled(action) {
            scope.add_unknown(cwd);
        }
        scope
    }

    fn from_analysis(analysis: &Analysis) -> Self {
        let makes_a_repository = |effect: &&Effect| {
            effect.by == "git" && effect.op != Op::Delete && has_name(&effect.path, ".git")
        };
        let repositories = analysis.effects().iter().filter(makes_a_repository);
        let states =
            analysis.repositories().iter().map(|place| Watch::new(place, Reach::Repository));
        let unlinked = analysis.unlinking_effects().filter(|(_, may_be_met)| !may_be_met);
        let job = analysis.may_outlive_command().then(|| analysis.late_effects().map(watch_for));

        // A remote is never touched, even if it is a folder on this machine.
        let is_push = |effect: &&Effect| {
            effect.by == "git" && effect.op == Op::Write && Repository::is_bare(&effect.path)
        };
        let effects = analysis.effects().iter().filter(|effect| !is_push(effect));

        Self {
            named: effects.map(watch_for).chain(states).collect(),
            job: job.map(Iterator::collect),
            unlinked: unlinked.map(|(effect, _)| watch_for(effect)).collect(),
            opening: opening_paths(analysis),
            only_removes: analysis.repositories().is_empty()
                && analysis.effects().iter().all(|effect| effect.op == Op::Delete),
            made_by_git: repositories.map(|effect| effect.path.clone()).collect(),
            unknown: analysis
                .unknown()
                .iter()
                .map(|part| part.cwd.as_deref().map(physical))
                .collect(),
            ..Self::default()
        }
    }

    /// If the call starts a job, what that names.
    pub fn job(&self) -> Option<Vec<Watch>> {
        self.job.clone()
    }

    pub fn opening(&self, workspace: &Path) -> Vec<Place> {
        self.opening.iter().map(|path| Place::new(path, workspace)).collect()
    }

    pub fn only_removes(&self) -> bool {
        self.only_removes && self.is_complete()
    }

    /// The `.git` of each repository that git may make or work on.
    pub fn repositories(&self) -> impl Iterator<Item = PathBuf> {
        let places = self.named.iter().filter(|watch| watch.reach == Reach::Repository);
        let nearest = |watch: &Watch| {
            watch.path.ancestors().map(|above| above.join(".git")).find(|own| own.exists())
        };
        places.filter_map(nearest).chain(self.made_by_git.iter().cloned())
    }

    /// Sorted.
    pub fn unlinked(&self) -> Vec<Watch> {
        let mut watches = self.unlinked.clone();
        watches.sort_unstable();
        watches
    }

    /// What stands for the command, if that destroys anything.
    pub fn command(&self) -> Option<&blake3::Hash> {
        self.destruction.as_ref().map(|it| &it.command)
    }

    pub fn threats(&self) -> &[Threat] {
        self.destruction.as_ref().map_or(&[], |it| &it.threats)
    }

    pub fn may_gain_rights(&self) -> bool {
        self.destruction.as_ref().is_some_and(|it| it.may_gain_rights)
    }

    /// What it destroys if a variable is empty.
    pub fn at_risk(&self) -> impl Iterator<Item = &Watch> {
        self.threats().iter().filter(|threat| threat.is_if_empty).map(|threat| &threat.target)
    }

    /// Leaves it to a scan from `cwd`, with no copy of what it names. If that is `only_if_empty`,
    /// what it names for sure is still kept.
    pub fn give_up(&mut self, only_if_empty: bool, cwd: &Path) {
        const MOST: usize = 256;
        let mut threats = self.destruction.take().map(|it| it.threats).unwrap_or_default();
        threats.retain(|it| it.harm != Harm::Overwriting && (it.is_if_empty || !only_if_empty));
        let spread = threats.iter().step_by(threats.len() / MOST + 1).map(|it| &it.target.path);
        let present = spread.filter(|path| path.symlink_metadata().is_ok());
        self.given_up = present.cloned().map(Place).collect();

        if !only_if_empty {
            (self.named, self.unlinked) = (Vec::new(), Vec::new());
            self.job.iter_mut().for_each(Vec::clear);
        }
        self.add_unknown(cwd);
    }

    pub fn given_up(&self) -> Vec<Place> {
        self.given_up.clone()
    }

    /// It may also change what it does not name, from `cwd`.
    pub fn add_unknown(&mut self, cwd: &Path) {
        self.unknown.push(Some(physical(cwd)));
    }

    /// Has this said in its step, and once to the user.
    pub fn add_gap(&mut self, gap: Gap) {
        self.gaps.push(gap);
    }

    /// The call can change nothing.
    pub fn is_empty(&self) -> bool {
        self.named.is_empty() && self.gaps.is_empty() && self.is_complete()
    }

    pub fn is_complete(&self) -> bool {
        self.unknown.is_empty()
    }

    /// The watches, sorted, and a gap for each place that cannot be scanned.
    pub fn watches(&self, workspace: &Path) -> (Vec<Watch>, Vec<Gap>) {
        let (mut watches, own) = (self.named.clone(), workspace.join(".git"));
        // In the workspace, a scan finds it gone. A mere chance should not claim the user's saves.
        let is_scanned =
            |watch: &&Watch| watch.path.starts_with(workspace) && is_scannable(workspace);
        watches.extend(self.at_risk().filter(|watch| !is_scanned(watch)).cloned());
        if self.made_by_git.contains(&own) {
            watches.retain(|watch| watch.path != own || own.exists());
        }
        // The workspace's scan leaves out the work trees in its ignored folders.
        let is_apart = |cwd: &&PathBuf| {
            !cwd.starts_with(workspace)
                || !is_scannable(workspace)
                || git::is_linked_work_tree(&project_of(cwd))
        };
        let elsewhere = self.unknown.iter().flatten().filter(is_apart);
        let roots = self
            .unknown
            .first()
            .map(|_| workspace.to_owned())
            .into_iter()
            .chain(elsewhere.map(|it| project_of(it)));
        for root in roots {
            // All in a directory that the call makes is the call's.
            watches.push(Watch::new(&root, if root.exists() { Reach::Scan } else { Reach::Tree }));
        }
        watches.sort_unstable();
        watches.dedup();
        let unscannable =
            watches.extract_if(.., |watch| watch.reach.is_scan() && !is_scannable(&watch.path));
        let gap = |watch: Watch| Gap::NeverScanned(Place(watch.path));
        let gaps = unscannable.map(gap).chain(self.gaps.iter().cloned()).collect();
        (watches, gaps)
    }
}

/// As `.env` in `cp .env.example .env && npm run dev`.
fn opening_paths(analysis: &Analysis) -> Vec<PathBuf> {
    const MOST: usize = 64;
    let Some(last) = analysis.unknown().iter().map(|part| part.span.start).max() else {
        return Vec::new();
    };

    let is_alone = |own: &&Effect| {
        let others = analysis.effects().iter().filter(|other| other.span != own.span);
        !others.chain(analysis.late_effects()).any(|other| other.path == own.path)
    };
    let early = analysis.effects().iter().filter(|effect| effect.span.end <= last).take(MOST);
    early.filter(is_alone).map(|effect| effect.path.clone()).collect()
}

/// In JSON, U+FFFD stands for any bytes that are not UTF-8, so a name with it may be another file's.
fn may_be_misspelled(action: &Action) -> bool {
    let has_stand_in =
        |text: &[u8]| text.utf8_chunks().any(|it| it.valid().contains(char::REPLACEMENT_CHARACTER));
    match action {
        Action::Command(text, _) => has_stand_in(text),
        Action::Patch(text) => has_stand_in(text.as_bytes()),
        Action::Paths(paths) => paths.iter().any(|path| has_stand_in(path.as_os_str().as_bytes())),
        Action::RemoveWorkTree(..) | Action::Unknown => false,
    }
}

/// An edit tool may write through a symlink or replace it, and makes missing directories.
fn reached_by(path: &Path) -> Vec<Watch> {
    let target = physical(path);
    let itself = physical_entry(path);
    let missing =
        target.ancestors().skip(1).take_while(|above| !above.exists()).map(Path::to_owned);
    let mut watches: Vec<Watch> =
        itself.into_iter().chain(missing).map(|it| Watch::new(it, Reach::Entry)).collect();
    watches
        .push(Watch::new(&target, if target.is_file() { Reach::Entry } else { Reach::WholeTree }));
    watches
}

pub(super) fn watch_for(effect: &Effect) -> Watch {
    let (reach, pattern) = match &effect.scope {
        bashpaths::Scope::Entry => (Reach::Entry, ""),
        bashpaths::Scope::Children { pattern, .. } => (Reach::Children, pattern.as_str()),
        bashpaths::Scope::Worktree => return Watch::new(physical(&effect.path), Reach::Worktree),
        _ if effect.op == Op::Delete || repository_holding(&effect.path).is_some() => {
            (Reach::WholeTree, "")
        }
        _ => (Reach::Tree, ""),
    };
    Watch { path: effect.path.clone(), reach, pattern: pattern.into() }
}
