//! `takeback undo`, `redo` and `rewind`: show the plan, ask, apply.

use std::io::{IsTerminal, stdin};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::PARTLY;
use super::arguments::{Consent, Restoring};
use super::offer::{HINT, Offer};
use super::output::{complain, json, pass_on_notices, say};
use crate::base::error::{ErrorKind, Result};
use crate::base::text::show_path;
use crate::{Id, Outcome, Plan, Recorder, Request};

#[derive(Serialize)]
struct Answer {
    plan: Box<RawValue>,
    applied: bool,
    step: Option<Id>,
    /// Paths that were not taken back, with the reasons.
    left: Vec<serde_json::Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    kind: Option<ErrorKind>,
}

pub(super) fn run(
    recorder: &Recorder,
    directory: &Path,
    request: Request,
    options: &Restoring,
    waiting: &Offer,
    wants_json: bool,
) -> Result<u8> {
    let plan = recorder.plan(directory, &options.refine(request))?;
    pass_on_notices(recorder);

    let Consent { yes, dry_run } = options.consent;
    let cannot_ask = !yes && !dry_run && !wants_json && !stdin().is_terminal();
    if !cannot_ask || !plan.has_work() || plan.has_conflicts() {
        return offer(plan, &options.consent, wants_json, &|plan| recorder.apply(plan));
    }

    say(plan.to_string().trim_end())?;
    waiting.make(directory, plan.id())?;
    if plan.is_empty() {
        complain(HINT);
        return Ok(if plan.is_exact() { 0 } else { PARTLY });
    }
    Err(ErrorKind::Refused.error(format!(
        "there is no terminal to ask on, so nothing was done; {HINT}, and so does --yes"
    )))
}

type Apply<'a> = &'a dyn Fn(Plan) -> Result<Outcome>;

/// Shows a plan, asks, applies it, and gives the exit status.
pub(super) fn offer(plan: Plan, consent: &Consent, wants_json: bool, apply: Apply) -> Result<u8> {
    if wants_json {
        answer_in_json(apply, plan, consent)
    } else {
        answer_in_text(apply, plan, consent)
    }
}

/// `None` if it stops at the plan.
fn carry_out(apply: Apply, plan: Plan, consent: &Consent) -> Result<Option<Outcome>> {
    // Even a plan that writes nothing has the next undo go on to an earlier turn.
    let is_only_shown =
        consent.dry_run || plan.is_empty() && !consent.yes && !stdin().is_terminal();
    // Applying a plan with conflicts only gives the error.
    let goes_ahead =
        plan.has_conflicts() || plan.has_work() && !is_only_shown && consent.is_given()?;
    goes_ahead.then(|| apply(plan)).transpose()
}

fn answer_in_text(apply: Apply, plan: Plan, consent: &Consent) -> Result<u8> {
    let text = if consent.dry_run { format!("{plan:#}") } else { plan.to_string() };
    if let Err(error) = say(text.trim_end())
        && !(consent.dry_run && error.is_broken_pipe())
    {
        return Err(
            ErrorKind::System.error(format!("cannot show the plan, so nothing was done: {error}"))
        );
    }
    let (extent, half_done, is_partial) = (plan.extent(), plan.half_done(), !plan.is_exact());
    let Some(outcome) = carry_out(apply, plan, consent)? else {
        return Ok(if is_partial { PARTLY } else { 0 });
    };
    for (path, why) in &outcome.left {
        let not = if half_done.contains(path) { "not all" } else { "not" };
        complain(format!("{} was {not} taken back: {why}", show_path(path)));
    }
    match outcome.step {
        Some(step) if outcome.is_exact() => {
            say(format!("Done: {extent} went back. `takeback undo {step}` reverses this."))
        }
        Some(step) => say(format!("Partly done. `takeback undo {step}` reverses this.")),
        None => say("Nothing was written."),
    }
    .ok();
    Ok(if outcome.is_exact() { 0 } else { PARTLY })
}

fn answer_in_json(apply: Apply, plan: Plan, consent: &Consent) -> Result<u8> {
    let shown = serde_json::value::to_raw_value(&plan)?;
    let mut status = if plan.is_exact() { 0 } else { PARTLY };
    let mut answer = Answer {
        plan: shown,
        applied: false,
        step: None,
        left: Vec::new(),
        error: None,
        kind: None,
    };
    if !consent.yes && !consent.dry_run {
        complain(plan.to_string().trim_end());
    }
    match carry_out(apply, plan, consent) {
        Ok(None) => {}
        Ok(Some(outcome)) => {
            let entry =
                |(path, why): (&PathBuf, _)| json!({"path": path.to_string_lossy(), "reason": why});
            (answer.applied, answer.step, answer.left) =
                (true, outcome.step, outcome.left.iter().map(entry).collect());
            status = if outcome.is_exact() { 0 } else { PARTLY };
        }
        Err(error) => {
            complain(&error);
            (answer.error, answer.kind, status) = (Some(error.to_string()), Some(error.kind()), 1);
        }
    }
    // The status says what became of the files, whether or not anyone reads the answer.
    if let Err(error) = json(&answer)
        && !error.is_broken_pipe()
    {
        complain(format!("cannot write the answer: {error}"));
        status = if answer.applied { status } else { 1 };
    }
    Ok(status)
}
