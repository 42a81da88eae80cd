//! What the store holds as a whole, and its removal.

use super::{column, turns};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

#[test]
fn projects_are_listed_with_their_conversations_and_shares() {
    let sandbox = Sandbox::new("head -c 2000000 /dev/urandom > large; mkdir ../small");
    turns(&sandbox, &[("first", "touch a"), ("second", "touch b")]);
    sandbox.agent("b").turn(&["touch c"]);
    sandbox.ok(&["-C", "../small", "run", "echo x > x"]);
    sandbox.by_hand("rm -r ../small");

    let projects = &sandbox.json(&["projects"])["projects"];
    assert_eq!(column(projects, "exists"), "false true");
    assert_eq!(column(&projects[1]["conversations"], "turns"), "1 2");
    assert!(
        projects[0]["bytes"].as_u64() < Some(100)
            && projects[1]["bytes"].as_u64() > Some(1_999_999)
    );
    assert_says(&sandbox.ok(&["projects"]), "c1   claude, 2 turns, just now  first");
    assert_says(&sandbox.ok(&["status"]), "--all also shows 1 other conversation.");
}

#[test]
fn a_purge_asks_and_removes_only_what_is_ours() {
    let sandbox = Sandbox::new("git init -q; head -c 2000000 /dev/urandom > large");
    turns(&sandbox, &[("go", "ls; rm large; git add -A")]);
    assert_eq!(sandbox.takeback(&["uninstall", "--purge"]).status, 1);
    sandbox.ok(&["verify"]);

    sandbox.by_hand("touch $TAKEBACK_HOME/mine");
    sandbox.ok(&["uninstall", "--purge", "--yes"]);
    assert_eq!(sandbox.by_hand("ls -A $TAKEBACK_HOME; rm $TAKEBACK_HOME/mine"), "mine\n");

    turns(&sandbox, &[("go", "touch a")]);
    sandbox.ok(&["uninstall", "--purge", "--yes"]);
    assert!(!sandbox.store.exists());
}

#[test]
fn a_purge_leaves_the_users_folders_that_are_named_like_ours() {
    let sandbox = Sandbox::new(
        "mkdir -p $TAKEBACK_HOME/{repositories/mine,neovim}; touch $TAKEBACK_HOME/neovim/init.lua",
    );
    sandbox.agent("one").turn(&["git init -q", "touch a"]);
    sandbox.ok(&["uninstall", "--purge", "--yes"]);

    let left = sandbox.by_hand("cd $TAKEBACK_HOME; find * | sort");
    assert_eq!(left, "neovim\nneovim/init.lua\nrepositories\nrepositories/mine\n");
}
