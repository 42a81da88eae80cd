//! Reading directories: `glob`, `os.listdir` and `os.walk`. Each gives a superset, in any order.

use super::paths::{join, path};
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::languages::python::machine::{Machine, Members};
use crate::programs::languages::python::syntax::tree::Shape;
use crate::programs::languages::python::value::{Arguments, Atom, Listing, Query, Value};
use crate::value::{Pattern, Syntax, Text, Truth};
use crate::view::{DirEntry, Follow, Kinds};

#[derive(Clone, Copy)]
struct Globbing {
    /// `**` stands for any number of directories.
    recursive: bool,
    /// The `glob` module skips hidden names and follows symlinks. `pathlib` does neither.
    is_pathlib: bool,
}

impl Machine<'_, '_, '_> {
    pub(super) fn listing_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let here = || Value::from(Atom::str("."));
        let listings = match name {
            "os.listdir" => {
                self.listings(&arguments.get(0, "path").unwrap_or_else(here), &Query::Names)
            }
            "os.walk" if arguments.fit(1, "topdown") => {
                self.listings(&arguments.need(0, ""), &Query::Walk)
            }
            "glob.glob" | "glob.iglob" if arguments.fit(1, "recursive") => {
                let recursive = arguments.keyword("recursive").map(|it| it.truth());
                arguments.need(0, "").flat_map(|atom| match (atom.as_str(), recursive) {
                    (None, _) | (_, Some(Truth::Maybe)) => Value::data(),
                    (Some(pattern), _) => {
                        let root = Atom::str(if pattern.starts_with('/') { "/" } else { "" });
                        let pattern = pattern.strip_prefix('/').unwrap_or(pattern).into();
                        let recursive = recursive.is_some_and(|it| it.is_possible());
                        self.listings(&root.into(), &Query::Glob { pattern, recursive })
                    }
                })
            }
            "os.walk" | "glob.glob" | "glob.iglob" => self.consume(arguments),
            _ => return None,
        };
        if matches!(name, "os.walk" | "glob.iglob") {
            return Some(listings);
        }
        let members = self.members(&listings);
        Some(self.container(Shape::List, members))
    }

    pub(super) fn path_listing(&mut self, root: &Text, name: &str, arguments: &Arguments) -> Value {
        let patterns =
            if name == "iterdir" { Atom::str("*").into() } else { arguments.need(0, "") };
        patterns.flat_map(|atom| match atom.as_str().filter(|_| arguments.fit(1, "")) {
            Some(pattern) => {
                let pattern = format!("{}{pattern}", if name == "rglob" { "**/" } else { "" });
                self.listings(&Atom::str(root).into(), &Query::PathGlob(pattern))
            }
            None => Value::data(),
        })
    }

    fn listings(&mut self, roots: &Value, query: &Query) -> Value {
        let listing =
            |root: &Atom| Listing { query: query.clone(), root: root.text(), cwd: self.cwd() };
        roots.map(|root| match self.sees_tree() && matches!(root, Atom::Str(_) | Atom::Path(_)) {
            true => Atom::Listing(listing(root).into()),
            false => Atom::Data,
        })
    }

    /// What the iterator may give if it is used now.
    pub fn list(&mut self, listing: &Listing) -> Members {
        let is_sure = self.sees_tree() && self.cwd() == listing.cwd;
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
            Query::Walk => return self.walk(root),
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
            let (mut directories, mut files) = (Vec::new(), Vec::new());
            for entry in self.entries_at(&directory).filter(|_| depth < MAX_TREE_DEPTH)? {
                let (child, name) =
                    (directory.child(&entry.name), Value::from(Atom::str(entry.name)));
                let kinds = self.kinds_at(&child, Follow::Yes)?;
                directories.extend(kinds.may_be(Kinds::DIR).then(|| name.clone()));
                files.extend((kinds != Kinds::DIR).then_some(name));
                pending.extend(entry.kinds.may_be(Kinds::DIR).then_some((child, depth + 1)));
            }
            let lists =
                [directories, files].map(|it| self.allocate(0, Shape::List, Members::loose(it)));
            self.heap.steering.insert(lists[0]);
            let [directories, files] = lists.map(Atom::Container);
            found.push(Atom::Tuple(
                [Atom::str(directory), directories, files].map(Value::from).into(),
            ));
        }
        (!self.heap.is_steered).then_some(found)
    }

    fn entries_at(&mut self, directory: &Text) -> Option<Vec<DirEntry>> {
        let place = join(&self.cwd().only()?.text(), directory);
        let entries = self.call.list(&if place.is_empty() { ".".into() } else { place })?;
        self.spend(1 + entries.len()).then_some(entries)
    }

    fn kinds_at(&mut self, entry: &Text, follow: Follow) -> Option<Kinds> {
        let place = join(&self.cwd().only()?.text(), entry);
        Some(self.call.kinds(&place, follow))
    }
}
