//! Computing with paths: `os.path`, and the parts of `pathlib` that change nothing.

use crate::programs::languages::scripting::library::paths::{
    assemble, components, each, join, normalize, path, relative, split, split_extension, string,
};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Members, Value};
use crate::value::Text;
use crate::view::Kinds;

fn to_paths(value: &Value) -> Value {
    each(value, |text| Some(path(text).into()))
}

impl Machine<'_, '_, '_> {
    pub(super) fn path_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.need(0, "");
        let pair = |(a, b): (Text, Text)| Some(Atom::pair(Atom::str(a), Atom::str(b)).into());
        Some(match name {
            "pathlib.Path" | "pathlib.PurePath" => {
                to_paths(&self.join_arguments(Value::str(""), arguments))
            }
            "pathlib.Path.cwd" => to_paths(&self.physical(&".".into())),
            "pathlib.Path.home" => to_paths(&self.expand_user(&"~".into())?),
            "os.getcwd" => self.physical(&".".into()),
            "os.path.join" => self.join_arguments(Value::str(""), arguments),
            "os.path.dirname" => each(&first, |it| Some(Atom::str(split(it).0).into())),
            "os.path.basename" => each(&first, |it| Some(Atom::str(split(it).1).into())),
            "os.path.split" => each(&first, |it| pair(split(it))),
            "os.path.splitext" => each(&first, |it| pair(split_extension(it)?)),
            "os.path.normpath" => each(&first, |it| Some(string(normalize(it)).into())),
            "os.path.expanduser" => each(&first, |it| self.expand_user(it)),
            "os.path.realpath" => each(&first, |it| Some(self.physical(it))),
            "os.path.abspath" => self.resolved(&first),
            "os.path.relpath" => {
                let start = arguments.get(1, "start").unwrap_or(Value::str("."));
                let (start, end) = (self.resolved(&start), self.resolved(&first));
                self.product(&start, &end, |_, start, end| {
                    match relative(&start.text(), &end.text()) {
                        Some(way) if way.is_empty() => Value::str("."),
                        way => way.map_or_else(Value::data, Value::str),
                    }
                })
            }
            "os.path.isfile" => self.may_be(&first, Kinds::FILE),
            "os.path.isdir" => self.may_be(&first, Kinds::DIR),
            _ => return None,
        })
    }

    fn join_arguments(&mut self, start: Value, arguments: &Arguments) -> Value {
        arguments.plain().map_or_else(Value::data, |parts| self.join_all(start, parts))
    }

    fn expand_user(&mut self, text: &Text) -> Option<Value> {
        let Some(rest) = text.strip_prefix("~") else { return Some(Atom::str(text).into()) };
        let home = self.call.env("HOME").filter(|it| it.starts_with("/") && !it.ends_with("/"));
        let home = home.filter(|_| rest.is_empty() || rest.starts_with("/"));
        Some(home.map_or(Atom::Data, |home| string(home.plus(rest))).into())
    }

    pub(super) fn path_part(&mut self, text: &Text, name: &str) -> Value {
        let mut parts = components(text);
        let last = parts.last().cloned().unwrap_or_default();
        match name {
            "name" => Atom::str(last).into(),
            "stem" => split_extension(&last).map_or(Atom::Data, |it| Atom::str(it.0)).into(),
            "suffix" => split_extension(&last).map_or(Atom::Data, |it| Atom::str(it.1)).into(),
            "parent" => {
                parts.pop();
                path(&assemble(text, &parts)).into()
            }
            "parents" => {
                let above = (0..parts.len()).rev().filter_map(|end| parts.get(..end));
                let above = above.map(|it| path(&assemble(text, it)).into()).collect();
                self.container(Shape::List, Members::exact(above))
            }
            _ => {
                let root = text.starts_with("/").then(|| Text::from("/"));
                self.tuple(root.into_iter().chain(parts).map(|it| Atom::str(it).into()).collect())
            }
        }
    }

    pub(super) fn path_method(
        &mut self,
        receiver: &Atom,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        let (text, own) = (receiver.text(), Value::from(receiver.clone()));
        let first = arguments.need(0, "");
        let beside = |name: Text| Some(path(&join(&split(&text).0, &name)).into());
        Some(match name {
            "joinpath" => to_paths(&self.join_arguments(own, arguments)),
            "with_name" => each(&first, |it| beside(it.clone())),
            "with_stem" => each(&first, |it| beside(it.plus(split_extension(&text)?.1))),
            "with_suffix" => {
                each(&first, |it| Some(path(&split_extension(&text)?.0.plus(it)).into()))
            }
            "relative_to" if arguments.fit(1, "") => each(&first, |base| {
                let all = components(&text);
                let rest = all.strip_prefix(&components(base)[..])?;
                Some(path(&Text::joined(rest, b"/")).into())
            }),
            "as_posix" => Atom::str(text).into(),
            "expanduser" => to_paths(&self.expand_user(&text)?),
            "resolve" => to_paths(&self.physical(&text)),
            "absolute" => to_paths(&self.absolute(&own)),
            "is_file" if arguments.fit(0, "") => self.may_be(&own, Kinds::FILE),
            "is_dir" if arguments.fit(0, "") => self.may_be(&own, Kinds::DIR),
            "iterdir" | "glob" | "rglob" => self.path_listing(&text, name, arguments),
            _ => return self.path_change(&own, name, arguments),
        })
    }
}
