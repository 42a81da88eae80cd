//! Where two texts differ, at a bounded cost. Every comparison in the recorder goes through here.
//!
//! imara-diff cannot be stopped half way, so its work is estimated first, from the input alone.
//! What would take too much is left to [`super::rough`].

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput, Token};

use super::rough::{Counts, rough_runs};

/// The most steps that one phase of imara-diff may take. A step is a few nanoseconds.
const MAX_WORK: usize = 1 << 26;
/// About where its search for the shortest script gives up and guesses.
const MAX_SEARCH_DEPTH: usize = 1024;

/// Old lines, and the new ones in their place, counted from 0. At most one side is empty, and
/// two runs have an unchanged line between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The runs that turn the lines of `old` into those of `new`, in order. Lines keep their ends.
pub(crate) fn runs(old: &[u8], new: &[u8]) -> Vec<Run> {
    let input = InternedInput::new(old, new);

    compare(&input, |diff| {
        // This moves runs to where a person expects them, and may read the whole text for each.
        let length = input.before.len().max(input.after.len());
        if diff.hunks().count().saturating_mul(length) <= MAX_WORK {
            diff.postprocess_lines(&input);
        }
    })
}

/// As [`runs`], for the words of a line.
pub(super) fn word_runs<'w>(old: &[&'w [u8]], new: &[&'w [u8]]) -> Vec<Run> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());

    compare(&input, |_| {})
}

fn compare(input: &InternedInput<&[u8]>, tidy: impl FnOnce(&mut Diff)) -> Vec<Run> {
    if let Some(runs) = rough_if_costly(&input.before, &input.after) {
        return runs;
    }

    let mut diff = Diff::compute(Algorithm::Myers, input);
    tidy(&mut diff);

    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Run { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// `None` if imara-diff will stay within the bound.
fn rough_if_costly(old: &[Token], new: &[Token]) -> Option<Vec<Run>> {
    let (lead, trail) = common_ends(old, new);
    let (old, new) = (&old[lead..old.len() - trail], &new[lead..new.len() - trail]);
    let length = old.len() + new.len();
    if length.saturating_mul(length) <= MAX_WORK {
        return None;
    }

    let (in_old, in_new) = (Counts::of(old), Counts::of(new));
    let can_prepare = preparing_work(old, &in_new) + preparing_work(new, &in_old) <= MAX_WORK;
    let is_affordable = |depth: usize| can_prepare && length.saturating_mul(depth) <= MAX_WORK;
    if is_affordable(MAX_SEARCH_DEPTH) {
        return None;
    }

    // The search goes no deeper than any script is long, not counting lines that one side lacks.
    let (mut runs, depth) = rough_runs(old, new, &in_old, &in_new);
    if is_affordable(depth) {
        return None;
    }

    for range in runs.iter_mut().flat_map(|run| [&mut run.old, &mut run.new]) {
        *range = range.start + lead..range.end + lead;
    }
    Some(runs)
}

/// How many items both have at the start, and how many of the others at the end.
pub(super) fn common_ends<T: PartialEq>(old: &[T], new: &[T]) -> (usize, usize) {
    let lead = common_length(old.iter(), new.iter());
    (lead, common_length(old[lead..].iter().rev(), new[lead..].iter().rev()))
}

pub(super) fn common_length<T: PartialEq>(
    old: impl Iterator<Item = T>,
    new: impl Iterator<Item = T>,
) -> usize {
    old.zip(new).take_while(|(old, new)| old == new).count()
}

/// From each line that is frequent on the other side, imara-diff 0.2 reads back to the last one
/// that is rare there. That is quadratic in a text of few distinct lines.
fn preparing_work(lines: &[Token], in_other: &Counts) -> usize {
    // No higher than its own limit, so that the estimate is never too low.
    let frequent = (lines.len().isqrt() / 2).min(1024);

    let (mut work, mut last_rare) = (0, 0);
    for (place, &line) in lines.iter().enumerate() {
        match in_other.get(line) {
            0 => {}
            count if count < frequent => last_rare = place,
            _ => work += place - last_rare,
        }
        if work > MAX_WORK {
            break;
        }
    }
    work
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::compare::samples::{Random, letters, text};

    /// Checks that the runs are in order, apart, and turn `old` into `new`. Gives their lines.
    fn checked_size(old: &[u32], new: &[u32], runs: &[Run]) -> usize {
        let (mut made, mut next) = (Vec::<u32>::new(), 0);
        for (index, run) in runs.iter().enumerate() {
            assert!(index == 0 || next < run.old.start);
            assert!(!run.old.is_empty() || !run.new.is_empty());

            made.extend(&old[next..run.old.start]);
            assert_eq!(made.len(), run.new.start);
            made.extend(&new[run.new.clone()]);
            next = run.old.end;
        }
        made.extend(&old[next..]);

        assert!(made.iter().eq(new));
        runs.iter().map(|run| run.old.len() + run.new.len()).sum()
    }

    fn changed_lines(old: &[u32], new: &[u32]) -> usize {
        checked_size(old, new, &runs(&text(old), &text(new)))
    }

    fn tokens(lines: &[u32]) -> Vec<Token> {
        lines.iter().copied().map(Token).collect()
    }

    #[test]
    fn runs_of_small_texts() {
        let cases = [
            ("", "", ""),
            ("abc", "abc", ""),
            ("", "ab", "0..0 0..2"),
            ("ab", "", "0..2 0..0"),
            ("abc", "aXc", "1..2 1..2"),
            ("abcd", "bcXd", "0..1 0..0, 3..3 2..3"),
            ("ab", "ab$", "1..2 1..2"),
            ("aaab", "Xaab", "0..1 0..1"),
        ];
        for (old, new, expected) in cases {
            let found = runs(&letters(old), &letters(new));
            let shown: Vec<_> =
                found.iter().map(|run| format!("{:?} {:?}", run.old, run.new)).collect();
            assert_eq!(shown.join(", "), expected, "{old} to {new}");
        }
    }

    #[test]
    fn runs_turn_the_old_lines_into_the_new() {
        for seed in 0..400 {
            let mut random = Random(seed);
            let (length, values) = (random.below(400), [1, 2, 5, 50, 5000][random.below(5)]);
            let old = random.lines(length, values);
            let edits = random.below(200);
            let new = random.edited(&old, edits, values + 1);
            changed_lines(&old, &new);

            let (before, after) = (tokens(&old), tokens(&new));
            let (rough, _) = rough_runs(&before, &after, &Counts::of(&before), &Counts::of(&after));
            checked_size(&old, &new, &rough);
        }
    }

    #[test]
    fn only_costly_input_is_compared_roughly() {
        let mut random = Random(1);
        let distinct: Vec<u32> = (0..40_000).collect();
        let reversed: Vec<u32> = (0..40_000).rev().collect();
        let cases = [
            ("few edits", &distinct[..], random.edited(&distinct, 50, 40_000), false),
            ("nothing in common", &distinct, (40_000..80_000).collect(), false),
            ("short, reversed", &distinct[..9000], reversed[31_000..].to_vec(), false),
            ("long, reversed", &distinct, reversed, true),
            ("few values", &random.lines(20_000, 30), random.lines(20_000, 30), true),
        ];
        for (name, old, new, is_rough) in cases {
            assert_eq!(rough_if_costly(&tokens(old), &tokens(&new)).is_some(), is_rough, "{name}");
            changed_lines(old, &new);
        }
    }

    #[test]
    fn few_edits_in_a_long_repetitive_text_count_as_few() {
        let mut random = Random(2);
        let periodic = (0..30_000).map(|line| line % 7).collect();
        for old in [vec![0; 30_000], periodic, random.lines(30_000, 2), random.lines(30_000, 100)] {
            let mut new = random.edited(&old, 20, 101);
            assert!(changed_lines(&old, &new) <= 120);

            // This is more than a window can see across.
            new.drain(9000..9700);
            assert!(changed_lines(&old, &new) <= 820);

            // A line that has moved is a bad anchor.
            let (old, new) = ([&[999], &old[..]].concat(), [&old[..], &[999]].concat());
            assert_eq!(changed_lines(&old, &new), 2);
        }
    }
}
