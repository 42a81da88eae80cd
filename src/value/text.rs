//! Text with holes where parts of it are not known.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use super::Truth;
use crate::bytes::Bytes;
use crate::limits::MAX_VALUE_BYTES;
use crate::work;

/// What is known about a stretch of text whose bytes are not.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Hole {
    /// A decimal number.
    Digits,
    /// One or more characters with no slash, blank, quote or glob character, the first of which is
    /// neither `-` nor `.`.
    Name,
    /// A `Name` that `mktemp` picks, so that nothing has it yet. The number tells calls apart.
    Fresh(u8),
    /// Any number of these records in any order, each followed by `end`. When `trimmed`, the last
    /// `end` is gone, as after `$(…)`.
    Records { items: Rc<[Text]>, end: u8, trimmed: bool },
    /// Anything, or nothing.
    Any,
}

impl Hole {
    /// Whether it is non-empty, and stays inside one word and one path component.
    pub fn is_tame(&self) -> bool {
        matches!(self, Self::Digits | Self::Name | Self::Fresh(_))
    }

    /// Whether it is tame, and surely holds none of these bytes.
    pub fn is_free_of(&self, bytes: &[u8]) -> bool {
        match self {
            Self::Digits => !bytes.iter().any(|byte| byte.is_ascii_digit() || *byte == b'-'),
            hole => hole.is_tame() && bytes.iter().all(|byte| b" \t\n/".contains(byte)),
        }
    }
}

/// One position of a [`Text`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unit<'a> {
    Byte(u8),
    Hole(&'a Hole),
}

/// A byte string, parts of which may be unknown.
///
/// `==` compares descriptions. Whether two texts will be equal at run time is [`Text::equals`].
#[derive(Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Text {
    /// Each hole takes one position, which holds [`PLACEHOLDER`].
    bytes: Bytes,
    holes: Cow<'static, [(usize, Hole)]>,
}

/// Not valid in UTF-8, and no delimiter of any program.
pub(crate) const PLACEHOLDER: u8 = 0xFF;

impl Clone for Text {
    #[inline]
    fn clone(&self) -> Self {
        work::charge(work::TEXT * (1 + self.holes.len()) + self.len());
        Self { bytes: self.bytes.clone(), holes: self.holes.clone() }
    }
}

impl Text {
    pub fn any() -> Self {
        const HOLES: &[(usize, Hole)] = &[(0, Hole::Any)];
        Self { bytes: [PLACEHOLDER][..].into(), holes: Cow::Borrowed(HOLES) }
    }

    /// The bytes, if all of them are known.
    pub fn known(&self) -> Option<&[u8]> {
        self.holes.is_empty().then_some(&self.bytes)
    }

    /// The text, if it is known and UTF-8.
    pub fn as_str(&self) -> Option<&str> {
        str::from_utf8(self.known()?).ok()
    }

    /// One byte for each position, with 0xFF for a hole: for finding offsets to [`Self::slice`] at.
    /// Only a tame hole is sure not to hide what is looked for.
    pub fn outline(&self) -> &[u8] {
        &self.bytes
    }

    /// Whether it is surely this word.
    pub fn is(&self, word: &str) -> bool {
        self.known() == Some(word.as_bytes())
    }

    /// Whether it is surely empty.
    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    /// The number of positions.
    pub fn len(&self) -> usize {
        self.bytes.len()
    }

    /// Whether every hole is tame, so that words, lines and path components end where they seem to.
    pub fn is_tame(&self) -> bool {
        self.holes().all(Hole::is_tame)
    }

    pub fn holes(&self) -> impl Iterator<Item = &Hole> {
        self.holes.iter().map(|(_, hole)| hole)
    }

    /// The hole, if that is all there is.
    pub fn as_hole(&self) -> Option<&Hole> {
        self.holes().next().filter(|_| self.len() == 1)
    }

    pub fn units(&self) -> impl Iterator<Item = Unit<'_>> {
        let mut holes = self.holes.iter().peekable();
        self.bytes.iter().enumerate().map(move |(at, &byte)| {
            work::charge(work::SCANNED_BYTE);
            holes.next_if(|hole| hole.0 == at).map_or(Unit::Byte(byte), |hole| Unit::Hole(&hole.1))
        })
    }

    pub fn at(&self, position: usize) -> Option<Unit<'_>> {
        match self.holes.binary_search_by_key(&position, |hole| hole.0) {
            Ok(index) => Some(Unit::Hole(&self.holes[index].1)),
            Err(_) => self.bytes.get(position).copied().map(Unit::Byte),
        }
    }

    /// What a variable keeps of it.
    pub fn before_nul(&self) -> Self {
        self.slice(0..self.bytes.iter().position(|&byte| byte == 0).unwrap_or(self.len()))
    }

    /// The bytes before the first hole.
    pub fn prefix(&self) -> &[u8] {
        &self.bytes[..self.holes.first().map_or(self.len(), |hole| hole.0)]
    }

    /// The bytes after the last hole.
    pub fn suffix(&self) -> &[u8] {
        &self.bytes[self.holes.last().map_or(0, |hole| hole.0 + 1)..]
    }

    pub fn starts_with(&self, start: impl AsRef<[u8]>) -> bool {
        self.prefix().starts_with(start.as_ref())
    }

    pub fn ends_with(&self, end: impl AsRef<[u8]>) -> bool {
        self.suffix().ends_with(end.as_ref())
    }

    pub fn strip_prefix(&self, start: impl AsRef<[u8]>) -> Option<Self> {
        self.starts_with(&start).then(|| self.slice(start.as_ref().len()..self.len()))
    }

    pub fn strip_suffix(&self, end: impl AsRef<[u8]>) -> Option<Self> {
        self.ends_with(&end).then(|| self.slice(0..self.len() - end.as_ref().len()))
    }

    /// Whether a program could take it for an option.
    pub fn may_start_with_dash(&self) -> bool {
        match self.units().next() {
            Some(Unit::Byte(byte)) => byte == b'-',
            Some(Unit::Hole(hole)) => !hole.is_tame(),
            None => false,
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        if self.holes.is_empty() {
            return self.bytes[range].into();
        }
        let first = self.holes.partition_point(|hole| hole.0 < range.start);
        let inside = self.holes[first..].iter().take_while(|hole| hole.0 < range.end);
        work::charge(work::TEXT * (1 + inside.clone().count()) + range.len());
        let holes = inside.map(|(at, hole)| (at - range.start, hole.clone())).collect();
        Self { bytes: self.bytes[range].into(), holes }
    }

    /// Cuts it at each `separator` that is seen.
    pub fn split(&self, separator: u8) -> impl Iterator<Item = Self> {
        let mut start = 0;
        self.bytes.split(move |&byte| byte == separator).map(move |piece| {
            let range = start..start + piece.len();
            start = range.end + 1;
            self.slice(range)
        })
    }

    pub fn push(&mut self, unit: Unit) {
        work::charge(work::SCANNED_BYTE);
        match unit {
            Unit::Byte(byte) => self.bytes.push(byte),
            Unit::Hole(hole) => self.push_hole(hole.clone()),
        }
    }

    pub fn push_hole(&mut self, hole: Hole) {
        work::charge(work::TEXT);
        let ends_open = self.holes.last().is_some_and(|last| {
            last.0 + 1 == self.len() && last.1 == hole && matches!(hole, Hole::Any | Hole::Name)
        });
        if !ends_open {
            self.holes.to_mut().push((self.bytes.len(), hole));
            self.bytes.push(PLACEHOLDER);
        }
    }

    /// Appends bytes. Past the size limit, the rest of the text becomes unknown.
    pub fn push_bytes(&mut self, bytes: impl AsRef<[u8]>) {
        let bytes = bytes.as_ref();
        work::charge(work::SCANNED_BYTE + bytes.len());
        if self.len() + bytes.len() > MAX_VALUE_BYTES {
            self.push_hole(Hole::Any);
        } else {
            self.bytes.extend_from_slice(bytes);
        }
    }

    pub fn push_text(&mut self, text: &Self) {
        if self.len() + text.len() > MAX_VALUE_BYTES {
            return self.push_hole(Hole::Any);
        }
        if self.is_empty() && text.holes.len() < 2 {
            return self.clone_from(text);
        }
        work::charge(text.len());
        let mut start = 0;
        for (at, hole) in text.holes.iter() {
            self.bytes.extend_from_slice(&text.bytes[start..*at]);
            self.push_hole(hole.clone());
            start = at + 1;
        }
        self.bytes.extend_from_slice(&text.bytes[start..]);
    }

    /// This text followed by another.
    pub fn plus(&self, more: impl Into<Self>) -> Self {
        let mut both = self.clone();
        both.push_text(&more.into());
        both
    }

    pub fn joined<'a>(texts: impl IntoIterator<Item = &'a Self>, separator: &[u8]) -> Self {
        let mut all = Self::default();
        for (index, text) in texts.into_iter().enumerate() {
            all.push_bytes(if index == 0 { b"" } else { separator });
            all.push_text(text);
        }
        all
    }

    /// Whether the two will be the same at run time.
    pub fn equals(&self, other: &Self) -> Truth {
        if let (Some(a), Some(b)) = (self.known(), other.known()) {
            return (a == b).into();
        }
        let too_short = |a: &Self, b: &Self| a.known().is_some_and(|a| a.len() < b.least_len());
        let starts_differ = self.prefix().iter().zip(other.prefix()).any(|(a, b)| a != b);
        let mut ends = self.suffix().iter().rev().zip(other.suffix().iter().rev());
        let differ = starts_differ || ends.any(|(a, b)| a != b);
        if differ || too_short(self, other) || too_short(other, self) {
            Truth::No
        } else {
            Truth::Maybe
        }
    }

    /// The fewest bytes that it can have.
    pub fn least_len(&self) -> usize {
        self.len() - self.holes().filter(|hole| !hole.is_tame()).count()
    }

    /// How long it is if each record stands once, when all of those are known.
    pub fn most_len(&self) -> Option<usize> {
        let size = |hole: &Hole| match hole {
            Hole::Records { items, .. } => {
                items.iter().map(|it| Some(it.known()?.len() + 1)).sum::<Option<usize>>()
            }
            _ => None,
        };
        Some(self.len() + self.holes().map(size).sum::<Option<usize>>()?)
    }

    /// A description that fits both texts.
    pub fn widen(&self, other: &Self) -> Self {
        if self == other {
            return self.clone();
        }
        if self.is_number() && other.is_number() {
            return Hole::Digits.into();
        }
        let shared = self.prefix().iter().zip(other.prefix()).take_while(|(a, b)| a == b).count();
        let mut wide = self.slice(0..shared);
        wide.push_hole(Hole::Any);
        wide
    }

    /// Whether it is surely a decimal number.
    pub fn is_number(&self) -> bool {
        let digit = |unit| matches!(unit, Unit::Byte(b'0'..=b'9') | Unit::Hole(Hole::Digits));
        let sign = usize::from(self.starts_with("-"));
        self.len() > sign && self.units().skip(sign).all(digit)
    }
}

impl From<Bytes> for Text {
    fn from(bytes: Bytes) -> Self {
        work::charge(work::TEXT + bytes.len());
        Self { bytes, holes: Cow::Borrowed(&[]) }
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        Bytes::from(bytes).into()
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        Bytes::from(bytes).into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl From<&Text> for Text {
    fn from(text: &Text) -> Self {
        text.clone()
    }
}

impl From<Hole> for Text {
    fn from(hole: Hole) -> Self {
        match hole {
            Hole::Any => Self::any(),
            hole => Self { bytes: [PLACEHOLDER][..].into(), holes: vec![(0, hole)].into() },
        }
    }
}

/// For messages: holes are `…`, and a long text is cut short.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 80;
        if let Some(whole) = self.as_str().filter(|_| self.len() <= SHOWN) {
            return f.write_str(whole);
        }
        let mut shown = Vec::new();
        for unit in self.units().take(SHOWN) {
            match unit {
                Unit::Byte(byte) => shown.push(byte),
                Unit::Hole(_) => shown.extend_from_slice("…".as_bytes()),
            }
        }
        let cut = if self.len() > SHOWN { "…" } else { "" };
        write!(f, "{}{cut}", String::from_utf8_lossy(&shown))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}", self.to_string())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equality_uses_what_is_known() {
        let log = Text::from(Hole::Digits).plus(".log");
        assert_eq!(log.equals(&"1.log".into()), Truth::Maybe);
        assert_eq!(log.equals(&"1.txt".into()), Truth::No);
        assert_eq!(log.equals(&".log".into()), Truth::No);
        assert_eq!(log.equals(&log), Truth::Maybe);
    }
}
