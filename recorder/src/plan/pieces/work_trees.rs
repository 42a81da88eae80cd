//! Holds back the linked work trees that cannot come or go.

use crate::model::{ChangeId, Key, PieceChange, Tree, Value, net_pieces};

use super::ties::Planner;
use super::{Hindrance, PieceItem, PieceRules, Repository};

impl Planner<'_> {
    /// Whether others have staged, switched or begun something in it since.
    fn has_been_used(&self, tree: &Tree, moment: ChangeId) -> bool {
        let is_in_it = |other: &&PieceChange| other.piece.key.tree() == Some(tree);
        !net_pieces(self.others.iter().filter(is_in_it).filter(|it| it.id > moment)).is_empty()
    }

    /// A work tree comes and goes as a whole, and with its folder.
    pub fn hold_work_trees(&mut self, repository: &impl Repository, rules: PieceRules) {
        for (item, moment) in self.written(|key| matches!(key, Key::Registration(_))) {
            let Some(tree) = item.key.tree() else { continue };
            let head = Key::Head(tree.clone());
            let own: Vec<Key> =
                self.items.keys().filter(|key| key.tree() == Some(tree)).cloned().collect();
            let branch = self.value_now(&head).target().filter(|branch| {
                self.has_changed_since(branch, moment)
                    || self
                        .items
                        .get(branch)
                        .is_some_and(|own| own.hindrance == Some(Hindrance::Changed))
            });
            let is_taken = self.heads().iter().any(|other| {
                *other != head && self.value_at_end(other) == self.value_at_end(&head)
            });

            let hindrance = match (&item.now, &item.want) {
                (now, Value::Absent) if repository.will_have_folder(tree, now) => Hindrance::Folder,
                (_, Value::Absent)
                    if let Some(key) =
                        own.iter().find(|key| self.is_held(key)).cloned().or(branch) =>
                {
                    Hindrance::TiedTo(key)
                }
                (now, Value::Absent)
                    if !rules.force
                        && (self.has_been_used(tree, moment)
                            || repository.has_new_files(tree, now)) =>
                {
                    Hindrance::InUse
                }
                (_, Value::Absent) => continue,
                (_, want) if !repository.will_have_folder(tree, want) => Hindrance::Folder,
                (Value::Absent, _)
                    if is_taken && let Some(branch) = self.value_at_end(&head).target() =>
                {
                    Hindrance::TiedTo(branch)
                }
                _ => continue,
            };
            if [&item.now, &item.want].contains(&&Value::Absent) {
                own.iter().for_each(|key| self.hold(key, Hindrance::TiedTo(item.key.clone())));
            }
            self.items.insert(
                item.key.clone(),
                PieceItem { want: item.now.clone(), hindrance: Some(hindrance), ..item },
            );
        }

        // What is left of one that has gone since has no place.
        let is_gone = |tree: &Tree| {
            !tree.0.is_empty() && *self.value_at_end(&Key::Head(tree.clone())) == Value::Absent
        };
        for (item, _) in self.written(|key| key.tree().is_some_and(is_gone)) {
            let registration = Key::Registration(item.key.tree().cloned().unwrap_or_default());
            if !self.items.get(&registration).is_some_and(PieceItem::is_written) {
                self.hold(&item.key, Hindrance::TiedTo(registration));
            }
        }
    }
}
