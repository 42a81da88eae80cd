//! `takeback hook generic`.

use serde_json::{Value, json};

use super::changes;
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

fn send(sandbox: &Sandbox, event: &str, mut fields: Value) -> Value {
    fields["event"] = event.into();
    fields["session"] = "one".into();
    fields["host"] = "mine".into();
    fields["call"] = "same id\n/each time".into();
    // With no `cwd`, the hook's own directory counts.
    sandbox.hook("generic", format!("\u{feff}{fields:#}\r\n"))
}

#[test]
fn a_command_a_patch_paths_and_anything_else_are_recorded() {
    let sandbox = Sandbox::new("mkdir ~/d; echo 1 | tee ~/a ~/b ~/d/c e");
    let before = sandbox.tree();
    send(&sandbox, "turn_start", json!({"prompt": "go"}));
    for (call, script) in [
        (json!({"command": "rm ~/a", "shell": "bash"}), "rm ~/a"),
        (json!({"patch": "*** Begin Patch\n*** Delete File: ../b\n*** End Patch"}), "rm ~/b"),
        (json!({"paths": ["../d"]}), "rm ~/d/c"),
        (json!({}), "rm e"),
    ] {
        let quiet = json!({"version": 1, "message": null, "note": null});
        assert_eq!(send(&sandbox, "before", call), quiet);
        sandbox.by_hand(script);
        assert_eq!(send(&sandbox, "after", json!({})), quiet);
    }
    assert_eq!(send(&sandbox, "turn_end", json!({}))["message"], "takeback: 4 files changed +0 −4");
    assert_eq!(
        changes(&sandbox),
        ["named del ~/a", "named del ~/b", "named del ~/d/c", "observed del e"]
    );
    assert_eq!(sandbox.json(&["status"])["turns"][0]["host"], "mine");
    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.tree(), before);
    assert_says(send(&sandbox, "turn_start", json!({}))["note"].as_str().unwrap(), "\n- e\n");
}

#[test]
fn an_id_that_comes_round_again_ends_its_last_call() {
    let sandbox = Sandbox::new("touch a b");
    for name in ["a", "b"] {
        send(&sandbox, "before", json!({"paths": [name]}));
        sandbox.by_hand(&format!("rm {name}"));
    }
    send(&sandbox, "after", json!({}));
    assert_eq!(changes(&sandbox), ["observed del a", "named del b"]);
}

#[test]
fn a_background_call_stays_open_while_the_host_is_busy() {
    let sandbox = Sandbox::new("");
    send(&sandbox, "before", json!({"command": "touch ~/a"}));
    send(&sandbox, "after", json!({"background": true}));
    send(&sandbox, "turn_end", json!({"busy": true}));
    sandbox.by_hand("touch ~/a");
    send(&sandbox, "session_end", json!({}));
    assert_eq!(changes(&sandbox), ["observed new ~/a"]);
}

#[test]
fn a_mistake_is_named() {
    let sandbox = Sandbox::new("");
    for (event, fields, cause) in [
        ("begin", json!({}), "there is no event `begin`"),
        ("before", json!({"command": "ls", "paths": []}), "only one of"),
        ("before", json!({"command": ["ls"]}), "no text in `command`"),
        ("before", json!({"command": "ls", "shell": "fish"}), "`shell` must be"),
        ("before", json!({"paths": "a"}), "`paths` must be a list"),
    ] {
        assert_says(send(&sandbox, event, fields)["message"].as_str().unwrap(), cause);
    }
}
