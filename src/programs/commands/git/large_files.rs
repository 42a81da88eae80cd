//! What Git LFS does outside git's directory when git runs it as a filter.

use super::Git;
use super::config::{Setting, expand};
use super::repository::{Repository, inside, kinds_in};
use crate::value::Text;
use crate::view::{Follow, Kinds};

const COMMANDS: &[&str] =
    &["git-lfs clean -- %f", "git-lfs smudge -- %f", "git-lfs filter-process"];

const HOOKS: &[&str] = &["pre-push", "post-checkout", "post-commit", "post-merge"];

pub(super) fn is_its_filter(command: &Text) -> bool {
    COMMANDS.iter().any(|known| command.is(known))
}

fn is_set_up(repository: &Repository) -> bool {
    let is_filter = |entry: &Setting| entry.section() == "filter" && is_its_filter(&entry.value);
    repository.config.settings.iter().any(is_filter)
}

/// It installs those of its hooks that are missing.
pub(super) fn list_hooks(git: &mut Git, repository: &Repository) {
    let Some(root) = repository.root.as_ref().filter(|_| is_set_up(repository)) else { return };
    let directories = repository.config.values("core.hookspath").into_iter().flatten();

    inside(git.call, root, |call| {
        for directory in directories.filter(|path| !path.is_empty() && !path.is("/dev/null")) {
            let directory = expand(call, &directory);
            call.create_dirs(&directory);
            for hook in HOOKS.iter().map(|name| directory.child(*name)) {
                if call.kinds(&hook, Follow::Yes).may_be(Kinds::MISSING) {
                    call.open_for_writing(&hook, false);
                }
            }
        }
    });
}

/// Whether it has files here, and so may fetch others for a checkout.
pub(super) fn may_fetch(git: &mut Git, repository: &Repository) -> bool {
    let store = repository.store.as_ref().filter(|_| is_set_up(repository));
    store.is_some_and(|store| kinds_in(git.call, &store.common, "lfs") != Kinds::MISSING)
}
