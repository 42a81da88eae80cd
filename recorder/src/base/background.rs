//! Processes that outlive the hook or command that starts them.

use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::thread;

/// Does not wait for it, and does not say if that fails.
#[expect(unsafe_code, reason = "std has no stable way to start a process in a new session")]
pub(crate) fn start_detached(mut command: Command, input: Stdio) {
    command.current_dir("/").stdin(input).stdout(Stdio::null()).stderr(Stdio::null());
    // A host may end the hook's whole process group as soon as the hook has answered.
    // SAFETY: `setsid` is one system call, which neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    if let Ok(mut child) = command.spawn() {
        thread::Builder::new().spawn(move || child.wait()).ok();
    }
}
