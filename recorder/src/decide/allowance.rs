//! Bounds the copies that are made just in case.

use crate::model::Worth;

/// What is left of the bound on a workspace's copies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Allowance {
    total: u64,
    /// Source does not wait for data that came before it.
    used_by_source: u64,
    used: u64,
    /// What this scan may still take of the last eighth. A project that has used up the rest still
    /// has room for the `.env` that it gets tomorrow.
    reserve: u64,
}

/// A file that a scan would like to copy. They are served in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Wish {
    pub worth: Worth,
    /// It has had no copy so far, so nothing that is protected now depends on it.
    pub is_first: bool,
    pub size: u64,
    /// An earlier scan has turned it down.
    pub was_refused: bool,
}

impl Allowance {
    pub fn new(total: u64) -> Self {
        Self { total, used_by_source: 0, used: 0, reserve: total / 64 }
    }

    /// For a copy that there is.
    pub fn count(&mut self, worth: Worth, size: u64) {
        self.used = self.used.saturating_add(size);
        if worth == Worth::Source {
            self.used_by_source = self.used_by_source.saturating_add(size);
        }
    }

    /// For a copy whose file has changed or gone.
    pub fn give_back(&mut self, worth: Worth, size: u64) {
        self.used = self.used.saturating_sub(size);
        if worth == Worth::Source {
            self.used_by_source = self.used_by_source.saturating_sub(size);
        }
    }

    fn after(&self, wish: Wish) -> u64 {
        let used = if wish.worth == Worth::Source { self.used_by_source } else { self.used };
        used.saturating_add(wish.size)
    }

    pub fn has_room_for(&self, wish: Wish) -> bool {
        self.after(wish) <= if wish.is_first { self.total / 8 * 7 } else { self.total }
    }

    /// Says whether the wish is granted.
    pub fn take(&mut self, wish: Wish) -> bool {
        if !self.has_room_for(wish) {
            if wish.was_refused || wish.size > self.reserve || self.after(wish) > self.total {
                return false;
            }
            self.reserve -= wish.size;
        }
        self.count(wish.worth, wish.size);
        true
    }
}

#[test]
fn source_and_small_files_come_first() {
    let wish = |worth, size| Wish { worth, is_first: true, size, was_refused: false };
    let (source, data) = (|size| wish(Worth::Source, size), |size| wish(Worth::Data, size));
    let granted = |used_by_data, mut wishes: Vec<Wish>| {
        let mut allowance = Allowance::new(640);
        allowance.count(Worth::Data, used_by_data);
        wishes.sort();
        wishes.retain(|&wish| allowance.take(wish));
        Vec::from_iter(wishes.iter().map(|wish| wish.size))
    };

    assert_eq!(granted(0, vec![data(300), data(100), source(400)]), [400, 100]);
    assert_eq!(granted(600, vec![source(500), data(5)]), [500]);
    assert_eq!(granted(560, vec![data(4), data(5), data(6)]), [4, 5]);
    assert!(granted(560, vec![Wish { was_refused: true, ..data(4) }]).is_empty());
    assert_eq!(granted(0, vec![data(60), Wish { is_first: false, ..data(600) }]), [600]);
}
