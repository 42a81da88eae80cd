//! Changes to pieces of repositories' states. Lists are oldest first.

use std::path::Path;

use rusqlite::Row;

use super::Store;
use super::changes::{CONTESTED, NAMED};
use super::encoding::{Json, path_in};
use crate::base::error::Result;
use crate::model::{
    ChangeId, Content, File, Hash, Piece, PieceChange, State, Step, StepId, Traits, bytes,
};

pub(super) const PIECES: &str = "SELECT * FROM changes WHERE piece NOT NULL";

pub(super) fn piece_change(row: &Row) -> rusqlite::Result<PieceChange> {
    let flags: u8 = row.get(5)?;
    Ok(PieceChange {
        id: row.get(0)?,
        step: row.get(1)?,
        repository: path_in(row, 2)?.into(),
        dropped: row.get::<_, State>(3)?.hash(),
        status: row.get(6)?,
        piece: row.get::<_, Json<Piece>>(8)?.0,
        is_named: flags & NAMED != 0,
        is_contested: flags & CONTESTED != 0,
    })
}

impl Store {
    /// `dropped` is a pack, with its size.
    pub fn add_piece(
        &self,
        step: StepId,
        repository: &Path,
        piece: &Piece,
        dropped: Option<(Hash, u64)>,
        [is_named, is_contested]: [bool; 2],
    ) -> Result {
        let pack = dropped.map_or(State::Absent, |(hash, size)| {
            let (content, traits) = (Content::Kept(hash), Traits::UNKNOWN);
            State::File(File { mode: 0, size, content, shared: 0, traits })
        });
        let flags = u8::from(is_named) * NAMED + u8::from(is_contested) * CONTESTED;
        let sql = "INSERT INTO changes VALUES (NULL, ?, ?, ?, ?, ?, 0, NULL, ?)";
        self.run(sql, (step, bytes(repository), pack, State::Absent, flags, Json(piece))).map(drop)
    }

    pub fn pieces(&self, step: StepId) -> Result<Vec<PieceChange>> {
        self.all(&format!("{PIECES} AND step = ? ORDER BY id"), [step], piece_change)
    }

    pub fn pieces_of<'s>(
        &self,
        steps: impl IntoIterator<Item = &'s Step>,
    ) -> Result<Vec<PieceChange>> {
        let mut pieces = Vec::new();
        for step in steps {
            pieces.append(&mut self.pieces(step.id)?);
        }
        pieces.sort_unstable_by_key(|change| change.id);
        Ok(pieces)
    }

    /// Those of all workspaces after the change `last`.
    pub fn later_pieces(&self, repository: &Path, last: ChangeId) -> Result<Vec<PieceChange>> {
        let sql = format!("{PIECES} AND path = ? AND id > ? ORDER BY id");
        self.all(&sql, (bytes(repository), last), piece_change)
    }

    /// Every pack that has been kept for the repository, newest first.
    pub fn packs_of(&self, repository: &Path) -> Result<Vec<Hash>> {
        let sql = "SELECT before FROM changes WHERE piece NOT NULL AND path = ? GROUP BY before ORDER BY max(id) DESC";
        let states: Vec<State> = self.all(sql, [bytes(repository)], |row| row.get(0))?;
        Ok(states.iter().filter_map(State::hash).collect())
    }

    /// The call has turned out to have run git as it said.
    pub fn confirm_pieces(&self, step: StepId) -> Result {
        let sql = "UPDATE changes SET flags = flags | ? WHERE piece NOT NULL AND step = ?";
        self.run(sql, (NAMED, step)).map(drop)
    }
}
