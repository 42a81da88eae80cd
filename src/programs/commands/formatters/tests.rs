use crate::testing::case;

/// The formatters are not installed where the tests run.
#[track_caller]
fn after(setup: &str, command: &str, expected: &str) {
    case(command).setup(setup).analysis_only().check(expected);
}

#[test]
fn check_modes_change_nothing() {
    let commands =
        "gofmt -s -l .; rustfmt --check x.rs; black --check .; isort --diff .; shfmt -d .
        ruff check -n .; prettier -c .; biome check .; shellcheck -x a; clang-format -n -i x.c
        taplo fmt --check; terraform fmt -check -recursive";
    after("true", commands, "");
}

#[test]
fn directories_are_searched() {
    after("touch x.go src/y.go", "gofmt -l -w .", "x.go src/y.go");
    after("ln -s ../a.txt out/l.go", "gofmt -w out", "a.txt out/l.go");
    after("true", "touch out/new.go; gofmt -w out", "out/new.go");
    after(
        "echo '#!/bin/sh' > out/run; touch out/x.sh out/y",
        "shfmt -i 2 -w out",
        "out/run out/x.sh",
    );
    after("touch x.tf src/y.tf", "terraform fmt", "x.tf");
    after("true", "gofmt -w \"$(uname -v)\"", "?value");
}

#[test]
fn rustfmt_follows_modules() {
    let setup = "mkdir -p a/inner; touch a/inner/b.rs a/unused.rs out/far.rs
        echo 'mod inner { pub mod b; }' > a.rs
        echo 'mod /* the */ a; #[path = \"out/far.rs\"] mod c;' > m.rs";
    after(setup, "rustfmt --edition 2021 m.rs", "m.rs a.rs a/inner/b.rs out/far.rs");
    after("echo 'make_backup = true' > rustfmt.toml; touch m.rs", "rustfmt m.rs", "m.rs ?code");
}

#[test]
fn python_configs_widen_the_search() {
    let sources = "src/main.py src/util.py src/lib/core.py";
    after("mkdir src/.venv; touch src/.venv/x.py", "black src", sources);
    after(
        "printf '[tool.black]\\ninclude = \"js\"' > pyproject.toml",
        "black src",
        &format!("{sources} src/app.js"),
    );
    after("printf '[tool.other]\\ninclude = 1' > pyproject.toml", "black src", sources);
    after("true", "ruff check src", ".ruff_cache/");
    after(
        "echo 'fix = true' > ruff.toml",
        "cd src; ruff check util.py",
        ".ruff_cache/ src/.ruff_cache/ src/util.py",
    );
    after("echo 'cache-dir = \"c\"' > ruff.toml", "ruff check -n", "?code");
}

#[test]
fn config_code_is_unknown_and_targets_are_still_listed() {
    let write = "prettier --write 'src/**/*.{js,ts}'";
    after("echo '{\"semi\": false}' > .prettierrc", write, "src/app.js");
    after("echo 'export default {semi: false}' > prettier.config.mjs", write, "src/app.js");
    after(
        "mkdir -p node_modules/.cache/prettier
         echo '{\"devDependencies\": {\"prettier\": \"^3\"}}' > package.json",
        write,
        "src/app.js",
    );
    for setup in [
        "touch prettier.config.mjs",
        "echo 'plugins: [x]' > .prettierrc",
        "echo 'module.exports = {plugins: [\"x\"]}' > .prettierrc.cjs",
        "echo '\"./shared.js\"' > .prettierrc",
        "echo '{\"prettier\": \"@org/config\"}' > package.json",
    ] {
        after(
            &format!("mkdir -p node_modules/.cache/prettier; {setup}"),
            write,
            "src/app.js ?code",
        );
    }
    after("true", "eslint --fix src", "src/app.js ?code");
}

#[test]
fn ruff_in_preview_mode_fixes_its_own_settings() {
    after("touch out/ruff.toml", "ruff check -n --fix out", "");
    after("touch out/ruff.toml", "ruff check -n --fix --preview out", "out/ruff.toml");
    after(
        "printf '[tool.ruff]\\npreview = true' >out/pyproject.toml",
        "ruff check -n --fix out",
        "out/pyproject.toml",
    );
}

#[test]
fn prettier_keeps_or_removes_its_cache() {
    let cache = "node_modules/.cache/prettier/.prettier-cache";
    let package = "echo {} >package.json; mkdir -p node_modules/prettier";
    let cached = format!("{package} $(dirname {cache}); touch {cache}");
    after(&cached, "cd src; prettier -c app.js", cache);
    after(&cached, "prettier -c --cache --cache-location out/c a.txt", "out/c");

    let installed = |version| {
        format!(
            "{package}; echo '{{\"version\": \"{version}\"}}' >node_modules/prettier/package.json"
        )
    };
    after(&installed("3.10.3"), "prettier -c .", "");
    after(&installed("2.8.8"), "prettier -c .", "node_modules/.cache node_modules/.cache/prettier");
}

#[test]
fn linters_are_unknown_where_their_settings_load_code() {
    after(
        "true",
        "flake8 src; pylint -E src; markdownlint-cli2 '**/*.md'; mypy --strict src",
        ".mypy_cache/",
    );
    after("echo '[flake8:local-plugins]' >tox.ini", "flake8", "?code");
    after(
        "printf '[tool.mypy]\\nplugins = []' >pyproject.toml",
        "mypy --cache-dir=/dev/null .",
        "?code",
    );
    after("echo 'init_hook=x' >.pylintrc", "pylint src", "?code");

    after(
        "echo 'fix: true' >.markdownlint-cli2.yaml",
        "markdownlint-cli2 'docs/*.md'",
        "docs/api.md docs/guide.md",
    );
    after("touch docs/.markdownlint.cjs", "markdownlint-cli2 docs/api.md", "?code");
    after(
        "echo '{\"rules\": {}}' >.stylelintrc; touch a.css .stylelintcache",
        "stylelint --fix a.css",
        "a.css .stylelintcache",
    );
    after("echo 'extends: x' >.stylelintrc", "stylelint a.css", "?code");
}

#[test]
fn vale_makes_its_own_directories() {
    after(
        "mkdir -p ~/.local/share",
        "vale notes.md",
        "~/.config/vale ~/.local/share/vale ~/.local/share/vale/styles",
    );
    after("true", "vale sync", "?program");
}
