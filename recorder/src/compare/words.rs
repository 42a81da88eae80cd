//! Which words of a changed line are the ones that changed.

use std::ops::Range;

use super::hunks::{Comparison, Hunk, Sign};
use super::runs::word_runs;

/// Longer lines are generated, and comparing them costs more than it shows.
const MAX_LINE_BYTES: usize = 2000;

/// A line in pieces, each with whether it is marked. No piece ends inside a UTF-8 character.
pub(crate) type Pieces<'l> = Vec<(bool, &'l [u8])>;

impl Comparison {
    /// As [`Self::lines`], with each removed line marked against the added one in its place.
    pub fn marked_lines<'c>(&'c self, hunk: &'c Hunk) -> Vec<(Sign, Pieces<'c>)> {
        let lines: Vec<_> = self.lines(hunk).collect();
        let mut marked = Vec::with_capacity(lines.len());
        for run in lines.chunk_by(|a, b| (a.0 == Sign::Same) == (b.0 == Sign::Same)) {
            let (old, new) = run.split_at(run.partition_point(|line| line.0 == Sign::Removed));
            let (old_marks, new_marks): (Vec<_>, Vec<_>) =
                old.iter().zip(new).map(|(old, new)| changed_words(old.1, new.1).into()).unzip();
            for (side, marks) in [(old, old_marks), (new, new_marks)] {
                let mut marks = marks.into_iter();
                marked.extend(side.iter().map(|&(sign, line)| {
                    (sign, marks.next().unwrap_or_else(|| vec![(false, line)]))
                }));
            }
        }
        marked
    }
}

/// Both lines, with what the other lacks marked. Lines that have little in common get no marks.
fn changed_words<'l>(old: &'l [u8], new: &'l [u8]) -> [Pieces<'l>; 2] {
    let unmarked = || [old, new].map(|line| vec![(false, line)]);
    if old.len().max(new.len()) > MAX_LINE_BYTES {
        return unmarked();
    }

    let [old_words, new_words] = [old, new].map(|line| words(line).collect::<Vec<_>>());
    let runs = word_runs(&old_words, &new_words);
    let sides = [
        pieces(old, &old_words, runs.iter().map(|run| &run.old)),
        pieces(new, &new_words, runs.iter().map(|run| &run.new)),
    ];

    let ink = |text: &[u8]| text.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
    let common: usize = sides[0].iter().filter(|piece| !piece.0).map(|piece| ink(piece.1)).sum();
    if common * 4 < ink(old).min(ink(new)) { unmarked() } else { sides }
}

/// Runs of letters, runs of spaces, and each other byte by itself.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    line.chunk_by(move |&a, &b| is_letter(a) && is_letter(b) || a == b' ' && b == b' ')
}

/// Cuts `line` at the ends of the `changed` ranges of its words.
fn pieces<'l, 'r>(
    line: &'l [u8],
    words: &[&[u8]],
    changed: impl Iterator<Item = &'r Range<usize>>,
) -> Pieces<'l> {
    let (mut pieces, mut rest, mut next) = (Vec::new(), line, 0);
    for range in changed.filter(|range| !range.is_empty()) {
        for (is_marked, part) in [(false, next..range.start), (true, range.clone())] {
            let piece;
            (piece, rest) = rest.split_at(words[part].iter().map(|word| word.len()).sum());
            pieces.push((is_marked, piece));
        }
        next = range.end;
    }
    pieces.push((false, rest));

    pieces.retain(|piece| !piece.1.is_empty());
    pieces
}

#[test]
fn only_the_words_that_differ_are_marked() {
    let old = "same\nlet café = f(1);\nnothing alike\n";
    let comparison = Comparison::new(old.into(), "same\nlet cafè = f(1, 2);\nother\nmore\n".into());
    let mut shown = String::new();
    for (sign, pieces) in comparison.marked_lines(&comparison.hunks[0]) {
        shown.push(sign.letter());
        for (is_marked, piece) in pieces {
            let piece = str::from_utf8(piece).unwrap();
            shown += &if is_marked { format!("[{piece}]") } else { piece.into() };
        }
    }
    let expected =
        " same\n-let [café] = f(1);\n-nothing alike\n+let [cafè] = f(1[, 2]);\n+other\n+more\n";
    assert_eq!(shown, expected);
}
