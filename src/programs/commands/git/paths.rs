//! Subcommands that change the paths they are given.

use Role::*;

use std::collections::BTreeSet;

use super::Git;
use super::index::Tracked;
use super::pathspec::{Pathspec, is_within};
use super::repository::{inside, kinds_in};
use super::triggers::Trigger;
use crate::analysis::Scope;
use crate::git_index::Mode;
use crate::limits::MAX_GIT_LISTED_FILES;
use crate::programs::{Call, Options, Outcome, Unlinking, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{DirEntry, Follow, Kinds};

roles! {
    enum Role { DryRun, Sparse, KeepsFiles, PathsFromFile }
}

static MV: Options<Role> = Options::anywhere("-v --verbose, -f --force, -k").with(meanings! {
    "-n --dry-run" => DryRun,
    "--sparse" => Sparse,
});

static RM: Options<Role> = Options::anywhere(
    "-q --quiet, -f --force, -r, --ignore-unmatch, --sparse, --pathspec-file-nul",
)
.with(meanings! {
    "-n --dry-run, --cached" => KeepsFiles,
    "--pathspec-from-file=" => PathsFromFile,
});

pub(super) fn apply(git: &mut Git, args: &[Arg]) -> Outcome {
    crate::programs::commands::patch::git_apply(git.call, args)?;
    if git.git_dir.is_some()
        || git.repository()?.config.may_be_on("core.worktree")
        || git.work_tree.is_some()
    {
        return Err(git.unknown_action("with its work tree set apart"));
    }
    if super::may_have(args, "--index --cached -3 --3way -N --intent-to-add") {
        git.changes_index()?;
    }
    git.check(&[Trigger::Index, Trigger::Merge])
}

pub(super) fn mv(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = MV.parse_args(git.call, args)?;
    let mut operands = parsed.operands.clone();
    git.call.set_unlinking(Unlinking::Selective);
    let root = git.root()?;
    let is_dry = parsed.has(DryRun);
    if let Some(destination) = git.call.take_last(&mut operands).filter(|_| !is_dry) {
        if git.work_tree.is_some() || operands.iter().chain([&destination]).any(backtracks) {
            git.call.report(git.unknown_value("a path"));
        }
        // Files come and go as they cross the edge of a sparse checkout.
        let is_sparse = parsed.has(Sparse);
        let there = git.call.kinds(&destination, Follow::No);
        for source in &operands {
            if git.call.kinds(source, Follow::No) != Kinds::FILE && may_hold_submodule(git, source)?
            {
                inside(git.call, &root, edit_submodule_list);
            }
            if there.may_be(Kinds::DIR) {
                git.call.rename(source, &destination.child(source.basename()));
            }
            if there != Kinds::DIR {
                git.call.rename(source, &destination.without_end_slashes());
            }
        }
        if is_sparse {
            git.write_worktree()?;
        }
    }
    git.changes_index()?;
    git.check(&[Trigger::Index])
}

/// It need not be checked out.
fn may_hold_submodule(git: &mut Git, path: &Arg) -> Outcome<bool> {
    let root = git.root()?;
    if kinds_in(git.call, &root, ".gitmodules") == Kinds::MISSING {
        return Ok(false);
    }

    let specs = git.pathspecs(std::slice::from_ref(path))?;
    let is_selected = |file: &Tracked| {
        file.mode == Mode::Submodule && specs.iter().all(|spec| is_within(&file.path, &spec.base))
    };
    Ok(git.tracked().is_none_or(|tracked| tracked.iter().any(is_selected)))
}

/// Whether `..` follows a name, which git cancels even if the name is a symlink's.
fn backtracks(path: &Arg) -> bool {
    path.split(b'/').skip_while(|name| name.is("..") || name.is(".")).any(|name| name.is(".."))
}

fn edit_submodule_list(call: &mut Call) {
    let kinds = call.kinds(&".gitmodules".into(), Follow::No);
    if kinds.has(Kinds::LINK) {
        call.write(&".gitmodules".into());
    } else if kinds.has(Kinds::FILE) {
        call.replace(&".gitmodules".into());
    }
}

pub(super) fn rm(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = RM.parse_args(git.call, args)?;
    git.call.set_unlinking(Unlinking::Selective);
    if !parsed.has(KeepsFiles) {
        let specs = git.selection(&parsed.operands, parsed.has(PathsFromFile))?;
        git.change_selected(&specs, Action::Remove)?;
    }
    git.changes_index()?;
    git.check(&[Trigger::Index])
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Remove,
    RestoreFromIndex,
    /// A commit can hold any name, and lack one that is here.
    RestoreFromCommit,
}

impl Git<'_, '_, '_> {
    pub fn selection(&mut self, operands: &[Arg], is_from_file: bool) -> Outcome<Vec<Pathspec>> {
        if is_from_file { Ok(vec![Pathspec::default()]) } else { self.pathspecs(operands) }
    }

    pub fn change_selected(&mut self, specs: &[Pathspec], action: Action) -> Outcome {
        let root = self.root()?;
        let is_whole = self.may_track_ignored();
        let tracked = if action == Action::RestoreFromCommit { None } else { self.tracked() };
        if action != Action::Remove {
            self.clear_obstacles(specs)?;
        }

        let mut reaches_rules = false;
        inside(self.call, &root, |call| {
            let mut emptied = BTreeSet::new();
            for spec in specs {
                let affordable = tracked.as_ref().filter(|all| call.spend(all.len() / 64));
                let matches: Option<Vec<&Tracked>> =
                    affordable.map(|all| all.iter().filter(|it| spec.matches(&it.path)).collect());
                match matches.filter(|matches| matches.len() <= MAX_GIT_LISTED_FILES) {
                    Some(matches) => {
                        matches.iter().for_each(|file| change_file(call, file, action));
                        let removed = matches.iter().filter(|_| action == Action::Remove);
                        emptied.extend(removed.flat_map(|file| parents(&file.path)));
                    }
                    None => {
                        let base = Text::from(spec.base.as_slice());
                        reaches_rules |= call.kinds(&base, Follow::No).may_be(Kinds::DIR);
                        change_below(call, &spec.base, action, is_whole);
                        // One that was rebuilt is listed whole.
                        let is_kept = |above: &&[u8]| {
                            action == Action::Remove
                                || !call.kinds(&Text::from(*above), Follow::No).has(Kinds::OPAQUE)
                        };
                        emptied.extend(parents(&spec.base).take_while(is_kept));
                    }
                }
            }
            // In this order a directory comes before the one that holds it.
            for directory in emptied.into_iter().rev().map(Text::from) {
                let may_go = |entry: &DirEntry| entry.kinds.may_be(Kinds::MISSING);
                if call.list(&directory).is_none_or(|entries| entries.iter().all(may_go)) {
                    call.remove(&directory);
                }
            }
        });
        if reaches_rules { self.restores_ignore_rules() } else { Ok(()) }
    }
}

/// The directories above a path, from the top down.
pub(super) fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let slashes = path.iter().enumerate().filter(|(_, byte)| **byte == b'/');
    slashes.filter_map(|(at, _)| path.get(..at))
}

/// git puts a directory in the place of whatever else is on the way to a file. Says whether that
/// covers the file too.
fn rebuilds_parent(call: &mut Call, path: &[u8]) -> bool {
    let mut above = parents(path).map(Text::from);
    let Some(parent) = above.find(|it| call.kinds(it, Follow::No) != Kinds::DIR) else {
        return false;
    };
    call.write_anything(&parent, Scope::Tree);
    true
}

fn change_file(call: &mut Call, file: &Tracked, action: Action) {
    let path = Text::from(file.path.as_slice());
    let is_tree = file.mode == Mode::Submodule || call.kinds(&path, Follow::No).may_be(Kinds::DIR);
    match action {
        Action::Remove if is_tree => {
            edit_submodule_list(call);
            call.remove_tree(&path);
        }
        Action::Remove => call.remove(&path),
        _ if rebuilds_parent(call, &file.path) => {}
        _ if is_tree => call.write_anything(&path, Scope::Tree),
        _ if file.mode == Mode::File && !file.path.iter().any(|it| b"*?[".contains(it)) => {
            call.replace(&path);
        }
        _ => call.write_anything(&path, Scope::Entry),
    }
}

/// For when the files at or below `base` are not known one by one.
pub(super) fn change_below(call: &mut Call, base: &[u8], action: Action, ignored_too: bool) {
    let path = Text::from(if base.is_empty() { b"." } else { base });
    if action != Action::Remove && rebuilds_parent(call, base) {
        return;
    }
    let kinds = call.kinds(&path, Follow::No);
    if action == Action::Remove && kinds.may_be(Kinds::DIR | Kinds::MISSING) {
        edit_submodule_list(call);
    }
    match kinds {
        Kinds::DIR => {
            match ignored_too {
                true => call.write_whole_worktree(&path),
                false => call.write_worktree(&path),
            }
            if !base.is_empty() {
                call.remove(&path);
            }
        }
        _ if action == Action::Remove => call.remove_tree(&path),
        _ => call.write_anything(&path, Scope::Tree),
    }
}
