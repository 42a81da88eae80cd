//! Computing with paths: `os.path`, and the parts of `pathlib` that change nothing.

use crate::limits::MAX_PATH_BYTES;
use crate::programs::languages::python::machine::{Machine, Members};
use crate::programs::languages::python::syntax::tree::Shape;
use crate::programs::languages::python::value::{Arguments, Atom, Value};
use crate::value::{Text, Truth};
use crate::view::{Follow, Kinds};

/// `os.path.join`
pub fn join(base: &Text, more: &Text) -> Text {
    match more {
        _ if more.starts_with("/") => more.clone(),
        _ if !more.is_tame() || !base.is_tame() => Text::any(),
        _ => base.child(more),
    }
}

fn components(text: &Text) -> Vec<Text> {
    text.split(b'/').filter(|it| !it.is_empty() && !it.is(".")).collect()
}

fn assemble(original: &Text, components: &[Text]) -> Text {
    let root = Text::from(if original.starts_with("/") { "/" } else { "" });
    let text = root.plus(Text::joined(components, b"/"));
    if text.is_empty() { ".".into() } else { text }
}

fn is_followable(text: &Text) -> bool {
    text.is_tame() && text.len() <= MAX_PATH_BYTES && !text.starts_with("//")
}

/// `Path(text)`
pub fn path(text: &Text) -> Atom {
    if is_followable(text) {
        Atom::Path(assemble(text, &components(text)).into())
    } else {
        Atom::Data
    }
}

fn normalize(text: &Text) -> Text {
    let mut kept: Vec<Text> = Vec::new();
    for component in components(text) {
        if component.is("..") && kept.last().map_or(text.starts_with("/"), |it| !it.is("..")) {
            kept.pop();
        } else {
            kept.push(component);
        }
    }
    if is_followable(text) { assemble(text, &kept) } else { Text::any() }
}

/// `os.path.split`
fn split(text: &Text) -> (Text, Text) {
    let at = text.outline().iter().rposition(|&it| it == b'/').map_or(0, |at| at + 1);
    (text.slice(0..at).without_end_slashes(), text.slice(at..text.len()))
}

/// `os.path.splitext`, where `pathlib` agrees with it in every version.
fn split_extension(text: &Text) -> Option<(Text, Text)> {
    let name = split(text).1;
    let dot = name.outline().iter().rposition(|&it| it == b'.').filter(|&at| at > 0);
    let extension = name.slice(dot.unwrap_or(name.len())..name.len());
    let is_plain = !name.starts_with("..") && !name.ends_with(".") && extension.known().is_some();
    (is_plain && (dot.is_some() || name.known().is_some()))
        .then(|| (text.slice(0..text.len() - extension.len()), extension))
}

fn string(text: Text) -> Atom {
    if text.is_tame() { Atom::str(text) } else { Atom::Data }
}

/// Applies `change` to each string or path.
fn each(value: &Value, mut change: impl FnMut(&Text) -> Option<Value>) -> Value {
    value.flat_map(|atom| match atom {
        Atom::Str(text) | Atom::Path(text) if is_followable(text) => {
            change(text).unwrap_or_else(Value::data)
        }
        _ => Value::data(),
    })
}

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

    fn absolute(&mut self, value: &Value) -> Value {
        let cwd = self.physical(&".".into());
        self.product(&cwd, value, |_, cwd, it| string(join(&cwd.text(), &it.text())).into())
    }

    /// The path with its symlinks resolved.
    pub(super) fn physical(&mut self, text: &Text) -> Value {
        if !self.sees_tree() {
            return Value::data();
        }
        self.cwd().flat_map(|cwd| match self.call.physical(&join(&cwd.text(), text), Follow::Yes) {
            Some(all) if !all.is_empty() && !self.climbs_out_of_nothing(&cwd.text(), text) => {
                all.into_iter().map(string).collect()
            }
            _ => Value::data(),
        })
    }

    /// Python resolves `missing/..` by its spelling, where the system fails.
    fn climbs_out_of_nothing(&mut self, cwd: &Text, text: &Text) -> bool {
        let steps = components(text);
        let Some(last) = steps.iter().rposition(|it| it.is("..")) else { return false };
        let reached = assemble(text, steps.get(..=last).unwrap_or_default());
        self.call.kinds(&join(cwd, &reached), Follow::Yes) != Kinds::DIR
    }

    /// A file test. It is only decided where the entry is surely of another kind.
    fn may_be(&mut self, value: &Value, kind: Kinds) -> Value {
        let (cwd, sees_tree) = (self.cwd(), self.sees_tree());
        self.product(&cwd, value, |this, cwd, atom| {
            let place = join(&cwd.text(), &atom.text());
            let kinds =
                if sees_tree { this.call.kinds(&place, Follow::Yes) } else { Kinds::OPAQUE };
            let is_other = !kinds.may_be(kind) && kinds != Kinds::MISSING;
            if is_other { Truth::No } else { Truth::Maybe }.into()
        })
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
