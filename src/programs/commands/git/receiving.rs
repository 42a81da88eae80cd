//! What a push does to a repository on this machine.

use super::Git;
use super::config::{Config, expand};
use super::hooks::refuse_hook;
use super::repository::{Store, inside, kinds_in, locate};
use super::triggers::{Trigger, check_settings};
use crate::programs::{Outcome, Stop};
use crate::value::Text;
use crate::view::{Change, Follow, Kinds, Place};

const HOOKS: &str = "pre-receive update proc-receive post-receive post-update push-to-checkout \
    reference-transaction pre-auto-gc";

pub(super) fn push_locally(git: &mut Git, url: &Text) -> Outcome {
    let is_escaped = url.starts_with("file://")
        && (url.outline().contains(&b'%') || !url.starts_with("file:///"));
    if is_escaped {
        return Err(git.unknown_value("a remote"));
    }

    let path = expand(git.call, &url.strip_prefix("file://").unwrap_or(url.clone()));
    let path = path.without_end_slashes();
    let repository = git.repository()?;
    let base = repository.root.as_ref().or(repository.store.as_ref().map(|store| &store.own));
    let base = base.ok_or(Stop::Done)?;

    for path in [path.plus(".git"), path] {
        let kinds = inside(git.call, base, |call| call.kinds(&path, Follow::Yes));
        if kinds.may_be(Kinds::FILE) {
            return Err(git.unknown_value("a remote"));
        }
        if kinds != Kinds::MISSING {
            let directory = inside(git.call, base, |call| locate(call, &path))?;
            receive(git, directory)?;
        }
    }
    Ok(())
}

fn receive(git: &mut Git, directory: Place) -> Outcome {
    let mut stores = Vec::new();
    if kinds_in(git.call, &directory, ".git") != Kinds::MISSING {
        stores.push(Store::of(git.call, &directory)?);
    }
    if kinds_in(git.call, &directory, "HEAD") != Kinds::MISSING {
        stores.push(Store::at(git.call, directory)?);
    }

    for store in stores {
        inside(git.call, &store.common, |call| {
            call.list_tree(&".".into());
            call.note_unlisted(&"packed-refs".into(), &Change::File(Text::any()));
        });

        // Settings from `-c` do not reach the other side.
        let config = Config::load(git.call, Some(&store), &[])?;
        check_settings(&git.name, &config, &[Trigger::References, Trigger::Network])?;
        for name in HOOKS.split_ascii_whitespace() {
            refuse_hook(git, name, &config, &store, None)?;
        }

        let stays = |action: &Text| {
            ["refuse", "warn", "ignore", "true", "false"].iter().any(|word| action.is(word))
        };
        if !config.values("receive.denycurrentbranch").iter().flatten().all(stays) {
            return Err(Stop::code("git push may check out files in the other repository"));
        }
    }
    Ok(())
}
