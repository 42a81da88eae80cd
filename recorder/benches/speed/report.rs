//! Prints each figure beside its target.

use std::cell::Cell;
use std::process::ExitCode;
use std::time::Duration;

#[derive(Default)]
pub struct Report {
    missed: Cell<usize>,
    unmeasured: Cell<usize>,
}

pub fn heading(title: &str) {
    println!("\n{title}");
}

/// A figure that has no target of its own.
pub fn fact(what: &str, time: Duration) {
    println!("  {what:<44}{:>12}", milliseconds(time));
}

fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

impl Report {
    /// `ours` may be at most `most` times `theirs`.
    pub fn time(&self, what: &str, ours: Duration, theirs: Duration, most: f64) {
        let pair = [ours, theirs].map(milliseconds);
        self.row(what, pair, ours.div_duration_f64(theirs), most);
    }

    /// The same for two sizes in MiB.
    pub fn size(&self, what: &str, ours: f64, theirs: f64, most: f64) {
        self.row(what, [ours, theirs].map(|it| format!("{it:.1} MiB")), ours / theirs, most);
    }

    pub fn unmeasured(&self, what: &str, why: &str) {
        self.unmeasured.update(|count| count + 1);
        println!("  {what:<44}not measured: {why}");
    }

    fn row(&self, what: &str, [ours, theirs]: [String; 2], ratio: f64, most: f64) {
        let is_met = ratio <= most;
        self.missed.update(|count| count + usize::from(!is_met));
        let verdict = if is_met { "" } else { "  MISSED" };
        println!("  {what:<44}{ours:>12} /{theirs:>12} ={ratio:>6.2}, at most {most:.2}{verdict}");
    }

    pub fn conclude(&self) -> ExitCode {
        println!(
            "\ntargets missed: {}; not measured: {}",
            self.missed.get(),
            self.unmeasured.get()
        );
        ExitCode::from(u8::from(self.missed.get() > 0))
    }
}
