//! What the page's buttons do, through the calls that it makes.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, reply};

fn call(sandbox: &Sandbox, call: Value) -> Value {
    let reply = reply(&mut sandbox.takeback_command(&["calls"]), call.to_string().as_bytes());
    let answer: Value = serde_json::from_str(&reply.stdout.trim()["takeback".len()..]).unwrap();
    assert!(answer["error"].is_null(), "{answer}");
    answer
}

fn press(sandbox: &Sandbox, action: Value) {
    let plan = call(sandbox, json!({"call": "plan", "action": action}));
    call(sandbox, json!({"call": "apply", "action": action, "plan": plan["id"]}));
}

/// Of the hunk that replaced this line of `a` in the first turn.
fn undo_hunk(sandbox: &Sandbox, line: usize, options: &[&str]) {
    let (paths, hunk) = ([sandbox.project.join("a")], [line - 1, line, line - 1, line]);
    press(
        sandbox,
        json!({"verb": "undo_hunk", "id": "t1", "paths": paths, "hunk": hunk, "options": options}),
    );
}

#[test]
fn hunks_go_back_one_by_one_and_force_takes_only_what_is_in_the_way() {
    let sandbox = Sandbox::new("seq 40 > a");
    sandbox.agent("a").turn(&["sed -i '3s/.*/X/; 15s/.*/Y/; 30s/.*/Z/' a"]);
    let added = || {
        let diff = sandbox.ok(&["diff", "t1"]);
        String::from_iter(
            diff.lines().filter_map(|it| it.strip_prefix('+')).filter(|it| it.len() == 1),
        )
    };

    undo_hunk(&sandbox, 3, &[]);
    undo_hunk(&sandbox, 15, &[]);
    assert_eq!(added(), "Z");
    sandbox.ok(&["redo", "--yes"]);
    assert_eq!(added(), "YZ");
    undo_hunk(&sandbox, 15, &[]);

    sandbox.by_hand("sed -i '30s/.*/mine/; 22s/.*/also mine/' a");
    undo_hunk(&sandbox, 30, &["force"]);
    assert_eq!(sandbox.read("a"), sandbox.by_hand("seq 40 | sed '22s/.*/also mine/'"));
}

#[test]
fn a_version_from_before_a_rename_goes_to_the_files_present_name() {
    let sandbox = Sandbox::new("seq 20 > a");
    let agent = sandbox.agent("a");
    agent.turn(&["echo first >> a"]);
    let first = sandbox.read("a");
    agent.turn(&["mv a b"]);
    sandbox.by_hand("echo mine > a");
    agent.turn(&["echo second >> b"]);

    let paths = [sandbox.project.join("a")];
    press(&sandbox, json!({"verb": "rewind", "id": "s1", "paths": paths}));
    assert_eq!([sandbox.read("a"), sandbox.read("b")], ["mine\n", &first]);
    press(&sandbox, json!({"verb": "rewind_before", "id": "s1", "paths": paths}));
    assert_eq!(sandbox.read("b"), sandbox.by_hand("seq 20"));
}
