//! Subcommands that put a commit's or the index's files into the work tree.

use Role::*;

use super::paths::Action;
use super::repository::{inside, kinds_in, sure_content};
use super::triggers::Trigger::{self, Hooks, Index, Merge, References};
use super::{Git, action, may_have, reading};
use crate::programs::{Options, Outcome, Parsed, meanings, roles};
use crate::value::Arg;
use crate::view::Kinds;

pub(super) const CHECKOUT: &[Trigger] = &[Index, References, Merge, Hooks("post-checkout")];

roles! {
    enum Role {
        TakesNoPaths,
        Forces,
        MayStay,
        Refreshes,
        PathsFromFile,
        Worktree,
        Staged,
        FromCommit,
        IgnoredToo,
        UntrackedToo,
    }
}

static CHECKOUT_OPTIONS: Options<Role> = Options::anywhere(
    "-l, --guess, --no-guess, --overlay, --no-overlay, -q --quiet, --progress, --no-progress,
     --recurse-submodules[=], --no-recurse-submodules, --conflict=, --no-track,
     --overwrite-ignore, --no-overwrite-ignore, --ignore-other-worktrees, -2 --ours, -3 --theirs,
     --ignore-skip-worktree-bits, --pathspec-file-nul",
)
.with(meanings! {
    "-b=, -B=, -d --detach, --orphan=" => TakesNoPaths | MayStay,
    "-m --merge" => Refreshes,
    "-t --track[=]" => TakesNoPaths,
    "-f --force" => Forces | Refreshes,
    "--pathspec-from-file=" => Refreshes | PathsFromFile,
});

static SWITCH: Options<Role> = Options::anywhere(
    "--guess, --no-guess, -q --quiet, --progress, --no-progress, --recurse-submodules[=],
     --no-recurse-submodules, --conflict=, -t --track[=], --no-track, --overwrite-ignore,
     --no-overwrite-ignore, --ignore-other-worktrees",
)
.with(meanings! {
    "-c --create=, -C --force-create=, -d --detach" => MayStay,
    "--discard-changes, -m --merge, -f --force, --orphan=" => Refreshes,
});

static RESTORE: Options<Role> = Options::anywhere(
    "--ignore-unmerged, --overlay, --no-overlay, -q --quiet, --recurse-submodules[=],
     --no-recurse-submodules, --progress, --no-progress, -m --merge, --conflict=, -2 --ours,
     -3 --theirs, --ignore-skip-worktree-bits, --pathspec-file-nul",
)
.with(meanings! {
    "-s --source=" => FromCommit,
    "-S --staged" => Staged | FromCommit,
    "-W --worktree" => Worktree,
    "--pathspec-from-file=" => PathsFromFile,
});

static STASH: Options<Role> = Options::anywhere(
    "-k --keep-index, --no-keep-index, -q --quiet, --no-include-untracked, -m --message=,
     --pathspec-file-nul",
)
.with(meanings! {
    "-S --staged" => Staged,
    "-u --include-untracked" => UntrackedToo,
    "-a --all" => IgnoredToo,
    "--pathspec-from-file=" => PathsFromFile,
});

pub(super) fn checkout(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = CHECKOUT_OPTIONS.parse_args(git.call, args)?;
    let (before, after) =
        parsed.operands.split_at(parsed.dashes_at.unwrap_or(parsed.operands.len()));
    let (paths, from_commit) = match before {
        _ if parsed.has(TakesNoPaths) => (&[][..], false),
        _ if parsed.dashes_at.is_some() => (after, !before.is_empty()),
        [first, ..] if is_surely_path(git, first) => (before, false),
        [first, rest @ ..] if !first.loose && rest.iter().any(|arg| !arg.loose) => (before, true),
        _ => (&[][..], false),
    };
    if paths.iter().all(|arg| arg.loose) && (paths.is_empty() || from_commit || parsed.has(Forces))
    {
        let stays = parsed.has(MayStay) && !parsed.has(Refreshes);
        return change_branch(git, &parsed, stays);
    }
    let mut specs = git.selection(paths, parsed.has(PathsFromFile))?;
    if from_commit && parsed.dashes_at.is_none() && is_surely_commit(git, paths.first()) {
        specs.drain(..1.min(specs.len().saturating_sub(1)));
    }
    let action = if from_commit { Action::RestoreFromCommit } else { Action::RestoreFromIndex };
    git.change_selected(&specs, action)?;
    if from_commit {
        git.changes_index()?;
    }
    git.check(CHECKOUT)
}

fn is_surely_commit(git: &mut Git, word: Option<&Arg>) -> bool {
    let Some(word) = word else { return false };
    let (Ok(specs), Some(tracked)) = (git.pathspecs(std::slice::from_ref(word)), git.tracked())
    else {
        return word.is("HEAD");
    };
    word.known().is_some()
        && !specs.iter().any(|it| tracked.iter().any(|file| it.matches(&file.path)))
}

/// Whether a word cannot name a commit, which git would prefer.
fn is_surely_path(git: &mut Git, word: &Arg) -> bool {
    let Some(name) = word.as_str().filter(|_| !word.loose) else { return false };
    if name.contains([':', '@', '^', '~']) || name.contains("...") || name.contains("-g") {
        return false;
    }
    if name.starts_with(['.', '/']) || name.ends_with('/') || name.contains(['*', ' ']) {
        return true;
    }
    let Ok(repository) = git.repository() else { return false };
    let Some(store) = &repository.store else { return false };
    let is_loose_reference = |prefix: &&str| {
        kinds_in(git.call, &store.common, &format!("{prefix}{name}")) != Kinds::MISSING
    };
    let places = ["", "refs/", "refs/heads/", "refs/tags/", "refs/remotes/"];
    name.contains('.')
        && !places.iter().any(is_loose_reference)
        && kinds_in(git.call, &store.common, "reftable") == Kinds::MISSING
        && sure_content(git.call, &store.common, "packed-refs")
            .is_some_and(|packed| packed.as_str().is_some_and(|packed| !packed.contains(name)))
        // Otherwise it may be a remote's branch.
        && !is_surely_commit(git, Some(word))
        && git.tracked().is_some()
}

/// A new branch at the current commit `stays`: it leaves the files alone.
fn change_branch(git: &mut Git, parsed: &Parsed<Role>, stays: bool) -> Outcome {
    let is_sparse = git.repository()?.config.may_be_on("core.sparsecheckout");
    let moves = !stays || !parsed.operands.iter().all(|start| start.is("HEAD"));
    if moves || is_sparse || git.may_await_checkout()? {
        git.write_worktree()?;
    }
    git.changes_branch()?;
    git.check(CHECKOUT)
}

pub(super) fn switch(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = SWITCH.parse_args(git.call, args)?;
    let stays = parsed.has(MayStay) && !parsed.has(Refreshes);
    change_branch(git, &parsed, stays)
}

pub(super) fn restore(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = RESTORE.parse_args(git.call, args)?;
    if parsed.has(Worktree) || !parsed.has(Staged) {
        let specs = git.selection(&parsed.operands, parsed.has(PathsFromFile))?;
        let from_commit = parsed.has(FromCommit);
        let action = if from_commit { Action::RestoreFromCommit } else { Action::RestoreFromIndex };
        git.change_selected(&specs, action)?;
    }
    if parsed.has(Staged) {
        git.changes_index()?;
    }
    git.check(CHECKOUT)
}

pub(super) fn reset(git: &mut Git, args: &[Arg]) -> Outcome {
    if may_have(args, "-p --patch") && args.iter().all(|arg| arg.known().is_some()) {
        git.refuse(args, "-p --patch");
    }
    if may_have(args, "--hard --merge --keep") {
        git.write_worktree()?;
    }
    git.changes_index()?;
    git.check(&[Index, References])
}

pub(super) fn read_tree(git: &mut Git, args: &[Arg]) -> Outcome {
    git.refuse(args, "--index-output");
    if may_have(args, "-u") {
        git.write_worktree()?;
    }
    git.changes_index()?;
    git.check(&[Index])
}

pub(super) fn stash(git: &mut Git, args: &[Arg]) -> Outcome {
    match action(git, args)? {
        ("list" | "show", rest) => return reading::revisions(git.only_looks(), rest),
        ("drop" | "clear" | "create" | "store", _) => return git.check(&[Index, References]),
        ("pop" | "apply", _) => git.write_worktree()?,
        ("branch", _) => {
            git.write_worktree()?;
            git.changes_branch()?;
            return git.check(CHECKOUT);
        }
        (word @ ("" | "push" | "save"), rest) => {
            let parsed = STASH.parse_args(git.call, rest)?;
            if parsed.has(IgnoredToo) || parsed.has(UntrackedToo) && git.may_ignore_less()? {
                let root = git.root()?;
                inside(git.call, &root, |call| call.write_whole_worktree(&".".into()));
            } else if word == "save"
                || parsed.has(Staged)
                || parsed.operands.iter().all(|it| it.loose)
            {
                git.write_worktree()?;
            } else {
                let specs = git.selection(&parsed.operands, parsed.has(PathsFromFile))?;
                git.change_selected(&specs, Action::RestoreFromCommit)?;
            }
            git.changes_index()?;
        }
        (other, _) => return Err(git.unknown_action(other)),
    }
    git.check(CHECKOUT)
}
