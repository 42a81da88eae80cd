//! Programs that show or search files, and have a few options that do more.

use crate::programs::commands::output::{look_up, search};
use crate::programs::framework::common::input::read_input;
use crate::programs::framework::common::options::{refuse, write_values};
use crate::programs::framework::common::surroundings::refuse_settings;
use crate::programs::{Call, Options, Outcome, Program, Stop};
use crate::value::Arg;

pub(super) const TREE: Program = Program {
    names: &["tree"],
    about: "the file after `-o`",
    options: Some(&TREE_OPTIONS),
    run: tree,
};

const TREE_OPTIONS: Options = Options::anywhere(
    "-a, -d, -l, -f, -x, -L=, -R, -P=, -I=, --gitignore, --gitfile=, --ignore-case, --matchdirs,
     --metafirst, --prune, --info, --infofile=, --noreport, --charset=, --filelimit=, -o=, -q, -N,
     -Q, -p, -u, -g, -s, -h, --si, --du, -D, --timefmt=, -F, --inodes, --device, -v, -t, -c, -U, -r,
     --dirsfirst, --filesfirst, --sort=, -i, -A, -S, -n, -C, -X, -J, -H=, -T=, --nolinks,
     --hintro=, --houtro=, --fromfile, --fromtabfile, --fflinks, --help, --version",
);

fn tree(call: &mut Call) -> Outcome {
    let parsed = TREE_OPTIONS.parse(call)?;
    refuse(call, &parsed, "-R", "writes a page into each directory");
    // Letters after one that takes a value are more options, and the values follow in turn.
    let hides_output = |arg: &&Arg| {
        let is_bundle = arg.len() > 2 && arg.starts_with("-") && !arg.starts_with("--");
        is_bundle && arg.outline().iter().any(|letter| b"oR".contains(letter))
    };
    if let Some(bundle) = call.args.iter().find(hides_output) {
        call.report(Stop::program(format!("tree: the option {bundle} is not known")));
    }
    if parsed.has("--fromfile --fromtabfile") {
        call.stdin();
    }
    write_values(call, &parsed, "-o");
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
     -N --no-pad, -0 --print0, -p --preserve-date, -P --parameter=, -r --raw, -s --special-files,
     -S --no-sandbox, -C --compile, -d --debug, -D, -E",
);

fn file(call: &mut Call) -> Outcome {
    let parsed = FILE_OPTIONS.parse(call)?;
    refuse(call, &parsed, "-C", "writes a compiled magic file");
    refuse(call, &parsed, "-p", "sets the times of the files that it reads");
    read_input(call, &parsed.operands);
    Ok(())
}

pub(super) const RG: Program = Program {
    names: &["rg"],
    about: "read-only, unless it is given a program to run",
    options: Some(&RG_OPTIONS),
    run: rg,
};

const RG_OPTIONS: Options = Options::anywhere(
    "-e --regexp=, -f --file=, --pre=, --pre-glob=, -z --search-zip, -s --case-sensitive, --crlf,
     --dfa-size-limit=, -E --encoding=, --engine=, -F --fixed-strings, -i --ignore-case,
     -v --invert-match, -x --line-regexp, -m --max-count=, --mmap, --no-mmap, -U --multiline,
     --multiline-dotall, --no-unicode, --null-data, -P --pcre2, --regex-size-limit=,
     -S --smart-case, --stop-on-nonmatch, -a --text, -j --threads=, -w --word-regexp,
     --auto-hybrid-regex, --no-pcre2-unicode, --binary, -L --follow, -g --glob=,
     --glob-case-insensitive, -. --hidden, --no-hidden, --iglob=, --ignore-file=,
     --ignore-file-case-insensitive, -d --max-depth --maxdepth=, --max-filesize=, --no-ignore,
     --no-ignore-dot, --no-ignore-exclude, --no-ignore-files, --no-ignore-global,
     --no-ignore-parent, --no-ignore-vcs, --no-require-git, --one-file-system, -t --type=,
     -T --type-not=, --type-add=, --type-clear=, -u --unrestricted, -A --after-context=,
     -B --before-context=, --block-buffered, -b --byte-offset, --color=, --colors=, --column,
     --no-column, -C --context=, --context-separator=, --no-context-separator,
     --field-context-separator=, --field-match-separator=, --heading, --no-heading, -h --help,
     --hostname-bin=, --hyperlink-format=, --include-zero, --line-buffered, -n --line-number,
     -N --no-line-number, -M --max-columns=, --max-columns-preview, -0 --null, -o --only-matching,
     --path-separator=, --passthru --passthrough, -p --pretty, -q --quiet, -r --replace=, --sort=,
     --sortr=, --sort-files, --trim, --vimgrep, -H --with-filename, -I --no-filename, -c --count,
     --count-matches, -l --files-with-matches, --files-without-match, --json, --debug,
     --no-ignore-messages, --no-messages, --stats, --trace, --files, --generate=, --no-config,
     --pcre2-version, --type-list, -V --version",
);

fn rg(call: &mut Call) -> Outcome {
    let parsed = RG_OPTIONS.parse(call)?;
    refuse(call, &parsed, "--pre --hostname-bin", "runs another program");
    if !parsed.has("--no-config") {
        refuse_settings(call, &["RIPGREP_CONFIG_PATH"]);
    }
    let patterns = usize::from(!parsed.has("-e -f"));
    let files = parsed.operands.get(patterns..).unwrap_or_default().to_vec();
    look_up(call, |call| search::rg::printed(call, parsed))?;
    read_input(call, &files);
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
