//! Reading and writing properties.
//!
//! `x[key]` with an unknown key may be `x.constructor`, and so lead to `Function`, which runs any
//! text, or to a prototype. That result is [`INHERITED`], which cannot be called or changed. Once
//! it has escaped, no unknown value can.

use super::{builtins, modules, paths};
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::value::Hole;

pub const INHERITED: &str = "a computed property that may lead to `constructor`";

/// Standard methods that call none of their arguments.
const WITHOUT_CALLBACK: &str = "add at charAt charCodeAt close codePointAt concat delete digest endsWith
    entries equals exec fill flat get getDate getFullYear getMonth getTime has hasOwnProperty includes
    indexOf isDirectory isFile isSymbolicLink join keys lastIndexOf localeCompare match matchAll
    normalize padEnd padStart pop push repeat reverse search set shift slice splice split startsWith
    subarray substr substring test toFixed toISOString toLocaleString toLowerCase toPrecision toString
    toUpperCase trim trimEnd trimStart unshift update values";

/// Those that may call their first argument, or their second.
const WITH_CALLBACK: &str = "catch every filter finally find findIndex findLast flatMap forEach map
    reduce some sort then toSorted";
const WITH_SECOND_CALLBACK: &str = "on once question replace replaceAll then";

/// What the language calls of its own accord.
const HOOKS: &str = "return then toJSON toLocaleString toString valueOf";

/// What every object inherits.
const OF_ALL_OBJECTS: &str =
    "hasOwnProperty isPrototypeOf propertyIsEnumerable toLocaleString toString valueOf";

/// The language's own ways from a plain value to `Function`, a prototype or a caller's arguments.
fn leads_outside(name: &str) -> bool {
    name.starts_with("__") && name.ends_with("__")
        || is_among(name, "constructor prototype caller callee arguments")
}

fn is_standard_method(name: &str) -> bool {
    [WITHOUT_CALLBACK, WITH_CALLBACK, WITH_SECOND_CALLBACK]
        .iter()
        .any(|names| is_among(name, names))
}

fn check_hazards(machine: &mut Machine) {
    if machine.heap.may_hold_inherited && machine.heap.trusts_data {
        machine.refuse(INHERITED);
    }
}

/// Notes that an unknown value gets called or changed.
pub(super) fn trust_data(machine: &mut Machine) {
    machine.heap.trusts_data = true;
    check_hazards(machine);
}

/// Notes that an unknown value may be one that does harm if it is called or changed.
pub(super) fn distrust_data(machine: &mut Machine) {
    machine.heap.may_hold_inherited = true;
    check_hazards(machine);
}

pub(super) fn trust(machine: &mut Machine, value: &Value) {
    if value.has(&Atom::Data) || value.atoms().iter().any(|atom| atom.is_library(INHERITED)) {
        trust_data(machine);
    }
}

/// Calls a method that is not followed, or an unknown function. `None` is for the latter.
pub(super) fn call_unknown(
    machine: &mut Machine,
    name: Option<&str>,
    arguments: &Arguments,
) -> Value {
    let name = name.unwrap_or_default();
    if !is_standard_method(name) {
        trust_data(machine);
    }
    for (position, names) in [WITH_CALLBACK, WITH_SECOND_CALLBACK].into_iter().enumerate() {
        if is_among(name, names) {
            trust(machine, &arguments.at(position));
        }
    }
    machine.consume(arguments)
}

/// Calls what [`get`] has found on [`INHERITED`].
pub(super) fn call_inherited(machine: &mut Machine, arguments: &Arguments) -> Value {
    match arguments.method.as_deref().filter(|name| is_standard_method(name)) {
        Some(name) => call_unknown(machine, Some(name), arguments),
        None => machine.refuse(INHERITED),
    }
}

/// As a property's name. `None` if it may be any.
fn name_of(machine: &Machine, key: &Atom) -> Option<Value> {
    let text = machine.language().text(key);
    (text.as_str().is_some() || text.holes().all(|hole| *hole == Hole::Digits))
        .then(|| Value::str(text))
}

pub fn get(machine: &mut Machine, subject: &Atom, key: &Atom) -> Value {
    let known = name_of(machine, key);
    let name = known.as_ref().and_then(Value::as_str);
    if let Some(name) = name.filter(|name| leads_outside(name)) {
        return machine.refuse(&format!("`.{name}`"));
    }

    let found = match (subject, name) {
        // That throws, unless it is written `?.`.
        (Atom::None | Atom::Null, _) => return Value::none(),
        _ if subject.is_library(INHERITED) => return Value::library(INHERITED).or(&Value::data()),
        _ if subject.is_library("process.env")
            && !name.is_some_and(|it| is_among(it, OF_ALL_OBJECTS)) =>
        {
            machine.environment(&known.clone().unwrap_or_else(Value::data), &Value::none())
        }
        (Atom::Library(owner), Some(name)) => builtins::member(machine, owner, name),
        (Atom::Library(owner), None) => machine.refuse(&format!("a computed property of {owner}")),
        (Atom::Container(id), _)
            if machine.shape(*id).has_keys()
                && !name.is_some_and(|it| is_among(it, OF_ALL_OBJECTS)) =>
        {
            machine.look_up_or(*id, &known.clone().unwrap_or_else(Value::data), &Value::none())
        }
        (Atom::Container(_) | Atom::Tuple(_), _) => item(machine, subject, known.as_ref()),
        (Atom::Str(_), Some(name)) => of_string(machine, subject, name),
        (Atom::Object(kind, parts), Some(name)) => of_object(machine, subject, kind, parts, name),
        (Atom::Module(_), Some(name)) if is_among(name, "filename id parent") => Value::data(),
        _ => machine.escaped(&subject.clone().into()),
    };
    if known.is_some() { found } else { found.or(&Value::library(INHERITED)) }
}

fn method(subject: &Atom, name: &str) -> Value {
    Atom::Method(subject.clone().into(), name.into()).into()
}

fn position(name: &str) -> Option<i64> {
    name.parse::<u32>().ok().filter(|number| number.to_string() == name).map(i64::from)
}

fn item(machine: &mut Machine, array: &Atom, key: Option<&Value>) -> Value {
    let name = key.and_then(Value::as_str);
    if let Some(name) =
        name.filter(|name| position(name).is_none() && !is_among(name, "length size"))
    {
        // Storing any other property makes an array escape, and the method then allows for that.
        return method(array, name);
    }

    let members = machine.members(&array.clone().into());
    match name.map(position) {
        Some(None) if members.is_exact && name == Some("length") => {
            Value::int(members.values.len())
        }
        Some(None) if members.any().has(&Atom::Data) || name == Some("size") => Value::data(),
        Some(None) => Atom::Int(None).into(),
        Some(Some(at)) if members.is_exact && at < members.values.len() as i64 => {
            members.at(Some(at))
        }
        Some(Some(_)) if members.is_exact => Value::none(),
        _ => members.any().or(&Value::none()),
    }
}

fn of_string(machine: &mut Machine, string: &Atom, name: &str) -> Value {
    let text = string.as_str().filter(|text| text.is_ascii());
    match (position(name), text) {
        (Some(at), Some(text)) if at >= text.len() as i64 => Value::none(),
        (Some(at), _) => {
            let [start, end] = [at, at + 1].map(|at| Atom::Int(Some(at)).into());
            machine.slice(string, &[start, end, Value::none()])
        }
        _ if name == "length" => Atom::Int(text.map(|text| text.len() as i64)).into(),
        _ => method(string, name),
    }
}

fn of_object(
    machine: &mut Machine,
    object: &Atom,
    kind: &str,
    parts: &[Value],
    name: &str,
) -> Value {
    match (kind, name) {
        ("namespace", "default") => parts[0].clone(),
        ("namespace", _) => machine.index(&parts[0], &Value::str(name)),
        ("require", "main") => modules::main(machine),
        ("require", _) => Value::library(&format!("require.{name}")),
        ("entry", "name") => parts[1].clone(),
        ("entry", "parentPath") => parts[2].clone(),
        ("entry", "path") => parts[2].or(&Value::none()),
        ("url", "href") => paths::href(&parts[0], "file://"),
        ("url", "pathname") => paths::href(&parts[0], ""),
        ("buffer" | "timestamp", _) if position(name).is_some() => Value::data(),
        _ => method(object, name),
    }
}

pub fn set(machine: &mut Machine, subject: &Atom, key: &Atom, value: &Value) {
    let known = name_of(machine, key);
    let name = known.as_ref().and_then(Value::as_str);
    let own = Value::from(subject.clone());
    if name.is_some_and(leads_outside) {
        machine.refuse("an assignment to a prototype");
    }

    match subject {
        Atom::None | Atom::Null => {}
        _ if subject.is_library("process.env") => {
            machine.set_environment(&known.unwrap_or_else(Value::data), value)
        }
        _ if subject.is_library("process") && name == Some("exitCode") => {}
        Atom::Library(owner) if &**owner != INHERITED => {
            drop(machine.refuse(&format!("an assignment to a property of {owner}")))
        }
        Atom::Tuple(_) | Atom::Module(_) | Atom::Object(..) => {
            drop(machine.refuse("an assignment to one of Node's objects"))
        }
        Atom::Container(id) => {
            let is_dict = machine.shape(*id).has_keys();
            let is_item = known.is_some() && name.is_none_or(|name| position(name).is_some());
            match &known {
                Some(key) if is_dict && is_plain_entry(machine, key, value) => {
                    machine.overwrite(*id, key, value)
                }
                Some(key) if is_item && machine.shape(*id) == Shape::List => {
                    // It may leave holes.
                    machine.store_in(*id, key, &value.or(&Value::none()));
                }
                _ => {
                    trust(machine, value);
                    machine.escape(&own.or(value));
                }
            }
        }
        _ => {
            trust_data(machine);
            machine.escape(&own.or(value));
        }
    }
}

/// Whether an object with this entry can still be followed.
pub(super) fn is_plain_entry(machine: &mut Machine, key: &Value, value: &Value) -> bool {
    key.atoms().iter().all(|key| {
        // The environment's variables are strings.
        let Some(known) = name_of(machine, key) else { return Machine::is_environment(key) };
        let name = known.as_str().unwrap_or_default();
        if is_standard_method(name) || is_among(name, HOOKS) || name == "next" {
            trust(machine, value);
        }
        let is_inert = value.atoms().iter().all(|atom| atom.is_scalar() && *atom != Atom::Data);
        !leads_outside(name) && (is_inert || !is_among(name, HOOKS))
    })
}

/// An option of a call, which is `undefined` where it is not given.
pub(super) fn option(machine: &mut Machine, options: &Value, name: &str) -> Value {
    options.flat_map(|atom| match atom {
        Atom::Container(id) if machine.shape(*id).has_keys() => {
            machine.look_up_or(*id, &Value::str(name), &Value::none())
        }
        Atom::None | Atom::Null | Atom::Str(_) | Atom::Int(_) | Atom::Bool(_) => Value::none(),
        _ => Value::data(),
    })
}

/// Whether surely no other options are given.
pub(super) fn has_only(machine: &mut Machine, options: &Value, names: &str) -> bool {
    let objects = options.filter(|atom| !matches!(atom, Atom::Str(_)));
    machine
        .entries_of(&objects)
        .iter()
        .all(|entry| entry.key.as_str().is_some_and(|key| is_among(key, names)))
}
