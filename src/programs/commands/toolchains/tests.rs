use crate::testing::case;

#[track_caller]
fn answer(setup: &str, command: &str, expected: &str) {
    case(command).setup(setup).analysis_only().check(expected);
}

#[test]
fn queries_change_nothing() {
    answer(":", "go env GOPATH; go doc -src a B; go list -f '{{.Dir}}' ./...", "");
    answer(":", "npm -v; bun -v; brew list --versions a", "");
    answer(":", "cargo add --help; ruby --version; luac -p a.lua", "");
    answer(":", "cargo +nightly -V; rustup target list --installed; make --version; dpkg -l", "");
}

#[test]
fn builds_and_writing_options_are_unknown() {
    let commands = [
        "go test",
        "go env -w A=b",
        "go vet ./...",
        "go vet -vettool=x ./...",
        "go build -outside x",
        "go build -ldflags -extld=x",
        "go list -foo",
        "cargo build",
        "pip install x",
    ];
    for command in commands {
        answer(":", command, "?program");
    }
}

#[test]
fn settings_can_make_a_query_unknown() {
    answer(":", "GOFLAGS=-mod=mod go list", "?code");
    case("go list").env("GOCACHE", "out/cache").analysis_only().check("?value");
    answer("echo 'path = \"/x\"' > rust-toolchain.toml", "cargo -V", "?code");
}

#[test]
fn files_of_the_module_are_listed() {
    answer("touch go.mod", "go -C src mod tidy", "go.mod go.sum");
    answer("touch go.work", "go list ./...", "go.work.sum");
}

#[test]
fn formatting_is_handed_to_the_formatters() {
    answer("touch go.mod a.go", "go fmt", "a.go");
    let package = "printf '[package]\\nname = \"a\"\\n' > Cargo.toml; touch src/main.rs";
    answer(package, "cargo +stable fmt --check", "");
}

const MODULE: &str = "echo 'module example.com/tool/v2' >go.mod; echo 'package main' >main.go";

#[test]
fn go_keeps_a_program_only_if_it_builds_just_that() {
    let with_more =
        format!("{MODULE}; echo 'package main' >src/a.go; echo 'package lib' >src/lib/b.go");
    answer(MODULE, "go build ./...", "tool");
    answer(MODULE, "GOOS=windows go build -ldflags='-s -X main.v=1' main.go", "main main.exe");
    answer(&with_more, "go build ./... && go build ./src/lib && go vet ./...", "");
    answer(&with_more, "cd out && go build ../src", "out/src");
    answer(&with_more, "go build -o out ./...", "out/src out/tool");
    answer(&with_more, "go build --o=bin/x -mod=mod", "bin bin/x go.mod go.sum");
    answer(
        &format!("{MODULE}; printf '//go:build x\\npackage a' >src/a.go"),
        "go build ./...",
        "tool",
    );
    answer(MODULE, "go vet -fix .; modernize ./...; go mod download", "main.go go.mod go.sum");
    answer(MODULE, "go mod edit -replace a=../a; go build -overlay o.json -o x", "go.mod x");
    answer(MODULE, "go build -overlay o.json", "?value");
    answer(":", "touch $(go env GOPATH)x", "x ~/gox");
}

#[test]
fn go_goes_by_the_spelling_of_a_symlink() {
    let linked = format!("{MODULE}; echo 'package main' >src/lib/a.go; ln -s project ../alias");
    answer(&linked, "go build -o out ./liblink", "out/lib out/liblink");
    answer(&linked, "cd liblink && go build", "src/lib/lib ?value");
    answer(&linked, "cd ../alias/src/lib && go build ./...", "src/lib/lib");
}

#[test]
fn go_compiles_tests_and_installs_programs_without_running_them() {
    let with_tests = format!("{MODULE}; echo 'package lib' >src/lib/a_test.go");
    answer(&with_tests, "go test -c ./...", "tool.test lib.test");
    answer(&with_tests, "go test -tags x -c ./src/lib -o out", "out/lib.test");
    answer(&with_tests, "go test -c -ldflags '-extldflags \"-static\"' -o /dev/null", "");
    for runs in ["go test -c=false", "go test . -v x -c", "go test -run -c", "go test -o x"] {
        answer(&with_tests, runs, "?program");
    }

    answer(MODULE, "go install", "~/go ~/go/bin ~/go/bin/tool");
    answer(":", "GOBIN=$PWD/out go install example.com/a/v2@latest", "out/a");
}

#[test]
fn golangci_lint_goes_by_its_settings() {
    let with = |settings: &str| format!("{MODULE}; printf '{settings}' >.golangci.yml");
    let plain = with("linters:\\n  exclusions:\\n    rules:\\n      - path: _test.go");
    answer(&plain, "golangci-lint run --timeout=5m ./...", "");
    answer(&plain, "golangci-lint fmt", "main.go");
    answer(&with("issues:\\n  fix: true"), "golangci-lint run", "main.go");
    answer(&with("output.formats.json.path: x"), "golangci-lint run src", "?code");
    answer(
        &with("linters:\\n  settings:\\n    custom:\\n      a:\\n        path: a.so"),
        "golangci-lint run",
        "?code",
    );
}

#[test]
fn cargo_resolves_and_cleans() {
    let package = "echo '[package]' >Cargo.toml; mkdir target .cargo";
    answer(package, "cd src; cargo tree -i a", "Cargo.lock target/.rustc_info.json");
    answer(package, "cargo clean", "target/");
    answer(
        &format!("{package}; echo 'build.target-dir = \"t\"' >.cargo/config.toml"),
        "cargo clean",
        "target/ ?code",
    );
}

#[test]
fn a_c_compiler_names_what_it_makes() {
    let compiled = |command| case(command).setup("echo 'int main(){}' >src/m.c; touch h.h");
    for (command, expected) in [
        ("cc -O2 -Wall -std=c11 -Isrc -D A=1 src/m.c -lm", "a.out"),
        ("gcc -c -fPIC -g -MMD src/m.c", "m.o m.d"),
        (
            "cc -MD -c -o out/m.o src/m.c && cc -Wl,--as-needed -o link.lnk out/m.o",
            "out/m.o out/m.d link.lnk a.txt",
        ),
        ("cc -S src/m.c; cc -E src/m.c; cc -MM -MF deps src/m.c; cc h.h", "m.s deps h.h.gch a.out"),
        ("cc -c src/m.c && ar rc l.a m.o && ranlib l.a; strip -o s m.o", "m.o l.a s"),
        ("cc -c -save-temps src/m.c", "m.o ?program"),
        ("cc -Wl,-Map=x -fplugin=p src/m.c", "a.out ?program"),
        ("cc -c m.f90", "?value"),
    ] {
        compiled(command).check(expected);
    }
}

#[test]
fn tsc_emits_what_its_settings_say() {
    let project = |options: &str| {
        format!(
            "echo 'import \"../docs/b.js\"' >src/a.ts; touch docs/b.ts docs/c.ts
             echo '{{\"compilerOptions\": {{{options}}}}} // note' >base.json
             echo '{{\"extends\": \"./base\", \"include\": [\"src\"],}}' >tsconfig.json"
        )
    };
    answer(&project(""), "tsc", "src/a.js docs/b.js");
    answer(&project(r#""outDir": "dist""#), "cd src; tsc", "dist/");
    answer(
        &project(r#""outDir": "dist", "rootDir": "src""#),
        "tsc -b",
        "dist/ docs/b.js tsconfig.tsbuildinfo",
    );
    answer(&project(r#""incremental": true"#), "tsc --noEmit", "tsconfig.tsbuildinfo");
    answer(&project(r#""noEmit": true"#), "tsc --noemit false --outDir out -p .", "out/");
    answer(&project(""), "tsc -d docs/c.ts", "docs/c.js docs/c.d.ts");
    answer(&project(r#""generateTrace": "t""#), "tsc --noEmit", "?code");
    answer(":", "tsc --watch", "?program");
}

#[test]
fn tsc_follows_each_way_to_a_source() {
    for (import, options, manifest) in [
        ("from // note\n'../docs/b'", "", ""),
        ("from 'my-b.js'", r#""paths": {"my-*.js": ["./docs/*"]}"#, ""),
        ("from './b'", r#""rootDirs": ["src", "docs"]"#, ""),
        ("", r#""jsxImportSource": "x", "paths": {"x/*": ["./docs/b"]}"#, ""),
        ("", r#""typeRoots": ["docs"]"#, ""),
        ("from 'me/b'", "", r#""name": "me", "exports": {"./*": {"import": "./docs/*.js"}}"#),
        ("from '#b'", "", r##""imports": {"#b": "./docs/b.ts"}"##),
    ] {
        let setup = format!(
            r#"echo "{import}" >src/a.ts; touch docs/b.ts; echo '{{{manifest}}}' >package.json
               echo '{{"compilerOptions": {{{options}}}, "include": ["src"]}}' >tsconfig.json"#
        );
        answer(&setup, "tsc", "src/a.js docs/b.js");
    }
}

#[test]
fn the_file_tools_of_package_scripts() {
    answer(":", "rimraf build 'src/**/*.py'", "build/ src/main.py src/util.py src/lib/core.py");
    answer(":", "rimraf liblink/../a.txt", "a.txt src/a.txt/");
    answer(":", "del-cli '{docs,logs}/a*' '!docs/api.md'; del -d src", "docs/api.md logs/app.log");
    answer(":", "del '!a.txt'", "?value");
    answer(
        ":",
        "mkdirp a/b; shx mkdir -p c; shx rm -rf 'logs/*'",
        "a a/b c logs/app.log logs/old.log",
    );
    answer(":", "shx cp -r docs '*.csv' out; shx mv a.txt z", "out/docs/ out/data.csv a.txt z");
    answer("touch .shxrc.json", "shx ls", "?code");
}

#[test]
fn rtk_runs_its_command_and_keeps_records() {
    let records = "~/.local ~/.local/share ~/.local/share/rtk/";
    answer(":", "rtk git add -A && rtk git commit -m x && rtk read a.txt", records);
    answer(":", "rtk proxy rm a.txt; rtk test touch x '>y'", &format!("{records} a.txt x y"));
    answer(":", "rtk rimraf build", &format!("{records} build/ ?program"));
    answer(":", "rtk git stash clear", &format!("{records} ./<worktree>"));
    answer(":", "rm $(rtk proxy echo a.txt); rtk init", &format!("{records} ?value ?program"));
}
