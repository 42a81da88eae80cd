//! `glob`, `os.listdir`, `os.scandir` and `os.walk`.

use crate::programs::languages::scripting::library::listing::Query;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::value::{Text, Truth};

impl Machine<'_, '_, '_> {
    pub(super) fn listing_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let here = || Value::from(Atom::str("."));
        let listings = match name {
            "os.listdir" => {
                self.listings(&arguments.get(0, "path").unwrap_or_else(here), &Query::Names)
            }
            "os.scandir" => {
                self.listings(&arguments.get(0, "path").unwrap_or_else(here), &Query::Entries)
            }
            "os.walk" if arguments.fit(1, "topdown") => {
                let is_top_down =
                    arguments.keyword("topdown").is_none_or(|it| it.truth() == Truth::Yes);
                self.listings(&arguments.need(0, ""), &Query::Walk { is_top_down })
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
        if matches!(name, "os.scandir" | "os.walk" | "glob.iglob") {
            return Some(listings);
        }
        Some(self.copy_of(&listings, Shape::List))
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
}
