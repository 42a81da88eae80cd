use crate::testing::case;

const LOGS: &str = "~/.npm ~/.npm/_logs ~/.npm/_logs/<*> ~/.npm/_update-notifier-last-checked";

#[track_caller]
fn answer(setup: &str, command: &str, expected: &str) {
    case(command).setup(setup).analysis_only().check(expected);
}

#[test]
fn queries_change_nothing() {
    answer(":", "go env GOPATH; go doc -src a B; go list -f '{{.Dir}}' ./...", "");
    answer(":", "npm -v; bun -v; brew list --versions a", "");
    answer(":", "cargo +nightly -V; rustup target list --installed; make --version; dpkg -l", "");
}

#[test]
fn builds_and_writing_options_are_unknown() {
    let commands = [
        "make",
        "go test",
        "go env -w A=b",
        "go vet ./...",
        "go list -foo",
        "go list -mod=mod",
        "cargo build",
        "npm -v --logs-dir=x",
        "pnpm lint",
        "yarn -v",
        "pip install x",
        "make --version -f x",
    ];
    for command in commands {
        answer(":", command, "?program");
    }
}

#[test]
fn settings_can_make_a_query_unknown() {
    answer(":", "GOFLAGS=-mod=mod go list", "?code");
    answer("echo cache=.c > .npmrc", "cd src && npm ls", &format!("{LOGS} ?code"));
    case("go list").env("GOCACHE", "out/cache").analysis_only().check("?value");
    answer("touch .pnpmfile.cjs", "pnpm -v", "?code");
    answer("echo 'path = \"/x\"' > rust-toolchain.toml", "cargo -V", "?code");
}

#[test]
fn files_of_the_module_are_listed() {
    answer("touch go.mod", "go -C src mod tidy", "go.mod go.sum");
    answer("touch go.work", "go list ./...", "go.work.sum");
    answer("echo {} > package.json", "pnpm -v", "package.json");
    answer(":", "npm view a version --json; pnpm ls", LOGS);
}

#[test]
fn formatting_is_handed_to_the_formatters() {
    answer("touch go.mod a.go", "go fmt", "a.go");
    let package = "printf '[package]\\nname = \"a\"\\n' > Cargo.toml; touch src/main.rs";
    answer(package, "cargo +stable fmt --check", "");
    answer(":", "npx prettier --write src/app.js", "src/app.js ?program");
}

#[test]
fn a_package_is_unknown_but_lists_its_targets() {
    for runner in ["npx -y", "bunx", "pnpm exec", "pnpm", "npm exec --", "bun x"] {
        answer(":", &format!("{runner} sd@1 a b a.txt"), "a.txt ?program");
    }
}
