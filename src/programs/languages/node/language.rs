//! JavaScript's side of the interpreter: how a program starts, and its operators.

use super::library::{builtins, properties};
use super::syntax;
use crate::programs::languages::scripting::library::strings::arithmetic;
use crate::programs::languages::scripting::tree::{Name, Script};
use crate::programs::languages::scripting::{Arguments, Atom, Language, Machine, Members, Value};
use crate::value::{Hole, Text, Truth};

pub struct JavaScript {
    pub source: Text,
    /// The physical path of the program's file, if it has one.
    pub file: Option<Text>,
}

impl Language for JavaScript {
    fn name(&self) -> &'static str {
        "node"
    }

    fn parse(&self, source: &Text) -> Result<Script, String> {
        syntax::parse(source)
    }

    fn start(&self, machine: &mut Machine) {
        machine.load_source(
            &self.file.clone().unwrap_or_default(),
            self.file.as_ref(),
            &self.source,
        );
    }

    fn global(&self, machine: &mut Machine, name: &Name, _: bool) -> Value {
        builtins::global(machine, name)
    }

    fn index(&self, machine: &mut Machine, subject: &Atom, key: &Value) -> Value {
        key.flat_map(|key| properties::get(machine, subject, key))
    }

    fn put(&self, machine: &mut Machine, subject: &Atom, key: &Value, value: &Value) {
        machine.either(key.atoms(), |machine, key| {
            properties::set(machine, subject, key, value);
            Value::none()
        });
    }

    fn operate(&self, machine: &mut Machine, operator: &str, left: &Value, right: &Value) -> Value {
        machine.product(left, right, |machine, left, right| match operator {
            "===" | "==" => equals(left, right, operator == "==").into(),
            "!==" | "!=" => (!equals(left, right, operator == "!=")).into(),
            "in" | "instanceof" => Truth::Maybe.into(),
            "<=" | ">=" => combine(machine, operator, left, right),
            _ => combine(machine, operator.trim_end_matches('='), left, right),
        })
    }

    fn call(&self, machine: &mut Machine, callee: &Atom, arguments: &Arguments) -> Value {
        builtins::call(machine, callee, arguments)
    }

    fn escape(&self, machine: &mut Machine, atom: &Atom) {
        builtins::escape(machine, atom);
    }

    fn members(&self, machine: &mut Machine, object: &Atom) -> Option<Members> {
        match object {
            _ if object.is_library(properties::INHERITED) => Some(Members::loose([Value::data()])),
            _ => match object.inside("Map")?.only()? {
                Atom::Container(id) => Some(machine.entries(*id)),
                _ => None,
            },
        }
    }

    fn truth(&self, _: &mut Machine, _: usize) -> Truth {
        Truth::Yes
    }

    fn text(&self, atom: &Atom) -> Text {
        match atom {
            Atom::None => "undefined".into(),
            Atom::Null => "null".into(),
            Atom::Bool(holds) => holds.to_string().into(),
            Atom::Object("timestamp", _) => Hole::Name.into(),
            Atom::Object("buffer", parts) => parts[0].only().map_or_else(Text::any, Atom::text),
            other => other.text(),
        }
    }
}

fn equals(left: &Atom, right: &Atom, is_loose: bool) -> Truth {
    match (left, right) {
        (Atom::None, Atom::Null) | (Atom::Null, Atom::None) => is_loose.into(),
        _ => left.equals(right),
    }
}

fn combine(machine: &mut Machine, operator: &str, left: &Atom, right: &Atom) -> Value {
    match (operator, left, right) {
        (_, Atom::Int(a), Atom::Int(b)) => arithmetic(operator, *a, *b).unwrap_or_else(Value::data),
        ("+", Atom::Str(_), _) | ("+", _, Atom::Str(_)) => {
            machine.concatenated(&left.clone().into(), &right.clone().into())
        }
        _ => Value::data(),
    }
}
