//! Reading directories and files. A listing is a superset, in any order.

use std::collections::BTreeMap;

use super::paths::{join, path};
use crate::limits::{MAX_SCRIPT_READ_BYTES, MAX_TREE_DEPTH};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Machine, Members, Value};
use crate::value::{Pattern, Syntax, Text};
use crate::view::{DirEntry, Follow, Kinds};

/// An iterator that reads directories as it goes.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listing {
    pub query: Query,
    pub root: Text,
    pub cwd: Value,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Query {
    Names,
    Glob {
        pattern: String,
        recursive: bool,
    },
    PathGlob(String),
    Walk {
        is_top_down: bool,
    },
    /// As `os.scandir`: objects of the kind `entry`, which hold a path.
    Entries,
}

/// What `os.walk` gives for one directory.
pub struct WalkStep {
    pub member: Atom,
    /// The list in it that steers the walk.
    pub directories: usize,
    /// The names that it goes on with, unless they are taken from that list.
    pub below: Vec<Text>,
}

/// What the program has found before it changed anything. A later run of it is to find the same,
/// and not what an earlier run has done to the view.
#[derive(Default)]
pub struct Snapshot {
    directories: BTreeMap<Text, Option<Vec<DirEntry>>>,
    files: BTreeMap<Text, Vec<Text>>,
}

#[derive(Clone, Copy)]
struct Globbing {
    /// `**` stands for any number of directories.
    recursive: bool,
    /// The `glob` module skips hidden names and follows symlinks. `pathlib` does neither.
    is_pathlib: bool,
}

impl Machine<'_, '_, '_> {
    pub fn listings(&mut self, roots: &Value, query: &Query) -> Value {
        let (cwd, may_look) = (self.cwd(), self.may_look());
        let listing =
            |root: &Atom| Listing { query: query.clone(), root: root.text(), cwd: cwd.clone() };
        roots.map(|root| match may_look && matches!(root, Atom::Str(_) | Atom::Path(_)) {
            true => Atom::Listing(listing(root).into()),
            false => Atom::Data,
        })
    }

    /// What the iterator may give if it is used now.
    pub fn list(&mut self, listing: &Listing) -> Members {
        let is_sure = self.may_look() && self.cwd() == listing.cwd;
        let found = is_sure.then(|| self.find(listing)).flatten();
        Members::loose(found.unwrap_or(vec![Atom::Data]).into_iter().map(Value::from))
    }

    fn find(&mut self, listing: &Listing) -> Option<Vec<Atom>> {
        let root = &listing.root;
        let (pattern, how) = match &listing.query {
            Query::Names => {
                return Some(
                    self.entries_at(root)?.into_iter().map(|it| Atom::str(it.name)).collect(),
                );
            }
            Query::Entries => {
                let entry = |it: DirEntry| Atom::object("entry", [Value::str(root.child(it.name))]);
                return Some(self.entries_at(root)?.into_iter().map(entry).collect());
            }
            Query::Walk { .. } => return self.walk(root),
            Query::Glob { pattern, recursive } => {
                (pattern, Globbing { recursive: *recursive, is_pathlib: false })
            }
            Query::PathGlob(pattern) => (pattern, Globbing { recursive: true, is_pathlib: true }),
        };
        if pattern.contains("//") || pattern.starts_with('/') {
            return None;
        }
        let mut found = vec![root.clone()];
        let mut steps = pattern.split('/').peekable();
        while let Some(step) = steps.next() {
            for directory in std::mem::take(&mut found) {
                found.append(&mut self.glob_step(directory, step, how, steps.peek().is_none())?);
            }
        }
        Some(found.iter().map(|it| if how.is_pathlib { path(it) } else { Atom::str(it) }).collect())
    }

    fn glob_step(
        &mut self,
        directory: Text,
        step: &str,
        how: Globbing,
        is_last: bool,
    ) -> Option<Vec<Text>> {
        if step.is_empty() && !self.kinds_at(&directory, Follow::Yes)?.may_be(Kinds::DIR) {
            return Some(Vec::new());
        }
        if !step.contains(['*', '?', '[']) {
            let child = directory.child(step);
            let kinds = self.kinds_at(&child, Follow::No)?;
            return Some(Vec::from_iter((kinds != Kinds::MISSING).then_some(child)));
        }
        let is_shown =
            |it: &DirEntry| how.is_pathlib || step.starts_with('.') || !it.name.starts_with(".");
        if step != "**" || !how.recursive {
            // Sets are read differently from the shell's, so any name may match one.
            let source = match step.split_once('[').zip(step.rsplit_once(']')) {
                Some(((start, _), (_, end))) => format!("{start}*{end}"),
                None => step.replace('[', "?"),
            };
            let pattern =
                Pattern::new(source.replace(['\\', '['], "?").as_bytes(), Syntax::default());
            let entries = self.entries_at(&directory)?.into_iter().filter(is_shown);
            let matching = entries.filter(|it| pattern.matches(&it.name).is_possible());
            return Some(matching.map(|it| directory.child(it.name)).collect());
        }
        let (mut found, mut pending) = (vec![directory.child("")], vec![(directory, 0)]);
        while let Some((directory, depth)) = pending.pop() {
            for entry in self.entries_at(&directory).filter(|_| depth < MAX_TREE_DEPTH)? {
                let child = directory.child(&entry.name);
                let follow = if how.is_pathlib { Follow::No } else { Follow::Yes };
                let descends = self.kinds_at(&child, follow)?.may_be(Kinds::DIR);
                if is_shown(&entry) && (descends || is_last) {
                    pending.extend(descends.then(|| (child.clone(), depth + 1)));
                    found.push(child);
                }
            }
        }
        Some(found)
    }

    fn walk(&mut self, root: &Text) -> Option<Vec<Atom>> {
        let (mut found, mut pending) = (Vec::new(), vec![(root.clone(), 0)]);
        while let Some((directory, depth)) = pending.pop() {
            let step = self.walk_step(&directory).filter(|_| depth < MAX_TREE_DEPTH)?;
            pending.extend(step.below.iter().map(|name| (directory.child(name), depth + 1)));
            found.push(step.member);
        }
        (!self.heap.is_steered).then_some(found)
    }

    pub fn walk_step(&mut self, directory: &Text) -> Option<WalkStep> {
        let (mut directories, mut files, mut below) = (Vec::new(), Vec::new(), Vec::new());
        for entry in self.entries_at(directory)? {
            let kinds = self.kinds_at(&directory.child(&entry.name), Follow::Yes)?;
            let name = Value::str(&entry.name);
            directories.extend(kinds.may_be(Kinds::DIR).then(|| name.clone()));
            files.extend((kinds != Kinds::DIR).then_some(name));
            below.extend(entry.kinds.may_be(Kinds::DIR).then_some(entry.name));
        }

        let [directories, files] =
            [directories, files].map(|it| self.allocate(0, Shape::List, Members::loose(it)));
        self.heap.steering.insert(directories);
        let parts = [Atom::str(directory), Atom::Container(directories), Atom::Container(files)];
        Some(WalkStep { member: Atom::Tuple(parts.map(Value::from).into()), directories, below })
    }

    /// The path from where the program was started, if the tree can be looked at.
    pub fn place(&mut self, path: &Text) -> Option<Text> {
        let place = join(&self.cwd().only()?.text(), path);
        self.may_look().then(|| if place.is_empty() { ".".into() } else { place })
    }

    pub fn entries_at(&mut self, directory: &Text) -> Option<Vec<DirEntry>> {
        let place = self.place(directory)?;
        let entries = if self.finds_tree_untouched() {
            let known = self.memory.snapshot.directories.entry(place);
            known.or_insert_with_key(|place| self.call.list(place)).clone()?
        } else {
            self.call.list(&place)?
        };
        self.listed += 1;
        self.spend(1 + entries.len()).then_some(entries)
    }

    pub fn kinds_at(&mut self, entry: &Text, follow: Follow) -> Option<Kinds> {
        let place = self.place(entry)?;
        Some(self.call.kinds(&place, follow))
    }

    /// The text of a file, if it is small and plain.
    pub fn contents(&mut self, files: &Value) -> Value {
        files.flat_map(|file| match file {
            Atom::Str(path) | Atom::Path(path) => self.text_of(path).unwrap_or_else(Value::data),
            _ => Value::data(),
        })
    }

    fn text_of(&mut self, path: &Text) -> Option<Value> {
        let place = self.place(path)?;
        let has_room = !self.memory.skips_contents && self.bytes_read < MAX_SCRIPT_READ_BYTES;
        // What an unknown part has written, or a stream gives, is not in the view.
        if !has_room
            || !self.call.all_known_so_far()
            || self.has_reported()
            || place.starts_with("/dev/")
        {
            return None;
        }
        if !self.call.kinds(&place, Follow::Yes).has(Kinds::FILE) {
            return None;
        }
        let versions = if self.finds_tree_untouched() {
            let known = self.memory.snapshot.files.entry(place);
            known.or_insert_with_key(|place| self.call.contents(place)).clone()
        } else {
            self.call.contents(&place)
        };

        // Line ends and a byte order mark are read in more than one way.
        let [text] = &versions[..] else { return None };
        self.bytes_read += text.len();
        let plain = text.as_str().filter(|text| !text.contains(['\r', '\u{feff}']))?;
        (plain.len() <= MAX_SCRIPT_READ_BYTES).then(|| Value::str(plain))
    }
}
