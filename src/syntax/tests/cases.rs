//! The cases in grammar-tests/.

use std::fs;

use super::{bash, print};
use crate::syntax::{chains, lexer, lower, parse};
use crate::testing::case_file;

const DIRECTORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/grammar-tests");

const VISIBLE: [(char, &str); 7] = [
    ('⏎', "\n"),
    ('⇥', "\t"),
    ('␍', "\r"),
    ('␌', "\x0c"),
    ('␣', " "),
    ('␀', "\0"),
    ('␂', "\u{feff}"),
];

struct Case {
    line: String,
    source: Vec<u8>,
    refused_on_purpose: bool,
}

impl Case {
    fn new(line: &str) -> Case {
        let marked = line.strip_prefix("≠ ");
        let visible = marked.unwrap_or(line).to_owned();
        let source = VISIBLE.iter().fold(visible, |text, &(sign, real)| text.replace(sign, real));
        Case { line: line.to_owned(), source: source.into(), refused_on_purpose: marked.is_some() }
    }
}

/// Each file's name and cases.
fn files() -> Vec<(String, Vec<Case>)> {
    let mut files = Vec::new();
    for entry in fs::read_dir(DIRECTORY).unwrap() {
        let entry = entry.unwrap();
        if let Some(name) = entry.file_name().to_str().unwrap().strip_suffix(".cases") {
            let text = fs::read_to_string(entry.path()).unwrap();
            let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
            files.push((name.to_owned(), lines.map(Case::new).collect()));
        }
    }
    assert!(!files.is_empty());
    files
}

fn all_cases() -> impl Iterator<Item = Case> {
    files().into_iter().flat_map(|(_, cases)| cases)
}

#[test]
fn trees_match_their_snapshots() {
    for (name, cases) in files() {
        let trees = cases.iter().map(|case| {
            let tree = print::script(&parse(&case.source), &case.source);
            format!("{}\n    {}\n", case.line, tree.replace('\n', "\n    "))
        });
        insta::with_settings!(
            { snapshot_path => DIRECTORY, prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, trees.collect::<Vec<_>>().join("\n")) }
        );
    }
}

/// An error in `[[ … ]]` leaves the exit status at 0, so complaints count too.
fn bash_accepts(source: &[u8]) -> bool {
    let output = bash(&["-O", "extglob", "-n"], source);
    let complaints = String::from_utf8_lossy(&output.stderr);
    output.status.success() && complaints.lines().all(|line| line.contains("warning:"))
}

#[test]
fn bash_accepts_the_same_cases() {
    let disagrees = |case: &Case| {
        let accepted = parse(&case.source).error.is_none();
        if case.refused_on_purpose {
            accepted || !(case.source.contains(&0) || bash_accepts(&case.source))
        } else {
            accepted != bash_accepts(&case.source)
        }
    };
    let disagreements: Vec<_> = all_cases().filter(disagrees).map(|case| case.line).collect();
    assert!(disagreements.is_empty(), "{disagreements:#?}");
}

/// Printing checks that every span lies in the text.
#[test]
fn a_case_cut_short_anywhere_is_accepted_or_refused_by_the_lexer() {
    for case in all_cases() {
        for length in 0..case.source.len() {
            let source = &case.source[..length];
            let tree = print::script(&parse(source), source);
            assert!(!tree.contains("the grammar cannot tell"), "{}: {tree}", case.line);
        }
    }
}

#[test]
fn chains_are_grouped_as_the_grammar_groups_them() {
    let corpus = case_file::corpus_files().into_iter().flat_map(|file| {
        let entries = case_file::parse(&fs::read_to_string(file).unwrap()).unwrap();
        entries.into_iter().map(|entry| entry.command.into_bytes())
    });
    let mut compared = 0;
    for source in all_cases().map(|case| case.source).chain(corpus) {
        let Some((ours, theirs)) = lexer::tokens(&source).zip(lexer::tokens(&source)) else {
            continue;
        };
        let [ours, theirs] = [chains::list(ours), lower::list(theirs)].map(|it| format!("{it:?}"));
        assert_eq!(ours, theirs, "{}", source.escape_ascii());
        compared += 1;
    }
    assert!(compared > 600);
}
