//! Lists whose members are not all sure: a command's arguments, and the records of a stream.

use std::fmt;
use std::ops::Deref;

use super::{Hole, Text, Unit};
use crate::syntax::Span;

/// One member of a list.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Item {
    pub text: Text,
    /// It may stand any number of times, or not at all, and in any order among the loose items
    /// beside it. So a superset of names is a run of loose items.
    pub loose: bool,
}

impl Item {
    pub fn sure(text: impl Into<Text>) -> Self {
        Self { text: text.into(), loose: false }
    }

    pub fn loose(text: impl Into<Text>) -> Self {
        Self { text: text.into(), loose: true }
    }

    /// Any list at all.
    pub fn anything() -> Self {
        Self::loose(Hole::Any)
    }

    /// The items with their number and order forgotten.
    pub fn all_loose(items: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut all: Vec<Self> = items.into_iter().map(|item| Self::loose(item.text)).collect();
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn at(self, span: Span) -> Arg {
        Arg { text: self.text, loose: self.loose, span }
    }
}

/// An [`Item`] of a command line, with the word that it came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Arg {
    pub text: Text,
    pub loose: bool,
    pub span: Span,
}

impl Arg {
    /// Another text in this argument's place.
    pub fn with(&self, text: impl Into<Text>) -> Self {
        Self { text: text.into(), loose: self.loose, span: self.span }
    }

    pub fn item(&self) -> Item {
        Item { text: self.text.clone(), loose: self.loose }
    }
}

impl Deref for Arg {
    type Target = Text;

    fn deref(&self) -> &Text {
        &self.text
    }
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text.fmt(f)
    }
}

impl From<&Arg> for Text {
    fn from(arg: &Arg) -> Self {
        arg.text.clone()
    }
}

impl Text {
    /// The stream in which each item is followed by `end`.
    pub fn from_records(items: impl IntoIterator<Item = Item>, end: u8) -> Self {
        let mut stream = Self::default();
        let mut items = items.into_iter().peekable();
        while let Some(item) = items.next() {
            if !item.loose {
                stream.push_text(&item.text);
                stream.push_bytes([end]);
                continue;
            }
            let mut run = vec![item.text];
            run.extend(std::iter::from_fn(|| items.next_if(|it| it.loose)).map(|it| it.text));
            // An item that holds `end` is read back as several.
            let mut run: Vec<Self> = run.iter().flat_map(|text| text.split(end)).collect();
            run.sort_unstable();
            run.dedup();
            stream.push_hole(Hole::Records { items: run.into(), end, trimmed: false });
        }
        stream
    }

    /// The records of a stream, without the `end` after each. The last may have lacked it.
    /// What cannot be followed is [`Item::anything`].
    pub fn records(&self, end: u8) -> Vec<Item> {
        let mut records = Vec::new();
        let mut current = Self::default();
        let mut units = self.units().peekable();
        while let Some(unit) = units.next() {
            match unit {
                Unit::Byte(byte) if byte == end => {
                    records.push(Item::sure(std::mem::take(&mut current)));
                }
                Unit::Hole(Hole::Records { items, end: own_end, trimmed })
                    if *own_end == end && current.is_empty() =>
                {
                    records.extend(items.iter().map(Item::loose));
                    if *trimmed && units.next_if_eq(&Unit::Byte(end)).is_some() {
                        records.push(Item::loose(""));
                    } else if *trimmed && units.peek().is_some() {
                        return vec![Item::anything()];
                    }
                }
                Unit::Hole(hole) if !hole.is_tame() => {
                    records.push(Item::anything());
                    return records;
                }
                unit => current.push(unit),
            }
        }
        if !current.is_empty() {
            records.push(Item::sure(current));
        }
        records
    }

    /// The value that `$(…)` makes of a stream.
    pub fn substituted(&self) -> Self {
        let kept =
            self.outline().iter().rposition(|byte| !b"\n\0".contains(byte)).map_or(0, |at| at + 1);
        if self.known().is_some_and(|bytes| !bytes.contains(&0)) {
            return self.slice(0..kept);
        }
        let mut value = Self::default();
        for (at, unit) in self.units().take(kept).enumerate() {
            match unit {
                // Bash drops these, with a warning.
                Unit::Byte(0) => {}
                Unit::Hole(Hole::Records { items, end: b'\n', .. }) if at + 1 == kept => {
                    if at == 0 {
                        let items = items.clone();
                        value.push_hole(Hole::Records { items, end: b'\n', trimmed: true });
                    } else {
                        // With no record there, the newlines before it go too.
                        return self.loosened(b'\n').substituted();
                    }
                }
                Unit::Hole(Hole::Records { end, .. }) if *end != b'\n' => return Self::any(),
                Unit::Hole(Hole::Any) if at + 1 == kept => {
                    let end = value.outline().iter().rposition(|&byte| byte != b'\n');
                    return value.slice(0..end.map_or(0, |at| at + 1)).plus(Hole::Any);
                }
                unit => value.push(unit),
            }
        }
        value
    }

    /// The stream's records with their number and order forgotten: what any filter that only drops
    /// or reorders records may print.
    pub fn loosened(&self, end: u8) -> Self {
        Self::from_records(self.records(end).into_iter().map(|it| Item::loose(it.text)), end)
    }

    /// A description that fits all the streams, and keeps their records where it can.
    pub fn join_streams(streams: impl IntoIterator<Item = Self>) -> Self {
        let mut streams: Vec<Self> = streams.into_iter().collect();
        streams.dedup();
        if streams.len() <= 1 {
            return streams.pop().unwrap_or_default();
        }
        let is_whole = |stream: &Self, end: u8| match stream.units().last() {
            None => true,
            Some(Unit::Byte(byte)) => byte == end,
            Some(Unit::Hole(Hole::Records { end: own, trimmed, .. })) => *own == end && !trimmed,
            Some(Unit::Hole(_)) => false,
        };
        match [b'\n', 0].into_iter().find(|&end| streams.iter().all(|it| is_whole(it, end))) {
            Some(end) => Self::joined(&streams, b"").loosened(end),
            None => Self::any(),
        }
    }
}

/// Whether `a` sorts before `b` in the C locale and in the usual language locales alike.
pub(crate) fn surely_in_order(a: &[u8], b: &[u8]) -> bool {
    let shared = a.iter().zip(b).take_while(|(x, y)| x == y).count();
    match (a.get(shared), b.get(shared)) {
        (None, _) => true,
        (Some(x @ b'0'..=b'9'), Some(y)) => x < y && y.is_ascii_alphanumeric(),
        (Some(x), Some(y)) if x.is_ascii_alphabetic() && y.is_ascii_alphabetic() => {
            x < y && x.to_ascii_lowercase() < y.to_ascii_lowercase()
        }
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_survive_a_round_trip() {
        let items = vec![Item::sure("a"), Item::loose("b"), Item::loose("c"), Item::sure("d")];
        assert_eq!(Text::from_records(items.clone(), 0).records(0), items);
    }

    #[test]
    fn another_delimiter_makes_records_unknown() {
        let stream = Text::from_records([Item::loose("a")], 0);
        assert_eq!(stream.records(b'\n'), [Item::anything()]);
    }

    #[test]
    fn echoing_a_substituted_superset_may_print_an_empty_line() {
        let value = Text::from_records([Item::loose("a")], b'\n').substituted();
        assert_eq!(value.plus("\n").records(b'\n'), [Item::loose("a"), Item::loose("")]);
        assert_eq!(value.plus(".bak\n").records(b'\n'), [Item::anything()]);
    }

    #[test]
    fn joined_streams_keep_their_lines() {
        let joined = Text::join_streams(["a\n".into(), "b\n".into()]);
        assert_eq!(joined.records(b'\n'), [Item::loose("a"), Item::loose("b")]);
        assert_eq!(Text::join_streams(["a".into(), "b".into()]), Text::any());
    }
}
