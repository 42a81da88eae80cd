//! The crate as a library.

use serde_json::json;
use takeback::{Recorder, Request};

use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

/// Records the removal of `a.pem`, and says whether an undo brings it back.
fn protects_a_key(recorder: &Recorder, sandbox: &Sandbox) -> bool {
    let send = |event| {
        let cwd = &sandbox.project;
        let call =
            json!({"event": event, "session": "1", "call": "a", "cwd": cwd, "paths": ["a.pem"]});
        recorder.send(&call.to_string()).unwrap();
    };
    send("before");
    sandbox.by_hand("rm a.pem");
    send("after");
    recorder.apply(recorder.plan(&sandbox.project, &Request::undo()).unwrap()).unwrap().is_exact()
}

#[test]
fn a_store_of_ones_own_has_the_config_that_it_is_given() {
    let [plain, strict] = [(); 2].map(|()| Sandbox::new("echo key > a.pem"));
    assert!(protects_a_key(&Recorder::open_at(&plain.store).unwrap(), &plain));
    let open = |config| Recorder::open_at(&strict.store).unwrap().with_config(config);
    assert!(!protects_a_key(&open("exclude = ['*.pem']").unwrap(), &strict));
    assert_says(&open("\nkeep = 1").err().unwrap().to_string(), "line 2: unknown field");
}

#[test]
fn it_does_not_read_the_users_config() {
    let sandbox = Sandbox::new("");
    sandbox.configure("not TOML");
    let mut again = sandbox.command(std::env::current_exe().unwrap());
    let reply = reply(again.arg("library::a_store_of_ones_own"), b"");
    assert_says(&reply.stdout, "ok. 1 passed");
}
