//! Reads a bash command before it runs and names the files and directories it may change.

mod analysis;
mod context;
mod expansion;
mod file_system;
mod limits;
mod programs;
mod syntax;
#[cfg(test)]
mod testing;
mod value;
mod view;
mod world;

pub use analysis::{Analysis, Effect, Op, Reason, Scope, Unknown};
pub use context::{Context, Shell, Userland};
pub use file_system::{FileKind, FileSystem, RealFileSystem};
pub use limits::MAX_COMMAND_BYTES;

/// Names every path that `command` may change, or says which parts were not understood.
pub fn analyze(command: impl AsRef<[u8]>, context: &Context) -> Analysis {
    let span = 0..command.as_ref().len();
    let message = "the interpreter is not written yet".to_owned();
    let cwd = Some(context.cwd.clone());
    Analysis::new(Vec::new(), vec![Unknown { reason: Reason::Program, message, span, cwd }])
}
