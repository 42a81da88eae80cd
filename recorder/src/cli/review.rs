//! `takeback review`: the screen, or the same review by ids for another program.

use std::path::Path;

use clap::Args;
use serde_json::json;

use super::arguments::Restoring;
use super::output::{json, say};
use super::restoring::offer;
use crate::Recorder;
use crate::error::{Error, Result};
use crate::review::{Bounds, Review};
use crate::text::count;

#[derive(Debug, Args)]
pub(super) struct Options {
    /// Without the screen: revert these ids from --json (or `all`), and keep the rest
    #[arg(long, value_name = "ID", num_args = 1.., value_delimiter = ',')]
    revert: Vec<String>,
    /// Without the screen: keep everything
    #[arg(long, conflicts_with = "revert")]
    keep_all: bool,
    /// Cover no more than the listing with this `until` did
    #[arg(long, value_name = "N")]
    until: Option<i64>,
    /// Leave the hunks out of --json
    #[arg(long)]
    stat: bool,
    #[command(flatten)]
    restoring: Restoring,
}

pub(super) fn run(
    recorder: &Recorder,
    directory: &Path,
    session: Option<String>,
    options: &Options,
    wants_json: bool,
) -> Result<u8> {
    let bounds = Bounds { session, paths: options.restoring.paths.clone(), until: options.until };
    let review = recorder.review(directory, &bounds)?;
    if options.keep_all || !options.revert.is_empty() {
        return decide(
            recorder,
            review.ok_or_else(|| Error::new("nothing has been recorded here"))?,
            options,
            wants_json,
        );
    } else if !wants_json {
        return Err(Error::new(
            "there is no terminal for the review; use `takeback diff` and `takeback undo`",
        ));
    }
    let nothing = json!({"workspace": null, "session": null, "until": 0, "total": crate::diff::Tally::default(), "files": []});
    json(&review.map_or(nothing, |review| recorder.review_json(&review, !options.stat))).map(|()| 0)
}

fn decide(
    recorder: &Recorder,
    mut review: Review,
    options: &Options,
    wants_json: bool,
) -> Result<u8> {
    for id in &options.revert {
        review.revert(id, |part| recorder.compare(part).map_or(0, |it| it.hunks.len()))?;
    }
    let plan = recorder.plan_review(&review, options.restoring.force)?;
    let consent = &options.restoring.consent;
    if plan.has_items() || consent.dry_run {
        return offer(plan, consent, wants_json, &|plan| recorder.apply_review(&review, plan));
    }
    // Keeping writes no file, so it needs no consent.
    let answer = json!({"plan": &plan, "applied": true, "step": null, "left": []});
    recorder.apply_review(&review, plan)?;
    if wants_json {
        json(&answer)
    } else {
        say(format!("Kept {}.", count(review.files.len(), "file")))
    }
    .map(|()| 0)
}
