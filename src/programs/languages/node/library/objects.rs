//! Objects and maps, and the syntax that makes them or takes them apart.

use super::arrays;
use super::properties::{has_only, is_plain_entry, option, trust};
use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::node::syntax::CLASS;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Members, Value};
use crate::value::Truth;

pub(super) fn function(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    if name == "new" {
        let mut rest = arguments.clone();
        let constructors = (!rest.positional.is_empty()).then(|| rest.positional.remove(0))?;
        return Some(
            machine.either(constructors.atoms(), |machine, atom| construct(machine, atom, &rest)),
        );
    }

    Some(match (name, arguments.plain()?) {
        ("object", [object]) => checked(machine, object.clone()),
        ("Object.freeze", [object]) => {
            for atom in object.atoms() {
                if let Atom::Container(id) = atom {
                    machine.freeze(*id);
                }
            }
            object.clone()
        }
        ("Object.fromEntries", [source]) if is_iterable(machine, source) => {
            let entries = pairs_in(machine, source, true);
            let object = machine.dict(Shape::Dict, entries);
            checked(machine, object)
        }
        ("typeof", [value]) => value.map(type_of),
        ("delete", [subject, key]) => {
            machine.put(subject, key, &Atom::Unset.into());
            Value::data()
        }
        ("Array.isArray", [value]) => {
            let is_array = |atom: &Atom| match atom {
                // A generator is held as a list too.
                Atom::Container(id) if machine.entries(*id).is_exact => Truth::Yes,
                Atom::Container(id) if machine.shape(*id) != Shape::List => Truth::No,
                Atom::Str(_) | Atom::None => Truth::No,
                _ => Truth::Maybe,
            };
            value.test(is_array).into()
        }
        ("items", [source]) => machine.copy_of(source, Shape::List),
        ("other items", [items, start]) => items
            .flat_map(|items| machine.slice(items, &[start.clone(), Value::none(), Value::none()])),
        ("other properties", [object, taken @ ..]) => {
            let mut entries = machine.entries_of(object);
            entries.retain(|entry| !taken.contains(&entry.key));
            // One entry stands for the whole environment, and cannot lose a part.
            if entries.iter().any(|entry| entry.key.atoms().iter().any(Machine::is_environment)) {
                let unknown =
                    |key: &Value| Entry { key: key.clone(), value: Value::data(), is_sure: false };
                entries.extend(taken.iter().map(unknown));
            }
            machine.dict(Shape::Dict, entries)
        }
        ("Array.from", [source, mapper @ ..]) if is_iterable(machine, source) => {
            let members = machine.members(source);
            let id = machine.allocate(machine.heap.site, Shape::List, members);
            if mapper.is_empty() {
                Atom::Container(id).into()
            } else {
                arrays::method(machine, id, "map", mapper)?
            }
        }
        ("Array.from", [like, mapper])
            if is_object(machine, like) && has_only(machine, like, "length") =>
        {
            let length =
                option(machine, like, "length").as_int().and_then(|it| usize::try_from(it).ok());
            let members = match length.filter(|&length| length <= MAX_SCRIPT_CANDIDATES) {
                Some(length) => Members::exact(vec![Value::none(); length]),
                None => Members::loose([Value::none()]),
            };
            let id = machine.allocate(machine.heap.site, Shape::List, members);
            arrays::method(machine, id, "map", std::slice::from_ref(mapper))?
        }
        ("Object.keys" | "Object.values" | "Object.entries", [object])
            if is_object(machine, object) =>
        {
            let entries = machine.entries_of(object);
            let members =
                Members::loose(entries.into_iter().map(|entry| part(machine, name, entry)));
            machine.container(Shape::List, members)
        }
        ("Object.assign", all @ [target, sources @ ..])
            if all.iter().all(|it| is_object(machine, it)) =>
        {
            for source in sources {
                for entry in machine.entries_of(source) {
                    let put = |machine: &mut Machine| machine.put(target, &entry.key, &entry.value);
                    if entry.is_sure { put(machine) } else { machine.perhaps(put) }
                }
            }
            target.clone()
        }
        _ => return None,
    })
}

fn is_object(machine: &Machine, value: &Value) -> bool {
    value.atoms().iter().all(|atom| match atom {
        Atom::Container(id) => machine.shape(*id).has_keys(),
        other => *other == Atom::None || Machine::is_environment(other),
    })
}

fn is_iterable(machine: &Machine, value: &Value) -> bool {
    value.atoms().iter().all(|atom| match atom {
        Atom::Container(id) => !machine.shape(*id).has_keys(),
        other => matches!(other, Atom::Tuple(_) | Atom::Object("Map", _)),
    })
}

/// The entries that a list of pairs stands for.
fn pairs_in(machine: &mut Machine, source: &Value, is_object: bool) -> Vec<Entry> {
    let (pairs, language) = (machine.members(source), machine.language());
    let entry = |pair: &Value| {
        let [key, value] = [0, 1].map(|at| machine.index(pair, &Value::int(at)));
        let key = if is_object { key.map(|key| Atom::str(language.text(key))) } else { key };
        Entry { key, value, is_sure: is_object && pairs.is_exact }
    };
    pairs.values.iter().map(entry).collect()
}

/// What `keys`, `values` or `entries` gives for one entry.
fn part(machine: &mut Machine, function: &str, entry: Entry) -> Value {
    let key =
        entry.key.map(|key| if Machine::is_environment(key) { Atom::Data } else { key.clone() });
    match function.rsplit('.').next() {
        Some("keys") => key,
        Some("values") => entry.value,
        _ => machine.tuple(vec![key, entry.value]),
    }
}

/// An object is no longer followed if the language may call it, or look further for a property.
fn checked(machine: &mut Machine, object: Value) -> Value {
    for entry in machine.entries_of(&object) {
        // What is spread from unknown data has been checked, and cannot set a prototype.
        if entry.key != Value::data() && !is_plain_entry(machine, &entry.key, &entry.value) {
            trust(machine, &entry.value);
            machine.escape(&object);
        }
    }
    object
}

fn type_of(atom: &Atom) -> Atom {
    Atom::str(match atom {
        Atom::None => "undefined",
        Atom::Bool(_) => "boolean",
        Atom::Int(_) => "number",
        Atom::Str(_) => "string",
        Atom::Function(_) => "function",
        Atom::Null | Atom::Container(_) | Atom::Tuple(_) => "object",
        _ => return Atom::Data,
    })
}

fn construct(machine: &mut Machine, constructor: &Atom, arguments: &Arguments) -> Value {
    let source = arguments.at(0);
    match constructor {
        Atom::Function(_) => {
            let this = machine.dict(Shape::Instance, Vec::new());
            let arguments = Arguments { receiver: Some(this.clone()), ..arguments.clone() };
            let result = machine.call_value(&constructor.clone().into(), &arguments);
            this.or(&result.filter(|atom| !atom.is_scalar() || *atom == Atom::Data))
        }
        Atom::Container(id) if machine.shape(*id) == Shape::Dict => {
            let function = machine.look_up(*id, &Value::str(CLASS));
            let function = function.filter(|atom| !matches!(atom, Atom::Container(_)));
            machine.either(function.atoms(), |machine, atom| construct(machine, atom, arguments))
        }
        _ if constructor.is_library("Date") && arguments.fit(0, "") => {
            Value::object("date", Value::data())
        }
        _ if constructor.is_library("Set") => {
            let mut members = machine.members(&source);
            members.is_exact &= source.only().is_some();
            machine.container(Shape::Set, members)
        }
        _ if constructor.is_library("Map") => {
            let entries = pairs_in(machine, &source, false);
            Value::object("Map", machine.dict(Shape::Dict, entries))
        }
        _ => machine.call_value(&constructor.clone().into(), arguments),
    }
}

pub(super) fn map_method(
    machine: &mut Machine,
    map: &Atom,
    dict: &Value,
    name: &str,
    given: &[Value],
) -> Option<Value> {
    let Atom::Container(id) = *dict.only()? else { return None };
    Some(match (name, given) {
        ("get", [key]) => machine.look_up(id, key).or(&Value::none()),
        ("set", [key, value]) => {
            machine.store_in(id, key, value);
            map.clone().into()
        }
        ("has" | "delete" | "clear", _) => Value::data(),
        ("keys" | "values" | "entries", []) => {
            let entries = machine.entries_of(dict);
            let members =
                Members::loose(entries.into_iter().map(|entry| part(machine, name, entry)));
            machine.view_of(std::slice::from_ref(dict), members)
        }
        ("forEach", [callback]) => {
            machine.for_each(&map.clone().into(), &mut |machine, pair| {
                let [key, value] = [0, 1].map(|at| machine.index(pair, &Value::int(at)));
                machine.call_back(callback, [value, key, map.clone().into()]);
            });
            Value::none()
        }
        _ => return None,
    })
}
