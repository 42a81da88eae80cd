//! The config file, and where the store is.

use super::{is_stored, message, unknown};
use crate::sandbox::{Sandbox, reply};
use crate::undoing::assert_says;

#[test]
fn excluded_files_are_never_copied_and_their_loss_is_said() {
    let sandbox = Sandbox::new(
        "mkdir private '../real[1]'; ln -s 'real[1]' ~/keys
         for f in a.pem public.pem private/b ../keys/c; do echo $f >$f; done",
    );
    sandbox.configure("exclude = ['*.pem', '!public.pem', './private/', '~/keys']");
    let agent = sandbox.agent("one");
    unknown(&sandbox, &agent, "true");
    let [before, after] = agent.bash("rm -r a.pem private ~/keys/c").map(message);
    assert_says(&before, "private could not be watched (excluded in the config file)");
    assert_says(&after, "a.pem, ");
    assert_says(&after, "changed and cannot be taken back (excluded in the config file)");
    assert!(is_stored(&sandbox, "public.pem\n"));
    for content in ["a.pem\n", "private/b\n", "../keys/c\n"] {
        assert!(!is_stored(&sandbox, content), "{content}");
    }
}

#[test]
fn a_mistake_in_the_config_file_is_named_and_nothing_is_copied() {
    let sandbox = Sandbox::new("echo secret >a");
    sandbox.configure("keep-days = 3\nexclud = ['a']");
    let cause = "config.toml: line 2: unknown field `exclud`";
    assert_says(&message(sandbox.agent("one").prompt("go")), cause);
    assert_says(&sandbox.takeback(&["status"]).stderr, cause);
    assert!(!sandbox.store.join("journal.db").exists());
}

#[test]
fn the_store_is_in_the_state_directory_and_never_in_the_project() {
    let sandbox = Sandbox::new("");
    let run = |variable: &str, value| {
        let mut command = sandbox.takeback_command(&["run", "touch a"]);
        reply(command.env_remove("TAKEBACK_HOME").env(variable, value), b"")
    };
    assert_says(&run("TAKEBACK_HOME", "relative".into()).stderr, "must be an absolute path");
    assert_says(&run("TAKEBACK_HOME", sandbox.project.join("store")).stderr, "inside the project");
    assert_eq!(run("XDG_STATE_HOME", sandbox.home.join("state")).status, 0);
    assert!(sandbox.home.join("state/takeback/journal.db").exists());
}
