//! JavaScript's package managers, and their ways to run a package's program.

use crate::programs::framework::common::subcommands::{Form, INSTALLS, RUNS_CODE, dispatch};
use crate::programs::framework::common::surroundings::{
    in_home, refuse_assigned, refuse_caches_in_project, refuse_mentions, texts_of, upwards,
};
use crate::programs::{Call, Options, Outcome, Program, Spawn, Stop, find};
use crate::value::{Arg, Hole};

pub(super) const NPM: Program = Program {
    names: &["npm"],
    about: "`view`, `ls`, `outdated` and other queries, which write only its logs",
    options: None,
    run: |call| query(call, NPM_FORMS),
};

pub(super) const PNPM: Program = Program {
    names: &["pnpm"],
    about: "`ls`, `why` and other queries, unless the project has hooks",
    options: None,
    run: pnpm,
};

pub(super) const BUN: Program =
    Program { names: &["bun"], about: "only `--version`", options: None, run: bun };

pub(super) const YARN: Program = Program {
    names: &["yarn"],
    about: "always unknown, since a project can bring its own",
    options: None,
    run: |call| script_or_package(call, &["exec", "dlx", "run"]),
};

pub(super) const NPX: Program = Program {
    names: &["npx", "bunx", "pnpx"],
    about: "always unknown; the targets of a known program are still listed",
    options: None,
    run: |call| run_package(call, call.args),
};

const QUERYING: Options = Options::anywhere(
    "--json, -l --long, -p --parseable, -g --global, -a --all, --depth=, --omit=, --prod, --dev,
     --registry=, -s --silent, -r --recursive, --filter=, --workspace=, --workspaces",
);

const INSTALLING: &str = "install, i, ci, add, remove, rm, uninstall, update, up, link, dedupe";

const NPM_FORMS: &[(&str, Form)] = &[
    ("run, run-script, test, t, start, pack, publish, version", RUNS_CODE),
    (INSTALLING, INSTALLS),
    ("exec, x", Form::Run(run_package)),
    ("--version, -v", Form::ReadsAlone),
    (
        "view, info, show, ls, list, explain, why, outdated, root, prefix, search, whoami, ping,
         config get, config list, pkg get",
        Form::ReadsWith(&QUERYING),
    ),
];

const PNPM_QUERIES: &str = "ls, list, why, root, view, info";

fn query(call: &mut Call, forms: &[(&str, Form)]) -> Outcome {
    dispatch(call, call.args, forms)?;
    refuse_assigned(call, &[]);
    // Beside its cache npm keeps logs. pnpm hands some queries to it.
    if !call.args.iter().all(|arg| arg.is("-v") || arg.is("--version")) {
        for directory in in_home(call, ".npm") {
            call.create_dirs(&directory.child("_logs"));
            call.write(&directory.child("_logs").child(Hole::Name));
            call.write(&directory.child("_update-notifier-last-checked"));
        }
    }
    let files = [upwards(call, ".npmrc")?, in_home(call, ".npmrc")].concat();
    refuse_mentions(call, &files, &["cache", "logs-dir", "onload", "pnpmfile", "config", "git="]);
    refuse_caches_in_project(call, &["npm_config_cache", "NPM_CONFIG_CACHE", "npm_config_logs_dir"])
}

fn pnpm(call: &mut Call) -> Outcome {
    let first = call.args.first().and_then(|first| first.as_str()).unwrap_or_default();
    if !PNPM_QUERIES.split(", ").chain(["--version", "-v"]).any(|word| word == first) {
        return script_or_package(call, &["exec", "dlx"]);
    }
    query(
        call,
        &[(PNPM_QUERIES, Form::ReadsWith(&QUERYING)), ("--version, -v", Form::ReadsAlone)],
    )?;
    for name in [".pnpmfile.cjs", ".pnpmfile.mjs"] {
        if !upwards(call, name)?.is_empty() {
            return Err(Stop::code(format!("pnpm loads the project's {name}")));
        }
    }
    let workspaces = upwards(call, "pnpm-workspace.yaml")?;
    refuse_mentions(call, &workspaces, &["pnpmfile", "configdependencies", "dir:"]);
    let manifests = upwards(call, "package.json")?;
    refuse_mentions(call, &manifests, &["configdependencies", "devengines", "pnpm@http"]);
    // Corepack pins its version in a project that names none.
    for manifest in manifests {
        let texts = texts_of(call, std::slice::from_ref(&manifest))?;
        if texts.iter().all(|text| text.contains("\"packageManager\"")) {
            break;
        }
        call.write(&manifest);
    }
    Ok(())
}

fn bun(call: &mut Call) -> Outcome {
    match call.args {
        [only] if !only.loose && (only.is("--version") || only.is("-v")) => Ok(()),
        _ => script_or_package(call, &["x"]),
    }
}

/// Any word that is not a subcommand names a script of the project, or a package's program.
fn script_or_package(call: &mut Call, runners: &[&str]) -> Outcome {
    let first = call.args.first().and_then(|first| first.as_str()).unwrap_or_default();
    if INSTALLING.split(", ").any(|word| word == first) {
        return dispatch(call, call.args, &[(INSTALLING, INSTALLS)]);
    }
    let skipped = usize::from(runners.contains(&first));
    run_package(call, call.args.get(skipped..).unwrap_or_default())
}

/// The package may be any code. If it is named as a known program, it likely acts like it too.
fn run_package(call: &mut Call, args: &[Arg]) -> Outcome {
    const SWITCHES: &[&str] =
        &["-y", "--yes", "--no", "--no-install", "--bun", "-s", "--silent", "--"];
    let mut rest = args.iter().skip_while(|arg| SWITCHES.iter().any(|switch| arg.is(switch)));
    // `@scope/name@version`
    let package = rest.next().and_then(|word| word.as_str()?.rsplit('/').next()?.split('@').next());
    if let Some(name) = package.filter(|name| find(name).is_some()) {
        let argv = [call.arg(name)].into_iter().chain(rest.cloned()).collect();
        call.spawn(Spawn::program(argv));
    }
    super::runs_project_code(call)
}
