//! Computing with paths: `os.path`, and the parts of `pathlib` that change nothing.

use crate::limits::MAX_PATH_BYTES;
use crate::programs::languages::python::machine::{Machine, Members};
use crate::programs::languages::python::syntax::tree::Shape;
use crate::programs::languages::python::value::{Arguments, Atom, Value};
use crate::value::{Text, Truth};
use crate::view::{Follow, Kinds};

fn to_paths(value: &Value) -> Value {
    each(value, |text| Some(path(text).into()))
}

impl Machine<'_, '_, '_> {
    pub(super) fn path_function(&mut self, name: &str, arguments: &Arguments) -> Option<Value> {
        let first = arguments.need(0, "");
        let pair = |(a, b): (Text, Text)| Some(Atom::pair(Atom::str(a), Atom::str(b)).into());
        Some(match name {
            "pathlib.Path" => to_paths(&self.join_all(Atom::str("").into(), arguments)),
            "pathlib.Path.cwd" => to_paths(&self.physical(&".".into())),
            "pathlib.Path.home" => to_paths(&self.expand_user(&"~".into())?),
            "os.getcwd" => self.physical(&".".into()),
            "os.path.join" => self.join_all(Atom::str("").into(), arguments),
            "os.path.dirname" => each(&first, |it| Some(Atom::str(split(it).0).into())),
            "os.path.basename" => each(&first, |it| Some(Atom::str(split(it).1).into())),
            "os.path.split" => each(&first, |it| pair(split(it))),
            "os.path.splitext" => each(&first, |it| pair(split_extension(it)?)),
            "os.path.normpath" => each(&first, |it| Some(string(normalize(it)).into())),
            "os.path.expanduser" => each(&first, |it| self.expand_user(it)),
            "os.path.realpath" => each(&first, |it| Some(self.physical(it))),
            "os.path.abspath" => {
                each(&self.absolute(&first), |it| Some(string(normalize(it)).into()))
            }
            "os.path.isfile" => self.may_be(&first, Kinds::FILE),
            "os.path.isdir" => self.may_be(&first, Kinds::DIR),
            _ => return None,
        })
    }

    fn join_all(&mut self, start: Value, arguments: &Arguments) -> Value {
        let Some(parts) = arguments.plain() else { return Value::data() };
        parts.iter().fold(start, |all, part| {
            self.product(&all, part, |_, base, more| {
                string(join(&base.text(), &more.text())).into()
            })
        })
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
            "joinpath" => to_paths(&self.join_all(own, arguments)),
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
