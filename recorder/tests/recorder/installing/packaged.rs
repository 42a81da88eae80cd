//! A binary that came in a package gives the hooks a copy that outlasts it.

use std::fs;

use super::{BINARY, CLAUDE, Machine, command_in};
use crate::sandbox::reply;

const IN_NPXS_CACHE: &str = ".npm/_npx/1/node_modules/takeback-linux-x64/bin/takeback";
const COPY: &str = ".local/share/takeback/takeback";
const LABEL: &str = ".local/share/takeback/version";

fn machine_with(binary: &str) -> Machine {
    let mut machine = Machine::new();
    machine.binary = machine.path(binary);
    fs::create_dir_all(machine.binary.parent().unwrap()).unwrap();
    // A file that this process had open for writing might not start, while other tests fork.
    machine.sandbox.by_hand(&format!("cp '{BINARY}' ~/{binary}"));
    machine
}

fn hook_of(machine: &Machine) -> String {
    command_in(&machine.settings(CLAUDE), "PreToolUse")
}

#[test]
fn hooks_run_a_copy_that_outlasts_the_package() {
    for binary in [IN_NPXS_CACHE, "venv/bin/takeback"] {
        let mut machine = machine_with(binary);
        machine.put("venv/pyvenv.cfg", "");
        let copy = machine.path(COPY);

        let plan = machine.ok("install claude --dry-run");
        assert!(plan.contains(&format!("copy it to {}", copy.display())), "{plan}");
        assert!(plan.contains(machine.sandbox.store.to_str().unwrap()), "{plan}");
        assert!(!copy.exists());

        machine.ok("install claude --yes");
        assert!(hook_of(&machine).starts_with(copy.to_str().unwrap()));
        assert!(machine.ok("install claude --yes").contains("nothing to change"));

        fs::remove_file(&machine.binary).unwrap();
        machine.binary = copy;
        assert!(machine.ok("install claude --yes").contains("nothing to change"));
    }
}

#[test]
fn a_lasting_link_into_a_package_needs_no_copy() {
    let machine = machine_with("venv/bin/takeback");
    machine.put("venv/pyvenv.cfg", "");
    std::os::unix::fs::symlink(&machine.binary, machine.path("bin/takeback")).unwrap();

    machine.ok("install claude --yes");
    assert!(hook_of(&machine).starts_with(machine.path("bin/takeback").to_str().unwrap()));
    assert!(!machine.path(COPY).exists());
}

#[test]
fn any_command_of_a_later_release_upgrades_the_copy() {
    let machine = machine_with(IN_NPXS_CACHE);
    machine.ok("install claude --yes");
    let is_current = || fs::read(machine.path(COPY)).unwrap() == fs::read(BINARY).unwrap();

    machine.put(COPY, "another release");
    machine.put(LABEL, "10.0.0\n");
    assert!(!machine.run("log").stderr.contains("hooks") && !is_current());
    assert!(machine.ok("install claude --dry-run").contains("go back to this release"));

    machine.put(LABEL, "0.0.10\n");
    machine.ok("install claude --dry-run");
    assert!(!is_current());
    assert!(machine.run("log").stderr.contains("the hooks now run this release") && is_current());
    assert!(!machine.run("log").stderr.contains("hooks"));
}

#[test]
fn the_copy_stays_until_everything_is_purged() {
    let machine = machine_with(IN_NPXS_CACHE);
    machine.ok("install claude --yes");

    for words in ["--project --yes", "gemini --yes", "--yes"] {
        machine.ok(&format!("uninstall {words}"));
        let mut copy = machine.sandbox.command(machine.path(COPY));
        assert_eq!(reply(copy.arg("--version"), b"").status, 0, "{words}");
    }
    machine.ok("uninstall --purge --yes");
    assert!(!machine.path(COPY).parent().unwrap().exists());
}
