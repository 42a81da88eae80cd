//! Storms of changes, recorded into two stores of which only one has a watcher. Both must end up with
//! the same steps, also if the watcher is killed, stopped, overflowed or out of watches on the way.
//!
//! `TAKEBACK_SEED` is the first seed, and `TAKEBACK_STORMS` says how many are tried.

use std::path::{Path, PathBuf};
use std::{env, fs};

use rusqlite::Connection;
use rustix::process::{Pid, Signal};
use serde_json::{Value, json};
use takeback::Recorder;

use super::storm::Storm;
use super::{process_of, send};
use crate::property::{Random, setting};
use crate::sandbox::{Sandbox, reply};

const RUNS_IN_A_STORE: u64 = 25;
const STORMS_IN_A_RUN: usize = 6;
const COMMAND: &str = "program-that-makes-storms";

/// The library finds the watcher by the environment, so the work is done by a process with a scratch home.
#[test]
fn the_steps_are_the_same_with_and_without_the_watcher() {
    let (first, runs) = (setting("TAKEBACK_SEED", 0), setting("TAKEBACK_STORMS", 100));
    if env::var_os("IN_SCRATCH_HOME").is_some() {
        return Pair::new().run(first..first + runs);
    }

    for start in (first..first + runs).step_by(RUNS_IN_A_STORE as usize) {
        let mut sandbox = Sandbox::new("");
        sandbox.watch = "always".into();
        let mut test = sandbox.command(env::current_exe().unwrap());
        test.arg("the_steps_are_the_same_with_and_without");
        test.env("IN_SCRATCH_HOME", "1").env("TMPDIR", sandbox.home.parent().unwrap());
        test.env("TAKEBACK_SEED", start.to_string());
        test.env("TAKEBACK_STORMS", RUNS_IN_A_STORE.min(first + runs - start).to_string());
        let reply = reply(&mut test, b"");
        assert!(reply.stdout.contains("ok. 1 passed"), "{}{}", reply.stdout, reply.stderr);
    }
}

struct Pair {
    /// For starting the watcher.
    sandbox: Sandbox,
    watcher: Pid,
    /// With it, and without.
    stores: [(Recorder, Connection); 2],
}

impl Pair {
    fn new() -> Self {
        let mut sandbox = Sandbox::new("");
        sandbox.home = env::var_os("HOME").unwrap().into();
        sandbox.watch.clear();
        let stores =
            [sandbox.store.clone(), sandbox.store.with_file_name("scanning")].map(|store| {
                let recorder =
                    Recorder::open_at(&store).unwrap().with_config("exclude = ['*.pem']");
                (recorder.unwrap(), Connection::open(store.join("journal.db")).unwrap())
            });
        Self { watcher: start_watcher(&sandbox, ""), sandbox, stores }
    }

    fn run(mut self, seeds: std::ops::Range<u64>) {
        for seed in seeds {
            let folder = self.sandbox.home.join(seed.to_string());
            let mut random = Random(seed);
            let mut storm = Storm::in_a_new_project(&folder, &self.sandbox.home, &mut random);
            let root = storm.root.clone();
            let event = |name, fields| self.event(seed, &root, name, fields);
            event("turn_start", json!({}));
            event("turn_start", json!({}));

            for _ in 0..STORMS_IN_A_RUN {
                self.one_storm(seed, &mut storm);
            }
            self.event(seed, &root, "session_end", json!({}));
            fs::remove_dir_all(folder).unwrap();
        }
    }

    fn one_storm(&mut self, seed: u64, storm: &mut Storm) {
        let root = storm.root.clone();
        let is_a_call = storm.random.below(3) > 0;
        if is_a_call {
            let named = storm.subfolder().strip_prefix(&root).unwrap().display().to_string();
            let command = match storm.random.below(3) {
                0 => format!("rm -rf {named}; {COMMAND}"),
                _ => COMMAND.into(),
            };
            self.event(seed, &root, "before", json!({"command": command}));
        }

        let fault = storm.random.below(600);
        let count = 1 + storm.random.below(8);
        let moment = storm.random.below(count);
        for place in 0..count {
            if place == moment {
                self.break_down(fault, storm);
            }
            storm.change().ok();
        }
        if storm.random.below(20) == 0 {
            storm.write_through_a_new_link().ok();
        }

        // It stays stopped through one hook, or comes back with its queue just before.
        if (1..=30).contains(&fault) {
            send(self.watcher, Signal::CONT);
        }
        self.event(seed, &root, if is_a_call { "after" } else { "turn_start" }, json!({}));
        if fault == 0 {
            send(self.watcher, Signal::CONT);
        }

        // A call that has the store learn of paths without a scan.
        if storm.random.below(3) == 0 {
            let entry = storm.entry();
            self.event(seed, &root, "before", json!({"paths": [entry]}));
            storm.write(&entry).ok();
            self.event(seed, &root, "after", json!({}));
        }
    }

    fn break_down(&mut self, fault: usize, storm: &mut Storm) {
        match fault {
            0..=28 => send(self.watcher, Signal::STOP),
            29 | 30 => {
                send(self.watcher, Signal::STOP);
                overflow(&storm.root);
            }
            31..=40 => {
                send(self.watcher, Signal::KILL);
                let few = format!("max-watches = {}", 1 + storm.random.below(8));
                self.watcher = start_watcher(&self.sandbox, if fault > 37 { &few } else { "" });
            }
            _ => {}
        }
    }

    fn event(&self, seed: u64, root: &Path, name: &str, mut fields: Value) {
        (fields["event"], fields["session"]) = (name.into(), seed.to_string().into());
        (fields["cwd"], fields["call"]) = (json!(root), "call".into());
        let [watched, scanned] = self.stores.each_ref().map(|(recorder, journal)| {
            let sql = "SELECT coalesce(max(id), 0) FROM changes";
            let last: i64 =
                journal.prepare_cached(sql).unwrap().query_row([], |row| row.get(0)).unwrap();
            let mut facts = recorder.send(&fields.to_string()).unwrap().for_user;
            facts.extend(recorded(journal, root, last));
            facts
        });

        let only_in = |own: &[String], other: &[String]| {
            Vec::from_iter(own.iter().filter(|fact| !other.contains(fact)).cloned())
        };
        let (extra, missing) = (only_in(&watched, &scanned), only_in(&scanned, &watched));
        assert!(
            watched == scanned,
            "seed {seed}, {fields}\nextra: {extra:#?}\nmissing: {missing:#?}"
        );
    }
}

/// The changes after `last` with their steps, and the project's paths with whether they are listed.
/// Whether a file counts as rebuildable depends on which look read it last, and so on the clock.
fn recorded(journal: &Connection, root: &Path, last: i64) -> Vec<String> {
    let changes = "SELECT format('%s %s %s %d, step %d %d %s', path, hex(before), hex(after), flags & 7, step, kind, gaps)
                   FROM changes JOIN steps ON steps.id = step WHERE changes.id > ? ORDER BY changes.id";
    let known =
        "SELECT format('%s %d', path, instr('2367ABEF', substr(hex(seen), 2, 1)) > 0) FROM known
                 WHERE path >= CAST(?1 AS BLOB) AND path < CAST(?1 || '0' AS BLOB)";
    let rows = |sql, value: &dyn rusqlite::ToSql| -> Vec<String> {
        let mut query = journal.prepare_cached(sql).unwrap();
        query.query_map([value], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    };
    [rows(changes, &last), rows(known, &root.to_str())].concat()
}

/// The hook that starts it is for the home directory, which is never scanned.
fn start_watcher(sandbox: &Sandbox, config: &str) -> Pid {
    sandbox.configure(config);
    let event = json!({"event": "session_start", "session": "starter", "cwd": sandbox.home});
    super::wait_until("a watcher has started", || {
        sandbox.hook("generic", event.to_string());
        super::doctor(sandbox).contains("follows")
    });
    let process = process_of(sandbox);

    // It goes on answering, but copies no save: when it does that is a matter of chance.
    sandbox.configure("watch = false");
    process
}

/// Equal events that follow each other count as one, so two files take turns.
fn overflow(root: &Path) {
    let most = fs::read_to_string("/proc/sys/fs/inotify/max_queued_events").unwrap();
    let paths: [PathBuf; 2] = ["noise", "more noise"].map(|name| root.join(name));
    let files = paths.each_ref().map(|path| fs::File::create(path).unwrap());
    for count in 0..=most.trim().parse::<usize>().unwrap() {
        files[count % 2].set_len(0).unwrap();
    }
    paths.iter().for_each(|path| fs::remove_file(path).unwrap());
}
