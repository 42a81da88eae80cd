//! What to do when the far side did not answer: say why, and offer this binary if it has none.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::process::{ExitStatus, Stdio};

use super::Address;
use super::errand::{UNSPOKEN, greeting};
use crate::base::error::{ErrorKind, Result};
use crate::base::text::show;
use crate::terminal::arguments::Consent;
use crate::terminal::output::complain;

const PLACE: &str = ".local/bin/takeback";

/// What the far side lacks.
enum Lack {
    Nothing,
    /// It has this one, which speaks another protocol.
    Version(String),
    /// It has this system and processor.
    Program(String),
}

impl Address {
    /// For an ssh that ended with `status` and no answer. `Ok` if another try should work.
    pub fn mend(&self, status: ExitStatus) -> Result {
        if status.code() == Some(UNSPOKEN) && self.provide()? {
            return Ok(());
        }
        Err(ErrorKind::System.error(format!("no answer from {self}; ssh ended with {status}")))
    }

    /// False if it has a takeback that works, and true if it has just been given one.
    pub(super) fn provide(&self) -> Result<bool> {
        let own = rustix::system::uname();
        let own = [own.sysname(), own.machine()].map(|word| word.to_string_lossy()).join(" ");
        let advice = match self.lack()? {
            Lack::Nothing => return Ok(false),
            Lack::Version(version) => format!(
                "{self} has {version}, which cannot talk to this takeback {}; install one release on both",
                env!("CARGO_PKG_VERSION")
            ),
            Lack::Program(platform) if platform != own => {
                format!(
                    "{self} has no takeback, and this one is not for {platform}; install it there, in ~/{PLACE}"
                )
            }
            Lack::Program(_) if io::stdin().is_terminal() => {
                return self.copy_binary().map(|()| true);
            }
            Lack::Program(_) => {
                format!(
                    "{self} has no takeback; run this in a terminal to have it copied there, or put it in ~/{PLACE}"
                )
            }
        };
        Err(ErrorKind::Refused.error(advice))
    }

    fn lack(&self) -> Result<Lack> {
        let script = format!(
            "echo; {} && echo fine || takeback --version 2>/dev/null || uname -sm",
            greeting()
        );
        let mut ssh = self.shell(&script, &["-T"]);
        let output =
            self.start(ssh.stdin(Stdio::null()).stdout(Stdio::piped()))?.wait_with_output()?;

        let text = String::from_utf8_lossy(&output.stdout);
        match text.lines().last().filter(|_| output.status.success()) {
            Some("fine") => Ok(Lack::Nothing),
            Some(line) if line.starts_with("takeback ") => Ok(Lack::Version(show(line))),
            Some(line) => Ok(Lack::Program(show(line))),
            None => Err(ErrorKind::System.error(format!("no answer from {self}"))),
        }
    }

    /// It gets its name only once it has been seen to run there.
    fn copy_binary(&self) -> Result {
        complain(format!("{self} has no takeback. This one can be copied to ~/{PLACE} there."));
        Consent { yes: false, dry_run: false }.is_given()?;

        let draft = format!("{PLACE}.$$");
        let script = format!(
            "cd && mkdir -p .local/bin && cat >{draft} && chmod 755 {draft} && {draft} --version >/dev/null \
             && mv {draft} {PLACE} || {{ rm -f {draft}; exit 1; }}"
        );
        let binary = File::open(std::env::current_exe()?)?;
        if self.start(self.shell(&script, &["-T"]).stdin(binary))?.wait()?.success() {
            return Ok(());
        }
        let why =
            format!("this binary does not run on {self}; put a static one in ~/{PLACE} there");
        Err(ErrorKind::Refused.error(why))
    }
}
