//! A map from small numbers. It holds a handful and is copied often, which a vector does best.

/// Sorted by number.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::shell) struct Table<T>(Vec<(u32, T)>);

impl<T> Table<T> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&u32, &T)> {
        self.0.iter().map(|(number, value)| (number, value))
    }

    pub fn keys(&self) -> impl DoubleEndedIterator<Item = &u32> {
        self.0.iter().map(|(number, _)| number)
    }

    pub fn get(&self, number: &u32) -> Option<&T> {
        self.search(*number).ok().map(|at| &self.0[at].1)
    }

    pub fn contains_key(&self, number: &u32) -> bool {
        self.search(*number).is_ok()
    }

    pub fn insert(&mut self, number: u32, value: T) {
        match self.search(number) {
            Ok(at) => self.0[at].1 = value,
            Err(at) => self.0.insert(at, (number, value)),
        }
    }

    pub fn remove(&mut self, number: u32) -> Option<T> {
        self.search(number).ok().map(|at| self.0.remove(at).1)
    }

    pub fn retain(&mut self, is_kept: impl Fn(&u32) -> bool) {
        self.0.retain(|(number, _)| is_kept(number));
    }

    fn search(&self, number: u32) -> Result<usize, usize> {
        self.0.binary_search_by_key(&number, |(own, _)| *own)
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

/// A copy is made in order to change it, so it has room for one more.
impl<T: Clone> Clone for Table<T> {
    fn clone(&self) -> Self {
        let mut entries = Vec::with_capacity(self.0.len() + 1);
        entries.extend_from_slice(&self.0);
        Self(entries)
    }
}
