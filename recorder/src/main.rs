//! The `takeback` command.

fn main() -> std::process::ExitCode {
    takeback::terminal::main()
}
