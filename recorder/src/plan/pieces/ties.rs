//! Holds back the pieces that others rely on, and those that depend on one that stays.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::{ChangeId, Key, PieceChange, Status, Value};

use super::revert::{comes_to_nothing, revert};
use super::{Hindrance, PieceItem, PieceRules};

pub(super) struct Planner<'p> {
    pub items: BTreeMap<Key, PieceItem>,
    /// Of the pieces that the selected changes have left different.
    pub runs: BTreeMap<&'p Key, Vec<&'p PieceChange>>,
    pub others: &'p [PieceChange],
    pub now: &'p BTreeMap<Key, Value>,
}

impl<'p> Planner<'p> {
    /// With each piece reverted by itself.
    pub fn new(
        selected: &[&'p PieceChange],
        others: &'p [PieceChange],
        now: &'p BTreeMap<Key, Value>,
        rules: PieceRules,
    ) -> Self {
        let mut runs: BTreeMap<&Key, Vec<&PieceChange>> = BTreeMap::new();
        for change in selected {
            runs.entry(&change.piece.key).or_default().push(change);
        }

        let mut planner = Self { items: BTreeMap::new(), runs, others, now };
        for (key, run) in &planner.runs {
            let mut item = revert(key, run, planner.value_now(key));
            let is_twin = |other: &PieceChange| {
                other.is_contested
                    && other.status == Status::Live
                    && run.iter().any(|own| own.is_contested && own.piece == other.piece)
            };
            let twins = others.iter().filter(|other| is_twin(other));
            if rules.force {
                item.changes.extend(twins.map(|twin| twin.id));
            } else if item.is_written() && twins.count() > 0 {
                item.hold(Hindrance::Contested);
            }
            planner.items.insert((*key).clone(), item);
        }
        planner.runs.retain(|_, run| !comes_to_nothing(run));
        planner
    }

    pub fn value_now(&self, key: &Key) -> &'p Value {
        static ABSENT: Value = Value::Absent;
        self.now.get(key).unwrap_or(&ABSENT)
    }

    /// Just after the change `moment`, as far as others have changed it.
    pub fn value_at(&self, key: &Key, moment: ChangeId) -> &'p Value {
        let next = self.others.iter().find(|other| other.id > moment && other.piece.key == *key);
        next.map_or(self.value_now(key), |other| &other.piece.before)
    }

    /// Before the selected changes, and before what others did after the change `moment`.
    pub fn value_at_start(&self, key: &Key, moment: ChangeId) -> &'p Value {
        let own = self.runs.get(key).and_then(|run| run.first().copied());
        let other = self.others.iter().find(|other| other.id > moment && other.piece.key == *key);
        let first = own.into_iter().chain(other).min_by_key(|change| change.id);
        first.map_or(self.value_now(key), |change| &change.piece.before)
    }

    pub fn value_at_end(&self, key: &Key) -> &Value {
        self.items.get(key).map_or(self.value_now(key), |item| &item.want)
    }

    pub fn has_changed_since(&self, key: &Key, moment: ChangeId) -> bool {
        !self.runs.contains_key(key) && self.value_at(key, moment) != self.value_now(key)
    }

    pub fn is_held(&self, key: &Key) -> bool {
        self.items.get(key).is_some_and(|item| item.hindrance.is_some())
    }

    pub fn heads(&self) -> BTreeSet<Key> {
        self.now
            .keys()
            .chain(self.items.keys())
            .filter(|key| matches!(key, Key::Head(_)))
            .cloned()
            .collect()
    }

    /// Each with its first change.
    pub fn written(&self, is_meant: impl Fn(&Key) -> bool) -> Vec<(PieceItem, ChangeId)> {
        let items = self.items.values().filter(|item| item.is_written() && is_meant(&item.key));
        items
            .map(|item| (item.clone(), item.changes.first().copied().unwrap_or_default()))
            .collect()
    }

    pub fn hold(&mut self, key: &Key, hindrance: Hindrance) {
        if let Some(item) =
            self.items.get_mut(key).filter(|item| item.is_written() || item.hindrance.is_some())
        {
            item.hold(hindrance);
        }
    }

    /// `HEAD` goes back only if the files that go back with it are then those of its branch.
    pub fn hold_heads(&mut self, rules: PieceRules) {
        for key in self.heads() {
            let Some((item, first)) =
                self.items.get(&key).zip(self.runs.get(&key).and_then(|run| run.first()))
            else {
                continue;
            };
            if [&item.now, &item.want, &first.piece.before].contains(&&Value::Absent)
                || item.is_conflict()
            {
                continue;
            }

            let has_moved = |branch: &Key| {
                !rules.is_rewind && self.has_changed_since(branch, first.id)
                    || self
                        .items
                        .get(branch)
                        .is_some_and(|own| own.hindrance == Some(Hindrance::Changed))
            };
            let is_lost = |branch: &Key| {
                *self.value_at_end(branch) == Value::Absent
                    && !self.runs.contains_key(branch)
                    && self.others.iter().any(|other| other.piece.key == *branch)
            };
            let is_taken = |_: &Key| {
                self.heads()
                    .iter()
                    .any(|other| *other != key && *self.value_at_end(other) == item.want)
            };
            let (from, to) = (item.now.target(), item.want.target());
            let hindrance = match (from.filter(has_moved), to) {
                _ if !item.is_written() => item.hindrance.clone(),
                (Some(branch), _) => Some(Hindrance::TiedTo(branch)),
                (_, Some(branch))
                    if has_moved(&branch) || is_lost(&branch) || is_taken(&branch) =>
                {
                    Some(Hindrance::TiedTo(branch))
                }
                _ => None,
            };

            // A branch that the steps made began with the same files.
            let is_new = |branch: Key| {
                let made = self.runs.get(&branch).and_then(|run| run.first());
                made.is_some_and(|change| change.piece.before == Value::Absent)
            };
            let has_same_files = self.runs[&key].iter().map(|it| &it.piece.after).all(|visited| {
                *visited == first.piece.before || visited.target().is_some_and(is_new)
            });
            match hindrance {
                Some(_) if !has_same_files && !rules.force => {
                    self.hold(&key, Hindrance::OtherBranch)
                }
                Some(hindrance) => self.hold(&key, hindrance),
                None => {}
            }
        }
    }

    /// Stashes that were dropped still come back.
    pub fn keep_stashes(&mut self) {
        let Some(item) = self.items.get_mut(&Key::Stash) else { return };
        let mut stashes = item.want.stashes().to_vec();
        stashes.extend(
            item.now.stashes().iter().filter(|stash| !item.want.stashes().contains(stash)).cloned(),
        );

        if stashes.len() > item.want.stashes().len() {
            (item.want, item.hindrance) = (Value::Stashes(stashes), Some(Hindrance::HasFiles));
        }
    }

    /// A merge is in progress only on top of the commit at which it began.
    pub fn hold_operations(&mut self) {
        for (item, moment) in self.written(|key| matches!(key, Key::Operation(_))) {
            let tree = item.key.tree().cloned().unwrap_or_default();
            let head = Key::Head(tree.clone());
            let mut base =
                [Some(head.clone()), self.value_at_end(&head).target()].into_iter().flatten();
            let moved = base.find(|key| self.is_held(key) || self.has_changed_since(key, moment));

            if let Some(key) = moved.filter(|_| item.want != Value::Absent) {
                self.hold(&item.key, Hindrance::TiedTo(key));
                self.hold(&Key::Index(tree), Hindrance::TiedTo(item.key));
            }
        }
    }

    /// A rewind leaves the user's commits, and so says it where their files go back without them.
    pub fn add_users_branches(&mut self) {
        for branch in self
            .heads()
            .iter()
            .filter_map(|head| self.value_at_end(head).target())
            .collect::<Vec<_>>()
        {
            if self.has_changed_since(&branch, ChangeId(0))
                && *self.value_at(&branch, ChangeId(0)) != Value::Absent
            {
                let item = revert(&branch, &[], self.value_now(&branch));
                self.items
                    .insert(branch, PieceItem { hindrance: Some(Hindrance::Changed), ..item });
            }
        }
    }
}
