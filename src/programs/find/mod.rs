//! `find`, and the search of a tree that `fd` shares with it.

mod expression;
mod format;
mod parse;
mod perform;
mod primaries;
#[cfg(test)]
mod tests;
mod walk;

pub(super) use expression::{Action, Command, Expression, Links, Search};
pub(super) use perform::perform;
pub(super) use primaries::pattern;
pub(super) use walk::Entry;

use super::{Call, Outcome, Program, fd, xargs};

pub(super) const PROGRAMS: &[Program] = &[FIND, fd::FD, xargs::XARGS];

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
