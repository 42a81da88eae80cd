//! All else in a file of settings stays.

use super::*;

const THEIRS: &str = r#"{"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}"#;

#[test]
fn installing_only_adds_and_uninstalling_is_exact() {
    let machine = Machine::new();
    let layouts = [
        "",
        " \n",
        "// only a comment",
        "{}",
        "{ }\n",
        "{\n}\n",
        "{ // none\n}",
        "{/* none */}",
        "{\"z\":1,\"a\":1.50}",
        "{ \"z\": \"é\" }",
        "{\"hooks\":{}}",
        "{\"hooks\":{\"Stop\":[]},\"z\":1}",
        "{\n\t\"hooks\": {\n\t},\n\t\"a\": [ ] // why, }  \n\n}\n\n",
        "{\n  \"hooks\": { \"Stop\": [ ], \"Other\": [] }\n}",
        "{\n  \"hooks\": {\"Stop\": [ // none\n]}\n}",
        "{\"hooks\":{\"Stop\":[THEIRS]}}",
        "{\"hooks\": {}, \"hooks\": {\"Stop\": [THEIRS]}}",
        "/* a */ {\n    \"hooks\": {\n        \"Stop\": [\n            THEIRS /* , */ // b\n            // c\n        ]\n    }\n} // d",
    ];
    for layout in layouts.map(|it| it.replace("THEIRS", THEIRS)) {
        for text in [format!("\u{feff}{}", layout.replace('\n', "\r\n")), layout] {
            machine.put(CLAUDE, &text);
            machine.ok("install claude --yes");
            let installed = machine.text(CLAUDE);
            let mut letters = installed.chars();
            assert!(text.chars().all(|it| letters.any(|own| own == it)), "{text}\n{installed}");
            assert_eq!(installed.matches(" hook claude ").count(), 10, "{installed}");
            if text.contains('\r') {
                assert_eq!(installed.matches('\n').count(), installed.matches("\r\n").count());
            }
            machine.ok("uninstall claude --yes");
            assert_eq!(machine.text(CLAUDE), text, "{installed}");
        }
    }
}

#[test]
fn an_entry_goes_last_and_is_laid_out_like_its_neighbours() {
    let machine = Machine::new();
    machine.put(
        CODEX,
        format!("{{\n\t\"hooks\": {{\n\t\t\"Stop\": [\n\t\t\t{THEIRS}\n\t\t]\n\t}}\n}}\n"),
    );
    machine.ok("install codex --yes");
    let expected =
        format!("{THEIRS},\n\t\t\t{{\n\t\t\t\t\"hooks\": [\n\t\t\t\t\t{{\n\t\t\t\t\t\t\"type\"");
    assert!(machine.text(CODEX).contains(&expected), "{}", machine.text(CODEX));
    assert!(command_in(&machine.settings(CODEX), "Stop").contains("hook codex"));
}

#[test]
fn what_was_added_since_survives_even_without_the_store() {
    let machine = Machine::new();
    machine.ok("install codex --yes");
    let (mut settings, theirs) = (machine.settings(CODEX), THEIRS.parse::<Value>().unwrap());
    settings["hooks"]["Stop"].as_array_mut().unwrap().push(theirs.clone());
    let shared = settings["hooks"]["PreToolUse"][0]["hooks"].as_array_mut().unwrap();
    shared.insert(0, theirs["hooks"][0].clone());
    let expected = serde_json::json!({
        "hooks": {"Stop": [theirs], "PreToolUse": [{"hooks": theirs["hooks"]}]},
    });
    for text in [format!("{settings:#}"), settings.to_string()] {
        machine.put(CODEX, text);
        assert!(machine.ok("uninstall --yes").contains("Approve those that came after"));
        assert_eq!(machine.settings(CODEX), expected);
        fs::remove_dir_all(&machine.sandbox.store).ok();
    }
}

#[test]
fn links_and_modes_stay() {
    let machine = Machine::new();
    machine.sandbox.by_hand(
        "cd; mkdir dots .claude .codex; echo {} | tee dots/a > dots/b; chmod 640 dots/a
         ln -s ../dots/a .claude/settings.json; ln dots/b .codex/hooks.json",
    );
    let before = machine.sandbox.tree();
    machine.ok("install --yes");
    assert!(
        machine.text("dots/a").contains("hook claude")
            && machine.text("dots/b").contains("hook codex")
    );
    machine.ok("uninstall --yes");
    assert_eq!(machine.sandbox.tree(), before);
}

#[test]
fn one_file_that_cannot_be_parsed_stops_everything() {
    let machine = Machine::new();
    machine.put(CLAUDE, "{}");
    for (text, place) in [
        (&b"{\n  \"a\": 1\n  \"b\": 2\n}"[..], "line 2, column 9"),
        (b"{\n  \"a\": 1,\n}", "line 2, column 9"),
        (b"{\n\"\xc3\xa9\": @}", "line 2, column 6"),
        (b"{\n\"\xff\": 1}", "line 2, column 2"),
        (b"\n[]", "line 2, column 1"),
        (b"{\"hooks\": null}", "line 1, column 11"),
        (b"{\"hooks\": {\n\"AfterTool\": {}}}", "line 2, column 14"),
    ] {
        machine.put(GEMINI, text);
        let (before, reply) = (machine.sandbox.tree(), machine.run("install --yes"));
        assert!(reply.stderr.contains(&format!("{GEMINI}: {place}")), "{reply:?}");
        assert_eq!((reply.status, machine.sandbox.tree()), (1, before));
    }
}

#[test]
fn a_linked_plugin_is_unlinked_and_its_source_stays() {
    let (machine, source) = (Machine::new(), include_str!("../../../plugins/pi/takeback.ts"));
    machine.put("checkout/takeback.ts", source);
    fs::create_dir_all(machine.path(".pi/agent/extensions")).unwrap();
    symlink(machine.path("checkout/takeback.ts"), machine.path(PI)).unwrap();
    machine.ok("uninstall --yes");
    assert!(!machine.path(PI).is_symlink());
    assert_eq!(machine.text("checkout/takeback.ts"), source);
}

#[test]
fn a_file_that_two_agents_share_is_not_written_twice() {
    let machine = Machine::new();
    machine.put(CLAUDE, "{}");
    fs::create_dir(machine.path(".codex")).unwrap();
    symlink(machine.path(CLAUDE), machine.path(CODEX)).unwrap();
    let refused = machine.run("install --yes");
    assert!(refused.status == 1 && refused.stderr.contains("the same file"), "{refused:?}");
    assert_eq!(machine.text(CLAUDE), "{}");
}

#[test]
fn an_entry_that_a_repeated_key_hides_counts_as_missing() {
    let machine = Machine::new();
    machine.ok("install claude --yes");
    let repeated = format!("\"PreToolUse\": [{THEIRS}], \"PostToolUse\":");
    machine.put(CLAUDE, machine.text(CLAUDE).replace("\"PostToolUse\":", &repeated));
    assert!(machine.run("doctor").stdout.contains("has no hook for PreToolUse"));
    machine.ok("install claude --yes");
    assert!(command_in(&machine.settings(CLAUDE), "PreToolUse").contains("hook claude"));
    machine.ok("uninstall --yes");
    assert!(!machine.text(CLAUDE).contains("hook claude"));
    assert_eq!(command_in(&machine.settings(CLAUDE), "PreToolUse"), "lint");
}
