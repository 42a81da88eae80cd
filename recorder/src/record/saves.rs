//! Files that are saved between a call's two hooks, as while a permission prompt is open. The call may
//! overwrite them before a hook has looked, so the watcher copies them.
//!
//! Nothing tells who has written a file, so a save is attributed like any other change. It only gets a
//! step of its own, which says what it may be.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::Recorder;
use super::commit::{Scene, commit};
use super::observation::Findings;
use crate::base::error::Result;
use crate::decide::{is_named_as_a_log, names};
use crate::journal::Access;
use crate::model::{Gap, Known, OpenCall, Place, Reach, Sample, Save, Watch, bytes};
use crate::observe::{Blind, Budget, Candidate, Looker, Respelled, database, processes};

const MOST_SAVES: usize = 256;
/// Editors do not save more.
const MOST_BYTES: u64 = 16 << 20;
/// A call does not take this long to return once it has written a file. A person takes longer to answer.
const APART_MILLISECONDS: i64 = 1000;

fn milliseconds() -> i64 {
    UNIX_EPOCH.elapsed().map_or(0, |time| time.as_millis() as i64)
}

fn covers(watch: &Watch, path: &Path) -> bool {
    watch.covers(path) || watch.reach.is_scan() && path.starts_with(&watch.path)
}

impl Recorder {
    /// Copies those of the files that a waiting call may overwrite.
    pub(crate) fn keep_saves(&self, files: &[PathBuf]) -> Result {
        for open in self.store.open_calls()? {
            if !open.life.is_at_work() || open.saves.len() >= MOST_SAVES {
                continue;
            }
            let mut watches = Vec::new();
            for file in files {
                watches
                    .extend(self.is_at_risk(file, &open)?.then(|| Watch::new(file, Reach::Entry)));
            }
            if !watches.is_empty() && !open.call.command().is_some_and(processes::is_running) {
                self.keep_saves_for(&open, &watches)?;
            }
        }
        Ok(())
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
        let (found, blobs) = observer.look(watches, blind, &mut Vec::new(), respelled, &mut [])?;

        store.write(|| {
            let calls = store.open_calls()?;
            let Some(mut open) = calls.into_iter().find(|own| own.call.id == open.call.id) else {
                return Ok(());
            };
            let time = milliseconds();
            for Watch { path, .. } in watches {
                // A hook that has looked since knows better.
                let known = store.known(path)?;
                let candidate = found.iter().find(|it| *it.path == **path && it.old == known);
                let seen = candidate.map_or(known.as_ref(), |candidate| candidate.new.as_ref());
                let seen = seen.filter(|seen| seen.state.hash().is_some()).map(Known::to_bytes);
                open.saves.extend(seen.map(|seen| Save { path: Place(path.clone()), time, seen }));
            }
            store.add_blobs(blobs)?;
            store.save_call(&open)
        })
    }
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

        // A tool that is no command may have been at work all along, as with a formatter.
        let is_apart = milliseconds() - save.time > APART_MILLISECONDS;
        let is_telling = match open.call.command() {
            Some(_) => is_overwritten || is_apart,
            None => is_overwritten && is_apart,
        };
        // The store may have been tidied since.
        if is_telling && seen.state.hash().map_or(Ok(false), |hash| store.has_content(&hash))? {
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
