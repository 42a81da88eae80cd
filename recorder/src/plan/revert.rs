//! Takes the edits of one path out of what it holds now.

use std::mem::discriminant;

use super::copies::is_held;
use super::{Item, Obstacle, Rules, Verdict, World};
use crate::base::error::{Error, Result};
use crate::compare::merge::{merge, merge_by_force};
use crate::model::{Content, Edit, File, State, Traits, repository_holding};

/// The labels of conflict markers.
const SIDES: [&str; 2] = ["now", "before the agent's change"];

/// A state without what an edit did.
pub(super) enum Reverted {
    Cleanly(State),
    WithMarkers(State),
    Not,
}

/// `run` is all the edits of one path, oldest first. They are used up.
pub(super) fn item(run: &mut [Edit], world: &impl World, rules: &Rules) -> Result<Option<Item>> {
    let (Some(oldest), Some(newest)) = (run.first(), run.last()) else { return Ok(None) };
    let now = world.state(&oldest.path)?;
    let is_gits = repository_holding(&oldest.path).is_some();
    let is_log = run.iter().all(|edit| edit.is_log);

    let (want, mut verdict) = if is_log && !now.is_dir() {
        let is_untouched = now == oldest.before || now == newest.after && run.len() == 1;
        let verdict = if is_untouched { Verdict::Fine } else { log_in_use(run, rules) };
        (oldest.before.clone(), verdict)
    } else if rules.is_rewind && (!is_gits || now == newest.after) {
        (oldest.before.clone(), Verdict::Fine)
    } else {
        revert_all(run, &now, is_gits, world, rules)?
    };

    let lacks_a_copy = !now.has_content_of(&want) && want.uncopied().or(now.uncopied()).is_some();
    if !matches!(verdict, Verdict::Conflict(_) | Verdict::Spared) && now != want {
        let obstacle = obstacle(&now, &want, world)?;
        if is_log && !has_lost_text(run) && (lacks_a_copy || obstacle.is_some()) {
            verdict = Verdict::Spared;
        } else if let Some(obstacle) = obstacle {
            verdict = Verdict::Left(obstacle);
        }
    }

    let is_named = run.iter().all(|edit| edit.is_named);
    let changes = run.iter_mut().flat_map(|edit| std::mem::take(&mut edit.changes)).collect();
    let path = run.first_mut().map(|edit| std::mem::take(&mut edit.path));
    Ok(path.map(|path| Item { path, now, want, changes, is_named, is_log, verdict }))
}

fn has_lost_text(run: &[Edit]) -> bool {
    let size = |state: &State| state.file().map_or(0, |file| file.size);
    run.iter().any(|edit| {
        size(&edit.after) < size(&edit.before) && (edit.is_named || !edit.after.exists())
    })
}

/// A tool may have it open, so it is not merged.
fn log_in_use(run: &[Edit], rules: &Rules) -> Verdict {
    if !has_lost_text(run) {
        Verdict::Spared
    } else if rules.force {
        Verdict::Forced
    } else {
        Verdict::Left(Obstacle::LogInUse)
    }
}

fn revert_all(
    run: &[Edit],
    now: &State,
    is_gits: bool,
    world: &impl World,
    rules: &Rules,
) -> Result<(State, Verdict)> {
    let (mut want, mut verdict) = (now.clone(), Verdict::Fine);
    for edit in run.iter().rev() {
        let obstacle = edit.changes.iter().find_map(|change| rules.blocked.get(change));
        // Removing a directory takes nobody's work, since one that holds any stays. An edit that
        // comes to nothing may have cancelled another conversation's.
        let stays = want == edit.before && edit.before != edit.after || want.is_dir();
        if let Some(obstacle) = obstacle.filter(|_| !stays) {
            if !rules.force {
                return Ok((want, Verdict::Conflict(obstacle.clone())));
            }
            verdict = Verdict::Forced;
        }

        match revert(edit, &want, !is_gits, world)? {
            Reverted::Cleanly(state) => {
                if state != edit.before && state != want && verdict == Verdict::Fine {
                    verdict = Verdict::Merged;
                }
                want = state;
            }
            Reverted::WithMarkers(state) if rules.writes_markers => {
                (want, verdict) = (state, Verdict::Marked);
            }
            // Lines that are not in the way of some hunks have nothing to do with them.
            Reverted::WithMarkers(State::File(file))
                if rules.force && rules.partial.contains(&edit.last_change()) =>
            {
                let [base, ours, theirs] = [&edit.after, &want, &edit.before]
                    .map(|side| world.text(side).unwrap_or_default());
                let text = merge_by_force(&base, &ours, &theirs);
                let (size, content) = (text.len() as u64, Content::Kept(world.keep(text)?));
                (want, verdict) = (State::File(File { size, content, ..file }), Verdict::Forced);
            }
            _ if rules.force && !is_gits => {
                (want, verdict) = (edit.before.clone(), Verdict::Forced)
            }
            // It could not come back anyway, so it does not hold up the rest.
            _ if let Some(why) =
                edit.before.uncopied().filter(|_| !is_held(&edit.before, world)) =>
            {
                return Ok((edit.before.clone(), Verdict::Left(Obstacle::NoCopyFromBefore(why))));
            }
            _ => return Ok((want, Verdict::Conflict(Obstacle::ChangedSince(edit.last_change())))),
        }
    }
    Ok((want, verdict))
}

/// A three-way merge of whole values.
fn pick<T: PartialEq + Clone>(before: &T, after: &T, now: &T) -> Option<T> {
    if now == after {
        Some(before.clone())
    } else {
        (now == before || before == after).then(|| now.clone())
    }
}

pub(super) fn revert(
    Edit { before, after, .. }: &Edit,
    state: &State,
    may_merge: bool,
    world: &impl World,
) -> Result<Reverted> {
    // Traits are merged apart from the rest, since they never conflict.
    let bare = [before, after, state].map(|side| side.clone().with_traits(Traits::UNKNOWN));
    let is_same_kind = |a: &State, b: &State| discriminant(a) == discriminant(b);
    let with_traits = |reverted: State| {
        let traits = if !is_same_kind(&reverted, state) {
            before.traits().clone()
        } else {
            state.traits().without(before.traits(), after.traits())
        };
        reverted.with_traits(traits)
    };

    Ok(match revert_bare(&bare, may_merge, world)? {
        Reverted::Cleanly(state) => Reverted::Cleanly(with_traits(state)),
        Reverted::WithMarkers(state) => Reverted::WithMarkers(with_traits(state)),
        Reverted::Not => Reverted::Not,
    })
}

fn revert_bare(
    [before, after, state]: &[State; 3],
    may_merge: bool,
    world: &impl World,
) -> Result<Reverted> {
    if let Some(picked) = pick(before, after, state) {
        return Ok(Reverted::Cleanly(picked));
    }

    let (old, new, now) = match (before, after, state) {
        (_, State::Dir { .. }, State::Dir { .. }) if !before.is_dir() => {
            return Ok(Reverted::Cleanly(before.clone()));
        }
        // Someone has made the directory again.
        (State::Dir { .. }, State::Absent, State::Dir { .. }) => {
            return Ok(Reverted::Cleanly(state.clone()));
        }
        (State::File(old), State::File(new), State::File(now)) if may_merge => (old, new, now),
        _ => return Ok(Reverted::Not),
    };
    let Some(mode) = pick(&old.mode, &new.mode, &now.mode) else { return Ok(Reverted::Not) };
    let file = |(content, size)| {
        State::File(File { mode, size, content, shared: old.shared, traits: Traits::UNKNOWN })
    };

    let [old_body, new_body, body] = [old, new, now].map(|file| (file.content, file.size));
    if let Some(body) = pick(&old_body, &new_body, &body) {
        return Ok(Reverted::Cleanly(file(body)));
    }

    let [Some(base), Some(ours), Some(theirs)] =
        [after, state, before].map(|side| world.text(side))
    else {
        return Ok(Reverted::Not);
    };
    let merged = merge(&base, &ours, &theirs, SIDES);
    let size = merged.text.len() as u64;
    let state = file((Content::Kept(world.keep(merged.text)?), size));
    Ok(if merged.has_conflicts { Reverted::WithMarkers(state) } else { Reverted::Cleanly(state) })
}

/// Why `want` cannot take the place of `now`.
fn obstacle(now: &State, want: &State, world: &impl World) -> Result<Option<Obstacle>> {
    let is_missing = |hash| Ok(!now.has_content_of(want) && !world.has_copy(&hash)?);
    Ok(if *want == State::Special {
        Some(Obstacle::WasSpecial)
    } else {
        want.hash().map_or(Ok::<_, Error>(false), is_missing)?.then_some(Obstacle::CopyMissing)
    })
}
