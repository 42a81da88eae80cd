//! The static binary that the packages hold, beside the ordinary build.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use crate::calls::{READ, edit};
use crate::peers::{Hooks, Kind, Programs};
use crate::project::warm;
use crate::report::heading;
use crate::timing::race;
use crate::{Bench, Result};

const MOST_OF_ORDINARY: f64 = 1.2;

type Work = fn(&Hooks, usize) -> Result<Duration>;

pub fn static_binary(bench: &Bench) -> Result {
    heading("The static binary, against the ordinary build");
    let Some(takeback) = env::var_os("BENCH_STATIC").map(PathBuf::from) else {
        bench.report.unmeasured("all", "BENCH_STATIC does not name one");
        return Ok(());
    };
    let programs = [&bench.programs.with_takeback(takeback), &bench.programs];
    // Each would record the other's edits.
    let projects = [bench.project(10_001)?, bench.project(10_000)?];

    let read: Work = |hooks, _| hooks.call(READ, || Ok(()));
    let unread: Work = |hooks, round| hooks.call("make", || hooks.project.edit(round));
    for (what, kind, work, rounds, steps) in [
        ("a read-only call", Kind::Takeback, read, 300, 0),
        ("a one-file edit", Kind::Takeback, edit, 300, 300),
        ("a call that cannot be read", Kind::Takeback, unread, 100, 100),
        ("a call that scans 10,000 files", Kind::Scanning, unread, 41, 41),
    ] {
        let [ours, usual] = [0, 1].map(|at| Hooks::started(kind, programs[at], &projects[at]));
        let (ours, usual) = (ours?, usual?);
        rustix::fs::sync();
        let times = race(rounds, &mut [&mut |it| work(&ours, it), &mut |it| work(&usual, it)])?;
        bench.report.time(what, times[0], times[1], MOST_OF_ORDINARY);
        ours.check_recorded(steps)?;
    }

    let first = |programs: &Programs| {
        let hooks = Hooks::new(Kind::Scanning, programs, &projects[0])?;
        warm(&projects[0].root)?;
        rustix::fs::sync();
        hooks.start_turn()
    };
    let times = race(9, &mut [&mut |_| first(programs[0]), &mut |_| first(programs[1])])?;
    bench.report.time("the first scan", times[0], times[1], MOST_OF_ORDINARY);
    Ok(())
}
