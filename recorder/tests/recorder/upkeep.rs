//! `takeback verify` and `forget`.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::store::{journal, store_files, titles};

/// Too short to compress, so the store holds it as it is.
const SECRET: &str = "k3Y9xQ7vLm2Zp8Rw";

pub fn files_holding(sandbox: &Sandbox, bytes: &[u8]) -> Vec<PathBuf> {
    let holds = |file: &PathBuf| fs::read(file).unwrap().windows(bytes.len()).any(|it| it == bytes);
    store_files(sandbox).into_iter().filter(holds).collect()
}

#[test]
fn damaged_contents_are_found_and_never_restored() {
    for damage in
        ["printf garbage | dd of=$(echo *) bs=1 seek=5000 conv=notrunc", ": > $(echo *)", "rm ./*"]
    {
        let sandbox = Sandbox::new(
            "echo a > small; echo sound > sound; head -c 2000000 /dev/urandom > large",
        );
        sandbox.agent("a").turn(&["rm small large sound"]);
        sandbox.ok(&["verify"]);
        sandbox.by_hand(&format!("cd $TAKEBACK_HOME/objects && {damage}"));
        journal(&sandbox)
            .execute("UPDATE contents SET data = x'620a' WHERE data = x'610a'", [])
            .unwrap();

        let undo = sandbox.takeback(&["undo", "--yes"]);
        assert!(undo.status == 3 && undo.stderr.contains("damaged"), "{undo:?}");
        assert_eq!(sandbox.by_hand("ls -A"), "sound\n");
        let verify = sandbox.takeback(&["verify", "--json"]);
        let damaged = ["large", "small"].map(|it| sandbox.project.join(it));
        assert_eq!(verify.status, 1);
        assert_eq!(
            serde_json::from_str::<Value>(&verify.stdout).unwrap()["damaged"],
            json!(damaged)
        );
        sandbox.ok(&["verify"]);
    }
}

#[test]
fn a_damaged_copy_of_a_file_that_is_still_there_is_made_again() {
    let sandbox = Sandbox::new("head -c 2000000 /dev/urandom > large");
    let before = sandbox.tree();
    sandbox.agent("a").turn(&[]);
    sandbox.by_hand("cd $TAKEBACK_HOME/objects && echo garbage > $(echo *)");
    assert_eq!(sandbox.takeback(&["verify"]).status, 1);
    sandbox.agent("a").turn(&["rm large"]);
    sandbox.ok(&["undo", "--yes"]);
    assert!(sandbox.tree() == before);
}

#[test]
fn a_copy_that_cannot_be_read_just_now_is_not_thrown_away() {
    let sandbox = Sandbox::new("head -c 2000000 /dev/urandom > large");
    sandbox.agent("a").turn(&["rm large"]);
    sandbox.by_hand("cd $TAKEBACK_HOME; mv objects away; ln -s objects objects");
    assert_eq!(sandbox.takeback(&["verify"]).status, 1);
    sandbox.by_hand("cd $TAKEBACK_HOME; rm objects; mv away objects");
    sandbox.ok(&["undo", "--yes"]);
    assert!(sandbox.project.join("large").exists());
}

#[test]
fn the_log_of_a_deleted_journal_is_not_replayed_into_the_next() {
    let sandbox = Sandbox::new("touch a b");
    sandbox.agent("a").turn(&["rm a"]);
    sandbox.by_hand("test -s $TAKEBACK_HOME/journal.db-wal && rm $TAKEBACK_HOME/journal.db");
    sandbox.agent("a").turn(&["rm b"]);
    assert_eq!(titles(&sandbox), ["rm b"]);
    sandbox.ok(&["verify"]);
}

#[test]
fn forgotten_bytes_are_in_no_file_of_the_store() {
    let sandbox = Sandbox::new("mkdir keys; echo a > a; head -c 2000000 /dev/urandom > keys/large");
    let noise = fs::read(sandbox.project.join("keys/large")).unwrap();
    let agent = sandbox.agent("a");
    agent.turn(&[&format!("echo {SECRET} > keys/small")]);
    // A scan does not trust a file from the future, and reads it each time.
    agent.turn(&["echo x >> keys/small; touch -t 209901010000 keys/small", "rm keys/large a"]);
    let traces =
        || [SECRET.as_bytes(), &noise[5000..5016]].map(|it| files_holding(&sandbox, it).len());

    sandbox.ok(&["forget", "keys", "--dry-run"]);
    assert_eq!(sandbox.takeback(&["forget", "keys"]).status, 1);
    assert!(!traces().contains(&0));
    sandbox.ok(&["forget", "keys", "--yes"]);
    assert_eq!(traces(), [0, 0]);
    agent.turn(&[]);
    assert_eq!(traces(), [0, 0]);

    sandbox.ok(&["verify"]);
    let undo = sandbox.takeback(&["undo", "--yes"]);
    assert!(undo.status == 3 && undo.stderr.contains("takeback forget"), "{undo:?}");
    assert_eq!(
        [sandbox.read("a"), sandbox.read("keys/small")],
        ["a\n".into(), format!("{SECRET}\nx\n")]
    );
}

#[test]
fn forget_reaches_a_damaged_journal_that_was_put_aside() {
    let sandbox = Sandbox::new(&format!("echo {SECRET} > a"));
    sandbox.agent("a").turn(&["rm a"]);
    journal(&sandbox).pragma_update(None, "user_version", 0).unwrap();
    assert_eq!(sandbox.takeback(&["verify"]).status, 1);
    assert!(files_holding(&sandbox, SECRET.as_bytes()).len() > 1);
    sandbox.ok(&["forget", "a", "--yes"]);
    assert!(files_holding(&sandbox, SECRET.as_bytes()).is_empty());
}

#[test]
fn forget_names_the_other_files_that_keep_the_same_content() {
    let sandbox = Sandbox::new(&format!("echo {SECRET} | tee a b"));
    sandbox.agent("a").turn(&["rm a b"]);
    assert_eq!(
        sandbox.json(&["forget", "a", "--yes"])["copies"],
        json!([sandbox.project.join("b")])
    );
    sandbox.ok(&["undo", "--yes", "--", "b"]);
    assert_eq!(sandbox.read("b").trim(), SECRET);
}

#[test]
fn a_reader_in_the_way_of_forget_is_said_and_the_next_turn_finishes() {
    let sandbox = Sandbox::new(&format!("echo {SECRET} > a"));
    sandbox.agent("a").turn(&["rm a"]);
    let reader = journal(&sandbox);
    reader.execute_batch("BEGIN").unwrap();
    reader.query_row("SELECT count(*) FROM steps", [], |_| Ok(())).unwrap();
    let reply = sandbox.takeback(&["forget", "a", "--yes"]);
    assert!(reply.status == 1 && reply.stderr.contains("not all is erased"), "{reply:?}");
    reader.execute_batch("COMMIT").unwrap();
    sandbox.agent("a").turn(&[]);
    assert!(files_holding(&sandbox, SECRET.as_bytes()).is_empty());
}

#[test]
fn forget_leaves_no_part_of_a_delta_and_names_who_keeps_its_base() {
    let sandbox = Sandbox::new("head -c 2000000 /dev/urandom > a");
    let agent = sandbox.agent("a");
    agent.turn(&["head -c 200000 /dev/urandom >> a"]);
    let noise = fs::read(sandbox.project.join("a")).unwrap();
    // A page or a chunk may end in the middle of one sample, but not of both.
    let holders = |at: usize| files_holding(&sandbox, &noise[at..][..16]).len();
    let traces = || [5000, 2_150_000].map(|at| holders(at) + holders(at + 100));
    agent.turn(&["mv a b; truncate -s 2000000 b; echo 1 >> b", "echo 2 >> b", "cp b c; rm b"]);
    assert!(!traces().contains(&0));

    let forget = |path| sandbox.json(&["forget", path, "--yes"])["copies"].clone();
    forget("a");
    assert_eq!(traces()[1], 0);
    assert_eq!(forget("b"), json!([sandbox.project.join("c")]));
    forget("c");
    assert_eq!(traces(), [0, 0]);
    sandbox.ok(&["verify"]);
}
