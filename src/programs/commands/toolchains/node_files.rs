//! What package scripts use for files, in place of the system's own programs.

use Role::*;

use crate::programs::Common::Prompts;
use crate::programs::framework::common::globs::{is_glob, matches_of};
use crate::programs::framework::common::paths::tidied;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Copying, Options, Outcome, Program, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

pub(super) const RIMRAF: Program = Program {
    names: &["rimraf"],
    about: "its operands, and what they match as globs",
    options: None,
    run: |call| remove(call, &RIMRAF_OPTIONS),
};

pub(super) const DEL: Program = Program {
    names: &["del-cli", "del"],
    about: "what its globs match",
    options: None,
    run: |call| remove(call, &DEL_OPTIONS),
};

pub(super) const MKDIRP: Program =
    Program { names: &["mkdirp"], about: "its operands", options: None, run: mkdirp };

pub(super) const SHX: Program = Program {
    names: &["shx"],
    about: "`rm`, `mkdir`, `touch`, `cp`, `mv` and its readers",
    options: None,
    run: shx,
};

roles! {
    enum Role { OnlyShows }
}

const RIMRAF_OPTIONS: Options<Role> = Options::anywhere(
    "-rf, -fr, -g --glob, -G --no-glob, -v --verbose, -V --no-verbose, -I --no-interactive,
     --preserve-root, --max-retries[=], --retry-delay[=]",
)
.with(meanings! { "-i --interactive" => Prompts });

const DEL_OPTIONS: Options<Role> =
    Options::anywhere("-f --force, -v --verbose").with(meanings! { "-d --dry-run" => OnlyShows });

/// The operand itself, and what it may match.
fn expanded(call: &mut Call, operand: &Text) -> Vec<Text> {
    if !is_glob(operand) {
        return vec![operand.clone()];
    }
    let mut paths =
        matches_of(call, operand, false).map_err(|stop| call.report(stop)).unwrap_or_default();
    if paths.is_empty() || call.kinds(operand, Follow::No) != Kinds::MISSING {
        paths.push(operand.clone());
    }
    paths
}

fn remove(call: &mut Call, options: &Options<Role>) -> Outcome {
    let parsed = options.parse(call)?;
    refuse_settings(call, &["NODE_OPTIONS"]);
    let is_switched_off = parsed.operands.iter().any(|operand| operand.is("false"));
    if parsed.given(OnlyShows).any(|given| given.value.is_none()) && !is_switched_off {
        return Ok(());
    }

    // What is excepted is still listed. Exceptions alone may mean all else.
    let is_exception = |operand: &&Arg| operand.starts_with("!") && !operand.starts_with("!(");
    let is_del = call.name != "rimraf";
    let operands: Vec<&Arg> =
        parsed.operands.iter().filter(|arg| !(is_del && is_exception(arg))).collect();
    if operands.len() < parsed.operands.len() && operands.iter().all(|operand| operand.loose) {
        return Err(Stop::value(format!("{} gets only exceptions", call.name)));
    }

    let paths: Vec<Text> = operands.iter().flat_map(|operand| expanded(call, operand)).collect();
    for path in paths {
        // Whether `..` and a last slash go through a symlink depends on the version.
        call.remove_tree(&tidied(&path));
        call.remove_tree(&path);
    }
    Ok(())
}

fn mkdirp(call: &mut Call) -> Outcome {
    const OPTIONS: Options = Options::anywhere("-p --print, -m --mode[=], --manual");
    refuse_settings(call, &["NODE_OPTIONS"]);
    for directory in OPTIONS.parse(call)?.operands {
        call.create_dirs(&tidied(&directory));
    }
    Ok(())
}

fn shx(call: &mut Call) -> Outcome {
    refuse_settings(call, &["NODE_OPTIONS"]);
    call.may_read_stdin();
    if call.kinds(&".shxrc.json".into(), Follow::Yes) != Kinds::MISSING {
        return Err(Stop::code("shx loads the plugins in .shxrc.json"));
    }

    let unknown = || Stop::program("this use of shx is not known");
    let (command, rest) =
        call.args.split_first().filter(|split| !split.0.loose).ok_or_else(unknown)?;
    let command = command.as_str().ok_or_else(unknown)?;
    if ["echo", "cat", "ls", "pwd", "test", "which", "true", "false", "grep"].contains(&command) {
        return Ok(());
    }

    // Only the first argument can hold options.
    let (letters, operands) = match rest.split_first() {
        Some((first, operands)) if first.may_start_with_dash() => {
            (first.as_str().filter(|_| !first.loose).ok_or_else(unknown)?, operands)
        }
        _ => ("", rest),
    };
    if operands.iter().any(|operand| operand.starts_with("~"))
        || letters.contains(['L', 'P', 'd', 't'])
    {
        return Err(unknown());
    }

    let mut operands = operands.to_vec();
    let is_transfer = matches!(command, "cp" | "mv");
    let target = if is_transfer { call.take_last(&mut operands) } else { None };
    let paths: Vec<Text> = operands.iter().flat_map(|operand| expanded(call, operand)).collect();
    match (command, target) {
        ("rm", _) => paths.iter().for_each(|path| call.remove_tree(path)),
        ("mkdir", _) => paths.iter().for_each(|path| call.create_dirs(&tidied(path))),
        ("touch", _) => paths.iter().for_each(|path| call.touch(path)),
        (_, Some(target)) if !is_glob(&target) => {
            let recursive = letters.contains(['r', 'R']);
            paths.iter().for_each(|path| transfer(call, command, path, &target, recursive));
        }
        _ => return Err(unknown()),
    }
    Ok(())
}

fn transfer(call: &mut Call, command: &str, source: &Text, target: &Text, recursive: bool) {
    let there = call.kinds(target, Follow::Yes);
    let inside = there.may_be(Kinds::DIR).then(|| tidied(&target.child(source.basename())));
    let itself = (there != Kinds::DIR).then(|| target.without_end_slashes());

    let keep_named_link = recursive && call.kinds(source, Follow::Yes) != Kinds::DIR;
    let how = Copying { recursive, keep_named_link, preserve: true, ..Copying::default() };
    for destination in inside.iter().chain(&itself) {
        if command == "mv" {
            call.rename(source, destination);
        } else {
            call.copy(source, destination, how);
        }
    }
}
