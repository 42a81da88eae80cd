//! How long a large turn takes to open: whole processes, with their output read from a pipe.
//! In an optimised build it fails if one takes a second.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use takeback::Recorder;

const FILES: usize = 5000;
const LINES: usize = 100_000;
/// A command's time is the median of this many runs.
const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 5 };
const LIMIT: Duration = Duration::from_secs(1);
const COMMANDS: [&str; 4] =
    ["diff", "diff --stat", "diff --html ../page.html", "review --json --stat"];

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Every tenth line differs between versions.
fn write_project(project: &Path, files: usize, lines: usize, version: usize) -> Result {
    for file in 0..files {
        let line = |line| {
            let argument = if line % 10 == 5 { version } else { 0 };
            format!("    let value_{line} = compute({file}, {argument});\n")
        };
        let directory = project.join(format!("part{}", file / 100));
        fs::create_dir_all(&directory)?;
        fs::write(directory.join(format!("{file}.rs")), (0..lines).map(line).collect::<String>())?;
    }
    Ok(())
}

/// The slowest command's time.
fn measure(files: usize, lines: usize) -> Result<Duration> {
    let home = tempfile::tempdir()?;
    let (project, store) = (home.path().join("project"), home.path().join("store"));
    let recorder = Recorder::open_at(&store)?;
    for (version, event) in [(1, "before"), (22, "after")] {
        write_project(&project, files, lines, version)?;
        let event = json!({"event": event, "session": "1", "call": "a", "cwd": project, "paths": [project]});
        recorder.send(&event.to_string())?;
    }
    drop(recorder);
    let run = |arguments: &str| -> Result<(Duration, Vec<u8>)> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_takeback"));
        command.args(arguments.split(' ')).current_dir(&project).env_clear();
        let start = Instant::now();
        let output = command.env("HOME", home.path()).env("TAKEBACK_HOME", &store).output()?;
        match output.status.success() {
            true => Ok((start.elapsed(), output.stdout)),
            false => Err(String::from_utf8_lossy(&output.stderr).into()),
        }
    };
    let answer: Value = serde_json::from_slice(&run("diff --stat --json")?.1)?;
    let changed = files * lines / 10;
    if answer["total"] != json!({"files": files, "added": changed, "removed": changed}) {
        return Err(format!("the turn was not recorded in full: {}", answer["total"]).into());
    }
    println!("{files} × {lines} lines, {changed} of them changed");
    let mut slowest = Duration::ZERO;
    for arguments in COMMANDS {
        let mut times = (0..ROUNDS).map(|_| Ok(run(arguments)?.0)).collect::<Result<Vec<_>>>()?;
        times.sort();
        println!("  {arguments:<26}{:>6} ms", times[ROUNDS / 2].as_millis());
        slowest = slowest.max(times[ROUNDS / 2]);
    }
    Ok(slowest)
}

fn main() -> Result<ExitCode> {
    let slowest = measure(FILES, 50)?.max(measure(1, LINES)?);
    if slowest >= LIMIT && !cfg!(debug_assertions) {
        eprintln!("too slow: the limit is {LIMIT:?}");
        return Ok(ExitCode::FAILURE);
    }
    Ok(ExitCode::SUCCESS)
}
