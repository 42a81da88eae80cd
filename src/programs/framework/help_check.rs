//! Holds each table of options against the help of the installed program.

use std::process::{Command, Stdio};

use super::getopt::Takes;
use crate::programs::{FAMILIES, Options};

/// Options that a table leaves out on purpose, or whose help hides whether they take a value.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("curl", "-h"),
    ("black", "-t --target-version"),
    ("file", "-P --parameter"),
    ("hostname", "-F --file"),
    ("sort", "-c -C --check"),
    ("ss", "-N --net"),
    ("xargs", "--max-lines"),
    ("xxd", "-s"),
];

/// An option as the help shows it.
#[derive(Debug, PartialEq, Eq)]
struct Shown<'h> {
    spelling: &'h str,
    /// Whether the next argument is its value.
    takes_next: bool,
}

/// The options that one line of help introduces.
fn options_in(line: &str) -> Vec<Shown<'_>> {
    let heading = line.trim_start().split("  ").next().unwrap_or_default();
    let heading = heading.split('\t').next().unwrap_or_default();
    let mut shown: Vec<Shown> = Vec::new();
    for word in heading.split_whitespace().map(|word| word.trim_end_matches(',')) {
        let (spelling, rest) = word.split_at(word.find(['=', '[', '<']).unwrap_or(word.len()));
        let name = spelling.trim_start_matches('-');
        let is_name = |letter: char| letter.is_ascii_alphanumeric() || "-?".contains(letter);
        if spelling.starts_with('-') && !name.is_empty() && name.chars().all(is_name) {
            shown.push(Shown { spelling, takes_next: rest.starts_with(['=', '<']) });
            continue;
        }
        let is_placeholder = word.starts_with('<')
            || word.starts_with(char::is_uppercase) && !word.contains(char::is_lowercase);
        let is_alone = shown.len() == 1;
        match shown.last_mut() {
            Some(last) if is_placeholder => last.takes_next = true,
            // Either a placeholder in small letters, or a sentence that starts with an option.
            Some(_) if is_alone => return Vec::new(),
            _ => break,
        }
    }
    // In `-t, --target=DIR` the value is shown only once.
    if shown.last().is_some_and(|last| last.takes_next) {
        shown.iter_mut().for_each(|option| option.takes_next = true);
    }
    shown
}

fn help_of(program: &str) -> Option<String> {
    let mut command = Command::new(program);
    let output = command.arg("--help").env("LC_ALL", "C").stdin(Stdio::null()).output().ok()?;
    Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

fn disagreements(table: &Options, help: &str, exceptions: &str) -> Vec<String> {
    // Options are introduced at the left; deeper lines go on with a description.
    let is_heading = |line: &&str| line.len() - line.trim_start().len() <= 8;
    let is_exempt = |shown: &Shown| {
        exceptions.split_whitespace().chain(["--help", "--version"]).any(|it| it == shown.spelling)
    };
    let disagreement = |Shown { spelling, takes_next }| match table.find(spelling.as_bytes()) {
        None => Some(format!("{spelling} is missing")),
        Some(entry) if matches!(entry.takes, Takes::Value | Takes::TwoValues) != takes_next => {
            Some(format!("{spelling} takes {}", if takes_next { "a value" } else { "no value" }))
        }
        Some(_) => None,
    };
    let shown = help.lines().filter(is_heading).flat_map(options_in);
    shown.filter(|shown| !is_exempt(shown)).filter_map(disagreement).collect()
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "the tables are held against GNU's help")]
fn tables_agree_with_the_installed_programs() {
    let mut problems = Vec::new();
    let mut checked = 0;
    for program in FAMILIES.iter().flat_map(|family| family.1) {
        let name = program.names[0];
        let Some(table) = program.options else { continue };
        let Some(help) = help_of(name) else { continue };
        let exceptions = EXCEPTIONS.iter().find(|row| row.0 == name).map_or("", |row| row.1);
        let found = disagreements(table, &help, exceptions);
        if !found.is_empty() {
            problems.push(format!("{name}: {}", found.join(", ")));
        }
        checked += 1;
    }
    assert!(checked > 0, "no program could be run");
    assert!(problems.is_empty(), "\n{}", problems.join("\n"));
}

#[test]
fn a_missing_option_and_a_wrong_arity_are_found() {
    let help =
        "  -a, --all    all\n  -t, --to=DIR  into\n  -r FILE  like\n      --when[=WHEN]  when";
    let table = Options::standard("-a --all, -t --to, --when[=]");
    assert_eq!(disagreements(&table, help, "--to"), ["-t takes a value", "-r is missing"]);
}

#[test]
fn no_name_belongs_to_two_programs() {
    let programs = FAMILIES.iter().flat_map(|family| family.1);
    let mut names: Vec<_> = programs.flat_map(|program| program.names).collect();
    names.sort_unstable();
    let twice: Vec<_> = names.windows(2).filter(|pair| pair[0] == pair[1]).collect();
    assert!(twice.is_empty(), "{twice:?}");
}
