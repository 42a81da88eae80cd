//! `cargo`, `rustc` and `rustup`.

use crate::programs::commands::formatters::cargo_fmt;
use crate::programs::framework::common::subcommands::{Form, INSTALLS, RUNS_CODE, dispatch};
use crate::programs::framework::common::surroundings::{
    in_home, refuse_assigned, refuse_caches_in_project, refuse_mentions, refuse_settings, texts_of,
    under, upwards,
};
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(super) const CARGO: Program = Program {
    names: &["cargo"],
    about: "`fmt`, `clean`, and what only resolves dependencies, such as `tree` and `update`",
    options: None,
    run: |call| through_rustup(call, CARGO_FORMS),
};

pub(super) const RUSTC: Program = Program {
    names: &["rustc"],
    about: "only its version and `--print sysroot`",
    options: None,
    run: |call| through_rustup(call, RUSTC_FORMS),
};

pub(super) const RUSTUP: Program = Program {
    names: &["rustup"],
    about: "its lists",
    options: None,
    run: |call| through_rustup(call, RUSTUP_FORMS),
};

const LOCATING: Options = Options::anywhere(
    "--workspace, --message-format=, -p --package=, -q --quiet, --offline, --locked",
);

const RESOLVING: Options = Options::anywhere(
    "-p --package=, --workspace, -i --invert[=], -e --edges=, -d --duplicates, --depth=, --prefix=,
     --target=, -F --features=, --all-features, --no-default-features, --format-version=, --no-deps,
     --precise=, --dry-run, --limit=, --offline, --locked, --frozen, -q --quiet, -v --verbose",
);

const CLEANING: Options =
    Options::anywhere("-p --package=, -r --release, --doc, --profile=, -q --quiet, -v --verbose");

const CARGO_FORMS: &[(&str, Form)] = &[
    (
        "build, b, check, c, test, t, run, r, bench, clippy, doc, fix, nextest, package, publish",
        RUNS_CODE,
    ),
    ("add, remove, install, uninstall", INSTALLS),
    ("tree, metadata, fetch, update, generate-lockfile, info, search", Form::Run(resolve)),
    ("clean", Form::Run(clean)),
    ("version, --version, -V, -vV, --list, --help, -h", Form::ReadsAlone),
    ("fmt", Form::Run(cargo_fmt)),
    ("locate-project, pkgid", Form::ReadsWith(&LOCATING)),
];

/// No alias can take the name of one of these.
const BUILT_IN: &str = "add bench build check clean doc install metadata new package publish remove
    run test tree update";

const RUSTC_FORMS: &[(&str, Form)] = &[(
    "--version --verbose, --version, -V, -vV, -Vv, --print sysroot, --print cfg, --print target-list",
    Form::ReadsAlone,
)];

const RUSTUP_FORMS: &[(&str, Form)] =
    &[("--version, -V, show, which, toolchain list, target list, component list", Form::Reads)];

fn through_rustup(call: &mut Call, forms: &[(&str, Form)]) -> Outcome {
    let is_channel = |word: &str| word.starts_with('+') && !word.contains('/');
    let args = match call.args {
        [first, rest @ ..] if first.as_str().is_some_and(is_channel) => rest,
        args => args,
    };
    let asks_for_help = matches!(args, [word, option] if !word.loose && !option.loose
        && is_among(word.outline(), BUILT_IN) && (option.is("--help") || option.is("-h")));
    if !asks_for_help {
        dispatch(call, args, forms)?;
    }
    refuse_assigned(call, &["CARGO_TERM_COLOR", "RUST_BACKTRACE"]);
    // A project can bring a toolchain of its own.
    let files = [upwards(call, "rust-toolchain.toml")?, upwards(call, "rust-toolchain")?].concat();
    refuse_mentions(call, &files, &["path", "/"]);
    Ok(())
}

/// The directories that may be the top of the workspace. No setting may run a program or move `target`.
fn workspace_roots(call: &mut Call) -> Outcome<Vec<Text>> {
    let mut configs = Vec::new();
    for name in ["config.toml", "config"] {
        let inner = format!(".cargo/{name}");
        configs.extend([upwards(call, &inner)?, in_home(call, &inner)].concat());
        configs.extend(under(call, "CARGO_HOME", name));
    }
    refuse_mentions(
        call,
        &configs,
        &["rustc", "-dir", "-path", "credential", "git-fetch", "include"],
    );
    let variables = ["RUSTC", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER", "CARGO_TARGET_DIR"];
    refuse_settings(call, &variables);
    refuse_settings(
        call,
        &["CARGO_BUILD_TARGET_DIR", "CARGO_BUILD_BUILD_DIR", "CARGO_BUILD_RUSTC_WRAPPER"],
    );
    refuse_caches_in_project(call, &["CARGO_HOME"])?;

    let manifests = upwards(call, "Cargo.toml")?;
    let names_root = |line: &str| {
        line.split_once('=').is_some_and(|(key, value)| {
            key.trim().ends_with("workspace") && value.trim_start().starts_with(['"', '\''])
        })
    };
    if texts_of(call, &manifests)?.iter().any(|text| text.lines().any(names_root)) {
        return Err(Stop::value("cargo: the package names a workspace elsewhere"));
    }
    Ok(manifests.iter().map(Text::dirname).collect())
}

fn resolve(call: &mut Call, args: &[Arg]) -> Outcome {
    RESOLVING.parse_args(call, args)?;
    for root in workspace_roots(call)? {
        call.write(&root.child("Cargo.lock"));
        if call.kinds(&root.child("target"), Follow::Yes) != Kinds::MISSING {
            call.write(&root.child("target/.rustc_info.json"));
        }
    }
    Ok(())
}

fn clean(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = CLEANING.parse_args(call, args)?;
    for root in workspace_roots(call)? {
        let target = root.child("target");
        call.remove_tree(&target);

        // To clean a part, it resolves the dependencies and takes a lock there.
        if !parsed.options.is_empty() {
            call.write(&root.child("Cargo.lock"));
            call.write_tree(&target);
        }
    }
    Ok(())
}
