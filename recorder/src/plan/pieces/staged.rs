//! Holds back the paths in an index that have been committed since. Their earlier entries would be a
//! staged reversal, which the next commit takes along unasked.

use crate::model::{Key, Value};

use super::ties::Planner;
use super::{Hindrance, Repository};

/// What a `HEAD` stands for, given each piece's value. `None` on a branch without commits.
fn commit_of<'v>(head: &Key, value: impl Fn(&Key) -> &'v Value) -> Option<&'v str> {
    value(head).target().map_or(value(head), |branch| value(&branch)).object()
}

impl Planner<'_> {
    pub fn hold_committed_paths(&mut self, repository: &impl Repository) {
        for (mut item, moment) in self.written(|key| matches!(key, Key::Index(_))) {
            let head = Key::Head(item.key.tree().cloned().unwrap_or_default());
            let branch = self.value_at_end(&head).target();
            let mut later = self.others.iter().filter(|other| other.id > moment);
            let has_moved =
                later.any(|it| it.piece.key == head || Some(&it.piece.key) == branch.as_ref());

            let start = commit_of(&head, |key| self.value_at_start(key, moment));
            let end = commit_of(&head, |key| self.value_at_end(key));
            let Some(end) = end.filter(|_| has_moved && start != end) else { continue };
            let committed = repository.paths_between(start, end);

            let mut staying = match item.hindrance {
                Some(Hindrance::StagedSince(paths)) => paths,
                _ => Vec::new(),
            };
            let Value::Entries(wanted) = &mut item.want else { continue };
            for ((path, want), (_, now)) in wanted.iter_mut().zip(item.now.entries()) {
                if want != now && committed.as_ref().is_none_or(|paths| paths.contains(path)) {
                    want.clone_from(now);
                    staying.push(path.clone());
                }
            }
            item.hindrance = (!staying.is_empty()).then_some(Hindrance::StagedSince(staying));
            self.items.insert(item.key.clone(), item);
        }
    }
}
