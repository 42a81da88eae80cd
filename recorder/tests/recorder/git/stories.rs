//! What agents do with git, each taken back and redone, and how it is told.

use serde_json::json;

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// It spares only the list of stashes.
const PRUNE: &str =
    "git -c gc.reflogExpire=now -c gc.reflogExpireUnreachable=now gc -q --prune=now";

/// Each is what the user has done, what the agent does, and how that is told.
const STORIES: &[(&str, &str, &str)] = &[
    ("", "echo c > c; git add c; git commit -qm 'Fix login'", "committed 'Fix login' on main"),
    ("", "echo bad >> a; git add a", "changed what is staged for a"),
    (
        "echo c > c",
        "git add -N c; git update-index --assume-unchanged a",
        "changed what is staged for a, c",
    ),
    ("", "git commit -q --amend -m other", "rewrote main, now at 'other'"),
    (
        "echo 1 >> a; git add a; echo 2 >> a",
        "git reset -q --hard HEAD~",
        "moved main back to 'one'",
    ),
    ("", "git switch -q topic; echo fix >> d/b", "switched from main to topic"),
    (
        "",
        "git switch -q --detach topic; git commit -q --allow-empty -m loose",
        "switched from main to",
    ),
    ("git branch -u main topic", "git branch -qD topic", "deleted branch topic"),
    ("", "git branch -m main trunk; git branch main/old HEAD~", "created branch main/old at 'one'"),
    ("git tag -am note v1", "git tag -d v1; git tag v2", "deleted tag v1"),
    (
        "for n in 1 2 3; do echo $n >> a; git stash -qm wip$n; done",
        "git stash drop -q stash@{1}",
        "dropped stash 'wip2'",
    ),
    ("echo 1 >> a; echo new > new", "git stash -qum all", "stashed 'all'"),
    ("", "git merge topic", "began a merge"),
    ("git merge topic; true", "echo both > a; git commit -qam merged", "ended a merge"),
    ("", "git rebase topic", "began a rebase"),
    ("git rebase topic; true", "git rebase --abort", "ended a rebase"),
    ("", "git cherry-pick topic", "began a cherry-pick"),
    ("", "git worktree add -q ../tree -b new", "added work tree"),
    (
        "git worktree add -q ../tree topic; cd ../tree; echo 1 >> t; git add t; echo 2 >> t",
        "git worktree remove --force ../tree",
        "removed work tree",
    ),
    (
        "git worktree add -q ../tree topic",
        "git -C ../tree commit -q --allow-empty -m there",
        "committed 'there' on topic",
    ),
];

#[track_caller]
fn goes_back_and_forth(sandbox: &Sandbox, command: &str, words: &str) {
    let before = sandbox.state();
    sandbox.agent("one").turn(&[&format!("{command}; {PRUNE}")]);
    let after = sandbox.state();
    assert_says(&sandbox.json(&["status"])["turns"].to_string(), words);

    for (verb, expected) in [("undo", &before), ("redo", &after)] {
        let said = sandbox.ok(&[verb, "--yes"]);
        assert_eq!(sandbox.state(), *expected, "after the {verb} of {command}:\n{said}");
        sandbox.assert_git_is_sound();
        sandbox.by_hand(PRUNE);
    }
}

fn tell_stories(options: &str) {
    for (setup, command, words) in STORIES {
        let Some(sandbox) = Sandbox::with_repository(options) else { return };
        sandbox.by_hand(setup);
        goes_back_and_forth(&sandbox, command, words);
    }
}

#[test]
fn each_story_goes_back_even_after_pruning() {
    tell_stories("");
}

#[test]
fn they_do_under_reftable_and_sha256_too() {
    tell_stories("--ref-format=reftable --object-format=sha256");
}

#[test]
fn split_and_sparse_indexes_submodules_and_nested_repositories_go_back() {
    let nested = "git init -qb main sub; cd sub; touch s; git add s; git commit -qm inner; cd ..";
    let submodule = "git clone -q . ../lib; git -c protocol.file.allow=always submodule -q add ../lib sub; git commit -qm sub";
    for (setup, command, words) in [
        (
            "git config core.splitIndex true; git update-index --split-index",
            "git rm -q a; git commit -qm less",
            "'less'",
        ),
        (
            "git update-index --index-version 4; git pack-refs --all",
            "git reset -q --hard topic",
            "rewrote main",
        ),
        ("git sparse-checkout set --sparse-index e", "git reset -q --hard topic", "rewrote main"),
        (
            "git sparse-checkout set --sparse-index e",
            "git sparse-checkout set d",
            "the sparse checkout",
        ),
        (
            nested,
            "cd sub; git rm -q s; git commit -qm gone; cd ..",
            "committed 'gone' on main (in sub)",
        ),
        (
            submodule,
            "git -C sub switch -qc topic HEAD~; git commit -qam bump",
            "switched from main to topic (in ",
        ),
        (submodule, "git mv sub moved", "what is staged for"),
        (submodule, "git submodule -q deinit -f sub", "the submodules in use"),
    ] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand(setup);
        goes_back_and_forth(&sandbox, command, words);
    }
}

#[test]
fn a_merge_that_has_come_back_can_be_aborted() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let clean = sandbox.state();
    sandbox.by_hand("git merge topic; true");
    sandbox
        .agent("one")
        .hidden_turn("git checkout -q --ours a; git commit -qam merged; git rm -q t");

    sandbox.ok(&["undo", "--yes"]);
    sandbox.by_hand("git merge --abort");
    assert_eq!(sandbox.state(), clean);
}

#[test]
fn it_is_told_everywhere() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let agent = sandbox.agent("one");
    let summary = agent.turn(&["echo c > c", "git add c", "git commit -qm 'Fix login'"]);
    let words = "committed 'Fix login' on main";
    assert_eq!(summary["systemMessage"], format!("takeback: 1 file changed +1 −0; {words}"));
    for arguments in [&["status"][..], &["log"], &["diff"], &["undo", "--dry-run"]] {
        assert_says(&sandbox.ok(arguments), words);
    }
    for verb in ["diff", "review"] {
        assert_eq!(sandbox.json(&[verb])["repository"], json!([words]));
    }

    sandbox.ok(&["review", "--revert", "all", "--yes"]);
    assert_says(&sandbox.by_hand("git reflog -1 main"), "takeback: undo");
    assert_says(&agent.prompt("next").to_string(), "takeback moved main back to 'two'");
    assert_eq!(sandbox.json(&["status"])["turns"][0]["undone"], "yes");
}

#[test]
fn recording_writes_nothing_and_a_restore_runs_nothing() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let agent = sandbox.agent("one");
    agent.turn(&["echo 2 >> a; git commit -qam three"]);
    sandbox.by_hand(
        "printf '#!/bin/sh\ntouch ~/ran; cat\n' > ~/spy; chmod +x ~/spy; echo '* filter=spy' > .git/info/attributes
         for name in filter.spy.clean filter.spy.smudge core.fsmonitor; do git config $name ~/spy; done
         for name in reference-transaction post-index-change post-checkout; do cp ~/spy .git/hooks/$name; done",
    );
    let before = sandbox.tree();
    agent.hidden_turn("true");
    sandbox.ok(&["undo", "--dry-run"]);
    assert!(sandbox.tree() == before);

    sandbox.ok(&["undo", "--yes"]);
    assert!(!sandbox.home.join("ran").exists());
}

#[test]
fn git_that_only_looks_opens_no_store() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.agent("one").bash("git status; git log; git branch -a; git tag; git stash list; git worktree list; git reflog");
    assert!(!sandbox.store.exists());
}

#[test]
fn a_held_lock_stops_everything() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.agent("one").turn(&["echo 2 >> a; git commit -qam three"]);
    sandbox.by_hand("touch .git/index.lock");
    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 1).stderr, "index.lock");
}

#[test]
fn a_repository_that_git_cannot_read_is_said() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.agent("one").hidden_turn("git branch -qD topic; echo '[' >> .git/config");
    assert_says(
        &sandbox.writes_nothing(&["undo", "--yes"], 3).stdout,
        "git could not read the repository .git",
    );
}

#[test]
fn forgetting_a_file_erases_gits_copies_of_it_too() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.agent("one").turn(&["echo HUSH > key; git add key; git commit -qm key"]);
    let blob = sandbox.by_hand("git rev-parse HEAD:key");
    let holds_it = format!(r#"find "$TAKEBACK_HOME" -name {} | grep ."#, blob[2..].trim());
    assert_eq!(sandbox.bash(&holds_it).status, 0);

    sandbox.ok(&["forget", "--yes", "key"]);
    assert_eq!(sandbox.bash(&holds_it).status, 1);
}
