//! Finds the processes that a command has left running. Only Linux shows them cheaply.

use std::fs;
use std::path::Path;

use crate::model::Processes;

/// For a call that is about to begin.
pub(crate) fn from_now_on() -> Processes {
    newest().map_or(Processes::Unknown, Processes::After)
}

fn newest() -> Option<u32> {
    fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().last()?.parse().ok()
}

/// Those of a call that still run, in or below `root` if one is given. `None` if that cannot be told.
pub(crate) fn left_behind(processes: &Processes, root: Option<&Path>) -> Option<Vec<u32>> {
    let mut ids = match processes {
        Processes::Unknown => return None,
        Processes::Left(ids) => ids.clone(),
        Processes::After(last) => started_after(*last)?,
    };

    let works_here = |id: u32| {
        let directory = fs::read_link(format!("/proc/{id}/cwd"));
        directory.is_ok_and(|directory| root.is_none_or(|root| directory.starts_with(root)))
    };
    ids.retain(|&id| id != std::process::id() && works_here(id) && is_orphan(id) == Some(true));
    Some(ids)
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
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        let bytes = fs::read(format!("/proc/{id}/stat")).ok()?;
        let text = String::from_utf8_lossy(&bytes);
        let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
        let field = |place: usize| rest.split_whitespace().nth(place)?.parse().ok();
        Some(Self { name: name.into(), parent: field(1)?, session: field(3)? })
    }
}
