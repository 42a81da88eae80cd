//! Tries many scripts, prints each fault once it is shrunk, and counts.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use super::derivation::Derivation;
use super::grammar::Grammar;
use super::random::Random;
use super::shrink::shrink;
use super::trial::{Runner, Verdict};

const SLOW: Duration = Duration::from_secs(2);
const PROGRESS_EVERY: u64 = 10_000;

pub(super) struct Search {
    pub seed: u64,
    pub count: u64,
    /// They take turns.
    pub runners: Vec<Runner>,
    /// The rule that makes a script.
    pub start: String,
    /// The search ends once it has found so many.
    pub faults: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    pub generated: u64,
    complete: u64,
    run: u64,
    timed_out: u64,
    pub changed: u64,
    pub wrong: u64,
}

impl Search {
    pub fn run(&self) -> Tally {
        let grammar = Grammar::load();
        let (mut total, mut by_runner) = (Tally::default(), BTreeMap::<Runner, Tally>::new());
        for (number, &runner) in (0..self.count).zip(self.runners.iter().cycle()) {
            let verdict = self.try_one(&grammar, number, runner);
            total.add(&verdict);
            by_runner.entry(runner).or_default().add(&verdict);
            let is_over = total.wrong >= self.faults || total.generated == self.count;
            if is_over || total.generated % PROGRESS_EVERY == 0 {
                for (runner, tally) in &by_runner {
                    println!("seed {}, {runner:?}: {tally}", self.seed);
                }
            }
            if is_over {
                break;
            }
        }
        total
    }

    fn try_one(&self, grammar: &Grammar, number: u64, runner: Runner) -> Verdict {
        let mut random = Random::new(self.seed, number);
        let command_line = runner.command_line(&mut random);
        let derivation = Derivation::random(grammar, &self.start, &mut random);
        let (script, start) = (derivation.text(grammar), Instant::now());
        let verdict = runner.try_script(&command_line, &script);
        if start.elapsed() > SLOW {
            println!("SLOW: script {number}, {command_line}, {verdict:?}\n$ {script}\n");
        }
        if let Verdict::Wrong(problem) = &verdict {
            let mut problem = problem.clone();
            let script = shrink(grammar, derivation, |script| {
                let Verdict::Wrong(new) = runner.try_script(&command_line, script) else {
                    return false;
                };
                problem = new;
                true
            });
            let problem: Vec<_> = problem.lines().take(4).map(|it| format!("{it:.200}")).collect();
            let (seed, problem) = (self.seed, problem.join("\n  "));
            println!(
                "WRONG: seed {seed}, script {number}, {command_line}\n$ {script}\n  {problem}\n"
            );
        }
        verdict
    }
}

impl Tally {
    fn add(&mut self, verdict: &Verdict) {
        let is_wrong = matches!(verdict, Verdict::Wrong(_));
        self.generated += 1;
        self.complete += u64::from(*verdict != Verdict::Incomplete);
        self.run += u64::from(!matches!(verdict, Verdict::Incomplete | Verdict::Unfit));
        self.timed_out += u64::from(*verdict == Verdict::TimedOut);
        self.changed += u64::from(is_wrong || *verdict == Verdict::Covered);
        self.wrong += u64::from(is_wrong);
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { generated, complete, run, timed_out, changed, wrong } = self;
        write!(f, "{generated} generated, {complete} complete, {run} run, ")?;
        write!(f, "{timed_out} timed out, {changed} changed files, {wrong} wrong")
    }
}
