//! Takes the changes to one piece out of what it is now.

use std::collections::BTreeMap;

use crate::model::{Bytes, Key, Piece, PieceChange, Stash, Value};

use super::{Hindrance, PieceItem};

pub(super) fn revert(key: &Key, run: &[&PieceChange], now: &Value) -> PieceItem {
    let pieces = run.iter().map(|change| &change.piece);
    let (want, hindrance) = match key {
        Key::Stash => {
            let step_back = |list: Value, Piece { before, after, .. }: &Piece| {
                revert_stashes(before.stashes(), after.stashes(), list.stashes())
            };
            (pieces.rev().fold(now.clone(), step_back), None)
        }
        Key::Index(_) => {
            let (entries, staying) = revert_entries(run, now);
            (entries, (!staying.is_empty()).then_some(Hindrance::StagedSince(staying)))
        }
        _ => match take_back(&ends_of(run), now) {
            Some(want) => (want.clone(), None),
            None => (now.clone(), Some(Hindrance::Changed)),
        },
    };

    let deletion = run.iter().find(|change| change.piece.after == Value::Absent);
    PieceItem {
        key: key.clone(),
        now: now.clone(),
        want,
        changes: run.iter().map(|change| change.id).collect(),
        is_named: run.iter().all(|change| change.is_named),
        settings: deletion.map(|change| change.piece.note.settings.clone()).unwrap_or_default(),
        hindrance,
    }
}

/// Whether the piece went somewhere and came back, with nobody else in between.
pub(super) fn comes_to_nothing(run: &[&PieceChange]) -> bool {
    stretches(&ends_of(run)).next().is_none()
}

fn ends_of<'r>(run: &[&'r PieceChange]) -> Vec<(&'r Value, &'r Value)> {
    run.iter().map(|change| (&change.piece.before, &change.piece.after)).collect()
}

/// Joins the changes that follow on each other. A value on the way is no sign of them, since the
/// user may have chosen it again.
fn stretches<'v, T: PartialEq>(
    changes: &[(&'v T, &'v T)],
) -> impl DoubleEndedIterator<Item = (&'v T, &'v T)> {
    let joined = changes.chunk_by(|(_, after), (before, _)| after == before);
    let ends = joined.filter_map(|stretch| Some((stretch.first()?.0, stretch.last()?.1)));
    ends.filter(|(before, after)| before != after)
}

/// `changes` are the values before and after, oldest first. `None` if someone has set another since.
fn take_back<'v, T: PartialEq>(changes: &[(&'v T, &'v T)], now: &'v T) -> Option<&'v T> {
    stretches(changes).rev().try_fold(now, |value, (before, after)| {
        (value == after || value == before).then_some(before)
    })
}

/// What was stashed goes, and what was dropped gets its place back.
fn revert_stashes(before: &[Stash], after: &[Stash], now: &[Stash]) -> Value {
    if now == after {
        return Value::of_stashes(before.to_vec());
    }

    let mut list = now.to_vec();
    list.retain(|stash| before.contains(stash) || !after.contains(stash));
    let mut place = 0;
    for stash in before {
        if let Some(own) = list.iter().position(|other| other == stash) {
            place = own + 1;
        } else if !after.contains(stash) {
            list.insert(place, stash.clone());
            place += 1;
        }
    }
    Value::of_stashes(list)
}

/// With the paths that have been staged anew since.
fn revert_entries(run: &[&PieceChange], now: &Value) -> (Value, Vec<Bytes>) {
    let mut by_path: BTreeMap<&Bytes, Vec<_>> = BTreeMap::new();
    for Piece { before, after, .. } in run.iter().map(|change| &change.piece) {
        for ((path, old), (_, new)) in before.entries().iter().zip(after.entries()) {
            by_path.entry(path).or_default().push((old, new));
        }
    }

    let (mut want, mut staying) = (Vec::new(), Vec::new());
    for (path, entries) in now.entries() {
        let back = take_back(by_path.get(path).map_or(&[], Vec::as_slice), entries);
        staying.extend(back.is_none().then(|| path.clone()));
        want.push((path.clone(), back.unwrap_or(entries).clone()));
    }
    (Value::Entries(want), staying)
}
