//! gofmt and its kin, and `go fmt`.

use Role::*;

use super::rewrite;
use super::survey::{Search, paths};
use crate::programs::{Call, Options, Outcome, Stop, meanings, roles};
use crate::value::{Arg, Text};

roles! {
    enum Role { Writes, DryRun }
}

const GOFMT: Options<Role> = Options::leading(
    "-l --l, -d --d, -e --e, -s --s, -r=, -v, -h -help --help, -version --version, -extra, -lang=,
     -modpath=, -local=, -srcdir=, -format-only",
)
.with(meanings! {
    "-w --w" => Writes,
});

const GO_FMT: Options<Role> = Options::leading("-x").with(meanings! {
    "-n" => DryRun,
});

const SOURCES: Search = Search::for_files(".go");

pub(super) fn gofmt(call: &mut Call) -> Outcome {
    let parsed = GOFMT.parse(call)?;
    call.may_read_stdin();
    if call.name == "goimports" {
        check_flags(call);
    }
    if parsed.has(Writes) {
        let survey = SOURCES.run(call, &paths(&parsed.operands));
        rewrite(call, &survey.files);
    }
    Ok(())
}

/// `args` are those after `fmt`.
pub(in crate::programs) fn go_fmt(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = GO_FMT.parse_args(call, args)?;
    check_flags(call);
    if parsed.has(DryRun) {
        return Ok(());
    }
    rewrite_packages(call, &parsed.operands);
    Ok(())
}

pub(in crate::programs) fn rewrite_packages(call: &mut Call, operands: &[Arg]) {
    let mut packages = paths(operands);
    if operands.iter().all(|arg| arg.loose) {
        packages.push(".".into());
    }
    for package in packages {
        let tree = package.strip_suffix("/...");
        let root: &Text = tree.as_ref().unwrap_or(&package);
        let is_path = [".", ".."].iter().any(|it| root.is(it))
            || ["./", "../", "/"].iter().any(|it| root.starts_with(it))
            || package.ends_with(".go");
        if !is_path || root.outline().windows(3).any(|it| it == b"...") {
            call.report(Stop::value(format!(
                "{}: where the package {package} lies is not worked out",
                call.name
            )));
            continue;
        }
        let search = Search { recursive: tree.is_some(), skipped: "testdata .git", ..SOURCES };
        let survey = search.run(call, std::slice::from_ref(root));
        rewrite(call, &survey.files);
    }
}

/// Looking packages up may then rewrite `go.mod`.
fn check_flags(call: &mut Call) {
    let flags = call.setting("GOFLAGS").unwrap_or_default();
    if flags.as_str().is_none_or(|flags| flags.contains("-mod=mod") || flags.contains("-modfile")) {
        call.report(Stop::code("with this GOFLAGS, go may update go.mod"));
    }
}
