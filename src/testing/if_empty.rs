//! `effects_if_empty`. Commands that stay in the scratch root are also run in bash.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use super::scratch::Scratch;
use super::summary::name_of;
use crate::{Context, Op, Shell, analyze};

/// What is destroyed only if the variables are empty. `~/notes.txt` must go in bash exactly if
/// that is covered.
#[track_caller]
fn check(command: &str, expected: &str) {
    let scratch = Scratch::new();
    let context = Context::new(&scratch.cwd).with_env(&scratch.env).with_shell(Shell::User);
    let analysis = analyze(command, &context);
    let names = analysis.effects_if_empty().iter().map(|effect| name_of(&effect.path, &scratch));
    assert_eq!(Vec::from_iter(names.collect::<BTreeSet<_>>()).join(" "), expected, "{command}");

    let notes = scratch.home.join("notes.txt");
    let is_covered = analysis.effects_if_empty().iter().any(|it| notes.starts_with(&it.path));
    scratch.bash(command).unwrap();
    assert_eq!(!notes.exists(), is_covered, "{command}");
}

#[test]
fn an_empty_variable_widens_a_removal() {
    check("rm -rf ~/\"$DIR\"", "~");
    check("d=$HOME/$DIR; export DIR; rm -rf $d", "~");
    check("rm -f ~/\"$1\"/*.txt", "~/notes.txt");
    check("rm -rf ~/\"$@\"", "~");
    check("d=$(no-such-tool); rm -rf \"$HOME/$d\"", "~");
    check("cd $X; rm -f n*.txt", "~/notes.txt");
    check("cd \"$X\" && rm -f n*", "notes.md");
    check("find ~/\"$X\" -name notes.txt -delete", "~/notes.txt");
    check("rsync -a --delete out/ docs/\"$X\"/", "docs/api.md docs/guide.md");
    check("bash -c \"rm -rf ~/$DIR\"", "~");
    check("[ -d $DIR ] && rm -rf ~/$DIR", "~");
    check("echo x > \"a$X.txt\"; echo x >> \"b$X.txt\"; rm c.txt", "a.txt");
}

#[test]
fn a_guard_stops_it() {
    for guard in [
        ": \"${X:?}\";",
        ": \"${X:?}\"\n",
        "set -u;",
        "set -euo pipefail\n",
        "X=${X:-gone};",
        ": ${X:=gone};",
        "[ -n \"$X\" ] &&",
        "[ -d \"$X\" ] &&",
        "[[ -e $X ]] &&",
        "[ -z \"$X\" ] && exit;",
        "if [[ ! $X ]]; then echo no; exit 1; fi\n",
    ] {
        check(&format!("{guard} rm -rf ~/\"$X\""), "");
    }
    check("rm -rf ~/\"${X:?}\"", "");
}

#[test]
fn a_guard_against_one_variable_does_not_cover_another() {
    check("[ -z \"$A\" ] && [ -n \"$B\" ] && exit; rm -rf ~/\"$A$B\"", "~");

    let scratch = Scratch::new();
    let context = Context::new(&scratch.cwd).with_env(&scratch.env).with_shell(Shell::User);
    let analysis = analyze(": ${A:?}; rm -rf ~/\"$B\"", &context);
    let paths = Vec::from_iter(analysis.effects_if_empty().iter().map(|effect| &effect.path));
    assert_eq!(paths, [&scratch.home]);
}

#[test]
fn values_that_the_command_computes_are_not_emptied() {
    check("echo $X; for d in $(id -un); do rm -rf ~/\"$d\"; done", "");
    check("echo $X; id -un | while read d; do rm -rf ~/\"$d\"; done", "");
    check("echo $X; d=$(mktemp -d); rm -rf ~/\"$d\" ~/\"$(pwd)\"", "");
    check("echo $X; rm -rf ~/\"$LOGNAME\"x ~/\"$HOSTNAME\" ~/\"$BASH_VERSION\" ~/$RANDOM", "");
}

/// These are never run.
#[test]
fn removals_from_the_root() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("a")).unwrap();
    let context = Context::new(folder.path());

    for command in [
        "rm -rf $UNSEEN/",
        "rm -rf \"$UNSEEN\"/*",
        "bash -c 'rm -rf \"$UNSEEN\"/*'",
        "sudo rm -rf \"${UNSEEN}/usr\"",
        "find \"$UNSEEN\"/ -delete",
        "rsync -a --delete a/ \"$UNSEEN\"/",
    ] {
        let analysis = analyze(command, &context);
        let mut removals = analysis.effects_if_empty().iter().filter(|it| it.op == Op::Delete);
        assert!(removals.any(|effect| Path::new("/usr").starts_with(&effect.path)), "{command}");
    }
    for command in [
        "rm -rf \"$UNSEEN\"",
        "find \"$UNSEEN\" -delete",
        "rm -rf $UNSEEN",
        "bash -uc 'rm -rf $UNSEEN/'",
    ] {
        assert_eq!(analyze(command, &context).effects_if_empty(), [], "{command}");
    }
}
