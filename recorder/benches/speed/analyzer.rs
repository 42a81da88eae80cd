//! The `bashpaths` process.

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde_json::json;

use crate::report::heading;
use crate::timing::{peak_memory, race, time};
use crate::{Bench, Result, commands};

/// Sorting, and caches that overflow, may add a little to ten times the work.
pub const TENFOLD: f64 = 12.0;

pub fn process(bench: &Bench) -> Result {
    let (project, programs) = (bench.project(1000)?, &bench.programs);
    let sample = commands::sample(&bench.commands, 1000);
    let request = |round: usize| json!({"command": sample[round % sample.len()]}).to_string();
    let run = |program: &Path, round: usize| -> Result<Duration> {
        Ok(time(&mut programs.command(program, &project.root), &request(round))?.0)
    };
    let times = race(
        1000,
        &mut [&mut |round| run(&programs.bashpaths, round), &mut |round| {
            run(&programs.empty, round)
        }],
    )?;
    heading(&format!("The bashpaths process, over {} commands", sample.len()));
    bench.report.time("against an empty one", times[0], times[1], 1.3);
    let command = programs.command(&programs.bashpaths, &project.root);
    let mut peak: f64 = 0.0;
    for round in 0..sample.len() {
        peak = peak.max(peak_memory(&command, &request(round))?);
    }
    bench.report.size("the highest peak of memory", peak, 10.0, 1.0);
    Ok(())
}

pub fn growth(bench: &Bench) -> Result {
    heading("bashpaths with ten times the job");
    let lines = |count: usize| -> String {
        (0..count)
            .map(|it| format!("name=out{it}; echo \"$name\" | sort > \"$name.txt\"\n"))
            .collect()
    };
    let project = bench.project(1000)?;
    compare(bench, "5,000 lines against 500", [5000, 500].map(|it| (&*project.root, lines(it))))?;
    let projects = [bench.project(50_000)?, bench.project(5000)?];
    let glob = projects.each_ref().map(|it| (&*it.root, "rm src/*/*/*/*.rs".to_owned()));
    compare(bench, "a glob of 50,000 against 5,000", glob)
}

/// Each job is a directory and a command; the large one comes first.
fn compare(bench: &Bench, what: &str, jobs: [(&Path, String); 2]) -> Result {
    let run = |(directory, command): &(&Path, String)| -> Result<_> {
        // The request does not fit in a pipe.
        let request = bench.scratch.join("request.json");
        fs::write(&request, json!({"command": command}).to_string())?;
        let mut shell = bench.programs.command("sh", directory);
        shell.args(["-c", r#"exec "$0" < "$1""#]).arg(&bench.programs.bashpaths).arg(request);
        Ok(shell)
    };
    let timed = |job| match time(&mut run(job)?, "")? {
        (time, answer) if answer.contains(r#""complete":true"#) => Ok(time),
        _ => Err(format!("{what}: the answer is not complete").into()),
    };
    let times = race(7, &mut [&mut |_| timed(&jobs[0]), &mut |_| timed(&jobs[1])])?;
    bench.report.time(what, times[0], times[1], TENFOLD);
    let peaks = [peak_memory(&run(&jobs[0])?, "")?, peak_memory(&run(&jobs[1])?, "")?];
    bench.report.size(what, peaks[0], peaks[1], TENFOLD);
    Ok(())
}
