//! Links the binary at a fixed address on Linux, which makes it start much sooner: see docs/speed.md.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-env-changed=KEEP_PIE");
    let has = |name: &str, value: &str| var(name).is_ok_and(|it| it.contains(value));
    let is_glibc = has("TARGET", "-linux-gnu") && !has("CARGO_CFG_TARGET_FEATURE", "crt-static");
    if is_glibc && var("KEEP_PIE").is_err() {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
