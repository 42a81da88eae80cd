//! Generates scripts, runs them in a real shell, and audits each complete answer.
//! `docs/testing.md` says how to steer it and how to write rules.

mod derivation;
mod grammar;
mod options;
mod random;
mod repositories;
mod sandbox;
mod search;
mod shrink;
mod tree;
mod trial;

use std::env;
use std::str::FromStr;

use search::Search;
use trial::Runner;

fn quick_search(runner: Runner, start: &str) {
    if sandbox::is_entered() && runner.is_installed() {
        let search =
            Search { seed: 1, count: 150, runners: vec![runner], start: start.into(), faults: 3 };
        let tally = search.run();
        assert_eq!(tally.wrong, 0, "{tally}");
        assert!(tally.changed * 4 > tally.generated, "too few scripts prove anything: {tally}");
    }
}

#[test]
fn in_bash() {
    quick_search(Runner::Bash, "script");
}

#[test]
fn in_bash_with_the_users_options() {
    quick_search(Runner::UserBash, "script");
}

#[test]
fn in_zsh() {
    quick_search(Runner::Zsh, "script");
}

#[test]
fn in_sh() {
    quick_search(Runner::Sh, "plain-script");
}

#[test]
fn on_macos() {
    quick_search(Runner::Macos, "script");
}

#[test]
fn on_macos_with_the_users_options() {
    quick_search(Runner::UserMacos, "script");
}

#[test]
fn in_the_sh_of_macos() {
    quick_search(Runner::MacosSh, "plain-script");
}

#[test]
fn with_the_utilities_of_macos() {
    quick_search(Runner::Macos, "file-script");
}

fn setting<T: FromStr>(name: &str, default: T) -> T {
    let parse = |text: String| text.parse().unwrap_or_else(|_| panic!("{name} cannot be {text:?}"));
    env::var(name).map_or(default, parse)
}

#[test]
#[ignore = "takes minutes; see docs/testing.md"]
fn long_search() {
    if sandbox::is_entered() {
        let shells = setting("GENERATED_SHELLS", String::from("bash,bash,user-bash,zsh"));
        let search = Search {
            seed: setting("GENERATED_SEED", 2),
            count: setting("GENERATED_COUNT", 30_000),
            runners: shells.split(',').map(Runner::named).collect(),
            start: setting("GENERATED_RULE", "script".into()),
            faults: setting("GENERATED_FAULTS", 20),
        };
        let tally = search.run();
        assert_eq!(tally.wrong, 0, "{tally}");
    }
}
