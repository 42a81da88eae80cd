//! A comparison in near-linear time. Its script is always right, but may not be the shortest.

use std::cmp::Reverse;

use imara_diff::Token;

use super::runs::{Run, common_length};

/// The edits that one window may hold. The work for each line grows with this.
const WINDOW_EDITS: usize = 64;
/// So many lines in a row are seldom found twice, even where there are only two distinct ones.
const PASSAGE_LINES: usize = 32;

/// A line's place in the old text, and that of an equal one in the new.
type Pair = (usize, usize);

/// How often each line is in a text.
pub(super) struct Counts(Vec<u32>);

impl Counts {
    pub fn of(lines: &[Token]) -> Self {
        let size = lines.iter().map(|line| line.0 as usize + 1).max().unwrap_or(0);
        let mut counts = vec![0; size];
        for line in lines {
            counts[line.0 as usize] += 1;
        }
        Self(counts)
    }

    pub fn get(&self, line: Token) -> usize {
        self.0.get(line.0 as usize).map_or(0, |&count| count as usize)
    }
}

/// The runs, and how many of their lines are also somewhere on the other side.
pub(super) fn rough_runs(
    old: &[Token],
    new: &[Token],
    in_old: &Counts,
    in_new: &Counts,
) -> (Vec<Run>, usize) {
    // A line that the other side lacks cannot stay, and would only use up a window's edits.
    let shared = |lines: &[Token], in_other: &Counts| -> (Vec<usize>, Vec<Token>) {
        lines.iter().copied().enumerate().filter(|&(_, line)| in_other.get(line) > 0).unzip()
    };
    let (old_places, old_shared) = shared(old, in_new);
    let (new_places, new_shared) = shared(new, in_old);

    let pairs = kept_pairs(&old_shared, &new_shared);
    let unpaired = old_shared.len() + new_shared.len() - 2 * pairs.len();

    let (mut runs, mut next) = (Vec::new(), (0, 0));
    let places = pairs.into_iter().map(|(old, new)| (old_places[old], new_places[new]));
    for place in places.chain([(old.len(), new.len())]) {
        if place != next {
            runs.push(Run { old: next.0..place.0, new: next.1..place.1 });
        }
        next = (place.0 + 1, place.1 + 1);
    }
    (runs, unpaired)
}

/// The lines that stay. Windows lose their way at a long insertion, and anchors mislead where
/// they have moved, so the best of three tries counts.
fn kept_pairs(old: &[Token], new: &[Token]) -> Vec<Pair> {
    let mut best = pairs_around(old, new, &[]);

    for width in [1, PASSAGE_LINES] {
        let anchors = anchors(old, new, width);
        if anchors.is_empty() {
            continue;
        }
        let pairs = pairs_around(old, new, &anchors);
        if pairs.len() > best.len() {
            best = pairs;
        }
    }
    best
}

/// Where passages of `width` lines start that each side has once, as far as they are in order.
fn anchors(old: &[Token], new: &[Token], width: usize) -> Vec<Pair> {
    let mut passages = Vec::with_capacity(old.len() + new.len());
    for (lines, offset) in [(old, 0), (new, old.len())] {
        passages.extend(lines.windows(width).map(fingerprint).zip(offset..));
    }
    passages.sort_unstable();

    let unique = passages.chunk_by(|a, b| a.0 == b.0).filter_map(|equal| {
        let &[(_, first), (_, second)] = equal else { return None };
        let second = second.checked_sub(old.len())?;
        // Fingerprints can collide.
        (*old.get(first)? == new[second]).then_some((first, second))
    });
    let mut unique: Vec<Pair> = unique.collect();
    unique.sort_unstable();

    longest_rising(&unique)
}

/// FNV-1a, by lines.
fn fingerprint(lines: &[Token]) -> u64 {
    let mix = |hash: u64, line: &Token| (hash ^ u64::from(line.0)).wrapping_mul(0x100_0000_01b3);
    lines.iter().fold(0xcbf2_9ce4_8422_2325, mix)
}

/// The most of these pairs, which rise by their old places, that also rise by their new ones.
fn longest_rising(pairs: &[Pair]) -> Vec<Pair> {
    // For each length, the lowest pair in which a chain that long ends.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(pairs.len());
    for (index, pair) in pairs.iter().enumerate() {
        let length = ends.partition_point(|&end| pairs[end].1 < pair.1);
        previous.push(ends[..length].last().copied());
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }

    let backwards = std::iter::successors(ends.last().copied(), |&index| previous[index]);
    let mut chain: Vec<Pair> = backwards.map(|index| pairs[index]).collect();
    chain.reverse();
    chain
}

/// The anchors, and what windows find between them.
fn pairs_around(old: &[Token], new: &[Token], anchors: &[Pair]) -> Vec<Pair> {
    let (mut pairs, mut next) = (Vec::new(), (0, 0));
    for &stop in anchors.iter().chain([&(old.len(), new.len())]) {
        while next.0 < stop.0 && next.1 < stop.1 {
            next = cross_window(&old[..stop.0], &new[..stop.1], next, &mut pairs);
        }
        pairs.push(stop);
        next = (stop.0 + 1, stop.1 + 1);
    }

    // The last stop is the end of both texts.
    pairs.pop();
    pairs
}

/// The furthest point that some number of removals and additions leads to.
#[derive(Clone, Copy)]
struct Step {
    end: Pair,
    /// The equal lines between the last edit and `end`.
    equal: usize,
    /// The place of the step before it.
    previous: Option<usize>,
}

/// Myers's search from `start`, cut off after [`WINDOW_EDITS`] or at the end of either side.
/// Adds the pairs on the way to the point with the most of them, and gives that point.
fn cross_window(old: &[Token], new: &[Token], start: Pair, pairs: &mut Vec<Pair>) -> Pair {
    let step_from = |(x, y): Pair, previous| {
        let equal = common_length(old[x..].iter(), new[y..].iter());
        Step { end: (x + equal, y + equal), equal, previous }
    };
    let is_at_end = |step: &Step| step.end.0 >= old.len() || step.end.1 >= new.len();

    // Row by row: the row for so many edits has a step for each number of removals among them.
    let (mut steps, mut row) = (vec![step_from(start, None)], 0..1);
    while row.len() <= WINDOW_EDITS && !steps[row.clone()].iter().any(is_at_end) {
        for above in row.start..=row.end {
            let adds = above == row.start
                || above < row.end && steps[above].end.0 > steps[above - 1].end.0;
            let previous = if adds { above } else { above - 1 };
            let (x, y) = steps[previous].end;
            steps.push(step_from(if adds { (x, y + 1) } else { (x + 1, y) }, Some(previous)));
        }
        row = row.end..steps.len();
    }

    // Of equals, the one that leaves both sides most alike in length needs the fewest edits later.
    let furthest = row.max_by_key(|&place| {
        let (x, y) = steps[place].end;
        (x + y, Reverse((old.len() - x).abs_diff(new.len() - y)))
    });

    let first = pairs.len();
    for place in std::iter::successors(furthest, |&place| steps[place].previous) {
        let Step { end: (x, y), equal, .. } = steps[place];
        pairs.extend((1..=equal).map(|back| (x - back, y - back)));
    }
    pairs[first..].reverse();

    furthest.map_or((old.len(), new.len()), |place| steps[place].end)
}
