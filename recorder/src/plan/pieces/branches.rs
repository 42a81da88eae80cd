//! Holds back the branches that a remote, another branch or a work tree relies on.

use std::collections::BTreeSet;

use crate::base::error::Result;
use crate::model::{Key, PieceChange, Rival, Value, net_pieces};

use super::ties::Planner;
use super::{Hindrance, PieceRules, Repository};

/// Where a rebase notes the branch that it will move.
const REBASED_NAMES: [&str; 2] = ["rebase-merge/head-name", "rebase-apply/head-name"];

fn is_branch(key: &Key) -> bool {
    key.branch().is_some()
}

impl Planner<'_> {
    fn is_checked_out(&self, branch: &Key) -> bool {
        self.heads().iter().any(|head| self.value_at_end(head).target().as_ref() == Some(branch))
    }

    /// A merge or a rebase that has begun since could not be finished on another commit.
    pub fn hold_branches_in_progress(&mut self, rules: PieceRules) {
        for (item, moment) in self.written(is_branch) {
            let is_at_work_on_it = |head: &Key| {
                let operation = Key::Operation(head.tree().cloned().unwrap_or_default());
                let work = self.value_now(&operation);
                let rebased = REBASED_NAMES.iter().find_map(|name| work.file(name));
                let rebased = rebased.map(|name| Key::Ref(name.0.trim_ascii().into()));

                *work != Value::Absent
                    && self.has_changed_since(&operation, moment)
                    && rebased.or(self.value_now(head).target()).as_ref() == Some(&item.key)
            };
            if self.heads().iter().any(is_at_work_on_it) {
                self.hold(
                    &item.key,
                    if rules.force { Hindrance::CheckedOut } else { Hindrance::InProgress },
                );
            }
        }
    }

    pub fn hold_branches_built_on(&mut self, repository: &impl Repository) -> Result {
        let is_tip = |key: &&Key| matches!(key, Key::Ref(_) | Key::Head(_)) && !key.is_remote();
        let changed: BTreeSet<&Key> = self.others.iter().map(|other| &other.piece.key).collect();
        let all = self.now.keys().chain(self.runs.keys().copied()).chain(changed.iter().copied());
        let tips: BTreeSet<&Key> = all.filter(is_tip).collect();

        for (item, moment) in self.written(is_branch) {
            let Some(now) = item.now.object() else { continue };
            let at_the_step = |key: &Key| match self.runs.get(key).and_then(|run| run.first()) {
                Some(first) => &first.piece.before,
                None if changed.contains(key) => self.value_at(key, moment),
                None => self.value_now(key),
            };
            let others = || tips.iter().copied().filter(|key| **key != item.key);
            let older = others().filter_map(|key| at_the_step(key).object());
            let older: Vec<&str> = older.chain(item.want.object()).collect();

            let mut rivals = Vec::new();
            for key in others().filter(|key| changed.contains(key)) {
                let (then, end) = (at_the_step(key), self.value_at_end(key));
                let is_in_use =
                    !is_branch(key) || *then != Value::Absent || self.is_checked_out(key);
                rivals.extend(end.object().filter(|_| end != then).map(|tip| Rival {
                    key,
                    tip,
                    is_in_use,
                }));
            }
            if let Some(rival) = repository.built_on(now, &older, &rivals)? {
                self.hold(&item.key, Hindrance::BuiltOn(rival));
            }
        }
        Ok(())
    }

    pub fn hold_pushed_branches(
        &mut self,
        selected: &[&PieceChange],
        repository: &impl Repository,
    ) {
        for (item, _) in self.written(is_branch) {
            if item.now != Value::Absent
                && let Some(remote) = repository.pushed_to(&item, selected)
            {
                self.hold(&item.key, Hindrance::Pushed(remote));
            }
        }
    }

    /// What was committed on one branch is not taken out of another that has been checked out since.
    pub fn hold_indexes_of_other_branches(&mut self, rules: PieceRules) {
        for (item, moment) in self.written(|key| matches!(key, Key::Index(_)) && !rules.force) {
            let head = Key::Head(item.key.tree().cloned().unwrap_or_default());
            let then = self.value_at(&head, moment).target();
            let is_left_behind =
                then.and_then(|branch| self.items.get(&branch)).is_some_and(|branch| {
                    branch.is_written() || matches!(branch.hindrance, Some(Hindrance::Pushed(_)))
                });

            if is_left_behind && self.has_changed_since(&head, moment) {
                self.hold(&item.key, Hindrance::OtherBranch);
            }
        }
    }

    /// If others moved a branch between the steps' switch to it and away, the two switches do not
    /// cancel. To take both back would write the others' commits into the branch before.
    pub fn refuse_visits_to_moved_branches(&mut self, selected: &[&PieceChange]) {
        for head in self.heads() {
            let switches = Vec::from_iter(selected.iter().filter(|it| it.piece.key == head));
            let Some(home) = switches.first().map(|first| &first.piece.before) else { continue };
            let has_moved = |(there, away): (&&&PieceChange, &&&PieceChange)| {
                let branch = there.piece.after.target().filter(|_| there.piece.after != *home);
                let meanwhile = self.others.iter().filter(|it| there.id < it.id && it.id < away.id);
                !net_pieces(meanwhile.filter(|it| Some(&it.piece.key) == branch.as_ref()))
                    .is_empty()
            };

            if *home != Value::Absent
                && switches.iter().zip(&switches[1..]).any(has_moved)
                && let Some(item) = self.items.get_mut(&head)
            {
                item.hold(Hindrance::OtherBranch);
            }
        }
    }

    /// A branch does not move under a work tree that has come to it since.
    pub fn hold_checked_out_branches(&mut self) {
        for (item, moment) in self.written(is_branch) {
            let is_on_it = |head: &Key| {
                self.value_at_end(head).target().as_ref() == Some(&item.key)
                    && (self.has_changed_since(head, moment) || self.is_held(head))
            };
            if item.now != Value::Absent && self.heads().iter().any(is_on_it) {
                self.hold(&item.key, Hindrance::CheckedOut);
            }
        }
    }
}
