//! Promises and timers. A promise holds what it may be fulfilled with, and why it fails is unknown.

use super::properties::trust;
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::value::Truth;

/// Follows work of Node's own that gives a promise.
pub(super) fn start(
    machine: &mut Machine,
    arguments: &Arguments,
    work: impl FnOnce(&mut Machine) -> Option<Value>,
) -> Option<Value> {
    let result = if arguments.is_awaited { work(machine) } else { machine.later(work) }?;
    Some(machine.promise(&result))
}

/// As [`start`], for work that takes a callback as its last argument, or else gives a promise.
pub(super) fn start_or_call_back(
    machine: &mut Machine,
    arguments: &Arguments,
    work: impl FnOnce(&mut Machine, &Arguments) -> Option<Value>,
) -> Option<Value> {
    let is_function = |atom: &Atom| matches!(atom, Atom::Function(_) | Atom::Library(_));
    let mut rest = arguments.clone();
    let is_callback =
        |last: &mut Value| last.atoms().iter().any(is_function) && arguments.positional.len() > 1;
    let Some(callback) = rest.positional.pop_if(is_callback) else {
        // A callback that has escaped is accounted for, but runs later.
        let last = arguments.positional.last().filter(|last| last.has(&Atom::Data));
        let is_awaited = arguments.is_awaited && !arguments.is_open;
        if last.is_some() && !is_awaited {
            trust(machine, &Value::data());
        }
        return start(machine, &Arguments { is_awaited, ..Arguments::default() }, |machine| {
            work(machine, arguments)
        });
    };

    machine.later(|machine| {
        let result = work(machine, &rest)?;
        machine.call_back(&callback, [Value::data(), result.or(&Value::none()), Value::data()]);
        Some(Value::none())
    })
}

pub(super) fn function(machine: &mut Machine, name: &str, arguments: &Arguments) -> Option<Value> {
    Some(match (name, arguments.plain()?) {
        ("Promise", [executor]) => {
            // What it is settled with escapes.
            machine.later(|machine| {
                machine.call_back(executor, [Value::library("settle"), Value::library("settle")])
            });
            Value::data().promised()
        }
        ("Promise.resolve", [] | [_]) => machine.promise(&arguments.at(0)),
        ("Promise.all", [all]) => {
            let mut members = machine.members(all);
            members.values.iter_mut().for_each(|member| *member = member.awaited());
            machine.container(Shape::List, members).promised()
        }
        (
            "setTimeout" | "setImmediate" | "process.nextTick" | "queueMicrotask",
            [callback, rest @ ..],
        ) => {
            let given = rest.iter().skip(usize::from(name == "setTimeout")).cloned();
            machine.later(|machine| machine.call_back(callback, given));
            Value::data()
        }
        ("util.promisify", [function]) => {
            let Atom::Library(name) = function.only()? else { return None };
            let (module, function) = name.split_once('.')?;
            let is_followed =
                module == "child_process" || module == "fs" && !function.ends_with("Sync");
            is_followed.then(|| Value::library(&format!("{module}.promises.{function}")))?
        }
        _ => return None,
    })
}

pub(super) fn method(
    machine: &mut Machine,
    value: &Value,
    name: &str,
    given: &[Value],
) -> Option<Value> {
    let mut react = |callback: Option<&Value>, given: &Value| match callback {
        Some(callback) if callback.test(Atom::is_missing) != Truth::Yes => {
            machine.later(|machine| machine.call_back(callback, [given.clone()]))
        }
        _ => Value::default(),
    };
    let result = match name {
        "then" => {
            let may_pass_on =
                given.first().is_none_or(|it| it.test(Atom::is_missing).is_possible());
            let result = react(given.first(), value).or(&react(given.get(1), &Value::data()));
            if may_pass_on { result.or(value) } else { result }
        }
        "catch" => react(given.first(), &Value::data()).or(value),
        "finally" => {
            react(given.first(), &Value::none());
            value.clone()
        }
        _ => return None,
    };
    Some(machine.promise(&result))
}
