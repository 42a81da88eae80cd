//! What a turn comes to, counted once.

use crate::base::error::Result;
use crate::journal::Store;
use crate::model::{Change, Counts, Tally, TurnId, Undone, WorkspaceId};

impl Counts {
    pub fn of(store: &Store, mut changes: Vec<Change>) -> Self {
        let of_all = Undone::of(&changes);
        changes.retain(Change::is_work);
        let has_work = !changes.is_empty();

        let undone = if has_work { Undone::of(&changes) } else { of_all };
        let tally = if undone == Undone::Yes {
            Tally::of(store, changes)
        } else {
            Tally::of_live(store, changes)
        };
        Self { tally, undone, has_work }
    }
}

pub(crate) fn counts_of_turn(
    store: &Store,
    workspace: WorkspaceId,
    turn: TurnId,
) -> Result<Counts> {
    let Some(last) = store.last_change_of_turn(workspace, turn)? else {
        return Ok(Counts::of(store, Vec::new()));
    };
    if let Some(counts) = store.counts(turn, last)? {
        return Ok(counts);
    }

    let counts = Counts::of(store, store.changes_of_turn(workspace, turn)?);
    // On a full disk they are still right, and are only counted again.
    store.set_counts(turn, last, &counts).ok();
    Ok(counts)
}
