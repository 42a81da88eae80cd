//! Generates repositories in git's rarer states, and audits generated git commands in each.

use std::fs;
use std::path::Path;

use super::derivation::Derivation;
use super::grammar::Grammar;
use super::random::Random;
use super::{sandbox, setting};
use crate::testing::audit::{changes, outside};
use crate::testing::scratch::Scratch;
use crate::{Context, Scope, Userland, analyze};

/// A repository takes much longer to make than a command to try.
const COMMANDS_EACH: u64 = 20;

/// Commits hold these though they are ignored. The `worktree` scope counts them as tracked.
const COMMITTED_AND_IGNORED: &str = "kept.log";

#[derive(Debug, Default)]
struct Tally {
    generated: u64,
    run: u64,
    changed: u64,
    wrong: u64,
}

/// Puts a copy of `from` in the place of `to`.
fn copy_tree(scratch: &Scratch, from: &Path, to: &Path) {
    fs::remove_dir_all(to).ok();
    let mut copy = scratch.command("/bin/cp");
    let status = copy.current_dir("/").arg("-a").args([from, to]).status();
    assert!(status.is_ok_and(|status| status.success()), "cannot copy {}", from.display());
}

/// The paths that the answer misses. `None` if the command is not run.
fn try_command(scratch: &Scratch, command: &str, tally: &mut Tally) -> Option<Vec<String>> {
    let context = Context::new(&scratch.cwd).with_userland(Userland::Gnu);
    let context = context.with_env(&scratch.env).with_rules(crate::Rules::default());
    let analysis = analyze(command, &context);
    tally.generated += 1;
    if !analysis.is_complete() || outside(&analysis, scratch).is_some() {
        return None;
    }

    let mut found = changes(command, &analysis, scratch, || scratch.bash(command)).expect(command);
    if analysis.effects().iter().any(|effect| effect.scope == Scope::Worktree) {
        found.missed.retain(|name| !name.ends_with(COMMITTED_AND_IGNORED));
    }
    tally.run += 1;
    tally.changed += u64::from(found.count > 0);
    Some(found.missed)
}

#[test]
fn git_in_generated_repositories() {
    if !sandbox::is_entered() {
        return;
    }
    let (seed, count) = (setting("GENERATED_SEED", 1), setting("GENERATED_REPOSITORIES", 6));
    let (grammar, mut tally) = (Grammar::load(), Tally::default());

    for number in 0..count {
        let mut random = Random::new(seed, number);
        let mut text = |rule| Derivation::random(&grammar, rule, &mut random).text(&grammar);
        let (start, states) = (text("repository-start"), text("repository-states"));

        let mut scratch = Scratch::with_tree("home", |project| fs::create_dir_all(project));
        scratch.env.insert("GIT_EDITOR".into(), "true".into());
        scratch.prepare(&format!("{start}\n{states}\ntrue")).expect("a repository");
        let spare = tempfile::tempdir().expect("a place for a copy");
        let saved = spare.path().join("home");
        copy_tree(&scratch, &scratch.home, &saved);

        for _ in 0..COMMANDS_EACH {
            let command = text("repository-commands");
            let Some(missed) = try_command(&scratch, &command, &mut tally) else { continue };
            if !missed.is_empty() {
                tally.wrong += 1;
                println!(
                    "WRONG: seed {seed}, repository {number}\n% {states}\n$ {command}\n  {missed:?}\n"
                );
            }
            copy_tree(&scratch, &saved, &scratch.home);
        }
    }

    println!("seed {seed}: {tally:?}");
    assert_eq!(tally.wrong, 0);
    assert!(tally.changed * 10 > tally.generated, "too few commands prove anything");
}
