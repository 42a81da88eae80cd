//! Sorts all that takes room into lots, by how much it matters and by its turn.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::units::Unit;
use crate::base::clock::DAY;
use crate::base::error::Result;
use crate::decide::{Circumstances, Lot, Reading, ranks};
use crate::journal::Store;
use crate::journal::changes::{REBUILDABLE, change};
use crate::journal::copies::CopyId;
use crate::model::{Rank, Reach, StepId, StepKind, Worth};

/// What goes with a lot.
#[derive(Default)]
pub(super) struct Cargo {
    /// Its place among the units, unless only known files need it.
    pub unit: Option<usize>,
    pub copies: Vec<CopyId>,
}

/// A copy belongs to the strongest claim on it, and of those to the latest unit's.
#[derive(Default)]
struct Claims(HashMap<CopyId, (Rank, Option<usize>)>);

impl Claims {
    fn add(&mut self, copy: CopyId, claim: (Rank, Option<usize>)) {
        self.0.entry(copy).and_modify(|old| *old = claim.max(*old)).or_insert(claim);
    }
}

impl Store {
    /// By rank, and within each the oldest first.
    pub(super) fn lots(&self, units: &[Unit]) -> Result<(Vec<Lot>, Vec<Cargo>)> {
        let yesterday = self.calendar()?.older_than(DAY);
        let newest = units.iter().rposition(|unit| unit.turn.is_some());
        let circumstances = |index: usize| Circumstances {
            is_by_user: false,
            is_recent: yesterday.is_none_or(|then| units[index].last_step() > then.step),
            is_newest: newest.is_some_and(|newest| {
                index == newest
                    || index > newest && units[index].workspace == units[newest].workspace
            }),
        };

        let mut claims = self.claims_of_changes(units, circumstances)?;
        self.add_claims_of_bookmarks(&mut claims)?;
        self.add_claims_of_known(&mut claims, yesterday)?;
        for (delta, parts) in self.parts_of_deltas()? {
            if let Some(&claim) = claims.0.get(&CopyId::Content(delta)) {
                parts.into_iter().for_each(|part| claims.add(CopyId::Content(part), claim));
            }
        }

        let mut lots: BTreeMap<_, (u64, Vec<CopyId>)> = BTreeMap::new();
        for (copy, bytes) in self.sizes_of_copies()? {
            if let Some(&(rank, unit)) = claims.0.get(&copy) {
                let lot = lots.entry((rank, unit, false)).or_default();
                lot.0 += bytes;
                lot.1.push(copy);
            }
        }
        for (index, unit) in units.iter().enumerate() {
            let Circumstances { is_recent, is_newest, .. } = circumstances(index);
            if !(is_recent || is_newest || unit.must_stay) {
                lots.insert((Rank::Old, Some(index), true), (self.size_of_rows(unit)?, Vec::new()));
            }
        }

        let split = |((rank, unit, is_steps), (bytes, copies))| {
            (Lot { rank, bytes, is_steps }, Cargo { unit, copies })
        };
        Ok(lots.into_iter().map(split).unzip())
    }

    fn claims_of_changes(
        &self,
        units: &[Unit],
        circumstances: impl Fn(usize) -> Circumstances,
    ) -> Result<Claims> {
        let mut unit_of: HashMap<StepId, usize> = HashMap::new();
        for (index, unit) in units.iter().enumerate() {
            unit_of.extend(unit.steps.iter().map(|&step| (step, index)));
        }
        let (held, restores) = (self.held_prints()?, self.unfinished_restores()?);

        let (mut claims, mut made_by_calls) = (Claims::default(), HashSet::new());
        let sql = "SELECT c.*, kind FROM changes c CROSS JOIN steps s ON s.id = step ORDER BY c.id";
        self.all(sql, [], |row| {
            let (change, kind): (_, StepKind) = (change(row)?, row.get("kind")?);
            let Some(&unit) = unit_of.get(&change.step) else { return Ok(()) };
            let [before, after] = [&change.before, &change.after].map(|own| CopyId::of(own, &held));

            let step = Circumstances { is_by_user: kind == StepKind::User, ..circumstances(unit) };
            let is_users_own = before.is_some_and(|copy| !made_by_calls.contains(&copy));
            let is_restoring = restores.iter().any(|(_, restore)| *restore == change.step);
            let [old, new] =
                if is_restoring { [Rank::InUse; 2] } else { ranks(&change, step, is_users_own) };

            before.into_iter().for_each(|copy| claims.add(copy, (old, Some(unit))));
            if let Some(copy) = after {
                if kind == StepKind::Call && !claims.0.contains_key(&copy) {
                    made_by_calls.insert(copy);
                }
                claims.add(copy, (new, Some(unit)));
            }
            Ok(())
        })?;
        Ok(claims)
    }

    /// For each path, what its first change since has replaced.
    fn add_claims_of_bookmarks(&self, claims: &mut Claims) -> Result {
        let held = self.held_prints()?;
        let sql = "SELECT before, min(c.id) FROM changes c CROSS JOIN steps s ON s.id = step
                   WHERE c.id > ? AND workspace = ? AND flags & ? = 0
                   GROUP BY path, iif(piece IS NULL, 0, c.id)";
        for step in self.all_bookmarks()? {
            let last = step.bookmark().map(|(_, last)| last);
            for before in self.all(sql, (last, step.workspace, REBUILDABLE), |row| row.get(0))? {
                let copy = CopyId::of(&before, &held);
                copy.into_iter().for_each(|copy| claims.add(copy, (Rank::Bookmarked, None)));
            }
        }
        Ok(())
    }

    fn add_claims_of_known(&self, claims: &mut Claims, yesterday: Option<Reading>) -> Result {
        let (mut scanned, mut named) = (self.roots_in_use(yesterday)?, HashSet::new());
        for watch in self.open_calls()?.into_iter().flat_map(|open| open.watches) {
            if watch.reach < Reach::Scan { &mut named } else { &mut scanned }.insert(watch.path);
        }
        let is_in = |path: &Path, roots: &HashSet<PathBuf>| {
            path.ancestors().any(|above| roots.contains(above))
        };

        // What a restore has brought back is not known for what it is, but its change is.
        let was_rebuildable = |path: &Path| {
            self.latest_change(path).ok().flatten().is_some_and(|last| last.is_rebuildable)
        };
        let held = self.held_prints()?;
        self.each_known_below(Path::new("/"), |path, known| {
            let Some(copy) = CopyId::of(&known.state, &held) else { return };
            let rank = if is_in(path, &named) {
                Rank::Pending
            } else if known.worth == Worth::Rebuildable || was_rebuildable(path) {
                Rank::Rebuildable
            } else if is_in(path, &scanned) {
                Rank::Present
            } else {
                Rank::Spare
            };
            claims.add(copy, (rank, None));
        })
    }

    pub(super) fn sizes_of_copies(&self) -> Result<Vec<(CopyId, u64)>> {
        let mut sizes = self.all("SELECT hash, stored FROM contents", [], |row| {
            Ok((CopyId::Content(row.get(0)?), row.get::<_, i64>(1)?.cast_unsigned()))
        })?;
        let held = self.sizes_of_held()?.into_iter();
        sizes.extend(held.map(|(print, bytes)| (CopyId::Held(print), bytes)));
        Ok(sizes)
    }

    /// Roughly, with their indexes.
    fn size_of_rows(&self, unit: &Unit) -> Result<u64> {
        let sql = "SELECT length(cause) + length(gaps) + (
                       SELECT coalesce(sum(2 * length(path) + length(before) + length(after) + 50), 0)
                       FROM changes WHERE step = ?1)
                   FROM steps WHERE id = ?1";
        let of_step = |step| Ok(self.value(sql, [step])?.map_or(0, i64::cast_unsigned));
        unit.steps.iter().map(of_step).sum()
    }
}
