//! Which words of a changed line are the ones that changed.

use imara_diff::{Algorithm, Diff, InternedInput};

use super::hunks::{Comparison, Hunk, Sign};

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
    let mut input = InternedInput::default();
    input.update_before(words(old));
    input.update_after(words(new));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let sides = [pieces(old, |it| diff.is_removed(it)), pieces(new, |it| diff.is_added(it))];
    let ink = |text: &[u8]| text.iter().filter(|byte| !byte.is_ascii_whitespace()).count();
    let common: usize = sides[0].iter().filter(|piece| !piece.0).map(|piece| ink(piece.1)).sum();
    if common * 4 < ink(old).min(ink(new)) { unmarked() } else { sides }
}

/// Runs of letters, runs of spaces, and each other byte by itself.
fn words(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_letter = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
    line.chunk_by(move |&a, &b| is_letter(a) && is_letter(b) || a == b' ' && b == b' ')
}

fn pieces(line: &[u8], is_changed: impl Fn(u32) -> bool) -> Pieces<'_> {
    let (mut pieces, mut end): (Pieces, usize) = (Vec::new(), 0);
    for (word, index) in words(line).zip(0..) {
        end += word.len();
        match pieces.last_mut().filter(|last| last.0 == is_changed(index)) {
            Some(last) => last.1 = &line[end - word.len() - last.1.len()..end],
            None => pieces.push((is_changed(index), word)),
        }
    }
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
