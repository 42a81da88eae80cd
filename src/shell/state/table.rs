//! A map from small numbers. It holds a handful and is copied often, so its copies share one
//! slice, and a change makes a new one.

use std::rc::Rc;

/// Sorted by number. An empty one has no slice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::shell) struct Table<T>(Option<Rc<[(u32, T)]>>);

impl<T: Clone> Table<T> {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn len(&self) -> usize {
        self.entries().len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&u32, &T)> {
        self.entries().iter().map(|(number, value)| (number, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &u32> {
        self.entries().iter().map(|(number, _)| number)
    }

    pub fn get(&self, number: &u32) -> Option<&T> {
        self.search(*number).ok().map(|at| &self.entries()[at].1)
    }

    pub fn contains_key(&self, number: &u32) -> bool {
        self.search(*number).is_ok()
    }

    pub fn insert(&mut self, number: u32, value: T) {
        match (self.search(number), &mut self.0) {
            (Ok(at), Some(entries)) => Rc::make_mut(entries)[at].1 = value,
            (Ok(at) | Err(at), _) => {
                let (before, after) = self.entries().split_at(at);
                let start = before.iter().cloned().chain([(number, value)]);
                self.0 = Some(start.chain(after.iter().cloned()).collect());
            }
        }
    }

    pub fn remove(&mut self, number: u32) -> Option<T> {
        let (before, rest) = self.entries().split_at(self.search(number).ok()?);
        let ((_, value), after) = rest.split_first()?;
        let value = value.clone();
        self.0 = (self.len() > 1).then(|| before.iter().chain(after).cloned().collect());
        Some(value)
    }

    /// Its entries for the numbers that `other` has too.
    pub fn limited_to(&self, other: &Self) -> Self {
        let mut kept = self.clone();
        for number in self.keys().filter(|number| !other.contains_key(number)) {
            kept.remove(*number);
        }
        kept
    }

    fn entries(&self) -> &[(u32, T)] {
        self.0.as_deref().unwrap_or_default()
    }

    fn search(&self, number: u32) -> Result<usize, usize> {
        self.entries().binary_search_by_key(&number, |(own, _)| *own)
    }
}
