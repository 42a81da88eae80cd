//! What builds run beside a C compiler, and Lua's compiler.

use Role::*;

use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings, roles};
use crate::view::{Follow, Kinds};

pub(super) const STRIP: Program = Program {
    names: &["strip", "ranlib"],
    about: "its operands, or `-o`",
    options: None,
    run: rewrite,
};

pub(super) const PKG_CONFIG: Program = Program {
    names: &["pkg-config", "pkgconf"],
    about: "read-only",
    options: None,
    run: |call| {
        refuse_settings(call, &["PKG_CONFIG_LOG"]);
        QUERYING.parse(call).map(drop)
    },
};

pub(super) const LUAC: Program = Program {
    names: &["luac"],
    about: "`-o` or `luac.out`, unless `-p`",
    options: None,
    run: luac,
};

roles! {
    enum Role { Output, OnlyParses }
}

const LUAC_OPTIONS: Options<Role> = Options::leading("-l, -s, -v").with(meanings! {
    "-o=" => Output,
    "-p" => OnlyParses,
});

const REWRITING: Options<Role> = Options::anywhere(
    "-s --strip-all, -g -S --strip-debug, --strip-unneeded, -x, -X, -D, -U, -p, -t, -v, -R=",
)
.with(meanings! { "-o=" => Output });

const QUERYING: Options = Options::anywhere(
    "--cflags, --cflags-only-I, --libs, --libs-only-l, --libs-only-L, --static, --exists,
     --modversion, --atleast-version=, --variable=, --print-errors, --silence-errors, --list-all,
     --version",
);

fn rewrite(call: &mut Call) -> Outcome {
    let parsed = REWRITING.parse(call)?;
    if call.args.iter().any(|arg| arg.starts_with("@")) {
        return Err(Stop::value(format!("{} reads more arguments from a file", call.name)));
    }

    let files = parsed.value(Output).map_or(parsed.operands.as_slice(), std::slice::from_ref);
    for file in files {
        call.write(file);
        if call.kinds(file, Follow::No).may_be(Kinds::LINK) {
            call.replace(file);
        }
    }
    Ok(())
}

fn luac(call: &mut Call) -> Outcome {
    let parsed = LUAC_OPTIONS.parse(call)?;
    call.may_read_stdin();

    let output = parsed.value(Output).map_or("luac.out".into(), |file| file.text.clone());
    if !parsed.has(OnlyParses) && !parsed.operands.is_empty() && !output.is("-") {
        call.write(&output);
    }
    Ok(())
}
