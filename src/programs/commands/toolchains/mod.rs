//! Compilers and package managers. Their queries are known, and so are builds that
//! run none of the project's code.

mod c;
mod go;
mod node_files;
mod objects;
mod packages;
mod rtk;
mod rust;
#[cfg(test)]
mod tests;
mod typescript;

use crate::programs::framework::common::subcommands::{Form, dispatch};
use crate::programs::framework::common::surroundings::refuse_assigned;
use crate::programs::{Call, Outcome, Program, Stop};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    c::CC,
    objects::STRIP,
    objects::PKG_CONFIG,
    objects::LUAC,
    go::GO,
    go::GOLANGCI,
    go::ANALYZERS,
    typescript::TSC,
    node_files::RIMRAF,
    node_files::DEL,
    node_files::MKDIRP,
    node_files::SHX,
    rtk::RTK,
    rust::CARGO,
    rust::RUSTC,
    rust::RUSTUP,
    packages::PIP,
    packages::BREW,
    packages::APT,
    packages::DPKG,
    Program {
        names: &["cmake", "ninja"],
        about: "only `--version`: they run project code",
        options: None,
        run: |call| match call.args {
            [only] if only.is("--version") && !only.loose => version(call),
            _ => runs_project_code(call),
        },
    },
    Program {
        names: &["java", "javac", "ruby"],
        about: "only `--version`",
        options: None,
        run: version,
    },
    Program {
        names: &[
            "bazel",
            "bundle",
            "ctest",
            "gradle",
            "jest",
            "meson",
            "mocha",
            "mvn",
            "nox",
            "playwright",
            "pre-commit",
            "pytest",
            "rake",
            "rspec",
            "tox",
            "tsx",
            "turbo",
            "vite",
            "vitest",
            "xcodebuild",
        ],
        about: "always unknown: they run project code",
        options: None,
        run: runs_project_code,
    },
];

fn runs_project_code(call: &mut Call) -> Outcome {
    Err(Stop::program(format!("{} runs project code", call.name)))
}

fn version(call: &mut Call) -> Outcome {
    refuse_assigned(call, &[]);
    dispatch(call, call.args, &[("-version, --version", Form::ReadsAlone)])
}
