//! `git clean`.

use Role::*;

use super::Git;
use super::index::Tracked;
use super::paths::{Action, change_below};
use super::pathspec::{Pathspec, is_exclusion, is_within};
use super::repository::inside;
use super::triggers::Trigger;
use crate::limits::MAX_TREE_DEPTH;
use crate::programs::{Call, Options, Outcome, Unlinking, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Follow, Kinds};

roles! {
    enum Role { DryRun, IgnoredToo, Excludes, Forces, OnlyIgnored }
}

static CLEAN: Options<Role> = Options::anywhere("-q --quiet, -d").with(meanings! {
    "-n --dry-run" => DryRun,
    "-f --force" => Forces,
    "-e --exclude=" => Excludes,
    "-x" => IgnoredToo,
    "-X" => IgnoredToo | OnlyIgnored,
});

pub(super) fn clean(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = CLEAN.parse_args(git.call, args)?;
    git.call.set_unlinking(Unlinking::Selective);
    if !parsed.has(DryRun) {
        let mut operands = parsed.operands.clone();
        if operands.iter().all(|arg| arg.loose) {
            operands.push(git.call.arg("."));
        }
        // `-e '!x'` takes a file off the ignored list, and `-ff` removes other repositories whole.
        let reaches_ignored = parsed.has(IgnoredToo)
            || git.may_ignore_less()?
            || parsed.values(Excludes).any(|pattern| super::may_start_with(pattern, "!"))
            || parsed.given(Forces).count() > 1;
        let (root, specs) = (git.root()?, git.pathspecs(&operands)?);
        let tracked = if reaches_ignored { git.tracked() } else { None };
        inside(git.call, &root, |call| {
            for spec in &specs {
                match reaches_ignored {
                    true => remove_untracked(call, spec, tracked.as_deref(), &spec.base, 0),
                    false => change_below(call, &spec.base, Action::Remove, false),
                }
            }
            if parsed.has(OnlyIgnored) {
                let has_exclusions = operands.iter().any(|operand| is_exclusion(operand));
                let tracked = tracked.as_deref();
                Bystanders { specs: &specs, has_exclusions, tracked }.remove_below(call, b"", 0);
            }
        });
    }
    git.check(&[Trigger::Index])
}

fn remove_untracked(
    call: &mut Call,
    spec: &Pathspec,
    tracked: Option<&[Tracked]>,
    at: &[u8],
    depth: usize,
) {
    let path = Text::from(if at.is_empty() { b"." } else { at });
    if !call.kinds(&path, Follow::No).may_be(Kinds::DIR) {
        if spec.matches(at) && first_from(tracked, at).is_none_or(|file| file.path != at) {
            call.remove(&path);
        }
        return;
    }
    if !at.is_empty() && !holds_tracked(tracked, at) {
        return call.remove_tree(&path);
    }
    let entries = call.list(&path).filter(|it| depth < MAX_TREE_DEPTH && call.spend(it.len() / 8));
    let Some(entries) = entries.filter(|all| all.iter().all(|it| it.name.known().is_some())) else {
        return call.write_whole_worktree(&path);
    };
    for entry in entries.iter().filter(|entry| !entry.name.is(".git")) {
        remove_untracked(
            call,
            spec,
            tracked,
            Text::from(at).child(&entry.name).prefix(),
            depth + 1,
        );
    }
    if !at.is_empty() && entries.iter().all(|it| may_be_gone(call, &path.child(&it.name))) {
        call.remove(&path);
    }
}

fn may_be_gone(call: &mut Call, path: &Text) -> bool {
    call.kinds(path, Follow::No).may_be(Kinds::MISSING)
}

fn holds_tracked(tracked: Option<&[Tracked]>, directory: &[u8]) -> bool {
    let first = first_from(tracked, &[directory, b"/"].concat());
    first.is_some_and(|file| is_within(&file.path, directory))
}

fn first_from<'t>(tracked: Option<&'t [Tracked]>, start: &[u8]) -> Option<&'t Tracked> {
    let all = tracked?;
    all.get(all.partition_point(|file| file.path.as_slice() < start))
}

/// The folders that `-X` takes although no pathspec selects them.
///
/// git removes each ignored folder that its walk meets, unless it holds a tracked file. The walk
/// stays in line with the pathspecs' common directory, and skips only the paths whose bytes differ
/// from the start of every pathspec. So `a/b` takes all of `a`, and `build` takes `build-old`.
struct Bystanders<'a> {
    specs: &'a [Pathspec],
    /// The walk goes by exclusions too.
    has_exclusions: bool,
    tracked: Option<&'a [Tracked]>,
}

impl Bystanders<'_> {
    fn remove_below(&self, call: &mut Call, at: &[u8], depth: usize) {
        if self.specs.iter().any(|spec| is_within(at, &spec.base)) {
            return;
        }
        let path = Text::from(if at.is_empty() { b"." } else { at });
        if !at.is_empty() && !holds_tracked(self.tracked, at) {
            return call.remove_tree(&path);
        }

        let Some(names) = self.names_met(call, at, &path).filter(|_| depth < MAX_TREE_DEPTH) else {
            return call.write_whole_worktree(&path);
        };
        for name in names.iter().filter(|name| !name.is(".git")) {
            let child = Text::from(at).child(name);
            if call.kinds(&child, Follow::No).may_be(Kinds::DIR) {
                self.remove_below(call, child.prefix(), depth + 1);
            }
        }
    }

    /// The entries of a directory that the walk looks at, if they are known.
    fn names_met(&self, call: &mut Call, at: &[u8], path: &Text) -> Option<Vec<Text>> {
        let skipped = if at.is_empty() { 0 } else { at.len() + 1 };
        let starts: Vec<Vec<u8>> = self.specs.iter().map(Pathspec::plain_start).collect();
        let next_directory = |start: &Vec<u8>| {
            let rest = start.get(skipped..).filter(|_| is_within(start, at))?;
            Some(Text::from(&rest[..memchr::memchr(b'/', rest)?]))
        };
        if let Some(common) = starts.first().and_then(next_directory)
            && starts.iter().all(|start| next_directory(start).as_ref() == Some(&common))
        {
            return Some(vec![common]);
        }

        let entries = call.list(path).filter(|all| call.spend(all.len() * starts.len() / 64))?;
        let mut names = Vec::new();
        for entry in entries {
            let child = Text::from(at).child(&entry.name);
            let child = child.known()?;
            let is_in_line = |start: &Vec<u8>| start.starts_with(child) || child.starts_with(start);
            if self.has_exclusions || starts.iter().any(is_in_line) {
                names.push(entry.name);
            }
        }
        Some(names)
    }
}
