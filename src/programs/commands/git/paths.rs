//! Subcommands that change the paths they are given.

use std::collections::BTreeSet;

use super::Git;
use super::index::Tracked;
use super::pathspec::Pathspec;
use super::repository::inside;
use super::triggers::Trigger;
use crate::analysis::Scope;
use crate::git_index::Mode;
use crate::limits::MAX_GIT_LISTED_FILES;
use crate::programs::{Call, Options, Outcome, Parsed, Unlinking};
use crate::value::{Arg, Text};
use crate::view::{DirEntry, Follow, Kinds};

static MV: Options = Options::anywhere("-v --verbose, -n --dry-run, -f --force, -k, --sparse");

static RM: Options = Options::anywhere(
    "-n --dry-run, -q --quiet, --cached, -f --force, -r, --ignore-unmatch, --sparse,
     --pathspec-from-file=, --pathspec-file-nul",
);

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
    let Parsed { mut operands, options, .. } = MV.parse_args(git.call, args)?;
    git.call.set_unlinking(Unlinking::Selective);
    let root = git.root()?;
    let is_dry = options.iter().any(|given| given.option.is("-n"));
    if let Some(destination) = git.call.take_last(&mut operands).filter(|_| !is_dry) {
        if git.work_tree.is_some() || operands.iter().chain([&destination]).any(backtracks) {
            git.call.report(git.unknown_value("a path"));
        }
        let there = git.call.kinds(&destination, Follow::No);
        for source in &operands {
            if git.call.kinds(&source.child(".git"), Follow::No) != Kinds::MISSING {
                inside(git.call, &root, edit_submodule_list);
            }
            if there.may_be(Kinds::DIR) {
                git.call.rename(source, &destination.child(source.basename()));
            }
            if there != Kinds::DIR {
                git.call.rename(source, &destination.without_end_slashes());
            }
        }
    }
    git.changes_index()?;
    git.check(&[Trigger::Index])
}

/// Whether `..` follows a name, which git cancels even if the name is a symlink's.
fn backtracks(path: &Arg) -> bool {
    path.split(b'/').skip_while(|name| name.is("..") || name.is(".")).any(|name| name.is(".."))
}

fn edit_submodule_list(call: &mut Call) {
    if call.kinds(&".gitmodules".into(), Follow::No).has(Kinds::FILE) {
        call.replace(&".gitmodules".into());
    }
}

pub(super) fn rm(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = RM.parse_args(git.call, args)?;
    git.call.set_unlinking(Unlinking::Selective);
    if !parsed.has("-n --cached") {
        let specs = git.selection(&parsed, &parsed.operands)?;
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
    pub fn selection(&mut self, parsed: &Parsed, operands: &[Arg]) -> Outcome<Vec<Pathspec>> {
        match parsed.has("--pathspec-from-file") {
            true => Ok(vec![Pathspec::default()]),
            false => self.pathspecs(operands),
        }
    }

    pub fn change_selected(&mut self, specs: &[Pathspec], action: Action) -> Outcome {
        let root = self.root()?;
        let is_whole = self.may_track_ignored();
        let tracked = if action == Action::RestoreFromCommit { None } else { self.tracked() };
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
fn parents(path: &[u8]) -> impl Iterator<Item = &[u8]> {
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
    if action == Action::Remove && kinds.may_be(Kinds::DIR) {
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
