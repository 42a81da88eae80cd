//! What a person sees.

use std::fs::File;
use std::io::Read;
use std::process::Command;

use rustix::pty::{self, OpenptFlags};

use crate::project::Project;

/// What `command` shows when its input and output are a terminal.
fn on_a_terminal(mut command: Command) -> String {
    let screen = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let name = pty::ptsname(&screen, Vec::new()).unwrap();
    let open = || File::options().read(true).write(true).open(name.to_str().unwrap()).unwrap();
    let mut child = command.stdin(open()).stdout(open()).spawn().unwrap();
    drop(command);
    let mut shown = Vec::new();
    // Linux reports the end of a terminal's output as an error.
    File::from(screen).read_to_end(&mut shown).ok();
    assert!(child.wait().unwrap().success());
    String::from_utf8(shown).unwrap().replace("\r\n", "\n")
}

#[test]
fn no_command_prints_help() {
    assert!(on_a_terminal(Project::new().bashpaths(&[])).contains("--require-complete"));
}

#[test]
fn colour_unless_no_color_is_set() {
    let project = Project::new();
    assert!(on_a_terminal(project.bashpaths(&["rm -r build"])).contains("\x1b[31m^^^"));
    let mut plain = project.bashpaths(&["touch a b; rm -r build"]);
    plain.env("NO_COLOR", "1");
    insta::assert_snapshot!(on_a_terminal(plain), @r"
    1 | touch a b; rm -r build
      | ^^^^^^^^^ writes a
      |           writes b
      |            ^^^^^^^^^^^ deletes build/**

    complete: 2 files and 1 tree may change
    ");
}

#[test]
fn unknowns_and_many_paths() {
    let shown = Project::new().run(&["--format=text", "touch {1..30}\nmake"], "").stdout;
    assert!(shown.contains("and 21 more"), "{shown}");
    assert!(shown.contains("2 | make\n  | ???? unknown: "), "{shown}");
    assert!(
        shown.ends_with("incomplete: 30 files may change, and 1 unknown part may change more\n")
    );
}

#[test]
fn no_control_character_reaches_the_terminal() {
    for format in ["text", "paths"] {
        let reply = Project::new().run(&["--format", format, "'\x1b[2J\u{202e}' $'\\a'"], "");
        let shown = reply.stdout + &reply.stderr;
        assert!(
            shown.contains("incomplete") && !shown.contains(['\x1b', '\x07', '\u{202e}']),
            "{shown}"
        );
    }
    assert!(Project::new().run(&["--format=text", r">$'\e'"], "").stdout.contains(r"writes \x1b"));
}
