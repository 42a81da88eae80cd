//! Random days of two agents and a user, held against a reference that knows who did what: after
//! each undo and rewind the agent's change is gone and the user's is there, or the status is not 0.
//!
//! `TAKEBACK_SEED` is the first seed, and `TAKEBACK_DAYS` says how many are tried.

mod day;
mod reference;

use std::panic::{AssertUnwindSafe, catch_unwind};

use day::{Day, Score};

use crate::property::setting;

/// Each once led to a wrong undo, or to a needless conflict.
#[test]
fn hard_days_do() {
    for seed in [
        1896, 2758, 3396, 4169, 5716, 9310, 11318, 19777, 20716, 21937, 30467, 45002, 111597,
        203585, 205472, 208213, 208482, 209369, 220225, 222362, 329195, 330372, 339522, 406113,
        756728, 580465, 582426, 588688,
    ] {
        Day::new(seed).live(&mut Score::default());
    }
}

#[test]
fn every_undo_and_rewind_agrees_with_the_reference() {
    let (first, days) = (setting("TAKEBACK_SEED", 0), setting("TAKEBACK_DAYS", 300));
    let mut score = Score::default();
    let mut wrong = Vec::new();
    for seed in first..first + days {
        let lived = catch_unwind(AssertUnwindSafe(|| Day::new(seed).live(&mut score)));
        wrong.extend(lived.err().map(|_| seed));
    }

    println!("{days} days: {score:?}");
    assert!(wrong.is_empty(), "wrong with the seeds {wrong:?}");
    // Refusing everything would agree with the reference too.
    assert!(days < 300 || score.exact > 2 * (score.conflicts + score.partial), "{score:?}");
    assert!(
        days < 300 || score.conflicts > 0 && score.partial > 0 && score.rewinds > 0,
        "{score:?}"
    );
}
