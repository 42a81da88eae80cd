//! Brace expansion: `a{b,c}` and `{1..9}`.

use std::rc::Rc;

use super::Budget;
use crate::limits::{MAX_BRACE_WORDS, MAX_SYNTAX_NESTING, MAX_VALUE_BYTES};
use crate::syntax::{Operation, Parameter, Part, Word};
use crate::work;

#[derive(Debug)]
pub(crate) enum Braces {
    Unchanged,
    /// Without the words that come out as nothing at all, which bash drops.
    Words(Vec<Word>),
    TooMany,
    /// The result depends on how the word was spelled, or is read again as new syntax.
    Unsure,
}

/// Bash 3.2 pads no numbers and knows no step, and after a range that it cannot read it gives up.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ranges {
    Current,
    Old,
}

/// A live byte, or the index of a part in which braces mean nothing.
#[derive(Clone, Copy, PartialEq)]
enum Atom {
    Byte(u8),
    Part(u32),
}

enum Piece<'a> {
    Plain(&'a [Atom]),
    Choice(Vec<Vec<Piece<'a>>>),
    Sequence(Sequence),
}

struct Sequence {
    first: i128,
    step: i128,
    count: usize,
    /// The least width of a number, or `None` for letters.
    width: Option<usize>,
    longest: usize,
}

pub(crate) fn expand(word: &Word, ranges: Ranges) -> Braces {
    let holds = |byte| word.parts.iter().any(|it| matches!(it, Part::Bare(b) if b.contains(&byte)));
    if !holds(b'{') || !holds(b',') && !holds(b'.') {
        return Braces::Unchanged;
    }
    if word.parts.iter().any(Part::hides_open_brace) {
        return Braces::Unsure;
    }
    words(word, ranges).map_or_else(|other| other, Braces::Words)
}

pub(crate) fn differs_in_old_bash(word: &Word) -> bool {
    let has_range = |bytes: &[u8]| bytes.windows(2).any(|pair| pair == b"..");
    let bare = || {
        word.parts
            .iter()
            .filter_map(|part| if let Part::Bare(bytes) = part { Some(bytes) } else { None })
    };
    bare().any(|bytes| bytes.contains(&b'{')) && bare().any(|bytes| has_range(bytes))
}

/// Zsh keeps a word that comes out empty, and has its own rules for all but the plainest ranges.
pub(crate) fn differs_in_zsh(word: &Word) -> bool {
    let is_plain = |inside: &[u8]| {
        let is_number = |it: &str| it.bytes().all(|it| it.is_ascii_digit()) && !it.is_empty();
        let is_unpadded = |it: &str| is_number(it) && !it.starts_with('0') || it == "0";
        let is_letter = |it: &str| matches!(it.as_bytes(), [only] if only.is_ascii_alphabetic());
        match str::from_utf8(inside).unwrap_or_default().splitn(4, "..").collect::<Vec<_>>()[..] {
            [from, to] if is_unpadded(from) => is_unpadded(to),
            [from, to] if is_number(from) => is_number(to) && from.len() >= to.len(),
            [from, to] => is_letter(from) && is_letter(to),
            [from, to, step] => [from, to, step].into_iter().all(is_unpadded) && step != "0",
            _ => false,
        }
    };
    let has_odd_range = |bytes: &[u8]| {
        let opened = bytes.split(|&byte| byte == b'{').skip(1);
        let insides = opened.filter_map(|rest| rest.split(|&byte| byte == b'}').next());
        let mut ranges =
            insides.filter(|it| !it.contains(&b',') && it.windows(2).any(|it| it == b".."));
        ranges.any(|inside| !is_plain(inside))
    };
    let start = word.bare_start();
    let has_gap = |bytes: &[u8]| bytes.windows(2).any(|it| matches!(it, b"{," | b",," | b",}"));
    let may_vanish = start.starts_with(b"{")
        && matches!(word.parts.last(), Some(Part::Bare(end)) if end.ends_with(b"}"));
    word.parts.iter().any(|part| match part {
        Part::Bare(bytes) => has_odd_range(bytes) || may_vanish && has_gap(bytes),
        Part::Parameter(_) | Part::Command(_) => may_vanish,
        _ => false,
    })
}

fn words(word: &Word, ranges: Ranges) -> Result<Vec<Word>, Braces> {
    let mut atoms = Vec::new();
    for (part, index) in word.parts.iter().zip(0..) {
        match part {
            Part::Bare(bytes) if atoms.len() + bytes.len() > MAX_VALUE_BYTES => {
                return Err(Braces::TooMany);
            }
            Part::Bare(bytes) => atoms.extend(bytes.iter().copied().map(Atom::Byte)),
            _ => atoms.push(Atom::Part(index)),
        }
    }
    work::charge(work::SCANNED_BYTE * atoms.len());
    let mut reader = Reader { parts: &word.parts, ranges, budget: Budget::default() };
    let pieces = reader.pieces(&atoms, 0)?;
    if pieces.iter().all(|piece| matches!(piece, Piece::Plain(_))) {
        return Err(Braces::Unchanged);
    }
    let (count, bytes) = measure(&pieces, &word.parts);
    if count > MAX_BRACE_WORDS || bytes > MAX_VALUE_BYTES || !work::afford(work::TEXT * bytes) {
        return Err(Braces::TooMany);
    }
    let results = build(&pieces).into_iter().filter(|atoms| !atoms.is_empty());
    results.map(|atoms| reread(&atoms, word).ok_or(Braces::Unsure)).collect()
}

struct Reader<'w> {
    parts: &'w [Part],
    ranges: Ranges,
    budget: Budget,
}

impl Reader<'_> {
    fn pieces<'a>(&mut self, mut rest: &'a [Atom], depth: usize) -> Result<Vec<Piece<'a>>, Braces> {
        if depth > MAX_SYNTAX_NESTING {
            return Err(Braces::TooMany);
        }
        let mut pieces = Vec::new();
        while let Some((open, close)) = self.next_pair(rest)? {
            let inside = &rest[open + 1..close];
            pieces.push(Piece::Plain(&rest[..open]));
            if inside.contains(&Atom::Byte(b',')) {
                let options = options(inside).map(|option| self.pieces(option, depth + 1));
                pieces.push(Piece::Choice(options.collect::<Result<_, _>>()?));
            } else if let Some(sequence) = sequence(inside, self.ranges)? {
                pieces.push(Piece::Sequence(sequence));
            } else if self.ranges == Ranges::Old {
                rest = &rest[open..];
                break;
            } else {
                pieces.push(Piece::Plain(&rest[open..=close]));
            }
            rest = &rest[close + 1..];
        }
        pieces.push(Piece::Plain(rest));
        Ok(pieces)
    }

    /// The first `{` that is closed after a comma or a `..` of its own, and that `}`.
    fn next_pair(&mut self, atoms: &[Atom]) -> Result<Option<(usize, usize)>, Braces> {
        for open in (0..atoms.len()).filter(|&at| atoms[at] == Atom::Byte(b'{')) {
            let is_empty = atoms.get(open + 1) == Some(&Atom::Byte(b'}'));
            if is_empty && open == 0 {
                continue;
            }
            let close = closing(&atoms[open + 1..]);
            self.budget.spend(close.unwrap_or(atoms.len() - open)).ok_or(Braces::TooMany)?;
            match close {
                // `\ {}` opens nothing, while `' '{}` does.
                Some(_) if is_empty && self.ends_in_blank(atoms[open - 1]) => {
                    return Err(Braces::Unsure);
                }
                Some(close) => return Ok(Some((open, open + 1 + close))),
                None => {}
            }
        }
        Ok(None)
    }

    fn ends_in_blank(&self, atom: Atom) -> bool {
        match atom {
            Atom::Byte(byte) => byte.is_ascii_whitespace(),
            Atom::Part(index) => matches!(&self.parts[index as usize],
                Part::Quoted(text) if text.last().is_some_and(u8::is_ascii_whitespace)),
        }
    }
}

fn closing(atoms: &[Atom]) -> Option<usize> {
    let (mut level, mut separated) = (0, false);
    (0..atoms.len()).find(|&at| {
        match atoms[at..] {
            [Atom::Byte(b'{'), ..] => level += 1,
            [Atom::Byte(b'}'), ..] if level > 0 => level -= 1,
            [Atom::Byte(b'}'), ..] => return separated,
            [Atom::Byte(b'.'), Atom::Byte(b'.'), Atom::Byte(b'}'), ..] => {}
            [Atom::Byte(b','), ..] | [Atom::Byte(b'.'), Atom::Byte(b'.'), ..] => {
                separated |= level == 0;
            }
            _ => {}
        }
        false
    })
}

fn options(inside: &[Atom]) -> impl Iterator<Item = &[Atom]> {
    let mut level = 0_usize;
    inside.split(move |atom| {
        match atom {
            Atom::Byte(b'{') => level += 1,
            Atom::Byte(b'}') => level = level.saturating_sub(1),
            _ => {}
        }
        level == 0 && *atom == Atom::Byte(b',')
    })
}

/// `None` if it is no sequence, and so stays as it is.
fn sequence(inside: &[Atom], ranges: Ranges) -> Result<Option<Sequence>, Braces> {
    // A comma hidden in another part would make bash drop the braces, and zsh expands `{1..$n}`.
    let letter = |atom: &Atom| match atom {
        Atom::Byte(byte) => Ok(char::from(*byte)),
        Atom::Part(_) => Err(Braces::Unsure),
    };
    let text = inside.iter().map(letter).collect::<Result<String, _>>()?;
    let number = |text: &str| text.parse::<i64>().ok().map(i128::from);
    let (from, to, step) = match text.splitn(4, "..").collect::<Vec<_>>()[..] {
        [from, to] => (from, to, Some(1)),
        [from, to, step] if ranges == Ranges::Current => (from, to, number(step)),
        _ => return Ok(None),
    };
    let Some(step) = step.map(|step| step.abs().max(1)) else { return Ok(None) };
    let longest = from.len().max(to.len());
    let (first, last, width) = match (number(from), number(to), from.as_bytes(), to.as_bytes()) {
        (Some(first), Some(last), ..) => {
            let pads = |end: &str| matches!(end.as_bytes(), [b'0', _, ..] | [b'-', b'0', _, ..]);
            let is_old = ranges == Ranges::Old;
            let width = if !is_old && (pads(from) || pads(to)) { longest } else { 0 };
            // Bash pads through an `int`, and gives up near the ends of its own numbers.
            let safe = if width > 0 || is_old { i32::MAX.into() } else { i128::from(i64::MAX / 4) };
            if first.abs().max(last.abs()).max(step) > safe {
                return Err(Braces::Unsure);
            }
            (first, last, Some(width))
        }
        (.., &[first], &[last]) if first.is_ascii_alphabetic() && last.is_ascii_alphabetic() => {
            // A backslash and a backtick lie between the two cases.
            if first.is_ascii_lowercase() != last.is_ascii_lowercase() {
                return Err(Braces::Unsure);
            }
            (first.into(), last.into(), None)
        }
        _ => return Ok(None),
    };
    let count = usize::try_from((last - first).abs() / step + 1).unwrap_or(usize::MAX);
    let step = if last < first { -step } else { step };
    Ok(Some(Sequence { first, step, count, width, longest }))
}

impl Sequence {
    fn member(&self, index: usize) -> Vec<Atom> {
        let value = self.first + self.step * index as i128;
        let Some(width) = self.width else { return vec![Atom::Byte(value as u8)] };
        let (sign, digits) = (if value < 0 { "-" } else { "" }, value.abs().to_string());
        let zeros = "0".repeat(width.saturating_sub(sign.len() + digits.len()));
        [sign, &zeros, &digits].concat().bytes().map(Atom::Byte).collect()
    }
}

/// How many words the pieces make, and at most how many bytes those hold together.
fn measure(pieces: &[Piece], parts: &[Part]) -> (usize, usize) {
    let size = |atom: &Atom| match atom {
        Atom::Byte(_) => 1,
        Atom::Part(index) => weight(&parts[*index as usize]),
    };
    pieces.iter().fold((1, 0), |(count, bytes): (usize, usize), piece| {
        let (ways, added) = match piece {
            Piece::Plain(atoms) => (1, atoms.iter().map(size).sum()),
            Piece::Sequence(it) => (it.count, it.count.saturating_mul(it.longest)),
            Piece::Choice(options) => {
                options.iter().map(|it| measure(it, parts)).fold((0_usize, 0_usize), |sum, one| {
                    (sum.0.saturating_add(one.0), sum.1.saturating_add(one.1))
                })
            }
        };
        let bytes = bytes.saturating_mul(ways).saturating_add(added.saturating_mul(count));
        (count.saturating_mul(ways), bytes)
    })
}

fn weight(part: &Part) -> usize {
    match part {
        Part::Bare(bytes) | Part::Quoted(bytes) => 2 + bytes.len(),
        Part::DoubleQuoted(parts) => 2 + parts.iter().map(weight).sum::<usize>(),
        _ => 4,
    }
}

fn build(pieces: &[Piece]) -> Vec<Vec<Atom>> {
    let mut words = vec![Vec::new()];
    for piece in pieces {
        let ends: Vec<Vec<Atom>> = match piece {
            Piece::Plain([]) => continue,
            Piece::Plain(atoms) => vec![atoms.to_vec()],
            Piece::Choice(options) => options.iter().flat_map(|it| build(it)).collect(),
            Piece::Sequence(it) => (0..it.count).map(|index| it.member(index)).collect(),
        };
        if let [end] = &ends[..] {
            words.iter_mut().for_each(|word| word.extend(end));
        } else {
            let longer = words.iter().flat_map(|it| ends.iter().map(|end| [&it[..], end].concat()));
            words = longer.collect();
        }
    }
    words
}

/// Bash reads each result as text again, so `$a{b,c}` names `ab` and `ac`. `None` if a lone `$`
/// has come to start an expansion.
fn reread(mut atoms: &[Atom], word: &Word) -> Option<Word> {
    let in_name = |atom: &Atom| match *atom {
        Atom::Byte(byte) if byte == b'_' || byte.is_ascii_alphanumeric() => Some(char::from(byte)),
        _ => None,
    };
    let mut parts = Vec::new();
    while let Some((&atom, rest)) = atoms.split_first() {
        atoms = rest;
        match (atom, parts.last_mut()) {
            (Atom::Byte(b'$'), _) if !matches!(rest, [] | [Atom::Byte(b'/' | b'.'), ..]) => {
                return None;
            }
            (Atom::Byte(byte), Some(Part::Bare(bytes))) => bytes.push(byte),
            (Atom::Byte(byte), _) => parts.push(Part::Bare([byte][..].into())),
            (Atom::Part(index), _) => parts.push(match &word.parts[index as usize] {
                Part::Parameter(it) if is_open(it) && rest.first().and_then(in_name).is_some() => {
                    let more: String = rest.iter().map_while(in_name).collect();
                    atoms = &rest[more.len()..];
                    Part::Parameter(Rc::new(Parameter {
                        name: it.name.clone() + &more,
                        subscript: None,
                        indirect: false,
                        operation: Operation::None,
                        braced: false,
                    }))
                }
                part => part.clone(),
            }),
        }
    }
    Some(Word { parts, span: word.span })
}

/// Whether letters after it would become part of its name.
fn is_open(parameter: &Parameter) -> bool {
    !parameter.braced && parameter.name.starts_with(|it: char| it == '_' || it.is_alphabetic())
}
