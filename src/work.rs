//! The one budget of an analysis, which every loop and every copy draws from.
//!
//! A unit is about one byte of memory or one nanosecond, whichever costs more, so the budget bounds
//! both. The count belongs to the thread, because even the copy of a text has to reach it.
//!
//! Once it is spent, commands are no longer run, the view sees nothing, and the answer is incomplete.

use std::cell::Cell;

/// A command interpreted, a word expanded or a path changed, without the look-ups and copies.
pub(crate) const STEP: usize = 1300;

/// A text made or copied, without its bytes.
pub(crate) const TEXT: usize = 64;

/// A byte or a token that is handled by itself, as in a match.
pub(crate) const SCANNED_BYTE: usize = 8;

/// A byte of a script for sed, awk or Perl, with the token that it may become.
pub(crate) const SCRIPT_BYTE: usize = 150;

/// A byte of JSON or TOML, with the value that it may become.
pub(crate) const DATA_BYTE: usize = 60;

/// A name or a path that is looked up in memory.
pub(crate) const LOOKUP: usize = 80;

/// A question to the file system.
pub(crate) const SYSTEM_CALL: usize = 3000;

/// An entry of a directory that is read.
pub(crate) const ENTRY: usize = 900;

/// A path in the answer, which has to be sorted and written out too.
pub(crate) const EFFECT: usize = 3500;

/// A state of a regular expression that is compiled.
pub(crate) const REGEX_STATE: usize = 200;

/// The hundred operations between two reports of tree-sitter.
pub(crate) const PARSER_ROUND: usize = 40_000;

thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(usize::MAX) };
}

/// While it lives, work on this thread is drawn from so many units.
pub(crate) struct Budget {
    /// A [`FileSystem`](crate::FileSystem) may itself ask for an analysis.
    outer: usize,
}

impl Budget {
    pub fn open(units: usize) -> Self {
        Self { outer: LEFT.replace(units) }
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        LEFT.set(self.outer);
    }
}

/// Counts work that is done in any case.
#[inline]
pub(crate) fn charge(units: usize) {
    LEFT.set(LEFT.get().saturating_sub(units));
}

/// Counts work, and says whether there is room for it.
#[inline]
#[must_use]
pub(crate) fn afford(units: usize) -> bool {
    charge(units);
    !is_spent()
}

#[inline]
pub(crate) fn is_spent() -> bool {
    LEFT.get() == 0
}

#[test]
fn an_inner_budget_leaves_the_outer_one_as_it_was() {
    use crate::limits::MAX_WORK;

    let _outer = Budget::open(MAX_WORK);
    assert!(afford(MAX_WORK - 1));
    {
        let _inner = Budget::open(MAX_WORK);
        assert!(afford(1) && !afford(MAX_WORK));
    }
    assert!(!is_spent() && !afford(1));
}
