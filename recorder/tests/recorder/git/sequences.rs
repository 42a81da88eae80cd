//! Random sequences of real git commands, with the user's own between them. After each undo and redo,
//! all that git shows is as it was.
//!
//! `TAKEBACK_SEED` is the first seed, and `TAKEBACK_REPOSITORIES` says how many are tried.

use crate::property::{Random, setting};
use crate::sandbox::Sandbox;

const SEQUENCES_IN_EACH: usize = 10;

/// The options of `git init`, and what is done to the repository then.
const LAYOUTS: [(&str, &str); 8] = [
    ("", ""),
    ("", "git pack-refs --all"),
    ("--ref-format=reftable", ""),
    ("--object-format=sha256", ""),
    ("", "git config core.splitIndex true; git update-index --split-index"),
    ("", "git sparse-checkout set --sparse-index e"),
    ("", "git worktree add -q ../tree-0 -b linked"),
    (
        "",
        "git init -q sub; git -C sub commit -q --allow-empty -m inner; git add sub; git commit -qm sub",
    ),
];

/// `#` stands for a number that is new, `@` for a branch and `%` for a digit that is not.
const COMMANDS: &[&str] = &[
    "echo # >> a",
    "echo # > a; git commit -qam c#",
    "echo # > f%; git add f%",
    "echo # > f%; git add -A; git commit -qm c#",
    "echo # > f%; git add -N f%",
    "git rm -qf f%",
    "git commit -q --amend -m c#",
    "git reset -q --hard HEAD~",
    "git reset -q --soft HEAD~",
    "git reset -q @",
    "git switch -q @",
    "git switch -qc b%",
    "git switch -q --detach @",
    "git merge -q --no-edit @",
    "git merge --abort",
    "git rebase -q @",
    "git add -A; git rebase --continue",
    "git rebase --abort",
    "git cherry-pick @",
    "git cherry-pick --abort",
    "git revert --no-edit HEAD",
    "echo # >> a; git stash -qm s#",
    "echo # > f%; git stash -qu",
    "git stash pop -q",
    "git stash drop -q stash@{%}",
    "git branch -f b% HEAD",
    "git branch -qD @",
    "git branch -m b% b%",
    "git tag -f v% -m t#",
    "git tag -d v%",
    "git worktree add -q --detach ../tree-% @",
    "git worktree add -q ../tree-% -b w#",
    "git worktree remove --force ../tree-%",
    "git -C ../tree-% commit -q --allow-empty -m c#",
    "git -C sub commit -q --allow-empty -m c#",
    "git -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now",
];

fn command(random: &mut Random) -> String {
    let mut text = random.pick(COMMANDS).replace("@{", "\0");
    text = text.replace('@', random.pick(&["main", "topic", "b0", "b1"])).replace('\0', "@{");
    text.replace('#', &random.below(1_000_000).to_string())
        .replace('%', &random.below(2).to_string())
}

/// Gives how many of its sequences changed something.
fn try_repository(seed: u64) -> usize {
    let (options, setup) = LAYOUTS[seed as usize % LAYOUTS.len()];
    let Some(sandbox) = Sandbox::with_repository(options) else { return 0 };
    sandbox.by_hand(setup);
    let (agent, mut random) = (sandbox.agent("one"), Random(seed));
    let (mut story, mut changing) = (format!("seed {seed}: {options}{setup}"), 0);

    for _ in 0..SEQUENCES_IN_EACH {
        let users = command(&mut random);
        sandbox.bash(&users);
        let before = sandbox.state();

        let commands: Vec<String> = (0..=random.below(3)).map(|_| command(&mut random)).collect();
        story += &format!("\nuser: {users}\nagent: {commands:?}");
        // Of code that cannot be read, only what it does in the project is seen.
        if random.below(3) == 0 && commands.iter().all(|command| !command.contains("../")) {
            agent.hidden_turn(&(commands.join("; ") + "; true"));
        } else {
            agent.turn(&Vec::from_iter(commands.iter().map(String::as_str)));
        }

        let after = sandbox.state();
        if after == before {
            continue;
        }
        changing += 1;
        for (verb, expected) in [("undo", &before), ("redo", &after)] {
            let reply = sandbox.takeback(&[verb, "--yes"]);
            story += &format!("\n{}{}", reply.stdout, reply.stderr);
            assert_eq!((reply.status, &sandbox.state()), (0, expected), "{story}");
            sandbox.assert_git_is_sound();
        }
    }
    changing
}

#[test]
fn every_sequence_goes_back_and_forth() {
    let (first, count) =
        (setting("TAKEBACK_SEED", 0), setting("TAKEBACK_REPOSITORIES", LAYOUTS.len() as u64));
    let changing: usize = (first..first + count).map(try_repository).sum();

    println!("{changing} of {} sequences changed something", count as usize * SEQUENCES_IN_EACH);
    assert!(changing as u64 >= count || !Sandbox::new("").finds_git());
}
