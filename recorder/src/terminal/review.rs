//! `takeback review`: the screen, or the same review by ids for another program.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::arguments::{Consent, Restoring};
use super::output::{json, say};
use super::restoring::offer;
use crate::api::lookup::meant_paths;
use crate::api::review::{Bounds, Review};
use crate::base::error::{ErrorKind, Result};
use crate::base::text::count;
use crate::model::{ChangeId, Tally};
use crate::terminal::screen::{self, Decision, Screen, Setting};
use crate::{Id, Plan, Recorder, Request};

#[derive(Debug, Args)]
pub(super) struct Options {
    /// Only what is at or below these
    #[arg(value_name = "PATH")]
    pub only: Vec<PathBuf>,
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
    /// Start in the history of earlier turns, to rewind to one
    #[arg(long, conflicts_with_all = ["revert", "keep_all"])]
    history: bool,
    #[command(flatten)]
    pub restoring: Restoring,
}

pub(super) fn run(
    recorder: &Recorder,
    directory: &Path,
    session: Option<String>,
    options: &Options,
    wants_json: bool,
) -> Result<u8> {
    let Restoring { paths, consent, .. } = &options.restoring;
    let is_decided = options.keep_all || !options.revert.is_empty();
    if options.history && (wants_json || !screen::is_available()) {
        return Err(ErrorKind::Refused
            .error("the history is a screen; use `takeback log` and `takeback rewind`"));
    } else if !is_decided && !wants_json && !screen::is_available() {
        return Err(ErrorKind::Refused.error(
            "there is no terminal for the review; use `takeback diff` and `takeback undo`",
        ));
    }
    for path in paths {
        recorder.check_exists(
            path,
            &meant_paths(&recorder.store, directory, std::slice::from_ref(path))?,
        )?;
    }
    let bounds = Bounds { session, paths: paths.clone(), until: options.until.map(ChangeId) };
    match recorder.review(directory, &bounds)? {
        None if is_decided => Err(ErrorKind::NotFound.error("nothing has been recorded here")),
        None if wants_json => json(&json!({
            "workspace": null, "session": null, "until": 0, "total": Tally::default(), "files": [],
            "repository": [],
        }))
        .map(|()| 0),
        None => say("Nothing has been recorded here.").map(|()| 0),
        Some(mut review) if is_decided => {
            for id in &options.revert {
                review.revert(id, |part| recorder.compare(part).map_or(0, |it| it.hunks.len()))?;
            }
            let plan = recorder.plan_review(&review, &options.restoring.refine(Request::undo()))?;
            apply(recorder, &review, plan, consent, wants_json)
        }
        Some(review) if wants_json => {
            json(&recorder.review_json(&review, !options.stat)).map(|()| 0)
        }
        Some(review) if review.files.is_empty() && !options.history => {
            for sentence in &review.repository {
                say(format!("In git: {sentence}. `takeback undo` takes that back."))?;
            }
            say("Nothing is left to review. `takeback review --history` shows earlier turns.")
                .map(|()| 0)
        }
        Some(review) => on_screen(recorder, directory, review, options),
    }
}

fn on_screen(
    recorder: &Recorder,
    directory: &Path,
    mut review: Review,
    options: &Options,
) -> Result<u8> {
    let Restoring { paths, consent, .. } = &options.restoring;
    let setting = Setting {
        directory: directory.to_owned(),
        session: Id::session(review.session.id).to_string(),
        paths: paths.clone(),
        force: options.restoring.force,
        merge: options.restoring.merge,
        skips_plan: consent.yes || consent.dry_run,
    };
    let mut screen = Screen::new(recorder, &mut review, setting);
    if options.history {
        screen.show_history()?;
    }
    let consent = &Consent { yes: true, dry_run: consent.dry_run };
    match screen.run()? {
        None => say("Nothing was changed.").map(|()| 0),
        Some(Decision { plan, is_review: true }) => apply(recorder, &review, plan, consent, false),
        Some(Decision { plan, .. }) => offer(plan, consent, false, &|plan| recorder.apply(plan)),
    }
}

fn apply(
    recorder: &Recorder,
    review: &Review,
    plan: Plan,
    consent: &Consent,
    wants_json: bool,
) -> Result<u8> {
    if plan.has_work() {
        return offer(plan, consent, wants_json, &|plan| recorder.apply_review(review, plan));
    }
    // Keeping writes no file, so it needs no consent.
    let answer = json!({"plan": &plan, "applied": !consent.dry_run, "step": null, "left": []});
    if !consent.dry_run {
        recorder.apply_review(review, plan)?;
    }
    let verb = if consent.dry_run { "Would keep" } else { "Kept" };
    match wants_json {
        true => json(&answer),
        false => say(format!("{verb} {}.", count(review.files.len(), "file"))),
    }
    .map(|()| 0)
}
