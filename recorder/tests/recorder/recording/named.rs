//! Paths that a call names.

use super::{changes, is_stored, message};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// Runs a command as a turn, takes it back, and gives what was recorded for it.
fn there_and_back(setup: &str, command: &str) -> Vec<String> {
    let sandbox = Sandbox::new(setup);
    let before = sandbox.tree();
    sandbox.agent("one").turn(&[command]);
    let recorded = changes(&sandbox);
    assert_ne!(sandbox.tree(), before, "{command}");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before, "{command}");
    recorded
}

#[test]
fn ignored_and_outside_files_are_recorded() {
    let setup =
        "echo out >.gitignore; mkdir out node_modules; echo 1 | tee out/a node_modules/b ~/c";
    assert_eq!(
        there_and_back(setup, "rm out/a; echo 2 >node_modules/b; sed -i s/1/2/ ~/c"),
        ["named mod ~/c", "named mod node_modules/b", "named del out/a"]
    );
}

#[test]
fn a_removed_tree_is_recorded_with_its_repository() {
    let recorded = there_and_back("mkdir -p ~/x/.git/refs; echo 1 >~/x/.git/HEAD", "rm -rf ~/x");
    assert!(recorded.contains(&"named del ~/x/.git/HEAD".into()), "{recorded:?}");
}

#[test]
fn a_name_that_only_the_run_decides_is_recorded() {
    let recorded = there_and_back("mkdir ~/x; seq 2 >~/x/in", "cd ~/x && split -l 1 in part");
    assert_eq!(recorded, ["named new ~/x/partaa", "named new ~/x/partab"]);
}

#[test]
fn a_write_through_a_symlink_is_recorded_at_its_target() {
    let setup = "echo old >~/real; ln -s ../real link; ln -s ../none dangling; ln -s .. up";
    assert_eq!(there_and_back(setup, "echo new >link"), ["named mod ~/real"]);
    for (path, change) in
        [("link", "mod ~/real"), ("dangling", "new ~/none"), ("up/real", "mod ~/real")]
    {
        let sandbox = Sandbox::new(setup);
        let before = sandbox.tree();
        sandbox.agent("one").write(path, "new");
        assert_eq!(changes(&sandbox), [format!("named {change}")]);
        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
fn an_edit_tool_makes_missing_directories() {
    let sandbox = Sandbox::new("");
    sandbox.agent("one").write("../a/b/c", "text");
    assert_eq!(changes(&sandbox), ["named new ~/a", "named new ~/a/b", "named new ~/a/b/c"]);
}

#[test]
fn only_what_is_named_is_copied() {
    let sandbox = Sandbox::new("mkdir ~/data; echo touched >~/data/a; echo beside >~/data/b");
    sandbox.agent("one").turn(&["cat ~/data/b >>~/data/a; chmod 700 ~/data"]);
    assert!(is_stored(&sandbox, "touched\n") && !is_stored(&sandbox, "beside\n"));
}

#[test]
fn a_file_over_the_cap_is_said_and_never_comes_back_empty() {
    for (command, left) in [("rm big small", None), ("echo x | tee big small", Some("x\n"))] {
        let sandbox = Sandbox::new("seq 1000 >big; echo 1 >small");
        sandbox.configure("max-named-file-size = 100");
        let [before, after] = sandbox.agent("one").bash(command).map(message);
        assert_eq!(before, "takeback: big cannot be protected (too large to copy)");
        assert_eq!(after, "takeback: big changed and cannot be taken back (too large to copy)");
        assert_says(&sandbox.ok(&["log"]), "big  (not protected: too large to copy)");
        assert_eq!(sandbox.takeback(&["undo", "--yes"]).status, 3);
        assert_eq!(sandbox.read("small"), "1\n");
        assert_eq!(std::fs::read_to_string(sandbox.project.join("big")).ok().as_deref(), left);
    }
}

#[test]
fn a_step_over_its_budget_keeps_small_and_unignored_files_first() {
    let sandbox = Sandbox::new(
        "echo '*.o' >.gitignore; mkdir d; seq 30000 >d/a-large; seq 20000 >d/b.o; seq 2 20000 >d/c",
    );
    sandbox.configure("max-step-size = '180 kB'");
    let [before, _] = sandbox.agent("one").bash("rm -r d").map(message);
    assert_says(
        &before,
        "d/a-large, d/b.o cannot be protected (the step ran out of time or space)",
    );
    assert_eq!(sandbox.takeback(&["undo", "--yes"]).status, 3);
    assert_eq!(sandbox.by_hand("ls d"), "c\n");
}

#[test]
fn a_call_that_only_reads_needs_no_store_and_one_that_changes_nothing_leaves_no_step() {
    let sandbox = Sandbox::new("echo 1 >a");
    let agent = sandbox.agent("one");
    agent.bash("cat a | wc -l");
    assert!(!sandbox.store.exists());
    assert!(agent.turn(&["echo 1 >a", "rm -f none"]).is_null());
    assert_eq!(sandbox.json(&["log"])["steps"], serde_json::json!([]));
}
