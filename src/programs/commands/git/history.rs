//! Subcommands that change only git's own directory.

use Role::*;

use super::repository::{inside, kinds_in, sure_content};
use super::staged::Adding;
use super::triggers::Trigger::{Diff, Hooks, Index, Merge, Message, References, Signature};
use super::{Git, action, has, may_have, output, reading};
use crate::programs::{Options, Outcome, Stop, meanings, roles};
use crate::value::Arg;
use crate::view::Kinds;

roles! {
    enum Role {
        Fixup,
        NeedsNoEditor,
        Edits,
        AnyTracked,
        ShowsDiff,
        SkipsHooks,
        RunsHooks,
        Amends,
        Lists,
        Annotates,
        SignsNothing,
        Everything,
        Forces,
        Verbose,
        Asks,
        PathsFromFile,
    }
}

static ADD: Options<Role> = Options::anywhere(
    "-n --dry-run, -N --intent-to-add, --renormalize, --no-all --ignore-removal, --refresh,
     --ignore-errors, --ignore-missing, --sparse, --chmod=, --no-warn-embedded-repo,
     --pathspec-from-file=, --pathspec-file-nul",
)
.with(meanings! {
    "-A --all --no-ignore-removal" => Everything,
    "-u --update" => AnyTracked,
    "-f --force" => Forces,
    "-v --verbose" => Verbose,
    "-e --edit" => Edits,
    "-p --patch, -i --interactive" => Asks,
});

static COMMIT: Options<Role> = Options::anywhere(
    "-q --quiet, --author=, --date=, --squash=, --reset-author, --trailer=, -s --signoff,
     --no-signoff, -t --template=, --cleanup=, --status, --no-status, -S --gpg-sign[=],
     --no-gpg-sign, -i --include, -o --only, --branch, --long, -z --null, --no-post-rewrite,
     -u --untracked-files[=], --pathspec-file-nul, --allow-empty, --allow-empty-message",
)
.with(meanings! {
    "-v --verbose" => ShowsDiff,
    "-F --file=, -m --message=, -C --reuse-message=, --no-edit, --dry-run,
     --short, --porcelain" => NeedsNoEditor,
    "-c --reedit-message=, -e --edit" => Edits,
    "--fixup=" => Fixup,
    "-a --all" => AnyTracked,
    "--pathspec-from-file=" => PathsFromFile,
    "-n --no-verify" => SkipsHooks,
    "--verify" => RunsHooks,
    "--amend" => Amends,
});

static TAG: Options<Role> = Options::anywhere(
    "--no-edit, --cleanup=, -f --force, --create-reflog, --column[=], --no-column,
     --no-contains[=], --omit-empty, --sort=, --format=, --color[=], -i --ignore-case",
)
.with(meanings! {
    "-l --list, -n[=], --contains[=], --merged[=], --no-merged[=], --points-at[=]" => Lists,
    "-d --delete, -v --verify, --no-sign" => SignsNothing,
    "-a --annotate, --trailer=, -s --sign, -u --local-user=" => Annotates,
    "-m --message=, -F --file=" => NeedsNoEditor,
    "-e --edit" => Edits,
});

pub(super) fn add(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = ADD.parse_args(git.call, args)?;
    if parsed.understood && parsed.has_only([Everything, AnyTracked, Forces, Verbose]) {
        // With an option, no paths mean all paths.
        let is_bounded = parsed.operands.iter().any(|operand| !operand.loose)
            || !parsed.has([Everything, AnyTracked]);
        let adding = if parsed.has(AnyTracked) { Adding::Tracked } else { Adding::NewFilesToo };
        git.stages(if is_bounded { &parsed.operands } else { &[] }, adding)?;
    } else {
        git.changes_index()?;
    }

    if parsed.has(Forces) || git.edited_ignore_rules() {
        git.tracks_ignored()?;
    }
    if parsed.has([Edits, Asks]) {
        git.opens_editor(false)?;
        if parsed.has(Asks) && git.repository()?.config.may_be_on("interactive.difffilter") {
            git.call.report(Stop::code("git add may use the setting interactive.diffFilter"));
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
    // `--fixup=amend:…` and `--fixup=reword:…` ask for a message.
    let is_plain_fixup = parsed
        .value(Fixup)
        .is_some_and(|commit| commit.is_tame() && !commit.outline().contains(&b':'));
    let has_message = is_plain_fixup || parsed.has(NeedsNoEditor);
    if parsed.has(Edits) || !has_message {
        git.opens_editor(false)?;
        git.check(&[Diff])?;
    }

    if parsed.has(AnyTracked) {
        git.stages(&[], Adding::Tracked)?;
    } else if !parsed.operands.is_empty() || parsed.has(PathsFromFile) {
        git.stages(&parsed.operands, Adding::Committed)?;
    }
    let mut triggers = vec![Index, References, Signature, Message];
    triggers.extend(parsed.has(ShowsDiff).then_some(Diff));
    let checked = git.check(&triggers);

    // These see the index as it is before the commit.
    let verifies = parsed.latest([SkipsHooks, RunsHooks]) != Some(SkipsHooks);
    let early =
        if verifies { "pre-commit prepare-commit-msg commit-msg" } else { "prepare-commit-msg" };
    let hooked = git.run_hooks(&[Index, Hooks(early)]);

    git.commits()?;
    finish_merge(git)?;
    git.triggered.push(Hooks(if parsed.has(Amends) {
        "post-commit post-rewrite"
    } else {
        "post-commit"
    }));
    checked.and(hooked)
}

/// The commit that ends a merge brings back what the merge stashed, and lets rerere have a last go.
fn finish_merge(git: &mut Git) -> Outcome {
    let repository = git.repository()?;
    let (Some(store), Some(root)) = (&repository.store, &repository.root) else { return Ok(()) };
    let mut has = |name| kinds_in(git.call, &store.own, name) != Kinds::MISSING;

    // In a table of references, the stash cannot be seen.
    if has("MERGE_AUTOSTASH") || has("reftable") && (has("MERGE_HEAD") || has("SQUASH_MSG")) {
        git.write_worktree()?;
        return git.check(&[Merge]);
    }

    let Some(conflicts) = sure_content(git.call, &store.own, "MERGE_RR") else {
        return git.write_worktree();
    };
    for record in conflicts.prefix().split(|&byte| byte == 0) {
        if let Some(tab) = memchr::memchr(b'\t', record) {
            inside(git.call, root, |call| call.write(&record[tab + 1..].into()));
            git.check(&[Merge])?;
        }
    }
    Ok(())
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
    if parsed.operands.is_empty() || parsed.has(Lists) {
        return git.only_looks().check(&[]);
    }
    git.changes_references()?;
    let is_annotated = parsed.has(Annotates)
        || !parsed.has(SignsNothing) && git.repository()?.config.may_be_on("tag.gpgsign");
    if parsed.has(Edits) || is_annotated && !parsed.has(NeedsNoEditor) {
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
    git.gets_commits()?;
    git.check(&[References])
}
