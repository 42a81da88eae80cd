//! Has an event recorded once when two sets of hooks report it, as a plugin's and the installed ones do.
//!
//! Either set may be switched off at any time, so neither can be given the job for good. Whichever
//! comes first with an event leaves a line, and the others find it and do nothing.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use super::Flag;
use crate::base::clock::now;

/// Hooks that run one after the other are at most a hook's deadline apart.
const PATIENCE_SECONDS: u64 = 60;
const MOST_LINES: usize = 256;

/// Which set of hooks this one belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    Installed,
    Plugin,
    /// Those that were installed for another host.
    Borrowed,
}

/// Whether another source has reported the event that came as `input`. In doubt, it has not.
pub(crate) fn is_echo(store: &Path, session: &str, source: Source, input: &[u8]) -> bool {
    let list = Flag::echoes(store, session);
    // With the installed hooks alone there is no list, and this costs one failed `open`.
    if source != Source::Installed && !list.is_set() {
        list.set().ok();
    }
    let file = File::options().read(true).append(true).open(list.path());
    file.and_then(|file| pair(file, source, input)).unwrap_or(false)
}

fn pair(mut file: File, source: Source, input: &[u8]) -> io::Result<bool> {
    file.lock()?;
    let mut text = String::new();
    file.read_to_string(&mut text)?;

    let (event, own) = (blake3::hash(input).to_hex(), (source as u8).to_string());
    let mut lines = Vec::from_iter(text.lines().filter_map(|line| {
        let [time, source, events] = Vec::from_iter(line.split(' '))[..] else { return None };
        let is_fresh = time.parse().is_ok_and(|time: i64| time.abs_diff(now()) <= PATIENCE_SECONDS);
        is_fresh.then(|| (line.to_owned(), events == event.as_str(), source.contains(&own)))
    }));

    // The line stays, for a third source, and lists those that have come by.
    let first = lines.iter_mut().find(|(_, is_same, has_come)| *is_same && !has_come);
    let is_echo = first.is_some();
    match first {
        Some((line, ..)) => *line = line.replacen(' ', &format!(" {own}"), 1),
        None => lines.push((format!("{} {own} {event}", now()), true, true)),
    }

    let kept = lines.iter().skip(lines.len().saturating_sub(MOST_LINES));
    file.set_len(0)?;
    file.write_all(String::from_iter(kept.map(|(line, ..)| format!("{line}\n"))).as_bytes())?;
    Ok(is_echo)
}

#[test]
fn each_event_counts_once_however_many_report_it() {
    use Source::{Borrowed, Installed, Plugin};
    let store = tempfile::tempdir().unwrap();
    let reports = [
        (Plugin, "start", false),
        (Installed, "start", true),
        (Installed, "call", false),
        (Installed, "call", false),
        (Borrowed, "call", true),
        (Plugin, "call", true),
        (Plugin, "call", true),
        (Plugin, "call", false),
    ];
    for (at, (source, event, expected)) in reports.into_iter().enumerate() {
        assert_eq!(is_echo(store.path(), "s", source, event.as_bytes()), expected, "{at}");
    }
}
