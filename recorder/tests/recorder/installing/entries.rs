//! The entries themselves.

use super::*;

/// If this fails, an upgrade would cancel every user's approval in Codex.
#[test]
fn the_entries_never_change() {
    let mut machine = Machine::new();
    machine.move_binary("a b");
    machine.ok("install claude codex gemini --yes");
    let claude = "SessionStart UserPromptSubmit PreToolUse PostToolUse PostToolUseFailure \
                  PostToolBatch Stop StopFailure Interrupt SessionEnd";
    for (file, agent, events) in [
        (CLAUDE, "claude", claude),
        (
            CODEX,
            "codex",
            "SessionStart UserPromptSubmit PreToolUse PostToolUse SubagentStop Stop Interrupt SessionEnd",
        ),
        (GEMINI, "gemini", "SessionStart BeforeAgent BeforeTool AfterTool AfterAgent SessionEnd"),
    ] {
        let command = format!("'{}' hook {agent} 2>/dev/null || true", machine.binary.display());
        let mut expected = serde_json::json!({});
        for event in events.split(' ') {
            let timeout = match (agent, event) {
                ("gemini", _) => 60_000,
                ("codex", "SessionEnd" | "Interrupt") => 3,
                _ => 60,
            };
            expected["hooks"][event] = serde_json::json!([
                {"hooks": [{"type": "command", "command": command, "timeout": timeout}]}
            ]);
        }
        assert_eq!(machine.settings(file), expected);
    }
}

#[test]
fn an_entry_runs_from_any_path_and_never_blocks() {
    for folder in ["plain", "a b", "it's \"$HOME\" `id` \\ é*;#"] {
        let mut machine = Machine::new();
        machine.move_binary(folder);
        machine.ok("install claude --yes");
        let command = command_in(&machine.settings(CLAUDE), "SessionStart");
        let payload = serde_json::json!({
            "hook_event_name": "SessionStart", "session_id": "1", "cwd": machine.sandbox.project,
        });
        let fire = || {
            let mut shell = machine.sandbox.command("/bin/sh");
            let reply = reply(shell.args(["-c", &command]), payload.to_string().as_bytes());
            assert_eq!((reply.status, &*reply.stdout, &*reply.stderr), (0, "", ""), "{command}");
        };
        fire();
        assert!(machine.sandbox.store.join("journal.db").exists(), "{command}");
        assert!(machine.ok("install claude").contains("nothing to change"));
        fs::remove_file(&machine.binary).unwrap();
        fire();
    }
}

#[test]
fn a_binary_that_has_moved_is_repaired_in_place() {
    let mut machine = Machine::new();
    let before = machine.sandbox.tree();
    machine.move_binary("old-place");
    machine.ok("install codex pi opencode --yes");
    let old = [CODEX, PI, OPENCODE].map(|file| machine.text(file));
    fs::remove_dir_all(machine.path("old-place")).unwrap();
    machine.move_binary("new-place");
    assert!(machine.ok("install --yes").contains("instead of"));
    for (file, old) in [CODEX, PI, OPENCODE].into_iter().zip(old) {
        assert!(old.contains("old-place/takeback"));
        assert_eq!(machine.text(file), old.replace("old-place", "new-place"));
    }
    machine.ok("uninstall --yes");
    fs::remove_dir_all(machine.path("new-place")).unwrap();
    assert_eq!(machine.sandbox.tree(), before);
}

#[test]
fn a_link_on_path_is_named_rather_than_its_target() {
    let machine = Machine::new();
    symlink(BINARY, machine.path("bin/takeback")).unwrap();
    machine.ok("install codex --yes");
    assert!(command_in(&machine.settings(CODEX), "Stop").contains("/home/bin/takeback"));
}
