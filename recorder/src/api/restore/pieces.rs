//! The part of a plan that is about repositories.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::Selection;
use super::live::{Live, folder_of, values_now, will_exist};
use super::{Plan, Request};
use crate::Recorder;
use crate::base::error::{ErrorKind, Result};
use crate::base::text::{show, some_of};
use crate::git::Repository;
use crate::model::{
    ChangeId, Gap, Key, Piece, PieceChange, Reach, Status, StepId, Value, Verb, Watch, is_under,
    net_pieces,
};
use crate::plan::Item;
use crate::plan::pieces::{Hindrance, PieceItem, PieceRules, piece_items};
use crate::words::{piece_name, piece_sentence, whereabouts};
use crate::write::repository::check_unlocked;

/// A twin of a change is never further before it than this many.
const MOST_TWINS: i64 = 8;

/// A [`PieceItem`], with its words.
#[derive(Debug)]
pub(super) struct PlannedPiece {
    pub repository: PathBuf,
    pub item: PieceItem,
    pub name: String,
    /// What is taken back.
    pub deed: Option<String>,
    /// Why it does not simply go back.
    pub reason: Option<String>,
}

/// Keeps only what is staged at or below `paths`. Gives the changes that lose some of their paths.
pub(crate) fn keep_staged(changes: &mut Vec<PieceChange>, paths: &[PathBuf]) -> HashSet<ChangeId> {
    let mut partial = HashSet::new();
    changes.retain_mut(|PieceChange { id, repository, piece, .. }| {
        let Key::Index(tree) = &piece.key else { return false };
        let Some(top) = (Repository { common: repository.clone() }).top(tree) else { return false };
        for value in [&mut piece.before, &mut piece.after] {
            let Value::Entries(entries) = value else { continue };
            if entries.extract_if(.., |(path, _)| !is_under(&top.join(path.path()), paths)).count()
                > 0
            {
                partial.insert(*id);
            }
        }
        !piece.after.entries().is_empty()
    });
    partial
}

impl Recorder {
    pub(super) fn plan_pieces(
        &self,
        selection: &Selection,
        files: &[Item],
        request: &Request,
    ) -> Result<Vec<PlannedPiece>> {
        let mut by_repository: BTreeMap<&Path, Vec<&PieceChange>> = BTreeMap::new();
        for change in &selection.pieces {
            by_repository.entry(&change.repository).or_default().push(change);
        }
        for common in &selection.users_repositories {
            by_repository.entry(common).or_default();
        }
        let watches = by_repository.keys().map(|common| Watch::new(common, Reach::Repository));
        self.copy_current(&selection.workspace, watches)?;

        let restores: HashSet<StepId> =
            selection.steps.iter().filter(|step| step.is_restore()).map(|step| step.id).collect();
        let is_missing = |gap: &Gap| gap.is_loss() || matches!(gap, Gap::Unwatched { .. });
        let leaves_files =
            files.iter().any(Item::falls_short) || selection.gaps().any(|(_, gap)| is_missing(gap));

        let mut planned = Vec::new();
        for (common, selected) in by_repository {
            let is_redo = selected.iter().all(|change| restores.contains(&change.step));
            let rules = PieceRules {
                force: request.force,
                is_redo,
                is_rewind: selection.verb == Verb::Rewind,
                leaves_files,
            };
            let first =
                selected.first().map_or(ChangeId(0), |change| ChangeId(change.id.0 - MOST_TWINS));
            let mut others = self.store.later_pieces(common, selection.since.unwrap_or(first))?;
            others.retain(|other| selected.iter().all(|own| own.id != other.id));

            let nets =
                net_pieces(selected.iter().copied()).into_values().next().unwrap_or_default();
            let place = whereabouts(common, &selection.workspace.root);
            planned.extend(items_in(common, &selected, &others, files, rules)?.into_iter().map(
                |item| PlannedPiece {
                    repository: common.into(),
                    name: piece_name(&item.key) + &place,
                    deed: nets.iter().find(|net| net.key == item.key).map(piece_sentence),
                    reason: item.hindrance.as_ref().map(reason),
                    item,
                },
            ));
        }
        Ok(planned)
    }

    /// Fails, with nothing written, if git is at work or has been since the plan was made.
    pub(super) fn check_repositories(&self, plan: &Plan) -> Result {
        for own in plan.pieces.chunk_by(|a, b| a.repository == b.repository) {
            let repository = Repository { common: own[0].repository.clone() };
            let written: Vec<&PieceItem> =
                own.iter().map(|piece| &piece.item).filter(|item| item.is_written()).collect();
            if written.is_empty() || !repository.exists() {
                continue;
            }

            let keys: Vec<&Key> = written.iter().map(|item| &item.key).collect();
            check_unlocked(&repository, &keys)
                .map_err(|error| error.during("nothing was written"))?;
            let now = values_now(&repository, written.iter().map(|item| (&item.key, &item.now)))?;
            if let Some(item) = written
                .iter()
                .find(|item| now.get(&item.key).unwrap_or(&Value::Absent) != &item.now)
            {
                let why = format!(
                    "{} has changed since the plan was made, so nothing was written",
                    piece_name(&item.key)
                );
                return Err(ErrorKind::Stale.error(why));
            }
        }
        Ok(())
    }

    pub(super) fn add_piece_writes(&self, plan: &Plan, step: StepId) -> Result {
        for PlannedPiece { repository, item, .. } in
            plan.pieces.iter().filter(|piece| piece.item.is_written())
        {
            let mut piece = Piece::new(item.key.clone(), item.now.clone(), item.want.clone());
            if let (Value::Entries(before), Value::Entries(after)) =
                (&mut piece.before, &mut piece.after)
            {
                (*before, *after) =
                    before.drain(..).zip(after.drain(..)).filter(|(old, new)| old != new).unzip();
            }
            piece.note.settings.clone_from(&item.settings);
            self.store.add_piece(step, repository, &piece, None, [true, false])?;
        }
        Ok(())
    }
}

impl PlannedPiece {
    /// If it is a work tree that cannot go: its folder.
    pub fn staying_folder(&self) -> Option<PathBuf> {
        let (Key::Registration(tree), Some(_)) = (&self.item.key, &self.item.hindrance) else {
            return None;
        };
        folder_of(&Repository { common: self.repository.clone() }, tree, &self.item.now)
    }

    /// What its changes become.
    pub fn status(&self) -> Status {
        if self.item.hindrance.is_some() { Status::Skipped } else { Status::Undone }
    }
}

fn items_in(
    common: &Path,
    selected: &[&PieceChange],
    others: &[PieceChange],
    files: &[Item],
    rules: PieceRules,
) -> Result<Vec<PieceItem>> {
    let repository = Repository { common: common.into() };
    // One that comes back with the files is as it was last seen, and what was done in its successor goes with that.
    let objects = common.join("objects");
    let lost = files
        .iter()
        .filter(|item| item.is_written() && item.path.starts_with(&objects) && !item.now.exists());
    let removal = lost.filter_map(|item| item.changes.last()).min();
    let (selected, later) = selected
        .split_at(selected.partition_point(|change| removal.is_none_or(|id| change.id < *id)));

    let pieces = || selected.iter().map(|change| (&change.piece.key, &change.piece.after));
    let now = match repository.exists() && removal.is_none() {
        true => values_now(&repository, pieces())?,
        false => {
            let nets = net_pieces(selected.iter().copied()).into_values().flatten();
            pieces()
                .map(|(key, value)| (key.clone(), value.clone()))
                .chain(nets.map(|net| (net.key, net.after)))
                .collect()
        }
    };

    let mut items = piece_items(selected, others, &Live { repository, now, files }, rules)?;
    if !will_exist(files, &common.join("HEAD")) {
        let is_removed_now = common.join("HEAD").exists();
        for item in items.iter_mut().filter(|item| item.is_written()) {
            (item.want, item.hindrance) =
                (item.now.clone(), (!is_removed_now).then_some(Hindrance::RepositoryGone));
        }
    }
    items.extend(later.iter().copied().map(PieceItem::moot));
    Ok(items)
}

fn reason(hindrance: &Hindrance) -> String {
    match hindrance {
        Hindrance::Changed => "it has changed since, and what was built on it stays".into(),
        Hindrance::StagedSince(paths) => {
            format!("what has been staged or committed since for {} stays", some_of(paths.iter().map(|path| show(&path.0)), 3))
        }
        Hindrance::Pushed(remote) => format!("its commits have been pushed, to {remote}"),
        Hindrance::BuiltOn(key) => format!("{} has been built on its commits", piece_name(key)),
        Hindrance::InProgress => "a merge or the like has begun on it; finish or abort that first".into(),
        Hindrance::HasFiles => "what was stashed may hold files that do not come back".into(),
        Hindrance::CheckedOut => "it is checked out".into(),
        Hindrance::TiedTo(key) => format!("it goes with {}, which has changed since or stays", piece_name(key)),
        Hindrance::Folder => "its folder does not come or go with it".into(),
        Hindrance::InUse => "it has been worked in since".into(),
        Hindrance::Contested => "another conversation may have changed it at the same time".into(),
        Hindrance::OtherBranch => {
            "it or its branches have moved since, so one branch's files would be written into another".into()
        }
        Hindrance::RepositoryGone => "the repository is gone".into(),
    }
}
