//! An answer in one line, as tests spell it. `corpus/README.md` describes the notation.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::scratch::Scratch;
use crate::{Analysis, Effect, Scope};

/// These start the notation's own words, so a name in the project that starts with one gets `./`.
const SIGILS: [char; 3] = ['~', '$', '?'];

/// The words of a summary, without their quotes.
#[derive(Debug, PartialEq)]
pub(super) struct Summary(BTreeSet<String>);

impl Summary {
    pub fn of(analysis: &Analysis, scratch: &Scratch) -> Self {
        let trees = analysis.effects().iter().filter(|effect| effect.scope == Scope::Tree);
        let trees: HashSet<&Path> = trees.map(|effect| effect.path.as_path()).collect();
        let is_in_a_tree = |effect: &Effect| {
            let itself = usize::from(effect.scope == Scope::Tree);
            effect.path.ancestors().skip(itself).any(|above| trees.contains(above))
        };
        let paths =
            analysis.effects().iter().filter(|effect| !is_in_a_tree(effect)).map(|effect| {
                let name = name_of(&effect.path, scratch);
                match &effect.scope {
                    Scope::Entry if name.is_empty() => "/.".to_owned(),
                    Scope::Entry => name,
                    Scope::Tree => format!("{name}/"),
                    Scope::Children { pattern } => {
                        format!("{name}/<{}>", escape(pattern.as_bytes()))
                    }
                    Scope::Worktree => format!("{name}/<worktree>"),
                }
            });
        let reasons = analysis.unknown().iter().map(|unknown| format!("?{:?}", unknown.reason));
        Self(paths.chain(reasons.map(|reason| reason.to_lowercase())).collect())
    }

    pub fn parse(text: &str) -> Result<Self, String> {
        let mut words = BTreeSet::new();
        let mut chars = text.chars().peekable();
        while let Some(&first) = chars.peek() {
            let mut word = String::new();
            while let Some(c) = chars.next().filter(|c| !c.is_ascii_whitespace()) {
                match c {
                    '\'' | '"' => loop {
                        match chars.next().ok_or_else(|| format!("unclosed quote in: {text}"))? {
                            inner if inner == c => break,
                            inner => word.push(inner),
                        }
                    },
                    '\\' => word.push(chars.next_if_eq(&'\'').unwrap_or(c)),
                    _ => word.push(c),
                }
            }
            if word.starts_with(SIGILS) && !SIGILS.contains(&first) {
                word.insert_str(0, "./");
            }
            if !word.is_empty() {
                words.insert(escape(word.as_bytes()));
            }
        }
        Ok(Self(words))
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut words: Vec<&String> = self.0.iter().collect();
        words.sort_by_key(|word| word.starts_with('?'));
        let words: Vec<String> = words.into_iter().map(|word| quote(word)).collect();
        f.write_str(&words.join(" "))
    }
}

/// A path as the notation spells it, with no slash at the end.
pub(super) fn name_of(path: &Path, scratch: &Scratch) -> String {
    let places = [
        (".", &scratch.cwd),
        ("~", &scratch.home),
        ("$TMPDIR", &scratch.tmp),
        ("$ROOT", &scratch.root),
    ];
    let (place, rest) = (places.into_iter())
        .find_map(|(place, dir)| Some((place, path.strip_prefix(dir).ok()?)))
        .unwrap_or_else(|| ("", path.strip_prefix("/").expect("answers hold absolute paths")));
    match escape(rest.as_os_str().as_bytes()) {
        rest if rest.is_empty() => place.to_owned(),
        rest if place == "." && !rest.starts_with(SIGILS) => rest,
        rest => format!("{place}/{rest}"),
    }
}

/// Spells out control characters and bytes that are not UTF-8, so that a summary is one line.
fn escape(bytes: &[u8]) -> String {
    let mut text = String::new();
    for chunk in bytes.utf8_chunks() {
        for c in chunk.valid().chars() {
            if c.is_control() { text.extend(c.escape_default()) } else { text.push(c) }
        }
        text += &chunk.invalid().escape_ascii().to_string();
    }
    text
}

fn quote(word: &str) -> String {
    if !word.contains([' ', '\'', '"']) {
        return word.to_owned();
    }
    let place = if word.starts_with(SIGILS) { word.find('/').map_or(0, |at| at + 1) } else { 0 };
    let (place, name) = word.split_at(place);
    format!("{place}'{}'", name.replace('\'', r"'\''"))
}

#[test]
fn spellings_of_one_summary() {
    let parse = |text| Summary::parse(text).unwrap();
    assert_eq!(parse(" b  a 'my dir'/ 'x\ny'"), parse(r"a 'my dir/' b a x\ny"));
    assert_eq!(parse("'~/x' '?value'"), parse("./~/x ./?value"));
    assert_ne!(parse("'~/x'"), parse("~/x"));
    let printed = r"'it'\''s' ~/'a b' ?code";
    assert_eq!(parse(printed).to_string(), printed);
    assert!(Summary::parse("'open").is_err());
}
