//! A command line on its way to the far side. It travels in hexadecimal, which no shell can misread.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::Address;
use crate::base::error::{ErrorKind, Result};
use crate::hosts::Caller;

/// Both sides must have the same. It changes when the page's calls or their answers do.
const PROTOCOL: u32 = 1;
/// The far side has no takeback that speaks it. A command under `run` may exit so too.
pub(super) const UNSPOKEN: i32 = 97;
/// Without a terminal, this line comes after all that a login script may print.
pub(super) const BEGINNING: &str = "takeback-begins";
/// Linux takes 128 KiB in one argument.
const MAX_BYTES: usize = 60_000;

/// Variables as `NAME=VALUE`, an empty word, and then the arguments.
pub(in crate::terminal) struct Errand(Vec<OsString>);

impl Errand {
    /// An agent stays known as one, so that it takes back only its own conversation.
    pub fn new(arguments: impl IntoIterator<Item = OsString>) -> Self {
        let marks = Caller::marks().map(|(name, value)| format!("{name}={value}").into());
        Self(marks.chain([OsString::new()]).chain(arguments).collect())
    }
}

pub(super) fn greeting() -> String {
    format!("takeback serve {PROTOCOL} 2>/dev/null")
}

impl Address {
    pub fn command(&self, errand: &Errand, options: &[&str]) -> Result<Command> {
        let bytes = Vec::from_iter(errand.0.iter().map(|word| word.as_bytes())).join(&0);
        if bytes.len() > MAX_BYTES {
            return Err(ErrorKind::Input
                .error(format!("over ssh a command line has at most {MAX_BYTES} bytes")));
        }

        let hex = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x}")));
        let script = format!(
            "{} || exit {UNSPOKEN}; test -t 1 || echo {BEGINNING}; exec takeback serve {PROTOCOL} {hex}",
            greeting()
        );
        Ok(self.shell(&script, options))
    }
}

/// `takeback serve`. Without an errand, it only says whether the two sides can talk.
pub(in crate::terminal) fn serve(protocol: u32, hex: Option<&str>) -> Result<u8> {
    if protocol != PROTOCOL {
        return Err(ErrorKind::Refused.error(format!("this takeback speaks protocol {PROTOCOL}")));
    }
    let Some(hex) = hex else { return Ok(0) };

    let byte = |pair| u8::from_str_radix(str::from_utf8(pair).ok()?, 16).ok();
    let bytes: Option<Vec<u8>> = hex.as_bytes().chunks(2).map(byte).collect();
    let bytes = bytes.ok_or_else(|| ErrorKind::Input.error("the errand is not hexadecimal"))?;
    let mut words = bytes.split(|&byte| byte == 0);

    let mut command = Command::new(std::env::current_exe()?);
    for variable in words.by_ref().take_while(|word| !word.is_empty()) {
        command.envs(String::from_utf8_lossy(variable).split_once('='));
    }
    Err(command.args(words.map(|word| OsString::from_vec(word.into()))).exec().into())
}
