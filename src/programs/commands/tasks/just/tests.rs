use crate::testing::{Case, case};

fn with(justfile: &str, command: &str) -> Case {
    case(command).setup(&format!("cat > justfile <<'END'\n{justfile}\nEND"))
}

#[track_caller]
fn check(justfile: &str, command: &str, expected: &str) {
    with(justfile, command).check(expected);
}

#[test]
fn recipes_run_beside_the_justfile() {
    let justfile = "a:\n  cd docs\n  @touch a \\\n    b\n\n[no-cd]\nc:\n  -touch c";
    check(justfile, "cd src && just", "a b");
    check(justfile, "cd src && just c", "src/c");
    check(justfile, "just -n a; just --list", "");
    check("set working-directory := 'src'\na:\r\n  touch a\r", "just", "src/a");
}

#[test]
fn parameters_and_dependencies() {
    let justfile = "a x y='d': (b x + '1') && c\n  touch {{x}} {{ y }}\nb *z:\n  touch {{z}}\nc:\n  touch c\nalias e := b";
    check(justfile, "just a x", "x d x1 c");
    check(justfile, "just --no-deps a x y e 1 2", "x y 1 2");
    check("set positional-arguments\na x $y:\n  touch \"$1\" $y", "just a 'b c' d", "'b c' d");
}

#[test]
fn variables() {
    let justfile = "a := b / 'x'\nb := env('OUT_DIR', 'no')\nexport C := if b == 'out' { `echo c` } else { 'd' }\nr:\n  touch {{a}} $C";
    check(justfile, "just", "out/x c");
    check(justfile, "just b=src; just --set b docs r", "src/x docs/x d");
    check("a := `touch a`\nr:", "just", "a");
    check("r:\n  touch out/{{uuid()}}.x {{file_stem('a/b.c')}}", "just", "out/<*.x> b");
    check("set dotenv-load\nr:\n  touch $PORT", "just", "8080");
}

#[test]
fn scripts() {
    check("r:\n  #!/usr/bin/env bash\n  cd docs\n  touch {a,b}", "just", "docs/a docs/b");
    check("set shell := ['bash', '-c']\nr:\n  touch {a,b}", "just", "a b");
}

#[test]
fn imports() {
    with("import 'a.just'\nimport? 'absent'\nr: s", "just")
        .setup("printf 's:\\n touch a' > a.just")
        .check("a");
}

#[test]
fn what_is_not_followed() {
    check("r:\n  touch a\n  pytest\n  touch b", "just", "a b ?program");
    check("mod m\nr:\n  touch a", "just", "a ?code");
    check("r: r", "just", "?limit");
    check("r:", "just --fmt", "?program");
}

#[test]
fn places_of_the_user() {
    check("r:\n  touch {{config_directory()}}/a {{x'~/b'}}", "just", "~/.config/a ~/b");
    check("r:\n  #!/bin/sh\n  touch a", "XDG_RUNTIME_DIR=$PWD/out just", "a out/just");
}

#[test]
fn a_justfile_that_the_command_writes() {
    let command = r"printf 'r:\n touch a\n' >> justfile; just r";
    case(command).check("justfile a");
    check("s:", command, "justfile a");
}
