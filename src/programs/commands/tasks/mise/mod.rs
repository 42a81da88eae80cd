//! `mise` as a task runner.

mod config;
mod environment;
mod run;
mod task;
#[cfg(test)]
mod tests;

use Role::*;
use config::Project;

use super::files::{self, refuse};
use super::script::child;
use super::word;
use crate::programs::framework::common::surroundings::under;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::Text;

pub(super) const MISE: Program = Program {
    names: &["mise"],
    about: "[tasks](project-code.md#mise-tasks) and `exec`, once the tools are installed",
    options: None,
    run: mise,
};

roles! {
    enum Role { Directory, DryRun, Version }
}

const OPTIONS: Options<Role> = Options::leading(
    "-q --quiet, -v --verbose, -y --yes, -r --raw, -S --silent, -f --force, -j --jobs=, -o --output=,
     --continue-on-error, --no-timings",
)
.with(meanings! {
    "-C --cd=" => Directory,
    "-n --dry-run" => DryRun,
    "-V --version" => Version,
});

/// Those of any version. Any other first word names a task.
const SUBCOMMANDS: &str = "activate alias asdf b backends bin-paths bootstrap cache cfg completion config
    current daemon daemons deactivate dep deps direnv doctor dotfiles dr e edit en env fmt gen generate
    github global help hook-env hook-not-found i implode install install-into latest link list ln local
    lock ls ls-remote mcp oci outdated p patrons plugin plugins prep prepare prune registry remove
    reshim rm search self-update set settings sh shell shell-alias sponsors sync system t task tasks
    test-tool token tool tool-alias tool-stub toml trust u uninstall unset untrust unuse up upgrade
    usage use v version w watch where which";

const HARMLESS_VARIABLES: &str =
    "MISE_COLOR MISE_CONFIG_ROOT MISE_DEBUG MISE_EXPERIMENTAL MISE_GITHUB_TOKEN
    MISE_JOBS MISE_LOG_LEVEL MISE_ORIGINAL_CWD MISE_PROJECT_ROOT MISE_QUIET MISE_SHELL MISE_TASK_DIR
    MISE_TASK_FILE MISE_TASK_NAME MISE_TASK_OUTPUT MISE_TASK_TIMINGS MISE_TRUSTED_CONFIG_PATHS
    MISE_VERBOSE MISE_YES";

fn mise(call: &mut Call) -> Outcome {
    let outer = OPTIONS.parse(call)?;
    let is_harmless =
        |name: &&String| !name.starts_with("MISE_") || is_among(name, HARMLESS_VARIABLES);
    if let Some(name) = call.env_names().iter().find(|name| !is_harmless(name)) {
        refuse(call, name);
    }

    let Some((first, rest)) = outer.operands.split_first() else {
        if !outer.has(Version) {
            return Err(Stop::program("mise may change files"));
        }
        check_for_newer(call);
        return Ok(());
    };
    let subcommand = word(call, first)?;
    let inner = match (subcommand, rest) {
        ("run" | "r" | "exec" | "x", rest) => OPTIONS.parse_args(call, rest)?,
        ("tasks" | "task" | "t", [run, rest @ ..]) if run.is("run") => {
            OPTIONS.parse_args(call, rest)?
        }
        (other, _) if is_among(other, SUBCOMMANDS) => {
            return Err(Stop::program(format!("mise {other} may change files")));
        }
        _ => OPTIONS.parse_args(call, &outer.operands)?,
    };
    if let Some(directory) = inner.value(Directory).or(outer.value(Directory)) {
        call.chdir(directory);
    }

    let start = files::working_directory(call)?;
    let project = Project::load(call, start)?;
    list_own_records(call);

    if !is_among(subcommand, "exec x") {
        return run::run_words(
            call,
            &project,
            &inner.operands,
            inner.has(DryRun) || outer.has(DryRun),
        );
    }
    let dashes = rest
        .iter()
        .position(|arg| arg.is("--"))
        .ok_or_else(|| Stop::program("mise exec is only followed with --"))?;
    if inner.dashes_at != Some(0) {
        refuse(call, "a tool that is named on the command line");
    }
    let spawn = child(call, rest[dashes + 1..].to_vec(), &project.environment.env);
    call.exec(spawn)
}

fn own_directory(call: &mut Call, variable: &str, in_home: &str) -> Option<Text> {
    under(call, variable, "mise").or_else(|| Some(under(call, "HOME", in_home)?.child("mise")))
}

fn list_own_records(call: &mut Call) {
    let state = own_directory(call, "XDG_STATE_HOME", ".local/state");
    let data = own_directory(call, "XDG_DATA_HOME", ".local/share");
    for directory in state.into_iter().chain(data.map(|data| data.child("migrations"))) {
        call.create_dirs(&directory);
        call.write_tree(&directory);
    }
}

fn check_for_newer(call: &mut Call) {
    list_own_records(call);
    if let Some(cache) = own_directory(call, "XDG_CACHE_HOME", ".cache") {
        call.create_dirs(&cache);
        call.write(&cache.child("latest-version"));
    }
}
