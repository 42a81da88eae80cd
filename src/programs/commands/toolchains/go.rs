//! The `go` command.

use crate::programs::commands::formatters::go_fmt;
use crate::programs::framework::common::subcommands::{Form, INSTALLS, RUNS_CODE, dispatch};
use crate::programs::framework::common::surroundings::{
    in_config_home, refuse_assigned, refuse_caches_in_project, refuse_mentions, refuse_settings,
    upwards,
};
use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::Arg;

pub(super) const GO: Program = Program {
    names: &["go"],
    about: "`version`, `env`, `doc`, `list`, `fmt` and `mod tidy`",
    options: None,
    run: go,
};

const FORMS: &[(&str, Form)] = &[
    ("test, run, generate, tool", RUNS_CODE),
    ("build", Form::Unknown("writes what it compiles")),
    ("vet", Form::Unknown("builds project code")),
    ("get, install", INSTALLS),
    ("version, help", Form::Reads),
    ("env", Form::ReadsWith(&Options::leading("-json, -changed"))),
    ("doc, list, mod graph, mod why, mod verify", Form::Run(load_packages)),
    ("fmt", Form::Run(go_fmt)),
    ("mod tidy", Form::Run(tidy)),
];

const LOADING: Options = Options::anywhere(
    "-all, -src, -short, -cmd, -u, -c, -m, -e, -v, -json, -deps, -test, -find, -versions, -f=,
     -tags=",
);

fn go(call: &mut Call) -> Outcome {
    let args = match call.args {
        [option, directory, rest @ ..] if option.is("-C") && !option.loose && !directory.loose => {
            call.chdir(directory);
            rest
        }
        args => args,
    };
    dispatch(call, args, FORMS)?;
    refuse_assigned(call, &["GOOS", "GOARCH", "CGO_ENABLED"]);
    refuse_settings(call, &["GOFLAGS", "GOCACHEPROG", "GOENV", "GOWORK"]);
    let files = in_config_home(call, "go/env");
    refuse_mentions(call, &files, &["goflags", "gocacheprog"]);
    refuse_caches_in_project(call, &["GOCACHE", "GOMODCACHE", "GOPATH"])
}

/// Modules are fetched into the cache. In a workspace, their checksums are noted too.
fn load_packages(call: &mut Call, args: &[Arg]) -> Outcome {
    LOADING.parse_args(call, args)?;
    // Go joins no value to an option, so `-foo` is not `-f oo`.
    if let Some(word) = args.iter().find(|arg| arg.starts_with("-f") && arg.len() > 2)
        && !word.starts_with("-f=")
        && !word.is("-find")
    {
        return Err(Stop::program(format!("go: the option {} is not known", word.text)));
    }
    upwards(call, "go.work")?.iter().for_each(|work| call.write(&work.plus(".sum")));
    Ok(())
}

fn tidy(call: &mut Call, args: &[Arg]) -> Outcome {
    const OPTIONS: Options = Options::anywhere("-e, -v, -x, -diff, -go=, -compat=");
    OPTIONS.parse_args(call, args)?;
    let modules = upwards(call, "go.mod")?;
    if modules.is_empty() {
        return Err(Stop::value("go mod tidy: no go.mod was found"));
    }
    for module in modules {
        let is_sure = !call.was_written(&module);
        call.write(&module);
        call.write(&module.dirname().child("go.sum"));
        if is_sure {
            break;
        }
    }
    load_packages(call, &[])
}
