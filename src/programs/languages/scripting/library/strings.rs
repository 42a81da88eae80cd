//! The string operations that names of files go through.

use crate::limits::MAX_PATH_BYTES;
use crate::programs::languages::scripting::{Atom, Machine, Value};
use crate::value::{Text, Truth};

/// Whether Python, JavaScript and Rust agree on its blanks, line ends and cases.
pub fn is_simple(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_graphic() || b" \t\n".contains(&byte))
}

/// `count` bounds the cuts. The names are Python's.
pub fn split<'t>(text: &'t str, name: &str, words: &[&str], count: usize) -> Option<Vec<&'t str>> {
    Some(match (name, words) {
        (_, [""]) => return None,
        ("split", [mark]) => text.splitn(count.saturating_add(1), mark).collect(),
        ("rsplit", [mark]) => {
            Vec::from_iter(text.rsplitn(count.saturating_add(1), mark)).into_iter().rev().collect()
        }
        ("partition", [mark]) => match text.find(mark) {
            Some(at) => vec![&text[..at], &text[at..at + mark.len()], &text[at + mark.len()..]],
            None => vec![text, "", ""],
        },
        _ if !is_simple(text) || count != usize::MAX => return None,
        ("split", []) => text.split_ascii_whitespace().collect(),
        ("splitlines", []) => text.lines().collect(),
        _ => return None,
    })
}

/// `count` bounds the replacements. The names are Python's.
pub fn edit(text: &str, name: &str, words: &[&str], count: usize) -> Option<String> {
    let set = words.first().copied().or(is_simple(text).then_some(" \t\n"));
    let is_in_set = |letter: char| set.is_some_and(|set| set.contains(letter));
    Some(match (name, words) {
        ("replace", [old, new])
            if text.len().max(new.len()) <= MAX_PATH_BYTES && !old.is_empty() =>
        {
            text.replacen(old, new, count)
        }
        ("removeprefix", [start]) => text.strip_prefix(start).unwrap_or(text).into(),
        ("removesuffix", [end]) => text.strip_suffix(end).unwrap_or(text).into(),
        ("strip", _) if set.is_some() => text.trim_matches(is_in_set).into(),
        ("lstrip", _) if set.is_some() => text.trim_start_matches(is_in_set).into(),
        ("rstrip", _) if set.is_some() => text.trim_end_matches(is_in_set).into(),
        _ if !text.is_ascii() => return None,
        ("lower", []) => text.to_ascii_lowercase(),
        ("upper", []) => text.to_ascii_uppercase(),
        ("capitalize", []) => {
            let (first, rest) = text.split_at(text.len().min(1));
            first.to_ascii_uppercase() + &rest.to_ascii_lowercase()
        }
        ("title", []) => {
            let words = text.split_inclusive(|letter: char| !letter.is_ascii_alphabetic());
            words.map(|word| edit(word, "capitalize", &[], 0)).collect::<Option<_>>()?
        }
        _ => return None,
    })
}

/// Whether `text` starts with `part`, or with `at_end` ends so.
pub fn has_affix(text: &Text, part: &Value, at_end: bool) -> Truth {
    let Some(part) = part.as_str().map(str::as_bytes) else { return Truth::Maybe };
    let seen = if at_end { text.suffix() } else { text.prefix() };
    if text.known().is_none() && seen.len() < part.len() {
        return Truth::Maybe;
    }
    if at_end { seen.ends_with(part) } else { seen.starts_with(part) }.into()
}

/// `+`, `-`, `*`, and the comparisons of order.
pub fn arithmetic(operator: &str, left: Option<i64>, right: Option<i64>) -> Option<Value> {
    /// JavaScript's numbers are whole up to here.
    const EXACT: u64 = 1 << 53;
    let both = left.zip(right);
    let number = |compute: fn(i64, i64) -> Option<i64>| {
        let result = both.and_then(|(a, b)| compute(a, b));
        Atom::Int(result.filter(|number| number.unsigned_abs() < EXACT)).into()
    };
    let order = |holds: fn(&i64, &i64) -> bool| {
        both.map_or(Truth::Maybe, |(a, b)| holds(&a, &b).into()).into()
    };
    Some(match operator {
        "+" => number(i64::checked_add),
        "-" => number(i64::checked_sub),
        "*" => number(i64::checked_mul),
        "%" if both.is_some_and(|(a, b)| a >= 0 && b > 0) => number(i64::checked_rem),
        "<" => order(i64::lt),
        "<=" => order(i64::le),
        ">" => order(i64::gt),
        ">=" => order(i64::ge),
        _ => return None,
    })
}

/// A whole number from its plain digits.
pub fn whole_number(atom: &Atom) -> Option<Atom> {
    match atom {
        Atom::Int(_) => Some(atom.clone()),
        _ => Some(Atom::Int(Some(atom.as_str()?.parse::<i32>().ok()?.into()))),
    }
}

impl Machine<'_, '_, '_> {
    pub fn joined(&mut self, source: &Value, glue: &Value) -> Value {
        let members = self.members(source);
        let is_plain = |member: &Value| {
            member.atoms().iter().all(|it| matches!(it, Atom::Str(_) | Atom::Int(_)))
        };
        if !members.is_exact || !members.values.iter().all(is_plain) {
            return Value::data();
        }

        let mut all = Value::str("");
        for (index, member) in members.values.iter().enumerate() {
            if index > 0 {
                all = self.concatenated(&all, glue);
            }
            all = self.concatenated(&all, member);
        }
        all
    }
}
