use crate::testing::{Case, case};

const STATE: &str = "~/.local ~/.local/state ~/.local/state/mise/ ~/.local/share
    ~/.local/share/mise ~/.local/share/mise/migrations/";

fn with(config: &str, command: &str) -> Case {
    case(command).env("MISE_YES", "1").setup(&format!("cat > mise.toml <<'END'\n{config}\nEND"))
}

#[track_caller]
fn check(config: &str, command: &str, expected: &str) {
    with(config, command).check(&format!("{expected} {STATE}"));
}

#[test]
fn tasks_with_what_they_depend_on() {
    let config = "[tasks]\nx = 'touch x'\n'g:1' = 'touch 1'\n\
        y = { run = ['touch y', 'touch'], depends = ['x', 'g:*'], dir = 'docs' }";
    check(config, "cd src && mise run x", "x");
    check(config, "mise y 'a b'", "x 1 docs/y docs/'a b'");
    check(config, "mise run -n x", "");
}

#[test]
fn variables_and_templates() {
    let config = "[env]\nA = 'a'\n_.file = '.env'\n[vars]\nv = '{{config_root}}/out'\n\
        [tasks.t]\nenv.B = '{{env.A}}b'\nrun = 'touch $B $PORT {{vars.v}}/c'";
    check(config, "mise run t", "ab 8080 out/c");
    check(config, "mise exec -- sh -c 'touch $A'", "a");
}

#[test]
fn tasks_in_files() {
    let script = "mkdir -p mise-tasks/g; printf '#!/bin/sh\\n#MISE depends=[\"x\"]\\ntouch $1' > mise-tasks/g/f.sh
        chmod +x mise-tasks/g/f.sh";
    with("tasks.x = 'touch x'", "mise run g:f a").setup(script).check(&format!("a x {STATE}"));
}

#[test]
fn what_is_not_followed() {
    for other in
        ["tools.node = '20'", "hooks.enter = 'true'", "env.A = '{{exec(command=\"true\")}}'"]
    {
        check(&format!("{other}\ntasks.x = 'touch x'"), "mise run x", "x ?code");
    }
}
