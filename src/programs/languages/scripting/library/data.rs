//! Files of settings, as values.

use serde_json::Value as Json;

use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Entry, Machine, Value};

#[derive(Clone, Copy)]
pub enum Format {
    /// With the atom that stands for `null`.
    Json {
        null: fn() -> Atom,
    },
    Toml,
}

impl Machine<'_, '_, '_> {
    pub fn decode(&mut self, text: &Value, format: Format) -> Value {
        text.flat_map(|atom| {
            let text = atom.as_str().filter(|text| self.spend(text.len() / 16));
            let (parsed, null) = match format {
                Format::Json { null } => {
                    (text.and_then(|it| serde_json::from_str(it).ok()), null())
                }
                Format::Toml => (text.and_then(|it| toml::from_str(it).ok()), Atom::Data),
            };
            parsed.map_or_else(Value::data, |parsed| self.value_of(&parsed, &null))
        })
    }

    fn value_of(&mut self, json: &Json, null: &Atom) -> Value {
        self.nested(|this| match json {
            Json::Null => null.clone().into(),
            Json::Bool(holds) => Atom::Bool(*holds).into(),
            Json::String(text) => Value::str(text.as_str()),
            Json::Number(number) => {
                let small = number.as_i64().filter(|number| i32::try_from(*number).is_ok());
                small.map_or(Atom::Data, |number| Atom::Int(Some(number))).into()
            }
            Json::Array(items) => {
                let items: Vec<_> = items.iter().map(|item| this.value_of(item, null)).collect();
                this.list_of(items)
            }
            // This is how TOML's dates come out.
            Json::Object(entries) if entries.keys().any(|key| key.starts_with("$__")) => {
                Value::data()
            }
            Json::Object(entries) => {
                let entry = |(key, item): (&String, _)| Entry::sure(key, this.value_of(item, null));
                let entries = entries.iter().map(entry).collect();
                this.dict(Shape::Dict, entries)
            }
        })
    }
}
