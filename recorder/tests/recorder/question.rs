//! The one question. A command that is asked about is run only if it stays in the sandbox.

use std::fs;
use std::os::unix::fs::MetadataExt;

use serde_json::{Value, json};
use takeback::Recorder;

use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

const HOME: &str = "echo work >f; echo secret >key.pem; mkdir ~/Documents ~/Music
                    seq 1000 >~/Documents/thesis; echo melody >~/Music/song";

/// With the store in its usual place, and `*.pem` excluded.
fn lived_in(setup: &str) -> Sandbox {
    let mut sandbox = Sandbox::new(&format!("{HOME}\n{setup}"));
    sandbox.store = sandbox.home.join(".local/state/takeback");
    sandbox.configure("exclude = ['*.pem', 'private/']");
    sandbox
}

/// What Claude Code would ask. The user says no.
fn question(sandbox: &Sandbox, command: &str) -> Option<String> {
    let agent = sandbox.agent("one");
    let call = agent.call("Bash", json!({"command": command}));
    let answer = agent.send("PreToolUse", call.clone())["hookSpecificOutput"].take();
    agent.send("PostToolBatch", json!({"tool_calls": [call]}));

    let reason = answer["permissionDecisionReason"].as_str()?;
    assert_eq!(answer["permissionDecision"], "ask");
    Some(reason.replace(sandbox.home.to_str().unwrap(), "~"))
}

fn send(sandbox: &Sandbox, event: &str, mut fields: Value) -> Value {
    (fields["event"], fields["session"], fields["call"]) = (event.into(), "one".into(), "a".into());
    sandbox.hook("generic", fields.to_string())
}

fn is_stopped(sandbox: &Sandbox, command: &str) -> bool {
    send(sandbox, "before", json!({"command": command, "consent": "stop"}))["question"].is_string()
}

#[test]
fn vital_places_are_asked_about_without_being_copied() {
    let sandbox = lived_in("ln -s ~ up");
    sandbox.agent("one").turn(&["echo more >>f"]);

    for (command, expected) in [
        ("rm -rf ~", "this command may delete your home directory ~ ("),
        ("rm -rf up/", "your home directory"),
        ("rm -rf ~/\"$UNSET\"", "if a variable in it is empty, this command may delete your home"),
        ("cd $UNSET && rm -rf *", "if a variable in it is empty, this command may delete all or"),
        ("bash -c 'rm -rf ~/*'", "all or most of your home directory"),
        ("find ~ -type f -delete", "all or most of your home directory"),
        ("rsync -a --delete ./ ~/", "all or most of your home directory"),
        ("python3 -c 'import shutil; shutil.rmtree(\"..\")'", "your home directory"),
        ("mv ~ ~/../elsewhere", "may move away your home directory"),
        ("cd && rm -rf .local", "delete takeback's history in ~/.local/state/takeback ("),
        ("mv ~/.local/state ~/old", "move away takeback's history"),
        ("find ~/.local -name '*.db' -delete", "takeback's history"),
        ("sudo rm -rf --no-preserve-root /", "delete the root directory / (over "),
        ("rm -rf \"$UNSET\"/*", "all or most of the root directory /"),
        ("rm -rf \"$UNSET\"/usr", "if a variable in it is empty, this command may delete /usr ("),
    ] {
        let asked = question(&sandbox, command).unwrap_or_else(|| panic!("{command}"));
        assert!(asked.contains(expected), "{command}: {asked}");
    }
    assert_eq!(sandbox.bash("grep -rqa melody $TAKEBACK_HOME").status, 1);
    assert_eq!(sandbox.json(&["status"])["running"], json!([]));

    assert_eq!(question(&sandbox, "rm -r ~/Music"), None);
    assert_eq!(sandbox.bash("grep -rqa melody $TAKEBACK_HOME").status, 0);
}

#[test]
fn only_the_destruction_of_data_without_a_copy_is_asked_about() {
    let sandbox = lived_in(
        "mkdir -p private node_modules/a; touch empty.pem; echo 1 >private/a
         echo 1 | tee node_modules/a/test.pem debug.log >~/Music/b.pem",
    );
    sandbox.configure("exclude = ['*.pem', '*.log', 'private/']");

    let sentence = "takeback: this command may delete key.pem (7 B), of which no copy can be kept \
                    (excluded in the config file).";
    assert_eq!(question(&sandbox, "rm f key.pem").unwrap(), sentence);
    for command in [
        "cp f key.pem",
        "mv key.pem old && rm old",
        "rm -r private",
        "rm private/a",
        "rm -r ~/Music/$UNSET",
    ] {
        assert!(question(&sandbox, command).is_some(), "{command}");
    }

    for command in [
        "rm -rf ~/Documents f",
        "rm -rf ~/\"${UNSET:?}\"",
        "rm -rf ~/Documents/$UNSET",
        "find ~ -name '*.tmp' -delete",
        "mv key.pem private ~/Documents",
        "echo >>key.pem; chmod -R go= ~",
        "rm -rf node_modules",
        "rm node_modules/a/test.pem",
        "rm debug.log empty.pem",
        "make clean",
    ] {
        assert_eq!(question(&sandbox, command), None, "{command}");
    }
    let [before, _] = sandbox.agent("one").write("key.pem", "new");
    assert!(before["hookSpecificOutput"].is_null(), "{before}");
}

#[cfg(target_os = "linux")]
#[test]
fn what_cannot_be_read_is_asked_about_if_it_can_be_deleted() {
    let sandbox = Sandbox::unprivileged(
        "mkdir fixed closed; echo 1 | tee loose fixed/a >closed/a
         chmod 000 loose fixed/a closed; chmod 500 fixed",
    );
    for command in ["rm -f loose", "chmod 700 closed; rm -r closed", "sudo rm -r fixed"] {
        assert_says(&question(&sandbox, command).expect(command), "(not readable)");
    }
    assert_eq!(question(&sandbox, "rm -rf fixed closed"), None);
}

#[test]
fn what_an_empty_variable_takes_comes_back_if_it_can_be_kept() {
    let sandbox = lived_in("mkdir -p node_modules/a; echo 1 >node_modules/a/b");
    let before = sandbox.by_hand("cat ~/Documents/thesis node_modules/a/b");
    sandbox.agent("one").turn(&["rm -rf ~/Documents/$UNSET node_modules/$UNSET"]);
    assert!(!sandbox.home.join("Documents").exists());

    sandbox.ok(&["undo", "--yes"]);
    assert_eq!(sandbox.by_hand("cat ~/Documents/thesis node_modules/a/b"), before);
}

#[test]
fn a_stopped_command_passes_in_the_turn_after_the_users_next_prompt() {
    for command in ["rm -rf ~", "rm key.pem"] {
        let sandbox = lived_in("");
        let prompt = |injected: bool| send(&sandbox, "turn_start", json!({"injected": injected}));
        assert!(is_stopped(&sandbox, command) && is_stopped(&sandbox, command));
        prompt(true);
        sandbox.agent("another").prompt("yes");
        assert!(is_stopped(&sandbox, command));

        prompt(false);
        assert!(!is_stopped(&sandbox, command) && !is_stopped(&sandbox, command));
        assert!(is_stopped(&sandbox, &format!("{command} f")));
        prompt(false);
        assert!(is_stopped(&sandbox, command));
    }
}

#[test]
fn each_host_is_stopped_in_its_own_form_until_a_person_has_spoken() {
    let denial = "/hookSpecificOutput/permissionDecision";
    let cursor = json!({"cursor_version": "3", "conversation_id": "1"});
    for (host, own, [prompt, before, tool], decision, injected) in [
        (
            "claude",
            json!({"permission_mode": "dontAsk"}),
            ["UserPromptSubmit", "PreToolUse", "Bash"],
            denial,
            json!({"prompt": "go on", "source": "loop_wakeup"}),
        ),
        (
            "claude",
            cursor,
            ["beforeSubmitPrompt", "preToolUse", "Shell"],
            "/permission",
            json!({"prompt": "<system_notification>done"}),
        ),
        (
            "codex",
            json!({}),
            ["UserPromptSubmit", "PreToolUse", "Bash"],
            denial,
            json!({"prompt": "help", "agent_id": "sub"}),
        ),
        (
            "gemini",
            json!({}),
            ["BeforeAgent", "BeforeTool", "run_shell_command"],
            "/decision",
            json!({"prompt": "User steering update:\n<user_input>"}),
        ),
    ] {
        let sandbox = lived_in("");
        let send = |event: &str, fields: &Value| {
            let mut payload =
                json!({"hook_event_name": event, "session_id": "1", "cwd": sandbox.project});
            for more in [&own, fields] {
                payload.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
            }
            sandbox.hook(host, payload.to_string())
        };
        let call =
            json!({"tool_name": tool, "tool_use_id": "a", "tool_input": {"command": "rm -r ~"}});

        assert_eq!(send(before, &call).pointer(decision).unwrap(), "deny", "{prompt}");
        send(prompt, &injected);
        assert_says(&send(before, &call).to_string(), "your home directory");
        send(prompt, &json!({"prompt": "yes"}));
        assert_eq!(send(before, &call).pointer(decision), None, "{prompt}");
    }
}

#[test]
fn a_stopped_or_declined_call_leaves_no_link_and_takes_no_save() {
    for end in ["stopped", "PostToolBatch", "Interrupt"] {
        let sandbox = lived_in("head -c 20000000 /dev/urandom >~/big");
        let (agent, command) = (sandbox.agent("one"), "rm ~/big f key.pem");
        let call = agent.call("Bash", json!({"command": command}));
        if end == "stopped" {
            assert!(is_stopped(&sandbox, command));
        } else {
            assert_says(&agent.send("PreToolUse", call.clone()).to_string(), "\"ask\"");
            sandbox.by_hand("echo meanwhile >>f");
            agent.send(end, json!({"tool_calls": [call], "reason": "permission_denied"}));
        }

        assert_eq!(fs::metadata(sandbox.home.join("big")).unwrap().nlink(), 1, "{end}");
        sandbox.by_hand("echo later >>f");
        agent.prompt("no");
        let steps = sandbox.json(&["log", "--all"])["steps"].take();
        assert!(steps.as_array().unwrap().iter().all(|it| it["kind"] == "external"), "{steps}");
        assert_eq!(sandbox.json(&["status"])["running"], json!([]), "{end}");
    }
}

#[test]
fn the_question_needs_neither_the_store_nor_the_config_file() {
    let config = "echo nonsense >~/.config/takeback/config.toml";
    let journal = "mkdir -p $TAKEBACK_HOME; echo x >$TAKEBACK_HOME/journal.db";
    for damage in [config, journal, "touch ~/.local"] {
        let sandbox = lived_in("");
        sandbox.by_hand(damage);
        assert_says(&question(&sandbox, "rm -rf ~").expect(damage), "your home directory");

        let send = |event: &str| {
            let event = json!({"event": event, "session": "1", "call": "a", "command": "rm -rf ~", "consent": "stop"});
            let mut hook = sandbox.takeback_command(&["hook", "generic"]);
            reply(hook.env("TMPDIR", sandbox.home.parent().unwrap()), event.to_string().as_bytes())
                .stdout
        };
        let asks =
            ["before", "before", "turn_start", "before"].map(|it| send(it).contains("question"));
        assert_eq!(asks, [true, true, false, false], "{damage}");
    }
}

#[test]
fn after_a_yes_the_project_comes_back_and_the_rest_is_said_to_be_lost() {
    for command in ["bash -c 'rm -rf ~/*'", "find ~/* -type f ! -path '*/.*' -delete"] {
        let sandbox = lived_in("rm key.pem");
        let agent = sandbox.agent("one");
        agent.prompt("go");
        assert_says(&agent.bash(command)[0].to_string(), "\"ask\"");
        agent.stop();

        let undo = sandbox.takeback(&["undo", "--yes"]);
        assert_eq!((undo.status, &*sandbox.read("f")), (3, "work\n"), "{undo:?}");
        assert_says(&undo.stdout, "Documents");
    }
}

#[test]
fn a_host_that_repeats_the_call_or_ignores_the_question_gets_everything_kept() {
    for consents in [vec![json!("ask"), json!("given")], vec![Value::Null]] {
        let sandbox = lived_in("rm key.pem");
        let (command, before) = ("rm -rf ~/*", sandbox.by_hand("cat f ~/Documents/thesis"));
        for consent in consents {
            let answer = send(&sandbox, "before", json!({"command": command, "consent": consent}));
            assert_eq!(answer["question"].is_string(), consent != "given");
            assert_eq!(answer["question"], answer["message"]);
        }
        sandbox.by_hand(command);
        send(&sandbox, "after", json!({}));

        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.by_hand("cat f ~/Documents/thesis"), before);
    }
}

#[test]
fn recording_goes_on_after_the_store_has_gone() {
    for command in ["rm -rf ~/.local", "mv ~/.local ~/old"] {
        let sandbox = lived_in("");
        let agent = sandbox.agent("one");
        agent.prompt("go");
        assert_eq!(agent.bash(command)[1], Value::Null);
        agent.bash("rm f");
        agent.stop();

        sandbox.ok(&["undo", "--yes"]);
        assert_eq!(sandbox.read("f"), "work\n");
    }
}

#[test]
fn the_config_file_turns_it_into_a_warning() {
    let sandbox = lived_in("");
    sandbox.configure("exclude = ['*.pem']\nwhen-unprotected = 'warn'");
    for (command, warning) in [("rm -rf ~", "your home"), ("rm key.pem", "cannot be protected")] {
        assert_eq!(question(&sandbox, command), None);
        let answer = send(&sandbox, "before", json!({"command": command, "consent": "stop"}));
        assert!(answer["question"].is_null());
        assert_says(answer["message"].as_str().unwrap(), warning);
    }
    sandbox.ok(&["run", "rm key.pem"]);
}

#[test]
fn run_asks_on_a_terminal_and_refuses_without_one() {
    const IN_TERMINAL: &str = "import os, pty, subprocess, sys
keyboard, terminal = pty.openpty()
os.write(keyboard, sys.argv[1].encode() + b'\\n')
sys.exit(subprocess.run(sys.argv[2:], stdin=terminal).returncode)";

    for command in ["rm f key.pem", "rm -r f ~/.local"] {
        let sandbox = lived_in("");
        let answering = |answer| {
            let run = ["-c", IN_TERMINAL, answer, env!("CARGO_BIN_EXE_takeback"), "run", command];
            reply(sandbox.command("python3").args(run), b"")
        };
        for (refused, why) in
            [(sandbox.takeback(&["run", command]), "--yes"), (answering("n"), "[y/N]")]
        {
            assert_eq!((refused.status, &*sandbox.read("f")), (125, "work\n"));
            assert_says(&refused.stderr, "this command may delete");
            assert_says(&refused.stderr, why);
        }

        assert_eq!(answering("y").status, 0);
        assert!(!sandbox.project.join("f").exists());
        sandbox.by_hand("echo 1 | tee f >key.pem");
        sandbox.ok(&["run", "--yes", command]);
        assert!(!sandbox.project.join("f").exists());
    }
}

#[test]
fn the_library_gives_the_question_in_its_reply() {
    let sandbox = Sandbox::new("");
    let command = format!("rm -r {}", sandbox.store.display());
    let event = json!({"event": "before", "session": "1", "call": "a", "cwd": sandbox.project, "command": command});

    let recorder = Recorder::open_at(&sandbox.store).unwrap();
    let reply = recorder.send(&event.to_string()).unwrap();
    assert_says(reply.question.as_ref().unwrap(), "takeback's history");
    assert_eq!(reply.for_user, [reply.question.unwrap()]);

    let recorder = recorder.with_config("when-unprotected = 'warn'").unwrap();
    assert_eq!(recorder.send(&event.to_string()).unwrap().question, None);
}
