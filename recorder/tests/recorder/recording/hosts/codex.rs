use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::super::{changes, message};
use super::{payloads, prompts, send_quietly, steps};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// Stand-ins: a patch changes the files in its headers, and nothing waits.
const STAND_INS: &str = r#"
sleep() { :; }; python3() { :; }; applypatch() { apply_patch "$@"; }
apply_patch() {
    while read -r _ verb _ path; do
        case $verb in
            Add | Update) mkdir -p "./$(dirname "${path#"$PWD"/}")" && echo x >>"$path"; last=$path ;;
            Move) mv "$last" "$path" ;;
            Delete) rm "$path" ;;
        esac
    done < <(tr -d '\r' <<<"${1-$(cat)}")
}"#;

fn write_transcript(path: &Path, version: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let header = json!({"type": "session_meta", "payload": {"cli_version": version}});
    fs::write(path, format!("{header}\n{{}}\n")).unwrap();
}

/// Does what Codex did for a call. The patch with the line "absent" did not apply.
fn perform(sandbox: &Sandbox, call: &Value) {
    let Some(text) = call["tool_input"]["command"].as_str().filter(|it| !it.contains("-absent"))
    else {
        return;
    };
    let command = if call["tool_name"] == "Bash" { text } else { r#"apply_patch "$0""# };
    let mut bash = sandbox.command("bash");
    bash.args(["-c", &format!("{STAND_INS}\n{command}"), text]);
    bash.current_dir(call["cwd"].as_str().unwrap()).output().unwrap();
}

/// One conversation, in its first turn.
struct Codex<'s> {
    sandbox: &'s Sandbox,
    transcript: PathBuf,
}

impl<'s> Codex<'s> {
    fn new(sandbox: &'s Sandbox, version: &str) -> Self {
        let codex = Self { sandbox, transcript: sandbox.home.join("transcript.jsonl") };
        write_transcript(&codex.transcript, version);
        codex.send("UserPromptSubmit", &json!({"prompt": "go"}));
        codex
    }

    /// Gives what the user is told.
    fn send(&self, event: &str, fields: &Value) -> String {
        let mut payload = json!({
            "hook_event_name": event, "session_id": "one",
            "cwd": self.sandbox.project, "transcript_path": self.transcript,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        message(self.sandbox.hook("codex", payload.to_string()))
    }

    /// Both hooks of a call that does what `script` does.
    fn around(&self, call: &Value, script: &str) -> String {
        let before = self.send("PreToolUse", call);
        self.sandbox.by_hand(script);
        before + &self.send("PostToolUse", call)
    }

    fn stop(&self) -> String {
        self.send("Stop", &json!({}))
    }
}

fn call(id: &str, tool: &str, command: &str) -> Value {
    json!({"tool_use_id": id, "tool_name": tool, "tool_input": {"command": command}})
}

fn patch(path: &str) -> String {
    format!("*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch")
}

#[test]
fn captured_conversations_are_recorded_and_undone() {
    let sandbox = Sandbox::new("mkdir sub; echo one | tee a.txt b.txt c.txt");
    let payloads = payloads(&sandbox, include_str!("captured/codex.jsonl"));
    for payload in &payloads {
        write_transcript(payload["transcript_path"].as_str().unwrap().as_ref(), "0.177.3");
    }
    let before = sandbox.tree();
    let mut trees = Vec::new();
    for (payload, next) in payloads.iter().zip(payloads.iter().cycle().skip(1)) {
        send_quietly(&sandbox, "codex", payload);
        let is_wrapper = payload["tool_name"] == "Bash" && next["parent_tool_use_id"].is_string();
        match payload["hook_event_name"].as_str().unwrap() {
            "PreToolUse" if !is_wrapper && next["hook_event_name"] != "PermissionRequest" => {
                perform(&sandbox, payload)
            }
            "UserPromptSubmit" => trees.push(sandbox.tree()),
            _ => {}
        }
    }
    assert_eq!(
        steps(&sandbox),
        "new.txt sub/wd.txt fail.txt a.txt+b.txt+c.txt+d+d/add.txt+sub/b2.txt h1.txt sub/h2.txt \
         h3.txt sub/h4.txt par.txt par.txt p3.txt bg.txt unpolled.txt new.txt sub/code.txt \
         code2.txt cpar.txt sub/cpar.txt ~/.local+~/.local/state+~/.local/state/x+~/outside.txt+in.txt \
         fromsub.txt crlf.txt+nonl.txt a.txt b.txt crlf.txt+nonl.txt sp ace.txt ~+~/tilde.txt \
         abs.txt wrapped.txt u$USER.txt v.txt arg.txt crlfpatch.txt part1.txt started"
    );
    trees.push(sandbox.tree());
    trees.dedup();
    for tree in trees.iter().rev().skip(1) {
        let log = sandbox.json(&["log", "--all"]);
        let turns = log["turns"].as_array().unwrap();
        let last = turns.iter().rfind(|it| it["undone"] == "no" && it["files"] != 0).unwrap();
        sandbox.ok(&["undo", last["id"].as_str().unwrap(), "--yes"]);
        assert_eq!(sandbox.tree(), *tree);
    }
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn a_captured_old_codex_loses_no_change_in_the_project() {
    let sandbox = Sandbox::new("mkdir sub");
    let mut said = String::new();
    for mut payload in payloads(&sandbox, include_str!("captured/codex-0.165.jsonl")) {
        write_transcript(payload["transcript_path"].as_str().unwrap().as_ref(), "0.165.0");
        said += &message(sandbox.hook("codex", payload.to_string()));
        if payload["hook_event_name"] == "PreToolUse" {
            if payload["tool_use_id"] == "call_1_0" {
                payload["cwd"] = json!(sandbox.project.join("sub"));
            }
            perform(&sandbox, &payload);
        }
    }
    assert_eq!(steps(&sandbox), "sub/wd.txt sub/h2.txt");
    assert_eq!(said.matches("older than 0.166").count(), 1, "{said}");
}

#[test]
fn a_command_is_complete_only_if_the_version_is_known_to_give_its_directory() {
    for (version, warning) in [
        ("0.166.0", None),
        ("1.0.0-alpha.1", None),
        ("0.99.0", Some("older than 0.166")),
        ("", Some("no transcript to show")),
    ] {
        let sandbox = Sandbox::new("mkdir sub; touch sub/a.o");
        let codex = Codex::new(&sandbox, version);
        // Where Codex says that it runs, it would remove nothing.
        let said = codex.around(&call("1", "Bash", "rm -f *.o; touch b"), "rm sub/a.o; touch b");
        let step = &sandbox.json(&["log"])["steps"][0];
        assert_eq!(step["complete"], warning.is_none(), "{version}");
        let Some(warning) = warning else { continue };
        assert_says(&said, warning);
        assert_says(&step["gaps"].to_string(), warning);
        assert_eq!(changes(&sandbox), ["named new b", "observed del sub/a.o"]);
    }
}

#[test]
fn a_patch_in_the_shell_is_one_step_that_ends_with_its_nested_call() {
    let sandbox = Sandbox::new("mkdir out; echo out >.gitignore; echo old >out/a");
    let codex = Codex::new(&sandbox, "0.177.3");
    let command = format!("cd out && apply_patch <<'EOF'\n{}\nEOF", patch("a"));
    codex.send("PreToolUse", &call("outer", "Bash", &command));
    let mut nested = call("inner", "apply_patch", &patch("a"));
    nested["parent_tool_use_id"] = "outer".into();
    nested["cwd"] = json!(sandbox.project.join("out"));
    codex.around(&nested, "echo x >out/a");
    assert_eq!(steps(&sandbox), "out/a");
    assert_eq!(changes(&sandbox), ["named mod out/a"]);
}

#[test]
fn a_call_with_no_after_hook_is_settled_when_the_turn_ends() {
    let literal = format!("apply_patch <<EOF\n{}\nEOF", patch("out/$HOME"));
    for (tool, command) in [
        ("Bash", literal.as_str()),
        ("Bash", "sleep 20; echo x >'out/$HOME'"),
        ("apply_patch", &patch("out/$HOME")),
    ] {
        let sandbox = Sandbox::new("mkdir out; echo out >.gitignore; echo old >'out/$HOME'");
        let codex = Codex::new(&sandbox, "0.168.0");
        codex.send("PreToolUse", &call("1", tool, command));
        sandbox.by_hand("echo x >'out/$HOME'");
        assert_eq!(codex.stop(), "takeback: 1 file changed +1 −1");
        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.read("out/$HOME"), "old\n");
    }
}

#[test]
fn what_is_typed_into_a_running_shell_is_found_by_a_scan() {
    for shell in ["sh", "bash", "bash -i", "python3", "ed"] {
        let sandbox = Sandbox::new("touch a");
        Codex::new(&sandbox, "0.177.3").around(&call("1", "Bash", shell), "rm a");
        assert_eq!(changes(&sandbox), ["observed del a"], "{shell}");
    }
}

#[test]
fn a_subagent_outlives_the_turn_and_its_calls_end_with_it() {
    let sandbox = Sandbox::new("touch a b");
    let codex = Codex::new(&sandbox, "0.177.3");
    let [mut removal, mut denied] = [call("1", "Bash", "rm a"), call("2", "Bash", "rm b")];
    for call in [&mut removal, &mut denied] {
        call["agent_id"] = "sub".into();
        codex.send("PreToolUse", call);
    }
    codex.send("UserPromptSubmit", &json!({"prompt": "a task", "agent_id": "sub"}));
    codex.stop();
    codex.send("SubagentStop", &json!({"agent_id": "another"}));
    sandbox.by_hand("rm a");
    codex.send("PostToolUse", &removal);
    codex.send("SubagentStop", &json!({"agent_id": "sub"}));
    assert_eq!(prompts(&sandbox), ["go"]);
    sandbox.by_hand("rm b");
    codex.stop();
    assert_eq!(changes(&sandbox), ["named del a", "external del b"]);
}

#[test]
fn a_remote_patch_claims_no_local_file() {
    let sandbox = Sandbox::new("touch a");
    let codex = Codex::new(&sandbox, "0.177.3");
    let mut remote = call("1", "apply_patch", &patch("a"));
    remote["tool_target_is_remote"] = true.into();
    assert_says(&codex.around(&remote, "echo mine >a"), "another machine is not recorded");
    codex.stop();
    assert_eq!(changes(&sandbox), ["external mod a"]);
}

#[test]
fn an_interrupted_command_may_still_write() {
    let sandbox = Sandbox::new("echo old >a");
    let codex = Codex::new(&sandbox, "0.177.3");
    codex.send("PreToolUse", &call("1", "Bash", "sleep 20; rm a"));
    codex.send("Interrupt", &json!({}));
    sandbox.by_hand("rm a");
    assert_says(&sandbox.ok(&["undo", "--yes"]), "may still be running");
    assert_eq!(sandbox.read("a"), "old\n");
}
