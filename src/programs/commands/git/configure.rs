//! `git config`, and what it means for git commands later in the same command.

use Role::*;

use super::Git;
use super::config::{Setting, edited, global_files};
use super::repository::inside;
use super::triggers::trigger_of;
use crate::programs::framework::common::words::is_among;
use crate::programs::{Options, Outcome, Stop, meanings, roles};
use crate::value::{Arg, Text};
use crate::view::{Change, Follow, Kinds};

roles! {
    enum Role { Reads, Renames, Unsets, System, File, Global }
}

static CONFIG: Options<Role> = Options::leading(
    "--local, --worktree, --blob=, --replace-all, --add, --append, --fixed-value, -t --type=,
     --bool, --int, --bool-or-int, --path, --expiry-date, -z --null, --name-only, --includes,
     --no-includes, --show-origin, --show-scope, --show-names, --default=, --all, --regexp,
     --value=, --comment=",
)
.with(meanings! {
    "--global" => Global,
    "--system" => System,
    "-f --file=" => File,
    "--get, --get-all, --get-regexp, --get-urlmatch, --get-color, --get-colorbool,
     -l --list" => Reads,
    "--unset, --unset-all, --remove-section" => Unsets,
    "--rename-section" => Renames,
});

/// Settings that are looked at apart from those that name a program, by section or by last name.
const WATCHED: &str = "alias include includeif hook trace2 url color hookspath worktree editor \
    pushurl templatedir outputdirectory suffix rebase gpgsign sparsecheckout difffilter relative \
    fullname showsignature recurse remote pushremote pushdefault defaultremotename promisor partialclone \
    bare denycurrentbranch objectformat";

/// Leaves out what nothing looks at, as a file can only have a few versions.
fn content_after(setting: Option<&Setting>) -> Text {
    edited(setting.filter(|it| {
        trigger_of(it).is_some() || is_among(it.section(), WATCHED) || is_among(it.name(), WATCHED)
    }))
}

impl Git<'_, '_, '_> {
    /// Notes an edit of the repository's own settings.
    pub fn configure(&mut self, content: Text) -> Outcome {
        let repository = self.repository()?;
        let store = repository.store.as_ref().ok_or(Stop::Done)?;
        let change = Change::File(content);
        inside(self.call, &store.common, |call| match call.kinds(&"config".into(), Follow::No) {
            kinds if kinds.may_be(Kinds::LINK) => call.write(&"config".into()),
            _ => call.note_unlisted(&"config".into(), &change),
        });
        Ok(())
    }
}

pub(super) fn config(git: &mut Git, args: &[Arg]) -> Outcome {
    let verbs = ["get", "list", "set", "unset", "remove-section", "rename-section", "edit"];
    let first = CONFIG.parse_args(git.call, args)?;
    let verb = first.operands.first().and_then(|word| verbs.into_iter().find(|it| word.is(it)));
    let mut rest = args.to_vec();
    if verb.is_some() {
        rest.remove(
            args.len()
                .saturating_sub(first.operands.len() + usize::from(first.dashes_at.is_some())),
        );
    }
    let parsed = if verb.is_some() { CONFIG.parse_args(git.call, &rest)? } else { first };
    let content = match (verb, &parsed.operands[..]) {
        (Some("edit"), _) => return Err(git.unknown_action("edit")),
        (Some("get" | "list"), _) => return git.check(&[]),
        _ if parsed.has(Reads) => return git.check(&[]),
        _ if verb == Some("rename-section") || parsed.has(Renames) => Text::any(),
        (Some("unset" | "remove-section"), _) => edited(None),
        _ if parsed.has(Unsets) => edited(None),
        (_, operands) if operands.iter().take(2).any(|arg| arg.loose) => Text::any(),
        (_, [key, value, ..]) => match key.as_str() {
            Some(key) => content_after(Some(&Setting::new(key, value.into()))),
            None => Text::any(),
        },
        _ => return git.check(&[]),
    };
    if parsed.has(System) {
        return Err(Stop::program("where git config --system writes depends on how git was built"));
    }
    let files = match parsed.value(File) {
        Some(file) => vec![file.into()],
        None if parsed.has(Global) => global_targets(git),
        None => return git.configure(content),
    };
    for file in files {
        git.call.write_text(&file, &content, false);
    }
    Ok(())
}

/// `~/.gitconfig`, unless only the other file is there.
fn global_targets(git: &mut Git) -> Vec<Text> {
    let mut files = global_files(git.call);
    if let [other, home] = &files[..] {
        let (other, home) = (git.call.kinds(other, Follow::Yes), git.call.kinds(home, Follow::Yes));
        if other == Kinds::MISSING || !home.may_be(Kinds::MISSING) {
            files.remove(0);
        } else if other == Kinds::FILE && home == Kinds::MISSING {
            files.pop();
        }
    }
    files
}
