//! Leaves out what would need a file of which there is no copy, or would destroy one.

use std::collections::HashSet;

use super::{Item, Obstacle, Verdict, World};
use crate::model::State;

/// Such a file can still come back from where the store holds it, or from where it was moved to.
pub(super) fn check(items: &mut [Item], world: &impl World) {
    let changes_content = |item: &Item| item.is_written() && !item.now.has_content_of(&item.want);

    // One that is left out no longer gives or takes a file.
    let mut has_left_one = true;
    while std::mem::take(&mut has_left_one) {
        let prints = |side: fn(&Item) -> &State| -> HashSet<u64> {
            let changing = items.iter().filter(|item| changes_content(item));
            changing.filter_map(|item| side(item).print()).collect()
        };
        let (leaving, wanted) = (prints(|item| &item.now), prints(|item| &item.want));

        for item in items.iter_mut().filter(|item| changes_content(item)) {
            let is_among = |state: &State, prints: &HashSet<u64>| {
                state.print().is_some_and(|print| prints.contains(&print))
            };
            let missing = item
                .want
                .uncopied()
                .filter(|_| !is_among(&item.want, &leaving) && !is_held(&item.want, world));
            let lost =
                item.now.uncopied().filter(|why| !why.is_thrift() && !is_among(&item.now, &wanted));

            if let Some(obstacle) =
                missing.map(Obstacle::NoCopyFromBefore).or(lost.map(Obstacle::NoCopyOfNow))
            {
                item.verdict = Verdict::Left(obstacle);
                has_left_one = true;
            }
        }
    }
}

pub(super) fn is_held(state: &State, world: &impl World) -> bool {
    state.print().zip(state.file()).is_some_and(|(print, file)| world.is_held(print, file.size))
}
