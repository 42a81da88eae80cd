//! Which shells may be reading the code, and where they part from a current bash.
//!
//! Every such place has a name in [`differences`]. Those that show in the text are found by one
//! [`survey`] of the tree. For the others the interpreter asks by name: [`Shell::may`] if one
//! answer can cover both readings, and [`Shell::takes`] if each needs a run of its own.

mod differences;
mod old_substitution;
mod survey;

pub(super) use differences::Difference;

use super::Shell;
use super::state::{Opt, State};
use crate::analysis::Reason;
use crate::context::Userland;
use crate::syntax::{Script, Spelling};

const BASH: u8 = 1;
const POSIX_BASH: u8 = 1 << 1;
/// Bash 3.2, which macOS has.
const OLD_BASH: u8 = 1 << 2;
/// `/bin/sh` on macOS.
const OLD_POSIX_BASH: u8 = 1 << 3;
const DASH: u8 = 1 << 4;
const ZSH: u8 = 1 << 5;
/// Any shell after the user's rc files, and after earlier commands.
const USERS: u8 = 1 << 6;

const OLD: u8 = OLD_BASH | OLD_POSIX_BASH;
const SH: u8 = POSIX_BASH | OLD_POSIX_BASH | DASH;

/// A set of shells.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Dialect(u8);

impl Dialect {
    pub fn bash(userland: Userland) -> Self {
        Self::on(userland, BASH | OLD_BASH)
    }

    /// Plain bash is among them, since it runs a script that has no `#!` line itself.
    pub fn sh(userland: Userland) -> Self {
        Self::on(userland, BASH | OLD_BASH | SH)
    }

    pub fn user(userland: Userland) -> Self {
        Self::on(userland, BASH | OLD_BASH | ZSH | USERS)
    }

    pub fn zsh() -> Self {
        Self(BASH | ZSH | USERS)
    }

    fn on(userland: Userland, shells: u8) -> Self {
        Self(if userland == Userland::Gnu { shells & !OLD } else { shells })
    }

    pub fn has(self, difference: Difference) -> bool {
        self.0 & difference.shells() != 0
    }

    /// Its shells that have the difference, and the others.
    fn split(self, difference: Difference) -> (Self, Self) {
        (Self(self.0 & difference.shells()), Self(self.0 & !difference.shells()))
    }
}

/// What the texts so far hold that bash parses by whether `extglob` is on.
#[derive(Clone, Copy, Default)]
pub(super) struct Groups {
    /// `!(…)`, which the parser took for a negation.
    has_negation: bool,
    /// One in a substitution, which may be parsed late and fail alone.
    pub has_inner: bool,
}

impl Shell<'_, '_> {
    /// Whether any shell that may be running has the difference.
    #[inline]
    pub(super) fn may(&self, difference: Difference) -> bool {
        self.nesting.dialect.has(difference)
    }

    /// Whether this run of the command is in a shell that has the difference. Ask only where it
    /// shows, since the other shells then get a run too.
    #[track_caller]
    pub(super) fn takes(&mut self, difference: Difference) -> bool {
        let (with, without) = self.tape.dialect.unwrap_or(self.nesting.dialect).split(difference);
        if with.0 == 0 || without.0 == 0 {
            return with.0 != 0;
        }

        let is_taken = self.choose(2) == 1;
        self.tape.dialect = Some(if is_taken { with } else { without });
        is_taken
    }

    /// Makes the answer incomplete if any shell that may be running has the difference.
    pub(super) fn give_up_on(&mut self, difference: Difference, reason: Reason) {
        if self.may(difference) {
            self.unknown(reason, difference.message());
        }
    }

    /// Reports what a shell reads otherwise in the script, and says whether one may find a syntax
    /// error in it.
    pub(super) fn survey(&mut self, source: &[u8], script: &Script, states: &[State]) -> bool {
        let survey = survey::of(script, source, self.nesting.dialect);
        for state in states.iter().filter(|state| state.is_running()) {
            for (difference, span) in &survey.misread {
                let message = difference.message().to_owned();
                self.world.unknown(Reason::Syntax, message, *span, &state.directory.physical);
            }
        }

        let mut has_group = false;
        for note in &script.notes {
            has_group |= note.spelling == Spelling::GlobGroup;
            self.groups.has_inner |= note.spelling == Spelling::GlobGroup && note.is_inner;
            self.groups.has_negation |= note.spelling == Spelling::NegatedGroup;
        }
        if states.iter().any(|state| state.options.get(Opt::ExtGlob).is_possible()) {
            self.expect_glob_groups();
        }
        survey.may_be_refused || has_group
    }

    /// For when `extglob` may be on.
    pub(super) fn expect_glob_groups(&mut self) {
        if self.groups.has_negation {
            self.unknown(Reason::Syntax, "with extglob, `!(…)` is a pattern; write `! (…)`");
        }
    }
}
