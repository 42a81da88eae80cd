//! Files that are saved between a call's two hooks, as while a permission prompt is open. The call may
//! overwrite them before a hook has looked, so the watcher copies them.
//!
//! Nothing tells who has written a file, so a save is attributed like any other change. It only gets a
//! step of its own, which says what it may be.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::Recorder;
use super::commit::{Scene, commit};
use super::observation::Findings;
use crate::base::clock::{DAY, exact_now, now};
use crate::base::error::Result;
use crate::decide::{is_named_as_a_log, names};
use crate::journal::Access;
use crate::model::{Gap, Known, OpenCall, Place, Reach, Sample, Save, Watch, bytes};
use crate::observe::{Blind, Budget, Candidate, Looker, Respelled, database, processes};

/// Past that, the oldest of those that the call has not named give way.
const MOST_SAVES: usize = 256;
/// Of one file. The last may be the command's own work.
const MOST_VERSIONS: usize = 2;
/// Editors do not save more.
const MOST_BYTES: u64 = 16 << 20;
/// A call does not take this long to return once it has written a file. A person takes longer to answer.
const APART_MILLISECONDS: i64 = 1000;

fn milliseconds() -> i64 {
    exact_now().as_millis() as i64
}

fn covers(watch: &Watch, path: &Path) -> bool {
    watch.covers(path) || watch.reach.is_scan() && path.starts_with(&watch.path)
}

impl Recorder {
    /// Copies those of the files that a waiting call may overwrite.
    pub(crate) fn keep_saves(&self, files: &[PathBuf]) -> Result {
        for open in self.store.open_calls()? {
            if !open.life.is_at_work() {
                continue;
            }
            let mut watches = Vec::new();
            for file in files {
                watches
                    .extend(self.is_at_risk(file, &open)?.then(|| Watch::new(file, Reach::Entry)));
            }
            if !watches.is_empty()
                && !open.call.command().is_some_and(|it| processes::is_running(it, open.call.id))
            {
                self.keep_saves_for(&open, &watches)?;
            }
        }
        Ok(())
    }

    /// Whether a call in this workspace may still be waiting for the user.
    pub(crate) fn has_a_waiting_call(&self, root: &Path) -> Result<bool> {
        let is_waiting = |open: &OpenCall| {
            open.life.is_at_work()
                && now() - open.time < DAY
                && open.watches.iter().any(|watch| watch.path.starts_with(root))
        };
        Ok(self.store.open_calls()?.iter().any(is_waiting))
    }

    fn is_at_risk(&self, file: &Path, open: &OpenCall) -> Result<bool> {
        let is_small =
            file.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() <= MOST_BYTES);
        if !is_small || is_named_as_a_log(file) || !open.watches.iter().any(|it| covers(it, file)) {
            return Ok(false);
        }
        // Copying one may count as saving it, and no editor saves one.
        if database::is_database(file) {
            return Ok(false);
        }
        let folder = self.store.known(file.parent().unwrap_or(file))?;
        Ok(names(open, file, true) || folder.is_some_and(|folder| folder.is_listed))
    }

    fn keep_saves_for(&self, open: &OpenCall, watches: &[Watch]) -> Result {
        let store = &self.store;
        let _lock = self.lock(open.workspace, Access::Shared)?;
        let Some(workspace) = store.workspace(open.workspace)? else { return Ok(()) };

        let observer = self.observer(&workspace.root, Budget::of_a_step(&self.config));
        let (blind, respelled) = (&mut Blind::new(), &mut Respelled::default());
        // A copy of an excluded file is known by what has become of that.
        let secrets = store.excluded()?.into_iter().map(|seen| Watch::new(seen.path, Reach::Entry));
        let all: Vec<Watch> = watches.iter().cloned().chain(secrets).collect();
        let (found, blobs) = observer.look(&all, blind, &mut Vec::new(), respelled, &mut [])?;

        store.write(|| {
            let calls = store.open_calls()?;
            let Some(mut open) = calls.into_iter().find(|own| own.call.id == open.call.id) else {
                return Ok(());
            };
            let (time, after) = (milliseconds(), store.last_change()?);
            for Watch { path, .. } in watches {
                // A hook may have been quicker, and have put it in the call's step or in another.
                let known = store.known(path)?;
                let is_in_step =
                    store.latest_change(path)?.is_some_and(|it| Some(it.step) == open.step);
                let seen = match found.iter().find(|it| *it.path == **path && it.old == known) {
                    Some(candidate) => candidate.new.as_ref(),
                    None => known.as_ref(),
                };
                let is_news = |seen: &Known| known.as_ref().is_none_or(|it| it.state != seen.state);
                let seen = seen
                    .filter(|seen| seen.state.hash().is_some() && (is_news(seen) || is_in_step));
                let save = |seen: &Known| Save {
                    path: Place(path.clone()),
                    time,
                    after,
                    seen: seen.to_bytes(),
                };
                open.saves.extend(seen.map(save));
            }
            thin_out(&mut open);
            store.add_blobs(blobs)?;
            store.save_call(&open)
        })
    }
}

fn thin_out(open: &mut OpenCall) {
    let mut versions: HashMap<PathBuf, usize> = HashMap::new();
    let mut kept = Vec::new();
    for save in std::mem::take(&mut open.saves).into_iter().rev() {
        let count = versions.entry(save.path.0.clone()).or_default();
        *count += 1;
        let has_room =
            kept.len() < MOST_SAVES || open.watches.iter().any(|it| it.path == save.path.0);
        kept.extend((*count <= MOST_VERSIONS && has_room).then_some(save));
    }
    kept.reverse();
    open.saves = kept;
}

/// Records the saves that come before the `candidates`, which are in the order of their paths' bytes.
pub(super) fn commit_saves(
    scene: &Scene,
    candidates: &mut Vec<Candidate>,
    calls: &mut [OpenCall],
    findings: &mut Findings,
) -> Result {
    for place in 0..calls.len() {
        let due = take_due(scene, &mut calls[place])?;
        for together in due.chunk_by(|(a, _), (b, _)| a.time == b.time) {
            let past = together.iter().map(|(save, seen)| Candidate {
                new: Some(Known { is_settled: false, ..seen.clone() }),
                worth: seen.worth,
                is_past: true,
                ..Candidate::at(&save.path.0)
            });
            commit(scene, past.collect(), calls, findings)?;
            close_step(scene, together, &mut calls[place])?;
        }

        // The file may be as it was before, or gone again.
        for (Save { path: Place(path), .. }, _) in &due {
            if let Err(at) = candidates.binary_search_by_key(&bytes(path), |it| bytes(&it.path)) {
                candidates.insert(at, Candidate::at(path));
            }
        }
    }
    Ok(())
}

/// Takes the saves that this observation settles from their call, and gives those worth a step.
fn take_due(scene: &Scene, open: &mut OpenCall) -> Result<Vec<(Save, Known)>> {
    let (store, mut looker) = (scene.observer.store, Looker::default());
    let (mut due, count) = (Vec::new(), open.saves.len());
    for save in std::mem::take(&mut open.saves) {
        let (Some(seen), path) = (Known::from_bytes(&save.seen), &save.path.0) else { continue };
        let is_overwritten = looker.stamp(path).is_ok_and(|now| now != Some(seen.stamp));
        let is_returning = scene.moment.returning == Some(open.call.id);
        if !(is_overwritten || is_returning) || !scene.watches.iter().any(|it| covers(it, path)) {
            open.saves.push(save);
            continue;
        }

        // opencode's edit tools write a file, and then run a formatter on it.
        let is_apart = milliseconds() - save.time > APART_MILLISECONDS;
        let is_telling = match open.call.command() {
            Some(_) => is_overwritten || is_apart,
            None if is_apart => is_overwritten,
            None => {
                is_overwritten
                    && store.session(open.session)?.is_some_and(|it| it.host != "opencode")
            }
        };
        let is_overtaken = store.latest_change(path)?.is_some_and(|change| {
            change.id > save.after && (Some(change.step) != open.step || change.after != seen.state)
        });
        if is_telling && !is_overtaken {
            due.push((save, seen));
        }
    }

    if open.saves.len() != count {
        store.save_call(open)?;
    }
    Ok(due)
}

/// If the call's step has come to hold some of the saves, it says so and takes no more.
fn close_step(scene: &Scene, saves: &[(Save, Known)], open: &mut OpenCall) -> Result {
    let (store, mut paths) = (scene.observer.store, Vec::new());
    for (Save { path: Place(path), .. }, seen) in saves {
        let change = store.latest_change(path)?.filter(|change| Some(change.step) == open.step);
        paths.extend(change.filter(|it| it.is_work() && it.after == seen.state).map(|it| it.path));
    }

    if let Some((paths, step)) = Sample::of(paths, &scene.workspace.root).zip(open.step) {
        store.add_gap(step, &Gap::Saved { paths, step })?;
        open.is_step_open = false;
    }
    Ok(())
}
