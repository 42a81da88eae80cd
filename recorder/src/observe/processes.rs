//! Finds the processes that a command has left running, and what they have open. Only Linux shows them cheaply.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::clock::exact_now;
use crate::model::{CallId, OpenCall, Processes};

/// A shorter piece of a command could be any program's.
const TELLING_BYTES: usize = 24;

/// For a call that is about to begin.
pub(crate) fn from_now_on() -> Processes {
    newest().map_or(Processes::Unknown, Processes::After)
}

fn newest() -> Option<u32> {
    fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().last()?.parse().ok()
}

/// Those of a call that still run. `None` if that cannot be told.
pub(crate) fn left_behind(open: &OpenCall, root: &Path) -> Option<Vec<u32>> {
    let is_alive = |id: &u32| *id != std::process::id() && is_orphan(*id) == Some(true);
    let works_here = |id: &u32| {
        fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|directory| directory.starts_with(root))
    };
    // A subshell keeps its shell's arguments wherever it goes. The host may have quoted them anew.
    let pieces = open.call.command().unwrap_or_default().split(['\'', '"', '\\', '\n']);
    let sample =
        pieces.max_by_key(|piece| piece.len()).filter(|piece| piece.len() >= TELLING_BYTES);
    let runs_it = |id: &u32| {
        let arguments = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        sample.is_some_and(|sample| String::from_utf8_lossy(&arguments).contains(sample))
    };

    let ids: Vec<u32> = match &open.processes {
        Processes::Unknown => return None,
        Processes::Left(ids) => ids.clone(),
        Processes::After(last) => {
            started_after(*last)?.into_iter().filter(|id| works_here(id) || runs_it(id)).collect()
        }
    };
    Some(ids.into_iter().filter(is_alive).collect())
}

/// The files that are gone, and that some process still has open.
pub(crate) fn removed_but_open() -> HashSet<PathBuf> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let descriptors =
        processes.flat_map(|process| fs::read_dir(process.path().join("fd"))).flatten().flatten();
    let targets = descriptors.filter_map(|descriptor| fs::read_link(descriptor.path()).ok());
    targets.filter_map(|target| Some(target.to_str()?.strip_suffix(" (deleted)")?.into())).collect()
}

fn started_after(last: u32) -> Option<Vec<u32>> {
    let entries = fs::read_dir("/proc").ok()?.flatten();
    let ids: Vec<u32> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();

    // The numbers start again from the bottom when they run out.
    let newest = newest()?;
    let is_new = |id: &u32| if last <= newest { *id > last } else { *id > last || *id <= newest };
    Some(ids.into_iter().filter(is_new).collect())
}

/// Whether its parent has ended. That tells a command's job from the user's own new programs.
fn is_orphan(id: u32) -> Option<bool> {
    let own = Status::of(id)?;
    if own.parent == 1 {
        return Some(true);
    }

    let parent = Status::of(own.parent)?;
    Some(parent.name == "systemd" || own.session != parent.session && own.session != id)
}

struct Status {
    name: String,
    parent: u32,
    session: u32,
    /// In hundredths of a second since the system started.
    start: u64,
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        let bytes = fs::read(format!("/proc/{id}/stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
        let field = |place: usize| rest.split_whitespace().nth(place)?.parse().ok();
        let start = rest.split_whitespace().nth(19)?.parse().ok()?;
        Some(Self { name: name.into(), parent: field(1)?, session: field(3)?, start })
    }
}

/// Whether a process that is newer than the call seems to run its `command`: a shell that was given
/// that, or the last program in it, which takes the shell's place.
pub(crate) fn is_running(command: &str, call: CallId) -> bool {
    // Hosts quote it anew, and the kernel puts a zero between words.
    let words = |text: &str| {
        let bare = text.replace(['\'', '"', '\\', char::REPLACEMENT_CHARACTER], "");
        let words =
            bare.split([' ', '\t', '\n', '\0', '/']).filter(|it| !it.is_empty() && *it != ".");
        format!(" {} ", Vec::from_iter(words).join(" "))
    };
    let last =
        command.rsplit("&&").next().and_then(|rest| rest.rsplit(';').next()).unwrap_or(command);
    let program = last.split_whitespace().skip_while(|word| word.contains('='));
    let literal =
        program.take_while(|word| !word.contains(['$', '*', '?', '~', '<', '>', '|', '`']));
    let samples = [words(command), words(&Vec::from_iter(literal).join(" "))];

    let began = uptime_at(call).unwrap_or(0);
    let ids = fs::read_dir("/proc").into_iter().flatten().flatten();
    let ids = ids.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    ids.filter(|&id| Status::of(id).is_some_and(|status| status.start >= began)).any(|id| {
        let arguments = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        let arguments = words(&String::from_utf8_lossy(&arguments));
        samples.iter().any(|sample| !sample.trim().is_empty() && arguments.contains(sample))
    })
}

/// When a call began, or a little earlier, in the unit of [`Status::start`].
fn uptime_at(call: CallId) -> Option<u64> {
    let age = (exact_now().as_micros() as i64 - call.0) as f64 / 1e6;
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some(((uptime - age) * 100.0 - 2.0) as u64)
}
