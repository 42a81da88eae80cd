//! Subcommands that make repositories, work trees and files of their own.

use Role::*;

use super::checkout::CHECKOUT;
use super::config::{Setting, edited};
use super::hooks::refuse_hooks;
use super::repository::locate;
use super::triggers::Trigger::{Archive, Diff, Index, Signature};
use super::{Git, action, remote};
use crate::programs::commands::network::ssh_config;
use crate::programs::{Call, Options, Outcome, Stop, meanings, roles};
use crate::value::{Arg, Hole, Text};
use crate::view::{Change, Follow, Kinds};

roles! {
    enum Role { Bare, Template, Origin, Submodules, Output, Prints, Directory }
}

static INIT: Options<Role> = Options::anywhere(
    "-q --quiet, -b --initial-branch=, --object-format=, --ref-format=",
)
.with(meanings! {
    "--bare" => Bare,
    "--template=" => Template,
});

static CLONE: Options<Role> = Options::anywhere(
    "-v --verbose, -q --quiet, --progress, --no-progress, -n --no-checkout, -l --local,
     --no-local, --no-hardlinks, -s --shared, -j --jobs=, --reference=, --reference-if-able=,
     --dissociate, -b --branch=, --depth=, --shallow-since=, --single-branch, --no-single-branch,
     --no-tags, --shallow-submodules, --filter=, --sparse, -4, -6",
)
.with(meanings! {
    "--bare, --mirror" => Bare,
    "--recurse-submodules --recursive[=]" => Submodules,
    "-o --origin=" => Origin,
    "--template=" => Template,
});

static ARCHIVE: Options<Role> = Options::anywhere(
    "--format=, --prefix=, --add-file=, --add-virtual-file=, --worktree-attributes, -v --verbose,
     --mtime=, -NUM, -l --list",
)
.with(meanings! {
    "-o --output=" => Output,
});

static FORMAT_PATCH: Options<Role> = Options::anywhere(
    "-NUM, -n --numbered, -N --no-numbered, -s --signoff, --cover-letter, --start-number=,
     --subject-prefix=, --rfc[=], -k --keep-subject, --no-binary, --binary, --zero-commit,
     -p --no-stat, --stat, --to=, --cc=, --base=, --root, --signature=, --no-signature,
     -q --quiet, --full-index, -M[=], -U --unified[=]",
)
.with(meanings! {
    "-o --output-directory=" => Directory,
    "--stdout" => Prints,
    "--output=" => Output,
});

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

pub(super) fn create_checkout(call: &mut Call, directory: &Text) {
    call.create_dirs(&directory.dirname());
    call.write_whole_worktree(directory);
}

pub(super) fn init(git: &mut Git, args: &[Arg]) -> Outcome {
    let mut parsed = INIT.parse_args(git.call, args)?;
    let directory = git.call.take_first(&mut parsed.operands).map_or(".".into(), |arg| arg.text);
    let is_new = git.call.kinds(&directory, Follow::Yes).may_be(Kinds::MISSING);
    git.call.create_dirs(&directory);
    if parsed.has(Bare) || is_new {
        git.call.list_tree(&directory);
    }
    let store = if parsed.has(Bare) { directory } else { directory.child(".git") };
    let template = check_template(git, parsed.value(Template));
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
    let is_bare = parsed.has(Bare);
    let named = git.call.take_first(&mut parsed.operands).map(|arg| arg.text);
    let directory = named.or_else(|| default_directory(&url, is_bare));
    let directory = directory.ok_or_else(|| git.unknown_value("a directory"))?;
    // The settings of a repository around here do not apply, but they only add to the user's.
    let template = check_template(git, parsed.value(Template));
    if is_bare {
        git.call.create_dirs(&directory);
        git.call.list_tree(&directory);
    } else {
        create_checkout(git.call, &directory);
    }
    let origin = parsed.value(Origin).map_or("origin".to_owned(), Arg::to_string);
    let is_relative = !url.starts_with("/") && !url.prefix().contains(&b':');
    let here = locate(git.call, &".".into())?.to_text();
    let address = if is_relative { here.child(&url) } else { url.text.clone() };
    let config = edited(Some(&Setting::new(&format!("remote.{origin}.url"), address)));
    let store = if is_bare { directory.clone() } else { directory.child(".git") };
    note_store(git.call, &store, config);
    template?;
    remote::connect(git, Some(&url), false)?;
    if parsed.has(Submodules) {
        ssh_config::connect(git.call, None, &[])?;
    }
    check_new_checkout(git, &directory)
}

/// Hooks run in the new work tree, where a relative `core.hooksPath` then points.
pub(super) fn check_new_checkout(git: &mut Git, directory: &Text) -> Outcome {
    git.call.chdir(directory);
    git.found = None;
    refuse_checkout_hooks(git)
}

/// What a hook does in a new work tree depends on files that are not there yet.
pub(super) fn refuse_checkout_hooks(git: &mut Git) -> Outcome {
    git.triggered.clear();
    git.check_programs(CHECKOUT)?;

    let repository = git.repository()?;
    let Some(store) = &repository.store else { return Ok(()) };
    refuse_hooks(git, &repository.config, store, repository.root.as_ref(), CHECKOUT)
}

pub(super) fn archive(git: &mut Git, args: &[Arg]) -> Outcome {
    for file in ARCHIVE.parse_args(git.call, args)?.values(Output) {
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
    if parsed.has(Output) {
        super::reading::output_option(git, args)?;
    } else if !parsed.has(Prints) {
        let config = &git.repository()?.config;
        if config.may_be_on("format.outputdirectory") || config.values("format.suffix") != [None] {
            return Err(git.unknown_action("with a configured directory or suffix"));
        }
        let directory = parsed.value(Directory).map_or(".".into(), Text::from);
        git.call.create_dirs(&directory);
        git.call.write(&directory.child(Hole::Name).plus(".patch"));
    }
    git.check(&[Diff, Signature])
}
