//! Many hooks at once.

use std::sync::Barrier;
use std::thread;

use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::store::titles;

const WRITERS: usize = 8;
const CALLS: usize = 4;

fn command(writer: usize, call: usize) -> String {
    format!("echo {writer}.{call} >> file-{writer}")
}

fn sandbox() -> Sandbox {
    Sandbox::new(&format!("for it in {{0..{WRITERS}}}; do echo start > file-$it; done"))
}

/// Has each writer make its calls in a conversation of its own, all at once, and `beside` run too.
fn write_at_once(sandbox: &Sandbox, beside: impl FnOnce()) {
    let start = &Barrier::new(WRITERS + 1);
    thread::scope(|scope| {
        for writer in 0..WRITERS {
            scope.spawn(move || {
                let agent = sandbox.agent(&format!("writer-{writer}"));
                start.wait();
                for call in 0..CALLS {
                    assert_eq!(agent.bash(&command(writer, call)), [Value::Null, Value::Null]);
                }
                assert!(agent.stop().to_string().contains(&format!("1 file changed +{CALLS}")));
            });
        }
        start.wait();
        beside();
    });
}

fn assert_no_step_is_lost(sandbox: &Sandbox, beside: impl FnOnce()) {
    let before = sandbox.tree();
    write_at_once(sandbox, beside);
    let mut recorded = titles(sandbox);
    recorded.sort();
    let made = (0..WRITERS).flat_map(|writer| (0..CALLS).map(move |call| command(writer, call)));
    assert_eq!(recorded, made.collect::<Vec<_>>());
    sandbox.ok(&["verify"]);
    thread::scope(|scope| {
        for session in (0..WRITERS).map(|writer| format!("writer-{writer}")) {
            scope.spawn(move || sandbox.ok(&["--session", &session, "undo", "--yes"]));
        }
    });
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn eight_writers_on_a_store_that_does_not_exist_yet() {
    assert_no_step_is_lost(&sandbox(), || {});
}

#[test]
fn eight_writers_while_the_store_is_collected() {
    let sandbox = sandbox();
    sandbox.agent("earlier").turn(&[]);
    assert_no_step_is_lost(&sandbox, || (0..10).for_each(|_| drop(sandbox.ok(&["gc"]))));
}

#[test]
fn a_plan_whose_copy_has_gone_since_writes_nothing() {
    let sandbox = Sandbox::new("echo a > a; echo b > b");
    sandbox.agent("a").turn(&["rm a b"]);
    let recorder = takeback::Recorder::open_at(&sandbox.store).unwrap();
    let plan = recorder.plan(&sandbox.project, &takeback::Request::undo()).unwrap();
    sandbox.ok(&["forget", "a", "--yes"]);
    assert!(recorder.apply(plan).unwrap_err().to_string().contains("nothing was written"));
    assert_eq!(sandbox.by_hand("ls -A"), "");
}
