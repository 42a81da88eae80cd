//! `util.parseArgs`.

use super::properties::{has_only, option};
use crate::programs::languages::scripting::tree::Shape;
use crate::programs::languages::scripting::{Atom, Entry, Machine, Value};
use crate::value::Truth;

struct Setting {
    name: String,
    short: Option<String>,
    takes_value: bool,
    is_multiple: bool,
    default: Value,
    given: Vec<Value>,
}

/// What is not worked out is unknown data.
pub(super) fn parse(machine: &mut Machine, config: &Value) -> Value {
    let parsed = try_parse(machine, config);
    parsed.unwrap_or_else(|| machine.escaped(config))
}

fn settings(machine: &mut Machine, config: &Value) -> Option<Vec<Setting>> {
    let (options, mut settings) = (option(machine, config, "options"), Vec::new());
    for entry in machine.entries_of(&options) {
        let [kind, short, multiple, default] = ["type", "short", "multiple", "default"]
            .map(|name| option(machine, &entry.value, name));
        (entry.is_sure && multiple.truth() != Truth::Maybe).then_some(())?;
        settings.push(Setting {
            name: entry.key.as_str()?.into(),
            short: if short.is_none() { None } else { Some(short.as_str()?.into()) },
            takes_value: kind.as_str()? == "string",
            is_multiple: multiple.truth() == Truth::Yes,
            default,
            given: Vec::new(),
        });
    }
    Some(settings)
}

fn try_parse(machine: &mut Machine, config: &Value) -> Option<Value> {
    has_only(machine, config, "allowPositionals args options strict").then_some(())?;
    let mut settings = settings(machine, config)?;
    let (mut source, mut skipped) = (option(machine, config, "args"), 0);
    if source.is_none() {
        // Code from standard input has no file, and yet may have `-` there.
        machine.module(0).file.as_ref()?;
        (source, skipped) = (machine.argv(), 2);
    }
    let members = Some(machine.members(&source)).filter(|members| members.is_exact)?;

    let (mut words, mut positionals) = (members.values.into_iter().skip(skipped), Vec::new());
    while let Some(word) = words.next() {
        let text = word.only()?.text();
        if !text.may_start_with_dash() {
            positionals.push(word);
            continue;
        }

        let text = text.as_str()?;
        let long = text
            .strip_prefix("--")
            .map(|long| long.split_once('=').map_or((long, None), |(name, it)| (name, Some(it))));
        let setting = settings.iter_mut().find(|setting| match long {
            Some((name, _)) => setting.name == name,
            None => setting.short.is_some() && setting.short.as_deref() == text.get(1..),
        })?;
        setting.given.push(match long.and_then(|(_, attached)| attached) {
            Some(attached) => Value::str(attached),
            None if setting.takes_value => words.next()?,
            None => Atom::Bool(true).into(),
        });
    }

    let mut values = Vec::new();
    for mut setting in settings {
        let value = match setting.is_multiple && !setting.given.is_empty() {
            true => machine.list_of(setting.given),
            false => setting.given.pop().unwrap_or(setting.default),
        };
        if !value.is_none() {
            values.push(Entry {
                is_sure: !value.has(&Atom::None),
                ..Entry::sure(&setting.name, value.clone())
            });
        }
    }
    let (values, positionals) = (machine.dict(Shape::Dict, values), machine.list_of(positionals));
    Some(machine.dict(
        Shape::Dict,
        vec![Entry::sure("values", values), Entry::sure("positionals", positionals)],
    ))
}
