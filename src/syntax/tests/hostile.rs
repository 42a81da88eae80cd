//! Input that is too large or too deep, on the stack that a spawned thread gets by default.

use crate::limits::{MAX_COMMAND_BYTES, MAX_PIPES, MAX_SYNTAX_NESTING};
use crate::syntax::parse;

#[derive(Debug, PartialEq)]
enum Outcome {
    Chains(usize),
    Invalid,
    OverLimit,
}

fn outcome(text: String) -> Outcome {
    let parse_and_drop = move || {
        let script = parse(text.as_bytes());
        match script.error {
            None => Outcome::Chains(script.list.len()),
            Some(error) if error.over_limit => Outcome::OverLimit,
            Some(_) => Outcome::Invalid,
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(parse_and_drop).unwrap().join().unwrap()
}

/// The longest command that repeats `middle`.
fn filled(start: &str, middle: &str, end: &str) -> String {
    let count = (MAX_COMMAND_BYTES - start.len() - end.len()) / middle.len();
    [start, &middle.repeat(count), end].concat()
}

#[test]
fn nesting_works_up_to_the_limit() {
    let pairs = [
        ("$(", ")"),
        ("a \"$(b | ", ")\""),
        ("declare a=([\"$(", ")\"]=1)"),
        ("a > >(", ")"),
        ("\"${a:-", "}\""),
        ("${a[", "]}"),
        ("$((", "))"),
        ("[[ a && $(", ") ]]"),
        ("( ", " )"),
        ("f() { ", "; }"),
        ("if a; then ", "; fi"),
        ("case a in b) ", ";; esac"),
        ("for a in $(", "); do b; done"),
    ];
    for (open, close) in pairs {
        let nested = |depth| outcome([&open.repeat(depth), "a", &close.repeat(depth)].concat());
        assert_eq!(nested(MAX_SYNTAX_NESTING), Outcome::Chains(1), "{open}");
        assert_eq!(nested(MAX_SYNTAX_NESTING + 1), Outcome::OverLimit, "{open}");
        assert_eq!(nested(30_000), Outcome::OverLimit, "{open}");
    }
    assert_eq!(outcome(format!("[[ {}a ]]", "! ( ".repeat(30_000))), Outcome::OverLimit);
}

#[test]
fn long_scripts_and_chains_parse() {
    let line = "grep -n \"$a\" b | sort -u > \"${c%.*}\" && echo $(date) || exit 1\n";
    assert_eq!(outcome(line.repeat(5_000)), Outcome::Chains(5_000));
    assert_eq!(outcome("a && ".repeat(10_000) + "a"), Outcome::Chains(1));
    assert_eq!(outcome("a | ".repeat(MAX_PIPES) + "a"), Outcome::Chains(1));
}

#[test]
fn longer_chains_are_over_the_limit() {
    assert_eq!(outcome("a && ".repeat(100_000) + "a"), Outcome::OverLimit);
    assert_eq!(outcome("a|".repeat(20_000)), Outcome::OverLimit);
    assert_eq!(outcome("{ a; } | ".repeat(MAX_PIPES + 1) + "a"), Outcome::OverLimit);
}

#[test]
fn the_longest_command_can_be_one_word_or_body() {
    assert_eq!(outcome(filled("", "a", "")), Outcome::Chains(1));
    assert_eq!(outcome(filled("a <<E\n", &format!("{:>79}\n", "a"), "E")), Outcome::Chains(1));
    assert_eq!(outcome(filled("${", "a", "")), Outcome::Invalid);
}

#[test]
fn reading_again_is_limited() {
    for repeated in ["${", "((", "$(("] {
        assert_eq!(outcome(filled("", repeated, "")), Outcome::OverLimit, "{repeated}");
    }
    let (open, close) = ("$((".repeat(30), ") )".repeat(30));
    assert_eq!(outcome([&open, "a", &close].concat()), Outcome::OverLimit);
    assert_eq!(outcome(filled(&open, "a", &close)), Outcome::OverLimit);
    assert_eq!(outcome(filled(&"(".repeat(60), "a", &" )".repeat(60))), Outcome::OverLimit);
}
