//! What an entry has besides its content and its mode.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

/// Unknown in what format 1 recorded. Unknown ones differ from none.
#[derive(Clone, Debug, Default, Eq)]
pub(crate) struct Traits(Option<Arc<Details>>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Details {
    pub owner: u32,
    pub group: u32,
    /// Extended attributes by their names. ACLs are among them.
    pub attributes: BTreeMap<Vec<u8>, Vec<u8>>,
    /// That alone makes no two states differ.
    pub has_holes: bool,
}

impl PartialEq for Traits {
    fn eq(&self, other: &Self) -> bool {
        self.details().zip(other.details()).is_none_or(|(a, b)| {
            (a.owner, a.group, &a.attributes) == (b.owner, b.group, &b.attributes)
        })
    }
}

impl From<Details> for Traits {
    /// Neighbours nearly always have the same, so they share them.
    fn from(details: Details) -> Self {
        thread_local!(static LAST: RefCell<Arc<Details>> = RefCell::default());
        LAST.with_borrow_mut(|last| {
            if **last != details {
                *last = Arc::new(details);
            }
            Self(Some(last.clone()))
        })
    }
}

impl Traits {
    pub const UNKNOWN: Self = Self(None);

    pub fn details(&self) -> Option<&Details> {
        self.0.as_deref()
    }

    /// These, without the change from `before` to `after`. What has been set again since stays.
    pub fn without(&self, before: &Self, after: &Self) -> Self {
        let (Some(now), Some(old), Some(new)) = (self.details(), before.details(), after.details())
        else {
            return self.clone();
        };

        let mut attributes = now.attributes.clone();
        for name in old.attributes.keys().chain(new.attributes.keys()) {
            if now.attributes.get(name) == new.attributes.get(name) {
                attributes.remove(name);
                attributes.extend(old.attributes.get(name).map(|was| (name.clone(), was.clone())));
            }
        }
        Self::from(Details {
            owner: if now.owner == new.owner { old.owner } else { now.owner },
            group: if now.group == new.group { old.group } else { now.group },
            attributes,
            has_holes: old.has_holes,
        })
    }
}

#[test]
fn later_settings_survive() {
    // An owner, and attributes of one letter each, with their values.
    let traits = |text: &str| {
        let pairs = text.as_bytes()[1..].chunks(2).map(|pair| (vec![pair[0]], vec![pair[1]]));
        let owner = text.as_bytes()[0].into();
        Traits::from(Details { owner, attributes: pairs.collect(), ..Details::default() })
    };
    for (before, after, now, expected) in [
        ("Ua1", "R", "R", "Ua1"),
        ("U", "Ua1", "Ua1b2", "Ub2"),
        ("Ua1", "Ra2", "Va3", "Va3"),
        ("Ua1", "Ua1", "U", "U"),
    ] {
        assert_eq!(traits(now).without(&traits(before), &traits(after)), traits(expected), "{now}");
    }
}
