//! A store that a release has written opens, whole, in every later one.
//!
//! Each folder in `released/` is such a store. Never change one. For a new format, add one with
//! `cargo test -p takeback --test recorder -- --ignored released::write`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::store::{journal, store_files};

const STORES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recorder/released");
const CONFIG: &str = "keep-days = 100000\nexclude = ['*.pem']";

/// Something in each kind of state.
const SETUP: &str = r"umask 022; mkdir -p tree/empty; echo 1 > tree/file; ln -s file tree/link
    seq 300 > text; echo 2 > script; yes | head -c 2000000 > large; echo 3 > key.pem; echo 4 > open";
const FIRST_TURN: [&str; 3] = ["rm -r tree large", "echo more >> text", "chmod 755 script"];
const BY_HAND: &str = "umask 022; echo mine > mine";
const UNDONE_TURN: &str = "echo again >> text";
const LOSS: &str = "rm key.pem";
const INTERRUPTED: &str = "echo changed > open";

/// A store holds absolute paths. Each project's is of one length, so that swapping it moves no byte.
const ROOT_BYTES: usize = 128;

fn padded(start: &Path) -> String {
    format!("{:x<ROOT_BYTES$}", start.join("project-").display().to_string())
}

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new("");
    sandbox.project = padded(&sandbox.home).into();
    fs::create_dir(&sandbox.project).unwrap();
    sandbox.configure(CONFIG);
    sandbox.by_hand(SETUP);
    sandbox
}

fn copy(from: &Path, to: &Path, [old, new]: [&str; 2]) {
    let mut bytes = fs::read(from).unwrap();
    while let Some(at) = bytes.windows(ROOT_BYTES).position(|it| it == old.as_bytes()) {
        bytes[at..][..ROOT_BYTES].copy_from_slice(new.as_bytes());
    }
    fs::create_dir_all(to.parent().unwrap()).unwrap();
    fs::write(to, bytes).unwrap();
}

#[test]
#[ignore = "it adds a store for a new format"]
fn write() {
    let sandbox = sandbox();
    let agent = sandbox.agent("conversation");
    agent.turn(&FIRST_TURN);
    sandbox.ok(&["review", "--keep-all"]);
    sandbox.by_hand(BY_HAND);
    agent.turn(&[LOSS]);
    agent.turn(&[UNDONE_TURN]);
    agent.prompt("be interrupted");
    sandbox.ok(&["undo", "--yes"]);
    agent.send("PreToolUse", agent.call("Bash", json!({"command": INTERRUPTED})));
    let log = sandbox.store.with_file_name("log.json");
    fs::write(&log, format!("{:#}\n", sandbox.json(&["log", "--all"]))).unwrap();

    let db = journal(&sandbox);
    let format: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0)).unwrap();
    // This leaves no old bytes in free space, and closing moves the log into the journal.
    db.execute_batch("VACUUM").unwrap();
    drop(db);
    let folder = Path::new(STORES).join(format!("format-{format}"));
    fs::create_dir(&folder).unwrap();
    let roots = [padded(&sandbox.home), padded(Path::new("/"))];
    for file in store_files(&sandbox).iter().chain([&log]) {
        let name = file.strip_prefix(log.parent().unwrap()).unwrap();
        copy(file, &folder.join(name), [&roots[0], &roots[1]]);
    }
}

/// Later releases may add fields.
fn includes(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(fields)) => fields.iter().all(|(name, it)| includes(&now[name], it)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| includes(now, then))
        }
        _ => now == then,
    }
}

fn check(folder: PathBuf) {
    let mut sandbox = sandbox();
    sandbox.by_hand(&format!("{BY_HAND}; {LOSS}"));
    let at_the_start = sandbox.tree();
    sandbox.by_hand(&FIRST_TURN.join(";"));
    let store = std::mem::replace(&mut sandbox.store, folder.clone());
    let roots = [padded(Path::new("/")), padded(&sandbox.home)];
    for file in store_files(&sandbox) {
        let name = file.strip_prefix(&folder).unwrap();
        copy(&file, &store.with_file_name(name), [&roots[0], &roots[1]]);
    }
    sandbox.store = store;

    sandbox.ok(&["verify"]);
    let then = fs::read(sandbox.store.with_file_name("log.json")).unwrap();
    let now = sandbox.json(&["log", "--all"]);
    assert!(includes(&now, &serde_json::from_slice(&then).unwrap()), "{now:#}");
    let unreviewed = sandbox.json(&["review", "--stat"]).to_string();
    assert!(unreviewed.contains("key.pem") && !unreviewed.contains("script"), "{unreviewed}");

    sandbox.by_hand(INTERRUPTED);
    let note = sandbox.agent("conversation").prompt("go on").to_string();
    assert!(note.contains("text"), "the model was not told of the undo: {note}");
    sandbox.ok(&["redo", "--yes"]);
    assert!(sandbox.read("text").ends_with("more\nagain\n"));
    let undo = sandbox.takeback(&["undo", "c1", "--yes"]);
    assert!(undo.status == 3 && undo.stderr.contains("excluded"), "{undo:?}");
    assert!(sandbox.tree() == at_the_start);
}

#[test]
fn each_released_store_gives_its_history_and_its_files_back() {
    let folders: Vec<_> = fs::read_dir(STORES).unwrap().map(|it| it.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders.into_iter().for_each(check);
}
