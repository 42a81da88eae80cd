//! The interpreter for inline Python.

#![no_main]

const COMMANDS: &[&str] = &[
    "python3 -c CODE",
    "python3 -c 'import glob, json, os, re, shutil, subprocess, sys; from pathlib import Path\n'CODE",
    "python3 - a.txt \"$RANDOM\" *.md <<< 'import os, sys; from pathlib import Path\n'CODE",
];

libfuzzer_sys::fuzz_target!(|input: &[u8]| bashpaths_fuzz::examine_code(COMMANDS, input));
