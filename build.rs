//! Links the binary so that it starts sooner on Linux. docs/speed.md has the reasons.

use std::env::{var, var_os};
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The functions that an everyday start runs, as `benches/order` writes them.
const ORDER: &str = "link-order.txt";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed=KEEP_PIE");
    println!("cargo::rerun-if-changed={ORDER}");
    let (target, out) = (var("TARGET")?, PathBuf::from(var("OUT_DIR")?));
    let mut wishes = Vec::new();
    let is_static = var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|it| it.contains("crt-static"));
    if target.contains("-linux-gnu") && !is_static {
        // With the unwinder linked in, the loader has one library less to map.
        wishes.push(vec!["-Wl,--whole-archive,-lgcc_eh,--no-whole-archive".to_owned()]);
        wishes.extend(var_os("KEEP_PIE").is_none().then(|| vec!["-no-pie".to_owned()]));
    }
    if target.contains("-linux-") && var("PROFILE")? == "release" {
        let script = out.join("order.ld");
        fs::write(&script, side_by_side(&fs::read_to_string(ORDER)?))?;
        wishes.push(vec!["-T".to_owned(), script.display().to_string()]);
    }
    wishes.retain(|arguments| links_with(arguments, &target, &out));
    let arguments = wishes.concat();
    arguments.iter().for_each(|it| println!("cargo::rustc-link-arg-bins={it}"));
    // The benchmarks link their empty program in the same way.
    println!("cargo::rustc-env=LINK_ARGUMENTS={}", arguments.join("\t"));
    Ok(())
}

/// A linker script that puts these functions on as few pages as they need.
fn side_by_side(functions: &str) -> String {
    let rule = |name: &str| format!("    *(.text.{name} .text.unlikely.{name})\n");
    let rules: String = functions.split_whitespace().map(rule).collect();
    format!("SECTIONS {{\n  .text.start : {{\n{rules}  }}\n}} INSERT BEFORE .text;\n")
}

/// Not every linker takes every argument, and the build must not fail for the sake of speed.
fn links_with(arguments: &[String], target: &str, out: &Path) -> bool {
    let source = out.join("probe.rs");
    let flags = var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let mut rustc = Command::new(var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.arg(&source).args(["--target", target, "--out-dir"]).arg(out);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.args(flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(arguments.iter().map(|it| format!("-Clink-arg={it}")));
    fs::write(source, "//! Empty.\nfn main() {}").is_ok()
        && rustc.output().is_ok_and(|it| it.status.success())
}
