//! What the builtins and the standard library do.

mod containers;
mod files;
mod listing;
pub mod names;
pub mod paths;
mod processes;
pub mod strings;

use super::machine::{Machine, Members};
use super::syntax::tree::{Name, Shape};
use super::value::{Arguments, Atom, Value};
use crate::programs::framework::common::words::is_among;

/// What `type` returns. A class could make a file, so it can only be printed and compared.
const SOME_CLASS: &str = "type(…)";

impl Machine<'_, '_, '_> {
    pub fn builtin(&self, name: &Name) -> Option<Value> {
        match &**name {
            "__name__" => Some(Atom::str("__main__").into()),
            "__doc__" => Some(Value::data()),
            "__file__" => Some(self.launch.file.clone().map_or(Atom::Data, Atom::str).into()),
            // Python 2 evaluates what it reads.
            "input" if !self.launch.may_be_python2 => Some(Atom::Library(name.clone()).into()),
            _ => names::is_builtin(name).then(|| Atom::Library(name.clone()).into()),
        }
    }

    /// A module, or a member of one.
    pub fn library(&mut self, name: &str) -> Value {
        match name {
            "os.sep" | "os.path.sep" => Atom::str("/").into(),
            "os.devnull" => Atom::str("/dev/null").into(),
            "sys.argv" => self.argv(),
            _ if names::is_module(name) || names::is_harmless(name) || names::is_followed(name) => {
                Atom::Library(name.into()).into()
            }
            _ => self.refuse(&format!("`{name}`")),
        }
    }

    fn argv(&mut self) -> Value {
        if self.heap.argv.is_none() {
            let argv = &self.launch.argv;
            let values = argv.iter().map(|it| Atom::str(&it.text).into()).collect();
            let is_exact = argv.iter().all(|it| !it.loose);
            self.heap.argv = Some(self.container(Shape::List, Members { values, is_exact }));
        }
        // Deferred code may find it changed.
        let argv = self.heap.argv.clone().unwrap_or_default();
        if self.is_deferred() { self.escaped(&argv) } else { argv }
    }

    pub fn attribute(&mut self, subject: &Atom, name: &Name) -> Value {
        let method = |receiver: &Atom| Atom::Method(receiver.clone().into(), name.clone()).into();
        match subject {
            Atom::Library(owner) => match &**owner {
                SOME_CLASS if &**name == "__name__" => Value::data(),
                "os.environ" if is_among(&**name, "get items keys values") => method(subject),
                plain if names::is_harmless(plain) || names::is_builtin(plain) => {
                    self.attribute(&Atom::Data, name)
                }
                _ => self.library(&format!("{owner}.{name}")),
            },
            Atom::Path(path) if is_among(&**name, "name parent parents parts stem suffix") => {
                self.path_part(path, name)
            }
            Atom::Path(_) if is_among(&**name, files::PATH_METHODS) => method(subject),
            Atom::Temporary { path, .. } if &**name == "name" => Atom::Str(path.clone()).into(),
            Atom::Temporary { .. } if &**name == "cleanup" => method(&Atom::Data),
            _ if !names::is_attribute(name) => self.refuse(&format!("`.{name}`")),
            Atom::Str(_) | Atom::Path(_) | Atom::Container(_) => method(subject),
            _ => {
                self.escape(&subject.clone().into());
                method(&Atom::Data)
            }
        }
    }

    pub fn method(&mut self, receiver: &Atom, name: &str, arguments: &Arguments) -> Value {
        let followed = match receiver {
            Atom::Str(text) => self.string_method(text, name, arguments),
            Atom::Path(_) => self.path_method(receiver, name, arguments),
            Atom::Container(id) => self.container_method(*id, name, arguments),
            Atom::Library(_) if name == "get" => Some(self.call_library("os.getenv", arguments)),
            Atom::Library(_) => Some(Value::data()),
            _ => None,
        };
        followed.unwrap_or_else(|| {
            self.escape(&receiver.clone().into());
            let count = arguments.positional.len();
            let may_change_files = match name {
                _ if matches!(receiver, Atom::Str(_) | Atom::Container(_)) => false,
                "copy" => !arguments.fit(0, ""),
                "replace" => count == 1 || count == 0 && arguments.keyword("target").is_some(),
                "open" => files::may_write(arguments.get(0, "mode")),
                _ => false,
            };
            if may_change_files {
                self.refuse(&format!("`.{name}` on what may be a path"));
            }
            self.consume(arguments)
        })
    }

    pub fn call_library(&mut self, name: &str, arguments: &Arguments) -> Value {
        if names::is_harmless(name) {
            return self.consume(arguments);
        }
        let first = arguments.need(0, "");
        match name {
            _ if names::only_inspects(name) => Value::data(),
            "len" | "int" => Atom::Int(None).into(),
            "str" | "os.fspath" if arguments.fit(1, "") && arguments.positional.len() == 1 => first
                .map(|atom| if *atom == Atom::Data { Atom::Data } else { Atom::str(atom.text()) }),
            "type" if arguments.fit(1, "") => Atom::Library(SOME_CLASS.into()).into(),
            "type" => self.refuse("`type` to make a class"),
            "os.getenv" => {
                let default = arguments.get(1, "default").unwrap_or(Atom::None.into());
                self.environment(&arguments.need(0, "key"), &default)
            }
            "contextlib.suppress" => {
                self.heap.may_suppress = true;
                Value::data()
            }
            _ => self
                .container_function(name, arguments)
                .or_else(|| self.path_function(name, arguments))
                .or_else(|| self.listing_function(name, arguments))
                .or_else(|| self.file_function(name, arguments))
                .or_else(|| self.process_function(name, arguments))
                .unwrap_or_else(|| {
                    match names::is_builtin(name) && name != "open" || name == "input" {
                        true => self.consume(arguments),
                        false => self.refuse(&format!("`{name}` in this way")),
                    }
                }),
        }
    }

    pub fn escape_library(&mut self, name: &str) {
        if names::is_module(name) || is_among(name, "os.environ pathlib.Path") || name == SOME_CLASS
        {
            self.refuse(&format!("`{name}` as a value"));
        } else {
            self.deferred(|this| this.call_library(name, &Arguments::unknown()));
        }
    }

    pub fn environment(&mut self, name: &Value, default: &Value) -> Value {
        name.flat_map(|name| match name.as_str().map(|name| self.call.env(name)) {
            Some(None) => default.clone(),
            Some(Some(text)) if text.is_tame() => Atom::str(text).into(),
            _ => default.or(&Value::data()),
        })
    }
}
