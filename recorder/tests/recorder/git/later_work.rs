//! What the user, a remote or another work tree relies on stays.

use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

const COMMIT: &str = "echo c > c; git add c; git commit -qm agent";
const REMOTE: &str =
    "git clone -q --bare . ../origin; git remote add origin ../origin; git fetch -q origin";
const REFS: &str =
    "git branch --format='%(HEAD)%(refname:short) %(subject)' | xargs; git status -s | xargs";

#[test]
fn each_ref_goes_back_only_if_nothing_relies_on_it() {
    for (command, later, status, words, refs) in [
        (
            COMMIT,
            "git commit -q --allow-empty -m mine",
            3,
            "changed since",
            "*main mine topic topic\nD c",
        ),
        (
            COMMIT,
            "git push -q origin main",
            3,
            "pushed, to origin/main",
            "*main agent topic topic\nD c",
        ),
        (
            COMMIT,
            "git push -q origin main:other",
            3,
            "pushed, to origin/other",
            "*main agent topic topic\nD c",
        ),
        (
            COMMIT,
            "git switch -qc mine; git commit -q --allow-empty -m mine",
            3,
            "branch mine has been built",
            "main agent *mine mine topic topic\nD c",
        ),
        (
            COMMIT,
            "git branch backup; git switch -q topic",
            0,
            "",
            "backup agent main two *topic topic\n",
        ),
        (COMMIT, "git tag v1", 3, "tag v1 has been built", "*main agent topic topic\nD c"),
        (
            COMMIT,
            "git switch -qc mine",
            3,
            "branch mine has been built",
            "main agent *mine agent topic topic\nD c",
        ),
        (
            COMMIT,
            "git push -q ../origin main; git fetch -q; git reflog expire --expire=now --all",
            3,
            "pushed",
            "*main agent topic topic\nD c",
        ),
        (
            COMMIT,
            "git merge topic; true",
            1,
            "finish or abort",
            "*main agent topic topic\nUU a A t",
        ),
        (
            COMMIT,
            "git rebase -q topic; true",
            1,
            "finish or abort",
            "*(no branch, rebasing main) topic main agent topic topic\nUU a",
        ),
        (
            "git rm -q d/b; git commit -qm agent",
            "git switch -q topic; git rm -q d/b; git commit -qm mine",
            1,
            "written into another",
            "main agent *topic mine",
        ),
        (
            "git switch -qc new; git commit -q --allow-empty -m agent",
            "git config remote.origin.fetch +refs/heads/main:refs/remotes/origin/main; git push -qu origin new",
            3,
            "pushed, to origin/new",
            "*main two new agent topic topic",
        ),
        (COMMIT, "echo mine > m; git add m", 0, "", "*main two topic topic\nA m"),
        (
            "git branch new",
            "git switch -q new",
            3,
            "checked out",
            "main two *new two topic topic\n",
        ),
        (
            "git switch -qc new; git commit -q --allow-empty -m agent; git push -q origin new",
            "",
            3,
            "pushed",
            "*main two new agent topic topic\n",
        ),
        (
            "git switch -q topic",
            "echo m > m; git add m; git commit -qm mine",
            1,
            "written into another",
            "main two *topic mine\n",
        ),
        (
            "echo 0 >> a; git add a",
            "sed -i.0 5d a; rm a.0; git add a",
            3,
            "staged or committed since for a",
            "*main two topic topic\nMM a",
        ),
        // Commits that were only fetched, or that another branch had, may go.
        (
            "git -C ../origin branch -f main $(git -C ../origin commit-tree -p main -m theirs main^{tree}); git pull -q origin main",
            "",
            0,
            "",
            "*main two topic topic\n",
        ),
        (
            "git -C ../origin branch -f main $(git -C ../origin commit-tree -p main -m theirs main^{tree}); git pull -q origin main",
            "git remote add upstream ../origin; git fetch -q upstream",
            0,
            "",
            "*main two topic topic\n",
        ),
        (
            "git reset -q --hard topic",
            "git push -q origin topic:elsewhere",
            0,
            "",
            "*main two topic topic\n",
        ),
    ] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand(REMOTE);
        sandbox.agent("one").turn(&[command]);
        sandbox.by_hand(later);

        let undone = sandbox.takeback(&["undo", "--yes"]);
        assert_says(&undone.stdout, words);
        let found = sandbox.by_hand(REFS);
        assert_eq!(
            (undone.status, found.trim()),
            (status, refs.trim()),
            "{command}; {later}\n{}",
            undone.stdout
        );
    }
}

#[test]
fn the_users_own_stash_stays() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.by_hand("for n in 1 2; do echo $n >> a; git stash -qm old$n; done");
    sandbox.agent("one").turn(&["git stash drop -q stash@{1}; echo 3 >> d/b; git stash -qm agent"]);
    sandbox.by_hand("echo 4 >> a; git stash -qm mine");

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(
        sandbox.by_hand("git stash list --format=%gs | cut -c10- | xargs"),
        "mine old2 old1\n"
    );
}

#[test]
fn a_rewind_goes_back_across_anybodys_switch() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let agent = sandbox.agent("one");
    agent.turn(&["echo 0 >> d/b"]);
    let then = sandbox.state();
    sandbox.by_hand("git switch -q topic");
    agent.turn(&["git commit -qam agent"]);

    sandbox.ok(&["rewind", "t1", "--yes"]);
    assert_eq!(sandbox.state(), then);
}

#[test]
fn files_only_and_paths_leave_the_rest_for_later() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let before = sandbox.state();
    sandbox.agent("one").turn(&["touch c e; git add c e; git tag v1"]);

    assert_says(&sandbox.ok(&["undo", "--yes", "--", "c"]), "this stays as it is: created tag v1");
    assert_eq!(sandbox.by_hand("git status -s"), "A  e\n");
    sandbox.ok(&["undo", "--yes", "--files-only"]);
    assert_eq!(sandbox.by_hand("git status -s; git tag"), "AD e\nv1\n");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.state(), before);
}

#[test]
fn a_commit_in_another_work_tree_is_not_blamed_on_code_here() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.by_hand("git worktree add -q ../tree topic");
    sandbox.agent("one").hidden_turn("touch c; git -C ../tree commit -q --allow-empty -m mine");

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("git log -1 --format=%s topic"), "mine\n");
}

#[test]
fn a_remote_on_this_machine_is_never_touched() {
    for remote in ["../origin", "origin"] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand(&format!("git clone -q --bare . {remote}; git remote add origin {remote}"));
        sandbox.agent("one").turn(&[COMMIT, "git push -q origin main"]);

        assert_eq!(sandbox.takeback(&["undo", "--yes"]).status, 3);
        let subject =
            sandbox.by_hand(&format!("cd {remote}; git fsck; git log -1 --format=%s main"));
        assert_eq!(subject, "agent\n");
    }
}

#[test]
fn what_was_pushed_before_the_step_may_go_and_comes_back_after_pruning() {
    for calls in [
        &["git pull -q origin main"][..],
        &["git switch -q far"],
        &[
            "git branch -qD topic",
            "git push -q origin --delete topic",
            "git reflog expire --expire=now --all; git gc -q --prune=now",
        ],
    ] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand(REMOTE);
        sandbox.by_hand(&format!(
            "{COMMIT}; git push -q origin main main:far; git reset -q --hard HEAD~"
        ));
        let before = sandbox.state();
        sandbox.agent("one").turn(calls);

        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.state(), before);
    }
}

#[test]
fn a_redo_does_not_take_back_what_has_been_pushed() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.by_hand(&format!("{REMOTE}; {COMMIT}"));
    sandbox.agent("one").turn(&["git reset -q --hard HEAD~"]);
    sandbox.ok(&["undo", "--yes"]);
    sandbox.by_hand("git push -q origin main");

    assert_says(&sandbox.takeback(&["redo", "--yes"]).stdout, "pushed, to origin/main");
}

#[test]
fn a_stash_stays_if_its_files_do_not_come_back() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    sandbox.by_hand("echo node_modules > .git/info/exclude; mkdir node_modules; touch package.json node_modules/patched");
    sandbox.agent("one").hidden_turn("git stash -qa");

    assert_says(&sandbox.takeback(&["undo", "--yes"]).stdout, "files that do not come back");
    sandbox.by_hand("git cat-file -e stash^3:node_modules/patched");
}

#[test]
fn a_rewind_never_leaves_head_on_a_branch_that_is_gone() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let agent = sandbox.agent("one");
    agent.turn(&[&format!("git switch -qc fix; {COMMIT}")]);
    sandbox.by_hand("git switch -q main; git merge -q fix; git branch -qd fix");
    agent.turn(&["echo 0 >> a"]);

    assert_says(&sandbox.writes_nothing(&["rewind", "t1", "--yes"], 1).stderr, "--files-only");
}

#[test]
fn the_users_later_commands_are_not_taken_for_the_agents() {
    for (calls, later) in [
        (&["git switch -q topic", "git switch -q main"][..], "git switch -q topic"),
        (&["git switch -qc new", COMMIT, "git switch -q main"], "git switch -q new"),
        (&["git tag v1", "git tag -d v1"], "git tag v1"),
        (&["git add -A", "git reset -q"], "git add mine"),
        (&["git add mine"], "git commit -qm mine"),
        (&["git add mine"], "git switch -qc other; git commit -qm mine"),
        (&["git worktree add -q ../tree -b new"], "cd ../tree; touch n"),
        (&["git worktree add -q ../tree -b new"], "cd ../tree; git rm -q --cached a"),
        (&["git worktree add -q ../trees/a"], "cd ../trees/a; echo n >> a; git commit -qam n"),
    ] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand("echo mine > mine");
        sandbox.agent("one").turn(&[calls, &["touch agents"]].concat());
        sandbox.by_hand(&format!("({later}); mv agents ../agents"));
        let expected = sandbox.state();
        sandbox.by_hand("mv ../agents agents");

        let said = sandbox.takeback(&["undo", "--yes"]).stdout;
        assert_eq!(sandbox.state(), expected, "{calls:?}; {later}\n{said}");
    }
}

#[test]
fn a_work_tree_goes_once_it_is_no_longer_in_use() {
    let Some(sandbox) = Sandbox::with_repository("") else { return };
    let before = sandbox.state();
    sandbox.agent("one").turn(&["git worktree add -q ../tree -b new"]);
    sandbox.by_hand("touch ../tree/mine");
    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 3).stdout, "worked in since");

    sandbox.ok(&["undo", "t1", "--force", "--dry-run"]);

    sandbox.by_hand("cd ../tree; rm mine; mkdir __pycache__ empty; touch __pycache__/a.pyc");
    sandbox.ok(&["undo", "t1", "--yes"]);
    assert_eq!(sandbox.state(), before);
    assert_eq!(sandbox.by_hand("ls -A ../tree"), "__pycache__\nempty\n");
}

#[test]
fn a_change_that_lives_on_in_git_is_said() {
    let edit = "echo 0 >> d/b";
    let on_a_branch = "git switch -qc new; echo 0 >> d/b; git commit -qam agent";
    for (command, later, status, words) in [
        (edit, "git stash -q", 3, "may be in the stashes"),
        ("touch c", "git stash -qu", 3, "may be in the stashes"),
        (edit, "git commit -qam mine; git switch -q topic", 3, "may be in branch main"),
        ("echo 0 >> ../tree/a", "git -C ../tree stash -q", 3, "may be in the stashes"),
        ("git mv a z", "git stash -q", 3, "may be in the stashes"),
        (edit, "git add -A", 0, "staged or committed since for d/b"),
        (edit, "git checkout -q d/b; echo 0 >> a; git stash -q", 0, "nothing to write"),
        (on_a_branch, "git switch -q main; git merge -q new; git branch -qd new", 3, "committed"),
    ] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand("git worktree add -q ../tree");
        sandbox.agent("one").turn(&[command]);
        sandbox.by_hand(later);

        let undone = sandbox.takeback(&["undo", "--yes"]);
        assert_says(&undone.stdout, words);
        assert_eq!(undone.status, status, "{later}");
    }
}

#[test]
fn a_commit_counts_as_pushed_by_whichever_way_it_reached_the_remotes_branch() {
    let merge_there = "git update-ref refs/heads/main new";
    for calls in [
        &["git merge -q -X ours --no-edit topic", "git push -q origin main"][..],
        &["git merge -q ahead", "git push -q origin main"],
        &[
            "git switch -qc new",
            COMMIT,
            "git push -q origin new",
            "",
            "git switch -q main; git pull -q origin main",
        ],
    ] {
        let Some(sandbox) = Sandbox::with_repository("") else { return };
        sandbox.by_hand("git branch ahead $(git commit-tree -p main -m ahead main^{tree})");
        sandbox.by_hand(REMOTE);
        let agent = sandbox.agent("one");
        agent.prompt("ship it");
        for call in calls {
            match *call {
                "" => drop(sandbox.by_hand(&format!("cd ../origin; {merge_there}"))),
                command => drop(agent.bash(command)),
            }
        }
        agent.stop();

        let undone = sandbox.takeback(&["undo", "--yes"]);
        assert_says(&undone.stdout, "branch main  (its commits have been pushed");
        assert_eq!(undone.status, 3);
    }
}
