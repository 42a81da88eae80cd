//! `takeback doctor`.

use std::path::Path;

use serde_json::json;

use super::output::{json, say};
use crate::base::error::{At, Result};
use crate::base::places::{physical, project_of};
use crate::base::text::count;
use crate::setup::install::doctor::{Finding, Report, Status};

pub(super) fn run(directory: &Path, wants_json: bool) -> Result<u8> {
    directory.metadata().at(directory)?;
    let report = Report::of(&project_of(&physical(directory)))?;
    let problems = report.problems();
    if wants_json {
        json(&json!({"ok": problems == 0, "agents": report.agents, "findings": report.findings}))?;
        return Ok(u8::from(problems > 0));
    }
    let (present, absent): (Vec<_>, Vec<_>) = report.agents.iter().partition(|it| it.present);
    for agent in present {
        section(agent.title, &agent.findings)?;
    }
    section("takeback", &report.findings)?;
    if !absent.is_empty() {
        say(format!(
            "Not found: {}.",
            Vec::from_iter(absent.iter().map(|it| it.title)).join(", ")
        ))?;
    }
    match problems {
        0 => say("Nothing needs doing.")?,
        _ => say(format!("{} to fix.", count(problems, "thing")))?,
    }
    Ok(u8::from(problems > 0))
}

fn section(title: &str, findings: &[Finding]) -> Result {
    say(title)?;
    for Finding { status, text, next, .. } in findings {
        let label = match status {
            Status::Ok => "ok",
            Status::Note => "note",
            Status::Problem => "FIX",
        };
        say(format!("  {label:<5} {text}"))?;
        next.iter().try_for_each(|next| say(format!("        {next}")))?;
    }
    say("")
}
