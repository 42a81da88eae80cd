//! Filters that can send their output to a file.

use crate::programs::Common::{Outputs, Overwrites, Prompts, RunsCode};
use crate::programs::commands::output::order::Role::{self, *};
use crate::programs::commands::output::{filter_files, look_up, order};
use crate::programs::framework::common::input::read_input;
use crate::programs::{Call, Options, Outcome, Program, Stop, meanings};
use crate::value::Arg;

pub(super) const UNIQ: Program = Program {
    names: &["uniq"],
    about: "its second operand",
    options: Some(&UNIQ_OPTIONS.untyped()),
    run: uniq,
};

const UNIQ_OPTIONS: Options<Role> = Options::standard(
    "-d --repeated, -D, -f --skip-fields=, -i --ignore-case, -s --skip-chars=, -u --unique,
     -w --check-chars=, -NUM",
)
.with(meanings! {
    "-z --zero-terminated" => Zero,
    "-c --count, --group[=], --all-repeated[=]" => OtherOutput,
});

fn uniq(call: &mut Call) -> Outcome {
    let parsed = UNIQ_OPTIONS.parse(call)?;
    if parsed.operands.len() <= 1 {
        filter_files(call, &parsed.operands, |_, input| order::uniq(&parsed, input))?;
    }
    input_then_output(call, &parsed.operands);

    // To BSD's, an output of `-` is a file.
    if parsed.operands.iter().skip(1).any(|output| output.is("-")) && call.is_bsd() {
        call.write(&"-".into());
    }
    Ok(())
}

/// For the operands `[INPUT [OUTPUT]]`.
fn input_then_output(call: &mut Call, operands: &[Arg]) {
    read_input(call, operands.get(..1).unwrap_or_default());
    let inputs = usize::from(operands.first().is_some_and(|first| !first.loose));
    for output in operands[inputs..].iter().filter(|output| !output.is("-")) {
        call.write(output);
    }
}

pub(super) const SHUF: Program = Program {
    names: &["shuf", "gshuf"],
    about: "the file after `-o`",
    options: Some(&SHUF_OPTIONS.untyped()),
    run: shuf,
};

const SHUF_OPTIONS: Options<Role> = Options::anywhere("-r --repeat").with(meanings! {
    "-e --echo" => Echo,
    "-i --input-range=" => Range,
    "-n --head-count=" => Count,
    "-z --zero-terminated" => Zero,
    "--random-source=" => RandomSource,
    "-o --output=" => Overwrites | OtherOutput,
    "--help, --version" => OtherOutput,
});

fn shuf(call: &mut Call) -> Outcome {
    let parsed = SHUF_OPTIONS.parse(call)?;
    if parsed.has([Echo, Range]) {
        look_up(call, |call| order::shuf(call, &parsed, None))?;
    } else {
        filter_files(call, &parsed.operands, |call, input| {
            order::shuf(call, &parsed, Some(input))
        })?;
    }
    if parsed.has(RandomSource) {
        read_input(call, &parsed.operands);
    }
    Ok(())
}

pub(super) const XXD: Program =
    Program { names: &["xxd"], about: "its second operand", options: Some(&XXD_OPTIONS), run: xxd };

const XXD_OPTIONS: Options = Options::leading(
    "-a -autoskip, -b -bits, -C -capitalize, -c -cols=, -d, -E -EBCDIC, -e, -g -groupsize=,
     -h -help --help, -i -include, -l -len=, -n -name=, -o -offset=, -p -ps -postscript -plain,
     -r -revert, -R=, -s -seek -skip=, -u, -v -version --version",
);

fn xxd(call: &mut Call) -> Outcome {
    let parsed = XXD_OPTIONS.parse(call)?;
    // It has no bundles: all after an option's first letter is ignored, so no value follows `-pc`.
    let is_bundle = |word: &[u8]| match word {
        [b'-', first, .., last] if XXD_OPTIONS.find(word).is_none() => {
            !b"cglnoRs".contains(first) && b"cglnoRs".contains(last)
        }
        _ => false,
    };
    if let Some(bundle) = call.args.iter().find(|arg| arg.known().is_some_and(is_bundle)) {
        call.report(Stop::program(format!("xxd: the option {bundle} is not known")));
    }
    input_then_output(call, &parsed.operands);
    Ok(())
}

pub(super) const BASE64: Program = Program {
    names: &["base64"],
    about: "on macOS, the file after `-o`",
    options: Some(&GNU_BASE64_OPTIONS),
    run: base64,
};

const GNU_BASE64_OPTIONS: Options =
    Options::standard("-d --decode, -i --ignore-garbage, -w --wrap=");
const BSD_BASE64_OPTIONS: Options = Options::anywhere(
    "-b --break=, -d -D --decode, -h --help, -i --input=, -w --wrap=",
)
.with(meanings! {
    "-o --output=" => Outputs,
});

fn base64(call: &mut Call) -> Outcome {
    if call.is_bsd() {
        BSD_BASE64_OPTIONS.parse(call)?;
        call.stdin();
    } else {
        let files = GNU_BASE64_OPTIONS.try_parse(call).map(|parsed| parsed.operands);
        read_input(call, &files.unwrap_or_default());
    }
    Ok(())
}

pub(super) const ICONV: Program = Program {
    names: &["iconv"],
    about: "the file after `-o`",
    options: Some(&ICONV_OPTIONS),
    run: iconv,
};

const ICONV_OPTIONS: Options = Options::standard(
    "-f --from-code=, -t --to-code=, -l --list, -c, -s --silent, --verbose, -?, --usage, -V,
     --unicode-subst=, --byte-subst=, --widechar-subst=",
)
.with(meanings! {
    "-o --output=" => Outputs,
});

fn iconv(call: &mut Call) -> Outcome {
    let parsed = ICONV_OPTIONS.parse(call)?;
    read_input(call, &parsed.operands);
    Ok(())
}

pub(super) const DIFF3: Program = Program {
    names: &["diff3"],
    about: "read-only, unless it is given a program to run",
    options: Some(&DIFF3_OPTIONS),
    run: diff3,
};

const DIFF3_OPTIONS: Options = Options::anywhere(
    "-A --show-all, -e --ed, -E --show-overlap, -3 --easy-only, -x --overlap-only, -X, -i,
     -m --merge, -a --text, --strip-trailing-cr, -T --initial-tab, -L --label=, --help,
     -v --version",
)
.with(meanings! {
    "--diff-program=" => RunsCode,
});

fn diff3(call: &mut Call) -> Outcome {
    let parsed = DIFF3_OPTIONS.parse(call)?;
    read_input(call, &parsed.operands);
    Ok(())
}

pub(super) const SDIFF: Program = Program {
    names: &["sdiff"],
    about: "read-only, unless it merges or is given a program to run",
    options: Some(&SDIFF_OPTIONS),
    run: sdiff,
};

const SDIFF_OPTIONS: Options = Options::anywhere(
    "-i --ignore-case, -E --ignore-tab-expansion, -Z --ignore-trailing-space,
     -b --ignore-space-change, -W --ignore-all-space, -B --ignore-blank-lines,
     -I --ignore-matching-lines=, --strip-trailing-cr, -a --text, -w --width=, -l --left-column,
     -s --suppress-common-lines, -t --expand-tabs, --tabsize=, -d --minimal,
     -H --speed-large-files, --help, -v --version",
)
.with(meanings! {
    "-o --output=" => Overwrites | RunsCode | Prompts,
    "--diff-program=" => RunsCode,
});

fn sdiff(call: &mut Call) -> Outcome {
    let parsed = SDIFF_OPTIONS.parse(call)?;
    read_input(call, &parsed.operands);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::Userland;
    use crate::testing::{case, check};

    #[test]
    fn an_option_names_the_output() {
        check("sort -t, -k2 data.csv -ro data.csv", "data.csv");
        check("shuf -n 1 --output=link.lnk b.txt", "a.txt");
        check("iconv -f utf-8 -t latin1 -o new a.txt; iconv -o - a.txt", "new");
        case("sort -o link.lnk link.lnk").userland(Userland::Bsd).check("a.txt link.lnk");
        case("base64 -i a.txt -o new").userland(Userland::Bsd).check("new");
        check("base64 $(uname -v)", "");
    }

    #[test]
    fn the_second_operand_is_the_output() {
        check("uniq -f 1 a.txt; uniq a.txt -", "");
        case("uniq a.txt -").userland(Userland::Bsd).check("-");
        check("uniq -c a.txt new", "new");
        case("xxd -cols 8 -ps a.txt new").analysis_only().check("new");
        check("xxd -pc 8 a.txt", "?program");
    }

    #[test]
    fn what_may_run_code_or_be_an_option_is_unknown() {
        check("sort --compress-program=./x a.txt", "?program");
        check("sort \"$(uname -v)\"", "?value");
        check("sdiff -o new a.txt b.txt", "new ?program");
        check("diff3 -m a.txt b.txt c.txt", "");
    }
}
