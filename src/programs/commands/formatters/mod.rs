//! Formatters and linters. Which files one would really change is not worked out: every file that
//! it would look at is listed.

mod go;
mod linters;
mod others;
mod python;
mod rust;
mod survey;
#[cfg(test)]
mod tests;
mod web;

use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};
pub(super) use go::{go_fmt, rewrite_packages};
pub(super) use rust::cargo_fmt;

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    formatter(&["gofmt", "gofumpt", "goimports"], "`-w`", None, go::gofmt),
    formatter(&["rustfmt"], "the files, and the modules that they declare", None, rust::rustfmt),
    formatter(&["ruff"], "`format` and `check`, with `.ruff_cache`", None, python::ruff),
    formatter(&["black"], "write and check modes", Some(&python::BLACK.untyped()), python::black),
    formatter(&["isort"], "write and check modes", None, python::isort),
    formatter(&["prettier"], "`--write`; unknown with plugins or config code", None, web::prettier),
    formatter(&["biome"], "`check`, `format`, `lint` and `ci`", None, web::biome),
    formatter(
        &["eslint"],
        "unknown, as its config is code; `--fix` lists its targets",
        None,
        web::eslint,
    ),
    formatter(&["flake8"], "read-only; unknown with local plugins", None, linters::flake8),
    formatter(&["mypy"], "`.mypy_cache`; unknown with plugins or reports", None, linters::mypy),
    formatter(&["pylint"], "read-only; unknown with plugins or hooks", None, linters::pylint),
    formatter(
        &["markdownlint-cli2", "markdownlint"],
        "`--fix`; unknown with plugins or config code",
        None,
        linters::markdownlint,
    ),
    formatter(
        &["stylelint"],
        "`--fix`; unknown unless its config holds only rules",
        None,
        linters::stylelint,
    ),
    formatter(&["clang-format"], "`-i`", None, others::clang_format),
    formatter(&["shfmt"], "`-w`", None, others::shfmt),
    formatter(&["shellcheck", "yamllint"], "read-only", None, others::shellcheck),
    formatter(&["vale"], "read-only for Markdown, but for its own directories", None, others::vale),
    formatter(&["taplo"], "`fmt` of named files", None, others::taplo),
    formatter(&["terraform", "tofu"], "`fmt`", None, others::terraform),
];

const fn formatter(
    names: &'static [&'static str],
    about: &'static str,
    options: Option<&'static Options>,
    run: fn(&mut Call) -> Outcome,
) -> Program {
    Program { names, about, options, run }
}

/// Some formatters write through a symlink and some replace it, and that differs by version.
fn rewrite(call: &mut Call, files: &[Text]) {
    for file in files {
        call.write(file);
        if call.kinds(file, Follow::No).may_be(Kinds::LINK) {
            call.replace(file);
        }
    }
}

fn unknown_subcommand(call: &Call) -> Stop {
    let subcommand = call.args.first().map(|arg| arg.text.clone()).unwrap_or_default();
    Stop::program(format!("{} {subcommand} is not a known command", call.name))
}
