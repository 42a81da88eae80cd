//! Both programs as whole processes, beside their peers. `benches/run` starts it, and
//! docs/speed.md has the method. No command of the file is ever run.

mod analyzer;
mod builds;
mod calls;
mod commands;
mod data;
mod git;
mod past;
mod peers;
mod project;
mod report;
mod scans;
mod timing;
mod watcher;

use std::env;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use peers::Programs;
use project::Project;
use report::Report;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const PARTS: [&str; 11] = [
    "process", "calls", "scans", "watcher", "million", "mix", "growth", "data", "git", "past",
    "static",
];

/// What the parts share. A project is made when it is first needed.
struct Bench {
    scratch: PathBuf,
    programs: Programs,
    commands: Vec<String>,
    report: Report,
}

impl Bench {
    fn project(&self, files: usize) -> Result<Project> {
        Project::at(&self.scratch.join(format!("home/project-{files}")), files, &self.programs)
    }
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode> {
    let file = env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let parts = env::var("BENCH_PARTS").unwrap_or(PARTS.join(","));
    if let Some(part) = parts.split(',').find(|part| !PARTS.contains(part)) {
        return Err(format!("BENCH_PARTS has `{part}`; the parts are {}", PARTS.join(", ")).into());
    }
    let scratch = tempfile::Builder::new().prefix("takeback-bench-").tempdir()?;
    let root = scratch.path().canonicalize()?;
    let binaries = env::var_os("BENCH_BINARIES").map(PathBuf::from);
    let built = Path::new(env!("CARGO_BIN_EXE_takeback")).with_file_name("");
    let bench = Bench {
        programs: Programs::prepare(&binaries.unwrap_or(built), &root)?,
        commands: commands::load(file.as_deref())?,
        scratch: root,
        report: Report::default(),
    };
    for part in parts.split(',') {
        match part {
            "process" => analyzer::process(&bench)?,
            "calls" => calls::small_calls(&bench)?,
            "scans" => scans::scans(&bench)?,
            "watcher" => watcher::large_projects(&bench)?,
            "million" => watcher::a_million_files(&bench)?,
            "mix" => calls::mix(&bench)?,
            "data" => data::data(&bench)?,
            "past" => past::questions(&bench)?,
            "static" => builds::static_binary(&bench)?,
            "git" => git::commits(&bench)?,
            _ => analyzer::growth(&bench).and_then(|()| calls::long_history(&bench))?,
        }
    }
    Ok(bench.report.conclude())
}
