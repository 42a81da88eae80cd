//! The places where two texts differ, with the lines around them.

use std::ops::Range;

use serde_json::{Value, json};

use super::lines::{Lines, text_of};
use super::runs::{Run, runs};
use crate::journal::Store;
use crate::model::State;

const CONTEXT_LINES: usize = 3;

/// Two texts and their differences. Lines keep their ends.
pub(crate) struct Comparison {
    old: Text,
    new: Text,
    pub hunks: Vec<Hunk>,
}

struct Text {
    bytes: Vec<u8>,
    /// Where each line starts, and where the last ends.
    starts: Vec<usize>,
}

/// Changes that are near each other. Lines count from 0, and the ranges include the context.
pub(crate) struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
    /// Each run of old lines, with the new ones in its place.
    pub runs: Vec<(Range<usize>, Range<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    Same,
    Removed,
    Added,
}

impl Sign {
    pub fn letter(self) -> char {
        match self {
            Self::Same => ' ',
            Self::Removed => '-',
            Self::Added => '+',
        }
    }
}

impl Text {
    fn new(bytes: Vec<u8>) -> Self {
        let ends = bytes.split_inclusive(|&byte| byte == b'\n').scan(0, |end, line| {
            *end += line.len();
            Some(*end)
        });
        Self { starts: std::iter::once(0).chain(ends).collect(), bytes }
    }

    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    fn part(&self, lines: Range<usize>) -> &[u8] {
        &self.bytes[self.starts[lines.start]..self.starts[lines.end]]
    }

    fn lines(&self, sign: Sign, lines: Range<usize>) -> impl Iterator<Item = (Sign, &[u8])> {
        lines.map(move |line| (sign, self.part(line..line + 1)))
    }
}

impl Comparison {
    /// `None` unless both are text.
    pub fn of(store: &Store, before: &State, after: &State) -> Option<Self> {
        Some(Self::new(text_of(store, before)?, text_of(store, after)?))
    }

    pub fn new(old: Vec<u8>, new: Vec<u8>) -> Self {
        let runs = runs(&old, &new);
        let (old, new, mut hunks) = (Text::new(old), Text::new(new), Vec::<Hunk>::new());
        for Run { old: removed, new: added } in runs {
            let (lead, trail) =
                (removed.start.min(CONTEXT_LINES), (old.len() - removed.end).min(CONTEXT_LINES));
            let ends = (removed.end + trail, (added.end + trail).min(new.len()));
            match hunks.last_mut().filter(|last| last.old.end + lead >= removed.start) {
                Some(last) => {
                    (last.old.end, last.new.end) = ends;
                    last.runs.push((removed, added));
                }
                None => hunks.push(Hunk {
                    old: removed.start - lead..ends.0,
                    new: added.start - lead..ends.1,
                    runs: vec![(removed, added)],
                }),
            }
        }
        Self { old, new, hunks }
    }

    pub fn changed_lines(&self) -> Lines {
        self.hunks.iter().map(Hunk::changed_lines).sum()
    }

    /// About how many bytes it takes up.
    pub fn memory(&self) -> usize {
        let of_text = |text: &Text| text.bytes.capacity() + size_of_val(&text.starts[..]);
        let of_hunk = |hunk: &Hunk| size_of::<Hunk>() + size_of_val(&hunk.runs[..]);

        let hunks: usize = self.hunks.iter().map(of_hunk).sum();
        size_of::<Self>() + of_text(&self.old) + of_text(&self.new) + hunks
    }

    /// The lines of one of its hunks, as a unified diff has them.
    pub fn lines<'c>(&'c self, hunk: &'c Hunk) -> impl Iterator<Item = (Sign, &'c [u8])> {
        let mut next = hunk.old.start;
        let runs = hunk.runs.iter().flat_map(move |(removed, added)| {
            let same = std::mem::replace(&mut next, removed.end)..removed.start;
            let old = self
                .old
                .lines(Sign::Same, same)
                .chain(self.old.lines(Sign::Removed, removed.clone()));
            old.chain(self.new.lines(Sign::Added, added.clone()))
        });
        let last = hunk.runs.last().map_or(hunk.old.end, |run| run.0.end);
        runs.chain(self.old.lines(Sign::Same, last..hunk.old.end))
    }

    /// One of its hunks as `--json` gives it.
    pub fn json(&self, hunk: &Hunk) -> Value {
        let text =
            |(sign, line): (Sign, _)| format!("{}{}", sign.letter(), String::from_utf8_lossy(line));
        json!({"header": hunk.header(), "lines": self.lines(hunk).map(text).collect::<Value>()})
    }

    /// The new text, with the old lines back in the hunks that `is_reverted` picks by their places.
    pub fn with_reverted(&self, is_reverted: impl Fn(usize) -> bool) -> Vec<u8> {
        let (mut text, mut next) = (Vec::new(), 0);
        for (_, hunk) in self.hunks.iter().enumerate().filter(|(index, _)| is_reverted(*index)) {
            text.extend(
                [self.new.part(next..hunk.new.start), self.old.part(hunk.old.clone())].concat(),
            );
            next = hunk.new.end;
        }
        text.extend(self.new.part(next..self.new.len()));
        text
    }
}

impl Hunk {
    pub fn changed_lines(&self) -> Lines {
        self.runs.iter().map(|(old, new)| Lines { added: new.len(), removed: old.len() }).sum()
    }

    /// As in "@@ -1,4 +1,5 @@".
    pub fn header(&self) -> String {
        let side = |lines: &Range<usize>| match lines.len() {
            0 => format!("{},0", lines.start),
            1 => format!("{}", lines.start + 1),
            length => format!("{},{length}", lines.start + 1),
        };
        format!("@@ -{} +{} @@", side(&self.old), side(&self.new))
    }
}

#[test]
fn hunks_join_when_their_context_touches_and_revert_one_by_one() {
    let old: String = (1..=30).map(|line| format!("{line}\n")).collect();
    let new = old.replace("\n2\n", "\ntwo\n").replace("\n9\n", "\n").replace("30\n", "30\nend");
    let comparison = Comparison::new(old.clone().into(), new.clone().into());
    let headers: Vec<_> = comparison.hunks.iter().map(Hunk::header).collect();
    assert_eq!(headers, ["@@ -1,12 +1,11 @@", "@@ -28,3 +27,4 @@"]);
    let signs: String =
        comparison.lines(&comparison.hunks[0]).map(|line| line.0.letter()).collect();
    assert_eq!(signs, " -+      -   ");
    assert_eq!(comparison.with_reverted(|_| true), old.as_bytes());
    assert_eq!(comparison.with_reverted(|index| index == 0), (old + "end").as_bytes());
    assert_eq!(comparison.with_reverted(|_| false), new.as_bytes());
}
