//! Traces one file or folder through the later changes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::{Move, World};
use crate::model::{Change, ChangeId, Edit, Identity, State, StepId};

/// So many of a folder's files are asked where it went.
const WITNESSES: usize = 64;
const TELLING_BYTES: u64 = 32;

/// Where an entry went.
pub(super) struct Journey<'t> {
    pub to: PathBuf,
    /// Its first arrival under each new name.
    pub stops: Vec<&'t Change>,
}

pub(super) struct Trail<'t, W> {
    world: &'t W,
    by_path: BTreeMap<&'t Path, Vec<&'t Change>>,
    by_identity: HashMap<Identity, Vec<&'t Change>>,
    by_step: HashMap<StepId, Vec<&'t Change>>,
    renames: HashMap<StepId, BTreeMap<PathBuf, PathBuf>>,
}

impl<'t, W: World> Trail<'t, W> {
    pub fn new(later: &'t [Change], world: &'t W) -> Self {
        let (by_path, by_identity, by_step, renames) = Default::default();
        let mut trail = Self { world, by_path, by_identity, by_step, renames };
        for change in later {
            trail.by_path.entry(&change.path).or_default().push(change);
            trail.by_step.entry(change.step).or_default().push(change);
            if let Some(identity) = change.identity.filter(|_| change.after.exists()) {
                trail.by_identity.entry(identity).or_default().push(change);
            }
        }
        trail
    }

    pub fn next_at(&self, path: &Path, since: ChangeId) -> Option<&'t Change> {
        let changes = self.by_path.get(path)?;
        changes.get(changes.partition_point(|change| change.id <= since)).copied()
    }

    /// Where the entry went that was at `path` after the change `since`. `None` if it has not moved.
    /// It was `original` before that change.
    pub fn follow(
        &mut self,
        path: &Path,
        mut identity: Option<Identity>,
        mut since: ChangeId,
        original: &State,
    ) -> Option<Journey<'t>> {
        let (mut moved_to, mut arrived): (Option<&Path>, _) = (None, since);
        let (mut former, mut stops) = (vec![path], Vec::new());
        while let Some(mut change) = self.next_at(moved_to.unwrap_or(path), since) {
            if !change.before.exists() {
                // Two conversations may share its arrival, and a folder may be seen after its files.
                if (change.is_contested || change.after.is_dir()) && change.identity == identity {
                    since = change.id;
                    continue;
                }
                break;
            }

            let successor = if change.after.exists() {
                Some(change)
            } else {
                self.next_at(&change.path, change.id)
            };
            let has_left =
                !change.after.exists() || identity.is_some() && change.identity != identity;
            let is_comeback = |next: &&Change| {
                next.after != *original && self.are_alike(&change.before, &next.after)
            };
            let comes_back = successor.filter(|_| has_left).filter(is_comeback).is_some();
            let arrival =
                has_left.then(|| self.arrival(change, identity, arrived, !original.exists()));
            let is_new_name = arrival.flatten().is_some_and(|next| !former.contains(&&*next.path));
            former.extend(arrival.flatten().map(|next| &*next.path));

            if let Some(next) = arrival.flatten().filter(|_| !comes_back) {
                (change, arrived, moved_to) = (next, next.id, Some(&*next.path));
                stops.extend(is_new_name.then_some(next));
            } else if !change.after.exists() {
                // It may be put back under any name that it has had.
                let names = std::iter::once(&*change.path).chain(former.iter().rev().copied());
                let returns = names.filter_map(|path| self.next_at(path, change.id));
                let is_alike = |next: &&Change| self.are_alike(&change.before, &next.after);
                let Some(next) = returns.filter(|next| !next.before.exists()).find(is_alike) else {
                    break;
                };
                (change, arrived) = (next, next.id);
                moved_to = (moved_to.is_some() || next.path != path).then_some(&*next.path);
            }
            (identity, since) = (change.identity, change.id);
        }
        moved_to.map(|to| Journey { to: to.into(), stops })
    }

    /// What was at `path` just after the change `since`, if that has changed later.
    pub fn state_after(&self, path: &Path, since: ChangeId) -> Option<&'t State> {
        self.next_at(path, since).map(|change| &change.before)
    }

    /// For a path at which there is nothing: where it would be, had it gone along with its folder.
    /// `identity` is that of the nearest.
    pub fn follow_folder_of(
        &mut self,
        path: &Path,
        mut identity: Option<Identity>,
        since: ChangeId,
    ) -> Option<PathBuf> {
        path.ancestors().skip(1).find_map(|folder| {
            let identity = identity.take();
            let moved = match identity.filter(|_| self.is_traceless(folder, since)) {
                Some(identity) => self.find_folder(identity, since),
                None => self.follow(folder, identity, since, &State::Absent).map(|it| it.to),
            }?;
            Some(moved.join(path.strip_prefix(folder).ok()?))
        })
    }

    /// A folder that was renamed twice between two scans has left no trace under its middle name.
    fn is_traceless(&self, folder: &Path, since: ChangeId) -> bool {
        self.next_at(folder, since).is_none() && self.world.is_directory(folder).is_none()
    }

    /// Where the folder is now that was next seen with this identity.
    fn find_folder(&mut self, identity: Identity, since: ChangeId) -> Option<PathBuf> {
        let seen = *self.by_identity.get(&identity)?.iter().find(|change| change.id > since)?;
        let onward = self.follow(&seen.path, Some(identity), seen.id, &State::Absent);
        Some(onward.map_or_else(|| seen.path.clone(), |journey| journey.to))
    }

    pub fn went_with_its_folder(&mut self, edit: &Edit, to: &Path) -> bool {
        let (Some(folder), since) = (edit.path.parent(), edit.last_change()) else { return false };
        // A folder may be seen after its files.
        let sighting = self.next_at(folder, since).filter(|change| !change.before.exists());
        let identity = sighting.and_then(|change| change.identity);

        to.file_name() == edit.path.file_name() && self.is_traceless(folder, since)
            || self.follow_folder_of(&edit.path, identity, since).is_some_and(|it| it == to)
    }

    /// As what is put back after a backup, or by an undone rename.
    fn are_alike(&self, old: &State, new: &State) -> bool {
        if old == new {
            return true;
        }
        let (Some(old), Some(new)) = (self.world.text(old), self.world.text(new)) else {
            return false;
        };
        let [old, new] = [&old, &new]
            .map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<HashSet<_>>());
        old.intersection(&new).count() * 2 > old.len().max(new.len())
    }

    /// The other end of a move, which came after the change `since`. If an undo `would_go` on to
    /// remove it, a mere likeness has to be telling.
    fn arrival(
        &mut self,
        removal: &Change,
        identity: Option<Identity>,
        since: ChangeId,
        would_go: bool,
    ) -> Option<&'t Change> {
        let is_candidate = |change: &&Change| change.id > since && change.path != removal.path;
        let same = identity.and_then(|identity| self.by_identity.get(&identity));
        if let Some(arrival) = same.into_iter().flatten().copied().find(is_candidate) {
            return Some(arrival);
        }

        let path = self.renamed(removal, would_go && identity.is_some())?;
        let changes = self.by_path.get(&*path)?.iter().copied().filter(is_candidate);
        changes.into_iter().find(|change| change.step == removal.step && !change.before.exists())
    }

    /// By the contents of the files that its step removed and made.
    fn renamed(&mut self, removal: &Change, is_wary: bool) -> Option<PathBuf> {
        if removal.after.exists() {
            return None;
        }
        let renames = self.renames.entry(removal.step).or_insert_with(|| {
            let changes = self.by_step.get(&removal.step).map_or(&[][..], Vec::as_slice);
            let direct = self.world.renames(changes.iter().map(|&change| change.clone()).collect());
            let onward = self.world.renames(passing_names_and_arrivals(changes));
            direct.into_iter().chain(onward).map(|Move { from, to }| (from, to)).collect()
        });

        if removal.before.is_dir() {
            return self.renamed_folder(removal);
        }

        // Files that say next to nothing are alike by chance.
        let least = if is_wary { TELLING_BYTES } else { 1 };
        let is_common = removal.before.file().is_some_and(|file| file.size < least);
        let Some(to) = renames.get(&removal.path).cloned() else {
            return self.renamed_by_lines(removal).filter(|_| !is_common);
        };
        (!is_common || self.fits_by_name(removal, &to)).then_some(to)
    }

    /// For a file whose content says little. If it is empty and its folder went too, both must have gone the same way.
    fn fits_by_name(&self, removal: &Change, to: &Path) -> bool {
        let folders = removal.path.parent().and_then(|folder| self.by_path.get(folder));
        let gone =
            folders.into_iter().flatten().find(|it| it.step == removal.step && !it.after.exists());
        let is_empty = removal.before.file().is_some_and(|file| file.size == 0);
        to.file_name() == removal.path.file_name()
            && gone
                .filter(|_| is_empty)
                .is_none_or(|folder| self.renamed_folder(folder).as_deref() == to.parent())
    }

    /// Where at least half of what it held went, so that one `__init__.py` does not decide.
    fn renamed_folder(&self, removal: &Change) -> Option<PathBuf> {
        let renames = self.renames.get(&removal.step)?;
        let below = self.by_path.range::<&Path, _>(&*removal.path..).skip(1);
        let inside = below.take_while(|(path, _)| path.starts_with(&removal.path));
        let changes = inside.flat_map(|(_, changes)| changes);
        let removed = changes.filter(|it| it.step == removal.step && !it.after.exists());

        let (mut votes, mut all): (BTreeMap<&Path, u64>, u64) = Default::default();
        for (from, file) in
            removed.filter_map(|it| Some((&it.path, it.before.file()?))).take(WITNESSES)
        {
            let weight = file.size.clamp(1, TELLING_BYTES);
            all += weight;
            let inner = from.strip_prefix(&removal.path).ok()?;
            let to = renames.get(from).filter(|to| to.ends_with(inner));
            if let Some(folder) = to.and_then(|to| to.ancestors().nth(inner.iter().count())) {
                *votes.entry(folder).or_default() += weight;
            }
        }
        let (folder, weight) = votes.into_iter().max_by_key(|(_, weight)| *weight)?;
        (weight * 2 >= all).then(|| folder.to_owned())
    }

    /// git counts bytes, by which a few long lines make a short file another.
    fn renamed_by_lines(&self, removal: &Change) -> Option<PathBuf> {
        let changes = self.by_step.get(&removal.step).filter(|all| all.len() <= WITNESSES)?;
        let is_taken = |path: &Path| self.renames[&removal.step].values().any(|to| to == path);
        let mut alike = changes.iter().filter(|change| {
            !change.before.exists()
                && !is_taken(&change.path)
                && self.are_alike(&removal.before, &change.after)
        });
        alike.next().filter(|_| alike.next().is_none()).map(|change| change.path.clone())
    }
}

/// A name that came and went is in no diff of these changes, and its file may still have gone on.
/// Gives the last removal of each such name, with the changes of the names that came and stayed.
fn passing_names_and_arrivals(changes: &[&Change]) -> Vec<Change> {
    let mut ends: HashMap<&Path, (&Change, &Change)> = HashMap::new();
    for &change in changes {
        ends.entry(&change.path).or_insert((change, change)).1 = change;
    }
    ends.retain(|_, (first, _)| !first.before.exists());
    if ends.values().all(|(_, last)| last.after.exists()) {
        return Vec::new();
    }

    let is_wanted = |change: &&&Change| {
        ends.get(&*change.path).is_some_and(|(_, last)| last.after.exists() || last.id == change.id)
    };
    changes.iter().filter(is_wanted).map(|&change| change.clone()).collect()
}
