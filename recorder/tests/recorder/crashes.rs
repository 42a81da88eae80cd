//! A crash or a full disk loses nothing.
//!
//! strace stops takeback at each system call that changes a file, one run for each. The tests that
//! need it, or a user namespace, are run by name:
//! `cargo test --release -p takeback --test recorder -- --ignored crashes`.

use std::fs;

use serde_json::json;

use crate::released;
use crate::sandbox::{Reply, Sandbox, reply};

const TAKEBACK: &str = env!("CARGO_BIN_EXE_takeback");

/// Something for each way in which a restore writes.
const SETUP: &str = "
    mkdir -p tree/locked was-dir; echo 1 > tree/locked/file; chmod 555 tree/locked; ln -s locked tree/link
    echo 2 > edited; echo 3 > linked; ln linked twin; echo 4 > was-file; echo 5 > was-dir/file
    echo 6 > mode; chmod 600 mode; seq 200000 > large";
const COMMAND: &str = "chmod u+w tree/locked; rm -r tree was-dir was-file large; mkdir was-file; \
    echo a > was-file/new; echo b > was-dir; echo c > edited; echo d > linked; chmod 755 mode";

const CHANGING_CALLS: &str = "write pwrite64 ftruncate fsync fdatasync mkdir mkdirat rename renameat \
    renameat2 symlink symlinkat unlink unlinkat rmdir chmod fchmod fchmodat";
const CALLS_THAT_NEED_SPACE: &str =
    "write pwrite64 mkdir mkdirat rename renameat symlink symlinkat";

type Faulty<'f> = &'f mut dyn FnMut(&[&str], &str) -> Reply;

struct Fault {
    injection: &'static str,
    calls: &'static str,
}

const KILL: Fault = Fault { injection: "signal=KILL", calls: CHANGING_CALLS };
const NO_SPACE: Fault = Fault { injection: "error=ENOSPC", calls: CALLS_THAT_NEED_SPACE };

impl Fault {
    /// Runs `trial` for each point at which the fault can strike. It gets a new sandbox, and a
    /// function that runs takeback with the fault.
    fn at_each_point(&self, trial: impl Fn(&Sandbox, Faulty)) {
        self.at_each_point_in(
            || (Sandbox::new(SETUP), ()),
            |sandbox, (), faulty| trial(sandbox, faulty),
        );
    }

    fn at_each_point_in<T>(
        &self,
        prepare: fn() -> (Sandbox, T),
        trial: impl Fn(&Sandbox, T, Faulty),
    ) {
        let mut points = 0;
        for call in self.calls.split_whitespace() {
            for nth in 1.. {
                let ((sandbox, prepared), mut has_struck) = (prepare(), false);
                println!("{} at {call} number {nth}", self.injection);
                trial(&sandbox, prepared, &mut |arguments, input| {
                    let trace = sandbox.store.with_file_name("trace");
                    let mut strace = sandbox.command("strace");
                    strace.arg("-fo").arg(&trace).arg(format!("--trace=?{call}"));
                    strace.arg(format!("--inject=?{call}:{}:when={nth}", self.injection));
                    let reply = reply(strace.arg(TAKEBACK).args(arguments), input.as_bytes());
                    let trace = fs::read_to_string(trace).unwrap();
                    has_struck =
                        trace.contains("killed by SIGKILL") || trace.contains("(INJECTED)");
                    assert!(has_struck || reply.status == 0, "{reply:?}");
                    reply
                });
                sandbox.by_hand("chmod -R u+w .");
                if !has_struck {
                    break;
                }
                points += 1;
            }
        }
        println!("struck at {points} points");
        assert!(points >= 10);
    }
}

/// The turn changes each kind of piece, and prunes what it has dropped.
fn repository_with_a_turn() -> (Sandbox, String) {
    let sandbox = Sandbox::with_repository("").unwrap();
    sandbox.by_hand("for n in 1 2; do echo $n >> a; git stash -q; done; git worktree add -q ../old -b old; git merge topic; true");
    let before = sandbox.state();
    sandbox.agent("one").turn(&["git commit -qam merged; git switch -qc new; git stash drop -q stash@{1}
         git worktree remove ../old; git worktree add -q ../new -b newer; git branch -qD old; git gc -q --prune=now"]);
    (sandbox, before)
}

#[test]
#[ignore = "needs strace"]
fn a_repositorys_restore_is_killed_at_each_point() {
    let fault = Fault {
        injection: KILL.injection,
        calls: "write rename link linkat unlink mkdir rmdir fsync",
    };
    fault.at_each_point_in(repository_with_a_turn, |sandbox, before, faulty| {
        faulty(&["undo", "t1", "--yes"], "");
        sandbox.by_hand("git --no-optional-locks status && git fsck --no-dangling");
        sandbox.ok(&["undo", "t1", "--yes"]);
        assert_eq!(sandbox.state(), before);
        sandbox.assert_git_is_sound();
    });
}

fn event(sandbox: &Sandbox, name: &str) -> String {
    json!({"event": name, "session": "1", "call": "a", "cwd": sandbox.project, "command": COMMAND})
        .to_string()
}

fn record_command(sandbox: &Sandbox) {
    sandbox.hook("generic", event(sandbox, "before"));
    sandbox.by_hand(COMMAND);
    sandbox.hook("generic", event(sandbox, "after"));
}

/// `struck` is the hook that meets the fault.
fn hook_survives(fault: &Fault, struck: &str) {
    fault.at_each_point(|sandbox, faulty| {
        let before = sandbox.tree();
        if struck == "after" {
            sandbox.hook("generic", event(sandbox, "before"));
            sandbox.by_hand(COMMAND);
        }
        let reply = faulty(&["hook", "generic"], &event(sandbox, struck));
        assert!(reply.status == 0 || fault.injection == KILL.injection, "{reply:?}");
        sandbox.ok(&["verify"]);
        if struck == "before" {
            record_command(sandbox);
        }
        sandbox.ok(&["undo", "--yes"]);
        assert!(sandbox.tree() == before);
    });
}

fn undo_survives(fault: &Fault) {
    fault.at_each_point(|sandbox, faulty| {
        let before = sandbox.tree();
        record_command(sandbox);
        let after = sandbox.tree();
        faulty(&["undo", "--yes"], "");
        sandbox.ok(&["verify"]);
        if sandbox.tree() == after {
            sandbox.ok(&["undo", "--yes"]);
        }
        assert!(sandbox.tree() == before, "the undo was left half done");
        sandbox.by_hand("test linked -ef twin");
        sandbox.ok(&["redo", "--yes"]);
        assert!(sandbox.tree() == after);
    });
}

#[test]
#[ignore = "needs strace"]
fn a_first_hook_fails_at_each_point() {
    hook_survives(&KILL, "before");
    hook_survives(&NO_SPACE, "before");
}

#[test]
#[ignore = "needs strace"]
fn an_after_hook_fails_at_each_point() {
    hook_survives(&KILL, "after");
    hook_survives(&NO_SPACE, "after");
}

#[test]
#[ignore = "needs strace"]
fn an_undo_fails_at_each_point() {
    undo_survives(&KILL);
    undo_survives(&NO_SPACE);
}

#[test]
#[ignore = "needs strace"]
fn forget_is_killed_at_each_point() {
    KILL.at_each_point(|sandbox, faulty| {
        record_command(sandbox);
        faulty(&["forget", "large", "--yes"], "");
        sandbox.ok(&["verify"]);
        sandbox.takeback(&["forget", "large", "--yes"]);
        assert_eq!(sandbox.by_hand("ls $TAKEBACK_HOME/objects"), "");
        sandbox.ok(&["undo", "--yes", "--", "edited"]);
        assert_eq!(sandbox.read("edited"), "2\n");
    });
}

#[test]
#[ignore = "needs strace"]
fn a_migration_fails_at_each_point() {
    for fault in [KILL, NO_SPACE] {
        fault.at_each_point_in(
            || released::unpack("format-1"),
            |sandbox, at_the_start, faulty| {
                faulty(&["status"], "");
                released::check(sandbox, &at_the_start);
            },
        );
    }
}

#[test]
#[ignore = "needs user namespaces"]
fn a_disk_that_is_really_full() {
    let script = r#"
        set -eux
        mount -t tmpfs -o size=12m tmpfs "$PWD"
        export TAKEBACK_HOME=$PWD/store
        mkdir "$PWD/work"; cd "$PWD/work"
        fill() { cat /dev/zero > ../filler || truncate -s -"$1" ../filler; }
        fails() { if "$@" 2> ~/said; then exit 1; fi; grep -Eiq 'no space|is full' ~/said; }
        head -c 2000000 /dev/urandom > large; echo a > small; cksum large small > ~/sums
        "$0" run 'rm large; echo b > small'

        fill 0
        echo '{"event": "turn_start", "session": "1", "cwd": "'$PWD'"}' | "$0" hook generic > ~/said
        grep -q 'may not be protected' ~/said
        fails "$0" undo --yes
        test "$(cat small)" = b

        fill 1M
        fails "$0" undo --yes
        grep -q 'half way' ~/said
        rm ../filler
        "$0" verify
        cksum $(ls -A) | cmp - ~/sums"#;
    let sandbox = Sandbox::new("");
    let reply =
        reply(sandbox.command("unshare").args(["-rm", "bash", "-c", script, TAKEBACK]), b"");
    assert_eq!(reply.status, 0, "{}\n{}", reply.stderr, sandbox.bash("cat ~/said").stdout);
}

/// The limit on a file's size ends the process in the middle of `large`, with no tool and no luck.
#[test]
fn an_undo_that_dies_is_finished_next_time_and_spares_what_was_written_since() {
    let sandbox = Sandbox::new("echo 1 > a; seq 500000 > large; echo 2 > y; echo 3 > z");
    let sum = sandbox.by_hand("cksum large");
    sandbox.agent("a").turn(&["rm a large y z"]);
    let script = "ulimit -c 0 -f 2000; exec \"$0\" undo --yes";
    assert_ne!(reply(sandbox.command("bash").args(["-c", script, TAKEBACK]), b"").status, 0);
    assert_eq!(sandbox.by_hand("ls; echo mine > y"), "a\n");

    let said = sandbox.takeback(&["status"]).stderr;
    assert!(said.contains("finished the interrupted") && said.contains("y was left"), "{said}");
    assert_eq!(sandbox.by_hand("ls -A; cat y z"), "a\nlarge\ny\nz\nmine\n3\n");
    assert_eq!(sandbox.by_hand("cksum large"), sum);
    sandbox.ok(&["verify"]);
}
