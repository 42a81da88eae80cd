//! `just`.

mod evaluate;
mod functions;
mod justfile;
mod run;
mod syntax;
#[cfg(test)]
mod tests;
mod tree;

use Role::*;
use evaluate::Just;
use justfile::Justfile;

use super::files::{self, not_followed, refuse};
use super::word;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::{Arg, Text};

pub(super) const JUST: Program = Program {
    names: &["just"],
    about: "[recipes](project-code.md#justfiles) and what they depend on; not modules",
    options: None,
    run: just,
};

roles! {
    enum Role { File, Directory, Sets, DryRun, SkipsDependencies, Evaluates, Shows }
}

const OPTIONS: Options<Role> = Options::leading(
    "-q --quiet, -v --verbose, -u --unsorted, --unstable, --yes, --explain, --highlight, --no-highlight,
     --no-aliases, --one, --timestamp, --allow-missing, --color=, --command-color=, --list-heading=,
     --list-prefix=, --list-submodules, --dump-format=",
)
.with(meanings! {
    "-f --justfile=" => File,
    "-d --working-directory=" => Directory,
    "--set=" => Sets,
    "-n --dry-run" => DryRun,
    "--no-deps" => SkipsDependencies,
    "--evaluate" => Evaluates,
    "-l --list, -s --show, --summary, --dump, --json, --groups, --variables, --usage, -V --version,
     -h --help" => Shows,
});

const HARMLESS_VARIABLES: &str =
    "JUST_CHOOSER JUST_COLOR JUST_COMMAND_COLOR JUST_EXPLAIN JUST_HIGHLIGHT
    JUST_LIST_HEADING JUST_LIST_PREFIX JUST_NO_HIGHLIGHT JUST_QUIET JUST_TIMESTAMP JUST_UNSORTED
    JUST_UNSTABLE JUST_VERBOSE JUST_YES";

fn just(call: &mut Call) -> Outcome {
    let args = with_sets_joined(call.args);
    let parsed = OPTIONS.parse_args(call, &args)?;
    if !parsed.understood || parsed.has(Shows) {
        return Ok(());
    }
    let is_harmless =
        |name: &&String| !name.starts_with("JUST_") || is_among(name, HARMLESS_VARIABLES);
    if let Some(name) = call.env_names().iter().find(|name| !is_harmless(name)) {
        refuse(call, name);
    }

    let is_override = |arg: &&Arg| arg.prefix().contains(&b'=');
    let mut overrides = Vec::new();
    for arg in parsed.values(Sets).chain(parsed.operands.iter().take_while(is_override)) {
        overrides.push(
            split_override(arg)
                .ok_or_else(|| not_followed(call, format_args!("the override {arg}")))?,
        );
    }
    let mut words: Vec<Arg> = parsed.operands.iter().skip_while(is_override).cloned().collect();

    let start = files::working_directory(call)?;
    let search_start = take_directory(call, &mut words)?
        .map_or(start.clone(), |directory| files::resolved(&start, &directory));
    let path = match parsed.value(File) {
        Some(file) => files::resolved(&start, file),
        None => justfile::find(call, &search_start)?,
    };
    let directory = parsed
        .value(Directory)
        .map_or(path.dirname(), |directory| files::resolved(&start, directory));

    let justfile = Justfile::load(call, &path)?;
    let mut just = Just::new(&justfile, start, directory, overrides);
    (just.is_dry, just.skips_dependencies) = (parsed.has(DryRun), parsed.has(SkipsDependencies));
    just.prepare(call)?;

    if parsed.has(Evaluates) { Ok(()) } else { just.run_words(call, &words) }
}

/// `--set NAME VALUE` becomes `--set=NAME=VALUE`, where it is surely an option.
fn with_sets_joined(mut args: &[Arg]) -> Vec<Arg> {
    let mut joined = Vec::new();
    while let Some((first, rest)) =
        args.split_first().filter(|(first, _)| first.starts_with("-") && !first.is("--"))
    {
        args = rest;
        match rest {
            [name, value, rest @ ..] if first.is("--set") && !name.loose && !value.loose => {
                joined.push(first.with(first.plus("=").plus(name).plus("=").plus(value)));
                args = rest;
            }
            _ => joined.push(first.clone()),
        }
    }
    [&joined, args].concat()
}

fn split_override(arg: &Arg) -> Option<(String, Text)> {
    let equals = arg.prefix().iter().position(|&byte| byte == b'=').filter(|_| !arg.loose)?;
    let name = arg.slice(0..equals).as_str().filter(|name| !name.contains('/'))?.to_owned();
    Some((name, arg.slice(equals + 1..arg.len())))
}

/// In `just docs/build`, the search for the justfile starts in `docs/`.
fn take_directory(call: &Call, words: &mut Vec<Arg>) -> Outcome<Option<Text>> {
    let Some(first) = words.first().cloned() else { return Ok(None) };
    let (directory, recipe) = match word(call, &first)? {
        dots @ ("." | "..") => (dots, ""),
        written => match written.rfind('/') {
            Some(slash) => written.split_at(slash + 1),
            None => return Ok(None),
        },
    };

    words.splice(..1, (!recipe.is_empty()).then(|| first.with(recipe)));
    Ok(Some(directory.into()))
}
