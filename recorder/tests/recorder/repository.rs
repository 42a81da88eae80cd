//! The user's repository is left alone, unless a command removed it.

use crate::sandbox::{Sandbox, Tree};
use crate::undoing::assert_says;

/// `None` if there is no git.
fn repository() -> Option<Sandbox> {
    let sandbox = Sandbox::new("echo 1 > f; echo 1 > f.orig");
    sandbox.finds_git().then(|| {
        sandbox.by_hand(
            "git config --global maintenance.auto false
             git init -q && git add f && git commit -qm first",
        );
        sandbox
    })
}

fn gits_files(sandbox: &Sandbox) -> Tree {
    let mut tree = sandbox.tree();
    tree.retain(|path, _| path.starts_with("project/.git"));
    tree
}

#[test]
fn a_commit_stays_and_undo_says_where_head_was() {
    for commands in [
        &["echo 2 > f", "git commit -qam second"][..],
        &["git commit -qm second --allow-empty", "echo 2 > f"],
        &["echo 2 > f; git checkout -qb other; git commit -qam second; git gc -q"],
        &["echo 2 > f; find . -name '*.orig' -delete; git commit -qam second"],
        &["echo 2 > f; chmod -R u+w .git/refs .git/logs; git commit -qam second"],
        &["echo 2 > f; rm -f .git/index; git add f; git commit -qm second"],
    ] {
        let Some(sandbox) = repository() else { return };
        let head = sandbox.by_hand("git rev-parse HEAD");
        sandbox.agent("one").turn(commands);
        let after = gits_files(&sandbox);
        let said = sandbox.ok(&["undo", "--yes"]);
        assert_says(&said, &format!("HEAD has moved from {}", &head[..12]));
        assert!(gits_files(&sandbox) == after, "{commands:?}: {said}");
        assert_eq!(sandbox.read("f") + &sandbox.read("f.orig"), "1\n1\n");
    }
}

#[test]
fn a_stale_lock_is_not_put_back() {
    let Some(sandbox) = repository() else { return };
    sandbox.by_hand("touch .git/index.lock");
    sandbox.agent("one").turn(&["rm .git/index.lock f"]);
    assert_says(&sandbox.ok(&["undo", "--yes"]), "git's own files in .git stay");
    sandbox.by_hand("test -e f && git add f.orig");
}

#[test]
fn a_removed_repository_comes_back_whole() {
    for command in [
        "rm -rf .git",
        "rm -rf .git/*",
        "cd ..; rm -rf project",
        "mv .git ../elsewhere",
        "rm -rf .git; git init -q; git add .; git commit -qm anew",
    ] {
        let Some(sandbox) = repository() else { return };
        let (agent, before) = (sandbox.agent("one"), sandbox.tree());
        agent.turn(&[command]);
        let said = sandbox.ok(&["undo", "t1", "--yes"]);
        assert!(sandbox.tree() == before, "{command}: {said}");
    }
}

#[test]
fn a_new_repository_in_the_old_ones_place_is_never_overwritten() {
    let Some(sandbox) = repository() else { return };
    sandbox.agent("one").turn(&["rm -rf .git"]);
    sandbox.by_hand("git init -q && git add . && git commit -qm mine");
    let refusal = sandbox.writes_nothing(&["undo", "--yes", "--force"], 1);
    assert_says(&refusal.stderr, "never overwrites a repository");
}

#[test]
fn a_repository_that_was_used_since_is_not_removed() {
    let Some(sandbox) = repository() else { return };
    sandbox.agent("one").turn(&["rm -rf .git"]);
    sandbox.ok(&["undo", "--yes"]);
    sandbox.by_hand("git commit -qm mine --allow-empty");
    for verb in [&["redo"][..], &["rewind", "s1"]] {
        let reply = sandbox.writes_nothing(&[verb, &["--yes", "--force"]].concat(), 3);
        assert_says(&reply.stdout, "git has used this repository since");
    }
}

#[test]
fn rewind_leaves_the_users_commits() {
    let Some(sandbox) = repository() else { return };
    let agent = sandbox.agent("one");
    agent.turn(&["find . -name '*.orig' -delete"]);
    sandbox.by_hand("echo 2 > f; git commit -qam mine");
    agent.turn(&["find . -name f -delete"]);
    let after = gits_files(&sandbox);
    sandbox.ok(&["rewind", "t1", "--yes"]);
    assert!(gits_files(&sandbox) == after);
    assert_eq!(sandbox.read("f"), "1\n");
}

#[test]
fn a_hook_that_the_agent_wrote_is_taken_back() {
    let Some(sandbox) = repository() else { return };
    sandbox.goes_there_and_back(&["mkdir -p .git/hooks; echo false > .git/hooks/pre-push"]);
}
