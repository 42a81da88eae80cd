//! git, by subcommand. What it does inside its own directory is not listed, so most subcommands
//! come down to the hooks that they run, and whether the settings name some other program.

mod checkout;
mod clean;
mod config;
mod config_file;
mod configure;
mod creating;
mod history;
#[cfg(test)]
mod hook_tests;
mod hooks;
mod husky;
mod index;
mod invocation;
mod large_files;
mod lint_staged;
mod marks;
mod merging;
mod objects;
mod output;
mod paths;
mod pathspec;
mod reading;
mod receiving;
mod remote;
mod repository;
mod staged;
#[cfg(test)]
mod tests;
mod triggers;
mod unignored;
mod worktrees;

use crate::limits::MAX_GIT_NESTING;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Call, Outcome, Program, Stop};
use crate::value::{Arg, Hole, Text, Unit};
use invocation::Git;

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    Program {
        names: &["git"],
        about: "By subcommand, with its hooks and aliases. Unknown if it would run a filter, driver or editor.",
        options: None,
        run,
    },
    Program {
        names: &["lint-staged"],
        about: "its commands on the staged files, and the work tree that it puts back if one fails",
        options: None,
        run: lint_staged::lint_staged,
    },
    Program {
        names: &["husky"],
        about: "installing its hooks",
        options: None,
        run: husky::install,
    },
    Program {
        names: &["husky-run"],
        about: "the command that husky 4 has for a hook",
        options: None,
        run: husky::run,
    },
];

/// Those that may change `HEAD`, a branch, a tag, the index, the stashes or the work trees.
const CHANGING_STATE: &str = "add stage update-index commit branch tag reflog update-ref \
    symbolic-ref gc prune fetch checkout switch restore reset read-tree stash merge pull cherry-pick \
    revert rebase am bisect submodule apply mv rm worktree";

fn run(call: &mut Call) -> Outcome {
    let outcome = run_subcommand(call);
    call.may_read_stdin();
    outcome
}

fn run_subcommand(call: &mut Call) -> Outcome {
    let mut args = call.args.to_vec();
    let mut git = Git::new(call)?;
    for _ in 0..MAX_GIT_NESTING {
        let Some((word, rest)) = git.read_global_options(&args)?.split_first() else {
            return Ok(());
        };
        let Some(name) = word.as_str().filter(|_| !word.loose) else {
            return Err(Stop::value("git's subcommand is only known at run time"));
        };
        git.name = name.to_owned();
        if let Some(subcommand) = subcommand(name) {
            let asks_for_help = matches!(rest, [only] if only.is("-h") || only.is("--help"));
            if asks_for_help {
                return Ok(());
            }
            git.changes_state = is_among(name, CHANGING_STATE);
            let outcome = subcommand(&mut git, rest);
            return git.finish(outcome);
        }
        let alias = git.alias(name)?;
        if let Some(code) = alias.strip_prefix("!") {
            return git.run_alias(&code, rest);
        }
        args = [git.words_of_alias(&alias)?.as_slice(), rest].concat();
    }
    Err(Stop::code("git's aliases are nested too deeply"))
}

fn subcommand(name: &str) -> Option<fn(&mut Git, &[Arg]) -> Outcome> {
    Some(match name {
        "log" | "show" | "whatchanged" | "shortlog" | "rev-list" | "diff" | "diff-tree"
        | "diff-index" | "diff-files" | "range-diff" | "blame" | "annotate" => reading::revisions,
        "status" | "ls-files" | "describe" | "check-ignore" | "check-attr" => reading::status,
        "rev-parse" | "merge-base" | "ls-tree" | "show-ref" | "for-each-ref" | "name-rev"
        | "show-branch" | "cherry" | "count-objects" | "verify-pack" | "verify-commit"
        | "verify-tag" | "check-ref-format" | "check-mailmap" | "var" | "version" | "patch-id"
        | "stripspace" | "show-index" | "fsck" | "commit-tree" | "mktree" | "mktag" => {
            reading::plain
        }
        "cat-file" | "hash-object" | "merge-tree" | "write-tree" => reading::objects,
        "grep" => reading::grep,
        "help" => reading::help,
        "add" | "stage" => history::add,
        "update-index" => history::update_index,
        "commit" => history::commit,
        "branch" => history::branch,
        "tag" => history::tag,
        "notes" => history::notes,
        "reflog" => history::reflog,
        "update-ref" | "symbolic-ref" | "pack-refs" | "gc" | "prune" => history::references,
        "config" => configure::config,
        "fetch" | "ls-remote" => remote::fetch,
        "push" => remote::push,
        "remote" => remote::remote,
        "credential" => remote::credential,
        "checkout" => checkout::checkout,
        "switch" => checkout::switch,
        "restore" => checkout::restore,
        "reset" => checkout::reset,
        "read-tree" => checkout::read_tree,
        "stash" => checkout::stash,
        "merge" | "pull" | "cherry-pick" | "revert" => merging::merge,
        "rebase" => merging::rebase,
        "am" => merging::am,
        "bisect" => merging::bisect,
        "submodule" => merging::submodule,
        "apply" => paths::apply,
        "mv" => paths::mv,
        "rm" => paths::rm,
        "clean" => clean::clean,
        "init" => creating::init,
        "clone" => creating::clone,
        "worktree" => worktrees::worktree,
        "archive" => creating::archive,
        "bundle" => creating::bundle,
        "format-patch" => creating::format_patch,
        _ => return None,
    })
}

/// Whether the text may start with `start` at run time.
fn may_start_with(text: &Text, start: &str) -> bool {
    match text.at(0) {
        None => false,
        Some(Unit::Hole(Hole::Records { items, .. })) => {
            items.iter().any(|item| item.is_empty() || may_start_with(item, start))
                || may_start_with(&text.slice(1..text.len()), start)
        }
        Some(Unit::Hole(hole)) => !hole.is_tame() || !start.starts_with('-'),
        Some(Unit::Byte(_)) => {
            text.starts_with(start)
                || text.known().is_none() && start.as_bytes().starts_with(text.prefix())
        }
    }
}

/// Whether one of the options in `names` may be given: whole, shortened or in a bundle. For
/// subcommands whose other options change nothing outside git's directory.
fn may_have(args: &[Arg], names: &str) -> bool {
    let may_be = |arg: &Arg, name: &str| {
        let known = arg.prefix();
        let written = known.split(|&byte| byte == b'=').next().unwrap_or_default();
        if !may_start_with(arg, "-") {
            false
        } else if !known.starts_with(b"--") {
            let has_letter = |letter: &u8| name.len() == 2 && known.contains(letter);
            arg.known().is_none() || name.as_bytes().get(1).is_some_and(has_letter)
        } else {
            name.as_bytes().starts_with(written) && !arg.is("--")
        }
    };
    before_dashes(args).iter().any(|arg| names.split(' ').any(|name| may_be(arg, name)))
}

/// Whether one of the options in `names` surely stands there as a word of its own.
fn has(args: &[Arg], names: &str) -> bool {
    before_dashes(args).iter().any(|arg| !arg.loose && names.split(' ').any(|name| arg.is(name)))
}

fn before_dashes(args: &[Arg]) -> &[Arg] {
    args.split(|arg| arg.is("--") && !arg.loose).next().unwrap_or_default()
}

/// The word that picks an action, as in `git stash pop`, and what follows it. It is empty if the
/// arguments start with an option, or there are none.
fn action<'a>(git: &Git, args: &'a [Arg]) -> Outcome<(&'a str, &'a [Arg])> {
    match args.split_first() {
        Some((first, rest)) if !first.starts_with("-") => match first.as_str() {
            Some(word) if !first.loose => Ok((word, rest)),
            _ => Err(git.unknown_value("an action")),
        },
        Some((first, _)) if first.loose => Err(git.unknown_value("an action")),
        _ => Ok(("", args)),
    }
}
