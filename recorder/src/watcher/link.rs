//! The way to a store's watcher. Whatever goes wrong on it, the caller simply gets no answer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde::de::DeserializeOwned;

use super::messages::{Changes, Message, PROTOCOL, Report, Request, Status};
use super::system;
use crate::base::background::start_detached;
use crate::base::config::Config;
use crate::base::error::{ErrorKind, Result};
use crate::model::{Place, bytes};

/// A watcher that takes longer is taken to be stuck.
const PATIENCE: Duration = Duration::from_millis(250);
/// Waiting for the first copies costs less than making them a second time beside it. A hook has 50 seconds.
const PATIENCE_FOR_COPIES: Duration = Duration::from_secs(40);

pub(crate) struct Link {
    store: PathBuf,
    address: String,
    is_watchers_own: bool,
}

impl Link {
    /// `store` is a physical path.
    pub fn to(store: &Path) -> Self {
        // The watcher copies files too, so it must read the same exclusions.
        let (user, config) = (rustix::process::geteuid().as_raw(), Config::path());
        let parts = [PROTOCOL.as_bytes(), bytes(store), config.as_deref().map_or(b"", bytes)];
        let address = format!("takeback-{user}-{}", blake3::hash(&parts.join(&0)).to_hex());
        Self { store: store.into(), address, is_watchers_own: false }
    }

    /// For the watcher's own scans, for which nobody waits.
    pub fn of_a_chore(store: &Path) -> Self {
        Self { is_watchers_own: true, ..Self::to(store) }
    }

    /// Unless one runs. Its socket is made here, so that it can be asked at once, and by one hook only.
    pub fn start_watcher(&self) {
        let Ok(socket) = system::listen(&self.address) else { return };
        let Ok(program) = env::current_exe() else { return };
        let mut command = Command::new(program);
        command.arg("watch").env("TAKEBACK_HOME", &self.store);
        start_detached(command, Stdio::from(socket));
    }

    pub fn prepare(&self, root: &Path) {
        self.send(Request::Prepare(Place(root.into()))).ok();
    }

    pub fn changes(&self, root: &Path) -> Result<Option<Changes>> {
        let start = Instant::now();
        while start.elapsed() < PATIENCE_FOR_COPIES {
            let changes: Option<Changes> = self.ask(Request::Changes(Place(root.into())));
            if self.is_watchers_own || changes.as_ref().is_none_or(|it| !it.is_preparing) {
                return Ok(changes);
            }
            thread::sleep(Duration::from_millis(10));
        }
        Err(ErrorKind::Busy.error("the first copies of this project are still being made"))
    }

    pub fn report(&self, report: Report) {
        self.send(Request::Scanned(report)).ok();
    }

    /// Says whether a watcher is there to hear it.
    pub fn tell_news(&self, has_follower: bool) -> bool {
        self.send(Request::News { has_follower }).is_ok()
    }

    /// Returns when the journal has new changes, and at the latest after `time`.
    pub fn await_news(&self, time: Duration) {
        let start = Instant::now();
        let heard = self.send(Request::AwaitNews).and_then(|mut stream| {
            stream.set_read_timeout(Some(time))?;
            stream.read_exact(&mut [0])
        });
        if heard.is_err() {
            thread::sleep(time.saturating_sub(start.elapsed()));
        }
    }

    pub fn status(&self, root: &Path) -> Option<Status> {
        self.ask(Request::Status(Place(root.into())))
    }

    fn ask<T: DeserializeOwned>(&self, request: Request) -> Option<T> {
        let mut line = String::new();
        BufReader::new(self.send(request).ok()?).read_line(&mut line).ok()?;
        serde_json::from_str(&line).ok()
    }

    fn send(&self, request: Request) -> io::Result<UnixStream> {
        let mut stream = system::connect(&self.address)?;
        let patience = Some(if self.is_watchers_own { PATIENCE_FOR_COPIES } else { PATIENCE });
        stream.set_read_timeout(patience)?;
        stream.set_write_timeout(patience)?;

        let is_about_files = !matches!(request, Request::News { .. } | Request::AwaitNews);
        let view = if is_about_files { system::view() } else { String::new() };
        let line = serde_json::to_string(&Message { view, request })? + "\n";
        stream.write_all(line.as_bytes()).map(|()| stream)
    }
}
