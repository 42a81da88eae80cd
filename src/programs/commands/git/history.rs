//! Subcommands that change only git's own directory.

use super::triggers::Trigger::{Diff, Hooks, Index, Message, References, Signature};
use super::{Git, action, has, may_have, output, reading};
use crate::programs::{Options, Outcome};
use crate::value::Arg;

static COMMIT: Options = Options::anywhere(
    "-q --quiet, -v --verbose, -F --file=, --author=, --date=, -m --message=,
     -c --reedit-message=, -C --reuse-message=, --fixup=, --squash=, --reset-author, --trailer=,
     -s --signoff, --no-signoff, -t --template=, -e --edit, --no-edit, --cleanup=, --status,
     --no-status, -S --gpg-sign[=], --no-gpg-sign, -a --all, -i --include, -o --only,
     -n --no-verify, --verify, --dry-run, --short, --branch, --porcelain, --long, -z --null,
     --amend, --no-post-rewrite, -u --untracked-files[=], --pathspec-from-file=,
     --pathspec-file-nul, --allow-empty, --allow-empty-message",
);

static TAG: Options = Options::anywhere(
    "-l --list, -n[=], -d --delete, -v --verify, -a --annotate, -m --message=, -F --file=,
     --trailer=, -e --edit, --no-edit, -s --sign, --no-sign, --cleanup=, -u --local-user=,
     -f --force, --create-reflog, --column[=], --no-column, --contains[=], --no-contains[=],
     --merged[=], --no-merged[=], --omit-empty, --sort=, --points-at[=], --format=, --color[=],
     -i --ignore-case",
);

pub(super) fn add(git: &mut Git, args: &[Arg]) -> Outcome {
    git.changes_index()?;
    if may_have(args, "-f --force") || git.edited_ignore_rules() {
        git.tracks_ignored()?;
    }
    if may_have(args, "-e --edit -p --patch -i --interactive") {
        match args.iter().all(|arg| arg.known().is_some()) {
            true => git.opens_editor(false)?,
            false => git.refuse(args, "-e --edit -p --patch -i --interactive"),
        }
        if git.repository()?.config.may_be_on("interactive.difffilter") {
            git.refuse(args, "-p --patch -i --interactive");
        }
        git.check(&[Diff])?;
    }
    git.check(&[Index])
}

pub(super) fn update_index(git: &mut Git, args: &[Arg]) -> Outcome {
    if may_have(args, "--add --index-info") {
        git.tracks_ignored()?;
    }
    git.changes_index()?;
    git.check(&[Index])
}

pub(super) fn commit(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = COMMIT.parse_args(git.call, args)?;
    git.changes_index()?;
    // `--fixup=amend:…` and `--fixup=reword:…` ask for a message.
    let is_plain_fixup = parsed
        .value("--fixup")
        .is_some_and(|commit| commit.is_tame() && !commit.outline().contains(&b':'));
    let has_message =
        is_plain_fixup || parsed.has("-m -F -C --no-edit --dry-run --short --porcelain");
    if parsed.has("-e -c") || !has_message {
        git.opens_editor(false)?;
        git.check(&[Diff])?;
    }
    let mut triggers = vec![Index, References, Signature, Message];
    triggers.push(Hooks("prepare-commit-msg post-commit"));
    if parsed.last_of("-n --verify") != Some("-n") {
        triggers.push(Hooks("pre-commit commit-msg"));
    }
    triggers.extend(parsed.has("--amend").then_some(Hooks("post-rewrite")));
    triggers.extend(parsed.has("-v").then_some(Diff));
    git.check(&triggers)
}

pub(super) fn branch(git: &mut Git, args: &[Arg]) -> Outcome {
    git.refuse(args, "--edit-description");
    let lists = args.iter().all(|arg| arg.starts_with("-"))
        || has(args, "-l --list --contains --merged --no-merged");
    if lists && !may_have(args, "-d -D -m -M -c -C --delete --move --copy") {
        git.only_looks().check(&[])?;
        output::print(git, args);
        return Ok(());
    }
    match may_have(args, "-m -M --move") {
        true => git.changes_branch()?,
        false => git.changes_references()?,
    }
    git.check(&[References])
}

pub(super) fn tag(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = TAG.parse_args(git.call, args)?;
    if parsed.operands.is_empty() || parsed.has("-l -n --contains --merged --no-merged --points-at")
    {
        return git.only_looks().check(&[]);
    }
    git.changes_references()?;
    let is_annotated = parsed.has("-a -s -u --trailer")
        || !parsed.has("-d -v --no-sign") && git.repository()?.config.may_be_on("tag.gpgsign");
    if parsed.has("-e") || is_annotated && !parsed.has("-m -F") {
        git.opens_editor(false)?;
    }
    git.check(&[References, Signature, Message])
}

pub(super) fn notes(git: &mut Git, args: &[Arg]) -> Outcome {
    match action(git, args)? {
        ("", []) | ("list" | "show" | "get-ref", _) => git.check(&[Diff]),
        ("add" | "append", rest) => {
            if !has(rest, "-m -F") || may_have(rest, "-e -c --edit --reedit-message") {
                git.opens_editor(false)?;
            }
            git.check(&[References])
        }
        ("remove" | "copy" | "prune", _) => git.check(&[References]),
        (other, _) => Err(git.unknown_action(other)),
    }
}

pub(super) fn reflog(git: &mut Git, args: &[Arg]) -> Outcome {
    reading::revisions(git, args)?;
    match args.iter().take(1).any(|it| it.known().is_none() || has(args, "expire delete drop")) {
        true => git.check(&[References]),
        false => {
            git.only_looks();
            Ok(())
        }
    }
}

/// Those that write references directly, or tidy the store.
pub(super) fn references(git: &mut Git, args: &[Arg]) -> Outcome {
    let operands = args.iter().filter(|arg| !arg.starts_with("-")).count();
    if git.name == "symbolic-ref" && operands == 1 && args.iter().all(|it| it.known().is_some()) {
        output::print(git, args);
        git.changes_state = may_have(args, "-d --delete");
        return git.check(&[References]);
    }
    git.changes_branch()?;
    git.check(&[References])
}
