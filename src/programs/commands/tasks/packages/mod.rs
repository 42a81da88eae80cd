//! The scripts of `package.json`, through each package manager.

mod bun;
mod manifest;
mod npm;
mod npmrc;
mod pnpm;
mod runner;
mod settings;
#[cfg(test)]
mod tests;
mod workspaces;
mod wrappers;
mod yaml;
mod yarn;

pub(super) use bun::BUN;
pub(super) use npm::{NPM, NPX};
pub(super) use pnpm::PNPM;
pub(super) use wrappers::{CONCURRENTLY, CROSS_ENV, RUN_ALL};
pub(super) use yarn::YARN;

use super::script::child;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Stop, find};
use crate::value::Arg;

const INSTALLING: &str = "install i ci add remove rm uninstall update up upgrade link dedupe";

/// For a subcommand that is not followed.
fn other_subcommand(call: &Call, subcommand: &str) -> Stop {
    let does = match is_among(subcommand, INSTALLING) {
        true => "changes packages, which may run their own code",
        false => "may change files",
    };
    Stop::program(format!("{} {subcommand} {does}", call.name))
}

/// A package that is fetched may be any code. If it is named as a known program, it likely acts
/// like that too.
fn fetch_and_run(call: &mut Call, words: &[Arg]) -> Outcome {
    let Some((package, args)) = words.split_first() else {
        return Err(Stop::program(format!("{} starts a shell", call.name)));
    };

    // `@scope/name@version`
    let name = package.as_str().and_then(|spec| spec.rsplit('/').next()?.split('@').next());
    if let Some(name) = name.filter(|name| find(name).is_some()) {
        let spawn = child(call, [&[call.arg(name)], args].concat(), &Vec::new());
        call.spawn(spawn);
    }
    Err(Stop::program(format!("{} may fetch {package}, and runs its code", call.name)))
}
