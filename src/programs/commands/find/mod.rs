//! `find` and `fd`, which share one search of a tree, and `xargs`.

mod batches;
mod expression;
mod fd;
mod format;
mod parse;
mod perform;
mod primaries;
#[cfg(test)]
mod tests;
mod walk;
mod xargs;
mod xargs_input;

use expression::{Action, Command, Expression, Links, Search};
use perform::perform;
use primaries::pattern;
use walk::Entry;

use crate::programs::{Call, Outcome, Program};

pub(in crate::programs) const PROGRAMS: &[Program] = &[FIND, fd::FD, xargs::XARGS];

const FIND: Program = Program {
    names: &["find", "gfind"],
    about: "`-delete`, `-exec` and its kin, and `-fprint`, for the entries that the expression may select",
    options: None,
    run: find,
};

fn find(call: &mut Call) -> Outcome {
    if call.name == "gfind" {
        call.assume_gnu();
    }
    let search = parse::parse(call)?;
    perform(call, &search)
}
