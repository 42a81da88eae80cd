//! The entries that each action of a search may reach.

use super::expression::{Links, Search, Verdict};
use crate::limits::{MAX_TREE_DEPTH, MAX_WALKED_ENTRIES};
use crate::programs::Call;
use crate::value::{Hole, Text, Truth};
use crate::view::{Follow, Kinds};
use crate::work;

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub path: Text,
    /// What it is, if it is there.
    pub kinds: Kinds,
    /// How much of the path is the starting point.
    pub start_len: usize,
    /// For one that stands for any number of entries in a tree that was not walked: that tree.
    pub within: Option<Text>,
    /// Whether the search surely gets to it, and only once.
    pub is_sure: bool,
}

impl Entry {
    /// Stands for a starting point and all below it.
    pub(super) fn anywhere_in(start: &Text) -> Self {
        Self::unwalked(start, start.plus(Hole::Any), start.len())
    }

    fn unwalked(tree: &Text, path: Text, start_len: usize) -> Self {
        Self { path, kinds: Kinds::OPAQUE, start_len, within: Some(tree.clone()), is_sure: false }
    }
}

/// The entries for each action.
pub(super) type Reached = Vec<Vec<Entry>>;

/// What holds without a look at the tree.
pub(super) fn guess(search: &Search) -> Reached {
    vec![search.starts.iter().map(Entry::anywhere_in).collect(); search.actions.len()]
}

pub(super) fn walk(call: &mut Call, search: &Search) -> Reached {
    let reached = vec![Vec::new(); search.actions.len()];
    let mut walker = Walker { search, reached, ancestors: Vec::new() };
    for start in &search.starts {
        if !start.is_tame() {
            walker.reached.iter_mut().for_each(|all| all.push(Entry::anywhere_in(start)));
            continue;
        }
        let (path, kinds) = (start.clone(), call.kinds(start, Follow::No));
        let is_sure = !search.may_skip;
        walker.visit(call, Entry { path, kinds, start_len: start.len(), within: None, is_sure }, 0);
    }
    walker.reached
}

struct Walker<'s> {
    search: &'s Search,
    reached: Reached,
    /// The directories being walked, where symlinks may lead back to them.
    ancestors: Vec<Text>,
}

impl Walker<'_> {
    fn visit(&mut self, call: &mut Call, mut entry: Entry, depth: usize) {
        if !call.spend(0) {
            return;
        }
        *call.walked_entries() += 1;
        let links = self.search.links;
        let follows = links == Links::All || links == Links::Starts && depth == 0;
        entry.is_sure &= entry.kinds.exists() == Truth::Yes && entry.path.known().is_some();
        if follows && entry.kinds.has(Kinds::LINK) {
            let target = call.kinds(&entry.path, Follow::Yes);
            let if_broken = if target.has(Kinds::MISSING) { Kinds::LINK } else { Kinds::NONE };
            (entry.kinds, entry.is_sure) = (target | if_broken, false);
        }
        entry.kinds = entry.kinds.without(Kinds::MISSING);
        if entry.kinds == Kinds::NONE {
            return;
        }
        let mut prunes = Truth::No;
        if depth >= self.search.min_depth {
            prunes = self.judge(call, &entry);
        }
        if self.search.ignores_prune {
            prunes = prunes.and(Truth::Maybe);
        }
        let has_room = self.search.max_depth.is_none_or(|most| depth < most);
        let descends = entry.kinds.is(Kinds::DIR).and(!prunes).and(has_room.into());
        if descends.is_possible() {
            entry.is_sure &= descends == Truth::Yes;
            self.enter(call, &entry, depth);
        }
    }

    fn enter(&mut self, call: &mut Call, directory: &Entry, depth: usize) {
        let Entry { path, start_len, is_sure, .. } = directory;
        let outer = self.ancestors.len();
        if self.search.links == Links::All
            && let Some([place]) = call.physical(path, Follow::Yes).as_deref()
        {
            if place.known().is_some() && self.ancestors.contains(place) {
                return;
            }
            self.ancestors.push(place.clone());
        }
        let is_affordable =
            depth < MAX_TREE_DEPTH && *call.walked_entries() < MAX_WALKED_ENTRIES && call.spend(1);
        match is_affordable.then(|| call.list(path)).flatten() {
            Some(children) => children.into_iter().for_each(|child| {
                let (path, kinds) = (path.child(child.name), child.kinds);
                let (start_len, is_sure) = (*start_len, *is_sure);
                self.visit(
                    call,
                    Entry { path, kinds, start_len, within: None, is_sure },
                    depth + 1,
                );
            }),
            None => _ = self.judge(call, &Entry::unwalked(path, path.child(Hole::Any), *start_len)),
        }
        self.ancestors.truncate(outer);
    }

    /// Notes the actions that the entry reaches, and says whether it is pruned.
    fn judge(&mut self, call: &mut Call, entry: &Entry) -> Truth {
        let mut verdict = Verdict::default();
        self.search.expression.evaluate(call, entry, Truth::Yes, &mut verdict);
        for (action, reached) in verdict.actions {
            let is_sure = entry.is_sure && reached == Truth::Yes;
            work::charge(4 * work::TEXT);
            self.reached[action].push(Entry { is_sure, ..entry.clone() });
        }
        verdict.prunes
    }
}
