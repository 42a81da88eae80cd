//! `git worktree`.

use super::creating::{check_new_checkout, create_checkout, refuse_checkout_hooks};
use super::repository::{Store, inside};
use super::triggers::Trigger::{Index, References};
use super::{Git, action};
use crate::programs::{Call, Options, Outcome, Stop};
use crate::value::{Arg, Text};
use crate::view::{Change, Follow, Kinds};

static WORKTREE: Options = Options::anywhere(
    "-f --force, -b=, -B=, --orphan, -d --detach, --checkout, --no-checkout, --lock, --reason=,
     -q --quiet, --track, --no-track, --guess-remote, --no-guess-remote",
);

pub(super) fn worktree(git: &mut Git, args: &[Arg]) -> Outcome {
    let (word, rest) = action(git, args)?;
    if matches!(word, "list" | "prune" | "lock" | "unlock") {
        git.changes_state = word != "list";
        return git.check(&[]);
    }
    let mut operands = WORKTREE.parse_args(git.call, rest)?.operands;
    if word == "repair" {
        return repair(git, &operands);
    }

    let Some(path) = git.call.take_first(&mut operands) else { return Ok(()) };
    let repository = git.repository()?;
    let store = repository.store.as_ref().ok_or(Stop::Done)?;
    match word {
        "add" => {
            create_checkout(git.call, &path);
            // Its real name is git's choice. Any will do that no other work tree has.
            let own = format!("worktrees/new {}", git.call.span.start);
            inside(git.call, &store.common, |call| {
                let own = Text::from(own.as_str());
                call.note_unlisted(&own.dirname(), &Change::Dir);
                call.note_unlisted(&own.child("commondir"), &Change::File("../..".into()));
                call.note_unlisted(&own.child("HEAD"), &Change::File(Text::any()));
            });
            let pointer = Text::from("gitdir: ").plus(store.common.to_text().child(own));
            git.call.note_unlisted(&path.child(".git"), &Change::File(pointer));
            git.changes_references()?;
            refuse_checkout_hooks(git)?;
            check_new_checkout(git, &path)
        }
        "remove" | "move" => {
            for tree in named_worktrees(git, &path)? {
                match git.call.take_first(&mut operands.clone()).filter(|_| word == "move") {
                    Some(to) => {
                        if git.call.kinds(&to, Follow::Yes).may_be(Kinds::DIR) {
                            git.call.rename(&tree, &to.child(tree.basename()));
                        }
                        if git.call.kinds(&to, Follow::Yes) != Kinds::DIR {
                            git.call.rename(&tree, &to);
                        }
                    }
                    None => git.call.remove_tree(&tree),
                }
            }
            git.check(&[Index, References])
        }
        other => Err(git.unknown_action(other)),
    }
}

/// A work tree is named by its path, or by the last names of it.
fn named_worktrees(git: &mut Git, name: &Text) -> Outcome<Vec<Text>> {
    let repository = git.repository()?;
    let store = repository.store.as_ref().ok_or(Stop::Done)?;
    let unknown = git.unknown_value("a work tree");
    let mut trees = git.call.physical(name, Follow::Yes).ok_or(unknown)?;
    if name.starts_with("/") || name.starts_with("./") || name.starts_with("../") {
        return Ok(trees);
    }
    let mut is_sure = true;
    inside(git.call, &store.common, |call| {
        let entries = call.list(&"worktrees".into());
        is_sure = entries.is_some();
        for entry in entries.unwrap_or_default() {
            let own = Text::from("worktrees").child(entry.name);
            // One that this command added may be anywhere.
            is_sure &= !call.was_written(&own.child("commondir"));
            for pointer in call.contents(&own.child("gitdir")) {
                match pointer.strip_suffix("/.git\n").filter(|tree| tree.starts_with("/")) {
                    Some(tree) if tree.basename() == name.basename() => trees.push(tree),
                    Some(_) => {}
                    None => is_sure = false,
                }
            }
        }
    });
    if !is_sure && git.call.kinds(&name.child(".git"), Follow::No) == Kinds::MISSING {
        git.call.report(git.unknown_value("a work tree"));
    }
    Ok(trees)
}

/// The `.git` file of each linked work tree is written anew if it is broken.
fn repair(git: &mut Git, named: &[Arg]) -> Outcome {
    let repository = git.repository()?;
    let store = repository.store.as_ref().ok_or(Stop::Done)?;
    for tree in named {
        git.call.write(&tree.child(".git"));
    }

    let pointers = inside(git.call, &store.common, |call| pointers(call, store));
    for pointer in pointers.ok_or_else(|| git.unknown_value("a work tree"))? {
        git.call.write(&pointer);
    }
    git.check(&[])
}

/// Where the store takes its work trees' `.git` files to be.
fn pointers(call: &mut Call, store: &Store) -> Option<Vec<Text>> {
    let mut pointers = Vec::new();
    for entry in call.list(&"worktrees".into())? {
        let own = store.common.to_text().child("worktrees").child(entry.name);
        if call.was_written(&own.child("commondir")) {
            return None;
        }

        for content in call.contents(&own.child("gitdir")) {
            let path = content.known()?.trim_ascii_end();
            let tree = Text::from(path.strip_suffix(b"/.git").unwrap_or(path));
            pointers.push(if tree.starts_with("/") { tree } else { own.child(tree) }.child(".git"));
        }
    }
    Some(pointers)
}
