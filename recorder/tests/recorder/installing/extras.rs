//! The chat's command, the MCP server and the skill, and the plugins that bring the same.

use super::*;

const CODEX_CONFIG: &str = ".codex/config.toml";
const SKILL: &str = "skills/undo-with-takeback/SKILL.md";

fn in_plugins(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("plugins").join(path)).unwrap()
}

#[test]
fn shared_files_are_left_as_they_were() {
    for (agent, file, text) in [
        ("codex", CODEX_CONFIG, "model = 'm' # mine"),
        (
            "codex",
            CODEX_CONFIG,
            "\u{feff}model = 'm'\r\n\r\n[mcp_servers.other]\r\ncommand = 'x'\r\n",
        ),
        ("droid", ".factory/mcp.json", ""),
        ("droid", ".factory/mcp.json", "{ \"mcpServers\": { } }"),
        ("copilot", ".copilot/mcp-config.json", "{\r\n\t\"mcpServers\": {\"a\": {}}\r\n}"),
        ("opencode", ".config/opencode/tui.json", "{\n  // mine\n  \"theme\": \"dark\"\n}\n"),
    ] {
        let machine = Machine::new();
        machine.put(file, text);
        machine.ok(&format!("install {agent} --yes"));
        assert!(machine.text(file).contains("takeback"), "{text}");
        assert!(machine.ok(&format!("install {agent}")).contains("nothing to change"));
        machine.ok("uninstall --yes");
        assert_eq!(machine.text(file), text);
    }
}

#[test]
fn what_codex_has_added_to_our_table_goes_with_it() {
    let machine = Machine::new();
    machine.ok("install codex --yes");
    let later = "\n[mcp_servers.takeback.tools.undo]\napproval_mode = 'approve'\n\n# mine\n[tui]\n";
    machine.put(CODEX_CONFIG, machine.text(CODEX_CONFIG) + later);
    machine.ok("uninstall --yes");
    assert_eq!(machine.text(CODEX_CONFIG), "\n# mine\n[tui]\n");
}

#[test]
fn what_is_not_ours_or_cannot_be_read_is_only_a_warning() {
    let files = [
        (".gemini/commands/takeback.toml", "prompt = 'mine'"),
        (CODEX_CONFIG, "mcp_servers.takeback.command = 'mine'"),
        (".copilot/mcp-config.json", r#"{"mcpServers": {"takeback": {"command": "mine"}}}"#),
        (".factory/mcp.json", "{"),
    ];
    let machine = Machine::new();
    files.iter().for_each(|(file, text)| machine.put(file, text));

    assert_eq!(machine.ok("install --yes").matches("is left as it is").count(), files.len());
    assert!(machine.path(CODEX).exists());
    machine.ok("uninstall --yes");
    files.iter().for_each(|(file, text)| assert_eq!(machine.text(file), *text));
}

#[test]
fn the_plugins_have_the_same_events_and_the_same_skill() {
    let machine = Machine::new();
    machine.ok("install claude codex gemini --yes");
    let timeouts = |settings: Value| {
        let events = settings["hooks"].as_object().unwrap().clone().into_iter();
        Vec::from_iter(
            events.map(|(event, groups)| (event, groups[0]["hooks"][0]["timeout"].clone())),
        )
    };

    for (installed, plugin) in [
        (CLAUDE, "claude/hooks/hooks.json"),
        (CODEX, "claude/hooks/codex.json"),
        (GEMINI, "gemini/hooks/hooks.json"),
    ] {
        let plugin = serde_json::from_str(&in_plugins(plugin)).unwrap();
        assert_eq!(timeouts(plugin), timeouts(machine.settings(installed)));
    }
    for folder in ["gemini", "opencode", "pi"] {
        assert_eq!(
            in_plugins(&format!("{folder}/{SKILL}")),
            in_plugins(&format!("claude/{SKILL}"))
        );
    }
}

#[test]
fn the_users_edits_outlast_install_and_uninstall() {
    let mut machine = Machine::new();
    machine.move_binary("old");
    machine.put(".codex/skills/other", "");
    fs::create_dir(machine.path(".gemini")).unwrap();
    symlink("../.codex/skills", machine.path(".gemini/skills")).unwrap();
    machine.ok("install codex gemini --yes");
    machine.put(CODEX_CONFIG, machine.text(CODEX_CONFIG) + "enabled = false\n");
    machine.put(".gemini/commands/takeback.toml", "mine");

    let config = machine.text(CODEX_CONFIG);
    fs::remove_dir_all(machine.path("old")).unwrap();
    machine.move_binary("new");
    machine.ok("install codex gemini --yes");
    assert_eq!(machine.text(CODEX_CONFIG), config.replace("/old/", "/new/"));

    machine.ok("uninstall gemini --yes");
    assert!(machine.path(".codex").join(SKILL).exists());
    assert_eq!(machine.text(".gemini/commands/takeback.toml"), "mine");
}
