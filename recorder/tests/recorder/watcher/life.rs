//! How the watcher comes and goes, and what it spares the hooks.

use std::fs;
use std::mem::MaybeUninit;

use rustix::fs::inotify;
use rustix::process::Signal;
use serde_json::json;

use super::{assert_undone, doctor, process_of, send, state_of, wait_until, warm_up, watched};
use crate::sandbox::Sandbox;
use crate::undoing::assert_says;

/// Whether anything opens the project's `folder` during `work`.
fn opens(sandbox: &Sandbox, folder: &str, work: impl FnOnce()) -> bool {
    let events =
        inotify::init(inotify::CreateFlags::NONBLOCK | inotify::CreateFlags::CLOEXEC).unwrap();
    inotify::add_watch(&events, sandbox.project.join(folder), inotify::WatchFlags::OPEN).unwrap();
    work();
    inotify::Reader::new(&events, &mut [MaybeUninit::uninit(); 1024]).next().is_ok()
}

/// On a busy machine a hook may tire of waiting for the watcher, so this tries again.
fn assert_passes_over(sandbox: &Sandbox, folder: &str) {
    let turn = || drop(sandbox.agent("one").hidden_turn("echo more >> near"));
    wait_until("a turn opens only what has changed", || !opens(sandbox, folder, turn));
}

#[test]
fn only_a_large_project_is_left_to_it() {
    let mut sandbox = Sandbox::new("mkdir far; touch near");
    sandbox.watch.clear();
    warm_up(&sandbox);
    assert!(opens(&sandbox, "far", || drop(sandbox.agent("one").turn(&[]))));

    sandbox.by_hand("touch far/{1..2000}");
    assert_passes_over(&sandbox, "far");
    assert_undone(&sandbox, "echo new > far/7");
}

#[test]
fn the_first_copies_are_made_before_the_first_prompt() {
    let mut sandbox =
        Sandbox::new("mkdir far; echo precious > far/f; head -c 9999 /dev/zero > far/large");
    sandbox.watch = "always".into();
    sandbox.configure("max-precaution-size = 5000");
    let agent = sandbox.agent("one");
    agent.send("SessionStart", json!({}));
    wait_until("it watches both folders", || doctor(&sandbox).contains("follows 2 folders"));

    // What it would have said is not lost.
    let answer = agent.prompt("go");
    assert_says(&answer.to_string(), "will be copied only when a command names them");
    assert_passes_over(&sandbox, "far");
    assert_undone(&sandbox, "rm far/f");
}

#[test]
fn hooks_scan_while_it_is_stopped_or_dead() {
    let sandbox = watched("mkdir far; echo 1 > far/f");
    let watcher = process_of(&sandbox);
    send(watcher, Signal::STOP);
    assert_undone(&sandbox, "echo 2 > far/f");
    send(watcher, Signal::CONT);
    assert_undone(&sandbox, "echo 3 > far/f");

    send(watcher, Signal::KILL);
    assert_undone(&sandbox, "echo 4 > far/f");
    assert_passes_over(&sandbox, "far");
}

#[test]
fn it_holds_nothing_open_and_goes_with_the_store() {
    let mut sandbox = Sandbox::new("");
    sandbox.watch = "always".into();
    let payload = json!({"event": "turn_start", "session": "1", "cwd": sandbox.project});
    let hook = env!("CARGO_BIN_EXE_takeback");
    sandbox.by_hand(&format!("echo '{payload}' | '{hook}' hook generic 7> held"));

    let watcher = process_of(&sandbox);
    wait_until("it has no file open", || {
        let files =
            fs::read_dir(format!("/proc/{watcher}/fd")).unwrap().map(|it| it.unwrap().path());
        let mut targets =
            files.chain([format!("/proc/{watcher}/cwd").into()]).flat_map(fs::read_link);
        targets.all(|target| !target.starts_with(sandbox.home.parent().unwrap()))
    });

    fs::remove_dir_all(&sandbox.store).unwrap();
    wait_until("it has ended", || state_of(watcher).is_none());
    assert!(!sandbox.store.exists());
}

#[test]
fn doctor_says_why_hooks_scan() {
    let mut sandbox = Sandbox::new("mkdir a b; echo 1 > b/f");
    sandbox.watch.clear();
    sandbox.configure("watch = false");
    sandbox.agent("one").turn(&[]);
    assert_says(&doctor(&sandbox), "is off");

    sandbox.configure("max-watches = 2");
    assert_says(&doctor(&sandbox), "no watcher answers");
    sandbox.watch = "always".into();
    warm_up(&sandbox);
    assert_says(&doctor(&sandbox), "project/b: it has used its 2 watches");
    assert_undone(&sandbox, "echo 2 > b/f");
}

#[test]
#[ignore = "needs root"]
fn another_user_gets_no_answer() {
    let sandbox = watched("");
    let ask = |user: u32| {
        sandbox.by_hand(&format!(
            r#"python3 - <<'E'
import os, socket
own = os.readlink("/proc/{watcher}/fd/0")[8:-1]
name = next(it.split()[7] for it in open("/proc/net/unix") if it.split()[6] == own)
os.setuid({user})
link = socket.socket(socket.AF_UNIX)
link.connect("\0" + name[1:])
link.settimeout(0.5)
try:
    link.sendall(b'{{"view": "", "request": "AwaitNews"}}\n')
    print("heard" if link.recv(1) else "refused")
except TimeoutError:
    print("heard")
except ConnectionError:
    print("refused")
E"#,
            watcher = process_of(&sandbox)
        ))
    };
    assert_eq!([ask(0), ask(65534)], ["heard\n", "refused\n"]);
}
