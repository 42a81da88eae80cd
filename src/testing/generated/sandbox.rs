//! Runs a test again where only a fresh `/tmp` is writable, and there is no network.
//!
//! The rules keep scripts inside their tree. But a script computes its paths, and the search is for
//! cases where they are not what anybody thought, so nothing is run without this as well.

use std::process::Command;
use std::{env, thread};

use super::grammar::RULES_DIR;
use crate::testing::scratch::{is_strict, macos_programs};

const MARK: &str = "GENERATED_IN_SANDBOX";

/// The one capability lets snapshots and cleaning up reach into directories of any mode.
const WALLS: &str = "--unshare-all --die-with-parent --new-session --uid 0 --gid 0
    --cap-drop ALL --cap-add CAP_DAC_OVERRIDE --ro-bind /usr /usr --ro-bind /etc /etc
    --ro-bind /bin /bin --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --dev /dev --proc /proc
    --size 268435456 --tmpfs /tmp --setenv TMPDIR /tmp --setenv PATH /usr/bin:/bin --chdir /tmp";

/// True inside the sandbox. Outside, runs the current test in it, and fails if that fails.
pub(super) fn is_entered() -> bool {
    if env::var_os(MARK).is_some() {
        return true;
    }
    if !bwrap().arg("true").output().is_ok_and(|it| it.status.success()) {
        assert!(!is_strict(), "bwrap is missing, or may not make namespaces here");
        eprintln!("skipped: generated scripts need bwrap");
        return false;
    }
    let test = thread::current().name().expect("a test's thread has its name").to_owned();
    let arguments = ["/test", "--exact", &test, "--include-ignored", "--nocapture", "--quiet"];
    let status = bwrap().args(arguments).status().expect("bwrap has run before");
    assert!(status.success(), "the search failed; its findings are above");
    false
}

fn bwrap() -> Command {
    let mut command = Command::new("bwrap");
    command.args(WALLS.split_whitespace()).args(["--setenv", MARK, "1"]);
    command.arg("--ro-bind").arg(env::current_exe().expect("the test's own path")).arg("/test");
    if let Some(programs) = macos_programs() {
        command.arg("--ro-bind").args([&programs, &programs]);
    }
    command.args(["--ro-bind", RULES_DIR, RULES_DIR, "--remount-ro", "/"]);
    command
}
