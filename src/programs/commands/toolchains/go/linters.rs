//! `go vet`, golangci-lint, and the analyzers that are programs of their own.

use Role::*;
use serde_json::Value;

use super::build::compiles;
use super::{check_settings, load_packages, parse_flags};
use crate::programs::commands::formatters::rewrite_packages;
use crate::programs::framework::common::settings::read_settings;
use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::framework::common::surroundings::{
    in_home, refuse_caches_in_project, upwards,
};
use crate::programs::{Call, Options, Outcome, Parsed, Program, Spawn, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(in crate::programs) const GOLANGCI: Program = Program {
    names: &["golangci-lint"],
    about: "`run` and `fmt`; unknown if its settings have plugins or reports",
    options: None,
    run: |call| {
        dispatch(call, call.args, GOLANGCI_FORMS)?;
        check_settings(call)?;
        refuse_caches_in_project(call, &["GOLANGCI_LINT_CACHE"])
    },
};

pub(in crate::programs) const ANALYZERS: Program = Program {
    names: &["staticcheck", "modernize", "fieldalignment"],
    about: "read-only, or the packages' files with `-fix`",
    options: None,
    run: |call| {
        vet(call, call.args)?;
        check_settings(call)?;
        refuse_caches_in_project(call, &["STATICCHECK_CACHE"])
    },
};

roles! {
    enum Role { Fixes, ModuleMode, Config, NoConfig, AsksGit, Informs, OnlyShows }
}

const ANALYZING: Options<Role> = Options::anywhere(
    "-all, -json, -diff, -v, -x, -c=, -tags=, -overlay=, -test, -tests, -checks=, -f=",
)
.with(meanings! {
    "-fix" => Fixes,
    "-mod=" => ModuleMode,
});

const GOLANGCI_OPTIONS: Options<Role> = Options::anywhere(
    "--default=, -D --disable=, -E --enable=, --enable-only=, --disable-all, --enable-all, --fast,
     --fast-only, -j --concurrency=, --issues-exit-code=, --build-tags=, --timeout=, --tests,
     --allow-parallel-runners, --allow-serial-runners, --path-prefix=, --path-mode=, --show-stats,
     --max-issues-per-linter=, --max-same-issues=, --uniq-by-line, --whole-files, --color=,
     -v --verbose",
)
.with(meanings! {
    "--fix" => Fixes,
    "--modules-download-mode=" => ModuleMode,
    "-c --config=" => Config,
    "--no-config" => NoConfig,
    "-n --new, --new-from-rev=, --new-from-merge-base=, --new-from-patch=" => AsksGit,
    "-h --help" => Informs,
    "-d --diff" => OnlyShows,
});

const GOLANGCI_FORMS: &[(&str, Form)] = &[
    ("version, --version, help, --help, -h, cache status, cache clean", Form::Reads),
    ("run, linters, formatters", Form::Run(|call, args| lint(call, args, false))),
    ("fmt", Form::Run(|call, args| lint(call, args, true))),
];

/// As with a script that is not there, a command that finds no module was meant for another tree.
pub(super) fn vet_in_module(call: &mut Call, args: &[Arg]) -> Outcome {
    vet(call, args)?;
    if upwards(call, "go.mod")?.is_empty() && upwards(call, "go.work")?.is_empty() {
        return Err(Stop::program("go vet: no go.mod was found"));
    }
    Ok(())
}

fn vet(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = parse_flags(call, &ANALYZING, args)?;
    compiles(call);
    load_packages(call, parsed.value(ModuleMode))?;
    if parsed.has(Fixes) {
        rewrite_packages(call, &parsed.operands);
    }
    Ok(())
}

fn lint(call: &mut Call, args: &[Arg], formats: bool) -> Outcome {
    let parsed = GOLANGCI_OPTIONS.parse_args(call, args)?;
    if parsed.has(Informs) {
        return Ok(());
    }

    // Operands are always paths, and `fmt` goes down into a directory.
    let as_package = |operand: &Arg| {
        let start = if operand.starts_with("/") || operand.starts_with("./") { "" } else { "./" };
        let is_deep = formats && !operand.ends_with("...") && !operand.ends_with(".go");
        operand.with(Text::from(start).plus(operand).plus(if is_deep { "/..." } else { "" }))
    };
    let mut packages: Vec<Arg> = parsed.operands.iter().map(as_package).collect();
    if packages.iter().all(|package| package.loose) {
        packages.push(call.arg("./..."));
    }

    let (mut fixes, mut asks_git) = (parsed.has(Fixes), parsed.has(AsksGit));
    for file in configs(call, &parsed, &packages)? {
        let settings = read_settings(call, &file).map_err(|stop| call.report(stop));
        let mut keys = Vec::new();
        flatten(&settings.unwrap_or_default(), "", &mut keys);

        fixes |= keys.iter().any(|(key, value)| key == ".issues.fix" && *value != false);
        asks_git |= keys.iter().any(|(key, _)| key.starts_with(".issues.new"));
        if let Some((key, _)) = keys.iter().find(|(key, value)| reaches_further(key, value)) {
            call.report(Stop::code(format!(
                "golangci-lint: {} in {file} is not followed",
                &key[1..]
            )));
        }
    }

    compiles(call);
    load_packages(call, parsed.value(ModuleMode))?;
    if asks_git {
        call.spawn(Spawn::program(["git", "-P", "diff"].map(|word| call.arg(word)).into()));
    }
    if fixes || formats && parsed.given(OnlyShows).all(|given| given.value.is_some()) {
        rewrite_packages(call, &packages);
    }
    Ok(())
}

/// It looks upwards from the working directory and from its first operand, and then at home.
fn configs(call: &mut Call, parsed: &Parsed<Role>, packages: &[Arg]) -> Outcome<Vec<Text>> {
    if let Some(file) = parsed.value(Config) {
        return Ok(vec![file.into()]);
    }
    if parsed.given(NoConfig).any(|given| given.value.is_none()) {
        return Ok(Vec::new());
    }

    let mut starts = vec![Text::from(".")];
    for package in packages.iter().take(1 + packages.iter().take_while(|arg| arg.loose).count()) {
        let is_directory = call.kinds(package, Follow::Yes) == Kinds::DIR;
        starts.push(if is_directory { package.into() } else { package.dirname() });
    }

    let mut files = Vec::new();
    for start in starts {
        let outer = call.cwd.clone();
        if call.kinds(&start, Follow::Yes).may_be(Kinds::DIR) {
            call.chdir(&start);
        }
        let names = [".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json"];
        let found: Outcome<Vec<_>> = names
            .iter()
            .map(|name| Ok([upwards(call, name)?, in_home(call, name)].concat()))
            .collect();
        call.cwd = outer;
        files.extend(found?.concat());
    }
    files.sort_unstable();
    files.dedup();
    Ok(files)
}

/// Each plain value, under its keys in lower case with a dot before each.
fn flatten(value: &Value, key: &str, found: &mut Vec<(String, Value)>) {
    match value {
        Value::Object(fields) => {
            for (name, value) in fields {
                flatten(value, &format!("{key}.{}", name.to_lowercase()), found);
            }
        }
        Value::Array(items) => items.iter().for_each(|item| flatten(item, key, found)),
        value => found.push((key.to_owned(), value.clone())),
    }
}

/// Whether a setting loads a plugin, names a file to write, or lets `go.mod` change.
fn reaches_further(key: &str, value: &Value) -> bool {
    let text = value.as_str().unwrap_or_default();
    let is_report = key.ends_with(".path") && !["", "stdout", "stderr"].contains(&text);

    key.starts_with(".output.") && (is_report || text.contains(':'))
        || key.contains("settings.custom.")
        || key.starts_with(".run.") && key.ends_with("path")
        || key == ".run.modules-download-mode" && text == "mod"
}
