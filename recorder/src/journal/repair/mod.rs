//! Builds a new journal from the rows that can still be read in a damaged one.

mod aside;
mod layout;
mod mend;
mod rows;

pub(super) use aside::DAMAGED;

use std::path::{Path, PathBuf};

use rows::Copier;

use super::lock::STORE_LOCK;
use super::opening::{Format, private_directory};
use super::{Access, Lock, Store, calls, changes, migration, pieces, sessions, steps};
use crate::base::error::Result;
use crate::model::{ChangeId, Hash, Known};

/// What a repair has saved.
#[derive(Debug)]
pub(crate) struct Salvaged {
    pub steps: usize,
    /// Those of them that now say that changes may be missing.
    pub doubtful: usize,
    /// Nothing of the history was lost.
    pub is_whole: bool,
    /// Where the damaged journal is kept.
    pub original: PathBuf,
}

impl Store {
    /// Replaces the journal of the store in `directory`, which need not open.
    pub fn salvage(directory: &Path) -> Result<Salvaged> {
        let directory = private_directory(directory)?;
        let _lock = Lock::take(&directory.join(STORE_LOCK), Access::Alone, "the store")?;
        let original = aside::put_aside(&directory)?;

        let (old, broken) = match layout::open_damaged(&directory, &original)? {
            (old, Format::CURRENT) => (old, Vec::new()),
            (old, _) => migrated(old)?,
        };
        let new = Self::draft(&directory, Format::CURRENT)?;
        let is_whole = new.write(|| rebuild(&Copier { old: &old, new: &new, broken }))?;

        new.put_held_aside(&original)?;
        let (steps, doubtful) = new.count_doubtful()?;
        new.publish()?;
        Ok(Salvaged { steps, doubtful, is_whole, original })
    }
}

/// What can be read of a journal of format 1, as a draft of the current format, with the tables
/// that were not intact.
fn migrated(old: Store) -> Result<(Store, Vec<&'static str>)> {
    let draft = Store::draft(&old.directory, Format::FIRST)?;
    let copier = Copier { old: &old, new: &draft, broken: Vec::new() };
    let any: rows::Check = |_| true;

    let mut broken = Vec::new();
    draft.write(|| {
        let mut note = |table, is_intact: bool| broken.extend((!is_intact).then_some(table));
        for table in ["contents", "workspaces", "sessions", "turns", "changes", "reviewed"] {
            note(table, copier.numbered(table, any)?);
        }
        for table in ["known", "marks", "notes"] {
            note(table, copier.keyed(table, any)?);
        }
        note("steps", copier.numbered("steps", |row| migration::old_step(row).is_ok())?);
        note("calls", copier.numbered("calls", |row| migration::old_call(row).is_ok())?);
        // An unfinished restore was a setting then.
        note("workspaces", copier.keyed("settings", any)?);
        note("sqlite_sequence", copier.last_ids()?);
        copier.workspaces_from_their_index()
    })?;

    draft.migrate()?;
    Ok((draft, broken))
}

/// Whether the history is whole. Damage can hide rows without an error, so a table counts as whole
/// only if it is intact or has every id that was given out.
fn rebuild(copier: &Copier) -> Result<bool> {
    let (new, any): (_, rows::Check) = (copier.new, |_| true);
    copier.numbered("contents", |row| row.get::<_, Hash>(0).is_ok())?;
    new.adopt_objects()?;
    copier.numbered("reviewed", any)?;
    copier.keyed("notes", any)?;
    copier.keyed("held", any)?;
    new.adopt_held()?;
    copier.keyed("excluded", any)?;
    copier.numbered("quiet_calls", |row| calls::quiet_call(row).is_ok())?;
    let has_workspaces = copier.numbered("workspaces", any)?;
    if !has_workspaces {
        copier.workspaces_from_their_index()?;
    }
    copier.numbered("sessions", any)?;
    copier.numbered("turns", |row| sessions::turn(row).is_ok())?;
    let has_steps = copier.numbered("steps", |row| steps::step(row).is_ok())?;
    let has_changes = copier.numbered("changes", |row| {
        let is_piece = row.get::<_, Option<String>>("piece").map_or(true, |piece| piece.is_some());
        changes::change(row).is_ok() && (!is_piece || pieces::piece_change(row).is_ok())
    })?;
    let has_marks = copier.keyed("marks", any)?;
    copier.keyed("settings", any)?;
    let has_last_ids = copier.last_ids()?;
    // An old reading would make old whatever gets an id for the second time.
    if has_last_ids {
        copier.numbered("readings", any)?;
    }

    let missing = |is_intact, table| match (is_intact, has_last_ids) {
        (true, _) => Ok(None),
        (false, true) => new.last_missing_id(table),
        (false, false) => Ok(Some(i64::MAX)),
    };
    let (lost_change, lost_step) = (missing(has_changes, "changes")?, missing(has_steps, "steps")?);
    let stray_change = new.last_stray_change()?;
    let had_all_owners = new.replace_lost_owners()?;
    let is_restore_lost = new.reopen_restores(has_workspaces, lost_change.is_some())?;

    // With part of what was known, the rest would look newly made, and an undo would delete it.
    let has_known =
        copier.keyed("known", |row| row.get::<_, Known>(1).is_ok())? && !is_restore_lost;
    if !has_known {
        new.run("DELETE FROM known", [])?;
    }
    new.doubt_known()?;
    let has_calls = copier.numbered("calls", any)?
        && new.open_calls().is_ok_and(|open| open.is_empty() || has_known && had_all_owners);
    if !has_calls {
        new.run("DELETE FROM calls", [])?;
    }

    let is_all_in_doubt = !has_marks || !has_calls || is_restore_lost;
    let last_in_doubt = lost_change.max(stray_change).max(is_all_in_doubt.then_some(i64::MAX));
    last_in_doubt.map_or(Ok(()), |last| new.cast_doubt(ChangeId(last)))?;
    Ok(last_in_doubt.is_none() && lost_step.is_none() && had_all_owners)
}
