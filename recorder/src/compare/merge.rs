//! Joins what two sides did to one text. Edits conflict only where they touch the same lines.
//!
//! Among repeated lines, a comparison cannot tell which of them came or went. Such an edit counts
//! as touching every line at which it may have been made.

use std::ops::Range;

use super::runs::{Run, common_ends, common_length, runs};

/// The most lines that are read to see how far one side's edits can slide. Those that are left
/// after that may be anywhere.
const MAX_SLIDING: usize = 1 << 24;

type Lines<'t> = [&'t [u8]];

pub(crate) struct Merged {
    /// With git's markers around each conflict.
    pub text: Vec<u8>,
    pub has_conflicts: bool,
}

/// One run of one side.
struct Edit<'t> {
    /// 0 for ours, 1 for theirs.
    side: usize,
    removed: Range<usize>,
    added: &'t Lines<'t>,
    /// The lines of the base among which it may have been made.
    reach: Range<usize>,
}

/// Edits that have to be decided together.
struct Group<'t> {
    reach: Range<usize>,
    edits: Vec<Edit<'t>>,
}

/// `labels` name ours and theirs in the markers.
pub(crate) fn merge(base: &[u8], ours: &[u8], theirs: &[u8], labels: [&str; 2]) -> Merged {
    combine(base, ours, theirs, Some(labels))
}

/// Where the two conflict, theirs has the word.
pub(crate) fn merge_by_force(base: &[u8], ours: &[u8], theirs: &[u8]) -> Vec<u8> {
    combine(base, ours, theirs, None).text
}

fn combine(base: &[u8], ours: &[u8], theirs: &[u8], labels: Option<[&str; 2]>) -> Merged {
    let base_lines = lines_of(base);
    let sides = [ours, theirs].map(lines_of);
    let mut edits = edits_of(0, &base_lines, &sides[0], &runs(base, ours));
    edits.extend(edits_of(1, &base_lines, &sides[1], &runs(base, theirs)));

    let mut first_lines = sides.iter().chain([&base_lines]).filter_map(|lines| lines.first());
    let ended = first_lines.find(|line| line.ends_with(b"\n"));
    let newline = if ended.is_some_and(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };

    let (mut merged, mut next) = (Merged { text: Vec::new(), has_conflicts: false }, 0);
    for group in groups(edits) {
        merged.push(&base_lines[next..group.reach.start]);
        match [0, 1].map(|side| group.version_of(side, &base_lines)) {
            [Some(ours), Some(theirs)] if ours != theirs => match labels {
                Some(labels) => merged.push_conflict([&ours, &theirs], labels, newline),
                None => merged.push(&theirs),
            },
            [ours, theirs] => merged.push(&ours.or(theirs).unwrap_or_default()),
        }
        next = group.reach.end;
    }
    merged.push(&base_lines[next..]);
    merged
}

fn lines_of(text: &[u8]) -> Vec<&[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').collect()
}

fn edits_of<'t>(side: usize, base: &Lines, lines: &'t Lines, runs: &[Run]) -> Vec<Edit<'t>> {
    let (mut edits, mut slid) = (Vec::new(), 0);
    for run in runs {
        let reach = if slid > MAX_SLIDING {
            0..base.len()
        } else if run.new.len() > run.old.len() {
            let reach = slide(lines, &run.new, run.new.len() - run.old.len());
            slid += reach.len();
            in_base(reach, runs)
        } else {
            let reach = slide(base, &run.old, run.old.len() - run.new.len());
            slid += reach.len();
            reach
        };
        edits.push(Edit { side, removed: run.old.clone(), added: &lines[run.new.clone()], reach });
    }
    edits
}

/// Widens the longer side of a run by the lines that could as well be its `surplus` ones. Lines
/// that are replaced one for one stay where they are.
fn slide(lines: &Lines, run: &Range<usize>, surplus: usize) -> Range<usize> {
    if surplus == 0 {
        return run.clone();
    }

    let above = |end: usize| lines[..end].iter().rev();
    let up = common_length(above(run.start), above(run.start + surplus));
    let down = common_length(lines[run.end..].iter(), lines[run.end - surplus..].iter());
    run.start - up..run.end + down
}

/// The lines of the base that stand for `lines` of a side, which hold at least one of its runs.
fn in_base(lines: Range<usize>, runs: &[Run]) -> Range<usize> {
    let first = &runs[runs.partition_point(|run| run.new.end < lines.start)];
    let last = &runs[runs.partition_point(|run| run.new.start <= lines.end) - 1];

    let start = first.old.start - first.new.start.saturating_sub(lines.start);
    start..last.old.end + lines.end.saturating_sub(last.new.end)
}

/// In the order of the base.
fn groups(mut edits: Vec<Edit>) -> Vec<Group> {
    edits.sort_by_key(|edit| (edit.reach.start, edit.reach.end));

    let mut groups: Vec<Group> = Vec::new();
    for edit in edits {
        match groups.last_mut().filter(|group| group.is_touched_by(&edit)) {
            Some(group) => {
                group.reach.end = group.reach.end.max(edit.reach.end);
                group.edits.push(edit);
            }
            None => groups.push(Group { reach: edit.reach.clone(), edits: vec![edit] }),
        }
    }
    groups
}

impl<'t> Group<'t> {
    fn is_touched_by(&self, next: &Edit) -> bool {
        let mut neighbours = self.edits.iter().filter(|edit| edit.reach.end == next.reach.start);
        next.reach.start < self.reach.end || neighbours.rfind(|edit| edit.clashes(next)).is_some()
    }

    /// What a side has made of the group's lines. `None` if it has left them alone.
    fn version_of(&self, side: usize, base: &Lines<'t>) -> Option<Vec<&'t [u8]>> {
        let mut own: Vec<_> = self.edits.iter().filter(|edit| edit.side == side).collect();
        if own.is_empty() {
            return None;
        }
        own.sort_by_key(|edit| edit.removed.start);

        let (mut lines, mut next) = (Vec::new(), self.reach.start);
        for edit in own {
            lines.extend(&base[next..edit.removed.start]);
            lines.extend(edit.added);
            next = edit.removed.end;
        }
        lines.extend(&base[next..self.reach.end]);
        Some(lines)
    }
}

impl Edit<'_> {
    fn grows(&self) -> bool {
        self.added.len() > self.removed.len()
    }

    /// Whether it may have put lines in at this end of its reach, and taken none away there.
    fn may_insert_at(&self, place: usize) -> bool {
        let is_at_removal = place == self.removed.start || place == self.removed.end;
        self.grows() && (self.removed.is_empty() || !is_at_removal)
    }

    /// Whether it is unsafe to put `next` after it, although that starts only where this ends.
    fn clashes(&self, next: &Self) -> bool {
        let (Some(last), Some(first)) = (self.added.last(), next.added.first()) else {
            return false;
        };

        let has_no_order = [self, next].iter().all(|edit| edit.may_insert_at(self.reach.end));
        let would_glue = !last.ends_with(b"\n");
        // Both may have added the same lines, and one has also changed the line beside them.
        let repeats =
            last == first || self.added.ends_with(next.added) || next.added.starts_with(self.added);

        has_no_order || would_glue || repeats && (self.grows() || next.grows())
    }
}

impl Merged {
    fn push(&mut self, lines: &Lines) {
        self.text.extend(lines.iter().copied().flatten());
    }

    fn push_conflict(&mut self, [ours, theirs]: [&Lines; 2], labels: [&str; 2], newline: &str) {
        let (lead, trail) = common_ends(ours, theirs);
        self.has_conflicts = true;

        self.push(&ours[..lead]);
        self.push_marker(&format!("<<<<<<< {}", labels[0]), newline);
        self.push(&ours[lead..ours.len() - trail]);
        self.push_marker("=======", newline);
        self.push(&theirs[lead..theirs.len() - trail]);
        self.push_marker(&format!(">>>>>>> {}", labels[1]), newline);
        self.push(&ours[ours.len() - trail..]);
    }

    fn push_marker(&mut self, marker: &str, newline: &str) {
        if self.text.last().is_some_and(|&byte| byte != b'\n') {
            self.text.extend(newline.bytes());
        }
        self.text.extend(marker.bytes().chain(newline.bytes()));
    }
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;
    use crate::compare::samples::{Random, letters, text};

    /// `None` for a conflict. Which side is ours must not matter.
    fn clean_merge(base: &[u8], ours: &[u8], theirs: &[u8]) -> Option<Vec<u8>> {
        let [one, other] = [(ours, theirs), (theirs, ours)].map(|(ours, theirs)| {
            let merged = merge(base, ours, theirs, ["", ""]);
            (!merged.has_conflicts).then_some(merged.text)
        });
        assert_eq!(one, other);
        one
    }

    #[test]
    fn edits_conflict_only_where_they_touch_the_same_lines() {
        let cases = [
            // Apart, or side by side.
            ("", "", "", Some("")),
            ("abc", "Xbc", "abY", Some("XbY")),
            ("abcd", "aXcd", "abYd", Some("aXYd")),
            ("abcd", "aXcd", "abXd", Some("aXXd")),
            ("abcd", "aVWcd", "abXYd", Some("aVWXYd")),
            ("abcd", "acd", "abd", Some("ad")),
            ("abc", "aXbc", "aYc", Some("aXYc")),
            ("abc", "abXc", "ac", Some("aXc")),
            // The same on both sides.
            ("abcd", "aXcd", "aXcY", Some("aXcY")),
            ("ab", "aXb", "aXb", Some("aXb")),
            ("baaac", "Xaac", "baac", None),
            ("bcaaade", "Xcaade", "bcaadY", Some("XcaadY")),
            // The same lines, or the same place.
            ("abc", "aXc", "aYc", None),
            ("abc", "aXc", "ac", None),
            ("abcd", "aXd", "abYcd", None),
            ("ab", "aXb", "aYb", None),
            ("", "X", "Y", None),
            ("abc", "aXbc", "aXYc", None),
            // The last line has no end.
            ("ab", "aX$", "abY", None),
            ("ab", "ab$", "abY", None),
            ("ab$", "Xb$", "abY", Some("XbY")),
            // Repeated lines.
            ("aaaaa", "aXaaa", "aaaYa", Some("aXaYa")),
            ("ab", "aab", "aX", Some("aaX")),
            ("ab", "aab", "Xb", None),
            ("aaa", "aa", "aXaa", None),
            ("abab", "ababab", "aXab", None),
            ("aaaa", "aX", "aYaaa", None),
            ("aaaaaaaaa", "aXaaaXaXa", "aaaYaaaaa", None),
        ];
        for (base, ours, theirs, expected) in cases {
            let merged = clean_merge(&letters(base), &letters(ours), &letters(theirs));
            assert_eq!(merged, expected.map(letters), "{base}, {ours}, {theirs}");
        }
    }

    #[test]
    fn markers_hold_only_what_conflicts() {
        let cases = [
            (
                ["a\nb\nc\nd\n", "A\nb\nsame\nX\nd\n", "a\nb\nsame\nY\nd\n"],
                "A\nb\nsame\n<<<<<<< now\nX\n=======\nY\n>>>>>>> then\nd\n",
            ),
            (["a\n", "", "Y"], "<<<<<<< now\n=======\nY\n>>>>>>> then\n"),
            (
                ["a\r\nb", "a\r\nX", "a\r\nY"],
                "a\r\n<<<<<<< now\r\nX\r\n=======\r\nY\r\n>>>>>>> then\r\n",
            ),
        ];
        for (texts, expected) in cases {
            let [base, ours, theirs] = texts.map(str::as_bytes);
            let merged = merge(base, ours, theirs, ["now", "then"]);
            assert!(merged.has_conflicts);
            assert_eq!(String::from_utf8(merged.text).unwrap(), expected);
        }
    }

    #[test]
    fn edits_to_different_lines_all_arrive() {
        for seed in 0..500 {
            let mut random = Random(seed);
            let [mut base, mut ours, mut theirs, mut both] = [const { Vec::new() }; 4];
            for line in 0..20 {
                let edited: Vec<u32> =
                    (1..=random.below(3) as u32).map(|n| n * 100 + line).collect();
                let editor = random.below(4);
                let version = |is_edited| if is_edited { edited.clone() } else { vec![line] };

                base.push(line);
                ours.extend(version(editor == 0));
                theirs.extend(version(editor == 1));
                both.extend(version(editor <= 1));
            }
            let merged = clean_merge(&text(&base), &text(&ours), &text(&theirs));
            assert_eq!(merged, Some(text(&both)), "seed {seed}");
        }
    }

    #[test]
    fn a_side_that_adds_nothing_new_changes_nothing_and_no_lines_are_glued() {
        for seed in 0..2000 {
            let mut random = Random(seed);
            let length = random.below(10);
            let base = random.lines(length, 3);
            let texts = [random.edited(&base, 2, 4), random.edited(&base, 2, 4), base];
            let [ours, theirs, base] = texts.map(|lines| {
                let mut text = text(&lines);
                text.truncate(text.len().saturating_sub(random.below(2)));
                text
            });

            assert_eq!(clean_merge(&base, &ours, &base).as_ref(), Some(&ours), "seed {seed}");
            assert_eq!(clean_merge(&base, &ours, &ours).as_ref(), Some(&ours), "seed {seed}");

            let merged = clean_merge(&base, &ours, &theirs).unwrap_or_default();
            assert!(merged.split(|&byte| byte == b'\n').all(|line| line.len() < 2), "seed {seed}");
        }
    }

    #[test]
    fn what_git_merges_comes_out_the_same() {
        let directory = tempfile::tempdir().unwrap();
        let mut git = Command::new("git");
        git.args(["merge-file", "-p", "ours", "base", "theirs"]).current_dir(&directory);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null");

        for seed in 0..200 {
            let mut random = Random(seed);
            let values = [8, 1 << 30][seed as usize % 2];
            let base = random.lines(30, values);
            let texts = [random.edited(&base, 2, values), random.edited(&base, 2, values), base];
            let [ours, theirs, base] = texts.map(|lines| text(&lines));
            for (name, text) in [("ours", &ours), ("base", &base), ("theirs", &theirs)] {
                fs::write(directory.path().join(name), text).unwrap();
            }

            // Among repeated lines git guesses, where this reports a conflict.
            let (answer, merged) = (git.output().unwrap(), clean_merge(&base, &ours, &theirs));
            if answer.status.success() && (merged.is_some() || values > 8) {
                assert_eq!(merged, Some(answer.stdout), "seed {seed}");
            }
        }
    }
}
