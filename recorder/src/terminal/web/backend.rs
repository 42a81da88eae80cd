//! Where the page's calls are answered: in this process, or at the far end of one ssh connection.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use crate::Recorder;
use crate::api::calls::answer;
use crate::base::error::{ErrorKind, Result};
use crate::terminal::ssh::{Address, Errand};

/// Starts each answer on the wire. A login script may print other lines.
const ANSWER: &str = "takeback ";

pub(in crate::terminal) enum Backend {
    Local(PathBuf),
    Remote(Address, Mutex<Option<Link>>),
}

pub(in crate::terminal) struct Link {
    ssh: Child,
    answers: BufReader<ChildStdout>,
}

impl Backend {
    /// Connects at once, so that a password or a failure comes before the page does.
    pub fn remote(address: Address) -> Result<Self> {
        let mut link = Link::to(&address)?;
        if link.call(br#"{"call": "revision"}"#).is_err() {
            address.mend(link.ssh.wait()?)?;
            link = Link::to(&address)?;
        }
        Ok(Self::Remote(address, Mutex::new(Some(link))))
    }

    pub fn call(&self, call: &[u8]) -> String {
        let (address, slot) = match self {
            Self::Local(directory) => return answer(open, directory, call).to_string(),
            Self::Remote(address, slot) => (address, slot),
        };

        // A call is never sent twice, since it may have been carried out.
        let mut slot = slot.lock().unwrap_or_else(PoisonError::into_inner);
        let answered = slot.take().map_or_else(|| Link::to(address), Ok).and_then(|mut link| {
            let text = link.call(call)?;
            *slot = Some(link);
            Ok(text)
        });
        answered.unwrap_or_else(|_| {
            let error = format!("the connection to {address} is lost");
            json!({"error": error, "kind": "unreachable"}).to_string()
        })
    }
}

impl Link {
    fn to(address: &Address) -> Result<Self> {
        let errand = Errand::new(["-C".into(), address.directory.clone(), "calls".into()]);
        let mut command = address.command(&errand, &["-T"])?;
        let mut ssh = address.start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let answers =
            ssh.stdout.take().ok_or_else(|| ErrorKind::System.error("ssh has no output"))?;
        Ok(Self { ssh, answers: BufReader::new(answers) })
    }

    fn call(&mut self, call: &[u8]) -> Result<String> {
        let line = serde_json::from_slice(call).unwrap_or(Value::Null).to_string() + "\n";
        self.ssh.stdin.iter_mut().try_for_each(|input| input.write_all(line.as_bytes()))?;
        for line in (&mut self.answers).split(b'\n') {
            if let Some(text) = String::from_utf8_lossy(&line?).strip_prefix(ANSWER) {
                return Ok(text.to_owned());
            }
        }
        Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.ssh.kill().and_then(|()| self.ssh.wait()).ok();
    }
}

fn open() -> Result<Recorder> {
    let mut recorder = Recorder::open()?;
    recorder.store.listen(crate::setup::neovim::tell_news);
    Ok(recorder)
}

/// `takeback calls`, the far end: a line of answer for each line of input.
pub(in crate::terminal) fn answer_lines(directory: &Path) -> Result<u8> {
    for call in io::stdin().lock().split(b'\n') {
        let text = format!("\n{ANSWER}{}\n", answer(open, directory, &call?));
        io::stdout().write_all(text.as_bytes())?;
    }
    Ok(0)
}
