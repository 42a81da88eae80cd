//! Subcommands that make repositories, work trees and files of their own.

use super::checkout::CHECKOUT;
use super::config::{Setting, edited};
use super::repository::{inside, locate};
use super::triggers::Trigger::{Archive, Diff, Index, References, Signature};
use super::{Git, action, remote};
use crate::programs::{Call, Options, Outcome, Stop};
use crate::value::{Arg, Hole, Text};
use crate::view::{Change, Follow, Kinds};

static INIT: Options = Options::anywhere(
    "-q --quiet, --bare, --template=, -b --initial-branch=, --object-format=, --ref-format=",
);

static CLONE: Options = Options::anywhere(
    "-v --verbose, -q --quiet, --progress, --no-progress, -n --no-checkout, --bare, --mirror,
     -l --local, --no-local, --no-hardlinks, -s --shared, --recurse-submodules --recursive[=],
     -j --jobs=, --reference=, --reference-if-able=, --dissociate, -o --origin=, -b --branch=,
     --depth=, --shallow-since=, --single-branch, --no-single-branch, --no-tags,
     --shallow-submodules, --filter=, --sparse, --template=, -4, -6",
);

static WORKTREE: Options = Options::anywhere(
    "-f --force, -b=, -B=, --orphan, -d --detach, --checkout, --no-checkout, --lock, --reason=,
     -q --quiet, --track, --no-track, --guess-remote, --no-guess-remote",
);

static ARCHIVE: Options = Options::anywhere(
    "--format=, --prefix=, --add-file=, --add-virtual-file=, -o --output=, --worktree-attributes,
     -v --verbose, --mtime=, -NUM, -l --list",
);

static FORMAT_PATCH: Options = Options::anywhere(
    "-NUM, -o --output-directory=, --stdout, --output=, -n --numbered, -N --no-numbered,
     -s --signoff, --cover-letter, --start-number=, --subject-prefix=, --rfc[=], -k --keep-subject,
     --no-binary, --binary, --zero-commit, -p --no-stat, --stat, --to=, --cc=, --base=, --root,
     --signature=, --no-signature, -q --quiet, --full-index, -M[=], -U --unified[=]",
);

/// Lets later git commands find a new repository in `directory`.
fn note_store(call: &mut Call, directory: &Text, config: Text) {
    let unknown = Change::File(Text::any());
    call.note_unlisted(directory, &Change::Dir);
    call.note_unlisted(&directory.child("objects"), &Change::Dir);
    call.note_unlisted(&directory.child("hooks"), &Change::Dir);
    call.note_unlisted(&directory.child("config"), &Change::File(config));
    for name in ["HEAD", "index", "packed-refs"] {
        call.note_unlisted(&directory.child(name), &unknown);
    }
}

/// A template can bring hooks and settings.
fn check_template(git: &mut Git, given: Option<&Arg>) -> Outcome {
    if git.git_dir.is_some() || git.work_tree.is_some() {
        return Err(git.unknown_action("with its directory set apart"));
    }
    let named = given.map(Text::from).or_else(|| git.call.setting("GIT_TEMPLATE_DIR"));
    let has_template = match named {
        Some(directory) => !directory.is_empty(),
        None => git.repository()?.config.may_be_on("init.templatedir"),
    };
    match has_template {
        true => Err(Stop::code(format!("git {} copies hooks from a template", git.name))),
        false => Ok(()),
    }
}

fn create_checkout(call: &mut Call, directory: &Text) {
    call.create_dirs(&directory.dirname());
    call.write_whole_worktree(directory);
}

pub(super) fn init(git: &mut Git, args: &[Arg]) -> Outcome {
    let mut parsed = INIT.parse_args(git.call, args)?;
    let directory = git.call.take_first(&mut parsed.operands).map_or(".".into(), |arg| arg.text);
    let is_new = git.call.kinds(&directory, Follow::Yes).may_be(Kinds::MISSING);
    git.call.create_dirs(&directory);
    if parsed.has("--bare") || is_new {
        git.call.list_tree(&directory);
    }
    let store = if parsed.has("--bare") { directory } else { directory.child(".git") };
    let template = check_template(git, parsed.value("--template"));
    if !git.call.kinds(&store, Follow::Yes).has(Kinds::FILE) {
        note_store(git.call, &store, edited(None));
    }
    template
}

/// The directory that `git clone` names after an address.
fn default_directory(url: &Text, is_bare: bool) -> Option<Text> {
    let url = url.as_str()?.trim_end_matches('/');
    let path = url.strip_suffix("/.git").unwrap_or(url).trim_end_matches('/');
    let (before, name) = path.rsplit_once(['/', ':']).unwrap_or(("", path));
    let name = name.strip_suffix(".git").unwrap_or(name);
    let is_host = before.ends_with(":/") || name.bytes().all(|byte| byte.is_ascii_digit());
    let is_odd = name.contains(|it: char| it.is_whitespace() || it.is_control() || it == '@')
        || name.ends_with(".bundle")
        || name.ends_with('.');
    (!is_host && !is_odd).then(|| Text::from(name).plus(if is_bare { ".git" } else { "" }))
}

pub(super) fn clone(git: &mut Git, args: &[Arg]) -> Outcome {
    let mut parsed = CLONE.parse_args(git.call, args)?;
    let Some(url) = git.call.take_first(&mut parsed.operands) else { return Ok(()) };
    let is_bare = parsed.has("--bare --mirror");
    let named = git.call.take_first(&mut parsed.operands).map(|arg| arg.text);
    let directory = named.or_else(|| default_directory(&url, is_bare));
    let directory = directory.ok_or_else(|| git.unknown_value("a directory"))?;
    // The settings of a repository around here do not apply, but they only add to the user's.
    let template = check_template(git, parsed.value("--template"));
    if is_bare {
        git.call.create_dirs(&directory);
        git.call.list_tree(&directory);
    } else {
        create_checkout(git.call, &directory);
    }
    let origin = parsed.value("-o").map_or("origin".to_owned(), Arg::to_string);
    let is_relative = !url.starts_with("/") && !url.prefix().contains(&b':');
    let here = locate(git.call, &".".into())?.to_text();
    let address = if is_relative { here.child(&url) } else { url.text.clone() };
    let config = edited(Some(&Setting::new(&format!("remote.{origin}.url"), address)));
    let store = if is_bare { directory.clone() } else { directory.child(".git") };
    note_store(git.call, &store, config);
    template?;
    remote::connect(git, Some(&url), false)?;
    check_new_checkout(git, &directory)
}

/// Hooks run in the new work tree, where a relative `core.hooksPath` then points.
fn check_new_checkout(git: &mut Git, directory: &Text) -> Outcome {
    git.call.chdir(directory);
    git.found = None;
    git.check(CHECKOUT)
}

pub(super) fn worktree(git: &mut Git, args: &[Arg]) -> Outcome {
    let (word, rest) = action(git, args)?;
    if matches!(word, "list" | "prune" | "lock" | "unlock") {
        git.changes_state = word != "list";
        return git.check(&[]);
    }
    let mut operands = WORKTREE.parse_args(git.call, rest)?.operands;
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
                call.note_unlisted(&own.child("commondir"), &Change::File("../..".into()));
                call.note_unlisted(&own.child("HEAD"), &Change::File(Text::any()));
            });
            let pointer = Text::from("gitdir: ").plus(store.common.to_text().child(own));
            git.call.note_unlisted(&path.child(".git"), &Change::File(pointer));
            git.changes_references()?;
            git.check(CHECKOUT)?;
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

pub(super) fn archive(git: &mut Git, args: &[Arg]) -> Outcome {
    for file in ARCHIVE.parse_args(git.call, args)?.values("-o") {
        git.call.write(file);
    }
    git.check(&[Index, Archive])
}

pub(super) fn bundle(git: &mut Git, args: &[Arg]) -> Outcome {
    match action(git, args)? {
        ("verify" | "list-heads" | "unbundle", _) => {}
        ("create", rest) => {
            let is_flag = |arg: &&Arg| arg.is("-q") || arg.is("--quiet") || arg.is("--progress");
            let Some(file) = rest.iter().find(|arg| !is_flag(arg)) else { return Ok(()) };
            if file.loose || file.may_start_with_dash() && !file.is("-") {
                return Err(git.unknown_action(&format!("create {file}")));
            }
            if !file.is("-") {
                git.call.write(file);
            }
            super::reading::output_option(git, rest)?;
        }
        (other, _) => return Err(git.unknown_action(other)),
    }
    git.check(&[])
}

pub(super) fn format_patch(git: &mut Git, args: &[Arg]) -> Outcome {
    let parsed = FORMAT_PATCH.parse_args(git.call, args)?;
    if parsed.has("--output") {
        super::reading::output_option(git, args)?;
    } else if !parsed.has("--stdout") {
        let config = &git.repository()?.config;
        if config.may_be_on("format.outputdirectory") || config.values("format.suffix") != [None] {
            return Err(git.unknown_action("with a configured directory or suffix"));
        }
        let directory = parsed.value("-o").map_or(".".into(), Text::from);
        git.call.create_dirs(&directory);
        git.call.write(&directory.child(Hole::Name).plus(".patch"));
    }
    git.check(&[Diff, Signature])
}
