//! The hooks around a command that is not understood, and the first look at a project, without the watcher.

use std::time::Duration;

use serde_json::json;

use crate::peers::{Hooks, Kind};
use crate::project::{Project, disk_use, warm};
use crate::report::heading;
use crate::timing::{peak_memory, race, time};
use crate::{Bench, Result};

pub fn scans(bench: &Bench) -> Result {
    for (files, first_rounds, rounds) in [(10_000, 5, 41), (100_000, 1, 11)] {
        let project = bench.project(files)?;
        heading(&format!("Scans of {},000 files", files / 1000));
        let [ours, git] = first_scan(bench, &project, first_rounds)?;
        let call = |hooks: &Hooks, round| hooks.call("make", || project.edit(round));
        let times = race(rounds, &mut [&mut |it| call(&ours, it), &mut |it| call(&git, it)])?;
        bench.report.time("a call, against shadow git", times[0], times[1], 0.7);
        ours.check_recorded(rounds)?;
        if files == 10_000 {
            time(git.command("git").args(["repack", "-adq"]), "")?;
            println!("  git's space once it is repacked: {:.1} MiB", disk_use(git.store.path())?);
        } else {
            let fresh = Hooks::new(Kind::Scanning, &bench.programs, &project)?;
            for (what, hooks) in [("peak memory of the first", &fresh), ("of a later one", &ours)] {
                let mut hook = hooks.command(&bench.programs.takeback);
                let payload = hooks.payload("UserPromptSubmit", json!({"prompt": "go on"}));
                let peak = peak_memory(hook.args(["hook", "claude"]), &payload)?;
                bench.report.size(what, peak, 100.0, 1.0);
            }
        }
    }
    large_turn(bench)
}

/// Looking at one turn that removed a whole project.
fn large_turn(bench: &Bench) -> Result {
    heading("A turn of 100,000 files");
    let project = Project::at(&bench.scratch.join("home/removed"), 100_000, &bench.programs)?;
    let hooks = Hooks::new(Kind::Scanning, &bench.programs, &project)?;
    let takeback = |arguments: &[&str]| {
        let mut command = hooks.command(&bench.programs.takeback);
        command.args(arguments);
        command
    };

    let first_scan = hooks.start_turn()?;
    let remove = || time(hooks.command("sh").args(["-c", "rm -r src"]), "").map(drop);
    hooks.call("make", remove)?;
    hooks.send("Stop", json!({}))?;

    let (status, shown) = time(&mut takeback(&["status"]), "")?;
    if !shown.contains("100000 files changed") {
        return Err(format!("the turn was not recorded: {shown}").into());
    }
    bench.report.time("status, against the first scan", status, first_scan, 0.1);
    for arguments in [&["diff"][..], &["review", "--json"]] {
        let peak = peak_memory(&takeback(arguments), "")?;
        bench.report.size(&format!("peak memory of {}", arguments[0]), peak, 150.0, 1.0);
    }
    Ok(())
}

/// Gives takeback and shadow git, each with its snapshot.
fn first_scan<'h>(bench: &'h Bench, project: &'h Project, rounds: usize) -> Result<[Hooks<'h>; 2]> {
    let (mut ours, mut git) = (None, None);
    let first = |kind, kept: &mut Option<Hooks<'h>>| -> Result<Duration> {
        let hooks = kept.insert(Hooks::new(kind, &bench.programs, project)?);
        warm(&project.root)?;
        rustix::fs::sync();
        hooks.start_turn()
    };
    let times = race(
        rounds,
        &mut [&mut |_| first(Kind::Scanning, &mut ours), &mut |_| first(Kind::ShadowGit, &mut git)],
    )?;
    let (ours, git) = ours.zip(git).ok_or("no scan was made")?;
    rustix::fs::sync();
    bench.report.time("the first, against shadow git", times[0], times[1], 1.0 / 3.0);
    let sizes = [disk_use(ours.store.path())?, disk_use(git.store.path())?];
    bench.report.size("its disk space, against shadow git", sizes[0], sizes[1], 1.0);
    Ok([ours, git])
}
