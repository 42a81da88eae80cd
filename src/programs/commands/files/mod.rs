//! The base system's programs for making, moving, changing and removing files.

mod attributes;
mod backup;
mod contents;
mod cp;
mod create;
mod install;
mod ln;
mod mktemp;
mod mv;
mod remove;
mod rename;
mod rewrite;
mod split;
mod transfer;

use crate::programs::{Call, Outcome, Program, Stop};

pub(in crate::programs) const PROGRAMS: &[Program] = &[
    remove::RM,
    remove::RMDIR,
    remove::UNLINK,
    mv::MV,
    rename::RENAME,
    cp::CP,
    ln::LN,
    ln::LINK,
    install::INSTALL,
    create::TOUCH,
    create::MKDIR,
    create::MKFIFO,
    create::MKNOD,
    mktemp::MKTEMP,
    contents::TEE,
    contents::TRUNCATE,
    contents::SHRED,
    contents::DD,
    rewrite::SPONGE,
    rewrite::DOS2UNIX,
    split::SPLIT,
    split::CSPLIT,
    attributes::CHMOD,
    attributes::CHOWN,
    HOMEBREW,
];

#[rustfmt::skip]
const HOMEBREW: Program = Program {
    names: &[
        "grm", "grmdir", "gunlink", "gmv", "gcp", "gln", "glink", "ginstall", "gtouch", "gmkdir",
        "gmkfifo", "gmknod", "gmktemp", "gtee", "gtruncate", "gshred", "gdd", "gchmod", "gchown",
        "gchgrp",
    ],
    about: "Homebrew's names for the GNU versions",
    options: None,
    run: run_as_gnu,
};

fn run_as_gnu(call: &mut Call) -> Outcome {
    call.assume_gnu();
    let program = crate::programs::find(&call.name[1..]).ok_or(Stop::Done)?;
    (program.run)(call)
}
