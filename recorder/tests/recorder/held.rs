//! The upkeep of files that the store holds by a second link or as clones.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::store::{MIB, journal, pass_days};
use crate::undoing::assert_says;

/// It lies outside the project, so no scan copies it.
fn with_large_file() -> Sandbox {
    Sandbox::new("yes | head -c 17000000 > ../large")
}

fn held(sandbox: &Sandbox) -> usize {
    fs::read_dir(sandbox.store.join("held")).unwrap().count()
}

fn size(sandbox: &Sandbox) -> u64 {
    sandbox.json(&["gc"])["bytes"].as_u64().unwrap()
}

#[test]
fn one_counts_once_its_name_is_gone_and_goes_like_any_copy() {
    let sandbox = with_large_file();
    sandbox.configure("max-store-size = '10 MiB'");
    let agent = sandbox.agent("a");
    agent.prompt("go");
    agent.around(agent.call("Bash", json!({"command": "rm ../large"})), || {
        assert!(size(&sandbox) < MIB && held(&sandbox) == 1);
        sandbox.by_hand("rm ../large");
    });
    agent.stop();
    agent.turn(&["touch a"]);
    assert!(size(&sandbox) > 16 * MIB);

    pass_days(&sandbox, 2);
    sandbox.ok(&["gc", "--dry-run"]);
    assert_eq!(held(&sandbox), 1);
    assert!(size(&sandbox) < MIB && held(&sandbox) == 0);
    assert_says(&sandbox.writes_nothing(&["undo", "t1", "--yes"], 3).stdout, "max-store-size");
}

#[test]
fn strays_go_and_one_that_lacks_only_its_row_stays() {
    let sandbox = with_large_file();
    sandbox.agent("a").turn(&["rm ../large"]);
    sandbox.by_hand("cd $TAKEBACK_HOME/held; touch draft1-a 0123456789abcdef.clone");
    journal(&sandbox).execute("DELETE FROM held", []).unwrap();

    sandbox.ok(&["gc"]);
    assert_eq!(held(&sandbox), 1);
    sandbox.ok(&["undo", "--yes"]);
}

#[test]
fn the_link_of_a_hook_that_was_killed_is_taken_off_unasked() {
    let sandbox = with_large_file();
    let agent = sandbox.agent("a");
    agent.prompt("go");
    agent.send("PreToolUse", agent.call("Bash", json!({"command": "rm ../large"})));
    journal(&sandbox).execute("DELETE FROM calls", []).unwrap();

    agent.stop();
    assert_eq!(fs::metadata(sandbox.home.join("large")).unwrap().nlink(), 1);
    sandbox.ok(&["verify"]);
}

#[test]
fn verify_finds_one_that_is_missing_or_spoilt() {
    for damage in ["rm *", "echo >> $(ls)", "printf n | dd of=$(ls) conv=notrunc"] {
        let sandbox = with_large_file();
        sandbox.agent("a").turn(&["rm ../large"]);
        sandbox.ok(&["verify"]);
        sandbox.by_hand(&format!("cd $TAKEBACK_HOME/held && {damage}"));
        sandbox.ok(&["gc"]);

        let answer: Value =
            serde_json::from_str(&sandbox.takeback(&["verify", "--json"]).stdout).unwrap();
        assert_eq!(answer["damaged"], json!([sandbox.home.join("large")]), "{damage}");
        sandbox.ok(&["verify"]);
        assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 3).stdout, "damaged");
    }
}

#[test]
fn a_repair_keeps_one_even_if_its_change_is_lost() {
    for (damage, place) in [
        ("PRAGMA user_version = 0; DELETE FROM held", "held"),
        ("UPDATE changes SET before = x'00'", "damaged-*/held"),
    ] {
        let sandbox = with_large_file();
        sandbox.agent("a").turn(&["rm ../large"]);
        journal(&sandbox).execute_batch(damage).unwrap();
        assert_eq!(sandbox.takeback(&["verify"]).status, 1);

        sandbox.ok(&["gc"]);
        let bytes = sandbox.by_hand(&format!("cat $TAKEBACK_HOME/{place}/* | wc -c"));
        assert_eq!(bytes.trim(), "17000000");
    }
}

#[test]
fn forget_erases_one() {
    let sandbox = with_large_file();
    sandbox.agent("a").turn(&["rm ../large"]);
    sandbox.ok(&["forget", "../large", "--yes"]);
    assert_eq!(held(&sandbox), 0);
    assert_says(&sandbox.writes_nothing(&["undo", "--yes"], 3).stdout, "takeback forget");
}

#[test]
fn a_clone_is_free_while_its_original_stays_and_is_made_again_if_lost() {
    let sandbox = Sandbox::new("yes | head -c 17000000 > large");
    if !sandbox.has_clones() {
        return;
    }
    let agent = sandbox.agent("a");
    agent.turn(&[]);
    assert!(size(&sandbox) < MIB && held(&sandbox) == 1);

    sandbox.by_hand("rm $TAKEBACK_HOME/held/*");
    sandbox.ok(&["gc"]);
    agent.hidden_turn(": > large");
    assert!(size(&sandbox) > 16 * MIB);
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.read("large").len(), 17_000_000);
}
