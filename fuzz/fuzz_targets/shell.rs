//! Whole commands: words, expansions, control flow, and the programs' options.

#![no_main]

use bashpaths::{Shell, Userland};
use bashpaths_fuzz::{Tree, context, examine, pick};

const SYSTEMS: &[(Shell, Userland)] = &[(Shell::Bash, Userland::Gnu), (Shell::User, Userland::Any)];

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let (&(shell, userland), command) = pick(SYSTEMS, input);
    examine(command, &context(Tree::sample()).with_shell(shell).with_userland(userland));
});
