//! Named tuples and enums. A record holds the names of its fields, and then their values.

use crate::programs::languages::scripting::{Arguments, Atom, Entry, Machine, Members, Value};

/// The value of a field, or the member of an enum.
pub(super) fn field(parts: &[Value], name: &str) -> Option<Value> {
    let (names, values) = parts.split_first()?;
    let position = names.as_str()?.split(' ').position(|own| own == name)?;
    values.get(position).cloned()
}

impl Machine<'_, '_, '_> {
    /// Records do not nest, which bounds the work of comparing them.
    fn record_of(&mut self, kind: &'static str, names: &str, values: Vec<Value>) -> Value {
        let is_flat = |atom: &Atom| atom.is_scalar() || matches!(atom, Atom::Container(_));
        let mut parts = vec![Value::str(names)];
        for value in values {
            parts.push(if value.atoms().iter().all(is_flat) {
                value
            } else {
                self.escaped(&value)
            });
        }
        Atom::object(kind, parts).into()
    }

    /// `names` is a list, or one string with blanks or commas.
    pub(super) fn record_class(&mut self, names: &Value, defaults: &[Entry]) -> Option<Value> {
        let joined = if names.as_str().is_some() {
            names.clone()
        } else {
            self.joined(names, &Value::str(" "))
        };
        let names: Vec<_> =
            joined.as_str()?.split([' ', ',']).filter(|name| !name.is_empty()).collect();
        let default = |name: &&str| {
            let entry = defaults.iter().find(|entry| entry.key.as_str() == Some(name));
            entry.map(|entry| entry.value.clone()).unwrap_or_default()
        };
        Some(self.record_of("record class", &names.join(" "), names.iter().map(default).collect()))
    }

    pub fn new_record(&mut self, class: &[Value], arguments: &Arguments) -> Value {
        let Some((names, defaults)) = class.split_first() else { return Value::data() };
        let names = names.as_str().unwrap_or_default();
        let values =
            names.split(' ').zip(defaults).enumerate().map(|(at, (name, default))| match arguments
                .get(at, name)
            {
                Some(given) if arguments.is_open => given.or(default),
                given => given.unwrap_or_else(|| default.clone()),
            });
        self.record_of("record", names, values.collect())
    }

    pub(super) fn enumeration(&mut self, members: &[Entry]) -> Value {
        let names: Vec<_> = members.iter().filter_map(|member| member.key.as_str()).collect();
        let mut parts = vec![Value::str(names.join(" "))];
        for member in members {
            // Members with equal values are one.
            let same =
                members.iter().filter(|other| other.value.equals(&member.value).is_possible());
            let name = Value::any_of(same.map(|other| other.key.clone()));
            self.spend(members.len() / 16);
            parts.push(self.record_of(
                "enum member",
                "name value",
                vec![name, member.value.clone()],
            ));
        }
        Atom::object("enum", parts).into()
    }

    pub fn record_members(&self, object: &Atom) -> Option<Members> {
        match object {
            Atom::Object("record", parts) => Some(Members::exact(parts.get(1..)?.to_vec())),
            Atom::Object("enum", parts) => Some(Members::loose(parts.get(1..)?.to_vec())),
            _ => None,
        }
    }
}
