//! Shows tests the table of options that a program really reads, wherever it keeps that.

use std::cell::Cell;

pub(crate) use super::getopt::{Entry, Takes};
use crate::programs::Options;
use crate::{Context, Userland, analyze};

thread_local! {
    pub(super) static LAST_READ: Cell<Option<Options>> = const { Cell::new(None) };
}

/// The options of a program such as `cp`, or of a subcommand such as `git rm`.
pub(crate) fn table_of(program: &str) -> impl Iterator<Item = Entry> + use<> {
    let folder = tempfile::tempdir().expect("an empty directory");
    let context = Context::new(folder.path()).with_userland(Userland::Gnu);
    LAST_READ.set(None);
    // Some programs read their options only when their output matters.
    analyze(format!(r#": >"$({program} a b)""#), &context.with_env([("PATH", "/usr/bin:/bin")]));
    LAST_READ.get().unwrap_or_else(|| panic!("{program} reads no table of options")).entries()
}

#[test]
fn a_subcommand_has_its_own_table() {
    assert!(table_of("git rm").any(|entry| entry.is("--cached")));
    assert!(!table_of("rm").any(|entry| entry.is("--cached")));
}
