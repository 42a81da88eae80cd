//! `takeback doctor`.

use super::*;

impl Machine {
    /// The report must have exactly one problem, with this in it.
    #[track_caller]
    fn has_problem(&self, expected: &str) {
        let Reply { status, stdout, .. } = self.run("doctor");
        let problems = Vec::from_iter(stdout.lines().filter(|it| it.starts_with("  FIX")));
        assert!(status == 1 && matches!(*problems, [it] if it.contains(expected)), "{stdout}");
    }

    fn codex(&self, version: &str, trust: &str) {
        let hook = serde_json::json!({"command": "takeback hook codex", "trustStatus": trust});
        let list = serde_json::json!({"id": 2, "result": {"data": [{"hooks": [hook]}]}});
        let server = format!(
            "read a; echo '{{\"id\":1,\"result\":{{}}}}'; read a; read a; echo noise; echo '{list}'; read a"
        );
        self.program(
            "codex",
            &format!("case $1 in --version) echo codex-cli {version};; *) {server};; esac"),
        );
    }
}

#[test]
fn it_follows_an_agent_from_found_to_fired() {
    let machine = Machine::new();
    machine.has_problem("no agent");
    machine.program("claude", "echo '2.10.0 (Claude Code)'");
    machine.has_problem("not installed");
    assert!(!machine.sandbox.store.exists());
    machine.ok("install --yes");
    assert!(machine.ok("doctor").contains("no hook has fired"));
    machine.sandbox.agent("one").prompt("hello");
    let report: Value = machine.ok("doctor --json").parse().unwrap();
    let [claude, codex] = [&report["agents"][0], &report["agents"][1]];
    assert!(report["ok"] == true && claude["version"] == "2.10.0" && claude["last_fired"].is_i64());
    assert!(codex["present"] == false && codex["last_fired"].is_null());
    machine.put(CLAUDE, machine.text(CLAUDE).replace("\"Stop\"", "\"Other\""));
    machine.has_problem("no hook for Stop");
    machine.ok("install --yes");
    machine.ok("install --yes --project");
    machine.has_problem("twice");
}

#[test]
fn it_sends_an_older_installation_back_to_install() {
    let machine = Machine::new();
    machine.ok("install claude codex --yes");
    for (agent, file, events) in
        [("claude", CLAUDE, &["StopFailure", "Interrupt"][..]), ("codex", CODEX, &["Interrupt"])]
    {
        let current = machine.settings(file);
        let mut older = current.clone();
        older["hooks"].as_object_mut().unwrap().retain(|event, _| !events.contains(&&**event));
        machine.put(file, older.to_string());

        machine.has_problem(&format!("has no hook for {}", events.join(", ")));
        let said = machine.run("doctor").stdout;
        assert!(said.contains(&format!("Run `takeback install {agent}`.")), "{said}");

        machine.ok(&format!("install {agent} --yes"));
        assert_eq!(machine.settings(file), current);
        machine.ok("doctor");
    }
}

#[test]
fn it_sees_a_lost_binary_and_an_old_plugin() {
    let mut machine = Machine::new();
    machine.move_binary("old");
    machine.ok("install pi --yes");
    machine.move_binary("new");
    fs::remove_dir_all(machine.path("old")).unwrap();
    machine.has_problem("is gone");
    machine.ok("install --yes");
    machine.put(PI, machine.text(PI) + "// more");
    machine.has_problem("not this release's");
    machine.ok("install --yes");
    machine.ok("doctor");
}

#[test]
fn it_sees_settings_that_switch_hooks_off() {
    let machine = Machine::new();
    machine.ok("install claude codex gemini --yes");
    for (file, text, setting) in [
        (".claude/settings.json", r#"{"disableAllHooks": true}"#, "disableAllHooks"),
        (".gemini/settings.json", r#"{"hooksConfig": {"enabled": false}}"#, "hooksConfig.enabled"),
        (
            ".gemini/settings.json",
            r#"{"hooksConfig": {"disabled": ["takeback hook gemini"]}}"#,
            "disabled",
        ),
        (".codex/config.toml", "[features]\nhooks = false", "features.hooks"),
    ] {
        machine.put(&format!("project/{file}"), text);
        machine.has_problem(setting);
        fs::remove_file(machine.sandbox.project.join(file)).unwrap();
    }
    machine.put(CODEX, machine.text(CODEX) + "// mine");
    machine.has_problem("has comments");
}

#[test]
fn it_sees_a_matcher_that_leaves_tools_out() {
    let machine = Machine::new();
    machine.ok("install claude gemini --yes");
    for (file, event) in [(CLAUDE, "PreToolUse"), (GEMINI, "AfterTool")] {
        let mut settings = machine.settings(file);
        settings["hooks"]["SessionStart"][0]["matcher"] = "startup".into();
        settings["hooks"][event][0]["matcher"] = "Edit|Write".into();
        machine.put(file, settings.to_string());
        machine.has_problem(&format!("limits {event} to some tools"));
        settings["hooks"][event][0]["matcher"] = "*".into();
        machine.put(file, settings.to_string());
        machine.ok("doctor");
    }
}

#[test]
fn it_asks_codex_about_trust_and_approves_nothing() {
    let machine = Machine::new();
    machine.ok("install codex --yes");
    for trust in ["untrusted", "modified"] {
        machine.codex("0.177.3", trust);
        let before = machine.sandbox.tree();
        machine.has_problem("not trusted");
        assert_eq!(machine.sandbox.tree(), before);
    }
    machine.codex("0.99.0", "trusted");
    machine.has_problem("too old");
    machine.codex("0.166.0", "trusted");
    assert!(machine.ok("doctor --json").contains("\"trusted\":true"));
    machine.program("codex", "exit 1");
    machine.has_problem("cannot ask");
}

#[test]
fn it_reads_the_error_log_the_config_and_the_rules() {
    let machine = Machine::new();
    machine.ok("install claude --yes");
    for file in [".config/takeback/config.toml", ".config/bashpaths/rules.toml"] {
        machine.put(file, "\n= broken");
        machine.has_problem(file);
        machine.put(file, "");
    }
    fs::write(machine.sandbox.store.join("errors.log"), "1000 long ago\n").unwrap();
    assert!(!machine.ok("doctor").contains("long ago"));
    machine.sandbox.hook("claude", "not JSON");
    machine.has_problem("an error was logged just now");
}
