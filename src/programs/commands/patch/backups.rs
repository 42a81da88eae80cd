//! The rejects and the backups that `patch` leaves.

use super::posix::Role::{self, *};
use crate::analysis::Scope;
use crate::programs::{Call, Parsed, Stop};
use crate::value::{Hole, Text};
use crate::view::{Follow, Kinds};

/// Past this length, the name of a backup or a reject may be cut to fit.
const LONGEST_SAFE_NAME: usize = 240;

/// Makes what patching `path` may leave. With `has_rejects_file`, its rejects go elsewhere.
pub(super) fn set_aside(
    call: &mut Call,
    parsed: &Parsed<Role>,
    path: &Text,
    has_rejects_file: bool,
) {
    if !has_rejects_file {
        let rejects = path.plus(".rej");
        back_up_rejects(call, parsed, &rejects);
        // A second batch of rejects is appended.
        call.write(&rejects);
        make(call, path, &rejects);
    }

    if parsed.has(BacksUp) || parsed.latest([OnMismatch, NotOnMismatch]) != Some(NotOnMismatch) {
        back_up(call, parsed, path);
    }
}

/// BSD's backs up the rejects of an earlier run.
pub(super) fn back_up_rejects(call: &mut Call, parsed: &Parsed<Role>, rejects: &Text) {
    if call.kinds(rejects, Follow::No) != Kinds::MISSING && call.is_bsd() {
        back_up(call, parsed, rejects);
    }
}

/// BSD's leaves its scratch file behind if it cannot move that into `directory`.
pub(super) fn leave_scratch_unless_there(call: &mut Call, directory: &Text) {
    if call.kinds(directory, Follow::Yes) != Kinds::DIR && call.is_bsd() {
        let temporary = call.setting("TMPDIR").filter(|path| !path.is_empty());
        call.create_file(&temporary.unwrap_or("/tmp".into()).child("patch").plus(Hole::Name));
    }
}

fn back_up(call: &mut Call, parsed: &Parsed<Role>, path: &Text) {
    for backup in backups(call, parsed, path) {
        make(call, path, &backup);
    }
}

fn make(call: &mut Call, original: &Text, made: &Text) {
    if made.basename().len() > LONGEST_SAFE_NAME {
        call.report(Stop::value(format!("patch may cut the name {made} short")));
    }
    call.create_dirs(&made.dirname());
    if call.kinds(original, Follow::No).may_be(Kinds::LINK) {
        call.write_anything(made, Scope::Entry);
    }
    call.create_file(made);
}

fn backups(call: &mut Call, parsed: &Parsed<Role>, path: &Text) -> Vec<Text> {
    let given = |role: Role| parsed.value(role).map(Text::from);
    let name = path.basename();
    let directory = path.slice(0..path.len().saturating_sub(name.len()));
    let renamed = directory.plus(given(NamePrefix).unwrap_or_default()).plus(&name);

    // To GNU's, any of these makes the whole name. To BSD's, only a prefix does.
    let is_named = [Prefix, NamePrefix, Suffix].into_iter().any(|role| given(role).is_some());
    if is_named && !call.is_bsd() {
        let [prefix, suffix] = [Prefix, Suffix].map(|role| given(role).unwrap_or_default());
        return vec![prefix.plus(renamed).plus(suffix)];
    }
    if let Some(prefix) = given(Prefix) {
        let backup = prefix.plus(path);
        leave_scratch_unless_there(call, &backup.dirname());
        return vec![backup];
    }

    let suffix = given(Suffix).or_else(|| call.setting("SIMPLE_BACKUP_SUFFIX"));
    let suffix = suffix.filter(|suffix| !suffix.is_empty()).unwrap_or_else(|| ".orig".into());
    let mut backups = vec![path.plus(&suffix), renamed.plus(&suffix)];
    backups.dedup();

    let start = name.plus(".~");
    let has_numbered = call
        .list(&path.dirname())
        .is_none_or(|entries| entries.iter().any(|entry| entry.name.starts_with(start.prefix())));
    let controls = ["PATCH_VERSION_CONTROL", "VERSION_CONTROL"];
    if has_numbered
        || parsed.has(Method)
        || controls.iter().any(|name| call.setting(name).is_some())
    {
        backups.push(path.plus(".~").plus(Hole::Digits).plus("~"));
    }
    backups
}
