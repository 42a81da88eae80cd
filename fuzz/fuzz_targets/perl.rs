//! Perl's code and switches.

#![no_main]

const COMMANDS: &[&str] = &[
    "perl -e CODE",
    "perl -pi -e CODE a.txt",
    "perl -0777 -lane CODE a.txt",
    "perl -pi -e CODE\"$RANDOM/\" a.txt",
    "perl -CODE -e 1 a.txt",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| bashpaths_fuzz::examine_code(COMMANDS, input));
