//! Time per command, beside a bare tree-sitter parse of the same text. No command is ever run.
//!
//! `cargo bench` takes the corpus's commands, and `cargo bench -- FILE` those of a file with one
//! `{"command": …}` a line. It exits 1 if a target is missed. With `TYPESCRIPT_RUNTIME`, it times
//! the TypeScript library beside the Rust one instead.

#[path = "../src/testing/case_file.rs"]
mod case_file;
#[path = "../src/testing/peer.rs"]
mod peer;
#[path = "../src/testing/sample_tree.rs"]
mod sample_tree;

use std::collections::BTreeMap;
use std::error::Error;
use std::hint::black_box;
use std::io::Write;
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs};

use bashpaths::{Context, analyze};
use peer::Peer;
use serde::Deserialize;
use serde_json::{Value, json};

/// A command's time is the median of this many runs, after one that is not timed. It is even, so
/// that each contestant goes first equally often.
const ROUNDS: usize = 6;

/// For real commands, the median may be this many times the bare parse's.
const MOST_OF_PARSE: f64 = 1.5;
/// The corpus's commands are chosen to be hard, and most of them read the disk.
const MOST_OF_PARSE_ON_CORPUS: f64 = 2.0;
/// For real commands, the 99th percentile may be this many times the median.
const MOST_OF_MEDIAN: f64 = 20.0;

/// The TypeScript library may take this many times as long as the binary, which also turns JSON into JSON.
const MOST_OF_NATIVE: f64 = 3.0;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Result<ExitCode> {
    let file = env::args().skip(1).find(|argument| !argument.starts_with("--"));
    let mut commands = match &file {
        Some(file) => commands_in(file).map_err(|error| format!("{file}: {error}"))?,
        None => corpus_commands()?,
    };
    let left_out = commands.extract_if(.., |command| may_crash_bare_parser(command)).count();
    if commands.is_empty() {
        return Err("no commands to time".into());
    }

    let root = tempfile::tempdir()?;
    let (home, project) = (root.path().join("home"), root.path().join("home/project"));
    sample_tree::write_sample_tree(&project)?;
    let env = BTreeMap::from([("HOME", home), ("PATH", "/usr/bin:/bin".into())]);
    let context = Context::new(&project).with_env(&env);
    if let Some(peer) = Peer::start() {
        let request = json!({"cwd": project, "env": env, "rounds": ROUNDS});
        return beside_typescript(peer, request, &commands, &context);
    }

    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into())?;
    let complete =
        commands.iter().filter(|command| analyze(command, &context).is_complete()).count();

    // The two alternate, so that a busy machine slows both alike.
    let mut samples = vec![(Vec::new(), Vec::new()); commands.len()];
    for round in 0..=ROUNDS {
        for (command, (analyses, parses)) in commands.iter().zip(&mut samples) {
            // Whichever goes second finds the grammar's tables in the cache, so they take turns.
            for analyzing in [round % 2 == 0, round % 2 != 0] {
                let (times, elapsed) = match analyzing {
                    true => (&mut *analyses, time(|| analyze(command, &context))),
                    false => (&mut *parses, time(|| parser.parse(command, None))),
                };
                times.extend((round > 0).then_some(elapsed));
            }
        }
    }
    let median = |times: &[Duration]| percentile(times, 50);
    let (analyses, parses): (Vec<_>, Vec<_>) =
        samples.iter().map(|(analyses, parses)| (median(analyses), median(parses))).unzip();

    let total = commands.len();
    println!("{total} commands, {complete} complete; {left_out} more may crash the bare parser\n");
    print_table(["analysis", "bare parse"], &analyses, &parses);
    println!();
    let (ours, tail) = (median(&analyses), percentile(&analyses, 99));
    let most = if file.is_some() { MOST_OF_PARSE } else { MOST_OF_PARSE_ON_CORPUS };
    let is_met = meets("the median, against the bare parse's", ours, median(&parses), most)
        & (file.is_none()
            || meets("the 99th percentile, against the median", tail, ours, MOST_OF_MEDIAN));
    Ok(ExitCode::from(u8::from(!is_met)))
}

fn beside_typescript(
    mut peer: Peer,
    mut request: Value,
    commands: &[String],
    context: &Context,
) -> Result<ExitCode> {
    let (mut theirs, mut ours, mut differing) = (Vec::new(), Vec::new(), 0);
    let mut requests = tempfile::NamedTempFile::new()?;
    // In this pass, the runtime also optimizes the module.
    for command in commands {
        request["command"] = json!(command);
        requests.write_all(format!("{request}\n").repeat(ROUNDS).as_bytes())?;
        let mut answer = json!(analyze(command, context));
        answer["version"] = json!(1);
        differing += usize::from(answer != peer.ask(&request)["answer"]);
    }
    for command in commands {
        request["command"] = json!(command);
        theirs.extend(peer.ask(&request)["seconds"].as_f64().map(Duration::from_secs_f64));
        ours.push(percentile(&[(); ROUNDS].map(|()| time(|| analyze(command, context))), 50));
    }
    println!("{} commands; the answers differ for {differing}\n", commands.len());
    print_table(["TypeScript", "Rust library"], &theirs, &ours);

    let mut binary = Command::new(env!("CARGO_BIN_EXE_bashpaths"));
    let start = Instant::now();
    if !binary.stdin(requests.reopen()?).stdout(Stdio::null()).status()?.success() {
        return Err("the binary has refused a request".into());
    }
    let count = u32::try_from(commands.len())?;
    let native = start.elapsed() / ROUNDS as u32 / count;
    let mean = theirs.iter().sum::<Duration>() / count;

    println!("\nthe mean is {mean:.1?}, and {native:.1?} for the binary, which is kept running");
    let is_met = meets("the mean, against the binary's", mean, native, MOST_OF_NATIVE);
    Ok(ExitCode::from(u8::from(!is_met || differing > 0)))
}

fn meets(what: &str, time: Duration, other: Duration, most: f64) -> bool {
    let ratio = time.div_duration_f64(other);
    println!("{what}: {ratio:.2}, at most {most:.2}{}", if ratio > most { "  MISSED" } else { "" });
    ratio <= most
}

fn print_table([ours, other]: [&str; 2], analyses: &[Duration], parses: &[Duration]) {
    println!("{:16}{ours:>14}{other:>14}{:>8}", "", "ratio");
    for (name, rank) in [("median", 50), ("99th percentile", 99), ("slowest", 100)] {
        let [analysis, parse] =
            [analyses, parses].map(|times| percentile(times, rank).as_secs_f64() * 1e6);
        println!("{name:16}{analysis:>11.1} µs{parse:>11.1} µs{:>8.2}", analysis / parse);
    }
}

/// Includes the time to drop the result.
fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let start = Instant::now();
    drop(black_box(work()));
    start.elapsed()
}

fn percentile(times: &[Duration], rank: usize) -> Duration {
    *times.to_vec().select_nth_unstable((times.len() * rank).div_ceil(100) - 1).1
}

/// In what may be a range like `{1..9}`, the grammar's scanner hands a code point to C's `isdigit`,
/// which indexes a table of 256 with it.
fn may_crash_bare_parser(command: &str) -> bool {
    command.split('{').skip(1).any(|rest| {
        rest.chars().find(|&c| !c.is_ascii_digit() && c != '.').is_some_and(|c| c > '\u{ff}')
    })
}

fn commands_in(file: &str) -> Result<Vec<String>> {
    #[derive(Deserialize)]
    struct Line {
        command: String,
    }
    let text = fs::read_to_string(file)?;
    let lines =
        serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}')).into_iter::<Line>();
    lines.map(|line| Ok(line?.command)).collect()
}

fn corpus_commands() -> Result<Vec<String>> {
    let mut commands = Vec::new();
    for file in case_file::corpus_files() {
        let entries = case_file::parse(&fs::read_to_string(&file)?)
            .map_err(|problem| format!("{}:{problem}", file.display()))?;
        commands.extend(entries.into_iter().map(|entry| entry.command));
    }
    Ok(commands)
}
