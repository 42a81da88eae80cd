//! Time and memory of whole processes.

use std::io::{self, Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::Result;

pub type Contestant<'c> = &'c mut dyn FnMut(usize) -> Result<Duration>;

/// From start to exit, and what it printed. It must succeed. `input` must fit in a pipe.
pub fn time(command: &mut Command, input: &str) -> Result<(Duration, String)> {
    let (reader, mut writer) = io::pipe()?;
    writer.write_all(input.as_bytes())?;
    drop(writer);
    let mut output = String::new();
    let start = Instant::now();
    let mut child = command.stdin(reader).stdout(Stdio::piped()).spawn()?;
    child.stdout.take().ok_or("no output")?.read_to_string(&mut output)?;
    let status = child.wait()?;
    match status.success() {
        true => Ok((start.elapsed(), output)),
        false => Err(format!("{command:?} failed: {status}").into()),
    }
}

/// Each one's median. They take turns, in an order that rotates, so that a busy machine and a warm
/// cache favour none.
pub fn race(rounds: usize, contestants: &mut [Contestant]) -> Result<Vec<Duration>> {
    let mut times = vec![Vec::new(); contestants.len()];
    for round in 0..rounds {
        for place in 0..contestants.len() {
            let index = (place + round) % contestants.len();
            times[index].push(contestants[index](round)?);
        }
    }
    Ok(times.into_iter().map(median).collect())
}

pub fn median<T: Ord + Copy>(mut values: Vec<T>) -> T {
    let middle = values.len() / 2;
    *values.select_nth_unstable(middle).1
}

/// The peak of resident memory in MiB. A child of ours would inherit our own peak, so `time` starts it.
pub fn peak_memory(command: &Command, input: &str) -> Result<f64> {
    let report = tempfile::NamedTempFile::new()?;
    let (option, per_mib) =
        if cfg!(target_os = "macos") { ("-l", 1 << 20) } else { ("-v", 1 << 10) };
    let mut timed = Command::new("/usr/bin/time");
    timed.args([option, "-o"]).arg(report.path()).arg(command.get_program());
    timed.args(command.get_args()).env_clear();
    timed.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    timed.current_dir(command.get_current_dir().ok_or("no directory to run in")?);
    time(&mut timed, input).map_err(|error| format!("/usr/bin/time: {error}"))?;
    let report = std::fs::read_to_string(report.path())?;
    let line = report.lines().find(|line| line.contains("aximum resident set size"));
    let peak = line.and_then(|it| it.split_whitespace().find_map(|word| word.parse::<f64>().ok()));
    Ok(peak.ok_or("/usr/bin/time gave no peak")? / f64::from(per_mib))
}
