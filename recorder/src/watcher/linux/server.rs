//! The watcher's loop. It takes one request at a time, so a report counts before the next question.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, process};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::inotify::{self, WatchFlags};
use rustix::io::Errno;
use serde::Serialize;

use super::chores::Crew;
use super::folders::Folders;
use super::ledger::Ledger;
use super::mappings::Mappings;
use super::mounts::Mounts;
use super::{socket, view};
use crate::base::clock::exact_now;
use crate::journal::journal_in;
use crate::model::Place;
use crate::watcher::Chores;
use crate::watcher::messages::{Changes, Message, Report, Request, Status};

/// A workspace in which no scan has begun for so long is let go, and with the last the watcher ends.
const IDLE: Duration = Duration::from_secs(30 * 60);
/// With a client that has been stopped.
const PATIENCE: Duration = Duration::from_secs(1);
const MOST_LISTENERS: usize = 32;

struct Server {
    view: String,
    ledger: Ledger,
    folders: Folders,
    mounts: Mounts,
    mappings: Mappings,
    crew: Crew,
    /// When each workspace was last asked about.
    used: HashMap<PathBuf, Instant>,
    /// Pages that wait for news.
    listeners: Vec<UnixStream>,
}

/// Serves the socket that is standard input, until it is idle or the store has gone.
pub(crate) fn serve(store: &Path, most_watches: Option<usize>, chores: Chores) -> io::Result<()> {
    close_inherited_files()?;
    let listener = UnixListener::from(io::stdin().as_fd().try_clone_to_owned()?);
    listener.local_addr()?;

    let mut server = Server {
        view: view(),
        ledger: Ledger::new(exact_now().as_nanos() as u64),
        folders: Folders::new(most_watches)?,
        mounts: Mounts::new()?,
        mappings: Mappings::default(),
        crew: Crew::start(chores)?,
        used: HashMap::new(),
        listeners: Vec::new(),
    };
    // Only to be woken by.
    let removal = WatchFlags::DELETE | WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF;
    inotify::add_watch(&server.folders.inotify, store, removal).ok();

    let (start, journal) = (Instant::now(), journal_in(store));
    while journal.exists() && (start.elapsed() < IDLE || !server.used.is_empty()) {
        let oldest = server.used.values().min().unwrap_or(&start);
        let time = IDLE.saturating_sub(oldest.elapsed()).try_into().map_err(io::Error::other)?;
        let sources = [listener.as_fd(), server.folders.inotify.as_fd()];
        match poll(&mut sources.each_ref().map(|it| PollFd::new(it, PollFlags::IN)), Some(&time)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }

        server.catch_up()?;
        if let Ok((message, client)) = socket::accept(&listener).and_then(read_message) {
            server.obey(message, client)?;
        }
        server.drop_idle_workspaces(chores.is_awaited);
    }
    Ok(())
}

/// An agent may wait until every pipe that it gave to its hook is closed.
#[expect(unsafe_code, reason = "nothing owns an inherited descriptor, so std cannot close it")]
fn close_inherited_files() -> io::Result<()> {
    let names = fs::read_dir("/proc/self/fd")?.flatten().map(|entry| entry.file_name());
    let numbers: Vec<i32> = names.filter_map(|name| name.to_str()?.parse().ok()).collect();
    for number in numbers.into_iter().filter(|&number| number > 2) {
        // SAFETY: the process has one thread so far, and has no file of its own open.
        unsafe { libc::close(number) };
    }
    Ok(())
}

fn read_message(client: UnixStream) -> io::Result<(Message, UnixStream)> {
    client.set_read_timeout(Some(PATIENCE))?;
    client.set_write_timeout(Some(PATIENCE))?;
    let mut line = String::new();
    BufReader::new(&client).read_line(&mut line)?;
    Ok((serde_json::from_str(&line)?, client))
}

fn answer(mut client: UnixStream, answer: &impl Serialize) -> io::Result<()> {
    client.write_all((serde_json::to_string(answer)? + "\n").as_bytes()).ok();
    Ok(())
}

impl Server {
    /// An error ends the watcher, since it may have lost events.
    fn catch_up(&mut self) -> io::Result<()> {
        let saved = self.folders.read_events(&mut self.ledger)?;
        saved.into_iter().for_each(|file| self.crew.keep_save(file));
        for point in self.mounts.changed()? {
            self.folders.give_up(&point, &mut self.ledger);
        }
        Ok(())
    }

    fn obey(&mut self, Message { view, request }: Message, client: UnixStream) -> io::Result<()> {
        match request {
            Request::News { has_follower } => {
                for mut listener in self.listeners.drain(..) {
                    listener.write_all(b"\n").ok();
                }
                if has_follower {
                    self.crew.follow();
                }
            }
            Request::AwaitNews => {
                self.listeners.insert(0, client);
                self.listeners.truncate(MOST_LISTENERS);
            }
            _ if view != self.view => {}
            Request::Prepare(Place(root)) => {
                if !self.ledger.has(&root) && !self.crew.is_preparing(&root) {
                    self.crew.prepare(&root);
                }
            }
            Request::Changes(Place(root)) => answer(client, &self.changes(&root)?)?,
            Request::Scanned(Report { root: Place(root), tick, notes, folders }) => {
                if self.ledger.settle(&root, tick, notes) {
                    let folders = folders.into_iter().map(|folder| folder.0).collect();
                    self.folders.add(&root, folders, &mut self.ledger);
                }
            }
            Request::Status(Place(root)) => {
                let unwatched = self.folders.first_unwatched(&root);
                let unwatched = unwatched.map(|(path, why)| (Place(path.clone()), why.clone()));
                let watches = self.folders.count();
                answer(client, &Status { process: process::id(), watches, unwatched })?;
            }
        }
        Ok(())
    }

    fn changes(&mut self, root: &Path) -> io::Result<Changes> {
        self.used.insert(root.into(), Instant::now());

        // Mappings come first: one that has ended by now has left an event.
        let has_notes = self.ledger.has_notes(root);
        let mut silent = if has_notes { self.mappings.files_in(root) } else { Vec::new() };
        self.catch_up()?;
        silent.extend(self.folders.silent_in(root, &mut self.ledger));
        silent.extend(self.mounts.files_in(root));

        let (tick, notes, marked) = self.ledger.read(root);
        let paths = marked.into_iter().chain(silent).filter(|_| has_notes).map(Place).collect();
        Ok(Changes { tick, is_preparing: self.crew.is_preparing(root), notes, paths })
    }

    fn drop_idle_workspaces(&mut self, is_awaited: fn(&Path) -> bool) {
        for (root, last) in &mut self.used {
            if last.elapsed() >= IDLE && is_awaited(root) {
                *last = Instant::now();
            }
        }
        for (root, _) in self.used.extract_if(|_, last| last.elapsed() >= IDLE) {
            self.ledger.close(&root);
            self.folders.give_up(&root, &mut self.ledger);
        }
    }
}
