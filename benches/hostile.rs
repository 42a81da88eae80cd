//! CPU time and peak memory of the binary on hostile requests. It fails if one takes over 2 s or
//! 1 GiB, or gets a wrong answer. No command is ever run. The figures come from Linux's `/proc`.
//!
//! `cargo bench --bench hostile -- WORD` takes only the cases whose names hold that word.

#[path = "../tests/hostile/cases.rs"]
mod cases;
#[path = "../tests/hostile/costly_cases.rs"]
mod costly_cases;
#[path = "../tests/hostile/harness.rs"]
mod harness;

use std::{env, fs};

use harness::{Project, Result};

const MOST_SECONDS: f64 = 2.0;
const MOST_MEBIBYTES: u64 = 1024;

/// The unit of the times in `/proc`.
const TICKS_PER_SECOND: f64 = 100.0;

fn main() -> Result<()> {
    // Cargo passes `--bench`, and the other benchmark takes a file.
    let word = env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let project = Project::new()?;
    costly_cases::add_large_files(&project)?;
    let groups = [
        cases::long_and_deep_text,
        cases::growing_values,
        cases::endless_code,
        cases::endless_files,
        cases::endless_tasks,
        cases::endless_scripts,
        costly_cases::large_trees,
        costly_cases::long_loops,
        costly_cases::large_values,
        costly_cases::large_tasks,
    ];
    let mut failures = 0;
    for case in groups.iter().flat_map(|group| group()).filter(|case| case.name.contains(&word)) {
        match project.ask(&case, cost).flatten() {
            Ok((seconds, mebibytes)) => {
                let is_over = seconds > MOST_SECONDS || mebibytes > MOST_MEBIBYTES;
                let verdict = if is_over { "  OVER THE LIMIT" } else { "" };
                println!("{:<48}{seconds:>6.2} s{mebibytes:>6} MiB{verdict}", case.name);
                failures += usize::from(is_over);
            }
            Err(fault) => {
                println!("{:<48}FAILED: {fault}", case.name);
                failures += 1;
            }
        }
    }
    if failures == 0 { Ok(()) } else { Err(format!("{failures} cases failed").into()) }
}

/// The seconds of CPU that a process has used, and the most mebibytes that it has held.
fn cost(process: u32) -> Result<(f64, u64)> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let (_, after_name) = stat.rsplit_once(')').ok_or("/proc has no times")?;
    let user_and_system = after_name.split_whitespace().skip(11).take(2);
    let ticks = user_and_system.map(|it| Ok(it.parse::<f64>()?)).sum::<Result<f64>>()?;
    let status = fs::read_to_string(format!("/proc/{process}/status"))?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
    let kibibytes: u64 = peak.ok_or("/proc has no peak memory")?.trim().parse()?;
    Ok((ticks / TICKS_PER_SECOND, kibibytes >> 10))
}
