//! A sorted map whose copies share most of their entries. Each assignment copies the map of
//! variables, so with a plain one a script's time would grow with the square of their number.

use std::borrow::Borrow;
use std::rc::Rc;

/// A run that grows beyond this is cut in two.
const LONGEST_RUN: usize = 48;

#[derive(Clone, Debug)]
pub(in crate::shell) struct SharedMap<K, V> {
    /// Runs of entries in order, none of them empty.
    shared: Vec<Rc<Vec<(K, V)>>>,
    /// The entries after those. In most maps, these are all.
    last: Vec<(K, V)>,
    len: usize,
}

/// A run, and a position in it.
type Slot = (usize, usize);

impl<K: Clone + Ord, V: Clone> SharedMap<K, V> {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries_from((0, 0))
    }

    pub fn keys(&self) -> impl Iterator<Item = &K> {
        self.iter().map(|(key, _)| key)
    }

    /// The keys that are not less than `least`.
    pub fn keys_from<Q: Ord + ?Sized>(&self, least: &Q) -> impl Iterator<Item = &K>
    where
        K: Borrow<Q>,
    {
        let (Ok(slot) | Err(slot)) = self.search(least);
        self.entries_from(slot).map(|(key, _)| key)
    }

    pub fn contains_key<Q: Ord + ?Sized>(&self, key: &Q) -> bool
    where
        K: Borrow<Q>,
    {
        self.search(key).is_ok()
    }

    pub fn get<Q: Ord + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.search(key).ok().map(|(run, at)| &self.run(run)[at].1)
    }

    pub fn get_mut<Q: Ord + ?Sized>(&mut self, key: &Q) -> Option<&mut V>
    where
        K: Borrow<Q>,
    {
        self.search(key).ok().map(|(run, at)| &mut self.run_mut(run)[at].1)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut V> {
        let runs = self.shared.iter_mut().map(Rc::make_mut).chain([&mut self.last]);
        runs.flatten().map(|(_, value)| value)
    }

    pub fn insert(&mut self, key: K, value: V) {
        match self.search(&key) {
            Ok((run, at)) => self.run_mut(run)[at].1 = value,
            Err((run, at)) => {
                self.len += 1;
                let entries = self.run_mut(run);
                entries.insert(at, (key, value));
                if entries.len() > LONGEST_RUN {
                    let start = entries.drain(..LONGEST_RUN / 2).collect();
                    self.shared.insert(run, Rc::new(start));
                }
            }
        }
    }

    pub fn remove<Q: Ord + ?Sized>(&mut self, key: &Q)
    where
        K: Borrow<Q>,
    {
        let Ok((run, at)) = self.search(key) else { return };
        self.len -= 1;
        self.run_mut(run).remove(at);
        if self.shared.get(run).is_some_and(|entries| entries.is_empty()) {
            self.shared.remove(run);
        }
    }

    fn entries_from(&self, (run, at): Slot) -> impl Iterator<Item = (&K, &V)> {
        let later = (run + 1..=self.shared.len()).flat_map(|run| self.run(run));
        self.run(run)[at..].iter().chain(later).map(|(key, value)| (key, value))
    }

    /// Where the key is, or would go.
    fn search<Q: Ord + ?Sized>(&self, key: &Q) -> Result<Slot, Slot>
    where
        K: Borrow<Q>,
    {
        let run = self.shared.partition_point(|run| run[run.len() - 1].0.borrow() < key);
        let found = self.run(run).binary_search_by(|(own, _)| own.borrow().cmp(key));
        found.map(|at| (run, at)).map_err(|at| (run, at))
    }

    fn run(&self, run: usize) -> &[(K, V)] {
        self.shared.get(run).map_or(&self.last, |entries| entries)
    }

    fn run_mut(&mut self, run: usize) -> &mut Vec<(K, V)> {
        self.shared.get_mut(run).map_or(&mut self.last, Rc::make_mut)
    }
}

impl<K, V> Default for SharedMap<K, V> {
    fn default() -> Self {
        Self { shared: Vec::new(), last: Vec::new(), len: 0 }
    }
}

impl<K: Clone + Ord, V: Clone> FromIterator<(K, V)> for SharedMap<K, V> {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(entries: I) -> Self {
        let mut map = Self::default();
        entries.into_iter().for_each(|(key, value)| map.insert(key, value));
        map
    }
}

/// Equal maps may be cut into different runs.
impl<K: Clone + Ord, V: Clone + Eq> PartialEq for SharedMap<K, V> {
    fn eq(&self, other: &Self) -> bool {
        let same = self.shared.iter().zip(&other.shared).take_while(|(a, b)| a == b).count();
        self.len == other.len && self.entries_from((same, 0)).eq(other.entries_from((same, 0)))
    }
}

impl<K: Clone + Ord, V: Clone + Eq> Eq for SharedMap<K, V> {}

#[test]
fn it_acts_like_a_plain_map_and_leaves_its_copies_alone() {
    let (mut map, mut model) = (SharedMap::default(), std::collections::BTreeMap::new());
    let filling = (0..900).map(|step| (step * 37 % 211, Some(step).filter(|it| it % 5 > 0)));
    for (key, value) in filling.chain((0..211).map(|key| (key, None))) {
        let (copy, earlier) = (map.clone(), model.clone());
        match value {
            Some(value) => {
                map.insert(key, value);
                model.insert(key, value);
            }
            None => {
                map.remove(&key);
                model.remove(&key);
            }
        }
        assert!(map.iter().eq(&model) && copy.iter().eq(&earlier));
        assert!(map.keys_from(&key).eq(model.range(key..).map(|(key, _)| key)));
        assert_eq!((map.len(), map.get(&key)), (model.len(), model.get(&key)));
        assert_eq!(map == copy, model == earlier);
        assert_eq!(map, model.clone().into_iter().collect());
    }
}
