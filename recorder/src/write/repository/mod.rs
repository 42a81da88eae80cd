//! Brings a repository's state to what a restore intends. Every part can be run again after a crash.

mod files;
mod index;
mod locks;
mod objects;
mod refs;
mod submodules;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub(crate) use locks::check_unlocked;
pub(super) use submodules::point_back_at;

use crate::base::error::{ErrorKind, Result};
use crate::base::patterns::Matcher;
use crate::git::Repository;
use crate::journal::Store;
use crate::model::{Id, Key, Piece, PieceChange, StepId, Value};

struct Restore<'r> {
    repository: &'r Repository,
    pieces: Vec<&'r Piece>,
    /// For the reflogs.
    message: String,
    /// An earlier try was cut off, so a piece may be half written.
    is_resumed: bool,
}

/// Gives the repositories that could not be brought back, with the reasons.
pub(super) fn finish(
    store: &Store,
    step: StepId,
    is_resumed: bool,
    excluded: &Matcher,
) -> Result<BTreeMap<PathBuf, String>> {
    let mut intents: BTreeMap<PathBuf, Vec<PieceChange>> = BTreeMap::new();
    for change in store.pieces(step)? {
        intents.entry(change.repository.clone()).or_default().push(change);
    }

    let mut left = BTreeMap::new();
    for (common, changes) in intents {
        let repository = &Repository { common };
        let pieces = changes.iter().map(|change| &change.piece).collect();
        let message = format!(
            "takeback: {}, as {}",
            store.step(step)?.unwrap_or_default().label(),
            Id::step(step)
        );
        let written = Restore { repository, pieces, message, is_resumed }.write(store);

        record(store, step, repository, &changes, written.is_ok(), excluded)?;
        left.extend(written.err().map(|error| (repository.common.clone(), error.to_string())));
    }
    Ok(left)
}

impl Restore<'_> {
    fn write(&self, store: &Store) -> Result {
        if !self.repository.exists() {
            return Err(ErrorKind::NotFound.error("the repository is gone"));
        }
        self.bring_back_objects(store)?;
        self.register_trees()?;

        let _locks = self.lock_indexes()?;
        self.write_refs()?;
        for piece in &self.pieces {
            match &piece.key {
                Key::Stash => self.write_stashes(piece)?,
                Key::Submodules => self.write_submodules(piece)?,
                _ if self.is_in_removed_tree(piece) => {}
                Key::Index(tree) => self.write_index(tree, piece)?,
                Key::Sparse(tree) | Key::Operation(tree) => self.write_files(tree, piece)?,
                _ => {}
            }
        }
        self.unregister_trees()
    }

    fn is_in_removed_tree(&self, piece: &Piece) -> bool {
        let removes = |other: &&Piece| {
            matches!(other.key, Key::Registration(_)) && other.after == Value::Absent
        };
        piece.key.tree().is_some()
            && self
                .pieces
                .iter()
                .copied()
                .filter(removes)
                .any(|other| other.key.tree() == piece.key.tree())
    }
}

/// Has the step hold what has really changed, and keeps what that has dropped.
fn record(
    store: &Store,
    step: StepId,
    repository: &Repository,
    intents: &[PieceChange],
    is_done: bool,
    excluded: &Matcher,
) -> Result {
    let mut reading = repository
        .exists()
        .then(|| repository.read_changes(store, excluded))
        .transpose()?
        .flatten();
    store.write(|| {
        let is_meant = |piece: &&Piece| intents.iter().any(|intent| intent.piece.key == piece.key);
        let found: Vec<&Piece> =
            reading.iter().flat_map(|reading| &reading.pieces).filter(is_meant).collect();
        for intent in intents {
            if !is_done || found.iter().any(|piece| piece.key == intent.piece.key) {
                store.remove_change(intent.id)?;
            }
        }
        for piece in found {
            let dropped = reading.as_ref().and_then(|reading| reading.dropped);
            store.add_piece(step, &repository.common, piece, dropped, [true, false])?;
        }
        reading.iter_mut().try_for_each(|reading| reading.commit(store))
    })?;
    reading.into_iter().for_each(|reading| reading.remove_old_copies());
    Ok(())
}
