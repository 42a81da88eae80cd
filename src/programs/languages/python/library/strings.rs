//! The string operations that names of files go through.

use crate::limits::MAX_SCRIPT_CANDIDATES;
use crate::programs::languages::scripting::library::strings::{edit, has_affix, split};
use crate::programs::languages::scripting::{Arguments, Atom, Machine, Value};
use crate::value::{Hole, Text, Truth};

impl Machine<'_, '_, '_> {
    pub(super) fn string_method(
        &mut self,
        text: &Text,
        name: &str,
        arguments: &Arguments,
    ) -> Option<Value> {
        if name == "format" {
            // A field such as `{0.size}` may run a property.
            if text.as_str().is_none_or(reads_attribute) {
                return Some(self.consume(arguments));
            }
            return Some(
                text.as_str().and_then(|it| format(it, arguments)).unwrap_or(Atom::Data).into(),
            );
        }
        let given = arguments.plain()?;
        match (name, given) {
            ("join", [source]) => return Some(self.joined(source, &Value::str(text))),
            ("startswith" | "endswith", [wanted]) => {
                let test = |part: &Value| has_affix(text, part, name == "endswith");
                return Some(match wanted.only() {
                    Some(all @ (Atom::Tuple(_) | Atom::Container(_))) => {
                        let parts = self.members(&all.clone().into());
                        let found = parts.values.iter().map(test).max().unwrap_or(Truth::No);
                        if parts.is_exact { found } else { found.and(Truth::Maybe) }.into()
                    }
                    _ => test(wanted).into(),
                });
            }
            ("zfill", [width]) => {
                let width = usize::try_from(width.as_int()?)
                    .ok()
                    .filter(|&it| it <= MAX_SCRIPT_CANDIDATES)?;
                if text.as_hole() == Some(&Hole::Digits) {
                    return Some(Value::str(text));
                }
                let text = text.as_str().filter(|text| !text.starts_with(['+', '-']))?;
                return Some(Value::str(format!("{text:0>width$}")));
            }
            _ => {}
        }

        let text = text.as_str().filter(|text| self.spend(text.len() / 256))?;
        if let Some(holds) = has_class(text, name).filter(|_| given.is_empty()) {
            return Some(Truth::from(holds).into());
        }
        let (words, count) = match given.split_last() {
            Some((last, rest)) if last.as_int().is_some() => {
                (rest, usize::try_from(last.as_int()?).ok()?)
            }
            _ => (given, usize::MAX),
        };
        let words: Vec<&str> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
        if let Some(parts) = split(text, name, &words, count) {
            return Some(self.list_of(parts.into_iter().map(Value::str)));
        }
        edit(text, name, &words, count).map(Value::str)
    }
}

fn has_class(text: &str, test: &str) -> Option<bool> {
    let bytes = || text.bytes();
    let (has_upper, has_lower) =
        (bytes().any(|it| it.is_ascii_uppercase()), bytes().any(|it| it.is_ascii_lowercase()));
    let holds = match test {
        "isupper" => has_upper && !has_lower,
        "islower" => has_lower && !has_upper,
        "isdigit" => bytes().all(|it| it.is_ascii_digit()),
        "isalpha" => bytes().all(|it| it.is_ascii_alphabetic()),
        "isalnum" => bytes().all(|it| it.is_ascii_alphanumeric()),
        _ => return None,
    };
    text.is_ascii().then_some(holds && !text.is_empty())
}

/// `shlex.quote`
pub fn quoted(word: &Atom) -> Atom {
    match word.as_str() {
        Some(text)
            if !text.is_empty()
                && text
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || b"_@%+=:,./-".contains(&it)) =>
        {
            word.clone()
        }
        Some(text) => Atom::str(format!("'{}'", text.replace('\'', r#"'"'"'"#))),
        None => Atom::Data,
    }
}

/// `strftime`, for the fields that are numbers.
pub fn time(format: &Value) -> Value {
    let fill = || {
        let mut pieces = format.as_str()?.split('%');
        let mut text = Text::from(pieces.next()?);
        for piece in pieces {
            let rest = piece.strip_prefix(['Y', 'y', 'm', 'd', 'j', 'H', 'M', 'S', 'f'])?;
            text = text.plus(Hole::Digits).plus(rest);
        }
        Some(Value::str(text))
    };
    fill().unwrap_or_else(Value::data)
}

fn reads_attribute(template: &str) -> bool {
    let mut fields = template.split('{').skip(1);
    fields
        .any(|field| field.chars().take_while(|it| !":}".contains(*it)).any(|it| ".[".contains(it)))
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
