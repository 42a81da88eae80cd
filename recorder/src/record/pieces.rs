//! Writes what has changed in repositories into the step of whoever did it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::observation::Findings;
use crate::base::clock::now;
use crate::base::error::Result;
use crate::decide::{Author, Moment, Sighting, author};
use crate::git::{Reading, Repository};
use crate::journal::Store;
use crate::model::{
    Gap, Key, OpenCall, Piece, Place, Reach, Seen, Step, StepId, Tree, Value, Watch, Workspace,
};
use crate::observe::Observer;

/// A directory from which git would work on a repository.
struct Site {
    place: PathBuf,
    repository: Repository,
    tree: Tree,
}

/// The repositories of one observation that may have changed.
pub(super) struct Repositories {
    sites: Vec<Site>,
    readings: Vec<Reading>,
}

fn site(watch: &Watch) -> Option<Site> {
    let (repository, tree) = match watch.reach {
        Reach::Repository => Repository::around(&watch.path),
        Reach::Scan | Reach::Worktree => Repository::at(&watch.path),
        _ => None,
    }?;
    Some(Site { place: watch.path.clone(), repository, tree })
}

impl Repositories {
    /// Those that the watches name, and those at the `tops` that their scans have come across.
    pub fn read(observer: &Observer, watches: &[Watch], tops: Vec<PathBuf>) -> Result<Self> {
        let named = watches.iter().filter(|watch| watch.reach == Reach::Repository).cloned();
        let found = tops.into_iter().map(|top| Watch::new(top, Reach::Scan));
        let sites: Vec<Site> = named.chain(found).filter_map(|watch| site(&watch)).collect();

        // Each is locked, so all take them in one order.
        let mut readings = Vec::new();
        for repository in BTreeSet::from_iter(sites.iter().map(|site| &site.repository)) {
            readings.extend(repository.read_changes(observer.store, &observer.excluded)?);
        }
        Ok(Self { sites, readings })
    }

    /// It runs in the observation's transaction.
    pub fn commit(
        &mut self,
        store: &Store,
        workspace: &Workspace,
        moment: Moment,
        calls: &mut [OpenCall],
        findings: &mut Findings,
    ) -> Result {
        if self.readings.iter().any(|reading| reading.has_failed || !reading.pieces.is_empty()) {
            self.sites.extend(calls.iter().flat_map(|open| &open.watches).filter_map(site));
        }

        for reading in &mut self.readings {
            let common = &reading.repository.common;
            for piece in &reading.pieces {
                match author_of(&sites_of(&self.sites, reading, Some(piece)), calls, moment) {
                    Author::Calls(claims) => {
                        for open in calls.iter_mut() {
                            let Some(claim) =
                                claims.iter().find(|claim| claim.call == open.call.id)
                            else {
                                continue;
                            };
                            store.add_piece(
                                store.step_for(open)?,
                                common,
                                piece,
                                reading.dropped,
                                [claim.is_named, claims.len() > 1],
                            )?;
                        }
                    }
                    Author::User { suspects } => {
                        let step = users_step(store, workspace, findings)?;
                        store.add_piece(step, common, piece, reading.dropped, [false, false])?;
                        for open in calls.iter_mut().filter(|open| suspects.contains(&open.call.id))
                        {
                            store.add_gap(store.step_for(open)?, &Gap::SharedWith(step))?;
                        }
                    }
                    Author::FirstSight => {}
                }
            }

            let gap = Gap::UnreadRepository(Place::new(common, &workspace.root));
            if reading.has_failed
                && let Author::Calls(claims) =
                    author_of(&sites_of(&self.sites, reading, None), calls, moment)
            {
                // Code that cannot be read is not blamed for a repository that never could be.
                let claims =
                    || claims.iter().filter(|claim| claim.is_named || !reading.old.is_empty());
                for open in
                    calls.iter_mut().filter(|open| claims().any(|claim| claim.call == open.call.id))
                {
                    store.add_gap(store.step_for(open)?, &gap)?;
                    findings.gaps.push(gap.clone());
                }
            }
            reading.commit(store)?;
        }
        Ok(())
    }

    /// Once the transaction has been committed.
    pub fn release(self) {
        self.readings.into_iter().for_each(Reading::remove_old_copies);
    }
}

/// One observation makes at most one.
pub(super) fn users_step(
    store: &Store,
    workspace: &Workspace,
    findings: &mut Findings,
) -> Result<StepId> {
    let add = || store.add_step(&Step { workspace: workspace.id, time: now(), ..Step::default() });
    Ok(*findings.users_step.insert(findings.users_step.map_or_else(add, Ok)?))
}

/// What a work tree has of its own, and its branch, are changed from inside it, unless it came or went.
fn sites_of<'s>(sites: &'s [Site], reading: &Reading, piece: Option<&Piece>) -> Vec<&'s Site> {
    let is_on = |(key, seen): (&Key, &Seen)| {
        key.tree()
            .filter(|_| {
                matches!(key, Key::Head(_))
                    && seen.value.target().as_ref() == piece.map(|piece| &piece.key)
            })
            .cloned()
    };
    let owner = piece.and_then(|piece| match &piece.key {
        Key::Registration(_) => None,
        Key::Ref(_) if piece.after == Value::Absent => None,
        Key::Ref(_) => reading.old.iter().find_map(is_on),
        other => other.tree().cloned(),
    });
    let came_or_went = |tree: &Tree| {
        reading.pieces.iter().any(|other| other.key == Key::Registration(tree.clone()))
    };
    let owner = owner.filter(|tree| !came_or_went(tree));

    let is_own = |site: &&Site| {
        site.repository == reading.repository
            && owner.as_ref().is_none_or(|tree| *tree == site.tree)
    };
    sites.iter().filter(is_own).collect()
}

fn author_of(sites: &[&Site], calls: &[OpenCall], moment: Moment) -> Author {
    let places: Vec<&Path> = sites.iter().map(|site| &*site.place).collect();
    // A linked work tree is a workspace of its own, wherever it lies.
    let roots = sites.iter().flat_map(|site| {
        site.place.ancestors().take(if site.tree.0.is_empty() { usize::MAX } else { 1 })
    });
    let sighting = Sighting {
        path: Path::new(""),
        was_known: true,
        is_there: true,
        is_ignored: false,
        time: now(),
        scanned_from: &Vec::from_iter(roots),
        git_in: Some(&places),
    };
    author(&sighting, calls, moment)
}
