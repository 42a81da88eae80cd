//! Programs that show or search files, and have a few options that do more.

use crate::programs::Common::{NotFollowed, Overwrites, Prompts};
use crate::programs::framework::common::input::read_input;
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings};
use crate::value::Arg;

pub(super) const TREE: Program = Program {
    names: &["tree"],
    about: "the file after `-o`",
    options: Some(&TREE_OPTIONS),
    run: tree,
};

const TREE_OPTIONS: Options = Options::anywhere(
    "-a, -d, -l, -f, -x, -L=, -P=, -I=, --gitignore, --gitfile=, --ignore-case, --matchdirs,
     --metafirst, --prune, --info, --infofile=, --noreport, --charset=, --filelimit=, -q, -N, -Q,
     -p, -u, -g, -s, -h, --si, --du, -D, --timefmt=, -F, --inodes, --device, -v, -t, -c, -U, -r,
     --dirsfirst, --filesfirst, --sort=, -i, -A, -S, -n, -C, -X, -J, -H=, -T=, --nolinks,
     --hintro=, --houtro=, --fflinks, --help, --version",
)
.with(meanings! {
    "-o=" => Overwrites,
    "-R" => NotFollowed,
    "--fromfile, --fromtabfile" => Prompts,
});

fn tree(call: &mut Call) -> Outcome {
    TREE_OPTIONS.parse(call)?;
    // Letters after one that takes a value are more options, and the values follow in turn.
    let hides_output = |arg: &&Arg| {
        let is_bundle = arg.len() > 2 && arg.starts_with("-") && !arg.starts_with("--");
        is_bundle && arg.outline().iter().any(|letter| b"oR".contains(letter))
    };
    if let Some(bundle) = call.args.iter().find(hides_output) {
        call.report(Stop::program(format!("tree: the option {bundle} is not known")));
    }
    Ok(())
}

pub(super) const LESS: Program = Program {
    names: &["less", "more"],
    about: "read-only, with the options that only change the display",
    options: None,
    run: less,
};

/// Only what is harmless both in `less` and in each `more`.
const PAGER_OPTIONS: Options = Options::anywhere(
    "-c, -d, -e, -E, -f, -F --quit-if-one-screen, -i --ignore-case, -I, -K, -L, -m, -M, -n,
     -N --LINE-NUMBERS, -q, -Q, -r, -R --RAW-CONTROL-CHARS, -s, -S --chop-long-lines, -u, -U,
     -V --version, -X --no-init, -NUM",
);

fn less(call: &mut Call) -> Outcome {
    let parsed = PAGER_OPTIONS.parse(call)?;
    refuse_settings(call, &["LESS", "MORE", "LESSOPEN", "LESSCLOSE", "LESSKEY", "LESSKEYIN"]);
    let is_motion = |keys: &[u8]| keys.iter().all(|key| b"+0123456789FGg".contains(key));
    let runs_keys = |arg: &&Arg| arg.starts_with("+") && !arg.known().is_some_and(is_motion);
    if let Some(keys) = parsed.operands.iter().find(runs_keys) {
        call.report(Stop::code(format!("{} runs the commands {keys}", call.name)));
    }
    call.stdin();
    Ok(())
}

pub(super) const FILE: Program = Program {
    names: &["file"],
    about: "read-only, without `-C` and `-p`",
    options: Some(&FILE_OPTIONS),
    run: file,
};

const FILE_OPTIONS: Options = Options::anywhere(
    "--help, -v --version, -m --magic-file=, -M=, -z --uncompress, -Z --uncompress-noreport,
     -b --brief, -c --checking-printout, -e --exclude=, --exclude-quiet=, -f --files-from=,
     -F --separator=, -i --mime, -I, --apple, --extension, --mime-type, --mime-encoding,
     -k --keep-going, -l --list, -L --dereference, -h --no-dereference, -n --no-buffer,
     -N --no-pad, -0 --print0, -P --parameter=, -r --raw, -s --special-files, -S --no-sandbox,
     -d --debug, -D, -E",
)
.with(meanings! {
    "-C --compile, -p --preserve-date" => NotFollowed,
});

fn file(call: &mut Call) -> Outcome {
    let parsed = FILE_OPTIONS.parse(call)?;
    read_input(call, &parsed.operands);
    Ok(())
}

pub(super) const ZGREP: Program = Program {
    names: &["zgrep", "zegrep", "zfgrep"],
    about: "read-only, unless `GREP` names another program",
    options: None,
    run: |call| {
        refuse_settings(call, &["GREP"]);
        call.stdin();
        Ok(())
    },
};

pub(super) const NM: Program = Program {
    names: &["nm", "objdump"],
    about: "read-only, without a plugin or a file of options",
    options: None,
    run: inspect_object,
};

/// These have hundreds of options, and of them only `--plugin`, however shortened, does harm.
fn inspect_object(call: &mut Call) -> Outcome {
    let may_load = |arg: &&Arg| {
        let is_unsure = arg.known().is_none() && (arg.may_start_with_dash() || arg.loose);
        is_unsure || arg.starts_with("@") || arg.starts_with("--pl")
    };
    match call.args.iter().find(may_load) {
        Some(arg) => Err(Stop::code(format!("with {arg}, {} may load a plugin", call.name))),
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{case, check};

    #[test]
    fn plain_uses_change_nothing() {
        let command = "tree -aL 2 -I out; less -R +G a.txt; file -b a.txt; nm -C build/app.o
                       rg -n -g '*.py' -e \"$(uname -v)\" src";
        case(command).analysis_only().check("");
    }

    #[test]
    fn the_other_options_are_listed_or_unknown() {
        case("tree src -o new").analysis_only().check("new");
        for command in ["tree -Lo 1 new", "less -o new", "file -C -m x", "rg --pre ./x foo"] {
            check(command, "?program");
        }
        for command in ["less '+!rm a.txt' b.txt", "LESSOPEN='|./x %s' less a.txt", "nm @x"] {
            check(command, "?code");
        }
    }
}
