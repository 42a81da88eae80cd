//! The hooks that scan, with the watcher.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use crate::peers::{Hooks, Kind};
use crate::project::warm;
use crate::report::{fact, heading};
use crate::timing::{race, time};
use crate::{Bench, Result};

/// From a conversation's start to its first prompt.
const TYPING: Duration = Duration::from_secs(10);

type Work = fn(&Hooks, usize) -> Result<Duration>;
const WORKS: [(&str, Work); 2] = [("a call", call), ("a turn's ends", turn)];

fn call(hooks: &Hooks, round: usize) -> Result<Duration> {
    hooks.call("make", || hooks.project.edit(round))
}

fn turn(hooks: &Hooks, round: usize) -> Result<Duration> {
    hooks.project.edit(round)?;
    Ok(hooks.start_turn()? + hooks.send("Stop", json!({}))?)
}

pub fn large_projects(bench: &Bench) -> Result {
    let (programs, report) = (&bench.programs, &bench.report);
    for (files, rounds, most) in [(10_000, 41, 0.25), (100_000, 11, 0.05)] {
        let project = bench.project(files)?;
        warm(&project.root)?;
        heading(&format!("With the watcher, at {},000 files", files / 1000));

        let git = Hooks::new(Kind::ShadowGit, programs, &project)?;
        let gits_first = git.start_turn()?;
        let caching = Hooks::started(Kind::CachingGit, programs, &project)?;
        rustix::fs::sync();

        let ours = Hooks::new(Kind::Takeback, programs, &project)?;
        ours.send("SessionStart", json!({}))?;
        thread::sleep(TYPING);
        report.time("the first prompt, against shadow git", ours.start_turn()?, gits_first, 0.02);
        rustix::fs::sync();

        for (what, work) in WORKS {
            let mut all = [&ours, &git, &caching].map(|hooks| move |round| work(hooks, round));
            let times = race(rounds, &mut all.each_mut().map(|contestant| contestant as _))?;
            report.time(&format!("{what}, against shadow git"), times[0], times[1], most);
            fact("shadow git with its untracked cache", times[2]);
        }
        ours.check_recorded(rounds)?;
        idle(bench, &ours)?;

        if programs.doover.is_some() {
            let doover = Hooks::new(Kind::Doover, programs, &project)?;
            fact("doover's call", race(3, &mut [&mut |round| call(&doover, round)])?[0]);
        }
    }
    Ok(())
}

fn idle(bench: &Bench, hooks: &Hooks) -> Result {
    let doctor = hooks.command(&bench.programs.takeback).arg("doctor").output()?.stdout;
    let doctor = String::from_utf8(doctor)?;
    let process = doctor.split("the watcher, process ").nth(1).and_then(|it| it.split(',').next());
    let process = process.ok_or("no watcher is running")?;

    let processor_time = || -> Result<Duration> {
        let mut total = Duration::ZERO;
        for thread in fs::read_dir(format!("/proc/{process}/task"))? {
            let times = fs::read_to_string(thread?.path().join("schedstat"))?;
            total += Duration::from_nanos(times.split(' ').next().unwrap_or_default().parse()?);
        }
        Ok(total)
    };
    thread::sleep(Duration::from_secs(2));
    let before = processor_time()?;
    thread::sleep(TYPING);
    bench.report.time(
        "idle processor time, of 10 seconds",
        processor_time()? - before,
        TYPING,
        0.001,
    );

    let mut ps = hooks.command("ps");
    let memory: f64 = time(ps.args(["-o", "rss=", "-p", process]), "")?.1.trim().parse()?;
    bench.report.size("idle memory", memory / 1024.0, 100.0, 1.0);
    Ok(())
}

pub fn a_million_files(bench: &Bench) -> Result {
    let projects = [bench.project(1_000_000)?, bench.project(10_000)?];
    // It has 111,000 folders, which is more than the watcher takes unasked on most machines.
    let config = bench.scratch.join("home/.config/takeback");
    fs::create_dir_all(&config)?;
    fs::write(config.join("config.toml"), "max-watches = 120000")?;

    let mut all = Vec::new();
    for project in &projects {
        let hooks = Hooks::new(Kind::Takeback, &bench.programs, project)?;
        hooks.send("SessionStart", json!({}))?;
        // Each of these waits for the first copies, and says so if it has to give up.
        for _ in 0..20 {
            hooks.start_turn()?;
        }
        fs::remove_file(hooks.store.path().join("errors.log")).ok();
        all.push(hooks);
    }
    rustix::fs::sync();

    heading("With the watcher, at 1,000,000 files");
    for (what, work) in WORKS {
        let times = race(41, &mut [&mut |it| work(&all[0], it), &mut |it| work(&all[1], it)])?;
        bench.report.time(&format!("{what}, against 10,000 files"), times[0], times[1], 2.0);
    }
    all[0].check_recorded(41)?;
    Ok(fs::remove_dir_all(config)?)
}
