//! The interpreter for inline JavaScript.

#![no_main]

const COMMANDS: &[&str] = &[
    "node -e CODE",
    "node --input-type=module -e CODE a.txt",
    "node - a.txt \"$RANDOM\" <<< 'const fs = require(\"fs\"), path = require(\"path\");\n'CODE",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| bashpaths_fuzz::examine_code(COMMANDS, input));
