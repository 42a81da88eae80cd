//! The files that a recursive search may reach.

use crate::limits::MAX_TREE_DEPTH;
use crate::programs::Call;
use crate::value::{Arg, Item, Text, Truth};
use crate::view::{DirEntry, Follow, Kinds};

/// What a program leaves out. It must keep all that is not surely left out.
pub(super) trait Filter {
    /// Called before the entries of `directory` are looked at. An operand's `depth` is 0.
    fn enter(&mut self, _call: &mut Call, _directory: &Text, _depth: usize) {}

    fn keeps(&self, path: &Text, is_directory: bool) -> bool;
}

pub(super) struct Walk<F> {
    pub filter: F,
    pub follows_links: bool,
    pub files: Vec<Item>,
}

impl<F: Filter> Walk<F> {
    /// Adds the operand, or the files below it. An empty one is the working directory, whose files
    /// are named without `./`.
    pub fn add(&mut self, call: &mut Call, operand: &Arg) -> Option<()> {
        if operand.is_empty() {
            return self.descend(call, operand, &mut Vec::new());
        }
        let kinds = if operand.is("-") { Kinds::FILE } else { call.kinds(operand, Follow::Yes) };
        if kinds != Kinds::DIR {
            self.files.push(operand.item());
        }
        match kinds.may_be(Kinds::DIR) && !operand.starts_with("/dev/fd/") {
            // Programs differ in how many of these slashes they keep.
            true if operand.ends_with("//") => None,
            true => self.descend(call, operand, &mut Vec::new()),
            false => Some(()),
        }
    }

    /// `above` holds the physical paths of the directories on the way, where links are followed.
    fn descend(&mut self, call: &mut Call, path: &Text, above: &mut Vec<Vec<Text>>) -> Option<()> {
        let directory = if path.is_empty() { &Text::from(".") } else { path };
        let physical =
            if self.follows_links { call.physical(directory, Follow::Yes)? } else { Vec::new() };
        if physical.len() == 1 && above.contains(&physical) {
            return Some(());
        }
        let entries = call.list(directory).filter(|_| above.len() < MAX_TREE_DEPTH)?;
        call.spend(1 + entries.len() / 8).then_some(())?;
        let depth = above.len();
        above.push(physical);
        self.filter.enter(call, path, depth);
        let mut directories = Vec::new();
        for DirEntry { name, mut kinds } in entries {
            // A file of this name is not standard input.
            let child = Some(path.child(name)).filter(|child| !child.is("-"))?;
            if self.follows_links && kinds.may_be(Kinds::LINK) {
                kinds = call.kinds(&child, Follow::Yes);
            }
            let is_file = kinds.is(Kinds::FILE | Kinds::SPECIAL) != Truth::No;
            if is_file && self.filter.keeps(&child, false) {
                self.files.push(Item::loose(&child));
            }
            if kinds.may_be(Kinds::DIR) && self.filter.keeps(&child, true) {
                directories.push(child);
            }
        }
        for child in directories {
            self.descend(call, &child, above)?;
        }
        above.pop();
        Some(())
    }
}
