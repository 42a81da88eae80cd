//! Seeded random inputs, held against real bash. Each test starts bash once.

mod arithmetic;
mod braces;
mod edits;
mod fields;
mod glob;

use std::path::Path;
use std::process::Command;

use crate::value::{Hole, Text, Unit};

struct Dice(u64);

impl Dice {
    /// `EXPANSION_SEED=7 cargo test expansion` tries other inputs.
    fn new(stream: u64) -> Self {
        let seed: u64 = std::env::var("EXPANSION_SEED").map_or(0, |seed| seed.parse().unwrap());
        Self(seed << 8 | stream)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % bound
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Up to `most` of the pieces in a row.
    fn string(&mut self, pieces: &[&str], most: usize) -> String {
        (0..self.below(most + 1)).map(|_| self.pick(pieces)).collect()
    }
}

/// Runs `setup` and then each line, and gives what each passed to `show`.
fn bash(directory: &Path, setup: &str, lines: impl Iterator<Item = String>) -> Vec<Vec<String>> {
    let mut script = format!("show() {{ for _a; do printf '%s\\37' \"$_a\"; done; }}\n{setup}\n");
    let count = lines.map(|line| script += &format!("{line}\nprintf '\\36'\n")).count();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, script).unwrap();
    let mut bash = Command::new("bash");
    bash.env_clear().env("PATH", env!("PATH")).env("HOME", directory).current_dir(directory);
    let output = String::from_utf8(bash.arg(file.path()).output().unwrap().stdout).unwrap();
    let shown = |line: &str| line.split_terminator('\x1f').map(str::to_owned).collect();
    let results: Vec<_> = output.split_terminator('\x1e').map(shown).collect();
    assert_eq!(results.len(), count);
    results
}

fn bash_anywhere(setup: &str, lines: impl Iterator<Item = String>) -> Vec<Vec<String>> {
    bash(tempfile::tempdir().unwrap().path(), setup, lines)
}

/// Reads `<N>`, `<D>` and `<A>` as a name, digits and anything.
fn text(source: &str) -> Text {
    let hole = |mark: usize| {
        [("<N>", Hole::Name), ("<D>", Hole::Digits), ("<A>", Hole::Any)][mark].clone()
    };
    let first = (0..3).filter_map(|mark| Some((source.find(hole(mark).0)?, mark))).min();
    let Some((at, mark)) = first else { return source.into() };
    Text::from(&source[..at]).plus(hole(mark).1).plus(text(&source[at + 3..]))
}

/// Whether `real` is one of the strings that `text` stands for.
fn fits(text: &Text, real: &str) -> bool {
    fn rest_fits(units: &[Unit], real: &[u8]) -> bool {
        match units.split_first() {
            None => real.is_empty(),
            Some((Unit::Byte(byte), rest)) => {
                real.first() == Some(byte) && rest_fits(rest, &real[1..])
            }
            Some((Unit::Hole(hole), rest)) => (0..=real.len()).any(|len| {
                let inside = Text::from(&real[..len]);
                let holds = match hole {
                    Hole::Digits => inside.is_number(),
                    Hole::Name => len > 0 && !real[..len].iter().any(|it| b"/ ".contains(it)),
                    _ => true,
                };
                holds && rest_fits(rest, &real[len..])
            }),
        }
    }
    rest_fits(&text.units().collect::<Vec<_>>(), real.as_bytes())
}

/// Fails with the first of the cases that disagree, or if too few answers were exact.
#[track_caller]
fn conclude(wrong: &[String], exact: usize, least_exact: usize) {
    assert!(
        wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong[..wrong.len().min(25)].join("\n")
    );
    assert!(exact >= least_exact, "only {exact} exact answers");
}
