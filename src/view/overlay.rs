//! What the command may have done to the tree so far. Possibilities are only ever added, so the
//! overlay holds whichever branches were taken and whichever programs failed.

use std::collections::BTreeMap;

use super::folding::{Folding, are_alike, fold};
use super::place::is_wild;
use super::{Kinds, Place};
use crate::bytes::Bytes;
use crate::limits::MAX_FILE_VERSIONS;
use crate::value::Text;
use crate::work;

/// Something that may have happened to an entry.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    /// It is a file with these contents.
    File(Text),
    Dir,
    /// It is a symlink with this target.
    Link(Text),
    Special,
    /// It is one more name of that file.
    HardLink(Place),
    /// It is gone, with all below it.
    Removed,
    /// It is somewhere else now, with any process that was inside it.
    Moved,
    /// It, and all below it, is as it is there.
    CopyOf(Place),
    /// Anything may be below it.
    OpaqueBelow,
    /// Anything may be below it, except in a `.git`.
    OpaqueWorktree,
    /// It is anything.
    Opaque,
}

#[derive(Default)]
pub(super) struct Node {
    pub kinds: Kinds,
    pub contents: Vec<Text>,
    pub links: Vec<Text>,
    pub hard_links: Vec<Place>,
    pub copies: Vec<Copy>,
    /// What every entry below may also be.
    pub below: Kinds,
    pub worktree: bool,
    pub moved: bool,
    /// Made by `mktemp`, so it was never missing while its name was known.
    pub fresh: bool,
    /// Made by `mktemp` where the promise leaves it out.
    pub scratch: bool,
    /// How many redirections are writing to it now.
    pub writers: usize,
    pub children: Children,
    wild_names: Vec<Vec<u8>>,
}

/// The first is kept apart, since the directories on the way to a change mostly have no other.
#[derive(Default)]
pub(super) struct Children {
    first: Option<Box<(Bytes, Node)>>,
    others: BTreeMap<Bytes, Box<Node>>,
    /// Those of the others that fold to another name, by that name.
    by_folded: BTreeMap<Bytes, Vec<Bytes>>,
}

impl Children {
    fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub fn get(&self, name: &[u8]) -> Option<&Node> {
        let (own, node) = self.first.as_deref()?;
        if **own == *name { Some(node) } else { self.others.get(name).map(Box::as_ref) }
    }

    pub fn names(&self) -> impl Iterator<Item = &Bytes> {
        self.first.iter().map(|first| &first.0).chain(self.others.keys())
    }

    fn make(&mut self, name: &[u8]) -> &mut Node {
        let (own, node) =
            &mut **self.first.get_or_insert_with(|| (name.into(), Node::default()).into());
        if **own == *name {
            return node;
        }

        self.others.entry(name.into()).or_insert_with(|| {
            let folded = fold(name);
            if *folded != *name {
                self.by_folded.entry((*folded).into()).or_default().push(name.into());
            }
            Box::default()
        })
    }

    /// The names that are other spellings of `name`.
    pub fn alike(&self, name: &[u8]) -> Vec<&Bytes> {
        let first = self.first.iter().map(|first| &first.0);
        let mut alike: Vec<&Bytes> = first.filter(|own| are_alike(own, name)).collect();
        if self.others.is_empty() {
            return alike;
        }

        let folded = fold(name);
        if *folded != *name {
            alike.extend(self.others.get_key_value(&*folded).map(|(own, _)| own));
        }
        let unfolded = self.by_folded.get(&*folded).into_iter().flatten();
        alike.extend(unfolded.filter(|own| own.as_slice() != name));
        work::charge(work::LOOKUP * alike.len());
        alike
    }
}

#[derive(Clone)]
pub(super) struct Copy {
    pub source: Place,
    /// It was made more than once, so what it copied may hold an earlier copy.
    pub repeated: bool,
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: T) -> bool {
    work::charge(work::SCANNED_BYTE * list.len());
    let is_new = !list.contains(&item);
    if is_new {
        list.push(item);
    }
    is_new
}

/// Adds a candidate. Past the limit, all of them give way to an unknown one.
fn add_version(versions: &mut Vec<Text>, text: Text) -> bool {
    if versions.first() == Some(&Text::any()) {
        return false;
    }
    let is_new = add_new(versions, text);
    if versions.len() > MAX_FILE_VERSIONS || versions.last() == Some(&Text::any()) {
        *versions = vec![Text::any()];
    }
    is_new
}

impl Node {
    pub fn is_empty(&self) -> bool {
        self.children.is_empty()
            && self.below == Kinds::NONE
            && self.copies.is_empty()
            && !self.worktree
    }

    /// Whether only [`Self::below`] and the child of just this name bear on the entry.
    pub fn is_plain_for(&self, name: &[u8]) -> bool {
        self.copies.is_empty()
            && self.wild_names.is_empty()
            && !self.worktree
            && self.children.alike(name).is_empty()
    }

    /// What its entry may be, given what the disk has there.
    pub fn kinds_over(&self, on_disk: Kinds) -> Kinds {
        self.kinds | if self.fresh { on_disk.without(Kinds::MISSING) } else { on_disk }
    }

    /// The common case, in which an entry can only be itself: its node, if it has one, and what
    /// the directories above add.
    pub fn sole_origin(&self, place: &Place) -> Option<(Option<&Self>, Kinds)> {
        if is_wild(place.as_bytes()) {
            return None;
        }
        let (mut node, mut inherited) = (self, Kinds::NONE);
        if node.is_empty() && place.as_bytes() != b"/" {
            return Some((None, inherited));
        }
        for name in place.names() {
            inherited |= node.is_plain_for(name).then_some(node.below)?;
            match node.children.get(name) {
                Some(child) => node = child,
                None => return Some((None, inherited)),
            }
        }
        node.copies.is_empty().then_some((Some(node), inherited))
    }

    pub fn get(&self, place: &Place) -> Option<&Self> {
        place.names().try_fold(self, |node, name| node.children.get(name))
    }

    pub fn make(&mut self, place: &Place) -> &mut Self {
        place.names().fold(self, |node, name| {
            work::charge(work::LOOKUP);
            if is_wild(name) {
                add_new(&mut node.wild_names, name.to_vec());
            }
            node.children.make(name)
        })
    }

    /// Adds the children that may be the entry called `name`. This is the node of `directory`.
    pub fn add_matching<'a>(
        &'a self,
        directory: &Place,
        name: &[u8],
        folding: &Folding,
        found: &mut Vec<&'a Self>,
    ) {
        let wild = self.wild_names.iter().map(Vec::as_slice);
        let wild = wild.filter(|wild| *wild != name && folding.may_match(directory, wild, name));
        let alike = self.children.alike(name).into_iter().map(Bytes::as_slice);
        let alike = alike.filter(|other| folding.may_be_one(directory, other, name));

        let others = wild.chain(alike).filter_map(|other| self.children.get(other));
        found.extend(self.children.get(name).into_iter().chain(others));
    }

    /// Records a change, and says whether it added a possibility.
    pub fn apply(&mut self, change: Change) -> bool {
        let before = (self.kinds, self.below, self.worktree, self.moved);
        let mut grew = false;
        match change {
            Change::File(contents) => {
                self.kinds |= Kinds::FILE;
                grew = add_version(&mut self.contents, contents);
            }
            Change::Dir => self.kinds |= Kinds::DIR,
            Change::Link(target) => {
                self.kinds |= Kinds::LINK;
                grew = add_version(&mut self.links, target);
            }
            Change::Special => self.kinds |= Kinds::SPECIAL,
            Change::HardLink(other) => grew = add_new(&mut self.hard_links, other),
            Change::Removed | Change::Moved => {
                self.kinds |= Kinds::MISSING;
                self.below |= Kinds::MISSING;
                self.moved |= matches!(change, Change::Moved);
            }
            Change::CopyOf(source) => match self.copies.iter_mut().find(|it| it.source == source) {
                Some(copy) => grew = !std::mem::replace(&mut copy.repeated, true),
                None => {
                    self.copies.push(Copy { source, repeated: false });
                    grew = true;
                }
            },
            Change::OpaqueBelow => self.below |= Kinds::OPAQUE,
            Change::OpaqueWorktree => self.worktree = true,
            Change::Opaque => {
                self.kinds |= Kinds::OPAQUE;
                self.below |= Kinds::OPAQUE;
            }
        }
        grew || before != (self.kinds, self.below, self.worktree, self.moved)
    }
}
