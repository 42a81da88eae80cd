//! Subcommands that combine commits in the work tree.

use Role::*;

use super::checkout::CHECKOUT;
use super::triggers::Trigger::{self, Diff, Hooks, Index, Merge, Message, References, Signature};
use super::{Git, action, may_have, remote};
use crate::programs::{Options, Outcome, Parsed, Stop, meanings, roles};
use crate::value::Arg;

const MERGING: &[Trigger] = &[
    Index,
    References,
    Merge,
    Message,
    Signature,
    Hooks("pre-merge-commit pre-commit prepare-commit-msg commit-msg post-commit post-merge"),
];

const REBASING: &[Trigger] = &[
    Diff,
    Hooks("pre-rebase post-checkout post-rewrite applypatch-msg pre-applypatch post-applypatch"),
];

const STRATEGIES: &[&str] = &["ort", "recursive", "resolve", "octopus", "ours", "subtree"];

roles! {
    enum Role { Strategy, Edits, Continues, Rebases, Executes, EditsList, Resumes, MayReword }
}

static MERGE: Options<Role> = Options::anywhere(
    "-n, --stat, --no-stat, --summary, --log[=], --no-log, --squash, --no-squash, --commit,
     --no-commit, --no-edit, --cleanup=, --ff, --no-ff, --ff-only, --rerere-autoupdate,
     --no-rerere-autoupdate, --verify-signatures, -X --strategy-option=, -m --message=,
     -F --file=, --into-name=, -v --verbose, -q --quiet, --abort, --quit,
     --allow-unrelated-histories, --progress, --no-progress, -S --gpg-sign[=], --no-gpg-sign,
     --autostash, --no-autostash, --overwrite-ignore, --no-overwrite-ignore, --signoff, --verify,
     --no-verify, --no-rebase, --all, -f --force, -t --tags, --no-tags, -p --prune, --depth=,
     --unshallow, --no-recurse-submodules, --set-upstream, --dry-run",
)
.with(meanings! {
    "-e --edit" => Edits,
    "-s --strategy=" => Strategy,
    "--continue" => Continues,
    "-r --rebase[=]" => Rebases,
});

static PICK: Options<Role> = Options::anywhere(
    "--quit, --continue, --abort, --skip, --cleanup=, -n --no-commit, --no-edit, -s --signoff,
     -m --mainline=, --rerere-autoupdate, --no-rerere-autoupdate, -X --strategy-option=,
     -S --gpg-sign[=], --no-gpg-sign, -x, --ff, --allow-empty, --allow-empty-message,
     --keep-redundant-commits, --empty=, --reference",
)
.with(meanings! {
    "-e --edit" => Edits,
    "--strategy=" => Strategy,
});

static REBASE: Options<Role> = Options::anywhere(
    "--onto=, --keep-base, --no-verify, --verify, -q --quiet, -v --verbose, -n --no-stat, --stat,
     --signoff, --committer-date-is-author-date, --reset-author-date --ignore-date,
     --ignore-whitespace, --whitespace=, -f --force-rebase, --no-ff, --abort, --quit,
     --show-current-patch, --apply, -m --merge, --rerere-autoupdate, --empty=, --no-autosquash,
     --update-refs, --no-update-refs, -S --gpg-sign[=], --no-gpg-sign, --autostash,
     --no-autostash, -r --rebase-merges[=], --fork-point, --no-fork-point, -X --strategy-option=,
     --root, --reapply-cherry-picks, --keep-empty, --no-keep-empty, --no-edit",
)
.with(meanings! {
    "--continue, --skip" => Resumes,
    "--edit-todo" => EditsList,
    "-i --interactive" => EditsList | MayReword,
    "--autosquash" => MayReword,
    "-x --exec=" => Executes,
    "--strategy -s=" => Strategy,
});

fn check_strategy(git: &mut Git, parsed: &Parsed<Role>) {
    let is_foreign = |name: &&Arg| !STRATEGIES.iter().any(|known| name.is(known));
    if let Some(name) = parsed.values(Strategy).find(is_foreign) {
        git.call.report(Stop::code(format!("git {} runs the program git-merge-{name}", git.name)));
    }
}

/// `merge`, `pull`, `cherry-pick` and `revert`. Unasked, they open an editor only on a terminal.
pub(super) fn merge(git: &mut Git, args: &[Arg]) -> Outcome {
    let is_merge = matches!(git.name.as_str(), "merge" | "pull");
    let parsed = if is_merge { &MERGE } else { &PICK }.parse_args(git.call, args)?;
    check_strategy(git, &parsed);
    git.write_worktree()?;
    let is_forced = git.call.setting("GIT_MERGE_AUTOEDIT").is_some_and(|it| !it.is("no"));
    if parsed.has(Edits) || is_merge && (parsed.has(Continues) || is_forced) {
        git.opens_editor(false)?;
    }
    if git.name == "pull" {
        let repository = git.repository()?;
        let configured = repository.config.in_force().filter(|it| it.name() == "rebase");
        let mut modes =
            configured.map(|it| &it.value).chain(parsed.values(Rebases).map(|it| &it.text));
        if modes.any(|mode| super::may_start_with(mode, "i")) {
            git.opens_editor(true)?;
        }
        git.changes_branch()?;
        remote::connect(git, parsed.operands.first(), false)?;
        git.check(REBASING)?;
    }
    git.check(MERGING)
}

pub(super) fn rebase(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = REBASE.parse_args(git.call, args)?;
    check_strategy(git, &parsed);
    git.write_worktree()?;
    git.changes_branch()?;
    if let Some(command) = parsed.value(Executes) {
        return Err(Stop::code(format!("git rebase runs {command} at each commit")));
    }
    if parsed.has(EditsList) {
        git.opens_editor(true)?;
    }
    let resumes = parsed.has(Resumes);
    if resumes || parsed.has(MayReword) {
        git.opens_editor(false)?;
    }
    if resumes && may_have_commands_to_run(git)? {
        return Err(Stop::code("the rebase in progress may have commands to run"));
    }
    git.check(REBASING)?;
    git.check(MERGING)
}

fn may_have_commands_to_run(git: &mut Git) -> Outcome<bool> {
    let repository = git.repository()?;
    let store = repository.store.as_ref().ok_or(Stop::Done)?;
    let list =
        super::repository::sure_content(git.call, &store.own, "rebase-merge/git-rebase-todo");
    let runs = |line: &[u8]| matches!(line.trim_ascii_start(), [b'x', ..] | [b'e', b'x', ..]);
    Ok(list.is_none_or(|list| list.prefix().split(|&byte| byte == b'\n').any(runs)))
}

pub(super) fn am(git: &mut Git, args: &[Arg]) -> Outcome {
    git.write_worktree()?;
    if !super::has(args, "--abort --quit --show-current-patch") {
        return Err(Stop::code("git am applies patches, which may also name ignored files"));
    }
    git.check(REBASING)?;
    git.check(MERGING)
}

pub(super) fn bisect(git: &mut Git, args: &[Arg]) -> Outcome {
    let (word, _) = action(git, args)?;
    if matches!(word, "log" | "terms") {
        return git.only_looks().check(&[]);
    }
    git.write_worktree()?;
    git.changes_branch()?;
    match word {
        "start" | "good" | "bad" | "old" | "new" | "skip" | "reset" => git.check(CHECKOUT),
        other => Err(git.unknown_action(other)),
    }
}

pub(super) fn submodule(git: &mut Git, args: &[Arg]) -> Outcome {
    match action(git, args)? {
        ("", []) => git.only_looks().check(&[Index]),
        ("status" | "summary", rest) if !may_have(rest, "--output") => {
            git.only_looks().check(&[Index, Diff])
        }
        (other, _) => {
            git.write_worktree()?;
            Err(git.unknown_action(other))
        }
    }
}
