//! The `takeback` command.

fn main() -> std::process::ExitCode {
    #[cfg(target_env = "musl")]
    set_up_mimalloc();
    takeback::terminal::main()
}

/// mimalloc replaces musl's malloc, with which a scan takes half as long again. It is to give freed
/// memory back at once, or a large turn needs half as much again.
#[cfg(target_env = "musl")]
#[expect(
    unsafe_code,
    reason = "setting an option is not thread-safe, and there is only one thread"
)]
fn set_up_mimalloc() {
    unsafe { libmimalloc_sys::mi_option_set(libmimalloc_sys::mi_option_purge_delay, 0) }
}
