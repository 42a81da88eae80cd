//! sed's scripts and regular expressions. A command that uses the output has them evaluated.

#![no_main]

const COMMANDS: &[&str] = &[
    "sed -i -e CODE a.txt",
    "sed -E -n CODE a.txt",
    "touch $(sed CODE a.txt)",
    "touch $(sed -E CODE my\\ file.txt)",
    "ls src | sed -n CODE | xargs touch",
    "sed -i -e CODE\"$RANDOM/\" a.txt",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| bashpaths_fuzz::examine_code(COMMANDS, input));
