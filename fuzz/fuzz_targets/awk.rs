//! awk's programs. A command that uses the output has them evaluated.

#![no_main]

const COMMANDS: &[&str] = &[
    "awk CODE a.txt",
    "awk -v f=x -F, CODE data.csv n=1",
    "touch $(awk CODE a.txt)",
    "awk -F CODE '{ print $2 }' data.csv | xargs touch",
    "gawk -i inplace CODE\"$RANDOM\"'}' a.txt",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| bashpaths_fuzz::examine_code(COMMANDS, input));
