//! Writes `docs/programs.md` from the code, so that the list cannot drift.

use std::fmt::Write;
use std::{env, fs};

use crate::programs::FAMILIES;

const INTRODUCTION: &str = "# Known programs

These are the programs that `bashpaths` follows, besides the shell's builtins. Any other program, and any
option or subcommand that is not understood, makes the answer incomplete. [Rules](rules.md) describe your own.
[Project code](project-code.md) says more about task runners.

This page is generated: `UPDATE_DOCS=1 cargo test --lib listing` rewrites it.
";

fn page() -> Result<String, std::fmt::Error> {
    let mut page = INTRODUCTION.to_owned();
    for (heading, programs) in FAMILIES {
        writeln!(page, "\n## {heading}\n\n| Program | What is followed |\n|---|---|")?;
        for program in *programs {
            let about = program.about.replace('|', "\\|");
            writeln!(page, "| `{}` | {about} |", program.names.join("`, `"))?;
        }
    }
    Ok(page)
}

#[test]
fn the_documented_list_is_current() {
    let (path, page) = (concat!(env!("CARGO_MANIFEST_DIR"), "/docs/programs.md"), page().unwrap());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|text| text == page);
    assert!(is_current, "docs/programs.md is out of date: UPDATE_DOCS=1 cargo test --lib listing");
}
