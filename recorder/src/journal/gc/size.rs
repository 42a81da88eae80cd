//! Measures the store, and drops what matters least if it is past `max-store-size`.

use std::collections::{BTreeMap, HashSet};

use super::Collected;
use crate::base::error::Result;
use crate::decide::{Room, evict};
use crate::journal::Store;
use crate::model::{Rank, Why};

/// A disk is short of room if it has less free than this, and less than a twentieth.
const AMPLE_BYTES: u64 = 1 << 30;

impl Store {
    /// Without the journal's free pages, which a collection gives back.
    pub fn size(&self) -> Result<u64> {
        let held: u64 = self.sizes_of_held()?.into_iter().map(|(_, bytes)| bytes).sum();
        Ok(self.size_without_held()?.cast_unsigned() + held)
    }

    fn size_without_held(&self) -> Result<i64> {
        let sql = "SELECT (SELECT (page_count - freelist_count) * page_size
                           FROM pragma_page_count, pragma_freelist_count, pragma_page_size)
                        + (SELECT coalesce(sum(stored), 0) FROM contents WHERE data IS NULL)";
        Ok(self.value(sql, [])?.unwrap_or(0))
    }

    /// Looks at no file, so it counts clones that take no room.
    fn rough_size(&self) -> Result<i64> {
        let sql = "SELECT CAST(total(size) AS INTEGER) FROM held WHERE holder IS NULL";
        Ok(self.size_without_held()?.saturating_add(self.value(sql, [])?.unwrap_or(0)))
    }

    /// Whether the store may be past `limit`, with a chance of getting smaller. One that the last
    /// collection left there waits until it has grown by a tenth, or for the next hour or turn.
    pub(super) fn may_shrink(&self, limit: u64, has_an_hour_passed: bool) -> Result<bool> {
        let size = self.rough_size()?.saturating_sub(self.setting("uncounted")?.unwrap_or(0));
        if size.max(0).cast_unsigned() <= limit {
            return Ok(false);
        }
        let Some(left) = self.setting("left past limit")? else { return Ok(true) };

        let turn = self.last_ended_turn()?;
        Ok(has_an_hour_passed
            || size.saturating_sub(left) > (limit / 10).cast_signed()
            || self.setting("waiting after turn")?.is_some_and(|last| last != turn))
    }

    /// Of those that have steps.
    fn last_ended_turn(&self) -> Result<i64> {
        let sql = "SELECT turn FROM steps s NOT INDEXED CROSS JOIN turns t ON t.id = turn
                   WHERE finish NOT NULL ORDER BY s.id DESC LIMIT 1";
        Ok(self.value(sql, [])?.unwrap_or(0))
    }

    pub(super) fn shrink(&self, limit: u64, collected: &mut Collected) -> Result {
        let (first_size, shortage) = (self.size()?, self.shortage());
        collected.size = first_size;

        // Lots can share chunks and pages, so that they free less than they seem to.
        while collected.size > limit {
            let shortage = shortage.saturating_sub(first_size.saturating_sub(collected.size));
            let room = Room { size: collected.size, limit, shortage };
            if !self.write(|| self.drop_lots(room, collected))? {
                break;
            }
            collected.has_made_room = true;
            collected.size = self.size()?;
        }

        let size = collected.size.cast_signed();
        let passing: u64 = collected.kept.range(Rank::Pending..).map(|(_, bytes)| bytes).sum();
        let waits = passing > limit / 10;
        self.write(|| {
            self.set("uncounted", Some(self.rough_size()? - size))?;
            self.set("left past limit", (collected.size > limit).then_some(size))?;
            self.set("waiting after turn", waits.then_some(self.last_ended_turn()?))
        })
    }

    /// False if none may go.
    fn drop_lots(&self, room: Room, collected: &mut Collected) -> Result<bool> {
        let units = self.units()?;
        let (lots, cargoes) = self.lots(&units)?;
        let chosen = evict(&lots, room);
        if chosen.is_empty() {
            let staying = lots.iter().filter(|lot| lot.rank >= Rank::JustRemoved);
            staying.for_each(|lot| add(&mut collected.kept, lot.rank, lot.bytes));
            return Ok(false);
        }

        let mut copies = HashSet::new();
        for (lot, cargo) in chosen.into_iter().map(|index| (&lots[index], &cargoes[index])) {
            let unit = cargo.unit.map(|index| &units[index]);
            if let Some(unit) = unit.filter(|_| lot.is_steps) {
                self.drop_unit(unit, collected)?;
                continue;
            }

            copies.extend(cargo.copies.iter().copied());
            let rank = if lot.rank == Rank::JustCleared { Rank::Rebuildable } else { lot.rank };
            add(&mut collected.copies, rank, lot.bytes);
            if let Some(unit) = unit {
                collected.workspaces.extend(self.workspace(unit.workspace)?.map(|own| own.root));
            }
        }

        // A base goes only with all its deltas, or it would free nothing.
        self.add_dependents(&mut copies)?;
        self.drop_copies(Why::Dropped, |_, copy| copies.contains(copy))?;
        self.drop_unused_copies()?;
        Ok(true)
    }

    /// How many more bytes the store's disk should have free.
    fn shortage(&self) -> u64 {
        rustix::fs::statvfs(&self.directory).map_or(0, |disk| {
            let bytes = |blocks: u64| blocks.saturating_mul(disk.f_frsize);
            AMPLE_BYTES.min(bytes(disk.f_blocks) / 20).saturating_sub(bytes(disk.f_bavail))
        })
    }
}

fn add(sums: &mut BTreeMap<Rank, u64>, rank: Rank, bytes: u64) {
    *sums.entry(rank).or_default() += bytes;
}
