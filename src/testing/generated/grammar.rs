//! Reads the rules that scripts are made from. `docs/testing.md` describes their notation.

use std::collections::BTreeMap;
use std::fs;

use super::options;

/// Read when the test runs, so that a change to a rule needs no build.
pub(super) const RULES_DIR: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/src/testing/generated/rules");

/// Each rule's alternatives as they are written.
pub(super) type Written = BTreeMap<String, Vec<String>>;

pub(super) struct Grammar(BTreeMap<String, Vec<Alternative>>);

pub(super) struct Alternative {
    pub weight: usize,
    pub pieces: Vec<Piece>,
}

pub(super) enum Piece {
    Text(String),
    /// A number that is the same throughout one use of an alternative, and differs between uses.
    Serial,
    Rule {
        name: String,
        wrapping: Wrapping,
    },
}

/// How text is made fit for the place where it stands.
#[derive(Clone, Copy)]
pub(super) enum Wrapping {
    None,
    SingleQuotes,
    DoubleQuotes,
    Backticks,
    Indent,
}

impl Wrapping {
    pub fn apply(self, text: &str) -> String {
        let escaped = |special: &[char]| {
            special.iter().fold(text.to_owned(), |text, &it| text.replace(it, &format!("\\{it}")))
        };
        match self {
            Self::None => text.to_owned(),
            Self::SingleQuotes => format!("'{}'", text.replace('\'', r"'\''")),
            Self::DoubleQuotes => format!("\"{}\"", escaped(&['\\', '"', '$', '`'])),
            Self::Backticks => format!("`{}`", escaped(&['\\', '`'])),
            Self::Indent => format!("\n{text}").replace('\n', "\n  "),
        }
    }
}

impl Grammar {
    pub fn load() -> Self {
        let mut written = Written::new();
        for file in fs::read_dir(RULES_DIR).expect("the rules' directory").flatten() {
            read_rules(&fs::read_to_string(file.path()).expect("a file of rules"), &mut written);
        }
        options::add_rules(&mut written);
        Self::new(&written)
    }

    fn new(written: &Written) -> Self {
        let parse_all = |all: &[String]| all.iter().map(|it| Alternative::parse(it)).collect();
        Self(written.iter().map(|(name, all)| (name.clone(), parse_all(all))).collect())
    }

    pub fn parse(text: &str) -> Self {
        let mut written = Written::new();
        read_rules(text, &mut written);
        Self::new(&written)
    }

    pub fn alternatives(&self, rule: &str) -> &[Alternative] {
        self.0.get(rule).unwrap_or_else(|| panic!("there is no rule {rule:?}"))
    }
}

fn read_rules(text: &str, written: &mut Written) {
    let mut names = "";
    for mut line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let is_heading = !line.starts_with(' ');
        if is_heading {
            (names, line) = line.split_once(" =").unwrap_or_else(|| panic!("no = in {line:?}"));
        }
        for name in names.split(", ") {
            assert!(!is_heading || !written.contains_key(name), "{name:?} is defined twice");
            let alternatives = line.split('¦').map(str::trim).filter(|it| !it.is_empty());
            written.entry(name.to_owned()).or_default().extend(alternatives.map(str::to_owned));
        }
    }
}

impl Alternative {
    fn parse(written: &str) -> Self {
        let (weight, written) = written.split_once("× ").unwrap_or(("1", written));
        let text =
            |text: &str| Piece::Text(text.replace('⏎', "\n").replace('⇥', "\t").replace('∅', ""));
        let mut stretches = written.split('‹');
        let mut pieces = Vec::from_iter(stretches.next().map(text));
        for stretch in stretches {
            let (inside, after) = stretch.split_once('›').expect("a › for each ‹");
            pieces.extend([Piece::parse(inside), text(after)]);
        }
        Self { weight: weight.parse().expect("a number before ×"), pieces }
    }

    pub fn rules(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| match piece {
            Piece::Rule { name, .. } => Some(name.as_str()),
            _ => None,
        })
    }
}

impl Piece {
    fn parse(inside: &str) -> Self {
        let (name, wrapping) = match inside.split_once('|') {
            None if inside == "#" => return Self::Serial,
            None => (inside, Wrapping::None),
            Some((name, "'")) => (name, Wrapping::SingleQuotes),
            Some((name, "\"")) => (name, Wrapping::DoubleQuotes),
            Some((name, "`")) => (name, Wrapping::Backticks),
            Some((name, "indent")) => (name, Wrapping::Indent),
            Some((_, other)) => panic!("there is no wrapping {other:?}"),
        };
        Self::Rule { name: name.to_owned(), wrapping }
    }
}

#[test]
fn every_rule_is_defined_and_its_first_alternatives_end() {
    fn ends(grammar: &Grammar, rule: &str, depth: usize) -> bool {
        depth < 20 && grammar.alternatives(rule)[0].rules().all(|it| ends(grammar, it, depth + 1))
    }
    let grammar = Grammar::load();
    for rule in grammar.0.values().flatten().flat_map(Alternative::rules) {
        assert!(ends(&grammar, rule, 0), "the first alternatives of {rule:?} go round");
    }
}
