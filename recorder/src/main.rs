//! The `takeback` command.

// It replaces musl's malloc, for Rust and C alike. With that one a scan takes half as long again.
#[cfg(target_env = "musl")]
use libmimalloc_sys as _;

fn main() -> std::process::ExitCode {
    takeback::terminal::main()
}
