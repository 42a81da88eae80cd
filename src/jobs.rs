//! Work that runs beside its shell: what it changes, and whether it may outlive the command.

use std::collections::BTreeMap;
use std::ops::BitOrAssign;
use std::path::{Path, PathBuf};

use crate::analysis::{Effect, Scope};
use crate::syntax::Span;

/// Jobs, with one bit for each `&` in the code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct JobSet(u64);

/// Further places share one bit, which can only make more of them late.
const DISTINCT_PLACES: usize = 62;

impl JobSet {
    pub const NONE: Self = Self(0);
    /// All that `wait` does not reach, such as a daemon.
    pub const DETACHED: Self = Self(1 << 63);

    fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOrAssign for JobSet {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

#[derive(Default)]
pub(crate) struct Jobs {
    /// Those that the current command is a part of.
    pub enclosing: JobSet,
    /// Those that nothing may wait for.
    abandoned: JobSet,
    /// Where each bit's job is written: the part of the command that runs its code, and the job.
    places: Vec<(Option<Span>, Span)>,
    changers: BTreeMap<(PathBuf, Scope), JobSet>,
}

impl Jobs {
    /// The same in each round of a loop, so that the shell's states settle.
    pub fn written_at(&mut self, outer_span: Option<Span>, span: Span) -> JobSet {
        let known = self.places.iter().position(|place| *place == (outer_span, span));
        let bit = known.unwrap_or(self.places.len());
        if known.is_none() && bit < DISTINCT_PLACES {
            self.places.push((outer_span, span));
        }
        JobSet(1 << bit)
    }

    pub fn abandon(&mut self, jobs: JobSet) {
        self.abandoned |= jobs;
    }

    /// For an analysis that has lost track of some of the shell's states.
    pub fn abandon_all(&mut self) {
        if !self.places.is_empty() {
            self.abandon(JobSet(u64::MAX));
        }
    }

    pub fn any_abandoned(&self) -> bool {
        self.abandoned != JobSet::NONE
    }

    /// Puts a change down to the enclosing jobs.
    pub fn note_change(&mut self, path: &Path, scope: &Scope) {
        if self.enclosing != JobSet::NONE {
            *self.changers.entry((path.to_owned(), scope.clone())).or_default() |= self.enclosing;
        }
    }

    /// The positions of the effects whose paths an abandoned job may change.
    pub fn late_among(&self, effects: &[Effect]) -> Vec<usize> {
        if !self.any_abandoned() {
            return Vec::new();
        }

        let is_late = |effect: &Effect| {
            let changers = self.changers.get(&(effect.path.clone(), effect.scope.clone()));
            changers.is_some_and(|jobs| jobs.meets(self.abandoned))
        };
        (0..effects.len()).filter(|&position| is_late(&effects[position])).collect()
    }
}

/// Whether there is an `&` that is no part of another operator. This is a guess, for code that
/// cannot be followed.
pub(crate) fn seems_to_hold_job(code: &[u8]) -> bool {
    memchr::memchr_iter(b'&', code).any(|at| {
        code[..at].last().is_some_and(|before| !b"&<>|;\\".contains(before))
            && code.get(at + 1).is_none_or(|after| !b"&>".contains(after))
    })
}
