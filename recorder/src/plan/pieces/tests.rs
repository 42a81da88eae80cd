use std::collections::{BTreeMap, BTreeSet};

use super::{PieceItem, PieceRules, Repository, piece_items};
use crate::base::error::Result;
use crate::model::{
    Bytes, ChangeId, IndexEntry, Key, Piece, PieceChange, Rival, Stash, Status, StepId, Tree, Value,
};

/// A commit called "pushed" has been, and one called "staged" holds what was.
struct Table(BTreeMap<Key, Value>);

impl Repository for Table {
    fn now(&self) -> &BTreeMap<Key, Value> {
        &self.0
    }

    fn pushed_to(&self, item: &PieceItem, _: &[&PieceChange]) -> Option<String> {
        (item.now.object() == Some("pushed")).then(String::new)
    }

    fn paths_between(&self, _: Option<&str>, to: &str) -> Option<BTreeSet<Bytes>> {
        Some(BTreeSet::from_iter((to == "staged").then(|| "f".into())))
    }

    fn has_new_files(&self, _: &Tree, _: &Value) -> bool {
        false
    }

    fn built_on(&self, now: &str, _: &[&str], rivals: &[Rival]) -> Result<Option<Key>> {
        let rival = rivals.iter().find(|rival| rival.is_in_use && rival.tip == now);
        Ok(rival.map(|rival| rival.key.clone()))
    }

    fn will_have_folder(&self, _: &Tree, _: &Value) -> bool {
        false
    }
}

fn branch(name: &str) -> Bytes {
    Bytes::from(&format!("refs/heads/{name}"))
}

/// Any name but these is a branch's. A value is "-" for nothing, and stashes have one letter each.
fn parse(name: &str, word: &str) -> (Key, Value) {
    let stash = |letter: char| Stash { id: letter.into(), message: Bytes::default() };
    let entry = IndexEntry { mode: 0, id: word.into(), flags: 0 };
    let (key, value) = match name {
        "HEAD" => (Key::Head(Tree::default()), Value::Symbolic(branch(word))),
        "stash" => (Key::Stash, Value::Stashes(word.chars().map(stash).collect())),
        "index" => (Key::Index(Tree::default()), Value::Entries(vec![("f".into(), vec![entry])])),
        "merge" => (Key::Operation(Tree::default()), Value::Object(word.into())),
        _ => (Key::Ref(branch(name)), Value::Object(word.into())),
    };
    (key, if word == "-" { Value::Absent } else { value })
}

/// Each change is a name and two values, and is taken back if it starts with "*". `main` is checked
/// out at first. Gives what is written, as a change of each piece would leave it, and what is held.
fn planned(history: &str) -> (Vec<(Key, Value)>, String) {
    let mut now = BTreeMap::from([parse("HEAD", "main"), parse("main", "0"), parse("topic", "t")]);
    let (mut selected, mut others) = (Vec::new(), Vec::new());
    for (text, number) in history.split(", ").zip(1..) {
        let words: Vec<&str> = text.trim_start_matches('*').split(' ').collect();
        let [(key, before), (_, after)] = [words[1], words[2]].map(|word| parse(words[0], word));
        now.insert(key.clone(), after.clone());
        let change = PieceChange {
            id: ChangeId(number),
            step: StepId(number),
            repository: "/p/.git".into(),
            piece: Piece::new(key, before, after),
            dropped: None,
            status: Status::Live,
            is_named: true,
            is_contested: false,
        };
        if text.starts_with('*') { &mut selected } else { &mut others }.push(change);
    }

    let items =
        piece_items(&Vec::from_iter(&selected), &others, &Table(now), PieceRules::default())
            .unwrap();
    let written = items
        .iter()
        .filter(|item| item.is_written())
        .map(|item| (item.key.clone(), item.want.clone()));
    let held = items.iter().filter_map(|item| Some(format!("{:?}", item.hindrance.as_ref()?)));
    (
        written.collect(),
        Vec::from_iter(held.map(|text| text.split('(').next().unwrap().to_owned())).join(" "),
    )
}

#[test]
fn each_piece_goes_back_or_is_held() {
    for (history, written, held) in [
        ("*main 0 1, *main 1 2", "main 0", ""),
        ("*main 0 1, main 1 2", "", "Changed"),
        ("*main 0 1, main 1 0", "", ""),
        ("*main 0 pushed, *index a b", "index a", "Pushed"),
        ("*index a b, index b c", "", "StagedSince"),
        ("*index a b, main 0 1", "index a", ""),
        ("*index a b, main 0 staged", "", "StagedSince"),
        ("*index a b, main 0 staged, *main staged 2", "main staged", "StagedSince"),
        // There and back, and then the user goes there.
        ("*main 0 1, *main 1 0, main 0 1", "", ""),
        ("*index a b, *index b a, index a b", "", ""),
        ("*new - 1, *new 1 -, new - 1", "", ""),
        ("*HEAD main topic, *HEAD topic main, HEAD main topic", "", ""),
        ("*new - 1, *HEAD main new, *HEAD new main, HEAD main new", "", "CheckedOut"),
        ("*HEAD main topic, *HEAD topic far, HEAD far topic", "", "OtherBranch"),
        ("*HEAD main topic, topic t u, *HEAD topic main", "", "OtherBranch"),
        ("*HEAD main topic, topic t u, topic u t, *HEAD topic main", "", ""),
        // Switching.
        ("*new - 0, *HEAD main new, *HEAD new topic, topic t u", "new -", "OtherBranch"),
        ("*HEAD main topic", "HEAD main", ""),
        ("*HEAD main topic, topic t u", "", "OtherBranch"),
        ("*HEAD main topic, main 0 1", "", "OtherBranch"),
        ("*new - 1, *HEAD main new", "new -, HEAD main", ""),
        ("*new - pushed, *HEAD main new", "HEAD main", "Pushed"),
        ("*new - 1, *HEAD main new, new 1 2", "", "Changed TiedTo"),
        ("*new - 0, HEAD main new", "", "CheckedOut"),
        ("*main 0 1, HEAD main topic, HEAD topic main", "main 0", ""),
        ("*main 0 1, *index a b, HEAD main topic", "main 0", "OtherBranch"),
        ("*main 0 1, spare - 1", "main 0", ""),
        ("*main 0 1, topic t 1", "", "BuiltOn"),
        ("*main 0 1, *index a b, new - 1, HEAD main new", "index a", "BuiltOn"),
        // A merge that was begun, or concluded.
        ("*main 0 1, merge - m", "", "InProgress"),
        ("*main 0 1, *index a b, *merge m -", "main 0, index a, merge m", ""),
        ("*main 0 pushed, *index a b, *merge m -", "", "Pushed TiedTo TiedTo"),
        // Stashes, oldest first.
        ("*stash abc ac, stash ac acd", "stash abcd", ""),
        ("*stash a ab, stash ab abc", "stash ac", ""),
        ("*stash ab b, stash b -", "stash a", ""),
    ] {
        let expected = written.split_terminator(", ").filter_map(|text| text.split_once(' '));
        let expected = expected.map(|(name, word)| parse(name, word)).collect();
        assert_eq!(planned(history), (expected, held.into()), "{history}");
    }
}
