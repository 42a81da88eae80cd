//! What the builtins and the standard library do.

mod argparse;
mod classes;
mod containers;
mod databases;
mod files;
mod imports;
mod listing;
mod names;
mod paths;
mod patterns;
mod processes;
mod reading;
mod records;
pub mod strings;

use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::library::strings::whole_number;
use crate::programs::languages::scripting::tree::{Name, Shape};
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::value::{Hole, Truth};

/// What `type` returns. A class could make a file, so it can only be printed and compared.
const SOME_CLASS: &str = "type(…)";

/// The methods that are followed, for each kind of object.
const METHODS: &[(&str, &str)] = &[
    ("bytes", "decode strip"),
    ("database", databases::METHODS),
    ("entry", "is_dir is_file"),
    ("file", "read readlines"),
    ("hash", "hexdigest update"),
    ("match", "group groups"),
    ("pool", "map shutdown submit"),
    ("xml", "getroot write"),
    ("zip", "extractall"),
    ("parser", argparse::METHODS),
    ("regex", "fullmatch match search sub"),
    ("time", "date isoformat strftime"),
];

impl Machine<'_, '_, '_> {
    pub fn builtin(&mut self, name: &Name, is_fallback: bool) -> Value {
        let module = self.module(self.current_module());
        match &**name {
            "__name__" if module.name.ends_with("__main__") => Value::str("__main__"),
            "__name__" => Value::str(&module.name),
            "__doc__" => Value::data(),
            "__file__" => module.file.as_ref().map_or_else(Value::data, Value::str),
            // Python 2 evaluates what it reads.
            "input" if !self.launch.may_be_python2 => Value::library(name),
            _ if names::is_builtin(name) => Value::library(name),
            _ if is_fallback && !names::is_other_builtin(name) => Value::default(),
            _ => self.refuse(&format!("`{name}`")),
        }
    }

    /// A module, or a member of one.
    fn library(&mut self, name: &str) -> Value {
        match name {
            "os.sep" | "os.path.sep" => Value::str("/"),
            "os.curdir" | "os.path.curdir" => Value::str("."),
            "os.pardir" | "os.path.pardir" => Value::str(".."),
            "os.name" => Value::str("posix"),
            "os.devnull" => Value::str("/dev/null"),
            "sys.argv" => self.argv(),
            "sys.path" => Atom::Container(self.search_path()).into(),
            _ if names::is_module(name) || names::is_harmless(name) || names::is_followed(name) => {
                Value::library(name)
            }
            _ => self.refuse(&format!("`{name}`")),
        }
    }

    fn attribute(&mut self, subject: &Atom, name: &str) -> Value {
        let method = |receiver: &Atom| Atom::Method(receiver.clone().into(), name.into()).into();
        match subject {
            Atom::Library(owner) => match &**owner {
                SOME_CLASS if name == "__name__" => Value::data(),
                "os.environ" if is_among(name, "copy get items keys setdefault values") => {
                    method(subject)
                }
                "datetime.date" if name == "today" => Value::library("datetime.date.today"),
                "datetime.date" | "datetime.datetime" if is_among(name, "now today utcnow") => {
                    Value::library("datetime.now")
                }
                base if name == "__init__"
                    && (names::is_exception(base) || is_among(base, "object abc.ABC")) =>
                {
                    Value::library("Exception.__init__")
                }
                plain if names::is_harmless(plain) || names::is_builtin(plain) => {
                    self.attribute(&Atom::Data, name)
                }
                _ => self.library(&format!("{owner}.{name}")),
            },
            Atom::Module(id) => self.module_attribute(*id, name),
            Atom::Container(id) if self.shape(*id) > Shape::Dict => self.own_attribute(*id, name),
            // That throws.
            Atom::None if !name.starts_with('_') => Value::default(),
            Atom::Path(path) if is_among(name, "name parent parents parts stem suffix") => {
                self.path_part(path, name)
            }
            Atom::Path(_) if is_among(name, files::PATH_METHODS) => method(subject),
            Atom::Object(kind, _)
                if METHODS.iter().any(|it| it.0 == *kind && is_among(name, it.1)) =>
            {
                method(subject)
            }
            Atom::Object(kind, parts) if let Some(part) = part_of(kind, parts, name) => part,
            _ if !names::is_attribute(name) => self.refuse(&format!("`.{name}`")),
            Atom::Str(_) | Atom::Path(_) | Atom::Container(_) => method(subject),
            _ => {
                self.escape(&subject.clone().into());
                method(&Atom::Data)
            }
        }
    }

    fn set_attribute(&mut self, subject: &Atom, name: &str, value: &Value) {
        match subject {
            Atom::Container(id)
                if self.shape(*id) == Shape::Instance && !name.starts_with("__") =>
            {
                self.overwrite(*id, &Value::str(name), value);
            }
            Atom::Module(id) if !name.starts_with("__") => {
                let old = self.module_variable(*id, name);
                self.set_module_variable(*id, name, old.or(value));
            }
            // Of a logger or an XML element.
            Atom::Data | Atom::Method(..)
                if is_among(name, "disabled level propagate tail text") =>
            {
                self.escape(&value.or(&subject.clone().into()))
            }
            Atom::Object("database", _) if is_among(name, "row_factory isolation_level") => {
                self.escape(value)
            }
            _ if subject.is_library("sys")
                && is_among(name, "stdin stdout stderr dont_write_bytecode") =>
            {
                self.escape(value);
            }
            _ => drop(self.refuse(&format!("an assignment to `.{name}`"))),
        }
    }

    pub fn method(&mut self, receiver: &Atom, name: &str, arguments: &Arguments) -> Value {
        let followed = match receiver {
            Atom::Str(text) => self.string_method(text, name, arguments),
            Atom::Path(_) => self.path_method(receiver, name, arguments),
            Atom::Container(id) if self.shape(*id) > Shape::Dict => {
                Some(self.own_method(*id, name, arguments))
            }
            Atom::Container(id) => self.container_method(*id, name, arguments),
            Atom::Object(kind, parts) => self.object_method(receiver, kind, parts, name, arguments),
            Atom::Library(_) => Some(self.environment_method(receiver, name, arguments)),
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

    fn object_method(
        &mut self,
        object: &Atom,
        kind: &str,
        parts: &[Value],
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if kind != "pool" {
            arguments.values().for_each(|value| self.lend(value));
        }

        let inside = parts.first().cloned().unwrap_or_default();
        match (kind, name) {
            ("bytes", "decode")
                if arguments.positional.iter().all(|it| it.as_str() == Some("utf-8")) =>
            {
                Some(inside)
            }
            ("bytes", "strip") if arguments.fit(0, "") => {
                let stripped = inside.flat_map(|text| self.method(text, name, arguments));
                Some(Value::object("bytes", stripped))
            }
            ("database", _) => Some(self.database_method(object, name, arguments)),
            ("entry", _) if arguments.fit(0, "") => self.path_function(
                &format!("os.path.{}", name.replace('_', "")),
                &Arguments::of([inside]),
            ),
            ("file", _) => self.file_method(object, name, arguments),
            ("match" | "regex", _) => self.pattern_method(kind, parts, name, arguments),
            ("parser", _) => Some(self.parser_method(&inside, name, arguments)),
            ("hash", "hexdigest") => Some(Value::str(Hole::Name)),
            ("pool", "map" | "submit") => Some(self.run_in_pool(name, arguments)),
            ("xml", "write") => {
                let files = arguments.need(0, "file_or_filename");
                self.act(&files, |call, file| call.write(file));
                Some(Value::none())
            }
            ("xml", "getroot") => Some(Value::data()),
            ("zip", _) => {
                Some(self.extract_zip(&arguments.get(0, "path").unwrap_or_else(Value::none)))
            }
            ("time", "date") => Some(today()),
            ("time", "isoformat") if arguments.fit(0, "") => Some(Value::str(Hole::Name)),
            ("time", "strftime") => Some(strings::time(&arguments.need(0, "format"))),
            _ => None,
        }
    }

    fn environment_method(
        &mut self,
        environment: &Atom,
        name: &str,
        arguments: &Arguments,
    ) -> Value {
        if name == "setdefault" {
            self.set_environment(&arguments.need(0, "key"), &arguments.need(1, "value"));
        }
        match name {
            "get" | "setdefault" => self.call_library("os.getenv", arguments),
            "copy" => self.call_library("dict", &Arguments::of([environment.clone().into()])),
            _ => Value::data(),
        }
    }

    /// What syntax stands for.
    fn call_syntax(&mut self, name: &str, given: &[Value]) -> Option<Value> {
        Some(match (name, given) {
            (".", [subject, name]) => {
                let name = name.as_str()?;
                self.either(subject.atoms(), |this, atom| this.attribute(atom, name))
            }
            (".=", [subject, name, value]) => {
                let name = name.as_str()?;
                self.either(subject.atoms(), |this, atom| {
                    this.set_attribute(atom, name, value);
                    Value::none()
                })
            }
            ("with", [manager]) => manager.flat_map(|atom| match atom {
                Atom::Object("temporary directory", parts) => parts[0].clone(),
                // What a `contextmanager` yields.
                Atom::Container(id) => self.entries(*id).any(),
                other => other.clone().into(),
            }),
            ("from *", [module]) => self.import_all(module.as_str()?),
            ("import", [name, wants_top]) => {
                self.import(name.as_str()?, wants_top.truth().is_possible())
            }
            ("from", [module, name]) => self.import_from(module.as_str()?, name.as_str()?),
            ("class", [members, bases @ ..]) => self.define_class(members, bases),
            _ => return None,
        })
    }

    pub fn call_library(&mut self, name: &str, arguments: &Arguments) -> Value {
        if let Some(result) = self.call_syntax(name, &arguments.positional) {
            return result;
        }
        if !names::only_holds(name) {
            arguments.values().for_each(|value| self.lend(value));
        }

        let first = arguments.need(0, "");
        match name {
            "any" | "all" => {
                let members = self.members(&first);
                // `all` is `any` with each test, and the answer, turned round.
                let turned = |truth: Truth| if name == "all" { !truth } else { truth };
                let found = members.values.iter().map(|member| turned(self.truth(member))).max();
                let found = found.unwrap_or(Truth::No);
                turned(if members.is_exact { found } else { found.and(Truth::Maybe) }).into()
            }
            "contextlib.closing" => first,
            "print" => {
                self.lend(&arguments.keyword("file").unwrap_or_default());
                Value::data()
            }
            "hasattr" => {
                self.probe(&first, &arguments.at(1));
                Value::data()
            }
            _ if names::only_inspects(name) => Value::data(),
            "int" if arguments.fit(1, "") => {
                first.map(|atom| whole_number(atom).unwrap_or(Atom::Int(None)))
            }
            "int" => Atom::Int(None).into(),
            "str" | "os.fspath" if arguments.fit(1, "") && arguments.positional.len() == 1 => first
                .map(|atom| match atom {
                    Atom::Data => Atom::Data,
                    _ => Atom::str(self.language().text(atom)),
                }),
            "type" if arguments.fit(1, "") => Value::library(SOME_CLASS),
            "type" => self.refuse("`type` to make a class"),
            "getattr" => match arguments.at(1).as_str() {
                Some(name) => {
                    let found = self.either(first.atoms(), |this, atom| this.attribute(atom, name));
                    found.or(&arguments.get(2, "").unwrap_or_default())
                }
                None => self.refuse("`getattr` with a name that is only known at run time"),
            },
            "exit" | "quit" | "sys.exit" => self.stop(),
            "os.getenv" => {
                let default = arguments.get(1, "default").unwrap_or_else(Value::none);
                self.environment(&arguments.need(0, "key"), &default)
            }
            "contextlib.suppress" => {
                self.heap.may_suppress = true;
                Value::data()
            }
            "datetime.date.today" => today(),
            "datetime.now" => Value::object("time", Value::data()),
            "hashlib.md5" | "hashlib.sha1" | "hashlib.sha256" => {
                Value::object("hash", Value::data())
            }
            "uuid.uuid4" => Value::object("uuid", Value::str(Hole::Name)),
            "argparse.FileType" => Value::object(
                "file type",
                arguments
                    .get(0, "mode")
                    .unwrap_or(Value::str("r"))
                    .map(|mode| if mode.is_scalar() { mode.clone() } else { Atom::Data }),
            ),
            "os.getpid" => Atom::Int(None).into(),
            "secrets.token_hex" if first.as_int() > Some(0) => Value::str(Hole::Name),
            "shlex.quote" => first.map(strings::quoted),
            "concurrent.futures.ThreadPoolExecutor" if arguments.fit(1, "max_workers") => {
                Value::object("pool", Value::data())
            }
            "xml.etree.ElementTree.ElementTree" | "xml.etree.ElementTree.parse" => {
                Value::object("xml", self.consume(arguments))
            }
            "xml.etree.ElementTree.indent" => Value::none(),
            "time.strftime" => strings::time(&first),
            "argparse.ArgumentParser" => self.new_parser(arguments),
            "sqlite3.connect" => self.connect(arguments),
            _ => self.library_function(name, arguments),
        }
    }

    fn library_function(&mut self, name: &str, arguments: &Arguments) -> Value {
        let followed = (self.container_function(name, arguments))
            .or_else(|| self.path_function(name, arguments))
            .or_else(|| self.pattern_function(name, arguments))
            .or_else(|| self.reading_function(name, arguments))
            .or_else(|| self.class_function(name, arguments))
            .or_else(|| self.listing_function(name, arguments))
            .or_else(|| self.file_function(name, arguments))
            .or_else(|| self.process_function(name, arguments));
        followed.unwrap_or_else(|| {
            let is_harmless = names::is_builtin(name) && name != "open" || name == "input";
            if is_harmless || names::is_harmless(name) {
                self.consume(arguments)
            } else {
                self.refuse(&format!("`{name}` in this way"))
            }
        })
    }

    pub fn escape_library(&mut self, atom: &Atom) {
        match atom {
            Atom::Module(_) => drop(self.refuse("a module as a value")),
            Atom::Library(name) if names::is_harmless(name) => {}
            Atom::Library(name) => {
                if names::is_module(name)
                    || is_among(&**name, "os.environ pathlib.Path")
                    || &**name == SOME_CLASS
                {
                    self.refuse(&format!("`{name}` as a value"));
                } else {
                    self.any_time(|this| this.call_library(name, &Arguments::unknown()));
                }
            }
            Atom::Method(receiver, name) => {
                self.escape(&Atom::clone(receiver).into());
                self.any_time(|this| this.method(receiver, name, &Arguments::unknown()));
            }
            Atom::Object("file", _) => drop(self.use_up(atom)),
            Atom::Object("exception class", class) => {
                self.any_time(|this| this.new_exception(&class[0], &Arguments::unknown()))
            }

            Atom::Object("partial", made) => {
                self.any_time(|this| this.call_partial(&made[0], &Arguments::unknown()))
            }
            Atom::Object("file type", _) => drop(self.refuse("`FileType` as a value")),
            Atom::Object("xml", _) => drop(self.refuse("an XML tree as a value")),
            Atom::Object(_, parts) => parts.iter().for_each(|part| self.escape(part)),
            _ => {}
        }
    }
}

/// A time holds what it prints as. Only a date does so as one word.
fn today() -> Value {
    Value::object("time", Value::str(Hole::Name))
}

/// An attribute of an object that is data.
fn part_of(kind: &str, parts: &[Value], name: &str) -> Option<Value> {
    let inside = parts.first()?;
    match (kind, name) {
        ("temporary directory" | "temporary file", "name")
        | ("entry", "path")
        | ("uuid", "hex")
        | ("result", "stdout") => Some(inside.clone()),
        ("temporary directory", "cleanup") => {
            Some(Atom::Method(Atom::Data.into(), name.into()).into())
        }
        ("record" | "enum" | "enum member", _) => records::field(parts, name),
        ("entry", "name") => Some(inside.map(|path| Atom::str(path.text().basename()))),
        _ => None,
    }
}
