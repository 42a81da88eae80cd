use crate::testing::{Case, case};

const HOOKS: &str = r#""prex": "touch pre", "x": "touch", "postx": "touch post""#;

const WORKSPACE: &str = r#"mkdir -p p/{a,b}
    echo '{"private": true, "workspaces": ["p/*"]}' > package.json
    echo 'packages: ["p/*"]' > pnpm-workspace.yaml
    for name in a b; do
        echo '{"name": "@s/'$name'", "version": "1.0.0", "scripts": {"x": "touch x"}}' > p/$name/package.json
    done"#;

const TOOL: &str = r"mkdir -p node_modules/.bin; printf '#!/bin/sh\ntouch $1' > node_modules/.bin/tool
    chmod +x node_modules/.bin/tool";

/// What classic yarn leaves behind.
const YARNS: &str = "$TMPDIR/<yarn--*> $TMPDIR/<v8-compile-cache-*> ~/.yarn ~/.yarn/bin ~/.cache
    ~/.cache/yarn ~/.cache/yarn/v6 ~/.cache/yarn/v6/.tmp";

fn with(scripts: &str, command: &str) -> Case {
    let manifest = format!(r#"{{"name": "d", "version": "1.2.3", "scripts": {{{scripts}}}}}"#);
    case(command).setup(&format!("cat > package.json <<'END'\n{manifest}\nEND"))
}

#[test]
fn a_script_runs_in_its_package_with_its_hooks() {
    with(HOOKS, "cd src && npm run -s x -- 'a b' '*'").check("pre post 'a b' '*'");
    with(HOOKS, "npm run x a --ignore-scripts").check("a");
    with(r#""test": "npm run y; pytest; touch b", "y": "touch a""#, "npm test")
        .check("a b ?program");
    case("npm test").check("?program");
}

#[test]
fn an_empty_start_still_runs_the_server() {
    let server = r#"echo 'require("fs").writeFileSync("a", "")' > server.js"#;
    with(r#""start": """#, "npm start").setup(server).check("a");
}

#[test]
fn a_manifest_that_the_command_writes() {
    let command = r#"echo '{"scripts": {"x": "touch a"}}' > package.json; npm run x"#;
    case(command).check("package.json a");
    with("", "cd src && npm pkg set a=b").check("package.json");
}

#[test]
fn its_variables() {
    let config = r#"sed -i 's/^{/{"config": {"a": "b", "c": {"d": "e"}},/' package.json"#;
    with(r#""x": "touch $npm_package_config_a""#, "npm run x").setup(config).check("b");
    with(r#""x": "touch $npm_package_config_c_d""#, "npm run x").setup(config).check("?value");

    let script =
        r#""x": "touch $npm_package_name-$npm_package_version $INIT_CWD/$npm_config_stem""#;
    with(script, "cd src && npm run x --stem=a").check("d-1.2.3 src/a");
    with(r#""x": "touch $EDITOR$NODE_ENV""#, "npm run x").check("vi");
    with(r#""x": "touch $NODE_ENV""#, "npm run x --omit=dev").check("?value");
    with(r#""x": "touch $npm_config_cache/x""#, "npm run x").check("?value");
}

#[test]
fn settings_that_change_what_runs() {
    let braces = r#""x": "npm run y", "y": "touch {a,b}""#;
    with(braces, "npm run x").setup("echo script-shell=bash > ~/.npmrc").check("a b");
    with(HOOKS, "NPM_CONFIG_IGNORE_SCRIPTS=true npm run x a").check("a");
    with(r#""x": "node -e 1""#, "npm run x")
        .setup("echo 'node-options=-r ./a' > .npmrc")
        .check("?code");
    with(HOOKS, "npm run x").setup("echo ignoreScripts=true > .npmrc").check("pre post ?code");
    with(HOOKS, "npm run x").setup("echo umask=0 > .npmrc").check("pre post ?code");
}

#[test]
fn logs_are_listed_where_a_setting_puts_them() {
    let global = "mkdir -p ~/g/etc; echo prefix=~/g > ~/.npmrc; echo logs-dir=out > ~/g/etc/npmrc";
    with("", "npm ls").check("");
    with("", "npm ls").setup(global).check("out/<*.log>");
}

#[test]
fn workspaces() {
    case("npm run x -w @s/a").setup(WORKSPACE).check("p/a/x");
    case("npm run x --workspaces").setup(WORKSPACE).check("p/a/x p/b/x");
    case("npm --prefix p/b run x").setup(WORKSPACE).check("p/b/x");

    let ignored = "echo 'ignore-scripts=true' > p/a/.npmrc; sed -i 's/\"x\":/\"prex\": \"touch y\", &/' p/a/*.json";
    case("cd p/a && npm run x").setup(WORKSPACE).setup(ignored).check("p/a/x p/a/y");
}

#[test]
fn programs_of_packages() {
    with(r#""x": "tool a""#, "npm run x; cd src && npx tool b").setup(TOOL).check("a src/b");
    for runner in ["npx -y", "bunx", "pnpm dlx", "npm exec --", "bun x", "yarn dlx"] {
        case(&format!("{runner} sd@1 a b a.txt")).check("a.txt ?program");
    }
}

#[track_caller]
fn answer(case: Case, expected: &str) {
    case.analysis_only().check(expected);
}

#[test]
fn pnpm() {
    answer(with(HOOKS, "pnpm x -- -a"), "pre post -a");
    answer(with("", "pnpm tool a; pnpm exec tool b").setup(TOOL), "a b");
    answer(case("pnpm --filter a x").setup(WORKSPACE), "p/a/x");
    answer(case("pnpm -r run x").setup(WORKSPACE), "p/a/x p/b/x");

    answer(with(HOOKS, "cd docs && pnpm x").setup("touch docs/package.yaml"), "pre post ?code");
    answer(case("pnpm -r x").setup(WORKSPACE).setup("mv p/b/package.json{,5}"), "p/a/x ?code");
    answer(with(HOOKS, "pnpm x").setup("touch .pnpmfile.cjs"), "?code");
    answer(
        with(HOOKS, "pnpm x").setup("echo 'shellEmulator: true' > pnpm-workspace.yaml"),
        "pre post ?code",
    );
    answer(with(HOOKS, "pnpm x").setup("touch .pnp.cjs"), "pre post ?code");
    let newer = r#"sed -i 's/^{/{"packageManager": "pnpm@11.0.0",/' package.json"#;
    answer(with(HOOKS, "pnpm x").setup(newer), "pre post ?code");
}

#[test]
fn yarn() {
    answer(with(HOOKS, "yarn x a"), &format!("pre post a {YARNS}"));
    answer(with(HOOKS, "yarn x").setup("touch .pnp.js"), &format!("pre post {YARNS} ?code"));
    answer(case("yarn workspace @s/b run x").setup(WORKSPACE), &format!("p/b/x {YARNS}"));
    answer(
        with(HOOKS, "yarn x").setup("echo 'yarn-path a.js' > .yarnrc"),
        &format!("pre post {YARNS} ?code"),
    );

    let newer =
        "printf 'nodeLinker: node-modules\\nyarnPath: .yarn/releases/yarn-4.1.0.cjs' > .yarnrc.yml";
    answer(with(HOOKS, "yarn x a").setup(newer), "a .yarn .yarn/install-state.gz");
    answer(with(r#""x": "rm **/a""#, "yarn x").setup(newer), ".yarn .yarn/install-state.gz ?code");
}

#[test]
fn bun() {
    answer(with(r#""x.js": "touch a""#, "bun x.js"), "?program");
    answer(with(r#""z": "npm run y -w a", "y": "touch {b,c} --""#, "bun z"), "a b c -w");
    answer(case("bun run --filter '*' x").setup(WORKSPACE), "p/a/x p/b/x");
    answer(
        with(HOOKS, "bun run x").setup("echo 'run.shell = \"bun\"' > bunfig.toml"),
        "pre post ?code",
    );
}

#[test]
fn helpers_of_scripts() {
    let scripts = r#""a:1": "touch 1", "a:2": "touch 2", "a:2:3": "touch 3", "b": "touch b$X""#;
    answer(with(scripts, "run-s 'a:*' b"), "1 2 b");
    answer(with(scripts, "npm-run-all -p 'a:**'"), "1 2 3");
    answer(with(scripts, "concurrently -k 'npm:a:2*' 'touch c'"), "2 3 c");
    answer(with(scripts, "cross-env X=1 npm run b"), "b1");
}

#[test]
fn a_new_version_without_git() {
    let hooks = r#""preversion": "touch a$npm_package_version", "version": "touch b$npm_package_version",
        "postversion": "touch c$npm_old_version""#;
    with(hooks, "npm version minor --no-git-tag-version")
        .check("a1.2.3 b1.3.0 c1.2.3 package.json");
    with(hooks, "npm --no-git-tag-version --ignore-scripts version 2.0.0")
        .setup("echo {} > package-lock.json")
        .check("package.json package-lock.json");
    with("", "npm version patch").check("?program");
}
