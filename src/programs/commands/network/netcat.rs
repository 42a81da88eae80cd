//! `nc`, with only the options that are harmless in all of its versions.

use crate::programs::{Options, Program};

pub(super) const NC: Program = Program {
    names: &["nc", "netcat", "ncat"],
    about: "read-only, unless it runs a program, keeps a log or makes a socket",
    options: None,
    run: |call| {
        OPTIONS.parse(call)?;
        call.stdin();
        Ok(())
    },
};

const OPTIONS: Options =
    Options::anywhere("-4, -6, -h, -k, -l, -n, -N, -u, -v, -z, -p=, -q=, -w=, -G=");
