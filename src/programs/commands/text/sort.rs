//! `sort`.

use Role::*;

use crate::programs::Common::{Overwrites, RunsCode};
use crate::programs::commands::output::{collate, filter_files, number, records};
use crate::programs::{Call, Options, Outcome, Parsed, Program, meanings, roles};
use crate::value::{Item, Text};
use crate::view::{Follow, Kinds};

pub(super) const SORT: Program = Program {
    names: &["sort", "gsort"],
    about: "the file after `-o`",
    options: Some(&OPTIONS.untyped()),
    run: sort,
};

roles! {
    enum Role {
        Reverse,
        Unique,
        Zero,
        Numeric,
        /// What it prints is not the lines of its input.
        OtherOutput,
    }
}

const OPTIONS: Options<Role> = Options::anywhere(
    "-b --ignore-leading-blanks, -d --dictionary-order, -f --ignore-case,
     -g --general-numeric-sort, -i --ignore-nonprinting, -M --month-sort, -h --human-numeric-sort,
     -R --random-sort, --random-source=, --sort=, --batch-size=, -k --key=, -m --merge, -s --stable,
     -S --buffer-size=, -t --field-separator=, -T --temporary-directory=, --parallel=, --radixsort,
     --mergesort, --qsort, --heapsort, --mmap",
)
.with(meanings! {
    "-o --output=" => Overwrites | OtherOutput,
    "--compress-program=" => RunsCode,
    "-r --reverse" => Reverse,
    "-u --unique" => Unique,
    "-z --zero-terminated" => Zero,
    "-n --numeric-sort, -V --version-sort" => Numeric,
    "-c, -C, --check[=], --debug, --files0-from=, --help, --version" => OtherOutput,
});

fn sort(call: &mut Call) -> Outcome {
    let parsed = OPTIONS.parse(call)?;

    // BSD's renames a new file over an output that is also an input.
    for output in parsed.values(Overwrites) {
        let is_input = parsed.operands.iter().any(|input| input.equals(output).is_possible());
        if is_input && call.kinds(output, Follow::No).may_be(Kinds::LINK) && call.is_bsd() {
            call.replace(output);
        }
    }
    filter_files(call, &parsed.operands, |call, input| sorted(call, &parsed, input))
}

fn sorted(call: &mut Call, parsed: &Parsed<Role>, input: &Text) -> Option<Text> {
    if !parsed.understood || parsed.has(OtherOutput) {
        return None;
    }
    let end = if parsed.has(Zero) { 0 } else { b'\n' };
    let mut items = records(input, end)?;

    let value = |item: &Item| number::<u64>(&item.text).filter(|_| !item.text.starts_with("0"));
    if parsed.has_only([Reverse, Unique, Zero]) {
        items = collate(call, items);
    } else if parsed.has_only([Reverse, Unique, Zero, Numeric])
        && items.iter().all(|item| !item.loose && value(item).is_some())
    {
        items.sort_by_cached_key(value);
    } else if items.len() > 1 {
        items = Item::all_loose(items);
    }

    if parsed.has(Unique) {
        items.dedup();
    }
    if parsed.has(Reverse) {
        items.reverse();
    }
    Some(Text::from_records(items, end))
}
