use crate::testing::{Case, case};

const COMMIT: &str = "git commit -qm x --allow-empty";

/// With a script that has this body, at this path.
fn with_script(command: &str, path: &str, body: &str) -> Case {
    let setup = format!(
        "mkdir -p $(dirname {path}); cat >{path} <<'END'\n#!/bin/sh\n{body}\nEND\nchmod +x {path}"
    );
    case(command).env("GIT_CONFIG_NOSYSTEM", "1").setup(&setup)
}

fn with_hook(command: &str, name: &str, body: &str) -> Case {
    with_script(command, &format!(".git/hooks/{name}"), body)
}

#[test]
fn a_hook_runs_at_the_top_unless_it_is_skipped() {
    for (command, expected) in [
        (COMMIT, "side"),
        ("cd src && git commit -qm x --allow-empty", "side"),
        ("git commit -qnm x --allow-empty", ""),
        ("git -c core.hooksPath=/dev/null commit -qm x --allow-empty", ""),
        ("git add -A && git status", ""),
        ("git --work-tree=src commit -qm x", "?code"),
    ] {
        with_hook(command, "pre-commit", "touch side").check(expected);
    }

    let linked = with_hook(&format!("cd ../w/src && {COMMIT}"), "post-commit", "touch side");
    linked.setup("git worktree add -q ../w").check("~/w/side");
    with_hook("git worktree add -q ../w", "post-checkout", "touch side").check("~/w/ ?code");
    let pushed = with_hook("git push -q ../r.git main", "pre-push", "touch side");
    pushed.setup("git init -q --bare ../r.git").check("side ~/r.git/");
    with_hook("git switch -qc new", "post-checkout", "touch \"out/$3\"").check("out/<*>");
}

#[test]
fn a_hook_may_come_from_the_settings_or_the_command() {
    for (first, expected) in [
        ("git config user.name x", ""),
        ("git config core.hooksPath tools", "side"),
        ("git config --global core.hookspath tools", "~/.gitconfig side"),
        ("cp -r tools .git/hooks", ".git/hooks/ side"),
        ("echo '[core]hooksPath=tools' >> .git/config", ".git/config side"),
    ] {
        with_script(&format!("{first}; {COMMIT}"), "tools/post-commit", "touch side")
            .check(expected);
    }
}

#[test]
fn a_hook_gets_gits_arguments_and_variables() {
    with_hook(COMMIT, "commit-msg", "cp \"$1\" last; echo x >>\"$1\"")
        .check("last .git/COMMIT_EDITMSG");
    with_hook(COMMIT, "commit-msg", "rm \"$(cat \"$1\")\"").check("first ?value");
    with_hook(COMMIT, "post-commit", "touch \"$GIT_AUTHOR_NAME\"").check("?value");
    with_hook(COMMIT, "post-commit", "date >\"$(git rev-parse --git-dir)/when\"")
        .check(".git/when");
    with_hook(&format!("cd src; {COMMIT}"), "pre-commit", "touch ${GIT_PREFIX}x").check("src/x");
}

#[test]
fn what_a_hook_does_beside_an_unknown_is_listed() {
    with_hook(COMMIT, "pre-commit", "touch a; unheard-of; touch b").check("a b ?program");
    with_hook(COMMIT, "post-commit", &format!("touch a; {COMMIT}")).check("a ?code");
}

#[test]
fn hooks_see_what_the_earlier_ones_made() {
    let body = "cp tools/next .git/hooks/post-commit";
    let setup = "mkdir tools; echo 'touch side' >tools/next; chmod +x tools/next";
    with_hook(COMMIT, "pre-commit", body).setup(setup).check(".git/hooks/post-commit side");
}

#[test]
fn a_hook_can_act_on_the_staged_files() {
    let body = "for f in $(git diff --cached --name-only --diff-filter=ACM | grep -F .py); do
        echo >>\"$f\"; git add \"$f\"; done";
    let staged = |command, setup: &str| {
        with_hook(command, "pre-commit", body).setup(&format!("echo >>src/main.py; {setup}"))
    };
    let all = "src/main.py src/util.py src/lib/core.py";

    staged(COMMIT, "git add src").check("src/main.py");
    staged(COMMIT, ":").check("");
    staged(COMMIT, "git gc -q; git add src").check(all);
    staged("git add src/main.py && git commit -qm x", ":").check("src/main.py");
    staged("git commit -qm x src/main.py", "git rm -q --cached src/main.py").check("src/main.py");
    staged("git commit -qam x", ":").check(all);
    staged("git commit -qnam x; git add a.txt; git commit -qm y", ":").check(all);
    staged("git add -A && git commit -qm x", "touch new.py build/no.py")
        .check(&format!("{all} new.py"));
    staged("git reset -q HEAD~; git commit -qm x", ":").check("?value");
}

#[test]
fn a_staged_removal_is_named_unless_it_is_filtered_out() {
    let removed = |command| case(command).setup("git rm -q --cached docs/api.md");
    removed("touch $(git diff --cached --name-only)").check("docs/api.md");
    removed("touch $(git diff --staged --name-only --diff-filter=d)").check("");
    removed("touch $(git diff --cached --name-only)").setup("git gc -q").check("?value");
}

/// As husky 9 lays it out: each hook hands over to a script of the project, if there is one.
#[test]
fn a_hook_may_look_for_scripts_that_are_not_there() {
    let relay = "own=$(dirname \"$(dirname \"$0\")\")/$(basename \"$0\")
        start=${XDG_CONFIG_HOME:-$HOME/.config}/start.sh
        [ -f \"$start\" ] && . \"$start\"
        [ -f \"$own\" ] || exit 0
        PATH=node_modules/.bin:$PATH sh -e \"$own\" \"$@\"";
    let setup = "cp .hooks/_/pre-commit .hooks/_/post-commit; echo 'touch side' >.hooks/pre-commit
        git config core.hooksPath .hooks/_";
    with_script(COMMIT, ".hooks/_/pre-commit", relay).setup(setup).check("side");
}

/// These programs are not installed where the tests run.
#[track_caller]
fn answer(setup: &str, command: &str, expected: &str) {
    case(command).setup(&format!("git status; {setup}")).analysis_only().check(expected);
}

#[test]
fn husky_installs_and_runs_hooks() {
    answer(":", "husky", ".husky .husky/.gitignore .husky/_/");

    let manifest =
        r#"echo '{"husky":{"hooks":{"commit-msg":"cp $HUSKY_GIT_PARAMS out"}}}' >package.json"#;
    answer(manifest, "husky-run commit-msg a.txt; husky-run pre-push", "out/a.txt");
    answer("printf 'hooks:\\n  pre-push: rm a.txt' >.huskyrc.yml", "husky-run pre-push", "a.txt");
    answer("touch husky.config.js", "husky-run pre-push", "?code");
}

#[test]
fn lint_staged_runs_its_commands_on_the_staged_files() {
    let staged = "echo | tee -a src/main.py >>a.txt; git add -u";
    for (config, expected) in [
        (
            r#"echo '{"lint-staged":{"*.py":"gzip -k"}}' >package.json"#,
            "./<worktree> src/main.py.gz",
        ),
        (r#"printf '"*.{md,txt}":\n  - cp -t build' >.lintstagedrc"#, "./<worktree> build/a.txt"),
        (r#"echo '{"*.css":"unheard-of"}' >.lintstagedrc.json"#, ""),
        (
            r#"echo '{"*":["unheard-of","touch ../x"]}' >.lintstagedrc"#,
            "./<worktree> ~/x a.txt src/main.py ?program",
        ),
        (
            r#"echo "export default {'*.txt': ['cp -t build']}" >lint-staged.config.mjs"#,
            "./<worktree> build/a.txt",
        ),
        ("touch docs/lint-staged.config.mjs", "./<worktree> ?code"),
    ] {
        answer(&format!("{staged}; {config}"), "lint-staged", expected);
    }
}

#[test]
fn lint_staged_runs_a_script_as_it_is_staged() {
    let setup = r#"echo '{"*.sh":"sh"}' >.lintstagedrc; echo 'touch ../old' >s.sh; git add s.sh
        echo 'touch ../new' >s.sh"#;
    answer(setup, "lint-staged", "./<worktree> ~/old ~/new");
}
