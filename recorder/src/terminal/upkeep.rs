//! `takeback gc`, `verify` and `forget`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde_json::json;

use super::arguments::Consent;
use super::output::{json, open_recorder, pass_on_notices, say};
use crate::Recorder;
use crate::api::lookup::meant_paths;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::{count, show, show_path, size, some_of};
use crate::journal::{Collected, Health, Salvaged, Store, store_directory};
use crate::model::Rank;
use crate::words::{what_was_dropped, why_past_limit};

const PATHS_SHOWN: usize = 10;

fn texts(paths: &BTreeSet<PathBuf>) -> Vec<String> {
    paths.iter().map(|path| path.to_string_lossy().into()).collect()
}

fn listed(paths: &BTreeSet<PathBuf>) -> String {
    some_of(paths.iter().map(|path| show_path(path)), PATHS_SHOWN)
}

fn by_name(bytes: &BTreeMap<Rank, u64>) -> BTreeMap<&str, u64> {
    bytes.iter().map(|(rank, &bytes)| (rank.name(), bytes)).collect()
}

/// It drops only what would be dropped unasked, so it does not ask.
pub(super) fn gc(recorder: &Recorder, consent: &Consent, wants_json: bool) -> Result<u8> {
    let (before, Collected { steps, copies, workspaces, size: after, kept, .. }) =
        recorder.collect(consent.dry_run)?;
    let config = &recorder.config;
    pass_on_notices(recorder);

    if wants_json {
        json(&json!({
            "applied": !consent.dry_run, "dropped_steps": steps, "dropped_bytes": by_name(&copies),
            "workspaces": texts(&workspaces), "bytes_before": before, "bytes": after,
            "kept_past_limit": by_name(&kept),
        }))?;
        return Ok(0);
    }
    let (drops, holds) =
        if consent.dry_run { ("Would drop", "would hold") } else { ("Dropped", "holds") };
    say(format!("{drops} {}.", what_was_dropped(steps, &copies, &workspaces)))?;
    say(format!(
        "The store {holds} {}, from {}. Its limits are {} and {}.",
        size(after),
        size(before),
        count(config.keep_days as usize, "day"),
        size(config.max_store_size)
    ))?;
    if after > config.max_store_size {
        say(format!("It is past its size {}.", why_past_limit(&kept)))?;
    }
    Ok(0)
}

/// A journal that cannot even be opened is a finding, not a failure.
fn examine() -> Result<Health> {
    let opened = Store::check_layout(&store_directory()?).and_then(|()| open_recorder());
    let health =
        opened.and_then(|recorder| recorder.verify().inspect(|_| pass_on_notices(&recorder)));
    health.or_else(|error| match error.as_damage() {
        Some(fault) => Ok(Health { faults: vec![fault.into()], ..Health::default() }),
        None => Err(error),
    })
}

pub(super) fn verify(wants_json: bool) -> Result<u8> {
    let (mut health, mut salvaged) = (examine()?, None);
    let faults = std::mem::take(&mut health.faults);
    let shown = some_of(faults.iter().map(show), 3);
    if !faults.is_empty() {
        let failed = |error: Error| {
            error.during(format!("the journal is damaged ({shown}), and was not repaired"))
        };
        salvaged = Some(Store::salvage(&store_directory()?).map_err(failed)?);
        health = examine()?;
        health
            .faults
            .first()
            .map_or(Ok(()), |fault| Err(failed(ErrorKind::Damaged.error(show(fault)))))?;
    }
    let is_sound = faults.is_empty() && health.damaged.is_empty();
    if wants_json {
        let recovered = salvaged.map(|Salvaged { steps, doubtful, is_whole, original }| {
            let original = original.to_string_lossy();
            json!({"steps": steps, "doubtful_steps": doubtful, "whole": is_whole, "original": original})
        });
        json(&json!({
            "ok": is_sound, "contents": health.contents, "faults": faults,
            "damaged": texts(&health.damaged), "recovered": recovered,
        }))?;
        return Ok(u8::from(!is_sound));
    }
    if let Some(salvaged) = salvaged {
        say(format!("The journal was damaged: {shown}"))?;
        say(describe(&salvaged))?;
    }
    if is_sound {
        say(format!("The store is sound: {} checked.", count(health.contents, "content")))?;
    } else if !health.damaged.is_empty() {
        say(format!(
            "Copies of these were damaged, and are now marked as missing: {}\n\
             Changes that need them cannot be taken back. The rest of the store is sound.",
            listed(&health.damaged)
        ))?;
    }
    Ok(u8::from(!is_sound))
}

fn describe(salvaged: &Salvaged) -> String {
    let steps = count(salvaged.steps, "step");
    let saved = match (salvaged.is_whole, salvaged.doubtful) {
        (true, _) => format!("all of its history: {steps}"),
        (false, 0) => format!("{steps}; others may be lost"),
        (false, some) => {
            format!("{steps}; others may be lost, and {some} may lack changes, as an undo will say")
        }
    };
    format!(
        "A new one has {saved}.\nYour own files are not affected. The damaged journal is kept in {}.",
        show_path(&salvaged.original)
    )
}

pub(super) fn forget(
    recorder: &Recorder,
    directory: &Path,
    path: PathBuf,
    consent: &Consent,
    wants_json: bool,
) -> Result<u8> {
    let roots = meant_paths(&recorder.store, directory, std::slice::from_ref(&path))?;
    let mut paths = recorder.copied_paths(&roots)?;
    if paths.is_empty() && !recorder.store.is_forgetting()? {
        return Err(
            ErrorKind::NotFound.error(format!("no contents are recorded for {}", show_path(&path)))
        );
    } else if !wants_json && paths.is_empty() {
        say("Finish erasing what an earlier `takeback forget` began.")?;
    } else if !wants_json {
        say(format!(
            "Erase all recorded contents of {}, and the text of the commands that wrote them. \
             Their changes can then not be taken back.",
            listed(&paths)
        ))?;
    }
    let (is_applied, mut copies) = (consent.is_given()?, BTreeSet::new());
    if is_applied {
        // Hooks may have recorded more while the question was open.
        [paths, copies] = recorder.forget(&roots)?;
        pass_on_notices(recorder);
    }
    if wants_json {
        json(&json!({"paths": texts(&paths), "applied": is_applied, "copies": texts(&copies)}))?;
    } else if is_applied {
        say("Erased. A later change is recorded again, unless the config file excludes the path.")?;
        if !copies.is_empty() {
            say(format!(
                "The same contents, or parts of them, are still kept for {}.",
                listed(&copies)
            ))?;
        }
    }
    Ok(0)
}
