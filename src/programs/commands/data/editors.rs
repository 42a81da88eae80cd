//! `yq` and `sd`.

use Role::*;

use crate::programs::framework::common::input::read_input;
use crate::programs::{Call, Options, Outcome, Program, meanings, roles};
use crate::value::Text;
use crate::view::{Follow, Kinds};

pub(super) const YQ: Program = Program {
    names: &["yq"],
    about: "its files with `-i`, for both the Go and the Python program",
    options: None,
    run: yq,
};

pub(super) const SD: Program =
    Program { names: &["sd"], about: "its files, unless `-p`", options: None, run: sd };

roles! {
    enum Role { InPlace, Previews }
}

/// Those of both programs. `-s` is left out: in one of them it splits the input into files.
const YQ_OPTIONS: Options<Role> = Options::anywhere(
    "-y --yaml-output --yml-output, -Y --yaml-roundtrip, -w --width=,
     --indentless-lists --indentless, -r --raw-output --unwrapScalar, -c --compact-output, -j,
     -e --exit-status, -n --null-input, -S --sort-keys, -C --colors, -M --no-colors, -N --no-doc,
     -P --prettyPrint, -0 --nul-output, -I --indent=, -o --output-format=, -p --input-format=,
     --front-matter=, --slurp, --tab, --arg==, --argjson==, -v --verbose, -V --version, -h --help",
)
.with(meanings! {
    "-i --inplace --in-place" => InPlace,
});

const SD_OPTIONS: Options<Role> = Options::anywhere(
    "-F -s --fixed-strings --string-mode, -n --max-replacements=, -f --flags=, -A --across,
     -h --help, -V --version",
)
.with(meanings! {
    "-p --preview" => Previews,
});

fn yq(call: &mut Call) -> Outcome {
    let parsed = YQ_OPTIONS.parse(call)?;
    call.stdin();
    if !parsed.has(InPlace) {
        return Ok(());
    }
    let mut operands = parsed.operands;
    let is_subcommand = |it: &Text| ["e", "eval", "ea", "eval-all"].iter().any(|word| it.is(word));
    if operands.first().is_some_and(|first| is_subcommand(first)) {
        operands.remove(0);
    }
    // The expression may be left out, so a first operand that can be a file counts as one.
    if let Some(first) = call.take_first(&mut operands) {
        let is_expression = match first.known() {
            Some(_) => !operands.is_empty() && call.kinds(&first, Follow::Yes) == Kinds::MISSING,
            None => first.starts_with(".") && first.prefix().contains(&b'='),
        };
        if !is_expression {
            operands.push(first);
        }
    }
    operands.iter().for_each(|file| rewrite(call, file));
    Ok(())
}

fn sd(call: &mut Call) -> Outcome {
    let mut parsed = SD_OPTIONS.parse(call)?;
    let _pattern = call.take_first(&mut parsed.operands);
    let _replacement = call.take_first(&mut parsed.operands);
    read_input(call, &parsed.operands);
    if !parsed.has(Previews) {
        parsed.operands.iter().for_each(|file| rewrite(call, file));
    }
    Ok(())
}

/// Whether a symlink is followed or replaced depends on the version.
fn rewrite(call: &mut Call, file: &Text) {
    call.write(file);
    call.replace(file);
}
