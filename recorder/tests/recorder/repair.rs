//! `takeback verify` on a damaged journal.

use std::fs;

use serde_json::{Value, json};
use takeback::Recorder;

use crate::sandbox::Sandbox;
use crate::store::{journal, titles};
use crate::undoing::assert_says;

const PAGE: usize = 4096;

/// Repairs the store, which must then be sound, and gives what was recovered.
fn repair(sandbox: &Sandbox) -> Value {
    let reply = sandbox.takeback(&["verify", "--json"]);
    let answer: Value = serde_json::from_str(&reply.stdout).unwrap();
    assert!(answer["error"].is_null() && answer["ok"] == (reply.status == 0), "{reply:?}");
    sandbox.ok(&["verify"]);
    answer["recovered"].clone()
}

#[test]
fn a_lost_first_page_costs_nothing() {
    for (upkeep, damage) in [
        ("true", "printf garbage | dd of=journal.db conv=notrunc"),
        ("gc", "dd if=/dev/zero of=journal.db bs=4096 count=1 conv=notrunc"),
        ("gc", "dd if=/dev/zero of=journal.db bs=1 seek=100 count=900 conv=notrunc"),
        ("gc", r"printf '\22' | dd of=journal.db bs=1 seek=18 conv=notrunc"),
        ("gc", r"printf '\21' | dd of=journal.db bs=1 seek=63 conv=notrunc"),
        ("gc", "LC_ALL=C sed -i s/horizon/horizoo/ journal.db"),
        ("forget other --yes", "dd if=/dev/zero of=journal.db bs=4096 count=1 conv=notrunc"),
    ] {
        let sandbox = Sandbox::new("echo a > a; echo b > other; yes | head -c 2000000 > large");
        let before = sandbox.tree();
        sandbox.agent("a").turn(&["rm a", "rm large"]);
        if upkeep != "true" {
            sandbox.ok(&upkeep.split(' ').collect::<Vec<_>>());
        }
        sandbox.by_hand(&format!("cd $TAKEBACK_HOME && {damage}"));
        let reply = sandbox.takeback(&["verify"]);
        assert!(
            reply.status == 1 && reply.stdout.contains("all of its history: 2 steps"),
            "{reply:?}"
        );
        sandbox.ok(&["undo", "--yes"]);
        assert!(sandbox.tree() == before, "{damage}");
    }
}

#[test]
fn recording_goes_on_after_any_damage() {
    let damages: [fn(&Sandbox); 6] = [
        |it| drop(it.by_hand("echo garbage > $TAKEBACK_HOME/journal.db")),
        |it| drop(it.by_hand(": > $TAKEBACK_HOME/journal.db")),
        |it| drop(it.by_hand("dd if=/dev/null of=$TAKEBACK_HOME/journal.db bs=4096 seek=5")),
        |it| _ = journal(it).execute("UPDATE changes SET before = x'00'", []).unwrap(),
        |it| _ = journal(it).execute("UPDATE steps SET cause = ''", []).unwrap(),
        |it| _ = journal(it).execute("UPDATE known SET seen = x'00'", []).unwrap(),
    ];
    for damage in damages {
        let sandbox = Sandbox::new("touch a b");
        sandbox.agent("a").turn(&["rm a"]);
        sandbox.ok(&["gc"]);
        let before = sandbox.tree();
        damage(&sandbox);
        let original = repair(&sandbox)["original"].as_str().unwrap().to_owned();
        assert!(fs::exists(format!("{original}/journal.db")).unwrap());
        sandbox.agent("a").turn(&["rm b"]);
        assert_eq!(titles(&sandbox).last().unwrap(), "rm b");
        sandbox.ok(&["undo", "--yes"]);
        assert!(sandbox.tree() == before);
    }
}

/// The changes of each turn, and whether its steps say that the store was damaged.
fn turns(sandbox: &Sandbox) -> Vec<(Vec<Value>, bool)> {
    let log = sandbox.json(&["log", "--all"]);
    let steps = log["steps"].as_array().unwrap();
    let turn = |steps: &[Value]| {
        let is_doubtful = steps.iter().all(|it| it["gaps"].to_string().contains("was damaged"));
        let changes = steps.iter().flat_map(|it| it["changes"].as_array().unwrap());
        (changes.map(|it| json!([it["path"], it["change"]])).collect(), is_doubtful)
    };
    steps.chunk_by(|a, b| a["turn"] == b["turn"]).map(turn).collect()
}

#[test]
fn whichever_page_is_lost_a_turn_is_whole_or_says_that_it_is_not() {
    let sandbox = Sandbox::new(
        "for it in {1..8}; do mkdir $it; for f in {1..16}; do echo $it $f > $it/$f; done; done",
    );
    for number in 1..=6 {
        let padded = |command: String| format!("{command} # {}", "x".repeat(700));
        let commands = [format!("rm {number}/1*"), format!("rm -r {number}")].map(padded);
        sandbox.agent("a").turn(&commands.each_ref().map(String::as_str));
    }
    sandbox.ok(&["gc"]);
    let root_of_changes = root_page(&sandbox, "changes");
    let (file, whole) = (sandbox.store.join("journal.db"), turns(&sandbox));
    let (sound, mut partly_saved, mut all_saved) = (fs::read(&file).unwrap(), 0, 0);
    // The last two hide rows without an error: one lowers a page's count of them.
    let damages: [fn(&mut [u8]); 3] = [
        |page| page.fill(0xa5),
        |page| page[4] = page[4].saturating_sub(3),
        |page| page[PAGE - 512..].fill(0),
    ];
    for (page, kind) in (0..sound.len() / PAGE).flat_map(|page| [0, 1, 2].map(|it| (page, it))) {
        sandbox.by_hand("rm -rf $TAKEBACK_HOME/*");
        let (mut bytes, case) = (sound.clone(), format!("page {page}, damage {kind}"));
        damages[kind](&mut bytes[page * PAGE..][..PAGE]);
        if bytes == sound {
            continue;
        }
        fs::write(&file, bytes).unwrap();
        let recovered = repair(&sandbox);
        let saved = turns(&sandbox);
        assert!(saved.iter().all(|turn| turn.1 || whole.contains(turn)), "{case}");
        assert!(recovered["whole"] == false || saved == whole, "{case}");
        assert!(!saved.is_empty() || page == root_of_changes, "{case}");
        all_saved += usize::from(saved == whole);
        partly_saved += usize::from(saved != whole && saved.last() == whole.last());
        // Files that were there all along must not come out as newly made.
        sandbox.agent("a").turn(&[]);
        assert_eq!(turns(&sandbox), saved, "{case}");
    }
    assert!(all_saved > 30 && partly_saved > 5, "{all_saved}, {partly_saved}");
}

fn root_page(sandbox: &Sandbox, table: &str) -> usize {
    let sql = "SELECT rootpage - 1 FROM sqlite_schema WHERE name = ?";
    journal(sandbox).query_row(sql, [table], |row| row.get::<_, u32>(0)).unwrap() as usize
}

/// Closing the connection moves the log into the journal first.
fn lose_table(sandbox: &Sandbox, table: &str) {
    let page = root_page(sandbox, table);
    sandbox.by_hand(&format!(
        "dd if=/dev/zero of=$TAKEBACK_HOME/journal.db bs={PAGE} seek={page} count=1 conv=notrunc"
    ));
}

#[test]
fn a_lost_snapshot_of_an_interrupted_call_is_said() {
    for table in ["calls", "known"] {
        let sandbox = Sandbox::new("touch a b");
        let agent = sandbox.agent("a");
        agent.turn(&["rm a"]);
        agent.prompt("more");
        agent.send("PreToolUse", agent.call("Bash", json!({"command": "rm b"})));
        sandbox.by_hand("rm b");
        lose_table(&sandbox, table);
        assert_eq!(repair(&sandbox)["whole"], false);
        assert_says(&sandbox.writes_nothing(&["undo", "--dry-run"], 3).stdout, "was damaged");
        assert_eq!(sandbox.takeback(&["rewind", "t1", "--yes"]).status, 1);
    }
}

#[test]
fn changes_outlive_their_conversation_turn_and_workspace() {
    for table in ["workspaces", "sessions", "turns"] {
        let sandbox = Sandbox::new("echo a > a");
        sandbox.agent("a").turn(&["rm a"]);
        lose_table(&sandbox, table);
        repair(&sandbox);
        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.read("a"), "a\n");
    }
}

#[test]
fn a_turn_that_has_lost_all_its_changes_says_so() {
    for table in ["steps", "changes"] {
        let sandbox = Sandbox::new("touch a");
        sandbox.agent("a").turn(&["rm a"]);
        lose_table(&sandbox, table);
        repair(&sandbox);
        assert_says(&sandbox.writes_nothing(&["undo", "t1", "-n"], 3).stdout, "was damaged");
    }
}

#[test]
fn an_undo_that_may_be_half_done_can_be_asked_for_again() {
    let sandbox = Sandbox::new("echo a > a; echo b > b");
    let before = sandbox.tree();
    sandbox.agent("a").turn(&["rm a b"]);
    sandbox.ok(&["undo", "--yes"]);
    sandbox.by_hand("rm b");
    lose_table(&sandbox, "workspaces");
    repair(&sandbox);
    assert_eq!(sandbox.takeback(&["undo", "t1", "--yes"]).status, 3);
    assert!(sandbox.tree() == before);
}

#[test]
fn a_recorder_that_has_the_old_journal_open_writes_nothing_to_it() {
    let sandbox = Sandbox::new("touch a");
    sandbox.agent("a").turn(&["rm a"]);
    let recorder = Recorder::open_at(&sandbox.store).unwrap();
    journal(&sandbox).execute("UPDATE changes SET before = x'00'", []).unwrap();
    repair(&sandbox);
    let event = json!({"event": "turn_start", "session": "1", "cwd": sandbox.project});
    assert!(recorder.send(&event.to_string()).unwrap_err().to_string().contains("replaced"));
}
