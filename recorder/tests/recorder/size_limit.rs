//! What gives way when the store is past `max-store-size`, and what is said of it.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::store::{MIB, bytes_on_disk, journal, pass_days, titles, with_noise};
use crate::undoing::assert_says;

const BUILD: &str = "echo target > .gitignore; touch Cargo.toml; mkdir target
    head -c 2000000 /dev/urandom > target/o";

fn said(answers: impl IntoIterator<Item = Value>) -> String {
    answers
        .into_iter()
        .filter_map(|answer| Some(answer["systemMessage"].as_str()?.to_owned()))
        .collect()
}

/// A turn of one command, with all that its hooks tell the user.
fn told_by(sandbox: &Sandbox, command: &str) -> String {
    let agent = sandbox.agent("a");
    let (prompt, [before, after]) = (agent.prompt("go"), agent.bash(command));
    said([prompt, before, after, agent.stop()])
}

#[test]
fn build_output_goes_first_and_an_undo_says_so() {
    let sandbox = with_noise("thesis", MIB / 2);
    sandbox.configure("max-store-size = '4 MiB'");
    told_by(&sandbox, "rm ../thesis");
    pass_days(&sandbox, 3);

    let told = [(); 2].map(|()| {
        sandbox.by_hand(BUILD);
        told_by(&sandbox, "rm -r target")
    });
    assert!(!told[0].contains("dropped"), "{told:?}");
    assert_says(&told[1], "has dropped 1.9 MiB of files that a tool makes again");

    for turn in ["t3", "t1"] {
        sandbox.ok(&["undo", turn, "--yes"]);
    }
    sandbox.by_hand("test -s ../thesis && rm -r target");
    let undo = sandbox.takeback(&["undo", "t2", "--yes"]);
    assert!(undo.status == 3 && undo.stderr.contains("max-store-size"), "{undo:?}");
}

#[test]
fn the_agents_versions_go_before_the_users_own() {
    let sandbox = with_noise("f 1 2 3 4", MIB);
    sandbox.configure("max-store-size = '4 MiB'");
    let own = sandbox.by_hand("cksum ../f");
    told_by(&sandbox, "cp ../1 ../f");
    pass_days(&sandbox, 3);

    let told = ["2", "3", "4"].map(|name| told_by(&sandbox, &format!("cp ../{name} ../f")));
    assert_says(&told.concat(), "of earlier versions of files");
    assert!(bytes_on_disk(&sandbox) <= 4 * MIB);
    sandbox.by_hand("cp ../1 ../f");
    sandbox.ok(&["undo", "t1", "--yes", "--force"]);
    assert_eq!(sandbox.by_hand("cksum ../f"), own);
}

#[test]
fn the_rest_goes_oldest_first() {
    // As rows of the journal, and as files of their own.
    for bytes in [MIB * 3 / 4, 2 * MIB] {
        let sandbox = with_noise("1 2 3 4 5", bytes);
        let cap = bytes * 7 / 2;
        sandbox.configure(&format!("max-store-size = {cap}"));
        for number in 1..=5 {
            told_by(&sandbox, &format!("rm ../{number}"));
            assert!(bytes_on_disk(&sandbox) <= cap);
            pass_days(&sandbox, 2);
        }

        sandbox.ok(&["verify"]);
        for turn in ["t5", "t4"] {
            sandbox.ok(&["undo", turn, "--yes"]);
        }
        assert!(!titles(&sandbox).contains(&"rm ../1".into()));
    }
}

#[test]
fn the_last_days_only_copies_stay_past_the_limit_which_is_said_once() {
    let sandbox = with_noise("1 2 3", 2 * MIB);
    sandbox.configure("max-store-size = '3 MiB'");
    let told = ["rm ../1", "rm ../2", ": > ../3", "touch a"].map(|own| told_by(&sandbox, own));
    assert_eq!(told.concat().matches("past `max-store-size`").count(), 1, "{told:?}");

    // A collection would take away this file.
    let stray = sandbox.store.join("objects").join("0".repeat(64));
    std::fs::write(&stray, "").unwrap();
    told_by(&sandbox, "touch b");
    assert!(stray.exists());

    assert_says(&sandbox.ok(&["gc"]), "6.0 MiB of files that were removed or overwritten in the");
    let answer = sandbox.json(&["gc"]);
    assert!(answer["kept_past_limit"]["just_removed"].as_u64() >= Some(6 * MIB), "{answer}");
    assert_eq!(answer["dropped_bytes"], json!({}));

    pass_days(&sandbox, 2);
    assert_says(&told_by(&sandbox, "touch c"), "has dropped 4.0 MiB");
    assert!(bytes_on_disk(&sandbox) <= 3 * MIB);
}

#[test]
fn an_idle_workspace_gives_way_before_history_and_is_copied_again() {
    let mut sandbox = with_noise("1 2", 2 * MIB);
    sandbox.configure("max-store-size = '7 MiB'");
    sandbox.by_hand("head -c 4000000 /dev/urandom > scanned; mkdir ../other");
    sandbox.agent("idle").turn(&[]);
    pass_days(&sandbox, 10);
    let idle = std::mem::replace(&mut sandbox.project, sandbox.home.join("other"));
    told_by(&sandbox, "rm ../1");
    assert_says(&told_by(&sandbox, "rm ../2"), "copies of files that are still there");
    assert!(bytes_on_disk(&sandbox) < 5 * MIB);

    sandbox.project = idle;
    let before = sandbox.tree();
    sandbox.agent("idle").hidden_turn("rm scanned");
    sandbox.ok(&["undo", "--yes"]);
    assert!(sandbox.tree() == before);
}

#[test]
fn a_base_stays_while_a_delta_that_matters_needs_it() {
    let sandbox = Sandbox::new("");
    let agent = sandbox.agent("a");
    agent.turn(&["head -c 2000000 /dev/urandom > f", "echo more >> f"]);
    let before = sandbox.by_hand("cksum f");
    agent.turn(&["rm f"]);
    agent.turn(&["touch other"]);

    sandbox.configure("max-store-size = '1 MiB'");
    sandbox.ok(&["gc"]);
    sandbox.ok(&["undo", "t2", "--yes"]);
    assert_eq!(sandbox.by_hand("cksum f"), before);
}

#[test]
fn the_newest_turn_outlasts_the_limit_even_after_an_edit_by_hand() {
    let sandbox = with_noise("1", 2 * MIB);
    sandbox.agent("a").turn(&["rm ../1"]);
    sandbox.by_hand("echo mine > mine");
    sandbox.agent("a").prompt("anything");
    pass_days(&sandbox, 2);
    sandbox.configure("max-store-size = '1 MiB'");
    assert_says(&sandbox.ok(&["gc"]), "newest turn");
    sandbox.ok(&["undo", "--yes"]);
    assert!(sandbox.home.join("1").exists());
}

#[test]
fn a_dry_run_of_gc_says_what_would_go() {
    let sandbox = with_noise("1 2 3 4", 2 * MIB);
    let agent = sandbox.agent("a");
    agent.turn(&["rm ../1", "touch a"]);
    for command in ["rm ../2", "rm ../3", "rm ../4"] {
        agent.turn(&[command]);
    }
    pass_days(&sandbox, 2);
    sandbox.configure("max-store-size = '5 MiB'");

    let text = sandbox.ok(&["gc", "--dry-run"]);
    assert!(text.contains("Would drop 4.0 MiB") && text.contains("would hold 4.1 MiB"), "{text}");
    let mut foretold = sandbox.json(&["gc", "--dry-run"]);
    assert_eq!(foretold["workspaces"], json!([sandbox.project]));
    let sql = "SELECT count(*) FROM contents WHERE data IS NULL";
    assert_eq!(journal(&sandbox).query_row(sql, [], |row| row.get(0)), Ok(4));
    sandbox.ok(&["verify"]);

    foretold["applied"] = true.into();
    assert_eq!(sandbox.json(&["gc"]), foretold);
    assert_eq!(titles(&sandbox), ["rm ../2", "rm ../3", "rm ../4"]);
}
