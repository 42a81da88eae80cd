//! `cargo`, `rustc` and `rustup`.

use crate::programs::commands::formatters::cargo_fmt;
use crate::programs::framework::common::subcommands::{Form, INSTALLS, RUNS_CODE, dispatch};
use crate::programs::framework::common::surroundings::{refuse_assigned, refuse_mentions, upwards};
use crate::programs::{Call, Options, Outcome, Program};

pub(super) const CARGO: Program = Program {
    names: &["cargo"],
    about: "`fmt`, `version`, `locate-project` and `pkgid`",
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

const CARGO_FORMS: &[(&str, Form)] = &[
    (
        "build, b, check, c, test, t, run, r, bench, clippy, doc, fix, nextest, package, publish",
        RUNS_CODE,
    ),
    ("add, remove, update, install, uninstall", INSTALLS),
    ("version, --version, -V, -vV, --list, --help, -h", Form::ReadsAlone),
    ("fmt", Form::Run(cargo_fmt)),
    ("locate-project, pkgid", Form::ReadsWith(&LOCATING)),
];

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
    dispatch(call, args, forms)?;
    refuse_assigned(call, &["CARGO_TERM_COLOR", "RUST_BACKTRACE"]);
    // A project can bring a toolchain of its own.
    let files = [upwards(call, "rust-toolchain.toml")?, upwards(call, "rust-toolchain")?].concat();
    refuse_mentions(call, &files, &["path", "/"]);
    Ok(())
}
