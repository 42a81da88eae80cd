//! The files in `.git` are written as files only if a command removed them.

use crate::sandbox::Sandbox;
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

#[test]
fn a_commit_goes_back_even_if_gits_own_files_were_watched() {
    for command in [
        "echo 2 > f; find . -name '*.orig' -delete; git commit -qam second",
        "echo 2 > f; chmod -R u+w .git/refs .git/logs; git commit -qam second",
        "echo 2 > f; rm -f .git/index; git add f; git commit -qm second",
    ] {
        let Some(sandbox) = repository() else { return };
        let before = sandbox.state();
        sandbox.agent("one").turn(&[command]);
        let said = sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.state(), before, "{command}: {said}");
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
    let after = sandbox.by_hand("git log");
    let rewound = sandbox.takeback(&["rewind", "t1", "--yes"]);
    assert_says(&rewound.stdout, "(it has changed since, and what was built on it stays)");
    assert_eq!(rewound.status, 3);
    assert!(sandbox.by_hand("git log") == after);
    assert_eq!(sandbox.read("f"), "1\n");
}

#[test]
fn a_hook_that_the_agent_wrote_is_taken_back() {
    let Some(sandbox) = repository() else { return };
    sandbox.goes_there_and_back(&["mkdir -p .git/hooks; echo false > .git/hooks/pre-push"]);
}

#[test]
fn a_repository_that_one_turn_made_and_used_goes_with_it() {
    for calls in [
        &["git clone -q . new", "cd new; git commit -q --allow-empty -m more"][..],
        &["rm -rf .git", "git init -q", "git add .; git commit -qm anew"],
    ] {
        let Some(sandbox) = repository() else { return };
        let (agent, before) = (sandbox.agent("one"), sandbox.tree());
        agent.turn(calls);
        let said = sandbox.ok(&["undo", "--yes"]);
        assert!(sandbox.tree() == before, "{calls:?}: {said}");
    }
}

#[test]
fn a_branch_keeps_its_log_when_it_gets_its_name_back() {
    let Some(sandbox) = repository() else { return };
    sandbox.by_hand("git branch -m main; git commit -q --allow-empty -m lost; git reset -q HEAD~");
    sandbox.agent("one").turn(&["git branch -m trunk"]);
    sandbox.ok(&["undo", "--yes"]);
    assert_says(&sandbox.by_hand("git reflog main"), "commit: lost");
}
