//! `require` and `import`.

use super::builtins::JSON;
use super::{packages, paths, promises};
use crate::programs::Call;
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::node::syntax::EXPORTS;
use crate::programs::languages::scripting::library::paths::{each, join, normalize};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Value};
use crate::value::{Text, Truth};
use crate::view::{Follow, Kinds};

const MODULES: &str =
    "assert child_process crypto fs module os path process readline url util zlib";

/// Where the running code's relative imports start.
pub(super) fn directory(machine: &mut Machine) -> Value {
    match machine.module(machine.current_module()).file.clone() {
        Some(file) => Value::str(file.dirname()),
        None => match machine.call.physical(&".".into(), Follow::Yes).as_deref() {
            Some([start]) => Value::str(start),
            _ => Value::data(),
        },
    }
}

/// `require.main`
pub(super) fn main(machine: &Machine) -> Value {
    let first = machine.module(0);
    if first.file.is_some() && !first.script.is_es_module {
        Atom::Module(0).into()
    } else {
        Value::none()
    }
}

pub(super) fn function(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    let import = |machine: &mut Machine| {
        let start = directory(machine);
        load(machine, &start, &arguments.at(0), true)
    };
    Some(match name {
        "import from" => import(machine),
        "import" => promises::start(machine, arguments, |machine| Some(import(machine)))?,
        "import.meta" => {
            let id = machine.current_module();
            let file = machine.module(id).file.clone().map_or_else(Value::data, Value::outside);
            let entries = [
                ("url", paths::href(&file, "file://")),
                // Older versions lack these.
                (
                    "dirname",
                    each(&file, |file| Some(Value::str(file.dirname()))).or(&Value::none()),
                ),
                ("filename", file.or(&Value::none())),
                ("main", if id == 0 { Truth::Maybe } else { Truth::No }.into()),
                ("resolve", Value::library("import.meta.resolve")),
            ];
            machine.dict(Shape::Dict, entries.map(|(key, value)| Entry::sure(key, value)).into())
        }
        "module.createRequire" => {
            let file = arguments.at(0);
            let file = paths::path_of_url(file.only()?).unwrap_or(file);
            let is_file = |file: &Text| file.starts_with("/") && !file.ends_with("/");
            Value::object(
                "require",
                each(&file, |file| is_file(file).then(|| Value::str(file.dirname()))),
            )
        }
        _ => return None,
    })
}

pub(super) fn require(machine: &mut Machine, start: &Value, specifier: &Value) -> Value {
    load(machine, start, specifier, false)
}

fn load(machine: &mut Machine, start: &Value, specifiers: &Value, is_import: bool) -> Value {
    let start = start.only().map_or_else(Text::any, Atom::text);
    let wrapped =
        |exports: Value| if is_import { Value::object("namespace", exports) } else { exports };

    machine.either(specifiers.atoms(), |machine, specifier| {
        let from_url = paths::path_of_url(specifier).filter(|_| is_import);
        let Some(name) = from_url.as_ref().map_or(specifier.as_str(), Value::as_str) else {
            return machine.refuse("a module that is only known at run time");
        };
        match name.strip_prefix("node:").unwrap_or(name) {
            "fs/promises" => return wrapped(Value::library("fs.promises")),
            "stream/promises" => return wrapped(Value::library("streams.promises")),
            "stream" => return wrapped(Value::library("streams")),
            "timers/promises" => return wrapped(Value::library("timers")),
            "assert/strict" => return wrapped(Value::library("assert")),
            "path/posix" => return wrapped(Value::library("path")),
            name if is_among(name, MODULES) => return wrapped(Value::library(name)),
            name if let Some(package) = packages::find(machine, &start, name) => {
                return wrapped(package);
            }
            _ => {}
        }

        let is_path = matches!(name.split('/').next(), Some("" | "." | ".."));
        if !is_path || is_import && name.contains(['%', '?', '#', '\\']) || !machine.must_look() {
            return machine.refuse(&format!("the module {name}"));
        }
        let path = normalize(&join(&start, &name.into()));
        let is_directory = matches!(name.rsplit('/').next(), Some("" | "." | ".."));
        match candidates(machine.call, &path, is_directory) {
            // It was meant for a tree that has this file.
            Some(files) if files.is_empty() && name.ends_with(".json") => Value::data(),
            Some(files) if !files.is_empty() => {
                machine.either(&files, |machine, file| match load_file(machine, file, is_import) {
                    (exports, true) => exports,
                    (exports, false) => wrapped(exports),
                })
            }
            _ => machine.refuse(&format!("the module {name}")),
        }
    })
}

/// The physical files that Node may load for a path. `None` if that is not worked out.
pub fn candidates(call: &mut Call, path: &Text, is_directory: bool) -> Option<Vec<Text>> {
    let mut found = Vec::new();
    for ending in
        ["", ".js", ".json", ".node", "/package.json", "/index.js", "/index.json", "/index.node"]
    {
        if is_directory && !ending.starts_with('/') {
            continue;
        }
        let file = path.plus(ending);
        let kinds = call.kinds(&file, Follow::Yes);
        if !kinds.may_be(Kinds::FILE) {
            continue;
        }
        if ending == "/package.json" {
            let names_no_file = |text: &Text| {
                text.as_str().is_some_and(|it| !it.contains("\"main\"") && !it.contains("\\u"))
            };
            call.contents(&file).iter().all(names_no_file).then_some(())?;
            continue;
        }

        found.append(&mut call.physical(&file, Follow::Yes)?);
        if kinds == Kinds::FILE {
            break;
        }
    }
    Some(found)
}

/// Gives the exports, and whether they are an ES module's.
fn load_file(machine: &mut Machine, file: &Text, is_import: bool) -> (Value, bool) {
    // The name behind any symlinks decides how the file is loaded.
    if file.ends_with(".json") {
        return (load_json(machine, file), false);
    }
    if ![".js", ".cjs", ".mjs"].iter().any(|ending| file.ends_with(ending)) {
        return (machine.refuse(&format!("the module {file}")), false);
    }

    let (modules, mut forms) = (machine.load_file(file, file), Vec::new());
    let exports = modules.flat_map(|atom| {
        let Atom::Module(id) = *atom else { return Value::data() };
        let module = machine.module(id);
        forms.push(module.script.is_es_module);
        // The order in which such modules run is not followed.
        if module.is_loading && (is_import || module.script.is_es_module)
            || module.script.main.is_async
        {
            return machine.refuse(&format!("{file} in a cycle or with a top-level `await`"));
        }
        machine.module_variable(id, EXPORTS).filter(|atom| *atom != Atom::Unset)
    });
    forms.dedup();
    if forms.len() > 1 {
        machine.refuse(&format!("{file} in two forms"));
    }
    (exports, forms == [true])
}

/// All who load the file get the same object.
fn load_json(machine: &mut Machine, file: &Text) -> Value {
    let name = format!("json {}", String::from_utf8_lossy(file.outline()));
    let earlier = machine.fact(&name);
    if !earlier.has(&Atom::Unset) {
        return earlier;
    }

    let text = machine.contents(&Value::str(file));
    let value = machine.decode(&text, JSON).or(&earlier.filter(|atom| *atom != Atom::Unset));
    machine.set_fact(&name, value.clone());
    value
}
