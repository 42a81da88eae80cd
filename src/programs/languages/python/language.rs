//! Python's side of the interpreter: how a program starts, its operators, and its subscripts.

use super::library::strings;
use super::{shadowing, syntax};
use crate::programs::languages::scripting::library::paths::{join, path};
use crate::programs::languages::scripting::library::strings::arithmetic;
use crate::programs::languages::scripting::tree::{Name, Script, Shape};
use crate::programs::languages::scripting::{Arguments, Atom, Language, Machine, Members, Value};
use crate::value::{Hole, Text, Truth};

pub enum Start {
    Code { code: Text, file: Option<Text> },
    Module(Text),
}

pub struct Python(pub Start);

impl Language for Python {
    fn name(&self) -> &'static str {
        "Python"
    }

    fn parse(&self, source: &Text) -> Result<Script, String> {
        syntax::parse(source)
    }

    fn start(&self, machine: &mut Machine) {
        match &self.0 {
            Start::Code { code, file } => {
                drop(machine.load_source(&"__main__".into(), file.as_ref(), code))
            }
            Start::Module(name) => machine.run_as_main(name),
        }
        for directory in machine.further_search_path() {
            shadowing::check(machine.call, &directory);
        }
    }

    fn global(&self, machine: &mut Machine, name: &Name, is_fallback: bool) -> Value {
        machine.builtin(name, is_fallback)
    }

    fn index(&self, machine: &mut Machine, subject: &Atom, key: &Value) -> Value {
        match subject {
            Atom::None => Value::default(),
            Atom::Container(id) if machine.shape(*id).has_keys() => machine.look_up(*id, key),
            Atom::Tuple(_) | Atom::Container(_) | Atom::Object("record" | "enum", _) => {
                machine.members(&subject.clone().into()).at(key.as_int())
            }
            Atom::Object("match", groups) if key.as_int().is_some() => {
                Members::exact(groups.to_vec()).at(key.as_int())
            }
            Atom::Str(_) if let Some(at @ 0..) = key.as_int() => machine
                .slice(subject, &[key.clone(), Atom::Int(at.checked_add(1)).into(), Value::none()]),
            _ if subject.is_library("os.environ") => machine.environment(key, &Value::default()),
            other => machine.escaped(&key.or(&other.clone().into())),
        }
    }

    fn put(&self, machine: &mut Machine, subject: &Atom, key: &Value, value: &Value) {
        match subject {
            Atom::Container(id) => machine.overwrite(*id, key, value),
            _ if subject.is_library("os.environ") => machine.set_environment(key, value),
            other => [&other.clone().into(), key, value].iter().for_each(|it| machine.escape(it)),
        }
    }

    fn operate(&self, machine: &mut Machine, operator: &str, left: &Value, right: &Value) -> Value {
        if let ("+=", Some(Atom::Container(id))) = (operator, left.only())
            && machine.is_literal(*id)
            && machine.shape(*id) == Shape::List
        {
            machine.method(&Atom::Container(*id), "extend", &Arguments::of([right.clone()]));
            return left.clone();
        }
        match compare(machine, operator, left, right) {
            Some(truth) => truth.into(),
            None => machine.product(left, right, |machine, a, b| combine(machine, operator, a, b)),
        }
    }

    fn call(&self, machine: &mut Machine, callee: &Atom, arguments: &Arguments) -> Value {
        match callee {
            Atom::Library(name) => machine.call_library(name, arguments),
            Atom::Method(receiver, name) => machine.method(receiver, name, arguments),
            Atom::Container(id) if machine.shape(*id) == Shape::Class => {
                machine.instantiate(*id, arguments)
            }
            Atom::Object("record class", class) => machine.new_record(class, arguments),
            Atom::Object("file type", mode) => {
                let file = arguments.at(0).filter(|file| file.as_str() != Some("-"));
                machine.call_library("open", &Arguments::of([file, mode[0].clone()]));
                Value::data()
            }
            Atom::Object("partial", made) => machine.call_partial(&made[0], arguments),
            Atom::Object("cached", parts) => machine.call_cached(parts, arguments),
            Atom::Object("enum", _) => machine.members(&callee.clone().into()).any(),
            Atom::Object("exception class", class) => machine.new_exception(&class[0], arguments),
            Atom::None => Value::default(),
            _ => machine.refuse("a function that is only known at run time"),
        }
    }

    fn escape(&self, machine: &mut Machine, atom: &Atom) {
        machine.escape_library(atom);
    }

    fn members(&self, machine: &mut Machine, object: &Atom) -> Option<Members> {
        machine.record_members(object).or_else(|| machine.lines(object))
    }

    fn truth(&self, machine: &mut Machine, container: usize) -> Truth {
        let members = machine.entries(container);
        if members.is_exact { (!members.values.is_empty()).into() } else { Truth::Maybe }
    }

    fn text(&self, atom: &Atom) -> Text {
        match atom {
            Atom::None => "None".into(),
            Atom::Object("uuid", _) => Hole::Name.into(),
            Atom::Object("time", printed) => printed[0].only().map_or_else(Text::any, Atom::text),
            other => other.text(),
        }
    }
}

fn compare(machine: &mut Machine, operator: &str, left: &Value, right: &Value) -> Option<Truth> {
    machine.spend(left.atoms().len() * right.atoms().len() / 16);
    Some(match operator {
        "==" => left.equals(right),
        "is" if matches!(right.only(), Some(Atom::None | Atom::Bool(_))) => left.equals(right),
        "is" | "<>" => Truth::Maybe,
        "!=" => !left.equals(right),
        "is not" => !compare(machine, "is", left, right)?,
        "not in" => !compare(machine, "in", left, right)?,
        "in" => right.test(|whole| match (left.as_str(), whole) {
            (_, Atom::Tuple(_) | Atom::Container(_)) => machine.contains(whole, left),
            (Some(part), _) => whole.as_str().map_or(Truth::Maybe, |it| it.contains(part).into()),
            _ => Truth::Maybe,
        }),
        "<" | "<=" | ">" | ">=" if left.as_int().and(right.as_int()).is_none() => Truth::Maybe,
        _ => return None,
    })
}

fn combine(machine: &mut Machine, written: &str, left: &Atom, right: &Atom) -> Value {
    let operator =
        if matches!(written, "<=" | ">=") { written } else { written.trim_end_matches('=') };
    let is_sequence = |atom: &Atom| matches!(atom, Atom::Container(_) | Atom::Tuple(_));
    match (operator, left, right) {
        // These throw.
        ("+" | "/", Atom::None, Atom::Str(_) | Atom::Path(_))
        | ("+" | "/", Atom::Str(_) | Atom::Path(_), Atom::None) => Value::default(),
        ("+", Atom::Str(a), Atom::Str(b)) => Value::str(a.plus(&**b)),
        ("/", Atom::Path(_), Atom::Path(_) | Atom::Str(_)) | ("/", Atom::Str(_), Atom::Path(_)) => {
            path(&join(&left.text(), &right.text())).into()
        }
        ("%", Atom::Str(_), _) => strings::percent(left, right).into(),
        ("format", Atom::Object("time", _), _) => strings::time(&right.clone().into()),
        ("format", _, _) => strings::padded(left, right.as_str().unwrap_or_default()).into(),
        ("//" | "%", Atom::Int(a), Atom::Int(b)) => {
            let divide =
                if operator == "%" { i64::checked_rem_euclid } else { i64::checked_div_euclid };
            Atom::Int(a.zip(b.filter(|&b| b > 0)).and_then(|(a, b)| divide(a, b))).into()
        }
        (_, Atom::Int(a), Atom::Int(b)) => arithmetic(operator, *a, *b).unwrap_or_else(Value::data),
        ("+", Atom::Container(id), _) if written == "+=" && machine.shape(*id) == Shape::List => {
            let added = machine.members(&right.clone().into());
            machine.change(*id, added.values);
            left.clone().into()
        }
        ("+", _, _) if is_sequence(left) && is_sequence(right) => {
            let mut members = machine.members(&left.clone().into());
            members.append(machine.members(&right.clone().into()));
            machine.container(Shape::List, members)
        }
        ("|" | "-" | "&", Atom::Container(id), Atom::Container(other))
            if written == operator
                && [id, other].map(|it| machine.shape(*it)) == [Shape::Set; 2] =>
        {
            let mut members = machine.entries(*id);
            if operator == "|" {
                members.append(machine.entries(*other));
            }
            machine.container(Shape::Set, members)
        }
        _ => machine.escaped(&Value::from_iter([left.clone(), right.clone()])),
    }
}
