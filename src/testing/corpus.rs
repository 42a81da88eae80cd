//! Checks every case in `corpus/`.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{env, fs, panic, thread};

use super::case_file::{self, Entry};
use super::{Case, case};
use crate::{Shell, Userland};

#[test]
fn corpus() {
    let wanted = env::var("CORPUS").unwrap_or_default();
    let mut files = case_file::corpus_files();
    files.retain(|file| name(file).contains(&wanted));
    assert!(!files.is_empty() || wanted.is_empty(), "no file in corpus/ matches {wanted:?}");
    let fill = env::var_os("CORPUS_FILL").is_some_and(|value| value == "1");
    let failures: Vec<String> = files.iter().flat_map(|file| check_file(file, fill)).collect();
    assert!(failures.is_empty(), "\n{}\n\n{} failed", failures.join("\n\n"), failures.len());
}

fn name(file: &Path) -> String {
    file.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The failures, each starting with its file and line.
fn check_file(file: &Path, fill: bool) -> Vec<String> {
    let text = fs::read_to_string(file).expect("a readable case file");
    let entries = match case_file::parse(&text) {
        Ok(entries) => entries,
        Err(problem) => return vec![format!("corpus/{}:{problem}", name(file))],
    };
    let outcomes = on_several_threads(&entries, |entry| {
        panic::catch_unwind(|| check_entry(entry, fill)).unwrap_or_else(|_| Err("panicked".into()))
    });
    let mut failures = Vec::new();
    let mut new_answers = BTreeMap::new();
    for (entry, outcome) in entries.iter().zip(outcomes) {
        let Entry { line, command, .. } = entry;
        match outcome {
            Ok(None) => {}
            Ok(Some(answer)) => {
                drop(new_answers.insert(line + command.matches('\n').count(), answer))
            }
            Err(why) => failures.push(format!("corpus/{}:{line}\n$ {command}\n{why}", name(file))),
        }
    }
    if !new_answers.is_empty() {
        fs::write(file, with_answers(&text, &new_answers)).expect("a writable case file");
    }
    failures
}

/// Returns the answer to write in, if one is missing and may be filled.
fn check_entry(entry: &Entry, fill: bool) -> Result<Option<String>, String> {
    let case = entry.setup.iter().fold(case(&entry.command), |case, script| case.setup(script));
    let case = entry.options.iter().try_fold(case, |case, option| with_option(case, option))?;
    match &entry.expected {
        Some(expected) => case.verify(expected).map(|()| None),
        None if fill => Ok(Some(case.answer()?.to_string())),
        None => Err(format!("no `=` line; CORPUS_FILL=1 would write: = {}", case.answer()?)),
    }
}

fn with_option(case: Case, option: &str) -> Result<Case, String> {
    Ok(match option.trim() {
        "analysis-only" => case.analysis_only(),
        "process-env" => case.process_env(),
        "shell user" => case.shell(Shell::User),
        "shell zsh" => case.in_zsh(),
        "macos" => case.on_macos(),
        "userland bsd" => case.userland(Userland::Bsd),
        "userland any" => case.userland(Userland::Any),
        other => match other.strip_prefix("env ").and_then(|pair| pair.split_once('=')) {
            Some((name, value)) => case.env(name, value),
            None => return Err(format!("no such option: @ {other}")),
        },
    })
}

/// `answers` is keyed by the number of the line that each one follows.
fn with_answers(text: &str, answers: &BTreeMap<usize, String>) -> String {
    let mut filled = String::new();
    for (line, number) in text.lines().zip(1..) {
        filled.extend([line, "\n"]);
        if let Some(answer) = answers.get(&number) {
            filled.extend([format!("= {answer}").trim_end(), "\n"]);
        }
    }
    filled
}

fn on_several_threads<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let worker = || -> Vec<(usize, R)> {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claims.map_while(|index| Some((index, work(items.get(index)?)))).collect()
    };
    // A case spends much of its time waiting for bash.
    let threads = 2 * thread::available_parallelism().map_or(1, usize::from);
    let results: BTreeMap<usize, R> = thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|_| scope.spawn(worker)).collect();
        workers.into_iter().flat_map(|worker| worker.join().expect("a worker")).collect()
    });
    results.into_values().collect()
}

#[test]
fn reads_a_case_file() {
    let text = "## one\n% mkdir d\n@ shell user\n$ cat <<E\n## Title\n\nE\n=\n\n$ ls\n## two\n";
    let first = Entry {
        line: 4,
        setup: vec!["mkdir d".into()],
        options: vec!["shell user".into()],
        command: "cat <<E\n## Title\n\nE".into(),
        expected: Some(String::new()),
    };
    let second = Entry { line: 10, command: "ls".into(), ..Entry::default() };
    assert_eq!(case_file::parse(text).unwrap(), [first, second]);
    for stray in ["ls\n", "$ ls\n= a\n= b\n", "$ ls\n=\n% touch a\n"] {
        assert!(case_file::parse(stray).is_err(), "{stray}");
    }
}

#[test]
fn reports_each_failure_and_fills_only_what_is_missing() {
    let dir = tempfile::tempdir().unwrap();
    let file = dir.path().join("x.cases");
    fs::write(&file, "$ true\n= wrong\n\n$ unheard-of \\\n  x\n\n@ nonsense\n$ true\n=\n").unwrap();
    let places = |fill| -> Vec<String> {
        check_file(&file, fill).iter().flat_map(|why| why.lines().next()).map(From::from).collect()
    };
    assert_eq!(places(false), ["corpus/x.cases:1", "corpus/x.cases:4", "corpus/x.cases:8"]);
    assert_eq!(places(true), ["corpus/x.cases:1", "corpus/x.cases:8"]);
    assert!(
        fs::read_to_string(&file)
            .unwrap()
            .contains("= wrong\n\n$ unheard-of \\\n  x\n= ?program\n\n@")
    );
}
