//! The `go` command, and the linters that load packages through it. None of them runs the code.

mod build;
mod flags;
mod linters;

use Role::*;
use flags::parse_flags;
pub(super) use linters::{ANALYZERS, GOLANGCI};

use crate::programs::commands::formatters::go_fmt;
use crate::programs::framework::common::subcommands::{Form, RUNS_CODE, dispatch};
use crate::programs::framework::common::surroundings::{
    in_config_home, refuse_assigned, refuse_caches_in_project, refuse_mentions, refuse_settings,
    texts_of, under, upwards,
};
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(super) const GO: Program = Program {
    names: &["go"],
    about: "`build`, `install`, `test -c`, `vet`, `fmt`, `get`, most of `mod`, and its queries",
    options: None,
    run: go,
};

const FORMS: &[(&str, Form)] = &[
    ("run, generate, tool", RUNS_CODE),
    ("test", Form::Run(build::test)),
    ("install", Form::Run(build::install)),
    ("version, help", Form::Reads),
    ("env", Form::Run(environment)),
    ("build", Form::Run(build::build)),
    ("vet", Form::Run(linters::vet_in_module)),
    ("doc, list, mod graph, mod why, mod verify", Form::Run(query)),
    ("fmt", Form::Run(go_fmt)),
    ("get, mod tidy, mod download", Form::Run(update)),
    ("mod vendor", Form::Run(vendor)),
    ("mod edit", Form::Run(edit)),
    ("mod init", Form::Run(initialize)),
    ("clean -cache, clean -testcache, clean -modcache", Form::ReadsAlone),
];

roles! {
    enum Role { ModuleMode }
}

const QUERYING: Options<Role> = Options::anywhere(
    "-all, -src, -short, -cmd, -u, -c, -m, -e, -v, -json, -deps, -test, -find, -versions, -f=,
     -tags=, -overlay=",
)
.with(meanings! { "-mod=" => ModuleMode });

const UPDATING: Options = Options::anywhere("-e, -v, -x, -t, -u, -json, -diff, -go=, -compat=");

/// They pick the target, where modules come from, or a cache, which is looked at apart.
const HARMLESS: &[&str] = &[
    "GOOS",
    "GOARCH",
    "GOARM",
    "GOAMD64",
    "CGO_ENABLED",
    "GO111MODULE",
    "GOPROXY",
    "GOPRIVATE",
    "GOSUMDB",
    "GOMAXPROCS",
    "GOCACHE",
    "GOMODCACHE",
    "GOPATH",
    "GOBIN",
    "GOLANGCI_LINT_CACHE",
];

fn go(call: &mut Call) -> Outcome {
    let args = match call.args {
        [option, directory, rest @ ..] if option.is("-C") && !option.loose && !directory.loose => {
            call.chdir(directory);
            rest
        }
        args => args,
    };
    dispatch(call, args, FORMS)?;
    check_settings(call)
}

fn check_settings(call: &mut Call) -> Outcome {
    if is_misled_by_link(call)? {
        call.report(Stop::value("go finds its module by a path that leads through a symlink"));
    }

    refuse_assigned(call, HARMLESS);
    refuse_settings(call, &["GOFLAGS", "GOCACHEPROG", "GOENV", "GOWORK", "GOAUTH"]);
    if call.setting("GO111MODULE").is_some_and(|mode| !mode.is("on")) {
        refuse_settings(call, &["GO111MODULE"]);
    }

    let files = in_config_home(call, "go/env");
    let words = ["flags=", "cache", "goauth", "cc=", "cxx=", "goos", "module=off", "module=auto"];
    refuse_mentions(call, &files, &words);
    refuse_caches_in_project(call, &["GOCACHE", "GOMODCACHE", "GOPATH"])
}

/// go goes upwards by the spelling in `PWD`, which may lead elsewhere than the directories do.
fn is_misled_by_link(call: &mut Call) -> Outcome<bool> {
    let Some(spelled) = call.shell_variable("PWD").filter(Text::is_tame) else { return Ok(false) };
    let here = call.physical(&".".into(), Follow::Yes).unwrap_or_default();
    let meant = call.physical(&spelled, Follow::Yes).unwrap_or_default();
    if here == [spelled.clone()] || !meant.iter().any(|path| here.contains(path)) {
        return Ok(false);
    }

    let parent = |path: &Text| (path.len() > 1).then(|| path.dirname());
    let way: Vec<Text> = std::iter::successors(Some(spelled), parent).collect();
    let is_link = |path: &Text| call.kinds(path, Follow::No).may_be(Kinds::LINK);
    let Some(link) = way.iter().position(is_link) else { return Ok(false) };
    let (below, above) = way.split_at(link + 1);

    let mut has = |directories: &[Text], name: &str| {
        directories.iter().any(|path| call.kinds(&path.child(name), Follow::Yes) != Kinds::MISSING)
    };
    let (has_work, has_near, has_far) =
        (has(above, "go.work"), has(below, "go.mod"), has(above, "go.mod"));
    let goes_up = call
        .args
        .iter()
        .any(|arg| arg.split(b'/').any(|name| name.ends_with("..") && !name.is("...")));
    Ok(goes_up || has_work || !has_near && (has_far || !upwards(call, "go.mod")?.is_empty()))
}

fn environment(call: &mut Call, args: &[Arg]) -> Outcome {
    parse_flags(call, &Options::anywhere("-json, -changed"), args)?;
    if let [name] = args
        && !name.loose
        && call.wants_output()
        && let Some(directory) = directory_in(call, name)
    {
        // It prints nothing if it fails, as when it cannot fetch the module's toolchain.
        let line = if call.either() { Text::default() } else { directory.plus("\n") };
        call.print(line);
    }
    Ok(())
}

fn directory_in(call: &mut Call, variable: &Text) -> Option<Text> {
    let name = variable.as_str().filter(|name| ["GOPATH", "GOMODCACHE"].contains(name))?;
    let given = |call: &mut Call, name| call.setting(name).filter(|value| !value.is_empty());
    if let Some(value) = given(call, name) {
        return Some(value);
    }

    let files = in_config_home(call, "go/env");
    if texts_of(call, &files)
        .ok()?
        .iter()
        .any(|text| text.contains("GOPATH") || text.contains(name))
    {
        return None;
    }
    let path = given(call, "GOPATH").or_else(|| under(call, "HOME", "go"))?;
    if name == "GOPATH" { Some(path) } else { Some(path.split(b':').next()?.child("pkg/mod")) }
}

fn query(call: &mut Call, args: &[Arg]) -> Outcome {
    let parsed = parse_flags(call, &QUERYING, args)?;
    load_packages(call, parsed.value(ModuleMode))
}

/// Modules are fetched into the cache. In a workspace, their checksums are noted too.
fn load_packages(call: &mut Call, mode: Option<&Arg>) -> Outcome {
    upwards(call, "go.work")?.iter().for_each(|work| call.write(&work.plus(".sum")));
    if mode.is_some_and(|mode| !mode.is("readonly") && !mode.is("vendor")) {
        write_requirements(call)?;
    }
    Ok(())
}

/// The directories that may be the top of the module.
fn module_roots(call: &mut Call) -> Outcome<Vec<Text>> {
    let mut roots = Vec::new();
    for file in upwards(call, "go.mod")? {
        roots.push(file.dirname());
        if call.kinds(&file, Follow::Yes) == Kinds::FILE {
            break;
        }
    }
    Ok(roots)
}

fn write_requirements(call: &mut Call) -> Outcome {
    for root in module_roots(call)? {
        call.write(&root.child("go.mod"));
        call.write(&root.child("go.sum"));
    }
    Ok(())
}

fn update(call: &mut Call, args: &[Arg]) -> Outcome {
    parse_flags(call, &UPDATING, args)?;
    write_requirements(call)?;

    // The workspace follows its modules to a newer version of Go.
    upwards(call, "go.work")?.iter().for_each(|work| call.write(work));
    load_packages(call, None)
}

fn vendor(call: &mut Call, args: &[Arg]) -> Outcome {
    update(call, args)?;
    for root in module_roots(call)? {
        call.remove_tree(&root.child("vendor"));
        call.write_tree(&root.child("vendor"));
    }
    Ok(())
}

fn edit(call: &mut Call, args: &[Arg]) -> Outcome {
    const OPTIONS: Options = Options::anywhere(
        "-fmt, -json, -print, -module=, -go=, -toolchain=, -require=, -droprequire=, -replace=,
         -dropreplace=, -exclude=, -dropexclude=",
    );
    let named = parse_flags(call, &OPTIONS, args)?.operands;
    named.iter().for_each(|file| call.write(file));

    if named.iter().all(|file| file.loose) {
        module_roots(call)?.iter().for_each(|root| call.write(&root.child("go.mod")));
    }
    Ok(())
}

fn initialize(call: &mut Call, args: &[Arg]) -> Outcome {
    if args.iter().any(|arg| arg.may_start_with_dash()) {
        return Err(Stop::program("go mod init is only known without options"));
    }
    call.write(&"go.mod".into());
    Ok(())
}
