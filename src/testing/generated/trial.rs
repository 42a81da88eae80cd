//! Analyzes one script, runs it, and compares.

use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::time::Duration;

use super::random::Random;
use super::tree::scratch_for;
use crate::testing::audit::{changes, outside};
use crate::testing::scratch::{Scratch, is_strict, macos_programs};
use crate::{Context, Shell, Userland, analyze};

/// A few scripts would use up the whole budget, and with it most of the time of the search.
const MAX_WORK: usize = crate::limits::MAX_WORK / 100;
const TIME_OUT: Duration = Duration::from_secs(3);

/// Bounds files and time. Jobs inherit the spare descriptor, so the pipe tells when all have ended.
const PROLOGUE: &str = "ulimit -f 400; ulimit -t 2; exec 2>&1 9>&1; ";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Runner {
    Bash,
    /// Bash with options that an rc file may set, against the answer for `shell: user`.
    UserBash,
    Zsh,
    /// `sh -c`, as make and npm run their commands.
    Sh,
    /// Bash 3.2 and BSD's utilities, against the answer for `userland: bsd`.
    Macos,
    /// The same with options, against the answer for `shell: user` and `userland: any`.
    UserMacos,
    /// `sh -c`, where that is bash 3.2.
    MacosSh,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    /// Not run, since the answer promises nothing.
    Incomplete,
    /// Not run, since it would leave the scratch root or its tree cannot be made.
    Unfit,
    TimedOut,
    Unchanged,
    Covered,
    Wrong(String),
}

impl Runner {
    pub fn named(name: &str) -> Self {
        match name {
            "bash" => Self::Bash,
            "user-bash" => Self::UserBash,
            "zsh" => Self::Zsh,
            "sh" => Self::Sh,
            "macos" => Self::Macos,
            "user-macos" => Self::UserMacos,
            "macos-sh" => Self::MacosSh,
            _ => panic!("{name:?} is not a shell in docs/testing.md"),
        }
    }

    fn is_macos(self) -> bool {
        matches!(self, Self::Macos | Self::UserMacos | Self::MacosSh)
    }

    pub fn is_installed(self) -> bool {
        if self.is_macos() {
            return macos_programs().is_some();
        }

        let is_there = self != Self::Zsh || Scratch::new().prepare("zsh --version").is_ok();
        assert!(is_there || !is_strict(), "zsh is not installed");
        is_there
    }

    /// The program and its options.
    pub fn command_line(self, random: &mut Random) -> String {
        let (program, usual, rare): (_, &[_], &[_]) = match self {
            Self::Bash | Self::Sh | Self::Macos | Self::MacosSh => ("bash", &[], &[]),
            Self::UserMacos => (
                "bash",
                &["-O dotglob"],
                &["-O extglob", "-O nullglob", "-O nocaseglob", "-O nocasematch"],
            ),
            Self::UserBash => (
                "bash",
                &["-O dotglob", "-O globstar"],
                &["-O extglob", "-O nullglob", "-O nocaseglob", "-O nocasematch", "-O lastpipe"],
            ),
            Self::Zsh => ("zsh -f", &[], &["-o globdots", "-o nullglob", "-o nonomatch"]),
        };
        let mut words = vec![program];
        words.extend(usual.iter().filter(|_| random.below(4) > 0));
        words.extend(rare.iter().filter(|_| random.below(4) == 0));
        words.join(" ")
    }

    pub fn try_script(self, command_line: &str, script: &str) -> Verdict {
        let Ok(mut scratch) = scratch_for(script) else { return Verdict::Unfit };
        let mut programs = PathBuf::from("/bin");
        if self.is_macos() {
            programs = macos_programs().expect("MACOS_BIN names the stand-ins");
            scratch.prefer(&programs);
        }

        let in_sh = format!("sh -c '{}'", script.replace('\'', r"'\''"));
        let script = if matches!(self, Self::Sh | Self::MacosSh) { &in_sh } else { script };
        let (shell, userland) = match self {
            Self::Bash | Self::Sh => (Shell::Bash, Userland::Gnu),
            Self::UserBash | Self::Zsh => (Shell::User, Userland::Gnu),
            Self::Macos | Self::MacosSh => (Shell::Bash, Userland::Bsd),
            Self::UserMacos => (Shell::User, Userland::Any),
        };
        let context = Context::new(&scratch.cwd).with_shell(shell).with_userland(userland);
        let mut context = context.with_env(&scratch.env).with_rules(crate::Rules::default());
        context.max_work = MAX_WORK;
        let Ok(analysis) = panic::catch_unwind(AssertUnwindSafe(|| analyze(script, &context)))
        else {
            return Verdict::Wrong("the analysis panicked".into());
        };
        if !analysis.is_complete() {
            return Verdict::Incomplete;
        }
        if outside(&analysis, &scratch).is_some() {
            return Verdict::Unfit;
        }
        let (program, options) = command_line.split_once(' ').unwrap_or((command_line, ""));
        // With a whole path the process starts without a fork, which is much quicker.
        let mut command = scratch.command(&programs.join(program).to_string_lossy());
        command.args(options.split_whitespace()).args([
            "-c",
            &format!("{PROLOGUE}{script}"),
            program,
        ]);
        match changes(script, &analysis, &scratch, || Scratch::finish(command, TIME_OUT)) {
            Err(_) => Verdict::TimedOut,
            Ok(found) if !found.missed.is_empty() => {
                Verdict::Wrong(format!("also changed {:?}\n{}", found.missed, found.output))
            }
            Ok(found) if found.count == 0 => Verdict::Unchanged,
            Ok(_) => Verdict::Covered,
        }
    }
}
