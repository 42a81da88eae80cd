//! The methods of strings and regular expressions.

use crate::limits::MAX_PATH_BYTES;
use crate::programs::framework::common::words::is_among;
use crate::programs::languages::scripting::library::regex::{Match, substitute};
use crate::programs::languages::scripting::library::strings::{edit, has_affix, split};
use crate::programs::languages::scripting::{Atom, Machine, Value};
use crate::value::{Hole, Text, Truth};

/// A timestamp is held as an example of one, which shows whether an edit leaves a plain name.
const SOME_TIME: &str = "2001-01-01T00:00:00.000Z";

const DATE_NUMBERS: &str =
    "getDate getDay getFullYear getHours getMilliseconds getMinutes getMonth getSeconds getTime";

pub(super) fn method(
    machine: &mut Machine,
    text: &Text,
    name: &str,
    given: &[Value],
) -> Option<Value> {
    let own = Atom::str(text);
    match (name, given) {
        ("toString", []) => return Some(own.into()),
        ("slice" | "substring", [start, end]) if text.as_hole() == Some(&Hole::Name) => {
            return Some(machine.slice(&own, &[start.clone(), end.clone(), Value::none()]));
        }
        ("startsWith" | "endsWith", [part]) => {
            return Some(has_affix(text, part, name == "endsWith").into());
        }
        ("padStart", [_, filler])
            if text.as_hole() == Some(&Hole::Digits) && filler.as_str() == Some("0") =>
        {
            return Some(own.into());
        }
        _ => {}
    }

    let text = text.as_str().filter(|text| machine.spend(text.len() / 256))?;
    let bound = |at: usize| given.get(at).cloned().unwrap_or_else(Value::none);
    let renamed = |python: &str| edit(text, python, &[], 0).map(Value::str);
    match (name, given) {
        ("trim", []) => renamed("strip"),
        ("trimStart", []) => renamed("lstrip"),
        ("trimEnd", []) => renamed("rstrip"),
        ("toLowerCase", []) => renamed("lower"),
        ("toUpperCase", []) => renamed("upper"),
        ("includes", [part]) => Some(Truth::from(text.contains(part.as_str()?)).into()),
        ("split", [mark]) => {
            let parts = match mark.as_str() {
                Some(mark) => split(text, "split", &[mark], usize::MAX)?,
                None => between(text, &matches(machine, mark.only()?, text, true)?)?,
            };
            Some(machine.list_of(parts.into_iter().map(Value::str)))
        }
        ("replace" | "replaceAll", [old, new]) => {
            replace(machine, text, name == "replaceAll", old.only()?, new)
        }
        ("match", [regex]) => {
            let found = matches(machine, regex.only()?, text, false)?;
            let values = match found.first() {
                None => return Some(Atom::Null.into()),
                Some(_) if flags(regex.only()?)?.contains('g') => {
                    found.iter().map(|it| Value::str(&text[it.range.clone()])).collect()
                }
                Some(first) => first.values(),
            };
            Some(machine.list_of(values))
        }
        // The rest count in units of UTF-16.
        _ if !text.is_ascii() => None,
        ("slice", _) => Some(machine.slice(&own, &[bound(0), bound(1), Value::none()])),
        ("substring", [start, rest @ ..]) => {
            let (start, end) =
                (start.as_int()?, rest.first().map_or(Some(i64::MAX), Value::as_int)?);
            (0 <= start && start <= end)
                .then(|| machine.slice(&own, &[bound(0), bound(1), Value::none()]))
        }
        ("charAt", [at]) => {
            let at = usize::try_from(at.as_int()?).ok()?;
            Some(Value::str(text.get(at..=at).unwrap_or_default()))
        }
        ("indexOf" | "lastIndexOf", [part]) => {
            let at = if name == "indexOf" {
                text.find(part.as_str()?)
            } else {
                text.rfind(part.as_str()?)
            };
            Some(Atom::Int(Some(at.map_or(-1, |at| at as i64))).into())
        }
        ("padStart", [width, filler]) => {
            let width =
                usize::try_from(width.as_int()?).ok().filter(|&width| width <= MAX_PATH_BYTES)?;
            let filler = filler.as_str().filter(|filler| filler.len() == 1)?;
            Some(Value::str(filler.repeat(width.saturating_sub(text.len())) + text))
        }
        _ => None,
    }
}

fn flags(regex: &Atom) -> Option<&str> {
    let Atom::Object("regex", parts) = regex else { return None };
    parts[1].as_str().filter(|flags| flags.chars().all(|flag| "gims".contains(flag)))
}

fn matches<'t>(
    machine: &mut Machine,
    regex: &Atom,
    text: &'t str,
    wants_all: bool,
) -> Option<Vec<Match<'t>>> {
    let flags = flags(regex)?;
    let compiled = machine.regex(regex.inside("regex")?.as_str()?, flags)?;
    machine.matches(&compiled, text, if wants_all || flags.contains('g') { usize::MAX } else { 1 })
}

fn between<'t>(text: &'t str, matches: &[Match]) -> Option<Vec<&'t str>> {
    // Groups would be among the pieces.
    if text.is_empty() || matches.iter().any(|found| found.groups.len() > 1) {
        return None;
    }
    let starts = [0].into_iter().chain(matches.iter().map(|found| found.range.end));
    let ends = matches.iter().map(|found| found.range.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| text.get(start..end)).collect()
}

fn replace(
    machine: &mut Machine,
    text: &str,
    wants_all: bool,
    old: &Atom,
    new: &Value,
) -> Option<Value> {
    if let Some(old) = old.as_str() {
        let new = new.as_str().filter(|new| !new.contains('$'))?;
        return edit(text, "replace", &[old, new], if wants_all { usize::MAX } else { 1 })
            .map(Value::str);
    }
    let found = matches(machine, old, text, wants_all)?;
    if let Some(template) = new.as_str() {
        return substitute(text, &found, template, '$').map(Value::str);
    }

    matches!(new.only()?, Atom::Function(_)).then_some(())?;
    let (mut result, mut end) = (Value::str(""), 0);
    for found in found {
        let given =
            found.values().into_iter().chain([Value::int(found.range.start), Value::str(text)]);
        let piece = machine.call_back(new, given);
        result = machine.concatenated(&result, &Value::str(&text[end..found.range.start]));
        (result, end) = (machine.concatenated(&result, &piece), found.range.end);
    }
    Some(machine.concatenated(&result, &Value::str(&text[end..])))
}

pub(super) fn object_method(
    machine: &mut Machine,
    kind: &str,
    parts: &[Value],
    name: &str,
    given: &[Value],
) -> Option<Value> {
    match (kind, name, given) {
        ("buffer", "toString", []) => Some(parts[0].clone()),
        ("buffer", "toString", [encoding]) if is_utf8(encoding) => Some(parts[0].clone()),
        ("regex", "test" | "exec", [text]) => {
            // With `g`, each call goes on where the last one ended.
            let regex = Atom::object("regex", parts.to_vec());
            flags(&regex).filter(|flags| !flags.contains('g'))?;
            let found = method(machine, &text.only()?.as_str()?.into(), "match", &[regex.into()])?;
            Some(if name == "test" { machine.truth(&found).into() } else { found })
        }
        ("hash", "update", _) => Some(Value::object("hash", Value::data())),
        ("hash", "digest", [encoding]) if encoding.as_str() == Some("hex") => {
            Some(Value::str(Hole::Name))
        }
        ("date", "toISOString", []) => Some(Value::object("timestamp", Value::str(SOME_TIME))),
        ("date", _, []) if is_among(name.replace("UTC", ""), DATE_NUMBERS) => {
            Some(Atom::Int(None).into())
        }
        ("timestamp", "replace" | "replaceAll" | "slice" | "split" | "substring", _) => {
            let ignores_digits = |atom: &Atom| {
                let text = atom.inside("regex").and_then(Value::as_str).or(atom.as_str());
                matches!(atom, Atom::Int(Some(_)))
                    || text.is_some_and(|it| {
                        !it.contains(|it: char| it.is_ascii_digit() || "$/".contains(it))
                    })
            };
            given.iter().all(|value| value.only().is_some_and(ignores_digits)).then_some(())?;
            let edited = method(machine, &parts[0].only()?.text(), name, given)?;
            if name != "split" {
                return Some(timestamp(&edited));
            }
            let pieces = machine.members(&edited).values;
            Some(machine.list_of(pieces.iter().map(timestamp)))
        }
        _ => None,
    }
}

fn timestamp(example: &Value) -> Value {
    let is_name = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.:".contains(&byte))
    };
    if example.as_str().is_some_and(is_name) {
        Value::object("timestamp", example.clone())
    } else {
        Value::data()
    }
}

pub(super) fn is_utf8(encoding: &Value) -> bool {
    matches!(encoding.as_str(), Some("utf8" | "utf-8"))
}
