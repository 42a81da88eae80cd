//! Plans in a world that is a table.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroU64;

use super::*;
use crate::model::{Content, File, Identity, StepId, Traits, edits};

/// A state is written "-" for nothing, "/" for a directory, "?" for a file without a copy, "!"
/// for one that is held, and otherwise as a file's lines, one letter each.
#[derive(Default)]
struct Table {
    now: BTreeMap<PathBuf, State>,
    texts: RefCell<HashMap<Hash, Vec<u8>>>,
}

impl Table {
    fn parse(&self, word: &str) -> State {
        let text: Vec<u8> = word.bytes().flat_map(|letter| [letter, b'\n']).collect();
        let size = text.len() as u64;
        let file = |content| {
            State::File(File { mode: 0o644, size, content, shared: 0, traits: Traits::UNKNOWN })
        };
        match word {
            "-" => State::Absent,
            "/" => State::Dir { mode: 0o755, traits: Traits::UNKNOWN },
            "?" => file(Content::Watched(1, Why::TooLarge)),
            "!" => file(Content::Watched(2, Why::Held)),
            _ => file(Content::Kept(self.keep(text).unwrap())),
        }
    }

    fn word(&self, state: &State) -> String {
        match state {
            State::Absent => "-".into(),
            State::Dir { .. } => "/".into(),
            _ if let Some(print) = state.print() => if print == 1 { "?" } else { "!" }.into(),
            _ => String::from_utf8(self.text(state).unwrap()).unwrap().replace('\n', ""),
        }
    }
}

impl World for Table {
    fn state(&self, path: &Path) -> Result<State> {
        Ok(self.now.get(path).cloned().unwrap_or_default())
    }

    fn is_directory(&self, path: &Path) -> Option<bool> {
        let state = self.now.get(path).filter(|state| state.exists());
        state.map(State::is_dir).or(path.as_os_str().is_empty().then_some(true))
    }

    fn entries(&self, directory: &Path) -> Vec<PathBuf> {
        let inside = self.now.iter().filter(|(path, _)| path.parent() == Some(directory));
        inside.filter(|(_, state)| state.exists()).map(|(path, _)| path.clone()).collect()
    }

    fn is_listed(&self, directory: &Path) -> Result<bool> {
        Ok(!directory.ends_with("unlisted"))
    }

    fn was_undone(&self, path: &Path) -> Result<bool> {
        Ok(path.ends_with("undone"))
    }

    fn former_directory(&self, _: &Path) -> Result<Option<State>> {
        Ok(None)
    }

    fn text(&self, state: &State) -> Option<Vec<u8>> {
        self.texts.borrow().get(&state.hash()?).cloned()
    }

    fn has_copy(&self, _: &Hash) -> Result<bool> {
        Ok(true)
    }

    fn is_held(&self, print: u64, _: u64) -> bool {
        print == 2
    }

    fn keep(&self, text: Vec<u8>) -> Result<Hash> {
        let hash = *blake3::hash(&text).as_bytes();
        self.texts.borrow_mut().insert(hash, text);
        Ok(hash)
    }

    fn renames(&self, changes: Vec<Change>) -> Vec<Move> {
        let at = |path: &Path| Vec::from_iter(changes.iter().filter(|it| it.path == path));
        let is_passing = |path: &Path| {
            !at(path)[0].before.exists() && at(path).last().is_some_and(|it| !it.after.exists())
        };
        let net = Vec::from_iter(changes.iter().filter(|change| !is_passing(&change.path)));
        let removals =
            net.iter().copied().filter(|old| old.before.file().is_some() && !old.after.exists());
        let pair = |old: &Change| {
            let new = net.iter().find(|new| !new.before.exists() && new.after == old.before)?;
            Some(Move { from: old.path.clone(), to: new.path.clone() })
        };
        removals.filter_map(pair).collect()
    }
}

/// Steps are parted by ";" and their changes by ",". A change is a path, two states, and perhaps an
/// identity or "contested". The steps that start with "*" are taken back.
fn planned(history: &str, mut rules: Rules) -> String {
    let (mut table, mut selected, mut later) = (Table::default(), Vec::new(), Vec::new());
    let mut ids = (1..).map(ChangeId);
    for (step, number) in history.split("; ").zip(1..) {
        for text in step.trim_start_matches('*').split(", ") {
            let words: Vec<&str> = text.split(' ').collect();
            let change = Change {
                id: ids.next().unwrap(),
                step: StepId(number),
                path: words[0].into(),
                before: table.parse(words[1]),
                after: table.parse(words[2]),
                identity: words
                    .get(3)
                    .and_then(|word| word.parse::<NonZeroU64>().ok())
                    .map(Identity),
                is_log: words[0].ends_with(".log"),
                ..Change::default()
            };
            if words.contains(&"contested") {
                rules.blocked.insert(change.id, Obstacle::Contested(change.id));
            }
            table.now.insert(change.path.clone(), change.after.clone());
            if step.starts_with('*') { &mut selected } else { &mut later }.push(change);
        }
    }

    let mut edits = edits(selected);
    rules.blocked.extend(follow_moves(&mut edits, &later, &table).obstacles);
    carry_later_edits(&mut edits, &table).unwrap();
    let line = |item: &Item| {
        let verdict = format!("{:?}", item.verdict);
        let verdict = verdict.split('(').take(2).collect::<Vec<_>>().join(" ").replace(')', "");
        let want = if item.is_written() { table.word(&item.want) } else { "stays".into() };
        format!("{} {want} {verdict}", item.path.display()).replace(" Fine", "")
    };
    Vec::from_iter(items(edits, &table, &rules).unwrap().items.iter().map(line)).join(", ")
}

#[track_caller]
fn check(rules: fn() -> Rules, cases: &[(&str, &str)]) {
    for (history, expected) in cases {
        assert_eq!(planned(history, rules()), *expected, "{history}");
    }
}

#[test]
fn later_edits_survive_or_conflict() {
    check(
        Rules::default,
        &[
            ("*f abc aXc", "f abc"),
            ("*f abc aXc; f aXc aXY", "f abY Merged"),
            ("*f abc aXc; f aXc aYc", "f stays Conflict ChangedSince"),
            ("*f abc aXc; f aXc abc", "f stays"),
            ("*f abc aXc; f aXc -", "f stays Conflict ChangedSince"),
            ("*f abcde Xbcde; f Xbcde XbYde; *f XbYde XbYdZ", "f abYde Merged"),
            ("*f - a; f a ab", "f stays Conflict ChangedSince"),
            ("*f ? -", "f stays Left NoCopyFromBefore"),
            ("*f - ?", "f stays Left NoCopyOfNow"),
            ("*f ? -, g - ?", "f ?, g -"),
            ("*f ! -", "f !"),
            ("*f - !", "f -"),
            ("*f ! -; f - a", "f stays Conflict ChangedSince"),
            ("*f a b contested", "f stays Conflict Contested"),
        ],
    );
}

#[test]
fn conflicts_can_be_forced_or_marked() {
    let force = || Rules { force: true, ..Rules::default() };
    check(force, &[("*f a b; f b c", "f a Forced"), ("*f a b contested", "f a Forced")]);

    let marked = planned("*f a b; f b c", Rules { writes_markers: true, ..Rules::default() });
    assert!(marked.starts_with("f <<<<<<< nowc=======a>>>>>>>") && marked.ends_with("Marked"));
}

#[test]
fn logs_never_block() {
    check(
        Rules::default,
        &[
            ("*a.log 1 12", "a.log 1"),
            ("*a.log 1 12, f a b; a.log 12 123", "a.log stays Spared, f a"),
            ("*a.log - 1; a.log 1 12", "a.log stays Spared"),
            ("*a.log ? 12", "a.log stays Spared"),
            ("*a.log 12 -; a.log - 3", "a.log stays Left LogInUse"),
        ],
    );
}

#[test]
fn directories_fit_together() {
    check(
        Rules::default,
        &[
            ("*d - /, d/f - a", "d -, d/f -"),
            ("*d - /, d/f - a; d/mine - b", "d stays Kept, d/f -"),
            ("*unlisted - /; unlisted/f - a", "unlisted stays Left Unlisted"),
            ("*d/f a -; d / -", "d /, d/f a"),
            ("*d/f a -; d / b", "d/f stays Conflict NoDirectory"),
            ("*d a /; d/mine - b", "d stays Conflict Occupied"),
        ],
    );
}

#[test]
fn renames_are_followed() {
    check(
        Rules::default,
        &[
            ("*f abc aXc; f aXc -, g - aXc", "g abc"),
            ("*f - a; f a -, g - a; g a -, h - a", "h -"),
            ("*f abc aXc; f aXc -, g - aXc; g aXc aXY", "g abY Merged"),
            // By identity: with other contents, in another step, or onto another file.
            ("*f abc aXc 7; f aXc -, g - aXY 7", "g abY Merged"),
            ("*f a b 7; g - b 7; f b -", "g a"),
            ("*f a b 7; f b -, g z b 7", "g a"),
            // Through a name that came and went between two turns.
            ("*f abc aXc 7; f aXc -, g - aXc 7, g aXc -, h - aXc 8", "h abc"),
            // Its old name is used again: for a stub, in a swap, by git, and by an editor's backup.
            ("*f abc aXc 7; f aXc s 8, g - aXc 7", "g abc"),
            ("*f abc aXc 7; f aXc z 8, g z aXc 7", "g abc"),
            ("*f abcd aXcd 7; f aXcd abcd 8, g - aXcd 7", "g abcd"),
            ("*f abcde aXcde 7; f aXcde aXcdY 8, g - aXcde 7", "f abcdY Merged"),
            // A new file that has replaced another, unless it is that one's backup.
            ("*f - a 7; f a -, g z a 7", "g stays Conflict Replacing"),
            ("*f - a 7; f a -, g z a 7; g a -, h - a 7", "h stays Conflict Replacing"),
            ("*f - a 7; g z -; f a -, g - a 7", "g stays Conflict Replacing"),
            ("*f - a 7; g a -; f a -, g - a 7", "f stays"),
            ("*f - a 7, g - z; f a -, g z a 7", "g -"),
            ("*f a -, g - a 7; g a -, f - a 7", "f stays, g stays"),
            (
                "*f a -, g - a 7; g a -, f - a 7; f a -, h - a 7",
                "f a, h stays Conflict RenamedAgain",
            ),
            ("*f - a 7; g a z; f a -, g z a 7", "f stays"),
            ("*f - a 7, g a b; f a -, g b a 7", "f stays, g stays"),
            // Another file with as little in it.
            ("*f - a 7; f a -, g - a 8", "f stays"),
            ("*f a -, undone - a; undone a -", "f stays, undone stays"),
            // A copy is no move, and nor is what has come back.
            ("*f a b; g - b", "f a"),
            ("*f - b; f b -; g - b", "f stays"),
            ("*f a b 7; f b -, g - b 7; f - b 8", "f a"),
            ("*f a b 7; f b -, g - b 7; f - z 8", "g a"),
            // Folders. The first has a name that no scan has seen.
            ("*m/f a - 7; d / -, e - / 7; e / -, g - / 7", "g/f a"),
            ("*d/f a -; d / -, d/g b -, e - /, e/g - b", "e/f a"),
            ("*d - / 7, d/f - a; d / -, d/f a -, e - / 7, e/f - a", "e -, e/f -"),
            // The move itself is taken back.
            ("*f abc -, g - abc; g abc abY", "f abY, g -"),
            ("*f a -, g - a; g a -, h - a", "f a, h stays Conflict RenamedAgain"),
        ],
    );
}
