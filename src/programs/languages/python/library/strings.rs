//! The string operations that names of files go through.

use crate::limits::{MAX_PATH_BYTES, MAX_SCRIPT_CANDIDATES};
use crate::programs::languages::python::machine::{Machine, Members};
use crate::programs::languages::python::syntax::tree::Shape;
use crate::programs::languages::python::value::{Arguments, Atom, Value};
use crate::value::{Hole, Text, Truth};

impl Machine<'_, '_, '_> {
    pub(super) fn string_method(
        &mut self,
        text: &Text,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if name == "format" {
            return Some(
                text.as_str().and_then(|it| format(it, arguments)).unwrap_or(Atom::Data).into(),
            );
        }
        let given = arguments.plain()?;
        if let ("join", [source]) = (name, given) {
            let members = self.members(source);
            let parts: Option<Vec<_>> =
                members.values.iter().map(|it| Some(it.only()?.text())).collect();
            let joined = parts.zip(text.known()).filter(|_| members.is_exact);
            return Some(
                joined.map_or(Atom::Data, |(all, glue)| Atom::str(Text::joined(&all, glue))).into(),
            );
        }
        let text = text.as_str().filter(|it| it.len() <= MAX_PATH_BYTES)?;
        if let ("startswith" | "endswith", [wanted]) = (name, given) {
            let test = |part: &Value| match part.as_str() {
                Some(part) if name == "endswith" => text.ends_with(part).into(),
                Some(part) => text.starts_with(part).into(),
                None => Truth::Maybe,
            };
            return Some(match wanted.only() {
                Some(Atom::Tuple(parts)) => parts.iter().map(test).max()?.into(),
                _ => test(wanted).into(),
            });
        }
        let (words, count) = match given.split_last() {
            Some((last, rest)) if last.as_int().is_some() => {
                (rest, usize::try_from(last.as_int()?).ok()?)
            }
            _ => (given, MAX_PATH_BYTES + 1),
        };
        let words: Vec<&str> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
        if let Some(parts) = split(text, name, &words, count) {
            let parts = parts.into_iter().map(|it| Atom::str(it).into()).collect();
            return Some(self.container(Shape::List, Members::exact(parts)));
        }
        edit(text, name, &words, count).map(|it| Atom::str(it).into())
    }
}

/// Whether Python and Rust agree on its blanks, line ends and cases.
fn is_simple(text: &str) -> bool {
    text.bytes().all(|it| it.is_ascii_graphic() || b" \t\n".contains(&it))
}

fn split<'t>(text: &'t str, name: &str, words: &[&str], count: usize) -> Option<Vec<&'t str>> {
    Some(match (name, words) {
        ("split", [mark]) => text.splitn(count.saturating_add(1), mark).collect(),
        ("rsplit", [mark]) => {
            Vec::from_iter(text.rsplitn(count.saturating_add(1), mark)).into_iter().rev().collect()
        }
        ("split", []) if is_simple(text) => text.split_ascii_whitespace().collect(),
        ("splitlines", []) if is_simple(text) && count > MAX_PATH_BYTES => text.lines().collect(),
        _ => return None,
    })
}

fn edit(text: &str, name: &str, words: &[&str], count: usize) -> Option<String> {
    let set = words.first().copied().or(is_simple(text).then_some(" \t\n"));
    let is_in_set = |it: char| set.is_some_and(|set| set.contains(it));
    Some(match (name, words) {
        ("replace", [old, new]) if new.len() <= MAX_PATH_BYTES && !old.is_empty() => {
            text.replacen(old, new, count)
        }
        ("removeprefix", [start]) => text.strip_prefix(start).unwrap_or(text).into(),
        ("removesuffix", [end]) => text.strip_suffix(end).unwrap_or(text).into(),
        ("strip", _) if set.is_some() => text.trim_matches(is_in_set).into(),
        ("lstrip", _) if set.is_some() => text.trim_start_matches(is_in_set).into(),
        ("rstrip", _) if set.is_some() => text.trim_end_matches(is_in_set).into(),
        ("lower", []) if text.is_ascii() => text.to_ascii_lowercase(),
        ("upper", []) if text.is_ascii() => text.to_ascii_uppercase(),
        _ => return None,
    })
}

/// `str.format`, where each field is only a number or a name.
fn format(mut template: &str, arguments: &Arguments) -> Option<Atom> {
    let (mut text, mut next) = (Text::default(), 0..);
    while let Some((before, rest)) = template.split_once('{') {
        let (field, rest) = rest.split_once('}').filter(|_| !before.contains('}'))?;
        let position = if field.is_empty() { next.next() } else { field.parse().ok() };
        text.push_bytes(before);
        text.push_text(&arguments.get(position.unwrap_or(usize::MAX), field)?.only()?.text());
        template = rest;
        if !field.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_') {
            return None;
        }
    }
    (!template.contains('}')).then(|| Atom::str(text.plus(template)))
}

/// `template % values`, for `%s` and `%d`.
pub fn percent(template: &Atom, values: &Atom) -> Atom {
    let fill = || {
        let single = [Value::from(values.clone())];
        let mut values = match values {
            Atom::Tuple(members) => members.iter(),
            Atom::Str(_) | Atom::Path(_) | Atom::Int(_) => single.iter(),
            _ => return None,
        };
        let mut pieces = template.as_str()?.split('%');
        let mut text = Text::from(pieces.next()?);
        for piece in pieces {
            let (width, rest) =
                piece.split_at_checked(piece.find(|it: char| !it.is_ascii_digit())?)?;
            let value = values.next()?.only()?;
            match rest.split_at_checked(1)? {
                ("s", rest) if width.is_empty() => text.push_text(&value.text().plus(rest)),
                ("d", rest) => text.push_text(&padded(value, width).text().plus(rest)),
                _ => return None,
            }
        }
        Some(Atom::str(text))
    };
    fill().unwrap_or(Atom::Data)
}

/// A number in a format such as `03d`.
pub fn padded(number: &Atom, format: &str) -> Atom {
    let digits = format.strip_suffix('d').unwrap_or(format);
    let width = if digits.is_empty() { Some(0) } else { digits.parse::<usize>().ok() };
    let width =
        width.filter(|&it| it == 0 || digits.starts_with('0') && it <= MAX_SCRIPT_CANDIDATES);
    match (number, width) {
        (Atom::Int(Some(number)), Some(width)) => Atom::str(format!("{number:0width$}")),
        (Atom::Int(None), Some(_)) => Atom::str(Hole::Digits),
        _ => Atom::Data,
    }
}
