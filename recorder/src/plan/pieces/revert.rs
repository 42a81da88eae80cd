//! Takes the changes to one piece out of what it is now.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{Bytes, IndexEntry, Key, Piece, PieceChange, Stash, Value};

use super::{Hindrance, PieceItem};

pub(super) fn revert(key: &Key, run: &[&PieceChange], now: &Value) -> PieceItem {
    let (mut want, mut hindrance) = (now.clone(), None);
    for Piece { before, after, .. } in run.iter().rev().map(|change| &change.piece) {
        match key {
            Key::Stash => want = revert_stashes(before.stashes(), after.stashes(), want.stashes()),
            Key::Index(_) => {}
            _ if want == *after => want = before.clone(),
            _ if want == *before => {}
            _ => hindrance = Some(Hindrance::Changed),
        }
    }

    if let Key::Index(_) = key {
        let (entries, staying) = revert_entries(run, now);
        (want, hindrance) =
            (entries, (!staying.is_empty()).then_some(Hindrance::StagedSince(staying)));
    } else if hindrance.is_some() {
        want = now.clone();
    }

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
    let now: BTreeMap<&Bytes, &Vec<IndexEntry>> =
        now.entries().iter().map(|(path, entries)| (path, entries)).collect();
    let (mut want, mut staying) = (now.clone(), BTreeSet::new());
    for Piece { before, after, .. } in run.iter().rev().map(|change| &change.piece) {
        for ((path, old), (_, new)) in before.entries().iter().zip(after.entries()) {
            match want.get_mut(path) {
                Some(entries) if *entries == new => *entries = old,
                Some(entries) if *entries != old => _ = staying.insert(path),
                _ => {}
            }
        }
    }

    let end = |(path, entries): (&Bytes, &Vec<IndexEntry>)| {
        (path.clone(), if staying.contains(path) { now[path] } else { entries }.clone())
    };
    (
        Value::Entries(want.into_iter().map(end).collect()),
        staying.iter().copied().cloned().collect(),
    )
}
