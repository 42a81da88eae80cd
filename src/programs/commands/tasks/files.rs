//! Finding and reading the files that describe tasks.

use crate::programs::{Call, Outcome, Stop};
use crate::value::Text;
use crate::view::{Follow, Kinds};
use crate::work;

/// The physical path of a directory. Each that it may be gets a run.
pub(super) fn physical(call: &mut Call, directory: &Text) -> Outcome<Text> {
    let paths = call.physical(directory, Follow::Yes).unwrap_or_default();
    call.pick(paths).filter(Text::is_tame).ok_or_else(|| {
        Stop::value(format!("{} runs in a directory that is only known at run time", call.name))
    })
}

pub(super) fn working_directory(call: &mut Call) -> Outcome<Text> {
    physical(call, &".".into())
}

/// An absolute directory and those above it, nearest first.
pub(super) fn ancestors(directory: &Text) -> impl Iterator<Item = Text> + use<> {
    std::iter::successors(Some(directory.clone()), |below| {
        (below.len() > 1).then(|| below.dirname())
    })
}

/// `path` from `start`, with `.` and `..` worked out by their spelling alone.
pub(super) fn resolved(start: &Text, path: &Text) -> Text {
    if !path.is_tame() {
        return Text::any();
    }
    let first = if path.starts_with("/") { "/".into() } else { start.clone() };

    path.split(b'/').fold(first, |so_far, name| match name.known() {
        Some(b"" | b".") => so_far,
        Some(b"..") => so_far.dirname(),
        _ => so_far.child(name),
    })
}

/// As [`resolved`], where `~/` stands for the home directory.
pub(super) fn resolved_with_home(call: &mut Call, start: &Text, path: &Text) -> Text {
    match path.strip_prefix("~/") {
        Some(below) => resolved(&home(call), &below),
        None => resolved(start, path),
    }
}

pub(super) fn home(call: &mut Call) -> Text {
    call.setting("HOME").unwrap_or_else(Text::any)
}

pub(super) fn temporary_directory(call: &mut Call) -> Text {
    call.setting("TMPDIR").filter(|path| !path.is_empty()).unwrap_or_else(|| "/tmp".into())
}

pub(super) fn may_exist(call: &mut Call, path: &Text) -> bool {
    call.kinds(path, Follow::Yes) != Kinds::MISSING
}

/// Whether the entry is of this kind in this run. If that is not sure, each answer gets a run.
pub(super) fn is_there(call: &mut Call, path: &Text, kind: Kinds) -> bool {
    let kinds = call.kinds(path, Follow::Yes);
    kinds.may_be(kind) && (kinds.must_be(kind) || call.either())
}

/// The file's text without a BOM, or `None` if there is no such file. Each version gets a run.
pub(super) fn read(call: &mut Call, path: &Text) -> Outcome<Option<String>> {
    let Some(text) = call.read(path) else { return Ok(None) };
    let Some(source) = text.as_str() else {
        return Err(Stop::code(format!("{}: {path} cannot be read beforehand", call.name)));
    };
    if !call.spend(work::DATA_BYTE * source.len() / work::STEP) {
        return Err(Stop::Done);
    }
    Ok(Some(source.trim_start_matches('\u{feff}').to_owned()))
}

/// The physical path of the first program with this name on the `PATH`.
pub(super) fn installed(call: &mut Call, name: &str) -> Option<Text> {
    let path = call.shell_variable("PATH")?;
    let mut files = path.split(b':').map(|directory| directory.child(name));
    let file = files.find(|file| call.kinds(file, Follow::Yes).has(Kinds::FILE))?;

    call.physical(&file, Follow::Yes)?.into_iter().next()
}

/// For a file that the command was meant to find, as in another tree.
pub(super) fn not_found(call: &Call, what: impl std::fmt::Display) -> Stop {
    Stop::program(format!("{}: {what} was not found", call.name))
}

/// For a file that this run lacks. If the command may have made it, another run has it, and this one
/// just fails.
pub(super) fn missing(call: &mut Call, path: &Text) -> Stop {
    if may_exist(call, path) { Stop::Done } else { not_found(call, path.basename()) }
}

pub(super) fn not_followed(call: &Call, what: impl std::fmt::Display) -> Stop {
    Stop::code(format!("{}: {what} is not followed", call.name))
}

/// Makes the answer incomplete, and lets the rest of the task be listed.
pub(super) fn refuse(call: &mut Call, what: impl std::fmt::Display) {
    let stop = not_followed(call, what);
    call.report(stop);
}
