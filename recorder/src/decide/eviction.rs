//! What gives way when the store is past its size.

use crate::model::{Change, Rank};

/// What a change's step has to do with how much its contents matter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Circumstances {
    pub is_by_user: bool,
    /// It is not known to be a day old.
    pub is_recent: bool,
    /// It is in the newest turn, or came after that.
    pub is_newest: bool,
}

/// Of the contents before and after a change. The first `is_users_own` if no call has made it.
pub(crate) fn ranks(change: &Change, step: Circumstances, is_users_own: bool) -> [Rank; 2] {
    let Change { before, after, .. } = change;
    let is_gutted = match (before.file(), after.file()) {
        (Some(old), Some(new)) => new.size < old.size / 2,
        _ => true,
    };
    let is_overwritten = is_users_own && !step.is_by_user && !before.has_content_of(after);
    let is_removed = change.is_work() && (is_gutted || is_overwritten);

    match (change.is_rebuildable, step.is_newest) {
        (true, true) => [Rank::JustCleared, Rank::Rebuildable],
        (true, false) => [Rank::Rebuildable; 2],
        (false, true) => [Rank::InUse; 2],
        _ if is_removed && step.is_recent => [Rank::JustRemoved, Rank::Superseded],
        _ if is_removed => [Rank::Old, Rank::Superseded],
        _ => [Rank::Superseded; 2],
    }
}

/// What goes as one, since part of it would be of little use.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Lot {
    pub rank: Rank,
    pub bytes: u64,
    /// It is a turn's steps, and not their contents. History keeps no holes, so none goes early.
    pub is_steps: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    /// Of the whole store, which is more than its lots.
    pub size: u64,
    pub limit: u64,
    /// How many more bytes the disk should have free.
    pub shortage: u64,
}

/// The places in `lots` of those that go. They come by rank, and within each the oldest first.
pub(crate) fn evict(lots: &[Lot], Room { size, limit, shortage }: Room) -> Vec<usize> {
    let up_to = |rank| (0..lots.len()).filter(move |&index| lots[index].rank <= rank);
    let bytes_up_to = |rank| up_to(rank).map(|index| lots[index].bytes).sum::<u64>();
    let size = size.saturating_sub(bytes_up_to(Rank::Pending) - bytes_up_to(Rank::Present));
    let is_desperate = shortage > bytes_up_to(Rank::JustCleared);
    let highest = if is_desperate { Rank::JustRemoved } else { Rank::JustCleared };

    // If what must stay is past the limit by itself, giving up all history would be in vain. The
    // rest then has the limit to itself.
    let staying = size.saturating_sub(bytes_up_to(highest));
    let is_in_vain = staying > limit && (shortage == 0 || is_desperate);
    let room = if is_in_vain { limit } else { limit.saturating_sub(staying) };

    // One that could not stay anyway takes no others with it, and few of the last day's should go.
    let mut order: Vec<usize> = up_to(highest).collect();
    order.sort_by_key(|&index| {
        let Lot { rank, bytes, is_steps } = lots[index];
        let fits = bytes <= room || is_steps;
        (rank > Rank::Rebuildable, fits, rank, (rank == Rank::JustRemoved).then_some(!bytes))
    });

    let (mut left, mut chosen) = (size - staying, Vec::<usize>::new());
    for index in order {
        let Lot { rank, bytes, .. } = lots[index];
        // Going a little below the limit keeps the next step from starting this again.
        let makes_a_margin = left + limit / 10 > room
            && rank < Rank::JustRemoved
            && chosen.last().is_some_and(|&last| lots[last].rank == rank);
        if left > room || makes_a_margin || is_in_vain && rank == Rank::Rebuildable {
            chosen.push(index);
            left = left.saturating_sub(bytes);
        }
    }
    chosen
}

#[cfg(test)]
mod tests {
    use Rank::*;

    use super::*;
    use crate::model::{Content, Stamp, State, Traits};

    #[test]
    fn what_matters_least_goes_first() {
        type Case = (&'static [(Rank, u64)], u64, &'static [usize]);
        let cases: [Case; 16] = [
            (&[(Rebuildable, 50), (Old, 50)], 0, &[]),
            (&[(Rebuildable, 30), (Superseded, 30), (Old, 50)], 0, &[0]),
            (&[(Rebuildable, 10), (Superseded, 30), (Old, 40), (Old, 40)], 0, &[0, 1]),
            (&[(Superseded, 10), (Old, 40), (Old, 40), (InUse, 40)], 0, &[0, 1]),
            // A margin is made only of what is as cheap.
            (&[(Superseded, 8), (Superseded, 8), (Superseded, 8), (Old, 80)], 0, &[0, 1]),
            (&[(Rebuildable, 8), (Old, 1), (JustCleared, 95)], 0, &[0]),
            // The newest build output outlasts what can give way, if that is any help.
            (&[(Old, 30), (JustCleared, 80)], 0, &[0]),
            (&[(Old, 30), (JustCleared, 120)], 0, &[1]),
            (&[(JustCleared, 80), (JustRemoved, 30)], 0, &[0]),
            (&[(Superseded, 5), (Old, 5), (Old, 300)], 0, &[2]),
            // What is held past the limit does not cost all other history.
            (&[(Rebuildable, 5), (Superseded, 5), (Old, 5), (JustRemoved, 300)], 0, &[0]),
            (&[(Old, 60), (Old, 60), (Present, 300)], 0, &[0]),
            (&[(Old, 30), (Pending, 80)], 0, &[]),
            // The disk is short of room.
            (&[(Old, 30), (JustRemoved, 300)], 20, &[0]),
            (&[(JustRemoved, 1), (JustRemoved, 70), (JustRemoved, 60)], 20, &[1]),
            (&[(JustRemoved, 1), (Present, 200), (InUse, 200)], 20, &[]),
        ];
        for (lots, shortage, expected) in cases {
            let lot = |&(rank, bytes)| Lot { rank, bytes, is_steps: false };
            let lots: Vec<Lot> = lots.iter().map(lot).collect();
            let room = Room { size: lots.iter().map(|lot| lot.bytes).sum(), limit: 100, shortage };
            assert_eq!(evict(&lots, room), expected, "{lots:?}");
        }
    }

    #[test]
    fn overwriting_the_users_version_is_removing_it() {
        let file = |size: u8| {
            let stamp = Stamp { size: size.into(), ..Stamp::default() };
            stamp.file(Content::Kept([size; 32]), Traits::UNKNOWN)
        };
        let old = Circumstances::default();
        let (recent, newest) =
            (Circumstances { is_recent: true, ..old }, Circumstances { is_newest: true, ..old });

        for (after, is_rebuildable, step, is_users_own, expected) in [
            (State::Absent, false, recent, false, JustRemoved),
            (State::Absent, false, old, false, Old),
            (file(11), false, recent, true, JustRemoved),
            (file(11), false, old, true, Old),
            (file(11), false, recent, false, Superseded),
            (file(11), false, Circumstances { is_by_user: true, ..recent }, true, Superseded),
            (file(10), false, recent, true, Superseded),
            (file(0), false, recent, false, JustRemoved),
            (file(11), false, newest, false, InUse),
            (State::Absent, true, recent, true, Rebuildable),
            (State::Absent, true, newest, true, JustCleared),
        ] {
            let change = Change { before: file(10), after, is_rebuildable, ..Change::default() };
            assert_eq!(ranks(&change, step, is_users_own)[0], expected, "{change:?} {step:?}");
        }
    }
}
