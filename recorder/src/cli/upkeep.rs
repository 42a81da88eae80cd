//! `takeback gc`, `verify` and `forget`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::arguments::Consent;
use super::output::{json, open_recorder, say};
use crate::Recorder;
use crate::error::{Error, Result};
use crate::text::{count, show, show_path, size, some_of};

const PATHS_SHOWN: usize = 10;

fn texts(paths: &BTreeSet<PathBuf>) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into()).collect()
}

fn listed(paths: &BTreeSet<PathBuf>) -> String {
    some_of(paths.iter().map(|path| show_path(path)), PATHS_SHOWN)
}

/// It drops only what would be dropped unasked, so it does not ask.
pub(super) fn gc(recorder: &Recorder, consent: &Consent, wants_json: bool) -> Result<u8> {
    let _lock = recorder.lock_alone()?;
    let Recorder { store, config, .. } = recorder;
    let before = store.size()?;
    let dropped = if consent.dry_run { 0 } else { store.collect(config)? };
    let after = store.size()?;
    let limits =
        format!("{} and {}", count(config.keep_days as usize, "day"), size(config.max_store_size));
    match (wants_json, consent.dry_run) {
        (true, _) => {
            json(&json!({"dropped_steps": dropped, "bytes_before": before, "bytes": after}))
        }
        (false, true) => say(format!(
            "The store holds {}. All past {limits} would be dropped, oldest first.",
            size(before)
        )),
        (false, false) => say(format!(
            "Dropped {}. The store holds {}; its limits are {limits}.",
            count(dropped, "step"),
            size(after)
        )),
    }
    .map(|()| 0)
}

pub(super) fn verify(wants_json: bool) -> Result<u8> {
    let recorder = open_recorder()?;
    let _lock = recorder.lock_alone()?;
    let health =
        recorder.store.verify(&|done, total| recorder.progress("Checking", done + 1, total))?;
    let is_sound = health.faults.is_empty() && health.damaged.is_empty();
    if wants_json {
        json(
            &json!({"ok": is_sound, "contents": health.contents, "faults": health.faults, "damaged": texts(&health.damaged)}),
        )?;
    } else if is_sound {
        say(format!("The store is sound: {} checked.", count(health.contents, "content")))?;
    } else if health.faults.is_empty() {
        say(format!(
            "Copies of these were damaged, and are now marked as missing: {}",
            listed(&health.damaged)
        ))?;
    } else {
        say(format!(
            "The journal is damaged: {}",
            some_of(health.faults.iter().map(show), PATHS_SHOWN)
        ))?;
    }
    Ok(u8::from(!is_sound))
}

pub(super) fn forget(
    recorder: &Recorder,
    directory: &Path,
    path: PathBuf,
    consent: &Consent,
    wants_json: bool,
) -> Result<u8> {
    let roots = Recorder::meant_paths(directory, std::slice::from_ref(&path));
    let mut paths = BTreeSet::new();
    for root in &roots {
        paths.append(&mut recorder.store.paths_with(root, |_| true)?);
    }
    if paths.is_empty() {
        return Err(Error::new(format!("no contents are recorded for {}", show_path(&path))));
    } else if !wants_json {
        say(format!(
            "Erase all recorded contents of {}. Their changes can then not be taken back.",
            listed(&paths)
        ))?;
    }
    let (is_applied, mut copies) = (consent.is_given()?, BTreeSet::new());
    if is_applied {
        let _lock = recorder.lock_alone()?;
        copies = recorder.store.forget(&paths)?;
    }
    if wants_json {
        json(&json!({"paths": texts(&paths), "applied": is_applied, "copies": texts(&copies)}))?;
    } else if is_applied {
        say("Erased. A later change is recorded again, unless the config file excludes the path.")?;
        if !copies.is_empty() {
            say(format!("The same contents are still kept for {}.", listed(&copies)))?;
        }
    }
    Ok(0)
}
