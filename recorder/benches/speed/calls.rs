//! The hooks around everyday calls.

use std::time::Duration;

use serde_json::json;
use takeback::Recorder;

use crate::peers::{Hooks, Kind};
use crate::project::EDITED;
use crate::report::{fact, heading};
use crate::timing::{median, peak_memory, race, time};
use crate::{Bench, Result, commands};

const ROUNDS: usize = 300;
pub const READ: &str = "grep -rn parse src | head -20";
const EDIT: &str = "sed -i s/old/new/ notes.md";
/// How far two times may differ and count as the same.
const SAME: f64 = 1.15;
const CALLS_PER_TURN: usize = 20;

pub fn edit(hooks: &Hooks, round: usize) -> Result<Duration> {
    hooks.call(EDIT, || hooks.project.edit(round))
}

/// Each one's median for a call.
fn race_hooks(
    all: &[&Hooks],
    call: fn(&Hooks, usize) -> Result<Duration>,
) -> Result<Vec<Duration>> {
    let mut calls: Vec<_> = all.iter().map(|hooks| move |round| call(hooks, round)).collect();
    race(ROUNDS, &mut calls.iter_mut().map(|call| call as _).collect::<Vec<_>>())
}

pub fn small_calls(bench: &Bench) -> Result {
    let (programs, report) = (&bench.programs, &bench.report);
    // Peers edit a project of their own, which takeback would record as the user's edits.
    let projects = [10_000, 1000, 100_000, 10_001].map(|files| bench.project(files));
    let [usual, small, large, theirs] = projects;
    let (usual, small, large, theirs) = (usual?, small?, large?, theirs?);
    let ours = Hooks::started(Kind::Takeback, programs, &usual)?;
    let empty = Hooks::new(Kind::Empty, programs, &theirs)?;
    let doover = Hooks::new(Kind::Doover, programs, &theirs)?;
    let mut all = vec![&ours, &empty];
    all.extend(programs.doover.as_ref().map(|_| &doover));
    let compare = |times: &[Duration], of_empty: f64, of_doover: f64| {
        report.time("against two empty processes", times[0], times[1], of_empty);
        match times.get(2) {
            Some(&doover) => report.time("against doover", times[0], doover, of_doover),
            None => report.unmeasured("against doover", "it is not on the PATH"),
        }
    };
    heading("A read-only call");
    compare(&race_hooks(&all, |hooks, _| hooks.call(READ, || Ok(())))?, 2.0, 1.0 / 4.0);
    heading("A one-file edit, at 10,000 files");
    compare(&race_hooks(&all, edit)?, 3.3, 1.0 / 3.0);
    // Some edits also empty the journal's log, which a median hides.
    let total: Result<Duration> = (0..ROUNDS).map(|round| edit(&ours, round)).sum();
    fact("the mean", total? / u32::try_from(ROUNDS)?);
    ours.check_recorded(2 * ROUNDS)?;
    if let Some(program) = &programs.doover {
        edit(&doover, 0)?;
        if !time(doover.command(program).args(["undo", "--dry-run"]), "")?.1.contains(EDITED) {
            return Err("doover has not recorded the edit".into());
        }
    }

    let small = Hooks::started(Kind::Takeback, programs, &small)?;
    let large = Hooks::started(Kind::Takeback, programs, &large)?;
    rustix::fs::sync();
    let times = race_hooks(&[&large, &small], edit)?;
    report.time("at 100,000 files against 1,000", times[0], times[1], SAME);
    large.check_recorded(ROUNDS)
}

/// Records edits through the library, which is much quicker than a process for each hook.
fn record_history(hooks: &Hooks, steps: usize) -> Result {
    let (recorder, cwd) = (Recorder::open_at(hooks.store.path())?, &hooks.project.root);
    for step in 0..steps {
        let mut event = json!({"session": "earlier", "cwd": cwd, "call": "a", "paths": [EDITED]});
        if step % 500 == 0 {
            event["event"] = "turn_start".into();
            recorder.send(&event.to_string())?;
        }
        event["event"] = "before".into();
        recorder.send(&event.to_string())?;
        hooks.project.edit(step)?;
        event["event"] = "after".into();
        recorder.send(&event.to_string())?;
    }
    Ok(())
}

pub fn long_history(bench: &Bench) -> Result {
    let (programs, report) = (&bench.programs, &bench.report);
    let projects = [bench.project(1001)?, bench.project(1002)?, bench.project(1003)?];
    let mut all = Vec::new();
    for (project, steps) in projects.iter().zip([100_000, 10_000, 0]) {
        let hooks = Hooks::new(Kind::Takeback, programs, project)?;
        record_history(&hooks, steps)?;
        hooks.start_turn()?;
        all.push(hooks);
    }
    rustix::fs::sync();
    let (long, tenth, none) = (&all[0], &all[1], &all[2]);
    heading("takeback after 100,000 recorded steps");
    let times = race_hooks(&[long, none], edit)?;
    report.time("a one-file edit, against no history", times[0], times[1], SAME);
    long.check_recorded(100_000 + ROUNDS)?;
    for hooks in [long, tenth] {
        hooks.start_turn()?;
        edit(hooks, 0)?;
    }
    for arguments in ["status", "log --all", "undo --dry-run", "gc"] {
        let command = |hooks: &Hooks| {
            let mut command = hooks.command(&programs.takeback);
            command.args(arguments.split(' '));
            command
        };
        let run = |hooks| Ok(time(&mut command(hooks), "")?.0);
        let times = race(5, &mut [&mut |_| run(long), &mut |_| run(tenth)])?;
        let what = format!("`{arguments}`, against 10,000 steps");
        report.time(&what, times[0], times[1], crate::analyzer::TENFOLD);
        let peaks = [peak_memory(&command(long), "")?, peak_memory(&command(tenth), "")?];
        report.size(&what, peaks[0], peaks[1], crate::analyzer::TENFOLD);
    }
    Ok(())
}

/// The commands are not run, so nothing changes. The mean includes takeback's scans around each turn.
pub fn mix(bench: &Bench) -> Result {
    let (project, sample) = (bench.project(10_000)?, commands::sample(&bench.commands, 400));
    let ours = Hooks::started(Kind::Takeback, &bench.programs, &project)?;
    let git = Hooks::started(Kind::ShadowGit, &bench.programs, &project)?;
    rustix::fs::sync();
    let (mut means, mut medians, mut theirs) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..3 {
        let (mut times, mut between) = (Vec::new(), Duration::ZERO);
        for turn in sample.chunks(CALLS_PER_TURN) {
            between += ours.start_turn()?;
            for command in turn {
                times.push(ours.call(command, || Ok(()))?);
            }
            between += ours.send("Stop", json!({}))?;
            // Shadow git does the same for every command.
            theirs.push(git.call("", || Ok(()))?);
        }
        means.push((between + times.iter().sum()) / u32::try_from(times.len())?);
        medians.push(median(times));
    }
    edit(&ours, 0)?;
    ours.check_recorded(1)?;
    heading(&format!("A mix of {} commands, at 10,000 files", sample.len()));
    bench.report.time("the mean call, against shadow git", median(means), median(theirs), 0.1);
    fact("the median call", median(medians));
    Ok(())
}
